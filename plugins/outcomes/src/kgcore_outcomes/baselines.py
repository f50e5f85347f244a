"""Each stratum's own baseline, for outcomes whose scores also have an intercept.

A model is then fitted on comparisons within strata, and its predictions are those of the average stratum.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kgcore import Floats, Ints, Likelihood, Link, Strata

FEWEST = 10
"""Smaller strata, such as pairs, share one baseline: so few samples would mostly fit their own noise."""
PRECISION = 0.1
"""The prior on a baseline. It is next to none, but keeps that of a stratum with one class finite."""
STEPS, LONGEST_STEP = 6, 1.5


def stratified(plain: Likelihood, strata: Strata) -> Likelihood:
    """The likelihood with a baseline for each stratum, if there are several."""
    if strata is None:
        return plain
    _, stratum, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    stratum = np.unique(np.where(sizes[stratum] < FEWEST, -1, stratum), return_inverse=True)[1]
    return _Stratified(plain, stratum, plain.link, plain.observed, plain.intercept) if stratum.any() else plain


@dataclass(frozen=True, eq=False)
class _Stratified:
    plain: Likelihood
    stratum: Ints
    link: Link
    observed: Floats
    intercept: float

    def loss(self, score: Floats) -> float:
        return self.plain.loss(score + self._offsets(score))

    def derivatives(self, score: Floats) -> tuple[Floats, Floats]:
        return self.plain.derivatives(score + self._offsets(score))

    def _offsets(self, score: Floats) -> Floats:
        """That of each sample's stratum, by Newton's method. They average zero."""
        offsets = np.zeros(self.stratum.max() + 1)
        for _ in range(STEPS):
            each_sample = self.plain.derivatives(score + offsets[self.stratum])
            residual, curvature = (np.bincount(self.stratum, each) for each in each_sample)
            offsets += np.clip((residual - PRECISION * offsets) / (curvature + PRECISION), -LONGEST_STEP, LONGEST_STEP)
        return np.asarray(offsets[self.stratum] - offsets[self.stratum].mean())

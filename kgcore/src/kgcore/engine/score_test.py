"""The score test of many columns, under the observed outcome or many of its permutations at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..contracts.arrays import Floats, Ints
from ..stats import centred, signed_root, skewed_z

if TYPE_CHECKING:
    from .baseline import Baseline

BLOCK_CELLS = 500_000
"""Columns are scored in blocks that stay in the processor's cache."""
NO_SKEW = 1e-3


class Draws:
    """Some baselines that share their strata, as baselines × samples arrays for any number of tests."""

    def __init__(self, baselines: Sequence[Baseline]) -> None:
        self.baselines, first = baselines, baselines[0]
        self.moments = np.stack([each.moments for each in baselines], axis=1, dtype=np.float32)
        part, variance, third = self.moments
        sizes = np.bincount(first.strata)[first.strata]
        self.lost_freedom = (sizes / np.maximum(sizes - 1, 1)).astype(np.float32)
        self.copies = np.ones((1, 1), np.float32)
        if first.copies is not None:
            self.copies = np.array([each.copies for each in baselines], np.float32)
        squares = np.einsum("dn,dn->d", part, part)[:, None]
        if first.outcome.known_variance:
            total = np.maximum(variance.sum(axis=1), 1e-9)
            self.dispersion, self.step = squares / total[:, None], third.sum(axis=1) / total
            self.as_drawn = part * self.copies, variance * (self.lost_freedom * self.copies)
        else:
            weight = np.array([each.arm**2 for each in baselines], np.float32)
            spread = np.sqrt(squares / np.maximum(weight.sum(axis=1, keepdims=True), 1e-9))
            self.standardised = part / (spread + 1e-30), weight


class ScoreTest:
    """Each column's sum of residuals, weighted by its distance from the mean of those measured in the same stratum."""

    def __init__(self, values: Floats, baseline: Baseline) -> None:
        """`values` is samples × k, with NaN where a sample was not measured."""
        values = np.asarray(values, np.float32)
        blank = np.isnan(values)
        if baseline.held is not None and values.size:
            values = beyond(values, baseline.held, baseline.strata)
        x = centred(values, baseline.strata)
        self.x = np.ascontiguousarray(x.T)
        squares = np.einsum("kn,kn->k", self.x, self.x)
        self.varies = squares > 1e-7 * len(values)
        self.skew = np.einsum("kn,kn,kn->k", self.x, self.x, self.x) / np.maximum(squares, 1e-9)
        self.gappy = np.flatnonzero(blank.any(axis=0))
        measured = np.ascontiguousarray(~blank[:, self.gappy].T)
        self.pattern = pd.factorize(np.array([row.tobytes() for row in np.packbits(measured, axis=1)], object))[0]
        self.patterns = measured[np.unique(self.pattern, return_index=True)[1]].astype(np.float32)

    def z(self, baselines: Sequence[Baseline] | Draws, floor: float = 0) -> Floats:
        """Baselines × k, positive where higher values go with higher residuals. A z² below `floor` may be rough."""
        draws = baselines if isinstance(baselines, Draws) else Draws(baselines)
        if not draws.baselines[0].outcome.known_variance:
            return self._studentised(draws)
        (part, variance), step, dispersion = draws.as_drawn, draws.step, self._dispersion(draws)
        z = np.empty((len(part), len(self.x)), np.float32)
        width = max(64, BLOCK_CELLS // max(self.x.shape[1], 1))
        for start in range(0, len(self.x), width):
            block = slice(start, start + width)
            x = self.x[block]
            score, spread, skew = part @ x.T, variance @ (x * x).T * dispersion[:, block] + 1e-9, self.skew[block]
            plain = score / np.sqrt(spread)
            if (skewed := np.abs(skew) > NO_SKEW).any():
                draw, column = np.nonzero((plain * plain > floor) & skewed)
                plain[draw, column] = skewed_z(score[draw, column], spread[draw, column], step[draw] * skew[column])
            z[:, block] = plain
        return z * self.varies

    def _studentised(self, draws: Draws) -> Floats:
        """The lesser of two tests: one with a common variance, and Welch's, which holds where variances differ."""
        (part, weight), copies = draws.standardised, draws.copies
        spread = copies * draws.lost_freedom
        z = np.empty((len(part), len(self.x)), np.float32)
        width = max(64, BLOCK_CELLS // max(self.x.shape[1], 1))
        for start in range(0, len(self.x), width):
            x = self.x[start : start + width].T
            squares = x * x
            score, common = (part * copies) @ x, (weight * spread) @ squares + 1e-9
            slope, fourth = score / common, (weight * weight * spread) @ (squares * squares)
            own = (part * part * spread) @ squares - 2 * slope * ((part * weight * spread) @ (squares * x))
            own = np.maximum(own + slope * slope * fourth, 1e-9)
            freedom = np.maximum(common * common / (fourth + 1e-9) - 1, 1)  # Satterthwaite's, from the leverages
            welch = (freedom - 0.5) * np.log1p(score * score / own / (freedom + 1))  # Student's t as a z-score
            z[:, start : start + width] = signed_root(np.minimum(score * slope, welch), score)
        return z * self.varies

    def _dispersion(self, draws: Draws) -> Floats:
        """The residuals' real variance over the modelled one; for a column with gaps, its own samples' if larger."""
        dispersion = np.repeat(draws.dispersion, len(self.x), axis=1)
        if len(self.gappy):
            part, variance, _ = draws.moments
            own = (part * part) @ self.patterns.T / np.maximum(variance @ self.patterns.T, 1e-9)
            dispersion[:, self.gappy] = np.maximum(own, draws.dispersion)[:, self.pattern]
        return dispersion


def beyond(values: Floats, terms: Floats, strata: Ints) -> Floats:
    """What is left of each column when the strata and some terms are taken out. A blank stays one."""
    x, basis = centred(values, strata), _orthonormal(centred(terms, strata)).astype(np.float32)
    return np.where(np.isnan(values), np.float32("nan"), x - basis @ (basis.T @ x))


def _orthonormal(terms: Floats) -> Floats:
    directions, sizes, _ = np.linalg.svd(terms / np.maximum(np.abs(terms).max(axis=0), 1e-12), full_matrices=False)
    return np.asarray(directions[:, sizes > 1e-6 * sizes.max(initial=0)])

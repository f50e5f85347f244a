"""Patients as points: their factor scores, and two ways to measure distances between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgcore import Bools, Floats, Ints
from kgcore.stats import at_most

from .assays import Assay, by_assay
from .components import MOST_COMPONENTS, has_assay, side_by_side
from .factor_model import LEAST_RELIABLE, FactorModel, fit_model
from .nuisance import without_signs

MOST_FACTORS, FEW_FACTORS = 30, 12
"""Sparse loadings sharpen a few faint factors. With many, principal components vary less from draw to draw."""
FEWEST_PATIENTS, ENOUGH_PATIENTS, ENOUGH_SHARE = 20, 50, 0.25
"""Groups are sought among the patients who have every assay. The rarest assay is given up until those are so many and
this share of all, or else half of all."""
MOST_GROUPED = 1500
STRAY = 0.3
"""A patient who bears this share of some axis, beyond twice the usual, has it almost alone. Each of a group of five
bears a fifth."""
LEAST_TOLD = 0.4
"""An assay is used if by itself it could tell this share of some factor's variance."""


@dataclass(frozen=True, eq=False)
class Space:
    """The assays that hold any factor, with their model."""

    assays: list[Assay]
    model: FactorModel
    complete: Floats
    """The scores of up to 1,500 training patients who have all the assays."""
    white: Floats
    """The map from scores to uncorrelated axes of unit variance."""
    ignored: list[str]
    """The columns, such as sex, whose directions it leaves out."""
    strays: Ints
    """The rows of patients who are like no others."""

    @classmethod
    def fit(
        cls, assays: Sequence[tuple[Assay, Floats]], signs: dict[str, Floats], rng: np.random.Generator
    ) -> Space | None:
        """None if nothing stands above the noise, in enough patients."""
        most = min(MOST_COMPONENTS * len(assays), MOST_FACTORS)
        sparse_below = FEW_FACTORS if any(assay.numeric for assay, _ in assays) else 0
        if not assays or not (model := fit_model(assays, most, rng, sparse_below)).loadings.shape[1]:
            return None
        rows = by_assay(np.arange(len(model.loadings)), [assay for assay, _ in assays])
        has = [has_assay(values) for _, values in assays]
        telling = [(model.loadings[own] * model.weighted[own]).sum(axis=0).max() for own in rows]
        used = [j for j, each in enumerate(telling) if each / (1 + each) >= LEAST_TOLD]
        used.sort(key=lambda j: -has[j].sum())
        while len(used) > 1 and not _enough(np.all([has[j] for j in used], axis=0)):
            used.pop()
        if not used or (complete := np.all([has[j] for j in used], axis=0)).sum() < FEWEST_PATIENTS:
            return None
        features = np.concatenate([rows[j] for j in used])
        model = FactorModel(model.loadings[features], model.precision[features])
        scores = model.scores(side_by_side([assays[j][1] for j in used]))[complete]
        some = at_most(MOST_GROUPED, len(scores), rng)
        scores, fitted = scores[some], np.flatnonzero(complete)[some]
        white = _whitened(scores)
        left, ignored = without_signs((scores - scores.mean(axis=0)) @ white, {n: s[fitted] for n, s in signs.items()})
        return cls([assays[j][0] for j in used], model, scores, white @ left, ignored, fitted[_strays(scores)])

    @property
    def measured(self) -> bool:
        """Whether it has any measurements, and not only calls."""
        return any(assay.numeric for assay in self.assays)

    @property
    def few_factors(self) -> bool:
        """Whether a few gradients are all there is to the cohort. Real expression has dozens."""
        return self.white.shape[1] < FEW_FACTORS

    @property
    def by_direction(self) -> bool:
        """Whether patients are compared by direction. With calls alone, most of them lie near the mean."""
        return self.measured and self.white.shape[1] > 1

    @cached_property
    def _squares(self) -> list[Floats]:
        return [each.T @ each for each in by_assay(self.model.loadings, self.assays)]

    def weighted(self, power: float, rows: Ints | slice = slice(None)) -> Floats:
        """The map from scores to principal axes, when each assay's components count by their variance to this power.

        That variance is relative to the assay's largest, so its size gives an assay no more say. A component that is
        hardly above the noise counts for less. The variances are those of some `rows` of `complete`.
        """
        scores = self.complete[rows] - self.complete[rows].mean(axis=0)
        white = self.white @ _whitened(scores @ self.white)
        back = (scores @ white).T @ scores / len(scores)
        metric = np.zeros((white.shape[1], white.shape[1]))
        for assay, products in zip(self.assays, self._squares, strict=True):
            strength, axes = np.linalg.eigh(back @ products @ back.T)
            strength = strength.clip(1e-12)
            noise = 0 if assay.modality == "embedding" else 1 + np.sqrt(len(assay.features) / len(scores))
            weight = (strength / strength[-1]) ** power * (strength / (strength + noise)) ** 2
            metric += (axes * weight**2) @ axes.T
        squares, axes = np.linalg.eigh(metric)
        kept = np.flatnonzero(squares > 1e-6 * squares[-1])[::-1]
        return np.asarray(white @ axes[:, kept] * np.sqrt(squares[kept]))


def _whitened(scores: Floats) -> Floats:
    """Without any axis that the assays hardly tell."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(scores, rowvar=False, bias=True)))
    kept = variances >= LEAST_RELIABLE * max(variances[-1], LEAST_RELIABLE)
    return np.asarray(axes[:, kept] / np.sqrt(variances[kept]))


def _strays(scores: Floats) -> Bools:
    """By their leverage."""
    leverage = (((scores - scores.mean(axis=0)) @ _whitened(scores)) ** 2).sum(axis=1) / len(scores)
    return np.asarray(leverage > STRAY + 2 * leverage.mean())


def _enough(complete: Bools) -> bool:
    return bool(complete.sum() >= min(max(ENOUGH_PATIENTS, ENOUGH_SHARE * len(complete)), len(complete) / 2))

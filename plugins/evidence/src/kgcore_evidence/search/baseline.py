"""What the outcomes would look like if no marker mattered, and how a group is scored against that."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from kgcore import Bools, Floats, Ints, Outcome, Task
from kgcore.stats import design, interaction_deviance, regress

from .settings import ALPHA

MOST_PROGNOSTIC = 10
RISK_BANDS, BAND_SIZE = 5, 10


@dataclass(frozen=True, eq=False)
class Baseline:
    """Each sample's expected events. Groups are scored from sums of `tallies` alone, so all pairs are a product."""

    outcome: Outcome
    expected: Floats
    treated: Bools | None
    """With a treatment, a group's score is for its interaction with the arm."""
    blocks: Ints
    """Samples are exchangeable within these."""

    @classmethod
    def of(cls, task: Task, markers: Floats) -> Baseline:
        """With a treatment, the prognostic columns of the samples × markers matrix are part of the baseline."""
        outcome, strata = task.outcome, strata_of(task)
        assert outcome is not None
        blocks = np.zeros(len(task), int) if strata is None else np.unique(strata, return_inverse=True)[1]
        if task.treatment is not None:
            expected = _prognosis(task, outcome, 2 * blocks + task.treatment, markers)
            return cls(outcome, expected, task.treatment, blocks)
        if (terms := design(task.covariates)) is None:
            return cls(outcome, outcome.expected(strata), None, blocks)
        fit = regress(outcome, terms, strata)
        return cls(outcome, fit.expected, None, _bands(blocks, terms @ np.nan_to_num(fit.coefficients)))

    @cached_property
    def tallies(self) -> Floats:
        """Tallies × samples."""
        if self.treated is None:
            return self.outcome.tallies(self.expected)
        both = np.array([self.outcome.event, self.expected])
        return np.vstack([both, both * self.treated])

    @cached_property
    def dispersion(self) -> float:
        """The variance of the events over a Poisson count's."""
        if self.outcome.kind == "survival":
            return 1.0
        return max(float(self.expected @ (1 - self.expected) / self.expected.sum()), 1e-3)

    def shuffle(self, rng: np.random.Generator) -> Ints:
        """A permutation within the blocks."""
        order = np.empty(len(self.blocks), int)
        order[np.argsort(self.blocks, kind="stable")] = np.argsort(self.blocks + rng.random(len(order)))
        return order

    def shuffled(self, order: Ints) -> Baseline:
        """Outcomes move with their expected events. With a treatment only the arms move, and prognosis stays."""
        if self.treated is not None:
            return replace(self, treated=self.treated[order])
        return replace(self, outcome=self.outcome.take(order), expected=self.expected[order])

    def within(self, levels: Floats) -> Baseline:
        """The baseline stratified by a 0/1/NaN group, which then has no effect left to lend."""
        cell = 2 * np.nan_to_num(levels, nan=2).astype(int) + (0 if self.treated is None else self.treated)
        scale = np.bincount(cell, self.outcome.event) / np.maximum(np.bincount(cell, self.expected), 1e-9)
        return replace(self, expected=self.expected * scale[cell])

    def deviance(self, inside: Floats, measured: Floats) -> Floats:
        """z², from the tallies of groups and of all who could have been in them."""
        if self.treated is None:
            return self.outcome.deviance(inside, measured)
        return _interaction(inside, measured)[0] / self.dispersion

    def z(self, inside: Floats, measured: Floats) -> Floats:
        """Positive where a group has more events than expected or, with a treatment, more of them when treated."""
        if self.treated is None:
            excess = inside[0] * measured[1] - inside[1] * measured[0]
        else:
            excess = _interaction(inside, measured)[1]
        return np.copysign(np.sqrt(np.maximum(self.deviance(inside, measured), 0)), excess)

    def score(self, groups: Floats) -> Floats:
        """z of each column of a 0/1/NaN matrix."""
        return self.z(self.tallies @ (groups == 1), self.tallies @ ~np.isnan(groups))


def strata_of(task: Task) -> NDArray[Any] | None:
    """Where a label varies within patients, each patient is a stratum."""
    if task.outcome is not None and task.outcome.kind == "label":
        patient = pd.factorize(task.patients)[0]
        positives = np.bincount(patient, task.outcome.event)
        if ((positives > 0) & (positives < np.bincount(patient))).any():
            return task.patients
    return task.strata


def _interaction(inside: Floats, measured: Floats) -> tuple[Floats, Floats]:
    outside = measured - inside
    cells = [[inside[k + 2], inside[k] - inside[k + 2], outside[k + 2], outside[k] - outside[k + 2]] for k in (0, 1)]
    return interaction_deviance(*cells)


def _bands(strata: Ints, risk: Floats) -> Ints:
    """Each stratum cut into quintiles of the covariates' risk, or fewer bands if it is small."""
    grouped = pd.Series(risk.round(9)).groupby(strata)
    size = grouped.transform("size").to_numpy()
    band = (grouped.rank().to_numpy() - 1) * (size // BAND_SIZE).clip(1, RISK_BANDS) // size
    return strata * RISK_BANDS + band.astype(int)


def _prognosis(task: Task, outcome: Outcome, strata: Ints, markers: Floats) -> Floats:
    """Expected events given the covariates and the markers that pass forward selection at Bonferroni's level."""
    covariates = design(task.covariates)
    terms = [] if covariates is None else list(covariates.T)
    expected = outcome.expected(strata, task.covariates)
    for _ in range(min(MOST_PROGNOSTIC, markers.shape[1])):
        z = np.abs(outcome.score(markers, expected))
        if z.max() < -ndtri(ALPHA / 2 / len(z)):
            break
        best = markers[:, z.argmax()]
        terms += [best == 1, np.isnan(best)]
        expected = regress(outcome, np.column_stack(terms), strata).expected
    return expected

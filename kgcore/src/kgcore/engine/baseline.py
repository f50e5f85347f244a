"""What the outcomes would look like if no feature mattered, and the permutations that keep that so."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..contracts.arrays import Bools, Floats, Ints, crossed
from ..contracts.outcome import Outcome
from ..contracts.task import Task
from ..stats import design, normal_scores, regress
from .score_test import ScoreTest
from .scoring import curve_terms
from .significance import bar_of

MOST_PROGNOSTIC = 10
RISK_BANDS, BAND_SIZE = 5, 10
MOST_PATTERNS, PATTERN_SHARE, PATTERN_COLUMNS = 3, 0.1, 3
"""An assay is a set of blanks that this share of the columns, and at least so many, have in common."""


@dataclass(frozen=True, eq=False)
class Baseline:
    """The observed outcome, or one shared permutation of it, beside what is expected of each sample.

    A family scores its hypotheses by `score`, or for many at once from sums of `tallies` by `deviance`. With a
    treatment, every score is for the interaction with the arm, and a permutation moves the arms and not the outcomes.
    """

    outcome: Outcome
    expected: Floats
    treated: Bools | None
    strata: Ints
    """Samples are compared only within these: the user's strata, batches, gene panels and sets of assays."""
    blocks: Ints
    """Samples are exchangeable within these."""
    fitted: Floats | None = None
    """The terms that `expected` was fitted on."""
    held: Floats | None = None
    """The terms that a hypothesis must add to."""
    order: Ints | None = None
    """For a permutation, the row that each outcome, or arm, came from."""
    copies: Ints | None = None
    """For a bootstrap, how often each sample counts."""

    @classmethod
    def of(cls, task: Task) -> Baseline:
        """The baseline of a task that has an outcome."""
        assert task.outcome is not None
        strata, covariates = comparable(task), design(task.covariates)
        if task.treatment is not None:
            expected, fitted = _prognosis(task, task.outcome, crossed(len(task), strata, task.treatment), covariates)
            return cls(task.outcome, expected, task.treatment, strata, strata, fitted)
        if covariates is None:
            return cls(task.outcome, task.outcome.expected(strata), None, strata, strata)
        bands = _bands(strata, covariates @ np.nan_to_num(regress(task.outcome, covariates, strata).coefficients))
        return cls(task.outcome, task.outcome.fitted(covariates, strata), None, strata, bands, covariates, covariates)

    def given(self, terms: Floats) -> Baseline:
        """The baseline in which some further samples × terms matter too; with a treatment, to its effect as well."""
        added, strata = [terms], self.strata
        if self.treated is not None:
            added, strata = [terms, terms * self.treated[:, None]], crossed(len(terms), strata, self.treated)
        fitted = np.column_stack(added if self.fitted is None else [self.fitted, *added])
        held = terms if self.held is None else np.column_stack([self.held, terms])
        return replace(self, expected=self.outcome.fitted(fitted, strata), fitted=fitted, held=held)

    def unranked(self) -> Baseline | None:
        """The same on the scale of the outcome's effects, if its residuals are ranks."""
        if (outcome := self.outcome.unranked()) is None:
            return None
        size = len(self.expected)
        terms = np.zeros((size, 1)) if self.fitted is None else self.fitted
        return replace(self, outcome=outcome, expected=outcome.fitted(terms, crossed(size, self.strata, self.treated)))

    def shuffled(self, rng: np.random.Generator) -> Baseline:
        """A permutation within the blocks."""
        return self.moved(permutation(self.blocks, rng))

    def moved(self, order: Ints) -> Baseline:
        """With each outcome, or arm, taken from another row. Outcomes move with what is expected of them."""
        if self.treated is not None:
            return replace(self, treated=self.treated[order], order=order)
        return replace(self, outcome=self.outcome.take(order), expected=self.expected[order], order=order)

    @cached_property
    def memo(self) -> dict[str, Any]:
        """Where families keep work on this baseline that they share."""
        return {}

    @cached_property
    def arm(self) -> Floats:
        """What multiplies each residual: 1, or with a treatment the arm.

        Centring the arm where the information lies keeps a prognostic feature from passing for a predictive one.
        """
        if self.treated is None:
            return np.ones(len(self.expected))
        weight = self.outcome.sensitivity(self.expected)
        share = np.bincount(self.strata, weight * self.treated) / np.maximum(np.bincount(self.strata, weight), 1e-12)
        return np.asarray(self.treated - share[self.strata])

    @cached_property
    def moments(self) -> Floats:
        """3 × samples: each one's part in a score, and that part's variance and third cumulant."""
        variance, third = self.outcome.cumulants(self.expected)
        residual, arm = self.outcome.observed - self.expected, self.arm
        return np.array([residual * arm, variance * arm * arm, third * arm * arm * arm])

    @cached_property
    def tallies(self) -> Floats:
        """Tallies × samples, whose sums over a group are all that `deviance` needs."""
        if self.treated is None:
            return self.outcome.tallies(self.expected)
        part, variance, _ = self.moments
        return np.array([part, variance * (part @ part) / max(variance.sum(), 1e-12)])

    def deviance(self, inside: Floats, measured: Floats) -> Floats:
        """z², from the tallies of groups and of all who could have been in them."""
        return (self.outcome if self.treated is None else Outcome).deviance(inside, measured)

    def score(self, values: Floats) -> Floats:
        """The z-score of each column of a samples × k matrix of groups or measurements, with NaN where unmeasured."""
        return np.asarray(ScoreTest(values, self).z([self])[0], float)


def permutation(blocks: Ints, rng: np.random.Generator) -> Ints:
    """For each row, a row of the same block, each once."""
    order = np.empty(len(blocks), int)
    order[np.argsort(blocks, kind="stable")] = np.argsort(blocks + rng.random(len(order)))
    return order


def comparable(task: Task) -> Ints:
    """The sets of samples within which the search compares."""
    return task.blocks if task.paired else crossed(len(task), task.blocks, *_assays(task.values))


def _assays(values: Floats) -> list[Bools]:
    """Who lacks each large set of columns. Those who were assayed may differ in prognosis from those who were not."""
    blank = np.isnan(values)
    blank = blank[:, blank.any(axis=0) & ~blank.all(axis=0)]
    counts = pd.Series([column.tobytes() for column in np.packbits(blank, axis=0).T], dtype=object).value_counts()
    counts = counts[counts >= max(PATTERN_COLUMNS, PATTERN_SHARE * values.shape[1])].sort_index()
    patterns = counts.sort_values(ascending=False, kind="stable").index[:MOST_PATTERNS]
    return [np.unpackbits(np.frombuffer(each, np.uint8), count=len(values)).astype(bool) for each in patterns]


def _bands(strata: Ints, risk: Floats) -> Ints:
    """Each stratum cut into quintiles of the covariates' risk, or fewer bands if it is small."""
    grouped = pd.Series(risk.round(9)).groupby(strata)
    size = grouped.transform("size").to_numpy()
    band = (grouped.rank().to_numpy() - 1) * (size // BAND_SIZE).clip(1, RISK_BANDS) // size
    return strata * RISK_BANDS + band.astype(int)


def _prognosis(task: Task, outcome: Outcome, strata: Ints, covariates: Floats | None) -> tuple[Floats, Floats | None]:
    """What is expected given the covariates and the features that pass forward selection at Bonferroni's level."""
    numeric = sorted(column.name for column in task.columns if column.kind == "numeric")
    values = normal_scores(task.matrix(numeric), task.cohort)
    if task.markers is not None:
        levels = task.markers.take(task.markers.one_side())
        values = np.hstack([values, levels.take(~np.isin(levels.features, numeric)).carriers(task)])
    baseline = Baseline(outcome, outcome.expected(strata, task.covariates), None, strata, strata, covariates)
    test = ScoreTest(values, baseline)
    for _ in range(min(MOST_PROGNOSTIC, values.shape[1])):
        z = np.abs(test.z([baseline])[0])
        if z.max() < bar_of(len(z)):
            break
        baseline = baseline.given(curve_terms(values[:, z.argmax()]))
    return baseline.expected, baseline.fitted

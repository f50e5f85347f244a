"""A number for each sample, such as a drug's potency or the change in a tumour's size."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from kgcore import Bools, Estimate, Floats, InputError, Ints, Likelihood, Link, Outcome, Regression, Strata, Wording
from kgcore.reading import Records, as_numbers, looks_numeric, tally
from kgcore.stats import concordant_pairs, design, least_squares_each, normal_scores, three_figures

from .baselines import stratified
from .keys import ContinuousKeys

EXTREME, FENCE = 0.025, 1.0
"""A value is wild if it lies beyond the middle 95% by more than their range. Tests and models take it at that fence."""


@dataclass(frozen=True, eq=False)
class Continuous(Outcome):
    """Effects are differences in means. Tests are of the residuals' ranks, so no skew or outlier decides one."""

    value: Floats
    higher_is_worse: bool = False
    name: str = "value"
    ranked: bool = True
    direction_known: bool = True

    kind = "continuous"
    Params = ContinuousKeys
    wording = Wording(
        outcome="a continuous outcome: [outcome] value",
        effect="difference in means",
        effect_short="difference",
        score="C-index",
        score_key="c_index",
        prediction="prediction",
        above_cutoff="high",
        model="linear regression with robust standard errors",
        test="Welch's test of normal scores",
    )

    @classmethod
    def read(cls, records: Records, params: ContinuousKeys) -> Self:
        """From one column of numbers."""
        cells = records.find(params.value, "[outcome] value")
        values, found = as_numbers(cells), f"{records.where(cells)} holds {tally(cells) or 'nothing'}"
        if cells.notna().any() and not looks_numeric(cells):
            raise InputError(f"{found}, which are not numbers. For classes, give [outcome] label in place of value.")
        if records.strict and len(np.unique(values[~np.isnan(values)])) <= 2:
            raise InputError(f"{found}, too few numbers for a scale. For two classes, give [outcome] label.")
        records.exclude(np.isnan(values), f"{params.value} is missing or not a number")
        better = params.higher_is_better
        return cls(values, better is False, str(cells.name), direction_known=better is not None)

    @classmethod
    def simulate(cls, effect: Floats, events: float, rng: np.random.Generator) -> Self:
        """With `effect` as the mean, and standard normal noise."""
        return cls(effect + rng.standard_normal(len(effect)))

    def facts(self) -> dict[str, Any]:
        """The column's name, and which way is worse."""
        return {"value": self.name, "higher_is_worse": self.higher_is_worse, "direction_known": self.direction_known}

    @classmethod
    def restore(cls, table: pd.DataFrame, facts: Mapping[str, Any]) -> Self:
        """From `value`."""
        known = facts.get("direction_known", True)
        return cls(table["value"].to_numpy(float), facts["higher_is_worse"], facts["value"], direction_known=known)

    def obstacle(self) -> str:
        """The values must vary."""
        return "" if len(np.unique(self.value)) > 1 else "every patient has the same value"

    @cached_property
    def event(self) -> Bools:  # type: ignore[override]
        """The upper half."""
        return self.value > (np.nanmedian(self.value) if len(self.value) else 0)

    @cached_property
    def observed(self) -> Floats:
        """The values, with wild ones at the fences."""
        rising = np.sort(self.value[~np.isnan(self.value)])  # far faster than a quantile, in every permutation
        if not len(rising):
            return self.value
        place = round(EXTREME * (len(rising) - 1))
        low, high = rising[place], rising[-1 - place]
        return self.value.clip(low - FENCE * (high - low), high + FENCE * (high - low)) if low < high else self.value

    def expected(self, strata: Strata = None, covariates: pd.DataFrame | None = None) -> Floats:
        """See `fitted`."""
        terms = design(covariates)
        return self.fitted(np.zeros((len(self.value), 1)) if terms is None else terms, strata)

    def fitted(self, terms: Floats, strata: Strata = None) -> Floats:
        """The values less their aligned normal scores (Hodges and Lehmann, Annals of Math. Statistics 33:482, 1962).

        The terms are taken out on the outcome's own scale, where effects are reported, and again from the ranks.
        """
        means = least_squares_each(self.observed, terms.T[None], strata).expected[0]
        if not self.ranked:
            return np.asarray(means)
        residuals = self.observed - means
        spread = residuals.std() or 1
        scores = normal_scores((residuals / spread).round(9)[:, None])[:, 0].astype(float) * spread
        return self.observed - (scores - least_squares_each(scores, terms.T[None], strata).expected[0])

    def unranked(self) -> Self:
        """With the values themselves, wild ones at the fences."""
        return replace(self, ranked=False)

    def regress(self, x: Floats, strata: Strata = None, offset: Floats | None = None) -> Regression:
        """Least squares on the values as they are."""
        return least_squares_each(self.value, x, strata, offset)

    def test_each(self, groups: NDArray[Any], strata: Strata = None) -> Floats:
        """The same regression's test, on the normal scores."""
        return least_squares_each(self.residuals(strata), groups.T[:, None].astype(float), strata).p[:, 0]

    def likelihood(self, strata: Strata = None) -> Likelihood:
        """In standard units."""
        centre, spread = float(self.observed.mean()), float(self.observed.std()) or 1.0
        return stratified(Gaussian((self.observed - centre) / spread, Link("identity", centre, spread)), strata)

    def concordant_pairs(self, prediction: Floats, strata: Strata = None) -> tuple[Floats, Floats]:
        """The pairs whose values differ, and those of them that the prediction puts in order."""
        return concordant_pairs(_Ranked(-self.value, np.ones(len(self.value), bool)), prediction, strata)

    def accuracy(self, prediction: Floats, called: Bools, fold: Ints) -> dict[str, float]:
        """The root mean squared error, and the share of the variance that it leaves."""
        error = float(np.mean((self.value - prediction) ** 2))
        return {"rmse": error**0.5, "r2": 1 - error / (float(self.value.var()) or np.nan)}

    def average(self, horizon: float | None = None) -> Estimate:
        """The mean."""
        size, mean = len(self.value), float(self.value.mean())
        margin = stdtrit(size - 1, 0.975) * self.value.std(ddof=1) / np.sqrt(size) if size > 1 else np.nan
        note = "Lines are 95% intervals of the mean."
        text = f"mean {three_figures(mean)}"
        return Estimate(mean, mean - margin, mean + margin, f"Mean {self.name}", text=text, note=note)

    def describe(self) -> str:
        """Its median and range, and which way is worse."""
        low, median, high = map(three_figures, np.quantile(self.value, [0, 0.5, 1]))
        side = "worse" if self.higher_is_worse else "better"
        direction = f"; higher counts as {side}" if self.direction_known else ""
        return f"{self.name}, median {median}, from {low} to {high}{direction}"

    def summary(self) -> dict[str, float]:
        """The median."""
        return {"median": float(np.median(self.value)) if len(self.value) else np.nan}


@dataclass(frozen=True, eq=False)
class _Ranked:
    """Values as times at which everyone has an event, the highest first."""

    time: Floats
    event: Bools


@dataclass(frozen=True, eq=False)
class Gaussian:
    """Half the squared error, as a `Likelihood`."""

    observed: Floats
    link: Link
    intercept: float = 0.0

    def loss(self, score: Floats) -> float:
        """The negative log likelihood, but for a constant."""
        return float(((self.observed - score) ** 2).sum() / 2)

    def derivatives(self, score: Floats) -> tuple[Floats, Floats]:
        """The residuals, and ones."""
        return self.observed - score, np.ones(len(score))

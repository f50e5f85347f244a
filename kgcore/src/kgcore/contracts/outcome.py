"""Survival and two-class outcomes behind one interface: observed against expected events."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..stats import RiskSets, design, deviance, regress
from .arrays import Bools, Floats, Ints


class Outcome(ABC):
    """What happened to each sample. An "event" is a death or progression, or the positive label."""

    kind: ClassVar[Literal["survival", "label"]]
    event: Bools

    @abstractmethod
    def take(self, rows: Ints | Bools) -> Self:
        """The outcome of some rows."""

    def expected(self, strata: NDArray[Any] | None = None, covariates: pd.DataFrame | None = None) -> Floats:
        """Each sample's expected events under the null, within its stratum.

        That is its Nelson-Aalen cumulative hazard, or the share of positive labels. With covariates it comes from a
        Cox or logistic model of their natural splines.
        """
        if (terms := design(covariates)) is not None:
            return regress(self, terms, strata).expected
        sets = RiskSets(self, strata)
        return sets.restore(sets.accumulated(1 / (sets.waiting - sets.first)))

    def residuals(self, strata: NDArray[Any] | None = None, covariates: pd.DataFrame | None = None) -> Floats:
        """Observed less expected events: martingale residuals for survival. Positive means worse, or positive."""
        return self.event - self.expected(strata, covariates)

    def score(self, groups: NDArray[Any], expected: Floats | None = None) -> Floats:
        """A z-score for each column of a samples × groups matrix: its ones against its zeros, NaN on neither side.

        It is the signed root of the deviance, positive where the ones have more events than `expected`.
        """
        tallies = self.tallies(self.expected() if expected is None else expected)
        inside, measured = tallies @ (groups == 1), tallies @ ~np.isnan(groups)
        excess = inside[0] * measured[1] - inside[1] * measured[0]
        return np.copysign(np.sqrt(np.maximum(self.deviance(inside, measured), 0)), excess)

    def tallies(self, expected: Floats) -> Floats:
        """The tallies × samples matrix whose sums are all that `deviance` needs. Events and expected events lead."""
        return np.array([self.event, expected])

    @staticmethod
    def deviance(inside: Floats, measured: Floats) -> Floats:
        """From the tallies of a group, and of all who could have been in it."""
        return deviance(inside[0], inside[1], measured[0], measured[1])


@dataclass(frozen=True, eq=False)
class Survival(Outcome):
    """A sample is at risk while `entry < t <= time`; with no `entry`, from time zero inclusive."""

    kind: ClassVar[Literal["survival"]] = "survival"
    time: Floats
    event: Bools
    entry: Floats | None = None

    def take(self, rows: Ints | Bools) -> Survival:
        return Survival(self.time[rows], self.event[rows], None if self.entry is None else self.entry[rows])


@dataclass(frozen=True, eq=False)
class Label(Outcome):
    """`event` is true for the positive class; `names` are the negative and the positive class."""

    kind: ClassVar[Literal["label"]] = "label"
    event: Bools
    names: tuple[str, str] = ("negative", "positive")

    def take(self, rows: Ints | Bools) -> Label:
        return Label(self.event[rows], self.names)

    def tallies(self, expected: Floats) -> Floats:
        return np.array([self.event, expected, np.ones(len(expected))])

    @staticmethod
    def deviance(inside: Floats, measured: Floats) -> Floats:
        """The binomial deviance is the Poisson deviance of the positives plus that of the negatives."""
        negatives = (sums[2] - sums[k] for sums in (inside, measured) for k in (0, 1))
        return Outcome.deviance(inside, measured) + deviance(*negatives)

"""Survival and two-class outcomes behind one interface: observed against expected events."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd

from .arrays import Bools, Floats, Ints, Strings


class Outcome(ABC):
    """What happened to each sample. An "event" is a death or progression, or the positive label."""

    kind: ClassVar[Literal["survival", "label"]]
    event: Bools

    @abstractmethod
    def take(self, rows: Ints | Bools) -> Self:
        """The outcome of some rows."""

    @abstractmethod
    def _expected(self) -> Floats:
        """Each sample's expected events if all samples were alike."""

    def expected(self, strata: Strings | None = None) -> Floats:
        """Each sample's expected events under the null, within its stratum."""
        if strata is None:
            return self._expected()
        expected = np.empty(len(self.event))
        for rows in pd.Series(strata).groupby(strata).indices.values():
            expected[rows] = self.take(rows)._expected()
        return expected

    def residuals(self, strata: Strings | None = None) -> Floats:
        """Observed less expected events: martingale residuals for survival. Positive means worse, or positive."""
        return self.event - self.expected(strata)


@dataclass(frozen=True, eq=False)
class Survival(Outcome):
    """A sample is at risk while `entry < t <= time`; with no `entry`, from time zero inclusive."""

    kind: ClassVar[Literal["survival"]] = "survival"
    time: Floats
    event: Bools
    entry: Floats | None = None

    def take(self, rows: Ints | Bools) -> Survival:
        return Survival(self.time[rows], self.event[rows], None if self.entry is None else self.entry[rows])

    def _expected(self) -> Floats:
        times, deaths = np.unique(self.time[self.event], return_counts=True)
        entry = np.full(len(self.time), -np.inf) if self.entry is None else self.entry
        at_risk = np.searchsorted(np.sort(entry), times) - np.searchsorted(np.sort(self.time), times)
        hazard = np.concatenate([[0.0], np.cumsum(deaths / at_risk)])  # Nelson-Aalen
        return hazard[np.searchsorted(times, self.time, "right")] - hazard[np.searchsorted(times, entry, "right")]


@dataclass(frozen=True, eq=False)
class Label(Outcome):
    """`event` is true for the positive class; `names` are the negative and the positive class."""

    kind: ClassVar[Literal["label"]] = "label"
    event: Bools
    names: tuple[str, str] = ("negative", "positive")

    def take(self, rows: Ints | Bools) -> Label:
        return Label(self.event[rows], self.names)

    def _expected(self) -> Floats:
        return np.full(len(self.event), self.event.sum() / max(len(self.event), 1))

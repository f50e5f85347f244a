"""Markers: yes-or-no statements about one feature."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .arrays import BLOCK_CELLS, Bools, Floats, Ints, Strings

if TYPE_CHECKING:
    from .signature import Signature
    from .task import Task

FEW = 16
"""So few markers are evaluated by column. More go by blocks of rows, which is how a cohort lies in memory."""


@dataclass(frozen=True, eq=False)
class Markers:
    """Frozen rules: marker j holds where `low[j] < value of features[j] <= high[j]`.

    The runner's markers of one feature are adjacent, in rising order, and split its measured values between them.
    `low` and `high` have a row for each of `cohorts`, then a last row for any other patient.
    """

    names: Strings
    features: Strings
    low: Floats
    high: Floats
    cohorts: tuple[str, ...] = ()

    @classmethod
    def of(cls, rules: Iterable[tuple[str, str, float, float]]) -> Markers:
        """Markers from `(name, feature, low, high)` rules that serve every cohort.

        >>> len(Markers.of([("AGE > 65", "AGE", 65, float("inf"))]))
        1
        """
        names, features, low, high = list(zip(*rules, strict=True)) or [(), (), (), ()]
        return cls(np.array(names, str), np.array(features, str), np.array([low], float), np.array([high], float))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def index(self) -> pd.Index:
        """The names, to look positions up."""
        return pd.Index(self.names, dtype=object)

    @cached_property
    def complement(self) -> Ints:
        """For a feature with exactly two markers, the position of the other one; else -1."""
        feature = pd.factorize(self.features)[0]
        position = np.arange(len(self))
        other = np.bincount(feature, position)[feature].astype(int) - position
        return np.where(np.bincount(feature)[feature] == 2, other, -1)

    def one_side(self) -> Ints:
        """The positions left when of two complements only the upper or mutated one is kept, in the order of names."""
        kept = np.flatnonzero(self.complement < np.arange(len(self)))
        return kept[np.argsort(self.names[kept], kind="stable")]

    def take(self, which: Ints | Bools | slice) -> Markers:
        """Some of the markers."""
        return Markers(self.names[which], self.features[which], self.low[:, which], self.high[:, which], self.cohorts)

    def signature(self, *names: str) -> Signature:
        """The signature that needs all of the named markers."""
        from .signature import Signature

        return Signature(self.take(np.array([self.index.get_loc(name) for name in names])))

    def evaluate(self, task: Task) -> tuple[Bools, Bools]:
        """Two samples × markers matrices: where each marker is present, and where its feature was measured."""
        if len(self) <= FEW:
            return self.cut(task.matrix(self.features), task)
        present, measured = (np.zeros((len(task), len(self)), bool) for _ in range(2))
        where, low, high = task.positions(self.features), self.low, self.high
        if (where < 0).all():
            return present, measured
        if (where < 0).any():
            low = np.where(where < 0, np.nan, low)
        cohort, height = self._cohort_rows(task), max(1, BLOCK_CELLS // len(self))
        for start in range(0, len(task), height):
            rows = slice(start, start + height)
            own = -1 if cohort is None else cohort[rows]
            present[rows], measured[rows] = _between(task.values[rows].take(where, axis=1), low[own], high[own])
        return present, measured

    def cut(self, values: Floats, task: Task) -> tuple[Bools, Bools]:
        """As `evaluate`, from a samples × markers matrix of the values to cut."""
        own = -1 if (cohort := self._cohort_rows(task)) is None else cohort
        return _between(values, self.low[own], self.high[own])

    def _cohort_rows(self, task: Task) -> Ints | None:
        return None if task.cohort is None or not self.cohorts else pd.Index(self.cohorts).get_indexer(task.cohort)

    def carriers(self, task: Task) -> Floats:
        """Samples × markers: 1, 0, or NaN where unmeasured."""
        present, measured = self.evaluate(task)
        groups = present.astype(np.float32)
        groups[~measured] = np.nan
        return groups


def _between(values: Floats, low: Floats, high: Floats) -> tuple[Bools, Bools]:
    return (low < values) & (values <= high), ~(np.isnan(values) | np.isnan(low))

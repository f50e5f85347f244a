"""Markers (yes-or-no statements about one feature) and signatures (combinations of markers)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .arrays import Bools, Floats, Ints, Strings

if TYPE_CHECKING:
    from .task import Task

BLOCK_CELLS = 4_000_000
"""Markers are evaluated in blocks, since gathering their features takes eight bytes a cell."""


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
        """Markers from `(name, feature, low, high)` rules that serve every cohort."""
        names, features, low, high = list(zip(*rules, strict=True)) or [(), (), (), ()]
        return cls(np.array(names, str), np.array(features, str), np.array([low], float), np.array([high], float))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(self.names, dtype=object)

    @cached_property
    def complement(self) -> Ints:
        """For a feature with exactly two markers, the position of the other one; else -1."""
        feature = pd.factorize(self.features)[0]
        position = np.arange(len(self))
        other = np.bincount(feature, position)[feature].astype(int) - position
        return np.where(np.bincount(feature)[feature] == 2, other, -1)

    def take(self, which: Ints | Bools) -> Markers:
        return Markers(self.names[which], self.features[which], self.low[:, which], self.high[:, which], self.cohorts)

    def signature(self, *names: str) -> Signature:
        """The signature that needs all of the named markers."""
        return Signature(self.take(np.array([self.index.get_loc(name) for name in names])))

    def evaluate(self, task: Task) -> tuple[Bools, Bools]:
        """Two samples × markers matrices: where each marker is present, and where its feature was measured."""
        row = [-1] if task.cohort is None or not self.cohorts else pd.Index(self.cohorts).get_indexer(task.cohort)
        present, measured = np.empty((2, len(task), len(self)), bool)
        width = max(1, BLOCK_CELLS // max(len(task), 1))
        for start in range(0, len(self), width):
            block = slice(start, start + width)
            values, low, high = task.matrix(self.features[block]), self.low[row, block], self.high[row, block]
            present[:, block] = (low < values) & (values <= high)
            measured[:, block] = ~np.isnan(values) & ~np.isnan(low)
        return present, measured


@dataclass(frozen=True, eq=False)
class Signature:
    """All of `parts`, or `at_least` so many of them."""

    parts: Markers
    at_least: int | None = None
    title: str = ""

    @property
    def name(self) -> str:
        if self.title:
            return self.title
        if self.at_least is None:
            return " AND ".join(self.parts.names)
        return f"at least {self.at_least} of {', '.join(self.parts.names)}"

    def evaluate(self, task: Task) -> Floats:
        """1, 0, or NaN for a sample with any part unmeasured.

        A half-measured sample joins neither side even when its measured part settles the answer: only one side could
        be settled that way, so the comparison would follow who was measured.
        """
        present, measured = self.parts.evaluate(task)
        needed = len(self.parts) if self.at_least is None else self.at_least
        return np.where(measured.all(axis=1), present.sum(axis=1) >= needed, np.nan)

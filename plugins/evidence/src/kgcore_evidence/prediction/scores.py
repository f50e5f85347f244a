"""How well held-out predictions rank patients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from kgcore import Z95, Bools, Floats, Ints, Outcome, Refit, Task
from kgcore.stats import crossed, wilson

SHARED_TRAINING = 2.0
"""Cross-validation's variance against that of as many new patients. Any two patients in different folds meet twice,
each training the other's model, and on noise that doubles it. With a strong signal the factor is too cautious."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Folds' predictions, end to end."""

    rows: Ints
    outcome: Outcome
    prediction: Floats
    above: Bools
    """Whether each is above its own fold's training cut-off."""
    fold: Ints
    block: Ints
    """Fold crossed with stratum, batch and panel. Only within a block can predictions be compared."""

    @property
    def stratum(self) -> Ints:
        """The blocks without the folds."""
        return np.asarray(self.block // (self.fold.max() + 1))

    @classmethod
    def of(cls, task: Task, refits: Sequence[Refit]) -> HeldOut | None:
        """None unless every fold has predictions."""
        parts = [
            (refit.draw.test, values := placed.predictions.to_numpy(float), values > placed.cutoff)
            for refit in refits
            if (placed := refit.placed) is not None and placed.predictions is not None
        ]
        if task.outcome is None or not parts or len(parts) < len(refits):
            return None
        rows, prediction, above = (np.concatenate(each) for each in zip(*parts, strict=True))
        fold = np.repeat(np.arange(len(parts)), [len(part[1]) for part in parts])
        stratum = (crossed(len(task), task.strata) if task.paired else task.blocks)[rows]
        return cls(rows, task.outcome.take(rows), prediction, above, fold, fold + len(parts) * stratum)


@dataclass(frozen=True, eq=False)
class Ranking:
    """A C-index or AUC, with each patient's pull on it: the infinitesimal jackknife, which for an AUC is DeLong's."""

    value: float
    influence: Floats
    cases: int
    """The events, or the samples of the rarer class."""

    @classmethod
    def of(cls, held: HeldOut, patient: Ints) -> Ranking | None:
        """`patient` numbers the task's rows. None if no two samples can be compared."""
        concordant, comparable = held.outcome.concordant_pairs(held.prediction, held.block)
        if not comparable.any():
            return None
        value = float(concordant.sum() / comparable.sum())
        influence = np.bincount(patient[held.rows], concordant - value * comparable) * 2 / comparable.sum()
        cross_validated = held.fold.any()
        return cls(value, influence * np.sqrt(SHARED_TRAINING if cross_validated else 1), held.outcome.information)

    @property
    def size(self) -> float:
        """The number of trials that would give a share as precise."""
        value, variance = self.value, float(self.influence @ self.influence)
        return value * (1 - value) / max(variance, 1e-300) if 0 < value < 1 else self.cases

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's form, which stays within 0 and 1, and stays open when the ranking is perfect."""
        low, high = wilson(self.value, self.size)
        return float(low), float(high)

    @property
    def p(self) -> float:
        """Against 0.5, two-sided; below 0.05 exactly when the interval excludes it."""
        return float(2 * ndtr(-abs(2 * self.value - 1) * np.sqrt(self.size)))

    def less(self, other: Ranking) -> dict[str, float]:
        """The paired difference from another model on the same patients."""
        difference, margin = self.value - other.value, Z95 * float(np.linalg.norm(self.influence - other.influence))
        return {"difference": difference, "low": max(difference - margin, -1), "high": min(difference + margin, 1)}

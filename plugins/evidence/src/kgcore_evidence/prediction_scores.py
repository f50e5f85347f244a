"""How well held-out predictions rank and classify patients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from kgcore import Bools, Floats, Ints, Outcome, Refit, Task
from kgcore.stats import concordant_pairs

Z = float(ndtri(0.975))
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
    """Fold crossed with stratum. Only within a block do predictions come from one model and share a baseline."""

    @classmethod
    def of(cls, task: Task, refits: Sequence[Refit]) -> HeldOut | None:
        parts = [
            (refit.draw.test, values := placed.predictions.to_numpy(float), values > placed.cutoff)
            for refit in refits
            if (placed := refit.placed) is not None and placed.predictions is not None
        ]
        if task.outcome is None or not parts or len(parts) < len(refits):
            return None
        rows, prediction, above = (np.concatenate(each) for each in zip(*parts, strict=True))
        fold = np.repeat(np.arange(len(parts)), [len(part[1]) for part in parts])
        stratum = 0 if task.strata is None else np.unique(task.strata, return_inverse=True)[1][rows]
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
        concordant, comparable = concordant_pairs(held.outcome, held.prediction, held.block)
        if not comparable.any():
            return None
        value = float(concordant.sum() / comparable.sum())
        influence = np.bincount(patient[held.rows], concordant - value * comparable) * 2 / comparable.sum()
        events = int(held.outcome.event.sum())
        cases = events if held.outcome.kind == "survival" else min(events, len(held.rows) - events)
        cross_validated = held.fold.any()
        return cls(value, influence * np.sqrt(SHARED_TRAINING if cross_validated else 1), cases)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's form, which stays within 0 and 1, and stays open when the ranking is perfect."""
        value, variance = self.value, float(self.influence @ self.influence)
        pull = Z**2 * (variance / (value * (1 - value)) if 0 < value < 1 else 1 / self.cases)
        low, high = wilson(np.array(value), np.array(pull))
        return float(low), float(high)

    @property
    def p(self) -> float:
        """Against 0.5, two-sided; below 0.05 exactly when the interval excludes it."""
        value, variance = self.value, float(self.influence @ self.influence)
        size = value * (1 - value) / max(variance, 1e-300) if 0 < value < 1 else self.cases
        return float(2 * ndtr(-abs(2 * value - 1) * np.sqrt(size)))

    def less(self, other: Ranking) -> dict[str, float]:
        """The paired difference from another model on the same patients."""
        difference, margin = self.value - other.value, Z * float(np.linalg.norm(self.influence - other.influence))
        return {"difference": difference, "low": max(difference - margin, -1), "high": min(difference + margin, 1)}


def wilson(share: Floats, pull: Floats) -> tuple[Floats, Floats]:
    """The 95% limits of a share; `pull` is Z² over the number of trials."""
    centre, margin = share + pull / 2, np.sqrt(share * (1 - share) * pull + pull**2 / 4)
    return ((centre - margin) / (1 + pull)).clip(0, share), ((centre + margin) / (1 + pull)).clip(share, 1)


def classification(held: HeldOut) -> dict[str, float]:
    """Calls at the training cut-offs, and the precision-recall curve's areas averaged over folds."""
    event, called = held.outcome.event, held.above
    hits, recall, specificity = (called & event).sum(), called[event].mean(), 1 - called[~event].mean()
    folds = [fold for k in np.unique(held.fold[event]) for fold in [held.fold == k]]
    areas = [_precision_recall(event[fold], held.prediction[fold]) for fold in folds]
    average_precision, auprc = np.average(areas, axis=0, weights=[fold.sum() for fold in folds])
    return {
        "accuracy": (called == event).mean(),
        "balanced_accuracy": (recall + specificity) / 2,
        "precision": hits / called.sum() if called.any() else np.nan,
        "recall": recall,
        "specificity": specificity,
        "f1": 2 * hits / (called.sum() + event.sum()),
        "average_precision": average_precision,
        "auprc": auprc,
    }


def _precision_recall(event: Bools, prediction: Floats) -> tuple[float, float]:
    """The area in steps, and by trapezoids. Those start level, so a constant prediction gets the positives' share."""
    level = np.unique(-prediction, return_inverse=True)[1]
    gained = np.bincount(level, event)
    precision = gained.cumsum() / np.bincount(level).cumsum()
    midway = (precision + np.append(precision[0], precision[:-1])) / 2
    return float(gained @ precision / event.sum()), float(gained @ midway / event.sum())

"""Risks of patients who are not in the graph, from the scores of their markers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from kgcore import Bools, Floats, Ints, Markers, Task

SHRINK = 0.1
"""The share of the cohort that is added to each marker's degree, so that a rare marker cannot decide a risk."""
BLOCK = 256


@dataclass(frozen=True, eq=False)
class Risk:
    """A patient collects what each of their markers would pass along one more edge: its score over its degree.

    A marker counts against its share in training, so an unmeasured one counts for nothing either way.
    """

    markers: Markers
    share: Floats
    weights: Floats
    log_odds: float | None = None
    """For a label, those of the training cohort; the result is then a probability."""

    @classmethod
    def fit(cls, task: Task, scores: pd.DataFrame, fold: Ints) -> tuple[Risk, Floats]:
        """From the whole cohort's walk and one walk without each fold. Also gives each fold's held-out predictions."""
        assert task.outcome is not None
        binary = ((c.name, c.name, 0.5, np.inf) for c in task.columns if c.kind == "binary")
        markers = Markers.of(binary) if task.markers is None else task.markers
        node = scores.index.get_indexer(markers.index)
        markers, node = markers.take(node >= 0), node[node >= 0]
        present, measured = markers.evaluate(task)
        count = np.count_nonzero(present, axis=0)
        share = count / np.maximum(np.count_nonzero(measured, axis=0), 1)
        weights = np.nan_to_num(scores.to_numpy()[node]) / (count + SHRINK * len(task))[:, None]
        # A walk on fewer patients has the same total, so noise looms larger in it; each is put on one scale.
        weights /= np.maximum(np.sqrt(share * (1 - share) @ weights**2), 1e-300)
        held_out = _collect(present, measured, share, weights[:, 1:])[np.arange(len(task)), fold]
        if task.outcome.kind == "survival":
            return cls(markers, share, -weights[:, 0]), -held_out
        # One Newton step of a logistic regression stays finite, and is never let reverse the score.
        rate = (task.outcome.event.sum() + 0.5) / (len(task) + 1)
        information = rate * (1 - rate) * (held_out @ held_out) or 1.0
        slope = max(held_out @ (task.outcome.event - rate) / information, 0.1 / np.sqrt(information))
        log_odds = float(np.log(rate / (1 - rate)))
        risk = cls(markers, share, slope * weights[:, 0], log_odds)
        return risk, expit(slope * held_out + log_odds)

    def predict(self, task: Task) -> Floats:
        total = _collect(*self.markers.evaluate(task), self.share, self.weights[:, None])[:, 0].round(10)
        return total if self.log_odds is None else np.asarray(expit(total + self.log_odds))


def _collect(present: Bools, measured: Bools, share: Floats, weights: Floats) -> Floats:
    """In blocks of rows, since a product turns each cell into eight bytes."""
    total = np.empty((len(present), weights.shape[1]))
    expected = share[:, None] * weights
    for start in range(0, len(present), BLOCK):
        rows = slice(start, start + BLOCK)
        total[rows] = present[rows] @ weights - measured[rows] @ expected
    return total


def two_means(values: Floats) -> float:
    """The boundary of the best 2-means clustering, which in one dimension is found by trying every split."""
    ordered = np.sort(values)
    if ordered[0] == ordered[-1]:
        return float(ordered[0])
    below = np.arange(1, len(ordered))
    low = np.cumsum(ordered)[:-1] / below
    high = (ordered.sum() - low * below) / below[::-1]
    best = np.argmax(below * below[::-1] * (high - low) ** 2)
    return float(low[best] + high[best]) / 2

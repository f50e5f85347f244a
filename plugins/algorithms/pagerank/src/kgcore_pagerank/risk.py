"""Risks of patients who are not in the graph, from the scores of their markers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kgcore import Bools, Floats, Ints, Likelihood, Link, Markers, Task
from kgcore.stats import times

SHRINK = 0.1
"""The share of the cohort that is added to each marker's degree, so that a rare marker cannot decide a risk."""
LEAST_Z = 0.1
"""The slope is at least this many standard errors, so that noise flattens a prediction but never reverses it."""


@dataclass(frozen=True, eq=False)
class Risk:
    """A patient collects what each of their markers would pass along one more edge: its score over its degree.

    A marker counts against its share in training, so an unmeasured one counts for nothing either way.
    """

    markers: Markers
    share: Floats
    weights: Floats
    intercept: float
    link: Link

    @classmethod
    def saved(cls, state: Mapping[str, Any]) -> Risk:
        """From a run's state. Format 1 kept no link, only the cohort's log odds if it predicted probabilities."""
        if "link" in state:
            return cls(**state)
        link = Link("log" if state["log_odds"] is None else "logit")
        return cls(state["markers"], state["share"], state["weights"], state["log_odds"] or 0.0, link)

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
        if task.outcome.higher_is_worse:  # a positive score is good, and a prediction rises with the residuals
            weights = -weights
        held_out = _collect(present, measured, share, weights[:, 1:])[np.arange(len(task)), fold]
        likelihood = task.outcome.likelihood(task.blocks)
        slope = 1.0 if likelihood.link.relative else _slope(likelihood, held_out)
        risk = cls(markers, share, slope * weights[:, 0], likelihood.intercept, likelihood.link)
        return risk, risk.link.prediction(slope * held_out + risk.intercept)

    def predict(self, task: Task) -> Floats:
        """A probability or a value; or, where the outcome's scores only compare patients, a ranking."""
        total = _collect(*self.markers.evaluate(task), self.share, self.weights[:, None])[:, 0].round(10)
        return self.link.prediction(total + self.intercept)


def _slope(likelihood: Likelihood, held_out: Floats) -> float:
    """One Newton step of the outcome's regression on held-out scores, which stays finite."""
    residuals, curvature = likelihood.derivatives(np.full(len(held_out), likelihood.intercept))
    information = float(curvature @ held_out**2) or 1.0
    return max(float(held_out @ residuals) / information, LEAST_Z / information**0.5)


def _collect(present: Bools, measured: Bools, share: Floats, weights: Floats) -> Floats:
    expected = share[:, None] * weights
    return times(present, weights) - (expected.sum(axis=0) if measured.all() else times(measured, expected))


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

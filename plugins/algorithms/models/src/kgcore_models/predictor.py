"""What every model shares: from a task to a matrix, and from scores to predictions, a cut-off and importances.

A score is a log hazard ratio against the average training patient, or the log odds of the positive label.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kgcore import Context, Encoder, Floats, Ints, Result, Settings, Task

from .likelihood import Likelihood, likelihood_of, probability

State = Mapping[str, Any]
Score = Callable[[State, Floats], Floats]
SKEWED = 1.5


class CutoffParams(Settings):
    risk_quantile: float = Field(0.5, gt=0, lt=1)
    """For survival: high risk starts at this quantile of the training patients' risks."""
    threshold: float | None = Field(None, gt=0, lt=1)
    """For a label: a probability above this is called positive. By default the training share of positives."""


@dataclass(frozen=True, eq=False)
class Training:
    """What a model is fitted on."""

    x: Floats
    encoder: Encoder
    task: Task
    context: Context

    @cached_property
    def likelihood(self) -> Likelihood:
        return likelihood_of(self.task, np.arange(len(self.x)))

    @cached_property
    def residuals(self) -> Floats:
        """Observed less expected events if all patients were alike."""
        return self.likelihood.derivatives(np.full(len(self.x), self.likelihood.intercept))[0]

    @property
    def survival(self) -> bool:
        return self.task.outcome is not None and self.task.outcome.kind == "survival"

    @cached_property
    def modalities(self) -> Ints:
        """A number for the kind of data in each column of `x`."""
        kinds = np.array([column.modality for column in self.task.columns])
        return np.unique(kinds[self.task.names.get_indexer(self.encoder.features)], return_inverse=True)[1]

    def folds(self, count: int) -> list[tuple[Ints, Ints]]:
        """Inner folds of whole patients, as training and test rows."""
        draws = self.context.draws("folds", self.task, min(count, len(np.unique(self.task.patients))))
        return [(draw.rows, draw.test) for draw in draws if draw.test is not None]

    def at_most(self, samples: int) -> Training:
        """About so many samples, of whole patients taken evenly from those with and without an event."""
        if len(self.x) <= samples:
            return self
        rows = self.folds(-(-len(self.x) // samples))[0][1]
        return Training(self.x[rows], self.encoder, self.task.take(rows), self.context)

    def seed(self) -> int:
        return int(self.context.rng.integers(2**31))


@dataclass(frozen=True, eq=False)
class Fitted:
    state: State
    importance: Floats
    """For each column of `x`."""
    held_out: Floats | None = None
    """Training samples' scores from fits that left them out, where in-sample scores are spread too widely."""
    metrics: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)


def train(
    fit: Callable[[Training, Any], Fitted],
    score: Score,
    task: Task,
    params: Any,
    context: Context,
    unskew: bool = False,
) -> Result:
    """A model's `run`. With no feature that varies, or nothing to learn, everyone gets the same prediction."""
    state = _logarithms(task, unskew)
    logged = _logged(task, state)
    encoder = Encoder.fit(logged)
    data = Training(encoder.transform(logged), encoder, task, context)
    event = data.likelihood.event
    state.update(encoder=encoder, survival=data.survival)
    if data.x.shape[1] and event.any() and (data.survival or not event.all()) and len(set(task.patients)) > 2:
        fitted = fit(data, params)
        state["model"] = fitted.state
    else:
        fitted = Fitted({}, np.zeros(data.x.shape[1]))
        state["constant"] = data.likelihood.intercept
    predictions = _predictions(score, state, data.x)
    if data.survival:
        cutoff = np.quantile(predictions if fitted.held_out is None else fitted.held_out, params.risk_quantile)
    else:
        cutoff = params.threshold or probability(np.array(data.likelihood.intercept))
    importance = pd.DataFrame({"feature": encoder.features, "importance": fitted.importance})
    importance = importance.groupby("feature", as_index=False).sum()
    return Result(
        predictions=predictions,
        cutoff=float(np.round(cutoff, 10)),
        metrics={**({"risk_scale": "log hazard ratio"} if data.survival else {}), **fitted.metrics},
        tables={"importance": importance.sort_values("importance", ascending=False, kind="stable"), **fitted.tables},
        notes=("No feature varies, so every patient gets the same prediction.",) * (not data.x.shape[1]),
        state=state,
    )


def predict(score: Score, state: State, task: Task, context: Context) -> Result:
    """A model's `apply`."""
    return Result(predictions=_predictions(score, state, state["encoder"].transform(_logged(task, state))))


def _predictions(score: Score, state: State, x: Floats) -> Floats:
    scores = score(state["model"], x) if "model" in state else np.full(len(x), state["constant"])
    # Rounding keeps equal patients tied: a matrix product's last bits depend on the row's place in the matrix.
    return np.round(scores if state["survival"] else probability(scores), 10)


def _logarithms(task: Task, unskew: bool) -> dict[str, Any]:
    """The columns to read as log(1 + value / unit): counts and, if asked, amounts with a long right tail."""
    logged = np.array([column.scale == "counts" for column in task.columns], bool)
    unit = np.ones(len(logged))
    if unskew:
        values = np.ma.masked_invalid(task.values[:: 1 + len(task) // 5000])
        mean, linear = values.mean(axis=0), [c.kind == "numeric" and c.scale == "linear" for c in task.columns]
        skew = (values - mean) / values.std(axis=0)
        skewed = ((skew * skew * skew).mean(axis=0) > SKEWED) & (values.min(axis=0) >= 0)
        skewed = skewed.filled(False) & np.array(linear, bool)
        logged, unit[skewed] = logged | skewed, mean[skewed] / 10
    return {"logged": task.names[logged].to_numpy(str), "units": unit[logged]}


def _logged(task: Task, state: State) -> Task:
    where = task.names.get_indexer(state["logged"])
    if not (present := where >= 0).any():
        return task
    values = task.values.astype(float)
    values[:, where[present]] = np.log1p(values[:, where[present]].clip(0) / state["units"][present])
    return replace(task, values=values)

"""What every model shares: from a task to a matrix, and from scores to predictions, a cut-off and importances."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kgcore import Context, Encoder, Floats, Result, Settings, Task

from . import bends, formula, logarithms
from .blend import blend
from .saved import State, link_of
from .training import Fitted, Training

Score = Callable[[State, Floats], Floats]
DECIMALS = 10
"""Rounding keeps equal patients tied: a matrix product's last bits depend on the row's place in the matrix."""
FEWEST_PATIENTS = 3
"""With fewer, an inner fold would be fitted on one."""
WEIGHT, DOUBT = 0.5, 0.5
"""The prior on a model's weight beside the covariates, which already tell some of what it does."""
NOTHING_VARIES = "No feature varies, so every patient gets the same prediction."


class CutoffParams(Settings):
    """What every model takes."""

    covariates: bool = True
    """Keep the columns of `[outcome] adjust` in the model, unpenalised."""
    risk_quantile: float = Field(0.5, gt=0, lt=1)
    """A prediction is high above this quantile of the training patients'. A label has `threshold` instead."""
    threshold: float | None = Field(None, gt=0, lt=1)
    """For a label: a probability above this is called positive. By default the training share of positives."""


def train(
    fit: Callable[[Training, Any], Fitted] | None,
    score: Score,
    task: Task,
    params: Any,
    context: Context,
    *,
    unskew: bool = False,
    most_samples: int | None = None,
) -> Result:
    """A model's `run`. With no `fit`, no feature that varies or nothing to learn, only the covariates count."""
    state = logarithms.choose(task, unskew)
    logged = logarithms.logged(task, state)
    state["encoder"] = encoder = Encoder.fit(logged)
    if columns := task.covariate_columns if params.covariates else ():
        state["standard"] = {"columns": columns, "knots": bends.of_covariates(task)}
        state["standard"]["encoder"] = Encoder.fit(bends.terms(state["standard"], task))
    everyone = data = Training(encoder.transform(logged), _covariates(state, task), encoder, task, context)
    varies = len(encoder.names) > 0
    if fit is not None and varies and _can_teach(data):
        data = everyone.at_most(most_samples or len(task))
        fitted = fit(data, params)
        state["model"] = fitted.state
    else:
        nothing = np.zeros(len(encoder.names))
        fitted = Fitted({}, nothing, coefficients=None if varies else nothing, free=data.standard.free)
        state["constant"] = data.standard.shift
    state["link"] = data.link
    if "standard" in state:
        fitted = _with_covariates(fitted, data, state["standard"])
    predictions = _predictions(score, state, everyone.x, everyone.free)
    typical = predictions if fitted.held_out is None else data.link.prediction(fitted.held_out)
    # The `prediction` assessor calibrates risks on this scale without refitting their slope.
    scale = {"risk_scale": "log hazard ratio"} if data.link.relative else {}
    kept = {"covariates": [column.name for column in columns]} if columns else {}
    return Result(
        predictions=predictions,
        held_out=pd.Series(typical, (everyone if fitted.held_out is None else data).task.samples),
        cutoff=float(np.round(_cutoff(everyone, typical, params), DECIMALS)),
        metrics={**scale, **kept, **fitted.metrics},
        tables=_tables(score, state, fitted, data),
        notes=() if varies or "standard" in state else (NOTHING_VARIES,),
        state=state,
    )


def predict(score: Score, state: State, task: Task, context: Context) -> Result:
    """A model's `apply`."""
    x = state["encoder"].transform(logarithms.logged(task, state))
    return Result(predictions=_predictions(score, state, x, _covariates(state, task)))


def linear_score(state: State, x: Floats) -> Floats:
    """The score of a linear model."""
    return np.asarray(x @ state["beta"] + state["intercept"])


def _covariates(state: State, task: Task) -> Floats:
    if not (standard := state.get("standard")):
        return np.empty((len(task), 0))
    return np.asarray(standard["encoder"].transform(bends.terms(standard, task)))


def _with_covariates(fitted: Fitted, data: Training, standard: dict[str, Any]) -> Fitted:
    """Complete `standard`. A model that did not fit the covariates itself is weighed beside them, as it holds out."""
    if fitted.free is not None:
        standard.update(weight=1.0, free=fitted.free, shift=0.0)
        return fitted
    assert fitted.held_out is not None
    (weight,), free, shift = blend(data.likelihood, fitted.held_out[:, None], WEIGHT, DOUBT, data.free)
    standard.update(weight=weight, free=free, shift=shift)
    coefficients = None if fitted.coefficients is None else weight * fitted.coefficients
    return replace(fitted, held_out=weight * fitted.held_out + data.free @ free + shift, coefficients=coefficients)


def _can_teach(data: Training) -> bool:
    differ = not data.outcome.obstacle() and bool(data.residuals.any())
    return differ and len(set(data.task.patients)) >= FEWEST_PATIENTS


def _scores(score: Score, state: State, x: Floats, covariates: Floats) -> Floats:
    scores = score(state["model"], x) if "model" in state else np.full(len(x), state["constant"])
    if standard := state.get("standard"):
        return np.asarray(standard["weight"] * scores + covariates @ standard["free"] + standard["shift"])
    return scores


def _predictions(score: Score, state: State, x: Floats, covariates: Floats) -> Floats:
    return np.round(link_of(state).prediction(_scores(score, state, x, covariates)), DECIMALS)


def _tables(score: Score, state: State, fitted: Fitted, data: Training) -> dict[str, pd.DataFrame]:
    tables = {"importance": _by_feature(data.encoder, fitted.importance)}
    if fitted.coefficients is not None:
        at_means = float(_scores(score, state, 0 * data.x[:1], 0 * data.free[:1])[0])
        tables |= formula.tables(state, fitted.coefficients, at_means)
    return tables


def _cutoff(data: Training, predictions: Floats, params: CutoffParams) -> float:
    if data.two_classes:
        return params.threshold or float(data.link.prediction(np.array(data.likelihood.intercept)))
    return float(np.quantile(predictions, params.risk_quantile))


def _by_feature(encoder: Encoder, importance: Floats) -> pd.DataFrame:
    """A category's levels add up."""
    table = pd.DataFrame({"feature": encoder.features, "importance": importance})
    return table.groupby("feature", as_index=False).sum().sort_values("importance", ascending=False, kind="stable")

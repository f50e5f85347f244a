"""A model's predictions, moved towards the score of earlier runs.

The new score is a weighted sum of the model's and the prior's, each in standard deviations. The prior's own weight is
as large as its effects promise, or modest, or zero. The training patients judge between these, and refine both weights.
They judge the model by its held-out predictions.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from kgcore import Context, Floats, Graph, InputError, Likelihood, Link, Result, Score, Settings, Task
from kgcore.stats import design, regress

from . import knowledge

MODEST, AS_PROMISED = 0.3, 0.1
"""A relevant prior's usual weight, and the chance that it earns all that it promises. Its features were picked for
their large effects, and the model already holds some of what they tell."""
CARRIED, DOUBT = 2 / 3, 0.25
"""The share of the earlier effect that a relevant prior keeps here, and the relative standard deviation of that."""
MODEL_WEIGHT, MODEL_DOUBT = 0.4, 0.15
"""The mean and standard deviation of the model's weight. A small cohort's inner folds say little about it."""
LEAST_MODEL_WEIGHT = 0.02
LEAST_RELEVANCE = 0.05
"""Below it the model is left exactly as it was."""
ROUNDS, DECIMALS = 8, 10
NO_SPREAD = 1e-9
BEFORE_THE_PRIOR = "its table `formula` gives the model before the prior is added; its table `prior` has the rest."


def run(graph: Graph, task: Task, params: Settings, context: Context) -> Result:
    """Predictions on the outcome's own scale; or the model's as they are, if the prior has nothing to add."""
    source, model = context.source, context.previous
    if model.predictions is None or source.earlier is None:
        raise InputError("shrink follows a model, and needs a [[prior]] whose path is the folder of an earlier run.")
    assert source.outcome is not None
    unchanged = Result(predictions=model.predictions, cutoff=model.cutoff, metrics={"prior_weight": 0.0})
    if source.earlier["predictive"].any() or (score := knowledge.score(source)) is None:
        return unchanged
    likelihood = source.outcome.likelihood(source.blocks)
    judged = model.predictions if model.held_out is None else model.held_out
    columns = np.column_stack([likelihood.link.score(judged.to_numpy(float)), score.evaluate(source)])
    centre, spread = (each.fillna(0).to_numpy() for each in (pd.DataFrame(columns).mean(), pd.DataFrame(columns).std()))
    if spread[1] < NO_SPREAD:
        return unchanged
    scale = np.divide(1, spread, out=np.zeros(2), where=spread > NO_SPREAD)
    standard = (columns - centre) * scale
    standard[:, 1] = np.nan_to_num(standard[:, 1])
    held = knowledge.members(source)
    expected = np.average(held["size"].abs(), weights=held["z"].abs()) / spread[1]
    if "covariates" in model.metrics:  # the model holds them, and its weight must count them too
        source = replace(source, covariates=None)
    on_scale = "risk_scale" in model.metrics or not likelihood.link.relative
    usual = max(MODEL_WEIGHT, spread[0] if on_scale else 0)  # a strong model, or its covariates, is not flattened
    weights, relevance = _weights(standard, source, likelihood.link, usual, CARRIED * expected)
    if relevance < LEAST_RELEVANCE:
        return unchanged
    combined = np.nan_to_num(standard) @ weights
    intercept = _intercept(likelihood, combined)
    state = {"score": score, "link": likelihood.link, "centre": centre, "slopes": weights * scale}
    state["intercept"] = intercept
    metrics: dict[str, Any] = {"prior_weight": weights[1], "model_weight": weights[0], "prior_relevance": relevance}
    cutoff = model.cutoff
    if likelihood.link.relative:  # the scale has changed, so the cut-off keeps its share of patients
        cutoff = float(np.quantile(combined, np.mean(judged.dropna() <= cutoff)))
        metrics["risk_scale"] = "log hazard ratio"
    predictions = _predict(state, model.predictions, source)
    return Result(
        predictions=predictions,
        cutoff=cutoff,
        metrics=metrics,
        tables={"prior": _table(state)},
        notes=(BEFORE_THE_PRIOR,) if "formula" in model.tables else (),
        state=state,
    )


def apply(state: Mapping[str, Any], task: Task, context: Context) -> Result:
    """New patients who lack the prior's features count as average in its score."""
    own = context.previous.predictions
    assert own is not None
    return Result(predictions=_predict(state, own, context.source) if state else own)


def _predict(state: Mapping[str, Any], own: pd.Series, task: Task) -> Floats:
    link: Link = state["link"]
    columns = np.column_stack([link.score(own.to_numpy(float)), state["score"].evaluate(task)])
    return link.prediction(np.nan_to_num(columns - state["centre"]) @ state["slopes"] + state["intercept"]).round(
        DECIMALS
    )


def _weights(standard: Floats, task: Task, link: Link, usual: float, expected: float) -> tuple[Floats, float]:
    """The posterior means of the model's weight and the prior's, and the chance that the prior is relevant.

    The likelihood is taken to be normal about the regression's estimates, so each update has a closed form.
    """
    assert task.outcome is not None
    rows, covariates = np.flatnonzero(~np.isnan(standard).any(axis=1)), design(task.covariates)
    terms = standard if covariates is None else np.hstack([standard, covariates])
    fit = regress(task.outcome.take(rows), terms[rows], task.blocks[rows])
    told = np.flatnonzero(np.isfinite(fit.coefficients[:2]) & np.isfinite(fit.se[:2]))
    estimates, noise = fit.coefficients[told] / link.spread, fit.covariance[np.ix_(told, told)] / link.spread**2
    means, evidence, relevant = [], [], knowledge.relevance(task)
    chances = np.array([relevant * AS_PROMISED, relevant * (1 - AS_PROMISED), 1 - relevant])
    for own in (expected, min(expected, MODEST), 0.0):
        mean, variance = np.array([usual, own]), np.diag([MODEL_DOUBT, DOUBT * own]) ** 2
        precision, surprise = np.linalg.pinv(variance[np.ix_(told, told)] + noise), estimates - mean[told]
        means.append(mean + variance[:, told] @ precision @ surprise)
        evidence.append((np.linalg.slogdet(precision)[1] - surprise @ precision @ surprise) / 2)
    chances = np.nan_to_num(softmax(np.log(chances) + evidence))
    return np.maximum(chances @ np.array(means), [LEAST_MODEL_WEIGHT, 0]), float(chances[:2].sum())


def _intercept(likelihood: Likelihood, scores: Floats) -> float:
    """By Newton's method, unless scores only compare patients."""
    if likelihood.link.relative:
        return 0.0
    intercept = likelihood.intercept
    for _ in range(ROUNDS):
        residuals, curvature = likelihood.derivatives(scores + intercept)
        intercept += float(np.clip(residuals.sum() / max(curvature.sum(), NO_SPREAD), -1, 1))
    return intercept


def _table(state: Mapping[str, Any]) -> pd.DataFrame:
    """What the step computes: a sum of `slope` × (term − `centre`), where the score is a mean of the features."""
    score: Score = state["score"]
    link: Link = state["link"]  # a value's scores are in standard units, and the table is in the outcome's
    centres = [link.centre + link.spread * state["centre"][0], state["centre"][1]]
    own = {"term": ["model", "prior score"], "slope": state["slopes"] * [1, link.spread], "centre": centres}
    members = {"term": score.members, "weight": score.weights, "centre": score.centre[-1], "spread": score.spread[-1]}
    intercept = {"term": ["intercept"], "slope": [link.centre + link.spread * state["intercept"]]}
    parts = [intercept, own, {**members, "logged": score.logged}]
    return pd.concat([pd.DataFrame(part) for part in parts], ignore_index=True)

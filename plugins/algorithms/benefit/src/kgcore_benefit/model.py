"""The benefit score: each marker's interaction with the arm, shrunk and added up.

What the markers say of prognosis is taken out first, as in the search. What is left of the outcome is regressed on
marker × centred arm (Tian, Alizadeh, Gentles and Tibshirani, 2014), by a few Newton steps from no interaction.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kgcore import Baseline, Context, Encoder, Floats, Graph, InputError, Ints, Result, Settings, Task
from kgcore.stats import crossed, group_sums, regress

from . import SCORES, shrinkage

CLIP = 3.0
"""Standard deviations. A few wild values could otherwise carry an interaction."""
LEVEL_SIZE = 2.0
"""Having a mutation or a level counts, in the prior, as so many standard deviations of a measurement."""
FEWEST_CARRIERS = 20
"""The control's single marker needs so many patients on its rarer side, as the search asks."""
FURTHER_STEPS = 2
DECIMALS = 10
"""Rounding keeps equal patients tied."""


@dataclass(frozen=True, eq=False)
class Working:
    """A weighted least-squares problem whose noise has unit variance."""

    x: Floats
    y: Floats

    @classmethod
    def of(cls, x: Floats, baseline: Baseline, expected: Floats, arm: Floats, strata: Ints) -> Working:
        """Of the residuals on `x` × `arm`, within strata. Effects are log ratios, or in standard units."""
        outcome = baseline.outcome
        unit = outcome.likelihood().link.spread
        weight = np.maximum(outcome.sensitivity(expected), 1e-9)
        dispersion = max(outcome.cumulants(expected)[0].sum() / weight.sum(), 1e-12 * unit**2)
        means = group_sums(x * weight[:, None], strata) / np.bincount(strata, weight).clip(1e-9)[:, None]
        root = np.sqrt(weight / dispersion)
        return cls((x - means[strata]) * (root * arm * unit)[:, None], (outcome.observed - expected) / weight * root)


def run(graph: Graph, task: Task, params: Settings, context: Context) -> Result:
    """The score, and its two controls: the best single marker, and a score of prognosis alone."""
    assert task.outcome is not None
    if question := task.outcome.ask_direction():
        raise InputError(f"benefit cannot tell a gain from a loss. {question} The key belongs under [outcome].")
    state: dict[str, Any] = {"covariates": task.covariate_columns}
    everything = task.with_covariates(state["covariates"])
    state["encoder"] = encoder = Encoder.fit(everything)
    x = _encoded(state, task)
    weights: Floats = np.zeros((x.shape[1], len(SCORES)))
    inclusion: Floats = np.zeros(x.shape[1])
    if x.shape[1] and not task.outcome.obstacle():
        numeric = np.isin(encoder.features, [column.name for column in everything.columns if column.kind == "numeric"])
        size = np.where(numeric, 1.0, LEVEL_SIZE)
        weights, inclusion = _weights(x * size, Baseline.of(task))
        better = -1 if task.outcome.higher_is_worse else 1
        weights *= size[:, None] * better * task.outcome.likelihood().link.spread
    state["weights"] = weights
    marker = encoder.names[weights[:, 1] != 0]
    return Result(
        patients=apply(state, task, context).patients,
        metrics={"best_marker": str(marker[0])} if len(marker) else {},
        tables={"weights": _table(encoder, weights[:, 0], inclusion, x.std(axis=0))},
        state=state,
    )


def apply(state: Mapping[str, Any], task: Task, context: Context) -> Result:
    """A new patient needs neither an outcome nor an arm."""
    scores = pd.DataFrame(np.round(_encoded(state, task) @ state["weights"], DECIMALS), columns=SCORES)
    scores.insert(1, "high", scores["score"] > 0)
    return Result(patients=scores)


def _encoded(state: Mapping[str, Any], task: Task) -> Floats:
    return np.asarray(state["encoder"].transform(task.with_covariates(state["covariates"])).clip(-CLIP, CLIP))


def _weights(x: Floats, baseline: Baseline) -> tuple[Floats, Floats]:
    """Columns × `SCORES`, positive where the treatment raises the residuals more; and each column's inclusion."""
    strata = crossed(len(x), baseline.strata, baseline.treated)
    gain = Working.of(x, baseline, baseline.expected, baseline.arm, strata)
    posterior = _refined(shrinkage.regress(gain.x, gain.y), x, baseline, strata)

    score, information = gain.y @ gain.x, np.einsum("np,np->p", gain.x, gain.x) + 1e-9
    enough = (x != np.median(x, axis=0)).sum(axis=0) >= FEWEST_CARRIERS
    best = np.argmax(score**2 / information * (enough | ~enough.any()))
    marker = np.where(np.arange(len(score)) == best, score / information, 0)

    risk = Working.of(x, baseline, baseline.outcome.expected(strata), np.ones(len(x)), strata)
    prognosis = shrinkage.regress(risk.x, risk.y).mean
    along = gain.x @ prognosis
    slope = along @ gain.y / (along @ along + 1e-9)
    return np.column_stack([posterior.mean, marker, slope * prognosis]), posterior.inclusion


def _refined(posterior: shrinkage.Posterior, x: Floats, baseline: Baseline, strata: Ints) -> shrinkage.Posterior:
    """Steps from a fit that holds the score so far. Effects that a ratio's model omits make the others look smaller."""
    prognosis = [] if baseline.fitted is None else [baseline.fitted]
    for _ in range(FURTHER_STEPS if baseline.outcome.ratio else 0):
        score = x @ posterior.mean
        fit = regress(baseline.outcome, np.column_stack([score * baseline.arm, score, *prognosis]), strata)
        if fit.penalised[0] or not np.isfinite(slope := fit.coefficients[0]):
            break
        gain = Working.of(x, baseline, fit.expected, baseline.arm, strata)
        posterior = shrinkage.regress(gain.x, gain.y + gain.x @ posterior.mean * slope)
    return posterior


def _table(encoder: Encoder, weights: Floats, inclusion: Floats, spread: Floats) -> pd.DataFrame:
    """The score is the sum of `coefficient` × (value − `mean`), with each value held within its limits."""
    table = pd.DataFrame(
        {
            "term": encoder.names,
            "weight_per_sd": weights * spread,
            "inclusion": inclusion,
            "coefficient": weights / encoder.scale,
            "mean": encoder.mean,
            "lowest": encoder.mean - CLIP * encoder.scale,
            "highest": encoder.mean + CLIP * encoder.scale,
        }
    )
    return table.sort_values("weight_per_sd", key=np.abs, ascending=False, kind="stable")

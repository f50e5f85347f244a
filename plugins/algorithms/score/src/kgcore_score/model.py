"""A points score: `ensemble` is fitted first, and a few banded items then imitate it.

A point is worth the same in every card, and 0 points is the average patient. So the cards of different folds, and of
different runs, can be compared, and an unknown value simply scores nothing.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kgcore import Context, Floats, Graph, InputError, Ints, Outcome, Result, Settings, Step, Task

from . import card, items, made_up
from .bands import band_of

POINT = 0.1
"""On the likelihood's scale: about a tenth more hazard or odds, or a tenth of a value's standard deviation."""
MOST_CANDIDATES = 200
"""The features that matter most to the fuller model."""
SURE_LEVEL = 20
"""A covariate's level with fewer patients earns points in proportion."""
TIERS = 3
HORIZON_DIGITS = 2


class Params(Settings):
    """The card's size, and what its chances mean."""

    items: int = Field(10, ge=1, le=50)
    """The most items. Covariates count, but all of them go on the card."""
    horizon: float | None = Field(None, gt=0)
    """The time by which the chance of an event is given; by default that of `[plugin.prediction]`, or else the median
    follow-up time, rounded."""
    covariates: bool = True
    """Put the columns of `[outcome] adjust` on the card. Without them it is their rival, and not their extension."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    """Points, tiers and predictions, with the card and what each total means."""
    assert task.outcome is not None
    link, horizon = task.outcome.likelihood().link, _horizon(task.outcome, params.horizon or _shared_horizon(context))
    teacher = context.fit(Step(use="kgcore-models:ensemble", covariates=params.covariates), task)
    assert teacher.result.held_out is not None
    known = teacher.result.held_out.notna().to_numpy()
    target = link.score(teacher.result.held_out.to_numpy(float)[known])
    state: dict[str, Any] = {"covariates": task.covariate_columns if params.covariates else (), "link": link}
    pupils = made_up.patients(task, context.rng)
    taught = link.score(np.asarray(teacher.model.apply(pupils).predictions, float))
    features = teacher.result.tables["importance"]["feature"].head(MOST_CANDIDATES)
    real, pupils = (each.select(features).with_covariates(state["covariates"]) for each in (task, pupils))
    banded, forced = list(map(items.Item.of, real.columns, real.values.T, pupils.values.T)), len(state["covariates"])
    chosen = items.choose(banded[:forced], banded[forced:], taught - taught.mean(), params.items)
    sureness = {item: _sureness(item, real) for item in banded[:forced]}
    state["items"] = _in_points(chosen, sureness, real.take(known), target)
    total = _points(state, task).sum(axis=1)
    state["intercept"] = float(target.mean() - POINT * total.mean())
    state["tiers"] = _tier_limits(total)
    state["lowest"], highest = (sum(end([*item["points"], 0]) for item in state["items"]) for end in (min, max))
    totals = np.arange(state["lowest"], highest + 1)
    state["chances"] = _chances(task.outcome, _prediction(state, total), _prediction(state, totals), horizon)
    metrics = {"items": len(state["items"]), "tier_cutoffs": _prediction(state, state["tiers"] - 0.5).tolist()}
    metrics |= {} if horizon is None else {"horizon": horizon}
    metrics |= {"risk_scale": "log hazard ratio"} if link.relative else {}
    meaning = _meaning(state, totals).assign(prediction=_prediction(state, totals))
    return Result(
        predictions=_prediction(state, total),
        cutoff=float(_prediction(state, np.array(0.5))),
        # Folds may differ in their default horizon, so in a run the assessor gives the chances.
        patients=_patients(state, task).drop(columns="chance", errors="ignore"),
        metrics=metrics,
        tables={"card": card.table(state["items"]), "totals": meaning, "importance": _importance(state, task)},
        notes=() if state["items"] else ("No feature earns a point, so every patient gets the same score.",),
        state=state,
    )


def apply(state: Mapping[str, Any], task: Task, context: Context) -> Result:
    """New patients' points, tiers and chances."""
    patients = _patients(state, task)
    return Result(predictions=_prediction(state, patients["points"].to_numpy()), patients=patients)


def _shared_horizon(context: Context) -> Any:
    return context.setup.plugin.get("prediction", {}).get("horizon")


def _horizon(outcome: Outcome, given: float | None) -> float | None:
    if (usual := outcome.horizon()) is None:
        return None
    if given is None:
        rounded = float(f"{usual:.{HORIZON_DIGITS}g}")
        return usual if np.isnan(outcome.average(rounded).value) else rounded
    if not 0 < outcome.average(given).value < 1:
        raise InputError(
            f"score: horizon = {given:g} is before the first event or past the follow-up. "
            f"Give it in the outcome's own units, in which the median follow-up is {usual:g}."
        )
    return float(given)


def _sureness(item: items.Item, real: Task) -> Floats:
    """The share of its effect that each band of a covariate keeps. The fuller model did not shrink its levels."""
    if item.column.kind == "numeric":
        return np.ones(len(item.sizes))
    bands = band_of(real.matrix([item.column.name])[:, 0], item.cuts)
    return np.minimum(np.bincount(bands + 1, minlength=len(item.sizes) + 1)[1:] / SURE_LEVEL, 1)


def _in_points(
    chosen: Mapping[items.Item, Floats], sureness: Mapping[items.Item, Floats], real: Task, held_out: Floats
) -> list[dict[str, Any]]:
    """Each item's column, cuts and whole points. One whose points all round to the same is left off.

    The effects are first scaled to the real patients' held-out scores, since a model overrates those it was fitted on.
    """
    total = np.zeros(len(real))
    for item, effects in chosen.items():
        total += np.append(effects, 0)[band_of(real.matrix([item.column.name])[:, 0], item.cuts)]
    total -= total.mean()
    slope = max(float(total @ held_out), 0) / float(total @ total or 1)
    kept = {item: slope * effects * sureness.get(item, 1) for item, effects in chosen.items()}
    points = {item: np.round(effects / POINT).astype(int) for item, effects in kept.items()}
    return [{"column": item.column, "cuts": item.cuts, "points": own} for item, own in points.items() if np.ptp(own)]


def _values(state: Mapping[str, Any], task: Task) -> Floats:
    names = [item["column"].name for item in state["items"]]
    return task.select(names).with_covariates(state["covariates"]).matrix(names)


def _points(state: Mapping[str, Any], task: Task) -> Ints:
    """Samples × items."""
    points = np.zeros((len(task), len(state["items"])), int)
    for j, (item, values) in enumerate(zip(state["items"], _values(state, task).T, strict=True)):
        points[:, j] = np.append(item["points"], 0)[band_of(values, item["cuts"])]
    return points


def _importance(state: Mapping[str, Any], task: Task) -> pd.DataFrame:
    """The standard deviation of each item's points."""
    names = [item["column"].name for item in state["items"]]
    table = pd.DataFrame({"feature": names, "importance": _points(state, task).std(axis=0)})
    return table.sort_values("importance", ascending=False, kind="stable")


def _tier_limits(total: Ints) -> Ints:
    """The lowest total of the second tier and of the third, which part the patients most nearly into thirds."""
    totals, counts = np.unique(total, return_counts=True)
    if len(totals) < TIERS:  # the middle tier is then empty, or holds everyone
        return np.array([totals[-1], totals[-1] + (len(totals) == 1)])
    below = counts.cumsum()[:-1] / len(total)
    first, second = np.triu_indices(len(below), 1)
    best = np.argmin(below[first] ** 2 + (below[second] - below[first]) ** 2 + (1 - below[second]) ** 2)
    return np.asarray(totals[[first[best] + 1, second[best] + 1]])


def _prediction(state: Mapping[str, Any], total: Any) -> Floats:
    return np.asarray(state["link"].prediction(state["intercept"] + POINT * total))


def _chances(outcome: Outcome, training: Floats, predictions: Floats, horizon: float | None) -> Floats | None:
    """Some predictions as chances of the event, unless the outcome has none."""
    if not outcome.average(horizon).share or (calibration := outcome.calibrate(training, True, horizon)) is None:
        return None
    return outcome.on_own_scale(predictions, calibration)


def _meaning(state: Mapping[str, Any], total: Ints) -> pd.DataFrame:
    table = pd.DataFrame({"points": total, "tier": 1 + np.searchsorted(state["tiers"], total, "right")})
    if state["chances"] is not None:
        table["chance"] = state["chances"][total - state["lowest"]]
    return table


def _patients(state: Mapping[str, Any], task: Task) -> pd.DataFrame:
    table = _meaning(state, _points(state, task).sum(axis=1))
    return table.assign(missing_items=np.isnan(_values(state, task)).sum(axis=1))

"""Predicted against observed chances of the event."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from kgcore import Floats, Result, Survival
from kgcore.stats import cox, kaplan_meier

from .prediction_scores import HeldOut, Z, wilson

Link = Mapping[str, float]
"""The chance of an event by `horizon` is 1 − exp(−exp(`slope` × risk + `shift`))."""


def link(outcome: Survival, fitted: Result, horizon: float) -> Link:
    """From a fit's own training patients. A risk that is not already a log hazard ratio gets a Cox slope."""
    assert fitted.predictions is not None
    step = 1 + len(outcome.event) // 10_000
    risk, slope = fitted.predictions.to_numpy(float)[::step], 1.0
    if fitted.metrics.get("risk_scale") != "log hazard ratio":
        slope = float(np.fmax(cox(outcome.take(np.arange(0, len(outcome.event), step)), risk).coefficients[0], 0))
    target, middle, shift = 1 - float(kaplan_meier(outcome).at(horizon)), float(np.median(risk)), 0.0
    for half in 0.5 ** np.arange(-4, 20):  # bisection, until the mean chance is the Kaplan-Meier estimate
        shift += half if _chance(slope * (risk - middle) + shift).mean() < target else -half
    return {"horizon": horizon, "slope": slope, "shift": shift - slope * middle}


def chances(held: HeldOut, links: list[Link]) -> Floats:
    slope, shift = np.array([[each["slope"], each["shift"]] for each in links]).T
    return _chance(slope[held.fold] * held.prediction + shift[held.fold])


def _chance(log_hazard: Floats) -> Floats:
    return -np.expm1(-np.exp(np.minimum(log_hazard, 30)))


def calibration(held: HeldOut, predicted: Floats, horizon: float | None) -> pd.DataFrame:
    """Up to ten bins of equal size; survival is by Kaplan-Meier, and unknown if nobody is followed for that long."""
    count = int(np.clip(len(predicted) // 40, 2, 10))
    bins = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
    rows = []
    for inside in (bins == each for each in np.unique(bins)):
        outcome = held.outcome.take(inside)
        observed, size = outcome.event.mean(), float(inside.sum())
        if isinstance(outcome, Survival) and horizon is not None:
            survival, followed = float(kaplan_meier(outcome).at(horizon)), int((outcome.time > horizon).sum())
            observed = 1 - survival if survival == 0 or outcome.time.max() >= horizon else np.nan
            size = max(followed, 1) / survival if survival else size  # Peto's effective sample size
        low, high = wilson(np.array(observed), np.array(Z**2 / size))
        rows.append((predicted[inside].mean(), float(observed), float(low), float(high), int(inside.sum())))
    return pd.DataFrame(rows, columns=["predicted", "observed", "low", "high", "n"]).assign(horizon=horizon)

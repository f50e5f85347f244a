"""Cut where sensitivity + specificity − 1 (Youden's J) is furthest from zero."""

import numpy as np
from pydantic import Field

from kgcore import Floats, InputError, Outcome, Survival, Task
from kgcore.stats import kaplan_meier

from .cuts import Sides, allowed, best


class Params(Sides):
    horizon: float | None = Field(None, gt=0)
    """For survival, the time by which an event makes a case; by default the median time of the events."""


def run(values: Floats, task: Task, params: Params) -> Floats:
    assert task.outcome is not None
    order = np.argsort(values.T)
    ordered = np.take_along_axis(values.T, order, axis=1)
    shares = []
    for weights in _cases_and_controls(task.outcome, params.horizon):
        below = np.cumsum(weights[order] * ~np.isnan(ordered), axis=1)
        shares.append(below / np.maximum(below[:, -1:], 1e-300))
    return best(ordered, allowed(ordered, np.abs(shares[0] - shares[1]), params.min_share))


def _cases_and_controls(outcome: Outcome, horizon: float | None) -> tuple[Floats, Floats]:
    """Weights. A patient censored before the horizon is neither, and each case carries its step of the survival curve.

    That is inverse probability of censoring weighting (Uno et al. 2007), and holds with delayed entry too.
    """
    if not isinstance(outcome, Survival) or not outcome.event.any():
        return outcome.event * 1.0, ~outcome.event * 1.0
    curve, times = kaplan_meier(outcome), outcome.time[outcome.event]
    if horizon is None:
        horizon = min(float(np.median(times)), np.nextafter(outcome.time.max(), -np.inf))
    elif not times.min() <= horizon < outcome.time.max():
        raise InputError(
            f"[plugin.youden] horizon = {horizon:g} leaves no cases or no controls. "
            f"Choose a time from {times.min():g} to below {outcome.time.max():g}."
        )
    step = np.zeros(len(outcome.time))
    step[outcome.event] = (-np.diff(curve.survival, prepend=1) / curve.events)[np.searchsorted(curve.time, times)]
    entered = True if outcome.entry is None else outcome.entry <= horizon
    return step * (outcome.time <= horizon), ((outcome.time > horizon) & entered) * 1.0

"""Nodes for outcomes and survival times, which make a graph supervised."""

from itertools import pairwise
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from kgcore import Floats, Graph, InputError, Settings, Survival, Task, patient_nodes
from kgcore.stats import kaplan_meier

GOOD, BAD = "outcome:good", "outcome:bad"


class OutcomeParams(Settings):
    supervised: bool = True
    """Join each patient to `outcome:good` or `outcome:bad`. For a label, good is the positive class."""
    outcome_edges: Literal["residual", "status"] = "residual"
    """For survival. `residual`: bad is more events than the follow-up leads one to expect, weighted by how many more.
    `status`: bad is an event at any time, as in the paper."""
    outcome_weight: float = Field(1.0, gt=0)
    """The mean weight of an outcome edge; an edge to a marker weighs 1."""
    duration_quantiles: int | None = Field(None, ge=2, le=20)
    """Add a node for each of so many quantiles of the Kaplan-Meier curve."""
    fast_progressor: float | None = Field(None, gt=0)
    """Add a node for an event by this time, in the outcome's unit."""
    long_survivor: float | None = Field(None, gt=0)
    """Add a node for no event by this time. With both, those in between are `intermediate`."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if (self.fast_progressor or 0) >= (self.long_survivor or np.inf):
            raise ValueError("fast_progressor must be an earlier time than long_survivor.")
        return self


def outcome_graph(task: Task, params: OutcomeParams) -> Graph:
    """The task's patients, joined to outcome nodes if it shows its outcome."""
    nodes: dict[str, Floats] = {}
    if isinstance(task.outcome, Survival) and params.outcome_edges == "residual":
        residuals = task.outcome.residuals(task.strata, task.covariates)
        residuals = residuals / (np.abs(residuals).mean() or 1.0)
        nodes = {GOOD: np.maximum(-residuals, 0), BAD: np.maximum(residuals, 0)}
    elif task.outcome is not None:
        good = task.outcome.event ^ isinstance(task.outcome, Survival)
        nodes = {GOOD: 1.0 * good, BAD: 1.0 - good}
    if task.outcome is not None and (params.duration_quantiles or params.fast_progressor or params.long_survivor):
        if not isinstance(task.outcome, Survival):
            raise InputError(
                "Duration nodes need a survival outcome, and this one is a label. Take them out of [graph]."
            )
        nodes.update(_durations(task.outcome, params))
    weights = np.array(list(nodes.values())).reshape(len(nodes), len(task)).T * params.outcome_weight
    patient, node = np.nonzero(weights > 1e-12)
    ids = np.concatenate([patient_nodes(task.samples), np.array(list(nodes), str)])
    types = np.repeat(["patient", "outcome"], [len(task), len(nodes)])
    return Graph.from_edges(ids, types, patient, len(task) + node, weights[patient, node], "outcome")


def _durations(outcome: Survival, params: OutcomeParams) -> dict[str, Floats]:
    """Each duration node's weight for each patient. An id starts with `GOOD` or `BAD` if the node is one or other.

    A censored patient's event is still to come, so their edge is shared among the later intervals as the Kaplan-Meier
    curve shares out those who were then at risk. Being lost early does not make a fast progressor.
    """
    curve = kaplan_meier(outcome)
    reached = curve.at(outcome.time)

    def beyond(time: float) -> Floats:
        later = curve.at(time) / np.maximum(reached, 1e-300) if np.isfinite(time) else 0.0
        return np.where(outcome.time > time, 1.0, np.where(outcome.event, 0.0, later))

    nodes: dict[str, Floats] = {}
    if count := params.duration_quantiles:
        # The quantiles that the curve does not reach are one with the last that it does.
        cuts = [curve.time[curve.survival <= 1 - k / count + 1e-9][:1] for k in range(1, count)]
        edges = [-np.inf, *np.unique(np.concatenate(cuts)), np.inf]
        for k, (start, end) in enumerate(pairwise(edges), 1):
            side = {-1: f"{BAD}:", 0: "outcome:", 1: f"{GOOD}:"}[int(np.sign(2 * k - len(edges)))]
            nodes[f"{side}duration {k}"] = beyond(start) - beyond(end)
    fast, long = params.fast_progressor, params.long_survivor
    if fast:
        nodes[f"{BAD}:fast progressor"] = 1 - beyond(fast)
    if fast and long:
        nodes["outcome:intermediate"] = beyond(fast) - beyond(long)
    if long:
        nodes[f"{GOOD}:long survivor"] = beyond(long)
    return nodes

"""Nodes for outcomes and survival times, which make a graph supervised."""

from typing import Literal

import numpy as np
from pydantic import Field

from kgcore import Floats, Graph, Settings, Survival, Task, patient_nodes

GOOD, BAD = "outcome:good", "outcome:bad"


class OutcomeParams(Settings):
    supervised: bool = True
    """Join each patient to `outcome:good` or `outcome:bad`. For a label, good is the positive class."""
    outcome_edges: Literal["residual", "status"] = "residual"
    """For survival. `residual`: bad is more events than the follow-up leads one to expect, weighted by how many more.
    `status`: bad is an event at any time, as in the paper."""
    outcome_weight: float = Field(1.0, gt=0)
    """The mean weight of an outcome edge; an edge to a marker weighs 1."""


def outcome_graph(task: Task, params: OutcomeParams) -> Graph:
    """The task's patients, joined to outcome nodes if it shows its outcome."""
    nodes: dict[str, Floats] = {}
    if isinstance(task.outcome, Survival) and params.outcome_edges == "residual":
        residuals = task.outcome.residuals(task.strata)
        residuals /= np.abs(residuals).mean() or 1.0
        nodes = {GOOD: np.maximum(-residuals, 0), BAD: np.maximum(residuals, 0)}
    elif task.outcome is not None:
        good = task.outcome.event ^ isinstance(task.outcome, Survival)
        nodes = {GOOD: 1.0 * good, BAD: 1.0 - good}
    weights = np.array(list(nodes.values())).reshape(len(nodes), len(task)).T * params.outcome_weight
    patient, node = np.nonzero(weights > 1e-12)
    ids = np.concatenate([patient_nodes(task.samples), np.array(list(nodes), str)])
    types = np.repeat(["patient", "outcome"], [len(task), len(nodes)])
    return Graph.from_edges(ids, types, patient, len(task) + node, weights[patient, node], "outcome")

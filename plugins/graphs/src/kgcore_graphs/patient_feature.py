"""The patient-feature graph of PRESSnet."""

import numpy as np

from kgcore import Context, Graph, Settings, Task, patient_nodes


class Params(Settings):
    supervised: bool = True
    """Join each patient to a node for their outcome."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Graph:
    assert task.markers is not None
    patients = patient_nodes(task.samples)
    patient, marker = np.nonzero(task.markers.evaluate(task)[0])
    types = np.repeat(["patient", "marker"], [len(task), len(task.markers)])
    built = Graph.from_edges([*patients, *task.markers.names], types, patient, len(task) + marker, 1.0, "has")
    if task.outcome is None:
        return built
    nodes = [*patients, "outcome:no event", "outcome:event"]
    types = np.repeat(["patient", "outcome"], [len(task), 2])
    outcomes = Graph.from_edges(nodes, types, np.arange(len(task)), len(task) + task.outcome.event, 1.0, "outcome")
    return Graph.union([built, outcomes])

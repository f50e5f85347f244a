"""Biomarker proposals: the markers that share communities with outcome nodes, and their nearest neighbours."""

import numpy as np
from pydantic import Field

from kgcore import Floats, Graph, Ints, Settings, Signature, Task


class ProposalParams(Settings):
    """How many signatures are proposed."""

    top: int = Field(10, ge=0, le=500)
    """How many markers are proposed for each of the good and the bad outcome."""
    neighbours: int = Field(10, ge=0, le=500)
    """With how many of its nearest markers each is paired."""


def proposals(graph: Graph, task: Task, labels: Ints, params: ProposalParams) -> tuple[Signature, ...]:
    """`labels` is runs × nodes. Markers are ranked by how often they share a community with an outcome node and not
    with its opposite, and partners by how often they share one with the marker. Shared patients break the ties."""
    ends, markers = graph.index.get_indexer(["outcome:good", "outcome:bad"]), task.markers
    if markers is None or (ends < 0).any():
        return ()
    markers = markers.take(markers.index.isin(graph.index))
    node = graph.index.get_indexer(markers.index)
    degree = np.maximum(graph.times(np.ones(len(graph.nodes))), 1e-300)
    good_less_bad = np.array([1, -1])
    together = (labels[:, node, None] == labels[:, None, ends]).mean(axis=0) @ good_less_bad
    of_patients = _edges_of(graph, ends) @ (good_less_bad / degree[ends])
    lean = (graph.times(of_patients)[node] / np.sqrt(degree[node])).round(12)
    of_each_side, by_name = [], np.argsort(np.argsort(markers.names, kind="stable"))
    for sign in (1, -1):
        best_first = np.lexsort((by_name, -sign * lean, -sign * together))
        of_each_side.append(best_first[: min(params.top, (sign * together > 0).sum())])
    singles = np.concatenate(of_each_side)
    shared = graph.times(_edges_of(graph, node[singles]))[node] / np.sqrt(degree[node, None])
    found: dict[tuple[int, ...], None] = {(single,): None for single in singles}
    for single, overlap in zip(singles, shared.T.round(9), strict=True):
        near = (labels[:, node] == labels[:, node[single], None]).mean(axis=0)
        near[(markers.features == markers.features[single]) | (overlap == 0)] = 0
        some = np.flatnonzero(near)
        partners = some[np.lexsort((by_name[some], -overlap[some], -near[some]))[: params.neighbours]]
        found.update({tuple(sorted((single, partner))): None for partner in partners})
    return tuple(Signature(markers.take(np.array(parts))) for parts in found)


def _edges_of(graph: Graph, nodes: Ints) -> Floats:
    """The adjacency matrix's columns for some nodes."""
    return graph.times(np.arange(len(graph.nodes))[:, None] == nodes)

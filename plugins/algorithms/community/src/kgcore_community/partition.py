"""What the community methods share: a fixed node order, the merging of small communities, and batched bootstraps."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from kgcore import Draw, Floats, Graph, InputError, Ints, Result, Task, patient_nodes

from .co_occurrence import ProposalParams, proposals
from .modularity import Level, renumber

Method = Callable[[Level, float, np.random.Generator], Ints]
"""From a graph, a resolution and a generator to each node's community."""


class CommunityParams(ProposalParams):
    resolution: float = Field(1.0, gt=0)
    """Higher values give more and smaller communities."""
    min_patients: int | None = Field(None, ge=1)
    """A community with fewer patients joins the one it is most tied to. By default 5% of them, from 2 to 50."""


def detect(method: Method, graph: Graph, task: Task, params: CommunityParams, rng: np.random.Generator) -> Result:
    level = _level(graph)
    label = _communities(method, level, graph, np.ones(len(graph.nodes)), params, rng)
    return Result(
        communities=pd.Series(label + 1, graph.index),
        signatures=proposals(graph, task, label[None], params),
        metrics={"modularity": level.modularity(label, params.resolution), "communities": len(np.unique(label))},
    )


def detect_in_draws(
    method: Method, graph: Graph, task: Task, params: CommunityParams, rng: np.random.Generator, draws: Sequence[Draw]
) -> list[Result] | None:
    """A draw of patients reweights the cohort's graph, which need not be built again.

    Not so if outcomes are shuffled, or if patients are joined to each other: who is whose neighbour then changes.
    """
    patient, own = graph.node_types == "patient", graph.index.get_indexer(patient_nodes(task.samples))
    if any(draw.outcome_rows is not None for draw in draws) or not len(own) or (own < 0).any():
        return None
    if (patient[graph.source] & patient[graph.target]).any():
        return None
    level, results = _level(graph), []
    for draw, seeded in zip(draws, rng.spawn(len(draws)), strict=True):
        copies = np.ones(len(graph.nodes))
        copies[own] = np.bincount(draw.rows, minlength=len(task))
        label = _communities(method, level, graph, copies, params, seeded)
        results.append(Result(communities=pd.Series(np.where(label < 0, -1, label + 1), graph.index)))
    return results


def _level(graph: Graph) -> Level:
    if (graph.weight < 0).any():
        raise InputError("Modularity is not defined for edges of negative weight. Give the graph positive weights.")
    return Level.of(graph.adjacency)


def _communities(
    method: Method, level: Level, graph: Graph, copies: Floats, params: CommunityParams, rng: np.random.Generator
) -> Ints:
    """Numbered from the one with most patients; -1 for a node with no copy.

    The method sees the nodes in the order of their ids, so the order in which a graph was built cannot matter.
    """
    kept = np.argsort(graph.nodes, kind="stable")
    kept = kept[copies[kept] > 0]
    label = np.full(len(copies), -1)
    label[kept] = np.arange(len(kept))
    drawn = level.collapse(label, copies)
    found = method(drawn, params.resolution, rng)
    patients = (copies * (graph.node_types == "patient"))[kept]
    # Patients with no edge are alike, in having no marker.
    found = renumber(np.where((drawn.degree == 0) & (patients > 0), -1, found))
    fewest = params.min_patients or int(np.clip(patients.sum() // 20, 2, 50))
    found = renumber(_merge_small(drawn, found, patients, fewest))
    first = np.unique(found, return_index=True)[1]
    ranked = np.lexsort((first, -np.bincount(found), -np.bincount(found, patients)))
    label[kept] = np.argsort(ranked)[found]
    return label


def _merge_small(level: Level, label: Ints, patients: Floats, fewest: int) -> Ints:
    """The smallest first, each into the community with patients to which it has most weight for that one's volume."""
    size = np.bincount(label, patients)
    if not ((size > 0) & (size < fewest)).any():
        return label
    top = level.collapse(label)
    links: sparse.csr_array = top.adjacency
    volume, into = top.degree.copy(), np.arange(len(size))
    while np.count_nonzero(size) > 1 and size[small := np.argmin(np.where(size > 0, size, np.inf))] < fewest:
        rows = links[np.flatnonzero(into == small)]
        tie = np.bincount(into[rows.indices], rows.data, len(size)) / np.maximum(volume, 1e-300)
        others = np.flatnonzero((size > 0) & (np.arange(len(size)) != small))
        best = others[np.lexsort((size[others], -tie[others]))[0]]
        into[into == small] = best
        size[best], volume[best], size[small] = size[best] + size[small], volume[best] + volume[small], 0
    return into[label]

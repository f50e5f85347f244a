"""The graph of features that rise and fall together, and its communities. The outcome plays no part."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

import kgcore
from kgcore import ALPHA, Column, Floats, Graph, Ints, Step, Task
from kgcore.stats import centred, for_blocks, normal_scores

MOST_SAMPLES, MOST_NODES, COMPONENTS = 1000, 6000, 50
"""The graph is built on so many samples and features: those that the leading components explain best."""
BLOCK = 1000
FEWEST_MEMBERS, MOST_MEMBERS = 8, 500
LEAST_CORRELATION = 0.4
"""Of a member with its module's score."""
SAME_MODULE = 0.9
"""Two communities whose scores correlate so well are one that was cut in two."""


@dataclass(frozen=True, eq=False)
class Module:
    """Positions among the features, from the hub outwards."""

    members: Ints
    correlations: Floats
    """With the module's score. A negative one counts against it."""


def profiles(task: Task, strata: Ints) -> tuple[Floats, int]:
    """Features × samples, as unit vectors whose products are rank correlations within strata; and their freedom."""
    rows = slice(None, None, 1 + len(task) // MOST_SAMPLES)
    cohort, strata = None if task.cohort is None else task.cohort[rows], pd.factorize(strata[rows])[0]

    def of_block(some: slice) -> Floats:
        values = centred(normal_scores(task.values[rows, some], cohort), strata).T
        return _unit(np.ascontiguousarray(values, np.float32))

    return np.vstack(for_blocks(of_block, len(task.columns), len(strata))), len(strata) - int(strata.max()) - 1


def beyond_chance(freedom: int, comparisons: int) -> float:
    """The correlation that one of so many comparisons seldom reaches by chance (Fisher's z)."""
    return float(np.tanh(-ndtri(ALPHA / max(comparisons, 1)) / np.sqrt(max(freedom - 2, 1))))


def modules(values: Floats, freedom: int, neighbours: int, resolution: float | None) -> list[Module]:
    """The modules of some `profiles`, the largest first."""
    nodes = _best_explained(values)
    graph = _nearest(values[nodes], neighbours, beyond_chance(freedom, len(nodes)))
    if np.bincount(connected_components(graph.adjacency)[1]).max() < FEWEST_MEMBERS:
        return []
    resolution = resolution or _resolution(int(np.count_nonzero(np.diff(graph.adjacency.indptr))))
    nobody = np.array([], str)
    no_patients = Task(np.empty((0, 1)), (Column("none"),), nobody, nobody)
    found = kgcore.fit(Step(use="leiden", resolution=resolution, starts=1), no_patients, graph).result.communities
    assert found is not None
    label = found.reindex(graph.index).fillna(-1).to_numpy(int)
    cores = [nodes[label == each] for each in np.flatnonzero(np.bincount(label + 1)[1:] >= FEWEST_MEMBERS)]
    scores = _merged([_leading(values[core]) * len(core) for core in cores])
    return _assigned(values, scores, max(LEAST_CORRELATION, beyond_chance(freedom, len(values)))) if cores else []


def _resolution(nodes: int) -> float:
    """Modularity cuts up any community of more than about nodes / resolution: here 100 to 1,000, as the graph grows."""
    return max(nodes / 1000, min(nodes / 100, 2))


def _unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)


def _best_explained(values: Floats) -> Ints:
    if len(values) <= MOST_NODES:
        return np.arange(len(values))
    count = min(COMPONENTS, max(values.shape[1] // 4, 1))
    components = np.linalg.eigh((values.T @ values).astype(float))[1][:, -count:].astype(np.float32)
    explained = ((values @ components) ** 2).sum(axis=1)
    return np.sort(np.argsort(-explained.round(4), kind="stable")[:MOST_NODES])


def _nearest(values: Floats, neighbours: int, least: float) -> Graph:
    """Each feature joined to those that correlate most with it, either way, beyond chance."""
    ends, weights, count = [], [], min(neighbours, len(values) - 1)
    for start in range(0, len(values), BLOCK):
        strength = np.abs(values[start : start + BLOCK] @ values.T)
        rows = np.arange(len(strength))
        strength[rows, start + rows] = 0
        bar = np.maximum(np.partition(strength, -count, axis=1)[:, [-count]], least)
        row, column = np.nonzero(strength >= bar)
        ends.append(np.sort([start + row, column], axis=0))
        weights.append(strength[row, column].round(3))
    pairs, first = np.unique(np.hstack(ends).T @ [len(values), 1], return_index=True)
    names = np.char.zfill(np.arange(len(values)).astype(str), 6)
    return Graph.from_edges(names, "gene", *np.divmod(pairs, len(values)), np.concatenate(weights)[first])


def _leading(values: Floats) -> Floats:
    """Some profiles' first principal component, by power iteration from their hub."""
    score = values[np.abs(values @ values.T).sum(axis=1).argmax()]
    for _ in range(10):
        score = _unit((values @ score) @ values)
    return score


def _merged(scores: list[Floats]) -> Floats:
    """Unit scores, after adding up the nearest two for as long as they are the same module."""
    while len(scores) > 1:
        unit = _unit(np.array(scores))
        alike = np.triu(unit @ unit.T, 1)
        first, second = np.unravel_index(np.abs(alike).argmax(), alike.shape)
        if abs(alike[first, second]) < SAME_MODULE:
            break
        scores[first] = scores[first] + np.sign(alike[first, second]) * scores.pop(second)
    return _unit(np.array(scores))


def _assigned(values: Floats, scores: Floats, least: float) -> list[Module]:
    """Every feature joins the module that it correlates most with, if it does so clearly."""
    correlations = (values @ scores.T).round(4)
    nearest = np.abs(correlations).argmax(axis=1)
    own = correlations[np.arange(len(values)), nearest]
    found = []
    for number in range(len(scores)):
        members = np.flatnonzero((nearest == number) & (np.abs(own) >= least))
        members = members[np.argsort(-np.abs(own[members]), kind="stable")[:MOST_MEMBERS]]
        if len(members) >= FEWEST_MEMBERS:
            found.append(Module(members, own[members] * (np.sign(own[members].sum()) or 1)))
    return sorted(found, key=lambda module: (-len(module.members), module.members[0]))

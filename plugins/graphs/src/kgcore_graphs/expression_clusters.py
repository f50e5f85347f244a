"""EGNF's network: each gene's clusters of samples, joined to other genes' where they share samples.

A `cluster` node's features are its median (as a z-score), its share of the samples and the inverse of its depth. Edges
are `shares` (weighted by the count), `cluster_of` (to its column's node) and, by class, `class` (to an outcome node).
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numba import njit
from pydantic import Field, model_validator
from scipy import sparse

from kgcore import Bools, Context, Floats, Graph, InputError, Ints, Markers, Result, Settings, Task

from .median_tree import median_tree
from .outcome_nodes import BAD, GOOD, two_classes

CHANCE = 0.001
"""Two clusters are joined if chance gives their overlap no more often than this."""
FEWEST_PAIRS = 3
"""Rescaled to their own range, two patients' values are always its ends."""
BLOCK_CELLS = 4_000_000
MOST_EDGES = 30_000_000
"""About 2 GB while the graph is put together."""


class Params(Settings):
    """Which clusters are nodes, and which of them are joined."""

    by_class: bool = False
    """Grow each class its own trees. Such a network serves gene selection only: it cannot place a new sample."""
    paired: bool = False
    """With `by_class`, grow one tree for each gene on the ratio of each patient's two classes."""
    share: float = Field(0.1, gt=0, le=1)
    """The share of each tree's clusters that become nodes: those with the most extreme median."""
    min_size: int = Field(5, ge=1)
    """A cluster of fewer samples is taken only where a tree has too few larger ones."""
    cut: int | None = Field(None, ge=2)
    """Cut each tree into this many clusters and keep them all, in place of the extreme ones."""
    min_shared: int | None = Field(None, ge=1)
    """The samples that two clusters must share. By default, more than chance gives at their sizes (p ≤ 0.001)."""

    @model_validator(mode="after")
    def _pairs_need_classes(self) -> Self:
        if self.paired and not self.by_class:
            raise ValueError("paired ratios compare the classes, so they need by_class = true.")
        return self


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    """One network, in which new samples can be placed, or with `by_class` one for each class."""
    task = task.select(column.name for column in task.columns if column.kind == "numeric")
    if not task.columns or not len(task):
        raise InputError("expression-clusters needs numeric columns, such as expression, and the data has none.")
    if not params.by_class:
        network, clusters = _network(task.values, task, params)
        state = {"network": network, "clusters": clusters}
        return replace(apply(state, task, context), state=state)
    if task.outcome is None or not two_classes(task.outcome):
        raise InputError("expression-clusters with by_class = true needs a two-class outcome: [outcome] label.")
    positive = task.outcome.event
    if params.paired:
        return Result(graph=_network(_paired_ratios(task, positive), task, params, " (ratio)")[0])
    parts, names = [], task.outcome.facts().get("labels", ("negative", "positive"))
    for rows, node, name in zip((~positive, positive), (BAD, GOOD), names, strict=True):
        network, clusters = _network(task.values[rows], task, params, f" ({name})")
        ends = np.arange(len(clusters)), np.full(len(clusters), len(clusters))
        types = ["cluster"] * len(clusters) + ["outcome"]
        parts += [network, Graph.from_edges([*clusters.names, node], types, *ends, 1.0, "class")]
    return Result(graph=Graph.union(parts))


def apply(state: Mapping[str, Any], task: Task, context: Context) -> Result:
    """New samples in the training trees."""
    if not state:
        return Result()
    membership = sparse.csr_array(state["clusters"].evaluate(task)[0])
    membership.resize((len(task), len(state["network"].nodes)))
    return Result(graph=replace(state["network"], membership=membership))


def _paired_ratios(task: Task, positive: Bools) -> Floats:
    """Patients × genes: the positive class over the negative, each rescaled to lie between 1 and 2."""
    classes = [pd.DataFrame(task.values[rows]).groupby(task.patients[rows]).mean() for rows in (positive, ~positive)]
    both = classes[0].index.intersection(classes[1].index)
    if len(both) < FEWEST_PAIRS:
        raise InputError(
            f"Paired ratios need patients with a sample of each class, and there are {len(both)}. "
            "Name the patient column in [cohort] patient, or leave out paired = true."
        )
    top, bottom = (_from_one_to_two(each.loc[both]) for each in classes)
    return np.asarray(top / bottom)


def _from_one_to_two(values: pd.DataFrame) -> pd.DataFrame:
    return 1 + (values - values.min()) / (values.max() - values.min()).replace(0, 1)


def _network(values: Floats, task: Task, params: Params, suffix: str = "") -> tuple[Graph, Markers]:
    """The network of the clusters in some rows of values, and those clusters, which are its first nodes."""
    rules, features, genes = [], [np.empty((0, 3))], []
    for gene, column in enumerate(task.columns):
        measured = values[~np.isnan(values[:, gene]), gene].astype(float)
        if not len(measured) or measured.min() == measured.max():
            continue
        tree = median_tree(measured, params.cut)
        z = (tree.median - measured.mean()) / measured.std()
        if params.cut is None:
            count = max(1, round(params.share * len(z)))
            extreme = np.sort(np.lexsort((-tree.size, -np.abs(z).round(9), tree.size < params.min_size))[:count])
            tree, z = tree.take(extreme), z[extreme]
        features.append(np.column_stack([z, tree.size / len(measured), 1 / tree.depth]))
        genes += [gene] * len(z)
        for number, (low, high) in enumerate(zip(tree.low.tolist(), tree.high.tolist(), strict=True), 1):
            rules.append((f"{column.name} #{number}: {low:.4g} to {high:.4g}{suffix}", column.name, low, high))
    clusters, owner = Markers.of(rules), np.array(genes, int)
    holds = (clusters.low[0] < values[:, owner]) & (values[:, owner] <= clusters.high[0])
    source, target, shared = _shared(holds, owner, params.min_shared)
    nodes = np.concatenate([clusters.names, task.names.to_numpy(str)])
    types = ["cluster"] * len(owner) + ["gene" if c.gene == c.name else "feature" for c in task.columns]
    joined = Graph.from_edges(nodes, types, source, target, shared, "shares")
    owned = Graph.from_edges(nodes, types, np.arange(len(owner)), len(owner) + owner, 1.0, "cluster_of")
    described = np.vstack([*features, np.zeros((len(task.columns), 3))])
    return replace(Graph.union([joined, owned]), features=described), clusters


def _shared(holds: Bools, owner: Ints, min_shared: int | None) -> tuple[Ints, Ints, Ints]:
    """Pairs of clusters of different genes that share enough samples, and how many."""
    sizes, size = np.unique(holds.sum(axis=0), return_inverse=True)
    needed = np.full((len(sizes),) * 2, min_shared) if min_shared else _beyond_chance(sizes, len(holds))
    able = np.flatnonzero((needed <= np.minimum.outer(sizes, sizes)).any(axis=1)[size]).astype(np.int32)
    members, gene = _as_bits(holds[:, able]), owner[able]
    needed, later = np.ascontiguousarray(needed[:, size[able]], np.int32), np.searchsorted(gene, gene, "right")
    found, total = [(able[:0], able[:0], able[:0])], 0
    height = max(1, BLOCK_CELLS // max(len(able), 1))
    for start in range(0, len(able), height):
        row, column, counts = _overlaps(members, needed, size[able], later, start, min(start + height, len(able)))
        found.append((able[row], able[column], counts))
        total += len(row)
        if total > MOST_EDGES:
            raise InputError(
                f"expression-clusters: {len(np.unique(owner))} genes give more than {MOST_EDGES:,} edges. Raise "
                "min_shared, or select fewer genes first, as with differential-expression."
            )
    source, target, shared = (np.concatenate(part) for part in zip(*found, strict=True))
    return source, target, shared


def _as_bits(holds: Bools) -> Ints:
    """Words × clusters, with 64 samples to a word."""
    padded = np.pad(holds.T, ((0, 0), (0, -len(holds) % 64)))
    return np.ascontiguousarray(np.ascontiguousarray(np.packbits(padded, axis=1)).view(np.uint64).T)


@njit(cache=True)
def _overlaps(members: Ints, needed: Ints, size: Ints, later: Ints, start: int, stop: int) -> tuple[Ints, Ints, Ints]:
    """Some clusters' edges to the clusters from `later` on. `needed` is sizes × clusters."""
    edges, count = np.empty((3, (stop - start) * len(size)), np.int32), 0
    for row in range(start, stop):
        enough = needed[size[row], later[row] :]
        shared = np.zeros(len(enough), np.int32)
        for word in range(len(members)):
            own, others = members[word, row], members[word, later[row] :]
            for i in range(len(others) if own else 0):
                shared[i] += _bits_set(own & others[i])
        for i in range(len(enough)):
            if shared[i] >= enough[i]:
                edges[0, count], edges[1, count], edges[2, count] = row, later[row] + i, shared[i]
                count += 1
    return edges[0, :count].copy(), edges[1, :count].copy(), edges[2, :count].copy()


@njit(cache=True)
def _bits_set(word: np.uint64) -> np.uint64:
    """By the usual sums over 2, 4 and 8 bits, which the compiler knows and turns into one instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


def _beyond_chance(sizes: Ints, samples: int) -> Ints:
    """For each two sizes, the smallest overlap whose hypergeometric tail is at most `CHANCE`."""
    log_factorial = np.concatenate([[0], np.cumsum(np.log(np.arange(1, samples + 1)))])

    def log_choose(n: Ints, k: Ints) -> Floats:
        inside = k.clip(0, n)
        return np.where(k == inside, log_factorial[n] - log_factorial[inside] - log_factorial[n - inside], -np.inf)

    needed, other = np.empty((len(sizes),) * 2, int), sizes[:, None]
    for i, size in enumerate(sizes):
        shared = np.arange(size + 1)
        ways = log_choose(other, shared) + log_choose(samples - other, size - shared)
        chance = np.exp(ways - log_choose(np.array(samples), np.array(size)))
        needed[i] = (np.cumsum(chance[:, ::-1], axis=1) > CHANCE).sum(axis=1)
    return needed

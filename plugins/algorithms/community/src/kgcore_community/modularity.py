"""Modularity optimisation by moving nodes and collapsing communities."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from scipy import sparse

from kgcore import Floats, Ints

from . import kernels

TOLERANCE = 1e-4
"""A level ends when a sweep adds less than this share of what the level's sweeps have added."""
FINER = (1.0, 1.2, 1.05)
"""Each start's first pass has the resolution times one of these. On a dense graph, one community often swallows two
true ones early and can never be split again; a finer first pass keeps them apart."""
TABLE = 4
"""A table of links is used when it has this many times fewer cells than there are edges."""
NO_BLOCK = np.zeros((0, 0), bool), np.zeros((0, 0), bool)


@dataclass(frozen=True, eq=False)
class Level:
    """A graph whose nodes are the communities of the level below."""

    rows: kernels.Rows
    degree: Floats

    @classmethod
    def of(cls, adjacency: sparse.csr_array) -> Level:
        """The lowest level: a graph as it is."""
        rows = adjacency.indptr.astype(np.int64), np.asarray(adjacency.indices, np.int32), adjacency.data.astype("f4")
        return cls(rows, adjacency.sum(axis=1))

    @property
    def adjacency(self) -> sparse.csr_array:
        """As a sparse matrix."""
        return sparse.csr_array(self.rows[::-1], shape=(len(self.degree),) * 2, dtype=float)

    def among(self, kept: Ints, copies: Floats) -> Level:
        """Some of the nodes, each standing for `copies` alike ones."""
        label = np.full(len(copies), -1)
        label[kept] = np.arange(len(kept))
        return self.collapse(label, copies)

    def start(self, rng: np.random.Generator) -> Ints:
        """The communities that a search starts from: each node alone."""
        return np.arange(len(self.degree), dtype=np.int32)

    def move(self, label: Ints, order: Ints, scale: float) -> Ints:
        """Each node to its best community, in turn. Once there are few, a table of them is quicker than the edges."""
        edges = self.rows, NO_BLOCK, np.ones(len(label), np.float32)
        links, volume = None, np.zeros(0)

        def sweep() -> float:
            nonlocal links, label, volume
            if links is None:
                label = renumber(label)
                volume = np.bincount(label, self.degree).astype(float)
                if TABLE * len(volume) * len(label) >= len(self.rows[1]):
                    return kernels.sweep(self.rows, self.degree, label, volume, order, scale)
                links = np.zeros((len(volume), len(label)))
                kernels.tabulate(*edges, label, links)
            return kernels.sweep_table(edges, self.degree, label, volume, order, scale, links)

        until_settled(sweep, self.degree.sum())
        return renumber(label)

    def collapse(self, label: Ints, copies: Floats | None = None) -> Level:
        """One node for each label from 0; -1 leaves a node out. Each node stands for `copies` alike ones."""
        copies = np.where(label >= 0, 1.0 if copies is None else copies, 0.0)
        members = np.argsort(label, kind="stable")[np.count_nonzero(label < 0) :]
        size = int(label.max(initial=-1)) + 1
        return Level(*kernels.collapse(self.rows, np.maximum(label, 0).astype(np.int32), members, copies, size))

    def modularity(self, label: Ints, resolution: float = 1.0) -> float:
        """Of a partition of this level's nodes."""
        top, total = self.collapse(label), self.degree.sum() or 1.0
        starts, ends, weights = top.rows
        inside = weights[ends == np.repeat(np.arange(len(top.degree)), np.diff(starts))].sum(dtype=float)
        return float(inside / total - resolution * (top.degree @ top.degree) / total**2)


def renumber(label: Ints) -> Ints:
    """Labels from 0 with no gaps, in their order."""
    label = label - label.min(initial=0)
    return (np.cumsum(np.bincount(label) > 0, dtype=np.int32) - 1)[label]


def optimise(level: Level, resolution: float, starts: int, rng: np.random.Generator, refine: bool = False) -> Ints:
    """Each node's community in the best of several starts: by Louvain or, with `refine`, by Leiden.

    A second pass starts from the first one's answer, which frees nodes that were carried along by their community.
    """
    scale, found = resolution / (level.degree.sum() or 1.0), []
    for finer in islice(cycle(FINER), starts):
        label, climbed = _climb(level, level.start(rng), finer * scale, rng, refine)
        found.append(_climb(level, label, scale, rng, refine)[0] if climbed or finer != 1 else label)
    return found[0] if starts == 1 else max(found, key=lambda label: round(level.modularity(label, resolution), 9))


def _climb(level: Level, label: Ints, scale: float, rng: np.random.Generator, refine: bool) -> tuple[Ints, bool]:
    """Move and collapse until nothing merges. Also tells whether anything moved after the first level."""
    node: Ints = np.arange(len(label))
    first = None
    while True:
        order = rng.permutation(len(label))
        label = part = level.move(label, order, scale)
        first = label if first is None else first
        if refine:
            volume = np.bincount(label, level.degree).astype(float)
            part = renumber(kernels.refine(level.rows, level.degree, label, volume, order, scale))
        if part.max(initial=-1) + 1 == len(label):
            return label[node], not np.array_equal(label[node], first)
        of_part = np.empty(part.max() + 1, np.int32)
        of_part[part] = label
        level, node, label = level.collapse(part), part[node], of_part


def until_settled(sweep: Callable[[], float], weight: float) -> None:
    """Sweep until little is gained."""
    total = 0.0
    while (gain := sweep()) > TOLERANCE * total + 1e-12 * weight:
        total += gain

"""The lowest level of a large graph in which patients have a good share of all the markers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kgcore import Bools, Floats, Graph, Ints
from kgcore.stats import group_sums

from . import kernels
from .modularity import Level, renumber, until_settled

STARTING = 32
"""Nodes start in so many random communities, which is far more than such a graph ends with. From singletons, the first
sweeps would take ten times as long as all the rest."""
MOST_COMPARED, ROUNDS = 2000, 5
_MADE: WeakKeyDictionary[Graph, DenseLevel] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class DenseLevel(Level):
    """`rows` holds only the edges beside the block. A draw shares both with its graph, and gives its nodes weights."""

    block: kernels.Block
    node: Ints
    """The graph's nodes that are this level's."""
    copies: Floats
    """Of each of the graph's nodes."""
    shared: Floats | None
    """If patients are few, how many markers each two have in common."""

    @classmethod
    def of_graph(cls, graph: Graph) -> DenseLevel:
        """With every node once. It is made once for each graph, since each batch of draws asks for it."""
        if graph not in _MADE:
            _MADE[graph] = cls._whole(graph)
        return _MADE[graph]

    @classmethod
    def _whole(cls, graph: Graph) -> DenseLevel:
        ones, rows = np.ones(len(graph.nodes)), Level.of(graph.beside_block().adjacency).rows
        block = np.ascontiguousarray(graph.block), np.ascontiguousarray(graph.block.T)
        shared = _shared(block[1]) if len(graph.block) <= min(MOST_COMPARED, graph.block.shape[1]) else None
        return cls(rows, ones, block, np.arange(len(ones)), ones, shared).among(np.arange(len(ones)), ones)

    def among(self, kept: Ints, copies: Floats) -> DenseLevel:
        """Some of the graph's nodes, each standing for `copies` alike ones."""
        counted = np.zeros(len(copies), np.float32)
        counted[kept] = copies[kept]
        drawn = replace(self, node=kept, copies=counted)
        links = drawn._links(np.zeros(len(kept), np.int32))[0]
        return replace(drawn, degree=(counted * links)[kept].astype(float))

    def start(self, rng: np.random.Generator) -> Ints:
        """Random communities; or where markers far outnumber patients, small groups of alike patients.

        There each patient would stay wherever they started, held by the many markers that had followed them.
        """
        label = rng.integers(STARTING, size=len(self.node))
        patient = self.node < len(self.block[0])
        if self.shared is None or not patient.any():
            return renumber(label)
        rows = self.node[patient]
        label[patient] = _alike(self.shared[np.ix_(rows, rows)], rng)
        return self.move(renumber(label), np.flatnonzero(~patient), 1 / self.degree.sum())

    def collapse(self, label: Ints, copies: Floats | None = None) -> Level:
        """One node for each label from 0. There must be few."""
        links = (self._links(label) * self.copies)[:, self.node]
        return Level.of(sparse.csr_array(group_sums(links.T.astype(float), label)))

    def move(self, label: Ints, order: Ints, scale: float) -> Ints:
        """Always from a table of links."""
        links, volume = self._links(label), np.bincount(label, self.degree)
        label, degree = self._on_graph(label), self._on_graph(self.degree)
        state = (self.rows, self.block, self.copies), degree, label, volume, self.node[order], scale, links
        until_settled(lambda: kernels.sweep_table(*state), volume.sum())
        return renumber(label[self.node])

    def _links(self, label: Ints) -> Floats:
        links = np.zeros((label.max(initial=0) + 1, len(self.copies)), np.float32)
        kernels.tabulate(self.rows, self.block, self.copies.astype(np.float32), self._on_graph(label), links)
        return links

    def _on_graph(self, values: NDArray[Any]) -> NDArray[Any]:
        spread = np.zeros(len(self.copies), values.dtype if values.dtype.kind == "f" else np.int32)
        spread[self.node] = values
        return spread


def _shared(by_marker: Bools) -> Floats:
    shared = np.zeros((by_marker.shape[1],) * 2, np.float32)
    for start in range(0, len(by_marker), MOST_COMPARED):
        part = by_marker[start : start + MOST_COMPARED].astype(np.float32)
        shared += part.T @ part
    return shared


def _alike(shared: Floats, rng: np.random.Generator) -> Ints:
    """A few rounds of k-means, in which a patient's likeness to themselves does not count."""
    excess = shared - shared.mean(axis=0) - shared.mean(axis=1, keepdims=True) + shared.mean()
    np.fill_diagonal(excess, 0)
    label: Ints = rng.permutation(len(shared)) % STARTING
    for _ in range(ROUNDS):
        label = renumber(label)
        label = (group_sums(excess, label) / np.sqrt(np.bincount(label))[:, None]).argmax(axis=0)
    return label

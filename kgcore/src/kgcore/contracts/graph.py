"""Typed nodes and typed, weighted edges, held in arrays."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from . import convert
from .arrays import Bools, Floats, Ints, Strings, times

PATIENT_PREFIX = "patient:"


def patient_nodes(samples: Strings) -> Strings:
    """The node ids of samples. The prefix keeps patient 7157 apart from gene 7157."""
    return np.char.add(PATIENT_PREFIX, samples)


@dataclass(frozen=True, eq=False)
class Graph:
    """Each edge is stored once, from `source` to `target` (positions in `nodes`); `adjacency` is undirected.

    The framework gives meaning to four node types: `patient` (ids from `patient_nodes`), `marker` (a marker's name),
    `gene` (a symbol) and `outcome`. Gene sets are `pathway` nodes; any other type is the builder's own.
    """

    nodes: Strings
    node_types: Strings
    source: Ints
    target: Ints
    weight: Floats
    """Single precision will do for a large graph."""
    edge_type: Ints
    """Positions in `edge_types`."""
    edge_types: tuple[str, ...]
    features: Floats | None = None
    """Nodes × d."""
    membership: sparse.csr_array | None = None
    """Samples × nodes, in the task's row order. A sample's own graph is the subgraph of its nodes."""

    @classmethod
    def from_edges(
        cls,
        nodes: ArrayLike,
        node_types: ArrayLike,
        source: ArrayLike,
        target: ArrayLike,
        weight: ArrayLike = 1.0,
        edge_type: ArrayLike = "edge",
    ) -> Graph:
        """A graph from node positions. A single type or weight stands for all."""
        ids, starts = np.asarray(nodes, str), np.asarray(source, np.int32)
        types, codes = np.unique(np.asarray(edge_type, str), return_inverse=True)
        return cls(
            ids,
            np.broadcast_to(np.asarray(node_types, str), ids.shape).copy(),
            starts,
            np.asarray(target, np.int32),
            np.broadcast_to(np.asarray(weight, float), starts.shape).copy(),
            np.broadcast_to(codes.astype(np.int16), starts.shape).copy(),
            tuple(types.tolist()),
        )

    @classmethod
    def union(cls, graphs: Iterable[Graph]) -> Graph:
        """All the graphs' nodes and edges. Nodes of one id become one, with the type and place of the first."""
        parts = list(graphs) or [cls.from_edges([], [], [], [])]
        position, nodes = pd.factorize(np.concatenate([part.nodes for part in parts]))
        first = np.unique(position, return_index=True)[1]
        moved = np.split(position.astype(np.int32), np.cumsum([len(part.nodes) for part in parts]))
        types = tuple(dict.fromkeys(name for part in parts for name in part.edge_types))
        return cls(
            np.asarray(nodes, str),
            np.concatenate([part.node_types for part in parts])[first],
            np.concatenate([moved[i][part.source] for i, part in enumerate(parts)]),
            np.concatenate([moved[i][part.target] for i, part in enumerate(parts)]),
            np.concatenate([part.weight for part in parts]),
            np.concatenate([np.array([*map(types.index, p.edge_types)], np.int16)[p.edge_type] for p in parts]),
            types,
        )

    def with_block(self, block: Bools) -> Graph:
        """With further edges, of weight 1 and the first type, where a matrix holds true.

        Its rows are the first nodes, and its columns the next. A dense graph then takes a byte for each possible edge,
        until something asks for its arrays of edges or its `adjacency`.
        """
        graph, loose = object.__new__(BlockGraph), replace(self)
        shared = ("nodes", "node_types", "edge_types", "features", "membership")
        vars(graph).update({name: getattr(self, name) for name in shared}, block=block, loose=loose)
        return graph

    @cached_property
    def block(self) -> Bools:
        """The matrix that was given to `with_block`; usually empty."""
        return np.zeros((0, 0), bool)

    @property
    def edge_count(self) -> int:
        """How many edges it has."""
        return int(np.count_nonzero(self.block)) + len(self.beside_block().source)

    def beside_block(self) -> Graph:
        """All the nodes, with the edges that are not in `block`."""
        loose: Graph = vars(self).get("loose", self)
        return loose

    def times(self, values: NDArray[Any]) -> Floats:
        """`adjacency @ values`."""
        values, (rows, columns) = np.asarray(values, float), self.block.shape
        product = np.asarray(self.beside_block().adjacency @ values)
        if values[rows : rows + columns].any():
            product[:rows] += times(self.block, values[rows : rows + columns])
        if values[:rows].any():
            product[rows : rows + columns] += times(self.block.T, values[:rows])
        return product

    @cached_property
    def index(self) -> pd.Index:
        """The node ids, to key a Result or to look positions up."""
        return pd.Index(self.nodes, dtype=object, name="node")

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """Symmetric weights. Parallel edges add up, and a self-loop counts once. Shared: do not change it."""
        size, loops = len(self.nodes), self.source == self.target
        half = np.where(loops, self.weight / 2, self.weight) if loops.any() else self.weight
        both = sparse.csr_array((half, (self.source, self.target)), shape=(size, size))
        both = sparse.csr_array(both + both.T)
        both.data = both.data.astype(float, copy=False)  # only now, since building it is a large run's peak memory
        return both

    def of_type(self, node_type: str) -> Ints:
        """The positions of the nodes of one type."""
        return np.flatnonzero(self.node_types == node_type)

    def joins(self, node_type: str) -> bool:
        """Whether any edge has nodes of this type at both ends."""
        chosen, loose = self.node_types == node_type, self.beside_block()
        rows, columns = np.split(chosen[: sum(self.block.shape)], [len(self.block)])
        return bool((chosen[loose.source] & chosen[loose.target]).any() or self.block[:, columns][rows].any())

    def take_edges(self, which: Ints | Bools) -> Graph:
        """All the nodes, with some of the edges."""
        return replace(
            self,
            source=self.source[which],
            target=self.target[which],
            weight=self.weight[which],
            edge_type=self.edge_type[which],
        )

    def subgraph(self, which: Ints | Bools) -> Graph:
        """Some nodes, in the order given, with the edges among them."""
        kept = np.arange(len(self.nodes))[which]
        position = np.full(len(self.nodes), -1, np.int32)
        position[kept] = np.arange(len(kept))
        inner = self.take_edges((position[self.source] >= 0) & (position[self.target] >= 0))
        return replace(
            inner,
            nodes=self.nodes[kept],
            node_types=self.node_types[kept],
            source=position[inner.source],
            target=position[inner.target],
            features=None if self.features is None else self.features[kept],
            membership=None if self.membership is None else self.membership[:, kept],
        )

    def to_networkx(self) -> Any:
        """A `networkx.Graph` (a `MultiGraph` if edges are parallel) with `type`, `weight`, and features as `x1`..."""
        return convert.to_networkx(self)

    @classmethod
    def from_networkx(cls, graph: Any) -> Graph:
        """Reads `type` on nodes and `type` and `weight` on edges. Nodes and edges are sorted."""
        return convert.from_networkx(graph)

    def to_graphml(self, path: str | Path) -> None:
        """Write GraphML, which Cytoscape and Neo4j import. Control characters in names are written as escapes."""
        convert.to_graphml(self, path)

    def to_rustworkx(self) -> Any:
        """A `rustworkx.PyGraph` with the same node positions; payloads are attribute dictionaries."""
        return convert.to_rustworkx(self)

    @classmethod
    def from_rustworkx(cls, graph: Any) -> Graph:
        """From a rustworkx graph, whose payloads are ids and weights, or attribute dictionaries."""
        return convert.from_rustworkx(graph)

    def to_pyg(self) -> Any:
        """A PyG `Data` with each edge in both directions."""
        return convert.to_pyg(self)

    @classmethod
    def from_pyg(cls, data: Any) -> Graph:
        """From a PyG `Data`. An edge stored in both directions becomes one."""
        return convert.from_pyg(data)

    def to_dgl(self) -> Any:
        """A `DGLGraph` with each edge in both directions."""
        return convert.to_dgl(self)

    @classmethod
    def from_dgl(cls, graph: Any) -> Graph:
        """From a `DGLGraph`. An edge stored in both directions becomes one."""
        return convert.from_dgl(graph)


class BlockGraph(Graph):
    """What `with_block` gives. Its arrays of edges are written out on first use, those of the block first."""

    @cached_property
    def source(self) -> Ints:  # type: ignore[override]
        """As in `Graph`."""
        rows = np.repeat(np.arange(len(self.block), dtype=np.int32), np.count_nonzero(self.block, axis=1))
        return np.concatenate([rows, self.beside_block().source])

    @cached_property
    def target(self) -> Ints:  # type: ignore[override]
        """As in `Graph`."""
        columns = len(self.block) + np.arange(self.block.shape[1], dtype=np.int32)
        return np.concatenate([np.broadcast_to(columns, self.block.shape)[self.block], self.beside_block().target])

    @cached_property
    def weight(self) -> Floats:  # type: ignore[override]
        """As in `Graph`."""
        return np.pad(self.beside_block().weight, (int(np.count_nonzero(self.block)), 0), constant_values=1)

    @cached_property
    def edge_type(self) -> Ints:  # type: ignore[override]
        """As in `Graph`."""
        return np.pad(self.beside_block().edge_type, (int(np.count_nonzero(self.block)), 0))

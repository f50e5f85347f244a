"""Graph classification, as in EGNF: each sample is the subgraph of the nodes that hold it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from kgcore import Graph, Strings, Task

from .batch import Batch

MOST_DENSE = 3_000
"""Up to so many nodes, their overlaps are looked up in a full matrix, which is far quicker."""


def fit(graph: Graph, task: Task, features: Strings, neighbours: int) -> dict[str, Any]:
    """The nodes that are read, with their inputs and overlaps. A cluster is known by its gene, any other node by id."""
    assert graph.membership is not None
    names = graph.nodes.copy()
    owned = graph.take_edges((np.array(graph.edge_types, str) == "cluster_of")[graph.edge_type])
    names[owned.source] = graph.nodes[owned.target]
    size = (graph.membership != 0).sum(axis=0)
    unread = np.isin(names, task.names.difference(features.tolist()).to_numpy(str))
    kept = np.flatnonzero((size > 0) & (graph.node_types != "outcome") & ~unread)
    genes, gene = np.unique(names[kept], return_inverse=True)
    own = np.ones((len(kept), 1))
    if graph.features is not None:
        own = np.hstack([own, graph.features[kept]])
    # Each gene has inputs of its own: high expression means one thing in one gene and the opposite in another.
    node, place = np.indices(own.shape).reshape(2, -1)
    shape = len(kept), len(genes) * own.shape[1]
    root = sparse.diags_array(1 / np.sqrt(size[kept]))
    return {
        "kept": kept,
        "names": names[kept],
        "inputs": sparse.csr_array((own.ravel(), (node, gene[node] * own.shape[1] + place)), shape=shape),
        "input_names": np.repeat(genes, own.shape[1]),
        "overlap": sparse.csr_array(root @ abs(graph.adjacency[kept][:, kept]) @ root),
        "neighbours": neighbours,
    }


def batch(layout: Mapping[str, Any], membership: sparse.csr_array) -> Batch:
    """The samples' graphs side by side."""
    held = sparse.csr_array(membership[:, layout["kept"]] != 0).sorted_indices()
    edges, among = [], layout["overlap"]
    if few := among.shape[0] <= MOST_DENSE:
        among = among.toarray()
    for start, nodes in zip(held.indptr, np.split(held.indices, held.indptr[1:-1]), strict=False):
        overlap = among[np.ix_(nodes, nodes)] if few else among[nodes][:, nodes].toarray()
        np.fill_diagonal(overlap, 0)
        heard = np.argsort(-overlap, axis=1, kind="stable")[:, : layout["neighbours"]]
        weight = np.take_along_axis(overlap, heard, axis=1)
        target, place = np.nonzero(weight)
        edges.append((start + heard[target, place], start + target, weight[target, place]))
    source, target, weight = map(np.concatenate, zip(*edges, strict=True))
    sizes = np.diff(held.indptr)
    mean = np.repeat(1 / np.maximum(sizes, 1), sizes), np.arange(held.nnz), held.indptr
    readout = sparse.csr_array(mean, shape=(len(sizes), held.nnz))
    inputs, names = layout["inputs"][held.indices], layout["names"][held.indices]
    return Batch(inputs, source, target, weight, readout, names, layout["input_names"])

"""Walks and paths on an undirected network."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from kgcore import Floats, Ints


def pagerank(adjacency: sparse.csr_array, starts: Ints, damping: float) -> Floats:
    """Personalised PageRank. With x = √D y its equation is symmetric, which conjugate gradients solve quickly."""
    root = np.sqrt(adjacency @ np.ones(adjacency.shape[0]))
    root[root == 0] = 1
    restart = np.bincount(starts, minlength=len(root)) * (1 - damping) / len(starts)
    system = LinearOperator(adjacency.shape, lambda y: y - damping * (adjacency @ (y / root)) / root, dtype=float)
    return np.asarray(cg(system, restart / root, rtol=1e-9)[0] * root)


def betweenness(adjacency: sparse.csr_array, sources: Ints) -> Floats:
    """How many shortest paths from the sources pass each node (Brandes, 2001), all sources in one sweep."""
    links = adjacency.astype(bool).astype(np.float32)
    paths = np.zeros((links.shape[0], len(sources)), np.float32)
    paths[sources, np.arange(len(sources))] = 1
    levels = [paths > 0]
    while levels[-1].any():
        arriving = links @ (paths * levels[-1])
        levels.append((arriving > 0) & (paths == 0))
        paths += arriving * levels[-1]
    dependency = np.zeros_like(paths)
    for farther, nearer in zip(levels[-2:1:-1], levels[-3:0:-1], strict=True):
        dependency += nearer * paths * (links @ (farther * (1 + dependency) / np.maximum(paths, 1)))
    return np.asarray(dependency.sum(axis=1), float)

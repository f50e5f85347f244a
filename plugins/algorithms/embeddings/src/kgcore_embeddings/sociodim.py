"""SocioDim: the leading eigenvectors of the modularity matrix."""

import numpy as np

from kgcore import Context, Floats, Graph, Result, Task

from .frame import Dimensions, embed
from .spectrum import eigenpairs


class Params(Dimensions):
    pass


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    return embed(graph, params.dimensions, lambda linked: _vectors(linked, params, context.rng))


def _vectors(graph: Graph, params: Params, rng: np.random.Generator) -> Floats:
    """B = A − ddᵀ/2m is dense, so it is only ever applied."""
    adjacency = graph.adjacency
    degree = adjacency.sum(axis=1)
    expected = degree / np.sqrt(degree.sum())
    values, vectors = eigenpairs(
        lambda x: adjacency @ x - np.multiply.outer(expected, expected @ x), len(degree), params.dimensions, rng
    )
    # Newman's vertex vectors: each direction weighs what it adds to modularity, and one that adds nothing is dropped.
    return vectors * np.sqrt(np.where(values > 1e-6, values, 0))

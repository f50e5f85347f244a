"""GLEE: the leading eigenvectors of the Laplacian, which put nodes at the corners of a simplex."""

import numpy as np
from scipy.sparse.csgraph import laplacian

from kgcore import Context, Floats, Graph, Result, Task

from .frame import Dimensions, embed
from .spectrum import positive_root


class Params(Dimensions):
    normalised: bool = True
    """Divide by degree. Without it, as in the paper, each dimension is little more than one of the largest hubs."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    return embed(graph, params, context, _vectors)


def _vectors(graph: Graph, params: Params, rng: np.random.Generator) -> Floats:
    matrix = laplacian(graph.adjacency, normed=params.normalised).tocsr().astype(np.float32)
    return positive_root(matrix.dot, len(graph.nodes), params.dimensions, rng)

"""Personalised PageRank for many sets of seeds and many bootstraps at once."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from kgcore import Floats

TOLERANCE = 1e-9
DENSE = 0.1
"""Above this share of filled cells, a dense product is the faster one, even at ten times the arithmetic."""


def personalised(adjacency: sparse.csr_array, seeds: Floats, copies: Floats, damping: float, split: int) -> Floats:
    """For each column, the x of x = damping · A D⁻¹ x + (1 − damping) · seeds. Seeds may have either sign.

    Each node stands for `copies` alike nodes, and seeds and scores are those of one copy. A node with no edge keeps
    its seed. With y = D⁻¹x the system is symmetric, so conjugate gradients solve it, in about a tenth of the steps that
    power iteration takes on a bipartite graph. `split` only affects speed: see `_product`.
    """
    product = _product(adjacency, split)
    degree = product(copies) * (copies > 0)
    inverse = np.divide(1.0, degree, out=np.zeros_like(degree), where=degree > 0)
    residual = (1 - damping) * seeds
    direction = residual * inverse
    solution = np.zeros_like(direction)
    size = np.einsum("ij,ij,ij->j", copies, residual, direction)
    goal = TOLERANCE**2 * size
    while (active := size > goal).any():
        weighted = copies * direction
        image = degree * direction - damping * product(weighted)
        step = np.divide(size, np.einsum("ij,ij->j", weighted, image), out=np.zeros_like(size), where=active)
        solution += step * direction
        residual -= step * image
        scaled = residual * inverse
        size, before = np.einsum("ij,ij,ij->j", copies, residual, scaled), size
        direction = scaled + np.divide(size, before, out=np.zeros_like(size), where=active) * direction
    return np.where(degree > 0, degree * solution, seeds)


def _product(adjacency: sparse.csr_array, split: int) -> Callable[[Floats], Floats]:
    """`adjacency @ x`. The first `split` nodes (patients) are often joined only to the next few (markers), densely."""
    edges = adjacency.indptr[split]
    reached = adjacency.indices[:edges]
    end = int(reached.max(initial=0)) + 1
    if not edges or reached.min() < split or edges < DENSE * split * (end - split):
        return lambda x: adjacency @ x
    rows = sparse.csr_array((adjacency.data[:edges], reached - split, adjacency.indptr[: split + 1]))
    block, rest = rows.toarray(), adjacency[split:, split:]

    def product(x: Floats) -> Floats:
        image = np.concatenate([block @ x[split:end], rest @ x[split:]])
        image[split:end] += block.T @ x[:split]
        return image

    return product

"""Personalised PageRank for many sets of seeds and many bootstraps at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..contracts.arrays import Bools, Floats, times

TOLERANCE = 1e-9
"""Of the residual, relative to the seeds."""
LARGE, LARGE_TOLERANCE = 1_000_000, 1e-6
"""A block with more cells is multiplied in single precision, which reaches only this tolerance."""


def personalised_pagerank(
    adjacency: sparse.csr_array,
    seeds: Floats,
    damping: float = 0.85,
    copies: Floats | None = None,
    split: int = 0,
    block: Bools | None = None,
) -> Floats:
    """For each column of nodes × k `seeds`, the x of x = damping · A D⁻¹ x + (1 − damping) · seeds.

    `adjacency` is symmetric, with no negative weight. Seeds may have either sign, and a node with no edge keeps its
    own. With `copies`, shaped like the seeds, each node stands for so many alike ones, as in a bootstrap, and seeds and
    scores are those of one copy. `split` only affects speed: it is the number of first nodes, such as patients, that
    are joined to none of each other. A `block` holds further edges from such nodes to the next, as `Graph.block` does.

    With y = D⁻¹x the system is symmetric. The first nodes are eliminated from it, and conjugate gradients solve the
    rest, in about a twentieth of the steps that power iteration takes on a bipartite graph.

    >>> path = sparse.csr_array([[0.0, 1, 0], [1, 0, 1], [0, 1, 0]])
    >>> personalised_pagerank(path, np.array([[1.0], [0], [0]]), 0.5).ravel().round(3)
    array([0.583, 0.333, 0.083])
    """
    copies = np.ones(seeds.shape) if copies is None else copies
    sides = _Sides.of(adjacency, split, block)
    first, rest = slice(sides.split), slice(sides.split, None)
    degree = np.concatenate([sides.to_first(copies[rest]), sides.to_rest(copies[first], copies[rest])]) * (copies > 0)
    inverse = np.divide(1.0, degree, out=np.zeros_like(degree), where=degree > 0)
    passed_on, restart = copies[first] * inverse[first], (1 - damping) * seeds

    def system(y: Floats) -> Floats:
        y_copies = copies[rest] * y
        return degree[rest] * y - damping * sides.to_rest(damping * passed_on * sides.to_first(y_copies), y_copies)

    right = restart[rest] + damping * sides.to_rest(passed_on * restart[first], np.zeros_like(seeds[rest], float))
    tolerance = LARGE_TOLERANCE if sides.block.size > LARGE else TOLERANCE
    y = _conjugate_gradients(system, right, inverse[rest], copies[rest], tolerance)
    scores = np.concatenate([restart[first] + damping * sides.to_first(copies[rest] * y), degree[rest] * y])
    return np.where(degree > 0, scores, seeds)


@dataclass(frozen=True, eq=False)
class _Sides:
    """An adjacency matrix, parted into the first nodes and the rest."""

    split: int
    block: Bools
    across: sparse.csr_array
    within: sparse.csr_array

    @classmethod
    def of(cls, adjacency: sparse.csr_array, split: int, block: Bools | None) -> "_Sides":
        split = len(block) if block is not None and block.size else split
        if adjacency[:split, :split].nnz:
            if block is not None and block.size:
                raise ValueError("The nodes of a block's rows must be joined to none of each other.")
            split = 0
        block = block if block is not None and block.size else np.zeros((split, 0), bool)
        return cls(split, block, adjacency[:split, split:], adjacency[split:, split:] if split else adjacency)

    def to_first(self, of_rest: Floats) -> Floats:
        return np.asarray(self.across @ of_rest + self._times(self.block, of_rest[: self.block.shape[1]]))

    def to_rest(self, of_first: Floats, of_rest: Floats) -> Floats:
        image = np.asarray(self.within @ of_rest, float)
        if self.across.nnz:
            image += self.across.T @ of_first
        image[: self.block.shape[1]] += self._times(self.block.T, of_first)
        return image

    def _times(self, flags: Bools, values: Floats) -> Floats:
        return times(flags, values.astype(np.float32 if flags.size > LARGE else float))


def _conjugate_gradients(
    system: Callable[[Floats], Floats], residual: Floats, inverse: Floats, copies: Floats, tolerance: float
) -> Floats:
    """Each column's solution. `inverse` preconditions, and the system is symmetric when nodes weigh their `copies`."""
    direction = residual * inverse
    solution = np.zeros_like(direction)
    size = np.einsum("ij,ij,ij->j", copies, residual, direction)
    goal = tolerance**2 * size
    while (active := size > goal).any():
        image = system(direction)
        curvature = np.einsum("ij,ij,ij->j", copies, direction, image)
        step = np.divide(size, curvature, out=np.zeros_like(size), where=active)
        solution += step * direction
        residual -= step * image
        scaled = residual * inverse
        size, before = np.einsum("ij,ij,ij->j", copies, residual, scaled), size
        direction = scaled + np.divide(size, before, out=np.zeros_like(size), where=active) * direction
    return solution

"""The leading eigenvectors of a matrix that is too large to form."""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, eigsh

from kgcore import Floats

DENSE_NODES = 400
"""Up to this size a dense solver is the faster one."""
TOLERANCE = 1e-4
SHIFT = 2
"""Added to the eigenvalues: ARPACK's tolerance is relative, and it fails on a matrix of zeros."""


def positive_root(times: Callable[[Floats], Floats], size: int, rank: int, rng: np.random.Generator) -> Floats:
    """S such that SSᵀ is nearest to a symmetric matrix, given as its product in single precision.

    The columns are the eigenvectors of the algebraically largest eigenvalues, each times the root of its eigenvalue,
    and zero where that is not positive: a null space's basis is arbitrary, and would only add noise.
    """
    rank = min(rank, size)
    if size <= max(DENSE_NODES, 3 * rank):
        values, vectors = linalg.eigh(times(np.eye(size, dtype=np.float32)), driver="evd")
    else:
        operator = LinearOperator((size, size), lambda x: times(x) + SHIFT * x, dtype=np.float32)
        values, vectors = eigsh(operator, rank, which="LA", tol=TOLERANCE, rng=rng)
        values -= SHIFT
    values, vectors = values[::-1][:rank], vectors[:, ::-1][:, :rank]
    return vectors * np.sqrt(np.where(values > TOLERANCE * max(values[0], 1), values, 0))

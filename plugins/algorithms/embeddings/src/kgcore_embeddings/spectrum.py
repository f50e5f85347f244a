"""Leading eigenvectors and singular vectors of matrices that are too large to form."""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, eigsh

from kgcore import Floats

DENSE_NODES = 400
"""Up to this size a dense solver is the faster one."""


def eigenpairs(
    times: Callable[[Floats], Floats], size: int, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Up to `count` algebraically largest eigenpairs of a symmetric matrix, given as its product, largest first."""
    count = min(count, size)
    if size <= max(DENSE_NODES, 3 * count):
        values, vectors = linalg.eigh(times(np.eye(size)), subset_by_index=(size - count, size - 1))
    else:
        operator = LinearOperator((size, size), times, dtype=float)
        values, vectors = eigsh(operator, count, which="LA", v0=rng.standard_normal(size), tol=1e-6)
    return values[::-1], vectors[:, ::-1]

"""Array types. Text is held in fixed-width NumPy arrays, which save without pickle."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Strings: TypeAlias = NDArray[np.str_]

BLOCK_SIDE = 400
BLOCK_CELLS = BLOCK_SIDE**2
"""So many numbers stay in the processor's cache."""


def crossed(size: int, *factors: NDArray[Any] | None) -> Ints:
    """For each of so many rows, a number from 0 for its combination of levels. A factor that is None has one level."""
    codes = np.zeros(size, int)
    for factor in factors:
        if factor is not None:
            codes = np.unique(codes * size + np.unique(factor, return_inverse=True)[1], return_inverse=True)[1]
    return codes


def times(flags: Bools, values: Floats) -> Floats:
    """`flags @ values`, in the precision of `values`. The flags become numbers a cache's worth at a time."""
    rows, columns = flags.shape
    width = max(BLOCK_SIDE, BLOCK_CELLS // max(rows, 1))
    height = max(BLOCK_SIDE, BLOCK_CELLS // max(columns, 1))
    product = np.zeros((rows, *values.shape[1:]), values.dtype)
    for top in range(0, rows, height):
        for left in range(0, columns, width):
            part = flags[top : top + height, left : left + width]
            product[top : top + height] += part.view(np.uint8).astype(values.dtype) @ values[left : left + width]
    return product

"""The statistic of the search: observed against expected events, inside and outside a group."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contracts.arrays import Floats

TINY = 1e-9


def signed_root(
    observed: NDArray[Any], expected: NDArray[Any], all_observed: NDArray[Any], all_expected: NDArray[Any]
) -> Floats:
    """The signed root of the Poisson deviance of a group and the rest, expected events rescaled to those observed."""
    expected = expected * (all_observed / np.maximum(all_expected, TINY))
    half = 0.0
    for seen, due in ((observed, expected), (all_observed - observed, all_observed - expected)):
        half = half + seen * np.log(np.maximum(seen, TINY) / np.maximum(due, TINY))
    return np.copysign(np.sqrt(2 * np.maximum(half, 0)), observed - expected)

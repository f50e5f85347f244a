"""Corrections for many tests. A NaN is not a test, and stays NaN."""

import numpy as np
from numpy.typing import ArrayLike

from ..contracts.arrays import Floats


def benjamini_hochberg(p: ArrayLike) -> Floats:
    """The false discovery rate at which each test is first called."""
    q = np.array(p, float)
    tests = np.count_nonzero(~np.isnan(q))
    falling = np.argsort(q)[:tests][::-1]
    q[falling] = np.minimum.accumulate(q[falling] * tests / np.arange(tests, 0, -1))
    return q.clip(0, 1)


def holm(p: ArrayLike, weights: Floats | None = None) -> Floats:
    """P-values that bound the chance of any false call. Each test's share follows its weight, by default alike."""
    adjusted = np.array(p, float)
    weights = np.ones(len(adjusted)) if weights is None else weights
    rising = np.argsort(adjusted / weights)[: np.count_nonzero(~np.isnan(adjusted))]
    remaining = np.cumsum(weights[rising][::-1])[::-1]
    adjusted[rising] = np.maximum.accumulate(adjusted[rising] / weights[rising] * remaining)
    return np.minimum(adjusted, 1)

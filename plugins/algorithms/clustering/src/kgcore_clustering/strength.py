"""The number of groups, by prediction strength (Tibshirani and Walther 2005). It never sees the outcome."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from pydantic import Field

from kgcore import Floats, Ints, Result, Settings, Strings
from kgcore.stats import STRONG

from .centres import fit_centres, nearest_centre

NEAR_BEST = 0.1
"""A true group cut in two can pass for stable, but seldom comes this near to the strength of the true k."""
SPLITS, STARTS, LARGEST_HALF = 3, 3, 400
"""These bound the time: every k is fitted on both halves of every split."""
PATIENTS_PER_GROUP = 8
"""With fewer, a half has hardly any pairs in a group to agree on."""
FEWEST_PATIENTS = 4
"""Two halves of two groups."""

View = Callable[[Floats, int], Floats]
"""Points and k → the coordinates in which k-means runs."""


class CountParams(Settings):
    """The number of groups."""

    k: int | None = Field(None, ge=1, le=1000)
    """The number of groups. By default the largest that two halves of the patients agree on."""
    max_k: int = Field(8, ge=2, le=100)
    """The most groups tried when `k` is not given."""


def choose_k(
    points: Floats, patients: Strings, params: CountParams, rng: np.random.Generator, learn: Callable[[Floats], View]
) -> tuple[int, Result]:
    """k, and the table and metric that explain it. `learn` does on one half whatever comes before k-means."""
    if params.k is not None:
        return params.k, Result()
    patient = pd.factorize(patients)[0]
    count = patient.max() + 1
    tried = np.arange(2, max(2, min(params.max_k, count // PATIENTS_PER_GROUP)) + 1)
    if count < FEWEST_PATIENTS or np.allclose(points, points[0], rtol=1e-9, atol=0):
        return 1, Result()
    strength = np.zeros(len(tried))
    for _ in range(SPLITS):
        # Whole patients, or a bootstrap's copies would make the halves agree.
        rank, size = rng.permutation(count)[patient], min(count // 2, LARGEST_HALF)
        halves = points[rank < size], points[rank >= count - size]
        views = [learn(half) for half in halves]
        for i, k in enumerate(tried.tolist()):
            placed = []
            for own, view in enumerate(views):
                seen = [view(half, k) for half in halves]
                centres = fit_centres(seen[own], k, STARTS, rng)
                placed.append([nearest_centre(each, centres) for each in seen])
            strength[i] += (_weakest(placed[0][0], placed[1][0], k) + _weakest(placed[1][1], placed[0][1], k)) / 2
    strength /= SPLITS
    stable = np.flatnonzero(strength >= max(STRONG, strength.max() - NEAR_BEST))
    chosen = stable[-1] if len(stable) else strength.argmax()
    return int(tried[chosen]), Result(
        metrics={"prediction_strength": float(strength[chosen])},
        tables={"choice_of_k": pd.DataFrame({"k": tried, "prediction_strength": strength})},
    )


def _weakest(own: Ints, other: Ints, k: int) -> float:
    """The least share, over a half's own groups, of pairs that the other half's rule also puts together."""
    table = np.bincount(own * k + other, minlength=k * k).reshape(k, k)
    sizes = table.sum(axis=1)
    return float(((table * (table - 1)).sum(axis=1) / np.maximum(sizes * (sizes - 1), 1)).min())

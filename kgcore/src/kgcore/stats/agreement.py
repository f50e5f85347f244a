"""Groupings, and the agreement between two."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..contracts.arrays import Floats, Ints

STABLE = 0.75
"""The agreement with subsamples from which groups are stable. Subsamples share most of their patients, so groups of
pure noise can reach an adjusted Rand index of 0.7."""
STRONG = 0.8
"""The prediction strength from which a number of groups is stable (Tibshirani and Walther 2005)."""


def instability(metrics: Mapping[str, Any]) -> str:
    """From a plugin's metrics, the figure that shows its groups to be unstable; or nothing, if none does.

    >>> instability({"stability": 0.36})
    'adjusted Rand index 0.36 between draws; 0.75 is stable'
    """
    bars = (
        ("stability", STABLE, "adjusted Rand index {} between draws"),
        ("prediction_strength", STRONG, "prediction strength {}"),
    )
    for key, bar, words in bars:
        if metrics.get(key) is not None and metrics[key] < bar:
            return f"{words.format(f'{min(metrics[key], bar - 0.01):.2f}')}; {bar} is stable"
    return ""


def contingency(first: NDArray[Any], second: NDArray[Any]) -> Floats:
    """How many have each pair of labels, with the labels that occur in rising order.

    >>> contingency(np.array([0, 0, 1]), np.array(["a", "b", "b"])).tolist()
    [[1.0, 1.0], [0.0, 1.0]]
    """
    (rows, row), (columns, column) = (np.unique(labels, return_inverse=True) for labels in (first, second))
    shape = len(rows), len(columns)
    return np.bincount(row * shape[1] + column, minlength=shape[0] * shape[1]).reshape(shape).astype(float)


def cramers_v(table: Floats) -> tuple[float, float]:
    """Cramér's V of a contingency table, less its bias (Bergsma 2013), and the chi-square p."""
    if min(table.shape) < 2:
        return 0.0, 1.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    chi2, freedom = ((table - expected) ** 2 / expected).sum(), (len(table) - 1) * (table.shape[1] - 1)
    return float(np.sqrt(max(chi2 - freedom, 0) / table.sum() / (min(table.shape) - 1))), float(chdtrc(freedom, chi2))


def adjusted_rand(table: Floats) -> float:
    """The adjusted Rand index of a contingency table (Hubert and Arabie 1985)."""

    def pairs_within(counts: Floats) -> float:
        return float((counts * (counts - 1)).sum())

    both, first, second = pairs_within(table), pairs_within(table.sum(axis=0)), pairs_within(table.sum(axis=1))
    pairs = pairs_within(np.asarray(table.sum()))
    chance = first * second / (pairs or 1)
    most = (first + second) / 2
    return 1.0 if most == chance else float((both - chance) / (most - chance))


def jaccard(table: Floats) -> Floats:
    """For each cell of a contingency table, its share of all who are in its row or its column."""
    return np.asarray(table / (table.sum(axis=0) + table.sum(axis=1, keepdims=True) - table))


def silhouettes(distance: Floats, labels: Ints) -> Floats:
    """How much nearer each point is to its own group than to the next, from -1 to 1 (Rousseeuw 1987)."""
    _, group, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return np.zeros(len(group))
    member = np.eye(len(sizes))[group]
    sums = distance @ member
    own = sums[np.arange(len(group)), group] / np.maximum(sizes[group] - 1, 1)
    nearest = np.where(member > 0, np.inf, sums / sizes).min(axis=1)
    return np.where(sizes[group] > 1, (nearest - own) / np.maximum(np.maximum(own, nearest), 1e-300), 0)


def by_size(labels: Ints) -> Ints:
    """Groups numbered from 0, the largest first and ties in the order of their labels. A negative label stays -1."""
    largest_first = np.argsort(-np.bincount(labels[labels >= 0], minlength=1), kind="stable")
    number = np.empty_like(largest_first)
    number[largest_first] = np.arange(len(number))
    return np.where(labels >= 0, number[labels.clip(0)], -1)

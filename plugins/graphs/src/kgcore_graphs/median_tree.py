"""Median-linkage clustering of one gene's values."""

from __future__ import annotations

import heapq
from dataclasses import dataclass, fields

import numpy as np
from numba import njit

from kgcore import Floats, Ints


@dataclass(frozen=True, eq=False)
class Clusters:
    """In one dimension each cluster is an interval: it holds the values with `low < value <= high`.

    Bounds lie midway between neighbouring values, so a new value joins the clusters of the nearest one.
    """

    low: Floats
    high: Floats
    median: Floats
    size: Ints
    depth: Ints
    """Splits between the root and the cluster."""

    def take(self, which: Ints) -> Clusters:
        """Some of the clusters."""
        return Clusters(*(getattr(self, field.name)[which] for field in fields(self)))


def median_tree(values: Floats, cut: int | None = None) -> Clusters:
    """Every cluster below the root or, with `cut`, the clusters left when merging stops at so many.

    Equal values are one leaf, so that the tree cannot depend on their order. At least two must differ.
    """
    ordered = np.sort(values).astype(float)
    below = np.flatnonzero(np.concatenate([[True], ordered[1:] > ordered[:-1], [True]]))
    distinct, leaves = ordered[below[:-1]], len(below) - 1
    tree = np.zeros((4, 2 * leaves - 1), np.int64)
    _merge(np.concatenate([distinct, distinct[1:]]), np.arange(leaves), *tree)
    start, stop, parent, depth = tree
    if cut is None:
        kept = np.arange(2 * leaves - 2)
    else:
        made = leaves + max(leaves - cut, 0)
        kept = np.flatnonzero(parent[:made] >= made)
    kept = kept[np.argsort(start[kept] * (leaves + 1) + stop[kept])]
    start, stop = start[kept], stop[kept]
    bounds = np.concatenate([[-np.inf], (distinct[:-1] + distinct[1:]) / 2, [np.inf]])
    middle = below[start] + below[stop] - 1
    median = (ordered[middle // 2] + ordered[(middle + 1) // 2]) / 2
    return Clusters(bounds[start], bounds[stop], median, below[stop] - below[start], depth[kept])


@njit(cache=True)
def _merge(centre: Floats, at_end: Ints, start: Ints, stop: Ints, parent: Ints, depth: Ints) -> None:
    """Fill in each cluster's range of leaves, parent and depth, given the leaves' centres in rising order.

    Clusters are numbered as in SciPy's `linkage`, which takes quadratic time and memory. A merged cluster's centre is
    midway between its parts', so centres stay in order and only neighbours ever merge. For a leaf at either end of a
    cluster that is not yet merged, `at_end` holds that cluster.
    """
    leaves = new = len(at_end)
    for leaf in range(leaves):
        start[leaf], stop[leaf] = leaf, leaf + 1
    gaps = [(centre[leaf + 1] - centre[leaf], leaf, leaf + 1) for leaf in range(leaves - 1)]
    heapq.heapify(gaps)
    while gaps:
        _, low, high = heapq.heappop(gaps)
        if parent[low] or parent[high]:
            continue
        parent[low] = parent[high] = at_end[start[low]] = at_end[stop[high] - 1] = new
        start[new], stop[new], centre[new] = start[low], stop[high], (centre[low] + centre[high]) / 2
        if start[new] > 0:
            left = at_end[start[new] - 1]
            heapq.heappush(gaps, (centre[new] - centre[left], left, new))
        if stop[new] < leaves:
            right = at_end[stop[new]]
            heapq.heappush(gaps, (centre[right] - centre[new], new, right))
        new += 1
    for cluster in range(new - 2, -1, -1):
        depth[cluster] = depth[parent[cluster]] + 1

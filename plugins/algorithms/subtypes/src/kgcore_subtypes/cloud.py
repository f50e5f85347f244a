"""Whether points are more than one cloud. A cut through a cloud can be stable, and is no subtype."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from kgcore import Floats, Ints, implementation
from kgcore.stats import at_most, group_sums

LUMPY = 2.0
"""The `lumpiness` that about one normal cloud in thirty reaches."""
MOST_POINTS, CLOUDS, COUNTS, STARTS = 500, 16, (2, 4, 7), 2
ROTATIONS = 20


@cache
def _method() -> Any:
    return implementation("kmeans", "algorithm")


def kmeans(fitted: Floats, placed: Floats, k: int, starts: int, rng: np.random.Generator) -> Ints:
    """The labels of some points, by the centres of others."""
    method = _method()
    return np.asarray(method.nearest_centre(placed, method.fit_centres(fitted, k, starts, rng)))


def centres_of(points: Floats, labels: Ints) -> Floats:
    """Each group's mean."""
    return group_sums(points, labels) / np.maximum(np.bincount(labels), 1)[:, None]


def on_sphere(points: Floats) -> Floats:
    """Patients are alike if they depart from the mean in one direction, however far. No outlier is then a group."""
    return np.asarray(points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12))


def lumpiness(points: Floats, by_direction: bool, rng: np.random.Generator) -> float:
    """By how many standard deviations k-means fits the points better than normal clouds of the same covariance.

    This is the test of Liu et al. (JASA 103:1281, 2008), summed over several numbers of groups.
    """
    points = points[at_most(MOST_POINTS, len(points), rng)]
    lengths = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    normal = (rng.standard_normal((len(points), len(lengths))) for _ in range(CLOUDS))
    null = [_looseness(np.linalg.qr(cloud - cloud.mean(axis=0))[0] * lengths, by_direction, rng) for cloud in normal]
    return float((np.mean(null) - _looseness(points, by_direction, rng)) / max(np.std(null, ddof=1), 1e-9))


def independent_axes(white: Floats) -> Floats:
    """The rotation that takes whitened axes furthest from normal, in skew and kurtosis (Hyvärinen 1999)."""
    rotation = np.eye(white.shape[1])
    for _ in range(ROTATIONS):
        turned = white @ rotation
        squares = turned * turned
        cubes = squares * turned
        skew, kurtosis = cubes.mean(axis=0), (cubes * turned).mean(axis=0) - 3
        left, _, right = np.linalg.svd(white.T @ (3 * skew * squares + kurtosis * (cubes - 3 * turned)))
        rotation = left @ right
    return rotation


def _looseness(points: Floats, by_direction: bool, rng: np.random.Generator) -> float:
    points = on_sphere(points) if by_direction else points
    tried = (kmeans(points, points, k, STARTS, rng) for k in COUNTS)
    return float(sum(np.log(((points - centres_of(points, each)[each]) ** 2).sum() + 1e-12) for each in tried))

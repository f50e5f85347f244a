"""Groups that shade into each other: the parts of a patient graph whose edges are votes over draws.

Two patients are joined by how often k-means puts them together (Monti et al. 2003). Each number of groups has its own
graph. Stability says which of them may be reported, but is too noisy to choose among those: a few patients would flip
the choice. The silhouette (Rousseeuw 1987) hardly moves from draw to draw.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist, squareform

from kgcore import Floats, Ints
from kgcore.stats import adjusted_rand, at_most, contingency, silhouettes

from .cloud import centres_of, kmeans, on_sphere
from .space import Space

DRAWS, DRAWN_SHARE, STARTS = 16, 0.8, 5
MOST_NODES, MOST_AXES = 600, 12


@dataclass(frozen=True, eq=False)
class Consensus:
    """What the draws agree on, for one number of groups."""

    centres: Floats
    smallest: float
    """The share of patients in its smallest group."""
    stability: float
    """Its mean adjusted Rand index with the draws."""
    silhouette: float
    """The mean of the draws'."""


def axes_of(space: Space, rows: Ints | slice = slice(None)) -> Floats:
    """Strong components count for more here, since it is the weak ones that differ from draw to draw."""
    return space.weighted(1, rows)[:, :MOST_AXES]


def consensus(space: Space, counts: Iterable[int], rng: np.random.Generator) -> dict[int, Consensus]:
    """For each number of groups. Every draw finds its own mean and axes."""
    nodes = at_most(MOST_NODES, len(space.complete), rng)
    points, draws = _points(space, slice(None))[nodes], list(_draws(space, rng))
    distance, found = squareform(pdist(points)), {}
    for k in counts:
        labels = [kmeans(drawn[rows], drawn[nodes], k, STARTS, rng) for rows, drawn in draws]
        # Two patients' distance in their votes falls with the weight of their edge, so k-means on those cuts the graph.
        votes = np.hstack([np.eye(k)[each] for each in labels])
        parts = np.unique(kmeans(votes, votes, k, STARTS, rng), return_inverse=True)[1]
        found[k] = Consensus(
            centres_of(points, parts),
            smallest=float(np.bincount(parts, minlength=k).min() / len(parts)),
            stability=float(np.mean([adjusted_rand(contingency(parts, each)) for each in labels])),
            silhouette=float(np.mean([silhouettes(distance, each).mean() for each in labels])),
        )
    return found


def _draws(space: Space, rng: np.random.Generator) -> Iterator[tuple[Ints, Floats]]:
    for _ in range(DRAWS):
        rows = at_most(round(DRAWN_SHARE * len(space.complete)), len(space.complete), rng)
        yield rows, _points(space, rows)


def _points(space: Space, rows: Ints | slice) -> Floats:
    """All patients, on the axes of some."""
    points = (space.complete - space.complete[rows].mean(axis=0)) @ axes_of(space, rows)
    return on_sphere(points) if space.by_direction else points

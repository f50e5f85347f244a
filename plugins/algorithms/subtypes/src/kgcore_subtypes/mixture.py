"""Groups with gaps between them: a mixture of normal groups that share one covariance.

Distances in it are measured against the spread within groups, so a strong gradient that runs through every group
counts for nothing, and a faint direction that parts them counts in full.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist

from kgcore import Floats, Ints
from kgcore.stats import adjusted_rand, at_most, contingency

from .cloud import kmeans
from .humps import bridging, least_lead

APART = 3.0
"""The least distance between centres, in standard deviations within groups. Two halves of one cloud are 2.65 apart."""
PENALTY = 2.0
"""The log-likelihood that each further parameter must bring: twice Akaike's, since the best of many fits is taken."""
CUT = 3.5
"""Among many axes, a few patients of one cloud can be cut off at up to this distance."""
LITTLE, LOOK_AHEAD = 0.1, 2
"""Each of so many further groups may add this share of the likelihood that the earlier ones brought."""
DRAWS, DRAWN_SHARE = 5, 0.8
DOUBT = 1.0
"""One hump may fit two neighbours better by this much in log-likelihood."""
TRIAL_STEPS, FURTHER_STEPS, STARTS, MOST_STARTED = 3, 12, 3, 500
LEAST_VARIANCE = 0.003
"""Added within groups, so that calls which are all alike in a group do not make it infinitely likely."""


@dataclass(frozen=True, eq=False)
class Mixture:
    """Fitted to points that are centred and whitened."""

    membership: Floats
    """Points × groups: the posterior probabilities."""
    centres: Floats
    precision: Floats
    gain: float
    """Its log-likelihood over that of one cloud, less the penalty."""

    @property
    def labels(self) -> Ints:
        """Each point's likeliest group."""
        return np.asarray(self.membership.argmax(axis=1))

    @property
    def axes(self) -> Floats:
        """The map to the directions in which the centres differ, with unit variance within groups."""
        root = np.linalg.cholesky(self.precision)
        between = (self.centres[1:] - self.centres[0]) @ root
        return np.asarray(root @ np.linalg.svd(between, full_matrices=False)[2].T)

    @property
    def gap(self) -> float:
        """The distance between the nearest two centres."""
        return float(pdist(self.centres, "mahalanobis", VI=self.precision).min())

    def bridging(self, points: Floats) -> float:
        """Between its groups, with distances measured against the spread within them."""
        return bridging(points @ np.linalg.cholesky(self.precision), self.labels)

    def lies_apart(self, points: Floats, fewest: float) -> bool:
        """Whether it beats one cloud, with a gap between every two groups and `fewest` points in each."""
        sizes = np.bincount(self.labels, minlength=len(self.centres))
        if self.gain <= 0 or sizes.min() < fewest or self.gap < APART:
            return False
        return least_lead(points @ self.axes, self.labels, self.centres @ self.axes) > -DOUBT


def mixtures(
    points: Floats, starts: Sequence[Floats], counts: Iterable[int], rng: np.random.Generator
) -> dict[int, Mixture]:
    """The best mixture of each size. `starts` are the same points in other coordinates, for k-means to start from."""
    found = {k: _best(points, starts, k, rng) for k in counts}
    # One size often finds directions that the others missed.
    parted = points @ max(found.values(), key=lambda each: each.gain).axes
    return {k: max(own, _best(points, [parted], k, rng), key=lambda each: each.gain) for k, own in found.items()}


def _best(points: Floats, starts: Sequence[Floats], k: int, rng: np.random.Generator) -> Mixture:
    some = at_most(MOST_STARTED, len(points), rng)
    proposed = (np.eye(k)[kmeans(each[some], each, k, STARTS, rng)] for each in starts)
    tried = [_improved(points, membership, TRIAL_STEPS) for membership in proposed]
    return _improved(points, max(tried, key=lambda each: each.gain).membership, FURTHER_STEPS)


def is_complete(k: int, found: Mapping[int, Mixture]) -> bool:
    """Whether a mixture is all there is: further groups only cut its clouds in two, and add little."""
    own, later = found[k], [j for j in found if k < j <= k + LOOK_AHEAD]
    added = max((found[j].gain - own.gain) / (j - k) for j in later)
    return added <= LITTLE * own.gain / (k - 1) and max(found[j].gap for j in later) < min(CUT, own.gap)


def recurrence(mixture: Mixture, points: Floats, starts: Sequence[Floats], rng: np.random.Generator) -> float:
    """The median adjusted Rand index with fresh fits to parts of the patients. A fit now and then starts badly."""
    k, found = len(mixture.centres), []
    for _ in range(DRAWS):
        rows = rng.permutation(len(points))[: round(DRAWN_SHARE * len(points))]
        white = np.linalg.qr(points[rows] - points[rows].mean(axis=0))[0] * np.sqrt(len(rows))
        again = mixtures(white, [each[rows] for each in starts], [k, k + LOOK_AHEAD], rng)[k]
        found.append(adjusted_rand(contingency(mixture.labels[rows], again.labels)))
    return float(np.median(found))


def two_humped(scores: Floats) -> Floats:
    """Centred columns, each scaled by how far Sarle's bimodality coefficient exceeds a normal column's third."""
    scores = scores / scores.std(axis=0).clip(1e-9)
    squares = scores * scores
    coefficient = ((squares * scores).mean(axis=0) ** 2 + 1) / np.maximum((squares * squares).mean(axis=0), 1)
    return np.asarray(scores * np.maximum(coefficient - 1 / 3, 0.01))


def _improved(points: Floats, membership: Floats, steps: int) -> Mixture:
    """Expectation-maximisation. The points' covariance is the identity, so that within groups is it less the rest."""
    (count, width), k, share = points.shape, membership.shape[1], membership.T
    for _ in range(steps):
        sizes = share.sum(axis=1) + 1e-9
        centres = share @ points / sizes[:, None]
        precision = np.linalg.inv((1 + LEAST_VARIANCE) * np.eye(width) - (centres.T * sizes) @ centres / count)
        pull = centres @ precision
        logits = pull @ points.T + (np.log(sizes / count) - (pull * centres).sum(axis=1) / 2)[:, None]
        largest = logits.max(axis=0)
        share = np.exp(logits - largest)
        total = share.sum(axis=0)
        share /= total
    gain = (largest + np.log(total)).sum() + count * (np.linalg.slogdet(precision)[1] - precision.trace() + width) / 2
    return Mixture(share.T, centres, precision, float(gain - PENALTY * (k - 1) * (width + 1)))

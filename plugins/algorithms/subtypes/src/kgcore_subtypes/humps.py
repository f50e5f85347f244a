"""Whether two groups are two humps. The tail of a skewed gradient, or half of a flat one, is no subtype."""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, gammaln

from kgcore import Bools, Floats, Ints

SKEWED = np.stack(np.meshgrid(np.linspace(-3, 3, 25), (0.1, 0.4, 1.5, 100))).reshape(2, -1, 1)
"""The centres and widths, in standard deviations, for which asinh((x − centre) / width) is taken to be normal. These
shapes run from the normal to the log-normal (Johnson 1949)."""
POWERS, MIDDLES = np.array([2, 4, 8, 16])[:, None], np.linspace(-1.5, 1.5, 16)[:, None]
"""Those of shapes like exp(−|x − middle|^power), with a width for each side. They run from normal to uniform."""
STEPS, LEAST_VARIANCE = 5, 0.003
NEIGHBOURS = 10


def least_lead(points: Floats, labels: Ints, centres: Floats) -> float:
    """The log-likelihood of two humps over one, on the line from each group to its nearest. The least is given."""
    gaps = cdist(centres, centres) + np.diag(np.full(len(centres), np.inf))
    leads = []
    for first, second in {tuple(sorted(pair)) for pair in enumerate(gaps.argmin(axis=1).tolist())}:
        both = (labels == first) | (labels == second)
        line = points[both] @ (centres[first] - centres[second])
        line = (line - line.mean()) / max(line.std(), 1e-12)
        leads.append(_two(line, labels[both] == first) - max(_skewed(line), _flat(line)))
    return min(leads)


def bridging(points: Floats, labels: Ints) -> float:
    """How many near neighbours the busiest border parts, against how many a cut through its groups' middles would."""
    distance = cdist(points, points, "sqeuclidean")
    near = np.argpartition(distance, NEIGHBOURS, axis=1)[:, : NEIGHBOURS + 1]
    halves, k = 2 * labels, labels.max() + 1
    for group in range(k):
        own = points[labels == group] - points[labels == group].mean(axis=0)
        along = own @ np.linalg.svd(own, full_matrices=False)[2][0]
        halves[labels == group] += along > np.median(along)
    links = np.zeros((2 * k, 2 * k))
    np.add.at(links, (halves[:, None], halves[near]), 1)
    links = (links + links.T).reshape(k, 2, k, 2)
    middles, borders = links[:, 0, :, 1].diagonal(), links.sum(axis=(1, 3)) * (1 - np.eye(k))
    return float((borders / np.maximum((middles + middles[:, None]) / 2, 1)).max())


def _two(line: Floats, first: Bools) -> float:
    """Like the others, the log-likelihood of z-scores over that of a normal curve. The humps are equally wide."""
    share = first.astype(float)
    for _ in range(STEPS):
        size = np.clip(share.mean(), 1e-6, 1 - 1e-6)
        high = (share * line).mean() / size
        low = -high * size / (1 - size)
        variance = max(1 + high * low, LEAST_VARIANCE)
        above = np.log(size) - (line - high) ** 2 / variance / 2
        below = np.log(1 - size) - (line - low) ** 2 / variance / 2
        share = expit(above - below)
    return float(np.logaddexp(above, below).sum() + len(line) * (1 - np.log(variance)) / 2)


def _skewed(line: Floats) -> float:
    centre, width = SKEWED
    shifted = (line - centre) / width
    stretch = np.arcsinh(shifted).std(axis=1, keepdims=True) * width * np.sqrt(1 + shifted * shifted)
    return float(-np.log(stretch.clip(1e-12)).sum(axis=1).min())


def _flat(line: Floats) -> float:
    terms = np.abs(line - MIDDLES) ** POWERS[:, :, None]
    sides = sum((terms * side).mean(axis=2) ** (1 / (POWERS + 1)) for side in (line < MIDDLES, line >= MIDDLES))
    each = -gammaln(1 + 1 / POWERS) - (np.log(POWERS) + (POWERS + 1) * np.log(np.clip(sides, 1e-12, None)) + 1) / POWERS
    return float(len(line) * (each.max() + np.log(2 * np.pi * np.e) / 2))

"""From patients' scores to groups, or to the reason that there are none."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import expit, logsumexp, softmax

from kgcore import Floats, Ints
from kgcore.stats import STABLE

from .cloud import LUMPY, centres_of, independent_axes, lumpiness, on_sphere
from .consensus import axes_of, consensus
from .humps import least_lead
from .mixture import LOOK_AHEAD, Mixture, is_complete, mixtures, recurrence, two_humped
from .space import Space

FEWEST_MEMBERS, LEAST_SHARE, SHARE_APART = 5, 0.05, 0.02
"""A group needs so many patients and the first share of all; one that lies apart, only the second."""
PATIENTS_PER_GROUP = 10
RECURS = 0.85
"""The agreement with draws that a mixture needs. True gaps give nearly 1."""
BRIDGED = 0.5
"""The `bridging` from which groups are stretches of one curved gradient, which gives about 1.
The same curve's other cuts are no better, though one may fall in a chance gap."""
PLAIN_GAP, PLAIN_GAIN, PLAIN_GAIN_EACH = 4.5, 30, 0.4
"""Groups so far apart, and so likely in all or for each patient, are taken even if they have structure of their own,
if the cohort has few factors or the graph has no groups."""
MOST_SHADED = 6
"""So many numbers of groups are tried in the graph: two to seven. Finer cuts without gaps are seldom stable."""
AS_CLEAR = 0.05
"""Silhouettes that differ by less than this share are a tie: draws move them about as much."""
VARIANCES = np.geomspace(0.01, 3, 20)
"""Those tried within groups, as shares of the variance between them."""
TWO_HUMPS = 3.0
"""The log-likelihood by which two humps must beat one, where few gradients could be all there is."""
IN_NO_GROUP = 0.01
"""The prior chance that a new patient is in none of some separated groups."""
ONE_CLOUD = "the patients vary along gradients, as one cloud with no groups in it"
UNSTABLE = "no grouping holds when other patients are drawn"


@dataclass(frozen=True, eq=False)
class Centres:
    """What places a patient. Its fields can be kept in a Result's state."""

    origin: Floats
    axes: Floats
    """The map from factor scores, less `origin`, to the coordinates of `centres`."""
    centres: Floats
    log_shares: Floats
    radius: float = 0.0
    """If patients are compared by direction, their usual distance from the mean."""
    variance: float = 1.0
    """Within groups. It sets how fast confidence grows away from a border."""
    cloud: Floats | None = None
    """For groups with gaps between them, the covariance of all patients."""

    def chances(self, scores: Floats, known: Floats) -> Floats:
        """Samples × groups. They are evener for one who is only partly known, or too typical to have a direction."""
        points: Floats = (scores - self.origin) @ self.axes
        sureness = known / self.variance
        if self.radius:
            sureness, points = sureness * np.linalg.norm(points, axis=1) / self.radius, on_sphere(points)
        logits = points @ self.centres.T - (self.centres**2).sum(axis=1) / 2 + self.log_shares
        return np.asarray(softmax(logits * sureness[:, None], axis=1) * self._in_any(points, known)[:, None])

    def _in_any(self, points: Floats, known: Floats) -> Floats:
        """The chance of being in some group, and not in a gap between them. It is never quite zero."""
        if self.cloud is None:
            return np.ones(len(points))
        points = points / np.maximum(known, 1e-6)[:, None]  # scores shrink to the mean with what is not known
        in_groups = logsumexp(self.log_shares - cdist(points, self.centres, "sqeuclidean") / 2, axis=1)
        in_cloud = -((points @ np.linalg.inv(self.cloud) * points).sum(axis=1) + np.linalg.slogdet(self.cloud)[1]) / 2
        return np.asarray(expit(known * (in_groups - in_cloud) - np.log(IN_NO_GROUP)).clip(1e-9))

    @property
    def contrasts(self) -> Floats:
        """The map from factor scores to what parts the groups."""
        return np.asarray(self.axes @ (self.centres - self.centres.mean(axis=0)).T)

    def take(self, groups: Ints) -> Centres:
        """Some of the groups, in that order."""
        return replace(self, centres=self.centres[groups], log_shares=self.log_shares[groups])


@dataclass(frozen=True, eq=False)
class Grouping:
    """It has centres, or else a reason."""

    centres: Centres | None
    metrics: dict[str, Any]
    reason: str = ""
    choice: pd.DataFrame | None = None
    """How each number of groups fared in the patient graph."""


def group(space: Space, k: int | None, most: int, rng: np.random.Generator) -> Grouping:
    """Groups with gaps between them, if they account for the cohort; otherwise those of the patient graph."""
    scores = space.complete - space.complete.mean(axis=0)
    first = min(k or 2, len(scores))
    counts = range(first, (first if k else max(first, min(most, len(scores) // PATIENTS_PER_GROUP))) + 1)
    natural, points = scores @ space.weighted(0.5), scores @ space.white
    lumpy = lumpiness(natural, space.by_direction, rng)
    metrics = {"lumpiness": round(lumpy, 2), "beyond_one_cloud": lumpy >= LUMPY, "separated": False}
    humps = (points @ np.linalg.pinv(space.white), points @ independent_axes(points))
    starts = [natural, points, *map(two_humped, humps)]
    found = mixtures(points, starts, range(counts.start, counts.stop + LOOK_AHEAD), rng)
    fewest = max(FEWEST_MEMBERS, SHARE_APART * len(scores))
    apart = sorted((n for n in counts if found[n].lies_apart(points, fewest)), key=lambda count: -found[count].gain)

    def likeliest(among: Iterable[int]) -> Grouping | None:
        for count in among:
            if (stability := recurrence(found[count], points, starts, rng)) >= RECURS:
                separated = {"beyond_one_cloud": True, "separated": True, "draw_agreement": round(stability, 3)}
                return Grouping(_of_mixture(space, found[count]), metrics | separated)
        return None

    least_gain = min(PLAIN_GAIN, PLAIN_GAIN_EACH * len(scores))
    plain = [n for n in apart if found[n].gap >= PLAIN_GAP and found[n].gain >= least_gain]
    if any(found[n].bridging(points) >= BRIDGED for n in plain):
        plain = []
    complete = [n for n in apart if is_complete(n, found)]
    if separated := likeliest(dict.fromkeys(complete + plain) if space.few_factors else complete):
        return separated
    graph = _of_graph(space, counts, bool(k), metrics, rng)
    return graph if graph.centres is not None or space.few_factors else likeliest(plain) or graph


def _of_mixture(space: Space, mixture: Mixture) -> Centres:
    between, log_shares = mixture.axes, np.log(mixture.membership.mean(axis=0))
    centres = Centres(space.complete.mean(axis=0), space.white @ between, mixture.centres @ between, log_shares)
    return replace(centres, cloud=between.T @ between)


def _of_graph(space: Space, counts: range, forced: bool, metrics: dict[str, Any], rng: np.random.Generator) -> Grouping:
    """The finest stable grouping, of those whose groups stand about as well apart as any."""
    if not forced and not metrics["beyond_one_cloud"]:
        return Grouping(None, metrics, ONE_CLOUD)
    found = consensus(space, counts[:MOST_SHADED], rng)
    least = max(FEWEST_MEMBERS / len(space.complete), LEAST_SHARE)
    allowed = [each for each in found.values() if forced or (each.stability >= STABLE and each.smallest >= least)]
    choice = pd.DataFrame(
        [(k, each.stability, each.silhouette, each.smallest) for k, each in found.items()],
        columns=["k", "agreement", "silhouette", "smallest_share"],
    ).round(3)
    clearest = max((each.silhouette for each in allowed), default=0)
    best = next((each for each in reversed(allowed) if each.silhouette >= clearest - AS_CLEAR * abs(clearest)), None)
    if best is None or len(best.centres) < 2:
        return Grouping(None, metrics, UNSTABLE, choice)
    origin, axes = space.complete.mean(axis=0), axes_of(space)
    radius = float(np.linalg.norm((space.complete - origin) @ axes, axis=1).mean()) if space.by_direction else 0.0
    centres = Centres(origin, axes, best.centres, np.zeros(len(best.centres)), radius)
    if space.few_factors and _is_one_hump(space.complete, centres):
        metrics = metrics | {"beyond_one_cloud": False}
        if not forced:
            return Grouping(None, metrics, ONE_CLOUD, choice)
    metrics = metrics | {"draw_agreement": round(best.stability, 3)}
    return Grouping(_tempered(centres, space.complete, best.stability), metrics, choice=choice)


def _is_one_hump(scores: Floats, centres: Centres) -> bool:
    """A few skewed or curved gradients are not a normal cloud, and can be cut in the same places in every draw."""
    points = (scores - centres.origin) @ centres.axes
    labels = np.unique(centres.chances(scores, np.ones(len(scores))).argmax(axis=1), return_inverse=True)[1]
    return not labels.any() or least_lead(points, labels, centres_of(points, labels)) < TWO_HUMPS


def _tempered(centres: Centres, scores: Floats, stability: float) -> Centres:
    """With the variance at which mean confidence is the share of patients who keep their group from draw to draw.

    If a share p of them do so among k groups, two draws agree at about ((pk − 1) / (k − 1))², or `stability`².
    """
    k, known = len(centres.centres), np.ones(len(scores))
    kept = (1 + (k - 1) * stability) / k
    tried = [replace(centres, variance=each * centres.centres.var(axis=0).sum()) for each in VARIANCES]
    return min(tried, key=lambda each: abs(each.chances(scores, known).max(axis=1).mean() - kept))

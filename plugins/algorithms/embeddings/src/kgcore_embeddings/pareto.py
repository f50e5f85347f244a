"""Biomarkers from an embedding: near one outcome node and far from the other."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.spatial.distance import cdist

from kgcore import Context, Floats, Graph, InputError, Ints, Result, Settings, Signature, Task

OUTCOMES = ["outcome:good", "outcome:bad"]


class Params(Settings):
    metric: Literal["cosine", "euclidean"] = "cosine"
    """The distance between vectors. Euclidean distances are taken as they are."""
    shrinkage: float = Field(0.25, ge=0)
    """A rare marker's direction is mostly noise. For one in a share s of patients, cosines count √(s / (s + this))."""
    fronts: int = Field(3, ge=1)
    """How many fronts to propose. The second is the front of what is left without the first, and so on."""
    partners: int = Field(25, ge=0)
    """For each outcome, how many of the markers that lean most towards it are paired. 0 proposes no pairs."""
    min_patients: int = Field(10, ge=1)
    """The fewest patients with a marker or pair, and the fewest without."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    embedding, markers = context.previous.embedding, context.source.markers
    if embedding is None:
        raise InputError("pareto needs an embedding. Put a [[step]] such as deepwalk before it.")
    ends = embedding.reindex(OUTCOMES).fillna(0).to_numpy(float)
    if markers is None or not ends.any(axis=1).all():
        return Result()
    vectors = embedding.reindex(markers.index).fillna(0).to_numpy(float)
    present, measured = markers.evaluate(context.source)
    size = present.sum(axis=0)
    usable = np.flatnonzero(
        vectors.any(axis=1) & (np.minimum(size, measured.sum(axis=0) - size) >= params.min_patients)
    )
    if not len(usable):
        return Result()
    # Most methods give all vectors a large common part, which would make every angle small.
    centre = np.average(vectors[usable], axis=0, weights=size[usable])
    vectors, ends = vectors - centre, ends - centre
    rows = []
    for outcome, near_and_far in zip(OUTCOMES, (ends, ends[::-1]), strict=True):
        lean = np.diff(_distances(vectors[usable], near_and_far, size[usable] / len(present), params))[:, 0]
        pool = np.sort(usable[np.argsort(-lean, kind="stable")[: min(params.partners, (lean > 0).sum())]])
        pairs = pool[np.column_stack(np.triu_indices(len(pool), 1))]
        together = present[:, pairs].all(axis=2).sum(axis=0)
        # A pair that holds all of one part's patients is that part.
        pairs = pairs[(together >= params.min_patients) & (together < size[pairs].min(axis=1))]
        for candidates in (usable[:, None], pairs):
            share = present[:, candidates].all(axis=2).mean(axis=0)
            near, far = _distances(vectors[candidates].mean(axis=1), near_and_far, share, params).T
            front = fronts(near, far, params.fronts)
            for i in np.flatnonzero((front > 0) & (near < far)):
                rows.append((Signature(markers.take(candidates[i])), outcome, front[i], near[i], far[i]))
    rows.sort(key=lambda row: (row[2], row[3] - row[4]))
    table = pd.DataFrame(
        [(signature.name, outcome.removeprefix("outcome:"), *rest) for signature, outcome, *rest in rows],
        columns=["signature", "outcome", "front", "distance", "distance_other"],
    )
    return Result(signatures=tuple(row[0] for row in rows), tables={"pareto": table})


def _distances(vectors: Floats, ends: Floats, share: Floats, params: Params) -> Floats:
    distances: Floats = cdist(vectors, ends, params.metric)
    if params.metric == "euclidean":
        return distances
    return 1 - (1 - distances) * np.sqrt(share / (share + params.shrinkage))[:, None]


def fronts(near: Floats, far: Floats, count: int) -> Ints:
    """Each point's front, from 1, when `near` should be small and `far` large; 0 beyond the first `count`."""
    points, point = np.unique(np.column_stack([near, -far]), axis=0, return_inverse=True)
    front, left = np.zeros(len(points), int), np.flatnonzero(np.isfinite(points).all(axis=1))
    for number in range(1, min(count, len(points)) + 1):
        second = points[left, 1]
        unbeaten = second < np.minimum.accumulate(np.append(np.inf, second))[:-1]
        front[left[unbeaten]], left = number, left[~unbeaten]
    return front[point.ravel()]

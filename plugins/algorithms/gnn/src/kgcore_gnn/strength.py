"""Continuous edge weights: how far inside a marker's range a value lies."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from kgcore import Floats, Markers, Task

LEVELS = (np.arange(50) + 0.5) / 50
SCORES = ndtri(LEVELS)


def quantiles(markers: Markers, task: Task) -> Floats:
    """Markers × levels: the training quantiles of each marker's feature, or NaN if that is not a number."""
    numbers = task.select(column.name for column in task.columns if column.kind == "numeric")
    features, own = np.unique(markers.features, return_inverse=True)
    rising = pd.DataFrame(np.sort(numbers.matrix(features), axis=0))  # one sort is quicker than fifty partitions
    return np.asarray(rising.quantile(LEVELS, numeric_only=True).to_numpy().T[own])


def strength(markers: Markers, knots: Floats, task: Task) -> Floats:
    """Samples × markers: the distance to the marker's nearest cut-off, in normal scores; 1 for a level or mutation.

    The weight falls to zero at the cut-off from either side, so nothing jumps there, and normal scores keep a skewed
    value, such as a mutation count, from drowning the rest.
    """
    values = task.matrix(markers.features)
    cohort = np.full(len(task), -1) if task.cohort is None else pd.Index(markers.cohorts).get_indexer(task.cohort)
    weights = np.ones(values.shape)
    for j in np.flatnonzero(~np.isnan(knots[:, 0])):
        distinct, place = np.unique(knots[j], return_inverse=True)
        scores = np.bincount(place, SCORES) / np.bincount(place)
        bounds = np.stack([markers.low[cohort, j], markers.high[cohort, j]])
        distance = np.abs(np.interp(bounds, distinct, scores) - np.interp(values[:, j], distinct, scores))
        weights[:, j] = np.where(np.isfinite(bounds), distance, np.inf).min(axis=0)
    return np.nan_to_num(weights, nan=0.0, posinf=1.0)

"""A random forest for survival or a label.

Trees split on observed less expected events: for a label that is the Gini criterion, and for survival the log-rank
score. Expected events carry the strata and delayed entry, so the trees need to know of neither.
"""

from functools import partial

import numpy as np
from pydantic import Field
from scipy import sparse

from kgcore import Context, Floats, Graph, Ints, Result, Task

from . import trees
from .predictor import CutoffParams, Fitted, State, Training, predict, train

IN_BAG = 0.632
MOST_IN_BAG = 4000
"""In a large cohort each tree sees about this many samples, which bounds the time and the size of the saved model."""


class Params(CutoffParams):
    trees: int = Field(300, ge=1, le=100_000)
    """How many trees."""
    min_leaf: int | None = Field(None, ge=1)
    """The fewest samples in a leaf; by default 5 for survival and 2 for a label, and more in a large cohort."""
    features_per_split: int | None = Field(None, ge=1)
    """How many features each split chooses from; by default the square root of their number."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    return train(fit, score, task, params, context)


def fit(data: Training, params: Params, chance: Floats | None = None) -> Fitted:
    """`chance` is how often each feature is tried, relative to the others."""
    (samples, features), rng = data.x.shape, data.context.rng
    event = data.likelihood.event.astype(float)
    exposure = event - data.residuals if data.survival else np.ones(samples)
    patient = np.unique(data.task.patients, return_inverse=True)[1]
    thinning = 1 + samples // 20_000
    edges = _edges(data.x[::thinning])
    bins = trees.binned(data.x, edges)
    share = min(IN_BAG, MOST_IN_BAG / samples)
    min_leaf = params.min_leaf or max(min(5, 1 + samples // 20) if data.survival else 2, int(share * samples) // 200)
    carriers = sparse.csr_array(bins)
    carried = np.diff(carriers.indptr)
    usable = np.minimum(carried, samples - carried * (bins.max(axis=1) == 1)) >= min_leaf
    usable |= not usable.any()
    tries = min(params.features_per_split or int(np.ceil(np.sqrt(usable.sum()))), 4 * features)
    chance = np.ones(features) if chance is None else chance
    pool = np.repeat(np.arange(features), usable * (chance / chance.min()).round().astype(int))
    listed = (carriers.indptr.astype(np.int64), carriers.indices.astype(np.uint32))
    grown: list[tuple[Ints, Floats]] = []
    importance, out_of_bag, times_out = np.zeros(features), np.zeros((samples, 2)), np.zeros(samples)
    for _ in range(params.trees):
        in_bag = (rng.permutation(patient.max() + 1) < np.ceil(share * (patient.max() + 1)))[patient]
        rows = np.flatnonzero(in_bag).astype(np.uint32)
        tree = trees.grow(bins, listed, rows, event, exposure, pool, tries, min_leaf, data.seed())
        left_out = np.flatnonzero(~in_bag)[len(grown) % thinning :: thinning]
        times_out[left_out] += 1
        trees.credit(bins, left_out, *tree, data.residuals, out_of_bag, importance)
        grown.append(tree)
    state = {
        "edges": edges,
        "splits": np.concatenate([splits for splits, _ in grown]),
        "means": np.concatenate([means for _, means in grown]),
        "roots": np.cumsum([0, *(len(splits) for splits, _ in grown[:-1])]),
        "rate": float(event.sum() / exposure.sum()) if exposure.any() else 1.0,
        "survival": data.survival,
    }
    held_out = _link(state, out_of_bag / np.maximum(times_out, 1)[:, None])
    return Fitted(state, importance / max(times_out.sum(), 1), held_out)


def score(state: State, x: Floats) -> Floats:
    return _link(state, trees.average(trees.binned(x, state["edges"]), state["splits"], state["means"], state["roots"]))


apply = partial(predict, score)


def _link(state: State, means: Floats) -> Floats:
    """From a sample's leaves' mean events and exposure. One hundredth of an average patient keeps it finite."""
    rate = (means[:, 0] + 0.01 * state["rate"]) / (means[:, 1] + 0.01)
    return np.log(rate if state["survival"] else rate / (1 - rate))


def _edges(x: Floats) -> Floats:
    """Features × cut-points: half-way between neighbouring values, at even quantiles; unused places are infinite."""
    ordered = np.sort(x, axis=0)
    below: Ints = np.linspace(0, len(x) - 1, trees.BINS).astype(int)
    low, high = ordered[below[:-1]], ordered[below[1:]]
    return np.ascontiguousarray(np.sort(np.where(low < high, (low + high) / 2, np.inf), axis=0).T)

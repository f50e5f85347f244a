"""A random forest.

Trees split on observed less expected: for two classes that is the Gini criterion, for a time to an event the log-rank
score, and for a value the sum of squares. Expected events carry the strata and delayed entry, so the trees need to know
of neither.
"""

from functools import partial

import numpy as np
from pydantic import Field
from scipy import sparse
from scipy.special import logit

from kgcore import Context, Floats, Graph, Ints, Result, Task

from . import trees
from .predictor import CutoffParams, predict, train
from .saved import State, link_of
from .training import Fitted, Training

IN_BAG = 0.632
"""The share of patients that a bootstrap would hold. They are drawn without replacement."""
MOST_IN_BAG = 4000
"""In a large cohort each tree sees about this many samples, which bounds the time and the size of the saved model."""
MOST_OUT_OF_BAG = 20_000
"""And is judged on about this many, which also set the cut-points."""
CLASS_LEAF, LEAF = 2, 5
"""The fewest samples in a leaf, for two classes and for any other outcome, whose single values are noisier."""
MOST_LEAVES, FEWEST_LEAVES = 200, 20
"""Leaves grow or shrink so that a tree has room for about so many."""
PRIOR_PATIENTS = 0.01
"""So much of an average patient is added to each sample's leaves, which keeps a logarithm finite."""


class Params(CutoffParams):
    """The trees' number and size."""

    trees: int = Field(300, ge=1, le=100_000)
    """How many trees."""
    min_leaf: int | None = Field(None, ge=1)
    """The fewest samples in a leaf; by default 5, or 2 for a label, and more in a large cohort."""
    features_per_split: int | None = Field(None, ge=1)
    """How many features each split chooses from; by default the square root of their number."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    """Predictions, and each feature's out-of-bag gain."""
    return train(fit, score, task, params, context)


def fit(data: Training, params: Params, chance: Floats | None = None) -> Fitted:
    """`chance` is how often each feature is tried, relative to the others."""
    samples, features = data.x.shape
    observed = _within_strata(data)
    exposure = observed - data.residuals if data.link.relative else np.ones(samples)
    patients, patient = np.unique(data.task.patients, return_inverse=True)
    thinning, share = 1 + samples // MOST_OUT_OF_BAG, min(IN_BAG, MOST_IN_BAG / samples)
    edges = trees.edges_of(data.x[::thinning])
    bins = trees.binned(data.x, edges)
    carriers = sparse.csr_array(bins)
    listed = (carriers.indptr.astype(np.int64), carriers.indices.astype(np.uint32))
    min_leaf = params.min_leaf or _default_leaf(data, int(share * samples))
    usable = _splittable(bins, np.diff(carriers.indptr), min_leaf)
    tries = min(params.features_per_split or int(np.ceil(np.sqrt(len(usable)))), 4 * features)
    pool = usable if chance is None else np.repeat(usable, (chance / chance.min()).round().astype(int)[usable])
    grown: list[tuple[Ints, Floats]] = []
    importance, out_of_bag, times_out = np.zeros(features), np.zeros((samples, 2)), np.zeros(samples)
    for number in range(params.trees):
        in_bag = (data.context.rng.permutation(len(patients)) < np.ceil(share * len(patients)))[patient]
        rows = np.flatnonzero(in_bag).astype(np.uint32)
        tree = trees.grow(bins, listed, rows, observed, exposure, pool, tries, min_leaf, data.seed())
        left_out = np.flatnonzero(~in_bag)[number % thinning :: thinning]
        times_out[left_out] += 1
        trees.credit(bins, left_out, *tree, data.residuals, out_of_bag, importance)
        grown.append(tree)
    state = {
        "edges": edges,
        "splits": np.concatenate([splits for splits, _ in grown]),
        "means": np.concatenate([means for _, means in grown]),
        "roots": np.cumsum([0, *(len(splits) for splits, _ in grown[:-1])]),
        "rate": float(observed.sum() / exposure.sum()) if exposure.any() else 1.0,
        "link": data.link,
    }
    held_out = _from_leaves(state, out_of_bag / np.maximum(times_out, 1)[:, None])
    return Fitted(state, importance / max(times_out.sum(), 1), held_out)


def score(state: State, x: Floats) -> Floats:
    """From the mean over the trees."""
    bins = trees.binned(x, state["edges"])
    return _from_leaves(state, trees.average(bins, state["splits"], state["means"], state["roots"]))


apply = partial(predict, score)


def _within_strata(data: Training) -> Floats:
    """What is split on. A label or a value loses its stratum's baseline, as an event does through its exposure."""
    likelihood = data.likelihood
    if data.link.relative or not data.blocks.any():
        return likelihood.observed
    residuals = likelihood.derivatives(np.full(len(data.x), likelihood.intercept))[0]
    if not data.two_classes:
        return residuals
    share = likelihood.observed.mean()
    reach = np.maximum(-residuals / share, residuals / (1 - share)).max()  # chances must stay between 0 and 1
    return np.asarray(share + residuals / max(reach, 1)).clip(0, 1)


def _from_leaves(state: State, means: Floats) -> Floats:
    """Scores, from the mean observed value and the mean exposure of each sample's leaves."""
    rate = (means[:, 0] + PRIOR_PATIENTS * state["rate"]) / (means[:, 1] + PRIOR_PATIENTS)
    to_score = {"log": np.log, "logit": logit, "identity": np.asarray}[link_of(state).name]
    return np.asarray(to_score(rate))


def _default_leaf(data: Training, in_bag: int) -> int:
    usual = CLASS_LEAF if data.two_classes else min(LEAF, 1 + len(data.x) // FEWEST_LEAVES)
    return max(usual, in_bag // MOST_LEAVES)


def _splittable(bins: Ints, carriers: Ints, min_leaf: int) -> Ints:
    """The features that can fill two leaves, given how many samples lie above each one's first bin; or else all."""
    samples, binary = bins.shape[1], bins.max(axis=1) == 1
    smaller_side = np.where(binary, np.minimum(carriers, samples - carriers), carriers)
    enough = smaller_side >= min_leaf
    return np.flatnonzero(enough) if enough.any() else np.arange(len(bins))

"""What a trained network relies on, as node scores and as signatures for the assessors to test."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
import torch
from scipy.optimize import minimize
from scipy.special import expit

from kgcore import Floats, Signature, Task

from .batch import Batch
from .network import Tensors, forward

MASK_STEPS = 12
MASK_COST = 0.5
"""Of keeping everything, against 1 for losing all of the outputs' variance."""
SINGLES, PAIRED = 20, 6
"""Proposals are the best features' markers, and the pairs among the very best."""


def explainer(layer: str, trained: Mapping[str, Floats], batch: Batch, graph: Tensors) -> pd.Series:
    """GNNExplainer (Ying et al. 2019) with one feature mask for the whole cohort: the least that keeps the outputs.

    Its penalty is the squared mask: the size and entropy penalties of the paper push it to 0 or 1, and lose the ranks.
    """
    names, weights = np.unique(batch.input_names), graph.place(trained)
    wanted = forward(layer, weights, graph)[0]

    def loss(point: Floats) -> tuple[float, Floats]:
        logits = wanted.new_tensor(point).requires_grad_()
        mask = logits.sigmoid()
        outputs = forward(layer, {**weights, "input": weights["input"] * mask[graph.owner, None]}, graph)[0]
        change = (outputs - wanted).var() / wanted.var().clamp(min=1e-12)
        total = (change + MASK_COST * mask.square().mean()) * len(names)
        return total.item(), torch.autograd.grad(total, logits)[0].double().cpu().numpy()

    # SciPy's, since the first use of any of torch's optimisers takes seconds.
    found = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", options={"maxfun": MASK_STEPS})
    used = np.isin(names, batch.input_names[trained["input"].any(axis=1)])
    return pd.Series(expit(found.x), pd.Index(names, dtype=object)).where(used, 0.0)


def attention(layer: str, trained: Mapping[str, Floats], batch: Batch, graph: Tensors) -> pd.Series:
    """The weighted attention that the last layer pays each node from the samples' own nodes, per sample."""
    coefficients = forward(layer, graph.place(trained), graph)[1].mean(dim=(1, 2)).cpu().numpy()
    source, target = graph.source.cpu().numpy(), graph.target.cpu().numpy()
    paid = np.bincount(source, coefficients * batch.readout.mean(axis=0)[target] * (source != target))
    return pd.Series(paid).groupby(batch.node_names.astype(object)).sum()


def by_feature(scores: pd.Series, task: Task) -> pd.Series:
    """Each feature's best score, as a marker, a mutated gene or itself, from the highest."""
    feature = {column.gene: column.name for column in task.columns if column.modality == "mutation"}
    feature.update(zip(task.names, task.names, strict=True))
    if task.markers is not None:
        feature.update(zip(task.markers.index, task.markers.features.tolist(), strict=True))
    return scores.groupby(scores.index.map(feature)).max().sort_values(ascending=False, kind="stable")


def signatures(ranked: pd.Index, outputs: Floats, source: Task) -> tuple[Signature, ...]:
    """For each of the best features, the run's marker whose carriers the network scores highest; then their pairs."""
    assert source.markers is not None
    markers = source.markers.take(np.isin(source.markers.features, ranked[:SINGLES].to_numpy(str)))
    present = markers.evaluate(source)[0]
    lift = pd.Series((outputs - outputs.mean()) @ present, markers.index).groupby(markers.features).idxmax()
    best = lift.reindex(ranked).dropna().tolist()
    pairs = (sorted(pair, key=markers.index.get_loc) for pair in combinations(best[:PAIRED], 2))
    return (*(markers.signature(name) for name in best), *(markers.signature(*pair) for pair in pairs))

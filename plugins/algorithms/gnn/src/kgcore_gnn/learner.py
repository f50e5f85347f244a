"""`gcn`, `gat` and `gatv2`: tune, train, explain and predict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.special import expit

from kgcore import Context, Draw, Encoder, Floats, Graph, InputError, Result, Strings, Task, patient_nodes

from . import attribution, patient_graph, sample_graphs
from .backends import choose_device
from .batch import Batch
from .losses import Loss, loss_on
from .network import Tensors, forward, initial_weights, repeatable
from .params import GAT, GCN
from .training import Trained, train
from .tuning import tune

STOPPING_FOLDS = 5
"""Early stopping holds back one of these."""


@dataclass(frozen=True, eq=False)
class Split:
    """The graph as it is read when only some of the training patients' outcomes are used."""

    layout: dict[str, Any]
    batch: Batch
    tensors: Tensors
    loss: Loss
    held_back: Loss | None


def run(graph: Graph, task: Task, params: GCN, context: Context) -> Result:
    assert task.outcome is not None
    device, seed = choose_device(params.device, params.backend), context.rng.integers(2**32)

    def split(draw: Draw) -> Split:
        """Features are screened without the held-back patients, whose loss would otherwise flatter."""
        layout, batch = _lay_out(graph, task, _screen(task.take(draw.rows), params.features), params)
        held_back = None if draw.test is None else loss_on(task, draw.test, device)
        tensors = Tensors.of(batch, params.backend, device)
        return Split(layout, batch, tensors, loss_on(task, draw.rows, device), held_back)

    def folds(count: int) -> Iterator[Split]:
        return map(split, context.draws("folds", task, min(count, len(np.unique(task.patients)))))

    def fit(part: Split, chosen: GCN, epochs: int | None = None) -> Trained:
        start = initial_weights(part.batch.inputs.shape[1], chosen, np.random.default_rng(seed))
        start["bias"] += _base_rate(task)
        return train(part.tensors, start, chosen, epochs or chosen.epochs, part.loss, part.held_back)

    with repeatable(device):
        tuned = {}
        if params.trials:
            parts = list(folds(params.tuning_folds))
            tuned = tune(params, lambda trial: sum(fit(part, trial).best_loss for part in parts), context.rng)
            params = params.model_copy(update=tuned)
        epochs = fit(next(folds(STOPPING_FOLDS)), params).best_epoch if params.patience else params.epochs
        whole = split(Draw(np.arange(len(task))))
        weights, batch = fit(whole, params, epochs).weights, whole.batch
        attends = isinstance(params, GAT) and params.attribution == "attention"
        explain = attribution.attention if attends else attribution.explainer
        scores = explain(params.layer, weights, batch, whole.tensors)
    outputs = _outputs(params.layer, weights, batch)
    label = task.outcome.kind == "label"
    if not label:  # the Cox loss leaves the level free, and the folds' risks are compared with one another
        weights["bias"], outputs = weights["bias"] - outputs.mean(), outputs - outputs.mean()
    predictions = expit(outputs) if label else outputs
    importance = attribution.by_feature(scores, task)
    note = f"Only the {params.features} of {len(task.columns)} features that follow the outcome most closely were read."
    return Result(
        predictions=pd.Series(predictions),
        cutoff=_youden(predictions, task) if label else None,
        scores=scores,
        signatures=attribution.signatures(importance.index[importance > 0], outputs, context.source),
        metrics={"epochs": epochs, "device": device, **({"tuned": tuned} if tuned else {})},
        tables={"importance": importance.rename_axis("feature").reset_index(name="importance")},
        notes=(note,) if len(task.columns) > params.features else (),
        state={"layer": params.layer, "label": label, "weights": weights, "layout": whole.layout},
    )


def apply(state: Mapping[str, Any], task: Task, context: Context) -> Result:
    layout, graph = state["layout"], context.previous.graph
    if "patients" in layout:
        batch = patient_graph.batch(layout, task)
    elif graph is not None and graph.membership is not None:
        batch = sample_graphs.batch(layout, graph.membership)
    else:
        raise InputError(f"{state['layer']}: the graph's builder has no `apply` that gives new samples' membership.")
    outputs = _outputs(state["layer"], state["weights"], batch)
    return Result(predictions=pd.Series(expit(outputs) if state["label"] else outputs))


def _lay_out(graph: Graph, task: Task, features: Strings, params: GCN) -> tuple[dict[str, Any], Batch]:
    if graph.index.isin(patient_nodes(task.samples)).any():
        layout = patient_graph.fit(graph, task, features)
        batch = patient_graph.training_batch(layout)
    elif graph.membership is not None:
        layout = sample_graphs.fit(graph, task, features, params.neighbours)
        batch = sample_graphs.batch(layout, graph.membership)
    else:
        raise InputError(
            f"{params.layer} needs a graph that holds the patients: patient-feature, similarity, or "
            "expression-clusters without by_class, whose per-class trees cannot place a sample of unknown class."
        )
    if not batch.inputs.nnz:
        raise InputError(f"{params.layer} has nothing to learn from: no feature varies between the patients.")
    return layout, batch


def _screen(task: Task, count: int) -> Strings:
    """The features with the largest correlation with the outcome's residuals."""
    assert task.outcome is not None
    if len(task.columns) <= count:
        return task.names.to_numpy(str)
    encoder = Encoder.fit(task)
    values = encoder.transform(task)
    correlation = np.abs(task.outcome.residuals(task.strata) @ values) / np.linalg.norm(values, axis=0)
    return np.asarray(pd.unique(encoder.features[np.argsort(-correlation, kind="stable")])[:count], str)


def _base_rate(task: Task) -> float:
    assert task.outcome is not None
    events = task.outcome.event.sum()
    return float(np.log((events + 0.5) / (len(task) - events + 0.5)))


def _outputs(layer: str, weights: Mapping[str, Floats], batch: Batch) -> Floats:
    """On the CPU, with PyG and in double precision, so that a saved model scores alike wherever it was trained."""
    with repeatable("cpu"):
        tensors = Tensors.of(batch, "pyg", dtype=torch.float64)
        return np.asarray(forward(layer, tensors.place(weights), tensors)[0])


def _youden(probability: Floats, task: Task) -> float | None:
    """Midway across the gap that best divides the training classes."""
    assert task.outcome is not None
    distinct, place = np.unique(probability, return_inverse=True)
    index = np.cumsum(np.bincount(place, -task.outcome.residuals()))[:-1]
    return float(distinct[index.argmax() :][:2].mean()) if len(index) else None

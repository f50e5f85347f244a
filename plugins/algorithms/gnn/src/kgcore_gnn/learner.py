"""`gcn`, `gat` and `gatv2`: tune, train, explain and predict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from kgcore import (
    Context,
    Draw,
    Encoder,
    Floats,
    Graph,
    InputError,
    Likelihood,
    Link,
    Result,
    Strings,
    Task,
    patient_nodes,
)

from . import attribution, patient_graph, sample_graphs
from .backends import choose_device
from .batch import Batch
from .losses import Loss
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


@dataclass(frozen=True, eq=False)
class Trainer:
    """Trains networks on one task's graph, all from the same random start."""

    graph: Graph
    task: Task
    likelihood: Likelihood
    device: str
    seed: int

    def split(self, draw: Draw, params: GCN) -> Split:
        """Features are screened without the held-back patients, whose loss would otherwise flatter."""
        task, link = self.task, self.likelihood.link
        layout, batch = _lay_out(self.graph, task, _screen(task.take(draw.rows), params.features), params)
        held_back = None if draw.test is None else Loss.on(task, draw.test, link)
        tensors = Tensors.of(batch, params.backend, self.device)
        return Split(layout, batch, tensors, Loss.on(task, draw.rows, link), held_back)

    def folds(self, count: int, params: GCN, context: Context) -> Iterator[Split]:
        """Inner folds of whole patients, each laid out only when it is asked for."""
        draws = context.draws("folds", self.task, min(count, len(np.unique(self.task.patients))))
        return (self.split(draw, params) for draw in draws)

    def fit(self, split: Split, params: GCN, epochs: int) -> Trained:
        """The output starts at what suits the average patient."""
        start = initial_weights(split.batch.inputs.shape[1], params, np.random.default_rng(self.seed))
        start["bias"] += self.likelihood.intercept
        return train(split.tensors, start, params, epochs, split.loss, split.held_back)


def run(graph: Graph, task: Task, params: GCN, context: Context) -> Result:
    """Predictions, each node's attribution, and the best features' markers as proposals."""
    assert task.outcome is not None
    device, likelihood = choose_device(params.device, params.backend), task.outcome.likelihood(task.blocks)
    trainer = Trainer(graph, task, likelihood, device, int(context.rng.integers(2**32)))
    with repeatable(device):
        tuned = _tuned(trainer, params, context) if params.trials else {}
        params = params.model_copy(update=tuned)
        epochs = params.epochs
        if params.patience:
            epochs = trainer.fit(next(trainer.folds(STOPPING_FOLDS, params, context)), params, epochs).best_epoch
        whole = trainer.split(Draw(np.arange(len(task))), params)
        weights = trainer.fit(whole, params, epochs).weights
        attends = isinstance(params, GAT) and params.attribution == "attention"
        explain = attribution.attention if attends else attribution.explainer
        scores = explain(params.layer, weights, whole.batch, whole.tensors)
    outputs, link = _outputs(params.layer, weights, whole.batch), likelihood.link
    if link.relative:  # the loss leaves the level free, and the folds' risks are compared with one another
        weights["bias"], outputs = weights["bias"] - outputs.mean(), outputs - outputs.mean()
    predictions = link.prediction(outputs)
    importance = attribution.by_feature(scores, task)
    note = f"Only the {params.features} of {len(task.columns)} features that follow the outcome most closely were read."
    return Result(
        predictions=pd.Series(predictions),
        cutoff=_youden(predictions, task) if link.name == "logit" else None,
        scores=scores,
        signatures=attribution.signatures(importance.index[importance > 0], outputs, context.source),
        metrics={"epochs": epochs, "device": device, **({"tuned": tuned} if tuned else {})},
        tables={"importance": importance.rename_axis("feature").reset_index(name="importance")},
        notes=(note,) if len(task.columns) > params.features else (),
        state={"layer": params.layer, "link": link, "weights": weights, "layout": whole.layout},
    )


def apply(state: Mapping[str, Any], task: Task, context: Context) -> Result:
    """New patients' predictions, from their place in the training graph."""
    layout, graph = state["layout"], context.previous.graph
    if "patients" in layout:
        batch = patient_graph.batch(layout, task)
    elif graph is not None and graph.membership is not None:
        batch = sample_graphs.batch(layout, graph.membership)
    else:
        raise InputError(f"{state['layer']}: the graph's builder has no `apply` that gives new samples' membership.")
    outputs = _outputs(state["layer"], state["weights"], batch)
    return Result(predictions=pd.Series(_saved_link(state).prediction(outputs)))


def _saved_link(state: Mapping[str, Any]) -> Link:
    """Format 1 kept no link, only whether the outputs were log odds or log hazard ratios."""
    link: Link = state.get("link") or Link("logit" if state["label"] else "log")
    return link


def _tuned(trainer: Trainer, params: GCN, context: Context) -> dict[str, Any]:
    splits = list(trainer.folds(params.tuning_folds, params, context))

    def loss(trial: GCN) -> float:
        return sum(trainer.fit(split, trial, trial.epochs).best_loss for split in splits)

    return tune(params, loss, context.rng)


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
    correlation = np.abs(task.outcome.residuals(task.blocks) @ values) / np.linalg.norm(values, axis=0)
    return np.asarray(pd.unique(encoder.features[np.argsort(-correlation, kind="stable")])[:count], str)


def _outputs(layer: str, weights: Mapping[str, Floats], batch: Batch) -> Floats:
    """On the CPU and in double precision, so that a saved model scores alike wherever it was trained."""
    with repeatable("cpu"):
        tensors = Tensors.of(batch, "torch", dtype=torch.float64)
        return np.asarray(forward(layer, tensors.place(weights), tensors)[0])


def _youden(probability: Floats, task: Task) -> float | None:
    """Midway across the gap that best divides the training classes."""
    assert task.outcome is not None
    distinct, place = np.unique(probability, return_inverse=True)
    index = np.cumsum(np.bincount(place, -task.outcome.residuals()))[:-1]
    if not len(index):
        return None
    below = index.argmax()
    return float(distinct[below] + distinct[below + 1]) / 2

"""PRESSnet's baseline: scikit-learn's multilayer perceptron. For survival it predicts the event and ignores time."""

import warnings
from functools import partial

import numpy as np
from pydantic import Field, PositiveInt

from kgcore import Context, Floats, Graph, Ints, Result, Task

from .predictor import CutoffParams, Fitted, State, Training, predict, train


class Params(CutoffParams):
    layers: list[PositiveInt] = [100]
    """The width of each hidden layer."""
    epochs: int = Field(500, ge=1)
    """The most passes over the data."""
    learning_rate: float = Field(0.001, gt=0)
    """Adam's step size."""
    weight_decay: float = Field(0.0001, ge=0)
    """The L2 penalty."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    return train(fit, score, task, params, context)


def fit(data: Training, params: Params) -> Fitted:
    state, held_out = _network(data, np.arange(len(data.x)), params), None
    if data.survival:  # the network learns its training patients by heart, so their own risks give no useful cut-off
        held_out = np.concatenate([score(_network(data, rows, params), data.x[test]) for rows, test in data.folds(2)])
    sample = data.x[:: 1 + len(data.x) // 1000]
    gradient = np.ones((len(sample), 1))
    for weights, units in zip(state["weights"][:0:-1], _hidden(state, sample)[:0:-1], strict=True):
        gradient = gradient @ weights.T * (units > 0)
    importance = np.abs(gradient @ state["weights"][0].T).mean(axis=0) * data.x.std(axis=0)
    return Fitted(state, importance, held_out, {"risk_scale": "log odds of the event"} if data.survival else {})


def score(state: State, x: Floats) -> Floats:
    return np.asarray(_hidden(state, x)[-1] @ state["weights"][-1] + state["biases"][-1])[:, 0]


apply = partial(predict, score)


def _hidden(state: State, x: Floats) -> list[Floats]:
    """The input, and then each hidden layer's activations."""
    layers = [x]
    for weights, bias in zip(state["weights"][:-1], state["biases"], strict=False):
        layers.append(np.maximum(layers[-1] @ weights + bias, 0))
    return layers


def _network(data: Training, rows: Ints, params: Params) -> State:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    network = MLPClassifier(
        params.layers,
        alpha=params.weight_decay,
        learning_rate_init=params.learning_rate,
        max_iter=params.epochs,
        random_state=data.seed(),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(data.x[rows].astype(np.float32), data.likelihood.event[rows])
    return {"weights": network.coefs_, "biases": network.intercepts_}

"""A support vector machine: a classifier for two classes, and otherwise a regression on the outcome's residuals."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field, PositiveFloat

from kgcore import Context, Floats, Graph, Ints, Result, Task

from .blend import blend
from .predictor import CutoffParams, predict, train
from .saved import State
from .training import Fitted, Fold, Training

COSTS = (0.1, 1.0, 10.0)
BLOCK = 2000
"""The samples scored at once, which bounds the kernel's memory."""


class Params(CutoffParams):
    """The kernel and the cost."""

    kernel: Literal["rbf", "linear"] = "rbf"
    """The radial kernel's width is the features' total variance."""
    cost: PositiveFloat | Literal["auto"] = "auto"
    """The cost of a margin error. By default whichever of 0.1, 1 and 10 predicts inner folds best."""
    inner_folds: int = Field(5, ge=2, le=100)
    """How many folds choose the cost and turn margins into predictions."""
    max_samples: int = Field(3000, ge=10)
    """A larger cohort is subsampled, as the time grows with the square of its size."""


class _Trial(NamedTuple):
    """One cost's held-out scores, which are `slope` × margin + `shift`."""

    loss: float
    cost: float
    slope: float
    shift: float
    scores: Floats


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    """Predictions, and each feature's mean gradient."""
    return train(fit, score, task, params, context, most_samples=params.max_samples)


def fit(data: Training, params: Params) -> Fitted:
    """The machine at the best cost, with its margins put on the likelihood's scale."""
    state = {"kernel": params.kernel, "gamma": 1 / (float(data.x.var(axis=0).sum()) or 1.0), "support": data.x}
    gram, folds = _kernel(state, data.x), data.folds(params.inner_folds)
    costs = COSTS if params.cost == "auto" else [params.cost]
    best = min((_try(data, gram, folds, cost) for cost in costs), key=lambda trial: trial.loss)
    weights, intercept = _solve(data, gram, np.arange(len(gram)), best.cost)
    weights, intercept = best.slope * weights, best.slope * intercept + best.shift
    if params.kernel == "rbf":
        gradient = 2 * ((gram * weights) @ data.x - (gram @ weights)[:, None] * data.x)
    else:
        gradient = (weights @ data.x)[None]
    importance = state["gamma"] * np.abs(gradient).mean(axis=0) * data.x.std(axis=0)
    state.update(support=data.x[weights != 0], weights=weights[weights != 0], intercept=intercept)
    coefficients = state["gamma"] * gradient[0] if params.kernel == "linear" else None
    return Fitted(state, importance, best.scores, {"cost": best.cost, "samples_fitted": len(gram)}, coefficients)


def score(state: State, x: Floats) -> Floats:
    """The weighted sum of the kernel over the support vectors."""
    blocks = np.array_split(x, 1 + len(x) // BLOCK)
    return np.concatenate([_kernel(state, block) @ state["weights"] + state["intercept"] for block in blocks])


apply = partial(predict, score)


def _try(data: Training, gram: Floats, folds: list[Fold], cost: float) -> _Trial:
    margins = np.zeros(len(gram))
    for fold in folds:
        weights, intercept = _solve(data, gram, fold.rows, cost)
        margins[fold.test] = gram[fold.test] @ weights + intercept
    doubt = 1 / max(float(margins.std()), 1e-6)
    (slope,), _, shift = blend(data.likelihood, margins[:, None], 0.0, doubt, data.free[:, :0])
    scores = slope * margins + shift
    return _Trial(data.likelihood.loss(scores), cost, slope, shift, scores)


def _solve(data: Training, gram: Floats, rows: Ints, cost: float) -> tuple[Floats, float]:
    """From some rows, each sample's dual weight and the intercept."""
    from sklearn.svm import SVC, SVR

    if data.two_classes and (data.task.paired or not data.blocks.any()):  # a classifier knows no strata
        machine, target = SVC(kernel="precomputed", C=cost, class_weight="balanced"), data.likelihood.observed[rows]
    else:
        machine, target = SVR(kernel="precomputed", C=cost), data.residuals[rows]
    weights = np.zeros(len(gram))
    if np.ptp(target) == 0:
        return weights, 0.0
    machine.fit(gram[np.ix_(rows, rows)], target)
    weights[rows[machine.support_]] = machine.dual_coef_[0]
    return weights, float(machine.intercept_[0])


def _kernel(state: State, x: Floats) -> Floats:
    product = x @ state["support"].T
    if state["kernel"] == "linear":
        return np.asarray(state["gamma"] * product)
    return np.exp(state["gamma"] * (2 * product - (x**2).sum(axis=1)[:, None] - (state["support"] ** 2).sum(axis=1)))

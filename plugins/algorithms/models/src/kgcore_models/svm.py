"""A support vector machine: a classifier for a label, and a regression on martingale residuals for survival."""

from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field, PositiveFloat

from kgcore import Context, Floats, Graph, Ints, Result, Task

from .likelihood import blend
from .predictor import CutoffParams, Fitted, State, Training, predict, train

COSTS = (0.1, 1.0, 10.0)
BLOCK = 2000


class Params(CutoffParams):
    kernel: Literal["rbf", "linear"] = "rbf"
    """The radial kernel's width is the features' total variance."""
    cost: PositiveFloat | Literal["auto"] = "auto"
    """The cost of a margin error. By default whichever of 0.1, 1 and 10 predicts inner folds best."""
    inner_folds: int = Field(5, ge=2, le=100)
    """How many folds choose the cost and turn margins into probabilities or hazard ratios."""
    max_samples: int = Field(3000, ge=10)
    """A larger cohort is subsampled, as the time grows with the square of its size."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    return train(fit, score, task, params, context)


def fit(data: Training, params: Params) -> Fitted:
    from sklearn.svm import SVC, SVR

    data = data.at_most(params.max_samples)
    state = {"kernel": params.kernel, "gamma": 1 / (float(data.x.var(axis=0).sum()) or 1.0), "support": data.x}
    gram, target = _kernel(state, data.x), data.residuals if data.survival else data.likelihood.event

    def solve(rows: Ints, cost: float) -> tuple[Floats, float]:
        """Each sample's dual weight, and the intercept."""
        weights = np.zeros(len(gram))
        if len(np.unique(target[rows])) < 2:
            return weights, 0.0
        machine = SVR(kernel="precomputed", C=cost) if data.survival else SVC(kernel="precomputed", C=cost)
        machine.set_params(**({} if data.survival else {"class_weight": "balanced"}))
        machine.fit(gram[np.ix_(rows, rows)], target[rows])
        weights[rows[machine.support_]] = machine.dual_coef_[0]
        return weights, float(machine.intercept_[0])

    folds, trials = data.folds(params.inner_folds), []
    for cost in COSTS if params.cost == "auto" else [params.cost]:
        margins = np.zeros(len(gram))
        for rows, test in folds:
            weights, intercept = solve(rows, cost)
            margins[test] = gram[test] @ weights + intercept
        (slope,), shift = blend(data.likelihood, margins[:, None], 0.0, 1 / max(float(margins.std()), 1e-6))
        trials.append((data.likelihood.loss(slope * margins + shift), cost, slope, shift, margins))
    _, cost, slope, shift, margins = min(trials, key=lambda trial: trial[:2])
    weights, intercept = solve(np.arange(len(gram)), cost)
    weights *= slope
    gradient = (weights @ data.x)[None]
    if params.kernel == "rbf":
        gradient = 2 * ((gram * weights) @ data.x - (gram @ weights)[:, None] * data.x)
    importance = state["gamma"] * np.abs(gradient).mean(axis=0) * data.x.std(axis=0)
    state.update(support=data.x[weights != 0], weights=weights[weights != 0], intercept=slope * intercept + shift)
    return Fitted(state, importance, slope * margins + shift, {"cost": cost, "samples_fitted": len(gram)})


def score(state: State, x: Floats) -> Floats:
    blocks = np.array_split(x, 1 + len(x) // BLOCK)
    return np.concatenate([_kernel(state, block) @ state["weights"] + state["intercept"] for block in blocks])


apply = partial(predict, score)


def _kernel(state: State, x: Floats) -> Floats:
    product = x @ state["support"].T
    if state["kernel"] == "linear":
        return np.asarray(state["gamma"] * product)
    return np.exp(state["gamma"] * (2 * product - (x**2).sum(axis=1)[:, None] - (state["support"] ** 2).sum(axis=1)))

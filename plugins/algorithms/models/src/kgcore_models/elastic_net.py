"""Elastic-net regression by coordinate descent along a path of penalties (Friedman, Hastie and Tibshirani, 2010)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numba import njit
from pydantic import Field, NonNegativeFloat

from kgcore import Floats, Ints

from .likelihood import Likelihood, likelihood_of
from .predictor import CutoffParams, Fitted, State, Training

STEP = 0.8
"""Each penalty on the path is this share of the one before."""
STEPS = 40
PATIENCE = 4
"""The search ends after this many penalties in a row that predict no better."""


class NetParams(CutoffParams):
    penalty: NonNegativeFloat | Literal["auto"] = "auto"
    """The size of the penalty, as glmnet's lambda. By default the one that predicts inner folds best."""
    l1_ratio: float = Field(0.5, ge=0, le=1)
    """1 is the lasso, which keeps few features, and 0 is ridge regression, which keeps all."""
    inner_folds: int = Field(5, ge=2, le=100)
    """How many folds choose the penalty."""


@dataclass(frozen=True, eq=False)
class Path:
    """One regression. `columns` is features × samples, so that each feature is contiguous."""

    columns: Floats
    likelihood: Likelihood
    l1_ratio: float
    factor: Floats
    """How heavily each feature is penalised."""

    def solutions(self, penalties: Floats, tolerance: float) -> Iterator[tuple[Floats, float]]:
        """The coefficients and intercept at each penalty, each started from the one before."""
        features, samples = self.columns.shape
        beta, score = np.zeros(features), np.full(samples, self.likelihood.intercept)
        for penalty in penalties * samples:
            lasso, ridge = penalty * self.l1_ratio * self.factor, penalty * (1 - self.l1_ratio) * self.factor
            for _ in range(100):
                residual, weight = self.likelihood.derivatives(score)
                active = np.flatnonzero((beta != 0) | (np.abs(self.columns @ residual) > lasso))
                if _descend(self.columns, active, residual, weight, lasso, ridge, beta, score, tolerance) < tolerance:
                    break
            yield beta.copy(), float(score[0] - beta @ self.columns[:, 0])


def fit(data: Training, params: NetParams, factor: Floats | None = None) -> Fitted:
    factor = np.ones(data.x.shape[1]) if factor is None else factor
    path = Path(np.ascontiguousarray(data.x.T), data.likelihood, params.l1_ratio, factor)
    largest = np.abs(data.residuals @ data.x / factor).max() / len(data.x) / max(params.l1_ratio, 1e-3)
    penalties = largest * STEP ** np.arange(STEPS + 20 * (params.l1_ratio < 0.05))
    held_out = None
    if params.penalty == "auto":
        best, held_out = _choose(data, path, penalties, params.inner_folds)
        penalties = penalties[: best + 1]
    else:
        penalties = np.append(penalties[penalties > params.penalty][::3], params.penalty)
    *_, (beta, intercept) = path.solutions(penalties, 1e-5 if params.penalty == "auto" else 1e-10)
    beta[np.abs(beta) < 1e-9] = 0
    kept = np.flatnonzero(beta)
    table = pd.DataFrame({"term": data.encoder.names[kept], "coefficient": (beta / data.encoder.scale)[kept]})
    return Fitted(
        {"beta": beta, "intercept": 0.0 if data.survival else intercept},
        np.abs(beta) * data.x.std(axis=0),
        held_out,
        {"penalty": float(penalties[-1]), "terms": len(kept)},
        {"coefficients": table},
    )


def score(state: State, x: Floats) -> Floats:
    return np.asarray(x @ state["beta"] + state["intercept"])


def _choose(data: Training, whole: Path, penalties: Floats, count: int) -> tuple[int, Floats]:
    """The position of the best penalty, and the held-out scores there. The folds go down the path together.

    A fold's loss is that of everyone less that of its training patients, which suits small risk sets (Verweij and van
    Houwelingen, 1993).
    """
    folds = data.folds(count)
    paths = [
        Path(whole.columns.take(rows, axis=1), likelihood_of(data.task, rows), whole.l1_ratio, whole.factor)
        for rows, _ in folds
    ]
    best, least, best_scores = 0, np.inf, np.zeros(len(data.x))
    for position, solutions in enumerate(zip(*(path.solutions(penalties, 1e-4) for path in paths), strict=True)):
        loss, held_out = 0.0, np.zeros(len(data.x))
        for (rows, test), path, (beta, intercept) in zip(folds, paths, solutions, strict=True):
            scores = data.x @ beta + (0.0 if data.survival else intercept)
            loss += whole.likelihood.loss(scores) - path.likelihood.loss(scores[rows])
            held_out[test] = scores[test]
        if loss < least - 0.01:
            best, least, best_scores = position, loss, held_out
        elif position - best >= PATIENCE and loss > least + 0.01:
            break
    return best, best_scores


@njit(cache=True, fastmath=True)
def _descend(
    columns: Floats,
    active: Ints,
    residual: Floats,
    weight: Floats,
    lasso: Floats,
    ridge: Floats,
    beta: Floats,
    score: Floats,
    tolerance: float,
) -> float:
    """Minimise the penalised quadratic approximation in place. Returns the first sweep's largest gain per sample."""
    samples, first = len(score), 0.0
    for sweep in range(30):
        total, mass = 0.0, 1e-9
        for i in range(samples):
            total += residual[i]
            mass += weight[i]
        shift = min(max(total / mass, -1.0), 1.0)
        for i in range(samples):
            score[i] += shift
            residual[i] -= shift * weight[i]
        largest = mass * shift**2
        for j in active:
            column, slope, curvature = columns[j], 0.0, 1e-9
            for i in range(samples):
                slope += column[i] * residual[i]
                curvature += column[i] * column[i] * weight[i]
            pull = slope + curvature * beta[j]
            change = (max(pull - lasso[j], 0.0) + min(pull + lasso[j], 0.0)) / (curvature + ridge[j]) - beta[j]
            if change != 0:
                change = min(max(change, -1.0), 1.0)  # the approximation holds only nearby
                beta[j] += change
                for i in range(samples):
                    score[i] += change * column[i]
                    residual[i] -= change * column[i] * weight[i]
                largest = max(largest, (curvature + ridge[j]) * change**2)
        if sweep == 0:
            first = largest / samples
        if largest / samples < max(tolerance, first / 100):
            break
    return first

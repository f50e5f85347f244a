"""Gradient-boosted trees from XGBoost, on the same likelihoods as the regressions, so with strata and delayed entry."""

from functools import partial
from typing import Any

import numpy as np
import xgboost

from kgcore import Context, Floats, Graph, Ints, Result, Task

from .boosting_params import Params
from .likelihood import likelihood_of
from .predictor import Fitted, State, Training, predict, train

PATIENCE = 20


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    return train(fit, score, task, params, context)


def fit(data: Training, params: Params) -> Fitted:
    rounds, held_out = _choose_rounds(data, params)
    whole = _Boosting(data, np.arange(len(data.x)), params)
    for _ in range(rounds):
        whole.step()
    importance = np.zeros(data.x.shape[1])
    for name, gain in whole.booster.get_score(importance_type="total_gain").items():
        importance[int(name[1:])] = gain
    centre = float(whole.scores.mean()) if data.survival else 0.0
    state = {"booster": np.frombuffer(whole.booster.save_raw("ubj"), np.uint8), "shift": whole.intercept - centre}
    return Fitted(state, importance, held_out - held_out.mean() * data.survival, {"rounds": rounds})


def score(state: State, x: Floats) -> Floats:
    booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(state["booster"]))
    return np.asarray(booster.inplace_predict(x, predict_type="margin"), float) + state["shift"]


apply = partial(predict, score)


class _Boosting:
    """A booster that learns from some rows, one tree at a time, and scores them all."""

    def __init__(self, data: Training, rows: Ints, params: Params) -> None:
        self.rows, self.likelihood = rows, likelihood_of(data.task, rows)
        self.training, self.everyone = xgboost.DMatrix(data.x[rows], nthread=1), xgboost.DMatrix(data.x, nthread=1)
        settings: dict[str, Any] = {
            "eta": params.learning_rate,
            "max_depth": params.depth,
            "subsample": params.subsample,
            "colsample_bytree": params.feature_share,
            "min_child_weight": min(2.0, len(rows) / 50),
            "max_bin": 32,
            "base_score": 0.0,
            "nthread": 1,
            "seed": data.seed(),
            "seed_per_iteration": True,
        }
        self.booster = xgboost.Booster(settings, [self.training, self.everyone])
        self.intercept, self.rounds = self.likelihood.intercept, 0
        self.scores = np.full(len(data.x), self.intercept)

    def step(self) -> None:
        residual, weight = self.likelihood.derivatives(self.scores[self.rows])
        self.booster.update(self.training, self.rounds, lambda *_: (-residual, weight))
        self.scores = self.booster.predict(self.everyone, output_margin=True).astype(float) + self.intercept
        self.rounds += 1


def _choose_rounds(data: Training, params: Params) -> tuple[int, Floats]:
    """How many trees predict inner folds best, and the held-out scores there."""
    folds = [(_Boosting(data, rows, params), test) for rows, test in data.folds(params.inner_folds)]
    best, least, held_out = 0, np.inf, np.zeros(len(data.x))
    for rounds in range(1, params.rounds + 1):
        for fold, _ in folds:
            fold.step()
        loss = sum(
            data.likelihood.loss(fold.scores) - fold.likelihood.loss(fold.scores[fold.rows]) for fold, _ in folds
        )
        if loss < least:
            best, least = rounds, loss
            for fold, test in folds:
                held_out[test] = fold.scores[test]
        elif rounds - best >= PATIENCE:
            break
    return best, held_out

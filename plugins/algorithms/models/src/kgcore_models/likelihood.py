"""The binomial likelihood and Cox's partial likelihood (Breslow's ties), behind one interface."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kgcore import Bools, Floats, Ints, Task
from kgcore.stats import RiskSets

LIMIT = 12.0
"""Log odds and log hazard ratios are held within this, so that sums over risk sets keep their precision."""


def probability(log_odds: Floats) -> Floats:
    return (1 + np.tanh(log_odds / 2)) / 2


def log_odds(event: Bools) -> float:
    """Of the positive class, and finite even if there is only one class."""
    return float(np.log((event.sum() + 0.5) / ((~event).sum() + 0.5)))


@dataclass(frozen=True, eq=False)
class Binomial:
    event: Bools

    @property
    def intercept(self) -> float:
        return log_odds(self.event)

    def loss(self, score: Floats) -> float:
        return float(np.logaddexp(0, np.where(self.event, -score, score)).sum())

    def derivatives(self, score: Floats) -> tuple[Floats, Floats]:
        """Observed less expected events, and a bound on the curvature, for each sample."""
        expected = probability(np.clip(score, -LIMIT, LIMIT))
        return self.event - expected, expected * (1 - expected)


@dataclass(frozen=True, eq=False)
class Partial:
    event: Bools
    sets: RiskSets
    intercept: float = 0.0

    def _at_risk(self, hazard: Floats) -> Floats:
        return np.maximum(self.sets.sums(hazard), np.exp(-LIMIT))

    def loss(self, score: Floats) -> float:
        score = score.clip(-LIMIT, LIMIT)
        return float(np.log(self._at_risk(np.exp(score[self.sets.order]))).sum() - score @ self.event)

    def derivatives(self, score: Floats) -> tuple[Floats, Floats]:
        hazard = np.exp(score[self.sets.order].clip(-LIMIT, LIMIT))
        expected = self.sets.restore(hazard * self.sets.accumulated(1 / self._at_risk(hazard)))
        return self.event - expected, expected


Likelihood = Binomial | Partial


def likelihood_of(task: Task, rows: Ints) -> Likelihood:
    """For some of the task's rows. Each stratum has its own baseline hazard."""
    assert task.outcome is not None
    outcome = task.outcome.take(rows)
    if outcome.kind == "label":
        return Binomial(outcome.event)
    return Partial(outcome.event, RiskSets(outcome, None if task.strata is None else task.strata[rows]))


def blend(likelihood: Likelihood, scores: Floats, guess: float, doubt: float) -> tuple[Floats, float]:
    """The weights and shift that turn columns of held-out scores into log odds or a centred log hazard ratio.

    Each weight has a normal prior, of mean `guess` and standard deviation `doubt`, and stays positive: a model that
    ranks inner folds backwards is flattened, never turned round.
    """
    centre = scores.mean(axis=0)
    centred, weights, intercept = scores - centre, np.full(len(centre), guess), likelihood.intercept
    for _ in range(20):
        for j, column in enumerate(centred.T):
            residual, curvature = likelihood.derivatives(centred @ weights + intercept)
            step = (column @ residual + (guess - weights[j]) / doubt**2) / (column**2 @ curvature + 1 / doubt**2)
            weights[j] = max(weights[j] + np.clip(step, -doubt, doubt), doubt / 100)
        residual, curvature = likelihood.derivatives(centred @ weights + intercept)
        intercept += residual.sum() / (curvature.sum() + 1)
    return weights, float(intercept - centre @ weights)

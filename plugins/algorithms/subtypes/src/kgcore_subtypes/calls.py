"""Yes-or-no features in the factors: the log odds of each is linear in the scores.

Read as a number, one rare mutation throws a patient's score far out, and its absence counts for too much. The fit
starts from that reading all the same, which settles the number of factors and which features each one holds.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from kgcore import Floats, Ints, Task

from .assays import Assay
from .components import patterns_of, summed_products, without_blanks
from .factor_model import FactorModel

ROUNDS, STEPS, LONGEST_STEP = 3, 6, 1.5
LEAST_LOADING = 0.02
"""A call with no larger loading tells nothing, however it is read."""
SLACK, FLAT = 2.0, 1e-2
"""A slope's prior standard deviation is so many times its start. An intercept's prior has that precision."""
RAREST = 0.005
"""The least rate that a call is given in any batch or panel."""
AT_ONCE = 5000


@dataclass(frozen=True, eq=False)
class Calls:
    """Its fields can be kept in a Result's state."""

    positions: Ints
    """Among the model's features."""
    intercepts: Floats
    """Added to the log odds of each call's rate in the sample's batch or panel."""
    slopes: Floats
    """Calls × factors."""

    def scores(self, model: FactorModel, assays: Sequence[Assay], task: Task, values: Floats) -> Floats:
        """Each sample's likeliest scores, given its calls and its other z-scores."""
        called, base = _observed(assays, task, self.positions)
        blocks = (slice(start, start + AT_ONCE) for start in range(0, max(len(task), 1), AT_ONCE))
        return np.vstack([self._posterior(model, values[rows], called[rows], base[rows])[0] for rows in blocks])

    def _posterior(self, model: FactorModel, values: Floats, called: Floats, base: Floats) -> tuple[Floats, Floats]:
        """The mode and covariance of each sample's scores, by Newton's method."""
        weighted = model.weighted
        weighted[self.positions] = 0
        patterns, pattern = patterns_of(~np.isnan(values))
        prior = (summed_products(patterns, model.loadings, weighted) + np.eye(weighted.shape[1]))[pattern]
        pull = without_blanks(values) @ weighted.astype(np.float32)
        scores = np.linalg.solve(prior, pull[:, :, None])[:, :, 0]
        for _ in range(STEPS):
            residual, weight = _residuals(called, base + self.intercepts + scores @ self.slopes.T)
            sharpness = prior + summed_products(weight, self.slopes, self.slopes)
            scores = scores + _step(sharpness, pull + residual @ self.slopes - np.einsum("ikl,il->ik", prior, scores))
        return scores, np.linalg.inv(sharpness)


def fit_calls(model: FactorModel, assays: Sequence[Assay], task: Task, values: Floats) -> Calls | None:
    """By turns, the samples' scores and each call's logistic regression on them. None if no call is in a factor."""
    binary = {column.name for column in task.columns if column.kind == "binary"}
    is_call = np.array([name in binary for assay in assays for name in assay.features.tolist()])
    if not len(positions := np.flatnonzero(is_call & (np.abs(model.loadings).max(axis=1) >= LEAST_LOADING))):
        return None
    called, base = _observed(assays, task, positions)
    slopes = model.loadings[positions] / np.nanstd(called, axis=0)[:, None]
    ridge = np.column_stack([np.full(len(slopes), FLAT), 1 / (SLACK * np.abs(slopes) + 1e-3) ** 2])
    calls = Calls(positions, np.zeros(len(slopes)), slopes)
    for _ in range(ROUNDS):
        calls = _regressed(calls, called, base, ridge, *calls._posterior(model, values, called, base))
    return calls


def _regressed(calls: Calls, called: Floats, base: Floats, ridge: Floats, scores: Floats, covariance: Floats) -> Calls:
    """The doubt about the scores holds the slopes back, or a call would come to explain itself."""
    design, terms = np.column_stack([np.ones(len(scores)), scores]), np.column_stack([calls.intercepts, calls.slopes])
    doubt, count = np.pad(covariance, ((0, 0), (1, 0), (1, 0))).reshape(len(scores), -1), design.shape[1]
    for _ in range(STEPS // 2):
        residual, weight = _residuals(called, base + design @ terms.T)
        penalty = (weight.T @ doubt).reshape(-1, count, count) + ridge[:, :, None] * np.eye(count)
        sharpness = penalty + summed_products(weight.T, design, design)
        terms = terms + _step(sharpness, residual.T @ design - np.einsum("jkl,jl->jk", penalty, terms))
    return replace(calls, intercepts=terms[:, 0], slopes=terms[:, 1:])


def _observed(assays: Sequence[Assay], task: Task, positions: Ints) -> tuple[Floats, Floats]:
    """Samples × calls: 0, 1 or NaN, and the log odds of the call's rate in the sample's batch or panel."""
    called, rates, start = [], [], 0
    for assay in assays:
        own = assay.take(positions[(positions >= start) & (positions < start + len(assay.features))] - start)
        called.append(task.matrix(own.features))
        rates.append(np.broadcast_to(own.centre[own.rows_of(task)], called[-1].shape))
        start += len(assay.features)
    return np.hstack(called).clip(0, 1).astype(np.float32), logit(np.hstack(rates).clip(RAREST, 1 - RAREST))


def _residuals(called: Floats, log_odds: Floats) -> tuple[Floats, Floats]:
    """With their variances. Both are zero for a blank."""
    chance = expit(log_odds.astype(np.float32))
    return without_blanks(called - chance), ~np.isnan(called) * chance * (1 - chance)


def _step(sharpness: Floats, gradient: Floats) -> Floats:
    step = np.linalg.solve(sharpness, gradient[:, :, None])[:, :, 0]
    return np.asarray(step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / LONGEST_STEP, 1))

"""Cox and logistic regression, for one model or for many on the same outcome."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtr

from ..contracts.arrays import Bools, Floats
from .risk_sets import RiskSets, tail_sums

if TYPE_CHECKING:
    from ..contracts.outcome import Label, Outcome, Survival

Z95 = 1.959963984540054
PATIENCE = 12
"""A coefficient that still moves after so many Newton steps is heading for infinity."""
EXTREME = 20
"""So is one that moves while a sample's log ratio is this large, and sums of risks would soon lose all precision."""
MATCHED_SET = 4
"""Strata of this typical size or less are matched sets, where an intercept for each would bias an odds ratio."""


@dataclass(frozen=True, eq=False)
class Regression:
    """A fitted model, or several along a first axis. A coefficient that the data cannot tell is NaN."""

    coefficients: Floats
    covariance: Floats
    penalised: Bools
    """Where the estimate was infinite, and is held back by a log-F(1, 1) prior (Greenland and Mansournia 2015)."""
    log_likelihood: Floats
    expected: Floats
    """Each sample's fitted cumulative hazard, or probability."""

    @property
    def se(self) -> Floats:
        return np.sqrt(np.diagonal(self.covariance, axis1=-2, axis2=-1))

    @property
    def ratio(self) -> Floats:
        """Hazard or odds ratios, whose 95% Wald limits are `low` and `high`."""
        return np.exp(self.coefficients)

    @property
    def low(self) -> Floats:
        return np.exp(self.coefficients - Z95 * self.se)

    @property
    def high(self) -> Floats:
        return np.exp(np.minimum(self.coefficients + Z95 * self.se, 700))

    @property
    def p(self) -> Floats:
        """Wald p-values."""
        return np.asarray(2 * ndtr(-np.abs(self.coefficients / self.se)))


def regress(
    outcome: Outcome, x: NDArray[Any], strata: NDArray[Any] | None = None, offset: Floats | None = None
) -> Regression:
    """Cox or logistic regression on a samples × terms matrix, with no intercept column. Rows with NaN are left out."""
    terms = np.atleast_2d(np.asarray(x, float).T)
    fit = regress_each(outcome, RiskSets(outcome, strata), terms[None], strata, offset)
    return Regression(*(values[0] for values in vars(fit).values()))


def cox(
    outcome: Survival, x: NDArray[Any], strata: NDArray[Any] | None = None, offset: Floats | None = None
) -> Regression:
    """Proportional hazards with Efron's ties, delayed entry and a baseline for each stratum."""
    return regress(outcome, x, strata, offset)


def logistic(
    outcome: Label, x: NDArray[Any], strata: NDArray[Any] | None = None, offset: Floats | None = None
) -> Regression:
    """Log odds with an intercept for each stratum; conditional where the strata are matched sets, such as pairs."""
    return regress(outcome, x, strata, offset)


def regress_each(
    outcome: Outcome, sets: RiskSets, x: Floats, strata: NDArray[Any] | None, offset: Floats | None = None
) -> Regression:
    """Newton's method on a models × terms × samples array."""
    x = x.take(sets.order, -1)
    kept = np.isnan(x).sum(axis=1) == 0
    x, scale = _standardised(x, kept)
    shift = np.zeros(x.shape[-1]) if offset is None else offset[sets.order]
    sizes = np.array([len(shift)]) if strata is None else np.unique(strata, return_counts=True)[1]
    conditional = outcome.kind == "survival" or np.median(sizes) <= MATCHED_SET
    likelihood = partial(_efron, sets) if conditional else partial(_binomial, sets, sizes)

    models, terms = scale.shape
    beta, step, penalised = np.zeros((models, terms)), np.zeros((models, terms)), np.zeros((models, terms), bool)
    covariance, expected = np.zeros((models, terms, terms)), np.zeros(kept.shape)
    height, best, todo = np.zeros(models), np.full(models, -np.inf), np.arange(models)
    for turn in range(1, 6 * PATIENCE):
        own, now = x if len(todo) == models else x[todo], beta[todo]
        predictor = np.einsum("mt,mtn->mn", now, own)
        height[todo], fitted, residuals, information = likelihood(own, kept[todo], predictor + shift)
        expected[todo], prior, chance = fitted, penalised[todo], expit(now)
        objective = height[todo] + (prior * (now / 2 - np.logaddexp(0, now))).sum(axis=1)
        gradient = np.einsum("mtn,mn->mt", own, residuals) + prior * (0.5 - chance)
        ridge = 1e-9 + 1e-14 * np.abs(information).max(axis=2, initial=0)
        information += (prior * chance * (1 - chance) + ridge)[:, None] * np.eye(terms)
        covariance[todo] = np.linalg.inv(information)
        newton = np.einsum("mst,mt->ms", covariance[todo], gradient)
        remaining = np.abs((newton * gradient).sum(axis=1))
        newton /= np.maximum(np.abs(newton).max(axis=1, keepdims=True, initial=0) / 3, 1)
        worse = objective < best[todo] - 1e-9 * (1 + np.abs(objective))
        step[todo] = np.where(worse[:, None], step[todo] / 2, newton)
        beta[todo] += np.where(worse[:, None], -step[todo], step[todo])
        best[todo] = np.fmax(best[todo], objective)
        suspect = (turn % PATIENCE == 0) | (np.abs(predictor).max(axis=1, keepdims=True, initial=0) > EXTREME)
        penalised[todo] |= suspect & (np.abs(step[todo]) > 0.02)
        anew = (penalised[todo] & ~prior).any(axis=1)
        beta[todo[anew]], best[todo[anew]] = 0, -np.inf
        if not len(todo := todo[anew | worse | (remaining > 1e-13)]):
            break
    variance = np.diagonal(covariance, axis1=1, axis2=2)
    unknown = (variance <= 0) | (variance > 1e5)
    unknown[todo] = True
    beta[unknown] = covariance[unknown] = np.nan
    return Regression(
        beta / scale, covariance / scale[:, None] / scale[..., None], penalised, height, sets.restore(expected)
    )


def _standardised(x: Floats, kept: Bools) -> tuple[Floats, Floats]:
    """Centred terms of unit range, zero for the samples left out, and what each was divided by."""
    if not kept.all():
        x = np.where(kept[:, None], x, 0)
    x = (x - x.sum(axis=-1, keepdims=True) / np.maximum(kept.sum(axis=-1), 1)[:, None, None]) * kept[:, None]
    scale = x.max(axis=-1, initial=0) - x.min(axis=-1, initial=0)
    scale[scale < 1e-12] = 1
    return x / scale[..., None], scale


def _efron(sets: RiskSets, x: Floats, kept: Bools, predictor: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The log partial likelihood, expected events, residuals and information."""
    risk, counted = np.exp(predictor.clip(-300, 300)) * kept, kept.take(sets.events, -1)
    tie_share = None
    if sets.has_ties:
        later = tail_sums(counted[:1] if counted.all() else counted)
        first = later.take(sets.first_tie, -1)
        tie_share = (first - later[:, :-1]) / np.maximum(first - later.take(sets.after_tie, -1), 1)
    total = np.where(counted, np.maximum(sets.sums(risk, tie_share), 1e-150), 1)
    hazard = counted / total
    expected = sets.accumulated(hazard)
    if tie_share is not None:
        expected[:, sets.events] -= sets.tied(hazard * tie_share)
    expected *= risk
    means = sets.sums(x * risk[:, None], None if tie_share is None else tie_share[:, None]) * hazard[:, None]
    information = (x * expected[:, None]) @ x.mT - means @ means.mT
    height = ((predictor.take(sets.events, -1) - np.log(total)) * counted).sum(axis=1)
    return height, expected, sets.event * kept - expected, information


def _binomial(
    sets: RiskSets, sizes: NDArray[Any], x: Floats, kept: Bools, predictor: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """The same for log odds, with each stratum's intercept at its best."""

    def by_stratum(values: NDArray[Any]) -> Floats:
        return np.add.reduceat(values, np.cumsum(sizes) - sizes, axis=-1, dtype=float)

    event = sets.event * kept
    events, count = by_stratum(event), np.maximum(by_stratum(kept), 1)
    mixed = (events > 0) & (events < count)
    intercept = logit((events / count).clip(1e-15, 1 - 1e-15)) - by_stratum(predictor * kept) / count
    for _ in range(50):
        odds = predictor + np.repeat(intercept, sizes, axis=-1)
        expected = expit(odds) * kept
        variance = expected * (1 - expected)
        weight = np.maximum(by_stratum(variance), 1e-150)
        step = mixed * (events - by_stratum(expected)) / weight
        if np.abs(step).max(initial=0) < 1e-10:
            break
        intercept += step.clip(-1, 1)
    means = by_stratum(x * variance[:, None]) / np.sqrt(weight[:, None])
    information = (x * variance[:, None]) @ x.mT - means @ means.mT
    return (event * odds - kept * np.logaddexp(0, odds)).sum(axis=1), expected, event - expected, information

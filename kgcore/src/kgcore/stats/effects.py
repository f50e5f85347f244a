"""Hazard or odds ratios of many groups at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..contracts.arrays import Bools, Floats
from .logrank import logrank_each
from .regression import regress_each
from .risk_sets import RiskSets

if TYPE_CHECKING:
    from ..contracts.outcome import Outcome

BLOCK_CELLS = 60_000
"""Groups are fitted in blocks that stay in the processor's cache."""


def effects(
    outcome: Outcome, groups: NDArray[Any], strata: NDArray[Any] | None = None, covariates: Floats | None = None
) -> pd.DataFrame:
    """A row for each column of a samples × groups matrix: its ones against its zeros, with NaN on neither side.

    The columns are `n`, `events`, `n_other`, `events_other`, the ratio `effect` with its 95% limits `effect_low` and
    `effect_high`, `p` and `penalised`. `p` is from the log-rank or Mantel-Haenszel test or, given a matrix of
    covariates (see `design`), the Wald test. A ratio that would be zero or infinite is `penalised`.
    """
    return _table(outcome, groups, strata, covariates, lambda group: [group])


def interactions(
    outcome: Outcome,
    groups: NDArray[Any],
    treated: Bools,
    strata: NDArray[Any] | None = None,
    covariates: Floats | None = None,
) -> pd.DataFrame:
    """As `effects`, for the treatment's ratio inside each group over its ratio outside, with the Wald test."""
    return _table(outcome, groups, strata, covariates, lambda group: [group * treated, group, treated])


def _table(
    outcome: Outcome,
    groups: NDArray[Any],
    strata: NDArray[Any] | None,
    covariates: Floats | None,
    terms: Callable[[Floats], list[NDArray[Any]]],
) -> pd.DataFrame:
    groups = np.atleast_2d(np.asarray(groups).T)
    sets, shared = RiskSets(outcome, strata), [] if covariates is None else list(covariates.T)
    width = max(1, BLOCK_CELLS // max(groups.shape[1], 1))
    blocks = []
    for start in range(0, max(len(groups), 1), width):
        block = groups[start : start + width].astype(float)
        x = np.stack(np.broadcast_arrays(*terms(block), *shared), axis=1)
        fit, inside, outside = regress_each(outcome, sets, x, strata), block == 1, block == 0
        p = fit.p[:, 0]
        if x.shape[1] == 1:
            u, v = logrank_each(sets, block.T)
            p = chdtrc(1, u**2 / np.where(v > 1e-9, v, np.nan))
        blocks.append(
            {
                "n": inside.sum(axis=1),
                "events": (inside & outcome.event).sum(axis=1),
                "n_other": outside.sum(axis=1),
                "events_other": (outside & outcome.event).sum(axis=1),
                "effect": fit.ratio[:, 0],
                "effect_low": fit.low[:, 0],
                "effect_high": fit.high[:, 0],
                "p": p,
                "penalised": fit.penalised[:, 0],
            }
        )
    return pd.DataFrame({name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]})

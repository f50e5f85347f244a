"""The effects of many groups or measurements at once, on the outcome's own scale."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..contracts.arrays import Bools, Floats, crossed
from .threads import for_blocks

if TYPE_CHECKING:
    from ..contracts.outcome import Outcome, Strata

BLOCK_CELLS = 60_000
"""Groups are fitted in blocks that stay in the processor's cache."""


def effects(
    outcome: Outcome, groups: NDArray[Any], strata: Strata = None, covariates: Floats | None = None
) -> pd.DataFrame:
    """A row for each column of a samples × groups matrix: its ones against its zeros, with NaN on neither side.

    The columns are `n`, `events`, `n_other`, `events_other`, the `effect` with its 95% limits `effect_low` and
    `effect_high`, `p` and `penalised`. `p` is from the outcome's usual test, such as the log-rank test, or, given a
    matrix of covariates (see `design`), the Wald test. A ratio that would be zero or infinite is `penalised`. For a
    column of other numbers, the effect is that of one unit, and only it and its limits mean anything.
    """
    return _table(outcome, groups, strata, covariates, lambda group: [group])


def interactions(
    outcome: Outcome,
    groups: NDArray[Any],
    treated: Bools,
    strata: Strata = None,
    covariates: Floats | None = None,
    by_arm: bool = False,
) -> pd.DataFrame:
    """As `effects`, for the treatment's effect inside each group against that outside, with the Wald test.

    `by_arm` gives each arm a baseline of its own. Without it, a treatment whose effect is delayed seems to interact
    with any marker of who lives long enough to gain.
    """
    if by_arm:
        strata = crossed(len(treated), strata, treated)
        return _table(outcome, groups, strata, covariates, lambda group: [group * treated, group])
    return _table(outcome, groups, strata, covariates, lambda group: [group * treated, group, treated])


def _table(
    outcome: Outcome,
    groups: NDArray[Any],
    strata: Strata,
    covariates: Floats | None,
    terms: Callable[[Floats], list[NDArray[Any]]],
) -> pd.DataFrame:
    groups = np.atleast_2d(np.asarray(groups).T)
    shared = [] if covariates is None else list(covariates.T)

    def fitted(some: slice) -> dict[str, NDArray[Any]]:
        block = groups[some].astype(float)
        x = np.stack(np.broadcast_arrays(*terms(block), *shared), axis=1)
        fit, inside, outside = outcome.regress(x, strata), block == 1, block == 0
        only_groups = x.shape[1] == 1 and (inside | outside | np.isnan(block)).all()
        usual = outcome.test_each(block.T, strata) if only_groups else None
        low, high = fit.limits
        return {
            "n": inside.sum(axis=1),
            "events": _events(outcome, inside),
            "n_other": outside.sum(axis=1),
            "events_other": _events(outcome, outside),
            "effect": outcome.effect(fit.coefficients[:, 0]),
            "effect_low": outcome.effect(low[:, 0]),
            "effect_high": outcome.effect(high[:, 0]),
            "p": fit.p[:, 0] if usual is None else usual,
            "penalised": fit.penalised[:, 0],
        }

    blocks = for_blocks(fitted, max(len(groups), 1), groups.shape[1], BLOCK_CELLS)
    return pd.DataFrame({name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]})


def _events(outcome: Outcome, members: Bools) -> NDArray[Any]:
    return (members & outcome.event).sum(axis=1) if outcome.wording.events else np.full(len(members), np.nan)

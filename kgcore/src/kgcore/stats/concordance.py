"""Harrell's C, which for a label is the area under the ROC curve."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..contracts.arrays import Ints
from .risk_sets import RiskSets

if TYPE_CHECKING:
    from ..contracts.outcome import Outcome


def concordance(outcome: Outcome, risk: ArrayLike, strata: NDArray[Any] | None = None) -> float:
    """The share of comparable pairs in which the event has the higher risk, ties counting half; NaN with no pairs.

    As in R, pairs lie within a stratum, tied events are not compared, and a censoring outlives a tied event. Samples
    with no risk are left out.
    """
    risk = np.asarray(risk, float)
    known = ~np.isnan(risk)
    sets = RiskSets(outcome.take(known), None if strata is None else strata[known])
    rank = np.unique(risk[known], return_inverse=True)[1][sets.order]
    own, pairs = rank[sets.events], int((sets.waiting - sets.after).sum())
    wins = _wins(rank, sets.after, sets.end, own)
    if sets.entry_order is not None:
        wins -= _wins(rank[sets.entry_order], sets.waiting, sets.end, own)
    return wins / pairs if pairs else np.nan


def _wins(ranks: Ints, start: Ints, stop: Ints, own: Ints) -> float:
    """How many of `ranks[start:stop]` lie below `own`, ties counting half, summed over queries: a wavelet matrix."""
    wins = 0
    for bit in reversed(range(int(ranks.max(initial=0)).bit_length())):
        low, high = ranks >> bit & 1 == 0, own >> bit & 1 == 1
        lows = np.append(0, np.cumsum(low))
        before, until = lows[start], lows[stop]
        wins += int((until - before) @ high)
        start, stop = np.where(high, lows[-1] + start - before, before), np.where(high, lows[-1] + stop - until, until)
        ranks = np.concatenate([ranks[low], ranks[~low]])
    return wins + int((stop - start).sum()) / 2

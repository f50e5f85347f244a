"""Each sample's share of the pairs behind Harrell's C."""

import numpy as np

from kgcore import Floats, Ints, Outcome
from kgcore.stats import RiskSets


def concordant_pairs(outcome: Outcome, risk: Floats, strata: Ints) -> tuple[Floats, Floats]:
    """For each sample, the concordant pairs that it is in (ties counting half), and the comparable ones."""
    sets = RiskSets(outcome, strata)
    rank = np.unique(risk, return_inverse=True)[1][sets.order]
    own, stop = rank[sets.events], sets.stop.copy()
    stop[sets.events] = sets.first_tie
    start = np.minimum(sets.start, stop)
    comparable = (stop - start).astype(float)
    concordant = comparable - _below(own, start, stop, rank)
    comparable[sets.events] += sets.waiting - sets.after
    concordant[sets.events] += _below(rank, sets.after, sets.end, own)
    if sets.entry_order is not None:
        concordant[sets.events] -= _below(rank[sets.entry_order], sets.waiting, sets.end, own)
    return sets.restore(concordant), sets.restore(comparable)


def _below(ranks: Ints, start: Ints, stop: Ints, own: Ints) -> Floats:
    """How many of `ranks[start:stop]` lie below `own`, ties counting half: a wavelet matrix."""
    below = np.zeros(len(own))
    for bit in reversed(range(int(max(ranks.max(initial=0), own.max(initial=0))).bit_length())):
        low, high = ranks >> bit & 1 == 0, own >> bit & 1 == 1
        lows = np.append(0, np.cumsum(low))
        before, until = lows[start], lows[stop]
        below += (until - before) * high
        start, stop = np.where(high, lows[-1] + start - before, before), np.where(high, lows[-1] + stop - until, until)
        ranks = np.concatenate([ranks[low], ranks[~low]])
    return below + (stop - start) / 2

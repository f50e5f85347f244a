"""Cut where the log-rank χ² is greatest, within strata, batches and gene panels.

For a label it is the Mantel-Haenszel χ². An outcome with no events to count is cut where its own deviance is greatest.
"""

import numpy as np
from numba import njit
from pydantic import Field

from kgcore import Bools, Floats, Ints, Outcome, Task
from kgcore.stats import RiskSets

from .cuts import Sides, allowed, best

NO_VARIANCE = 1e-7
"""The running sums leave about this much where the variance is truly zero."""


class Params(Sides):
    """Which cut-offs are tried."""

    fast: bool = False
    """PRESSnet's sliding window: try evenly spaced values, then only those between the best two neighbours."""
    points: int = Field(10, ge=2, le=1000)
    """How many evenly spaced values the window starts from."""


def run(values: Floats, task: Task, params: Params) -> Floats:
    """Each column's best cut-off."""
    assert task.outcome is not None
    along = _log_rank if task.outcome.wording.events else _deviance
    ordered, chi2 = along(values, task.outcome, task.blocks)
    merit = allowed(ordered, chi2, params.min_share)
    return best(ordered, _window(ordered, merit, params.points) if params.fast else merit)


def _log_rank(values: Floats, outcome: Outcome, blocks: Ints) -> tuple[Floats, Floats]:
    """Columns × sorted values, and the χ² of cutting after each."""
    sets = RiskSets(outcome, blocks)
    columns = np.ascontiguousarray(values[sets.order].T)
    order = np.argsort(columns)
    chi2 = _chi2(order, (~np.isnan(columns)).sum(axis=1), sets.event, sets.start, sets.stop, len(sets.events))
    return np.take_along_axis(columns, order, axis=1), chi2


def _deviance(values: Floats, outcome: Outcome, blocks: Ints) -> tuple[Floats, Floats]:
    """The same, from running sums of the outcome's tallies."""
    order = np.argsort(values.T)
    ordered = np.take_along_axis(values.T, order, axis=1)
    tallies = outcome.tallies(outcome.expected(blocks))[:, order]
    below = np.cumsum(np.where(np.isnan(ordered), 0, tallies), axis=-1)
    return ordered, outcome.deviance(below, below[..., -1:])


def _window(ordered: Floats, merit: Floats, points: int) -> Floats:
    kept = np.full_like(merit, -1)
    for values, own, out in zip(ordered, merit, kept, strict=True):
        places = np.flatnonzero(own >= 0)
        if len(places):
            grid = np.linspace(values[places[0]], values[places[-1]], points)
            tried = places[np.searchsorted(values[places], grid, "right") - 1]
            left = (own[tried[:-1]] + own[tried[1:]]).argmax()
            window = slice(tried[left], tried[left + 1] + 1)
            out[window] = own[window]
    return kept


@njit(cache=True, nogil=True)
def _chi2(order: Ints, counts: Ints, event: Bools, start: Ints, stop: Ints, slots: int) -> Floats:
    """For each column, χ² after each patient in turn joins the low side. A patient is at risk in slots start:stop.

    With n at risk and m of them on the low side, V = Σ w (m/n − m²/n²). A newcomer raises m by one over a range of
    slots, so the change needs Σ m w/n² over that range, which a binary tree keeps: O(log n) for each cut-off.
    """
    chi2, leaves = np.zeros(order.shape), 1 << int(np.log2(slots + 1) + 1)
    of_everyone = _sums_by_slot(np.arange(len(event)), event, start, stop, slots)
    for column in range(len(order)):
        patients = order[column, : counts[column]]
        whole = len(patients) == len(event)
        hazard, linear, square = of_everyone if whole else _sums_by_slot(patients, event, start, stop, slots)
        tree = np.zeros((2 * leaves, 2))
        u = v = from_the_first = 0.0
        for place, i in enumerate(patients):
            a, b = start[i], stop[i]
            overlap = from_the_first * (square[b] - square[a]) + _change(tree, leaves + b, -1.0, square[b])
            if a:
                overlap -= _change(tree, leaves + a, 1.0, square[a])
            else:
                from_the_first += 1
            u += event[i] - (hazard[b] - hazard[a])
            v += linear[b] - linear[a] - (square[b] - square[a]) - 2 * overlap
            chi2[column, place] = u * u / v if v > NO_VARIANCE else 0.0
    return chi2


@njit(cache=True, nogil=True)
def _sums_by_slot(patients: Ints, event: Bools, start: Ints, stop: Ints, slots: int) -> tuple[Floats, Floats, Floats]:
    """Over the slots before each: the hazard, Σ w/n and Σ w/n²."""
    joining, deaths = np.zeros(slots + 1), np.zeros(slots + 1)
    for i in patients:
        joining[start[i]] += 1
        joining[stop[i]] -= 1
        deaths[stop[i]] += event[i]
    n = np.maximum(np.cumsum(joining) - joining, 1.0)
    w = deaths * (n - deaths) / np.maximum(n - 1, 1.0)
    return np.cumsum(deaths / n), np.cumsum(w / n), np.cumsum(w / n**2)


@njit(inline="always")
def _change(tree: Floats, leaf: int, change: float, square: float) -> float:
    """Change m from a leaf's slot on, and give Σ m w/n² over the slots before it.

    Each node sums the changes below it, and those times their `square`. Multiplying by a condition spares a branch.
    """
    node, one, total = np.uint64(leaf), np.uint64(1), 0.0
    while node > one:
        total += (node & one) * (tree[node ^ one, 0] * square - tree[node ^ one, 1])
        tree[node, 0] += change
        tree[node, 1] += change * square
        node >>= one
    return total

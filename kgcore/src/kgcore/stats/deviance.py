"""The statistics of the search: observed against expected events. They keep the precision of their arguments."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..contracts.arrays import Floats

TINY = 1e-9


def deviance(observed: Floats, expected: Floats, all_observed: Floats, all_expected: Floats) -> Floats:
    """The Poisson deviance of a group and the rest, with expected events rescaled to those observed in both."""
    expected = expected * (all_observed / (all_expected + TINY))
    return _poisson([(observed, expected), (all_observed - observed, all_observed - expected)])


def interaction_deviance(observed: Sequence[Floats], expected: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The deviance of 2 × 2 Poisson tables from main effects and an offset, and the first cell's excess of events.

    The cells come first, row by row. Fitted cells keep the observed margins and take the expected cells'
    cross-product ratio, which is a quadratic equation in the first.
    """
    a, b, c, d = observed
    along, across = np.abs(expected[0] * expected[3]) + TINY, np.abs(expected[1] * expected[2]) + TINY
    share = along / (along + across)
    margins = share * (a + b) * (a + c)
    linear = d - a + share * (3 * a + b + c - d)
    root = np.sqrt(np.abs(linear**2 + 4 * (1 - 2 * share) * margins))
    excess = a - 2 * margins / (np.abs(linear + root) + TINY)
    return _poisson([(a, a - excess), (b, b + excess), (c, c + excess), (d, d - excess)]), excess


def _poisson(cells: Iterable[tuple[Floats, Floats]]) -> Floats:
    """Twice the sum of O log(O / E). It works in place, being most of the cost of a permutation."""
    terms = []
    for observed, expected in cells:
        term = np.abs(expected)  # rounding can leave it just below zero, and np.maximum is five times slower
        term += TINY
        np.divide(observed, term, out=term)
        term += TINY
        np.log(term, out=term)
        term *= observed
        terms.append(term)
    total = terms.pop()
    for term in terms:
        total += term
    total += total
    return total

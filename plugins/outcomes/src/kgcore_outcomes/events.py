"""What the outcomes that count events share: a label is survival with a single time."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kgcore import Bools, Floats, Ints, Outcome, Strata
from kgcore.stats import RiskSets, chi_square_p, concordant_pairs, design, deviance, logrank, logrank_each


class Events(Outcome):
    """Observed against expected events, with ratios for effects."""

    ratio = True
    known_variance = True

    @cached_property
    def _last_sets(self) -> dict[bytes | None, RiskSets]:
        return {}

    def risk_sets(self, strata: Strata = None) -> RiskSets:
        """The last are kept, since a table of effects asks for the same ones for each block of columns."""
        key = None if strata is None else np.unique(strata, return_inverse=True)[1].tobytes()
        if (sets := self._last_sets.get(key)) is None:
            self._last_sets.clear()
            self._last_sets[key] = sets = RiskSets(self, strata)
        return sets

    def expected(self, strata: Strata = None, covariates: pd.DataFrame | None = None) -> Floats:
        """Each sample's Nelson-Aalen cumulative hazard within its stratum, which for a label is the positives' share.

        With covariates it comes from a regression on their natural splines.
        """
        if (terms := design(covariates)) is not None:
            return self.fitted(terms, strata)
        sets = RiskSets(self, strata)
        return sets.restore(sets.accumulated(1 / (sets.waiting - sets.first)))

    def sensitivity(self, expected: Floats) -> Floats:
        """Under the log and logit links, the variance."""
        return self.cumulants(expected)[0]

    def tallies(self, expected: Floats) -> Floats:
        """Observed and expected events."""
        return np.array([self.event, expected])

    @staticmethod
    def deviance(inside: Floats, measured: Floats) -> Floats:
        """The Poisson deviance."""
        return deviance(inside[0], inside[1], measured[0], measured[1])

    def test_each(self, groups: NDArray[Any], strata: Strata = None) -> Floats:
        """The log-rank test, which for a label is Mantel and Haenszel's."""
        return chi_square_p(*logrank_each(self.risk_sets(strata), groups))

    def compare(self, group: Ints, strata: Strata = None) -> tuple[Floats, Floats]:
        """The same test of several groups."""
        test = logrank(self, group, strata)
        return test.u, test.v

    def concordant_pairs(self, prediction: Floats, strata: Strata = None) -> tuple[Floats, Floats]:
        """Harrell's pairs."""
        return concordant_pairs(self, prediction, strata)


def race(effect: Floats, events: float, rng: np.random.Generator) -> tuple[Floats, Bools]:
    """An exponential event against an exponential loss: the first one's time, and whether it is the event."""
    from scipy.optimize import brentq

    hazard = np.exp(effect)
    log_rate = brentq(lambda log_rate: np.mean(hazard / (hazard + np.exp(log_rate))) - events, -50, 50)
    death, loss = rng.exponential(1 / hazard), rng.exponential(1 / np.exp(log_rate), len(hazard))
    return np.minimum(death, loss), death <= loss

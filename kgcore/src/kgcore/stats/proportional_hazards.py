"""A check that a hazard ratio is constant in time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..contracts.arrays import Floats
from .kaplan_meier import kaplan_meier
from .regression import cox
from .risk_sets import RiskSets

if TYPE_CHECKING:
    from ..contracts.outcome import Survival


def proportional_hazards(
    outcome: Survival, group: Floats, strata: NDArray[Any] | None = None, covariates: Floats | None = None
) -> float:
    """The p-value for a trend in a 0/1/NaN group's Schoenfeld residuals (Grambsch and Therneau 1994).

    Time is on the Kaplan-Meier scale, and the covariates' effects are held at their estimates.
    """
    known = ~np.isnan(group)
    outcome, strata = outcome.take(known), None if strata is None else strata[known]
    x = (group[:, None] if covariates is None else np.column_stack([group, covariates]))[known]
    sets = RiskSets(outcome, strata)
    predictor = x @ np.nan_to_num(cox(outcome, x, strata).coefficients)
    risk, inside = np.exp(predictor - predictor.mean())[sets.order], x[sets.order, 0]
    tie_share = (sets.events - sets.first) / (sets.after - sets.first)
    share = sets.sums(risk * inside, tie_share) / sets.sums(risk, tie_share)
    variance = share * (1 - share)
    time = kaplan_meier(outcome).at(np.nextafter(sets.time, -np.inf))
    time = time - time @ variance / max(variance.sum(), 1e-9)
    information = time**2 @ variance
    return float(chdtrc(1, (time @ (inside[sets.events] - share)) ** 2 / information)) if information > 1e-9 else np.nan

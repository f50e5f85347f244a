"""Outcome statistics that agree with R."""

from .agreement import adjusted_rand
from .concordance import concordance, concordant_pairs
from .covariates import design
from .deviance import deviance, interaction_deviance
from .effects import effects, interactions
from .kaplan_meier import Curve, kaplan_meier, median_survival
from .logrank import LogRank, logrank, logrank_each
from .multiplicity import benjamini_hochberg, holm
from .proportional_hazards import proportional_hazards
from .regression import Regression, cox, logistic, regress
from .risk_sets import RiskSets

__all__ = [
    "Curve",
    "LogRank",
    "Regression",
    "RiskSets",
    "adjusted_rand",
    "benjamini_hochberg",
    "concordance",
    "concordant_pairs",
    "cox",
    "design",
    "deviance",
    "effects",
    "holm",
    "interaction_deviance",
    "interactions",
    "kaplan_meier",
    "logistic",
    "logrank",
    "logrank_each",
    "median_survival",
    "proportional_hazards",
    "regress",
]

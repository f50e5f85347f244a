"""Outcome statistics that agree with R."""

from .concordance import concordance
from .covariates import design
from .deviance import signed_root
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
    "benjamini_hochberg",
    "concordance",
    "cox",
    "design",
    "effects",
    "holm",
    "interactions",
    "kaplan_meier",
    "logistic",
    "logrank",
    "logrank_each",
    "median_survival",
    "proportional_hazards",
    "regress",
    "signed_root",
]

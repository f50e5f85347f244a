"""Statistics for plugin authors. Survival and two-class results agree with R."""

from ..contracts.arrays import crossed, times
from ..contracts.likelihood import Regression
from .agreement import STABLE, STRONG, adjusted_rand, by_size, contingency, cramers_v, instability, jaccard, silhouettes
from .chi_square import chi_square, chi_square_p
from .components import at_most, leading_axes
from .concordance import concordance, concordant_pairs
from .covariates import design, natural_spline
from .deviance import deviance, signed_root, skewed_z
from .effects import effects, interactions
from .intervals import three_figures, wilson, with_limits
from .kaplan_meier import Curve, kaplan_meier, median_survival
from .least_squares import least_squares_each
from .logrank import LogRank, logrank, logrank_each
from .multiplicity import benjamini_hochberg, holm
from .pagerank import personalised_pagerank
from .partial_likelihood import partial_likelihood
from .proportional_hazards import proportional_hazards
from .ranks import centred, group_sums, normal_scores, rank_shares
from .regression import cox, cox_each, logistic, logistic_each, regress
from .risk_sets import RiskSets, Timed
from .threads import for_blocks, in_threads

__all__ = [
    "STABLE",
    "STRONG",
    "Curve",
    "LogRank",
    "Regression",
    "RiskSets",
    "Timed",
    "adjusted_rand",
    "at_most",
    "benjamini_hochberg",
    "by_size",
    "centred",
    "chi_square",
    "chi_square_p",
    "concordance",
    "concordant_pairs",
    "contingency",
    "cox",
    "cox_each",
    "cramers_v",
    "crossed",
    "design",
    "deviance",
    "effects",
    "for_blocks",
    "group_sums",
    "holm",
    "in_threads",
    "instability",
    "interactions",
    "jaccard",
    "kaplan_meier",
    "leading_axes",
    "least_squares_each",
    "logistic",
    "logistic_each",
    "logrank",
    "logrank_each",
    "median_survival",
    "natural_spline",
    "normal_scores",
    "partial_likelihood",
    "personalised_pagerank",
    "proportional_hazards",
    "rank_shares",
    "regress",
    "signed_root",
    "silhouettes",
    "skewed_z",
    "three_figures",
    "times",
    "wilson",
    "with_limits",
]

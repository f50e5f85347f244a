"""The families of markers and pairs, and the assessors of signatures, groups and predictions."""

from kgcore import Spec, hookimpl

WESTFALL_YOUNG = "Westfall and Young, Resampling-Based Multiple Testing (1993)"


@hookimpl
def kgcore_algorithms() -> list[Spec]:
    """What proposes pairs."""
    summary = "Scores every marker and every pair of markers against the outcome"
    return [
        Spec("pair-search", summary, f"{__name__}.pair_search", needs=("markers", "outcome"), gives=("signatures",))
    ]


@hookimpl
def kgcore_families() -> list[Spec]:
    """Their names fill the column `family` of `biomarkers.csv`."""
    families = f"{__name__}.families"
    return [
        Spec("pre-specified", "The config's own signatures", f"{families}.prespecified", order=5),
        Spec("single", "Each feature alone, and the mutation burden", f"{families}.singles", order=10, threads=True),
        Spec("pair", "Every pair of markers", f"{families}.pairs", order=20, threads=True),
        Spec(
            "triple",
            "Triples grown from the strongest pairs, with depth = 3",
            f"{families}.triples",
            order=25,
            threads=True,
        ),
    ]


@hookimpl
def kgcore_assessors() -> list[Spec]:
    """With the tables that each one owns."""
    return [
        Spec(
            "search",
            "Tests every family against the whole search's null, and tells findings from their echoes",
            f"{__name__}.search",
            WESTFALL_YOUNG,
            gives=("null", "multivariable"),
            order=10,
        ),
        Spec(
            "groups",
            "Describes patient groups and tests their outcomes",
            f"{__name__}.groups",
            gives=("groups", "groups_within", "group_features", "group_comparison"),
            order=30,
        ),
        Spec(
            "prediction",
            "Scores held-out predictions, beside their controls",
            f"{__name__}.prediction",
            gives=("comparison", "calibration", "tiers", "decision_curve", "reclassification"),
            order=40,
        ),
    ]

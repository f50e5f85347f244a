"""Several cohorts as evidence: pooled runs, stacked cohorts, and a run as a prior."""

from kgcore import Spec, hookimpl

REML = "Viechtbauer, Journal of Educational and Behavioral Statistics 30:261 (2005)"
WEIGHTED_TESTS = "Roeder and Wasserman, Statistical Science 24:398 (2009)"


@hookimpl
def kgcore_poolers() -> list[Spec]:
    """What `kgrun meta` calls, and what reads a run as a prior."""
    summary = "Pools each feature's effects in finished runs, with fixed and random effects"
    return [Spec("meta", summary, f"{__name__}.pooler", REML, default_for="pooler")]


@hookimpl
def kgcore_assessors() -> list[Spec]:
    """Both follow the search."""
    return [
        Spec(
            "cohorts",
            "Keeps each feature's effect and its error in each cohort, and compares stacked cohorts",
            f"{__name__}.cohorts",
            gives=("effects", "fingerprints", "pooled"),
            order=20,
        ),
        Spec(
            "without-prior",
            "Repeats the search without the earlier runs, as their control",
            f"{__name__}.prior.control",
            order=21,
        ),
    ]


@hookimpl
def kgcore_families() -> list[Spec]:
    """It has hypotheses only when a prior is a run."""
    summary = "The features that held in earlier runs, and their score, each in the direction that it had there"
    return [Spec("prior", summary, f"{__name__}.prior.family", WEIGHTED_TESTS, order=35, threads=True)]


@hookimpl
def kgcore_algorithms() -> list[Spec]:
    """It follows each model when a prior is a run."""
    summary = "Moves a model's predictions towards the score of earlier runs, as far as this cohort bears that out"
    return [
        Spec(
            "shrink",
            summary,
            f"{__name__}.prior.shrink",
            needs=("outcome",),
            gives=("predictions",),
            default_for="earlier",
        )
    ]


@hookimpl
def kgcore_sections() -> list[Spec]:
    """They follow the biomarkers."""
    sections = f"{__name__}.sections"
    return [
        Spec("by-cohort", "The leading findings in each cohort, as forest plots", f"{sections}.by_cohort", order=22),
        Spec("earlier-runs", "What earlier runs added to the search and the models", f"{sections}.earlier", order=23),
    ]

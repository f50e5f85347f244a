"""A score of who gains more from a treatment, its test, and its part of the report."""

from kgcore import Spec, hookimpl

SCORES = ("score", "control_marker", "control_prognosis")
"""The columns that the model gives each patient."""


@hookimpl
def kgcore_algorithms() -> list[Spec]:
    """It gives no `predictions`, which would be judged and shown as risks."""
    return [
        Spec(
            "benefit",
            "A score of who gains more from the treatment, from many markers",
            f"{__name__}.model",
            citation="Tian et al., JASA 109, 1517 (2014); Carbonetto and Stephens, Bayesian Anal 7, 73 (2012)",
            needs=("outcome", "treatment"),
            gives=("patients",),
            claims=1,
            draws=0,
        )
    ]


@hookimpl
def kgcore_assessors() -> list[Spec]:
    """With the tables that it owns."""
    summary = "Tests a benefit score's interaction with the treatment in held-out patients, beside its controls"
    tables = ("benefit_interactions", "benefit_groups")
    return [Spec("benefit-interaction", summary, f"{__name__}.interaction", gives=tables, order=42)]


@hookimpl
def kgcore_sections() -> list[Spec]:
    """After the markers, whose interactions it combines."""
    summary = "Whether the benefit score tells who gains more, and the markers in it"
    return [Spec("report-benefit", summary, f"{__name__}.section", order=35)]

"""The pair search and its null, group tests, controls and validation."""

from kgcore import Spec, hookimpl


@hookimpl
def kgcore_algorithms() -> list[Spec]:
    return [
        Spec(
            "pair-search",
            "Scores every marker and every pair of markers against the outcome",
            f"{__name__}.pair_search",
            needs=("markers", "outcome"),
            gives=("signatures",),
        )
    ]


@hookimpl
def kgcore_assessors() -> list[Spec]:
    return [
        Spec("search", "Tests markers and pairs against the whole search's null", f"{__name__}.search", order=10),
        Spec("groups", "Describes patient groups and tests their outcomes", f"{__name__}.groups", order=30),
        Spec("prediction", "Scores held-out predictions, beside their controls", f"{__name__}.prediction", order=40),
    ]

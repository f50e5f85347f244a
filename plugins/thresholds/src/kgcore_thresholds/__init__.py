"""Thresholders that turn numbers into markers."""

from kgcore import Spec, hookimpl

PRESSNET = "Cohen-Setton et al. (2025) PRESSnet. Research Square, doi:10.21203/rs.3.rs-8289747/v1"


@hookimpl
def kgcore_thresholders() -> list[Spec]:
    """Four that ignore the outcome, and two that look at it."""
    return [
        Spec(
            "median",
            "Cut at the median",
            f"{__name__}.median",
            uses_outcome=False,
            default_for="thresholder",
            threads=True,
        ),
        Spec("mean", "Cut at the mean", f"{__name__}.mean", uses_outcome=False, threads=True),
        Spec(
            "quantile", "Bottom, middle and top by quantiles", f"{__name__}.quantile", uses_outcome=False, threads=True
        ),
        Spec(
            "fixed",
            "Cut at given values",
            f"{__name__}.fixed",
            uses_outcome=False,
            default_for="fixed-cutoff",
            threads=True,
        ),
        Spec("youden", "Cut at the best Youden's J", f"{__name__}.youden", PRESSNET, needs=("outcome",), threads=True),
        Spec(
            "logrank", "Cut at the best log-rank χ²", f"{__name__}.logrank", PRESSNET, needs=("outcome",), threads=True
        ),
    ]

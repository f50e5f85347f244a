"""Thresholders that turn numbers into markers."""

from kgcore import Spec, hookimpl


@hookimpl
def kgcore_thresholders() -> list[Spec]:
    return [
        Spec("median", "Cut at the median", f"{__name__}.median", uses_outcome=False, default_for="thresholder"),
        Spec("mean", "Cut at the mean", f"{__name__}.mean", uses_outcome=False),
        Spec("quantile", "Bottom, middle and top by quantiles", f"{__name__}.quantile", uses_outcome=False),
        Spec("fixed", "Cut at given values", f"{__name__}.fixed", uses_outcome=False, default_for="fixed-cutoff"),
    ]

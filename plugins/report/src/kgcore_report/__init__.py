"""The HTML report and its figures."""

from kgcore import Spec, hookimpl


@hookimpl
def kgcore_assessors() -> list[Spec]:
    summary = "Keeps the baseline table and the leading signatures' carriers, parts and network for the report"
    return [Spec("description", summary, f"{__name__}.description", order=90)]


@hookimpl
def kgcore_reporters() -> list[Spec]:
    summary = "One HTML page that stands alone, and its figures as SVG"
    return [Spec("report", summary, f"{__name__}.report", params=f"{__name__}.view:Params")]

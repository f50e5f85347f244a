"""Predictions for held-out patients, and each method beside its controls."""

from __future__ import annotations

from collections.abc import Iterator

from pydantic import Field

from kgcore import Block, Headline, Settings

from ...view import RunView
from ...wording import BOTH_ARMS, fixed, interval, known
from . import controls, experiments, risks
from .controls import CHANCE

TITLE = "Prediction and controls"


class Params(Settings):
    """How much is drawn."""

    comparisons: int = Field(30, ge=1, le=200)
    """The most paired differences in a figure."""


def findings(view: RunView, params: Params) -> Iterator[Headline]:
    """Whether each plugin beat chance, and its controls."""
    for plugin in view.plugins:
        if score := view.score(plugin):
            yield _against_chance(view, plugin, *score)
        yield from controls.headline(view, plugin)


def _against_chance(view: RunView, plugin: str, value: float, low: float, high: float) -> Headline:
    metrics, wording = view.metrics(plugin), view.run.wording
    good = metrics.get("replicated", low > CHANCE)
    verb = "was better than chance" if good else "was not clearly better than chance"
    if not good and low > CHANCE:
        verb = "was not confirmed as useful"
    who = "this cohort" if view.validating else "held-out patients"
    detail = f"{view.score_name} {interval(value, low, high)}, where 0.5 is chance and 1 is perfect."
    if wording is not None and known(first := metrics.get(f"discovery_{wording.score_key}")):
        detail += f" In the first cohort it was {fixed(first)}."
    if view.arms:
        detail += f" {BOTH_ARMS}"
    if caveat := metrics.get("caveat"):
        return Headline("note", f"The prediction of {plugin}{view.on_main} {view.label(caveat)}.", detail)
    return Headline(
        "yes" if good else "no", f"{plugin} {verb} at predicting the outcome{view.on_main} in {who}.", detail
    )


def run(view: RunView, params: Params) -> Iterator[Block]:
    """The scores, then the predictions behind them."""
    yield from controls.scores(view)
    yield from controls.differences(view, params.comparisons)
    yield from controls.table(view)
    yield from risks.roc(view)
    yield from risks.calibration(view)
    for plugin in view.plugins:
        yield from risks.by_cutoff(view, plugin)
        yield from risks.by_band(view, plugin)
        yield from experiments.curves(view, plugin)
        yield from experiments.reduced_panel(view, plugin)
        yield from experiments.mutation_rates(view, plugin)

"""The report's section on a points score."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kgcore import Block, Chart, Headline, Settings, Table, Text, View
from kgcore.stats import three_figures

TITLE = "The points score"
TIERS = {1: "Low", 2: "Intermediate", 3: "High"}
OBSERVED = ("observed", "low", "high", "n")
MOST_TOTALS = 15
AVERAGE_STRATUM = "If there are strata or batches, both figures are those of the average one."
SAME_ITEM = "\u00a0"
"""An empty cell would be drawn as a dash, which beside a band reads as a minus."""
CURVES = {
    "net_benefit": ("The score", "#009e73", "-"),
    "net_benefit_standard": ("The covariates alone", "#cc79a7", "-"),
    "net_benefit_all": ("Act for everyone", "#6b7480", "--"),
}


def _plugins(view: View) -> list[str]:
    chains = view.run.info["plugins"].items()
    return [name for name, each in chains if not each["control_of"] and each["steps"][-1]["use"] == "score"]


def _rows(view: View, table: str, plugin: str, *figures: str) -> pd.DataFrame:
    found = view.table(table, ("plugin",), (*figures, "horizon"))
    return found[found["plugin"] == plugin]


def _measure(view: View, horizon: float | None) -> tuple[str, Any]:
    """What a group's outcome is called, and how a figure of it is written."""
    assert view.outcome is not None
    average = view.outcome.average(None if pd.isna(horizon) else horizon)
    return view.label(average.axis), "{:.0%}".format if average.share else three_figures


def _observed(row: Any, written: Any) -> str:
    if np.isnan(row.observed):
        return "too few followed"
    return f"{written(row.observed)} ({written(row.low)} to {written(row.high)})"


def findings(view: View, params: Settings) -> Iterator[Headline]:
    """What became of each tier. The verdict on the score is that on any prediction."""
    for plugin in _plugins(view):
        if len(tiers := _rows(view, "tiers", plugin, "tier", *OBSERVED)) > 1:
            what, written = _measure(view, tiers["horizon"].iloc[0])
            points = [
                f"{TIERS[row.tier]}, {row.n:,.0f} patients: {_observed(row, written)}." for row in tiers.itertuples()
            ]
            detail = f"Observed in patients whose outcomes the card had not seen, with 95% intervals: {what}."
            yield Headline("note", f"Outcomes in the tiers of {plugin}.", detail, points)


def run(view: View, params: Settings) -> Iterator[Block]:
    """The card, and then how it did in held-out patients."""
    for plugin in _plugins(view) if view.outcome is not None else ():
        yield from _card(view, plugin)
        yield from _totals(view, plugin)
        yield from _tiers(view, plugin)
        yield from _decision_curve(view, plugin)
        yield from _reclassification(view, plugin)


def _card(view: View, plugin: str) -> Iterator[Block]:
    if view.run.info["command"] != "run":
        yield Text("The first cohort's card was applied here unchanged. It is in that run's report.", title=plugin)
        return
    card = view.table(f"{plugin}.card", ("feature", "band"), ("points",))
    yield Text(
        "The card was made from all patients. The evidence below it comes from cards that were made in the same way "
        "from the other folds, so their items may differ from this one's.",
        title=plugin,
    )
    rows = [row for feature, item in card.groupby("feature", sort=False) for row in _lines(view, feature, item)]
    note = "Add up the points. An unknown value scores 0, and the average patient scores about 0 in all."
    yield Table(f"{plugin}-card", "The card", ["Item", "Value", "Points"], rows, note, sortable=False)


def _lines(view: View, feature: object, item: pd.DataFrame) -> Iterator[list[Any]]:
    """Levels with the same points share a line."""
    for line, (points, bands) in enumerate(item.groupby("points", sort=False)["band"]):
        yield [SAME_ITEM if line else view.label(feature), ", ".join(map(view.label, bands)), points]


def _totals(view: View, plugin: str) -> Iterator[Table]:
    totals = view.table(f"{plugin}.totals", (), ("points", "tier", "chance", "prediction"))
    if (seen := view.column("patients", f"{plugin}_points")) is None or totals.empty:
        return
    what, written = _measure(view, view.metrics(plugin).get("horizon"))
    step = int(np.ceil((np.ptp(seen) + 1) / MOST_TOTALS))
    usual = totals["points"].between(seen.min(), seen.max()) & (totals["points"] % step == 0)
    starts = totals["tier"].diff() > 0
    shown = totals.assign(value=totals["chance"].fillna(totals["prediction"]))[usual | starts]
    rows = [[row.points, TIERS[row.tier], written(row.value)] for row in shown.itertuples()]
    note = f"A marked row is the lowest total of its tier. Every total is in the table {plugin}.totals."
    columns = ["Total points", "Tier", f"Predicted: {what}"]
    yield Table(f"{plugin}-totals", "What a total means", columns, rows, note, list(starts[shown.index]), False)


def _tiers(view: View, plugin: str) -> Iterator[Block]:
    if len(tiers := _rows(view, "tiers", plugin, "tier", "predicted", *OBSERVED)):
        what, written = _measure(view, tiers["horizon"].iloc[0])
        rows = [[TIERS[row.tier], row.n, written(row.predicted), _observed(row, written)] for row in tiers.itertuples()]
        columns = ["Tier", "Patients", "Predicted", "Observed (95% CI)"]
        title = f"Held-out patients by tier: {what}"
        yield Table(f"{plugin}-tiers", title, columns, rows, AVERAGE_STRATUM, sortable=False)
    if (tier := view.column("patients", f"{plugin}_tier")) is not None:
        groups = {word: tier == number for number, word in TIERS.items()}
        caption = "Each patient was scored by a card that had not seen their outcome."
        yield from view.outcome_chart(f"{plugin}-tiers", f"{plugin}: outcome by tier", groups, caption)


def _decision_curve(view: View, plugin: str) -> Iterator[Chart]:
    if len(curve := _rows(view, "decision_curve", plugin, "threshold", *CURVES)):
        caption = (
            "Suppose that you act when a patient's predicted chance reaches a threshold. The net benefit is the share "
            "of patients rightly acted for, less those needlessly acted for, weighted by the odds of the threshold. "
            "The score helps where its line is highest. Acting for nobody has a net benefit of 0."
        )
        yield Chart(f"{plugin}-decision-curve", partial(_draw_decision_curve, curve=curve), caption)


def _draw_decision_curve(ax: Any, curve: pd.DataFrame) -> None:
    for column, (label, colour, dashes) in CURVES.items():
        if curve[column].notna().any():
            ax.plot(100 * curve["threshold"], curve[column], dashes, color=colour, label=label)
    top = max(curve["net_benefit_all"].max(), curve["net_benefit"].max(), 0.01)
    ax.axhline(0, color="#1c2530", linewidth=0.8)
    ax.set(xlim=(0, 100), ylim=(-0.15 * top, 1.1 * top), xlabel="Threshold (%)", ylabel="Net benefit")
    ax.set_title("Decision curve", loc="left", fontweight="bold")
    ax.legend(frameon=False)


def _reclassification(view: View, plugin: str) -> Iterator[Table]:
    if not len(moves := _rows(view, "reclassification", plugin, "standard_tier", "tier", *OBSERVED)):
        return
    what, written = _measure(view, moves["horizon"].iloc[0])
    rows = [[TIERS[row.standard_tier], TIERS[row.tier], row.n, _observed(row, written)] for row in moves.itertuples()]
    standard, found = view.label(", ".join(view.run.info["design"]["covariates"])), view.metrics(plugin)
    note = "The standard is the regression on the covariates alone, cut where the score's tiers are."
    if all(found.get(key) is not None for key in ("nri", "nri_low", "nri_high")):
        note += (
            f" The net share that moves up among those with the event is {found['nri_events']:.2f}, and that which "
            f"moves down among the others {found['nri_others']:.2f}. Their sum, the net reclassification, is "
            f"{view.interval(found['nri'], found['nri_low'], found['nri_high'])}."
        )
    columns = ["Tier by the standard", "Tier by the score", "Patients", f"Observed: {what}"]
    moved = list(moves["standard_tier"] != moves["tier"])
    yield Table(f"{plugin}-reclassification", f"Reclassification against {standard}", columns, rows, note, moved, False)

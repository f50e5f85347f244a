"""Each method beside its controls, on the same held-out patients."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from kgcore import Chart, Headline, Table

from ... import charts
from ...drawing.rows import Plot, Row
from ...palette import GREY, INK
from ...view import RunView
from ...wording import interval, joined, part_of, plural
from .explain import explained, is_standard, short_name

CHANCE = 0.5
MOST_POINTS = 4


def _comparisons(view: RunView) -> pd.DataFrame:
    parts = {
        kind: view.table(name, ("plugin", "against"), ("control", "difference", "low", "high"))
        for kind, name in (("predictions", "comparison"), ("groups", "group_comparison"))
    }
    return pd.concat([part.assign(kind=kind) for kind, part in parts.items()]).dropna(subset="difference")


def _builders(view: RunView, plugin: str) -> list[tuple[str, object]]:
    steps = view.info["plugins"].get(plugin, {}).get("steps", ())
    return [(step["use"], step["params"]) for step in steps if step["kind"] == "builder"]


def _named(view: RunView, chain: str) -> str:
    words = explained(view, chain)
    return chain if words == chain else f"{words} (“{short_name(view, chain)}”)"


def headline(view: RunView, plugin: str) -> Iterator[Headline]:
    """The closest controls come first. One that has another graph, or none, is a control of the graph."""
    if not any(chain.get("control_of") == plugin for chain in view.info["plugins"].values()):
        return
    rows = _comparisons(view)
    rows = rows[(rows["control"] == 1) & (rows["plugin"] == plugin)]
    standard = rows["against"].map(partial(is_standard, view)).astype(bool)
    yield from (_against_the_standard(view, row) for row in rows[standard].itertuples())
    if not len(rows := rows[~standard]):
        return
    kind = "predictions" if rows["kind"].eq("predictions").any() else "groups"
    rows = rows[rows["kind"] == kind].sort_values("low", kind="stable")
    unbeaten = rows[~(rows["low"] > 0)]
    shown = (unbeaten if len(unbeaten) else rows).head(MOST_POINTS)
    points = [
        f"Against {_named(view, row.against)}: {interval(row.difference, row.low, row.high, 3)}."
        for row in shown.itertuples()
    ]
    gains = f"The figures are its gains in {view.score_name} on held-out patients, with 95% intervals."
    if len(shown) < len(rows):
        gains += f" The section on controls has all {len(rows)}."
    if unbeaten.empty:
        yield Headline(
            "yes", f"{plugin} beat {plural(len(rows), 'its control', 'each of its controls')}.", gains, points
        )
        return
    graph = _builders(view, plugin)
    idle = [other for other in unbeaten["against"] if graph and _builders(view, other) != graph]
    text = f"{'The graph' if idle else plugin} did not beat its {plural(len(idle) or len(unbeaten), 'control')}."
    if not idle and len(unbeaten) < len(rows):
        text = f"{plugin} beat only {len(rows) - len(unbeaten)} of its {len(rows)} controls."
    which = (
        f"{len(unbeaten)} of its {len(rows)} controls"
        if len(unbeaten) < len(rows)
        else plural(len(rows), "it", "any of them")
    )
    yield Headline("no", text, f"{plugin} was not clearly better than {which}. {gains}", points)


def _against_the_standard(view: RunView, row: Any) -> Headline:
    verb = "predicted better than" if row.low > 0 else "was not shown to predict better than"
    gain = interval(row.difference, row.low, row.high, 3)
    detail = f"Its gain in {view.score_name} on held-out patients is {gain}, with the 95% interval."
    return Headline("yes" if row.low > 0 else "no", f"{row.plugin} {verb} {explained(view, row.against)}.", detail)


def scores(view: RunView) -> Iterator[Chart]:
    """Every held-out score."""
    lines = []
    for plugin, chain in view.info["plugins"].items():
        if score := view.score(plugin):
            control = bool(chain.get("control_of"))
            label = f"Control: {_named(view, plugin)}" if control else plugin
            row = Row(label, *score, GREY if control else INK, True, (interval(*score, 3),), not control)
            if row not in lines:  # several models have the same control of the covariates alone
                lines.append(row)
    if len(lines) > 1:
        title, columns = "Performance on patients that the model had not seen", (f"{view.score_name} (95% CI)",)
        caption = "0.5 is chance. All were scored on the same patients; compare them by the paired differences."
        yield charts.of_rows("performance", Plot(title, lines, view.score_name, columns, CHANCE), caption, 170)


def differences(view: RunView, most: int) -> Iterator[Chart]:
    """For predictions and for groups, each method less each control and each other method."""
    for kind, rows in _comparisons(view).groupby("kind", sort=False):
        shown, lines = rows.sort_values("control", ascending=False, kind="stable").head(most), []
        for plugin, own in shown.groupby("plugin", sort=False):
            lines += [Row(str(plugin), leads=True), *(_difference(view, row) for row in own.itertuples())]
        title = f"The {kind} against {'their controls' if (shown['control'] == 1).any() else 'each other'}"
        caption = joined(
            "Paired on the same held-out patients. A method wins only if its whole interval is right of zero,",
            "and only then is its square filled.",
            part_of(len(shown), len(rows), "the tables folder"),
        )
        plot = Plot(title, lines, f"Gain in {view.score_name}", ("Gain (95% CI)",))
        yield charts.of_rows("controls" if kind == "predictions" else "group-controls", plot, caption, 170)


def _difference(view: RunView, row: Any) -> Row:
    value, won = (row.difference, row.low, row.high), bool(row.low > 0)
    return Row(f"against {_named(view, row.against)}", *value, INK if won else GREY, won, (interval(*value, 3),))


def table(view: RunView) -> Iterator[Table]:
    """What each control's name stands for, as the run's notes and tables use it."""
    chains = view.info["plugins"].items()
    lines = [
        [main, short_name(view, name), explained(view, name)] for name, c in chains if (main := c.get("control_of"))
    ]
    if lines and len(_comparisons(view)):
        yield Table("control-names", "The controls", ["Method", "Control", "What it is"], lines, sortable=False)

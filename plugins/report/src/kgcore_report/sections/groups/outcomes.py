"""How a plugin's groups fared."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from kgcore import ALPHA, Cell, Chart, Table

from ... import charts
from ...drawing import points
from ...drawing.curves import thinned
from ...drawing.rows import Plot, Row
from ...palette import GROUPS, PALE
from ...view import RunView
from ...wording import BOTH_ARMS, SMALLEST_P, interval, joined, known, number, p_value, part_of, sentence
from .grouping import TREATMENT, Grouping

MOST_LISTED = 50
FEWEST_IN_VOLCANO = 3
"""Two groups are one comparison, mirrored."""


def calls(view: RunView) -> dict[str, str]:
    """The stored words would read as a verdict on the treatment. A class is named, since it may be a harm."""
    if view.is_share or not view.own_scale.direction_known:
        return dict(zip(("beneficial", "non-beneficial"), view.own_scale.sides, strict=True))
    return {"beneficial": "better prognosis", "non-beneficial": "worse prognosis"}


def curves(grouping: Grouping) -> Iterator[Chart]:
    """Groups that the outcome shaped are drawn only as held out."""
    view, plugin = grouping.view, grouping.plugin
    p = view.metrics(plugin).get("group_p")
    if grouping.ranks is not None:
        shades = grouping.shades
        first, last = ("most positive", "least positive") if view.is_share else ("best", "worst")
        ends = {len(shades): f", {last} in training", 1: f", {first} in training"}
        shown = (thinned(len(shades), len(GROUPS)) + 1).tolist()
        ranks = [(f"Rank {rank}{ends.get(rank, '')}", shades[rank], grouping.ranks == rank) for rank in shown]
        caption = (
            "The outcome shaped these groups, so each patient here was placed by a fit that had not seen them, "
            "and that fit's groups were ranked by its training patients. A rank is not a group number."
        )
        remarks = [f"Trend: {view.claim(p)}" if known(p) else "", grouping.other_count, _capped(shown, len(shades))]
        yield from charts.of_outcome(view, f"{plugin}-groups", f"{plugin}: held-out patients", ranks, caption, remarks)
    elif not grouping.shaped:
        title, caption = f"{plugin}: outcome by group", "The groups were made without these patients' outcomes."
        remarks = [sentence(view.claim(p)) if known(p) else "", _capped(list(grouping.colours), len(grouping.sizes))]
        yield from charts.of_outcome(view, f"{plugin}-groups", title, grouping.members, caption, remarks)


def _capped(shown: list[int], total: int) -> str:
    return f"{len(shown)} of the {total:,} are drawn" if len(shown) < total else ""


def volcano(grouping: Grouping) -> Iterator[Chart]:
    """Each group's effect against its p-value."""
    table, scale, plugin = grouping.table, grouping.view.own_scale, grouping.plugin
    table = table[np.isfinite(table["effect"]) & table["p"].notna() & ((table["effect"] > 0) | (not scale.ratio))]
    if len(table) < FEWEST_IN_VOLCANO:
        return
    series = []
    for row in table.itertuples():
        name, colour = grouping.name(row.group, row.held_out == 1)
        x = np.log2([row.effect]) if scale.ratio else np.array([row.effect])
        series.append(points.Points("", colour or PALE, x, -np.log10([max(row.p, SMALLEST_P)]), [name]))
    title = f"{plugin}: each group against the rest"
    draw = partial(points.volcano, title=title, series=series, scale=scale.axis, ratio=scale.ratio)
    caption = "The dashed line is p = 0.05 before correction; the table gives the false discovery rate, q."
    yield Chart(f"{plugin}-volcano", draw, caption, (280, 190))


def treatment(grouping: Grouping) -> Iterator[Chart]:
    """The treatment's effect in each group."""
    lines, scale, arms = [], grouping.view.own_scale, grouping.view.arms
    for row in grouping.table.dropna(subset=TREATMENT[0]).head(2 * len(GROUPS)).itertuples():
        name, _ = grouping.name(row.group, row.held_out == 1)
        effect = (row.treatment_effect, row.treatment_effect_low, row.treatment_effect_high)
        cells = (interval(*effect), p_value(row.interaction_q))
        lines.append(Row(name, *effect, scale.colour(effect[0]), row.interaction_q <= ALPHA, cells))
    if lines and arms:
        title = f"{grouping.plugin}: {arms[1]} against {arms[0]} in each group"
        plot = Plot(title, lines, scale.axis, (scale.heading, "q"), scale.none, scale.ratio)
        caption = (
            "A square is filled only where the treatment works differently than in the rest (q ≤ 0.05). "
            f"Blue: better on {arms[1]}. Orange: worse on it."
        )
        yield charts.of_rows(f"{grouping.plugin}-treatment", plot, caption, 170)


def table(grouping: Grouping) -> Table:
    """Each group against the rest; or, where none was tested, their sizes."""
    rows, sizes = grouping.table, grouping.sizes
    if not len(rows):
        rows = pd.DataFrame({"group": sizes.index, "n": sizes.to_numpy(), "call": ""}).reindex(columns=rows.columns)
    shown = rows[rows["n"].rank(method="first", ascending=False) <= MOST_LISTED]
    filled = (shown.notna() & shown.ne("")).any()
    columns = {key: title for key, title in _columns(grouping).items() if filled[key]}
    lines = []
    for row in shown.to_dict("records"):
        name, colour = grouping.name(row["group"], row["held_out"] == 1)
        lines.append([Cell(name, colour=colour), *(_cell(grouping.view, row, key) for key in columns)])
    note = joined(
        "Each group is compared with all other patients." if "p" in columns else "",
        BOTH_ARMS if grouping.view.arms else "",
        "Groups that the outcome shaped are tested only through held-out ranks." if grouping.shaped else "",
        part_of(len(shown), len(rows), "tables/groups.csv"),
    )
    marked = shown["call"].ne("").tolist()
    return Table(f"{grouping.plugin}-table", "The groups", ["Group", *columns.values()], lines, note, marked)


def _columns(grouping: Grouping) -> dict[str, str]:
    view = grouping.view
    columns = {"call": "Against the rest", "n": "n", "events": sentence(view.events)}
    for key in grouping.summaries:
        columns[key] = sentence(key)
        if key == "median":  # a count less that of a larger rest would say nothing
            columns["median_difference"] = "Less the rest's median"
    columns |= {"effect": view.own_scale.heading, "p": "p", "q": "q"}
    return {**columns, "rank": "Rank in training"} if grouping.shaped else columns


def _cell(view: RunView, row: dict, key: str) -> Cell | str:
    if key == "call":
        return calls(view).get(row[key], str(row[key]))
    if key == "effect":
        return Cell(interval(row[key], row["effect_low"], row["effect_high"]), row[key])
    return Cell(p_value(row[key]) if key in ("p", "q") else number(row[key]), row[key])

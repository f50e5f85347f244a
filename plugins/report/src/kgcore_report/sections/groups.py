"""Patient groups: their outcomes, what sets them apart, and where they lie."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from ..blocks import Block, Cell, Chart, Finding, Table, Text
from ..drawing import points, rows
from ..drawing.curves import thinned
from ..palette import BETTER, GREY, GROUPS, PALE, WORSE, ranked
from ..view import RATIO, View
from ..wording import count, fixed, interval, known, listing, number, p_value, sentence
from .biomarkers import ratio_cell
from .cohort import baseline
from .outcomes import Stratum, outcome_chart

TITLE = "Patient groups"
MOST_DOTS = 1500
MOST_LISTED = 50
TREATMENT = tuple(f"treatment_{name}" for name in RATIO)


def _sizes(view: View, plugin: str) -> pd.Series:
    return pd.Series(view.column("patients", f"{plugin}_group"), dtype=float).value_counts().sort_index()


def _shaped(view: View, plugin: str) -> bool:
    """Whether these patients' outcomes had a hand in their groups."""
    return view.info["command"] == "run" and bool(view.info["plugins"][plugin].get("supervised"))


def findings(view: View) -> Iterator[Finding]:
    for plugin in filter(view.groups, view.plugins):
        sizes, p = _sizes(view, plugin), view.metrics(plugin).get("group_p")
        if len(sizes) == 1:
            yield Finding("no" if view.info["command"] == "run" else "note", f"{plugin} gave one group only.")
            continue
        verb = "found" if view.info["command"] == "run" else "placed these patients in"
        made = f"{plugin} {verb} {count(len(sizes), 'group')}"
        detail = f"They hold {listing(map(number, sizes))} {view.unit}s."
        if known(stability := view.metrics(plugin).get("stability")):
            steady = "held up" if stability >= 0.75 else "were unstable"
            detail += f" They {steady} when patients were resampled (adjusted Rand index {fixed(stability)})."
        if not known(p):
            yield Finding("note", f"{made}.", detail)
            continue
        if _shaped(view, plugin):
            detail += " The outcome shaped them, so they were tested on held-out patients only."
        if known(order := view.metrics(plugin).get("group_order_p")):
            held = "fall in" if order <= 0.05 else "cannot be shown to fall in"
            detail += f" They {held} the first cohort's order (p = {p_value(order)})."
        verdict = "whose outcomes differ" if p <= 0.05 else "with no clear difference in outcome"
        yield Finding("yes" if p <= 0.05 else "no", f"{made}, {verdict} (p = {p_value(p)}).", detail)


def blocks(view: View) -> Iterator[Block]:
    counts = ("group", "held_out", "rank", "n", "events", "median", "median_difference", "p", "q")
    table = view.table("groups", ("plugin", "call"), (*counts, *RATIO, *TREATMENT, "interaction_q")).dropna(
        subset="group"
    )
    for plugin in view.plugins:
        if len(colours := view.groups(plugin)) > 1:
            total = len(_sizes(view, plugin))
            capped = [f"Figures show the {len(colours)} largest of its {total:,} groups."] * (total > len(colours))
            yield Text(plugin, capped)
            yield from _curves(view, plugin, colours)
            yield from _map(view, plugin, colours)
            yield from _volcano(view, plugin, table[table["plugin"] == plugin], colours)
            yield from _treatment(view, plugin, table[table["plugin"] == plugin], colours)
            yield from _heat_map(view, plugin, colours)
            yield _table(view, plugin, table[table["plugin"] == plugin], colours)
            yield from baseline(view, plugin, {group: Cell(f"Group {group}", colour=c) for group, c in colours.items()})
        else:
            yield from _map(view, plugin, {})


def _rank_colours(view: View, plugin: str) -> dict[int, str]:
    ranks = view.column("patients", f"{plugin}_held_out_rank")
    return {} if ranks is None else dict(enumerate(ranked(int(np.nanmax(ranks))), 1))


def _curves(view: View, plugin: str, colours: dict[int, str]) -> Iterator[Chart]:
    p = view.metrics(plugin).get("group_p")
    test = f"p = {p_value(p)}" * known(p)
    if (ranks := view.column("patients", f"{plugin}_held_out_rank")) is not None:
        shades = _rank_colours(view, plugin)
        shown = (thinned(len(shades), len(GROUPS)) + 1).tolist()
        ends = {len(shades): ", worst in training", 1: ", best in training"}
        strata = [(f"Rank {rank}{ends.get(rank, '')}", shades[rank], ranks == rank) for rank in shown]
        caption = (
            "The outcome shaped these groups, so each patient here was placed by a fit that had not seen them, "
            "and the groups were ranked by the training patients. A rank is not a group number, and "
            "those fits may have found more or fewer groups."
        )
        yield from outcome_chart(
            view, f"{plugin}-groups", f"{plugin}: held-out patients", strata, caption, test and f"Trend: {test}"
        )
    elif not _shaped(view, plugin):
        strata = _classes(view, plugin, colours)
        caption = "The groups were made without these patients' outcomes."
        yield from outcome_chart(view, f"{plugin}-groups", f"{plugin}: outcome by group", strata, caption, test)


def _map(view: View, plugin: str, colours: dict[int, str]) -> Iterator[Chart]:
    table = view.table(f"{plugin}.map", ("sample",), ("x", "y")).dropna()
    if not len(table):
        return
    caption = f"Each dot is a {view.unit}. Near dots are alike, but a flat map loses much."
    if len(table) > MOST_DOTS:
        table, caption = table.iloc[thinned(len(table), MOST_DOTS)], f"{caption} {MOST_DOTS:,} are drawn."
    patients = view.table("patients", ("patient", "sample"))
    row = dict(
        zip(patients["sample"].where(patients["sample"] != "", patients["patient"]), patients.index, strict=True)
    )
    at, left = np.array([row.get(sample, -1) for sample in table["sample"]]), np.ones(len(table), bool)
    sets = [(label, colour, inside[at] & (at >= 0)) for label, colour, inside in _classes(view, plugin, colours)]
    for _, _, inside in sets:
        left &= ~inside
    sets.append(("Other", PALE, left) if sets else ("", GREY, left))
    places = table[["x", "y"]].to_numpy()
    series = [points.Points(label, colour, *places[inside].T) for label, colour, inside in sets if inside.any()]
    draw = partial(points.patient_map, title=f"{plugin}: map of the patients", series=series)
    yield Chart(f"{plugin}-map", draw, (320, 230), caption)


def _classes(view: View, plugin: str, colours: dict[int, str]) -> list[Stratum]:
    """What a map is coloured by: the groups, or else the label, or else the predicted risk."""
    if colours:
        groups = view.column("patients", f"{plugin}_group")
        return [(f"Group {group}", colour, np.asarray(groups == group)) for group, colour in colours.items()]
    if view.positive and view.outcome is not None:
        negative = view.label(view.info["labels"][0])
        return [(view.positive, BETTER, view.outcome.event), (negative, WORSE, ~view.outcome.event)]
    high = view.column("patients", f"{plugin}_high_risk")
    return [] if high is None else [("High risk", WORSE, high == 1), ("Low risk", BETTER, high == 0)]


def _heat_map(view: View, plugin: str, colours: dict[int, str]) -> Iterator[Chart]:
    table = view.table("group_shares", ("plugin", "marker"), ("group", "n", "measured")).dropna()
    if not len(table := table[(table["plugin"] == plugin) & (table["marker"] != "")]):
        return
    markers, enriched = table["marker"].unique(), view.table("group_features", ("plugin", "marker"), ("group", "q"))
    table = table.assign(share=table["n"] / table["measured"])
    shares = table.pivot(index="marker", columns="group", values="share").reindex(index=markers, columns=list(colours))
    enriched = enriched[(enriched["plugin"] == plugin) & (enriched["q"] <= 0.05)]
    pairs = set(zip(enriched["marker"], enriched["group"], strict=True))
    lines = [rows.Row(view.label(marker)) for marker in markers]
    draw = partial(
        rows.heat_map,
        title=f"{plugin}: what sets the groups apart",
        rows=lines,
        groups=[(f"{'Group ' * (len(colours) < 6)}{group}", colour) for group, colour in colours.items()],
        shares=shares.to_numpy(),
        marked=np.array([[(marker, group) in pairs for group in colours] for marker in markers]),
    )
    caption = (
        "The percentage of each group with the marker, among those measured. * is among the group's most enriched "
        "(q ≤ 0.05). The groups were made from these features, so this describes them and does not confirm them."
    )
    yield Chart(f"{plugin}-heat-map", draw, (max(200, min(44 * len(colours), 220)), rows.height(lines)), caption)


def _volcano(view: View, plugin: str, table: pd.DataFrame, colours: dict[int, str]) -> Iterator[Chart]:
    if len(table := table[(table["effect"] > 0) & np.isfinite(table["effect"]) & table["p"].notna()]) < 3:
        return  # two groups are one comparison, mirrored
    series = []
    for row in table.itertuples():
        name, colour = _name(view, plugin, row.group, row.held_out == 1, colours)
        x, y = np.log2([row.effect]), -np.log10([max(row.p, 1e-300)])
        series.append(points.Points("", colour or PALE, x, y, [name]))
    scale = f"{sentence(view.ratio)} against the rest (log scale)"
    draw = partial(points.volcano, title=f"{plugin}: each group against the rest", series=series, scale=scale)
    caption = "The dashed line is p = 0.05 before correction; the table gives the false discovery rate, q."
    yield Chart(f"{plugin}-volcano", draw, (330, 190), caption)


def _treatment(view: View, plugin: str, table: pd.DataFrame, colours: dict[int, str]) -> Iterator[Chart]:
    lines = []
    for row in table.dropna(subset=TREATMENT[0]).head(2 * len(GROUPS)).itertuples():
        name, colour = _name(view, plugin, row.group, row.held_out == 1, colours)
        ratio = (row.treatment_effect, row.treatment_effect_low, row.treatment_effect_high)
        lines.append(rows.Row(name, *ratio, colour or GREY, True, (interval(*ratio), p_value(row.interaction_q))))
    if lines:
        title, column = f"{plugin}: the treatment's effect in each group", sentence(view.ratio)
        draw = partial(rows.forest, title=title, rows=lines, scale=f"{column} (log scale)", columns=("95% CI", "q"))
        caption = "q tests whether the treatment works differently in the group than in the rest."
        yield Chart(f"{plugin}-treatment", draw, (170, rows.height(lines)), caption)


def _name(view: View, plugin: str, group: float, held_out: bool, colours: dict[int, str]) -> tuple[str, str]:
    if held_out:
        return f"Held-out rank {group:.0f}", _rank_colours(view, plugin).get(int(group), "")
    return f"Group {group:.0f}", colours.get(int(group), "")


def _table(view: View, plugin: str, table: pd.DataFrame, colours: dict[int, str]) -> Table:
    if not len(table):
        sizes = _sizes(view, plugin)
        table = pd.DataFrame({"group": sizes.index, "n": sizes.to_numpy(), "call": ""}).reindex(columns=table.columns)
    shown = table[table["n"].rank(method="first", ascending=False) <= MOST_LISTED]
    columns = {"n": "n", "events": view.events, "median": "Median", "median_difference": "Against the rest"}
    columns |= {"effect": f"{sentence(view.ratio)} (95% CI)", "p": "p", "q": "q", "call": "Call"}
    columns |= {"rank": "Rank in training"} if _shaped(view, plugin) else {}
    columns = {key: title for key, title in columns.items() if (shown[key].notna() & shown[key].ne("")).any()}
    lines = []
    for row in shown.itertuples():
        name, colour = _name(view, plugin, row.group, row.held_out == 1, colours)
        cells: dict[str, Cell | str] = {
            key: Cell((p_value if key in ("p", "q") else number)(value), value)
            for key in columns.keys() - {"call"}
            for value in [getattr(row, key)]
        }
        cells.update(effect=ratio_cell(row), call=row.call)
        lines.append([Cell(name, colour=colour), *(cells[key] for key in columns)])
    note = "Each group is compared with all other patients. " * ("p" in columns)
    note += "Groups that the outcome shaped are tested only through held-out ranks. " * _shaped(view, plugin)
    note += f"These are the {len(shown)} largest of {len(table):,}." * (len(shown) < len(table))
    return Table(
        f"{plugin}-table", "The groups", ["Group", *columns.values()], lines, note, shown["call"].ne("").tolist()
    )

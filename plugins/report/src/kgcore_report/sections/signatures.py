"""The leading signatures, one by one: their curves, their parts and their networks."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from kgcore import Floats

from ..blocks import Chart
from ..description.signatures import LEADING, NAMED
from ..drawing import diagrams, rows
from ..palette import BLUE, CONTROL_ARM, GREEN, GREY, ORANGE, PURPLE, SKY, TREATED_ARM
from ..view import RATIO, View
from ..wording import interval, known, number, p_value, sentence
from .outcomes import outcome_chart

NODES = {
    "marker": (BLUE, "Marker that often goes with it (correlation)"),
    "pathway": (ORANGE, "Pathway of its gene (size)"),
    "gene": (GREEN, "Partner of its gene in the prior network"),
}


def blocks(view: View) -> Iterator[Chart]:
    """Curves for the significant and the pre-specified, and for at least the first two."""
    table = view.biomarkers[view.biomarkers["signature"].isin(list(view.run.tables.get("carriers", ())))]
    listed = {row.signature: row for row in table.itertuples()}
    best = [listed[name] for name in view.run.tables.get("carriers", ()) if name in listed]
    shown = [row for i, row in enumerate(best) if i < 2 or (row.significant == 1 and i < LEADING) or _named(row)]
    for position, row in enumerate(shown, 1):
        if (carriers := view.column("carriers", row.signature)) is not None:
            yield from _curves(view, f"signature-{position}", row, carriers)
    yield from _parts(view, listed)


def _named(row: Any) -> bool:
    return NAMED in row.found_by.split("|")


def _standing(view: View, row: Any) -> tuple[str, str, str]:
    """A caption, and two remarks for the figure itself."""
    ratio = f"{sentence(view.effect)} {interval(row.effect, row.effect_low, row.effect_high)}"
    ratio += f", adjusted p = {p_value(row.p_adjusted)}" * known(row.p_adjusted)
    if known(row.replicated):
        verdict = "Replicated" if row.replicated else "Not replicated"
        return "The signature and its cut-offs come from the first cohort.", ratio, f"{verdict} in this cohort"
    verdict = "Passed correction" if row.significant == 1 else "Did not pass correction"
    if _named(row):
        return "The config named it, so no search chose it.", ratio, f"{verdict}; pre-specified"
    caption = "It was chosen on these same patients, so the gap is likely to be smaller in others."
    return caption, ratio, f"{verdict}; chosen on these patients"


def _curves(view: View, name: str, row: Any, carriers: Floats) -> Iterator[Chart]:
    title, treated = view.label(row.signature), view.column("outcomes", "treated")
    if treated is None:
        strata = [
            ("Signature present", view.colour(row.effect), carriers == 1),
            ("Signature absent", GREY, carriers == 0),
        ]
        yield from outcome_chart(view, name, title, strata, *_standing(view, row))
        return
    control, experimental = map(view.label, view.info["arms"])
    for side, who, key in ((1, "present", "effect_inside"), (0, "absent", "effect_outside")):
        inside = carriers == side
        arms = [(experimental, TREATED_ARM, inside & (treated == 1)), (control, CONTROL_ARM, inside & (treated == 0))]
        ratio = interval(*(getattr(row, key + end) for end in ("", "_low", "_high")))
        own = f"The treatment's {view.ratio} here: {ratio}" * known(getattr(row, key))
        yield from outcome_chart(view, f"{name}-{who}", f"{sentence(who)}: {title}", arms, *_standing(view, row), own)


def _parts(view: View, listed: dict[str, Any]) -> Iterator[Chart]:
    table = view.table("signature_parts", ("signature", "part"), ("n", *RATIO))
    lines = []
    for row in table.itertuples():
        whole, ratio = row.part == row.signature, (row.effect, row.effect_low, row.effect_high)
        sure = whole and row.signature in listed and listed[row.signature].significant == 1
        colour = view.colour(row.effect) if whole else GREY
        lines.append(
            rows.Row(view.label(row.part), *ratio, colour, sure or not whole, (number(row.n), interval(*ratio)), whole)
        )
    if not lines:
        return
    first = table["signature"][0]
    parts = table["part"][table["signature"] == first].tolist()[1:]
    one, other, both = (view.column("carriers", name) for name in (*parts[:2], first))
    if len(parts) == 2 and one is not None and other is not None and first in listed and not view.info.get("arms"):
        strata = [
            ("Both", view.colour(listed[first].effect), (both == 1) & (one == 1) & (other == 1)),
            (f"Only {view.label(parts[0])}", PURPLE, (one == 1) & (other == 0)),
            (
                f"Only {view.label(parts[1])}",
                GREEN if view.better(listed[first].effect) else SKY,
                (one == 0) & (other == 1),
            ),
            ("Neither", GREY, (one == 0) & (other == 0)),
        ]
        yield from outcome_chart(
            view, "pair-curves", "The leading pair, part by part", strata, *_standing(view, listed[first])[::2]
        )
    column = sentence(view.effect)
    title, columns = "Each combination beside its parts", ("n", f"{column} (95% CI)")
    draw = partial(rows.forest, title=title, rows=lines, scale=f"{column} (log scale)", columns=columns)
    caption = "A pair is worth having only if it is clearly stronger than each part alone. All three are measured on "
    yield Chart(
        "pairs", draw, (250, rows.height(lines)), caption + "the same patients. An open square is not significant."
    )


def networks(view: View) -> Iterator[Chart]:
    table = view.table("signature_network", ("signature", "part", "node", "type"), ("value",))
    for position, (signature, own) in enumerate(table.groupby("signature", sort=False), 1):
        links = []
        for row in own[own["type"].isin(list(NODES))].itertuples():
            marker, node = row.type == "marker", view.label(row.node)
            label = node if row.type == "gene" else f"{node} ({number(row.value, 2)})"
            strength = row.value if marker else 0.15
            links.append(diagrams.Link(view.label(row.part), node, label, NODES[row.type][0], strength, not marker))
        if not links:
            continue
        parts = [view.label(part) for part in own["part"].unique()]
        key = [("●", *NODES[kind]) for kind in NODES if kind in set(own["type"])]
        title = f"Around {view.label(signature)}"
        draw = partial(diagrams.network, title=title, parts=parts, links=links, key=key)
        caption = "Markers that go together can stand in for one another: the signature may not be the cause."
        caption += " Add gene sets as a [[prior]] to see pathways." * (not view.info["config"].get("prior"))
        yield Chart(f"network-{position}", draw, diagrams.network_size(parts, links), caption)

"""Signatures: what passed correction or replicated, and the evidence for the leading ones."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..blocks import Block, Cell, Chart, Finding, Table
from ..drawing import points, rows
from ..palette import BLUE, GREY
from ..view import RATIO, View
from ..wording import count, fixed, interval, known, listing, number, p_value, percent, sentence
from . import signatures

TITLE = "Biomarkers"
IN_FOREST = 12


def findings(view: View) -> Iterator[Finding]:
    table = view.biomarkers
    if not len(table):
        return
    found, search = _found(view), view.metrics("search")
    best = [_in_words(view, row) for row in distinct(found).head(3).itertuples()]
    closest = [f"Closest: {_in_words(view, row)}" for row in table.dropna(subset="p_nominal").head(1).itertuples()]
    if view.validating:
        tested = int(table["p_adjusted"].notna().sum())
        detail = "They were fixed, with their cut-offs, before these patients were seen."
        detail += f" Another {len(table) - tested:,} could not be evaluated here." * (tested < len(table))
        headline = f"{len(found):,} of {count(tested, 'signature')} replicated in this cohort."
        yield Finding("yes" if len(found) else "no", headline, detail, best or closest)
    elif len(found):
        link = "the treatment's effect" if view.info.get("arms") else "the outcome"
        detail = f"The correction covers all {tried(view)} that were tried. " * bool(tried(view))
        detail += "A signature picked for its strength usually looks weaker in a second cohort: test it there."
        yield Finding("yes", f"{count(len(found), 'signature')} passed correction for a link to {link}.", detail, best)
    elif table["p_adjusted"].isna().all() or (search.get("singles") and not known(search.get("single_threshold"))):
        yield Finding(
            "note", "There were too few patients or permutations to call any signature significant.", "", closest
        )
    else:
        detail = f"None of the {tried(view) or 'signatures'} stands out from what the same search finds by chance."
        runs = view.run.subgroups.values() or [view.run]
        if effects := list(filter(known, (run.metrics.get("search", {}).get("detectable_effect") for run in runs))):
            least, where = min(effects), "any subgroup" if view.run.subgroups else "this cohort"
            detail += (
                f" The smallest {view.effect} that {where} could reliably have shown is about"
                f" {fixed(max(least, 1 / least), 1)} (or {fixed(min(least, 1 / least))})."
                " Weaker ones are not ruled out."
            )
        yield Finding("no", "Nothing passed correction.", detail, closest)
    yield from _prespecified(view)


def _prespecified(view: View) -> Iterator[Finding]:
    if len(named := view.biomarkers[view.biomarkers["family"] == "pre-specified"]):
        passed = int(named["significant"].eq(1).sum())
        headline = f"{passed} of {count(len(named), 'pre-specified signature')} passed correction."
        each = [_in_words(view, row) for row in named.dropna(subset="effect").head(3).itertuples()]
        yield Finding("yes" if passed else "no", headline, "", each)


def tried(view: View) -> str:
    search = view.metrics("search")
    return listing(
        count(search[key], noun) for key, noun in (("singles", "marker"), ("pairs", "pair")) if search.get(key)
    )


def _found(view: View) -> pd.DataFrame:
    return view.biomarkers[view.biomarkers["significant"] == 1]


def distinct(table: pd.DataFrame) -> pd.DataFrame:
    """Without the signatures that only turn an earlier one round."""
    return table[~table.duplicated(["features", "subgroup"]) | (table["features"] == "")]


def _in_words(view: View, row: Any) -> str:
    better = view.better(row.effect)
    if view.info.get("arms"):
        way = f"{'more' if better else 'less'} benefit from {view.info['arms'][1]}"
    elif view.positive:
        way = f"{'more' if better else 'less'} often {view.positive}"
    else:
        way = "better outcome" if better else "worse outcome"
    sure = (
        f"adjusted p = {p_value(row.p_adjusted)}"
        if known(row.p_adjusted)
        else f"uncorrected p = {p_value(row.p_nominal)}"
    )
    ratio = f"{view.effect} {interval(row.effect, row.effect_low, row.effect_high)}"
    return f"{name_of(view, row)}: {way}. {view.counted(row.n)}, {ratio}, {sure}."


def name_of(view: View, row: Any) -> str:
    return view.label(f"{row.subgroup}: {row.signature}" if row.subgroup else row.signature)


def blocks(view: View) -> Iterator[Block]:
    if len(view.biomarkers):
        yield from _forest(view)
        yield _table(view)
        yield from signatures.blocks(view)
        yield from _null(view)
        yield from signatures.networks(view)


def _forest(view: View) -> Iterator[Chart]:
    lines, column = [], sentence(view.effect)
    table = view.biomarkers.dropna(subset="effect")
    shown = distinct(table.head(10 * IN_FOREST)).head(8 if view.validating else IN_FOREST)
    for row in shown.itertuples():
        ratio = (row.effect, row.effect_low, row.effect_high)
        style = (
            view.colour(row.effect),
            row.significant == 1,
            (number(row.n), interval(*ratio), p_value(row.p_adjusted)),
        )
        if known(row.discovery_effect):
            before = (row.discovery_effect, row.discovery_effect_low, row.discovery_effect_high)
            lines.append(rows.Row(name_of(view, row), leads=True))
            lines.append(rows.Row("First cohort", *before, cells=("", interval(*before), "")))
            lines.append(rows.Row("This cohort", *ratio, *style))
        else:
            lines.append(rows.Row(name_of(view, row), *ratio, *style))
    if not lines:
        return
    if view.validating:
        name, title, filled = "replication", "The signatures in both cohorts", "replicated"
    else:
        name, title, filled = "forest", "The leading signatures", "passed correction"
    blue = "more benefit" if view.info.get("arms") else f"more often {view.positive}" if view.positive else "better"
    caption = f"Filled squares {filled}; open ones did not. Blue is {blue}, orange the reverse. Lines are 95% intervals"
    caption += "." if view.validating else ", which do not allow for the search."
    caption += f" These {len(shown)} of {len(table):,} have the strongest evidence here." * (len(shown) < len(table))
    if arms := view.info.get("arms"):
        caption += f" The ratio is {arms[1]}'s {view.ratio} against {arms[0]} with the signature, over that without."
    columns = ("n", f"{column} (95% CI)", "Adjusted p")
    draw = partial(rows.forest, title=title, rows=lines, scale=f"{column} (log scale)", columns=columns)
    yield Chart(name, draw, (290, rows.height(lines)), caption)


def ratio_cell(row: Any, name: str = RATIO[0]) -> Cell:
    value, low, high = (getattr(row, name + end) for end in ("", "_low", "_high"))
    return Cell(interval(value, low, high), value)


def _table(view: View) -> Table:
    table = view.biomarkers
    # These would otherwise be lost among the last rows, having no adjusted p or a large one.
    wanted = table.index[table["family"].isin(["other", "pre-specified"])][: view.params.rows // 10]
    table = table.loc[pd.Index([*wanted, *table.index[: view.params.rows]]).unique()[: view.params.rows].sort_values()]

    def figure(key: str, form: Callable[[float], str]) -> Callable[[Any], Cell]:
        return lambda row: Cell(form(getattr(row, key)), getattr(row, key))

    def answer(key: str) -> Callable[[Any], str]:
        return lambda row: {1: "yes", 0: "no"}.get(getattr(row, key), "–")

    short = "OR" if view.positive else "HR"
    columns: dict[str, tuple[str, Callable[[Any], Cell | str]]] = {
        "signature": ("Signature", lambda row: view.label(row.signature)),
        "subgroup": ("Subgroup", lambda row: view.label(row.subgroup)),
        "n": ("n", figure("n", number)),
        "events": (view.events, figure("events", number)),
        "effect": (f"{sentence(view.effect)} (95% CI)", ratio_cell),
        "effect_inside": (f"Treatment {short} with it", partial(ratio_cell, name="effect_inside")),
        "effect_outside": (f"Treatment {short} without", partial(ratio_cell, name="effect_outside")),
        "discovery_effect": ("In the first cohort", partial(ratio_cell, name="discovery_effect")),
        "p_nominal": ("Nominal p", figure("p_nominal", p_value)),
        "p_adjusted": ("Adjusted p", figure("p_adjusted", p_value)),
        "p_held_out": ("Held-out p", figure("p_held_out", p_value)),
        "q": ("q", figure("q", p_value)),
        # At a nominal 5% the best signatures of pure noise are stable too, so only a validation shows that figure.
        (stable := "stability" if view.validating else "stability_adjusted"): ("Stability", figure(stable, percent)),
        **{key: (sentence(key), answer(key)) for key in ["replicated" if view.validating else "significant"]},
        "flag": ("Caution", lambda row: view.label(row.flag)),
        "found_by": ("Found by", lambda row: row.found_by.replace("|", ", ")),
    }
    filled = table.columns[(table.notna() & table.ne("")).any()]
    kept = [each for key, each in columns.items() if key in filled]
    note = (
        "Judge by the adjusted p, which covers every marker, pair and cut-off that was tried; the nominal p does not. "
        "q is the false discovery rate, and stability the share of resampled cohorts in which a signature clears "
        "the search's bar for significance."
    )
    if view.validating:
        note = "The adjusted p covers all the signatures that were carried over from the first cohort."
    if len(table) < len(view.biomarkers):
        note += f" These are {len(table):,} of {len(view.biomarkers):,} rows; biomarkers.csv has all."
    cells = [[cell(row) for _, cell in kept] for row in table.itertuples()]
    marked = table.index.isin(_found(view).index).tolist()
    return Table(
        "biomarkers", "All signatures", [title.replace("% ", "%\u00a0") for title, _ in kept], cells, note, marked
    )


def _null(view: View) -> Iterator[Chart]:
    null, table = (
        view.table("null", ("family",), ("statistic",)).query("abs(statistic) < inf"),
        view.biomarkers.dropna(subset="z"),
    )
    for family, shuffled in null.groupby("family", sort=False):
        paired, own = family == "pair", table[(table["family"] == family) & table["p_adjusted"].notna()]
        own = own.sort_values("z", key=abs, ascending=False, kind="stable")
        own = own[own.index.isin([*own.index[:6], *own.index[own["significant"] == 1][:6]])]
        heights = np.linspace(0.9, 0.25, 12)[: len(own)]
        found = [
            points.Points(label, colour, own["z"].abs().to_numpy()[which], heights[which])
            for label, colour, which in (
                ("Real: significant", BLUE, (own["significant"] == 1).to_numpy()),
                ("Real: not significant", GREY, (own["significant"] != 1).to_numpy()),
            )
            if which.any()
        ]
        statistics = shuffled["statistic"].abs().to_numpy()
        bar = view.metrics("search").get(f"{family}_threshold") or np.nan
        title = f"{'Pairs' if paired else 'Single markers'} against chance"
        caption = f"The whole search was repeated with the {view.shuffled} shuffled."
        caption += " Stems are the strongest listed results"
        caption += f", led by {view.label(own['signature'].iloc[0])}." if len(own) else "."
        caption += " A pair past the bar must also beat each of its parts." * paired
        draw = partial(
            points.null, title=title, shuffled=statistics, threshold=bar, found=found, scale="Strength (|z|)"
        )
        yield Chart(f"null-{family}", draw, (330, 130), caption)

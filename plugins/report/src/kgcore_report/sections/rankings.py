"""Node scores, selected features and importances."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from ..blocks import Block, Cell, Chart, Finding, Table, Text
from ..drawing import rows
from ..palette import BLUE, VERMILION
from ..view import View
from ..wording import count, listing, number, p_value, sentence

TITLE = "Rankings"
DRAWN, LISTED = 16, 100


def _scores(view: View, plugin: str) -> pd.DataFrame:
    """A plugin's nodes, strongest first, with whatever assessors added about them."""
    nodes, score = view.run.tables.get("nodes", pd.DataFrame()), f"{plugin}_score"
    if score not in nodes:
        return pd.DataFrame()
    longer = tuple(f"{other}_" for other in view.plugins if other.startswith(f"{plugin}_"))
    own = [name for name in map(str, nodes) if name.startswith(f"{plugin}_") and not name.startswith(longer)]
    table = view.table("nodes", ("node", "type"), tuple(own)).dropna(subset=score)
    table = table[~table["type"].isin(["patient", "sample", "outcome"])]
    table = table[(table["type"] == "gene") | np.array([node not in view.ids for node in table["node"]], bool)]
    table = table.loc[table[score].abs().sort_values(ascending=False, kind="stable").index].dropna(axis=1, how="all")
    return table.rename(columns=lambda name: name.removeprefix(f"{plugin}_"))


def _selected(view: View, plugin: str) -> list[str]:
    return view.table(f"{plugin}.selected", ("feature",))["feature"].tolist()


def findings(view: View) -> Iterator[Finding]:
    """A short list of features, or a ranking where no signature was tested."""
    for plugin in view.plugins if view.info["command"] == "run" else ():
        if 0 < len(selected := _selected(view, plugin)) <= LISTED:
            yield Finding(
                "note", f"{plugin} selected {count(len(selected), 'feature')}.", f"They are {listing(selected)}."
            )
        elif not len(view.biomarkers) and len(table := _scores(view, plugin)):
            detail = f"First are {listing(map(view.label, table['node'].head(8)))}. A rank is not a test."
            yield Finding("note", f"{plugin} ranked {count(len(table), 'node')}.", detail)


def blocks(view: View) -> Iterator[Block]:
    scored = {plugin: _scores(view, plugin) for plugin in view.plugins}
    for plugin, scores in scored.items():
        if len(scores):
            caption = "A score ranks candidates; it is not a test."
            yield _bars(
                view, f"{plugin}-scores", f"{plugin}: the largest node scores", scores["node"], scores["score"], caption
            )
        table = view.table(f"{plugin}.importance", ("feature",), ("importance",)).dropna().query("importance != 0")
        table = table.sort_values("importance", key=abs, ascending=False, kind="stable")
        if len(table) and list(scores.get("node", ()))[:DRAWN] != table["feature"].tolist()[:DRAWN]:
            title, caption = f"{plugin}: most important features", "What the model leans on, which need not be a cause."
            yield _bars(view, f"{plugin}-importance", title, table["feature"], table["importance"], caption)
    for plugin, scores in scored.items():
        if len(scores):
            yield _table(view, plugin, scores)
        if selected := _selected(view, plugin):
            yield Text(
                f"{plugin}: selected features", [f"{listing(selected, LISTED if len(selected) <= LISTED else DRAWN)}."]
            )


def _bars(view: View, name: str, title: str, labels: pd.Series, values: pd.Series, caption: str) -> Chart:
    lines = [
        rows.Row(view.label(labels[at]), value, colour=BLUE if value >= 0 else VERMILION, cells=(number(value),))
        for at, value in values[np.isfinite(values)].head(DRAWN).sort_values(ascending=False, kind="stable").items()
    ]
    scale = sentence(str(values.name))
    return Chart(
        name,
        partial(rows.bars, title=title, rows=lines, scale=scale),
        (200, rows.height(lines)),
        caption,
    )


def _table(view: View, plugin: str, table: pd.DataFrame) -> Table:
    forms = {name: p_value if {"p", "q"} & set(name.split("_")) else number for name in table.columns[2:]}
    lines = [
        [view.label(row["node"]), row["type"], *(Cell(form(row[name]), row[name]) for name, form in forms.items())]
        for row in table.head(LISTED).to_dict("records")
    ]
    note = f"These are the first {LISTED} of {len(table):,}; nodes.csv has all." * (len(table) > LISTED)
    columns = [name if forms.get(name) is p_value else sentence(name) for name in table.columns]
    return Table(
        f"{plugin}-nodes",
        f"{plugin}: node scores",
        [name.replace("_", " ") for name in columns],
        lines,
        note,
        folded=True,
    )

"""Everything else that plugins gave, and what made the run."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd
from pydantic import Field

from kgcore import Block, Settings, Table, Text

from ..checks import cell
from ..description import TABLES
from ..view import RunView
from ..wording import listing, part_of, shown
from .groups.outcomes import calls

TITLE = "Details"
MOST_TABLES, MOST_METRICS = 30, 400
DRAWN = {
    *("biomarkers", "patients", "nodes", "outcomes", "left_out", "null", "multivariable", "groups", "calibration"),
    *("comparison", "group_comparison", "effects", "fingerprints", *TABLES),
}
DRAWN_BY_PLUGIN = ("map", "selected", "embedding", "vectors")


class Params(Settings):
    """How much of a plugin's own table is shown."""

    rows: int = Field(50, ge=1, le=5000)
    """Its first so many rows."""
    columns: int = Field(14, ge=1, le=100)
    """Its first so many columns."""


def run(view: RunView, params: Params) -> Iterator[Block]:
    """Tables that no other section draws, and the provenance."""
    drawn = DRAWN | view.asked_for | {f"{plugin}.{name}" for plugin in view.plugins for name in DRAWN_BY_PLUGIN}
    others = {name: table for name, table in view.run.tables.items() if name not in drawn and table.size}
    listed = [name for name, table in others.items() if not view.ids.in_table(table.iloc[:, : params.columns])]
    yield from (_table(view, name, others[name], params) for name in listed[:MOST_TABLES])
    metrics = [
        [plugin, key, shown(view.ids.hide_value(key, value), 4)]
        for plugin, own in view.info["metrics"].items()
        for key, value in own.items()
    ]
    if metrics:
        note = part_of(MOST_METRICS, len(metrics), "run.json")
        yield Table("metrics", "All metrics", ["Plugin", "Metric", "Value"], metrics[:MOST_METRICS], note, folded=True)
    if inputs := [[view.ids.hide_file(path), digest] for path, digest in view.info["inputs"].items()]:
        note = part_of(params.rows, len(inputs), "run.json")
        yield Table("inputs", "Input files", ["File", "SHA-256"], inputs[: params.rows], note, folded=True)
    yield Table("versions", "Software", ["Package", "Version"], list(view.info["versions"].items()), folded=True)
    if withheld := [name for name in others if name not in listed]:
        names = listing(withheld, MOST_TABLES)
        yield Text(f"In the run's tables folder only, as they may be about single patients: {names}.")
    if surplus := listed[MOST_TABLES:]:
        yield Text(f"Also in the run's tables folder: {listing(surplus, MOST_TABLES)}.")


def _table(view: RunView, name: str, table: pd.DataFrame, params: Params) -> Table:
    part = table.iloc[: params.rows, : params.columns].astype(object)
    if name == "groups_within" and "call" in part:
        part["call"] = part["call"].map(lambda call: calls(view).get(call, call))
    lines = [[cell(value, view) for value in row] for row in part.to_numpy()]
    note = ""
    if part.size < table.size:
        note = f"Part of {len(table):,} rows and {table.shape[1]:,} columns; the tables folder has all."
    return Table(f"table-{name}", name, [str(column) for column in part], lines, note, folded=view.outcome is not None)

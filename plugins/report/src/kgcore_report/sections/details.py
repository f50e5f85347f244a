"""Everything else that plugins gave, and what made the run."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Real

import pandas as pd

from ..blocks import Block, Cell, Table, Text
from ..view import View
from ..wording import listing, shown

TITLE = "Details"
ROWS, COLUMNS, TABLES, METRICS = 50, 14, 30, 400
DRAWN = {
    *("biomarkers", "patients", "nodes", "outcomes", "left_out", "null", "groups", "calibration", "comparison"),
    *("group_comparison", "baseline", "carriers", "group_shares", "signature_parts", "signature_network"),
}
DRAWN_BY_PLUGIN = ("map", "selected", "embedding", "vectors")


def blocks(view: View) -> Iterator[Block]:
    drawn = DRAWN | {f"{plugin}.{name}" for plugin in view.plugins for name in DRAWN_BY_PLUGIN}
    others = {name: table for name, table in view.run.tables.items() if name not in drawn and table.size}
    listed = [name for name, table in others.items() if not view.ids.in_table(table.iloc[:, :COLUMNS])][:TABLES]
    yield from (_table(view, name, others[name]) for name in listed)
    metrics = [
        [plugin, key, shown(view.ids.hide_value(key, value), 4)]
        for plugin, own in view.info["metrics"].items()
        for key, value in own.items()
    ]
    if metrics:
        note = f"These are the first {METRICS}; run.json has all." * (len(metrics) > METRICS)
        yield Table("metrics", "All metrics", ["Plugin", "Metric", "Value"], metrics[:METRICS], note, folded=True)
    if inputs := [[view.ids.hide_file(path), digest] for path, digest in view.info["inputs"].items()]:
        note = f"These are the first {ROWS} of {len(inputs):,}." * (len(inputs) > ROWS)
        yield Table("inputs", "Input files", ["File", "SHA-256"], inputs[:ROWS], note, folded=True)
    yield Table("versions", "Software", ["Package", "Version"], list(view.info["versions"].items()), folded=True)
    if withheld := [name for name in others if name not in listed]:
        yield Text(
            "", [f"In the run's tables folder only, as they may be about single patients: {listing(withheld, 30)}."]
        )


def _table(view: View, name: str, table: pd.DataFrame) -> Table:
    part = table.iloc[:ROWS, :COLUMNS]
    lines = [[_cell(view, value) for value in row] for row in part.astype(object).to_numpy()]
    note = f"Part of {len(table):,} rows and {table.shape[1]:,} columns; the tables folder has all." * (
        part.size < table.size
    )
    return Table(f"table-{name}", name, [str(column) for column in part], lines, note, folded=view.outcome is not None)


def _cell(view: View, value: object) -> Cell | str:
    if isinstance(value, Real) and not isinstance(value, bool):
        return Cell(shown(value), float(f"{value:.5g}"))
    return shown(view.ids.hide(str(value)) if isinstance(value, str | list | tuple | dict) else value)

"""Decimal commas and thousands separators. A file that could be read either way is refused."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pyarrow.compute as pc

from kgcore import InputError

SIGN = r"^[<>]?=? ?[-+−]?"
END = r"([eE][-+]?\d+)? ?%?$"
SPACE = "[ '’\u00a0\u202f]"
NUMBER = rf"{SIGN}[\d.,]+({SPACE}\d{{3}}[\d.,]*)*{END}"
MARKED = rf",|\d{SPACE}\d|\..*\."
DECIMAL_COMMA = rf"{SIGN}[\d.]*({SPACE}\d{{3}})*,\d+{END}"
GROUPED = {mark: rf"{SIGN}[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d+)?$" for mark, other in (",.", ".,")}
"""Numbers in thousands, by their separator."""


def _matches(cells: Any, pattern: str) -> Any:
    return pc.match_substring_regex(cells, pattern)


def _count(cells: Any, pattern: str) -> int:
    return int(pc.sum(_matches(cells, pattern)).as_py() or 0)


def marked(columns: Mapping[str, Any]) -> dict[str, Any]:
    """The text columns that are mostly numbers, some of them with a comma or a separator."""
    return {
        label: cells
        for label, cells in columns.items()
        if _count(cells, MARKED) and _count(cells, NUMBER) >= 0.75 * (len(cells) - cells.null_count)
    }


def decimal_mark(columns: Mapping[str, Any], others: Mapping[str, Any], name: str) -> str:
    """The mark that the `marked` columns show. `others` are the file's columns of plain numbers, as text."""
    if any(_count(cells.filter(pc.invert(_matches(cells, GROUPED[","]))), DECIMAL_COMMA) for cells in columns.values()):
        doubtful = {
            label: cells for label, cells in others.items() if 0 < _count(cells, r"\.") == _count(cells, GROUPED["."])
        }
        mark, thousands = ",", "."
    else:
        settled = any(_count(cells, r",\d{3}[.,]") for cells in columns.values())
        doubtful = {label: cells for label, cells in columns.items() if not settled and _count(cells, GROUPED[","])}
        mark, thousands = ".", ","
    for label, cells in doubtful.items():
        raise InputError(
            f"{name}: {cells.filter(_matches(cells, GROUPED[thousands]))[0]} in {label} could be a decimal or in "
            'thousands. Say which is the decimal mark: decimal = "," or decimal = "."'
        )
    return mark


def with_points(cells: Any, mark: str) -> Any:
    """The cells, with their numbers written the plain way."""
    thousands, number = "." if mark == "," else ",", _matches(cells, NUMBER)
    cells = pc.if_else(number, pc.replace_substring_regex(cells, SPACE, ""), cells)
    cells = pc.if_else(_matches(cells, GROUPED[thousands]), pc.replace_substring(cells, thousands, ""), cells)
    return pc.if_else(number, pc.replace_substring(cells, mark, "."), cells)

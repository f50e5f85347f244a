"""Decimal commas and thousands separators. A file that could be read either way is refused."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kgcore import InputError

SIGN = r"^[<>]?=? ?[-+−]?"
SPACE = "[ '’\u00a0\u202f]"
WITH_MARK = rf"{SIGN}\d*((,|\.\d{{3}}[.,]|\d{SPACE}\d{{3}})[\d.,]*({SPACE}\d{{3}}[\d.,]*)*)([eE][-+]?\d+)? ?%?$"
PLAIN = rf"{SIGN}[\d.]+([eE][-+]?\d+)? ?%?$"
GROUPED = {mark: rf"{SIGN}[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d+)?$" for mark, other in (",.", ".,")}
"""By thousands separator."""
DECIMAL_COMMA = rf"{SIGN}[\d. '’]*,\d+([eE][-+]?\d+)? ?%?$"


def _matches(cells: Any, pattern: str) -> Any:
    return pc.match_substring_regex(cells, pattern)


def _count(found: Any) -> int:
    return int(pc.sum(found).as_py() or 0)


def with_points(
    columns: Mapping[str, Any], decimal: str | None, name: str, others: Mapping[str, Any]
) -> dict[str, Any]:
    """Text columns, with the numbers in those that are mostly numbers written the plain way."""
    marked = {}
    for label, cells in columns.items():
        found = _matches(cells, WITH_MARK)
        if _count(found) and _count(found) + _count(_matches(cells, PLAIN)) >= 0.75 * (len(cells) - cells.null_count):
            marked[label] = found
    if not marked:
        return dict(columns)
    cells = pa.chunked_array(
        [part for label, found in marked.items() for part in _chunks(columns[label].filter(found))]
    )
    if decimal is None:
        commas = cells.filter(pc.match_substring(cells, ","))
        grouped = _matches(commas, GROUPED[","])
        if _count(pc.and_not(_matches(commas, DECIMAL_COMMA), grouped)):
            decimal = ","
        elif _count(grouped) and not _count(_matches(commas, r",\d{3}[.,]")):
            raise InputError(
                f"{name}: {commas.filter(grouped)[0]} in {next(iter(marked))} could have a decimal comma or a thousands "
                'separator. Say which is the decimal mark: decimal = "," or decimal = "."'
            )
    thousands = "." if decimal == "," else ","
    plain = dict(columns)
    for label, found in marked.items():
        cells = columns[label]
        cells = pc.if_else(found, pc.replace_substring_regex(cells, SPACE, ""), cells)
        cells = pc.if_else(_matches(cells, GROUPED[thousands]), pc.replace_substring(cells, thousands, ""), cells)
        plain[label] = pc.if_else(found, pc.replace_substring(cells, ",", "."), cells) if decimal == "," else cells
    return plain


def _chunks(cells: Any) -> list[Any]:
    return list(cells.chunks) if isinstance(cells, pa.ChunkedArray) else [cells]

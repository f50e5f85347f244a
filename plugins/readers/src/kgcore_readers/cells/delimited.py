"""Text with a line for each row, and commas, tabs, semicolons, bars or spaces between the cells."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from kgcore import InputError
from kgcore.reading import Source, fold

from ..files import MOST_COLUMNS, check_shape, reading
from ..vocabulary import MISSING
from .grid import Grid, tidy
from .header import LOOKED_AT, header_row, header_rows, joined, last_of_header

QUOTED = re.compile(r'"[^"\t]*"')
MOST_COMMENTS = 1000
"""Lines of comments that may come before the header."""
LONG_LINE = 10_000
FEW_LINES = 12
"""Python splits lines slowly, so of those longer than `LONG_LINE` only this many are looked at."""
LARGE, WIDE, LEADING = 1 << 23, 50, 3
"""A text of so many bytes and columns is a matrix of numbers, but for its leading columns."""
VERY_WIDE = 2000
OF_NUMBERS = b"0123456789.-,;\t\r\n"
PLAIN = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|NA|")
LIKE_AN_ID = re.compile(r"id$|patient|subject|sample$|barcode", re.I)


def from_text(source: Source[Any], content: bytes, name: str, headed: bool = True) -> Grid:
    """The grid of a text in UTF-8."""
    spans, comments = _first_lines(content)
    lines = [content[start:end].decode() for start, end in spans]
    if not (body := [line for line in lines[comments:] if line.strip()]):
        raise InputError(f"{name} is empty.")
    if len(body[0]) > MOST_COLUMNS:
        check_shape(name, 0, max(map(body[0].count, "\t;,")) + 1)
    with reading(Path(name), "a table", csv.Error):
        delimiter, width = _delimiter(body)
        rows = _split(lines, delimiter)
    count = content.count(b"\n")
    check_shape(name, count, width)
    start = header_row(rows, width)
    tiers = header_rows(rows, start)
    header = joined(rows[tiers.start : tiers.stop])
    if not any(header[width:]):
        header = header[:width]
    offset = spans[last_of_header(rows, tiers[-1])][1] if headed else spans[start][0]
    width = max(width, len(header))
    numeric = _numeric(header, rows[tiers.stop :], width, source) if len(content) > LARGE else []
    columns = _parse(content, offset, name, delimiter, width, numeric)
    if len(columns[0]) < count - tiers.stop:
        _check_quotes(columns, name, delimiter)
    return tidy(source, name, _fitted(header, columns, rows[tiers.stop :]) if headed else None, columns, lines[:start])


def _first_lines(content: bytes) -> tuple[list[tuple[int, int]], int]:
    """Where the lines that are looked at start and end, and how many of them are leading comments."""
    spans: list[tuple[int, int]] = []
    comments = 0
    for line in islice(re.finditer(rb"[^\n]+", content), MOST_COMMENTS):
        if comments == len(spans) and line[0].lstrip(b'"').startswith(b"#"):
            comments += 1
        spans.append(line.span())
        if len(spans) - comments >= (FEW_LINES if len(line[0]) > LONG_LINE else LOOKED_AT):
            break
    return spans, comments


def _split(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    return [next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != "\t"), []) for line in lines]


def _delimiter(lines: Sequence[str]) -> tuple[str, int]:
    """The mark that parts most lines into one number of cells, and that number. Marks in quotes part nothing."""
    lines = [QUOTED.sub("x", line) for line in lines]
    for marks in ("\t;,", "|", " "):
        shapes = {mark: shape for mark in marks if (shape := _shape(lines, mark))}
        if shapes:
            best = max(shapes, key=lambda mark: shapes[mark][0])  # of equals, the first
            return best, shapes[best][1]
    return ",", 1


def _shape(lines: Sequence[str], mark: str) -> tuple[int, int] | None:
    """How many lines the mark parts into the commonest number of cells, and that number; None if it parts few."""
    widths = Counter(len(row) for row in _split([line.replace('"', "") for line in lines if mark in line], mark))
    if widths.total() < len(lines) / 3:
        return None
    width = max(widths, key=lambda each: (widths[each], each))
    short_header = 1 if widths[width - 1] == 1 else 0
    return (widths[width] + short_header, width) if width > 1 else None


def _fitted(header: list[str], columns: Sequence[Any], rows: Sequence[Sequence[str]]) -> list[str]:
    """A heading for each column. A header is one short if the rows end in a delimiter, or if they have R's names."""
    if len(header) < len(columns):
        trailing = columns[-1].null_count == len(columns[-1]) and not any(row[-1].strip() for row in rows if row)
        header = [*header, ""] if trailing else ["", *header]
    header += [""] * (len(columns) - len(header))
    return [header[0].removeprefix("#") or header[0], *header[1:]]


def _numeric(header: list[str], rows: Sequence[Sequence[str]], width: int, source: Source[Any]) -> list[int]:
    """The columns of a wide table that start with plain numbers, and are not ids, whose leading zeros matter."""
    if width < WIDE or source.settings.decimal == "," or not rows or any(len(row) != width for row in rows):
        return []
    headings = [""] * (width - len(header)) + header
    ids = {fold(name) for name in (getattr(source.settings, "id", None), source.patient) if name}
    plain = (j for j in range(LEADING, width) if PLAIN.fullmatch(rows[0][j]) and PLAIN.fullmatch(rows[-1][j]))
    return [j for j in plain if fold(headings[j]) not in ids and not LIKE_AN_ID.search(headings[j])]


def _parse(content: bytes, start: int, name: str, delimiter: str, width: int, numeric: Sequence[int]) -> list[Any]:
    """Columns of text. The `numeric` ones are numbers, which is faster, unless any cell of theirs is not one."""
    ragged = []

    def uneven(row: Any) -> str:
        ragged.append(row)
        return "skip" if row.text.startswith("#") or not row.text.strip(f"{delimiter} \x1a") else "error"

    names = [str(i) for i in range(width)]
    quoted = content.find(b'"', start) >= 0
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content)[start:] if start < len(content) else pa.py_buffer(b"\n"),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=_block_size(width)),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=quoted, invalid_row_handler=uneven),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()) | {names[j]: pa.float64() for j in numeric},
                null_values=_missing_in(content) if width > VERY_WIDE else MISSING,
                strings_can_be_null=True,
                check_utf8=False,
            ),
            pa.system_memory_pool(),  # Arrow's own would keep the memory from NumPy afterwards
        )
    except pa.ArrowInvalid as error:
        if numeric:
            return _parse(content, start, name, delimiter, width, ())
        if not ragged:
            raise InputError(f"{name}: cannot be read as a table ({error!s:.200}).") from None
        raise InputError(
            f"{name}: the row that starts {ragged[-1].text[:50]!r} has {ragged[-1].actual_columns} cells, and the "
            f"header {width}. Remove notes, close any open quote, and quote the cells that hold {delimiter!r}."
        ) from None
    return list(table.columns)


def _missing_in(content: bytes) -> list[str]:
    """The words for a blank that a text may hold. Arrow builds a table of them for each column: 20 kB for them all."""
    words = content.translate(None, OF_NUMBERS)
    return [word for word in MISSING if word.encode().translate(None, OF_NUMBERS) in words]


def _check_quotes(columns: Sequence[Any], name: str, delimiter: str) -> None:
    """Refuse a cell that has swallowed a whole row, as one with an open quote does."""
    for cells in (cells for cells in columns if pa.types.is_string(cells.type)):
        broken = cells.filter(pc.match_substring(cells, "\n"))
        swallowed = broken.filter(pc.greater_equal(pc.count_substring(broken, delimiter), max(len(columns) - 1, 1)))
        if len(swallowed):
            raise InputError(f"{name}: a quote is never closed, at {swallowed[0].as_py()[:40]!r}.")


def from_tabs(
    source: Source[Any], content: bytes, start: int, name: str, header: Sequence[str], wanted: Sequence[str]
) -> Grid:
    """Some columns of a program's own output, which from `start` on has tabs between its cells and no quotes."""
    check_shape(name, content.count(b"\n", start), len(header))
    with reading(Path(name), "a table with tabs", pa.ArrowInvalid):
        table = arrow_csv.read_csv(
            pa.py_buffer(content)[start:] if start < len(content) else pa.py_buffer(b"\n"),
            arrow_csv.ReadOptions(column_names=header, use_threads=False, block_size=_block_size(len(header))),
            arrow_csv.ParseOptions(delimiter="\t", quote_char=False, invalid_row_handler=_skip_if_blank),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()), include_columns=wanted, check_utf8=False
            ),
        )
    return Grid(name, source, dict(zip(wanted, table.columns, strict=True)), {each: each for each in wanted})


def _skip_if_blank(row: Any) -> str:
    return "error" if row.text.strip() else "skip"


def _block_size(width: int) -> int:
    """Many rows a block, since each column of each block has its own cost."""
    return min(max(1 << 22, 20_000 * width), 1 << 30)

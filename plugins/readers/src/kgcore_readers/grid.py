"""The cells of a text table, workbook sheet, Parquet file or DataFrame, under their header."""

from __future__ import annotations

import csv
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv
from python_calamine import CalamineError, CalamineWorkbook

from kgcore import InputError, nearest
from kgcore.reading import Source, as_numbers, as_text, fold

from .decimals import decimal_mark, marked, with_points
from .files import MOST_COLUMNS, check_shape, check_unpacked, ending, reading, text_blocks

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
BRACKETED = (
    "Not Available",
    "Not Applicable",
    "Not Evaluated",
    "Pending",
    "Discrepancy",
    "Completed",
    "null",
    "Unknown",
)
MISSING = (
    "",
    "NA",
    "N/A",
    "#N/A",
    "<NA>",
    "NaN",
    "null",
    ".",
    "#DIV/0!",
    "#VALUE!",
    *(f"[{each}]" for each in BRACKETED),
)
LOOKED_AT = 60
"""The lines that decide where the header is and what parts the cells."""


@dataclass(frozen=True, eq=False)
class Grid:
    name: str
    source: Source[Any]
    columns: dict[str, Any]
    """Arrow arrays, of text or of numbers. A repeated name has `.1` added, and a blank one is `Unnamed`."""
    header: Sequence[str]
    """As written."""
    preamble: Sequence[str] = ()

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def find(self, *candidates: str) -> str | None:
        """The first of these names that the header has, in any case."""
        folded = {fold(name): name for name in reversed(self.columns)} if candidates else {}
        return next((folded[fold(name)] for name in candidates if fold(name) in folded), None)

    def text(self, name: str) -> pd.Series:
        """One column as trimmed text, with NaN for blanks."""
        return _text(self.columns[name], self.source).rename(name)

    def frame(self, names: Iterable[str], text: Collection[str | None] = ()) -> pd.DataFrame:
        """The named columns: one block of floats for those that hold only numbers, then text for the rest."""
        names, settings = list(names), self.source.settings
        block, numeric, others = np.empty((len(names), len(self))), list[str](), {}

        def take(name: str, cells: Any) -> bool:
            try:
                block[len(numeric)] = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
            except pa.ArrowInvalid:
                return False
            numeric.append(name)
            return True

        doubtful = {}
        for name in names:
            if name in text:
                others[name] = self.text(name)
            elif not take(name, self.columns[name]):
                doubtful[name] = _trimmed(self.columns[name], self.source)

        plain = {name: self.columns[name] for name in numeric if pa.types.is_string(self.columns[name].type)}
        found = marked(doubtful)
        mark = settings.decimal or decimal_mark(found, plain, self.name)
        for j, name in enumerate(numeric) if settings.decimal == "," else ():
            if name in plain:  # 1.234 is then more than a thousand
                block[j] = with_points(plain[name], mark).cast(pa.float64()).to_numpy(zero_copy_only=False)
        for name, cells in doubtful.items():
            cells = with_points(cells, mark) if name in found else cells
            if not take(name, cells):
                others[name] = _text(cells, self.source)
        block = block[: len(numeric)]
        if len(codes := as_numbers(pd.Series(settings.missing, dtype=object))):
            block[np.isin(block, codes)] = np.nan
        numbers = pd.DataFrame(block.T, columns=pd.Index(numeric, dtype=object), copy=False)
        return pd.concat([numbers, pd.DataFrame(others, numbers.index)], axis=1) if others else numbers


def _trimmed(cells: Any, source: Source[Any]) -> Any:
    missing = pa.array([str(each).lower() for each in (*MISSING, *source.settings.missing)])
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), missing), None, cells)


def _text(cells: Any, source: Source[Any]) -> pd.Series:
    if not pa.types.is_string(cells.type):
        return as_text(pd.Series(cells.to_pylist(), dtype=object))
    encoded = pc.dictionary_encode(cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells)
    levels = np.array(
        [np.nan if each is None else each for each in _trimmed(encoded.dictionary, source).to_pylist()], object
    )
    return pd.Series(np.append(levels, np.nan)[encoded.indices.fill_null(-1).to_numpy()], dtype=object)


def grid_of(source: Source[Any], path: Path | None = None, headed: bool = True) -> Grid:
    """The source's own grid, or that of another file that goes with it."""
    if (path, headed) not in source.memo:
        frame = None if path else getattr(source.settings, "frame", None)
        source.memo[path, headed] = from_frame(source, frame) if frame is not None else _read(source, path, headed)
    found: Grid = source.memo[path, headed]
    return found


def _read(source: Source[Any], other: Path | None, headed: bool) -> Grid:
    path = other or source.path
    name = other.name if other else source.name
    if path.is_dir():
        raise InputError(f"{path} is a folder with no cBioPortal files. Give the path of a table.")
    source.opened.add(path)
    if ending(path) in WORKBOOKS:
        return _workbook(source, path, name, None if other else source.settings.sheet)
    if ending(path) in (".parquet", ".pq"):
        from pyarrow import parquet

        with reading(path, "Parquet", pa.ArrowException):
            about = parquet.read_metadata(path)
            check_shape(name, about.num_rows, about.num_columns)
            return from_frame(source, pd.read_parquet(path), name)
    return from_text(source, text_blocks(source, path), name, headed)


def from_frame(source: Source[Any], frame: pd.DataFrame, name: str = "DataFrame") -> Grid:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"[[data]] frame is a {type(frame).__name__}. Give a pandas DataFrame.")
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(drop=frame.index.name in frame.columns, names=[n or "" for n in frame.index.names])

    def arrow(cells: pd.Series) -> Any:
        if cells.dtype.kind in "biuf":
            return pa.array(
                cells if cells.dtype.kind in "iu" else cells.to_numpy(float, na_value=np.nan), from_pandas=True
            )
        return pa.array(
            as_text(cells.astype(str).where(cells.notna()) if cells.dtype.kind in "Mm" else cells),
            pa.string(),
            from_pandas=True,
        )

    return _tidy(source, name, [str(each) for each in frame.columns], [arrow(cells) for _, cells in frame.items()])


def open_workbook(path: Path) -> CalamineWorkbook:

    with reading(path, "a workbook", CalamineError, zipfile.BadZipFile):
        if ending(path) != ".xls":
            with zipfile.ZipFile(path) as archive:
                check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        return CalamineWorkbook.from_path(path)


def _workbook(source: Source[Any], path: Path, name: str, sheet: str | None) -> Grid:
    with open_workbook(path) as book, reading(path, "a workbook", CalamineError):
        names = [each for each in book.sheet_names if sheet is None or fold(each) == fold(sheet)]
        sheets: dict[str, list[list[Any]]] = {}
        for each in names:
            cells = book.get_sheet_by_name(each, load_merged_cells=False)
            check_shape(name, cells.height, cells.width)
            sheets |= {each: cells.to_python()} if cells.height else {}
    if len(sheets) > 1 and (wanted := getattr(source.settings, "id", None)):
        heads = {each: {fold(str(cell)) for cell in rows[0]} for each, rows in sheets.items()}
        sheets = {each: rows for each, rows in sheets.items() if fold(wanted) in heads[each]} or sheets
    if len(sheets) != 1:
        hint = nearest(sheet or "", book.sheet_names, 1)
        raise InputError(
            f'{name}: name a sheet with data, as sheet = "...". It has {", ".join(book.sheet_names)}.{hint}'
        )
    (rows,) = sheets.values()
    start = _header_row([[str(cell) for cell in row] for row in rows[:LOOKED_AT]], len(rows[0]))
    header = as_text(pd.Series(rows[start], dtype=object)).tolist()
    body = zip(*rows[start + 1 :], strict=True) if rows[start + 1 :] else [()] * len(header)
    columns = [pa.array(as_text(pd.Series(cells, dtype=object)), pa.string(), from_pandas=True) for cells in body]
    return _tidy(source, name, header, columns)


def _header_row(rows: Sequence[Sequence[str]], width: int) -> int:
    """The first row that is as wide as the table and about as full as its fullest; titles and comments are not."""
    filled = [sum(bool(cell.strip()) for cell in row) if len(row) >= width - 1 else 0 for row in rows]
    comments = [bool(row) and row[0].startswith("#") for row in rows]
    most = max((count for count, comment in zip(filled, comments, strict=True) if not comment), default=0)
    start = next((i for i, count in enumerate(filled) if not comments[i] and count > most / 2), 0)
    # STRING and VCF-like files put their one header line behind a #.
    lone = start > 0 and comments[start - 1] and len(rows[start - 1]) == width == filled[start - 1]
    return (
        start - 1
        if lone
        and sum(comments[:start]) == 1
        and not rows[start - 1][0].startswith("# ")
        and ":" not in rows[start - 1][0]
        else start
    )


def _split(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    return [next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != "\t"), []) for line in lines]


def _delimiter(lines: Sequence[str]) -> tuple[str, int]:
    """The mark that parts most lines into one number of cells, and that number."""
    scores: dict[str, tuple[int, bool, bool, int]] = {}
    for mark in "\t;,| ":
        widths = Counter(len(row) for row in _split([line for line in lines if mark in line], mark))
        if widths and (mark not in "| " or not scores):
            width, count = max(widths.items(), key=lambda pair: pair[::-1])
            if width > 1 and widths.total() >= len(lines) / 3:
                scores[mark] = (count + widths[width - 1] * (widths[width - 1] == 1), mark == "\t", mark == ";", width)
    best = max(scores, key=lambda mark: scores[mark], default=",")
    return best, scores[best][-1] if scores else 1


def from_text(source: Source[Any], blocks: Iterable[str], name: str, headed: bool = True) -> Grid:
    content = bytearray()
    for block in blocks:
        content += block.encode()
    matches = list(islice(re.finditer(rb"[^\n]+", content), 1000))
    comments = next((i for i, match in enumerate(matches) if not match[0].lstrip(b'"').startswith(b"#")), len(matches))
    lines = [match[0].decode() for match in matches[: comments + LOOKED_AT]]
    if not (body := [line for line in lines[comments:] if line.strip()]):
        raise InputError(f"{name} is empty.")
    if "\0" in body[0]:
        raise InputError(f'{name} is not a text table. If it is UTF-16, give encoding = "utf-16".')
    if len(body[0]) > MOST_COLUMNS:
        check_shape(name, 0, max(map(body[0].count, "\t;,")) + 1)
    with reading(Path(name), "a table", csv.Error):
        delimiter, width = _delimiter(body if len(body[-1]) < 10_000 else body[:12])
        rows = _split(lines[: comments + 12] if width > 1000 else lines, delimiter)
    check_shape(name, content.count(b"\n"), width)
    start = _header_row(rows, width)
    header = rows[start] if len(rows[start]) >= width else ["", *rows[start]]  # R leaves out the row names' heading
    if len(header) > width and not any(header[width:]):
        header = header[:width]
    columns = _parse(content, matches[start].end() if headed else matches[start].start(), name, delimiter, len(header))
    header = (
        [header[0].removeprefix("#") or header[0], *header[1:]] if headed else [str(i + 1) for i in range(len(header))]
    )
    return _tidy(source, name, header, columns, lines[:start])


def _parse(content: bytearray, start: int, name: str, delimiter: str, width: int) -> list[Any]:
    ragged, quoted = [], content.find(b'"', start) >= 0

    def uneven(row: Any) -> str:
        ragged.append(row)
        return "skip" if row.text.startswith("#") or not row.text.strip(f"{delimiter} \x1a") else "error"

    block = min(max(1 << 22, 20_000 * width), 1 << 30)  # many rows a block: each column of each block has its own cost
    names = [str(i) for i in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content)[start:] if start < len(content) else pa.py_buffer(b"\n"),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=quoted, invalid_row_handler=uneven),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=MISSING,
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{name}: cannot be read as a table ({error!s:.200}).") from None
        raise InputError(
            f"{name}: the row that starts {ragged[-1].text[:50]!r} has {ragged[-1].actual_columns} cells, and the "
            f"header {width}. Remove notes, close any open quote, and quote the cells that hold {delimiter!r}."
        ) from None
    if quoted and content.count(b"\n", start) > table.num_rows + 1:
        for cells in table.columns:
            swallowed = pc.and_(
                pc.match_substring(cells, "\n"),
                pc.greater_equal(pc.count_substring(cells, delimiter), max(width - 1, 1)),
            )
            if pc.any(swallowed).as_py():
                raise InputError(f"{name}: a quote is never closed, at {cells.filter(swallowed)[0].as_py()[:40]!r}.")
    return list(table.columns)


def _tidy(
    source: Source[Any], name: str, header: Sequence[str], columns: Sequence[Any], preamble: Sequence[str] = ()
) -> Grid:
    """Name every column once, and drop blank columns and rows, the header's repeats and a row of totals."""
    header = [" ".join(each.split()) for each in header]
    named: dict[str, Any] = {}
    kept, seen = [], Counter[str]()
    for heading, cells in zip(header, columns, strict=True):
        if heading or _text(cells, source).notna().any():
            label = heading or "Unnamed"
            named[f"{label}.{seen[label]}" if seen[label] else label] = cells
            seen[label] += 1
            kept.append(heading)
    if not named:
        raise InputError(f"{name} is empty.")
    grid = Grid(name, source, named, kept, preamble)
    idle = np.ones(len(grid), bool)
    for cells, heading in zip(named.values(), kept, strict=True):
        if not idle.any():
            break
        text = _text(cells.filter(idle), source)
        idle[idle] = text.isna() | (text == heading)
    for last in np.flatnonzero(~idle)[-1:]:
        idle[last] = fold(str(next(iter(named.values()))[int(last)])) in ("total", "totals", "grand_total")
    return replace(grid, columns={label: cells.filter(~idle) for label, cells in named.items()}) if idle.any() else grid

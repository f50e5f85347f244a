"""A file's text, and the limits on what is read."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from kgcore import InputError
from kgcore.reading import Source

MOST_BYTES = 16 << 30
MOST_ROWS = 100_000_000
MOST_COLUMNS = 1_000_000
MOST_CELLS = 2_000_000_000
MOST_EXPANSION = 200
"""A compressed file may grow this many times, or to `SMALL_BYTES`. Real tables grow 3 to 30 times."""
SMALL_BYTES = 256 << 20


def ending(path: Path | str) -> str:
    """The file's type, under any compression."""
    path = Path(str(path).lower())
    return (path.with_suffix("") if path.suffix in (".gz", ".bz2", ".zst") else path).suffix


def most_unpacked(path: Path) -> int:
    return min(MOST_BYTES, max(SMALL_BYTES, MOST_EXPANSION * path.stat().st_size))


def check_unpacked(path: Path, size: int) -> None:
    if size > (most := most_unpacked(path)):
        raise InputError(f"{path.name} unpacks to more than {most >> 20:,} MiB, the limit for a file of its size.")


def check_shape(name: str, rows: int, columns: int) -> None:
    sizes = (rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS, "columns"), (rows * columns, MOST_CELLS, "cells")
    for size, most, what in sizes:
        if size > most:
            raise InputError(f"{name} has {size:,} {what}, and the limit is {most:,}. Take the part that you need.")


@contextmanager
def reading(path: Path, what: str, *faults: type[Exception]) -> Iterator[None]:
    """Report a library's complaint about a file as the user's to mend."""
    known: tuple[type[Exception], ...] = (OSError, *faults)
    try:
        yield
    except known as error:
        raise InputError(f"{path.name}: cannot be read as {what} ({str(error).strip():.300}).") from None


def text_blocks(source: Source[Any], path: Path) -> Iterator[str]:
    """The text, unpacked, with every line end as LF."""
    source.opened.add(path)
    encoding, size = source.settings.encoding, 0
    try:
        with reading(path, "a file"), pa.input_stream(path) as stream:
            check_unpacked(path, path.stat().st_size)
            text = io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding)
            while block := text.read(1 << 20):
                check_unpacked(path, size := size + len(block))
                yield block
    except UnicodeError:
        raise InputError(
            f'{path.name} is not {encoding} text. Save it as UTF-8, or give its encoding, such as encoding = "cp1252" '
            'or "utf-16".'
        ) from None
    except LookupError:
        raise InputError(f"{path.name}: there is no encoding called {encoding}.") from None


def read_text(source: Source[Any], path: Path) -> str:
    return "".join(text_blocks(source, path))


def key_values(text: str) -> dict[str, str]:
    """The `key: value` lines of a cBioPortal meta file, case list or gene panel."""
    pairs = (line.partition(":") for line in text.splitlines())
    return {key.strip().lower(): value.strip() for key, colon, value in pairs if colon}

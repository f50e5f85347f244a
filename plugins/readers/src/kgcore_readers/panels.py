"""Gene panel files, in cBioPortal's format."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from kgcore import InputError
from kgcore.reading import Data, Source

from .files import key_values, read_text
from .genes import symbols


def panel_lists(source: Source[Data], study: Path | None = None) -> dict[str, frozenset[str]]:
    """Panel → genes, from a study's own files and from those that the entry names."""
    lists = _read(source, study.glob("*gene_panel*.txt")) if study else {}
    for written in source.settings.panels:
        path = source.locate(written)
        if not (found := _read(source, path.glob("*.txt") if path.is_dir() else [path])):
            raise InputError(
                f"{path}: no gene panel here. A panel file has the lines `stable_id: ...` and `gene_list: ...`."
            )
        lists |= found
    return lists


def _read(source: Source[Data], paths: Iterable[Path]) -> dict[str, frozenset[str]]:
    files = (key_values(read_text(source, path)) for path in sorted(paths))
    return {
        keys["stable_id"]: frozenset(filter(None, symbols(keys["gene_list"].split(), source)))
        for keys in files
        if {"stable_id", "gene_list"} <= keys.keys()
    }

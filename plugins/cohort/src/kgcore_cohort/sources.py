"""Handing each `[[data]]` entry to its reader."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import file_digest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kgcore import Column, Config, InputError
from kgcore.reading import ENDPOINT, Data, Source, Table, as_text, barcodes, fold, read

from .naming import resolve
from .tables import Entry
from .typed_numbers import with_plain_numbers


class TumourSource(Source[Data]):
    """A source whose `id_pattern` leaves the barcodes of normal tissue whole, so that none passes for a tumour."""

    def ids(self, cells: Iterable[Any]) -> pd.Index:
        """Ids as text, cut to the entry's `id_pattern`; blanks are NaN."""
        if not self.settings.id_pattern:
            return super().ids(cells)
        written = as_text(cells if isinstance(cells, pd.Series) else pd.Series(list(cells), dtype=object))
        ids = super().ids(written)
        return ids.where(~barcodes.is_normal(written), written.to_numpy())


def roles(config: Config) -> dict[str, str]:
    """Column → the role that keeps it from being a feature."""
    cohort, outcome = config.cohort, config.outcome
    found: dict[str, Sequence[str | None]] = {
        "names the gene panel": [data.panel for data in config.data],
        "an id": [cohort.patient],
        "the batch": [cohort.batch],
        "a subgroup": cohort.split_by,
    }
    if outcome is not None:
        found[ENDPOINT] = [name for endpoint in config.endpoint for name in endpoint.columns]
        found |= {"a covariate": outcome.adjust, "a stratum": outcome.strata}
        found |= {"the treatment": [outcome.treatment], "the outcome": outcome.columns}
    return {name: role for role, names in found.items() for name in names if name}


def read_data(config: Config, like: tuple[Column, ...] | None, opened: set[Path], notes: list[str]) -> list[Entry]:
    """Every table, in the config's order. Files with an `id` are read first, to show which way the others lie."""
    named = frozenset(map(fold, roles(config)))
    found: dict[int, list[Entry]] = {}
    known: frozenset[str] = frozenset()
    kind = Source if config.cohort.normals else TumourSource
    for position, data in sorted(enumerate(config.data), key=lambda pair: pair[1].id is None):
        former = {new: old for old, new in data.rename.items()}
        own = named | {fold(old) for new, old in former.items() if fold(new) in named}
        key, patient = (former.get(name or "", name) for name in (data.id, config.cohort.patient))
        source = kind(data.model_copy(update={"id": key}), config.folder, own, patient, known, like, opened, notes)
        tables = read_tables(replace(source, others=tuple(each.path for each in config.data)), config)
        source.memo.clear()
        new = _new_names(source, tables)
        found[position] = [(data, _renamed(table, new)) for table in tables]
        known = known.union(*(table.clinical.index.dropna() for table in tables))
    return [entry for position in sorted(found) for entry in found[position]]


def read_tables(source: Source[Data], config: Config) -> list[Table]:
    """One entry's tables, with every clinical column as floats or as text."""
    numeric = {
        fold(column.name) for column in source.like or () if (column.modality, column.kind) == ("clinical", "numeric")
    }
    tables = map(_floats_and_text, read(source, "tables", config.plugin))
    return [with_plain_numbers(source.settings, table, numeric, source.notes) for table in tables]


def _floats_and_text(table: Table) -> Table:
    """A reader may give integers, categories or dates too."""
    odd = [name for name, dtype in table.clinical.dtypes.items() if dtype not in (np.dtype(float), np.dtype(object))]
    columns = (table.clinical[name] for name in odd)
    plain = {cells.name: cells.astype(float) if cells.dtype.kind in "biuf" else as_text(cells) for cells in columns}
    return replace(table, clinical=table.clinical.assign(**plain)) if odd else table


def _new_names(source: Source[Data], tables: Sequence[Table]) -> dict[str, str]:
    """The entry's `rename`, by the columns' own spelling. New patients' files may lack some of them."""
    rename, names = source.settings.rename, [name for table in tables for name in table.names]
    written = {name: label for table in tables for name, label in table.written.items()}
    if rename and source.like is not None:
        present = set(map(fold, [*names, *written.values()]))
        rename = {old: new for old, new in rename.items() if fold(old) in present}
    return {resolve(old, names, written, f"{source.name}, rename"): new for old, new in rename.items()}


def _renamed(table: Table, new: dict[str, str]) -> Table:
    if not new:
        return table
    columns = tuple(replace(column, name=new.get(column.name, column.name)) for column in table.columns)
    key = new.get(table.id_name, table.id_name)
    written = {name: label for name, label in table.written.items() if name not in new}
    suspects = {new.get(name, name): reason for name, reason in table.suspects.items()}
    clinical = table.clinical.rename(columns=new)
    table = replace(table, clinical=clinical, columns=columns, id_name=key, written=written, suspects=suspects)
    names = pd.Index(table.names)
    if names.has_duplicates:
        raise InputError(f"{table.name}, rename: there would be two columns called {names[names.duplicated()][0]}.")
    return table


def hashes(paths: Iterable[Path], folder: Path) -> dict[str, str]:
    """Each file's SHA-256, under its path from the config's folder."""
    found = {}
    for path in sorted(paths):
        with path.open("rb") as file:
            shown = path.relative_to(folder) if path.is_relative_to(folder) else path
            found[str(shown)] = file_digest(file, "sha256").hexdigest()
    return found

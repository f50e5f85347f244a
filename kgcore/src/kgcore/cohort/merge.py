"""All the tables of all the cohorts as one sheet of samples."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np
import pandas as pd

from ..config import Config
from ..contracts.arrays import Bools, Floats, Ints
from ..contracts.task import Column
from ..errors import InputError
from ..reading import Data, Table, as_text, find_column, fold, gene_symbols, matching
from ..reading.cells import key
from .join import Joined, join
from .panels import gene_lists, masked, with_genes
from .sources import Entry, roles

NAMED, CODED = "named", "coded"


@dataclass(frozen=True, eq=False)
class Sheet:
    rows: pd.DataFrame
    """The columns of `Joined.rows`, `cohort`, `panel`, how many `assays` it has, and which `keep` it `failed`."""
    clinical: pd.DataFrame
    values: Floats
    columns: tuple[Column, ...]
    about: pd.DataFrame
    """By column name: its `source`, the config's `reason` to leave it out, and whether it is `named` or `coded`."""

    @cached_property
    def names(self) -> list[str]:
        return [*self.clinical, *(column.name for column in self.columns)]

    def find(self, name: str, role: str) -> pd.Series:
        """The cells of a column that the config names."""
        files = ", ".join(dict.fromkeys(self.about["source"]))
        name = find_column(name, self.names, f"{files} ({role})")
        if name in self.clinical:
            return self.clinical[name]
        position = self.names.index(name) - self.clinical.shape[1]
        cells, levels = pd.Series(self.values[:, position], name=name), self.columns[position].levels
        return cells.map(dict(enumerate(levels))).astype(object) if levels else cells

    def where(self, cells: pd.Series) -> str:
        """A column's file and name, to start a message."""
        return f"{self.about.at[cells.name, 'source']}: {cells.name}"

    def take(self, rows: Ints) -> Sheet:
        ids, clinical = self.rows.take(rows), self.clinical.take(rows)
        ids.index = clinical.index = pd.RangeIndex(len(rows))
        return Sheet(ids, clinical, self.values[rows], self.columns, self.about)


def merge(
    entries: Sequence[Entry],
    config: Config,
    wanted: Iterable[Column],
    frozen: Mapping[str, list[str]] | None,
    notes: list[str],
) -> tuple[Sheet, dict[str, frozenset[str]], dict[str, int]]:
    """The sheet, each panel's genes, and who could not be joined. `frozen` holds the panels of a run being applied."""
    applying, wanted = frozen is not None, tuple(wanted)
    entries = [(data, with_genes(table, wanted, notes)) for data, table in entries]
    if not applying:
        _check_lists(entries)
    names = sorted({data.cohort for data, _ in entries if data.cohort}) or [""]
    cohorts = {name: join([e for e in entries if e[0].cohort in (name, None, "")], config, applying) for name in names}
    lists = gene_lists([entry for each in cohorts.values() for entry in each.entries], frozen, notes)
    rows = pd.concat([_rows(name, each.rows, each.entries) for name, each in cohorts.items()], ignore_index=True)
    blocks, start = [], 0
    for each in cohorts.values():
        blocks += [(slice(start, start + len(each.rows)), data, masked(table, lists)) for data, table in each.entries]
        start += len(each.rows)
    sheet = _assemble(_distinct(rows, config), blocks, frozenset(map(fold, roles(config))))
    for leader in (each.leader for each in cohorts.values()):
        if leader.id_name and leader.id_name not in sheet.about.index:  # so that a filter can name patients
            sheet.clinical[leader.id_name] = rows["id"]
            sheet.about.loc[leader.id_name] = leader.name, "an id", False, False
    return sheet, lists, _strangers(entries, cohorts.values(), notes)


def _rows(cohort: str, rows: pd.DataFrame, joined: Sequence[Entry]) -> pd.DataFrame:
    rows = rows.assign(cohort=cohort, assays=0, failed="", panel=None)
    for data, table in joined[::-1]:
        if table.values is not None:
            rows["assays"] += ~np.isnan(table.values).all(axis=1)
        if table.panel is not None:
            rows["panel"] = table.panel.astype(object).where(table.panel.notna(), rows["panel"])
        for name, wanted in data.keep.items() if table.clinical.shape[1] else ():
            cells = table.clinical[find_column(name, table.clinical, f"{table.name}, keep")]
            rows.loc[~matching(cells, wanted), "failed"] = f"{table.name}: not kept by {cells.name}"
    return rows


def _strangers(entries: Sequence[Entry], cohorts: Iterable[Joined], notes: list[str]) -> dict[str, int]:
    """Count the patients that only a later clinical table has, and note the samples that only an assay has."""
    cohorts, excluded, seen = list(cohorts), Counter[str](), set[str]()
    for data, table in entries:
        parts = [(each, each.matched[id(table)]) for each in cohorts if id(table) in each.matched]
        if not parts:
            rescued = sum(each.unnamed for each in cohorts if each.leader is table)
            if (nameless := table.clinical.index.isna().sum() - rescued) > 0:
                notes.append(f"{table.name}: {nameless} rows have no id and were not read.")
            continue
        matched = np.concatenate([ids for _, ids in parts])
        strangers = set(table.clinical.index.dropna()) - set(matched)
        leader = " or ".join(each.leader.name for each, _ in parts)
        if strangers and table.clinical.shape[1] and table.patients is None:
            excluded[f"not in {leader}"] += len(strangers - seen)
            seen |= strangers
        elif strangers:
            notes.append(f"{table.name}: {len(strangers)} of its samples are not in {leader}, and were not used.")
        absent = int(pd.isna(matched).sum())
        if absent and table.values is not None and data.tested is None and not table.whole:
            advice = ' If they were sequenced, set tested = "all".' * table.calls_only
            notes.append(f"{table.name}: {absent} samples are not in it, and count as not measured.{advice}")
    return dict(+excluded)


def _distinct(rows: pd.DataFrame, config: Config) -> pd.DataFrame:
    """Refuse an id that two cohorts share, unless the config says that it is a coincidence."""
    if rows["cohort"].nunique() < 2:
        return rows
    if config.cohort.distinct_ids:
        return rows.assign(**{name: rows["cohort"] + ":" + rows[name] for name in ("sample", "patient")})
    for name in ("patient", "sample"):
        ids = rows.drop_duplicates([name, "cohort"])[name]
        if len(shared := sorted(set(ids[ids.duplicated()]))):
            raise InputError(
                f"{len(shared)} ids, such as {shared[0]}, are in more than one cohort. Leave them out of one or, "
                "if they are different people, set [cohort] distinct_ids = true."
            )
    return rows


def _check_lists(entries: Sequence[Entry]) -> None:
    for data, table in {id(data): (data, table) for data, table in entries[::-1]}.values():
        if not (data.columns or data.include or data.exclude or data.categorical):
            continue
        tables = [each for its, each in entries if its is data]
        names = [name for each in tables for name in each.names]
        known = {*map(fold, names), *(fold(c.gene or "") for each in tables for c in each.columns)}
        known |= {fold(_suffixed(name, data)) for name in names if data.suffix}
        for option in ("columns", "include", "exclude", "categorical"):
            for name in getattr(data, option) or ():
                if "*" not in name and known.isdisjoint(_spellings([name])):
                    find_column(name, names, f"{table.name}, {option}")


def _spellings(names: Sequence[str]) -> set[str]:
    """The folded names, and the same with current gene symbols."""
    stems = [name.rpartition("_") if fold(name).endswith(("_mut", "_cna")) else (name, "", "") for name in names]
    symbols = gene_symbols(stem for stem, *_ in stems) if names else []
    return {*map(fold, names), *(fold(f"{s}{mark}{end}") for s, (_, mark, end) in zip(symbols, stems, strict=True))}


def _suffixed(name: str, data: Data) -> str:
    ending = f"_{data.suffix.lstrip('_')}" if data.suffix else ""
    return name if name.endswith(ending) else name + ending


def _about(data: Data, table: Table, named: frozenset[str]) -> pd.DataFrame:
    """What the entry's keys say of each column, under its final name."""
    old = [*table.clinical, *(column.name for column in table.columns)]
    new = [name if fold(name) in named else _suffixed(name, data) for name in old] if data.suffix else old
    genes = [""] * table.clinical.shape[1] + [column.gene or "" for column in table.columns]

    def among(listed: Sequence[str], patterns: bool = True) -> Bools:
        exact = _spellings(listed)
        globs = [fold(each).replace("[", "[[]") for each in listed if patterns and "*" in each]
        forms = ([*map(fold, each)] for each in zip(old, new, genes, strict=True))
        found = (not exact.isdisjoint(f) or any(fnmatchcase(n, g) for g in globs for n in f[:2]) for f in forms)
        return np.fromiter(found, bool, len(old)) if listed else np.zeros(len(old), bool)

    chosen = among(data.columns or ()) | among(data.include) | (data.columns is None)
    chosen[table.clinical.shape[1] :] |= table.whole
    reason = np.where(among(data.exclude), "in `exclude`", np.where(chosen, "", "not in `columns`"))
    flags = {NAMED: among([*(data.columns or ()), *data.include], False), CODED: among(data.categorical)}
    return pd.DataFrame({"source": table.name, "reason": reason.astype(object), **flags}, pd.Index(new, dtype=object))


def _assemble(rows: pd.DataFrame, blocks: Sequence[tuple[slice, Data, Table]], named: frozenset[str]) -> Sheet:
    """Columns of one name, in whatever case, become one. Where two files both fill a cell, they must agree."""
    spelling: dict[str, str] = {}
    abouts, frames, measured = [], [], []
    for part, data, table in blocks:
        about, count = _about(data, table, named), table.clinical.shape[1]
        about.index = pd.Index([spelling.get(fold(name), name) for name in about.index], dtype=object)
        if about.index.has_duplicates:
            about.index = _about(data, table, named).index
        spelling |= {fold(name): name for name in about.index}
        abouts.append(about)
        frames.append(frame := table.clinical.copy(deep=False))
        frame.index, frame.columns = rows.index[part], about.index[:count]
        if table.values is not None:
            measured.append((part, table, about.index[count:]))
    about = pd.concat(abouts).sort_values("reason", kind="stable")
    values, columns = _measurements(len(rows), measured)
    clinical = _clinical(rows.index, frames, abouts)
    for name in clinical.columns.intersection([column.name for column in columns]):
        if (about.loc[[name], "reason"] == "").all():
            raise _clash(name, about.loc[[name], "source"])
        clinical = clinical.drop(columns=name)
    return Sheet(rows, clinical, values, columns, about[~about.index.duplicated()])


def _clash(name: str, sources: Iterable[str]) -> InputError:
    return InputError(
        f"{' and '.join(dict.fromkeys(sources))} both have a column {name}, with different values. "
        "Give one of them a `suffix`, or `rename` or `exclude` the column."
    )


def _clinical(index: pd.Index, frames: Sequence[pd.DataFrame], abouts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    filled = [frame if len(frame) == len(index) else frame.reindex(index) for frame in frames if frame.shape[1]]
    joined = filled[0].copy(deep=False) if len(filled) == 1 else pd.concat([pd.DataFrame(index=index), *filled], axis=1)
    repeated = joined.columns.duplicated(keep=False)
    if not repeated.any():
        return joined
    merged = {}
    for name in joined.columns[repeated].unique():
        owners = [about.loc[name] for frame, about in zip(frames, abouts, strict=True) if name in frame]
        versions = [cells for _, cells in joined[name].items()]
        if any(cells.dtype == object for cells in versions):
            versions = [as_text(cells) for cells in versions]
        (_, first), *rest = sorted(zip(owners, versions, strict=True), key=lambda pair: pair[0]["reason"])
        for owner, cells in rest:
            both = first.notna() & cells.notna()
            if not owner["reason"] and (first[both].map(key) != cells[both].map(key)).any():
                raise _clash(name, (each["source"] for each in owners))
            first = pd.Series(np.where(first.notna(), first, cells), index, first.dtype)
        merged[name] = first
    return pd.concat([joined.loc[:, ~repeated], pd.DataFrame(merged)], axis=1)


def _measurements(size: int, measured: Sequence[tuple[slice, Table, pd.Index]]) -> tuple[Floats, tuple[Column, ...]]:
    columns: dict[str, Column] = {}
    for _, table, names in measured:
        for name, column in zip(names, table.columns, strict=True):
            first = columns.setdefault(name, column if name == column.name else replace(column, name=name))
            if (first.modality, first.levels) != (column.modality, column.levels):
                raise _clash(name, (table.name for _, table, names in measured if name in names))
    if len(measured) == 1 and (only := measured[0][1].values) is not None and len(only) == size:
        return only, tuple(columns.values())
    index, values = pd.Index(list(columns), dtype=object), np.full((size, len(columns)), np.nan)
    for part, table, names in measured:
        assert table.values is not None
        before = values[part, index.get_indexer(names)]
        for name in names[(np.abs(before - table.values) > 0).any(axis=0)]:
            raise _clash(name, (table.name for _, table, names in measured if name in names))
        values[part, index.get_indexer(names)] = np.fmax(before, table.values)
    return values, tuple(columns.values())

"""Joining one cohort's tables by id, so that all of them have the same rows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..config import Config
from ..contracts.arrays import Bools, Ints
from ..errors import InputError
from ..reading import Data, Table, as_text, find_column, fold, is_text, matching, patient_column
from ..reading.cells import part_of
from .sources import Entry

FAIR_SHARE = 0.5
"""A join must match this share of the smaller side."""


@dataclass(frozen=True, eq=False)
class Joined:
    rows: pd.DataFrame
    """Each leading row's `id` as written, whether that was `repeated`, and its `sample` and `patient`."""
    entries: list[Entry]
    """Every table, with those rows."""
    leader: Table
    matched: dict[int, np.ndarray]
    """The `id()` of each other table as it was read → the id there of each row, or NaN."""
    unnamed: int
    """How many rows had no id of their own, but a patient's."""


def join(entries: Sequence[Entry], config: Config, applying: bool) -> Joined:
    """The leading table is the one that maps samples to patients; or else the one with the outcome; or the first."""
    outcome = set(map(fold, config.outcome.columns if config.outcome else ()))

    def leads(entry: Entry) -> tuple[bool, ...]:
        table, names = entry[1], entry[1].clinical.columns
        maps = table.patients is not None or _patient_column(table, config) is not None
        return maps, not outcome.isdisjoint(map(fold, names)), len(names) > 0, not table.calls_only

    leading = max(entries, key=leads)
    rows, first = _leading(leading[1], config)
    keys = {first.id_name or "the samples": rows["id"], "the patients": rows["patient"]}
    joined, matched = [], {}
    for entry in sorted(entries, key=lambda entry: (entry is not leading, entry[1].clinical.shape[1] == 0)):
        data, table = entry[0], first if entry is leading else _unique(entry[1])
        position: Ints = np.arange(len(rows))
        if entry is not leading:
            position = _positions(data, table, keys, first.name, applying)
            matched[id(entry[1])] = np.append(table.clinical.index, np.nan)[position]
        table = _take(table, position)
        on = table.clinical.columns.map(fold).isin([fold(each.on or "") for each in config.data])
        keys |= {
            name: table.clinical[name]
            for name in table.clinical.columns[is_text(table.clinical) | on]
            if name not in keys
        }
        joined.append((data, table, position >= 0))
    tables = [table for _, table, _ in joined]
    tested = [(data, _tested(data, table, found, tables)) for data, table, found in joined]
    return Joined(rows, tested, leading[1], matched, int(rows["id"].isna().sum()))


def _patient_column(table: Table, config: Config) -> str | None:
    if config.cohort.patient is None:
        return patient_column(table.clinical.columns[is_text(table.clinical)])
    return next((name for name in table.clinical if fold(name) == fold(config.cohort.patient)), None)


def _leading(table: Table, config: Config) -> tuple[pd.DataFrame, Table]:
    """Rows that share an id are samples of one patient. They are numbered by content, never by place in the file."""
    ids = pd.Series(table.clinical.index, dtype=object)
    patients = ids if table.patients is None else pd.Series(table.patients.to_numpy(), dtype=object)
    if (column := _patient_column(table, config)) and (config.cohort.patient or table.patients is None):
        patients = as_text(table.clinical[column]).reset_index(drop=True)
    elif (wanted := config.cohort.patient) and table.patients is None:
        find_column(wanted, [table.id_name, *table.clinical], f"{table.name}, [cohort] patient")
    patients = part_of(
        patients.where(patients.notna(), ids), config.cohort.patient_pattern, f"{table.name}: patient_pattern"
    )
    rows = pd.DataFrame({"id": ids, "sample": ids.where(ids.notna(), patients), "patient": patients}).dropna(
        subset="sample"
    )
    if rows.empty:
        raise InputError(f"{table.name}: no row has an id. Check which column is its `id`.")
    rows["repeated"] = False
    if rows["sample"].duplicated().any():
        rows["content"] = _content(table)[rows.index]
        rows = rows.sort_values(["sample", "content"]).drop_duplicates().drop(columns="content")
        rows["repeated"] = rows["sample"].duplicated(keep=False) & ids.notna()[rows.index]
        copy = rows.groupby("sample").cumcount() + 1
        rows["sample"] = rows["sample"].where(copy == 1, rows["sample"] + "~" + copy.astype(str))
    return rows.reset_index(drop=True), _take(table, rows.index.to_numpy())


def _content(table: Table) -> Ints:
    """A hash of each row, whatever the order of the columns."""
    parts = [table.clinical.sort_index(axis=1)]
    if table.values is not None:
        parts.append(pd.DataFrame(table.values[:, np.argsort([column.name for column in table.columns])]))
    hashes = [pd.util.hash_pandas_object(part, index=False).to_numpy() for part in parts if part.shape[1]]
    return np.asarray(sum(hashes, np.zeros(len(table.clinical), np.uint64)))


def _unique(table: Table) -> Table:
    """The table without blank ids and repeated rows. Rows that share an id but differ cannot be joined."""
    ids = table.clinical.index
    if ids.is_unique and not ids.hasnans:
        return table
    kept = np.flatnonzero(ids.notna() & ~pd.MultiIndex.from_arrays([ids, _content(table)]).duplicated())
    for repeated in ids[kept][ids[kept].duplicated()]:
        raise InputError(
            f"{table.name}: {repeated} has several rows that differ. Give the sample column as this file's id, "
            "and name the patient column with [cohort] patient."
        )
    taken = _take(table, kept)
    taken.clinical.index = ids[kept]
    return taken


def _take(table: Table, position: Ints) -> Table:
    """The rows at these positions; -1 gives a blank row."""

    unmoved = np.array_equal(position, np.arange(len(table.clinical)))

    def rows(cells: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
        cells = cells.copy(deep=False)
        cells.index = pd.RangeIndex(len(cells))
        if not unmoved:
            cells = cells.reindex(position)
            cells.index = pd.RangeIndex(len(cells))
        return cells

    values = table.values
    if values is not None and not unmoved:
        values = pd.api.extensions.take(values, position, allow_fill=True)
    panel = None if table.panel is None else rows(table.panel)
    return replace(table, clinical=rows(table.clinical), values=values, panel=panel, patients=None)


def loosely(ids: Iterable[str]) -> dict[str, str]:
    """Ids by what is left without case, leading zeros and the kind of punctuation."""
    return {"-".join(re.findall(r"[^\W\d_]+|[1-9]\d*", re.sub(r"\.0$", "", each).casefold())): each for each in ids}


def _positions(data: Data, table: Table, keys: dict[str, pd.Series], leader: str, applying: bool) -> Ints:
    """Each leading row's place in the table, by the column that matches most of its ids."""
    ids = table.clinical.index
    if data.on:
        keys = {name: as_text(keys[name]) for name in [find_column(data.on, keys, f"{table.name}, on")]}
    own = list(keys.values())[:2]
    shared = [int(ids.isin(cells.dropna()).sum()) for cells in keys.values()]
    best = int(np.argmax(shared[:2] if max(shared[:2]) >= FAIR_SHARE * max(shared) else shared))
    cells, matched = list(keys.values())[best], shared[best]
    if table.patients is not None and not matched and len(own) > 1:
        return _by_patient(data, table, own[1], leader, applying)
    theirs = pd.Index(cells.dropna().unique())
    left, right = loosely(theirs.difference(ids)), loosely(ids.difference(theirs))
    near = sorted(left.keys() & right.keys())
    needed = FAIR_SHARE * min(len(ids), len(theirs))
    if applying:
        needed = 0 if table.calls_only else min(needed, 1)
    if near or matched < needed:
        examples = [", ".join(side[each] for each in (near or sorted(side))[:3]) for side in (left, right)]
        fix = "Spell them alike." if near else "Check id and id_pattern, or give separate cohorts a `cohort` each."
        raise InputError(
            f"{table.name}: only {matched} of its {len(ids)} ids match those of {leader}. "
            f"{leader} has {examples[0]}; {table.name} has {examples[1]}. {fix}"
        )
    return np.asarray(ids.get_indexer(cells))


def _by_patient(data: Data, table: Table, patients: pd.Series, leader: str, applying: bool) -> Ints:
    """Two studies of the same patients may name their samples differently. Each patient's lowest sample id is used."""
    assert table.patients is not None
    first = pd.Series(table.patients.to_numpy(), np.arange(len(table.patients))).iloc[np.argsort(table.clinical.index)]
    first = first.dropna().drop_duplicates()
    keyed = Table(table.name, pd.DataFrame(index=pd.Index(first.to_numpy())), calls_only=table.calls_only)
    return np.append(first.index, -1)[_positions(data, keyed, {"the patients": patients}, leader, applying)]


def _tested(data: Data, table: Table, found: Bools, tables: Sequence[Table]) -> Table:
    """Apply the entry's `tested` and `panel`, which name clinical columns of the other tables."""
    if (values := table.values) is None or not (
        table.calls_only or any(c.modality in ("mutation", "cna") for c in table.columns)
    ):
        return table
    owners = {name: each for each in tables[::-1] for name in each.clinical}

    def clinical(name: str, option: str) -> pd.Series:
        name = find_column(name, owners, f"{table.name}, {option}")
        return owners[name].clinical[name]

    if data.panel:
        table = replace(table, panel=as_text(clinical(data.panel, "panel")))
    if data.tested is None or any(column.modality != "mutation" for column in table.columns):
        return table
    tested = np.ones(len(found), bool)
    for name, wanted in data.tested.items() if isinstance(data.tested, dict) else ():
        tested &= matching(clinical(name, "tested"), wanted)
    if found.any() and not tested.any():
        raise InputError(f"{table.name}: `tested` matches nobody, although the file lists mutations. Check its values.")
    return replace(table, values=np.where(tested[:, None], np.where(found[:, None], values, 0.0), np.nan))

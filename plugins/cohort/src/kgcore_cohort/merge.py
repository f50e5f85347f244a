"""Joining each cohort's tables, and stacking the cohorts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kgcore import Column, Config, InputError
from kgcore.reading import Data, Table, barcodes, find_column, fold, matching

from .assemble import Block, assemble
from .flow import Flow, apply_filters
from .join import Joined, join
from .long_tables import one_row_each
from .naming import without_clashes
from .panels import gene_lists, masked, with_genes, with_panel_columns
from .selection import about_columns, check_lists
from .sheet import Sheet
from .sources import roles
from .sparse import dense
from .tables import Entry


@dataclass(frozen=True, eq=False)
class Merged:
    """The sheet, with what was learnt in making it."""

    sheet: Sheet
    panels: dict[str, frozenset[str]]
    """Each gene panel's genes."""
    strangers: dict[str, int]
    """Reason → how many patients could not be joined."""


def merge(
    entries: Sequence[Entry],
    config: Config,
    wanted: Sequence[Column],
    frozen_panels: Mapping[str, list[str]] | None,
    notes: list[str],
) -> Merged:
    """One sheet of all the tables, with a column for each `wanted` mutation. An applied run gives its panels."""
    applying = frozen_panels is not None

    def count_kept(narrow: Sequence[Entry]) -> int:
        flow = Flow.of(merge(narrow, config, wanted, frozen_panels, []).sheet, not applying, [])
        apply_filters(flow, config.cohort)
        return int(flow.kept.sum())

    entries = dense(entries, config, wanted, notes, count_kept)
    entries = [(data, with_genes(table, wanted, notes)) for data, table in entries]
    if not applying:
        check_lists(entries)
    entries = _one_row_each(with_panel_columns(entries, frozen_panels), config, notes)
    names = sorted({data.cohort for data, _ in entries if data.cohort}) or [""]
    cohorts = {
        name: join([(data, table) for data, table in entries if (data.cohort or name) == name], config, applying)
        for name in names
    }
    panels = gene_lists(
        [entry for joined in cohorts.values() for entry in joined.entries], wanted, frozen_panels, notes
    )
    rows = pd.concat([_rows(name, joined) for name, joined in cohorts.items()], ignore_index=True)
    blocks, start, with_roles = [], 0, frozenset(map(fold, roles(config)))
    for joined in cohorts.values():
        part = slice(start, start + len(joined.rows))
        for data, table in without_clashes([(data, masked(table, panels)) for data, table in joined.entries], notes):
            blocks.append(Block(part, table, about_columns(data, table, with_roles)))
        start = part.stop
    sheet = assemble(_distinct(rows, config), blocks)
    for joined in cohorts.values():
        _add_id_column(sheet, joined.leader)
    return Merged(sheet, panels, _strangers(entries, list(cohorts.values()), notes))


def _one_row_each(entries: Sequence[Entry], config: Config, notes: list[str]) -> list[Entry]:
    """The entries with their long tables merged."""
    merged = []
    for data, table in entries:
        others = [other.clinical.index for _, other in entries if other is not table]
        merged.append((data, one_row_each(data, table, config, others, notes)))
    return merged


def _add_id_column(sheet: Sheet, leader: Table) -> None:
    """So that a filter can name patients."""
    if leader.id_name and leader.id_name not in sheet.about.index:
        sheet.clinical[leader.id_name] = sheet.rows["id"]
        blank = {name: False if dtype.kind == "b" else "" for name, dtype in sheet.about.dtypes.items()}
        sheet.about.loc[leader.id_name] = {**blank, "source": leader.name, "reason": "an id"}


def _rows(cohort: str, joined: Joined) -> pd.DataFrame:
    rows = joined.rows.assign(cohort=cohort, assays=0, failed="", panel=None)
    for data, table in joined.entries[::-1]:
        if table.values is not None:
            rows["assays"] += ~np.isnan(table.values).all(axis=1)
        if table.panel is not None:
            rows["panel"] = table.panel.astype(object).where(table.panel.notna(), rows["panel"])
        for name, wanted in data.keep.items():
            if table.clinical.shape[1] and name not in table.filtered:
                cells = table.clinical[find_column(name, table.clinical, f"{table.name}, keep")]
                rows.loc[~matching(cells, wanted), "failed"] = f"{table.name}: not kept by {cells.name}"
    return rows


def _strangers(entries: Iterable[Entry], cohorts: Sequence[Joined], notes: list[str]) -> dict[str, int]:
    """Count the patients that only a later clinical table has, and note the samples that only an assay has."""
    excluded, seen = Counter[str](), set[str]()
    for data, table in entries:
        followed = [joined for joined in cohorts if id(table) in joined.unused]
        if not followed:
            rescued = sum(joined.unnamed for joined in cohorts if joined.leader is table)
            if (nameless := table.clinical.index.isna().sum() - rescued) > 0:
                notes.append(f"{table.name}: {nameless} rows have no id and were not read.")
            continue
        strangers = set.intersection(*(joined.unused[id(table)] for joined in followed))
        leader = " or ".join(joined.leader.name for joined in followed)
        if strangers and table.clinical.shape[1] and table.patients is None:
            people = set(barcodes.cut(strangers, 1)).difference(*(barcodes.cut(j.rows["patient"], 1) for j in followed))
            excluded[f"not in {leader}"] += len(people - seen)
            seen |= people
        elif strangers:
            notes.append(f"{table.name}: {len(strangers)} of its samples are not in {leader}, and were not used.")
        notes.extend(_unmeasured(data, table, sum(joined.absent[id(table)] for joined in followed)))
    return dict(+excluded)


def _unmeasured(data: Data, table: Table, absent: int) -> list[str]:
    if not absent or table.values is None or data.tested is not None or table.whole:
        return []
    note = f"{table.name}: {absent} samples are not in it, and count as not measured."
    return [f'{note} If they were sequenced, set tested = "all".' if table.calls_only else note]


def _distinct(rows: pd.DataFrame, config: Config) -> pd.DataFrame:
    """Refuse an id that two cohorts share, unless the config says that it is a coincidence."""
    if rows["cohort"].nunique() < 2:
        return rows
    if config.cohort.distinct_ids:
        return rows.assign(**{name: rows["cohort"] + ":" + rows[name] for name in ("sample", "patient")})
    for name in ("patient", "sample"):
        ids = rows.drop_duplicates([name, "cohort"])[name]
        if shared := sorted(set(ids[ids.duplicated()])):
            raise InputError(
                f"{len(shared)} ids, such as {shared[0]}, are in more than one cohort. Leave them out of one or, "
                "if they are different people, set [cohort] distinct_ids = true."
            )
    return rows

"""Lists of mutations as dense tables, once it is known that they fit."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from kgcore import Bools, Column, Config, InputError
from kgcore.reading import Data, Table

from .naming import known_as
from .selection import LISTS, about_columns
from .sources import roles
from .tables import Entry

FEWEST_CARRIERS = 10
"""The search tests no smaller group."""
LARGE_SHARE = 0.25
"""Of `[limits] cells`. Genes that cannot be tested would otherwise let a small file take many gigabytes."""


def dense(
    entries: Sequence[Entry],
    config: Config,
    wanted: Sequence[Column],
    notes: list[str],
    count_kept: Callable[[Sequence[Entry]], int],
) -> list[Entry]:
    """The entries with every table dense. A large one first loses the genes of no use, and may yet be refused.

    `count_kept` gives the rows of some dense entries that pass the config's filters.
    """
    large = LARGE_SHARE * config.limits.cells
    rows = sum(len(table.clinical) for _, table in entries if table.clinical.shape[1]) or math.inf
    filtered = config.cohort.keep or config.cohort.drop or any(d.keep and not t.calls_only for d, t in entries)
    if filtered and any(_is_sparse(table) and len(table.clinical) * len(table.columns) > large for _, table in entries):
        rows = count_kept([(d, _only(t, _named(d, t, config, wanted)) if _is_sparse(t) else t) for d, t in entries])
    made = []
    for data, table in entries:
        if _is_sparse(table):
            samples, useful = int(min(len(table.clinical), rows)), np.ones(len(table.columns), bool)
            if samples * len(useful) > large:
                useful = _useful(data, table, config, wanted, notes)
                _check_size(table.name, samples, int(useful.sum()), config.limits.cells)
            table = _only(table, useful)
        made.append((data, table))
    return made


def _is_sparse(table: Table) -> bool:
    return hasattr(table.values, "toarray")


def _only(table: Table, genes: Bools) -> Table:
    """A sparse table's chosen columns, dense."""
    matrix: Any = table.values
    return replace(table, values=matrix[:, genes].toarray(order="C"), columns=tuple(compress(table.columns, genes)))


def _named(data: Data, table: Table, config: Config, wanted: Sequence[Column]) -> Bools:
    """The genes that the config names."""
    names = table.names
    named = {known_as(name, names, {}) for name in (*roles(config), *config.cohort.keep, *config.cohort.drop)}
    named |= {column.name for column in wanted}
    in_any_list = [name for option in LISTS for name in getattr(data, option) or ()]
    listed = about_columns(data.model_copy(update={"include": in_any_list}), table, frozenset())["named"]
    return np.asarray(listed | np.array([column.name in named for column in table.columns], bool))


def _useful(data: Data, table: Table, config: Config, wanted: Sequence[Column], notes: list[str]) -> Bools:
    """The genes that the config names, and those that it takes and that enough samples carry."""
    matrix: Any = table.values
    named, common = _named(data, table, config, wanted), (matrix == 1).sum(axis=0) >= FEWEST_CARRIERS
    taken = about_columns(data, table, frozenset())["reason"] == ""
    if rare := int((taken & ~common & ~named).sum()):
        notes.append(
            f"{table.name} is past {LARGE_SHARE:.0%} of [limits] cells, so the {rare:,} genes that under "
            f"{FEWEST_CARRIERS} samples carry, which is too few to test, were not read. The mutation burden and "
            "pathways count only the others."
        )
    return np.asarray(named | (taken & common))


def _check_size(name: str, samples: int, genes: int, most: int) -> None:
    if samples * genes > most:
        raise InputError(
            f"{name}: {samples:,} samples × {genes:,} genes is past the limit of {most:,} cells. "
            "Take fewer with [[data]] columns or, if there is memory for it, raise [limits] cells."
        )

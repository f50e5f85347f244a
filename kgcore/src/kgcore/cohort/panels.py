"""Which genes were tested in which samples. An untested gene is missing, never wild type."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..contracts.arrays import Ints
from ..contracts.task import Column
from ..reading import Table
from ..reading.cells import listed
from .sources import Entry


def _targeted(panel: pd.Series) -> list[tuple[str, Ints]]:
    """Each panel and its rows, but for whole exomes and genomes."""
    return [each for each in panel.groupby(panel).indices.items() if not re.match(r"(?i)w[xeg]s\b", each[0])]


def with_genes(table: Table, wanted: Iterable[Column], notes: list[str]) -> Table:
    """A list of mutations, with a wild-type column for each wanted gene that nobody has mutated."""
    have = {column.gene for column in table.columns}
    extra = {c.gene: c for c in wanted if c.modality == "mutation" and c.gene not in have}
    if not table.calls_only or table.values is None or not extra:
        return table
    notes.append(f"{table.name} has no row for {listed(sorted(map(str, extra)))}: wild type in all who were tested.")
    columns = (replace(column, name=f"{gene}_mut") for gene, column in extra.items())
    values = np.hstack([table.values, np.zeros((len(table.values), len(extra)))])
    return replace(table, values=values, columns=(*table.columns, *columns))


def gene_lists(
    entries: Sequence[Entry], frozen: Mapping[str, Sequence[str]] | None, notes: list[str]
) -> dict[str, frozenset[str]]:
    """Each panel's genes: its published list; or else the applied run's; or else those with a call on that panel."""
    listed = {name: genes for _, table in entries for name, genes in table.panels.items()}
    seen: dict[str, set[str]] = defaultdict(set)
    for _, table in entries:
        if table.panel is not None and table.values is not None:
            genes = np.array([column.gene for column in table.columns], object)
            for name, rows in _targeted(table.panel):
                seen[name].update(genes[(np.abs(table.values[rows]) > 0).any(axis=0)])
    unlisted = sorted(seen.keys() - listed.keys())
    if frozen is None:
        others = {name: frozenset(filter(None, seen[name])) for name in unlisted}
        doubt, rule = unlisted, "a gene counts as tested on a panel only if some sample on it shows a call"
    else:
        others = {name: frozenset(frozen.get(name, ())) for name in unlisted}
        doubt, rule = [name for name in unlisted if name not in frozen], "their genes count as untested"
    if doubt and (frozen is not None or len(seen) > 1):
        notes.append(f"No gene list for {', '.join(doubt)}, so {rule}. Give the lists with [[data]] panels.")
    return listed | others


def masked(table: Table, lists: Mapping[str, frozenset[str]]) -> Table:
    if table.panel is None or table.values is None:
        return table
    genes, values = pd.Index([column.gene for column in table.columns]), table.values.copy()
    for name, rows in _targeted(table.panel):
        values[np.ix_(rows, ~genes.isin(lists[name]))] = np.nan
    return replace(table, values=values)

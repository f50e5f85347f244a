"""A table with a row for each sample or patient. It may mix clinical columns with genes."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from kgcore import Column, Floats, InputError, Settings
from kgcore.reading import Data, Source, Table, find_column, fold, id_column, patient_column, suspicion

from .assays import block_of, features, guess_modality, hinted, known_genes
from .genes import ACCESSION
from .grid import Grid, grid_of
from .panels import panel_lists

SYMBOL = re.compile(r"[A-Z][A-Z0-9]{1,11}([-.][A-Z0-9]{1,6}){0,2}|C\w\w?orf\d+|[A-Za-z][a-z0-9]{1,9}(-[a-z0-9]+)?")
CLINICAL = re.compile(
    r"(?i)age|sex|gender|race|bmi|weight|height|ecog|kps|stage|grade|size|nodes|tmb|msi|fga|purity|ploidy|albumin|ldh"
    r"|wbc|d?nlr|npi|psa|pd-?l1|cohort|batch|arm|site|year|smok\w*|months|days|label|class|group|platelets?|ha?emoglobin"
)
MANY = 50
"""This many gene-like columns of numbers make an assay."""


def accepts(source: Source[Data]) -> bool:
    return True


def run(source: Source[Data], params: Settings) -> list[Table]:
    return [read_table(grid_of(source), source, source.settings.id)]


def id_of(grid: Grid, source: Source[Data], given: str | None) -> str:
    """The id column: the config's, one with a telling name, or the first if it has no name or holds known ids."""
    first = next(iter(grid.columns))
    if given:
        if grid.header.count(found := find_column(given, grid.columns, f"{grid.name}, id")) > 1:
            raise InputError(f"{grid.name} has two columns called {found}. Rename one.")
        return found
    if guess := id_column(grid.columns):
        return guess
    if not grid.header[0] or not source.known_ids.isdisjoint(grid.text(first)):
        return first
    raise InputError(f'{grid.name}: say which column holds the patients\' ids, such as id = "{first}".')


def read_table(grid: Grid, source: Source[Data], given_id: str | None) -> Table:
    if not len(grid):
        raise InputError(f"{grid.name} has a header but no rows.")
    for heading in {each for each in grid.header if f"{each}.1" in grid.columns and fold(each) in source.named}:
        if grid.header.count(heading) > 1:
            raise InputError(f"{grid.name} has two columns called {heading}. Rename one.")
    key = id_of(grid, source, given_id)
    names = [name for name in grid.columns if name != key]
    text = {patient_column(names), id_column(names), grid.find(source.patient or "")}
    frame = grid.frame(names, {name for name in text if name}).set_axis(source.ids(grid.text(key)))
    blocks, columns, taken = [], list[Column](), set()
    for modality, found in _assays(frame, source).items():
        values = block_of(frame[list(found)], grid.name, source, modality == "mutation")
        values, named = features(list(found.values()), values, modality, source, grid.name)
        blocks.append(values)
        columns += named
        taken |= set(found)
    block: Floats | None = np.hstack(blocks) if len(blocks) > 1 else next(iter(blocks), None)
    clinical = frame.loc[:, ~frame.columns.isin(taken)]
    return Table(grid.name, clinical, block, tuple(columns), id_name=key, panels=panel_lists(source))


def _assays(frame: pd.DataFrame, source: Source[Data]) -> dict[str, dict[str, str]]:
    """Modality → the columns that are its measurements, each with its gene as written. The rest are clinical."""
    data = source.settings
    if data.modality == "clinical":
        return {}
    text = set(frame.columns[frame.dtypes == object])
    names = [name for name in frame.columns if fold(name) not in source.named and name not in data.rename]
    found: dict[str, dict[str, str]] = {}
    for name in names:
        gene, _, ending = name.rpartition("_")
        if ending.lower() in ("mut", "cna") and SYMBOL.fullmatch(gene) and _holds_calls(frame[name], ending.lower()):
            found.setdefault("mutation" if ending.lower() == "mut" else "cna", {})[name] = gene
    marked = {name for each in found.values() for name in each}
    hint = hinted(source)
    rest = [name for name in names if name not in marked and (name not in text or data.modality == "mutation")]
    pure = len(rest) + len(marked) == frame.shape[1]
    if not data.modality:
        like = {column.name.upper() for column in source.like or () if column.gene}
        genes = [
            name for name in rest if SYMBOL.fullmatch(name) or ACCESSION.fullmatch(name.upper()) or (pure and hint)
        ]
        genes = [
            name
            for name in genes
            if not CLINICAL.fullmatch(name) and (len(name) > 3 or name[-1].isdigit() or pure or not suspicion(name))
        ]
        genes = (
            genes
            if pure
            else [name for name in genes if name.upper() in like or any(map(str.isdigit, name)) or len(name) <= 7]
        )
        known = known_genes(genes, source)
        alone = pure and len(genes) >= 0.9 * len(rest) and (hint or known > len(genes) / 5 or len(genes) >= MANY)
        rest = genes if alone or (len(genes) >= MANY and known >= 3) else []
    rest = [name for name in rest if not suspicion(name)]
    if rest:
        modality = data.modality or guess_modality(rest, block_of(frame[rest], source.name, source), source)
        found.setdefault(
            modality if pure or data.modality or modality in ("mutation", "cna") else "expression", {}
        ).update(zip(rest, rest, strict=True))
    return found


def _holds_calls(cells: pd.Series, ending: str) -> bool:
    """`n_mut` is a count, not a gene."""
    if cells.dtype == object:
        return ending == "mut"
    return bool(cells.dropna().isin([0, 1] if ending == "mut" else [-2, -1, 0, 1, 2]).all())

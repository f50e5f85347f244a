"""A table with a row for each sample or patient. It may mix clinical columns with genes."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np
import pandas as pd

from kgcore import Column, Floats, InputError, Settings
from kgcore.reading import (
    Data,
    Source,
    Table,
    find_column,
    fold,
    id_column,
    is_text,
    looks_numeric,
    patient_column,
    suspicion,
)

from .assays import block_of, features, guess_modality, hinted, known_genes
from .files import ending
from .genes import ACCESSION
from .grid import WORKBOOKS, Grid, grid_of, open_workbook
from .panels import panel_lists

SYMBOL = re.compile(r"[A-Z][A-Z0-9]{1,11}([-.][A-Z0-9]{1,6}){0,2}|C\w\w?orf\d+|[A-Za-z][a-z0-9]{1,9}(-[a-z0-9]+)?")
CLINICAL = re.compile(
    r"(?i)age|sex|gender|race|bmi|weight|height|ecog|kps|stage|grade|size|nodes|tmb|msi|fga|purity|ploidy|albumin|ldh"
    r"|wbc|d?nlr|npi|psa|pd-?l1|cohort|batch|arm|site|year|smok\w*|months|days|label|class|group|platelets?|ha?emoglobin"
)
SUSPECT_GENE = re.compile(r"EFS|TTF2|\w+[-.]DT")
"""Genes whose symbols read like an endpoint or a date."""
MARKED = {"mut": "mutation", "cna": "cna"}
MANY = 50
"""This many gene-like columns of numbers make an assay."""


def accepts(source: Source[Data]) -> bool:
    return True


def sheets(source: Source[Data]) -> list[str]:
    return list(open_workbook(source.path).sheet_names) if ending(source.path) in WORKBOOKS else []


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
    cells = grid.text(first)
    if not grid.header[0] or not source.known_ids.isdisjoint(cells):
        return first
    if cells.is_unique and not cells.str.fullmatch(r"-?\d*[.,]\d+", na=True).any():
        source.notes.append(f"{grid.name}: no `id` is given, so its first column, {first}, is taken.")
        return first
    raise InputError(f'{grid.name}: say which column holds the patients\' ids, such as id = "{first}".')


def read_table(grid: Grid, source: Source[Data], given_id: str | None) -> Table:
    if not len(grid):
        raise InputError(f"{grid.name} has a header but no rows.")
    repeated = sorted(heading for heading, count in Counter(grid.header).items() if heading and count > 1)
    for heading in repeated:
        if fold(heading) in source.named:
            raise InputError(f"{grid.name} has two columns called {heading}. Rename one.")
    if repeated:
        source.notes.append(f"{grid.name} repeats column names, such as {repeated[0]}; the second has .1 added.")
    key = id_of(grid, source, given_id)
    names = [name for name in grid.columns if name != key]
    text = {patient_column(names), id_column(names), grid.find(source.patient or "")}
    frame = grid.frame(names, text)
    frame.index = source.ids(grid.text(key))
    blocks, columns, taken = [], list[Column](), set()
    for modality, found in _assays(frame, source).items():
        values = block_of(frame[list(found)], grid.name, source, modality == "mutation")
        values, named = features(list(found.values()), values, modality, source, grid.name)
        blocks.append(values)
        columns += named
        taken |= set(found)
    block: Floats | None = np.hstack(blocks) if len(blocks) > 1 else next(iter(blocks), None)
    clinical = frame.drop(columns=list(taken)) if taken else frame
    return Table(grid.name, clinical, block, tuple(columns), id_name=key, panels=panel_lists(source))


def _assays(frame: pd.DataFrame, source: Source[Data]) -> dict[str, dict[str, str]]:
    """Modality → the columns that are its measurements, each with its gene as written. The rest are clinical."""
    data = source.settings
    found: dict[str, dict[str, str]] = {}
    if data.modality == "clinical":
        return found
    rest = []
    for name in frame.columns:
        gene, _, kind = name.rpartition("_")
        if fold(name) in source.named:
            continue
        if kind.lower() in MARKED and SYMBOL.fullmatch(gene) and _holds_calls(frame[name], kind.lower()):
            found.setdefault(MARKED[kind.lower()], {})[name] = gene
        else:
            rest.append(name)
    text, hint = set(frame.columns[is_text(frame)]), hinted(source)
    spelt_out = hint == "mutation" and bool(text) and (data.modality or known_genes(rest, source) > len(rest) / 5)
    rest = [
        name for name in rest if name not in text or spelt_out or (len(rest) >= MANY and looks_numeric(frame[name]))
    ]
    alone = source.named.isdisjoint(map(fold, frame.columns)) and len(text.difference(rest)) <= len(rest) / MANY
    genes = rest if data.modality else _genes(rest, alone, source)
    genes = [name for name in genes if not suspicion(name) or (alone and SUSPECT_GENE.fullmatch(name))]
    if genes:
        guess = (
            None if spelt_out else guess_modality(genes, frame[[n for n in genes if n not in text]].to_numpy(), source)
        )
        if guess not in MARKED.values() or hint or known_genes(genes, source):
            found.setdefault(guess or "mutation", {}).update(zip(genes, genes, strict=True))
    return found


def _genes(names: list[str], alone: bool, source: Source[Data]) -> list[str]:
    """The columns of numbers that are genes: nearly all those of a file of their own, or many among clinical ones."""
    clinical = {column.name for column in source.like or () if column.modality == "clinical"}
    if len(clinical.intersection(names)) > len(names) / 2:
        return []
    hint = hinted(source)
    genes = [name for name in names if SYMBOL.fullmatch(name) or ACCESSION.fullmatch(name.upper())]
    genes = [name for name in genes if not CLINICAL.fullmatch(name)]
    known = known_genes(genes, source)
    if alone and len(names) >= MANY and (hint or len(genes) >= 0.9 * len(names)):
        return [name for name in names if not CLINICAL.fullmatch(name)]
    if alone and len(genes) >= 0.9 * len(names) and (hint or known > len(genes) / 5):
        return genes
    # Among clinical columns, a word with no digit is no symbol if it is long, or in another case than the genes.
    case = max((str.isupper, str.islower, str.istitle), key=lambda case: sum(map(case, genes)))
    genes = [name for name in genes if not name.isalpha() or (len(name) <= 7 and case(name))]
    return genes if len(genes) >= MANY and known >= 3 else []


def _holds_calls(cells: pd.Series, kind: str) -> bool:
    """`n_mut` is a count, not a gene."""
    if cells.dtype == object:
        return kind == "mut"
    return bool(cells.dropna().isin([0, 1] if kind == "mut" else [-2, -1, 0, 1, 2]).all())

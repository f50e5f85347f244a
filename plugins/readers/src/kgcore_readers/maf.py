"""A MAF, or any table with a row for each mutation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from kgcore import Column, InputError, Settings
from kgcore.reading import Data, Source, Table, find_column, fold, id_column, matching

from .files import check_shape, ending
from .genes import SYMBOL_COLUMNS, named_genes
from .grid import Grid, grid_of
from .panels import panel_lists
from .table import id_of

EFFECT_COLUMNS = (
    "variant_classification",
    "consequence",
    "effect",
    "variant_effect",
    "exonicfunc.refgene",
    "mutation_type",
)
VARIANT_COLUMNS = ("hgvsp_short", "hgvsp", "protein_change", "start_position", "variant", "mutation", "alteration")
SILENT = (
    r"(?i)(silent|synonymous([ _]\w+)?|intron(ic|_variant)?|igr|intergenic\w*|[35].?(prime.)?(utr|flank)\w*|utr[35]?"
    r"|(linc)?rna|(up|down)stream\w*|non.?coding\w*|(stop|start)_retained_variant|regulatory_region_variant"
    r"|splice_(region|polypyrimidine_tract|donor_region)\w*"
    r"|nmd_transcript_variant|mature_mirna_variant|tf_binding_site_variant|[,&;] ?)+"
)
"""The classes that cBioPortal drops, and those near a splice site but not on it, in MAF and VEP terms."""
PROMOTER = r"(?i)5.?flank|upstream.*"


def accepts(source: Source[Data]) -> bool:
    data, grid = source.settings, grid_of(source)
    if data.effect or ending(data.path) == ".maf":
        return True
    gene = grid.find(data.gene) if data.gene else grid.find(*SYMBOL_COLUMNS, "gene")
    key = grid.find(data.id) if data.id else id_column(grid.columns)
    if data.samples or gene is None or key is None or key == gene:
        return False
    if data.gene or data.tested or len(grid.columns) == 2 or grid.find(*EFFECT_COLUMNS):
        return True
    # A clinical table may have a column called gene, but not several rows for a patient.
    return source.named.isdisjoint(map(fold, grid.columns)) and (
        bool(grid.find(*VARIANT_COLUMNS)) or not grid.text(key).is_unique
    )


def run(source: Source[Data], params: Settings) -> list[Table]:
    return [read_mutations(grid_of(source), source, source.settings.id, source.settings.keep)]


def read_mutations(
    grid: Grid, source: Source[Data], given_id: str | None, keep: Mapping[str, Any], sequenced: Iterable[str] = ()
) -> Table:
    """A row for each sample that has any variant, is in `sequenced`, or is on the `#sequenced_samples` line."""
    data = source.settings

    def column(given: str | None, option: str, usual: Iterable[str]) -> str | None:
        return find_column(given, grid.columns, f"{grid.name}, {option}") if given else grid.find(*usual)

    key = column(given_id, "id", ["tumor_sample_barcode"]) or id_of(grid, source, None)
    if not (gene := column(data.gene, "gene", [*SYMBOL_COLUMNS, "gene", "entrez_gene_id"])):
        raise InputError(f'{grid.name}: say which column holds the mutated genes: gene = "...".')
    labels = grid.text(gene).mask(lambda cells: cells == "Unknown")
    if data.genes and (entrez := grid.find("entrez_gene_id")):
        labels = labels.where(labels.notna(), grid.text(entrez).mask(lambda cells: cells == "0"))
    distinct = labels.dropna().unique().tolist()
    genes = labels.map(dict(zip(distinct, named_genes(distinct, source, grid.name), strict=True)))
    counts = np.ones(len(grid), bool)
    if effect := column(data.effect, "effect", EFFECT_COLUMNS):
        codes, effects = pd.factorize(grid.text(effect).fillna(""))
        counts = ~effects.str.fullmatch(SILENT)[codes] | (
            effects.str.fullmatch(PROMOTER)[codes] & (genes == "TERT").to_numpy()
        )
    elif len(grid):
        source.notes.append(f'{grid.name}: every row counts as a mutation. To drop silent ones, give effect = "...".')
    if status := grid.find("mutation_status"):
        counts &= ~matching(grid.text(status), ["none", "wildtype", "loh"])
    for name, wanted in keep.items():
        counts &= matching(grid.text(find_column(name, grid.columns, f"{grid.name}, keep")), wanted)
        if len(grid) and not counts.any() and source.like is None:
            raise InputError(f"{grid.name}: no row passes keep on {name}. Check its values.")
    declared = [
        each
        for line in grid.preamble
        if line.lower().startswith("#sequenced_samples")
        for each in line.partition(":")[2].split()
    ]
    owners = source.ids(grid.text(key))
    ids = pd.Index([*owners.dropna().unique(), *source.ids([*sequenced, *declared])], dtype=object).unique()
    which, names = pd.factorize(genes)
    check_shape(grid.name, len(ids), len(names))
    values = np.zeros((len(ids), len(names)))
    counts &= (which >= 0) & owners.notna()
    values[ids.get_indexer(owners[counts]), which[counts]] = 1
    columns = tuple(Column(f"{name}_mut", "binary", "mutation", gene=name) for name in names)
    return Table(
        grid.name, pd.DataFrame(index=ids), values, columns, id_name=key, calls_only=True, panels=panel_lists(source)
    )

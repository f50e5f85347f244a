"""A matrix with a row for each gene and a column for each sample."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from kgcore import InputError, Settings
from kgcore.reading import Data, Source, Table, find_column, fold, id_column, is_text

from .assays import block_of, features, guess_modality, hinted, known_genes
from .genes import ACCESSION, SYMBOL_COLUMNS
from .grid import Grid, grid_of
from .panels import panel_lists

GENE_COLUMNS = (
    *SYMBOL_COLUMNS,
    *("gene", "genes", "gene.symbol", "genesymbol", "gene_id", "geneid", "entrez_gene_id", "entrez", "entrez_id"),
    *(
        "ensembl_gene_id",
        "ensembl",
        "id_ref",
        "probe",
        "probe_id",
        "feature",
        "composite.element.ref",
        "entity_stable_id",
    ),
)
ANNOTATION = re.compile(
    r"(?i)description|name|cytoband|locus.id|chr|chromosome|start|end|strand|length|gene.(type|biotype)"
)


def accepts(source: Source[Data]) -> bool:
    data, grid = source.settings, grid_of(source)
    if data.samples or data.gene:
        return data.samples != "rows"
    first = next(iter(grid.columns))
    if len(grid.columns) < 2 or not source.named.isdisjoint(map(fold, grid.columns)):
        return False
    key = (grid.find(data.id) if data.id else id_column(grid.columns)) or first
    if source.known_ids and not data.id_pattern:
        across, down = (len(source.known_ids.intersection(ids)) for ids in (grid.header, grid.text(key)))
        if across or (down and not grid.find(*GENE_COLUMNS)):
            return across / len(grid.header) > down / max(len(grid), 1) / 2
    if grid.find(*GENE_COLUMNS) in ((key,) if data.id or key != first else list(grid.columns)[:3]):
        return True
    if key != first or (data.id and id_column([key]) and fold(key) != "id"):
        return False
    labels = grid.text(first).dropna().tolist()
    accessions = sum(not label.isdigit() and bool(ACCESSION.fullmatch(label.upper())) for label in labels[:100])
    if accessions > 50 or known_genes(labels, source) > known_genes(grid.header, source) + 1:
        return True
    if data.id or grid.header[0] or len(labels) < 1000 or not all(map(str.isdecimal, labels)):
        return False
    return min(map(int, labels)) < len(labels) < max(map(int, labels)) / 10  # Entrez ids have gaps; row numbers do not


def run(source: Source[Data], params: Settings) -> list[Table]:
    return [read_matrix(grid_of(source), source, None)]


def read_matrix(grid: Grid, source: Source[Data], modality: str | None) -> Table:
    given = source.settings.gene
    key = find_column(given, grid.columns, f"{grid.name}, gene") if given else grid.find(*GENE_COLUMNS)
    key = key or next(iter(grid.columns))
    labels = grid.text(key)
    if entrez := grid.find("entrez_gene_id"):
        labels = labels.where(labels.notna(), grid.text(entrez))
    notes = {fold(name) for name in GENE_COLUMNS}
    pairs = zip(grid.columns, grid.header, strict=True)
    samples = {n: h for n, h in pairs if h and n != key and fold(n) not in notes and not ANNOTATION.fullmatch(n)}
    ids = source.ids(samples.values())
    for repeated in ids[ids.duplicated()]:
        raise InputError(f"{grid.name}: the sample {repeated} has more than one column. Keep one, or name them apart.")
    if not samples or not labels.notna().any():
        raise InputError(f"{grid.name}: a matrix needs a column of genes, and a column for each sample.")
    frame = grid.frame(samples)
    frame = frame[list(samples)] if is_text(frame).any() else frame
    values = block_of(frame, grid.name, source, (modality or hinted(source)) == "mutation").T
    # htseq-count ends with totals such as __no_feature.
    kept = (labels.notna() & ~labels.str.startswith("__", na=False)).to_numpy()
    names, values = labels[kept].tolist(), values if kept.all() else values[:, kept]
    if dated := [name for name in names if re.fullmatch(r"\d\d?-(Mar|Sep|Dec|Oct)|\d{4}-\d\d-\d\d.*", name)]:
        source.notes.append(
            f"{grid.name}: {len(dated)} gene names, such as {dated[0]}, were turned into dates by Excel."
        )
    values, columns = features(
        names, np.asarray(values), modality or guess_modality(names, values, source), source, grid.name
    )
    return Table(grid.name, pd.DataFrame(index=ids), values, columns, panels=panel_lists(source))

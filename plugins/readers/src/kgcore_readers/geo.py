"""A GEO series matrix: sample characteristics above a table of probes."""

from __future__ import annotations

import csv
import re
from collections import defaultdict
from dataclasses import replace

import pandas as pd

from kgcore import InputError, Settings
from kgcore.reading import Data, Source, Table, patient_column

from .files import ending, read_text, text_blocks
from .grid import from_frame, from_text
from .matrix import read_matrix

FIELDS = {"!Sample_title": "title", "!Sample_source_name_ch1": "source_name", "!Sample_platform_id": "platform_id"}


def accepts(source: Source[Data]) -> bool:
    if "series_matrix" in source.settings.path.lower():
        return True
    if ending(source.settings.path) != ".txt":
        return False
    return next(text_blocks(source, source.path), "").lstrip().startswith(("!Series_", "!Sample_"))


def run(source: Source[Data], params: Settings) -> list[Table]:
    head, begin, rest = read_text(source, source.path).partition("!series_matrix_table_begin")
    body, end, _ = rest.partition("!series_matrix_table_end")
    rows = list(csv.reader((line for line in head.splitlines() if line.startswith("!Sample_")), delimiter="\t"))
    ids = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), None)
    if not (begin and end and ids):
        raise InputError(f"{source.name} is not a whole GEO series matrix: it lacks its samples or its table's marks.")
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for label, *row in rows:
        for sample, cell in zip(ids, row, strict=False):
            # Rows misalign when a sample lacks a characteristic, so each cell is read by its own key.
            if label.startswith("!Sample_characteristics") and (pair := re.fullmatch(r"(.+?):\s*(.*)", cell.strip())):
                cells[pair[1].strip()][sample] = pair[2]
            elif label in FIELDS:
                cells[FIELDS[label]][sample] = cell
    grid = from_frame(source, pd.DataFrame(cells, pd.Index(ids, name="geo_accession"), dtype=object), source.name)
    text = patient_column(grid.columns), grid.find(source.patient or "")
    frame = grid.frame(list(grid.columns)[1:], text).set_axis(source.ids(ids))
    tables = [Table(source.name, frame, id_name="geo_accession")]
    if len(probes := from_text(source, [body], source.name)):
        tables.append(replace(read_matrix(probes, source, source.settings.modality or "expression"), whole=True))
    else:
        source.notes.append(f"{source.name} holds no measurements; GEO keeps those of RNA-seq in supplementary files.")
    return tables

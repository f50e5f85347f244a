"""What a reader plugin is given and gives back.

A reader has `accepts(source) -> bool` and `run(source, params)`. Its spec `gives` either `tables`, and `run` returns a
list of Tables for a `[[data]]` entry, or `network`, and `run` returns a Graph for a `[[prior]]`. Readers are tried
from the lowest `order`, unless the entry names one with `format`.

A reader that also `gives` `download` has `fetch(name, folder, params, progress) -> Path`, which `kgrun fetch` calls.
For `kgrun init`, one that knows workbooks has `sheets(source)`, and one that knows which files belong together has
`entries(paths)`, which gives each entry's keys.

The knowledge plugin that is the default for `genes` has `run(names, source)`, the one step that gives every gene its
current symbol. It draws on the default for `nomenclature`, which is a `Nomenclature`.
"""

from . import barcodes
from .cells import (
    UNKNOWN,
    as_numbers,
    as_text,
    is_text,
    level_key,
    listed,
    looks_numeric,
    matching,
    part_of,
    plain,
    spelt,
    spelt_like,
    tally,
)
from .contract import ENDPOINT, LATER, Nomenclature, Source, Table, feature_named, gene_symbols, is_gene, nomenclature
from .ids import FAIR_SHARE, among, loosely, mismatch
from .names import find_column, fold, id_column, patient_column, sample_column, words
from .outcome_settings import EndpointSettings, OutcomeSettings
from .readers import entries_of, read, reader_of, sheets_of
from .records import UNRATED, Candidate, Records, are_swapped, class_names, plain_classes, two_classes
from .settings import CohortSettings, Data, Prior, Range, Several, Value

__all__ = [
    "ENDPOINT",
    "FAIR_SHARE",
    "LATER",
    "UNKNOWN",
    "UNRATED",
    "Candidate",
    "CohortSettings",
    "Data",
    "EndpointSettings",
    "Nomenclature",
    "OutcomeSettings",
    "Prior",
    "Range",
    "Records",
    "Several",
    "Source",
    "Table",
    "Value",
    "among",
    "are_swapped",
    "as_numbers",
    "as_text",
    "barcodes",
    "class_names",
    "entries_of",
    "feature_named",
    "find_column",
    "fold",
    "gene_symbols",
    "id_column",
    "is_gene",
    "is_text",
    "level_key",
    "listed",
    "looks_numeric",
    "loosely",
    "matching",
    "mismatch",
    "nomenclature",
    "part_of",
    "patient_column",
    "plain",
    "plain_classes",
    "read",
    "reader_of",
    "sample_column",
    "sheets_of",
    "spelt",
    "spelt_like",
    "tally",
    "two_classes",
    "words",
]

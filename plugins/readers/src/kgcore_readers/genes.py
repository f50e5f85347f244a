"""One identity for each gene, whatever its case, age or kind of id."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from kgcore import InputError
from kgcore.reading import Source, fold, plain

from .grid import grid_of

_RENAMED = """
    MLL:KMT2A MLL2:KMT2D MLL3:KMT2C MLL4:KMT2B MLL5:KMT2E WBP7:KMT2B FAM123B:AMER1 WTX:AMER1 MYCL1:MYCL MRE11A:MRE11
    PARK2:PRKN PAK7:PAK5 FAM46C:TENT5C FAM175A:ABRAXAS1 FAM58A:CCNQ RFWD2:COP1 TCEB1:ELOC WHSC1:NSD2 WHSC1L1:NSD3
    SETD8:KMT5A C11ORF30:EMSY GPR124:ADGRA2 GPR133:ADGRD1 BAI3:ADGRB3 LPHN3:ADGRL3 CASC5:KNL1 MKL1:MRTFA MLLT4:AFDN
    H3F3A:H3-3A H3F3B:H3-3B H3F3C:H3-5 HIST1H1C:H1-2 HIST1H1D:H1-3 HIST1H1E:H1-4 HIST1H2BD:H2BC5 HIST1H3A:H3C1
    HIST1H3B:H3C2 HIST1H3C:H3C3 HIST1H3D:H3C4 HIST1H3E:H3C6 HIST1H3F:H3C7 HIST1H3G:H3C8 HIST1H3H:H3C10 HIST1H3I:H3C11
    HIST1H3J:H3C12 HIST2H3C:H3C14 HIST2H3D:H3C13 HIST3H3:H3-4 IL8:CXCL8 TMEM173:STING1 MB21D1:CGAS C10ORF54:VSIR
    EVI1:MECOM UTX:KDM6A JARID1C:KDM5C JARID1A:KDM5A FRAP1:MTOR LKB1:STK11 MYST3:KAT6A MYST4:KAT6B KIAA1524:CIP2A
    FAM5C:BRINP3 C17ORF39:GID4 C15ORF55:NUTM1 CXORF67:EZHIP SEPT2:SEPTIN2 SEPT5:SEPTIN5 SEPT6:SEPTIN6 SEPT9:SEPTIN9
    MARCH1:MARCHF1 ICK:CILK1 GNB2L1:RACK1 CTGF:CCN2 CYR61:CCN1 PVRL4:NECTIN4 PVRL2:NECTIN2 WARS:WARS1 H2AFX:H2AX
"""
RENAMED = dict(pair.split(":") for pair in _RENAMED.split())
"""Former HGNC symbols of genes that cancer panels often hold. MLL2 and MLL4 are read as those panels use them."""
_COMMON = """
    TP53 KRAS NRAS HRAS BRAF EGFR ERBB2 PIK3CA PTEN RB1 APC ATM BRCA1 BRCA2 CDKN2A MYC STK11 KEAP1 ARID1A SMAD4 NF1 KIT
    FLT3 NPM1 DNMT3A TET2 IDH1 IDH2 RUNX1 WT1 ESR1 GATA3 CDH1 CCND1 MDM2 CTNNB1 NOTCH1 VHL ALK CD274 CD8A GAPDH ACTB
    A1BG A2M MKI67 VEGFA IL6 CXCL9 MMP9 MMP1 COL1A1 KRT5 S100A8 HOXA9 CD34 XIST HBB
"""
COMMON = frozenset(_COMMON.split())
"""Enough well-known symbols to recognise a list of genes."""
ACCESSION = re.compile(r"\d+|ENS[A-Z]*[GTP]\d+|\d+\.ENSP\d+|GENE::\d+|\d+(_[A-Z])?_AT|ILMN_\d+")
WITH_ID = re.compile(r"([A-Z][\w-]*)(\|\d+| \(\d+\))")
"""TCGA's `TP53|7157` and DepMap's `TP53 (7157)`."""
ORF = re.compile(r"C(\d+|X|Y)ORF")
R_DOT = re.compile(r"^(HLA|MT|NKX\d|KRTAP\d+|H[1-4]|ERV\w+|IG[HKL]V\w+)\.|\.(?=(AS|IT|OT)\d$|DT$)")
SYMBOL_COLUMNS = (
    "hugo_symbol",
    "gene_symbol",
    "symbol",
    "approved_symbol",
    "hgnc_symbol",
    "preferred_name",
    "gene_name",
)
ID_COLUMN = re.compile(r"(^|_|gene)id(_ref)?$|entrez|ensembl|probe|xrefs")
ALIAS_COLUMN = re.compile(r"synonym|alias|prev|^old")


def _normal(name: str) -> str:
    name = plain(name).upper().rstrip(".")
    return name.partition(".")[0] if name.startswith("ENS") else R_DOT.sub(lambda dot: dot[0][:-1] + "-", name)


def symbols(names: Sequence[str], source: Source[Any] | None = None) -> list[str | None]:
    """Without a mapping table, an Entrez or Ensembl id stands for itself; with one, an id that it lacks is None."""
    mapping = _mapping(source) if source is not None and source.settings.genes else {}

    def symbol(name: str) -> str | None:
        name = _normal(name)
        if name not in mapping and (both := WITH_ID.fullmatch(name)):
            name = both[1]
        if mapping and name not in mapping and ACCESSION.fullmatch(name):
            return None
        name = name if name in RENAMED else mapping.get(name, name)
        name = RENAMED.get(name, name)
        return name.replace("ORF", "orf") if ORF.match(name) else name or None

    return [symbol(name) for name in names]


def _mapping(source: Source[Any]) -> dict[str, str]:
    """Id or alias → symbol. A current symbol is never taken for an alias, and an alias of two genes is dropped."""
    if "genes" not in source.memo:
        grid = grid_of(source, source.locate(source.settings.genes))
        target = grid.find(*SYMBOL_COLUMNS, "gene", "name") or (
            list(grid.columns)[-1] if len(grid.columns) == 2 else None
        )
        if target is None:
            raise InputError(f"{grid.name}: a table of genes needs a column called symbol, beside its ids or aliases.")
        current = grid.text(target).str.upper().str.split(" /// ").str[0]
        if kind := grid.find("kind"):
            current = current.where(grid.text(kind).str.lower() == "gene")
        others = [name for name in grid.columns if name != target]
        ids = [name for name in others if ID_COLUMN.search(fold(name))]
        aliases = [name for name in others if ALIAS_COLUMN.search(fold(name))]
        mapping: dict[str, str] = {}
        for name in (*aliases, *(ids if ids or aliases else others[:1])):
            pairs = (
                pd.DataFrame({"key": grid.text(name).str.split(r"\s*[|,]\s*"), "symbol": current})
                .explode("key")
                .dropna()
            )
            keys = pairs["key"].str.replace(r"(?i)^(Gene::|Ensembl:)", "", regex=True).map(_normal)
            pairs = pairs.assign(key=keys).drop_duplicates().drop_duplicates("key", keep=False)
            mapping |= dict(zip(pairs["key"], pairs["symbol"], strict=True))
        source.memo["genes"] = mapping | {name: name for name in current.dropna()}
    found: dict[str, str] = source.memo["genes"]
    return found


def untyped_node(source: Source[Any]) -> str:
    """The type of a node that states none. The user's own graph may hold anything, so its ids stay as they are."""
    return "node" if source.settings.name == "graph" else "gene"


def named_genes(names: Sequence[str], source: Source[Any], where: str) -> list[str | None]:
    """`symbols`, with a note of how many ids have none."""
    found = symbols(names, source)
    if not source.settings.genes:
        if sum(bool(ACCESSION.fullmatch(symbol or "")) for symbol in found) > len(found) / 2:
            source.notes.append(f'{where}: genes go by ids, not symbols. Give a mapping table with genes = "...".')
    elif names and not any(found):
        raise InputError(f"{where}: none of its gene ids, such as {names[0]}, is in {source.settings.genes}.")
    elif unmatched := found.count(None):
        source.notes.append(f"{where}: {unmatched} of {len(found)} gene ids have no symbol in the mapping table.")
    return found

"""A block of samples × genes as features: its modality, its scale, and one column for each gene."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from kgcore import Column, Floats, InputError
from kgcore.reading import Data, Source, as_numbers, as_text, is_text, words

from .genes import COMMON, named_genes, symbols

GISTIC = (-2, -1.5, -1, 0, 1, 2)
CNA_LEVELS = ("deep deletion", "loss", "neutral", "gain", "amplification")
HINTS = {
    "mutation": r"mut|muts|mutations?",
    "cna": r"cn[av]s?|copy ?number|gistic",
    "expression": r"exp|expr|expression|m?rna|rnaseq|tpm|fpkm|rpkm|rsem|counts",
    "methylation": r"meth|methylation",
    "protein": r"proteins?|proteom\w+|rppa",
}
WILD_TYPE = r"(?i)0|0\.0|false|no?|wt|wild[ _-]?type|neg(ative)?|absent|none|-|(un|not? )mutat\w+|not detected"
UNTESTED = r"(?i)unk(nown)?|n\.?d\.?|\?|not (tested|done|available|profiled)|untested|fail(ed)?|indeterminate|missing"


def hinted(source: Source[Data]) -> str | None:
    """The modality that the entry states, or that its suffix or the file's name suggests."""
    data = source.settings
    for text in (data.suffix, data.sheet or Path(data.path).name):
        found = [name for name, hint in HINTS.items() if re.search(rf"\b({hint})\b", words(text or ""))]
        if not data.modality and len(found) == 1:
            return found[0]
    return data.modality


def _among(values: Floats, allowed: Sequence[float]) -> bool:
    return all((np.isin(part, allowed) | np.isnan(part)).all() for part in (values[:3], values))


def guess_modality(names: Sequence[str], values: Floats, source: Source[Data]) -> str:
    """The hint if the values allow it; else the applied run's modality with these genes; else by the values."""
    allowed = ["expression"]
    if _among(values, GISTIC):
        allowed.insert(0 if (values < 0).any() else 1, "cna")
        allowed[:0] = ["mutation"] * _among(values, [0, 1])
    hint = hinted(source)
    if hint and (source.settings.modality or hint != "mutation" or hint in allowed):
        return hint
    genes = set(symbols(names, source)) if source.like else set()
    run = {name: {c.gene for c in source.like or () if c.modality == name} for name in allowed}
    return max(allowed, key=lambda name: len(genes & run[name]) / max(len(genes | run[name]), 1))


def known_genes(names: Sequence[str], source: Source[Data]) -> int:
    known = COMMON | {column.gene for column in source.like or () if column.gene}
    return len(known.intersection(symbols(names, source)))


def mutated(cells: pd.Series) -> Floats:
    """1 for a protein change or any other word for a mutation, 0 for a word for none."""
    text = as_text(cells)
    absent, untested = (text.str.fullmatch(pattern, na=False) for pattern in (WILD_TYPE, UNTESTED))
    return np.where(text.isna() | untested, np.nan, ~absent)


def block_of(frame: pd.DataFrame, where: str, source: Source[Data], calls: bool = False) -> Floats:
    """Every cell as a number. A few cells of text are missing values, and counted."""
    text = is_text(frame)
    if not text.any():
        return np.asarray(frame.to_numpy(float))
    values = np.empty(frame.shape)
    values[:, ~text] = frame.loc[:, ~text].to_numpy(float)
    cells = pd.Series(frame.loc[:, text].to_numpy().ravel())
    parsed = mutated(cells) if calls else as_numbers(cells)
    values[:, text] = parsed.reshape(len(frame), -1)
    if not calls and len(odd := cells[np.isnan(parsed)].dropna()):
        if len(odd) > values.size / 5:
            raise InputError(
                f"{where}: measurements must be numbers, and {len(odd)} cells hold text such as {odd.iloc[0]}."
            )
        source.notes.append(f"{where}: {len(odd)} cells of text among the measurements were read as missing.")
    return values


def _scale(values: Floats) -> Literal["linear", "log", "counts"]:
    """Counts are whole and large; logs and z-scores are small or negative."""
    seen = values[:: max(1, len(values) // 50)]
    seen = seen[np.isfinite(seen)]
    if not seen.size or seen.min() < 0 or seen.max() <= 30:
        return "log" if np.abs(seen).max(initial=0) <= 100 else "linear"
    return "counts" if (seen == seen.round()).all() else "linear"


def features(
    labels: Sequence[str], values: Floats, modality: str, source: Source[Data], where: str
) -> tuple[Floats, tuple[Column, ...]]:
    """One column for each gene. Of rows with one label the first wins; of a gene's old and new symbols, the new one,
    unless the other holds a call."""
    genes = named_genes(labels, source, where)
    ratios = any((column.modality, column.kind) == ("cna", "numeric") for column in source.like or ())
    calls = modality == "mutation" or (modality == "cna" and not ratios and _among(values, GISTIC))
    places: dict[str, dict[str, int]] = {}
    for j, (label, gene) in enumerate(zip(labels, genes, strict=True)):
        places.setdefault(gene or label, {}).setdefault(label, j)
    if repeats := len(labels) - len(places):
        source.notes.extend(
            [f"{where}: {repeats} repeated genes were dropped; the first of each is used."] * (not calls)
        )
    first = [
        min(found.items(), key=lambda pair: (pair[0].upper() != gene.upper(), pair[0]))[1]
        for gene, found in places.items()
    ]
    block = values[:, first] if repeats or calls else values
    for k, found in enumerate(places.values()) if calls and repeats else ():
        if len(found) > 1:
            versions = values[:, [j for _, j in sorted(found.items())]]
            block[:, k] = versions[np.arange(len(block)), np.nan_to_num(np.abs(versions), nan=-1).argmax(axis=1)]
    pairs = [(gene, genes[j], labels[j]) for gene, j in zip(places, first, strict=True)]
    if modality == "mutation":
        return np.sign(np.abs(block)), tuple(
            Column(f"{name}_mut", "binary", modality, gene=gene) for name, gene, _ in pairs
        )
    if calls:
        columns = (
            Column(f"{name}_cna", "categorical", modality, gene=gene, levels=CNA_LEVELS) for name, gene, _ in pairs
        )
        return np.floor(block) + 2, tuple(columns)
    if np.isinf(block).any():
        block = np.where(np.isinf(block), np.nan, block)
    scale = source.settings.scale or (_scale(block) if modality == "expression" else "linear")
    ending = "_cna" * (modality == "cna")
    names = (label if label.upper() == name.upper() and not ending else name + ending for name, _, label in pairs)
    return block, tuple(
        Column(name, "numeric", modality, scale, gene) for name, (_, gene, _) in zip(names, pairs, strict=True)
    )

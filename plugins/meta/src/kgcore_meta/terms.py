"""Terms: what is estimated in each cohort, in a unit that means the same in all of them.

A number's term is its effect per standard deviation, since platforms share neither units nor cut-offs. A mutation's or
a level's is that of its carriers against the others.
"""

from __future__ import annotations

from collections.abc import Container, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from kgcore import Bools, Column, Floats, Score, Signature, Task
from kgcore.reading import fold, gene_symbols, level_key

PER_SD = " per SD"
IDENTITY = ["term", "feature", "gene", "modality"]
CLINICAL = "clinical"
"""It is also the modality of whatever was not recognised, so it contradicts no other."""
PRESENT, ABSENT = {"yes", "true", "positive", "+", "present"}, {"no", "false", "negative", "-", "absent"}
"""Levels that say what 1 and 0 do in a binary column."""


def of_columns(columns: Iterable[Column]) -> pd.DataFrame:
    """The `IDENTITY` of each term, and the `code` that its carriers have, which for a number is NaN."""
    rows = []
    for column in columns:
        codes = {f"{column.name} = {level}": float(code) for code, level in enumerate(column.levels)}
        if column.kind != "categorical":
            codes = {column.name: 1.0} if column.kind == "binary" else {column.name + PER_SD: np.nan}
        rows += [(term, column.name, column.gene or "", column.modality, code) for term, code in codes.items()]
    return pd.DataFrame(rows, columns=[*IDENTITY, "code"]).astype({"code": float})


def values_of(terms: pd.DataFrame, task: Task) -> Floats:
    """Samples × terms, in one cohort. Expression that is not yet on a log scale is put on one."""
    codes, values = terms["code"].to_numpy(), task.matrix(terms["feature"])
    numeric = np.isnan(codes)
    values = np.where(np.isnan(values), np.nan, values == codes)
    if names := terms["feature"][numeric].tolist():
        values[:, numeric] = replace(Score.fit(task, names, np.ones(len(names))), most=np.inf).standardised(task)
    return values


def of_rule(rule: Signature, numeric: Container[str]) -> str:
    """The term that stands for a signature, given the names of the numeric columns."""
    feature = str(rule.parts.features[0])
    if rule.whole:
        return (rule.title or feature) + PER_SD
    is_marker = len(rule.parts) == 1 and not rule.title
    return feature + PER_SD if is_marker and feature in numeric else rule.name


def _key(term: str, feature: str) -> str:
    """What the spellings of one term share.

    >>> _key("Smoker = Yes", "Smoker") == _key("smoker", "smoker"), _key("sex = M", "sex") == _key("SEX = male", "SEX")
    (True, True)
    """
    if not term.startswith(f"{feature} = "):
        return fold(term)
    level = term.removeprefix(f"{feature} = ")
    spellings = {level_key(level), level.casefold()}
    if spellings & PRESENT:
        return fold(feature)
    return f"{fold(feature)} = {'no' if spellings & ABSENT else level_key(level)}"


def is_absence(terms: pd.Series, features: pd.Series) -> Bools:
    """Which terms are the no of a feature whose only other term is its yes."""
    keys = pd.Series(list(map(_key, terms, features)), terms.index, object)
    bare = keys.str.removesuffix(" = no")
    only_two = bare.groupby(features.map(fold)).transform("nunique").eq(1) & bare.duplicated(keep=False)
    return np.asarray(only_two & (keys != bare), bool)


def matched(table: pd.DataFrame) -> pd.DataFrame:
    """A table of several cohorts' terms, with one `term` and one `feature` for all the spellings of each.

    Genes get their current symbols, and levels are compared as in one file. Assays that differ in modality stay apart.
    """
    known = table[IDENTITY].drop_duplicates(ignore_index=True)
    genes = sorted(set(known["gene"]) - {""})
    current = {gene: symbol or gene for gene, symbol in zip(genes, gene_symbols(genes) if genes else [], strict=True)}
    for name in ("term", "feature"):
        spellings = zip(known[name], known["gene"], strict=True)
        known[f"new_{name}"] = [text.replace(gene, current[gene], 1) if gene else text for text, gene in spellings]
    known["key"] = list(map(_key, known["new_term"], known["new_feature"]))
    assays = known["modality"].mask(known["modality"] == CLINICAL).groupby(known["key"]).transform("nunique")
    marks = (" (" + known["modality"] + ")").where(assays > 1, "")
    known = known.assign(new_term=known["new_term"] + marks, key=known["key"] + marks).sort_values("new_term")
    known[["new_term", "new_feature"]] = known.groupby("key")[["new_term", "new_feature"]].transform("first")
    found = table[IDENTITY].merge(known, how="left", on=IDENTITY).set_axis(table.index)
    # Two columns of one cohort are never the same feature.
    distinct = ~table.assign(term=found["new_term"]).duplicated(["cohort", "endpoint", "term"], keep=False)
    return table.assign(
        term=found["new_term"].where(distinct, table["term"]),
        feature=found["new_feature"].where(distinct, table["feature"]),
    )

"""The signatures that the config names."""

from __future__ import annotations

import re

import numpy as np

from kgcore import Column, InputError, Markers, Signature, Study, Task, nearest
from kgcore.reading import gene_symbols

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
COMPARISON = re.compile(rf"(?:({NUMBER})\s*(<=?)\s*)?(.+?)\s*([<>]=?)\s*({NUMBER})")
Rule = tuple[str, str, float, float]


def named_signatures(study: Study) -> tuple[list[Signature], list[str]]:
    """The config's `[[signature]]` tables, and notes on them."""
    task, notes = study.task, []
    signatures: dict[str, Signature] = {}
    mutations = {each.gene.upper(): each.name for each in task.columns if each.modality == "mutation" and each.gene}
    for number, given in enumerate(study.config.signature, 1):
        where = f"[[signature]] {given.name or number}"
        symbols = (symbol or gene for gene, symbol in zip(given.genes, gene_symbols(given.genes), strict=True))
        genes = [mutations.get(symbol.upper(), f"{symbol}_mut") for symbol in symbols]
        rules = [*(_rule(text.strip(), task, where) for text in given.markers), *((g, g, 0.5, 1.5) for g in genes)]
        signature = Signature(Markers.of(dict.fromkeys(rules)), given.at_least, given.name)
        if not rules:
            raise InputError(f"{where}: give markers or genes.")
        if (given.at_least or 0) > len(signature.parts):
            raise InputError(f"{where}: at_least is {given.at_least}, but it lists only {len(signature.parts)}.")
        if signature.name in signatures:
            raise InputError(f"{where}: an earlier signature is also called {signature.name}. Rename or remove one.")
        # In a validation, a gene without a column was never read, and the signature is not evaluable.
        if genes and study.discovery is None:
            if not mutations:
                raise InputError(f"{where}: it lists genes, but the cohort has no mutations. Add them as [[data]].")
            if unseen := [name for name in genes if not (task.matrix([name]) == 1).any()]:
                notes.append(f"{where}: no patient has {', '.join(unseen)}. If that surprises you, check the spelling.")
            if not (held := np.isin(signature.parts.features, task.names)).all():
                signature = Signature(signature.parts.take(held), given.at_least or len(held), signature.name)
        signatures[signature.name] = signature
    return list(signatures.values()), notes


def _rule(text: str, task: Task, where: str) -> Rule:
    """A statement as a marker's name, its feature, and the bounds low < value <= high."""
    columns = {column.name: column for column in task.columns}

    def column_of(name: str, *kinds: str) -> Column:
        if name not in columns:
            raise InputError(f"{where}: in '{text}', {name} is not a feature.{nearest(name, columns)}")
        if (column := columns[name]).kind not in kinds:
            forms = {"numeric": f"{name} <= 1.5", "binary": f"NOT {name}' or '{name}"}
            form = forms.get(column.kind) or f"{name} = {column.levels[0]}"
            raise InputError(f"{where}: in '{text}', {name} is {column.kind}. Write it like '{form}'.")
        return column

    if text not in columns and (match := COMPARISON.fullmatch(text)) and "=" not in match[3]:
        start, after, name, sign, cut = match.groups()
        column_of(name, "numeric", "binary")
        edge = float(np.nextafter(float(cut), -np.inf)) if sign in ("<", ">=") else float(cut)
        if start is None:
            return (f"{name} {sign} {cut}", name, *((-np.inf, edge) if "<" in sign else (edge, np.inf)))
        if ">" in sign:
            raise InputError(f"{where}: write the range '{text}' like '1 < {name} <= 2'.")
        low = float(np.nextafter(float(start), -np.inf)) if after == "<=" else float(start)
        return f"{start} {after} {name} {sign} {cut}", name, low, edge
    if text not in columns and "=" in text:
        name, level = (part.strip(" =") if k else part.strip() for k, part in enumerate(text.split("=", 1)))
        levels = column_of(name, "categorical").levels
        if level not in levels:
            raise InputError(f"{where}: {name} has no value {level}. It has: {', '.join(levels[:20])}.")
        return f"{name} = {level}", name, levels.index(level) - 0.5, levels.index(level) + 0.5
    name = column_of(text if text in columns else text.removeprefix("NOT ").strip(), "binary").name
    return (name, name, 0.5, 1.5) if name == text else (f"NOT {name}", name, -0.5, 0.5)

"""The signatures that the config names."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from kgcore import Column, InputError, Markers, Signature, Study, Task, nearest

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
COMPARISON = re.compile(rf"(?:({NUMBER})\s*(<=?)\s*)?(.+?)\s*([<>]=?)\s*({NUMBER})")
Rule = tuple[str, str, float, float]


def named_signatures(study: Study) -> tuple[list[Signature], list[str]]:
    """The config's `[[signature]]` tables, and notes on them."""
    task, signatures, notes = study.task, [], []
    mutations = {each.gene.upper(): each.name for each in task.columns if each.modality == "mutation" and each.gene}
    for number, given in enumerate(study.config.signature, 1):
        where, genes = f"[[signature]] {given.name or number}", list(dict.fromkeys(given.genes))
        rules = [_rule(text.strip(), task, where) for text in dict.fromkeys(given.markers)]
        names = [*(rule[0] for rule in rules), *(mutations.get(gene.upper(), f"{gene}_mut") for gene in genes)]
        if not names:
            raise InputError(f"{where}: give markers or genes.")
        if (given.at_least or 0) > len(names):
            raise InputError(f"{where}: at_least is {given.at_least}, but it lists only {len(names)}.")
        absent = [gene for gene in genes if gene.upper() not in mutations]
        if absent and len(absent) == len(names):
            hint = nearest(absent[0], mutations) if mutations else " Add the mutations as [[data]]."
            raise InputError(f"{where}: no patient has a mutation in {', '.join(absent)}.{hint}")
        if absent:
            notes.append(f"{where}: no patient has a mutation in {', '.join(absent)}, which counts as not mutated.")
        rules += [(name, name, 0.5, 1.5) for gene in genes if (name := mutations.get(gene.upper()))]
        signature = Signature(Markers.of(rules), given.at_least, given.name)
        if absent:
            title = (
                " AND ".join(names) if given.at_least is None else f"at least {given.at_least} of {', '.join(names)}"
            )
            signature = replace(signature, at_least=given.at_least or len(names), title=given.name or title)
        if signature.name in (each.name for each in signatures):
            raise InputError(f"{where}: an earlier signature is also called {signature.name}. Rename or remove one.")
        signatures.append(signature)
    return signatures, notes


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

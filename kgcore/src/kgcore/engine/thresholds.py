"""From columns to markers, through the configured thresholders."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ..contracts.arrays import Floats
from ..contracts.markers import Markers
from ..contracts.task import Column, Task
from ..errors import InputError, nearest
from ..plugins.registry import Plugin, registry
from .setup import Setup


def thresholders(task: Task, setup: Setup) -> list[tuple[Plugin, Any, list[int]]]:
    """Each thresholder in use, its parameters, and the positions of the numeric columns that it cuts."""
    columns: dict[Any, list[int]] = defaultdict(list)
    for j, column in enumerate(task.columns):
        if column.kind == "numeric":
            rule = setup.thresholds.columns.get(column.name, setup.thresholds.default)
            columns[rule if rule is None or isinstance(rule, str) else tuple(np.ravel(rule).tolist())].append(j)
    found = []
    for rule, positions in columns.items():
        if isinstance(rule, tuple):
            plugin, given = registry().default("fixed-cutoff"), {"cutoffs": rule}
        else:
            plugin, given = registry().get(rule, "thresholder") if rule else registry().default("thresholder"), {}
        found.append((plugin, setup.params(plugin, given), positions))
    return found


def check_thresholds(task: Task, setup: Setup) -> None:
    numeric = [column.name for column in task.columns if column.kind == "numeric"]
    for name in sorted(setup.thresholds.columns.keys() - set(numeric)):
        raise InputError(f"[thresholds] columns: {name} is not a numeric feature.{nearest(name, numeric)}")


def cut_on_outcome(task: Task, setup: Setup) -> list[str]:
    """The columns whose cut-offs depend on the outcome."""
    chosen = [columns for plugin, params, columns in thresholders(task, setup) if plugin.uses_outcome(params)]
    return [task.columns[j].name for columns in chosen for j in columns] if task.outcome is not None else []


def _cutoffs(task: Task, setup: Setup) -> dict[int, list[float]]:
    """Column position → its rising cut-offs."""
    found = {}
    for plugin, params, positions in thresholders(task, setup) if len(task) else ():
        if "outcome" in plugin.needs and task.outcome is None:
            raise InputError(f"The thresholder {plugin.name} needs an outcome. Add [outcome] to the config.")
        positions = [
            j for j, empty in zip(positions, np.isnan(task.values).all(0)[positions], strict=True) if not empty
        ]
        if not positions:
            continue
        values = task.values[:, positions]
        seen = task if plugin.uses_outcome(params) else replace(task, outcome=None)
        cuts = np.asarray(plugin.load().run(values, seen, params), float).reshape(len(positions), -1)
        for j, row in zip(positions, _shorten(np.sort(cuts), values).tolist(), strict=True):
            found[j] = [cut for cut in dict.fromkeys(row) if np.isfinite(cut)]
    return found


def _shorten(cuts: Floats, values: Floats) -> Floats:
    """Six significant digits, or more where six would move a patient: the printed rule is the rule applied."""
    short = cuts.copy()
    for k in range(cuts.shape[1]):
        todo = np.arange(len(cuts))
        for digits in range(6, 18):
            short[todo, k] = [float(f"{cut:.{digits}g}") for cut in cuts[todo, k].tolist()]
            todo = todo[np.isfinite(cuts[todo, k]) & (short[todo, k] != cuts[todo, k])]
            part = values[:, todo]
            todo = todo[((part > short[todo, k]) != (part > cuts[todo, k])).any(axis=0)]
    return short


def _levels(column: Column, values: Floats) -> Iterator[tuple[str, float]]:
    """The name and code of each level that occurs."""
    for code in np.unique(values[values >= 0]).astype(int).tolist():
        if column.kind == "binary":
            yield (column.name if code else f"NOT {column.name}"), code
        else:
            yield f"{column.name} = {column.levels[code]}", code


def _intervals(name: str, cuts: list[list[float]]) -> Iterator[tuple[str, list[float], list[float]]]:
    """The name and bounds of each interval, from the cut-offs of each cohort and, last, of all together."""
    edges = list(zip(*cuts, strict=True))
    shown = [" / ".join(dict.fromkeys(repr(cut).removesuffix(".0") for cut in edge[:-1] or edge)) for edge in edges]
    names = [f"{name} <= {shown[0]}", *(f"{a} < {name} <= {b}" for a, b in pairwise(shown)), f"{name} > {shown[-1]}"]
    bounds = [[-np.inf] * len(cuts), *map(list, edges), [np.inf] * len(cuts)]
    return zip(names, bounds[:-1], bounds[1:], strict=True)


def fit_markers(task: Task, setup: Setup) -> Markers:
    """The markers of every column that varies. Stacked cohorts each get their own cut-offs."""
    cohorts = [] if task.cohort is None else np.unique(task.cohort).tolist()
    cohorts = cohorts if len(cohorts) > 1 else []
    pooled = _cutoffs(task, setup)
    own = [_cutoffs(task.take(task.cohort == cohort), setup) for cohort in cohorts]
    rows = len(cohorts) + 1
    least, most = np.fmin.reduce(task.values, initial=np.inf), np.fmax.reduce(task.values, initial=-np.inf)
    rules: list[tuple[str, str, list[float], list[float]]] = []
    for j, column in enumerate(task.columns):
        if not least[j] < most[j]:
            continue
        if column.kind != "numeric":
            levels = _levels(column, task.values[:, j])
            rules += [(name, column.name, [code - 0.5] * rows, [code + 0.5] * rows) for name, code in levels]
        elif any(least[j] <= cut < most[j] for cut in pooled[j]):
            cuts = [found[j] if len(found.get(j, ())) == len(pooled[j]) else pooled[j] for found in (*own, pooled)]
            rules += [(name, column.name, low, high) for name, low, high in _intervals(column.name, cuts)]
    names, features = (np.array([rule[i] for rule in rules], str) for i in (0, 1))
    low, high = (np.array([rule[i] for rule in rules], float).reshape(-1, rows).T for i in (2, 3))
    return Markers(names, features, low, high, tuple(cohorts))

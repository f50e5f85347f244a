"""From columns to markers, through the configured thresholders."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ..contracts.arrays import Bools, Floats, Ints
from ..contracts.errors import InputError, nearest
from ..contracts.markers import Markers
from ..contracts.task import Task
from ..plugins.registry import Plugin, registry
from ..stats import for_blocks
from .needs import check_outcome
from .setup import Setup

Block = tuple[Ints, list[str], Floats, Floats]
"""Some markers: their columns' positions, their names, and their low and high bounds."""


def thresholders(task: Task, setup: Setup) -> list[tuple[Plugin, Any, list[int]]]:
    """Each thresholder in use, its parameters, and the positions of the numeric columns that it cuts."""
    columns: dict[Any, list[int]] = defaultdict(list)
    named, default = setup.thresholds.columns, setup.thresholds.default
    for j, column in enumerate(task.columns):
        if column.kind == "numeric":
            rule = named.get(column.name, default)
            columns[rule if rule is None or isinstance(rule, str) else tuple(np.ravel(rule).tolist())].append(j)
    found = []
    for rule, positions in columns.items():
        if isinstance(rule, tuple):
            plugin, given = registry().default("fixed-cutoff"), {"cutoffs": rule}
        elif rule:
            plugin, given = registry().get(rule, "thresholder"), {}
        else:
            plugin, given = registry().default("thresholder"), {}
        found.append((plugin, setup.params(plugin, given), positions))
    return found


def check_thresholds(task: Task, setup: Setup) -> None:
    """Refuse a threshold for a column that is not a numeric feature."""
    numeric = [column.name for column in task.columns if column.kind == "numeric"]
    if unknown := setup.thresholds.columns.keys() - set(numeric):
        name = min(unknown)
        raise InputError(f"[thresholds] columns: {name} is not a numeric feature.{nearest(name, numeric)}")


def cut_on_outcome(task: Task, setup: Setup) -> list[str]:
    """The columns whose cut-offs depend on the outcome."""
    chosen = [columns for plugin, params, columns in thresholders(task, setup) if plugin.uses_outcome(params)]
    return [task.columns[j].name for columns in chosen for j in columns] if task.outcome is not None else []


def _cutoffs(plugin: Plugin, params: Any, task: Task, positions: Ints) -> Floats:
    """Columns × rising, distinct cut-offs, padded with NaN."""
    if "outcome" in plugin.needs and task.outcome is None:
        raise InputError(f"The thresholder {plugin.name} needs an outcome. Add [outcome] to the config.")
    check_outcome(plugin, task)
    seen = task if plugin.uses_outcome(params) else replace(task, outcome=None)
    if not plugin.spec.threads or not len(positions):
        return _cut_columns(plugin, params, seen, positions)
    parts = for_blocks(lambda some: _cut_columns(plugin, params, seen, positions[some]), len(positions), len(task))
    width = max(part.shape[1] for part in parts)
    return np.vstack([np.pad(part, ((0, 0), (0, width - part.shape[1])), constant_values=np.nan) for part in parts])


def _cut_columns(plugin: Plugin, params: Any, task: Task, positions: Ints) -> Floats:
    values = task.values[:, positions]
    if not (measured := ~np.isnan(values).all(axis=0)).any():
        return np.full((len(positions), 0), np.nan)
    values = values if measured.all() else values[:, measured]
    given = np.asarray(plugin.load().run(values, task, params), float).reshape(values.shape[1], -1)
    cuts = np.full((len(positions), given.shape[1]), np.nan)
    cuts[measured] = _shorten(np.sort(np.where(np.isfinite(given), given, np.nan)), values)
    cuts[:, 1:][cuts[:, 1:] == cuts[:, :-1]] = np.nan
    return np.sort(cuts)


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


def _intervals(task: Task, positions: Ints, cuts: Floats) -> Block:
    """Markers from cohorts × columns × cut-offs, where the last "cohort" is all of them together."""
    names = []
    of_cohorts = cuts[:-1] if len(cuts) > 1 else cuts
    for name, edges in zip(task.names[positions], of_cohorts.transpose(1, 2, 0).tolist(), strict=True):
        shown = [" / ".join(dict.fromkeys([repr(cut).removesuffix(".0") for cut in edge])) for edge in edges]
        names += [
            f"{name} <= {shown[0]}",
            *[f"{a} < {name} <= {b}" for a, b in pairwise(shown)],
            f"{name} > {shown[-1]}",
        ]
    bounds = np.pad(cuts, ((0, 0), (0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
    low, high = bounds[..., :-1].reshape(len(cuts), -1), bounds[..., 1:].reshape(len(cuts), -1)
    return np.repeat(positions, cuts.shape[2] + 1), names, low, high


def _numbers(task: Task, setup: Setup, cohorts: list[str], least: Floats, most: Floats) -> Iterator[Block]:
    parts = [task.take(np.asarray(task.cohort == cohort)) for cohort in cohorts]
    for plugin, params, listed in thresholders(task, setup):
        positions = np.array(listed)[least[listed] < most[listed]]
        pooled = _cutoffs(plugin, params, task, positions)
        own = [_cutoffs(plugin, params, part, positions) for part in parts]
        count = np.isfinite(pooled).sum(axis=1)
        splits = ((least[positions, None] <= pooled) & (pooled < most[positions, None])).any(axis=1)
        for size in np.unique(count[splits]):
            alike = splits & (count == size)
            cuts = np.repeat(pooled[None, alike, :size], len(own) + 1, axis=0)
            for row, found in enumerate(own):  # a cohort without as many cut-offs of its own takes the pooled ones
                if (usable := np.isfinite(found[alike]).sum(axis=1) == size).any():
                    cuts[row, usable] = found[alike][usable, :size]
            yield _intervals(task, positions[alike], cuts)


def _levels(task: Task, varies: Bools, rows: int) -> Block:
    """A marker for each level that occurs."""
    found: list[tuple[int, str, int]] = []
    for j, column in enumerate(task.columns):
        if column.kind == "binary" and varies[j]:
            found += [(j, f"NOT {column.name}", 0), (j, column.name, 1)]
        elif column.kind == "categorical" and varies[j]:
            codes = np.unique(task.values[task.values[:, j] >= 0, j]).astype(int).tolist()
            found += [(j, f"{column.name} = {column.levels[code]}", code) for code in codes]
    code = np.tile([each[2] for each in found], (rows, 1))
    return np.array([each[0] for each in found], int), [each[1] for each in found], code - 0.5, code + 0.5


def fit_markers(task: Task, setup: Setup) -> Markers:
    """The markers of every column that varies. Stacked cohorts each get their own cut-offs."""
    cohorts = [] if task.cohort is None else np.unique(task.cohort).tolist()
    cohorts = cohorts if len(cohorts) > 1 else []
    least, most = np.fmin.reduce(task.values, initial=np.inf), np.fmax.reduce(task.values, initial=-np.inf)
    blocks = [_levels(task, least < most, len(cohorts) + 1), *_numbers(task, setup, cohorts, least, most)]
    position, low, high = (np.concatenate([block[i] for block in blocks], axis=-1) for i in (0, 2, 3))
    names = np.array([name for block in blocks for name in block[1]], str)
    features = task.names.to_numpy(str)[position]
    return Markers(names, features, low, high, tuple(cohorts)).take(np.argsort(position, kind="stable"))

"""Recognising a second cohort whose measurements are on another scale, and putting them on the run's."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ..contracts.arrays import Bools, Floats, Ints
from ..contracts.task import Task
from ..stats import for_blocks, rank_shares

STEPS = 20
"""A run keeps each feature's least value, its largest, and the quantiles that make so many equal steps."""
MOST_ROWS = 2000
ONE_SHIFTED, ALL_SHIFTED = 0.36, 0.2
"""How far from a half a cohort's mean rank among the run's values may lie: in one feature (1.5 standard deviations),
and in the typical feature of an assay (0.75). Real populations seldom differ by so much."""
FEWEST_SAMPLES, FEWEST_IN_ASSAY = 10, 10


def quantiles(task: Task) -> Floats:
    """Quantiles × columns; NaN for a column that is not numeric."""
    numeric = np.flatnonzero([column.kind == "numeric" for column in task.columns])
    found = np.full((STEPS + 1, len(task.columns)), np.nan, np.float32)
    values = task.values[:: 1 + len(task) // MOST_ROWS]

    def fill(some: slice) -> None:
        rising = np.sort(values[:, numeric[some]], axis=0)  # blanks sort last
        last = np.maximum((~np.isnan(rising)).sum(axis=0) - 1, 0)
        places = np.outer(np.linspace(0, 1, STEPS + 1), last).round().astype(int)
        found[:, numeric[some]] = np.take_along_axis(rising, places, axis=0)

    if len(task):
        for_blocks(fill, len(numeric), len(values))
    return found


def covariates_of(task: Task) -> Task:
    """The task with its covariates as its only features."""
    return task.select([]).with_covariates(task.covariate_columns)


def of_covariates(task: Task) -> dict[str, Floats]:
    """Each covariate's `quantiles`."""
    own = covariates_of(task)
    return dict(zip(own.names, quantiles(own).T.copy(), strict=True))


def shifted(task: Task, reference: Floats) -> Bools:
    """The columns whose values could hardly have come from the run's platform."""
    values = task.values[:: 1 + len(task) // MOST_ROWS].astype(np.float32)
    measured = (~np.isnan(values)).sum(axis=0)
    middles = (reference[:-1] + reference[1:]) / 2
    balance = sum((values > middle).sum(axis=0) - (values < middle).sum(axis=0) for middle in middles)
    judged = (measured >= FEWEST_SAMPLES) & (reference[0] < reference[-1])
    distance = pd.Series(np.abs(balance) / (2 * STEPS * np.maximum(measured, 1))).where(judged)
    modality = np.array([column.modality for column in task.columns])
    assay = distance.groupby(modality)
    whole = (assay.transform("median") > ALL_SHIFTED) & (assay.transform("count") >= FEWEST_IN_ASSAY)
    return np.asarray(judged & ((distance > ONE_SHIFTED) | (whole & (modality != "clinical"))))


def rescaled(task: Task, reference: Floats, kept: Bools) -> tuple[Task, list[str]]:
    """The task with each shifted column's ranks mapped onto the run's values, and those columns' names.

    Stacked cohorts are judged one by one. The columns that are `kept` stay as they are.
    """
    values, changed = task.values.copy(), np.zeros(len(task.columns), bool)
    cohorts = np.zeros(len(task)) if task.cohort is None else task.cohort
    for cohort in np.unique(cohorts):
        rows = np.flatnonzero(cohorts == cohort)
        columns = np.flatnonzero(shifted(task.take(rows), reference) & ~kept)
        values[np.ix_(rows, columns)] = _at_ranks(task.values[np.ix_(rows, columns)], reference, columns)
        changed[columns] = True
    return replace(task, values=values), task.names[changed].tolist()


def _at_ranks(values: Floats, reference: Floats, columns: Ints) -> Floats:
    place = rank_shares(values) * STEPS
    step = np.nan_to_num(place).astype(int)
    low, high = reference[step, columns], reference[step + 1, columns]
    return np.asarray(low + (place - step) * (high - low))

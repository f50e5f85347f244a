"""Made-up patients, on whom a card learns what a fuller model does (Bucila, Caruana and Niculescu-Mizil, 2006).

Among a hundred real patients, many a feature follows the model's score by chance. The model can score any number of
made-up ones, among whom only the features that it uses, and their near relations, still do.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from kgcore import Task

SWAPPED = 0.25
"""The share of a real patient's values that are replaced by other patients'. Correlations then about halve."""
FEWEST, MOST = 2000, 20_000
MOST_CELLS = 10_000_000
"""A very wide cohort gets fewer made-up patients, which bounds the time and the memory."""


def patients(task: Task, rng: np.random.Generator) -> Task:
    """Copies of the real patients, each with some features and covariates of another. They have no outcomes."""
    count = min(max(len(task), min(FEWEST, MOST_CELLS // max(len(task.columns), 1))), MOST)
    rows = np.resize(rng.permutation(len(task)), count)
    copies, donors = replace(task, outcome=None).take(rows), rng.permutation(rows)
    values = np.where(rng.random(copies.values.shape) < SWAPPED, task.values[donors], copies.values)
    if task.covariates is None:
        return replace(copies, values=values)
    covariates = {
        name: cells.to_numpy()[np.where(rng.random(count) < SWAPPED, donors, rows)]
        for name, cells in sorted(task.covariates.items(), key=lambda each: str(each[0]))
    }
    return replace(copies, values=values, covariates=pd.DataFrame(covariates))

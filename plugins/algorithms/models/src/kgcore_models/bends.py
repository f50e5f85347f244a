"""A covariate whose effect is curved. As a straight line, any feature that follows it would seem to add to it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from kgcore import Column, Task, adjustment

from .saved import State

KNOTS = (0.25, 0.5, 0.75)
"""The shares of patients below the points at which its line may bend."""


def of_covariates(task: Task) -> dict[str, list[float]]:
    """The knots of each covariate that a spline fits clearly better than a line does."""
    assert task.covariates is not None
    bare, found = task.select([]), {}
    for name, cells in task.covariates.items():
        if pd.api.types.is_numeric_dtype(cells) and adjustment(replace(bare, covariates=cells.to_frame()))[1]:
            knots = {float(f"{knot:.3g}") for knot in np.quantile(cells.to_numpy(float), KNOTS)}
            found[str(name)] = sorted(knot for knot in knots if cells.min() < knot < cells.max())
    return found


def terms(standard: State, task: Task) -> Task:
    """The covariates of a model's `standard` as features, each followed by how far it lies above its knots."""
    own = task.select([]).with_covariates(standard["columns"])
    bends = [(name, knot) for name, knots in standard.get("knots", {}).items() for knot in knots]
    above = [np.maximum(own.matrix([name]) - knot, 0) for name, knot in bends]
    columns = [Column(f"max(0, {name} - {knot:g})") for name, knot in bends]
    return own.with_features(np.hstack([own.values, *above]), (*own.columns, *columns))

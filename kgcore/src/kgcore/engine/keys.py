"""Checking a step's result against the ids that it was given."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..contracts.graph import Graph
from ..contracts.result import BY_NODE, BY_SAMPLE, Result
from ..contracts.task import Task
from ..errors import RunError


def keyed(result: Result, graph: Graph | None, task: Task, plugin: str) -> Result:
    """The result with every field keyed by id, and the samples' fields in the task's order."""
    given: dict[str, Any] = {}
    samples = pd.Index(task.samples, dtype=object, name="sample")
    for name in (*BY_NODE, *BY_SAMPLE):
        if (value := getattr(result, name)) is None:
            continue
        ids = samples if name in BY_SAMPLE else None if graph is None else graph.index
        if isinstance(value.index, pd.RangeIndex) and len(value):
            if ids is None or len(value) != len(ids):
                wanted = "no graph" if ids is None else f"{len(ids)} {ids.name}s"
                raise RunError(f"{plugin} gave {len(value)} {name} without ids, for {wanted}.")
            value = value.set_axis(ids)
        elif not value.index.is_unique:
            raise RunError(f"{plugin} gave {name} with a repeated id.")
        elif name in BY_SAMPLE:
            if len(unknown := value.index.difference(samples)):
                raise RunError(f"{plugin} gave {name} for {unknown[0]!r}, which is not a sample of its task.")
            value = value.reindex(samples)
        if name == "groups" and value.dtype.kind not in "iuf":
            value = pd.Series(pd.factorize(value, sort=True)[0], samples)
        if name == "predictions" and not np.isfinite(value.to_numpy(float)).all():
            raise RunError(f"{plugin} gave a prediction that is missing or not finite.")
        given[name] = value.fillna(-1).astype(int) if name == "groups" else value
    return replace(result, **given)

"""Raw counts at one sequencing depth. Without this, every gene's marker would mostly say how deep a sample was read."""

from dataclasses import replace

import numpy as np

from ..contracts.task import Task

FEWEST_GENES = 200
"""The total of fewer genes says as much about their biology as about depth."""


def at_one_depth(task: Task, total: float | None, notes: list[str]) -> tuple[Task, float | None]:
    """Each sample's counts scaled to add up to `total`: an earlier run's, or else this cohort's median."""
    counted = np.array([column.scale == "counts" for column in task.columns], bool)
    if not counted.any():
        return task, None
    if counted.sum() < FEWEST_GENES:
        notes.append("Too few genes have counts to tell each sample's depth, so they are used as they are.")
        return task, None
    totals = np.nansum(task.values, axis=1, where=counted)
    if not (totals > 0).any():
        return task, total
    total = total or float(np.median(totals[totals > 0]))
    depth = np.where(totals > 0, totals / total, 1.0)
    notes.append(f"Raw counts are scaled to {total:,.0f} in each sample, and cut-offs are on that scale.")
    return replace(
        task, values=np.divide(task.values, depth[:, None], task.values.copy(), where=counted), depth=depth
    ), total

"""Outcome permutation."""

from collections.abc import Iterator

import numpy as np

from kgcore import Draw, Settings, Task


def run(task: Task, count: int, params: Settings, rng: np.random.Generator) -> Iterator[Draw]:
    """Shuffle within strata or, where patients have several samples, within each patient."""
    rows = np.arange(len(task))
    repeated = len(np.unique(task.patients)) < len(task)
    blocks = task.patients if repeated else np.zeros(len(task)) if task.strata is None else task.strata
    block = np.unique(blocks, return_inverse=True)[1]
    places = np.argsort(block, kind="stable")
    for own in rng.spawn(count):
        shuffled = np.empty_like(rows)
        shuffled[places] = np.argsort(block + own.random(len(task)))
        yield Draw(rows, shuffled)

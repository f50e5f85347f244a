"""Outcome permutation."""

from collections.abc import Iterator

import numpy as np

from kgcore import Draw, Settings, Task


def run(task: Task, count: int, params: Settings, rng: np.random.Generator) -> Iterator[Draw]:
    """Shuffle within strata and gene panels or, where patients have several samples, within each patient.

    Across panels, a gene that only the newer panel has would seem to carry that panel's prognosis.
    """
    rows = np.arange(len(task))
    repeated = len(np.unique(task.patients)) < len(task)
    block = np.zeros_like(rows)
    for key in [task.patients] if repeated else [task.strata, task.panel]:
        if key is not None:
            block = block * len(task) + np.unique(key, return_inverse=True)[1]
    places = np.argsort(block, kind="stable")
    for own in rng.spawn(count):
        shuffled = np.empty_like(rows)
        shuffled[places] = np.lexsort((own.random(len(task)), block))
        yield Draw(rows, shuffled)

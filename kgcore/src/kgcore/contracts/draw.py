"""What a resampler yields."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Ints
from .graph import Graph
from .task import Task


@dataclass(frozen=True, eq=False)
class Draw:
    """One resampled cohort, as row positions in the task."""

    rows: Ints
    """The rows to fit on; a bootstrap repeats some."""
    outcome_rows: Ints | None = None
    """For a permutation, the row whose outcome each of `rows` takes."""
    test: Ints | None = None
    """For a fold, the held-out rows."""
    edit: Callable[[Graph, np.random.Generator], Graph] | None = None
    """For a draw of nodes or edges, what is done to each built graph."""

    def training(self, task: Task) -> Task:
        """The task that this draw fits on."""
        drawn = task.take(self.rows)
        if self.outcome_rows is None or task.outcome is None:
            return drawn
        return replace(drawn, outcome=task.outcome.take(self.outcome_rows))

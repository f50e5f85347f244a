"""Everything that a search of one cohort looks at."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from kgcore import Floats, Ints, Markers, Task

from .baseline import Baseline
from .family import Pairs, Singles, carriers, one_side
from .settings import Params


@dataclass(frozen=True, eq=False)
class Space:
    markers: Markers
    baseline: Baseline
    singles: Singles
    pairs: Pairs | None
    fewest: int
    most_paired: int

    @classmethod
    def of(cls, task: Task, params: Params, with_pairs: bool = True) -> Space:
        markers, fewest = task.markers or Markers.of([]), params.fewest(task)
        prognostic = np.arange(0) if task.treatment is None else one_side(markers)
        baseline = Baseline.of(task, carriers(markers.take(prognostic), task))
        singles = Singles.of(markers, task, fewest)
        most = params.most_paired(task, len(singles))
        pairs = Pairs.screened(singles, singles.deviances([baseline])[0], most, fewest) if with_pairs else None
        return cls(markers, baseline, singles, pairs, fewest, most)

    def partners(self) -> Ints:
        """For each marker, how many partners it was tried with; 0 if it is not paired. Screening is a try too."""
        partners = np.zeros(len(self.markers) + 1, int)
        if self.pairs is not None and len(self.pairs):
            partners[self.pairs.marker] = self.pairs.partners * len(self.singles) // len(self.pairs.marker)
        return partners[:-1]


def beats_part(pair: Floats, part: Floats, partners: Ints) -> Floats:
    """The p-value that a pair's deviance exceeds a part's by chance, allowing for the partners that the part tried.

    It is Bonferroni's bound halved: a marker and its complement cannot both improve the same part.
    """
    return np.minimum(ndtr(-np.sqrt(np.maximum(pair - part, 0))) * np.maximum(partners / 2, 2), 1)

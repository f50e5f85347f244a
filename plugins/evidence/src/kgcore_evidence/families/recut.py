"""Cut-offs that were chosen on the outcome, chosen again in a permutation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from kgcore import Baseline, Markers, Study, Task

from .pairing import Singles


@dataclass(frozen=True, eq=False)
class Recut:
    """The columns that are cut on the outcome, and how."""

    task: Task
    fit_markers: Callable[[Task], Markers]

    @classmethod
    def of(cls, study: Study) -> Recut | None:
        """None if the run has no such column."""
        if not (columns := study.cut_on_outcome()):
            return None
        return cls(replace(study.task.select(columns), markers=None, priors={}), study.fit_markers)

    def singles(self, baseline: Baseline, fewest: int) -> Singles:
        """The markers that a baseline's outcomes would have given. They are cut once, whichever family asks first."""
        if "recut" not in baseline.memo:
            baseline.memo["recut"] = Singles.of(self._markers(baseline), self.task, fewest)
        found: Singles = baseline.memo["recut"]
        return found

    def _markers(self, baseline: Baseline) -> Markers:
        drawn = replace(self.task, outcome=baseline.outcome, treatment=baseline.treated)
        if drawn.covariates is not None and baseline.treated is None and baseline.order is not None:
            drawn = replace(drawn, covariates=drawn.covariates.iloc[baseline.order].reset_index(drop=True))
        return self.fit_markers(drawn)

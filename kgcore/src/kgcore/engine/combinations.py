"""A combination must beat each of its parts, where a part is the whole measurement and not its cut."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..contracts.arrays import Floats
from ..contracts.signature import Signature, carriers
from ..contracts.task import Task
from ..stats import normal_scores
from .baseline import Baseline
from .scoring import rule_terms

MOST_RIVALS, NEAREST_RIVALS, RELATED = 200, 2, 0.2
"""Of so many leading singles, a combination must add to the first, and to those that correlate most with it."""


class Parts:
    """Tests combinations against their parts. The baselines that several of them need are fitted once."""

    def __init__(self, task: Task, baseline: Baseline, rivals: Sequence[Signature] = ()) -> None:
        """`rivals` are the significant singles, strongest first. Two proxies of one of them are no new finding."""
        self.task, self.baseline, self.rivals = task, baseline, rivals[:MOST_RIVALS]
        groups = carriers(self.rivals, task)
        self.rival_groups = _standardised(groups)
        self.given: dict[tuple[str, ...], Baseline] = {}
        self.scores: dict[str, Floats] = {}

    def is_strongest(self, rule: Signature) -> bool:
        """Whether it has a larger |z| than each part and each part's whole measurement, on its own patients."""
        group = rule.evaluate(self.task)
        parts = [carriers(_without_each(rule), self.task), *map(self._whole, rule.features)]
        own, *others = np.abs(self.baseline.score(np.column_stack([group, *parts]) + 0 * group[:, None]))
        return bool(own > max(others))

    def added(self, rule: Signature, direction: float) -> float:
        """The least z-score, in its direction, that it keeps beside any one of its parts and the rivals."""
        group = rule.evaluate(self.task)[:, None]
        rivals = self._rivals_of(rule, group)
        return min(direction * float(self._given([part, *rivals]).score(group)[0]) for part in _without_each(rule))

    def _whole(self, feature: str) -> Floats:
        """A column of normal scores, or no column if the feature is not a number."""
        if feature not in self.scores:
            (j,) = self.task.positions([feature])
            numeric = j >= 0 and self.task.columns[j].kind == "numeric"
            self.scores[feature] = normal_scores(self.task.matrix([feature] if numeric else []), self.task.cohort)
        return self.scores[feature]

    def _rivals_of(self, rule: Signature, group: Floats) -> list[Signature]:
        outside = [j for j, rival in enumerate(self.rivals) if set(rival.features).isdisjoint(rule.features)]
        closeness = np.abs(_standardised(group)[:, 0] @ self.rival_groups)
        nearest = sorted((j for j in outside if closeness[j] > RELATED), key=lambda j: -closeness[j])
        return [self.rivals[j] for j in sorted({*outside[:1], *nearest[:NEAREST_RIVALS]})]

    def _given(self, rules: Sequence[Signature]) -> Baseline:
        key = tuple(rule.name for rule in rules)
        if key not in self.given:
            self.given[key] = self.baseline.given(np.hstack([rule_terms(self.task, rule) for rule in rules]))
        return self.given[key]


def _without_each(rule: Signature) -> list[Signature]:
    """A pair's two markers, or a triple's three pairs."""
    return [Signature(rule.parts.take(np.arange(len(rule.parts)) != j)) for j in range(len(rule.parts))]


def _standardised(groups: Floats) -> Floats:
    """Columns whose products are correlations, with a blank at the mean."""
    measured = np.maximum((~np.isnan(groups)).sum(axis=0), 1)
    deviations = np.nan_to_num(groups - np.nansum(groups, axis=0) / measured)
    return np.asarray(deviations / np.maximum(np.linalg.norm(deviations, axis=0), 1e-9))

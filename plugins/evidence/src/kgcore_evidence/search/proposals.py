"""Plugins' proposals, sorted into the singles and pairs of the tested family, and all others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr

from kgcore import Floats, Markers, Signature, Study

from .baseline import Baseline

MOST_HELD_OUT = 50


@dataclass
class Proposals:
    """Who proposed what."""

    singles: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    pairs: dict[tuple[int, ...], set[str]] = field(default_factory=lambda: defaultdict(set))
    others: dict[str, list[Signature]] = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def of(cls, study: Study, markers: Markers) -> Proposals:
        found = cls()
        for name, result in study.results.items():
            for signature in result.signatures:
                if len(parts := positions(signature, markers)) == 1:
                    found.singles[parts[0]].add(name)
                elif parts:
                    found.pairs[parts].add(name)
                elif len(signature.parts):
                    found.others[name].append(signature)
        return found


def positions(signature: Signature, markers: Markers) -> tuple[int, ...]:
    """Which of the run's markers a single or a pair is made of, by feature name; nothing for any other signature."""
    parts = signature.parts
    if len(parts) > 2 or signature.at_least not in (None, len(parts)) or len(set(parts.features)) < len(parts):
        return ()
    found = []
    for j in np.argsort(parts.features):
        k = markers.index.get_loc(parts.names[j]) if parts.names[j] in markers.index else None
        if k is None or parts.features[j] != markers.features[k] or len(parts.low) not in (1, len(markers.low)):
            return ()
        if (parts.low[:, j] != markers.low[:, k]).any() or (parts.high[:, j] != markers.high[:, k]).any():
            return ()
        found.append(k)
    return tuple(found)


def held_out(study: Study, name: str, baseline: Baseline, proposed: Sequence[Signature]) -> dict[str, float]:
    """For a chain's k-th proposal outside the family, the p-value of its k-th such proposals in forward folds.

    Each fold's proposal takes its direction from the training patients, and the folds' U and V are summed.
    """
    task, proposed = study.task, proposed[:MOST_HELD_OUT]
    weights = baseline.outcome.event - baseline.expected
    if baseline.treated is not None:
        weights = weights * (baseline.treated - baseline.treated.mean())
    u, v = np.zeros((2, len(proposed)))
    for fold in study.forward(name, "signatures"):
        own = study.fit_markers(task.take(fold.draw.rows))
        others = [each for each in fold.fitted.signatures if len(each.parts) and not positions(each, own)]
        for k, signature in enumerate(others[: len(proposed)]):
            group = signature.evaluate(task)
            (trained, _), (tested, variance) = (_score(group[r], weights[r]) for r in (fold.draw.rows, fold.draw.test))
            u[k] += np.sign(trained) * tested
            v[k] += variance
    p = np.minimum(2 * ndtr(-u / np.sqrt(np.where(v > 0, v, np.nan))), 1)
    return {each.name: float(value) for each, value in zip(proposed, p, strict=True)}


def _score(group: Floats, weights: Floats) -> tuple[float, float]:
    """The weights' sum over a group, centred, and its variance under permutation."""
    group, weights = group[~np.isnan(group)], weights[~np.isnan(group)]
    if len(group) < 2:
        return 0.0, 0.0
    return float((group - group.mean()) @ weights), float(len(group) * group.var() * weights.var(ddof=1))

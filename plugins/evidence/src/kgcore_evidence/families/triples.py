"""Triples of markers, grown from the strongest pairs anew in each permutation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kgcore import Baseline, Floats, Hypotheses, Ints, Settings, Signature, Study

from ..settings import Params
from .pairs import PairSearch, Space, group_z
from .recut import Recut

WEIGHT = 0.25
"""The triples' share of the 5%, against the singles'."""
KEPT, LISTED = 200, 20
"""So many of a permutation's strongest count for `q`. So many are listed for their strength, and for their gain."""


def run(study: Study, baseline: Baseline, params: Settings) -> Hypotheses | None:
    """With `[plugin.search] depth = 3`."""
    task, settings = study.task, Params.of(study.config.plugin)
    if settings.depth < 3 or not task.markers:
        return None
    space = Space.of(task, baseline, settings)
    if len(space.singles) < 3 or not space.size:
        return None
    growth = _Growth(PairSearch.of(space, baseline, Recut.of(study), settings))
    rules = growth.best(baseline)
    tries = np.full(len(rules), float(len(space.singles)))
    listed = group_z(np.array([rule.evaluate(task) for rule in rules]).reshape(-1, len(task)).T, baseline)
    return Hypotheses(rules, growth, listed, tries, WEIGHT, columns={"found_by": ["search"] * len(rules)})


@dataclass(frozen=True, eq=False)
class _Growth:
    """Each of a baseline's best pairs, with each side of every other paired marker."""

    pairs: PairSearch

    def __call__(self, baselines: Sequence[Baseline]) -> Floats:
        rows = [np.sort(self.deviances(baseline), axis=None)[-KEPT:] for baseline in baselines]
        return np.sqrt([np.pad(row, (0, KEPT - len(row))) for row in rows])

    def deviances(self, baseline: Baseline) -> Floats:
        """Best pairs × sides × markers, with zero for a triple that is too small, or that holds a feature twice."""
        scan = self.pairs.scan(baseline)
        singles, row, (parts, measured) = scan.pairs.singles, scan.best.parts, scan.pairs.members(scan.best)
        inside = parts.all(axis=1)
        tallies = np.vstack([baseline.tallies, np.ones(inside.shape[1])]).astype(np.float32)[:, None]
        weighted = tallies * inside
        present, of_pair = weighted @ singles.present.T, (weighted @ singles.patterns.T)[..., singles.pattern]
        whole = ((tallies * measured) @ singles.patterns.T)[:, :, None, singles.pattern]
        cells = np.stack([present, of_pair - present], axis=2)
        tested = (np.minimum(cells[-1], whole[-1] - cells[-1]) >= self.pairs.space.fewest) & (singles.marker.T >= 0)
        tested &= (singles.feature[row][..., None] != singles.feature).all(axis=1)[:, None]
        return np.asarray(baseline.deviance(cells[:-1], whole[:-1]).clip(0) * tested)

    def best(self, baseline: Baseline) -> list[Signature]:
        """The cohort's strongest triples, and those that gain most on their pair."""
        scan, deviances, markers = self.pairs.scan(baseline), self.deviances(baseline), self.pairs.space.markers
        gains, side, row = deviances - scan.best.deviances[:, None, None], scan.best.sides, scan.best.parts
        found: dict[tuple[int, ...], Ints] = {}
        for merit in (deviances, gains):
            strongest = np.argsort(-merit.round(2), axis=None, kind="stable")[:LISTED]
            for pair, last_side, last in zip(*np.unravel_index(strongest, merit.shape), strict=True):
                if deviances[pair, last_side, last] > 0:
                    parts = scan.pairs.marker[[*row[pair], last], [*side[pair], last_side]]
                    found[tuple(sorted(parts))] = parts[np.argsort(markers.features[parts])]
        return [Signature(markers.take(parts)) for parts in found.values()]

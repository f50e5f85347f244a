"""Every pair of markers. The null covers them all; those that a plugin proposes are listed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from kgcore import Baseline, Floats, Hypotheses, Ints, Markers, Settings, Signature, Study, Task
from kgcore.stats import signed_root

from ..proposals import Proposals, joined
from ..settings import Params
from .pairing import Found, Pairs, Singles
from .recut import Recut

WEIGHT = 0.25
"""The pairs' share of the 5% against the singles'. True pairs are the rarer, and must beat their parts besides."""
GROWN = 20
"""Triples grow from so many of the strongest pairs."""
COUNTED = 1000
"""Only about so many of a permutation's strongest pairs are kept; a weaker pair has q = 1."""
EXACT = 30
"""So many of those are scored exactly, which is more than the rough scores could misplace the first by."""


@dataclass(frozen=True, eq=False)
class Space:
    """The pairs that a search of one cohort looks at."""

    markers: Markers
    singles: Singles
    pairs: Pairs
    tried: Ints
    """Paired singles × sides: with how many others each makes a pair that is tested."""
    fewest: int
    most_paired: int

    @classmethod
    def of(cls, task: Task, baseline: Baseline, params: Params) -> Space:
        """With too many features, the pairs of the strongest."""
        markers, fewest = task.markers or Markers.of([]), params.fewest(task)
        singles = Singles.of(markers, task, fewest)
        most = params.most_paired(task, len(singles))
        pairs = Pairs.screened(singles, singles.deviances([baseline])[0], most, fewest)
        return cls(markers, singles, pairs, pairs.partners(baseline), fewest, most)

    @property
    def size(self) -> int:
        """How many pairs are tested."""
        return int(self.tried.sum()) // 2

    @property
    def screened(self) -> bool:
        """Whether only some of the singles are paired."""
        return len(self.singles) > self.most_paired

    def partners(self) -> Ints:
        """For each marker, how many partners it was tried with; 0 if it is not paired. Screening is a try too."""
        partners = np.zeros(len(self.markers) + 1, int)
        if self.size:
            partners[self.pairs.marker] = self.tried * len(self.singles) // len(self.pairs.marker)
        return partners[:-1]


def run(study: Study, baseline: Baseline, params: Settings) -> Hypotheses | None:
    """Pairs take their share whenever a plugin may have looked at them, even if it then proposed none."""
    task, markers, settings = study.task, study.task.markers, Params.of(study.config.plugin)
    if settings.depth < 2 or not markers or not (proposals := Proposals.of(study, markers)).possible:
        return None
    space = Space.of(task, baseline, settings)
    if not space.size:
        return None
    proposed = sorted(proposals.pairs, key=lambda parts: markers.names[list(parts)].tolist())
    parts = np.array(proposed, int).reshape(-1, 2)
    groups = markers.take(parts[:, 0]).carriers(task)
    groups *= markers.take(parts[:, 1]).carriers(task)
    partners = space.partners()[parts]
    tested = (np.minimum((groups == 1).sum(axis=0), (groups == 0).sum(axis=0)) >= space.fewest) & partners.all(axis=1)
    return Hypotheses(
        [Signature(markers.take(each)) for each in parts[tested]],
        PairSearch.of(space, baseline, Recut.of(study), settings),
        listed=group_z(groups[:, tested], baseline),
        tries=partners[tested].max(axis=1).astype(float),
        weight=WEIGHT,
        columns={"found_by": [joined(proposals.pairs[tuple(each)]) for each in parts[tested].tolist()]},
        metrics={"pairs": space.size, "paired_features": len(space.pairs.marker)},
        notes=_notes(space),
    )


def group_z(groups: Floats, baseline: Baseline) -> Floats:
    """The z-scores that the scan would give some samples × groups."""
    # Unlike `@`, einsum does not first copy a whole table of flags as floats.
    inside, measured = (np.einsum("tn,ng->tg", baseline.tallies, each) for each in (groups == 1, ~np.isnan(groups)))
    return signed_root(baseline.deviance(inside, measured), inside[0] * measured[1] - inside[1] * measured[0])


def _notes(space: Space) -> tuple[str, ...]:
    if not space.screened:
        return ()
    return (
        f"All {len(space.singles):,} single markers were tested, and the strongest {space.most_paired:,} were paired. "
        "[plugin.search] paired sets that number.",
    )


@dataclass(frozen=True, eq=False)
class Scan:
    """What the search for pairs found under one baseline."""

    deviances: Floats
    """The largest, and any others above the floor."""
    pairs: Pairs
    best: Found
    """Those that triples grow from."""


@dataclass(frozen=True, eq=False)
class PairSearch:
    """The search for pairs, repeated for each baseline."""

    space: Space
    floor: float
    """A deviance."""
    recut: Recut | None
    fixed: Singles
    """Those that are not cut on the outcome."""
    grown: int
    """How many of the best pairs are kept for triples."""

    @classmethod
    def of(cls, space: Space, baseline: Baseline, recut: Recut | None, params: Params) -> PairSearch:
        """The search of a cohort's space. Where the outcome chooses the singles, one shuffle gives the floor."""
        floor, fixed = floor_of(COUNTED, space.size), space.singles
        if recut is not None:
            fixed = fixed.take(~np.isin(fixed.feature, recut.task.names))
        search = cls(space, floor, recut, fixed, GROWN if params.depth > 2 else 0)
        if recut is None and not space.screened:
            return search
        trial = search.scan(baseline.shuffled(np.random.default_rng(0))).deviances
        return replace(search, floor=float(trial.min())) if len(trial) == COUNTED else search

    def __call__(self, baselines: Sequence[Baseline]) -> Floats:
        """The pairs' largest |z| under each baseline."""
        if self.space.screened:
            for baseline, deviances in zip(baselines, self.fixed.deviances(baselines), strict=True):
                baseline.memo["fixed singles"] = deviances
        rows = [self.scan(baseline).deviances for baseline in baselines]
        width = max(map(len, rows))
        return np.sqrt([np.pad(row, (0, width - len(row))) for row in rows])

    def scan(self, baseline: Baseline) -> Scan:
        """It is done once for each baseline, whichever family asks first."""
        if "pairs" not in baseline.memo:
            baseline.memo["pairs"] = self._scan(self._pairs(baseline), baseline)
        found: Scan = baseline.memo["pairs"]
        return found

    def _pairs(self, baseline: Baseline) -> Pairs:
        space, singles = self.space, self.fixed
        if baseline.order is None or (self.recut is None and not space.screened):
            return space.pairs
        deviances = baseline.memo.pop("fixed singles", None)
        if deviances is None:
            deviances = singles.deviances([baseline])[0]
        if self.recut is not None:
            recut = self.recut.singles(baseline, space.fewest)
            singles, deviances = singles.join(recut), np.append(deviances, recut.deviances([baseline])[0])
        return Pairs.screened(singles, deviances, space.most_paired, space.fewest)

    def _scan(self, pairs: Pairs, baseline: Baseline) -> Scan:
        """The strongest are scored exactly. The others serve only `q`, for which their rough scores will do."""
        found = pairs.above(baseline, self.floor, max(self.grown, 1)).best(COUNTED)
        best = pairs.exact(found.take(slice(EXACT)), baseline)
        deviances = np.append(best.deviances, found.deviances[EXACT:].clip(0))
        return Scan(deviances if len(deviances) else np.zeros(1), pairs, best.best(self.grown))


def floor_of(count: int, pairs: int) -> float:
    """The deviance that `count` of so many pairs pass by chance."""
    return float(ndtri(min(count / pairs, 1) / 2) ** 2)

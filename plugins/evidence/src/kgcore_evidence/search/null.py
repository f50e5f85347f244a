"""The null distribution of the whole search: its largest statistic when outcomes, or arms, are shuffled."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from kgcore import Floats, Ints, Markers, Study, Task

from .baseline import Baseline
from .family import Pairs, Singles
from .space import Space

BLOCK = 10
"""Permutations go to workers in blocks that never depend on the number of workers."""
STEP, BINS = 0.01, 1000
"""For the false discovery rate, |z| is counted in bins."""
COUNTED_PAIRS = 1000
"""Only about so many of a permutation's strongest pairs are counted; a weaker pair has q = 1."""


@dataclass(frozen=True, eq=False)
class Null:
    """Of singles, or of pairs."""

    maxima: Floats
    """Each permutation's largest |z|."""
    expected: Floats
    """How many tests fall in each bin, in an average permutation."""
    observed: Ints
    floor: float
    shares: int
    """The family has one of so many equal shares of the 5%."""

    def p(self, z: Floats) -> Floats:
        """The slack lets ties, which labels give, count as ties in single precision."""
        beaten = np.searchsorted(np.sort(self.maxima), np.abs(z) - 1e-3)
        p = self.shares * (1 + len(self.maxima) - beaten) / (1 + len(self.maxima))
        return np.minimum(p, 1) if len(self.maxima) else np.full(len(z), np.nan)

    def q(self, z: Floats) -> Floats:
        false, found = (np.cumsum(counts[::-1])[::-1] for counts in (self.expected, self.observed))
        q = np.minimum.accumulate(np.minimum(false / np.maximum(found, 1), 1))
        q = np.maximum(q, 1 / (1 + len(self.maxima)) / np.maximum(found, 1))
        return np.where(np.abs(z) > self.floor, q[_bin(np.abs(z))], 1) if len(self.maxima) else self.p(z)

    def threshold(self, alpha: float) -> float:
        """The |z| that a test must exceed; NaN if the permutations are too few."""
        allowed = int(alpha * (1 + len(self.maxima)) / self.shares + 1e-9)
        return float(np.sort(self.maxima)[-allowed]) if allowed else np.nan


@dataclass(frozen=True, eq=False)
class _Search:
    """What a worker needs to repeat the search."""

    space: Space
    floor: float
    recut: Task | None
    """The columns whose cut-offs depend on the outcome; `space.singles` then holds only the others."""
    fit_markers: Callable[[Task], Markers]


def permute(study: Study, space: Space, shares: int) -> dict[str, Null]:
    """The nulls of `single` and, if the space has them, `pair`."""
    floor = float(-ndtri(min(COUNTED_PAIRS / max(len(space.pairs or ()), 1), 1) / 2))
    search = _Search(space, floor, None, study.fit_markers)
    observed = _extremes(search, space.singles, [space.baseline], space.pairs)
    if columns := study.cut_on_outcome():
        others = space.singles.take(~np.isin(space.markers.features[space.singles.marker[:, 0]], columns))
        recut = replace(study.task.select(columns), markers=None, priors={})
        search = replace(search, space=replace(space, singles=others), recut=recut)
    count = study.config.robustness.permutations
    blocks = [(study.rng("search", start), min(BLOCK, count - start)) for start in range(0, count, BLOCK)]
    done = study.map(_block, search, blocks, len(blocks), "Permutations")
    maxima = np.hstack([np.empty((2, 0)), *(block[0] for block in done)])
    expected = sum((block[1] for block in done), np.zeros((2, BINS))) / max(count, 1)
    families = {"single": 0.0, "pair": floor} if space.pairs else {"single": 0.0}
    return {
        name: Null(maxima[k], expected[k], observed[1][k], families[name], shares) for k, name in enumerate(families)
    }


def _block(search: _Search, block: tuple[np.random.Generator, int]) -> tuple[Floats, Ints]:
    (rng, count), space, task = block, search.space, search.recut
    orders = [space.baseline.shuffle(rng) for _ in range(count)]
    baselines = [space.baseline.shuffled(order) for order in orders]
    if task is None:
        screened = len(space.singles) > space.most_paired
        return _extremes(search, space.singles, baselines, None if screened else space.pairs)
    found = []
    for order, baseline in zip(orders, baselines, strict=True):
        drawn = replace(task, outcome=baseline.outcome, treatment=baseline.treated)
        if task.covariates is not None and task.treatment is None:
            drawn = replace(drawn, covariates=task.covariates.iloc[order].reset_index(drop=True))
        singles = space.singles.join(Singles.of(search.fit_markers(drawn), drawn, space.fewest))
        found.append(_extremes(search, singles, [baseline], None))
    return np.hstack([each[0] for each in found]), np.sum([each[1] for each in found], axis=0)


def _extremes(search: _Search, singles: Singles, baselines: list[Baseline], pairs: Pairs | None) -> tuple[Floats, Ints]:
    """For singles and for pairs, the largest |z| under each baseline and the count in each bin.

    Unless they are given, the pairs are chosen anew for each baseline.
    """
    space, maxima, counts = search.space, np.zeros((2, len(baselines))), np.zeros((2, BINS), int)
    deviances = singles.deviances(baselines).clip(0)
    maxima[0], counts[0] = deviances.max(axis=1, initial=0), _histogram(deviances)
    for k, baseline in enumerate(baselines if space.pairs else ()):
        own = pairs or Pairs.screened(singles, deviances[k], space.most_paired, space.fewest)
        strong: list[Floats] = [np.empty(0)]
        for _, _, tile, _ in own.scan(baseline):
            maxima[1, k] = max(maxima[1, k], tile.max())
            strong.append(tile[tile > search.floor**2])
        counts[1] += _histogram(np.concatenate(strong))
    return np.sqrt(maxima), counts


def _bin(z: Floats) -> Ints:
    return np.minimum(z / STEP, BINS - 1).astype(int)


def _histogram(deviances: Floats) -> Ints:
    return np.bincount(_bin(np.sqrt(deviances)).ravel(), minlength=BINS)

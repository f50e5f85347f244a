"""Repeating every family's search on the same shuffled outcomes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..contracts.arrays import Floats, Ints, Strings, crossed
from .baseline import Baseline, comparable, permutation
from .significance import FamilyNull

if TYPE_CHECKING:
    from .study import Study

BLOCK_SAMPLES, SMALLEST_BLOCK, LARGEST_BLOCK = 2_000_000, 10, 50
"""Permutations go to workers in blocks whose size depends on the cohort's, and never on the number of workers."""
MOST_FOLLOWED, MOST_KEPT = 3000, 20_000_000
"""So many of a family's strongest rules step down, within so many statistics in all."""
FEWEST_FOR_THREADS = 20_000
"""A search of fewer cells is mostly the interpreter's work, which threads cannot share."""
STEP, BINS = 0.01, 1000
"""For the false discovery rate, |z| is counted in bins."""


@dataclass(frozen=True, eq=False)
class Searched:
    """One family, as a worker needs it."""

    statistics: Callable[[Sequence[Baseline]], Floats]
    observed: Floats
    """The |z| of its rules."""
    everything: Floats | None
    """For a family that is larger than its rules, the largest |z| of all its hypotheses."""
    weight: float
    threads: bool
    """Whether several threads may ask for its statistics at once."""


@dataclass(frozen=True, eq=False)
class Shuffles:
    """The run's permutations of patients. Every endpoint uses the same, so that related ones cost little more."""

    samples: pd.Index
    """All that have any endpoint."""
    blocks: Ints
    """They are exchanged only within these."""
    batches: list[tuple[np.random.Generator, int]]
    """Each batch's generator, and how many permutations it holds."""
    most_followed: int

    @classmethod
    def of(cls, study: Study) -> Shuffles:
        """Those who lack the main endpoint are exchanged among themselves."""
        task, blocks, count = study.task, study.baseline.blocks, study.config.robustness.permutations
        samples = pd.Index(task.samples)
        if (everyone := study.endpoints.everyone) is not None and study.endpoints.further:
            main = pd.Series(blocks, samples).reindex(everyone.samples, fill_value=-1).to_numpy()
            samples, blocks = pd.Index(everyone.samples), crossed(len(everyone), comparable(everyone), main)
        size = int(np.clip(BLOCK_SAMPLES // len(samples), SMALLEST_BLOCK, LARGEST_BLOCK))
        batches = [(study.rng("search", start), min(size, count - start)) for start in range(0, count, size)]
        kept = MOST_KEPT // max(count, 1) // (1 + len(study.endpoints.further))
        return cls(samples, blocks, batches, min(MOST_FOLLOWED, kept))

    def batch(self, number: int) -> Ints:
        """Permutations × samples: the row that each outcome comes from."""
        rng, count = deepcopy(self.batches[number])
        return np.array([permutation(self.blocks, rng) for _ in range(count)], np.int32)

    @cached_property
    def every_batch(self) -> list[Ints]:
        """For a worker that tests many endpoints."""
        return [self.batch(number) for number in range(len(self.batches))]


def among(orders: Ints, rows: Ints) -> Ints:
    """The permutations of some rows that permutations of all rows give, numbered by their places in `rows`.

    An outcome that would come from outside comes from the next row of its cycle that is inside. Uniform permutations
    of all thus give uniform ones of the rest.
    """
    place = np.full(orders.shape[1], -1)
    place[rows] = np.arange(len(rows))
    sources = orders[:, rows]
    draw, row = np.nonzero(place[sources] < 0)
    while len(draw):
        sources[draw, row] = orders[draw, sources[draw, row]]
        outside = place[sources[draw, row]] < 0
        draw, row = draw[outside], row[outside]
    return place[sources]


_Counted = list[tuple[Floats, Floats, Ints]]
"""For each family, in one batch: its followed rules' |z|, the largest of the others, and the count in each bin."""


@dataclass(frozen=True, eq=False)
class _Work:
    baseline: Baseline
    rows: Ints
    """Its samples' places among all that are shuffled."""
    statistics: list[Callable[[Sequence[Baseline]], Floats]]
    followed: Sequence[Ints]

    @classmethod
    def of(cls, baseline: Baseline, samples: Strings, shuffles: Shuffles, families: Sequence[Searched]) -> _Work:
        most = [shuffles.most_followed if family.everything is None else 0 for family in families]
        followed = [np.argsort(-f.observed, kind="stable")[:count] for f, count in zip(families, most, strict=True)]
        rows = shuffles.samples.get_indexer(pd.Index(samples))
        # A fresh copy, so that what the baseline has cached is not sent to the workers.
        return cls(replace(baseline), rows, [family.statistics for family in families], followed)

    def count(self, orders: Ints) -> _Counted:
        draws = [self.baseline.moved(order) for order in among(orders, self.rows)]
        found = []
        for statistics, followed in zip(self.statistics, self.followed, strict=True):
            z = np.abs(np.nan_to_num(statistics(draws)))
            strongest, counts = z[:, followed], _histogram(z)
            z[:, followed] = 0
            found.append((strongest, z.max(axis=1, initial=0), counts))
        return found


def permute(study: Study, shuffles: Shuffles, families: Sequence[Searched]) -> list[tuple[FamilyNull, Floats]]:
    """On the main endpoint: each family's null, and the false discovery rate of each of its rules."""
    work, count = _Work.of(study.baseline, study.task.samples, shuffles, families), len(shuffles.batches)
    threads = study.task.values.size >= FEWEST_FOR_THREADS and study.cuts_in_threads()
    threads &= all(family.threads for family in families)
    done = study.workers.map(_count_batch, (work, shuffles), range(count), count, "Permutations", threads=threads)
    return _nulls(families, work, done)


def permute_here(
    baseline: Baseline, samples: Strings, shuffles: Shuffles, families: Sequence[Searched]
) -> list[tuple[FamilyNull, Floats]]:
    """The same on a further endpoint, which is one worker's job."""
    work = _Work.of(baseline, samples, shuffles, families)
    return _nulls(families, work, [work.count(orders) for orders in shuffles.every_batch])


def _count_batch(shared: tuple[_Work, Shuffles], number: int) -> _Counted:
    work, shuffles = shared
    return work.count(shuffles.batch(number))


def _nulls(families: Sequence[Searched], work: _Work, done: Sequence[_Counted]) -> list[tuple[FamilyNull, Floats]]:
    found = []
    for k, family in enumerate(families):
        own = [batch[k] for batch in done]
        strongest = np.vstack([np.empty((0, len(work.followed[k])), np.float32), *(each[0] for each in own)])
        rest = np.concatenate([np.empty(0), *(each[1] for each in own)])
        q = _false_discovery_rate(family, np.sum([np.zeros(BINS), *(each[2] for each in own)], axis=0), len(rest))
        found.append((FamilyNull(family.observed, strongest, rest, family.weight), q))
    return found


def _bin(z: Floats) -> Ints:
    return np.minimum(z / STEP, BINS - 1).astype(int)


def _histogram(z: Floats) -> Ints:
    return np.bincount(_bin(z).ravel(), minlength=BINS)


def _false_discovery_rate(family: Searched, counts: Floats, permutations: int) -> Floats:
    """How many hypotheses pass each rule's |z| in an average permutation, over how many do so in the cohort."""
    if not permutations:
        return np.full(len(family.observed), np.nan)
    everything = family.observed if family.everything is None else family.everything
    false, found = (np.cumsum(each[::-1])[::-1] for each in (counts / permutations, _histogram(everything)))
    q = np.minimum.accumulate(np.minimum(false / np.maximum(found, 1), 1))
    q = np.maximum(q, 1 / (1 + permutations) / np.maximum(found, 1))
    counted = family.observed >= everything[everything > 0].min(initial=np.inf) - STEP
    return np.where(counted, q[_bin(family.observed)], 1)

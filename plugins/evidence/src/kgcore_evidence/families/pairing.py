"""The markers that are paired, and their strongest pairs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from kgcore import Baseline, Bools, Floats, Ints, Markers, Strings, Task

from .sieve import NEVER, Words, exact_sums

PLENTY = 200_000
"""A floor that lets more pairs through is raised, since only the strongest are wanted."""
RAISE, LOWEST_FLOOR = 1.4, 1.0
WAYS = np.array([1, 2, 4, 8], np.uint8)


@dataclass(frozen=True, eq=False)
class Singles:
    """A marker and its complement are one test."""

    marker: Ints
    """Markers × 2: the positions of a marker and of its complement, or -1 where that is not a marker."""
    present: Floats
    """Markers × samples."""
    patterns: Floats
    """Patterns × samples: the distinct sets of samples in which a marker was measured."""
    pattern: Ints
    feature: Strings

    @classmethod
    def of(cls, markers: Markers, task: Task, fewest: int) -> Singles:
        """Those with at least `fewest` samples on each side."""
        kept = markers.one_side()
        present, measured = (np.ascontiguousarray(each.T) for each in markers.take(kept).evaluate(task))
        size = present.sum(axis=1)
        large = np.minimum(size, measured.sum(axis=1) - size) >= fewest
        kept, present, measured = kept[large], present[large], measured[large]
        pattern = pd.factorize(np.array([row.tobytes() for row in np.packbits(measured, axis=1)], object))[0]
        patterns = measured[np.unique(pattern, return_index=True)[1]]
        marker = np.column_stack([kept, markers.complement[kept]])
        return cls(marker, present.astype(np.float32), patterns.astype(np.float32), pattern, markers.features[kept])

    def __len__(self) -> int:
        return len(self.marker)

    def take(self, which: Ints | Bools) -> Singles:
        """Some of them."""
        used, pattern = np.unique(self.pattern[which], return_inverse=True)
        return Singles(self.marker[which], self.present[which], self.patterns[used], pattern, self.feature[which])

    def join(self, other: Singles) -> Singles:
        """These, then the others."""
        return Singles(
            np.vstack([self.marker, other.marker]),
            np.vstack([self.present, other.present]),
            np.vstack([self.patterns, other.patterns]),
            np.append(self.pattern, other.pattern + len(self.patterns)),
            np.append(self.feature, other.feature),
        )

    def deviances(self, baselines: Sequence[Baseline]) -> Floats:
        """Baselines × singles: z². One product serves them all, so the markers are read from memory once."""
        tallies = np.stack([baseline.tallies for baseline in baselines], axis=1).astype(np.float32)
        flat, shape = tallies.reshape(-1, tallies.shape[2]), (*tallies.shape[:2], len(self))
        inside, measured = flat @ self.present.T, (flat @ self.patterns.T)[:, self.pattern]
        return baselines[0].deviance(inside.reshape(shape), measured.reshape(shape))


@dataclass(frozen=True, eq=False)
class Found:
    """Some pairs, with their deviances."""

    parts: Ints
    """Pairs × 2: positions among the singles that were paired."""
    sides: Ints
    """Pairs × 2: 0 for a single's marker, and 1 for its complement."""
    deviances: Floats

    def __len__(self) -> int:
        return len(self.deviances)

    def take(self, which: Ints | Bools | slice) -> Found:
        """Some of them."""
        return Found(self.parts[which], self.sides[which], self.deviances[which])

    def best(self, count: int) -> Found:
        """The strongest, in order. Of those that tie, the first are taken."""
        return self.take(strongest(self.deviances, count))


class Pairs:
    """The four ways to pair each two singles: both, only the first, only the second and neither.

    A pair is judged within the samples that have both its features measured.
    """

    def __init__(self, singles: Singles, fewest: int) -> None:
        self.singles = singles = singles.take(np.argsort(singles.pattern, kind="stable"))
        self.marker, self.fewest = singles.marker, fewest
        # The singles' rows are followed by their patterns', each of which is its own pattern.
        self.pattern = len(singles) + np.append(singles.pattern, np.arange(len(singles.patterns)))
        self.rows = np.vstack([singles.present > 0, singles.patterns > 0])
        self.columns = np.ascontiguousarray(self.rows.T)

    @classmethod
    def screened(cls, singles: Singles, deviances: Floats, most: int, fewest: int) -> Pairs:
        """The pairs of the singles with the largest deviances."""
        return cls(singles.take(np.sort(strongest(deviances, most))) if len(singles) > most else singles, fewest)

    def partners(self, baseline: Baseline) -> Ints:
        """Singles × sides: with how many others each makes a pair that is large enough to test."""
        flags = self._sift(Words.of(self.columns, baseline), 0)
        partners = np.zeros(self.marker.shape, int)
        for first, second in product((0, 1), repeat=2):
            tested = flags & (1 << (2 * first + second))
            partners[:, first] += np.count_nonzero(tested, axis=1)
            partners[:, second] += np.count_nonzero(tested, axis=0)
        return partners

    def above(self, baseline: Baseline, floor: float, wanted: int = 1, own_floors: Floats | float = 0) -> Found:
        """With rough deviances, the pairs that pass a floor, and any singles × sides of their parts' `own_floors`.

        The common floor is lowered until `wanted` pairs pass it, and raised if far too many would.
        """
        words = Words.of(self.columns, baseline)
        flags = self._sift(words, np.maximum(floor, own_floors))
        while np.count_nonzero(flags) > PLENTY:
            fewer = self._sift(words, np.maximum(raised := max(RAISE * floor, LOWEST_FLOOR), own_floors))
            if np.count_nonzero(fewer) < PLENTY / 5:
                break
            flags, floor = fewer, raised
        while True:
            found = self._flagged(flags, words, baseline)
            if not floor or np.count_nonzero(found.deviances > floor) >= wanted:
                return found.take(found.deviances > floor) if floor else found
            floor = floor / RAISE if floor > LOWEST_FLOOR else 0
            flags = self._sift(words, np.maximum(floor, own_floors))

    def of_parts(self, found: Found, baseline: Baseline) -> Floats:
        """Pairs × 2: the rough deviance of each part alone, among the samples that have both measured."""
        words = Words.of(self.columns, baseline)
        parts = np.column_stack([found.parts.ravel(), self.pattern[found.parts[:, ::-1].ravel()]])
        return baseline.deviance(*words.sums(self.pattern, parts, np.zeros_like(parts))).reshape(-1, 2)

    def members(self, found: Found) -> tuple[Bools, Bools]:
        """Pairs × parts × samples: who has each part; and pairs × samples: who has both measured."""
        measured = np.asarray(self.rows[self.pattern[found.parts]].all(axis=1))
        return (self.rows[found.parts] ^ (found.sides[..., None] == 1)) & measured[:, None], measured

    def exact(self, found: Found, baseline: Baseline) -> Found:
        """The same pairs, with their deviances from each sample's own tallies."""
        sums = exact_sums(self.rows, baseline.tallies, self.pattern, found.parts, found.sides)
        return replace(found, deviances=baseline.deviance(*sums).clip(0))

    def _sift(self, words: Words, floors: Floats | float) -> Ints:
        return words.sift(self.pattern[: len(self.marker)], np.where(self.marker >= 0, floors, NEVER).T, self.fewest)

    def _flagged(self, flags: Ints, words: Words, baseline: Baseline) -> Found:
        places = np.flatnonzero(flags.ravel() != 0)
        which, way = np.nonzero(flags.take(places)[:, None] & WAYS)
        parts, sides = np.column_stack(np.divmod(places[which], len(flags))), np.column_stack(np.divmod(way, 2))
        return Found(parts, sides, baseline.deviance(*words.sums(self.pattern, parts, sides)))


def strongest(deviances: Floats, count: int) -> Ints:
    """The positions of the largest, in order. They are rounded, so that single precision cannot decide it."""
    rounded, near = deviances.round(2), np.arange(len(deviances))
    if len(deviances) > count > 0:
        near = np.flatnonzero(rounded >= np.partition(rounded, -count)[-count])
    return near[np.argsort(-rounded[near], kind="stable")[:count]]

"""Sums over every pair of markers, by counting bits.

Samples whose tallies are nearly the same share a word, with a bit each. A group's tally is then close to the sum, over
the words, of the group's bits times the word's mean. That is ten times quicker than a matrix product, and close enough
to tell which pairs to score exactly.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from kgcore import Baseline, Bools, Floats, Ints

WORD = 32
TOGETHER = 4
"""Words are counted four at a time, which spares loading and storing the sums."""
NEVER = np.float32(1e12)
"""The floor of a side that is no marker."""
SCORE_STEP, SPREAD_STEP = 0.3, 0.15
"""The samples of a word agree to within so many standard deviations in the first tally, and to within this share in
the root of the second. A large group's z is then off by about 0.08."""


@dataclass(frozen=True, eq=False)
class Words:
    """Some samples × columns of yes and no, packed for one baseline."""

    bits: Ints
    """Words × columns."""
    tallies: Floats
    """Tallies × words: the means over each word's samples."""
    moments: Floats
    """2 × words: the means of their parts in a score, and of those parts' variances."""
    counted: bool
    """Whether the tallies are counts, whose deviance can be up to twice their z²."""

    @classmethod
    def of(cls, columns: Bools, baseline: Baseline) -> Words:
        """`columns` must be in C order."""
        tallies, untreated = baseline.tallies, baseline.treated is None
        moments = baseline.moments[:2] if untreated else tallies
        bits, means = _pack(columns, _kinds(tallies), np.vstack([moments, tallies]))
        return cls(bits, means[2:], means[:2], untreated and baseline.outcome.known_variance)

    def sift(self, pattern: Ints, floors: Floats, fewest: int) -> Ints:
        """Singles × singles, above the diagonal: bit 2a + b is set if side a of the row and side b of the column make
        a pair that is large enough, and whose deviance may pass the higher of those sides' `floors`.

        The singles are the first columns. `pattern` gives the column of those who have each one measured.
        """
        floors = np.ascontiguousarray(floors, np.float32)
        return _sift(self.bits, self.moments, pattern, floors, np.float32(fewest), np.float32(self.counted / 2))

    def sums(self, pattern: Ints, parts: Ints, sides: Ints) -> Floats:
        """2 × tallies × pairs: of some pairs, and of all who have both their parts measured."""
        return _sums(np.ascontiguousarray(self.bits.T), self.tallies, pattern, parts, sides)


def _kinds(tallies: Floats) -> Ints:
    """A number from 0 for each sample. Those with the same number have nearly the same tallies."""
    first, spread = tallies[0] - tallies[0].min(), np.sqrt(np.abs(tallies[1]))
    row = (first / (SCORE_STEP * (first.std() or 1))).astype(int)
    column = (spread / (SPREAD_STEP * (np.sqrt(spread @ spread / len(spread)) or 1))).astype(int)
    return np.asarray(row * (column.max() + 1) + column)


@intrinsic
def _ones(context: Any, word: Any) -> Any:
    """The processor's own count of a word's set bits."""
    return types.int32(types.uint32), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@njit(cache=True, nogil=True)
def _pack(columns: Bools, kinds: Ints, values: Floats) -> tuple[Ints, Floats]:
    """Words × columns of bits, and the means of some rows × samples of values in each word."""
    sizes = np.bincount(kinds)
    ends = np.cumsum((sizes + WORD - 1) // WORD)
    words = (ends[-1] + TOGETHER - 1) // TOGETHER * TOGETHER
    bits = np.zeros((words, columns.shape[1]), np.uint32)
    totals, members = np.zeros((len(values), words)), np.zeros(words)
    for sample, kind in enumerate(kinds):
        sizes[kind] -= 1
        word, bit = ends[kind] - 1 - sizes[kind] // WORD, np.uint32(1 << sizes[kind] % WORD)
        own, row = columns[sample], bits[word]
        for column in range(len(own)):
            row[column] |= bit if own[column] else np.uint32(0)
        members[word] += 1
        for k in range(len(values)):
            totals[k, word] += values[k, sample]
    return bits, (totals / np.maximum(members, 1)).astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True)
def _with_each(bits: Ints, moments: Floats, column: int, start: int, sums: Floats) -> None:
    """Into 3 × columns: the size, score and variance of what one column shares with each from `start` on."""
    size, score, variance = sums[0], sums[1], sums[2]
    size[start:], score[start:], variance[start:] = 0, 0, 0
    for w in range(0, len(bits), TOGETHER):
        own, part, spread = _four(bits[:, column], w), _four(moments[0], w), _four(moments[1], w)
        others = _four(bits, w)
        for j in range(np.uint64(start), np.uint64(bits.shape[1])):
            a, b = _shared(own[0], others[0][j]), _shared(own[1], others[1][j])
            c, d = _shared(own[2], others[2][j]), _shared(own[3], others[3][j])
            size[j] += a + b + c + d
            score[j] += a * part[0] + b * part[1] + c * part[2] + d * part[3]
            variance[j] += a * spread[0] + b * spread[1] + c * spread[2] + d * spread[3]


@njit(inline="always")
def _four(values: Any, start: int) -> Any:
    return values[start], values[start + 1], values[start + 2], values[start + 3]


@njit(inline="always")
def _shared(one: int, other: int) -> np.float32:
    return np.float32(_ones(np.uint32(one & other)))  # type: ignore[call-arg]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _sift(bits: Ints, moments: Floats, pattern: Ints, floors: Floats, fewest: float, skew: float) -> Ints:
    """The sums of "both" and of the margins are counted, and those of the other three pairs come by subtraction."""
    count = len(pattern)
    flags = np.zeros((count, count), np.uint8)
    both, second = np.empty((3, bits.shape[1]), np.float32), np.empty((3, bits.shape[1]), np.float32)
    first, measured = np.empty((3, count), np.float32), np.empty((3, count), np.float32)
    for i in range(count):
        if i == 0 or pattern[i] != pattern[i - 1]:
            _with_each(bits, moments, pattern[i], i, second)
            _spread(second, pattern, i, measured)
        _with_each(bits, moments, i, i + 1, both)
        _spread(both, pattern, i + 1, first)
        row, up, down = flags[i], floors[0, i], floors[1, i]
        for j in range(np.uint64(i + 1), np.uint64(count)):
            ab, a, b, whole = _at(both, j), _at(first, j), _at(second, j), _at(measured, j)
            only_a, only_b = _less(a, ab), _less(b, ab)
            row[j] = (
                _passes(ab, whole, max(up, floors[0, j]), fewest, skew)
                + _passes(only_a, whole, max(up, floors[1, j]), fewest, skew) * 2
                + _passes(only_b, whole, max(down, floors[0, j]), fewest, skew) * 4
                + _passes(_less(_less(whole, a), only_b), whole, max(down, floors[1, j]), fewest, skew) * 8
            )
    return flags


@njit(cache=True, nogil=True)
def _spread(sums: Floats, pattern: Ints, start: int, margins: Floats) -> None:
    """Give each single from `start` on the sums of its pattern."""
    for k in range(3):
        source, target = sums[k], margins[k]
        for j in range(np.uint64(start), np.uint64(len(pattern))):
            target[j] = source[np.uint32(pattern[j])]


Sums = tuple[float, float, float]
"""A group's size, its score and that score's variance."""


@njit(inline="always")
def _at(sums: Floats, j: int) -> Sums:
    return sums[0, j], sums[1, j], sums[2, j]


@njit(inline="always")
def _less(whole: Sums, part: Sums) -> Sums:
    return whole[0] - part[0], whole[1] - part[1], whole[2] - part[2]


@njit(inline="always")
def _passes(inside: Sums, whole: Sums, floor: float, fewest: float, skew: float) -> bool:
    """By a bound on the deviance: z², with each side's variance lowered by as much as the skew of a count allows."""
    half, outside = np.float32(0.5), _less(whole, inside)
    excess = inside[1] - inside[2] * (whole[1] / (whole[2] + np.float32(1e-9)))
    one = max(inside[2] - skew * abs(excess), half * inside[2])
    other = max(outside[2] - skew * abs(excess), half * outside[2])
    strong = (floor <= 0) | (excess * excess * (one + other) > floor * one * other)
    return strong & (floor < NEVER) & (min(inside[0], outside[0]) >= fewest)


@njit(cache=True, nogil=True, fastmath=True)
def _sums(bits: Ints, tallies: Floats, pattern: Ints, parts: Ints, sides: Ints) -> Floats:
    """`bits` is columns × words here."""
    sums = np.empty((2, len(tallies), len(parts)), np.float32)
    for pair in range(len(parts)):
        i, j = parts[pair, 0], parts[pair, 1]
        turn_i, turn_j = np.uint32(-sides[pair, 0]), np.uint32(-sides[pair, 1])  # all ones for a complement
        has_i, has_j = pattern[i], pattern[j]
        for k in range(len(tallies)):
            of_inside = of_measured = np.float32(0)
            for word in range(bits.shape[1]):
                known = bits[has_i, word] & bits[has_j, word]
                of_inside += _shared((bits[i, word] ^ turn_i) & (bits[j, word] ^ turn_j), known) * tallies[k, word]
                of_measured += _shared(known, known) * tallies[k, word]
            sums[0, k, pair], sums[1, k, pair] = of_inside, of_measured
    return sums


@njit(cache=True, nogil=True, fastmath=True)
def exact_sums(rows: Bools, tallies: Floats, pattern: Ints, parts: Ints, sides: Ints) -> Floats:
    """As `Words.sums`, from columns × samples of yes and no, and each sample's own tallies."""
    sums = np.empty((2, len(tallies), len(parts)))
    for pair in range(len(parts)):
        i, j = parts[pair, 0], parts[pair, 1]
        one, other, has_one, has_other = rows[i], rows[j], rows[pattern[i]], rows[pattern[j]]
        turn_one, turn_other = sides[pair, 0] == 1, sides[pair, 1] == 1
        for k in range(len(tallies)):
            tally, of_inside, of_measured = tallies[k], 0.0, 0.0
            for sample in range(len(tally)):
                value = tally[sample] * (has_one[sample] & has_other[sample])
                of_inside += value * ((one[sample] ^ turn_one) & (other[sample] ^ turn_other))
                of_measured += value
            sums[0, k, pair], sums[1, k, pair] = of_inside, of_measured
    return sums

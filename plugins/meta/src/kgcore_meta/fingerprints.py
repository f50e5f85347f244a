"""Recognising a patient in two cohorts by their features, whatever their ids and however their outcomes are written.

A fingerprint says on which side of some random planes a patient's standardised features lie (Charikar, STOC 2002). A
feature's name alone decides its part in each plane, so runs that never met make the same planes.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import bdtrc

from kgcore import Floats, Ints, Run, Task
from kgcore.reading import fold

BYTES = 32
SUMS = 1024
"""The features are first added up into so many sums, which bounds the time."""
MOST_SAMPLES = 10_000
"""A larger cohort gets none, since every pair of patients is compared."""
BLOCK, CLIP = 1000, 3
NEARER = 0.7
"""Twins differ in less than this share of the bits in which either differs from anyone else."""
CHANCE = 1e-4
"""That different people give so many twins."""
AGREEMENT = 2.6
"""The z-score of p = 0.01. Twins whose outcomes are unrelated confirm nothing, and so do no harm."""


def of_task(task: Task) -> pd.Series:
    """Each sample's fingerprint, in hexadecimal."""
    if len(task) > MOST_SAMPLES:
        return pd.Series(np.nan, range(len(task)), object)
    sums, cohorts = np.zeros((len(task), SUMS)), np.zeros(len(task)) if task.cohort is None else task.cohort
    names = ((fold(column.gene or column.name) + column.kind).encode() for column in task.columns)
    codes = np.frombuffer(b"".join(hashlib.blake2b(name, digest_size=4).digest() for name in names), "<u4")
    places = np.arange(len(codes)), codes // 2 % SUMS
    adding = sparse.csr_array((np.where(codes % 2, 1.0, -1.0), places), shape=(len(codes), SUMS))
    for block in (slice(start, start + BLOCK) for start in range(0, len(codes), BLOCK)):
        for cohort in np.unique(cohorts):
            sums[cohorts == cohort] += _standardised(task.values[cohorts == cohort, block]) @ adding[block]
    planes = 2.0 * _bits(hashlib.shake_128().digest(SUMS * BYTES)) - 1
    sides = np.packbits((sums @ planes).round(6) > 0, axis=1)
    return pd.Series([row.tobytes().hex() for row in sides], dtype=object)


def table(samples: Iterable[str], prints: Iterable[str]) -> pd.DataFrame:
    """As a run keeps them, in the order of its outcomes."""
    return pd.DataFrame({"sample": list(samples), "fingerprint": list(prints)}, dtype=object)


def of_run(run: Run) -> pd.Series:
    """Those that it kept; blanks if its folder has none."""
    kept = run.tables.get("fingerprints", run.patients)
    return kept.reindex(columns=["fingerprint"])["fingerprint"].astype(object)


def _standardised(values: Floats) -> Floats:
    count = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    centred = np.nan_to_num(values - np.nansum(values, axis=0, dtype=float) / count)
    return np.asarray((centred / (np.sqrt((centred**2).sum(axis=0) / count) + 1e-9)).clip(-CLIP, CLIP))


def _bits(packed: bytes) -> Ints:
    return np.unpackbits(np.frombuffer(packed, np.uint8)).reshape(-1, 8 * BYTES)


def shared(one: pd.Series, other: pd.Series, residuals: tuple[Floats, Floats]) -> str:
    """Why two cohorts' fingerprints can hardly be those of different people; or nothing.

    Where features are few, different people are twins too. But they are then as often of the same cohort.
    """
    prints, outcomes = pd.concat([one, other], ignore_index=True).dropna(), np.concatenate(residuals)
    sizes = one.count(), other.count()
    if min(sizes) < 3:
        return ""
    first, second = (prints.index[each] for each in _twins(_bits(bytes.fromhex("".join(prints)))))
    across = (first < len(one)) & (second >= len(one))
    count, usual = int(across.sum()), 2 * sizes[0] * sizes[1] / (len(prints) * (len(prints) - 1))
    if count < 3 or bdtrc(count - 1, len(first), usual) > CHANCE:
        return ""
    ranks = _standardised(pd.DataFrame({0: outcomes[first[across]], 1: outcomes[second[across]]}).rank().to_numpy())
    if abs(ranks[:, 0] @ ranks[:, 1]) < AGREEMENT * np.sqrt(count):
        return ""
    return f"{count:,} patients have nearly the same features in both, and their outcomes agree"


def _twins(bits: Ints) -> tuple[Ints, Ints]:
    """The pairs of rows that are far nearer to each other than to any third, the earlier row first."""
    signs, nearest, alone = 2 * bits.astype(np.float32) - 1, np.zeros(len(bits), int), np.zeros(len(bits), bool)
    for rows in np.array_split(np.arange(len(bits)), 1 + len(bits) // BLOCK):
        distances = (8 * BYTES - signs[rows] @ signs.T) / 2
        distances[np.arange(len(rows)), rows] = np.inf
        least = np.partition(distances, 1, axis=1)
        nearest[rows], alone[rows] = distances.argmin(axis=1), least[:, 0] < NEARER * least[:, 1]
    rows = np.arange(len(bits))
    first = rows[alone & alone[nearest] & (nearest[nearest] == rows) & (rows < nearest)]
    return first, nearest[first]

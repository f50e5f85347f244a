"""Which pooled findings only echo a stronger one, told without any patient's values.

Each run keeps a *sketch* of each term: its values, turned by a rotation that is not kept, as a row of letters. The
cosine of two sketches is the terms' correlation, and so about that of their z-scores (Yang et al., Nat Genet 44:369,
2012).
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from kgcore import ALPHA, Floats, Strings, Task

from .terms import CLINICAL

FEWEST_LETTERS, MOST_LETTERS, LETTERS_IN_ALL = 128, 1000, 2_500_000
"""A sketch is exact if it has a letter for each sample. A cohort of many terms has shorter ones."""
MIDDLE, STEP, REACH = ord("m"), 0.3, 12
"""A letter is a value in standard units: `m` is 0, and each next letter a step more."""
ERRORS, ROUNDING = 3, 0.01
"""A correlation explains nothing within so many of the sketches' standard errors, which rounding adds to."""
KEPT_SHARE = 0.75
"""An echo keeps less than this share of its z-score, and no longer passes, as in a run."""
LARGEST_P = 0.001
"""However few the terms, what keeps less than this, and has lost much, is an echo."""
LEAST_LEFT = 0.2
"""Of a term's length. Less is mostly rounding."""
MOST_STEPS = 50


@dataclass(frozen=True, eq=False)
class Sketcher:
    """It adds a cohort's samples up, with random signs, into as many sums as there are letters, and turns those."""

    sums: sparse.csr_array
    rotation: Floats

    @classmethod
    def of(cls, task: Task, terms: int) -> Sketcher:
        """Its seed is the features themselves, so only who has those could undo it."""
        corner = np.nan_to_num(task.values[:FEWEST_LETTERS, :FEWEST_LETTERS]).astype(np.float32)
        rng = np.random.default_rng(list(hashlib.sha256(corner.tobytes()).digest()))
        room = int(np.clip(LETTERS_IN_ALL // max(terms, 1), FEWEST_LETTERS, MOST_LETTERS))
        letters = min(len(task), room)
        places = np.arange(len(task)), rng.permutation(len(task)) % letters
        sums = sparse.csr_array((rng.choice(np.array([-1, 1], np.float32), len(task)), places))
        return cls(sums, np.linalg.qr(rng.standard_normal((letters, letters)))[0])

    def __call__(self, values: Floats) -> Strings:
        """From terms × samples, centred."""
        turned = values @ self.sums @ self.rotation
        size = np.sqrt((turned**2).mean(axis=1, keepdims=True)) + 1e-12
        codes = (MIDDLE + (turned / size / STEP).round().clip(-REACH, REACH)).astype(np.uint8, order="C")
        return np.asarray(codes.view(f"S{turned.shape[1]}")[:, 0].astype(str))


def sketches_of(effects: pd.DataFrame) -> pd.Series:
    """One endpoint's, by cohort and term. A run may have kept none."""
    return effects.set_index(["cohort", "term"]).reindex(columns=["sketch"])["sketch"]


def explained_by(findings: pd.Series, effects: pd.DataFrame, sketches: pd.Series) -> pd.Series:
    """For each of one endpoint's `findings`, which are terms and best first, the one that explains it, if any.

    Findings are held fixed in turn, and each is taken out of those related to it.
    """
    vectors, z = joined(findings, effects, sketches)
    sign, alone, bar = np.sign(z), np.abs(z), _bars(findings, effects)
    unrelated = ERRORS * _error(effects, sketches)
    cause, fall, left = np.full(len(z), None), np.zeros(len(z)), alone
    waiting, echo = np.ones(len(z), bool), np.zeros(len(z), bool)
    for _ in range(min(MOST_STEPS, len(z))):
        lead = int(waiting.argmax())
        waiting[lead] = False
        if not waiting.any():
            break
        length = max(np.linalg.norm(vectors[lead]), LEAST_LEFT)
        shares = vectors @ vectors[lead] / length
        shares = np.where(waiting & (np.abs(shares) > unrelated), shares, 0)
        vectors, z = vectors - np.outer(shares, vectors[lead] / length), z - shares * z[lead] / length
        now = np.where(shares != 0, sign * z / np.maximum(np.linalg.norm(vectors, axis=1), LEAST_LEFT), left)
        furthest = left - now > fall
        cause[furthest], fall[furthest], left = findings.iloc[lead], (left - now)[furthest], now
        echo |= waiting & (left < KEPT_SHARE * alone) & (left < bar)
        waiting &= ~echo
    return pd.Series(cause, findings.index, object).where(echo)


def _error(effects: pd.DataFrame, sketches: pd.Series) -> float:
    """The standard error of a pooled correlation near zero, from each cohort's letters and samples."""
    letters = sketches.dropna().map(len).groupby(level="cohort").max()
    samples = (effects["n"] + effects["n_other"].fillna(0)).groupby(effects["cohort"]).max()
    letters, samples = letters.align(samples, join="inner")
    variances = (1 / letters - 1 / samples).clip(lower=0) * (samples / samples.sum()) ** 2
    return float(np.sqrt(variances.sum() + ROUNDING**2))


def _bars(findings: pd.Series, effects: pd.DataFrame) -> Floats:
    """What is left of age or grade need only stand out among the clinical terms, and not among all genes."""
    clinical = effects["term"][effects["modality"] == CLINICAL].unique()
    rivals = np.where(findings.isin(clinical), len(clinical), effects["term"].nunique())
    return np.asarray(-ndtri(np.minimum(ALPHA / rivals, LARGEST_P) / 2))


def joined(terms: pd.Series, effects: pd.DataFrame, sketches: pd.Series) -> tuple[Floats, Floats]:
    """Each term's sketches side by side, and its score tests' z, both weighted by each cohort's information.

    The cohorts that have sketches stand for those that have none.
    """
    parts, z, information = [np.zeros((len(terms), 0))], np.zeros(len(terms)), np.zeros(len(terms))
    for cohort, rows in effects[effects["term"].isin(terms) & effects["z"].notna()].groupby("cohort"):
        own = rows.set_index("term")[["z", "information"]].astype(float).reindex(terms).fillna(0)
        root = np.sqrt(own["information"].to_numpy())
        z, information = z + root * own["z"].to_numpy(), information + root**2
        texts = sketches.reindex([(cohort, term) for term in terms])
        if (known := texts.notna().to_numpy()).any():
            values = np.array([list(text.encode()) for text in texts[known]], float) - MIDDLE
            parts.append(np.zeros((len(terms), values.shape[1])))
            parts[-1][known] = values * (root[known] / (np.linalg.norm(values, axis=1) + 1e-12))[:, None]
    vectors = np.hstack(parts)
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12), z / np.sqrt(information)

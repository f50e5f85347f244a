"""Held-out patients' groups, put in order by the outcomes of the patients that the groups were fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kgcore import Floats, Ints, Refit

from .score import Sample


@dataclass(frozen=True, eq=False)
class HeldOut:
    fold: Ints
    """The fold in which each sample was held out, or -1."""
    place: Floats
    """The share of training patients in groups with fewer events than the sample's; NaN in no group."""
    rank: Ints
    """From 0, the best in training; -1 in no group."""


def order(sample: Sample, groups: Ints) -> tuple[Ints, Ints, Floats]:
    """The groups from fewest events to most: their labels, their ranks from the best, and their places."""
    kept = groups >= 0
    labels, group, sizes = np.unique(groups[kept], return_inverse=True, return_counts=True)
    # One event is added to each side, so that a tiny group is not put at an end by chance.
    ratio = (np.bincount(group, sample.outcome.event[kept]) + 1) / (np.bincount(group, sample.expected[kept]) + 1)
    rising = np.argsort(ratio.round(9), kind="stable")
    ranks = np.arange(len(labels))[:: -1 if sample.outcome.kind == "label" else 1]
    return labels[rising], ranks, (np.cumsum(sizes[rising]) - sizes[rising] / 2) / max(kept.sum(), 1)


def hold_out(sample: Sample, refits: Sequence[Refit]) -> HeldOut:
    """Folds may differ in their number of groups. Their ranks are spread over the usual number, ends to ends."""
    size = len(sample.strata)
    fold, place, share, counts = np.full(size, -1), np.full(size, np.nan), np.full(size, np.nan), []
    for number, refit in enumerate(refits):
        if refit.draw.test is None or refit.placed is None or refit.placed.groups is None:
            continue
        fold[refit.draw.test] = number
        if refit.fitted.groups is None:
            continue
        labels, ranks, places = order(sample.take(refit.draw.rows), refit.fitted.groups.to_numpy())
        if len(labels) > 1:
            counts.append(len(labels))
            for label, rank, where in zip(labels, ranks, places, strict=True):
                rows = refit.draw.test[refit.placed.groups.to_numpy() == label]
                place[rows], share[rows] = where, rank / (len(labels) - 1)
    usual = sorted(counts)[(len(counts) - 1) // 2] if counts else 1
    return HeldOut(fold, place, np.nan_to_num(np.round(share * (usual - 1)), nan=-1).astype(int))

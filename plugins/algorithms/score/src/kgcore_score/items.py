"""The few items whose bands best imitate a fuller model's score.

Fitting that score, and not the outcome itself, takes most of the noise out of the choice of items (Paul, Bair, Hastie
and Tibshirani, 2008), and hands the fuller model's shrinkage on to the points.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from kgcore import Column, Floats, Ints

from .bands import band_of, cuts_of

PRIOR_PATIENTS = 2.0
"""Each band's effect is shrunk as if it held so many more average patients."""
ONE_WAY = 0.6
"""A measurement's points only rise, or only fall, unless that keeps less than this share of what its bands explain."""
LEAST_GAIN = 0.005
"""The share of the score's variance that a further item must explain."""
ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Item:
    """A feature in bands."""

    column: Column
    cuts: Floats
    band: Ints
    """Of each training patient; -1 where it is missing."""
    sizes: Ints

    @classmethod
    def of(cls, column: Column, real: Floats, values: Floats) -> Item:
        """Cut by the `real` patients' values, to be fitted on those of the made-up ones."""
        band = band_of(values, cuts := cuts_of(real, column))
        return cls(column, cuts, band, np.bincount(band + 1, minlength=len(cuts) + 2)[1:])

    def effects(self, target: Floats) -> Floats:
        """Each band's mean target, less that of all who were measured."""
        sums, weights = np.bincount(self.band + 1, target, len(self.sizes) + 1)[1:], self.sizes + PRIOR_PATIENTS
        free = (sums - self.sizes * sums.sum() / max(self.sizes.sum(), 1)) / weights
        if self.column.kind != "numeric":
            return np.asarray(free)
        both = [isotonic_regression(free, weights=weights, increasing=way).x for way in (True, False)]
        one_way = max(both, key=lambda effects: weights @ effects**2)
        return np.asarray(one_way if weights @ one_way**2 >= ONE_WAY * (weights @ free**2) else free)

    def of_patients(self, effects: Floats) -> Floats:
        """What each training patient gets. A missing value gets nothing."""
        return np.append(effects, 0)[self.band]

    def gain(self, target: Floats) -> float:
        """By how much it would lower the sum of squares, less what as many bands of noise would."""
        left = target - self.of_patients(self.effects(target))
        return float(target @ target - left @ left - (np.count_nonzero(self.sizes) - 1) * target.var())


def choose(forced: Sequence[Item], candidates: Sequence[Item], target: Floats, most: int) -> dict[Item, Floats]:
    """Forward selection after the `forced` items, for a centred target. It gives each item's effects."""
    chosen, left = _backfit(forced, target)
    while len(chosen) < most and (rest := [item for item in candidates if item not in chosen]):
        gains = np.round([item.gain(left) for item in rest], 9)
        if gains.max() <= LEAST_GAIN * (target @ target):
            break
        chosen, left = _backfit([*chosen, rest[gains.argmax()]], target)
    return chosen


def _backfit(items: Sequence[Item], target: Floats) -> tuple[dict[Item, Floats], Floats]:
    """Each item in turn is fitted to what the others leave. It gives their effects, and what they all leave."""
    effects: dict[Item, Floats] = {item: np.zeros(len(item.sizes)) for item in items}
    left = target
    for item in [*items] * ROUNDS:
        own = left + item.of_patients(effects[item])
        effects[item] = item.effects(own)
        left = own - item.of_patients(effects[item])
    return effects, left

"""Score every marker and every pair of markers against the outcome, and propose the best.

It searches the family that the `search` assessor tests, so `[plugin.search]` sets the sizes for both.
"""

import numpy as np
from pydantic import Field
from scipy.special import ndtri

from kgcore import ALPHA, Baseline, Context, Graph, Ints, Result, Settings, Signature, Task

from . import settings
from .families.pairing import strongest
from .families.pairs import EXACT, Space, floor_of

SPARE = 2
"""So many times the pairs that are proposed are scored exactly."""
ROUGHNESS = 0.95
"""A pair's rough deviance is seldom below this share of its true one."""


class Params(Settings):
    """How much is proposed."""

    top: int = Field(100, ge=1, le=10_000)
    """How many pairs are proposed of those that beat both their parts, and how many of the strongest overall."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    """The best pairs, then the best singles."""
    baseline = Baseline.of(task)
    space = Space.of(task, baseline, settings.Params.of(context.setup.plugin))
    markers, deviances = space.markers, space.singles.deviances([baseline])[0]
    singles = space.singles.marker[strongest(deviances, params.top), :1]
    pairs = [pair[np.argsort(markers.features[pair])] for pair in _best_pairs(space, baseline, params.top)]
    return Result(signatures=tuple(Signature(markers.take(parts)) for parts in [*pairs, *singles]))


def _best_pairs(space: Space, baseline: Baseline, top: int) -> Ints:
    """Pairs × 2 markers. Beside a strong marker the strongest pairs are all its echoes, hence the two lists."""
    if not space.size:
        return np.empty((0, 2), int)
    pairs, scored = space.pairs, SPARE * top + EXACT
    margin = ndtri(2 * ALPHA / np.maximum(space.partners()[pairs.marker], 4)) ** 2
    # Where blanks differ, a part may be weaker among a pair's samples than among its own.
    alone = pairs.singles.deviances([baseline]).T if len(pairs.singles.patterns) == 1 else 0
    novel = pairs.above(baseline, 0, own_floors=ROUGHNESS * (alone + margin))
    to_beat = pairs.of_parts(novel, baseline) + margin[novel.parts, novel.sides]
    novel = novel.take(novel.deviances >= ROUGHNESS * to_beat.max(axis=1))
    overall = pairs.above(baseline, floor_of(scored, space.size), scored)
    lists = [pairs.exact(each.best(scored), baseline).best(top) for each in (novel, overall)]
    found = np.vstack([pairs.marker[each.parts, each.sides][each.deviances > 0] for each in lists])
    return found[np.sort(np.unique(found, axis=0, return_index=True)[1])]

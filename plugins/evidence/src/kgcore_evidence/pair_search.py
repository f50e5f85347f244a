"""Score every marker and every pair of markers against the outcome, and propose the best.

It searches the family that the `search` assessor tests, so `[plugin.search]` sets the sizes for both.
"""

import numpy as np
from pydantic import Field
from scipy.special import ndtri

from kgcore import Context, Floats, Graph, Ints, Result, Settings, Signature, Task

from .search import settings
from .search.space import Space


class Params(Settings):
    top: int = Field(100, ge=1, le=10_000)
    """How many pairs are proposed of those that beat both their parts, and how many of the strongest overall."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    space = Space.of(task, settings.Params(**context.setup.plugin.get("search", {})))
    markers, deviances = space.markers, space.singles.deviances([space.baseline])[0]
    singles = space.singles.marker[np.argsort(-deviances.round(2), kind="stable")[: params.top], :1]
    pairs = [pair[np.argsort(markers.features[pair])] for pair in _best_pairs(space, params.top)]
    return Result(signatures=tuple(Signature(markers.take(parts)) for parts in [*pairs, *singles]))


def _best_pairs(space: Space, top: int) -> Ints:
    """Pairs × 2 markers. Beside a strong marker the strongest pairs are all its echoes, hence the two lists."""
    if not (pairs := space.pairs):
        return np.empty((0, 2), int)
    needed = ndtri(2 * settings.ALPHA / np.maximum(space.partners()[pairs.marker.T], 4)).astype(np.float32) ** 2
    lists: list[tuple[Floats, Ints]] = [(np.empty(0), np.empty((0, 2), int))] * 2
    for rows, columns, tile, (_, first, second, measured) in pairs.scan(space.baseline):
        parts = [space.baseline.deviance(part, measured[:, 0, 0]) for part in (first, second)]
        beats = (tile >= parts[0] + needed[:, None, rows, None]) & (tile >= parts[1] + needed[:, None, columns])
        for k, merit in enumerate((tile * beats, tile)):
            best, found = lists[k]
            a, b, i, j = places = np.nonzero(merit > (best[-1] - 0.01 if len(best) == top else 0))
            best = np.append(best, merit[places].round(2))
            found = np.vstack([found, np.column_stack([pairs.marker[rows][i, a], pairs.marker[columns][j, b]])])
            kept = np.argsort(-best, kind="stable")[:top]
            lists[k] = best[kept], found[kept]
    found = np.vstack([found for _, found in lists])
    return found[np.sort(np.unique(found, axis=0, return_index=True)[1])]

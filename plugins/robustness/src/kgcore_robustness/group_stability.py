"""Groups under resampling."""

import numpy as np
import pandas as pd

from kgcore import Floats, Ints, Refit, Result, Strings, Task, patient_nodes
from kgcore.stats import adjusted_rand, contingency, jaccard


def agreement(task: Task, result: Result, refits: list[Refit]) -> tuple[Floats, Floats, Floats]:
    """Each draw's adjusted Rand index against the cohort's groups, each sample's confidence, and its group's overlap.

    A drawn group is matched to the cohort's group that it overlaps most, by Jaccard index. Confidence is the share of
    a sample's draws that put it in a match of its own group. Overlap is the mean Jaccard index with the nearest.
    """
    labels = _labels(result, task.samples, np.arange(len(task)))
    ari, same, seen = np.empty(len(refits)), np.zeros(len(task)), np.zeros(len(task))
    overlap = np.zeros(len(task))
    for k, refit in enumerate(refits):
        rows, first = np.unique(refit.draw.rows, return_index=True)
        own = np.unique(labels[rows], return_inverse=True)[1]
        other = np.unique(_labels(refit.fitted, task.samples[rows], first), return_inverse=True)[1]
        table = contingency(own, other)
        ari[k] = adjusted_rand(table)
        match = jaccard(table).argmax(axis=0)
        overlap[rows] += jaccard(table).max(axis=1)[own]
        same[rows] += match[other] == own
        seen[rows] += 1
    seen = np.where((seen > 0) & (np.asarray(result.groups) >= 0), seen, np.nan)
    return ari, same / seen, overlap / seen


def _labels(result: Result, samples: Strings, rows: Ints) -> Ints:
    """Of some samples, at these rows of the result.

    A patient who was left out of a group counts in their community, or leaving out the doubtful would pass for
    stability. A batched form gives only communities.
    """
    groups = np.full(len(rows), -1) if result.groups is None else result.groups.to_numpy()[rows]
    if result.communities is None or (groups >= 0).all():
        return groups
    nodes = pd.Index(patient_nodes(samples), dtype=object)
    communities = pd.factorize(result.communities.reindex(nodes, fill_value=-1))[0]
    # A later step may have made the groups from something else.
    placed = contingency(groups[groups >= 0], communities[groups >= 0])
    return np.asarray(communities) if np.count_nonzero(placed) == len(placed) else groups

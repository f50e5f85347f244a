"""Groups under resampling."""

import numpy as np
import pandas as pd

from kgcore import Floats, Ints, Refit, Task, patient_nodes
from kgcore.stats import adjusted_rand


def agreement(task: Task, groups: Ints, refits: list[Refit]) -> tuple[Floats, Floats]:
    """Each draw's adjusted Rand index against the cohort's groups, and each sample's confidence.

    A drawn group is matched to the cohort's group that it overlaps most, by Jaccard index. Confidence is the share of
    a sample's draws that put it in a match of its own group.
    """
    nodes = pd.Index(patient_nodes(task.samples), dtype=object)
    ari, same, seen = np.empty(len(refits)), np.zeros(len(task)), np.zeros(len(task))
    for k, refit in enumerate(refits):
        rows, first = np.unique(refit.draw.rows, return_index=True)
        if refit.fitted.groups is not None:
            drawn = refit.fitted.groups.to_numpy()[first]
        elif refit.fitted.communities is not None:  # a batched form gives only the nodes' fields
            drawn = refit.fitted.communities.reindex(nodes[rows], fill_value=-1).to_numpy()
        else:
            drawn = np.full(len(rows), -1)
        own, other = groups[rows] + 1, pd.factorize(drawn)[0]
        table = np.zeros((own.max() + 1, other.max() + 1))
        np.add.at(table, (own, other), 1)
        ari[k] = adjusted_rand(table)
        match = (table / (table.sum(axis=0) + table.sum(axis=1, keepdims=True) - table)).argmax(axis=0)
        same[rows] += match[other] == own
        seen[rows] += 1
    return ari, np.where((seen > 0) & (groups >= 0), same / np.maximum(seen, 1), np.nan)

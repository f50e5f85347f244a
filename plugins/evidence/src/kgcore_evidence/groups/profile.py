"""What sets groups apart, without the outcome: enriched markers, separation, and who was sequenced how."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from kgcore import ALPHA, Encoder, Floats, Ints, Strings, Task
from kgcore.stats import benjamini_hochberg, chi_square_p, deviance, for_blocks, silhouettes

FEATURE_COLUMNS = ["group", "marker", "share", "share_other", "q"]
MOST_COMPARED = 1000
"""Separation is measured on a sample of this size, since it needs every distance."""
MARKER_BLOCK, PRODUCT_CELLS = 2000, 2_000_000


def enriched(task: Task, groups: Ints, labels: Ints, most: int) -> pd.DataFrame:
    """The markers more common in each of `labels` than outside it, among those measured, most enriched first."""
    if task.markers is None or not len(task.markers) or not len(labels):
        return pd.DataFrame(columns=FEATURE_COLUMNS)
    members = [*(groups == label for label in labels), slice(None)]
    counts = np.empty((2, len(members), len(task.markers)))
    for block in np.array_split(np.arange(len(task.markers)), -(-len(task.markers) // MARKER_BLOCK)):
        for side, cells in zip(counts, task.markers.take(block).evaluate(task), strict=True):
            side[:, block] = [cells[rows].sum(axis=0, dtype=np.int32) for rows in members]
    inside, size = counts[:, :-1]
    present, measured = counts[:, -1:]
    with np.errstate(invalid="ignore", divide="ignore"):
        share, other = inside / size, (present - inside) / (measured - size)
        statistic = _deviance(inside, size, present, measured)
    tested = (size > 0) & (size < measured)
    q = np.ones_like(share)
    q[tested] = benjamini_hochberg(chi_square_p(np.sqrt(statistic[tested]), 1))
    best = np.argsort(-np.where(share > other, statistic, 0).round(9), axis=1, kind="stable")[:, :most]
    group, marker = np.repeat(np.arange(len(labels)), best.shape[1]), best.ravel()
    values = (labels[group] + 1, task.markers.names[marker], *(each[group, marker] for each in (share, other, q)))
    table = pd.DataFrame(dict(zip(FEATURE_COLUMNS, values, strict=True)))
    return table[(table["share"] > table["share_other"]) & (table["q"] <= ALPHA)]


def _deviance(inside: Floats, size: Floats, present: Floats, total: Floats) -> Floats:
    """The G statistic of each 2 × 2 table, with Yates's correction so that rare markers are not overstated."""
    excess = inside - size * present / total
    excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    observed, expected = size * present / total + excess, size * present / total
    of_carriers = deviance(observed, expected, present, present)
    of_others = deviance(size - observed, size - expected, total - present, total - present)
    return np.maximum(np.nan_to_num(of_carriers + of_others), 0)


def distances(task: Task, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Some rows, and the distances between them in the cohort's standardised features, which all plugins share."""
    rows = np.sort(rng.permutation(len(task))[:MOST_COMPARED])
    others = task.with_features(task.values[:, :0], ()).take(rows)

    def products(some: slice) -> Floats:
        part = others.with_features(task.values[rows, some], task.columns[some])
        points = Encoder.fit(part).transform(part).astype(np.float32)
        return points @ points.T

    inner = sum(for_blocks(products, len(task.columns), len(rows), PRODUCT_CELLS), np.zeros((len(rows), len(rows))))
    return rows, np.sqrt(np.maximum(np.add.outer(inner.diagonal(), inner.diagonal()) - 2 * inner, 0))


def separation(distance: Floats, groups: Ints) -> tuple[dict[str, float], pd.Series]:
    """The mean silhouette and the Calinski-Harabasz score, and each group's silhouette by its number from 1."""
    kept = groups >= 0
    labels, group, sizes = np.unique(groups[kept], return_inverse=True, return_counts=True)
    distance, rows = distance[kept][:, kept], np.arange(len(group))
    if not 1 < len(labels) < len(group) or not distance.any():
        return {}, pd.Series(dtype=float)
    member = np.eye(len(labels))[group]
    silhouette = silhouettes(distance, group)
    # A set's sum of squares about its mean is its squared distances over twice its size.
    squared = distance**2 @ member
    within, total = (squared[rows, group] / sizes[group]).sum() / 2, squared.sum() / len(group) / 2
    ratio = (total - within) / max(within, 1e-12) * (len(group) - len(labels)) / (len(labels) - 1)
    scores = {"silhouette": float(silhouette.mean()), "calinski_harabasz": float(ratio)}
    return scores, pd.Series(np.bincount(group, silhouette) / sizes, labels + 1)


def sources(task: Task) -> Mapping[str, Strings]:
    """The ways in which the samples were gathered that differ between them."""
    found = {"panel": task.panel, "cohort": task.cohort, "batch": task.batch}
    return {name: values for name, values in found.items() if values is not None and (values != values[0]).any()}

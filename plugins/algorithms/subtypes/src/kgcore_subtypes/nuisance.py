"""Sex parts a cohort more cleanly than a disease does, and so can a batch. Neither is a subtype."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from kgcore import Floats, Task
from kgcore.reading import words

SEX = re.compile(r"\b(sex|gender|male|female)\b")
Y_GENES = {"RPS4Y1", "DDX3Y", "KDM5D", "EIF1AY"}
BATCH = re.compile(r"\b(batch|plate|flow ?cell|lane|platform|sequencer)(id|no|num|number)?\d*\b")
MOST_BATCHES = 30
TWO_LEVELS = 0.85
"""A gene tells sex if high or low explains this share of its variance. In a cohort of one sex it is about 0.64."""
AGREEING = 2
TOLD = 0.7
"""The share of a direction's variance that a column must explain. A disease that favours one sex is far below."""


def signs_of(task: Task) -> dict[str, Floats]:
    """Each column that tells sex or an undeclared batch → samples × its levels, as 0, 1 or NaN."""
    signs = _of_y_genes(task)
    for name, cells in _named_so(task).items():
        codes, levels = pd.factorize(cells, sort=True)
        if 1 < len(levels) <= MOST_BATCHES:
            signs[name] = np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(len(levels)))
    return dict(sorted(signs.items()))


def is_batch(name: str) -> bool:
    """Whether a column's name says how samples were processed."""
    return bool(BATCH.search(words(name)))


def _named_so(task: Task) -> dict[str, pd.Series]:
    """Among the clinical features, the covariates and the strata."""
    found = {}
    for column in task.columns:
        clinical = column.modality in ("clinical", "technical")
        if SEX.fullmatch(column.name.lower()) or (clinical and _is_nuisance(column.name)):
            found[column.name] = pd.Series(task.matrix([column.name])[:, 0])
    for frame in (task.covariates, task.strata_columns):
        if frame is not None:
            found |= {str(name): cells for name, cells in frame.items() if _is_nuisance(str(name))}
    return found


def _is_nuisance(name: str) -> bool:
    return is_batch(name) or bool(SEX.search(words(name)))


def _of_y_genes(task: Task) -> dict[str, Floats]:
    """Those with two levels, unless only one of several has. Among women one alone can follow some artefact."""
    genes = [column for column in task.columns if column.modality == "expression" and column.gene in Y_GENES]
    signs = {}
    for column in genes:
        values = pd.Series(task.matrix([column.name])[:, 0], dtype=float)
        if column.scale != "log" and values.min() >= 0:
            values = np.log1p(values)
        high = (values > values.mean()).astype(float).where(values.notna())
        if high.std() > 0 and values.corr(high) ** 2 >= TWO_LEVELS:
            signs[column.name] = high.to_numpy()[:, None]
    return signs if len(signs) >= min(len(genes), AGREEING) else {}


def without_signs(points: Floats, signs: dict[str, Floats]) -> tuple[Floats, list[str]]:
    """The axes of centred, whitened points that are left without the signs' directions, and who had one."""
    axes, told = np.eye(points.shape[1]), []
    for name, own in signs.items():
        if len(directions := _directions(points @ axes, own)):
            axes = axes @ np.linalg.svd(directions)[2][len(directions) :].T
            told.append(name)
    return axes, told


def _directions(points: Floats, signs: Floats) -> Floats:
    """Those along which one column's levels explain most of the points' variance: its canonical variates."""
    known = ~np.isnan(signs[:, 0])
    if not points.shape[1] or known.sum() <= 2 * (points.shape[1] + signs.shape[1]):
        return np.zeros((0, points.shape[1]))
    (own, scale), levels = np.linalg.qr(points[known] - points[known].mean(axis=0)), signs[known]
    levels = levels - levels.mean(axis=0)
    _, correlation, variates = np.linalg.svd(levels @ np.linalg.lstsq(levels, own)[0], full_matrices=False)
    return np.asarray(variates[correlation**2 > TOLD] @ np.linalg.pinv(scale).T)

"""Latent factors: a few scores for each patient that account for what varies together, in one modality or several."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kgcore import Context, Floats, Graph, InputError, Result, Task

from .assays import Assay, AssayParams, by_assay, fit_assays, one_each
from .calls import Calls, fit_calls
from .components import side_by_side, without_blanks
from .factor_model import FactorModel, fit_model

LISTED = 10
"""The loadings that are listed for each end of each factor, in each assay."""
PRESENT = 0.005
"""A factor is in an assay if it explains this share of its variance."""
NONE = "no features vary together beyond chance, so there are no factors."


class Params(AssayParams):
    """The columns, and the number of factors."""

    max_factors: int = Field(15, ge=1, le=45)
    """The most factors. Only those that stand above the noise are kept."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    """The factors, from the one that explains most, with every assay counting alike."""
    if not len(task):
        raise InputError("factors needs patients. Add a [[data]] table to the config.")
    rows = one_each(task, context.rng)
    fitted = task if len(rows) == len(task) else task.take(rows)
    assays = fit_assays(fitted, params)
    model = fit_model(assays, params.max_factors, context.rng) if assays else None
    if model is None or not model.loadings.shape[1]:
        return Result(vectors=np.zeros((len(task), 1)), metrics={"factors": 0}, notes=(NONE,))
    blocks, values = [assay for assay, _ in assays], side_by_side([own for _, own in assays])
    scores, parts = model.scores(values), zip(assays, by_assay(model.loadings, blocks), strict=True)
    shares = np.array([_explained(own, scores, loadings) for (_, own), loadings in parts])
    order = np.argsort(-shares.sum(axis=0).round(6), kind="stable")
    loadings = model.loadings[:, order]
    loadings *= np.sign((loadings**3).sum(axis=0))
    model = FactorModel(loadings, model.precision)
    state: dict[str, Any] = {"assays": list(map(vars, blocks)), "model": vars(model)}
    if calls := fit_calls(model, blocks, fitted, values):
        state["calls"] = vars(calls)
    placed = _placed(state, task, values) if fitted is task else apply(state, task, context)
    return Result(
        vectors=placed.vectors,
        patients=placed.patients,
        metrics={"factors": len(order)},
        tables=_tables(blocks, loadings, shares[:, order]),
        state=state,
    )


def apply(state: Mapping[str, Any], task: Task, context: Context) -> Result:
    """New patients' scores, from whichever features they have. With none, a vector is zero and the columns blank."""
    if not state:
        return Result(vectors=np.zeros((len(task), 1)))
    return _placed(state, task, side_by_side([Assay(**assay).standardised(task) for assay in state["assays"]]))


def _placed(state: Mapping[str, Any], task: Task, values: Floats) -> Result:
    model, assays = FactorModel(**state["model"]), [Assay(**assay) for assay in state["assays"]]
    scores = Calls(**state["calls"]).scores(model, assays, task, values) if "calls" in state else model.scores(values)
    shown = pd.DataFrame(scores.round(4), columns=[str(k + 1) for k in range(scores.shape[1])])
    shown.loc[np.isnan(values).all(axis=1)] = np.nan
    return Result(vectors=scores, patients=shown)


def _explained(values: Floats, scores: Floats, loadings: Floats) -> Floats:
    """The share of an assay's sum of squares that each factor takes away by itself."""
    filled, scores = without_blanks(values), scores.astype(np.float32)
    gained = 2 * loadings * (filled.T @ scores) - loadings**2 * (~np.isnan(values).T @ scores**2)
    return np.asarray(gained.sum(axis=0).clip(0) / max(np.einsum("ij,ij->i", filled, filled).sum(), 1e-12))


def _tables(assays: Sequence[Assay], loadings: Floats, shares: Floats) -> dict[str, pd.DataFrame]:
    variance, listed = [], []
    parts = by_assay(loadings, assays)
    for k in range(loadings.shape[1]):
        for assay, own, share in zip(assays, parts, shares[:, k], strict=True):
            variance.append((k + 1, assay.name, share))
            if share >= min(PRESENT, shares[:, k].max()):
                falling = np.argsort(-own[:, k].round(4), kind="stable")
                top = falling if len(falling) <= 2 * LISTED else np.r_[falling[:LISTED], falling[-LISTED:]]
                listed += [(k + 1, assay.name, str(assay.features[j]), own[j, k]) for j in top]
    return {
        "variance": pd.DataFrame(variance, columns=["factor", "modality", "variance_explained"]).round(4),
        "loadings": pd.DataFrame(listed, columns=["factor", "modality", "feature", "loading"]).round(4),
    }

"""PRESSnet's signed PageRank: PPR(good outcome) − PPR(bad outcome). A positive score goes with a good outcome."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from kgcore import (
    Context,
    Draw,
    Floats,
    Graph,
    InputError,
    Ints,
    Markers,
    Result,
    Settings,
    Signature,
    Task,
    patient_nodes,
)
from kgcore.stats import personalised_pagerank

from .risk import Risk, two_means

INNER_FOLDS = 5
BATCH_CELLS = 4_000_000
"""The most nodes × draws that are solved at once, which bounds the memory."""


class Params(Settings):
    """The walk, and how much it proposes."""

    damping: float = Field(0.85, gt=0, le=0.999)
    """The chance that a walk goes on at each step."""
    seeds: Literal["residuals", "outcome-nodes"] = "residuals"
    """Where walks start. `residuals`: at patients, by observed less expected, given strata, batches and covariates.
    `outcome-nodes`: at the graph's outcome and duration nodes, as in the paper. With no table, always these."""
    top: int = Field(10, ge=0, le=500)
    """How many markers of good outcome, and of bad, are proposed alone and in pairs."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    """Node scores and, given patients with outcomes, their predictions and proposed signatures."""
    if (graph.beside_block().weight < 0).any():
        raise InputError("pagerank cannot walk along edges of negative weight. Give the graph positive weights.")
    own = graph.index.get_indexer(patient_nodes(task.samples))
    rows = np.flatnonzero(own >= 0)
    if task.outcome is None or not len(rows):
        return Result(scores=_walk(graph, task, params, [Draw(rows)])[0].dropna())
    # A patient's own outcome is in the scores of their markers. So the cut-off and the probabilities are set on risks
    # from walks without that patient, which are more columns of the same product.
    patients, patient = np.unique(task.patients, return_inverse=True)
    fold = context.rng.permutation(len(patients))[patient] % INNER_FOLDS
    draws = [Draw(np.arange(len(task))), *(Draw(np.flatnonzero(fold != k)) for k in range(INNER_FOLDS))]
    scores = _walk(graph, task, params, draws)
    risk, held_out = Risk.fit(task, scores, fold)
    return Result(
        scores=scores[0].dropna(),
        predictions=risk.predict(task),
        held_out=held_out,
        cutoff=two_means(held_out),
        signatures=_proposals(scores[0], task.markers, params.top),
        state=vars(risk),
    )


def apply(state: Mapping[str, Any], task: Task, context: Context) -> Result:
    """New patients' predictions, from their markers alone."""
    return Result(predictions=Risk.saved(state).predict(task)) if state else Result()


def run_batch(graph: Graph, task: Task, params: Params, context: Context, draws: Sequence[Draw]) -> list[Result] | None:
    """A bootstrap is a count of copies of each patient, and a permutation another set of seeds.

    A node that takes no part in a draw stays, as NaN, so that all the draws share one index.
    """
    patient = graph.node_types == "patient"
    if params.seeds != "residuals" or task.outcome is None or not patient.any():
        return None
    if graph.joins("patient"):  # who is whose neighbour depends on the draw
        return None
    return [Result(scores=column) for _, column in _walk(graph, task, params, draws).items()]


def _walk(graph: Graph, task: Task, params: Params, draws: Sequence[Draw]) -> pd.DataFrame:
    """Nodes × draws, with NaN for a node that takes no part."""
    own = graph.index.get_indexer(patient_nodes(task.samples))
    by_residuals = params.seeds == "residuals" and task.outcome is not None and (own >= 0).any()
    seeds, copies = np.zeros((len(graph.nodes), len(draws))), np.ones((len(graph.nodes), len(draws)))
    if by_residuals:
        copies[graph.of_type("outcome")] = 0
    else:
        seeds += _outcome_seeds(graph)[:, None]
    strata = task.blocks
    for k, draw in enumerate(draws):
        count = np.bincount(draw.rows, minlength=len(task))
        copies[own[own >= 0], k] = count[own >= 0]
        if by_residuals and len(draw.rows):
            total = np.bincount(draw.rows, _patient_seeds(task, strata, draw), len(task))
            seeds[own[own >= 0], k] = (total / np.maximum(count, 1))[own >= 0]
    leading_patients = int(np.argmin(np.append(graph.node_types == "patient", False)))
    plain = graph.joins("patient") or len(graph.block) != leading_patients
    adjacency, block = (graph.adjacency, None) if plain else (graph.beside_block().adjacency, graph.block)
    scores, width = np.empty(seeds.shape), max(1, BATCH_CELLS // max(len(seeds), 1))
    for start in range(0, len(draws), width):
        some = slice(start, start + width)
        scores[:, some] = personalised_pagerank(
            adjacency, seeds[:, some], params.damping, copies[:, some], leading_patients, block
        )
    return pd.DataFrame(np.where(copies > 0, scores, np.nan), graph.index)


def _patient_seeds(task: Task, strata: Ints, draw: Draw) -> Floats:
    """Residuals, scaled so that the good ones add up to 1 and the bad ones to −1."""
    assert task.outcome is not None
    covariates = None if task.covariates is None else task.covariates.iloc[draw.rows]
    outcome = task.outcome.take(draw.rows if draw.outcome_rows is None else draw.outcome_rows)
    residuals = outcome.residuals(strata[draw.rows], covariates)
    good = -residuals if outcome.higher_is_worse else residuals
    total = np.abs(good).sum() / 2
    return good / total if total > 1e-9 else np.zeros(len(good))


def _outcome_seeds(graph: Graph) -> Floats:
    outcome = graph.node_types == "outcome"
    good, bad = (outcome & np.char.startswith(graph.nodes, side) for side in ("outcome:good", "outcome:bad"))
    if not (good.any() and bad.any()):
        raise InputError(
            "pagerank needs an outcome: add [outcome] to the config and leave [graph] supervised on, "
            "or name your own graph's outcome nodes with [graph] good and bad."
        )
    return np.asarray(good / good.sum() - bad / bad.sum())


def _proposals(scores: pd.Series, markers: Markers | None, top: int) -> tuple[Signature, ...]:
    """The markers at each end of the ranking, then their pairs within each end."""
    if markers is None:
        return ()
    score = scores.reindex(markers.index).fillna(0).to_numpy().round(12)
    found: list[Ints] = []
    for sign in (1, -1):
        best = np.lexsort((markers.names, -sign * score))[: min(top, int((sign * score > 0).sum()))]
        pairs = (np.array([a, b]) for a, b in combinations(best, 2) if markers.features[a] != markers.features[b])
        found += [*best[:, None], *pairs]
    found.sort(key=lambda parts: (len(parts), -abs(score[parts].sum())))
    return tuple(Signature(markers.take(parts)) for parts in found)

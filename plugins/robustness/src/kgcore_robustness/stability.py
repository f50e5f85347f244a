"""How any plugin's node scores, groups and selected features hold up when it is refitted on other draws."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kgcore import Evidence, Refit, Settings, Study

from .group_stability import agreement
from .score_stability import permutation_test, spread

RECURS = 0.85
"""The mean Jaccard index with its match in the draws from which one group is highly stable (Hennig 2007). A lower bar
would pass the largest part of any noise."""
MOST_CELLS, FEWEST_DRAWS = 15_000_000, 10
"""By default groups are drawn again until so many cells have been refitted, but at least so often. Ten draws give their
mean agreement to about 0.03."""


class Params(Settings):
    """The tests of node scores."""

    permutations: int | None = Field(None, ge=0, le=100_000)
    """Shuffles behind node scores' p-values. By default as many as `[robustness]` bootstrap, and more, up to its
    permutations, where a node needs them to be significant."""
    min_ratio: float = Field(2.0, ge=0)
    """The variance filter: a score is `stable` if its bootstrap mean is so many standard deviations from zero."""


def run(study: Study, params: Params) -> Evidence:
    """Each chain's figures, for whichever of the three it gives."""
    parts = [
        assess(study, name, params) for name in study.results for assess in (_of_scores, _of_groups, _of_selection)
    ]
    metrics: dict[str, dict[str, Any]] = {}
    for part in parts:
        for name, own in part.metrics.items():
            metrics.setdefault(name, {}).update(own)
    patients = [part.patients for part in parts if part.patients is not None]
    nodes = [part.nodes for part in parts if part.nodes is not None]
    return Evidence(
        metrics=metrics,
        patients=pd.concat(patients, axis=1) if patients else None,
        nodes=pd.concat(nodes, axis=1) if nodes else None,
        tables={name: table for part in parts for name, table in part.tables.items()},
        notes=tuple(note for part in parts for note in part.notes),
    )


def _subsampled(study: Study, name: str, field: str) -> list[Refit]:
    """Repeated patients are each other's nearest neighbours and inflate tests, which distorts groups and selections."""
    robustness, count = study.config.robustness, None
    if field == "groups" and "bootstrap" not in robustness.model_fields_set:
        count = min(robustness.bootstrap, max(MOST_CELLS // max(study.task.values.size, 1), FEWEST_DRAWS))
    return study.resampled(name, field, "bootstrap" if robustness.resampler else "subsample", count)


def _of_groups(study: Study, name: str, params: Params) -> Evidence:
    result, found = study.results[name], Evidence()
    groups = np.zeros(0, int) if result.groups is None else result.groups.to_numpy()
    if groups.max(initial=-1) >= 0 and np.ptp(groups):
        found = _own_draws(study, name) or _redrawn(study, name)
    if result.patients is not None and "confidence" in result.patients:
        return replace(found, patients=None)
    if "confidence" in result.tables:  # an ensemble measures its own
        own = result.tables["confidence"]["confidence"].to_numpy()
        return replace(found, patients=pd.DataFrame({f"{name}_confidence": own}))
    return found


def _own_draws(study: Study, name: str) -> Evidence | None:
    """A method that drew patients to choose its groups need not be refitted, unless a step before it could vary too."""
    index = study.results[name].metrics.get("draw_agreement")
    if index is None or len(study.chains[name].active) > 1 or "bootstrap" in study.config.robustness.model_fields_set:
        return None
    return Evidence(metrics={name: {"stability": index}})


def _redrawn(study: Study, name: str) -> Evidence:
    if not (refits := _subsampled(study, name, "groups")):
        return Evidence()
    ari, confidence, overlap = agreement(study.task, study.results[name], refits)
    metrics = {"stability": ari.mean(), "stability_sd": ari.std(), "stability_draws": len(ari)}
    by_group = pd.Series(overlap).groupby(np.asarray(study.results[name].groups) + 1).mean().drop(0, errors="ignore")
    return Evidence(
        metrics={name: metrics | {"stable_groups": by_group.index[by_group >= RECURS].tolist()}},
        patients=pd.DataFrame({f"{name}_confidence": confidence}),
        tables={f"{name}.stability": pd.DataFrame({"group": by_group.index, "jaccard": by_group.to_numpy().round(3)})},
    )


def _of_selection(study: Study, name: str, params: Params) -> Evidence:
    selected = study.results[name].selected
    if selected is None:
        return Evidence()
    drawn = [refit.fitted.selected or () for refit in _subsampled(study, name, "selected")]
    if not drawn:
        return Evidence()
    jaccard = [len(set(selected) & set(each)) / (len({*selected, *each}) or 1) for each in drawn]
    return Evidence(
        metrics={name: {"selection_stability": np.mean(jaccard)}},
        tables={f"{name}.selection": _frequencies(selected, drawn)},
    )


def _of_scores(study: Study, name: str, params: Params) -> Evidence:
    """Patient and outcome nodes are left out: their scores are where the outcome was put in."""
    scores, graph = study.results[name].scores, study.results[name].graph
    if scores is None:
        return Evidence()
    if graph is not None:
        scores = scores.drop(graph.index[np.isin(graph.node_types, ["patient", "outcome"])], errors="ignore")
    scores = scores.dropna()
    tests, notes = _shuffled(study, name, scores, params)
    tables = [] if tests is None else [tests]
    refits = study.resampled(name, "scores")
    if len(refits) > 1:
        steady = spread(scores, refits, params.min_ratio)
        if study.supervised(name):  # the most extreme scores of pure noise are as steady under bootstraps as true ones
            significant = [] if tests is None else tests.index[tests["p_adjusted"] <= study.budget.claim_level]
            steady["stable"] &= steady.index.isin(significant)
        tables.insert(0, steady)
    return Evidence(nodes=pd.concat(tables, axis=1).add_prefix(f"{name}_") if tables else None, notes=notes)


def _shuffled(
    study: Study, name: str, scores: pd.Series, params: Params
) -> tuple[pd.DataFrame | None, tuple[str, ...]]:
    """The nodes' p-values, if there is a null to draw from, and a note if they rest on too few shuffles.

    Reaching this claim's share of the 5% can take hundreds of shuffles. They are run only once a node has beaten all of
    the first few. Stopping early leaves p-values above that share, so it adds no false call (Besag and Clifford 1991).
    """
    robustness = study.config.robustness
    if not (robustness.permuter or (study.task.outcome is not None and study.supervised(name))):
        return None, ()
    needed = math.ceil(round(1 / study.budget.claim_level, 6))
    counts = _counts(study, needed) if params.permutations is None else [params.permutations]
    for count in counts:
        refits = study.resampled(name, "scores", "permutation", count)
        if not refits:
            return None, ()
        tests = permutation_test(scores, refits)
        smallest = 1 / (1 + len(refits))
        if smallest <= study.budget.claim_level or not (tests["p_adjusted"] <= smallest).any():
            return tests, ()
    advice = f"Set [plugin.stability] permutations = {needed} or more"
    if len(refits) < count:
        advice += ", and set [robustness] bootstrap, without which a costly plugin gets few draws"
    return tests, (f"{name}: {len(refits)} shuffles are too few for any node to be significant. {advice}.",)


def _counts(study: Study, needed: int) -> list[int]:
    """The numbers of shuffles to try in turn. Where those that are needed are not twice as many, they come at once."""
    robustness = study.config.robustness
    few = min(robustness.bootstrap, robustness.permutations)
    many = max(few, min(needed, robustness.permutations))
    return [many] if many <= 2 * few else [few, many]


def _frequencies(selected: tuple[str, ...], drawn: list[tuple[str, ...]]) -> pd.DataFrame:
    counts = pd.Series([feature for each in drawn for feature in each], dtype=object).value_counts()
    features = sorted({*selected, *counts.index}, key=lambda feature: (-counts.get(feature, 0), feature))
    frequency = counts.reindex(features, fill_value=0).to_numpy() / len(drawn)
    return pd.DataFrame({"feature": features, "frequency": frequency, "selected": np.isin(features, selected)})

"""What needs doing once and not in every draw: pathways for factors and subtypes, and subtypes in a second cohort."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import kgcore
from kgcore import Config, Evidence, Floats, Ints, Markers, Settings, Step, Strings, Study, Task, implementation
from kgcore.stats import adjusted_rand, contingency, jaccard

from .assays import Assay
from .factor_model import FactorModel
from .grouping import FEWEST_MEMBERS
from .rule import marks_of
from .space import FEWEST_PATIENTS
from .subtypes import TOO_FEW

MOST_IN_SET, SHARE_IN_SET = 100, 0.1
"""A pathway is sought among so many leading features, or this share of all if that is fewer."""
FOUND_AGAIN = 0.6
"""The Jaccard index with a group of the second cohort from which a subtype is a pattern there (Hennig 2007)."""


def run(study: Study, params: Settings) -> Evidence:
    """The pathway that each end of a factor, and each subtype's raised features, overlap most."""
    tables = {}
    for name, state in _states(study, "factors"):
        features, loadings = _features(state), FactorModel(**state["model"]).loadings
        ends = {"high": loadings.T, "low": -loadings.T}
        table = pd.MultiIndex.from_product([list(ends), range(1, loadings.shape[1] + 1)], names=["end", "factor"])
        leading = [features[np.argsort(-own, kind="stable")[: _size(features)]] for own in np.vstack([*ends.values()])]
        tables[f"{name}.pathways"] = table.to_frame(index=False).assign(pathway=_pathways(leading, study.task))
    for name, state in _states(study, "subtypes"):
        task, groups = study.fit(name).task, np.asarray(study.results[name].groups)
        assays = [Assay(**each) for each in state["assays"]]
        marks = marks_of([(each, each.standardised(task)) for each in assays], groups, _size(_features(state)), True)
        leading = [own["feature"].to_numpy(str) for _, own in marks.groupby("group")]
        table = pd.DataFrame({"group": np.arange(len(leading)) + 1, "pathway": _pathways(leading, study.task)})
        tables[f"{name}.pathways"] = table
    return Evidence(tables={name: table for name, table in tables.items() if table["pathway"].any()})


def validate(study: Study, params: Settings) -> Evidence:
    """A subtype exists in the second cohort if grouping that cohort afresh, by itself, finds it again."""
    metrics, tables, notes = {}, {}, []
    for name, state in _states(study, "subtypes"):
        groups = np.asarray(study.results[name].groups)
        table = pd.DataFrame({"group": np.arange(len(state["names"])) + 1, "name": state["names"]})
        table["n"] = np.bincount(groups[groups >= 0], minlength=len(table))
        task = study.task.select(_features(state).tolist())
        if (groups >= 0).any() and not task.columns:  # they were made from an earlier step's vectors
            continue
        if why := _not_sought(task, groups):
            metrics[name] = {"sought": False, "reason": why}
            continue
        table["overlap"], found = _found_again(task.take(groups >= 0), groups[groups >= 0], table, study.config.seed)
        table["exists"] = table["overlap"] >= FOUND_AGAIN
        metrics[name] = found | {"subtypes": len(table), "subtypes_found_again": int(table["exists"].sum())}
        tables[f"{name}.existence"] = table
        why = f", since {found['reason']}" if "reason" in found else ""
        notes.append(f"{name}: {table['exists'].sum()} of {len(table)} subtypes are found again in this cohort{why}.")
    return Evidence(metrics=metrics, tables=tables, notes=tuple(notes))


def _not_sought(task: Task, groups: Ints) -> str:
    """Why the cohort cannot say whether the subtypes exist, if it cannot."""
    if len(set(task.patients[groups >= 0])) >= FEWEST_PATIENTS:
        return ""
    if len(set(task.patients)) < FEWEST_PATIENTS:
        return TOO_FEW
    return "these patients lack the features that part the subtypes"


def _found_again(task: Task, placed: Ints, table: pd.DataFrame, seed: int) -> tuple[Floats, dict[str, Any]]:
    """Each subtype's Jaccard index with the nearest of the cohort's own groups, and the metrics.

    The cohort is cut into as many groups as it has subtypes. It also chooses its own number, since a subtype that is
    rare in it, or that it parts further, should not hide the others.
    """
    sizes, overlap = table["n"].to_numpy(), np.zeros(len(table))
    if (k := int(np.count_nonzero(sizes >= FEWEST_MEMBERS))) < 2:
        return overlap, {"reason": f"fewer than two of them are given {FEWEST_MEMBERS} of its patients"}
    modalities = sorted({column.modality for column in task.columns})
    task, found = replace(task, markers=Markers.of([])), []
    for step in (Step(use="subtypes", k=k, modalities=modalities), Step(use="subtypes", modalities=modalities)):
        own = kgcore.fit(step, task, config=Config(seed=seed)).result
        if own.metrics["subtypes"] and own.metrics["beyond_one_cloud"]:
            crossed = contingency(placed, np.asarray(own.groups))
            overlap[sizes > 0] = np.maximum(overlap[sizes > 0], jaccard(crossed).max(axis=1))
            found.append(adjusted_rand(crossed))
    metrics = {"agreement": max(found)} if found else {"reason": own.metrics["reason"]}
    return np.where(sizes >= FEWEST_MEMBERS, overlap, 0).round(3), metrics


def _states(study: Study, plugin: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """The chains that end in one of this package's plugins and found something, with what it kept."""
    for name in study.results:
        steps = study.fit(name).model.steps
        if steps and steps[-1].use == f"kgcore-subtypes:{plugin}" and steps[-1].state:
            yield name, steps[-1].state


def _features(state: Mapping[str, Any]) -> Strings:
    return np.concatenate([assay["features"] for assay in state["assays"]])


def _size(features: Strings) -> int:
    return max(min(MOST_IN_SET, int(SHARE_IN_SET * len(features))), 1)


def _pathways(sets: list[Strings], task: Task) -> list[str]:
    """Among the genes that the cohort has measurements of."""
    task = task.select(column.name for column in task.columns if column.gene and column.kind == "numeric")
    if not task.columns:
        return [""] * len(sets)
    members = [np.flatnonzero(task.names.isin(each.tolist())) for each in sets]
    return list(implementation("module", "family").pathways_of(members, task))

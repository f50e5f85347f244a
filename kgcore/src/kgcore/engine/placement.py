"""Samples' groups, vectors and predictions from nodes', and new patients' where a step has no `apply`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..contracts.arrays import Floats, Ints, times
from ..contracts.encoder import Encoder
from ..contracts.graph import patient_nodes
from ..contracts.likelihood import Link
from ..contracts.markers import Markers
from ..contracts.outcome import Outcome
from ..contracts.result import Result
from ..contracts.task import Task
from ..stats import by_size

Rules = dict[str, dict[str, Any]]
"""Result field → the arrays that give it for a new patient."""


def derive(result: Result, task: Task, applies: bool) -> tuple[Result, Rules]:
    """Complete a step's result for its training samples, and freeze the rules that do the same for others."""
    rules: Rules = {}
    given: dict[str, Any] = {}
    if not len(task):
        return result, rules
    own = pd.Index(patient_nodes(task.samples), dtype=object)
    if result.vectors is None and result.embedding is not None:
        if anchors := _anchors(result.embedding, task.markers, task) or _gene_anchors(result.embedding, task):
            rules["vectors"] = anchors
            given["vectors"] = _mean(anchors, task)
        elif own.isin(result.embedding.index).any():
            given["vectors"] = result.embedding.reindex(own).fillna(0).to_numpy(float)
            rules["vectors"] = _linear_map(task, given["vectors"])
    elif result.vectors is not None and not applies:
        rules["vectors"] = _linear_map(task, result.vectors.to_numpy(float))
    if result.groups is None and result.communities is not None and own.isin(result.communities.index).any():
        communities = result.communities.reindex(own)
        given["groups"] = by_size(pd.factorize(communities.where(communities != -1))[0])
        rules["groups"] = _centres(task, given["groups"])
    elif result.groups is not None and not applies:
        rules["groups"] = _centres(task, result.groups.to_numpy())
    unpredicted = result.scores if result.predictions is None and task.outcome is not None else None
    scored = {} if unpredicted is None else _anchors(unpredicted.dropna().to_frame(), task.markers, task)
    if scored and task.outcome is not None:
        score = _mean(scored, task)[:, 0]
        rules["predictions"] = {**scored, **_link(score, task.outcome)}
        given["predictions"] = _predict(rules["predictions"], score)
    return replace(result, **given), rules


def place(result: Result, task: Task, rules: Mapping[str, Mapping[str, Any]]) -> Result:
    """Fill in, for new patients, what the step's own `apply` did not give."""
    given: dict[str, Any] = {}
    if (rule := rules.get("vectors")) and result.vectors is None:
        linear = "encoder" in rule
        given["vectors"] = rule["encoder"].transform(task) @ rule["map"] + rule["mean"] if linear else _mean(rule, task)
    if (rule := rules.get("groups")) and result.groups is None:
        values, measured = _profile(rule["space"], task)
        centres = rule["centres"].T
        along = times(values, centres) if values.dtype == bool else values @ centres
        distance = times(measured, centres**2) - 2 * along
        given["groups"] = rule["groups"][distance.round(9).argmin(axis=1)]
    if (rule := rules.get("predictions")) and result.predictions is None:
        given["predictions"] = _predict(rule, _mean(rule, task)[:, 0])
    return replace(result, **given)


def _anchors(by_node: pd.DataFrame, markers: Markers | None, task: Task) -> dict[str, Any]:
    """The markers that are nodes, with their values."""
    if markers is None or not (kept := markers.index.isin(by_node.index)).any():
        return {}
    anchors = {"markers": markers.take(kept), "values": by_node.loc[markers.index[kept]].to_numpy(float)}
    known = pd.DataFrame(_mean({**anchors, "typical": np.nan}, task))
    return {**anchors, "typical": known.mean().fillna(0).to_numpy()}


def _gene_anchors(by_node: pd.DataFrame, task: Task) -> dict[str, Any]:
    """On a gene network, a patient's markers are their mutated genes."""
    mutated = {c.gene: (c.gene, c.name, 0.5, np.inf) for c in task.columns if c.modality == "mutation" and c.gene}
    return _anchors(by_node, Markers.of(mutated.values()), task)


def _mean(anchors: Mapping[str, Any], task: Task) -> Floats:
    """The mean over each patient's markers; zero if they have none, and the training mean if none was measured."""
    present, measured = anchors["markers"].evaluate(task)
    mean = sparse.csr_array(present) @ anchors["values"] / np.maximum(present.sum(axis=1, keepdims=True), 1)
    return np.where(measured.any(axis=1, keepdims=True), mean, anchors["typical"])


def _linear_map(task: Task, vectors: Floats) -> dict[str, Any]:
    """A ridge regression from features to vectors, for graphs that have no marker or gene nodes."""
    encoder = Encoder.fit(task)
    left, singular, right = np.linalg.svd(encoder.transform(task), full_matrices=False)
    shrunk = singular / (singular**2 + 1.0)
    return {"encoder": encoder, "map": (right.T * shrunk) @ (left.T @ vectors), "mean": vectors.mean(axis=0)}


def _profile(space: Markers | Encoder, task: Task) -> tuple[Any, Any]:
    """Samples as coordinates, and which coordinates were measured."""
    if isinstance(space, Markers):
        return space.evaluate(task)
    return space.transform(task), ~np.isnan(task.matrix(space.features))


def _centres(task: Task, groups: Ints) -> dict[str, Any]:
    space = task.markers or Encoder.fit(task)
    values, measured = _profile(space, task)
    labels = np.unique(groups[groups >= 0]) if (groups >= 0).any() else np.array([-1])
    overall = values.sum(axis=0) / np.maximum(measured.sum(axis=0), 1)
    centres = np.empty((len(labels), values.shape[1]))
    for i, label in enumerate(labels):
        count = measured[groups == label].sum(axis=0)
        centres[i] = np.where(count > 0, values[groups == label].sum(axis=0) / np.maximum(count, 1), overall)
    return {"space": space, "centres": centres, "groups": labels}


def _link(score: Floats, outcome: Outcome) -> dict[str, Any]:
    """A score has no direction or scale of its own, so both are learnt from the training outcomes."""
    spread, likelihood = float(score.std()) or 1.0, outcome.likelihood()
    residuals, curvature = likelihood.derivatives(np.full(len(score), likelihood.intercept))
    covariance = float((score - score.mean()) @ residuals) / spread
    # One Newton step, which stays finite.
    slope = np.sign(covariance) if likelihood.link.relative else covariance / curvature.sum()
    return {
        "centre": float(score.mean()),
        "slope": float(slope) / spread,
        "intercept": likelihood.intercept,
        "link": likelihood.link,
    }


def _predict(rule: Mapping[str, Any], score: Floats) -> Floats:
    link: Link = rule["link"]
    return link.prediction(rule["slope"] * (score - rule["centre"]) + rule["intercept"])

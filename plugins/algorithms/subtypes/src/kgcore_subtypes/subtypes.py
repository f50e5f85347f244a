"""Subtypes: the finest stable groups in a cohort's latent structure, or the plain answer that it has none."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kgcore import Context, Floats, Graph, Ints, Result, Task
from kgcore.reading import listed
from kgcore.stats import STABLE, adjusted_rand, at_most, contingency, cramers_v

from .assays import Assay, AssayParams, fit_assays, one_each
from .components import MOST_COMPONENTS, side_by_side
from .consensus import DRAWN_SHARE
from .factor_model import FactorModel
from .grouping import UNSTABLE, Centres, Grouping, group
from .nuisance import is_batch, signs_of
from .rule import marks_of, names_of, rule_of
from .space import FEWEST_PATIENTS, Space

LEAST_KNOWN = 0.5
"""A patient is placed only by features that tell this share of what parts the groups."""
LEAST_OWN = 0.01
"""The variance that each factor is taken to have by itself, so that exact copies can be told apart."""
FOLLOWS = 0.7
"""The Cramér's V with a batch, cohort, panel or share of blanks from which groups are no more than that."""
BLANK_STEPS = 5
TAKEN_UP = 1 / 3
"""The share of the factors that single patients may have to themselves."""
REFITS, SMALL = 6, 60
"""In a cohort of fewer patients, or of calls alone, a factor can hang on a few of them. It is refitted so often."""
TOO_FEW = f"it takes {FEWEST_PATIENTS} patients to look for subtypes"
NO_FACTORS = "no features vary together enough to part patients"


class Params(AssayParams):
    """The columns, the number of subtypes and the size of their rule."""

    k: int | None = Field(None, ge=2, le=50)
    """Cut the cohort into so many groups, whether or not they are stable. By default the data decide."""
    max_k: int = Field(10, ge=2, le=50)
    """The most groups that are tried."""
    marks: int = Field(10, ge=1, le=500)
    """The features that each subtype adds to the rule."""


def run(graph: Graph, task: Task, params: Params, context: Context) -> Result:
    """Subtypes are numbered from the largest. Where there are none, no patient has a group."""
    rows = one_each(task, context.rng)
    if len(rows) < FEWEST_PATIENTS:
        return _unplaced(task).then(Result(metrics={"sought": False, "reason": TOO_FEW})) if len(task) else Result()
    fitted, assays, space = _without_strays(task if len(rows) == len(task) else task.take(rows), params, context.rng)
    if space is None or not space.white.shape[1]:
        ignored = space.ignored if space else []
        return _none(task, f"the only factors follow {listed(ignored)}" if ignored else NO_FACTORS, space)
    grouping = group(space, params.k, params.max_k, context.rng)
    if grouping.centres is None:
        return _none(task, grouping.reason, space, grouping)
    assays = [(assay, dict(assays)[assay]) for assay in space.assays]
    values = side_by_side([own for _, own in assays])
    model, centres = _across_assays(space, grouping.centres)
    chances = _chances(model, centres, values)
    order = _by_size(_likeliest(chances))
    if len(order) < 2:
        return _none(task, "all patients fall in one group", space, grouping)
    centres, groups = centres.take(order), _likeliest(chances[:, order])
    if not space.measured or (len(fitted) < SMALL and not grouping.metrics["separated"]):
        agreement = _refitted(fitted, groups, params, context.rng)
        grouping = replace(grouping, metrics=grouping.metrics | {"draw_agreement": agreement})
        if agreement < STABLE and not params.k:
            return _none(task, UNSTABLE, space, grouping)
    if not params.k and (source := _followed(groups, fitted, assays)):
        return _none(task, f"the only groups follow {source}", space, grouping)
    marks = marks_of(assays, groups, params.marks)
    (rule, agreement), names = rule_of(space.assays, marks, fitted, groups), names_of(marks)
    state: dict[str, Any] = {
        "assays": list(map(vars, space.assays)),
        "model": vars(model),
        "centres": vars(centres),
    }
    state["names"] = names
    placed = _placed(chances[:, order], names) if fitted is task else apply(state, task, context)
    metrics = {"subtypes": len(names), "modalities": [assay.name for assay in space.assays]}
    return replace(
        placed,
        metrics=grouping.metrics | metrics | {"rule_features": len(rule), "rule_agreement": agreement},
        tables=_tables(placed, names, marks, grouping)
        | {"rule": rule}
        | _map(fitted, groups, model.scores(values), centres),
        notes=_notes(space, cut=not grouping.metrics["beyond_one_cloud"]),
        state=state,
    )


def apply(state: Mapping[str, Any], task: Task, context: Context) -> Result:
    """New patients' subtypes, each from their own values alone. The rule's features are enough."""
    if not state:
        return _unplaced(task)
    values = side_by_side([Assay(**assay).standardised(task) for assay in state["assays"]])
    return _placed(_chances(FactorModel(**state["model"]), Centres(**state["centres"]), values), state["names"])


def _across_assays(space: Space, centres: Centres) -> tuple[FactorModel, Centres]:
    """The same model and groups, on independent factors.

    Two assays can each keep their own copy of one factor. Either is then enough to place a patient.
    """
    if len(space.assays) < 2:
        return space.model, centres
    correlation = np.atleast_2d(np.corrcoef(space.complete, rowvar=False))
    root = np.linalg.cholesky(correlation + LEAST_OWN * np.eye(len(correlation)))
    centres = replace(centres, origin=np.linalg.solve(root, centres.origin), axes=root.T @ centres.axes)
    return FactorModel(space.model.loadings @ root, space.model.precision), centres


def _placed(chances: Floats, names: Sequence[str]) -> Result:
    groups = _likeliest(chances)
    columns = {"name": np.array([*names, None], object)[groups], "confidence": chances.max(axis=1).round(3)}
    return Result(groups=groups, patients=pd.DataFrame(columns))


def _chances(model: FactorModel, centres: Centres, values: Floats) -> Floats:
    """Samples × groups; NaN for a sample whose features say too little."""
    known = model.known(values, centres.contrasts)
    return np.where(known[:, None] >= LEAST_KNOWN, centres.chances(model.scores(values), known), np.nan)


def _likeliest(chances: Floats) -> Ints:
    return np.where(np.isnan(chances[:, 0]), -1, chances.argmax(axis=1))


def _by_size(groups: Ints) -> Ints:
    """The groups that have anyone, the largest first."""
    sizes = np.bincount(groups[groups >= 0])
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]


def _unplaced(task: Task) -> Result:
    return Result(groups=np.full(len(task), -1), patients=pd.DataFrame({"confidence": np.full(len(task), np.nan)}))


def _none(task: Task, reason: str, space: Space | None, grouping: Grouping | None = None) -> Result:
    grouping = grouping or Grouping(None, {})
    metrics = {key: value for key, value in grouping.metrics.items() if key != "draw_agreement"}
    tables = {} if grouping.choice is None else {"choice_of_k": grouping.choice}
    found = Result(metrics=metrics | {"subtypes": 0, "reason": reason}, tables=tables, notes=_notes(space))
    return _unplaced(task).then(found)


def _without_strays(
    task: Task, params: Params, rng: np.random.Generator
) -> tuple[Task, list[tuple[Assay, Floats]], Space | None]:
    """The space of the patients, found again if those who are like no others would mislead."""
    for last in (False, False, True):
        assays = fit_assays(task, params, beyond_burden=True, unlinked=True)
        space = Space.fit(assays, signs_of(task), rng)
        if last or space is None or not _misled(space):
            break
        task = task.take(np.setdiff1d(np.arange(len(task)), space.strays))
    return task, assays, space


def _misled(space: Space) -> bool:
    """Every real cohort has a few strays among its many factors. Leaving those out only makes draws differ more."""
    strays, factors = len(space.strays), space.complete.shape[1]
    return strays > 0 and (factors < MOST_COMPONENTS or strays >= TAKEN_UP * factors)


def _refitted(task: Task, groups: Ints, params: Params, rng: np.random.Generator) -> float:
    """The agreement with draws that start from the features. One that finds only a cloud does not agree at all."""
    found = np.zeros(REFITS)
    for draw in range(REFITS):
        drawn = task.take(rows := at_most(round(DRAWN_SHARE * len(task)), len(task), rng))
        if (space := _without_strays(drawn, params, rng)[2]) is None or not space.white.shape[1]:
            continue
        grouping = group(space, groups.max() + 1, params.max_k, rng)
        if grouping.centres is not None and (params.k or grouping.metrics["beyond_one_cloud"]):
            values = side_by_side([assay.standardised(drawn) for assay in space.assays])
            again, placed = _likeliest(_chances(space.model, grouping.centres, values)), groups[rows] >= 0
            found[draw] = adjusted_rand(contingency(groups[rows][placed], again[placed]))
    return round(float(found.mean()), 3)


def _followed(groups: Ints, task: Task, assays: Sequence[tuple[Assay, Floats]]) -> str:
    """How the data were gathered, if the groups are little else. Mere shifts between sources were taken out before."""
    sources: dict[str, Any] = {"the batch": task.batch, "the cohort": task.cohort, "the gene panel": task.panel}
    for assay, values in assays:
        blanks = np.isnan(values).mean(axis=1)
        sources[f"the blanks in {assay.name}"] = (BLANK_STEPS * blanks).round()
    for name, source in sources.items():
        if source is not None and cramers_v(contingency(groups[groups >= 0], source[groups >= 0]))[0] >= FOLLOWS:
            return name
    return ""


def _tables(placed: Result, names: list[str], marks: pd.DataFrame, grouping: Grouping) -> dict[str, pd.DataFrame]:
    assert placed.groups is not None and placed.patients is not None
    confidence = placed.patients["confidence"].groupby(placed.groups + 1)
    summary = pd.DataFrame({"n": confidence.size(), "confidence": confidence.mean().round(3)}).drop(0, errors="ignore")
    summary.insert(0, "name", names)
    tables = {"summary": summary.rename_axis("group").reset_index(), "marks": marks.drop(columns="called")}
    if grouping.choice is not None:
        tables["choice_of_k"] = grouping.choice
    return tables


def _map(task: Task, groups: Ints, scores: Floats, centres: Centres) -> dict[str, pd.DataFrame]:
    """The plane in which the groups differ most. If they were made on one axis, the general map serves."""
    if centres.axes.shape[1] < 2:
        return {}
    axes = centres.axes @ np.linalg.svd(centres.centres - centres.centres.mean(axis=0))[2][:2].T
    x, y = ((scores - centres.origin) @ axes)[groups >= 0].round(4).T
    return {"map": pd.DataFrame({"sample": task.samples[groups >= 0], "x": x, "y": y})}


def _notes(space: Space | None, cut: bool = False) -> tuple[str, ...]:
    batches = [name for name in (space.ignored if space else ()) if is_batch(name)]
    notes = [
        f"the measurements differ by {name}, which was not taken for a subtype. If it is a technical batch, declare it "
        f'so that every test allows for it: [cohort] batch = "{name}"'
        for name in batches
    ]
    if cut:
        notes.append("the patients form one cloud, so these groups are cuts through it and not subtypes.")
    return tuple(notes)

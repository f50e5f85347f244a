"""The treatment's effect on the main endpoint within each subgroup, for a forest plot."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from kgcore import ALPHA, Floats, Signature, Study, Task, adjustment
from kgcore.stats import effects

from .baseline import baseline_columns, is_graded, levels_of

MOST_LEVELS, MOST_SIGNATURES = 8, 10
FEWEST_IN_ARM = 5
Subgroup = tuple[str, str, Floats]
"""What divides the patients, the subgroup's name, and who is in it."""


def subgroups(study: Study, of_design: pd.DataFrame) -> pd.DataFrame:
    """Everyone; then both sides of each planned or significant signature; then each baseline column's levels.

    `p_interaction` is the corrected p-value for what divides the patients, from the search or `of_design`.
    """
    task = study.task
    assert task.outcome is not None and task.treatment is not None
    signatures, p = _signatures(study)
    found = [("", "All patients", np.ones(len(task))), *signatures, *_by_baseline(task, set(p.index[p["shown"]]))]
    found = [each for each in found if _in_smaller_arm(each[2], task) >= FEWEST_IN_ARM]
    if not found:
        return pd.DataFrame()
    features, names, members = zip(*found, strict=True)
    arms = np.where(np.column_stack(members) == 1, task.treatment[:, None], np.nan)
    table = effects(task.outcome, arms, task.declared, adjustment(task)[0])
    table = table.rename(columns={"n": "n_treated", "n_other": "n_control"})
    table = table[["n_treated", "n_control", "effect", "effect_low", "effect_high"]]
    labels = pd.DataFrame({"feature": features, "subgroup": names})
    own = of_design[of_design["endpoint"] == study.endpoints.main].set_index("feature")
    adjusted = {**p["p_adjusted"].to_dict(), **own["p_adjusted"].to_dict()}
    return labels.join(table).assign(p_interaction=labels["feature"].map(adjusted).astype(float))


def _in_smaller_arm(members: Floats, task: Task) -> int:
    assert task.treatment is not None
    return int(min((members[task.treatment] == 1).sum(), (members[~task.treatment] == 1).sum()))


def _signatures(study: Study) -> tuple[list[Subgroup], pd.DataFrame]:
    """The signatures' subgroups; and by what divides the patients, `p_adjusted` and whether it is `shown`."""
    if (findings := study.findings) is None:
        return [], pd.DataFrame({"p_adjusted": pd.Series(dtype=float), "shown": pd.Series(dtype=bool)})
    table = findings.table.sort_values(["p_adjusted", "p_nominal"])
    planned = {name for name, family in findings.families.items() if family.planned}
    wanted = table.reindex(columns=["family"])["family"].isin(planned) | (table["p_adjusted"] <= ALPHA)
    shown = table.index[wanted | (study.discovery is not None)][:MOST_SIGNATURES]
    keys = pd.Series([_key(findings.rules[row]) for row in table.index], table.index, dtype=object)
    found = []
    for row in shown:
        rule = findings.rules[row]
        inside = rule.evaluate(study.task)
        found += [(keys[row], rule.name, inside), (keys[row], _the_rest(rule, inside, study.task), 1 - inside)]
    by_key = table.assign(shown=table.index.isin(shown)).groupby(keys)
    return found, by_key.agg({"p_adjusted": "min", "shown": "any"})


def _the_rest(rule: Signature, inside: Floats, task: Task) -> str:
    """The name of those without a signature: the marker that is its other side, if the run has one."""
    for _, name, members in _markers_of(task, _key(rule)):
        if np.array_equal(members, 1 - inside, equal_nan=True):
            return name
    return f"not ({rule.name})" if rule.is_conjunction and not rule.title else f"not {rule.name}"


def _markers_of(task: Task, feature: str) -> list[Subgroup]:
    """Under the names that they have in `biomarkers.csv`."""
    if task.markers is None or feature not in task.names:
        return []
    own = task.markers.take(task.markers.features == feature)
    return [(feature, str(name), each) for name, each in zip(own.names, own.carriers(task).T, strict=True)]


def _key(rule: Signature) -> str:
    """A single marker stands for its feature."""
    return str(rule.parts.features[0]) if len(rule.parts) == 1 and not rule.title else rule.name


def _by_baseline(task: Task, shown: set[str]) -> Iterator[Subgroup]:
    for cells in baseline_columns(task):
        name = str(cells.name)
        if name in shown:
            continue
        if cells.dtype.kind in "fiu" and (own := _markers_of(task, name)):
            yield from own
        elif is_graded(cells):
            yield from _halves(cells)
        elif 1 < cells.nunique() <= MOST_LEVELS:
            yield from ((name, f"{name} = {level}", each.to_numpy()) for level, each in levels_of(cells).items())


def _halves(cells: pd.Series) -> Iterator[Subgroup]:
    """A covariate has no cut-off of the run's, so is cut at its median."""
    name = str(cells.name)
    if (above := (cells > cells.median()).to_numpy(float)).any():
        yield name, f"{name} <= {cells.median():g}", 1 - above
        yield name, f"{name} > {cells.median():g}", above

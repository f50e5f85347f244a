"""The descriptive columns of `biomarkers.csv`: counts, effects and nominal p-values."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ..contracts.arrays import Bools, Floats, Ints
from ..contracts.signature import Signature, carriers, measurements
from ..contracts.task import Task
from ..stats import design, effects, for_blocks, interactions, regress
from .scoring import allowed_for

EFFECT = ["effect", "effect_low", "effect_high"]
CURVED_P = 0.01
"""Covariates enter the reported effects as straight lines, as in R, unless splines fit better at this level."""
FEWEST_TESTED = 3
"""A side with fewer samples gets no p-value."""


def adjustment(task: Task) -> tuple[Floats | None, bool]:
    """The covariates' terms behind reported effects, and whether they are curved."""
    straight, curved = design(task.covariates, curved=False), design(task.covariates)
    if straight is None or curved is None or task.outcome is None or straight.shape == curved.shape:
        return straight, False
    low, high = (regress(task.outcome, terms, task.declared).log_likelihood for terms in (straight, curved))
    is_curved = bool(chdtrc(curved.shape[1] - straight.shape[1], 2 * (high - low)) < CURVED_P)
    return curved if is_curved else straight, is_curved


def describe(rules: Sequence[Signature], task: Task) -> pd.DataFrame:
    """A row for each signature. With a treatment, `effect` is the interaction, and each side's own effect follows.

    `p_nominal` is that of the groups. `effect_per_sd` is for one standard deviation more of a numeric feature or
    score, and `effect_crude` ignores the strata and covariates.
    """
    groups, covariates, strata = carriers(rules, task), adjustment(task)[0], task.declared
    compared = _compared(task, groups, strata, covariates)
    for terms, rows in allowed_for(rules, task):
        terms = terms if covariates is None else np.hstack([covariates, terms])
        compared.loc[rows] = _compared(task, groups[:, rows], strata, terms).set_axis(rows)
    table = _identify(rules).join(compared).rename(columns={"p": "p_nominal"})
    table["flag"] = np.where(table.pop("penalised"), "penalised ratio", "").astype(object)
    table.loc[table[["n", "n_other"]].min(axis=1) < FEWEST_TESTED, "p_nominal"] = np.nan
    if task.treatment is not None:
        table["p_nominal"] = table["p_nominal"].where(in_both_arms(rules, task))
    table["effect_per_sd"] = _per_sd(rules, task, strata, covariates)
    if covariates is not None or strata.any() or any(rule.given for rule in rules):
        table["effect_crude"] = _compared(task, groups, None, None)["effect"]
    if task.treatment is not None and task.outcome is not None:
        for side, value in (("inside", 1), ("outside", 0)):
            arms = np.where(groups == value, task.treatment[:, None].astype(np.float32), np.nan)
            own = effects(task.outcome, arms, strata, covariates)
            table[[name.replace("effect", f"effect_{side}") for name in EFFECT]] = own[EFFECT]
    return table


def in_both_arms(rules: Sequence[Signature], task: Task) -> Bools:
    """Whether each rule has enough samples on both sides in both arms for an interaction; true with no treatment."""
    if task.treatment is None:
        return np.ones(len(rules), bool)
    groups = carriers(rules, task)
    cells = [(groups[arm] == side).sum(axis=0) for arm in (task.treatment, ~task.treatment) for side in (0, 1)]
    return np.asarray(np.min(cells, axis=0) >= FEWEST_TESTED)


def flag(table: pd.DataFrame, rows: Bools | pd.Series, text: str) -> None:
    """Add a remark to some rows' `flag`."""
    if rows.any():
        table.loc[rows, "flag"] = (table.loc[rows, "flag"] + f"; {text}").str.removeprefix("; ")


def _identify(rules: Sequence[Signature]) -> pd.DataFrame:
    def part(rule: Signature, position: int) -> str | None:
        listed = rule.at_least is None and position < len(rule.parts) <= 3
        return str(rule.parts.names[position]) if listed else None

    columns: dict[str, list[str | None]] = {
        "signature": [rule.name for rule in rules],
        "features": ["|".join(rule.features) for rule in rules],
        "part_1": [part(rule, 0) for rule in rules],
        "part_2": [part(rule, 1) for rule in rules],
    }
    if any(thirds := [part(rule, 2) for rule in rules]):
        columns["part_3"] = thirds
    return pd.DataFrame(columns, dtype=object)


def _compared(task: Task, values: Floats, strata: Ints | None, covariates: Floats | None) -> pd.DataFrame:
    assert task.outcome is not None
    if task.treatment is None:
        return effects(task.outcome, values, strata, covariates)
    return interactions(task.outcome, values, task.treatment, strata, covariates, by_arm=True)


def _per_sd(rules: Sequence[Signature], task: Task, strata: Ints, covariates: Floats | None) -> Floats:
    numeric = {column.name for column in task.columns if column.kind == "numeric"}
    rows = [
        j
        for j, rule in enumerate(rules)
        if rule.whole or (rule.score is None and len(rule.parts) == 1 and rule.features[0] in numeric)
    ]
    found = np.full(len(rules), np.nan)

    def fill(some: slice) -> None:
        values = pd.DataFrame(measurements([rules[j] for j in rows[some]], task, turned=False))
        standard = (values - values.mean()) / values.std().replace(0, np.nan)
        found[rows[some]] = _compared(task, standard.to_numpy(), strata, covariates)["effect"]

    for_blocks(fill, len(rows), len(task))
    return found

"""The descriptive columns of `biomarkers.csv`: counts, effects, nominal p-values and stability."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, ndtri

from kgcore import Bools, Floats, Signature, Study, Survival, Task
from kgcore.stats import benjamini_hochberg, design, effects, interactions, proportional_hazards, regress

from .baseline import Baseline, strata_of
from .settings import ALPHA, Params

RATIO = ["effect", "effect_low", "effect_high"]
CURVED_P = 0.01
MOST_CHECKED = 200
DRAW_CELLS = 4_000_000


def evaluate(signatures: Sequence[Signature], task: Task) -> Floats:
    """Samples × signatures: 1, 0 or NaN."""
    return np.array([each.evaluate(task) for each in signatures], np.float32).reshape(-1, len(task)).T


def identify(signatures: Sequence[Signature]) -> pd.DataFrame:
    parts: list[list[str]] = [
        each.parts.names.tolist() if each.at_least is None and len(each.parts) < 3 else [] for each in signatures
    ]
    columns = {
        "signature": [each.name for each in signatures],
        "features": ["|".join(dict.fromkeys(each.parts.features)) for each in signatures],
        "part_1": [names[0] if len(names) > 0 else None for names in parts],
        "part_2": [names[1] if len(names) > 1 else None for names in parts],
    }
    return pd.DataFrame(columns, dtype=object)


def adjustment(task: Task) -> tuple[Floats | None, tuple[str, ...]]:
    """The covariates' terms behind reported ratios, and a note: straight lines, as in R, unless they fit badly."""
    straight, curved = design(task.covariates, curved=False), design(task.covariates)
    if straight is None or curved is None or task.outcome is None or straight.shape == curved.shape:
        return straight, ()
    low, high = (regress(task.outcome, terms, strata_of(task)).log_likelihood for terms in (straight, curved))
    if not chdtrc(curved.shape[1] - straight.shape[1], 2 * (high - low)) < CURVED_P:
        return straight, ()
    return curved, ("The covariates' effect is curved, so the reported ratios adjust for their natural splines.",)


def describe(task: Task, groups: Floats, covariates: Floats | None) -> pd.DataFrame:
    """A row for each group. With a treatment, `effect` is the interaction, and each side's own ratio follows."""
    outcome, strata, treated = task.outcome, strata_of(task), task.treatment
    assert outcome is not None
    if treated is None:
        table = effects(outcome, groups, strata, covariates)
    else:
        table = interactions(outcome, groups, treated, strata, covariates)
        for side, value in (("inside", 1), ("outside", 0)):
            arms = np.where(groups == value, treated[:, None].astype(np.float32), np.nan)
            own = effects(outcome, arms, strata, covariates)
            table[[name.replace("effect", f"effect_{side}") for name in RATIO]] = own[RATIO]
    table = table.rename(columns={"p": "p_nominal"}).assign(flag="")
    flag(table, table.pop("penalised").to_numpy(), "penalised ratio")
    return table


def flag(table: pd.DataFrame, rows: Bools | pd.Series, text: str) -> None:
    if rows.any():
        table.loc[rows, "flag"] = (table.loc[rows, "flag"] + f"; {text}").str.removeprefix("; ")


def smaller_side(table: pd.DataFrame) -> pd.Series:
    return table[["n", "n_other"]].min(axis=1)


def unsearched_p(table: pd.DataFrame, fewest: int) -> Floats:
    """The nominal p-value; for a handful of patients, where that is too small, no less than the deviance's."""
    least = np.where(smaller_side(table) < fewest, 2 * ndtr(-table["z"].abs()), 0)
    return np.maximum(table["p_nominal"].to_numpy(float), least)


def check_hazards(task: Task, table: pd.DataFrame, groups: Floats, covariates: Floats | None) -> None:
    """Add `p_proportional` to the findings. With a treatment it is for the treatment's ratio inside the signature."""
    if not isinstance(task.outcome, Survival):
        return
    p = np.full(len(table), np.nan)
    for row in table[table["p_adjusted"] <= ALPHA].nsmallest(MOST_CHECKED, "p_nominal").index:
        group = groups[:, row] if task.treatment is None else np.where(groups[:, row] == 1, task.treatment, np.nan)
        p[row] = proportional_hazards(task.outcome, group, task.strata, covariates)
    table["p_proportional"] = p
    flag(table, benjamini_hochberg(p) <= ALPHA, "hazards not proportional")


def stability(study: Study, params: Params, baseline: Baseline, groups: Floats, bars: Floats) -> pd.DataFrame:
    """The share of draws in which each group keeps its direction at a nominal 5%, and beyond its own bar."""
    count, rng = study.config.robustness.bootstrap, study.rng("search", "stability")
    patients, patient = np.unique(study.task.patients, return_inverse=True)
    size, sign = round(len(patients) * (params.subsample or 1)), np.sign(baseline.score(groups))
    inside, measured = (groups == 1).astype(np.float32), (~np.isnan(groups)).astype(np.float32)
    passed, block = np.zeros((2, groups.shape[1])), max(1, DRAW_CELLS // max(groups.shape))
    for start in range(0, count, block):
        drawn = [rng.choice(len(patients), size, params.subsample is None) for _ in range(min(block, count - start))]
        copies = np.array([np.bincount(each, minlength=len(patients))[patient] for each in drawn])
        tallies = (baseline.tallies[:, None] * copies).astype(np.float32)
        z = sign * baseline.z(tallies @ inside, tallies @ measured)
        passed += [(z > -ndtri(ALPHA / 2)).sum(axis=0), (z > bars).sum(axis=0)]
    shares = passed / (count or np.nan)
    return pd.DataFrame({"stability": shares[0], "stability_adjusted": np.where(np.isnan(bars), np.nan, shares[1])})

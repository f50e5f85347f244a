"""Each group against the rest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from kgcore import Bools, Floats, Ints, Survival
from kgcore.stats import benjamini_hochberg, effects, interactions, logrank, median_survival

from .score import Sample, overall_p

COLUMNS = [
    *("group", "n", "events", "median", "median_difference", "effect", "effect_low", "effect_high"),
    *("p", "p_fleming_harrington"),
]
MOST_TESTED = 50


@dataclass(frozen=True)
class Rules:
    smallest: int
    weights: tuple[float, float]
    subgroups: int

    def testable(self, groups: Ints) -> Ints:
        """The groups that are large enough for a chi-square to hold."""
        labels, sizes = np.unique(groups[groups >= 0], return_counts=True)
        largest = np.argsort(-sizes, kind="stable")[:MOST_TESTED]
        return np.sort(labels[largest][sizes[largest] >= self.smallest])

    def corrected(self, p: float) -> float:
        return float(np.minimum(p * self.subgroups, 1))

    def fdr(self, p: pd.Series) -> Floats:
        return np.minimum(benjamini_hochberg(p.to_numpy(float)) * self.subgroups, 1)


def omnibus(sample: Sample, groups: Ints, rules: Rules) -> dict[str, float]:
    """The k-group tests."""
    if len(labels := rules.testable(groups)) < 2:
        return {"group_p": np.nan}
    kept = np.isin(groups, labels)
    sample, groups = sample.take(kept), groups[kept]
    found = {"group_p": overall_p(*sample.score(groups))}
    if isinstance(sample.outcome, Survival) and sample.plain:
        found["group_p_fleming_harrington"] = logrank(sample.outcome, groups, sample.strata, *rules.weights).p
    return {name: rules.corrected(p) for name, p in found.items()}


def against_rest(sample: Sample, groups: Ints, rules: Rules) -> pd.DataFrame:
    """A row for each testable group, numbered from 1. The rest includes patients in small groups or in none."""
    labels, outcome = rules.testable(groups), sample.outcome
    if not len(labels):
        return pd.DataFrame(columns=COLUMNS, dtype=float)
    member = groups[:, None] == labels
    table = pd.DataFrame({"group": labels + 1, "n": member.sum(axis=0), "events": member[outcome.event].sum(axis=0)})
    if isinstance(outcome, Survival):
        table["median"] = [median_survival(outcome.take(inside)) for inside in member.T]
        table["median_difference"] = table["median"] - [median_survival(outcome.take(~inside)) for inside in member.T]
    compared = len(groups) - table["n"] >= rules.smallest
    if compared.any() and outcome.event.any():
        coded = np.where(member.any(axis=1), member.argmax(axis=1), len(labels))
        u, v = sample.score(coded)
        matched = sample.patients if sample.repeated else sample.strata
        tests = effects(outcome, member, matched, sample.covariates)[["effect", "effect_low", "effect_high"]]
        tests["p"] = _each_p(u, v)[: len(labels)]
        if isinstance(outcome, Survival) and sample.plain:
            weighted = logrank(outcome, coded, sample.strata, *rules.weights)
            tests["p_fleming_harrington"] = _each_p(weighted.u, weighted.v)[: len(labels)]
        table = table.join(tests[compared])
    table = table.reindex(columns=COLUMNS)
    return table if sample.treated is None else table.join(_treatment(sample, sample.treated, member))


def _treatment(sample: Sample, treated: Bools, member: Bools) -> pd.DataFrame:
    """The treatment's effect inside each group, and the test that it differs from the effect in the rest."""
    inside = effects(sample.outcome, np.where(member, treated[:, None], np.nan), sample.blocks, sample.covariates)
    differs = interactions(sample.outcome, member, treated, sample.blocks, sample.covariates)
    return inside[["effect", "effect_low", "effect_high"]].add_prefix("treatment_").assign(interaction_p=differs["p"])


def called(table: pd.DataFrame, sample: Sample, rules: Rules, ranks: int = 0) -> pd.DataFrame:
    """With the false discovery rate over its rows, and the call that follows. A positive label is the good outcome.

    Where the groups are so many held-out `ranks`, one that fares against its rank gets no call.
    """
    q = rules.fdr(table["p"])
    if "interaction_p" in table:
        table = table.assign(interaction_q=rules.fdr(table["interaction_p"]))
    good = (table["effect"] > 1) == (sample.outcome.kind == "label")
    upset = (ranks > 0) & np.where(good, table["group"] > (ranks + 1) / 2, table["group"] < (ranks + 1) / 2)
    call = np.where((q <= 0.05) & table["effect"].notna() & ~upset, np.where(good, "beneficial", "non-beneficial"), "")
    return table.assign(q=q, call=call)


def _each_p(u: Floats, v: Floats) -> Floats:
    return np.asarray(chdtrc(1, u**2 / np.where(v.diagonal() > 1e-9, v.diagonal(), np.nan)))

"""Tested signatures, as rows of `biomarkers.csv` with their verdicts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..contracts.arrays import Bools, Floats
from ..contracts.evidence import Hypotheses
from ..contracts.signature import Signature
from ..contracts.task import Task
from .baseline import Baseline
from .describe import describe, in_both_arms
from .scoring import RuleTest, allowed_for
from .significance import ALPHA, JointNull

SMALL_SIDE = 10
"""With fewer samples on a side the usual tests give p-values that are too small, so the score test's counts too."""


@dataclass(frozen=True, eq=False)
class Findings:
    """The signatures that were tested on one endpoint, with their verdicts."""

    table: pd.DataFrame
    """A row of `biomarkers.csv` for each rule."""
    rules: list[Signature]
    baseline: Baseline
    bars: Floats
    """The absolute z-score that each rule must pass to be the first finding; NaN if that is unknown."""
    tests: Sequence[RuleTest] = ()
    """Their columns, side by side, are the rules. Empty where they were not kept."""
    families: dict[str, Hypotheses] = field(default_factory=dict)
    null: JointNull | None = None
    """Its first families are those of `searched`, in their order."""
    further: dict[str, Findings] = field(default_factory=dict)
    """Those of each further endpoint."""

    @property
    def significant(self) -> Bools:
        """Which rules are findings."""
        return np.asarray(self.table["p_adjusted"] <= ALPHA)

    @property
    def searched(self) -> list[str]:
        """The families that share the permutations."""
        return [name for name, family in self.families.items() if is_searched(family)]

    def verdicts(self) -> pd.Series:
        """Endpoint and signature → `p_adjusted`, for every endpoint."""
        rows = pd.concat(each.table[["endpoint", "signature", "p_adjusted"]] for each in (self, *self.further.values()))
        return rows.groupby(["endpoint", "signature"])["p_adjusted"].min()


def is_searched(family: Hypotheses) -> bool:
    """Whether a family needs the permutations."""
    return not family.planned and (len(family.rules) > 0 or family.statistics is not None)


def tabulate(rules: Sequence[Signature], task: Task, baseline: Baseline) -> tuple[pd.DataFrame, RuleTest]:
    """The described rules, with `p_least`: the smallest p-value that one deserves if it was not searched for."""
    table, test = describe(rules, task), RuleTest(rules, task, baseline)
    z = test([baseline])[0].astype(float)
    whole = np.array([rule.whole for rule in rules], bool)
    table["test"] = np.select([~whole, z == test.trends([baseline])[0]], ["groups", "trend"], "tail")
    table["z"] = z = _given_scores(z, rules, task, baseline)
    own = np.where(in_both_arms(rules, task), test.p(z), np.nan)
    table["p_cut"] = table["p_nominal"].where(whole)
    table["p_nominal"] = table["p_nominal"].mask(whole, own)
    finer = baseline.strata.max(initial=0) > task.declared.max(initial=0)
    doubtful = finer | (table[["n", "n_other"]].min(axis=1) < SMALL_SIDE)
    table["p_least"] = np.maximum(table["p_nominal"], np.where(doubtful, own, 0))
    if (unranked := baseline.unranked()) is not None:
        table["p_unranked"] = np.minimum(2 * ndtr(-np.sign(z) * test([unranked])[0]), 1)
        table["p_least"] = np.maximum(table["p_least"], table["p_unranked"])
    return table.assign(tries=float(len(rules)), p_adjusted=np.nan, q=np.nan, bar=np.nan, family=""), test


def _given_scores(z: Floats, rules: Sequence[Signature], task: Task, baseline: Baseline) -> Floats:
    """A rule that is `given` a score keeps no more than its z-score in a model that has been fitted to that score.

    The quicker test only takes the score out of the rule, and is too bold where a few patients have most of the risk.
    """
    z = z.copy()
    for terms, rows in allowed_for(rules, task):
        refitted = RuleTest([rules[j] for j in rows], task, given := baseline.given(terms))([given])[0]
        z[rows] = np.clip(z[rows], np.minimum(refitted, 0), np.maximum(refitted, 0))
    return z

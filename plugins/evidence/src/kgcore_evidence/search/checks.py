"""Further figures for tested signatures: how stable each is, and whether its effect is what the outcome assumes."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kgcore import ALPHA, Findings, Floats, RuleTest, Study, Task, adjustment, flag
from kgcore.stats import benjamini_hochberg

from ..settings import Params

MOST_CHECKED = 200
DRAW_CELLS = 4_000_000


@dataclass(frozen=True)
class Redraws:
    """How patients are drawn again, to see how stable each finding is."""

    count: int
    subsample: float | None
    rng: np.random.Generator

    @classmethod
    def of(cls, study: Study, params: Params) -> Redraws:
        """The run's own."""
        return cls(study.config.robustness.bootstrap, params.subsample, study.rng("search", "stability"))

    def stability(self, task: Task, findings: Findings) -> Floats:
        """The share of draws in which each rule keeps its direction and passes the bar for significance."""
        rng, tests = deepcopy(self.rng), findings.tests or [RuleTest(findings.rules, task, findings.baseline)]
        patients, patient = np.unique(task.patients, return_inverse=True)
        size, sign = round(len(patients) * (self.subsample or 1)), np.sign(findings.table["z"].to_numpy(float))
        passed, block = np.zeros(len(sign)), max(1, DRAW_CELLS // max(len(patient), len(sign)))
        for start in range(0, self.count, block):
            count = min(block, self.count - start)
            drawn = [rng.choice(len(patients), size, self.subsample is None) for _ in range(count)]
            copies = [np.bincount(each, minlength=len(patients))[patient] for each in drawn]
            baselines = [replace(findings.baseline, copies=each) for each in copies]
            z = np.hstack([test(baselines) for test in tests])
            passed += (sign * z > findings.bars).sum(axis=0)
        judged = findings.table["p_nominal"].notna() & ~np.isnan(findings.bars)
        judged &= ~(findings.table.reindex(columns=["p_beats_parts"])["p_beats_parts"] > ALPHA)
        return np.where(judged, passed / (self.count or np.nan), np.nan)


def with_checks(table: pd.DataFrame, findings: Findings, task: Task) -> tuple[pd.DataFrame, list[str]]:
    """The table with the outcome's own checks of the findings' effects, and notes on those that fail.

    With a treatment they are of the treatment's effect inside the signature.
    """
    covariates, curved = adjustment(task)
    notes = (
        ["The covariates' effect is curved, so the reported effects adjust for their natural splines."]
        if curved
        else []
    )
    found = {}
    planned = table.reindex(columns=["family"])["family"].eq("pre-specified") & table["p_nominal"].notna()
    for row in table[findings.significant | planned].nsmallest(MOST_CHECKED, "p_nominal").index:
        group = findings.rules[row].evaluate(task)
        group = group if task.treatment is None else np.where(group == 1, task.treatment, np.nan)
        found[row] = findings.baseline.outcome.check_effect(group, task.declared, covariates)
    figures, checks = pd.DataFrame.from_dict(found, "index", dtype=float), findings.baseline.outcome.checks
    table = table.join(figures.reindex(columns=list(dict.fromkeys([*checks, *figures]))))
    for name, caution in checks.items():
        failed = benjamini_hochberg(table[name]) <= ALPHA
        flag(table, failed, caution)
        if failed.any():
            example = table[failed].nsmallest(1, "p_nominal")["signature"].iloc[0]
            which = f"{example} is" if failed.sum() == 1 else f"{failed.sum()} signatures, such as {example}, are"
            notes.append(f'{which} flagged "{caution}". Read such an effect as an average.')
    return table, notes

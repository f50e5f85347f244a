"""The assessor that keeps each cohort's effects, so that a run can be pooled, and compares stacked cohorts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kgcore import ALPHA, Baseline, Endpoints, Evidence, Findings, Markers, Settings, Signature, Study, Task

from . import effects, fingerprints, terms
from .pooling import caution, flagged, pool

ADDED = ["endpoint", "signature", "cohorts", "i2", "rests_on", "flag"]
"""What `biomarkers.csv` gains."""
SINGLES = "single"


@dataclass(frozen=True, eq=False)
class _Rules:
    """By term, the tested signatures that are no column's."""

    fixed: dict[str, Signature]
    """Those that mean the same in any run, such as the pre-specified ones."""
    searched: dict[str, Signature]
    """Those that this run's search made. They are estimated only to compare its stacked cohorts."""

    @classmethod
    def of(cls, study: Study) -> _Rules:
        found, numeric, recut = cls({}, {}), _numeric(study.task), set(study.cut_on_outcome())
        own, stacked = set(terms.of_columns(study.task.columns)["term"]), _is_stacked(study.task)
        for name, family in study.findings.families.items() if study.findings else ():
            for rule in family.rules:
                if (term := terms.of_rule(rule, numeric)) in own:
                    continue
                if (family.planned or name == SINGLES) and (rule.whole or recut.isdisjoint(rule.features)):
                    found.fixed[term] = rule
                elif stacked:
                    found.searched[term] = rule
        return found

    def effects(self, task: Task, endpoint: str, baseline: Baseline | None = None) -> pd.DataFrame:
        """One endpoint's rows of `effects.csv`. `baseline` is the whole task's, if that is at hand."""
        rules, parts = self.searched | self.fixed, []
        for name, own in _cohorts(task):
            table = effects.of_cohort(own, baseline if baseline and own is task else Baseline.of(own), rules)
            searched = table["term"].isin(self.searched.keys() - self.fixed.keys())
            parts.append(table.assign(cohort=name, endpoint=endpoint, searched=searched))
        return pd.concat(parts or [pd.DataFrame()], ignore_index=True).reindex(columns=effects.COLUMNS)


def run(study: Study, params: Settings) -> Evidence | None:
    """`effects` and `fingerprints`; with stacked cohorts also `pooled`, and each signature's agreement between them."""
    task, endpoints = study.task, study.endpoints
    if task.outcome is None or not task.columns:
        return None
    rules = _Rules.of(study)
    tables = {endpoints.main: rules.effects(task, endpoints.main, study.baseline)}
    if further := endpoints.further:
        done = study.map(_of_endpoint, (rules, endpoints, task.markers), further, len(further), "Effects")
        tables |= dict(zip(further, done, strict=True))
    table = effects.stored(pd.concat(tables.values(), ignore_index=True))
    kept = {"effects": table, "fingerprints": fingerprints.table(task.samples, fingerprints.of_task(task))}
    if not _is_stacked(task):
        return Evidence(tables=kept)
    ratios = {endpoints.main: task.outcome.ratio} | {name: each.outcome.ratio for name, each in further.items()}
    pooled = pd.concat(pool(own, ratios[name]).assign(endpoint=name) for name, own in tables.items())
    pooled = _listed(study).merge(pooled.drop(columns=["feature", "modality", "information", "p_least"]))
    significant = pooled.pop("significant")
    pooled = flagged(pooled, significant)
    return Evidence(
        tables={**kept, "pooled": pooled.drop(columns="flag")},
        signature_columns=pooled[ADDED],
        notes=tuple(caution(pooled[significant])),
    )


def _of_endpoint(shared: tuple[_Rules, Endpoints, Markers | None], name: str) -> pd.DataFrame:
    rules, endpoints, markers = shared
    return rules.effects(endpoints.task(name, markers), name).drop(columns="sketch")


def _is_stacked(task: Task) -> bool:
    return task.cohort is not None and len(np.unique(task.cohort)) > 1


def _cohorts(task: Task) -> Iterator[tuple[str, Task]]:
    """Those that something can be learnt from."""
    if task.cohort is None:
        yield "", task
        return
    for name in np.unique(task.cohort).tolist():
        own = task.take(task.cohort == name)
        if own.outcome is not None and len(own) >= 2 * effects.FEWEST and not own.outcome.obstacle():
            yield name, own


def _numeric(task: Task) -> set[str]:
    return {column.name for column in task.columns if column.kind == "numeric"}


def _listed(study: Study) -> pd.DataFrame:
    """Each row of `biomarkers.csv` that has a term, and whether it is a finding."""
    numeric, term_of, found = _numeric(study.task), {}, set()
    if (markers := study.task.markers) is not None:
        for name, feature in zip(markers.names.tolist(), markers.features.tolist(), strict=True):
            term_of[name] = feature + terms.PER_SD if feature in numeric else name
    if (findings := study.findings) is not None:
        every: list[Findings] = [findings, *findings.further.values()]
        term_of |= {rule.name: terms.of_rule(rule, numeric) for each in every for rule in each.rules}
        verdicts = findings.verdicts()
        found = set(verdicts.index[verdicts <= ALPHA])
    keys: dict[tuple[str, str], None] = {}
    for evidence in study.evidence.values():
        if evidence.biomarkers is not None:
            given = evidence.biomarkers.reindex(columns=["endpoint", "signature"]).astype(object)
            keys |= dict.fromkeys(zip(given["endpoint"].fillna(study.endpoints.main), given["signature"], strict=True))
    rows = [(*key, term_of[key[1]], key in found) for key in keys if key[1] in term_of]
    return pd.DataFrame(rows, columns=["endpoint", "signature", "term", "significant"]).astype({"significant": bool})

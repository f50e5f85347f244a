"""The leading signatures: who carries them, and how each compares with its parts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kgcore import Markers, Signature, Study, Task
from kgcore.stats import design, effects, interactions

LEADING = 4
COMBINED = 3
MOST_PARTS = 6
NAMED = "config"
"""In `found_by`, a signature that was chosen before the outcomes were seen."""


def leading(study: Study) -> list[Signature]:
    """The best signatures that rest on different features, then the best combinations and pre-specified ones."""
    tables = [e.biomarkers for e in study.evidence.values() if e.biomarkers is not None and len(e.biomarkers)]
    if not tables:
        return []
    order = ["p_adjusted", "p_nominal", "signature"]
    table = pd.concat(tables, ignore_index=True).reindex(columns=[*order, "part_1", "part_2", "found_by"])
    table = table[table["p_nominal"].notna()].sort_values(order)
    sources = [*study.results.values(), *study.evidence.values(), study.discovery and study.discovery.frozen]
    known = {signature.name: signature for source in sources if source for signature in source.signatures}
    markers = study.task.markers or Markers.of([])

    def first(rows: pd.DataFrame, most: int) -> list[Signature]:
        found: dict[frozenset[str], Signature] = {}
        for row in rows.head(10 * most).itertuples():
            parts = [part for part in (row.part_1, row.part_2) if isinstance(part, str)] or [row.signature]
            signature = known.get(row.signature)
            if signature is None and all(part in markers.index for part in parts):
                signature = markers.signature(*parts)
            if signature is not None and signature.name == row.signature:
                found.setdefault(frozenset(signature.parts.features.tolist()), signature)
        return list(found.values())[:most]

    named = table["found_by"].astype(str).str.startswith(NAMED)
    chosen = [*first(table, LEADING), *first(table[table["part_2"].notna()], COMBINED), *first(table[named], LEADING)]
    return list({signature.name: signature for signature in chosen}.values())


def parts_of(signature: Signature) -> list[Signature]:
    """Its markers, each as a signature; none where there are too many to draw."""
    count = len(signature.parts)
    return [Signature(signature.parts.take(np.array([j]))) for j in range(count if count <= MOST_PARTS else 0)]


def carriers(task: Task, signatures: Sequence[Signature]) -> pd.DataFrame:
    """A row for each sample, in the order of `outcomes`, and a column for each signature and then each part."""
    every = [*signatures, *(part for signature in signatures for part in parts_of(signature))]
    return pd.DataFrame({each.name: pd.array(each.evaluate(task), "boolean") for each in every})


def beside_parts(task: Task, signatures: Sequence[Signature]) -> pd.DataFrame:
    """Each combination's ratio and its parts', all on the patients for whom the whole combination was measured."""
    names, groups = [], []
    for signature in signatures:
        if len(parts := parts_of(signature)) > 1:
            whole = signature.evaluate(task)
            names += [(signature.name, each.name) for each in (signature, *parts)]
            groups += [whole, *(np.where(np.isnan(whole), np.nan, part.evaluate(task)) for part in parts)]
    if not names or task.outcome is None:
        return pd.DataFrame()
    matrix, covariates = np.column_stack(groups), design(task.covariates, curved=False)
    strata = task.strata if len(np.unique(task.patients)) == len(task) else task.patients
    if task.treatment is None:
        table = effects(task.outcome, matrix, strata, covariates)
    else:
        table = interactions(task.outcome, matrix, task.treatment, strata, covariates)
    kept = table[["n", "events", "effect", "effect_low", "effect_high"]]
    return pd.DataFrame(names, columns=["signature", "part"]).join(kept)

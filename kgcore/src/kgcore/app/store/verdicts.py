"""What plugins gave, with every claim in it corrected and no name taken twice."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import Any

import pandas as pd

from ...engine.describe import flag
from ...engine.significance import ALPHA, is_claim
from ...engine.study import Study
from ...plugins.registry import registry

BIOMARKER_COLUMNS = (
    *("signature", "features", "n", "events", "effect", "effect_low", "effect_high"),
    *("p_nominal", "p_adjusted", "q", "stability", "significant", "explained_by", "found_by"),
    *("effect_per_sd", "effect_crude", "endpoint"),
)
NAMED_FAMILY = "pre-specified"
"""The family that reads a config's `[[signature]]`, and so any statement that a user writes."""
VERDICTS = ("stability", "replicated", "significant")
"""With p-values and held-out scores, the metrics that only an assessor may give."""


def biomarkers(study: Study) -> pd.DataFrame:
    """The assessors' rows. Whatever they say, `p_adjusted` is that which the framework found for the signature."""
    parts = [e.biomarkers for e in study.evidence.values() if e.biomarkers is not None and len(e.biomarkers)]
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    table = table.reindex(columns=list(dict.fromkeys([*BIOMARKER_COLUMNS, *table.columns])))
    table["endpoint"] = table["endpoint"].astype(object).where(table["endpoint"].notna(), study.endpoints.main)
    keys = pd.MultiIndex.from_frame(table[["endpoint", "signature"]])
    found = pd.Series(index=keys[:0], dtype=float) if study.verdicts is None else study.verdicts
    tested = keys.isin(found.index) & ~keys.duplicated()
    table["p_nominal"] = table["p_nominal"].where(table["p_nominal"].notna() | tested, table["p_adjusted"])
    table["p_adjusted"] = found.reindex(keys).where(tested).to_numpy(float)
    table["significant"] = table["p_adjusted"] <= ALPHA
    if "replicated" in table:
        table["replicated"] = table["significant"].astype("boolean").where(table["replicated"].notna())
    for assessor, evidence in study.evidence.items():
        if evidence.signature_columns is not None:
            table = _annotated(table, evidence.signature_columns, assessor)
    return best_first(table)


def _annotated(table: pd.DataFrame, added: pd.DataFrame, giver: str) -> pd.DataFrame:
    """With an assessor's `signature_columns`, which replace none of the table's own."""
    keys = [key for key in ("endpoint", "signature") if key in added]
    added = table[keys].astype(object).merge(added.drop_duplicates(keys), how="left", on=keys).drop(columns=keys)
    if "flag" in added:
        table = table.assign(flag=table.reindex(columns=["flag"])["flag"].astype(object).fillna(""))
        remarks = added.pop("flag").astype(object).fillna("")
        for text in sorted(set(remarks) - {""}):
            flag(table, remarks == text, text)
    return beside(table, added, giver)


def best_first(table: pd.DataFrame) -> pd.DataFrame:
    """Independent findings, then their echoes, then the rest."""
    keys = table[["significant", "p_adjusted", "p_nominal", "signature", "endpoint"]]
    keys.insert(1, "echo", table["explained_by"].notna() & table["significant"])
    order = keys.sort_values(list(keys), ascending=[False, True, True, True, True, True], kind="stable").index
    return table.loc[order].reset_index(drop=True)


def metrics(study: Study) -> dict[str, dict[str, Any]]:
    """Each chain's own metrics, then the assessors'. One that would take an earlier one's key gets its giver's name."""
    found: dict[str, dict[str, Any]] = {}
    score = () if study.task.outcome is None else (study.task.outcome.wording.score_key,)
    for name, result in study.results.items():
        found[name] = {
            f"own_{key}" if is_claim(key, value) or key.startswith((*VERDICTS, *score)) else key: value
            for key, value in result.metrics.items()
        }
        if result.cutoff is not None:
            found[name]["cutoff"] = result.cutoff
    budget, judged = study.budget, set[tuple[str, str]]()
    for assessor, evidence in study.evidence.items():
        for name, own in evidence.metrics.items():
            for key, value in budget.corrected(own).items():
                found.setdefault(name, {})[f"{assessor}_{key}" if (name, key) in judged else key] = value
                judged.add((name, key))
    return found


def node_columns(study: Study) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each assessor's columns of `nodes.csv`."""
    for assessor, evidence in study.evidence.items():
        if (nodes := evidence.nodes) is not None:
            claims = [name for name in nodes if str(name).endswith("p_adjusted")]
            yield assessor, nodes.assign(**{name: study.budget.of_claim(nodes[name]) for name in claims})


def tables(study: Study, taken: Container[str]) -> dict[str, pd.DataFrame]:
    """The assessors' tables. One whose name is `taken`, or another assessor's, gets its giver's name in front."""
    owners = {name: plugin.name for plugin in reversed(registry().of_kind("assessor")) for name in plugin.spec.gives}
    found: dict[str, pd.DataFrame] = {}
    for assessor, evidence in study.evidence.items():
        for name, table in evidence.tables.items():
            while name in taken or name in found or owners.get(name, assessor) != assessor:
                name = f"{assessor}.{name}"
            found[name] = table
    return found


def beside(table: pd.DataFrame, added: pd.DataFrame, giver: str) -> pd.DataFrame:
    """A table with further columns. One whose name is taken gets its giver's name in front."""
    return pd.concat([table, added.rename(columns={name: f"{giver}_{name}" for name in table})], axis=1)

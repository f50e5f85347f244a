"""Groupings beside their controls and each other: how well their order in training sorts held-out patients."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from kgcore import Evidence, Study

from ..prediction.scores import HeldOut, Ranking
from .held_out import as_discovered, hold_out
from .score import Sample


def compare(study: Study, sample: Sample, names: list[str]) -> Evidence:
    """Each grouping against its controls, and against the other groupings."""
    pairs = [(chain.control_of, chain.name) for chain in study.chains.values() if chain.control_of in names]
    # Folds cost time, and a run that names no plugin has not asked which of its groupings is better.
    if study.config.plugins or study.config.step or study.discovery is not None:
        pairs += combinations(names, 2)
    # The concordance is not adjusted, so neither is the order that it judges.
    sample, metric = replace(sample, covariates=None), sample.outcome.wording.score_key
    compared = dict.fromkeys(name for pair in pairs for name in pair)
    rankings = {name: ranking for name in compared if (ranking := _ranking(study, sample, name)) is not None}
    table = pd.DataFrame(
        {"plugin": name, "against": against, "control": against not in names, "metric": metric, **own.less(other)}
        | {"score": own.value, "score_against": other.value}
        for name, against in pairs
        if (own := rankings.get(name)) and (other := rankings.get(against))
    )
    if table.empty:
        return Evidence()
    keys = [f"group_{metric}{end}" for end in ("", "_low", "_high")]
    return Evidence(
        metrics={name: dict(zip(keys, (each.value, *each.interval), strict=True)) for name, each in rankings.items()},
        tables={"group_comparison": table},
        notes=tuple(_verdict(study, str(name), rows) for name, rows in table[table["control"]].groupby("plugin")),
    )


def _ranking(study: Study, sample: Sample, name: str) -> Ranking | None:
    """Concordance within folds and strata. A patient in no group is put in the middle."""
    if study.fit(name).result.groups is None:
        return None
    held = hold_out(sample, study.folds(name)) if study.discovery is None else as_discovered(study, sample, name)
    rows = np.flatnonzero(held.fold >= 0)
    place, fold, part = np.nan_to_num(held.place[rows], nan=0.5), held.fold[rows], sample.take(rows)
    return Ranking.of(
        HeldOut(rows, part.outcome, place, place > 0.5, fold, part.stratified(fold).strata), sample.patients
    )


def _verdict(study: Study, name: str, rows: pd.DataFrame) -> str:
    def has_graph(chain: str) -> bool:
        fit = study.fit(chain)
        return study.discovery is None and fit.result.graph is not None and fit.result.graph.edge_count > 0

    verbs = np.select([rows["low"] > 0, rows["high"] < 0], ["better than", "worse than"], "no better than")
    parts = [
        f"{verb} {', '.join(controls.str.removeprefix(f'{name}.'))}"
        for verb, controls in rows["against"].groupby(verbs)
    ]
    idle = has_graph(name) and not all(map(has_graph, rows["against"][verbs != "better than"]))
    closing = " These data do not show that the graph adds anything." if idle else ""
    return f"{name}: against its controls, its groups sort held-out patients {'; '.join(parts)}.{closing}"

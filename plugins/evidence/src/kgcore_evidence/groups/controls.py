"""Groupings beside their controls and each other: how well their order in training sorts held-out patients."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from kgcore import Evidence, Floats, Ints, Study
from kgcore.stats import concordance

from .held_out import hold_out
from .score import Sample

BLOCKS = 20


def compare(study: Study, sample: Sample, names: list[str]) -> Evidence:
    """Each grouping against its controls, and the first against the others."""
    pairs = [(chain.control_of, chain.name) for chain in study.chains.values() if chain.control_of in names]
    pairs += [(names[0], other) for other in names[1:]]
    if not pairs or study.discovery is not None:
        return Evidence()
    sample = replace(sample, covariates=None)
    patients = sample.patients.max() + 1
    block = study.rng("group comparison").permutation(patients)[sample.patients] % BLOCKS
    scores = {name: _scores(study, sample, name, block) for name in dict.fromkeys(np.ravel(pairs).tolist())}
    metric = "auc" if sample.outcome.kind == "label" else "c_index"
    keys = [f"group_{metric}{end}" for end in ("", "_low", "_high")]
    table = pd.DataFrame(
        [(name, other, other not in names, metric, *_interval(scores[name] - scores[other])) for name, other in pairs],
        columns=["plugin", "against", "control", "metric", "difference", "low", "high"],
    )
    return Evidence(
        metrics={name: dict(zip(keys, _interval(each), strict=True)) for name, each in scores.items()},
        tables={"group_comparison": table},
        notes=tuple(_verdict(study, str(name), rows) for name, rows in table[table["control"]].groupby("plugin")),
    )


def _scores(study: Study, sample: Sample, name: str, block: Ints) -> Floats:
    """The concordance within folds: of everyone, then with each block of patients left out."""
    held = hold_out(sample, study.folds(name))
    place, strata = (
        np.where(held.fold >= 0, np.nan_to_num(held.place, nan=0.5), np.nan),
        sample.stratified(held.fold + 1).strata,
    )
    left_out = (-1, *range(block.max() + 1))
    return np.array([concordance(sample.outcome, np.where(block == b, np.nan, place), strata) for b in left_out])


def _interval(scores: Floats) -> tuple[float, float, float]:
    """The estimate and its 95% limits, by the grouped jackknife."""
    estimate, others = float(scores[0]), scores[1:]
    margin = float(stdtrit(len(others) - 1, 0.975) * np.sqrt((len(others) - 1) * others.var()))
    return estimate, estimate - margin, estimate + margin


def _verdict(study: Study, name: str, rows: pd.DataFrame) -> str:
    def listed(controls: pd.Series) -> str:
        return ", ".join(control.removeprefix(f"{name}.") for control in controls)

    def has_graph(chain: str) -> bool:
        graph = study.fit(chain).result.graph
        return graph is not None and len(graph.source) > 0

    beaten, better = rows["against"][rows["low"] > 0], rows["against"][rows["high"] < 0]
    level = rows["against"].drop([*beaten.index, *better.index])
    parts = [
        f"{verb} {listed(controls)}"
        for verb, controls in (("better than", beaten), ("no better than", level), ("worse than", better))
        if len(controls)
    ]
    idle = has_graph(name) and not all(map(has_graph, (*level, *better)))
    closing = " The graph adds nothing that can be shown here." if idle else ""
    return f"{name}: its groups sort held-out patients {'; '.join(parts)}.{closing}"

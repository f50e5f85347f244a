"""Held-out predictions of any plugin: their accuracy, calibration and risk groups, beside controls and each other."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kgcore import Evidence, InputError, Settings, Study
from kgcore.stats import design, effects

from . import calibration, standard, tiers
from .calibration import Calibrated
from .scores import HeldOut, Ranking

MOST_ABSENT = 0.5
"""A model that lacks more than this share of its features' weight in a second cohort is another model."""
FAILS, HOLDS = "does not replicate", "replicates"
OTHER_UNITS = (
    "Predicted chances are not compared with observed ones, as this cohort's times seem not to be in the run's units. "
    "Say how many of its units make one of the run's: [plugin.prediction] time_factor = 30.44 for days against months."
)
Metrics = dict[str, Any]


class Params(Settings):
    """What is worked out beside the score."""

    horizon: float | None = Field(None, gt=0)
    """The time at which survival predictions are calibrated; by default the median follow-up time."""
    time_factor: float | None = Field(None, gt=0)
    """In a validation: how many of this cohort's units of time make one of the run's."""
    risk_groups: bool = True
    """Test high against low risk. It takes almost as many refits as the cross-validation does."""


def run(study: Study, params: Params) -> Evidence | None:
    """Score every chain that gives predictions, and its controls."""
    task = study.task
    shown = [name for name, result in study.results.items() if result.predictions is not None]
    if task.outcome is None or not shown:
        return None
    key, word = task.outcome.wording.score_key, task.outcome.wording.score
    patient = np.unique(task.patients, return_inverse=True)[1]
    metrics: dict[str, dict[str, Any]] = {}
    rankings, helds, notes = {}, {}, []
    for name in [*shown, *_controls(study, shown)]:
        if (held := HeldOut.of(task, study.folds(name))) is None:
            continue
        metrics[name] = {}
        if (ranking := Ranking.of(held, patient)) is None:
            notes.append(f"{name} has no {word}: no two held-out patients of one fold and stratum can be compared.")
            continue
        rankings[name], helds[name] = ranking, held
        metrics[name], verdict = _judged(study, name, held, ranking, params)
        notes += verdict
    for name in shown:
        if name in rankings and (alone := rankings.get(standard.standard_of(name))):
            metrics[name].update(standard.gain(rankings[name], alone, key))
    comparison = pd.DataFrame(_comparisons(study, rankings, key))
    parts = [_on_own_scale(study, name, helds, params, metrics) for name in shown if name in helds]
    tables = {"comparison": comparison, **_stacked([part.tables for part in parts])}
    chances = [part.patients for part in parts if part.patients is not None]
    notes += [note for part in parts for note in part.notes]
    return Evidence(
        metrics,
        patients=pd.concat(chances, axis=1) if chances else None,
        tables={name: table for name, table in tables.items() if len(table)},
        notes=(*notes, *standard.verdicts(study, metrics), *_verdicts(study, comparison, word)),
    )


def _judged(study: Study, name: str, held: HeldOut, ranking: Ranking, params: Params) -> tuple[Metrics, list[str]]:
    """One chain's metrics, and in a validation the verdict on it."""
    key, word = held.outcome.wording.score_key, held.outcome.wording.score
    (low, high), shown = ranking.interval, name in study.results
    found: Metrics = {key: ranking.value, f"{key}_low": low, f"{key}_high": high}
    found.update(held.outcome.accuracy(held.prediction, held.above, held.fold))
    if params.risk_groups and (shown or study.discovery is not None) and not standard.is_alone(name):
        found.update(_risk_groups(study, name))
    if study.discovery is None:
        return found, []
    verdict = _replicates(study, name, held, ranking)
    found["replicated"] = verdict == HOLDS
    if verdict not in (FAILS, HOLDS):
        found["caveat"] = verdict
    found[f"discovery_{key}"] = study.discovery.info["metrics"].get(name, {}).get(key)
    note = f"{name}: the prediction {verdict} ({word} {ranking.value:.2f}, {low:.2f} to {high:.2f})."
    return found, [note] if shown else []


def _on_own_scale(
    study: Study, name: str, helds: Mapping[str, HeldOut], params: Params, metrics: Mapping[str, Metrics]
) -> Evidence:
    """A chain's calibration, and that of any tiers. What they come to is added to `metrics`."""

    def calibrated(chain: str) -> Calibrated | None:
        if study.discovery is not None:
            return calibration.in_a_validation(_frozen(study, chain), helds[chain], params.time_factor)
        return calibration.in_a_run(study, chain, helds[chain], _horizon(study, name, params), metrics[chain])

    if (own := calibrated(name)) is None:
        doubtful = study.discovery is not None and calibration.in_other_units(_frozen(study, name), helds[name].outcome)
        return Evidence(notes=(OTHER_UNITS,) if doubtful else ())
    table = own.bins()
    table.insert(0, "plugin", name)
    if not tiers.cutoffs(study, name):
        return Evidence(tables={"calibration": table})
    alone = standard.standard_of(name)
    found = tiers.assess(study, name, own, calibrated(alone) if alone in helds else None)
    metrics[name].update(found.metrics[name])
    return Evidence(patients=found.patients, tables={"calibration": table, **found.tables})


def _frozen(study: Study, name: str) -> Any:
    assert study.discovery is not None
    return study.discovery.info["metrics"].get(name, {}).get("calibration")


def _horizon(study: Study, name: str, params: Params) -> float | None:
    """A model that gives chances itself has a horizon, which the others share unless they are given one."""
    own = {chain: result.metrics.get("horizon") for chain, result in study.results.items()}
    if params.horizon and own[name] and params.horizon != own[name]:
        raise InputError(f"{name} has the horizon {own[name]:g}, and [plugin.prediction] {params.horizon:g}. Give one.")
    return next(filter(None, [own[name], params.horizon, *own.values()]), study.baseline.outcome.horizon())


def _stacked(parts: Sequence[Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    names = dict.fromkeys(name for tables in parts for name in tables)
    return {name: pd.concat([tables[name] for tables in parts if name in tables], ignore_index=True) for name in names}


def _controls(study: Study, shown: list[str]) -> list[str]:
    unfair = [standard.standard_of(name) for name in shown] if standard.lacking(study) else []
    return [name for name, chain in study.chains.items() if chain.control_of in shown and name not in unfair]


def _replicates(study: Study, name: str, held: HeldOut, ranking: Ranking) -> str:
    """The verdict on a frozen model."""
    weights = _weights(study, name)
    absent = weights[np.isnan(study.task.matrix(weights.index)).all(axis=0)]
    if absent.sum() > MOST_ABSENT * weights.sum() and not standard.is_alone(name):
        lacking = f"{len(absent):,} of its {len(weights):,} features"
        return (
            f"cannot be judged, as this cohort lacks {lacking}, with {absent.sum() / weights.sum():.0%} of its weight"
        )
    if ranking.value <= 0.5 or ranking.p > study.budget.claim_level:
        return FAILS
    if standard.is_alone(name) or standard.adds(study, held):
        return HOLDS
    return f"{FAILS} beyond the covariates"


def _weights(study: Study, name: str) -> pd.Series:
    """The features that a frozen model uses, by their importance where it gave one, and otherwise all alike."""
    assert study.discovery is not None
    names, table = study.task.names, study.discovery.tables.get(f"{name}.importance")
    if table is not None and {"feature", "importance"} <= set(table):
        weights = table["importance"].abs().groupby(table["feature"].astype(str)).sum()
        if (used := weights.index.isin(names) & (weights > 0)).any():
            return weights[used]
    selections = [step.selected for step in study.fit(name).model.steps if step.selected]
    own = [features for features in selections if set(features) <= set(names)]
    return pd.Series(1.0, list(own[-1] if own else names))


def _risk_groups(study: Study, name: str) -> dict[str, float]:
    """Above against below the training cut-off, on forward folds: a test of pooled folds rejects 14% of noise."""
    task = study.task
    held = HeldOut.of(task, study.forward(name, "predictions"))
    if held is None or held.above.all() or not held.above.any():
        return {}
    covariates = design(task.covariates)
    test = effects(held.outcome, held.above, held.block, None if covariates is None else covariates[held.rows]).iloc[0]
    found = {f"risk_{key}": test[key] for key in ("n", "n_other", "effect", "effect_low", "effect_high")}
    return {**found, "risk_p": test["p"]}


def _comparisons(study: Study, rankings: Mapping[str, Ranking], metric: str) -> Iterator[dict[str, Any]]:
    pairs = [(main, name) for name in rankings if (main := study.chains[name].control_of) in rankings]
    for name, against in [*pairs, *combinations((name for name in rankings if name in study.results), 2)]:
        own, other = rankings[str(name)], rankings[against]
        row = {"plugin": name, "against": against, "control": against not in study.results, "metric": metric}
        yield {**row, **own.less(other), "score": own.value, "score_against": other.value}


def _verdicts(study: Study, comparison: pd.DataFrame, word: str) -> Iterator[str]:
    """One sentence for each recipe that has controls of its own."""
    if comparison.empty:
        return
    own = comparison["control"] & (comparison["against"] != comparison["plugin"].map(standard.standard_of))
    for name, rows in comparison[own].groupby("plugin", sort=False):
        unbeaten = rows[rows["low"] <= 0].sort_values("difference", kind="stable")
        controls = "other controls" if comparison["against"].eq(standard.standard_of(str(name))).any() else "controls"
        if unbeaten.empty:
            yield f"{name} predicted better than each of its {controls}."
            continue
        listed = [
            f"{row.against.removeprefix(f'{name}.')} ({row.difference:+.3f}, {row.low:+.3f} to {row.high:+.3f})"
            for row in unbeaten.head(4).itertuples()
        ]
        more = f" and {len(unbeaten) - 4} more" if len(unbeaten) > 4 else ""
        subject = "the graph" if any("graph" in step.gave for step in study.fit(name).model.steps) else "the method"
        subject = "the prior" if unbeaten["against"].eq(f"{name}.no-prior").all() else subject
        which = f"{len(unbeaten)} of its {len(rows)}" if len(unbeaten) < len(rows) else "any of its"
        yield (
            f"{name} did not beat {which} {controls}, so these data do not show that {subject} adds anything. "
            f"Its {word} less theirs, with the 95% interval: {', '.join(listed)}{more}."
        )

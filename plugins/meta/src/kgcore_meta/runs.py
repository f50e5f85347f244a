"""Reading the effects of finished runs, and refusing those that cannot be pooled."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import pandas as pd

from kgcore import InputError, Outcome, Run, Task
from kgcore.reading import are_swapped, listed

from . import fingerprints, overlap, terms

TEXTS = ["cohort", "endpoint", *terms.IDENTITY]
OTHER_UNITS = 5
"""Two cohorts seldom differ so many times in the spread of one measurement."""


def outcome_of(run: Run) -> Outcome:
    """That of a run that `check` has passed."""
    outcome = run.outcome
    assert outcome is not None
    return outcome


def ids_of(run: Run) -> pd.DataFrame:
    """The `patient` and `sample` of everyone whose outcomes it saw."""
    own = run.patients.reindex(columns=["patient", "sample"]).astype(object)
    ids = pd.concat(
        [own, pd.DataFrame({"patient": sorted(run.everyone - set(own["patient"]))}, dtype=object)], ignore_index=True
    )
    return ids.assign(sample=ids["sample"].where(ids["sample"].notna(), ids["patient"]))


def main_endpoint(run: Run) -> str:
    """Its name."""
    return str(next(iter(run.info["endpoints"])))


def check(runs: Mapping[str, Run], distinct_ids: bool, remedy: str) -> None:
    """Refuse runs that lack effects, measure different things or share patients. `remedy` waives equal ids."""
    for name, run in runs.items():
        if reason := _unusable(run):
            raise InputError(f"{name} {reason}")
    for (first, one), (second, other) in combinations(runs.items(), 2):
        if reason := _unlike(one, other):
            raise InputError(f"{first} and {second} cannot be pooled: {reason}")
        ids = None if distinct_ids else (ids_of(one), other.everyone)
        check_apart(f"{first} and {second}", ids, outcome_of(one), fingerprints.of_run(one), other, remedy)


def check_apart(
    both: str,
    ids: tuple[pd.DataFrame, frozenset[str]] | None,
    outcome: Outcome,
    prints: pd.Series,
    run: Run,
    remedy: str,
) -> None:
    """Refuse a cohort, which has this outcome and these fingerprints, if it shares patients with a run."""
    harm = "A patient who counts twice makes a chance finding look confirmed."
    fix = "Leave them out of one cohort with [cohort] drop."
    residuals = outcome.residuals(), outcome_of(run).residuals()
    equal = overlap.shared_outcomes(outcome, outcome_of(run))
    equal = equal or fingerprints.shared(prints, fingerprints.of_run(run), residuals)
    if ids is not None and (shared := overlap.shared_ids(*ids)):
        unless = "" if equal else f" If the ids only coincide, {remedy}."
        raise InputError(f"{both} share {shared}. {harm} {fix}{unless}")
    if equal:
        raise InputError(f"{both} seem to share patients: {equal}. {harm} {fix}")


def check_second(task: Task, run: Run) -> None:
    """Refuse a second cohort that holds the run's own patients under other ids."""
    if run.outcome is None or task.outcome is None or fingerprints.of_run(run).isna().all():
        return
    residuals = task.outcome.residuals(), run.outcome.residuals()
    if reason := fingerprints.shared(fingerprints.of_task(task), fingerprints.of_run(run), residuals):
        raise InputError(
            f"This cohort and the run's seem to share patients: {reason}. Those validate nothing. Leave them out with "
            "[cohort] drop or, if they are different people, set [cohort] distinct_rows = true."
        )


def unrecognisable(runs: Mapping[str, Run]) -> Iterator[str]:
    """A note, if some runs' patients could be compared only by their ids and outcomes."""
    if names := [name for name, run in runs.items() if fingerprints.of_run(run).isna().any()]:
        yield (
            f"The patients of {listed(names)} have no fingerprints, so any that are shared under other ids may have "
            f"been missed. A new run of up to {fingerprints.MOST_SAMPLES:,} samples has them."
        )


def _unusable(run: Run) -> str:
    if run.info["command"] not in ("run", "meta"):
        return (
            f"is from `kgrun {run.info['command']}`, which does not estimate every feature's effect. "
            "Analyse that cohort with `kgrun --config`, and give that run."
        )
    if run.subgroups:
        folders = listed(list(run.info.get("subgroups", {}).values()) or list(run.subgroups))
        return f"was split into subgroups. Give the folders inside it that you mean: {folders}."
    if run.info["outcome"] is None:
        return "has no outcome, and so no effects. Run it again with an [outcome]."
    if "effects" in run.tables:
        return ""
    if run.info["config"]["output"]["assessors"] is not None:
        return "has no table of effects. Run it again with `cohorts` among its [output] assessors."
    return (
        f"has no table of effects: its folder (format {run.info['format']}) is from a kgrun that kept no error for the "
        "effect of a whole measurement. Run its config again."
    )


def _unlike(one: Run, other: Run) -> str:
    """As in a validation, the main endpoints stand for each other, and further ones for those of the same name."""
    if bool(one.info["arms"]) != bool(other.info["arms"]):
        return "one's effects are interactions with a treatment, and the other's are not. Give both or neither one."
    (main, *further), (other_main, *other_further) = one.info["endpoints"], other.info["endpoints"]
    if main in other_further or other_main in further:
        return f"one's main endpoint is {main}, and the other's {other_main}. Give both the same under [outcome]."
    for own, theirs in [(main, other_main), *((name, name) for name in further if name in other_further)]:
        if reason := _unlike_endpoints(one.info["endpoints"][own], other.info["endpoints"][theirs]):
            return reason if own == main else f"for the endpoint {own}, {reason}"
    spreads = [outcome_of(run).likelihood().link.spread for run in (one, other)]
    if max(spreads) > OTHER_UNITS * min(spreads):
        return (
            f"their outcomes have standard deviations of {spreads[0]:.3g} and {spreads[1]:.3g}, and so can hardly be "
            "in the same units. Convert one, and run it again."
        )
    return swapped(one.info, other.info) or (outcome_of(one).unlike(other.info) or outcome_of(other).unlike(one.info))


def _unlike_endpoints(one: Mapping[str, Any], other: Mapping[str, Any]) -> str:
    if one["kind"] != other["kind"]:
        return f"one has a {one['kind']} outcome, and the other a {other['kind']} one."
    if one["higher_is_worse"] != other["higher_is_worse"]:
        return "a higher outcome is worse in one, and better in the other."
    return swapped(one, other)


def swapped(facts: Mapping[str, Any], others: Mapping[str, Any]) -> str:
    """Why two cohorts' effects have opposite signs, if they name the same classes or arms the other way round."""
    for key in ("labels", "arms"):
        own, theirs = facts.get(key), others.get(key)
        if own and are_swapped(own, theirs):
            return f"their {key}, {own[0]} and {own[1]}, are the other way round. Run one again to match."
    return ""


def cohort_names(name: str, run: Run, stacked: pd.Series) -> pd.Series:
    """A run is one cohort of its own name, unless it holds several."""
    several = run.tables["outcomes"].reindex(columns=["cohort"])["cohort"].nunique() > 1
    return f"{name}: " + stacked.astype(str) if several else pd.Series(name, stacked.index)


def effects_of(runs: Mapping[str, Run]) -> pd.DataFrame:
    """All the runs' effects, but for those of signatures that a search picked. Terms are not yet matched.

    The main endpoint takes the name that it has in the first run by name.
    """
    parts, main = [], main_endpoint(runs[min(runs)])
    for name, run in sorted(runs.items()):
        table = run.tables["effects"]
        table = table.assign(**{text: table[text].astype(object).fillna("") for text in TEXTS})
        table["endpoint"] = table["endpoint"].mask(table["endpoint"] == main_endpoint(run), main)
        parts.append(table.assign(cohort=cohort_names(name, run, table["cohort"]))[~table["searched"].astype(bool)])
    return pd.concat(parts, ignore_index=True)

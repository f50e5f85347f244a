"""The run that `kgrun meta` writes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from kgcore import ALPHA, Budget, InputError, Run, flag
from kgcore.reading import FAIR_SHARE, listed
from kgcore.stats import benjamini_hochberg

from . import echoes, fingerprints, terms
from . import runs as finished
from .effects import stored
from .pooling import caution, flagged, pool

FEWEST = 10
"""A term is tested if all the cohorts together have so many samples on each side, as in a run's search."""
LEADING = (
    *("signature", "features", "n", "events", "effect", "effect_low", "effect_high", "p_nominal", "p_adjusted", "q"),
    *("stability", "significant", "found_by", "endpoint", "cohorts", "i2", "flag", "rests_on"),
)
ALLOWANCES = {"adjust": "adjusted for", "strata": "stratified by"}


def run(runs: Mapping[str, Run], distinct_ids: bool) -> Run:
    """Every feature's pooled effect, with p-values corrected for all of them."""
    if len(runs) < 2:
        raise InputError("Pooling needs at least two runs: kgrun meta RUN RUN...")
    runs = dict(sorted(runs.items()))
    finished.check(runs, distinct_ids, "give --distinct-ids")
    effects = terms.matched(finished.effects_of(runs))
    endpoints, outcomes = _endpoints(runs), _outcomes(runs)
    table = _tested(effects, endpoints)
    if not table["cohorts"].gt(1).any():
        examples = effects.groupby("cohort")["feature"].first()
        raise InputError(
            f"No feature has an effect in two of these runs. They have names such as {listed(examples.tolist())}. "
            "Give them the same names with [[data]] rename or genes, and run them again."
        )
    table["explained_by"] = _explained(table, effects, next(iter(endpoints)))
    ids = outcomes[[name for name in ("patient", "sample", "cohort") if name in outcomes]]
    tables = {"biomarkers": table, "patients": ids, "nodes": pd.DataFrame(columns=["node", "type"])}
    tables |= {"outcomes": outcomes, "effects": stored(effects)}
    prints = pd.concat(map(fingerprints.of_run, runs.values()))
    tables["fingerprints"] = fingerprints.table(ids.get("sample", ids["patient"]), prints)
    if others := sorted(frozenset().union(*(run.everyone for run in runs.values())) - set(ids["patient"])):
        tables["other_patients"] = pd.DataFrame({"patient": others})
    return Run(_info(runs, effects, table) | {"endpoints": endpoints}, tables)


def _endpoints(runs: Mapping[str, Run]) -> dict[str, dict[str, Any]]:
    """Each endpoint as the first run that has it describes it, with the counts of them all."""
    found: dict[str, dict[str, Any]] = {}
    for run in runs.values():
        for name, about in run.info["endpoints"].items():
            key = next(iter(found), name) if name == finished.main_endpoint(run) else name
            if (known := found.get(key)) is None:
                found[key] = dict(about)
            else:
                known |= {count: known[count] + about[count] for count in ("samples", "events") if about[count]}
    return found


def _tested(effects: pd.DataFrame, endpoints: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """The rows of `biomarkers.csv`, best first. A further endpoint that only one cohort has gets none."""
    parts = [
        _without_mirrors(pool(own, endpoints[str(name)]["ratio"])).assign(endpoint=name)
        for name, own in effects.groupby("endpoint")
        if own["cohort"].nunique() > 1 or name == next(iter(endpoints))
    ]
    table = pd.concat(parts, ignore_index=True)
    small = table[["n", "n_other"]].min(axis=1) < FEWEST
    p = table.pop("p_least").mask(small).to_numpy()
    table = table.assign(p_adjusted=Budget().of_pooled(p), q=benjamini_hochberg(p), found_by="meta", family="single")
    table["significant"] = table["p_adjusted"] <= ALPHA
    table = flagged(table, table["significant"])
    flag(table, small, "too few patients")
    table["effect_per_sd"] = table["effect"].where(table["n_other"].isna())
    table = table.rename(columns={"term": "signature", "feature": "features"})
    table = table.drop(columns=["modality", "information"]).sort_values(
        ["p_adjusted", "p_nominal", "signature", "endpoint"]
    )
    return table.reindex(columns=list(dict.fromkeys([*LEADING, *table]))).reset_index(drop=True)


def _explained(table: pd.DataFrame, effects: pd.DataFrame, main: str) -> pd.Series:
    """Every endpoint uses the main one's sketches."""
    sketches = echoes.sketches_of(effects[effects["endpoint"] == main])
    parts = [
        echoes.explained_by(own["signature"], effects[effects["endpoint"] == name], sketches)
        for name, own in table[table["significant"]].groupby("endpoint")
    ]
    return pd.concat(parts) if parts else pd.Series(dtype=object)


def _without_mirrors(table: pd.DataFrame) -> pd.DataFrame:
    """The two levels of a feature say the same thing, so only the later is kept; and of yes and no, the yes."""
    table = table[~terms.is_absence(table["term"], table["feature"])]
    keys = table[["feature", "cohorts"]].assign(size=table["z"].abs().round(6), all=table["n"] + table["n_other"])
    return table[~keys.duplicated(keep="last")].copy()


def _outcomes(runs: Mapping[str, Run]) -> pd.DataFrame:
    parts = []
    for name, run in runs.items():
        table = run.tables["outcomes"].drop(columns="stratum", errors="ignore")
        parts.append(table.assign(cohort=finished.cohort_names(name, run, table.reindex(columns=["cohort"])["cohort"])))
    return pd.concat(parts, join="inner", ignore_index=True)


def _declared(run: Run) -> dict[str, Any]:
    return run.info["config"]["outcome"] or {}


def _info(runs: Mapping[str, Run], effects: pd.DataFrame, table: pd.DataFrame) -> dict[str, Any]:
    first, counts = next(iter(runs.values())), [run.info["patients"] for run in runs.values()]
    analysed, samples = (sum(each[key] for each in counts) for key in ("analysed", "samples"))
    events = None if counts[0]["events"] is None else sum(each["events"] for each in counts)
    common = {
        key: sorted(set.intersection(*(set(_declared(run).get(key, ())) for run in runs.values())))
        for key in ALLOWANCES
    }
    measured = effects[effects["modality"] != ""].drop_duplicates("feature")
    figures = {
        "cohorts": effects["cohort"].nunique(),
        "tested": table["p_adjusted"].count(),
        "in_every_cohort": np.count_nonzero(table["cohorts"] == effects["cohort"].nunique()),
    }
    return {
        "config": {"outcome": _declared(first) | common if _declared(first) else None},
        "inputs": {
            f"{name}/{path}": digest for name, run in runs.items() for path, digest in run.info["inputs"].items()
        },
        "patients": {"read": analysed, "analysed": analysed, "excluded": {}, "samples": samples, "events": events},
        "features": measured["modality"].value_counts().to_dict(),
        "outcome": first.info["outcome"],
        **finished.outcome_of(first).facts(),
        "arms": first.info["arms"],
        "metrics": {"meta": figures},
        "notes": [*_differences(runs), *finished.unrecognisable(runs), *_cautions(table, effects)],
    }


def _differences(runs: Mapping[str, Run]) -> Iterator[str]:
    """What the runs declared differently. Only the user can say whether that matters."""

    def by_run(said: Mapping[str, str]) -> str:
        return "; ".join(f"{name}: {text or 'nothing'}" for name, text in said.items())

    for key, verb in ALLOWANCES.items():
        said = {name: ", ".join(sorted(_declared(run).get(key, ()))) for name, run in runs.items()}
        if len({text.casefold() for text in said.values()}) > 1:
            yield f"The runs were not {verb} the same columns ({by_run(said)}), so their effects may differ."
    facts = {
        name: {**finished.outcome_of(run).facts(), "arms": run.info["arms"], "outcome": finished.main_endpoint(run)}
        for name, run in runs.items()
    }
    for key in sorted({key for own in facts.values() for key in own} - {"direction_known"}):
        values = {name: own.get(key) for name, own in facts.items()}
        said = {name: " / ".join(v) if isinstance(v, list | tuple) else str(v) for name, v in values.items()}
        if len({text.casefold() for text in said.values()}) > 1:
            yield f"The runs differ in their {key} ({by_run(said)}). They were pooled as if these meant the same."
    if not finished.outcome_of(next(iter(runs.values()))).ratio:
        yield "The effects are in the outcome's own units, which must be the same in every run."


def _cautions(table: pd.DataFrame, effects: pd.DataFrame) -> Iterator[str]:
    yield from caution(table[table["significant"]])
    if alone := sorted(set(effects["endpoint"]) - set(table["endpoint"])):
        yield f"Endpoints that only one cohort has by name were not pooled: {listed(alone)}."
    shared = effects.groupby("term")["cohort"].transform("nunique").gt(1)
    partners = shared[effects["se"].notna()].groupby(effects["cohort"]).mean()  # most rare mutations are one cohort's
    for cohort, share in partners[partners < FAIR_SHARE].items():
        yield f"Only {share:.0%} of the features of {cohort} are in another cohort, by name and modality."

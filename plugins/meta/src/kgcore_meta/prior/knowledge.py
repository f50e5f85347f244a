"""`Task.earlier`: what earlier runs found, under this cohort's names.

It has a row for each term that they share, strongest first. `z` is the earlier runs' pooled evidence, turned so that
it is positive where this cohort's residuals should rise; `size` is that per unit of information, which is about the
effect per standard deviation; `q` is the false discovery rate; and `predictive` says that these are interactions with
a treatment. `preserved`, from 0 to 1, says how far the features of the score move together here as they did there;
it is NaN if they did not there.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from kgcore import ALPHA, Cohort, Floats, InputError, Run, Score, Task
from kgcore.reading import listed
from kgcore.stats import benjamini_hochberg

from .. import echoes, fingerprints, terms
from .. import runs as finished
from ..pooling import pool

REMEDY = "set [cohort] distinct_ids = true"
HELD = 0.25
"""A feature joins the score up to this false discovery rate."""
NOTHING_HELD = "None held there at a false discovery rate of 5%, so it has no score and leaves the models as they are."
MOST_MEMBERS = 300
FEWEST_TO_COMPARE, SLIGHT = 10, 0.02
"""Fewer features, or a smaller mean correlation, say nothing about whether a score is preserved."""
PICKED = 0.5
"""About the share of patients who inform a size, which turns its square into a correlation."""
PRESERVED, RELEVANT = (1 / 3, 2 / 3), (0.02, 0.8)
"""The chance that a prior applies rises from the one to the other as its score is better preserved."""
UNTOLD = 0.5
"""That chance where preservation cannot be judged."""
SMALLEST_P = 1e-300


def inform(cohort: Cohort, runs: Mapping[str, Run], distinct_ids: bool) -> Cohort:
    """The cohort with the runs' pooled evidence, and a note of what that is."""
    task, names = cohort.task, listed(sorted(runs))
    if task.outcome is None:
        return replace(cohort, notes=(*cohort.notes, f"With no [outcome], the prior {names} is not used."))
    finished.check({f"the prior {name}": run for name, run in runs.items()}, distinct_ids, REMEDY)
    prints = fingerprints.of_task(task)
    for name, run in runs.items():
        _check(cohort, prints, f"the prior {name}", run, distinct_ids)
    like = next(iter(runs.values()))
    theirs, earlier = finished.outcome_of(like), _shared(task, runs)
    if earlier.empty:
        raise InputError(
            f"The prior {names} has an effect for none of this cohort's features, such as "
            f"{listed(task.names[:3].tolist())}. Give them the same names with [[data]] rename or genes."
        )
    turn = 1 if theirs.higher_is_worse == task.outcome.higher_is_worse else -1
    earlier[["z", "size"]] *= turn
    earlier["predictive"] = bool(like.info["arms"])
    patients = sum(run.info["patients"]["analysed"] for run in runs.values())
    shared, held = (rows["feature"].nunique() for rows in (earlier, _held(earlier)))
    notes = [
        f"The prior {names} has {patients:,} patients, and effects for {shared:,} of this cohort's "
        f"{len(task.columns):,} features. "
        + (f"Of those, {held:,} held there at a false discovery rate of {HELD:.0%}." if held else NOTHING_HELD)
    ]
    notes += finished.unrecognisable(runs)
    if (preserved := earlier["preserved"].iloc[0]) < PRESERVED[1]:
        notes.append(
            f"Those features move together only {preserved:.0%} as much here as there, as happens in another tissue. "
            "So the prior counts for less, unless this cohort's outcomes bear it out."
        )
    if theirs.kind != task.outcome.kind:
        notes.append(f"The prior has a {theirs.kind} outcome. What was worse there is expected to be worse here.")
    if task.treatment is not None and not like.info["arms"]:
        notes.append("The prior had no treatment, so it informs the models and not the search for interactions.")
    return replace(cohort, task=replace(task, earlier=earlier), notes=(*cohort.notes, *notes))


def _check(cohort: Cohort, prints: pd.Series, name: str, run: Run, distinct_ids: bool) -> None:
    task, everyone, theirs = cohort.task, cohort.endpoints.everyone or cohort.task, finished.outcome_of(run)
    assert task.outcome is not None
    own = pd.DataFrame({"patient": everyone.patients, "sample": everyone.samples})
    ids = None if distinct_ids else (own, run.everyone)
    finished.check_apart(f"This cohort and {name}", ids, task.outcome, prints, run, REMEDY)
    if run.info["arms"] and task.treatment is None:
        raise InputError(f"The effects of {name} are interactions with a treatment. Give [outcome] treatment here too.")
    alike = (theirs.kind, theirs.higher_is_worse) == (task.outcome.kind, task.outcome.higher_is_worse)
    for whose, outcome in (("this config", task.outcome), (f"the config of {name}, and run that again", theirs)):
        if not alike and (question := outcome.ask_direction()):
            raise InputError(f"This cohort and {name} differ in their outcomes. {question} Put it in {whose}.")
    facts = {**task.outcome.facts(), "arms": None if task.treatment is None else task.arms}
    if reason := finished.swapped(facts, run.info):
        raise InputError(f"This cohort and {name} do not agree: {reason}")


def _shared(task: Task, runs: Mapping[str, Run]) -> pd.DataFrame:
    """The runs' pooled evidence, on their main endpoint, for the terms of the task's columns."""
    own, effects = terms.of_columns(task.columns).assign(cohort="", endpoint=""), finished.effects_of(runs)
    effects = effects[effects["endpoint"] == finished.main_endpoint(runs[min(runs)])]
    both = terms.matched(pd.concat([own, effects], ignore_index=True))
    keys, effects = both["term"][: len(own)], both[len(own) :]
    pooled = pool(effects[effects["term"].isin(keys)], ratio=False)
    pooled = pooled.set_index("term").reindex(keys).reset_index(drop=True)
    z = -np.sign(pooled["z"]) * ndtri(pooled["p_least"].clip(SMALLEST_P) / 2)
    table = own[["term", "feature", "code"]].assign(z=z, size=z / np.sqrt(pooled["information"]))
    table = table.assign(q=benjamini_hochberg(pooled["p_least"]), strength=-z.abs(), key=keys).dropna(subset="z")
    table = table.sort_values(["strength", "term"], ignore_index=True)
    preserved = _preserved(members(replace(task, earlier=table)), task, effects)
    return table.drop(columns=["strength", "key"]).assign(preserved=preserved)


def _preserved(held: pd.DataFrame, task: Task, effects: pd.DataFrame) -> float:
    """The mean correlation of the score's features here, as a share of that there. No outcome here plays a part.

    Genes that mark one process in one tissue seldom move together in another (Langfelder et al., PLoS Comput Biol
    7:e1001057, 2011). There they were picked for following the outcome, and that much of their correlation is not owed.
    """
    if len(held) < FEWEST_TO_COMPARE:
        return np.nan
    signs = np.sign(held["z"].to_numpy())
    there = echoes.joined(held["key"], effects, echoes.sketches_of(effects))[0]
    here = np.nan_to_num(Score.fit(task, held["feature"].tolist(), signs).standardised(task)).T
    owed = _coherence(there, signs) - held["size"].abs().mean() ** 2 * PICKED
    return float(np.clip((_coherence(here, signs) + SLIGHT) / (owed + SLIGHT), 0, 1)) if owed > SLIGHT else np.nan


def _coherence(vectors: Floats, signs: Floats) -> float:
    """The mean cosine of two rows, each turned by its sign."""
    units = vectors * (signs / (np.linalg.norm(vectors, axis=1) + 1e-12))[:, None]
    return float(((units.sum(axis=0) ** 2).sum() - (units**2).sum()) / (len(units) * (len(units) - 1)))


def _held(earlier: pd.DataFrame) -> pd.DataFrame:
    """Nothing, unless some feature passes at 5%. So a prior of noise has a score only that often."""
    return earlier[(earlier["q"] <= HELD) & (earlier["q"].min() <= ALPHA)]


def members(task: Task) -> pd.DataFrame:
    """The rows of `earlier` that make the prior's score: numbers and mutations that held, and that vary here."""
    if (earlier := task.earlier) is None:
        return pd.DataFrame(columns=["feature", "z", "size"])
    held = _held(earlier)
    scorable = [column.name for column in task.columns if column.kind != "categorical"]
    held = held[held["feature"].isin(scorable) & (held["z"] != 0)].head(MOST_MEMBERS)
    values = task.matrix(held["feature"])
    return held[np.fmin.reduce(values, initial=np.inf) < np.fmax.reduce(values, initial=-np.inf)]


def relevance(task: Task) -> float:
    """The chance that the prior applies to this cohort, before its outcomes are seen."""
    if task.earlier is None or _held(task.earlier).empty:
        return RELEVANT[0]
    preserved = task.earlier["preserved"].iloc[0]
    return UNTOLD if np.isnan(preserved) else float(np.interp(preserved, PRESERVED, RELEVANT))


def score(task: Task) -> Score | None:
    """The mean of the `members`, each standardised here and weighted by its earlier z-score."""
    held = members(task)
    return Score.fit(task, held["feature"].tolist(), held["z"].to_numpy()) if len(held) else None

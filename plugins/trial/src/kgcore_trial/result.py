"""The trial's own result, on every endpoint."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from kgcore import Evidence, Settings, Study, Task, adjustment
from kgcore.stats import effects, with_limits

from .balance import balance
from .design import design_interactions
from .subgroups import subgroups
from .verdict import arm_names, who_gains

EFFECT = ["effect", "effect_low", "effect_high"]
MOST_HEADLINES = 5


def run(study: Study, params: Settings) -> Evidence | None:
    """The comparison of the arms was planned before the trial, so its p-value is given as it is."""
    task = study.task
    if task.treatment is None or task.outcome is None or len(np.unique(task.treatment)) < 2:
        return None
    overall, by_arm = [], []
    for name in (study.endpoints.main, *study.endpoints.further):
        own = study.task_of(name)
        if own.treatment is not None and len(np.unique(own.treatment)) == 2:
            overall.append({"endpoint": name, **_overall(own)})
            by_arm += [{"endpoint": name, **row} for row in _by_arm(own)]
    of_design = design_interactions(study)
    verdict = who_gains(study, of_design)
    tables = {
        "trial": pd.DataFrame(overall),
        "trial_arms": pd.DataFrame(by_arm),
        "trial_balance": balance(task),
        "trial_subgroups": subgroups(study, of_design),
        "trial_design": of_design,
    }
    return Evidence(
        metrics={"trial": {**{key: overall[0][key] for key in (*EFFECT, "p_nominal")}, "subgroups": verdict}},
        tables={name: each for name, each in tables.items() if len(each)},
        headlines=(*(_in_words(row, study.endpoints.everyone or task) for row in overall[:MOST_HEADLINES]), verdict),
    )


validate = run


def _overall(task: Task) -> dict[str, Any]:
    """With the run's strata and covariates; `effect_crude` is without them."""
    assert task.outcome is not None and task.treatment is not None
    arm, covariates = task.treatment.astype(float), adjustment(task)[0]
    row = effects(task.outcome, arm[:, None], task.declared, covariates).to_dict("records")[0]
    return {
        "measure": task.outcome.wording.effect,
        **{key: row[key] for key in EFFECT},
        "p_nominal": row["p"],
        "penalised": row["penalised"],
        "effect_crude": effects(task.outcome, arm[:, None])["effect"][0],
        "n_treated": row["n"],
        "events_treated": row["events"],
        "n_control": row["n_other"],
        "events_control": row["events_other"],
        **task.outcome.check_effect(arm, task.declared, covariates),
    }


def _by_arm(task: Task) -> Iterator[dict[str, Any]]:
    """A difference's interval is recovered from those of the arms (Zou and Donner, Stat. Medicine 27:1693, 2008)."""
    assert task.outcome is not None and task.treatment is not None
    for control, treated in task.outcome.side_by_side([~task.treatment, task.treatment]):
        difference = treated.value - control.value
        yield {
            "figure": control.axis,
            "share": control.share,
            **{"control": control.value, "control_low": control.low, "control_high": control.high},
            **{"treated": treated.value, "treated_low": treated.low, "treated_high": treated.high},
            "difference": difference,
            "difference_low": difference - np.hypot(treated.value - treated.low, control.high - control.value),
            "difference_high": difference + np.hypot(treated.high - treated.value, control.value - control.low),
        }


def _in_words(row: dict[str, Any], everyone: Task) -> str:
    control, treated = arm_names(everyone)
    effect = with_limits(*(row[key] for key in EFFECT))
    held_back = " One arm has no events, or only events, so a prior holds the ratio back." if row["penalised"] else ""
    figures = f"{row['measure']} {effect}, p {row['p_nominal']:.2g}"
    return f"{treated} against {control}, {row['endpoint']}: {figures}.{held_back}{_left_out(row, everyone)}"


def _left_out(row: dict[str, Any], everyone: Task) -> str:
    """Losing more patients from one arm than from the other can undo the randomisation."""
    assert everyone.treatment is not None
    (control, treated), size = arm_names(everyone), int(everyone.treatment.sum())
    of_treated, of_control = size - row["n_treated"], len(everyone) - size - row["n_control"]
    if not of_treated and not of_control:
        return ""
    return f" It leaves out {of_treated:,} on {treated} and {of_control:,} on {control}, who lack this endpoint."

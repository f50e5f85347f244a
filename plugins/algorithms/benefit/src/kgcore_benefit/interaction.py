"""Does the treatment's effect grow with the benefit score, in patients whose outcomes the score never saw?

In a run those are forward folds, since a test of pooled ordinary folds rejects too often. In a validation they are the
whole second cohort.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kgcore import Evidence, Floats, Ints, Outcome, Settings, Study
from kgcore.stats import centred, design, effects, interactions, normal_scores

from . import SCORES

STEP = "kgcore-benefit:benefit"
WRONG_WAY = "The estimate points the wrong way, so the p-value counts as 1."


@dataclass(frozen=True, eq=False)
class Placed:
    """The held-out patients' columns, end to end."""

    rows: Ints
    fold: Ints
    columns: pd.DataFrame

    @classmethod
    def of(cls, study: Study, name: str) -> Placed:
        """From a chain's forward folds."""
        refits = study.forward(name, "patients")
        parts = [each.placed.patients for each in refits if each.placed and each.placed.patients is not None]
        rows = np.concatenate([np.asarray(refit.draw.test) for refit in refits])
        return cls(rows, np.repeat(np.arange(len(parts)), [len(part) for part in parts]), pd.concat(parts))

    def standardised(self, column: str) -> Floats:
        """Normal scores within each fold, so that no outlier decides the test, with a standard deviation of 1 in all.

        A fold counts by how widely its own scores are spread, since a model that learnt little shrinks them.
        """
        raw = self.columns[[column]].to_numpy(float)
        spread = pd.Series(raw[:, 0]).groupby(self.fold).transform("std", ddof=0).to_numpy()
        scores = centred(normal_scores(raw, self.fold).astype(float), self.fold)[:, 0] * spread
        return np.asarray(scores / (scores.std() or 1))


def run(study: Study, params: Settings) -> Evidence | None:
    """Each benefit score's interaction, and the treatment's effect on each side of its cut."""
    names = [name for name in study.results if any(step.use == STEP for step in study.fit(name).model.steps)]
    if not names:
        return None
    if study.task.treatment is None:
        return Evidence(notes=("The benefit score cannot be judged without two arms. Give [outcome] treatment.",))
    metrics, tests, groups, verdicts = {}, [], [], []
    for name in names:
        placed = Placed.of(study, name)
        found = {column: _interaction(study, placed, column) for column in SCORES}
        metrics[name] = _metrics(study, name, found["score"])
        tests += [{"plugin": name, "score": column, **row} for column, row in found.items()]
        groups += [{"plugin": name, **row} for row in _groups(study, placed)]
        verdicts.append(f"{name}: {_verdict(study, found['score'])}")
    tables = {"benefit_interactions": pd.DataFrame(tests), "benefit_groups": pd.DataFrame(groups)}
    return Evidence(metrics, tables=tables, headlines=tuple(verdicts))


validate = run


def _interaction(study: Study, placed: Placed, column: str) -> dict[str, float]:
    """The change in the treatment's effect for each standard deviation of a score.

    Each arm has its own baseline, and the prognostic markers are allowed for. Each fold's score has its own effect on
    prognosis too. The p-value is two-sided, but 1 if the score points the wrong way.
    """
    baseline, rows, score = study.baseline, placed.rows, placed.standardised(column)
    assert baseline.treated is not None
    found = {"n": len(rows), "effect": np.nan, "effect_low": np.nan, "effect_high": np.nan, "p_nominal": 1.0}
    if not score.any():
        return found
    terms = [score * (placed.fold == fold) for fold in np.unique(placed.fold[score != 0])[1:]]
    terms += [] if baseline.fitted is None else list(baseline.fitted[rows].T)
    outcome, covariates = baseline.outcome.take(rows), np.column_stack(terms) if terms else None
    test = interactions(outcome, score, baseline.treated[rows], baseline.strata[rows], covariates, by_arm=True).iloc[0]
    found |= {key: float(test[key]) for key in ("effect", "effect_low", "effect_high")}
    if gains(outcome, found["effect"]):
        found["p_nominal"] = float(test["p"])
    return found


def gains(outcome: Outcome, effect: float) -> bool:
    """Whether an interaction says that higher scores gain more."""
    coefficient = outcome.coefficient(np.asarray(effect))
    return bool(coefficient < 0 if outcome.higher_is_worse else coefficient > 0)


def _metrics(study: Study, name: str, test: dict[str, float]) -> dict[str, Any]:
    found: dict[str, Any] = {f"interaction_{key}": test[key] for key in ("n", "effect", "effect_low", "effect_high")}
    found["interaction_p"] = test["p_nominal"]
    if study.discovery is not None:
        found["replicated"] = test["p_nominal"] <= study.budget.claim_level
        found["discovery_interaction_effect"] = study.discovery.info["metrics"].get(name, {}).get("interaction_effect")
    return found


def _groups(study: Study, placed: Placed) -> Iterator[dict[str, Any]]:
    """The treatment's effect in those who score above the average training patient, and in the rest."""
    task, rows, high = study.task, placed.rows, placed.columns["high"].to_numpy(bool)
    assert task.outcome is not None and task.treatment is not None
    covariates = design(task.covariates)
    arms = np.column_stack([np.where(side, task.treatment[rows], np.nan) for side in (high, ~high)])
    table = effects(task.outcome.take(rows), arms, task.blocks[rows], None if covariates is None else covariates[rows])
    for group, row in zip(("high", "low"), table.to_dict("records"), strict=True):
        sizes = {"group": group, "n": row["n"] + row["n_other"], "n_treated": row["n"]}
        yield sizes | {key: row[key] for key in ("effect", "effect_low", "effect_high")}


def _verdict(study: Study, test: dict[str, float]) -> str:
    if np.isnan(test["effect"]):
        return "the score cannot be judged, as it does not vary within both arms among the patients who test it."
    shown = test["p_nominal"] <= study.budget.claim_level
    who = "held-out patients" if study.discovery is None else "this cohort"
    outcome = study.baseline.outcome
    change = f"{'multiplies' if outcome.ratio else 'changes'} the treatment's {outcome.wording.effect}"
    gain = f"from {study.task.arms[1]}" + (f" on {study.endpoints.main}" if study.endpoints.further else "")
    verdict = (
        f"the score {'tells' if shown else 'was not shown to tell'} who gains more {gain}. In {who}, each "
        f"standard deviation of it {change} by {test['effect']:.2f} ({test['effect_low']:.2f} to "
        f"{test['effect_high']:.2f}); adjusted p {study.budget.of_claim(test['p_nominal']):.2g}."
    )
    return verdict if gains(outcome, test["effect"]) else f"{verdict} {WRONG_WAY}"

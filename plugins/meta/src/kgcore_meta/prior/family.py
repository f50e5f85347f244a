"""The family that spends its share of the 5% on what held in earlier runs.

Its features, their directions and their weights were all fixed by other patients, so the shared permutations remain
its null. A wrong prior costs the other families that share, and nothing else.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtri_exp

from kgcore import (
    Z95,
    Baseline,
    Floats,
    Hypotheses,
    RuleTest,
    Score,
    ScoreTest,
    Settings,
    Signature,
    Study,
    Task,
    implementation,
)

from .. import terms
from . import knowledge

SCORE = "prior score"
MOST_FEATURES = 1000
EVEN_RANKS = 10
"""A feature's weight is one over the root of its rank plus this, since chance decides much of the order."""
SCORE_WEIGHT = 0.25
"""Against all the features together. They are correlated, and so spend less of the 5% than their weights say."""
LEAST_SHARE = 0.25
"""The family's weight if the prior is unlikely to apply. It rises to that of the single markers."""
HUB = 0.5**0.5
"""A hub shares at least half of its variance with the score, as a module's does."""


@dataclass(frozen=True, eq=False)
class _Weighted:
    """One-sided z-scores whose tail probabilities are divided by their weights."""

    test: RuleTest
    directions: Floats
    weights: Floats

    def __call__(self, baselines: Sequence[Baseline]) -> Floats:
        tail = log_ndtr(-self.test(baselines) * self.directions) - np.log(self.weights)
        return np.asarray(-ndtri_exp(np.minimum(tail, np.log(0.5))) * self.directions)


def run(study: Study, baseline: Baseline, params: Settings) -> Hypotheses | None:
    """The features with a nominal p below 5% in the earlier runs, and their score."""
    task = study.task
    if task.earlier is None or task.earlier["predictive"].any() != (task.treatment is not None):
        return None
    rules, directions = _features(study, baseline, task.earlier)
    weights = [(rank + EVEN_RANKS) ** -0.5 for rank in range(len(rules))]
    hubs: list[list[str]] = [[] for _ in rules]
    if (score := knowledge.score(task)) is not None and len(score.members) > 1:
        rules.append(Signature.of_score(SCORE, score, task))
        directions.append(1.0)
        weights.append(max([SCORE_WEIGHT * sum(weights), *weights]) or 1)
        hubs.append(_hubs(score, task, baseline))
    if not rules:
        return None
    statistics = _Weighted(RuleTest(rules, task, baseline), np.array(directions), np.array(weights) / max(weights))
    held = knowledge.members(task)[["feature", "z"]]
    share = float(np.clip(knowledge.relevance(task) / knowledge.UNTOLD, LEAST_SHARE, 1))
    return Hypotheses(rules, statistics, weight=share, opens=hubs, tables={"score": held} if len(held) else {})


def _features(study: Study, baseline: Baseline, earlier: pd.DataFrame) -> tuple[list[Signature], list[float]]:
    """The single markers' own rules, best first, and the sign that each one's z-score should have."""
    held = earlier[(earlier["z"].abs() > Z95) & ~earlier["feature"].isin(study.cut_on_outcome())].head(MOST_FEATURES)
    findings = implementation("single", "family").run(study, baseline, Settings())
    numeric = set(held["feature"][held["code"].isna()])
    rank, sign = (dict(zip(held["term"], each, strict=True)) for each in (range(len(held)), np.sign(held["z"])))
    found = []
    for rule in findings.rules if findings else ():
        term = terms.of_rule(rule, numeric)
        is_number = rule.features[0] in numeric
        is_middle = is_number and np.isfinite([rule.parts.low[-1, 0], rule.parts.high[-1, 0]]).all()
        if term in rank and not is_middle:
            found.append((rank[term], rule, sign[term] * (rule.side if is_number else 1)))
    found.sort(key=lambda each: each[0])
    return [each[1] for each in found], [each[2] for each in found]


def _hubs(score: Score, task: Task, baseline: Baseline) -> list[str]:
    """The members that follow the score closely in this cohort, within strata and beyond any covariates."""
    values = np.column_stack([score.standardised(task) * np.sign(score.weights), score.evaluate(task)])
    beyond = ScoreTest(values, baseline).x
    sizes = np.maximum(np.linalg.norm(beyond, axis=1), 1e-12)
    correlations = beyond[:-1] @ beyond[-1] / (sizes[:-1] * sizes[-1])
    return list(score.members[correlations >= HUB].tolist())

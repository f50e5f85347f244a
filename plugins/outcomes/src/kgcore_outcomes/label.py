"""Two classes, such as responders and the rest."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from kgcore import Bools, Estimate, Floats, Ints, Likelihood, Link, Regression, Strata, Wording
from kgcore.reading import Candidate, Records, are_swapped
from kgcore.stats import deviance, logistic_each, wilson

from .baselines import stratified
from .events import Events, race
from .keys import LabelKeys
from .reading import label_column

LARGEST_SCORE = 12.0
"""Log odds are held within this, so that no sample's curvature vanishes."""


@dataclass(frozen=True, eq=False)
class Label(Events):
    """`event` is true for the positive class; `names` are the negative and the positive class."""

    event: Bools
    names: tuple[str, str] = ("negative", "positive")
    higher_is_worse: bool = False
    direction_known: bool = True

    kind = "label"
    Params = LabelKeys
    by_sample = True
    wording = Wording(
        outcome="a two-class outcome: [outcome] label",
        effect="odds ratio",
        effect_short="OR",
        score="AUC",
        score_key="auc",
        prediction="probability",
        above_cutoff="positive",
        events="positive",
        model="logistic regression",
        test="Mantel-Haenszel test",
    )

    @classmethod
    def read(cls, records: Records, params: LabelKeys) -> Self:
        """From one column."""
        event, names = label_column.read(records, params)
        if params.higher_is_better is not None:
            return cls(event, names, not params.higher_is_better, True)
        negative, positive = (label_column.is_response(records, params.label, name) for name in names)
        return cls(event, names, negative and not positive, negative or positive)

    @classmethod
    def candidates(cls, records: Records) -> Iterable[Candidate]:
        """Responses, and tumour against normal."""
        return label_column.candidates(records)

    @classmethod
    def simulate(cls, effect: Floats, events: float, rng: np.random.Generator) -> Self:
        """With `effect` as the log odds ratio."""
        return cls(race(effect, events, rng)[1])

    def facts(self) -> dict[str, Any]:
        """The classes' names, and whether the positive one is the worse."""
        return {"labels": self.names, "higher_is_worse": self.higher_is_worse, "direction_known": self.direction_known}

    @classmethod
    def restore(cls, table: pd.DataFrame, facts: Mapping[str, Any]) -> Self:
        """From `event` and `labels`."""
        direction = facts.get("higher_is_worse", False), facts.get("direction_known", True)
        return cls(table["event"].to_numpy(bool), tuple(facts["labels"]), *direction)

    def unlike(self, facts: Mapping[str, Any]) -> str:
        """With the classes the other way round, an opposite effect would seem to replicate."""
        if are_swapped(self.names, facts.get("labels")):
            positive = '", "'.join(self.names[0].split("/"))
            return f'The classes are the other way round from the run\'s. Give positive = ["{positive}"].'
        return super().unlike(facts)

    def obstacle(self) -> str:
        """Both classes must occur."""
        return "" if self.information else "every patient has the same label"

    def cumulants(self, expected: Floats) -> tuple[Floats, Floats]:
        """Those of a coin."""
        variance = expected * (1 - expected)
        return variance, variance * (1 - 2 * expected)

    def tallies(self, expected: Floats) -> Floats:
        """Observed and expected positives, and samples."""
        return np.array([self.event, expected, np.ones(len(expected))])

    @staticmethod
    def deviance(inside: Floats, measured: Floats) -> Floats:
        """The binomial deviance, which is the Poisson deviance of the positives plus that of the negatives."""
        of_negatives = deviance(
            inside[2] - inside[0], inside[2] - inside[1], measured[2] - measured[0], measured[2] - measured[1]
        )
        return Events.deviance(inside, measured) + of_negatives

    def regress(self, x: Floats, strata: Strata = None, offset: Floats | None = None) -> Regression:
        """Logistic regressions."""
        return logistic_each(self.risk_sets(strata), x, offset)

    def likelihood(self, strata: Strata = None) -> Likelihood:
        """The binomial likelihood."""
        return stratified(Binomial(self.observed), strata)

    @property
    def information(self) -> int:
        """The samples of the rarer class."""
        return int(min(self.event.sum(), (~self.event).sum()))

    def accuracy(self, prediction: Floats, called: Bools, fold: Ints) -> dict[str, float]:
        """Calls at the training cut-offs, and the precision-recall curve's areas averaged over folds."""
        event = self.event
        hits, recall, specificity = (called & event).sum(), called[event].mean(), 1 - called[~event].mean()
        folds = [fold == number for number in np.unique(fold[event])]
        areas = [_precision_recall(event[rows], prediction[rows]) for rows in folds]
        average_precision, auprc = np.average(areas, axis=0, weights=[rows.sum() for rows in folds])
        found = {
            "accuracy": (called == event).mean(),
            "balanced_accuracy": (recall + specificity) / 2,
            "precision": hits / called.sum() if called.any() else np.nan,
            "recall": recall,
            "specificity": specificity,
            "f1": 2 * hits / (called.sum() + event.sum()),
            "average_precision": average_precision,
            "auprc": auprc,
        }
        return (
            {**found, "brier": float(np.mean((prediction - event) ** 2))} if _are_probabilities(prediction) else found
        )

    def calibrate(self, prediction: Floats, on_scale: bool, horizon: float | None) -> dict[str, float] | None:
        """Probabilities need nothing, and other predictions cannot be calibrated."""
        return {} if _are_probabilities(prediction) else None

    def average(self, horizon: float | None = None) -> Estimate:
        """The share that is positive."""
        size, positive = len(self.event), int(self.event.sum())
        low, high = wilson(positive / size, size)
        text, note = f"{positive:,}/{size:,} ({positive / size:.0%})", "Lines are 95% Wilson intervals."
        return Estimate(positive / size, float(low), float(high), self.names[1], share=True, text=text, note=note)

    def describe(self) -> str:
        """The two classes and their sizes."""
        negative, positive = self.names
        return f"{self.event.sum()} positive ({positive}), {(~self.event).sum()} negative ({negative})"


def _are_probabilities(prediction: Floats) -> bool:
    return bool(prediction.min() >= 0 and prediction.max() <= 1)


def _precision_recall(event: Bools, prediction: Floats) -> tuple[float, float]:
    """The area in steps, and by trapezoids. Those start level, so a constant prediction gets the positives' share."""
    level = np.unique(-prediction, return_inverse=True)[1]
    gained = np.bincount(level, event)
    precision = gained.cumsum() / np.bincount(level).cumsum()
    midway = (precision + np.append(precision[0], precision[:-1])) / 2
    return float(gained @ precision / event.sum()), float(gained @ midway / event.sum())


@dataclass(frozen=True, eq=False)
class Binomial:
    """The binomial likelihood of log odds, as a `Likelihood`."""

    observed: Floats
    link: Link = Link("logit")  # noqa: RUF009 (frozen)

    @property
    def intercept(self) -> float:
        """The log odds of the positive class, which are finite even if there is only one class."""
        return float(np.log((self.observed.sum() + 0.5) / ((1 - self.observed).sum() + 0.5)))

    def loss(self, score: Floats) -> float:
        """The negative log likelihood."""
        return float(np.logaddexp(0, np.where(self.observed > 0, -score, score)).sum())

    def derivatives(self, score: Floats) -> tuple[Floats, Floats]:
        """The label less its probability, and that one's variance."""
        expected = expit(np.clip(score, -LARGEST_SCORE, LARGEST_SCORE))
        return self.observed - expected, expected * (1 - expected)

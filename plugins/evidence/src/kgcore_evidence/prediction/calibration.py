"""Predicted against observed outcomes, such as the chances of an event."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kgcore import Bools, Estimate, Floats, Link, Outcome, Result, Study

from .scores import HeldOut

BIN_SIZE, MOST_BINS = 40, 10
FEWEST_DESCRIBED = 5
"""The outcome of a smaller group would be that of single patients."""
FEWEST_IN_STRATUM, STEPS = 20, 8
"""A smaller stratum is taken to be average."""
OTHER_UNITS = 6
"""Median follow-ups that differ by so many times are likelier in other units, such as weeks and days, than not."""


@dataclass(frozen=True, eq=False)
class Calibrated:
    """Held-out predictions on the outcome's own scale, each by what its fold's training patients showed."""

    held: HeldOut
    links: Sequence[Mapping[str, float]]
    horizon: float | None

    @property
    def predicted(self) -> Floats:
        """For each held-out patient."""
        predicted = np.empty(len(self.held.rows))
        for fold, link in enumerate(self.links):
            rows = self.held.fold == fold
            predicted[rows] = self.held.outcome.on_own_scale(self.held.prediction[rows], link)
        return predicted

    def observed(self, inside: Bools) -> dict[str, float]:
        """What some of them came to, with its 95% interval. With strata, it is what they would in the average one."""
        found = Estimate(np.nan, np.nan, np.nan)
        if inside.sum() >= FEWEST_DESCRIBED:
            found = self.held.outcome.take(inside).average(self.horizon)
        figures = np.array([found.value, found.low, found.high])
        if self._in_own_strata is not None:
            own, average = (each[inside].mean() for each in self._in_own_strata)
            excess = self._scale.score(own) - self._scale.score(average)
            figures = self._scale.prediction(self._scale.score(figures) - excess)
        return dict(zip(("observed", "low", "high"), figures.tolist(), strict=True)) | {"n": int(inside.sum())}

    @cached_property
    def _scale(self) -> Link:
        return Link("logit" if self.held.outcome.average(self.horizon).share else "identity")

    @cached_property
    def _in_own_strata(self) -> tuple[Floats, Floats] | None:
        """The predictions moved to each patient's own stratum, and to the average one; None without strata.

        A prediction is for the average stratum. Patients who come mostly from a worse one must not count against it.
        """
        stratum = self.held.stratum
        large = np.flatnonzero(np.bincount(stratum) >= FEWEST_IN_STRATUM)
        if len(large) < 2:
            return None
        scores = self._scale.score(self.predicted)
        offsets = np.full(len(scores), np.nan)
        for rows in (stratum == each for each in large):
            offsets[rows] = self._offset(scores, rows)
        if np.isnan(offsets).all():
            return None
        average = np.nanmean(offsets)
        own = scores + np.where(np.isnan(offsets), average, offsets)
        return self._scale.prediction(own), self._scale.prediction(scores + average)

    def _offset(self, scores: Floats, rows: Bools) -> float:
        """What must be added to some patients' scores for their mean prediction to be what they came to."""
        observed = self.held.outcome.take(rows).average(self.horizon)
        if observed.share and not 0 < observed.value < 1:
            return np.nan
        offset = 0.0
        for _ in range(STEPS):
            mean = self._scale.prediction(scores[rows] + offset).mean()
            offset += float(self._scale.score(np.array(observed.value)) - self._scale.score(mean))
        return offset

    def bins(self) -> pd.DataFrame:
        """The calibration table."""
        predicted = self.predicted
        count = int(np.clip(len(predicted) // BIN_SIZE, 2, MOST_BINS))
        bins = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
        rows = [
            {"predicted": predicted[bins == each].mean(), **self.observed(bins == each)} for each in np.unique(bins)
        ]
        return pd.DataFrame(rows).assign(horizon=self.horizon)


def in_a_run(study: Study, name: str, held: HeldOut, horizon: float | None, found: dict[str, Any]) -> Calibrated | None:
    """None if a chain's predictions cannot be calibrated. What a validation will need is added to its metrics."""
    outcome = study.baseline.outcome
    if whole := _fitted(outcome, study.fit(name).result, horizon):
        found["calibration"] = {**whole, "follow_up": outcome.horizon()}
    links = [_fitted(outcome.take(fold.draw.rows), fold.fitted, horizon) for fold in study.folds(name)]
    return None if None in links else Calibrated(held, [link or {} for link in links], horizon)


def in_a_validation(frozen: Mapping[str, float] | None, held: HeldOut, time_factor: float | None) -> Calibrated | None:
    """By the run's `frozen` calibration. `time_factor` is how many of this cohort's units make one of the run's."""
    if not frozen:
        # Without a horizon an outcome that needs one declines, and one that learns nothing here gives no keys.
        return Calibrated(held, [{}], None) if held.outcome.calibrate(held.prediction, True, None) == {} else None
    if time_factor is None and in_other_units(frozen, held.outcome):
        return None
    horizon = frozen.get("horizon")
    return Calibrated(held, [frozen], horizon and horizon * (time_factor or 1))


def in_other_units(frozen: Mapping[str, float] | None, outcome: Outcome) -> bool:
    """Whether a second cohort's times seem not to be in the run's units."""
    here, there = outcome.horizon(), (frozen or {}).get("follow_up")
    return bool(here and there and max(here / there, there / here) > OTHER_UNITS)


def _fitted(outcome: Outcome, fitted: Result, horizon: float | None) -> Mapping[str, float] | None:
    """From a fit's own training patients."""
    assert fitted.predictions is not None
    return outcome.calibrate(
        fitted.predictions.to_numpy(float), fitted.metrics.get("risk_scale") == "log hazard ratio", horizon
    )

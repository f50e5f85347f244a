"""What a model is fitted on, and what it gives back.

Models know the outcome only by its likelihood. A score is whatever that one's link says: a log hazard ratio against the
average training patient, log odds, or a value in standard units.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from kgcore import Context, Encoder, Floats, Ints, Likelihood, Link, Outcome, Task

from .blend import Blend, blend
from .saved import State


@dataclass(frozen=True, eq=False)
class Training:
    """A task and its features as a complete matrix, `x`."""

    x: Floats
    free: Floats
    """The covariates in the same form, which are not penalised. There may be none."""
    encoder: Encoder
    task: Task
    context: Context

    @property
    def outcome(self) -> Outcome:
        """The task's, which every model's spec asks for."""
        assert self.task.outcome is not None
        return self.task.outcome

    @cached_property
    def blocks(self) -> Ints:
        """Strata crossed with batches and gene panels. Each may have a baseline of its own."""
        return self.task.blocks

    @cached_property
    def likelihood(self) -> Likelihood:
        """Of all the rows."""
        return self.outcome.likelihood(self.blocks)

    @property
    def link(self) -> Link:
        """What a score means."""
        return self.likelihood.link

    @property
    def two_classes(self) -> bool:
        """Whether scores are log odds, so that a classifier is called for."""
        return self.link.name == "logit"

    @cached_property
    def standard(self) -> Blend:
        """The regression on the covariates alone."""
        if not self.free.shape[1]:
            return Blend(np.empty(0), np.empty(0), self.likelihood.intercept)
        return blend(self.likelihood, self.free[:, :0], 0, 1, self.free)

    @cached_property
    def residuals(self) -> Floats:
        """Observed less expected if no feature mattered."""
        return self.likelihood.derivatives(self.free @ self.standard.free + self.standard.shift)[0]

    @cached_property
    def modalities(self) -> Ints:
        """A number for the kind of data in each column of `x`."""
        kinds = np.array([column.modality for column in self.task.columns])
        return np.unique(kinds[self.task.names.get_indexer(self.encoder.features)], return_inverse=True)[1]

    def folds(self, count: int) -> list[Fold]:
        """Inner folds of whole patients."""
        draws = self.context.draws("folds", self.task, min(count, len(np.unique(self.task.patients))))
        return [Fold(self, draw.rows, draw.test) for draw in draws if draw.test is not None]

    def at_most(self, samples: int) -> Training:
        """About so many samples, of whole patients taken evenly from those with and without an event."""
        if len(self.x) <= samples:
            return self
        rows = self.folds(math.ceil(len(self.x) / samples))[0].test
        return Training(self.x[rows], self.free[rows], self.encoder, self.task.take(rows), self.context)

    def seed(self) -> int:
        """A seed for another library."""
        return int(self.context.rng.integers(2**31))


@dataclass(frozen=True, eq=False)
class Fold:
    """An inner fold: the rows to fit on, and those that judge the fit."""

    whole: Training
    rows: Ints
    test: Ints

    @cached_property
    def likelihood(self) -> Likelihood:
        """Of the rows to fit on."""
        return self.whole.outcome.take(self.rows).likelihood(self.whole.blocks[self.rows])

    def held_out(self, scores: Floats) -> Floats:
        """The test rows of everyone's scores, in the units of all the rows."""
        return self._in_common_units(scores)[self.test]

    def loss(self, scores: Floats) -> float:
        """The test rows' loss, given everyone's scores.

        It is the loss of everyone less that of the training rows, which suits small risk sets and strata (Verweij and
        van Houwelingen, 1993).
        """
        unit = self.likelihood.link.spread / self.whole.link.spread
        everyone = self.whole.likelihood.loss(self._in_common_units(scores))
        return everyone - unit**2 * self.likelihood.loss(scores[self.rows])

    def _in_common_units(self, scores: Floats) -> Floats:
        """A value's scores are in this fold's standard units."""
        own, whole = self.likelihood.link, self.whole.link
        return (own.centre - whole.centre + own.spread * scores) / whole.spread


@dataclass(frozen=True, eq=False)
class Fitted:
    """What a model's `fit` gives."""

    state: State
    importance: Floats
    """For each column of `x`."""
    held_out: Floats | None = None
    """Training samples' scores from fits that left them out, where in-sample scores are spread too widely."""
    metrics: Mapping[str, Any] = field(default_factory=dict)
    coefficients: Floats | None = None
    """For each column of `x`, if the score is linear in them."""
    free: Floats | None = None
    """The covariates' coefficients, if the model fitted them too. `held_out` then counts them, and its `score` not."""

"""A fitted chain, and how new patients pass through it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..contracts.arrays import Floats
from ..contracts.cohort import Schema
from ..contracts.errors import RunError
from ..contracts.markers import Markers
from ..contracts.result import Result
from ..contracts.signature import Signature
from ..contracts.task import Column, Task
from ..plugins.registry import registry
from .keys import keyed
from .placement import place
from .setup import Setup


@dataclass(frozen=True, eq=False)
class FittedStep:
    """What is kept of one step."""

    use: str
    """`package:name`, which stays unambiguous whatever is installed later."""
    state: Mapping[str, Any]
    rules: Mapping[str, Mapping[str, Any]]
    markers: Markers | None
    """Set where thresholds were fitted for this step."""
    selected: tuple[str, ...] | None
    cutoff: float | None
    gave: tuple[str, ...]
    """The Result fields that it filled in training."""


@dataclass(frozen=True, eq=False)
class Model:
    """It can be kept in a Result's state."""

    steps: tuple[FittedStep, ...]

    def apply(self, task: Task) -> Result:
        """Groups, predictions and vectors of new patients. Their outcomes are hidden from every step."""
        return apply_all([self], task)[0]


@dataclass(frozen=True, eq=False)
class Frozen:
    """All that `predict` and `validate` take from a run, beside its tables."""

    schema: Schema
    models: Mapping[str, Model]
    signatures: tuple[Signature, ...]
    quantiles: Floats | None = None
    """Evenly spaced quantiles × the schema's columns, by which a shifted platform is recognised."""
    covariate_quantiles: Mapping[str, Floats] | None = None
    """The same for each covariate."""


def apply_all(models: Iterable[Model], task: Task) -> list[Result]:
    """Each model's result for new patients. Models that were fitted with shared first steps share their work."""
    after: dict[FittedStep, tuple[Task, Result]] = {}
    results = []
    for model in models:
        source = replace(task, outcome=None, markers=model.steps[0].markers if model.steps else None)
        reached = source, Result()
        for step in model.steps:
            if step not in after:
                after[step] = _apply(step, *reached, source)
            reached = after[step]
        results.append(reached[1])
    return results


def _apply(step: FittedStep, task: Task, chain: Result, source: Task) -> tuple[Task, Result]:
    from .chain import Context

    if step.markers is not None:
        task = replace(task, markers=step.markers)
    plugin = registry().get(step.use, "builder", "algorithm")
    apply = getattr(plugin.load(), "apply", None)
    context = Context(np.random.default_rng(0), chain, source, Setup())
    result = place(apply(step.state, task, context) if apply else Result(), task, step.rules)
    result = keyed(replace(result, selected=step.selected, cutoff=step.cutoff), None, task, plugin.name)
    for name in ("predictions", "task"):
        if name in step.gave and getattr(result, name) is None:
            raise RunError(f"{plugin.name} gives {name}, so it needs an `apply` that does so for new patients.")
    return passed_on(task, result), chain.then(result)


def passed_on(task: Task, result: Result) -> Task:
    """The task of the step after the one that gave this result."""
    if result.task is not None:
        task = task.with_features(result.task.values, result.task.columns)
    elif result.vectors is not None:
        columns = (Column(f"dim{i + 1}", modality="embedding") for i in range(result.vectors.shape[1]))
        return task.with_features(result.vectors.to_numpy(float), columns)
    return task if result.selected is None else task.select(result.selected)

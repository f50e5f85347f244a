"""A plugin, set in the smallest run that exercises it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..config import Config
from ..contracts.task import Task
from ..engine.chain import Fit, Fitter
from ..engine.plan import Chain, plan
from ..engine.setup import Setup
from ..engine.study import Study
from ..engine.workers import Workers
from ..plugins.registry import Plugin, registry
from .cohorts import awkward_cohort


@dataclass
class Trial:
    plugin: Plugin
    params: Mapping[str, Any]
    own_task: Task | None
    keys: Mapping[str, Any]

    @cached_property
    def task(self) -> Task:
        if self.own_task is not None:
            return self.own_task
        return awkward_cohort("label" if "label" in self.plugin.needs else "survival")

    @cached_property
    def config(self) -> Config:
        plugin, name = self.plugin, registry().reference(self.plugin)
        keys: dict[str, Any] = {"robustness": {"permutations": 19, "bootstrap": 3, "folds": 3}}
        keys["output"] = {f"{kind}s": [name] * (plugin.kind == kind) for kind in ("assessor", "reporter")}
        if plugin.kind in ("algorithm", "recipe"):
            keys["plugins"] = [name]
        elif plugin.kind == "builder":
            before = [registry().default("builder").name] * ("graph" in plugin.needs)
            keys["step"] = [{"use": use} for use in (*before, name)]
        elif plugin.kind == "thresholder":
            keys.update(step=[{"use": registry().default("builder").name}], thresholds={"default": name})
        return Config(**{**keys, **self.keys, "plugin": {**self.keys.get("plugin", {}), name: self.params}})

    @cached_property
    def chains(self) -> list[Chain]:
        return [chain for chain in plan(self.config, self.task) if chain.control_of is None]

    def fit(self, task: Task) -> list[Fit]:
        fitter = Fitter(task, Setup.of(self.config))
        return [fitter.fit(chain.steps) for chain in self.chains]

    @cached_property
    def fits(self) -> list[Fit]:
        return self.fit(self.task)

    def study(self, task: Task, jobs: int = 1) -> Study:
        chains = {chain.name: chain for chain in self.chains}
        return Study(Fitter(task, Setup.of(self.config)).source, self.config, chains, {}, {}, Workers(jobs))


def contents(value: Any) -> Any:
    """A deep copy as lists, dictionaries and arrays, which `numpy.testing.assert_equal` can compare."""
    if is_dataclass(value):
        return {field.name: contents(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, pd.Series | pd.DataFrame):
        return pd.util.hash_pandas_object(value).to_numpy()
    if isinstance(value, Mapping):
        return {key: contents(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [contents(each) for each in value]
    if sparse.issparse(value):
        return value.toarray()
    return value.copy() if isinstance(value, np.ndarray) else value

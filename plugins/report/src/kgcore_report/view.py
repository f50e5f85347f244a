"""A run as the report reads it: any table or column may be absent, and it is the same in memory as from its folder."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kgcore import Floats, Label, Outcome, Run, Settings, Survival

from .description.baseline import largest
from .palette import BETTER, GREY, GROUPS, WORSE
from .privacy import Ids
from .wording import count, known, rule

SCORES = {"c_index": "C-index", "auc": "AUC"}
RATIO = ("effect", "effect_low", "effect_high")


class Params(Settings):
    title: str = ""
    """The page's heading."""
    time_label: str = ""
    """The name of the time axis, such as `Months since randomisation`. By default it is made from the time column."""
    rows: int = Field(500, ge=1, le=20_000)
    """The most rows in the page's biomarker table. `biomarkers.csv` has all."""


def numbers(column: pd.Series) -> Floats:
    if column.dtype == np.float32:  # as a CSV file gives it back
        column = column.astype(str)
    return np.asarray(pd.to_numeric(column, errors="coerce").astype(float))


@dataclass(frozen=True, eq=False)
class View:
    run: Run
    params: Params

    @property
    def info(self) -> dict[str, Any]:
        return self.run.info

    @property
    def validating(self) -> bool:
        return bool(self.info["command"] == "validate")

    @cached_property
    def ids(self) -> Ids:
        return Ids(self.run)

    def label(self, name: object) -> str:
        """A name from the data, fit for a figure."""
        return self.ids.hide(rule(name))

    def table(self, name: str, texts: tuple[str, ...] = (), figures: tuple[str, ...] = ()) -> pd.DataFrame:
        """Some columns as text and some as floats. What is missing is empty, or NaN."""
        table = self.run.tables.get(name, pd.DataFrame())
        table = table.loc[:, ~table.columns.duplicated()].reindex(columns=[*texts, *figures]).reset_index(drop=True)
        words = {key: table[key].astype("string").fillna("").astype(object) for key in texts}
        return pd.DataFrame({**words, **{key: numbers(table[key]) for key in figures}})

    def column(self, table: str, name: str) -> Floats | None:
        """A column with a number for at least one sample."""
        if name not in self.run.tables.get(table, ()):
            return None
        values = self.table(table, figures=(name,))[name].to_numpy()
        return None if np.isnan(values).all() else values

    def metrics(self, plugin: str) -> Mapping[str, Any]:
        return self.info["metrics"].get(plugin) or {}

    def score(self, plugin: str) -> tuple[str, float, float, float] | None:
        """The name, value and limits of a plugin's held-out score."""
        found = self.metrics(plugin)
        for key, name in SCORES.items():
            if known(found.get(key)):
                low, high = (found.get(f"{key}_{end}") for end in ("low", "high"))
                return name, found[key], low if known(low) else np.nan, high if known(high) else np.nan
        return None

    @cached_property
    def plugins(self) -> list[str]:
        """Those with results of their own: not controls."""
        return [name for name, chain in self.info["plugins"].items() if not chain.get("control_of")]

    @cached_property
    def biomarkers(self) -> pd.DataFrame:
        ends = ("", "_low", "_high")
        ratios = [f"{name}{end}" for name in ("effect_inside", "effect_outside", "discovery_effect") for end in ends]
        return self.table(
            "biomarkers",
            ("signature", "features", "family", "found_by", "flag", "subgroup"),
            (
                *RATIO,
                *ratios,
                "n",
                "events",
                "z",
                "p_nominal",
                "p_adjusted",
                "p_held_out",
                "q",
                "stability",
                "stability_adjusted",
                "significant",
                "replicated",
            ),
        )

    @cached_property
    def outcome(self) -> Outcome | None:
        event, time = self.column("outcomes", "event"), self.column("outcomes", "time")
        if event is None:
            return None
        return Label(event == 1) if time is None else Survival(time, event == 1, self.column("outcomes", "entry"))

    @property
    def positive(self) -> str:
        """The positive class, or nothing if the outcome is not a label."""
        return self.label(self.info["labels"][1]) if self.info.get("labels") else ""

    @property
    def events(self) -> str:
        return "Positive" if self.positive else "Events"

    @property
    def ratio(self) -> str:
        return "odds ratio" if self.positive else "hazard ratio"

    @property
    def effect(self) -> str:
        """What a signature's `effect` is."""
        return "interaction ratio" if self.info.get("arms") else self.ratio

    @property
    def shuffled(self) -> str:
        """What the permutation null shuffles."""
        return "arms" if self.info.get("arms") else "outcomes"

    @property
    def unit(self) -> str:
        """What the tables' rows count."""
        patients = self.info["patients"]
        return "patient" if patients["samples"] == patients["analysed"] else "sample"

    def counted(self, amount: float) -> str:
        return count(amount, self.unit)

    def source(self, key: str) -> str:
        """The columns that a key of `[outcome]` names, in brackets."""
        value = (self.info["config"].get("outcome") or {}).get(key)
        ends = value.values() if isinstance(value, Mapping) else [value]
        names = [" or ".join(end) if isinstance(end, list) else end for end in ends if end]
        return f" ({' to '.join(names)})" if names else ""

    @property
    def time(self) -> str:
        return self.params.time_label or f"Time{self.source('time')}"

    def better(self, ratio: float) -> bool:
        return (ratio > 1) == bool(self.positive)

    def colour(self, ratio: float) -> str:
        return GREY if not known(ratio) else BETTER if self.better(ratio) else WORSE

    def groups(self, plugin: str) -> dict[int, str]:
        """The numbers and colours of the groups that are drawn. A number keeps its colour in any cohort."""
        if (column := self.column("patients", f"{plugin}_group")) is None:
            return {}
        shown = largest(np.nan_to_num(column, nan=-1).astype(int)).tolist()
        spare = (colour for number, colour in enumerate(GROUPS, 1) if number not in shown)
        return {number: GROUPS[number - 1] if number <= len(GROUPS) else next(spare) for number in shown}

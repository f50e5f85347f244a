"""A run as the report reads it: any table or column may be absent, and it is the same in memory as from its folder."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from kgcore import Bools, Chart, Estimate, Floats, Outcome, Run, Steps, implementation

from . import charts, wording
from .description.baseline import largest
from .drawing.rows import Plot, Row
from .palette import CONTROL_ARM, GROUPS, TREATED_ARM
from .privacy import FEWEST_DRAWN, Ids
from .scale import Scale
from .settings import Params
from .wording import count, known, level_of, number, rule

EFFECT = ("effect", "effect_low", "effect_high")
BIOMARKER_TEXTS = (
    *("signature", "features", "family", "found_by", "flag", "subgroup", "endpoint", "explained_by", "test"),
    *("part_1", "part_2"),
)
BIOMARKER_FIGURES = (
    *EFFECT,
    *(
        name.replace("effect", each)
        for each in ("effect_inside", "effect_outside", "discovery_effect", "fine_gray_effect")
        for name in EFFECT
    ),
    *("n", "events", "n_other", "events_other", "effect_per_sd", "effect_crude", "z"),
    *("p_nominal", "p_cut", "p_adjusted", "p_held_out", "p_beats_parts", "p_gray", "p_random_sets", "q"),
    *("stability", "stability_adjusted", "significant", "replicated"),
)


def numbers(column: pd.Series) -> Floats:
    """As floats, with NaN for anything else."""
    if column.dtype == np.float32:  # as a CSV file gives it back
        column = column.astype(str)
    return np.asarray(pd.to_numeric(column, errors="coerce").astype(float))


@dataclass(frozen=True, eq=False)
class RunView:
    """The `View` that every section is given, with more for the report's own."""

    run: Run
    params: Params
    fewest_drawn: int = FEWEST_DRAWN

    @cached_property
    def asked_for(self) -> set[str]:
        """The tables that the sections so far have read."""
        return set()

    def table(self, name: str, texts: Sequence[str] = (), figures: Sequence[str] = ()) -> pd.DataFrame:
        """Some columns as text and some as floats. What is missing is empty, or NaN."""
        self.asked_for.add(name)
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
        """A plugin's metrics, if any."""
        return self.info["metrics"].get(plugin) or {}

    def label(self, name: object) -> str:
        """A name from the data, fit for a figure."""
        return self._label(str(name))

    @cached_property
    def _label(self) -> Callable[[str], str]:
        return cache(lambda name: self.ids.hide(rule(name)))

    def interval(self, value: float, low: float, high: float) -> str:
        """An estimate with its limits."""
        return wording.interval(value, low, high)

    def p_value(self, value: float) -> str:
        """As the rest of the page writes it."""
        return wording.p_value(value)

    def outcome_chart(
        self, name: str, title: str, groups: Mapping[str, Bools], caption: str = "", remarks: Iterable[str] = ()
    ) -> Iterator[Chart]:
        """The outcome's own picture of some named groups of rows. Arms have the colours that they have elsewhere."""
        colours = zip(groups.items(), self._arm_colours(groups) or cycle(GROUPS), strict=False)
        coloured = [(self.label(label), colour, np.asarray(rows) == 1) for (label, rows), colour in colours]
        return charts.of_outcome(self, name, title, coloured, caption, remarks)

    def _arm_colours(self, groups: Mapping[str, Bools]) -> list[str]:
        """Nothing, unless there are two groups and each lies in its own arm."""
        if (treated := self.column("outcomes", "treated")) is None:
            return []
        arms = [set(treated[np.asarray(rows) == 1].tolist()) for rows in groups.values()]
        if arms not in ([{0}, {1}], [{1}, {0}]):
            return []
        return [TREATED_ARM if 1 in arm else CONTROL_ARM for arm in arms]

    def forest(self, name: str, title: str, effects: pd.DataFrame, caption: str = "") -> Iterator[Chart]:
        """A forest plot of a table's effects, on the outcome's scale."""
        scale, lines = self.own_scale, []
        for row in effects.to_dict("records"):
            values = tuple(float(row[key]) for key in EFFECT)
            size = (number(row["n"]),) if "n" in row else ()
            style = (scale.colour(values[0]), bool(row.get("significant", True)), (*size, self.interval(*values)))
            lines.append(Row(self.label(row["label"]), values[0], values[1], values[2], *style))
        if lines:
            columns = ("n", scale.heading) if "n" in effects else (scale.heading,)
            yield charts.of_rows(name, Plot(title, lines, scale.axis, columns, scale.none, scale.ratio), caption)

    def claim(self, p: object) -> str:
        """A p-value about groups or predictions, which format 1 did not correct."""
        return f"{'p' if self.info['format'] == 1 else 'adjusted p'} = {wording.p_value(p)}"

    # The run

    @property
    def info(self) -> dict[str, Any]:
        """The contents of `run.json`."""
        return self.run.info

    @property
    def validating(self) -> bool:
        """Whether this is a second cohort with outcomes."""
        return bool(self.info["command"] == "validate")

    @property
    def discovering(self) -> bool:
        """Whether everything was fitted on these patients."""
        return bool(self.info["command"] == "run")

    @cached_property
    def ids(self) -> Ids:
        """What must stay off the page."""
        return Ids(self.run)

    @property
    def unit(self) -> str:
        """What the tables' rows count."""
        patients = self.info["patients"]
        return "patient" if patients["samples"] == patients["analysed"] else "sample"

    def counted(self, amount: float) -> str:
        """So many patients, or samples."""
        return count(amount, self.unit)

    @cached_property
    def subgroups(self) -> dict[str, RunView]:
        """With `split_by`, each subgroup's own view."""
        return {name: RunView(run, self.params) for name, run in self.run.subgroups.items()}

    @property
    def cohorts(self) -> dict[str, RunView]:
        """The subgroups; or else the whole run, under the empty name that its rows have."""
        return self.subgroups or {"": self}

    def subgroup(self, name: str) -> str:
        """A subgroup's name, with its columns."""
        columns = (self.info["config"].get("cohort") or {}).get("split_by")
        return self.label(f"{', '.join(columns)} = {name}" if columns else name)

    # The outcome

    @property
    def declared(self) -> Mapping[str, Any]:
        """The config's `[outcome]`."""
        return self.info["config"].get("outcome") or {}

    @cached_property
    def outcome(self) -> Outcome | None:
        """The outcome of each row, unless the run has none or has lost its columns."""
        try:
            return self.run.outcome
        except (KeyError, TypeError):
            return None

    @cached_property
    def picture(self) -> Steps | Estimate | None:
        """The whole cohort's, which shows how any group is drawn."""
        return None if self.outcome is None else self.outcome.picture()

    @cached_property
    def outcome_columns(self) -> list[str]:
        """The columns that hold the outcome."""
        if self.outcome is None or not self.declared:
            return []
        keys = self.outcome.Params
        given = {key: value for key, value in self.declared.items() if key in keys.model_fields and value is not None}
        own: Any = keys.model_validate(given)
        return list(own.columns)

    @property
    def is_share(self) -> bool:
        """Whether a group's outcome is the share of it that has the event."""
        return isinstance(self.picture, Estimate) and self.picture.share

    @property
    def measure(self) -> str:
        """What the outcome's picture measures."""
        axis = "" if self.picture is None else self.label(self.picture.axis)
        return f"{self.outcome_columns[0]} = {axis}" if self.is_share and self.outcome_columns else axis

    @property
    def events(self) -> str:
        """What a count of events is called; nothing if there are none to count."""
        return "" if self.run.wording is None else self.run.wording.events

    @property
    def adjusted(self) -> bool:
        """Whether tests allow for more than a picture shows."""
        batch = (self.info["config"].get("cohort") or {}).get("batch")
        return bool(self.declared.get("adjust") or batch or "stratum" in self.run.tables.get("outcomes", ()))

    @cached_property
    def arms(self) -> tuple[str, str] | None:
        """The control arm and the experimental one."""
        if not self.info.get("arms"):
            return None
        control, treated = (self.label(level_of(self.declared.get("treatment") or "", a)) for a in self.info["arms"])
        return control, treated

    @cached_property
    def own_scale(self) -> Scale:
        """Of a plain effect on the outcome, such as a group's or the treatment's."""
        if not (kind := self.info["outcome"] or self.info.get("discovery", {}).get("outcome")):
            return Scale(None)
        outcome = self.outcome or implementation(kind, "outcome")
        scale = replace(_scale_of(outcome, outcome.higher_is_worse), direction_known=outcome.direction_known)
        if self.is_share:
            return replace(scale, up=f"more often {self.measure}", down=f"less often {self.measure}")
        if isinstance(self.picture, Estimate):
            name = wording.listing(self.outcome_columns) or self.measure
            return replace(scale, up=f"higher {name}", down=f"lower {name}")
        return scale

    @cached_property
    def endpoints(self) -> dict[str, Scale]:
        """The further outcomes, each with its own scale."""
        return {name: self._further_scale(about) for name, about in list(self.info["endpoints"].items())[1:]}

    def _further_scale(self, about: Mapping[str, Any]) -> Scale:
        """As with the main outcome, a class or a number is named: more of it need not be better."""
        scale = _scale_of(implementation(about["kind"], "outcome"), about["higher_is_worse"])
        scale = replace(scale, direction_known=about.get("direction_known", True))
        if "labels" in about:
            positive = self.label(about["labels"][1])
            return replace(scale, up=f"more often {positive}", down=f"less often {positive}")
        if "value" in about:
            return replace(scale, up="higher values", down="lower values")
        return scale

    @property
    def main_endpoint(self) -> str:
        """The name of the outcome, which matters once there are further ones."""
        return self.label(next(iter(self.info["endpoints"]), "the outcome"))

    @property
    def on_main(self) -> str:
        """What a title about the outcome ends with: its name, if there are others."""
        return f" ({self.main_endpoint})" if self.endpoints else ""

    def scale(self, endpoint: str = "") -> Scale:
        """Of a signature's `effect` on the outcome, or on a further endpoint."""
        return self._scales.get(endpoint) or self._scales[""]

    @cached_property
    def _scales(self) -> dict[str, Scale]:
        return {name: self._of_signatures(scale) for name, scale in {"": self.own_scale, **self.endpoints}.items()}

    def _of_signatures(self, scale: Scale) -> Scale:
        if self.arms is None or scale.kind is None:
            return scale
        more, less = (f"{word} benefit from {self.arms[1]}" for word in ("more", "less"))
        up, down = (less, more) if scale.higher_is_worse else (more, less)
        if not scale.direction_known:
            up, down = (f"a {word} effect of {self.arms[1]}" for word in ("higher", "lower"))
        return replace(scale, up=up, down=down, interaction=True)

    # The results

    @cached_property
    def biomarkers(self) -> pd.DataFrame:
        """With every column that the report reads."""
        return self.table("biomarkers", BIOMARKER_TEXTS, BIOMARKER_FIGURES)

    @cached_property
    def primary(self) -> pd.DataFrame:
        """Its rows that are about `outcome`, and not a further endpoint."""
        return self.biomarkers[~self.biomarkers["endpoint"].isin(list(self.endpoints))]

    @cached_property
    def counted_against(self) -> dict[tuple[str, str], set[str]]:
        """A subgroup and a score → the members that lower it."""
        tables = {n: v.table("counted_against", ("signature", "feature")) for n, v in self.cohorts.items()}
        return {
            (name, str(signature)): set(own["feature"])
            for name, table in tables.items()
            for signature, own in table.groupby("signature")
        }

    @cached_property
    def plugins(self) -> list[str]:
        """Those with results of their own: not controls."""
        return [name for name, chain in self.info["plugins"].items() if not chain.get("control_of")]

    def score(self, plugin: str) -> tuple[float, float, float] | None:
        """The value and limits of a plugin's held-out score."""
        found = self.metrics(plugin)
        if self.run.wording is None or not known(found.get(key := self.run.wording.score_key)):
            return None
        low, high = (found.get(f"{key}_{end}") for end in ("low", "high"))
        return found[key], low if known(low) else np.nan, high if known(high) else np.nan

    @property
    def score_name(self) -> str:
        """Such as `C-index`."""
        return "concordance" if self.run.wording is None else self.run.wording.score

    def groups(self, plugin: str) -> dict[int, str]:
        """The numbers and colours of the groups that are drawn. A number keeps its colour in any cohort."""
        if (column := self.column("patients", f"{plugin}_group")) is None:
            return {}
        shown = largest(np.nan_to_num(column, nan=-1).astype(int)).tolist()
        spare = (colour for group, colour in enumerate(GROUPS, 1) if group not in shown)
        return {group: GROUPS[group - 1] if group <= len(GROUPS) else next(spare) for group in shown}


def _scale_of(kind: Outcome | type[Outcome], higher_is_worse: bool) -> Scale:
    words = ("worse outcome", "better outcome")
    return Scale(kind, higher_is_worse, *(words if higher_is_worse else words[::-1]))

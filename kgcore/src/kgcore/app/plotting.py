"""Any feature or signature of a finished run against its outcome. It is exploratory, and changes nothing."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..contracts.arrays import Floats
from ..contracts.errors import InputError, RunError, nearest
from ..contracts.markers import Markers
from ..contracts.signature import Signature
from ..contracts.task import Task
from ..engine.describe import describe
from ..engine.settings import SignatureSettings
from ..engine.setup import Setup
from ..engine.study import Study
from ..engine.thresholds import fit_markers
from ..engine.workers import Workers
from ..plugins.registry import installed, registry
from ..reading import feature_named, listed
from .config import Config
from .recast import freeing, is_further, led_by
from .reread import reread
from .store.run import Run
from .store.verdicts import NAMED_FAMILY

FORMATS = (".svg", ".pdf", ".png")
OF_MARKERS = ("single", "pair", "triple", NAMED_FAMILY, "other")
"""The families whose rules need no prior."""
AT_LEAST = re.compile(r"at least (\d+) of (.+)")
AFTER_A_NAME = r"( module)?( \(.*\))?( score| mutated)?( (>|<=) \S+)?"
"""What follows the name of a pathway or module in that of its signature."""
MOST_FEATURES = 3


def plot_marker(
    run: Run, marker: str, endpoint: str | None, folder: Path | None, config: Config | None, out: Path | None
) -> Any:
    """The matplotlib figure, which is also saved if there is an `out`."""
    marker = marker.strip().replace("≤", "<=").replace("≥", ">=")
    if not marker:
        raise InputError("Name a gene, a feature or a signature to draw.")
    _check(run, out)
    further = endpoint if is_further(run, endpoint) else None
    if run.info["command"] == "meta":
        if further:
            raise InputError("A pooled run is drawn without --endpoint.")
        figure = registry().default("pooler").load().forest(run, marker)
        if out is not None:
            out.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(out)
        return figure
    draw = next((draw for plugin in installed("reporter") if (draw := getattr(plugin.load(), "plot", None))), None)
    if draw is None:
        raise RunError("No installed reporter can draw a plot. Install kgrun whole.")
    run = freeing(run, marker)
    rows = _own_rows(run, further)
    families = rows["family"].reindex([marker, *_scores_called(marker, rows)]).dropna()
    task, endpoints, config = reread(run, folder, config, with_priors=not families.isin(OF_MARKERS).all())
    panels = _Finder(run, rows, task, config).panels(marker)
    if further:
        run, task = led_by(run, further, endpoints)
    return draw(run, [[_shown(rule, rows, task) for rule in rules] for rules in panels], out)


def _check(run: Run, out: Path | None) -> None:
    if out is not None and out.suffix.lower() not in FORMATS:
        raise InputError(f"{out}: a plot's name must end in .svg, .pdf or .png.")
    if run.subgroups:
        names = listed(list(run.info.get("subgroups", {}).values()) or list(run.subgroups))
        raise InputError(f"This run was split into subgroups. Give one of their folders, inside it: {names}.")
    if run.info["outcome"] is None:
        raise InputError("This run has no outcome to draw a marker against.")


def _own_rows(run: Run, further: str | None) -> pd.DataFrame:
    """Those about a further endpoint, or else the main one, by signature."""
    table = run.biomarkers.reindex(columns=list(dict.fromkeys([*run.biomarkers, "family", "endpoint"])))
    own = table["endpoint"] == further if further else ~table["endpoint"].isin(list(run.info["endpoints"])[1:])
    return table[own].drop_duplicates("signature").set_index("signature", drop=False)


def _scores_called(name: str, rows: pd.DataFrame) -> list[str]:
    """The modules and pathways of a name that is given without a cut-off. A pathway has a row for each modality."""
    scores = rows.index[rows["family"].notna() & ~rows["family"].isin(OF_MARKERS)]
    called = re.compile(re.escape(name) + AFTER_A_NAME, re.IGNORECASE)
    return [each for each in scores if called.fullmatch(each)]


@dataclass(frozen=True, eq=False)
class _Applied:
    """A rule of a validation's first run. The validation keeps only who has it, after any rescaling."""

    name: str
    patients: pd.DataFrame

    def evaluate(self, task: Task) -> Floats:
        """As `Signature.evaluate`."""
        samples = self.patients.get("sample", self.patients["patient"]).astype(str)
        return self.patients[self.name].astype(float).set_axis(samples).reindex(task.samples).to_numpy()


def _shown(rule: Signature | _Applied, rows: pd.DataFrame, task: Task) -> tuple[dict[str, Any], Any]:
    """A rule's row of `biomarkers.csv`, which is the run's own if it has one, and its carriers."""
    carriers = rule.evaluate(task)
    if isinstance(rule, Signature) and rule.name not in rows.index:
        return {str(key): value for key, value in describe([rule], task).iloc[0].items()}, carriers
    row = {str(key): value for key, value in rows.loc[rule.name].items()}
    if (found := int(np.nansum(carriers))) != row["n"]:
        raise InputError(
            f"{rule.name} cannot be drawn as the run had it: the files give {found:,} carriers, and the run had "
            f"{row['n']:,.0f}. They may not be the run's data."
        )
    return row, carriers


@dataclass(frozen=True, eq=False)
class _Finder:
    """From what the user wrote to rules."""

    run: Run
    rows: pd.DataFrame
    task: Task
    config: Config

    @cached_property
    def markers(self) -> Markers:
        """The run's own cut-offs, where it kept them."""
        models = () if self.run.frozen is None else self.run.frozen.models.values()
        kept = next((model.steps[0].markers for model in models if model.steps), None)
        return fit_markers(self.task, Setup.of(self.config)) if kept is None else kept

    def panels(self, marker: str) -> list[list[Signature | _Applied]]:
        """A gene gives a panel for each of its features, and a feature of many levels a rule for each level."""
        if marker in self.rows.index:
            return [[self._listed(marker)]]
        if features := self._features(marker):
            return [self._of_feature(feature) for feature in features[:MOST_FEATURES]]
        if scores := _scores_called(marker, self.rows):
            return [[self._listed(name)] for name in scores[:MOST_FEATURES]]
        if own := self.rows.index[self.rows["features"] == marker].tolist():
            return [[self._listed(own[0])]]
        if re.search(r"[<>=]|^NOT | AND |^at least ", marker):
            return [[self._written(marker)]]
        left_out = {each["column"].casefold(): each["reason"] for each in self.run.info["left_out"]}
        if marker.casefold() in left_out:
            raise InputError(f"{marker} is not a feature of this run. It was left out: {left_out[marker.casefold()]}.")
        genes = [column.gene for column in self.task.columns if column.gene]
        hint = nearest(marker, [*self.task.names, *genes, *self.rows.index[self.rows["family"] != "single"]])
        raise InputError(f"This run has no feature or signature called {marker}.{hint}")

    def _features(self, name: str) -> list[str]:
        if name in self.task.names:
            return [name]
        folded, current = name.casefold(), feature_named(name, self.task.names)
        found = [c.name for c in self.task.columns if folded in (c.name.casefold(), (c.gene or c.name).casefold())]
        return found or list(filter(None, [current]))

    def _of_feature(self, feature: str) -> list[Signature | _Applied]:
        """Of two sides, the one that the run lists."""
        names = self.markers.names[self.markers.features == feature].tolist()
        if len(names) > 2:
            return [self.markers.signature(name) for name in names]
        if own := self.rows.index[self.rows["features"] == feature].tolist():
            return [self._listed(own[0])]
        if not names:
            raise InputError(f"{feature} has the same value in every patient, so it parts nobody.")
        return [self.markers.signature(names[-1])]

    def _listed(self, name: str) -> Signature | _Applied:
        if self.run.info["command"] == "validate" and name in self.run.patients:
            return _Applied(name, self.run.patients)
        frozen = () if self.run.frozen is None else self.run.frozen.signatures
        if rule := next((rule for rule in frozen if rule.name == name), None):
            return rule
        family, features = self.rows.at[name, "family"], str(self.rows.at[name, "features"]).split("|")
        plain = family in OF_MARKERS and set(features) <= set(self.task.names)
        plain &= family != NAMED_FAMILY or any(feature in name for feature in features)
        named = any(each.name == name for each in self.config.signature)
        if (named or not plain) and (
            rule := next((r for r in self._of_family(family, self.config) if r.name == name), None)
        ):
            return rule
        return self._written(name)

    def _written(self, text: str) -> Signature:
        """Statements such as `AGE > 70 AND NOT TP53_mut`. The run's own markers keep their exact cut-offs."""
        counted = AT_LEAST.fullmatch(text)
        parts, least = (counted[2].split(", "), int(counted[1])) if counted else (text.split(" AND "), None)
        if text in self.markers.index:
            return self.markers.signature(text)
        if self.run.frozen is not None and all(part in self.markers.index for part in parts):
            return replace(self.markers.signature(*parts), at_least=least)
        asked = SignatureSettings(markers=parts, at_least=least or None)
        try:
            return self._of_family(NAMED_FAMILY, self.config.model_copy(update={"signature": [asked]}))[0]
        except InputError as error:
            raise InputError(
                re.sub(r"^\[\[signature\]\] 1: (in)?", lambda m: "In" if m[1] else "", str(error))
            ) from None

    def _of_family(self, name: str, config: Config) -> list[Signature]:
        study = Study(replace(self.task, markers=self.markers), config, {}, {}, {}, Workers(1))
        plugin = registry().get(name, "family")
        hypotheses = plugin.load().run(study, study.baseline, study.setup.params(plugin))
        return [] if hypotheses is None else list(hypotheses.rules)

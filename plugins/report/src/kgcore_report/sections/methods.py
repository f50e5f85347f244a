"""A methods paragraph for a manuscript, from the parameters that the run really used."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..blocks import Block, Text
from ..view import View
from ..wording import count, known, listing, sentence, shown
from .biomarkers import tried

TITLE = "Methods"
EPONYMS = ("Cox", "Leiden", "Louvain", "Youden")


@dataclass(frozen=True)
class Said:
    citations: dict[str, int] = field(default_factory=dict)
    lists: list[tuple[str, Any]] = field(default_factory=list)
    """Parameters that are lists. A recipe hands them to its steps, and once is enough."""

    def reference(self, citation: str) -> int:
        return self.citations.setdefault(citation, len(self.citations) + 1)


def blocks(view: View) -> Iterator[Block]:
    # A split run's subgroups share their methods, and only they record them.
    detailed = View(next(iter(view.run.subgroups.values()), view.run), view.params)
    said = Said()
    parts = (_cohort(view), _algorithms(view, detailed.info, said), _evidence(detailed, said))
    yield Text("", [text for part in parts if (text := " ".join(part))])
    if said.citations:
        yield Text("References", list(said.citations), numbered=True)


def _cohort(view: View) -> Iterator[str]:
    info = view.info
    patients, outcome = info["patients"], info["config"].get("outcome") or {}
    if patients["read"]:
        kinds = listing(f"{amount:,} {modality}" for modality, amount in info["features"].items())
        samples = f" ({patients['samples']:,} samples)" * (view.unit == "sample")
        yield f"Of {count(patients['read'], 'patient')} read, {patients['analysed']:,}{samples} were analysed."
        yield f"There were {count(sum(info['features'].values()), 'feature')} ({kinds or 'none'})."
    if view.positive:
        negative, column = view.label(info["labels"][0]), view.source("label")
        yield f"The outcome{column} was {view.positive} (n = {patients['events']:,}) against {negative}."
    elif info["outcome"]:
        entry = ", with delayed entry" * bool(outcome.get("entry"))
        yield f"The outcome was the time{view.source('time')} to an event{view.source('event')}{entry}."
        yield f"Events were seen in {count(patients['events'], 'patient')}."
    if arms := info.get("arms"):
        yield f"Signatures were tested for an interaction with treatment ({arms[1]} against {arms[0]})."
    for key, verb in (("adjust", "adjusted for"), ("strata", "stratified by")):
        if outcome.get(key) and info["outcome"]:
            yield f"Tests were {verb} {shown(outcome[key])}."
    if view.run.subgroups:
        by = shown((info["config"].get("cohort") or {}).get("split_by") or "subgroup")
        yield f"The cohort was split by {by}, and {count(len(view.run.subgroups), 'subgroup')} analysed apart."
    if first := info.get("discovery"):
        size = count(first["patients"]["analysed"], "patient")
        yield f"Cut-offs, signatures and models were fixed on a first cohort of {size}, and applied unchanged."


def _described(view: View, method: Mapping[str, Any], said: Said) -> str:
    """`name [1] (what it does; key = value)`. Settings that are empty are left out."""
    first, _, rest = method["summary"].rstrip(".").partition(" ")
    proper = first.removesuffix("'s") in EPONYMS or first[1:] != first[1:].lower()
    summary = f"{first if proper else first.lower()} {rest}".strip()
    settings = [
        f"{key} = {_setting(view.ids.hide_value(key, value))}"
        for key, value in method["params"].items()
        if value not in (None, "", [], {}) and (key, value) not in said.lists
    ]
    said.lists.extend(item for item in method["params"].items() if isinstance(item[1], list))
    reference = f" [{said.reference(method['citation'])}]" if method["citation"] else ""
    return f"{method['use']}{reference} ({'; '.join(filter(None, [summary, ', '.join(settings)]))})"


def _setting(value: Any) -> str:
    if isinstance(value, Mapping):
        value = {key: each for key, each in value.items() if each not in (None, "")}
    text = json.dumps(value, ensure_ascii=False).replace('"', "")
    return text if len(text) <= 200 else f"{text[:200]}… (in full in run.json)"


def _of_kind(view: View, info: Mapping[str, Any], kind: str, said: Said) -> list[str]:
    return [_described(view, method, said) for method in info["methods"].values() if method["kind"] == kind]


def _algorithms(view: View, info: Mapping[str, Any], said: Said) -> Iterator[str]:
    yield f"The analysis used kgrun {info['versions'].get('kgcore', '')} with seed {info['seed']}."
    if thresholders := _of_kind(view, info, "thresholder", said):
        yield f"Numeric features became markers by the rule{'s' * (len(thresholders) > 1)} {listing(thresholders)}."
    if (own := info["config"]["thresholds"]["columns"]) and info["command"] == "run":
        yield f"Columns with cut-offs of their own were {shown(own, 6)}."
    for recipe in _of_kind(view, info, "recipe", said):
        yield f"It followed the recipe {recipe}."
    seen: list[Mapping[str, Any]] = []
    for name, chain in info["plugins"].items():
        if not chain.get("control_of"):
            steps = [f"{s['use']} as above" if s in seen else _described(view, s, said) for s in chain["steps"]]
            seen += chain["steps"]
            yield f"For {name}, the step{'s were' if len(steps) > 1 else ' was'} {', then '.join(steps)}."
            controls = [other for other, each in info["plugins"].items() if each.get("control_of") == name]
            if controls := [control.removeprefix(f"{name}.") for control in controls]:
                yield f"Its control{'s were' if len(controls) > 1 else ' was'} {listing(controls, 20)}."


def _evidence(view: View, said: Said) -> Iterator[str]:
    robustness, table = view.info["config"]["robustness"], view.biomarkers
    if table["effect"].notna().any():
        model = "logistic regression" if view.positive else "Cox models with Efron's method for ties"
        yield f"{sentence(view.ratio)}s and their 95% confidence intervals came from {model}."
    if view.validating and len(table):
        yield "A signature replicated if its effect had the same direction and was significant after correction."
    elif len(null := view.table("null", ("family",))):
        shuffles = f"{null['family'].value_counts().max():,} permutations of the {view.shuffled}"
        yield f"The search covered {tried(view) or 'all markers'}."
        yield f"P-values were adjusted for the whole search by the largest statistic in each of {shuffles}."
        yield "An adjusted p of 0.05 or less was significant."
        if null["family"].eq("pair").any():
            yield "A pair had also to be stronger than each of its parts, allowing for the partners tried."
    if table["stability"].notna().any():
        yield f"The stability of signatures was measured on {robustness['bootstrap']:,} resampled cohorts."
    for plugin in view.plugins:
        if view.metrics(plugin).get("group_p_held_out"):
            tested = f"tested for trend on held-out patients, in forward folds of {robustness['folds']} parts"
            yield f"The groups of {plugin} were shaped by the outcome, so they were {tested}."
        elif known(view.metrics(plugin).get("group_p")):
            test = "Mantel-Haenszel" if view.positive else "log-rank"
            adjusted = (view.info["config"].get("outcome") or {}).get("adjust") or view.unit == "sample"
            yield f"The groups of {plugin} were compared by a {'score' if adjusted else test} test."
    if not view.validating and any(map(view.score, view.plugins)):
        yield (
            f"Predictions were scored by {robustness['folds']}-fold cross-validation over patients, "
            "with cut-offs, feature selection, graph and model fitted again in each fold."
        )
    if view.info["command"] == "run" and (assessors := _of_kind(view, view.info, "assessor", said)):
        yield f"The evidence came from {listing(assessors, 20)}."

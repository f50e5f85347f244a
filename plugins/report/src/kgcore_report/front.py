"""The head of the page: what was analysed, in words that stand alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from kgcore import Headline, Steps

from . import design
from .view import RunView
from .wording import count, joined, known, listing, number

TITLES = {
    "run": "kgrun report",
    "validate": "Validation in a second cohort",
    "predict": "New patients",
    "meta": "Pooled cohorts",
}
MOST_NOTES, LONGEST_NOTE, MOST_FILES, MOST_REASONS = 60, 1000, 3, 3


@dataclass(frozen=True)
class Front:
    """All that comes before the sections."""

    title: str
    subtitle: str
    facts: Sequence[tuple[str, str]]
    """A figure and what it counts."""
    study: Sequence[tuple[str, str]]
    """A term and its description."""
    headlines: Sequence[Headline]
    notes: Sequence[str]
    more_notes: int


def front(view: RunView, headlines: Sequence[Headline], broken: Mapping[str, str]) -> Front:
    """From the sections' headlines. `broken` says why each broken plugin was left out."""
    found = list(headlines)
    if view.info["outcome"] is None and view.discovering:
        found.append(Headline("note", "This run had no outcome, so nothing was tested against one."))
    found = found or [Headline("note", "This run tested nothing. The sections below show what it holds.")]
    found += [Headline("no", view.ids.hide_paths(why)) for why in broken.values()]
    notes = [note for note in view.info["notes"] if note not in {*view.info["broken"].values(), *broken.values()}]
    return Front(
        view.params.title or TITLES.get(view.info["command"], TITLES["run"]),
        _subtitle(view),
        list(_facts(view)),
        list(_study(view)),
        found,
        [view.ids.hide_paths(note)[:LONGEST_NOTE] for note in notes[:MOST_NOTES]],
        max(len(notes) - MOST_NOTES, 0),
    )


def _subtitle(view: RunView) -> str:
    files = dict.fromkeys(view.ids.hide_file(data["path"]) for data in view.info["config"]["data"] if data.get("path"))
    methods = dict.fromkeys(view.info["plugins"][each].get("recipe") or each for each in view.plugins)
    subgroup = f"Subgroup {view.subgroup(name)}" if (name := view.info.get("subgroup")) else ""
    return " · ".join(filter(None, [subgroup, listing(files, MOST_FILES), listing(methods)]))


def _facts(view: RunView) -> Iterator[tuple[str, str]]:
    patients = view.info["patients"]
    if patients["read"]:
        yield number(patients["analysed"]), "patients"
        if view.unit == "sample":
            yield number(patients["samples"]), "samples"
        if known(patients["events"]):
            yield number(patients["events"]), view.events
        yield number(sum(view.info["features"].values())), "features"


def _study(view: RunView) -> Iterator[tuple[str, str]]:
    if outcome := design.outcome_in_words(view):
        unstated = isinstance(view.picture, Steps) and not design.time_unit(view)
        hint = "[plugin.report] time_unit names the unit." if unstated else ""
        if view.is_share and not view.own_scale.higher_is_worse:
            counts = view.arms and view.own_scale.direction_known
            hint = "Blue marks the positive class" + (", and more of it counts as a benefit." if counts else ".")
        yield "Outcome", joined(f"{outcome.replace('the time', 'Time', 1)}.", hint)
    if view.endpoints:
        main = f"Curves, groups and predictions are of {view.main_endpoint} alone."
        yield "Further endpoints", f"{design.further_endpoints(view)}. {main}"
    if view.arms:
        question = "Signatures are tested for changing the treatment's effect, and not for prognosis."
        yield "Treatment", f"{view.arms[1]} against {view.arms[0]}. {question}"
    if view.info["patients"]["read"]:
        yield "Patients", _patients(view)
    if allowed := _allowed_for(view):
        yield "Tests allow for", f"{listing(allowed)}."


def _patients(view: RunView) -> str:
    patients = view.info["patients"]
    kept = f"{patients['analysed']:,} of {patients['read']:,} analysed{design.for_main(view)}"
    if conditions := list(dict.fromkeys(design.filters(view))):
        kept += f", kept where {listing(conditions)}"
    reasons = [f"{view.label(reason)} (n = {amount:,})" for reason, amount in patients["excluded"].items()]
    if len(reasons) > MOST_REASONS:
        reasons[MOST_REASONS:] = [f"and {count(len(reasons) - MOST_REASONS, 'further reason')}"]
    return joined(f"{kept}.", f"Left out: {'; '.join(reasons)}." if reasons else "")


def _allowed_for(view: RunView) -> list[str]:
    if view.outcome is None:
        return []
    batch = (view.info["config"].get("cohort") or {}).get("batch")
    names = [*view.declared.get("adjust", ()), *view.declared.get("strata", ()), *filter(None, [batch])]
    return [*names, "the cohort"] if "cohort" in view.run.tables["outcomes"] else names

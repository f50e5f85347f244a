"""Who was analysed, and what was left out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from ..blocks import Block, Cell, Chart, Finding, Table
from ..description.baseline import COLUMNS, MOST_FEATURES
from ..drawing import diagrams
from ..palette import BLUE, CONTROL_ARM, TREATED_ARM
from ..view import View
from ..wording import NONE, count, known, listing, number, percent
from .outcomes import outcome_chart

TITLE = "Patients and features"
MOST_REASONS, MOST_COLUMNS = 12, 300


def findings(view: View) -> Iterator[Finding]:
    if view.info["command"] != "predict" or view.run.subgroups:
        return
    scored = [p for p in view.plugins if any(f"{p}_{kind}" in view.run.patients for kind in ("risk", "probability"))]
    detail = "Their results are in patients.csv" + (f", with predictions from {listing(scored)}" if scored else "")
    headline = f"{count(view.info['patients']['analysed'], 'new patient')} went through the frozen models."
    yield Finding("note", headline, f"{detail}. No outcome was read, so nothing here is a test.")


def blocks(view: View) -> Iterator[Block]:
    if view.info["patients"]["read"]:
        yield _flow(view)
    everyone = {1: Cell(f"All {view.unit}s")}
    treated, (control, experimental) = view.column("outcomes", "treated"), view.info.get("arms") or ("", "")
    if treated is not None:
        everyone |= {2: Cell(control, colour=CONTROL_ARM), 3: Cell(experimental, colour=TREATED_ARM)}
        arms = [(view.label(experimental), TREATED_ARM, treated == 1), (view.label(control), CONTROL_ARM, treated == 0)]
        yield from outcome_chart(view, "cohort", "The whole cohort, by arm", arms, "Everyone analysed.")
    elif view.outcome is not None and not view.positive:
        whole = [(f"All {view.unit}s", BLUE, np.ones(len(view.outcome.event), bool))]
        yield from outcome_chart(view, "cohort", "The whole cohort", whole, "Everyone analysed.")
    yield from baseline(view, "", everyone)
    yield from _calls(view)
    if len(left := view.table("left_out", ("column", "source", "reason"))):
        rarity = left.groupby("reason")["reason"].transform("size")  # rare reasons are the ones to read
        left = left.assign(rarity=rarity).sort_values(["rarity", "reason"], kind="stable")
        lines = [
            [row.column, view.ids.hide_file(row.source), view.ids.hide(row.reason)]
            for row in left.head(MOST_COLUMNS).itertuples()
        ]
        note = f"These are the first {MOST_COLUMNS}; tables/left_out.csv has all." * (len(left) > MOST_COLUMNS)
        yield Table("left-out", f"{count(len(left), 'column')} left out", ["Column", "Source", "Reason"], lines, note)


def _flow(view: View) -> Chart:
    patients = view.info["patients"]
    reasons = list(patients["excluded"].items())
    if len(reasons) > MOST_REASONS:
        reasons[MOST_REASONS:] = [("other reasons", sum(amount for _, amount in reasons[MOST_REASONS:]))]
    excluded = [f"{amount:,} left out: {view.label(reason)}" for reason, amount in reasons]
    analysed = [f"{patients['analysed']:,} analysed"]
    events = "" if patients["events"] is None else f"{patients['events']:,} {view.events.lower()}"
    if detail := ", ".join(filter(None, [count(patients["samples"], "sample") * (view.unit == "sample"), events])):
        analysed.append(detail)
    read = f"{count(patients['read'], 'patient')} read"
    draw = partial(diagrams.flow, title="Patient flow", read=read, excluded=excluded, analysed=analysed)
    kinds = listing(f"{amount:,} {modality}" for modality, amount in view.info["features"].items())
    return Chart("flow", draw, (diagrams.FLOW_WIDTH, diagrams.flow_height(excluded)), f"Features: {kinds or 'none'}.")


def baseline(view: View, plugin: str, groups: Mapping[int, Cell]) -> Iterator[Table]:
    table = view.table("baseline", ("plugin", "feature", "level"), ("group", "size", *COLUMNS[5:]))
    table = table[(table["plugin"] == plugin) & table["group"].isin(list(groups))]
    if not len(table):
        return
    sizes = table.groupby("group")["size"].first()
    columns = [
        Cell(f"{groups[int(g)].text} (n = {number(size)})", colour=groups[int(g)].colour) for g, size in sizes.items()
    ]
    lines = []
    for (feature, level), own in table.groupby(["feature", "level"], sort=False):
        missing = (own["size"] - own["measured"]).head(None if plugin else 1).sum()
        cells = [Cell(_summary(row), np.nan) for row in own.itertuples()]
        lines.append([f"{feature} = {level}" if level else feature, *cells, Cell(number(missing), missing)])
    note = "Numbers are median (quartiles), or count (share of those measured)."
    if table["feature"].nunique() == MOST_FEATURES:
        note += f" At most {MOST_FEATURES} features are listed: the leading signatures' and the most varied."
    name, title = (f"{plugin}-baseline", "Baseline table by group") if plugin else ("baseline", "Baseline table")
    yield Table(name, title, ["Feature", *columns, Cell("Missing")], lines, note, sortable=False, folded=bool(plugin))


def _summary(row: Any) -> str:
    if not row.measured:
        return NONE
    if known(row.median):
        return f"{number(row.median)} ({number(row.lower_quartile)} to {number(row.upper_quartile)})"
    return f"{number(row.n)} ({percent(row.n / row.measured)})"


def _calls(view: View) -> Iterator[Table]:
    """How many new patients have each frozen signature, or are called high risk."""
    if view.info["command"] != "predict":
        return
    signatures = [
        name for name, column in view.run.patients.items() if column.dropna().map(type).isin([bool, np.bool_]).all()
    ]
    table = view.table("patients", figures=tuple(signatures[: view.params.rows]))
    lines: list[list[Cell | str]] = [
        [
            view.label(name),
            *(Cell(number(n), n) for n in ((column == 1).sum(), (column == 0).sum(), column.isna().sum())),
        ]
        for name, column in table.items()
    ]
    if lines:
        yield Table("calls", "Signatures and calls", ["Signature or call", "Yes", "No", "Not evaluable"], lines)

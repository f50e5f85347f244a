"""The overview of a run that `split_by` divided."""

from __future__ import annotations

from collections.abc import Iterator
from urllib.parse import quote

from ..blocks import Block, Cell, Finding, Table
from ..view import View
from ..wording import count, number
from . import groups, prediction

TITLE = "Subgroups"


def findings(view: View) -> Iterator[Finding]:
    if subgroups := view.run.subgroups:
        headline = f"The cohort was split into {count(len(subgroups), 'subgroup')}, each with a report of its own."
        yield Finding("note", headline, "The corrections allow for their number." * (view.info["outcome"] is not None))


def blocks(view: View) -> Iterator[Block]:
    lines: list[list[Cell | str]] = []
    for name, run in view.run.subgroups.items():
        own, folder = View(run, view.params), view.info.get("subgroups", {}).get(name, "")
        counts = (run.info["patients"]["analysed"], run.info["patients"]["events"], own.biomarkers["significant"].sum())
        link = f"{quote(folder)}/report.html" if folder and view.label(name) == name else ""
        said = " ".join(each.headline for section in (groups, prediction) for each in section.findings(own))
        lines.append([Cell(name, link=link), *(Cell(number(each), each or 0) for each in counts), said])
    if lines:
        found = "Replicated signatures" if view.validating else "Significant signatures"
        columns = ["Subgroup", "Patients", view.events, found, "Groups and predictions"]
        yield Table("subgroups", "The subgroups", columns, lines, "The links work inside the run folder.")

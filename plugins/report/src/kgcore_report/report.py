"""The reporter: one page that stands alone, and each of its figures as SVG."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import jinja2
from markupsafe import Markup
from matplotlib.axes import Axes

from kgcore import Run

from .blocks import Block, Chart, Finding, Text
from .drawing import canvas
from .sections import biomarkers, cohort, details, groups, methods, prediction, rankings, subgroups
from .view import Params, View
from .wording import known, listing, number

__all__ = ["Params", "figures", "html", "run"]

SECTIONS = (subgroups, biomarkers, groups, prediction, rankings, cohort, methods, details)
TITLES = {"run": "kgrun report", "validate": "Validation in a second cohort", "predict": "New patients"}
MOST_NOTES = 60

Item = TypeVar("Item")


@dataclass(frozen=True)
class Picture:
    name: str
    svg: Markup
    caption: str

    @property
    def width(self) -> int:
        """In CSS pixels."""
        return round(float(self.svg.split('width="', 1)[1].split("pt", 1)[0]) * 4 / 3)


def run(run: Run, folder: Path, params: Params) -> None:
    page, pictures = _page(View(run, params))
    (folder / "report.html").write_text(page, encoding="utf-8")
    for picture in pictures:
        (folder / "figures").mkdir(exist_ok=True)
        (folder / "figures" / f"{picture.name}.svg").write_text(picture.svg, encoding="utf-8")


def html(run: Run) -> str:
    return _page(_view(run))[0]


def figures(run: Run) -> dict[str, Callable[[Axes | None], Axes]]:
    charts = (block for blocks in _sections(_view(run)).values() for block in blocks if isinstance(block, Chart))
    return {chart.name: partial(canvas.onto, chart.draw, chart.size) for chart in charts}


def _view(run: Run) -> View:
    return View(run, Params(**run.info["config"]["plugin"].get("report", {})))


def _guarded(items: Iterable[Item], what: str, instead: Callable[[str], Item]) -> Iterator[Item]:
    """A finished analysis must not be lost to a plugin's table that cannot be drawn. The page says what is missing."""
    try:
        yield from items
    except Exception as error:
        message = f"Part of {what} could not be shown ({type(error).__name__}). The run's tables are complete."
        warnings.warn(f"{message} {error}", RuntimeWarning, stacklevel=2)
        yield instead(message)


def _notice(message: str) -> Any:
    return Text("", [message])


def _sections(view: View) -> dict[str, list[Block]]:
    """Each section's blocks, the figures under names that are safe and distinct as files."""
    sections: dict[str, list[Block]] = {}
    taken: set[str] = set()
    for section in SECTIONS:
        for block in _guarded(section.blocks(view), f"the section {section.TITLE}", _notice):
            if isinstance(block, Chart):
                name = re.sub(r"[^\w.-]+", "_", block.name).lstrip(".")[-60:]
                while name.casefold() in taken:
                    name += "_"
                taken.add(name.casefold())
                block = replace(block, name=name)
            sections.setdefault(section.TITLE, []).append(block)
    return sections


def _rendered(block: Block) -> Iterator[Block | Picture]:
    if isinstance(block, Chart):
        yield Picture(block.name, Markup(canvas.svg(block.draw, block.size)), block.caption)
    else:
        yield block


def _findings(view: View) -> list[Finding]:
    each = (finding for section in SECTIONS if hasattr(section, "findings") for finding in section.findings(view))
    found = list(_guarded(each, "the summary", partial(Finding, "note")))
    if view.info["outcome"] is None and view.info["command"] == "run":
        found.append(Finding("note", "This run had no outcome, so nothing was tested against one."))
    return found or [Finding("note", "This run tested nothing. The sections below show what it holds.")]


def _facts(view: View) -> Iterator[tuple[str, str]]:
    patients = view.info["patients"]
    if patients["read"]:
        yield number(patients["analysed"]), "patients"
        if view.unit == "sample":
            yield number(patients["samples"]), "samples"
        if known(patients["events"]):
            yield number(patients["events"]), view.positive or "events"
        yield number(sum(view.info["features"].values())), "features"


def _subtitle(view: View) -> str:
    files = dict.fromkeys(view.ids.hide_file(data["path"]) for data in view.info["config"]["data"] if data.get("path"))
    methods = dict.fromkeys(view.info["plugins"][each].get("recipe") or each for each in view.plugins)
    subgroup = f"Subgroup {name}" if (name := view.info.get("subgroup")) else ""
    return " · ".join(filter(None, [subgroup, listing(files, 3), listing(methods)]))


def _page(view: View) -> tuple[str, list[Picture]]:
    sections = {
        title: [each for block in blocks for each in _guarded(_rendered(block), "a figure", _notice)]
        for title, blocks in _sections(view).items()
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: view.ids.hide_texts(value) if type(value) is str else value,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.tests["known"] = known
    notes = view.info["notes"]
    page = environment.get_template("report.html").render(
        title=view.params.title or TITLES.get(view.info["command"], TITLES["run"]),
        subtitle=_subtitle(view),
        facts=list(_facts(view)),
        findings=_findings(view),
        notes=[view.ids.hide_paths(note)[:1000] for note in notes[:MOST_NOTES]],
        more_notes=max(len(notes) - MOST_NOTES, 0),
        sections=sections,
    )
    return page, [block for blocks in sections.values() for block in blocks if isinstance(block, Picture)]

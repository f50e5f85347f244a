"""Calling the sections. None can stop the report, or take another's figure, table or anchor."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from kgcore import Block, Chart, Headline, InputError, RunError, Table, Text, installed, nearest, tolerating

from .checks import checked_block, checked_headline
from .view import RunView

PACKAGE, PREFIX = "kgcore-report", "report-"
LONGEST_NAME = 60
PAGE_ANCHORS = ("summary",)
REST = "report-details"
"""It shows the tables that kgrun's other sections did not read, so it runs after them."""
OF_ONE_COHORT = ("report-cohort", "report-methods")
"""They would misdescribe pooled runs, whose times may be in different units, and which were not searched."""


@dataclass
class Part:
    """One section's share of the page."""

    title: str
    anchor: str
    own: bool
    """It is one of the report's own, whose charts are lettered to fit and whose text holds no ids."""
    headlines: list[Headline] = field(default_factory=list)
    blocks: list[Any] = field(default_factory=list)


@dataclass
class Names:
    """The names that are taken, on a disk that may ignore letter case."""

    taken: set[str] = field(default_factory=set)

    def claim(self, wanted: str, giver: str) -> str:
        """A name that is safe as a file's. One that is taken gets its giver's in front."""
        name = _safe(wanted)
        if name.casefold() in self.taken:
            name = _safe(f"{giver}.{name}")
        while name.casefold() in self.taken:
            name += "_"
        self.taken.add(name.casefold())
        return name


def _safe(name: str) -> str:
    return re.sub(r"[^\w.-]+", "_", name)[-LONGEST_NAME:].lstrip(".") or "_"


Finish = Callable[[Block, bool], Any]
"""What a block becomes, given whether it is the report's own. A chart is drawn here, under its section's guard."""


def assemble(view: RunView, broken: MutableMapping[str, str], finish: Finish) -> list[Part]:
    """The sections in their order. kgrun's own run first, so they keep their names whatever else is installed."""
    plugins, parts = _chosen(view), {}
    anchors, figures, tables = Names(set(PAGE_ANCHORS)), Names(), Names()
    for plugin in sorted(
        plugins, key=lambda plugin: (not plugin.built_in, plugin.name == REST, plugin.package != PACKAGE)
    ):
        own = plugin.package == PACKAGE
        part = Part(plugin.name, anchors.claim(plugin.name.removeprefix(PREFIX), plugin.package), own)
        with _contained(plugin, part, broken):
            section = plugin.load()
            params = plugin.params(plugin.table(view.info["config"]["plugin"]))
            part.title = str(getattr(section, "TITLE", plugin.name))
            if hasattr(section, "findings"):
                headlines = _each(section.findings(view, params), "findings")
                part.headlines += headlines if own else (checked_headline(each, view) for each in headlines)
            for block in _each(section.run(view, params), "run"):
                block = block if own else checked_block(block, view)
                if isinstance(block, Chart | Table):
                    names = figures if isinstance(block, Chart) else tables
                    block = replace(block, name=names.claim(block.name, plugin.name))
                part.blocks.append(finish(block, own))
        parts[plugin.package, plugin.name] = part
    return [parts[plugin.package, plugin.name] for plugin in plugins]


def _chosen(view: RunView) -> list[Any]:
    plugins, wanted = installed("section"), view.params.sections
    if wanted is None:
        return [each for each in plugins if view.info["command"] != "meta" or each.name not in OF_ONE_COHORT]
    names = [plugin.name for plugin in plugins]
    if unknown := [name for name in wanted if name not in names]:
        hint = nearest(unknown[0], names) or f" The sections are: {', '.join(names)}."
        raise InputError(f"[plugin.report] sections: there is no section called {unknown[0]}.{hint}")
    return [plugin for plugin in plugins if plugin.name in wanted]


def _each(given: object, function: str) -> Iterable[Any]:
    if given is None:
        return ()
    if isinstance(given, str | dict) or not isinstance(given, Iterable):
        raise TypeError(f"`{function}` returned {type(given).__name__}; it must return or yield blocks")
    return given


@contextmanager
def _contained(plugin: Any, part: Part, broken: MutableMapping[str, str]) -> Iterator[None]:
    """A third party's failure leaves its section out. One of kgrun's own keeps what it had made, and says so."""
    if plugin.built_in:
        try:
            yield
        except Exception as error:
            message = (
                f"Part of the section {part.title} could not be shown ({type(error).__name__}). "
                "The run's tables are complete."
            )
            warnings.warn(f"{message} {error}", RuntimeWarning, stacklevel=3)
            part.blocks.append(Text(message))
            part.headlines.append(Headline("note", message))
        return
    broken.pop(plugin.name, None)
    with tolerating(plugin, broken):
        try:
            yield
        except (InputError, MemoryError) as error:  # these would stop the report, and by now no input is at fault
            raise RunError(str(error)) from error
    if plugin.name in broken:
        part.headlines, part.blocks = [], []

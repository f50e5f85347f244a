"""Patient groups: their outcomes, what sets them apart, and where they lie."""

from __future__ import annotations

from collections.abc import Iterator

from pydantic import Field

from kgcore import ALPHA, Block, Cell, Headline, Settings, Text
from kgcore.stats import instability

from ...view import RunView
from ...wording import BOTH_ARMS, count, fixed, joined, known, listing, number
from ..cohort import baseline
from . import outcomes, profile
from .grouping import Grouping

TITLE = "Patient groups"


class Params(Settings):
    """How much is drawn."""

    dots: int = Field(1500, ge=1, le=20_000)
    """The most patients on a map."""


def findings(view: RunView, params: Params) -> Iterator[Headline]:
    """Each grouping, and whether its outcomes differ. One that is known to be unstable is only in the section."""
    for plugin in filter(view.groups, view.plugins):
        grouping = Grouping(view, plugin)
        if len(grouping.sizes) == 1:
            yield Headline("no" if view.discovering else "note", f"{plugin} gave one group only.")
        elif _stability(view, plugin)[0] is not False:
            yield _headline(view, grouping)
        elif view.discovering and len(view.plugins) == 1:  # the first screen would otherwise have no answer
            yield Headline("no", f"{plugin} gave no stable grouping.", _stability(view, plugin)[1])


def _headline(view: RunView, grouping: Grouping) -> Headline:
    """A tick needs groups that are known to be stable, as well as outcomes that differ."""
    metrics, (stable, stability) = view.metrics(grouping.plugin), _stability(view, grouping.plugin)
    verb = "found" if view.discovering else "placed these patients in"
    made = f"{grouping.plugin} {verb} {count(len(grouping.sizes), 'group')}"
    unplaced = len(view.run.patients) - grouping.sizes.sum()
    rest = f", and {number(unplaced)} {'is' if unplaced == 1 else 'are'} in no group" if unplaced else ""
    detail = f"They hold {listing(map(number, grouping.sizes))} {view.unit}s{rest}. {stability}"
    if not known(p := metrics.get("group_p")):
        return Headline("note", f"{made}.", detail)
    if grouping.shaped:
        held_out = "The outcome shaped them, so they were tested on held-out patients only."
        detail = joined(detail, held_out, grouping.other_count)
    if view.arms:
        detail = joined(detail, BOTH_ARMS)
    if known(order := metrics.get("group_order_p")):
        held = "fall in" if order <= ALPHA else "cannot be shown to fall in"
        detail += f" They {held} the first cohort's order ({view.claim(order)})."
    if p > ALPHA:
        return Headline("no", f"{made}, with no clear difference in outcome ({view.claim(p)}).", detail)
    return Headline("yes" if stable else "note", f"{made}, whose outcomes differ ({view.claim(p)}).", detail)


def _stability(view: RunView, plugin: str) -> tuple[bool | None, str]:
    """Whether the groups were stable where they were found, if that is known; and the same in words."""
    metrics = (view.info.get("discovery") or view.info)["metrics"].get(plugin, {})
    index = metrics.get("stability")
    resampled = "when patients were resampled" if view.discovering else "when the first cohort was resampled"
    if why := instability(metrics):
        holding = [f"group {group}" for group in metrics.get("stable_groups", ())]
        apart = f"Only {listing(holding)} came back." if holding else ""
        return False, joined(f"The groups changed {resampled} ({why}), so they are not subtypes.", apart)
    if not known(index):
        return None, "Their stability was not measured."
    return True, f"They held up {resampled} (adjusted Rand index {fixed(index)})."


def run(view: RunView, params: Params) -> Iterator[Block]:
    """Each plugin's groups; or, if it has none, its map."""
    for plugin in view.plugins:
        grouping = Grouping(view, plugin)
        drawn, total = len(grouping.colours), len(grouping.sizes)
        if drawn < 2:
            yield from profile.patient_map(grouping, params.dots)
            continue
        stable, stability = _stability(view, plugin)
        remarks = [f"These groups are unstable. {stability}"] if stable is False else []
        if total > drawn:
            remarks.append(f"Figures show the {drawn} largest of its {total:,} groups.")
        yield Text(remarks, plugin)
        yield from outcomes.curves(grouping)
        yield from profile.patient_map(grouping, params.dots)
        yield from outcomes.volcano(grouping)
        yield from outcomes.treatment(grouping)
        yield from profile.heat_map(grouping)
        yield outcomes.table(grouping)
        columns = {group: Cell(f"Group {group}", colour=colour) for group, colour in grouping.colours.items()}
        yield from baseline(view, plugin, columns)

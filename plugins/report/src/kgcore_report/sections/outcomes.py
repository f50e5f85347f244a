"""The outcome of a few sets of patients: survival curves or, for a label, the share that is positive."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from kgcore import Bools, Outcome, Survival
from kgcore.stats import kaplan_meier, median_survival

from ..blocks import Chart
from ..drawing import curves, rows
from ..palette import GREY
from ..view import View
from ..wording import known, number, percent

Stratum = tuple[str, str, Bools]
"""A label, a colour and who belongs."""


def outcome_chart(
    view: View, name: str, title: str, strata: Sequence[Stratum], caption: str, *remarks: str
) -> Iterator[Chart]:
    """`remarks` go under the title, so that they stay with the figure on a slide."""
    key = [("", GREY, remark) for remark in remarks if remark]
    if (outcome := view.outcome) is None or not (strata := [each for each in strata if each[2].any()]):
        return
    if key and (view.source("adjust") or "stratum" in view.run.tables["outcomes"]):
        caption += " The test allows for the strata and covariates, and the picture does not."
    if not isinstance(outcome, Survival):
        shares = [_share(label, colour, outcome.take(inside)) for label, colour, inside in strata]
        draw = partial(rows.bars, title=title, rows=shares, scale=f"{view.positive} (%)", most=100, key=key)
        yield Chart(name, draw, (220, rows.height(shares)), f"{caption} Lines are 95% Wilson intervals.")
        return
    lines = [_curve(label, colour, outcome.take(inside)) for label, colour, inside in strata]
    draw = partial(curves.kaplan_meier, title=title, curves=lines, time=view.time, end=outcome.time.max() or 1, key=key)
    yield Chart(name, draw, (330, 175), f"{caption} Bands are 95% intervals; ticks mark censoring.")


def _curve(label: str, colour: str, outcome: Survival) -> curves.Curve:
    curve, median = kaplan_meier(outcome), median_survival(outcome)
    label = f"{label}  (n = {len(outcome.time):,}, median {number(median) if known(median) else 'not reached'})"
    return curves.Curve(label, colour, outcome, np.column_stack([curve.time, curve.survival, curve.low, curve.high]))


def _share(label: str, colour: str, outcome: Outcome) -> rows.Row:
    size, positive, z = len(outcome.event), int(outcome.event.sum()), 1.959964
    middle, margin = positive + z**2 / 2, z * np.sqrt(positive * (size - positive) / size + z**2 / 4)
    low, high = 100 * (middle + np.array([-margin, margin])) / (size + z**2)
    cell = f"{positive:,}/{size:,} ({percent(positive / size)})"
    return rows.Row(label, 100 * positive / size, low, high, colour, cells=(cell,))

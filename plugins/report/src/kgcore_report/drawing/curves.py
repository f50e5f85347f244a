"""Kaplan-Meier curves with their intervals and numbers at risk."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from kgcore import Floats, Survival

from ..palette import FAINT, GREY
from .lettering import LINE, SIZE, Key, frame, heading, write

GRID = 250
MOST_CENSORED = 80
LEFT = 38


@dataclass(frozen=True)
class Curve:
    label: str
    colour: str
    outcome: Survival
    steps: Floats
    """Rows of time, survival, and its lower and upper bound."""


def thinned(count: int, most: int) -> np.ndarray:
    """Evenly spaced positions, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def kaplan_meier(ax: Axes, title: str, curves: Sequence[Curve], time: str, end: float, key: Key) -> None:
    ticks = [tick for tick in MaxNLocator(6, steps=[1, 2, 2.5, 3, 5, 6, 10]).tick_values(0, end) if 0 <= tick <= end]
    ax.axhline(0.5, color=FAINT, linewidth=0.8, zorder=0)
    for row, curve in enumerate(curves):
        _curve(ax, curve, band=len(curves) <= 4)
        below = -56 - row * LINE
        write(ax, "■", (0, 0), ax.transAxes, (-LEFT, below + 0.5), colour=curve.colour, size=SIZE + 2)
        for tick in ticks:
            write(ax, str(_at_risk(curve.outcome, tick)), (tick, 0), ax.get_xaxis_transform(), (0, below), "center")
    write(ax, "Number at risk", (0, 0), ax.transAxes, (-LEFT, -43), colour=GREY, size=SIZE - 0.5)
    ax.set(xticks=ticks, xlim=(-0.02 * end, 1.02 * end), ylim=(0, 1.03))
    ax.set_yticks([0, 0.25, 0.5, 0.75, 1], ["0", "25", "50", "75", "100"])
    frame(ax, time, "Free of the event (%)")
    heading(ax, title, [*key, *(("■", curve.colour, curve.label) for curve in curves)], LEFT)


def _at_risk(outcome: Survival, time: float) -> int:
    return int(((outcome.time >= time) & (True if outcome.entry is None else outcome.entry <= time)).sum())


def _curve(ax: Axes, curve: Curve, band: bool) -> None:
    # A step is kept if it enters a new cell of a fine grid, so the curve is nowhere off by more than one cell.
    cells = np.floor(curve.steps[:, :2] / [curve.outcome.time.max() or 1, 1] * GRID)
    kept = (np.diff(cells, axis=0, prepend=np.nan) != 0).any(axis=1) | (np.arange(len(cells)) == len(cells) - 1)
    steps = np.vstack([[0, 1, 1, 1], curve.steps[kept]])
    time, survival, low, high = np.vstack([steps, [curve.outcome.time.max(), *steps[-1, 1:]]]).T
    ax.plot(time, survival, color=curve.colour, linewidth=1.6, drawstyle="steps-post")
    low, high = np.where(np.isnan([low, high]), survival, [low, high])
    ax.fill_between(time, low, high, step="post", color=curve.colour, alpha=0.13 if band else 0.06, linewidth=0)
    censored = np.unique(curve.outcome.time[~curve.outcome.event])
    censored = censored[thinned(len(censored), MOST_CENSORED)]
    heights = survival[np.searchsorted(time, censored, "right") - 1]
    ax.plot(censored, heights, "|", color=curve.colour, markersize=4.5, markeredgewidth=0.7)

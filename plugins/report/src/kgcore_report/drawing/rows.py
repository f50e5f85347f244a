"""Figures with a labelled row for each item: forest plots, bars and heat maps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from kgcore import Floats

from ..palette import BLUE, FAINT, GREY, INK, PALE, WHITE, blend
from .lettering import LINE, SIZE, Key, frame, heading, width, wrap, write

LABELS = 230
"""The widest that a row's label gets."""
RATIOS = (1 / 100, 1 / 20, 1 / 10, 1 / 5, 1 / 2, 1, 2, 5, 10, 20, 100)


@dataclass(frozen=True)
class Row:
    label: str
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    colour: str = GREY
    filled: bool = True
    cells: tuple[str, ...] = ()
    """Printed to the right, under the figure's `columns`."""
    leads: bool = False
    """It opens a set of rows: bold, with space above."""


def height(rows: Sequence[Row]) -> float:
    return _layout(rows)[2]


def _layout(rows: Sequence[Row]) -> tuple[list[list[str]], Floats, float]:
    """Each row's lines and its middle, counted from the top, and the height of all."""
    labels = [wrap(row.label, LABELS, bold=row.leads) for row in rows]
    own = np.array([len(lines) * LINE + 6 for lines in labels])
    bottoms = np.cumsum(own + [7 * (row.leads and i > 0) for i, row in enumerate(rows)])
    return labels, bottoms - own / 2, float(bottoms[-1]) + 3


def _label(
    ax: Axes,
    title: str,
    rows: Sequence[Row],
    columns: Sequence[str] = (),
    key: Key = (),
    above: float = 0,
) -> Floats:
    """Write all that is beside and above the axis, and return the rows' heights on it."""
    labels, middles, tall = _layout(rows)
    beside = ax.get_yaxis_transform()
    left = 10 + max(width(line, bold=row.leads) for row, lines in zip(rows, labels, strict=True) for line in lines)
    for row, lines, y in zip(rows, labels, middles, strict=True):
        write(ax, lines, (0, y), beside, (-left, 0), bold=row.leads)
    right = 0.0
    for j, column in enumerate(columns):
        cells = [(row.cells[j], y) for row, y in zip(rows, middles, strict=True) if row.cells]
        right += 14 + max(width(text) for text in (column, *(text for text, _ in cells)))
        write(ax, column, (1, 1), ax.transAxes, (right, 7), "right", GREY)
        for text, y in cells:
            write(ax, text, (1, y), beside, (right, 0), "right")
    ax.set_ylim(tall, 0)
    heading(ax, title, key, left, right, above or 11 * bool(columns))
    return middles


def forest(
    ax: Axes,
    title: str,
    rows: Sequence[Row],
    scale: str,
    columns: Sequence[str],
    reference: float = 1.0,
    key: Key = (),
) -> None:
    """Estimates and intervals; ratios, whose reference is 1, on a log scale. An arrow marks what runs off it."""
    middles = _label(ax, title, rows, columns, key)
    values = np.array([(row.value, row.low, row.high) for row in rows], float)
    if reference == 1:
        values, reference = np.log(values.clip(1e-300)), 0
        seen = values[np.abs(values) < np.log(RATIOS[-1])]
        limits = np.array([seen.min(initial=-np.log(2)) - 0.15, seen.max(initial=np.log(2)) + 0.15])
        ticks = [ratio for ratio in RATIOS if limits[0] <= np.log(ratio) <= limits[1]]
        ticks = [ratio for ratio in ticks if len(ticks) < 8 or np.log10(ratio) % 1 == 0]
        ax.set_xticks(np.log(ticks), [f"{ratio:g}" for ratio in ticks])
    else:
        seen = np.append(values[np.isfinite(values)], reference)
        limits = np.array([seen.min(), seen.max()]) + np.array([-1, 1]) * max(0.08 * np.ptp(seen), 0.01)
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.set_xlim(*limits)
    ax.axvline(reference, color=PALE, linewidth=1, zorder=0)
    colours, inside = np.array([row.colour for row in rows]), values.clip(*limits)
    ax.hlines(middles, inside[:, 1], inside[:, 2], colours.tolist(), linewidth=1.4)
    faces = np.where([row.filled for row in rows], colours, WHITE)
    ax.scatter(
        np.where(inside == values, values, np.nan)[:, 0],
        middles,
        26,
        faces,
        marker="s",
        edgecolors=colours.tolist(),
        zorder=3,
    )
    for beyond, limit, arrow in (
        (values[:, 1] < limits[0], limits[0], "<"),
        (values[:, 2] > limits[1], limits[1], ">"),
    ):
        if beyond.any():
            ax.scatter([limit] * beyond.sum(), middles[beyond], 14, colours[beyond], marker=arrow, clip_on=False)
    frame(ax, scale)


def bars(ax: Axes, title: str, rows: Sequence[Row], scale: str, most: float | None = None, key: Key = ()) -> None:
    middles = _label(ax, title, rows, ("",), key, above=1)
    values = np.array([(row.value, row.low, row.high) for row in rows], float)
    boxes = [_box(0, y - 5.5, value, 11) for value, y in zip(values[:, 0], middles, strict=True)]
    ax.add_collection(PolyCollection(boxes, facecolors=[row.colour for row in rows], linewidths=0), autolim=False)
    if np.isfinite(values[:, 1]).any():
        ax.hlines(middles, values[:, 1], values[:, 2], INK, linewidth=1)
    seen = np.append(values[np.isfinite(values)], 0)
    ax.set_xlim(1.05 * seen.min(), most or 1.05 * seen.max() or (not seen.any()))
    ax.axvline(0, color=PALE, linewidth=1)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    ax.xaxis.set_major_formatter(lambda value, _: f"{round(value, 14):.3g}".replace("-", "−"))
    frame(ax, scale)


def heat_map(
    ax: Axes, title: str, rows: Sequence[Row], groups: Sequence[tuple[str, str]], shares: Floats, marked: np.ndarray
) -> None:
    """Rows × groups of shares, printed as percentages. Each group is a (label, colour)."""
    middles = _label(ax, title, rows, above=22)
    labels = _layout(rows)[0]
    boxes, colours = [], []
    for i, j in product(range(len(rows)), range(len(groups))):
        share, tall = float(shares[i, j]), len(labels[i]) * LINE + 6
        boxes.append(_box(j, middles[i] - tall / 2, 1, tall))
        colours.append(FAINT if np.isnan(share) else blend(WHITE, BLUE, share))
        text = "–" if np.isnan(share) else f"{100 * share:.0f}{'*' * int(marked[i, j])}"
        write(ax, text, (j + 0.5, middles[i]), None, (0, 0), "center", WHITE if share > 0.7 else INK, SIZE - 0.5)
    ax.add_collection(PolyCollection(boxes, facecolors=colours, edgecolors=WHITE), autolim=False)
    for j, (label, colour) in enumerate(groups):
        write(ax, label, (j + 0.5, 1), ax.get_xaxis_transform(), (0, 16), "center")
        ax.plot([j + 0.06, j + 0.94], [-5, -5], color=colour, linewidth=4, solid_capstyle="butt", clip_on=False)
    ax.set_xlim(0, len(groups))
    frame(ax)


def _box(x: float, y: float, wide: float, tall: float) -> list[tuple[float, float]]:
    return [(x, y), (x + wide, y), (x + wide, y + tall), (x, y + tall)]

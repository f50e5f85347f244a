"""What a page is made of."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from matplotlib.axes import Axes


@dataclass(frozen=True)
class Chart:
    name: str
    draw: Callable[[Axes], None]
    size: tuple[float, float]
    """Of the axis, in points."""
    caption: str


@dataclass(frozen=True)
class Cell:
    text: str
    order: float | None = None
    """What it sorts by, if not its text."""
    colour: str = ""
    """Of a swatch before the text."""
    link: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: Sequence[Cell | str]
    rows: Sequence[Sequence[Cell | str]]
    note: str = ""
    marked: Sequence[bool] = ()
    """The rows that stand out."""
    sortable: bool = True
    folded: bool = False


@dataclass(frozen=True)
class Text:
    title: str
    paragraphs: Sequence[str]
    numbered: bool = False


Block = Chart | Table | Text


@dataclass(frozen=True)
class Finding:
    verdict: Literal["yes", "no", "note"]
    headline: str
    detail: str = ""
    points: Sequence[str] = ()

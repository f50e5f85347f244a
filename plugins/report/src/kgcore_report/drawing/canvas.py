"""A figure of its own for a drawing, and that figure as SVG."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from .lettering import extent, narrow

PAD = 6
BESIDE, BELOW = 42, 32
"""The room that a scale's numbers and name take."""
SAVED: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "kgrun",
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "axes.formatter.useoffset": False,
}


def onto(draw: Callable[[Axes], None], size: tuple[float, float], ax: Axes | None = None) -> Axes:
    """Draw for a user in Python. A new figure is pyplot's, so that a notebook or `pyplot.show` shows it."""
    if ax is None:
        from matplotlib import pyplot

        earlier, ax = 0, _fill(pyplot.figure(layout="none"), draw, size)
    else:
        earlier = len(ax.texts)
        draw(ax)
    narrow(ax.texts[earlier:])
    return ax


def _fill(figure: Figure, draw: Callable[[Axes], None], size: tuple[float, float]) -> Axes:
    """Draw on an axis of this size, then grow the figure round its texts. It saves matplotlib's own layout pass."""
    figure.set_size_inches(size[0] / 72, size[1] / 72)
    ax = figure.add_axes((0, 0, 1, 1))
    draw(ax)
    scales = [(-BESIDE if ax.yaxis.get_visible() else -10, -BELOW if ax.xaxis.get_visible() else 0), (size[0] + 12, 0)]
    whole = Bbox.union([Bbox([(0, 0), size]), Bbox(scales), *(extent(text, figure.dpi) for text in ax.texts)]).padded(
        PAD
    )
    figure.set_size_inches(round(whole.width) / 72, round(whole.height) / 72)
    ax.set_position((-whole.x0 / whole.width, -whole.y0 / whole.height, size[0] / whole.width, size[1] / whole.height))
    return ax


def svg(draw: Callable[[Axes], None], size: tuple[float, float]) -> str:
    """An `<svg>` element with editable text, the same whatever the user's matplotlib settings."""
    text = io.StringIO()
    settings: dict[Any, Any] = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(), warnings.catch_warnings():
        dict.update(matplotlib.rcParams, settings)  # valid as they are, and checking them again is slow
        matplotlib.rcParams.update(SAVED)
        warnings.filterwarnings("ignore", "Glyph |Matplotlib currently does not support")  # the reader's fonts do
        no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        _fill(figure := Figure(dpi=72), draw, size)
        FigureCanvasSVG(figure).print_svg(text, metadata=no_metadata)
    element = text.getvalue()
    element = re.sub(r"<g id=\"[^\"]*\"", "<g", element[element.index("<svg") :])  # ids repeat between figures
    return re.sub(r"<(?:path|use) [^>]*>", _shorter, element)


def _shorter(tag: re.Match[str]) -> str:
    return re.sub(r"(?<=\.\d\d)\d+", "", tag[0]).replace(" \n", " ")

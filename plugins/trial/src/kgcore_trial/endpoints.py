"""The report's grid of markers by endpoints."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kgcore import Block, Cell, Chart, Settings, Table, View

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "Endpoints"
MOST_MARKERS, MOST_ENDPOINTS = 25, 12
FULL_COLOUR = 5.0
"""The |z| that gets the darkest colour."""
BETTER, WORSE = np.array([0, 114, 178]) / 255, np.array([213, 94, 0]) / 255
WIDTH, HEIGHT, LONGEST_LABEL = 38, 15, 45


def run(view: View, params: Settings) -> Iterator[Block]:
    """The findings, or failing those the closest signatures, on the endpoints where they are strongest."""
    about = view.run.info["endpoints"]
    if len(about) < 2 or view.run.subgroups or not len(table := _tested(view)):
        return
    found = table[table["significant"] == 1].sort_values("echo", kind="stable")
    leads = table[table["marker"].duplicated(keep=False)]
    markers = (found if len(found) else leads)["marker"].unique()[:MOST_MARKERS].tolist()
    if not markers:
        return
    table = table[table["marker"].isin(markers)].drop_duplicates(["marker", "endpoint"])
    strongest = {next(iter(about)), *table["endpoint"].unique()[: MOST_ENDPOINTS - 1]}
    endpoints = [name for name in about if name in strongest or len(about) <= MOST_ENDPOINTS]
    effect, gain, significant = (
        table.pivot(index="marker", columns="endpoint", values=key).reindex(index=markers, columns=endpoints).to_numpy()
        for key in ("effect", "gain", "significant")
    )
    texts = [[_text(*cell) for cell in zip(*row, strict=True)] for row in zip(effect, significant, strict=True)]
    rows, columns = list(map(view.label, markers)), [_heading(view, name) for name in endpoints]
    caption = _caption(view, len(endpoints))
    if not len(found):
        caption = f"None of these passed correction: they are only the closest. {caption}"
    draw = partial(_draw, rows=rows, columns=columns, texts=texts, gain=gain)
    yield Chart("endpoints", draw, caption, (WIDTH * len(columns), HEIGHT * len(rows)))
    cells: list[list[Any]] = [
        [name, *(Cell(text, None if np.isnan(value) else value) for text, value in zip(own, values, strict=True))]
        for name, own, values in zip(rows, texts, effect, strict=True)
    ]
    yield Table("endpoints", "Markers by endpoints", ["Marker", *columns], cells, caption, folded=True)


def _tested(view: View) -> pd.DataFrame:
    """Best first. `gain` is the z-score, positive where the `marker` goes with doing, or gaining, better."""
    texts = ("signature", "features", "family", "endpoint", "test", "explained_by")
    table = view.table("biomarkers", texts, ("effect", "effect_per_sd", "z", "p_nominal", "p_adjusted", "significant"))
    table = table.dropna(subset="p_adjusted").sort_values(["p_adjusted", "p_nominal"])
    number = table["test"].isin(["trend", "tail"]) & table["effect_per_sd"].notna() & table["family"].eq("single")
    table["marker"] = table["signature"].mask(number, table["features"] + ", per SD")
    table["effect"] = table["effect"].mask(number, table["effect_per_sd"])
    about = pd.DataFrame(view.run.info["endpoints"]).T.reindex(table["endpoint"])
    rises = table["effect"] > about["ratio"].to_numpy(float)
    table["gain"] = table["z"].abs() * np.where(rises == about["higher_is_worse"].to_numpy(bool), -1, 1)
    return table.assign(echo=table["explained_by"] != "")


def _text(effect: float, significant: float) -> str:
    return "" if np.isnan(effect) else f"{effect:.2f}{'*' if significant == 1 else ''}".replace("-", "−")


def _heading(view: View, endpoint: str) -> str:
    if view.run.info["arms"]:
        return view.label(endpoint)
    return f"{view.label(endpoint)} ({view.run.info['endpoints'][endpoint]['effect_short']})"


def _caption(view: View, shown: int) -> str:
    what, better, worse = "effect", "a better outcome", "a worse one"
    if view.run.info["arms"]:
        what, better, worse = "interaction with the treatment", "more benefit", "less"
    if not all(about.get("direction_known", True) for about in view.run.info["endpoints"].values()):
        better += " (or just more of the outcome, where higher_is_better is not given)"
    text = (
        f"Each marker's {what} on each endpoint. Blue means {better} and orange {worse}, darker when surer. "
        "* passed the correction for all markers and endpoints. A blank was not tested."
    )
    if any("labels" in about for about in view.run.info["endpoints"].values()):
        text += " Of two classes, the positive one counts as the better."
    if shown < (count := len(view.run.info["endpoints"])):
        text += f" These are {shown} of the {count} endpoints; biomarkers.csv has them all."
    return text


def _draw(ax: Axes, rows: list[str], columns: list[str], texts: list[list[str]], gain: Any) -> None:
    strength = np.nan_to_num(np.abs(gain) / FULL_COLOUR).clip(0, 1)[..., None]
    ax.pcolormesh(1 - strength * (1 - np.where(gain[..., None] > 0, BETTER, WORSE)), edgecolors="white", linewidth=0.5)
    for (i, j), dark in np.ndenumerate(strength[..., 0] > 0.7):
        ax.text(j + 0.5, i + 0.5, texts[i][j], ha="center", va="center", color="white" if dark else "black", size=7.5)
    rows, columns = ([_clipped(name) for name in names] for names in (rows, columns))
    ax.set_xticks(
        np.arange(len(columns)) + 0.5, columns, rotation=40, ha="left", rotation_mode="anchor", parse_math=False
    )
    ax.set_yticks(np.arange(len(rows)) + 0.5, rows, parse_math=False)
    ax.set_ylim(len(rows), 0)
    ax.tick_params(length=0)
    ax.xaxis.tick_top()
    ax.spines[:].set_visible(False)


def _clipped(name: str) -> str:
    return name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL - 1]}…"

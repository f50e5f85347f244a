"""The report's section on subtypes and factors. The outcomes of any groups are in the report's own section."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from kgcore import Block, Chart, Headline, Settings, Table, Text, View

TITLE = "Subtypes and factors"
SHOWN_FEATURES, POINTS_PER_CELL, LEAST_WIDTH = 5, (44, 15), 160
APART = "They lie apart, with few patients between them."
SHADED = (
    "The patients are more than one cloud, but these subtypes shade into each other, so a patient near a border could "
    "be in either."
)
CUT = "The patients form one cloud, so these groups are cuts through it."


def findings(view: View, params: Settings) -> Iterator[Headline]:
    """That there are no subtypes; or, in a validation, whether they exist again."""
    for name in _ending_in(view, "subtypes"):
        metrics = view.metrics(name)
        if (again := metrics.get("subtypes_found_again")) is not None:
            why = f"That is because {metrics['reason']}." if "reason" in metrics else ""
            text = f"{again} of the run's {metrics['subtypes']} subtypes were found again in this cohort."
            yield Headline("note" if again else "no", text, why or "It was grouped afresh, without its outcomes.")
        elif metrics.get("sought") is False:
            yield Headline("note", "Subtypes were not sought.", f"That is because {metrics['reason']}.")
        elif metrics.get("subtypes") == 0:
            yield Headline("no", "No subtypes were found.", f"That is because {view.label(metrics['reason'])}.")


def run(view: View, params: Settings) -> Iterator[Block]:
    """Each chain's subtypes and factors."""
    for name in _ending_in(view, "subtypes"):
        yield from _subtypes(view, name)
        yield from _existence(view, name)
    for name in _ending_in(view, "factors") or ["factor"]:  # the family keeps the same tables
        yield from _factors(view, name)


def _ending_in(view: View, plugin: str) -> list[str]:
    chains = {name: about for name, about in view.run.info["plugins"].items() if not about.get("control_of")}
    return [
        name
        for name, about in chains.items()
        if [step["use"] for step in about.get("steps", ())[-1:]] == [plugin]
        or (plugin == "subtypes" and "subtypes_found_again" in view.metrics(name))
    ]


def _subtypes(view: View, name: str) -> Iterator[Block]:
    summary, metrics = view.table(f"{name}.summary", ["name"], ["group", "n", "confidence"]), view.metrics(name)
    if summary.empty:
        return
    shape = APART if metrics["separated"] else SHADED if metrics["beyond_one_cloud"] else CUT
    yield Text(
        [
            f"They were made from the {view.label(', '.join(metrics['modalities']))} columns, without the outcome. "
            f"{shape} A patient's confidence is the estimated chance of being in their subtype.",
            f"A rule on {metrics['rule_features']} features gives {metrics['rule_agreement']:.0%} of these patients "
            f"the same subtype. It is in tables/{name}.rule.csv.",
        ],
        name,
    )
    marks = view.table(f"{name}.marks", ["feature"], ["group", "difference"])
    pathways = view.table(f"{name}.pathways", ["pathway"], ["group"]).set_index("group")["pathway"]
    rows: list[list[Any]] = [
        [int(row.group), view.label(row.name), int(row.n), row.confidence, view.label(pathways.get(row.group, ""))]
        + [_listed(view, marks[(marks["group"] == row.group) & (sign * marks["difference"] > 0)]) for sign in (1, -1)]
        for row in summary.itertuples()
    ]
    columns = ["Group", "Name", "Samples", "Mean confidence", "Pathway of its raised genes", "Raised", "Lowered"]
    yield Table(f"{name}-summary", "The subtypes", columns, rows, sortable=False)


def _existence(view: View, name: str) -> Iterator[Block]:
    table = view.table(f"{name}.existence", ["name"], ["group", "n", "overlap", "exists"])
    rows = [
        [int(row.group), view.label(row.name), int(row.n), row.overlap, "yes" if row.exists else "no"]
        for row in table.itertuples()
    ]
    if rows:
        note = "Overlap is the Jaccard index with the nearest group that this cohort gives by itself."
        columns = ["Group", "Name", "Samples placed", "Overlap", "Found again"]
        yield Table(f"{name}-existence", "The run's subtypes in this cohort", columns, rows, note, sortable=False)


def _factors(view: View, name: str) -> Iterator[Block]:
    variance = view.table(f"{name}.variance", ["modality"], ["factor", "variance_explained"])
    if variance.empty:
        return
    shares = variance.pivot_table("variance_explained", "factor", "modality").rename(columns=view.label)
    size = max(POINTS_PER_CELL[0] * shares.shape[1], LEAST_WIDTH), POINTS_PER_CELL[1] * len(shares)
    caption = "The percentage of each modality's variance that each factor explains by itself."
    if name != "factor":
        yield Text("A factor is a score that accounts for features which rise and fall together.", name)
        yield Chart(f"{name}-variance", lambda ax: _draw_shares(ax, shares), caption, size)
    loadings = view.table(f"{name}.loadings", ["feature"], ["factor", "loading"])
    loadings = loadings.sort_values("loading", key=lambda each: -each.abs(), kind="stable")
    pathways = view.table(f"{name}.pathways", ["end", "pathway"], ["factor"]).set_index(["factor", "end"])["pathway"]
    rows = []
    for factor, own in loadings.groupby("factor"):
        row: list[Any] = [int(factor), f"{shares.loc[factor].max():.1%} of {shares.loc[factor].idxmax()}"]
        for end, sign in (("high", 1), ("low", -1)):
            pathway = view.label(pathways.get((factor, end), ""))
            row.append(_listed(view, own[sign * own["loading"] > 0]) + (f" ({pathway})" if pathway else ""))
        rows.append(row)
    columns = ["Factor", "Variance explained", "Rise with it", "Fall with it"]
    yield Table(f"{name}-loadings", "The factors", columns, rows, sortable=False, folded=name == "factor")


def _listed(view: View, rows: pd.DataFrame) -> str:
    return ", ".join(map(view.label, rows["feature"].head(SHOWN_FEATURES)))


def _draw_shares(ax: Any, shares: pd.DataFrame) -> None:
    values = shares.to_numpy()
    ax.pcolormesh(values, cmap="Greys", vmin=0, vmax=1.2 * values.max())
    for (row, column), share in np.ndenumerate(values):
        ink = "white" if share > 0.7 * values.max() else "black"
        ax.text(column + 0.5, row + 0.5, f"{100 * share:.1f}", ha="center", va="center", color=ink)
    ax.set_xticks(np.arange(values.shape[1]) + 0.5, list(shares.columns), rotation=30, ha="right", parse_math=False)
    ax.set_yticks(np.arange(len(values)) + 0.5, [f"Factor {factor:.0f}" for factor in shares.index])
    ax.set_ylim(len(values), 0)

"""Risk scores and probabilities on held-out patients, and each method beside its controls."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from ..blocks import Block, Chart, Finding
from ..drawing import points, rows
from ..palette import BETTER, GREY, GROUPS, WORSE
from ..view import SCORES, View
from ..wording import fixed, interval, known, listing, number, p_value
from .outcomes import outcome_chart

TITLE = "Prediction and controls"
MOST_COMPARED = 30


def _comparisons(view: View) -> pd.DataFrame:
    parts = {
        kind: view.table(name, ("plugin", "against", "metric"), ("control", "difference", "low", "high"))
        for kind, name in (("predictions", "comparison"), ("groups", "group_comparison"))
    }
    return pd.concat([part.assign(kind=kind) for kind, part in parts.items()]).dropna(subset="difference")


def _builders(view: View, plugin: str) -> list[tuple[str, object]]:
    steps = view.info["plugins"].get(plugin, {}).get("steps", ())
    return [(step["use"], step["params"]) for step in steps if step["kind"] == "builder"]


def _short(plugin: str, other: str) -> str:
    return other.removeprefix(f"{plugin}.")


def findings(view: View) -> Iterator[Finding]:
    controls = _comparisons(view).query("control == 1")
    for plugin in view.plugins:
        if score := view.score(plugin):
            name, value, low, high = score
            good = view.metrics(plugin).get("replicated", low > 0.5)
            verb = "was better than chance" if good else "was not clearly better than chance"
            who = "this cohort" if view.validating else "held-out patients"
            detail = f"{name} {interval(value, low, high)}, where 0.5 is chance and 1 is perfect."
            if first := [each for key in SCORES if known(each := view.metrics(plugin).get(f"discovery_{key}"))]:
                detail += f" In the first cohort it was {fixed(first[0])}."
            yield Finding("yes" if good else "no", f"{plugin} {verb} at predicting the outcome in {who}.", detail)
        own = controls[controls["plugin"] == plugin]
        if len(own := own[own["kind"] == own["kind"].max()]):  # predictions, where it has both
            yield _against_controls(view, plugin, own)


def _against_controls(view: View, plugin: str, table: pd.DataFrame) -> Finding:
    """The closest controls come first. One that has another graph, or none, is a control of the graph."""
    table = table.sort_values("low", kind="stable")
    unbeaten = table["against"][~(table["low"] > 0)].tolist()
    each = [
        f"{plugin} against {_short(plugin, row.against)}: {SCORES.get(row.metric, 'concordance')} difference "
        f"{interval(row.difference, row.low, row.high, 3)}."
        for row in table.head(3).itertuples()
    ]
    if not unbeaten:
        return Finding("yes", f"{plugin} beat {'each of its controls' if len(table) > 1 else 'its control'}.", "", each)
    graph = _builders(view, plugin)
    idle = [other for other in unbeaten if graph and _builders(view, other) != graph]
    headline = f"{'The graph' if idle else plugin} did not beat its control{'s' * (len(idle or unbeaten) > 1)}."
    detail = f"It was not clearly better than {listing(_short(plugin, other) for other in unbeaten)}."
    return Finding("no", headline, detail, each)


def blocks(view: View) -> Iterator[Block]:
    yield from _scores(view)
    yield from _differences(view)
    colours = dict(zip(view.plugins, GROUPS, strict=False))
    yield from _roc(view, colours)
    yield from _calibration(view, colours)
    source = "the first cohort's model" if view.validating else "a model fitted on the other folds"
    for plugin in view.plugins:
        if (high := view.column("patients", f"{plugin}_high_risk")) is not None:
            strata = [("High risk", WORSE, high == 1), ("Low risk", BETTER, high == 0)]
            caption = f"Each patient was scored by {source}, with that model's own cut-off."
            found, title = view.metrics(plugin), f"{plugin}: outcome by predicted risk"
            ratio = interval(found.get("risk_effect"), found.get("risk_effect_low"), found.get("risk_effect_high"))
            test = f"{'Hazard ratio' if view.validating else 'On forward folds: hazard ratio'} {ratio}"
            test = f"{test}, p = {p_value(found.get('risk_p'))}" * known(found.get("risk_effect"))
            yield from outcome_chart(view, f"{plugin}-risk", title, strata, caption, test)


def _scores(view: View) -> Iterator[Chart]:
    lines, scale = [], ""
    for plugin, chain in view.info["plugins"].items():
        if score := view.score(plugin):
            scale, value = score[0], score[1:]
            main = chain.get("control_of")
            label, colour = (f"Control: {_short(main, plugin)}", GREY) if main else (plugin, BETTER)
            lines.append(rows.Row(label, *value, colour, True, (interval(*value, 3),), not main))
    if len(lines) > 1:
        title, columns = "Performance on patients that the model had not seen", (f"{scale} (95% CI)",)
        draw = partial(rows.forest, title=title, rows=lines, scale=scale, columns=columns, reference=0.5)
        caption = "0.5 is chance. All were scored on the same patients; compare them by the paired differences."
        yield Chart("performance", draw, (170, rows.height(lines)), caption)


def _differences(view: View) -> Iterator[Chart]:
    for kind, table in _comparisons(view).groupby("kind", sort=False):
        shown, lines = table.sort_values("control", ascending=False, kind="stable").head(MOST_COMPARED), []
        for plugin, own in shown.groupby("plugin", sort=False):
            lines.append(rows.Row(str(plugin), leads=True))
            for row in own.itertuples():
                colour = BETTER if row.low > 0 else WORSE if row.high < 0 else GREY
                value = (row.difference, row.low, row.high)
                lines.append(
                    rows.Row(
                        f"against {_short(str(plugin), row.against)}",
                        *value,
                        colour,
                        colour != GREY,
                        (interval(*value, 3),),
                    )
                )
        scale = f"Difference in {SCORES.get(shown['metric'].iloc[0], 'concordance')}"
        title = f"The {kind} against {'their controls' if (shown['control'] == 1).any() else 'each other'}"
        draw = partial(rows.forest, title=title, rows=lines, scale=scale, columns=("Difference (95% CI)",), reference=0)
        caption = "Paired on the same held-out patients. A method wins only if its whole interval is right of zero."
        caption += f" These are {len(shown)} of {len(table)} comparisons." * (len(shown) < len(table))
        yield Chart("controls" if kind == "predictions" else "group-controls", draw, (170, rows.height(lines)), caption)


def _roc(view: View, colours: dict[str, str]) -> Iterator[Chart]:
    series = []
    for plugin, colour in colours.items():
        if (chance := view.column("patients", f"{plugin}_probability")) is None or view.outcome is None:
            continue
        table = pd.DataFrame({"chance": chance, "positive": view.outcome.event, "negative": ~view.outcome.event})
        passed = table.groupby("chance").sum()[::-1].cumsum()
        if (passed.iloc[-1] > 0).all():
            x, y = (np.append(0, passed[side] / passed[side].iloc[-1]) for side in ("negative", "positive"))
            score = view.score(plugin)
            series.append(points.Points(plugin + (f"  (AUC {fixed(score[1])})" if score else ""), colour, x, y))
    if series:
        draw = partial(points.roc, title="ROC curve", series=series)
        yield Chart(
            "roc", draw, (230, 230), f"Held-out predictions of {view.positive}, pooled. The diagonal is chance."
        )


def _calibration(view: View, colours: dict[str, str]) -> Iterator[Chart]:
    table = view.table("calibration", ("plugin",), ("predicted", "observed", "low", "high", "horizon"))
    table = table.dropna(subset=["predicted", "observed"])
    series = []
    for plugin, colour in colours.items():
        if len(own := table[table["plugin"] == plugin].head(20)):
            values = own[["predicted", "observed", "low", "high"]].to_numpy().T
            series.append(points.Points(plugin, colour, values[0], values[1], bounds=values[2:]))
    if series:
        by = f" by time {number(time)}" if known(time := table["horizon"].iloc[0]) else ""
        what = "share positive" if view.positive else f"risk{by}"
        caption = "Held-out patients, binned by prediction, with 95% intervals. On the diagonal, predictions are right."
        yield Chart(
            "calibration",
            partial(points.calibration, title="Calibration", series=series, what=what),
            (230, 230),
            caption,
        )

"""A run in a few lines of text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...contracts.outcome import Wording
from ...reading import listed
from ...stats import instability, with_limits
from .verdicts import NAMED_FAMILY

if TYPE_CHECKING:
    from .run import Run

SHOWN = 8
ECHOES_SHOWN = 6
ENDPOINTS_SHOWN = 4


def summary(run: Run) -> str:
    """The patient flow, the findings, each plugin's result and the notes."""
    text = "\n".join(_lines(run))
    return "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text)


def _lines(run: Run) -> Iterator[str]:
    patients, wording = run.info["patients"], run.wording
    if patients["read"]:
        events = "" if patients["events"] is None or wording is None else f", {patients['events']} {wording.events}"
        features = sum(run.info["features"].values())
        yield f"Patients: {patients['read']} read, {patients['analysed']} analysed{events}; {features} features."
        yield from (f"  {count} excluded: {reason}" for reason, count in patients["excluded"].items())
    for name, subgroup in run.subgroups.items():
        yield f"\n== {name}"
        yield from _lines(subgroup)
    if not run.subgroups:
        yield from run.info["headlines"]
        if len(run.info["endpoints"]) > 1:
            yield from _by_endpoint(run)
        elif len(run.biomarkers) and wording is not None:
            yield from _biomarkers(run.biomarkers, "interaction" if run.info["arms"] else wording.effect_short)
            yield ""
        for name in run.info["plugins"]:
            if parts := [*_judged(run, name, wording)] or [*_described(run, name)]:
                yield f"{name}: {'; '.join(parts)}"
    yield from (f"Note: {note}" for note in run.info["notes"])


def _by_endpoint(run: Run) -> Iterator[str]:
    """The main endpoint's findings, and those of the further endpoints that have the strongest."""
    table, endpoints = run.biomarkers, run.info["endpoints"]
    with_findings = table[table["significant"]].sort_values("p_nominal")["endpoint"]
    names = list(dict.fromkeys([next(iter(endpoints)), *with_findings]))
    for name in names[:ENDPOINTS_SHOWN]:
        effect = "interaction" if run.info["arms"] else endpoints[name]["effect_short"]
        yield from _biomarkers(table[table["endpoint"] == name], effect, f" for {name}")
    yield ""
    if more := names[ENDPOINTS_SHOWN:]:
        yield f"{len(more)} more endpoints have findings in biomarkers.csv: {listed(more)}."
    if empty := [name for name in endpoints if name not in names]:
        yield f"No signature is significant for {listed(empty)}."


def _biomarkers(table: pd.DataFrame, effect: str, endpoint: str = "") -> Iterator[str]:
    """The independent findings, each above its echoes; then the echoes of anything else."""
    found = table[table["significant"].eq(True)]
    cause = found.reindex(columns=["explained_by"])["explained_by"]
    leading = found[cause.isna()]
    echoes = dict(list(found["signature"].groupby(cause.dropna().astype(str), sort=False)))
    independent = f", of which {len(leading)} independent" if echoes else ""
    if "replicated" in table:
        tested = table["p_adjusted"].count()
        yield f"\nReplicated after correction{endpoint}: {len(found)} of {tested} tested signatures{independent}."
    else:
        yield f"\nSignificant after correction{endpoint}: {len(found)} of {len(table)} listed signatures{independent}."
    width = leading["signature"].head(SHOWN).str.len().max()
    for row in leading.head(SHOWN).itertuples():
        yield _line(row, width, effect)
        if row.signature in echoes:
            yield f"    explains {listed(echoes[row.signature].tolist(), ECHOES_SHOWN)}"
    if len(leading) > SHOWN:
        yield f"  and {len(leading) - SHOWN} more in biomarkers.csv"
    others = [name for name in echoes if name not in leading["signature"].tolist()]
    for name in others[:SHOWN]:
        yield f"  Explained by {name}: {listed(echoes[name].tolist(), ECHOES_SHOWN)}"
    yield from _planned(table.drop(found.index), effect)


def _planned(others: pd.DataFrame, effect: str) -> Iterator[str]:
    """A hypothesis that was named beforehand gets its answer, whatever that is."""
    family = others.reindex(columns=["family"])["family"]
    shown = others[family.eq(NAMED_FAMILY) & others["p_adjusted"].notna()].head(SHOWN)
    if len(shown):
        yield "Pre-specified, and not significant:"
        yield from (_line(row, shown["signature"].str.len().max(), effect) for row in shown.itertuples())


def _line(row: Any, width: int, effect: str) -> str:
    figures = with_limits(row.effect, row.effect_low, row.effect_high)
    return f"  {row.signature:<{width}}  n={row.n:<4.0f} {effect} {figures}  adjusted p {_p(row.p_adjusted)}"


def _p(value: float) -> str:
    """In a huge cohort it can be too small for a float."""
    return f"{value:.2g}" if value else "< 1e-300"


def _grouped(run: Run, name: str) -> Iterator[str]:
    """Groups that do not come back in other draws of patients are no result, but one of them may be."""
    metrics, sizes = run.metrics.get(name, {}), run.patients[f"{name}_group"].value_counts().sort_index()
    if sizes.empty:
        answer = "not sought" if metrics.get("sought") is False else "no groups"
        yield f"{answer}, since {metrics['reason']}" if "reason" in metrics else answer
        return
    if why := instability(metrics):
        yield f"no stable grouping ({why})"
        if holding := metrics.get("stable_groups"):
            yield "stable even so: " + ", ".join(f"group {group} (n={sizes[group]})" for group in holding)
        return
    if instability(run.info.get("discovery", {}).get("metrics", {}).get(name, {})):
        yield "a fixed rule from an unstable grouping"
    groups = "1 group" if len(sizes) == 1 else f"{len(sizes)} groups"
    yield f"{groups} ({', '.join(map(str, sizes.head(SHOWN)))})"
    if unplaced := run.patients[f"{name}_group"].isna().sum():
        yield f"{unplaced} in no group"
    if metrics.get("group_p") is not None:
        yield f"group p {_p(metrics['group_p'])}"


def _judged(run: Run, name: str, wording: Wording | None) -> Iterator[str]:
    """A plugin's groups, scores and selection."""
    metrics: Mapping[str, Any] = run.metrics.get(name, {})
    if f"{name}_group" in run.patients:
        yield from _grouped(run, name)
    elif (column := f"{name}_community") in run.nodes:
        yield f"{run.nodes[column].nunique()} communities of {run.nodes[column].count()} nodes"
    if wording is not None and metrics.get(key := wording.score_key) is not None:
        low, high = metrics.get(f"{key}_low"), metrics.get(f"{key}_high")
        interval = "" if low is None or high is None else f" ({low:.3f} to {high:.3f})"
        yield f"held-out {wording.score} {metrics[key]:.3f}{interval}"
    if (selected := run.tables.get(f"{name}.selected")) is not None and len(selected):
        yield f"{len(selected)} selected ({', '.join(selected['feature'].head(5))})"


def _described(run: Run, name: str) -> Iterator[str]:
    """For a plugin with none of those, its nodes."""
    if (column := f"{name}_score") in run.nodes:
        yield f"highest scores: {', '.join(run.nodes.nlargest(5, column)['node'])}"
    elif (embedding := run.tables.get(f"{name}.embedding")) is not None:
        yield f"{len(embedding)} nodes embedded"

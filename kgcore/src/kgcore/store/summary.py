"""A run in a few lines of text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .run import Run

SHOWN = 8
SCORES = {"c_index": "C-index", "auc": "AUC"}


def summary(run: Run) -> str:
    text = "\n".join(_lines(run))
    return "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text)


def _lines(run: Run) -> Iterator[str]:
    patients = run.info["patients"]
    if patients["read"]:
        counted = "positive" if run.info["outcome"] == "label" else "events"
        events = "" if patients["events"] is None else f", {patients['events']} {counted}"
        features = sum(run.info["features"].values())
        yield f"Patients: {patients['read']} read, {patients['analysed']} analysed{events}; {features} features."
        yield from (f"  {count} excluded: {reason}" for reason, count in patients["excluded"].items())
    for name, subgroup in run.subgroups.items():
        yield f"\n== {name}"
        yield from _lines(subgroup)
    if not run.subgroups:
        yield from _biomarkers(run)
        yield from filter(None, (_plugin(run, name) for name in run.info["plugins"]))
    yield from (f"Note: {note}" for note in run.info["notes"])


def _biomarkers(run: Run) -> Iterator[str]:
    if not len(table := run.biomarkers):
        return
    found = table[table["significant"].eq(True)]
    yield f"\nSignificant after correction: {len(found)} of {len(table)} listed signatures."
    effect = "interaction" if run.info["arms"] else "OR" if run.info["outcome"] == "label" else "HR"
    width = found["signature"].head(SHOWN).str.len().max()
    for row in found.head(SHOWN).itertuples():
        yield (
            f"  {row.signature:<{width}}  n={row.n:<4.0f} {effect} {row.effect:.2f} "
            f"({row.effect_low:.2f} to {row.effect_high:.2f})  adjusted p {row.p_adjusted:.2g}"
        )
    yield f"  and {len(found) - SHOWN} more in biomarkers.csv\n" if len(found) > SHOWN else ""


def _plugin(run: Run, name: str) -> str:
    metrics: Mapping[str, Any] = run.metrics.get(name, {})
    parts = []
    if (column := f"{name}_group") in run.patients:
        sizes = run.patients[column].value_counts().sort_index()
        parts.append(f"{len(sizes)} group{'s' * (len(sizes) != 1)} ({', '.join(map(str, sizes.head(SHOWN)))})")
    elif (column := f"{name}_community") in run.nodes:
        parts.append(f"{run.nodes[column].nunique()} communities of {run.nodes[column].count()} nodes")
    if metrics.get("group_p") is not None:
        parts.append(f"group p {metrics['group_p']:.2g}")
    for key, label in SCORES.items():
        if metrics.get(key) is not None:
            low, high = metrics.get(f"{key}_low"), metrics.get(f"{key}_high")
            interval = "" if low is None or high is None else f" ({low:.3f} to {high:.3f})"
            parts.append(f"held-out {label} {metrics[key]:.3f}{interval}")
    if (selected := run.tables.get(f"{name}.selected")) is not None and len(selected):
        parts.append(f"{len(selected)} selected ({', '.join(selected['feature'].head(5))})")
    if not parts and (column := f"{name}_score") in run.nodes:
        parts.append(f"highest scores: {', '.join(run.nodes.nlargest(5, column)['node'])}")
    if not parts and (embedding := run.tables.get(f"{name}.embedding")) is not None:
        parts.append(f"{len(embedding)} nodes embedded")
    return f"{name}: {'; '.join(parts)}" if parts else ""

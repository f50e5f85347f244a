"""What `kgrun check` prints: everything that a run would read, and nothing that it would find."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..config import Config
from ..contracts.outcome import Label, Survival
from ..contracts.task import Task
from ..engine.plan import plan
from ..engine.runner import check_size, too_small
from ..engine.setup import Setup
from ..engine.thresholds import check_thresholds, fit_markers
from ..errors import InputError
from ..reading.cells import listed
from .cohort import Cohort
from .load import load_cohort

SHOWN = 60
"""Clinical columns are the ones to check by eye; genes are named only in part."""


def account(config: Config, everything: bool = False) -> Iterator[str]:
    """The lines come as they are known, so the patient flow is shown even if the cohort then proves unusable."""
    cohort = load_cohort(config)
    task, setup = cohort.task, Setup.of(config)
    if config.data:
        yield from _patients(cohort)
        if reason := too_small(task) if len(task) else "no patients are left":
            raise InputError(f"The cohort cannot be analysed: {reason}.")
        check_size(task, config)
        check_thresholds(task, setup)
        yield from _columns(cohort, replace(task, markers=fit_markers(task, setup)), everything)
    for name, graph in task.priors.items():
        nodes = ", ".join(f"{count:,} {kind}" for kind, count in Counter(graph.node_types.tolist()).most_common())
        genes = {column.gene for column in task.columns if column.gene}
        held = f"; it holds {len(genes.intersection(graph.index)):,} of the cohort's {len(genes):,} genes" * bool(genes)
        yield f"\nPrior {name}: {len(graph.source):,} edges among {nodes} nodes{held}."
    yield f"\nWould run: {', '.join(chain.name for chain in plan(config, task))}."
    yield from (f"Note: {note}" for note in cohort.notes)


def _patients(cohort: Cohort) -> Iterator[str]:
    task, outcome = cohort.task, cohort.task.outcome
    patients = len(np.unique(task.patients))
    yield f"Patients: {cohort.read} read, {patients} analysed{f' ({len(task)} samples)' * (patients < len(task))}."
    yield from (f"  {count} excluded: {reason}" for reason, count in cohort.excluded.items())
    if not len(task):
        return
    if isinstance(outcome, Survival):
        yield (
            f"Outcome: {outcome.event.sum()} events, {(~outcome.event).sum()} censored; times from "
            f"{outcome.time.min():g} to {outcome.time.max():g}{', with delayed entry' * (outcome.entry is not None)}."
        )
    elif isinstance(outcome, Label):
        negative, positive = outcome.names
        yield f"Outcome: {outcome.event.sum()} positive ({positive}), {(~outcome.event).sum()} negative ({negative})."
    else:
        yield "Outcome: none."
    arms = None if task.treatment is None else np.where(task.treatment, task.arms[1], f"{task.arms[0]} (control)")
    groupings = {"Arms": arms, "Cohorts": task.cohort, "Strata": task.strata, "Subgroups": cohort.split}
    for title, levels in {**groupings, "Batches": task.batch, "Panels": task.panel}.items():
        if levels is not None:
            counts = [f"{level or 'none'} {count}" for level, count in Counter(levels.tolist()).most_common()]
            yield f"{title}: {listed(counts, 12)}."
    if task.covariates is not None:
        yield f"Adjusted for: {', '.join(task.covariates)}."


def _columns(cohort: Cohort, task: Task, everything: bool) -> Iterator[str]:
    assert task.markers is not None
    kinds, reasons = defaultdict(list), defaultdict(list)
    for column in task.columns:
        scale = f" ({column.scale})" * (column.modality == "expression")
        kinds[f"{column.modality}, {column.kind}{scale}"].append(column.name)
    for name, reason in zip(cohort.left_out["column"], cohort.left_out["reason"], strict=True):
        reasons[reason].append(name)

    def line(title: str, names: list[str]) -> str:
        most = len(names) if everything or (len(names) <= SHOWN and title != "constant") else 5
        return f"  {len(names)} {title}: {listed(names, most)}"

    yield f"\nFeatures: {len(task.columns)}, giving {len(task.markers)} markers."
    yield from (line(kind, names) for kind, names in sorted(kinds.items()))
    if idle := task.names.difference(task.markers.features).tolist():
        yield line("give no marker, as no cut-off parts their values", idle)
    if reasons:
        yield f"\nColumns left out: {len(cohort.left_out)}. To take a suspect one, name it in [[data]] include."
        yield from (line(reason, names) for reason, names in sorted(reasons.items()))

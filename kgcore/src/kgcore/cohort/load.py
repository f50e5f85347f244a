"""From a config to a Cohort."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..config import Config
from ..contracts.arrays import Floats
from ..contracts.outcome import Label, Outcome
from ..contracts.task import Column, Task
from ..errors import InputError
from ..reading import find_column, gene_symbols
from . import screen
from .cohort import Cohort, Schema
from .depth import at_one_depth
from .features import like_run, typed
from .flow import Flow, among, apply_filters, choose_samples, crossed, design, joined_levels
from .merge import CODED, NAMED, Sheet, merge
from .sources import hashes, read_data, read_priors, roles


def load_cohort(config: Config, like: Schema | None = None, without: frozenset[str] = frozenset()) -> Cohort:
    """Read and join a config's files.

    With `like`, the task has exactly that run's columns. `without` names patients to leave out and count.
    """
    if not config.data and not config.priors:
        raise InputError("The config names no data. Add a [[data]] table; `kgrun init FILE...` writes one.")
    if not config.data and config.outcome:
        raise InputError("The config has an [outcome] but no patients. Add a [[data]] table.")
    opened: set[Path] = set()
    notes: list[str] = []
    nobody = np.array([], str)
    cohort = _patients(config, like, without, opened, notes) if config.data else None
    cohort = cohort or Cohort(Task(np.empty((0, 0)), (), nobody, nobody), 0)
    task = replace(cohort.task, priors=read_priors(config, opened, notes))
    return replace(cohort, task=task, inputs=hashes(opened, config.folder), notes=tuple(dict.fromkeys(notes)))


def _patients(
    config: Config, like: Schema | None, without: frozenset[str], opened: set[Path], notes: list[str]
) -> Cohort:
    wanted = _signature_genes(config) if like is None else like.columns
    entries = read_data(config, None if like is None else like.columns, opened, notes)
    sheet, panels, strangers = merge(
        entries, config, wanted, None if like is None else like.reading.get("panels", {}), notes
    )
    codes, everyone = pd.factorize(sheet.rows["patient"])
    flow = Flow(codes, np.ones(len(codes), bool), dict(strangers))
    if without and not config.cohort.distinct_ids:
        flow.exclude(shared := among(sheet.rows, without), "also in the discovery cohort")
        if shared.any() and sheet.rows["patient"][shared].str.isdigit().all():
            notes.append("If the two cohorts' ids only coincide, set [cohort] distinct_ids = true.")
    apply_filters(sheet, config.cohort, flow, like is None, notes)
    fields = design(sheet, config, flow, like is None, notes)
    split = joined_levels(crossed(sheet, config.cohort.split_by, "[cohort] split_by", flow))
    paired = _label_varies(fields.get("outcome"), flow) or (like is not None and like.reading.get("paired", False))
    if not paired:
        choose_samples(sheet, config, flow, fields.get("outcome"), notes)
    patients = np.array(sheet.rows["patient"], str)
    samples = np.array(sheet.rows["sample"], str) if paired else patients
    rows = np.flatnonzero(flow.kept)[np.argsort(samples[flow.kept])]
    task = Task(np.empty((len(patients), 0)), (), samples, patients, **fields).take(rows)
    sheet = sheet.take(rows)
    left_out: dict[str, str] = {}
    if like is None:
        task = task.with_features(*_features(sheet, config, task.outcome, wanted, left_out, notes))
    else:
        task = task.with_features(like_run(sheet, like.columns, notes), like.columns)
        if like.columns and len(task) and np.isnan(task.values).all():
            raise InputError(
                f"These files hold none of the run's features, such as {like.columns[0].name}. See `rename`."
            )
    task, total = at_one_depth(task, None if like is None else like.reading.get("depth"), notes)
    names = sorted(left_out)
    table = {"column": names, "source": sheet.about["source"][names].tolist(), "reason": [left_out[n] for n in names]}
    reading: dict[str, Any] = {
        "panels": {name: sorted(genes) for name, genes in sorted(panels.items())},
        "paired": bool(paired),
    }
    reading["depth"] = total
    split = None if split is None else split[rows]
    read = len(everyone) + sum(strangers.values())
    return Cohort(task, read, flow.excluded, pd.DataFrame(table, dtype=object), split=split, reading=reading)


def _signature_genes(config: Config) -> tuple[Column, ...]:
    """The mutations that the user's signatures name. They stay columns even if nobody has them."""
    markers = [marker.removeprefix("NOT ").strip() for each in config.signature for marker in each.markers]
    genes = [gene for each in config.signature for gene in each.genes]
    genes += [marker.removesuffix("_mut") for marker in markers if marker.endswith("_mut")]
    return tuple(Column(f"{gene}_mut", "binary", "mutation", gene=gene) for gene in gene_symbols(genes) if gene)


def _label_varies(outcome: Outcome | None, flow: Flow) -> bool:
    if not isinstance(outcome, Label):
        return False
    return flow.count(flow.kept & outcome.event) + flow.count(flow.kept & ~outcome.event) > flow.count(flow.kept)


def _copies(sheet: Sheet, outcome: Outcome, left_out: dict[str, str]) -> list[str]:
    """In the outcome's own file, genes were told from clinical columns by their names alone, which can be wrong."""
    source = sheet.about["source"].to_dict()
    files = {source[name] for name, reason in left_out.items() if reason == "the outcome"}
    beside = np.flatnonzero([source[column.name] in files and column.kind == "numeric" for column in sheet.columns])
    return [sheet.columns[j].name for j in beside[screen.copies(sheet.values[:, beside], outcome)]]


def _features(
    sheet: Sheet,
    config: Config,
    outcome: Outcome | None,
    wanted: tuple[Column, ...],
    left_out: dict[str, str],
    notes: list[str],
) -> tuple[Floats, list[Column]]:
    """The columns that may be features, sorted by name. The rest go to `left_out`, each with its reason."""
    about = sheet.about
    left_out |= about["reason"][about["reason"] != ""].to_dict()
    for name, role in roles(config).items():
        if role not in ("an id", "names the gene panel") or name in about.index:
            left_out[find_column(name, sheet.names, role)] = role
    named = set(about.index[about[NAMED]])
    for name, reason in screen.by_name_and_cells(sheet.clinical).items():
        if name not in named:
            left_out.setdefault(name, reason)
    frame = sheet.clinical.drop(columns=list(left_out), errors="ignore")
    columns, values = typed(frame, set(about.index[about[CODED]]), set(config.thresholds.columns), notes)
    for name, reason in screen.by_outcome(columns, values, outcome).items() if outcome is not None else ():
        if name in named:
            notes.append(f"{name} is a feature because the config names it, but {reason}.")
        else:
            left_out[name] = reason
    if outcome is not None and len(values):
        left_out |= dict.fromkeys(_copies(sheet, outcome, left_out), "a copy of the outcome")
    values = np.hstack([values, sheet.values]) if columns and sheet.columns else values if columns else sheet.values
    columns += sheet.columns
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    needed = {column.gene for column in wanted}
    for j in np.flatnonzero(~(low < high)):
        if columns[j].modality != "mutation" or columns[j].gene not in needed:
            left_out.setdefault(columns[j].name, "constant" if low[j] == high[j] else "empty")
    kept = sorted((j for j, column in enumerate(columns) if column.name not in left_out), key=lambda j: columns[j].name)
    return values.take(kept, axis=1), [columns[j] for j in kept]

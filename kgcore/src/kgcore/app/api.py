"""The Python interface. The command line calls these same functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from ..contracts.errors import InputError
from ..contracts.graph import Graph
from ..contracts.markers import Markers
from ..contracts.recipe import Steps, as_steps
from ..contracts.settings import parse
from ..contracts.task import Task
from ..engine.chain import Fit, Fitter
from ..engine.setup import Setup
from ..engine.threads import one_thread
from ..engine.thresholds import fit_markers
from ..engine.workers import Progress, Workers
from .analysis import analyse
from .config import OWN_GRAPH, Config, load_config
from .loading import load_cohort
from .plotting import plot_marker
from .second_cohort import apply_run, read_like
from .store.publish import check_destination
from .store.run import Run

Source: TypeAlias = Config | str | Path | pd.DataFrame | Sequence[pd.DataFrame] | None
"""A config, the path of a config file, or tables with a row for each patient."""


def configure(source: Source = None, *, id: str | None = None, network: Any = None, **keys: Any) -> Config:
    """A config from a file or from DataFrames, with any of the config's top-level keys replaced.

    `id` is the DataFrames' id column, by default their index. `network` is your own graph, from networkx.
    """
    if isinstance(source, str | Path):
        source = load_config(source)
    tables: dict[str, Any] = {}
    if isinstance(source, Config):
        tables = {key: getattr(source, key) for key in source.model_fields_set}
    elif source is not None:
        frames: Sequence[pd.DataFrame] = [source] if isinstance(source, pd.DataFrame) else source
        key = id or "patient"
        tables["data"] = [{"frame": each if id else each.rename_axis(key).reset_index(), "id": key} for each in frames]
    tables.update(keys)
    if isinstance(tables.get("plugins"), str):
        tables["plugins"] = [tables["plugins"]]
    if network is not None:
        tables["prior"] = [*tables.get("prior", ()), {"graph": network, "name": OWN_GRAPH}]
    return parse(Config, tables, "config")


def run(
    source: Source = None,
    *,
    out: str | Path | None = None,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **keys: Any,
) -> Run:
    """Read a cohort and analyse it, as `kgrun --config` does.

    :param source: The path of a config file, a `Config`, or DataFrames with a row for each patient.
    :param out: The run folder to write. Without it, nothing is written.
    :param force: Whether to replace an earlier run in that folder.
    :param jobs: How many local cores to use; by default all that help.
    :param scheduler: The address of a Dask scheduler, to use in place of the local cores.
    :param progress: A function to call with each stage's name, its finished parts and its number of parts.
    :param keys: Any top-level key of the config, such as `outcome` or `plugins`; or `id` and `network`, as in
        `configure`.

    For example::

        run = kgcore.run(table, outcome={"time": "months", "event": "died"})
        run.biomarkers.query("significant")
    """
    config = _prepare(source, keys, out, force)
    return _finish(analyse(load_cohort(config), config, Workers(jobs, scheduler, progress)), out, force)


def predict(
    fitted: Run | str | Path,
    source: Source,
    *,
    out: str | Path | None = None,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    **keys: Any,
) -> Run:
    """Give new patients a run's groups, risks and signatures, in the result's `patients`. It needs no outcome.

    `fitted` is the run or its folder, and `source` has the new patients. The other arguments are as in `run`.
    """
    return _apply(fitted, _prepare(source, keys, out, force), out, force, Workers(jobs, scheduler), validating=False)


def validate(
    fitted: Run | str | Path,
    source: Source,
    *,
    out: str | Path | None = None,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    **keys: Any,
) -> Run:
    """Test a run's signatures, groups and risks on another cohort, without fitting anything again.

    `fitted` is the run or its folder, and `source` has the other cohort. The other arguments are as in `run`. The
    column `replicated` of the result's `biomarkers` has the verdict on each signature.
    """
    return _apply(fitted, _prepare(source, keys, out, force), out, force, Workers(jobs, scheduler), validating=True)


def plot(
    fitted: Run | str | Path,
    marker: str,
    source: Source = None,
    *,
    endpoint: str | None = None,
    out: str | Path | None = None,
    id: str | None = None,
) -> Any:
    """A matplotlib figure of any feature or signature against the outcome, for exploration. `out` also saves it.

    It reads the run's input files again. `source` says where they are now, or gives a run's DataFrames again.
    `endpoint` names a further endpoint to draw in place of the main one.
    """
    run, folder = (fitted, None) if isinstance(fitted, Run) else (Run.load(fitted), Path(fitted))
    config = None if source is None else configure(source, id=id)
    return plot_marker(run, marker, endpoint, folder, config, None if out is None else Path(out))


def threshold(task: Task, config: Config | None = None) -> Markers:
    """A task's markers, by the config's thresholds."""
    return fit_markers(task, Setup.of(config or Config()))


def fit(steps: Steps, task: Task, graph: Graph | None = None, config: Config | None = None) -> Fit:
    """Fit a plugin or a chain of them, without folds or evidence."""
    with one_thread():
        return Fitter(task, Setup.of(config or Config()), graph=graph).fit(as_steps(steps))


def load(folder: str | Path) -> Run:
    """Open a saved run."""
    return Run.load(folder)


def _prepare(source: Source, keys: Mapping[str, Any], out: str | Path | None, force: bool) -> Config:
    config = configure(source, **keys)
    if out is not None:
        check_destination(Path(out), force)
    return config


def _apply(
    fitted: Run | str | Path, config: Config, out: str | Path | None, force: bool, workers: Workers, validating: bool
) -> Run:
    if not isinstance(fitted, Run):
        if out is not None and Path(out).resolve() == Path(fitted).resolve():
            raise InputError(f"{out} is the run that is being applied. Choose another --out.")
        fitted = Run.load(fitted)
    cohort, config = read_like(fitted, config, validating)
    return _finish(apply_run(fitted, cohort, config, validating, workers), out, force)


def _finish(done: Run, out: str | Path | None, force: bool) -> Run:
    if out is not None:
        done.save(out, force)
    return done

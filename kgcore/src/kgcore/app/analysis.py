"""A run from start to end: fit, assess and gather."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from ..contracts.cohort import Cohort, Schema
from ..contracts.endpoints import Endpoints
from ..contracts.errors import InputError
from ..contracts.task import Task
from ..engine.assess import assess
from ..engine.chain import Fit, Fitter
from ..engine.model import Frozen
from ..engine.plan import Chain, plan
from ..engine.setup import Setup
from ..engine.study import Study
from ..engine.thresholds import check_thresholds
from ..engine.workers import Workers
from .config import Config
from .rescaling import of_covariates, quantiles
from .store.gather import gather, gather_subgroups
from .store.run import Run

FEWEST_PATIENTS, FEWEST_IN_ARM = 10, 5


def analyse(cohort: Cohort | Task, config: Config | None = None, workers: Workers | None = None) -> Run:
    """Run a config's plugins on a cohort that is already read.

    >>> from kgcore.testing import simulate
    >>> run = analyse(simulate(200, effect=lambda values: values[:, 0]))
    >>> run.biomarkers["features"][0]
    'G0'
    """
    cohort, config, workers = Cohort.of(cohort), config or Config(), workers or Workers()
    check_size(cohort.task, config)
    check_thresholds(cohort.task, Setup.of(config))
    chains = {chain.name: chain for chain in plan(config, cohort.task)}

    def analyse_one(part: Cohort, name: str, subgroups: int) -> Run:
        study = fitted_study(part.task, config, chains, workers, subgroups)
        study.endpoints = part.endpoints
        assess(study, "run")
        signatures = {each.name: each for evidence in study.evidence.values() for each in evidence.signatures}
        models = {name: fit.model for name, fit in study.fits.items()}
        run = gather("run", part, config, study)
        schema = Schema(part.task.columns, part.reading)
        run.frozen = Frozen(schema, models, tuple(signatures.values()), quantiles(part.task), of_covariates(part.task))
        return run

    with workers.open():
        return by_subgroup("run", cohort, config, analyse_one, too_small)


def fitted_study(
    task: Task, config: Config, chains: Mapping[str, Chain], workers: Workers, subgroups: int = 1
) -> Study:
    """Every chain fitted on the whole cohort, ready for the assessors."""
    fitter = Fitter(task, Setup.of(config))
    fits: dict[str, Fit] = {}
    workers.progress("Fitting", 0, len(chains))
    for chain in chains.values():
        fits[chain.name] = fitter.fit(chain.steps)
        workers.progress("Fitting", len(fits), len(chains))
    results = {name: fit.result for name, fit in fits.items() if chains[name].control_of is None}
    return Study(fitter.source, config, chains, results, fits, workers, subgroups, fitter=fitter)


def check_size(task: Task, config: Config) -> None:
    """Refuse a job that is past the config's limits."""
    size, limits = f"{len(task):,} samples × {len(task.columns):,} features", config.limits
    if task.values.size > limits.cells:
        raise InputError(
            f"{size} is past the limit of {limits.cells:,} cells. "
            "Take fewer with [[data]] columns or, if there is memory for it, raise [limits] cells."
        )
    if task.values.size * (draws := config.robustness.permutations + config.robustness.bootstrap) > limits.work:
        raise InputError(
            f"{size} × {draws:,} draws is past the limit of {limits.work:,}. "
            "Lower [robustness] permutations or bootstrap, or raise [limits] work."
        )


def too_small(task: Task, name: str = "") -> str:
    """Why these patients cannot be analysed, or nothing. A task with no data at all can be: some methods need none."""
    if not task.columns and not len(task):
        return ""
    if (patients := len(np.unique(task.patients))) < FEWEST_PATIENTS:
        return f"only {patients} patients are left, and {FEWEST_PATIENTS} are needed"
    if task.outcome is None:
        return ""
    return task.outcome.obstacle() or _arms_obstacle(task)


def _arms_obstacle(task: Task) -> str:
    if task.treatment is None:
        return ""
    for name, arm in zip(task.arms, (~task.treatment, task.treatment), strict=True):
        if arm.sum() < FEWEST_IN_ARM:
            return f"the arm {name} has {arm.sum()} of the patients, and {FEWEST_IN_ARM} are needed"
    if not np.intersect1d(task.declared[task.treatment], task.declared[~task.treatment]).size:
        return "no stratum, batch or cohort holds both arms, so they cannot be compared"
    return ""


def by_subgroup(
    command: str,
    cohort: Cohort,
    config: Config,
    work: Callable[[Cohort, str, int], Run],
    obstacle: Callable[[Task, str], str],
) -> Run:
    """Do the work on the cohort or, with `split_by`, on each subgroup that allows it."""
    if cohort.split is None:
        if reason := obstacle(cohort.task, ""):
            left_out = "".join(f"\n  {count} excluded: {why}" for why, count in cohort.excluded.items())
            raise InputError(f"The cohort cannot be analysed: {reason}.{left_out}")
        check_endpoints(cohort.endpoints, obstacle)
        return work(cohort, "", 1)
    parts, skipped = {}, {}
    for name in np.unique(cohort.split).tolist():
        task = cohort.task.take(cohort.split == name)
        patients = len(np.unique(task.patients))
        if reason := obstacle(task, name):
            skipped[f"subgroup {name}: {reason}"] = patients
        else:
            part = replace(cohort, task=task, read=patients, excluded={}, split=None, notes=())
            parts[name] = _with_own_endpoints(part, name, obstacle)
    if not parts:
        raise InputError(f"[cohort] split_by leaves nothing to analyse: {next(iter(skipped), 'no patients')}.")
    runs = {name: work(part, name, len(parts)) for name, part in parts.items()}
    kept = cohort.task.take(np.isin(cohort.split, list(parts)))
    return gather_subgroups(command, replace(cohort, task=kept, excluded={**cohort.excluded, **skipped}), config, runs)


def check_endpoints(endpoints: Endpoints, obstacle: Callable[[Task, str], str] = too_small) -> None:
    """Refuse a further endpoint from which nothing can be learnt."""
    for name in endpoints.further:
        if reason := obstacle(endpoints.task(name), ""):
            raise InputError(f"[[endpoint]] {name} cannot be analysed: {reason}. Correct it, or remove it.")


def _with_own_endpoints(part: Cohort, subgroup: str, obstacle: Callable[[Task, str], str]) -> Cohort:
    """A subgroup, with the further endpoints that it can test."""
    if not part.endpoints.further:
        return part
    own = part.endpoints.take(np.asarray(part.endpoints.split == subgroup))
    reasons = {name: obstacle(own.task(name), subgroup) for name in own.further}
    further = {name: each for name, each in own.further.items() if not reasons[name]}
    notes = tuple(f"The endpoint {name} was left out: {reason}." for name, reason in reasons.items() if reason)
    return replace(part, endpoints=replace(own, further=further), notes=notes)

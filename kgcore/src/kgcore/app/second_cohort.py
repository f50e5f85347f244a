"""A finished run, applied to other patients."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ..contracts.arrays import Floats
from ..contracts.cohort import Cohort
from ..contracts.endpoints import Endpoints
from ..contracts.errors import InputError
from ..contracts.evidence import Evidence
from ..contracts.task import Task
from ..engine.assess import assess
from ..engine.chain import Fit
from ..engine.model import Frozen
from ..engine.plan import Chain
from ..engine.study import Study
from ..engine.workers import Workers
from ..plugins.registry import registry
from ..reading import are_swapped, listed
from .analysis import by_subgroup, too_small
from .config import Config
from .inheritance import check_task, read_inheriting
from .loading import load_cohort
from .rescaling import covariates_of, rescaled, shifted
from .store.gather import gather
from .store.run import Run


def _frozen_of(run: Run) -> Frozen:
    frozen = next((each.frozen for each in (run, *run.subgroups.values()) if each.frozen is not None), None)
    if frozen is None:
        raise InputError(f"This folder is from `kgrun {run.info['command']}`. Give the run that it was made from.")
    return frozen


def read_like(run: Run, config: Config, validating: bool) -> tuple[Cohort, Config]:
    """A config's patients with the run's columns, and the config with what it inherits from the run.

    A validation leaves out the run's own patients.
    """
    if not config.data:
        raise InputError("The config names no patients. Add a [[data]] table.")
    schema = _frozen_of(run).schema
    if not validating:
        return load_cohort(config.model_copy(update={"outcome": None, "endpoint": []}), schema), config
    if config.outcome is None:
        raise InputError("A validation needs outcomes. Add [outcome] to the config, or use `kgrun predict`.")
    return read_inheriting(run.info, config, lambda completed: load_cohort(completed, schema, run.everyone))


def apply_run(
    run: Run,
    cohort: Cohort | Task,
    config: Config | None = None,
    validating: bool = False,
    workers: Workers | None = None,
) -> Run:
    """Place a cohort by the run's frozen models and, if validating, test the run's findings on it."""
    command = "validate" if validating else "predict"
    cohort, config, workers = Cohort.of(cohort), config or Config(), workers or Workers()
    if run.subgroups and cohort.split is None:
        raise InputError("The run was split into subgroups. Give the same [cohort] split_by, or one subgroup's folder.")
    if validating:
        _check_alike(run, cohort.task, config)
        _check_endpoints(run, cohort.endpoints)

    def obstacle(task: Task, name: str) -> str:
        if run.subgroups and name not in run.subgroups:
            return "the run has no such subgroup"
        if validating:
            return too_small(task)
        return "" if len(task) else "no patients are left"

    def apply_one(part: Cohort, name: str, subgroups: int) -> Run:
        discovery = run.subgroups.get(name, run)
        if validating:
            _check_apart(discovery, part.task, config)
        part = _on_its_scale(discovery, part, config, validating)
        study = _applied(discovery, part.task, config, workers, subgroups, validating)
        if validating:
            study.endpoints = part.endpoints
            assess(study, "validate")
        return gather(command, part, config, study)

    with workers.open():
        return by_subgroup(command, cohort, config, apply_one, obstacle)


def _check_alike(run: Run, task: Task, config: Config) -> None:
    kind = None if task.outcome is None else task.outcome.kind
    if run.info["outcome"] not in (None, kind):
        raise InputError(f"The run has a {run.info['outcome']} outcome, and this config a {kind} one.")
    if task.outcome is not None and (reason := task.outcome.unlike(run.info)):
        raise InputError(reason)
    if task.treatment is not None and are_swapped(task.arms, run.info["arms"]):
        raise InputError(
            f'The arms are the other way round from the run\'s. Give [outcome] control = "{task.arms[1]}".'
        )
    if config.outcome is None:
        check_task(run.info, task)


def _check_apart(run: Run, task: Task, config: Config) -> None:
    """Equal ids are dealt with when files are read. The pooler knows a patient by their features."""
    if (poolers := registry().defaults("pooler")) and not config.cohort.distinct_rows:
        others = task.take(~np.isin(task.patients, list(run.everyone)))
        poolers[0].load().check_second(task if config.cohort.distinct_ids else others, run)


def _check_endpoints(run: Run, endpoints: Endpoints) -> None:
    """The main endpoint stands for the run's main one. A further one stands for the run's of the same name."""
    main, *further = run.info["endpoints"] or [""]
    if endpoints.main in further:
        raise InputError(
            f"The run's main endpoint is {main}, and {endpoints.main} was a further one. "
            f"Give {main} under [outcome], and {endpoints.main} as an [[endpoint]]."
        )
    for name, endpoint in endpoints.further.items():
        if name not in further:
            raise InputError(
                f"[[endpoint]] {name}: the run has no further endpoint of that name. It has: "
                f"{listed(further) or 'none'}. Give this one the run's `name` for it, or remove it."
            )
        if (kind := run.info["endpoints"][name]["kind"]) != endpoint.outcome.kind:
            raise InputError(
                f"[[endpoint]] {name} was a {kind} outcome in the run, and is {endpoint.outcome.kind} here."
            )
        if reason := endpoint.outcome.unlike(run.info["endpoints"][name]):
            raise InputError(f"[[endpoint]] {name}: {reason}")


def _applied(run: Run, task: Task, config: Config, workers: Workers, subgroups: int, validating: bool) -> Study:
    """The study whose fits are the run's frozen models, applied to these patients."""
    frozen = _frozen_of(run)
    task = replace(
        task, markers=next((model.steps[0].markers for model in frozen.models.values() if model.steps), None)
    )
    chains = {
        plugin: Chain(plugin, (), about["control_of"], about["recipe"])
        for plugin, about in run.info["plugins"].items()
        if validating or about["control_of"] is None
    }
    fits = {plugin: Fit(frozen.models[plugin].apply(task), frozen.models[plugin], task, False) for plugin in chains}
    results = {plugin: fit.result for plugin, fit in fits.items() if chains[plugin].control_of is None}
    study = Study(task, config, chains, results, fits, workers, subgroups, run)
    carriers = {each.name: pd.array(each.evaluate(task), "boolean") for each in frozen.signatures}
    study.evidence["signatures"] = Evidence(patients=pd.DataFrame(carriers) if carriers else None)
    return study


def _on_its_scale(run: Run, cohort: Cohort, config: Config, validating: bool) -> Cohort:
    """A validation maps shifted features onto the run's scale. A prediction places each patient alone, so cannot."""
    frozen, task = _frozen_of(run), cohort.task
    if frozen.quantiles is None:
        return cohort
    columns = pd.Index([column.name for column in frozen.schema.columns])
    reference = pd.DataFrame(frozen.quantiles, columns=columns).reindex(columns=task.names).to_numpy()
    if validating:
        everyone = cohort.endpoints.everyone or task
        everyone, names = rescaled(everyone, reference, task.names.isin(_with_fixed_cutoffs(run, config)))
        task = replace(task, values=everyone.values[pd.Index(everyone.samples).get_indexer(pd.Index(task.samples))])
        if cohort.endpoints.further:
            cohort = replace(cohort, endpoints=replace(cohort.endpoints, everyone=everyone))
        if covariates := _shifted_covariates(frozen, task):
            assert task.covariates is not None
            task = replace(task, covariates=task.covariates.assign(**covariates))
        names += covariates
        what = "They were rescaled by rank, so each cut-off parts this cohort as it parted the run's."
    else:
        names = task.names[shifted(task, reference)].tolist() + list(_shifted_covariates(frozen, task))
        what = "If their platform or units differ from the run's, its cut-offs and models do not apply."
    if not names:
        return cohort
    note = f"{len(names)} features are shifted far from the run's values: {listed(names)}. {what}"
    return replace(cohort, task=task, notes=(*cohort.notes, note))


def _shifted_covariates(frozen: Frozen, task: Task) -> dict[str, Floats]:
    """Those in other units, on the run's scale. A model holds them as straight lines, so they would swamp it."""
    if not frozen.covariate_quantiles or task.covariates is None:
        return {}
    own = covariates_of(task)
    reference = pd.DataFrame(frozen.covariate_quantiles).reindex(columns=own.names).to_numpy()
    own, names = rescaled(own, reference, np.array([column.kind != "numeric" for column in own.columns], bool))
    return dict(zip(names, own.matrix(names).T, strict=True))


def _with_fixed_cutoffs(run: Run, config: Config) -> list[str]:
    """The clinical features that a user cut at a number of their own, which means the same in any cohort."""
    settings = run.info["config"]
    cut = {name for name, rule in settings["thresholds"]["columns"].items() if not isinstance(rule, str)}
    statements = [marker for each in settings["signature"] for marker in each["markers"]]
    text = "\n".join([*statements, *(marker for each in config.signature for marker in each.markers)])
    clinical = [column.name for column in _frozen_of(run).schema.columns if column.modality == "clinical"]
    return [name for name in clinical if name in cut or name in text]

"""What assessors work with: the fitted chains, and refits of them that the runner controls."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ..contracts.draw import Draw
from ..contracts.endpoints import Endpoints
from ..contracts.errors import InputError, RunError
from ..contracts.evidence import Evidence
from ..contracts.markers import Markers
from ..contracts.recipe import Step
from ..contracts.result import Result
from ..contracts.task import Task
from ..plugins.failures import blaming_the_chain
from ..plugins.registry import registry
from .baseline import Baseline
from .chain import Fit, Fitter
from .findings import Findings
from .keys import keyed
from .model import Frozen, apply_all
from .plan import Chain, plugin_of
from .retest import Expectations, retest
from .search import search
from .settings import Analysis
from .setup import Setup
from .significance import ALPHA, Budget
from .thresholds import cut_on_outcome, fit_markers, thresholders
from .workers import Item, Shared, Value, Workers

MOST_FAILED = 0.2
"""The share of bootstraps or permutations that may fail. No fold may."""
CELL_BYTES = 70
"""What a refit needs for each cell of the cohort, most of it for the graph."""
THREAD_CELL_BYTES = 40
"""The same in a thread, which shares the cohort and its graph."""
FEWEST_FOR_THREADS = 200_000
"""Refits on fewer cells are mostly the interpreter's work, which threads cannot share."""
BATCHES, LARGEST_BATCH = 4, 25
"""Draws go to `run_batch` in so many calls, or more if each would be too large; never by the number of workers."""


@dataclass(frozen=True, eq=False)
class Refit:
    """A chain fitted on one draw."""

    draw: Draw
    fitted: Result
    """For `draw.rows`; without its graph, task, state, embedding and vectors."""
    placed: Result | None = None
    """For `draw.test`, whose outcomes no step saw."""


class Discovery(Protocol):
    """The finished run whose findings a validation tests."""

    info: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    frozen: Frozen | None


@dataclass(eq=False)
class Study:
    """One cohort's fitted chains, with the folds, draws and search that they all share."""

    task: Task
    """The whole cohort, with its markers."""
    config: Analysis
    chains: Mapping[str, Chain]
    results: Mapping[str, Result]
    """Each chain fitted on the whole cohort; in a validation, the frozen model's result for the new one.

    Controls are not here: `fit` and `folds` give theirs."""
    fits: Mapping[str, Fit]
    workers: Workers
    subgroups: int = 1
    """How many `split_by` subgroups share the run's 5%. The framework allows for them."""
    discovery: Discovery | None = None
    """In a validation, the run whose findings are tested."""
    fitter: Fitter | None = None
    """What made `fits`; it still holds each step's work."""
    endpoints: Endpoints = field(default_factory=Endpoints)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    """What the assessors before have given."""
    failed: dict[str, list[str]] = field(default_factory=dict)
    """Stage → why each of its failed draws failed."""
    broken: dict[str, str] = field(default_factory=dict)
    """Plugin → why it was left out."""
    findings: Findings | None = None
    """What `search` or `retest` gave, once an assessor has asked."""
    _verdicts: pd.Series | None = None
    _refits: dict[tuple[Any, ...], list[Refit]] = field(default_factory=dict)

    @property
    def setup(self) -> Setup:
        """The part of the config that fitting needs."""
        return Setup.of(self.config)

    @cached_property
    def baseline(self) -> Baseline:
        """What is expected of each sample if no feature matters. The task must have an outcome."""
        return Baseline.of(self.task)

    def task_of(self, endpoint: str) -> Task:
        """The task of any endpoint, by name."""
        return self.task if endpoint == self.endpoints.main else self.endpoints.task(endpoint, self.task.markers)

    def search(self) -> Findings:
        """Every family's hypotheses, tested against the shared permutations."""
        return self.findings or self._keep(search(self))

    def retest(self, expected: Mapping[str, Expectations]) -> Findings:
        """In a validation, the test of each endpoint's frozen rules."""
        if self.discovery is None:
            raise RunError("Only a validation can retest: these rules may have been chosen on this cohort's outcomes.")
        return self.findings or self._keep(retest(self, expected))

    def _keep(self, findings: Findings) -> Findings:
        """The rules' tests take 20 bytes for each cell of the cohort, so only the first to ask gets them."""
        self.findings, self._verdicts = replace(findings, tests=()), findings.verdicts()
        return findings

    @property
    def verdicts(self) -> pd.Series | None:
        """Endpoint and signature → `p_adjusted`, as the engine found it, whatever is done to `findings` afterwards."""
        return None if self._verdicts is None else self._verdicts.copy()

    @property
    def budget(self) -> Budget:
        """How the 5% is divided. `budget.claim_level` is the nominal p that a claim about a chain must reach."""
        claims = 0
        for name, result in self.results.items():
            claims += result.groups is not None and bool((result.groups >= 0).any())
            claims += result.predictions is not None
            claims += result.scores is not None and self.supervised(name)
            steps = self.fit(name).model.steps
            claims += sum(registry().get(step.use, "builder", "algorithm").spec.claims for step in steps)
        if self.task.treatment is not None and (self.task.strata is not None or self.task.covariates is not None):
            claims += 1  # that the treatment's effect differs by one of those, which the search cannot test
        searched_in_vain = False
        if self.discovery is None and self._verdicts is not None:
            searched_in_vain = not (self._verdicts <= ALPHA).any()
        return Budget(self.subgroups, claims, searched_in_vain)

    def rng(self, *labels: str | int) -> np.random.Generator:
        """A generator fixed by the run's seed and the labels."""
        return self.setup.rng(*labels)

    def supervised(self, name: str) -> bool:
        """Whether a chain's result was shaped by the outcomes of `task`, and so cannot be tested on them."""
        return self.discovery is None and self.fit(name).supervised

    def fit(self, name: str) -> Fit:
        """A chain, control or not, fitted on the whole cohort; in a validation, applied to it."""
        return self.fits[name]

    def cut_on_outcome(self) -> list[str]:
        """The columns whose cut-offs must be chosen again in each permutation."""
        return cut_on_outcome(self.task, self.setup)

    @property
    def fit_markers(self) -> Callable[[Task], Markers]:
        """The run's thresholds as a function of a task. It can be sent to workers."""
        setup = self.setup
        return lambda task: fit_markers(task, setup)

    def draws(self, role: str, count: int) -> Iterable[Draw]:
        """From the run's `bootstrap`, `permutation` or `folds` resampler, or one of that name. Always the same."""
        return self.setup.draws(role, self.task, count, self.rng("draws", role))

    def map(
        self, function: Callable[[Shared, Item], Value], shared: Shared, items: Iterable[Item], total: int, label: str
    ) -> list[Value]:
        """`function(shared, item)` for each of `total` items, on the run's workers and under a progress bar."""
        return self.workers.map(function, shared, items, total, label)

    def folds(self, name: str) -> list[Refit]:
        """Cross-validation, on the same folds for every chain. In a validation, one fold that holds everyone out."""
        if self.discovery is not None:
            return [Refit(Draw(np.arange(0), test=np.arange(len(self.task))), Result(), self.fit(name).result)]
        if ("folds", name) not in self._refits:
            main = self.chains[name].control_of or name
            family = [chain for chain in self.chains.values() if main in (chain.name, chain.control_of)]
            draws = list(self.draws("folds", self.config.robustness.folds))
            for chain, refits in zip(family, self.refit(family, draws, "folds"), strict=True):
                self._refits["folds", chain.name] = refits
        return self._refits["folds", name]

    def forward(self, name: str, field: str) -> list[Refit]:
        """Forward folds of the steps that give a Result field: each is placed by a fit on the folds before it.

        Their test statistics are uncorrelated under the null, which those of ordinary folds are not.
        """
        if self.discovery is not None:
            return self.folds(name)
        parts = [draw.test for draw in self.draws("folds", self.config.robustness.folds) if draw.test is not None]
        draws = [Draw(np.sort(np.concatenate(parts[:k])), test=parts[k]) for k in range(1, len(parts))]
        return self._once("forward folds", self._until(name, field), draws)

    def resampled(self, name: str, field: str, role: str = "bootstrap", count: int | None = None) -> list[Refit]:
        """The steps that give a Result field, refitted on bootstraps or permutations. `Spec.draws` may cap them."""
        chain, robustness = self._until(name, field), self.config.robustness
        count = robustness.bootstrap if count is None else count
        if chain.most_draws is not None and "bootstrap" not in robustness.model_fields_set:
            count = min(count, chain.most_draws)
        return self._once(role, chain, list(self.draws(role, count))) if count else []

    def refit(self, chains: Sequence[Chain], draws: Sequence[Draw], label: str) -> list[list[Refit]]:
        """For each chain, its refit on each draw that did not fail."""
        title = f"{chains[0].name}: {label}"
        shared = (self.task, self.setup, [chain.steps for chain in chains], label)
        with blaming_the_chain():
            if len(chains) == 1 and (batched := self._batched(chains[0], draws, title)) is not None:
                return [batched]
            done = self.workers.map(_refit, shared, enumerate(draws), len(draws), title, *self._room(chains))
            failures = [each for each in done if isinstance(each, str)]
            if len(failures) > MOST_FAILED * len(draws):
                raise RunError(f"{title}: {len(failures)} of {len(draws)} draws failed. The first: {failures[0]}")
        if failures:
            self.failed[title] = failures
        kept = [(draw, each) for draw, each in zip(draws, done, strict=True) if not isinstance(each, str)]
        return [[Refit(draw, *each[i]) for draw, each in kept] for i in range(len(chains))]

    def _room(self, chains: Sequence[Chain]) -> tuple[int, bool]:
        """The bytes that a refit of some chains needs, and whether it can be done in a thread."""
        cells = self.task.values.size
        threads = cells >= FEWEST_FOR_THREADS and self.cuts_in_threads()
        threads &= all(plugin_of(step).spec.threads for chain in chains for step in chain.active)
        return cells * (THREAD_CELL_BYTES if threads else CELL_BYTES), threads

    def cuts_in_threads(self) -> bool:
        """Whether the run's thresholders can be called from several threads."""
        return all(plugin.spec.threads for plugin, _, _ in thresholders(self.task, self.setup))

    def _once(self, label: str, chain: Chain, draws: Sequence[Draw]) -> list[Refit]:
        key = (label, chain.name, len(chain.steps), len(draws))
        if key not in self._refits:
            self._refits[key] = self.refit([chain], draws, label)[0]
        return self._refits[key]

    def _until(self, name: str, field: str) -> Chain:
        """The chain up to the last step that gives a field."""
        chain = self.chains[name]
        gave = [i for i, step in enumerate(self.fit(name).model.steps, 1) if field in step.gave]
        return replace(chain, steps=chain.active[: max(gave, default=None)])

    def _batched(self, chain: Chain, draws: Sequence[Draw], title: str) -> list[Refit] | None:
        """An algorithm's own batched form, offered where a builder is all that comes before it."""
        steps = chain.active
        if len(steps) != 2 or plugin_of(steps[0]).kind != "builder" or any(_remarks(self.task, self.setup, draws)):
            return None
        plugin = plugin_of(steps[1])
        if not hasattr(plugin.load(), "run_batch") or any(draw.edit for draw in draws):
            return None
        built = (self.fitter or Fitter(self.task, self.setup)).fit(steps[:1])
        size = int(np.clip(math.ceil(len(draws) / BATCHES), 1, LARGEST_BATCH))
        blocks = [(start, draws[start : start + size]) for start in range(0, len(draws), size)]
        shared = (self.task, self.setup, built, steps[1])
        done = self.workers.map(_batch, shared, blocks, len(blocks), title, *self._room([chain]))
        if any(results is None for results in done):
            return None
        return [Refit(*each) for each in zip(draws, (r for results in done for r in results or ()), strict=True)]


def _batch(shared: tuple[Task, Setup, Fit, Step], block: tuple[int, Sequence[Draw]]) -> list[Result] | None:
    (task, setup, built, step), (start, draws) = shared, block
    plugin = plugin_of(step)
    rng = setup.rng("batch", plugin.name, start)
    arguments = Fitter(task, setup).arguments(plugin, setup.params(plugin, step.params), built, rng)
    results, no_rows = plugin.load().run_batch(*arguments, draws), task.take(np.arange(0))
    return None if results is None else [keyed(result, arguments[0], no_rows, plugin.name) for result in results]


def _remarks(task: Task, setup: Setup, draws: Iterable[Draw]) -> list[bool]:
    """Whether each draw needs its own cut-offs. A bootstrap keeps the cohort's, so that markers can be compared."""
    on_outcome = bool(cut_on_outcome(task, setup))
    return [draw.test is not None or (on_outcome and draw.outcome_rows is not None) for draw in draws]


def _light(result: Result) -> Result:
    return replace(result, graph=None, task=None, state={}, embedding=None, vectors=None)


def _refit(
    shared: tuple[Task, Setup, list[tuple[Step, ...]], str], numbered: tuple[int, Draw]
) -> list[tuple[Result, Result | None]] | str:
    """Each chain's results on one draw, or why it failed."""
    (task, setup, chains, label), (number, draw) = shared, numbered
    training = draw.training(task)
    if _remarks(task, setup, [draw])[0]:
        training = replace(training, markers=None)
    try:
        fitter = Fitter(training, setup, f"{label} {number}", draw)
        fits = [fitter.fit(steps) for steps in chains]
        if draw.test is None:
            return [(_light(fit.result), None) for fit in fits]
        placed = apply_all((fit.model for fit in fits), task.take(draw.test))
        return [(_light(fit.result), _light(each)) for fit, each in zip(fits, placed, strict=True)]
    except InputError as error:
        if draw.test is None:
            return str(error)
        raise InputError(f"On the {len(training)} training samples of one of the {label}: {error}") from None
    except Exception as error:
        if draw.test is None:
            return f"{type(error).__name__}: {error}"
        raise

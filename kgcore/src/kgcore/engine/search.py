"""Testing every family's hypotheses together, on every endpoint."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..contracts.arrays import Floats
from ..contracts.endpoints import Endpoints
from ..contracts.errors import RunError
from ..contracts.evidence import Hypotheses
from ..contracts.markers import Markers
from ..contracts.signature import carriers
from ..contracts.task import Task
from ..plugins.failures import tolerating
from ..plugins.registry import installed, registry
from ..stats import benjamini_hochberg
from .baseline import Baseline
from .checked import check_hypotheses
from .describe import flag
from .findings import SMALL_SIDE, Findings, is_searched, tabulate
from .permutations import Searched, Shuffles, permute, permute_here
from .refinements import agree_unranked, beat_parts, open_members, show_tails
from .scoring import RuleTest
from .significance import ALPHA, Budget, FamilyNull, JointNull, bar_of

if TYPE_CHECKING:
    from .study import Study

RESERVED = ("signature", "endpoint", "z", "p_nominal", "p_least", "p_adjusted", "significant", "bar")
"""The columns that a family cannot set."""


@dataclass(eq=False)
class _Tested:
    """One family on one endpoint."""

    hypotheses: Hypotheses
    table: pd.DataFrame
    test: RuleTest | None
    searched: Searched | None
    null: FamilyNull | None = None


_Families = dict[str, _Tested]


def search(study: Study) -> Findings:
    """Ask each family for its hypotheses, and test them."""
    baseline, budget, endpoints = study.baseline, Budget(study.subgroups), study.endpoints
    families, shuffles = _families(study, baseline), Shuffles.of(study)
    _add_nulls(families, partial(permute, study, shuffles))
    further = _on_further(study, families, shuffles)
    joint = _correct([*families.values(), *(each for _, own in further for each in own.values())], budget)
    return replace(
        _findings(study, endpoints.main, baseline, families),
        null=joint,
        further={name: _findings(study, name, *each) for name, each in zip(endpoints.further, further, strict=True)},
    )


def _families(study: Study, baseline: Baseline) -> _Families:
    names = study.config.output.families
    plugins = installed("family") if names is None else [registry().get(name, "family") for name in names]
    found = {}
    for plugin in sorted(plugins, key=lambda plugin: plugin.spec.order):
        if plugin.outcomes and baseline.outcome.kind not in plugin.outcomes:
            continue
        with tolerating(plugin, study.broken, named=names is not None):
            if (hypotheses := plugin.load().run(study, baseline, study.setup.params(plugin))) is not None:
                tested = _observe(plugin.name, hypotheses, study.task, baseline, plugin.spec.threads)
                if hypotheses.statistics is not None and not plugin.built_in:  # while it can still be left out
                    hypotheses.statistics([baseline.shuffled(study.rng("search", "trial"))])
                found[plugin.name] = tested
    return found


def _observe(name: str, family: Hypotheses, task: Task, baseline: Baseline, threads: bool = False) -> _Tested:
    """A family's rows. The z-scores that count are those of its own statistic, which the permutations repeat."""
    check_hypotheses(family, name)
    table, test = tabulate(family.rules, task, baseline)
    everything = None
    if family.statistics is not None:
        z = np.nan_to_num(np.asarray(family.statistics([baseline]), float)[0])
        if family.listed is not None:
            everything = np.abs(z)
            z = np.clip(family.listed, -everything.max(initial=0), everything.max(initial=0))
        if z.shape != (len(table),):
            raise RunError(f"The family {name} gave {z.size} statistics for {len(table)} rules.")
        table["z"] = z
    if family.tries is not None:
        table["tries"] = family.tries
    table = table.assign(**{key: list(values) for key, values in family.columns.items() if key not in RESERVED})
    table = table.assign(p_adjusted=np.nan, q=np.nan, family=name)
    weight = float(np.clip(family.weight, 1e-6, 1))
    searched = Searched(
        family.statistics or test, table["z"].abs().to_numpy(), everything, weight, threads or not family.statistics
    )
    return _Tested(family, table, test, searched if is_searched(family) else None)


def _add_nulls(families: _Families, permuted: Callable[[list[Searched]], list[tuple[FamilyNull, Floats]]]) -> None:
    """Give each searched family its null, and its rows their false discovery rates."""
    if searched := {name: each.searched for name, each in families.items() if each.searched}:
        for name, (null, q) in zip(searched, permuted(list(searched.values())), strict=True):
            families[name].null, families[name].table["q"] = null, q


def _on_further(study: Study, families: _Families, shuffles: Shuffles) -> list[tuple[Baseline, _Families]]:
    """The main endpoint's families, tested on each further one."""
    if not (names := study.endpoints.further):
        return []
    blind = {name: (_blind(each.hypotheses), _fewest(each.table)) for name, each in families.items()}
    shared = (study.endpoints, study.task.markers, blind, shuffles)
    return study.map(_on_endpoint, shared, names, len(names), "Endpoints")


def _blind(family: Hypotheses) -> Hypotheses:
    """The part of a family that the main outcome did not choose, and that another endpoint may therefore test."""
    if family.statistics is not None:
        return Hypotheses(family.blind, weight=family.weight)
    return replace(family, metrics={}, tables={}, notes=())


def _fewest(table: pd.DataFrame) -> float:
    """The size that a group needs on a further endpoint: the usual one, unless the family itself tested smaller."""
    return float(table[["n", "n_other"]].to_numpy(float).min(initial=SMALL_SIDE))


def _on_endpoint(
    shared: tuple[Endpoints, Markers | None, Mapping[str, tuple[Hypotheses, float]], Shuffles], endpoint: str
) -> tuple[Baseline, _Families]:
    """A further endpoint's tests and their nulls, without what would be too large to keep for hundreds of them."""
    endpoints, markers, blind, shuffles = shared
    task = endpoints.task(endpoint, markers)
    baseline = Baseline.of(task)
    families = {
        name: _observe(name, _large_enough(family, task, fewest), task, baseline)
        for name, (family, fewest) in blind.items()
        if family.rules
    }
    _add_nulls(families, partial(permute_here, baseline, task.samples, shuffles))
    return replace(baseline), {name: replace(each, test=None, searched=None) for name, each in families.items()}


def _large_enough(family: Hypotheses, task: Task, fewest: float) -> Hypotheses:
    if family.planned:
        return family
    groups = carriers(family.rules, task)
    kept = np.flatnonzero(np.minimum((groups == 1).sum(axis=0), (groups == 0).sum(axis=0)) >= fewest).tolist()
    return replace(
        family,
        rules=[family.rules[j] for j in kept],
        tries=None if family.tries is None else family.tries[kept],
        opens=[family.opens[j] for j in kept] if family.opens else (),
        columns={key: [values[j] for j in kept] for key, values in family.columns.items()},
    )


def _correct(families: Sequence[_Tested], budget: Budget) -> JointNull | None:
    """Fill in `p_adjusted` and `bar`, for all families of all endpoints at once."""
    searched = [each for each in families if each.null is not None]
    planned = [each.table for each in families if each.hypotheses.planned and len(each.table)]
    if planned:
        p = np.concatenate([table["p_least"] for table in planned])
        ends = np.cumsum([len(table) for table in planned])[:-1]
        adjusted, rates = np.split(budget.of_planned(p, bool(searched)), ends), np.split(benjamini_hochberg(p), ends)
        for table, own, q in zip(planned, adjusted, rates, strict=True):
            table["p_adjusted"], table["q"] = own, q
            table["bar"] = bar_of(len(p) * budget.planned_factor(bool(searched)))
            flag(table, table["p_least"].isna(), "not evaluable")
    if not searched:
        return None
    null = JointNull([each.null for each in searched if each.null], budget.search_factor(bool(planned)))
    for each, p, bar in zip(searched, null.p(), null.thresholds(), strict=True):
        each.table["p_adjusted"] = np.maximum(p, each.table["p_nominal"].fillna(1))
        unpermuted = np.isnan(bar) and each.hypotheses.listed is None
        each.table["bar"] = bar_of(len(each.table) * null.factor) if unpermuted else bar
    return null


def _findings(study: Study, endpoint: str, baseline: Baseline, families: _Families) -> Findings:
    """One endpoint's corrected families as one table, refined."""
    task, budget = study.task_of(endpoint), Budget(study.subgroups)
    hypotheses = {name: each.hypotheses for name, each in families.items()}
    tables = [each.table for each in families.values() if len(each.table)] or [tabulate([], task, baseline)[0]]
    table = pd.concat(tables, ignore_index=True).assign(endpoint=endpoint)
    rules = [rule for family in hypotheses.values() for rule in family.rules]
    opens = {rule: names for each in hypotheses.values() for rule, names in zip(each.rules, each.opens, strict=False)}
    planned = table["family"].isin([name for name, family in hypotheses.items() if family.planned])
    # A rule that two families search has one verdict, so that both its rows are refined alike.
    table["p_adjusted"] = table["p_adjusted"].groupby([planned, table["signature"]]).transform("min")
    agree_unranked(table, budget)
    if opens and (table["p_adjusted"] <= ALPHA).any():
        open_members(table, rules, opens, budget)
    show_tails(table, rules, task, baseline)
    beat_parts(table, rules, ~planned.to_numpy(), task, baseline, budget)
    table["q"] = table["q"].mask(table["p_adjusted"] < table["q"], table["p_adjusted"])
    bars, tests = table.pop("bar").to_numpy(float), [each.test for each in families.values() if each.test]
    return Findings(table.drop(columns=["p_least", "tries"]), rules, baseline, bars, tests, hypotheses)

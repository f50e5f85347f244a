"""Every built-in plugin passes the suite that third parties get, and the suite catches what it says it does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kgcore
from kgcore import Result, Step
from kgcore.plugins.registry import registry
from kgcore.testing import awkward_cohort, checks, conformance
from kgcore.testing.trial import Trial


def chain(*steps):
    return {"plugins": [], "step": [{"use": step} if isinstance(step, str) else step for step in steps]}


COHORT = awkward_cohort()
OWN = kgcore.fit(Step(use="patient-feature", supervised=False, priors=[]), COHORT).result.graph
ENDS = {"targets": ["G1"], "readouts": ["G3", "G5"]}
EARLIER = pd.DataFrame({"feature": ["G0", "G5"], "z": [6.0, -3.0], "size": [0.8, -0.4], "q": 0.01, "predictive": False})
EARLIER["preserved"] = float("nan")
BRIEF = {"epochs": 3}
SETTINGS = {
    "own-graph": {"task": replace(COHORT, priors={"graph": OWN})},
    "covariates": {
        "task": replace(COHORT, covariates=COHORT.to_frame()[["G0", "STAGE"]].ffill().bfill().reset_index(drop=True))
    },
    "probenet": {"params": ENDS},
    "rank-product": {"params": ENDS},
    "gene-list": chain("prior-network", {"use": "rank-product", **ENDS}, "gene-list"),
    "pareto": chain("patient-feature", "randne", "pareto"),
    "key-genes": {"params": {"models": 2}, **chain("prior-network", "sociodim", "key-genes")},
    "egnf": {"plugin": {"gat": BRIEF, "network-selection": {"draws": 50}}},
    "network-selection": {"params": {"draws": 50}},
    "shrink": {"task": replace(COHORT, earlier=EARLIER), **chain("linear", "shrink")},
    "metacluster": {"params": {"runs": 3}},
    **{name: {"params": BRIEF} for name in ("gcn", "gat", "gatv2", "transe", "distmult", "complex")},
    **{name: {"params": {"walks": 3, "length": 10}} for name in ("deepwalk", "node2vec", "walklets", "metapath2vec")},
}
"""For plugins that need parameters or a place in a chain, or whose defaults take long."""

SECTIONS = [plugin for plugin in registry().plugins if plugin.kind == "section"]
OTHER_SECTIONS = SECTIONS[1:]
"""A run draws every section, so the first one's suite compares the output of them all."""

for plugin in registry().plugins:
    if plugin in OTHER_SECTIONS:
        continue
    # The adapter's plugins are one function around another library's estimators.
    if plugin.package != "kgcore-karateclub" or plugin.name == "karateclub-labelpropagation":
        globals()[f"test_{plugin.name.replace('-', '_')}"] = conformance(plugin.name, **SETTINGS.get(plugin.name, {}))


@pytest.mark.parametrize("check", [checks.light_import, checks.loads])
@pytest.mark.parametrize("section", OTHER_SECTIONS, ids=lambda section: section.name)
def test_the_other_sections_load(section, check):
    check(Trial(section, {}, None, {}))


def scribble(graph, task, params, context):
    graph.weight[:] += 1
    return Result()


class RanksInCompany:
    def run(graph, task, params, context):
        return RanksInCompany.apply({}, task, context)

    def apply(state, task, context):
        return Result(predictions=np.argsort(np.argsort(task.values[:, 0])) + 1.0)


def divide_by_degree(graph, task, params, context):
    with np.errstate(divide="ignore"):
        return Result(scores=(1 / graph.adjacency.sum(axis=1)) * (graph.node_types == "patient"))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("check", "faulty"),
    [
        (checks.same_seed_same_result, lambda g, t, p, c: Result(scores=np.random.default_rng().random(len(g.nodes)))),
        (checks.inputs_untouched, scribble),
        (checks.valid_ids, lambda g, t, p, c: Result(scores={"nobody": 1.0})),
        (checks.isolated_nodes, divide_by_degree),
        (checks.places_each_patient_alone, RanksInCompany),
    ],
)
def test_the_suite_catches(add_plugin, check, faulty):
    add_plugin("faulty", faulty)
    with pytest.raises(AssertionError):
        check(Trial(registry().get("faulty"), {}, None, {}))

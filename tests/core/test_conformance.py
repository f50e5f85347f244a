"""Every installed plugin passes the suite that third parties get, and the suite catches what it says it does."""

from dataclasses import replace

import numpy as np
import pytest

from kgcore import Result
from kgcore.plugins.registry import registry
from kgcore.testing import awkward_cohort, checks, conformance
from kgcore.testing.trial import Trial

COHORT = awkward_cohort()
ENDS = {"targets": ["G0"], "readouts": ["G3", "G5"]}
SETTINGS = {
    "own-graph": {"task": replace(COHORT, priors={"graph": COHORT.priors["network"]})},
    "probenet": {"params": ENDS},
    "rank-product": {"params": ENDS},
    "gene-list": {
        "plugins": [],
        "step": [{"use": "prior-network"}, {"use": "rank-product", **ENDS}, {"use": "gene-list"}],
    },
}
"""For plugins that need parameters or a place in a chain, or whose defaults take long."""

for plugin in registry().plugins:
    globals()[f"test_{plugin.name.replace('-', '_')}"] = conformance(plugin.name, **SETTINGS.get(plugin.name, {}))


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

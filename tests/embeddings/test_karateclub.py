import inspect
import random
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from kgcore import Graph, InputError
from kgcore.plugins.registry import registry

pytestmark = pytest.mark.skipif(
    not (find_spec("karateclub") and find_spec("kgcore_karateclub")),
    reason="needs karateclub and its adapter, which are installed apart: see docs/embeddings.md",
)
SMALL = {"dimensions": 4, "walk_number": 2, "walk_length": 10, "iterations": 2, "sample_number": 4, "pre_iterations": 2}


@pytest.mark.parametrize(
    "plugin", [p for p in registry().plugins if p.package == "kgcore-karateclub"], ids=lambda p: p.name
)
def test_every_estimator_runs_and_repeats(fit, planted, plugin):
    import karateclub

    accepted = inspect.signature(getattr(karateclub, plugin.spec.implementation.partition(":")[2])).parameters
    given = {key: value for key, value in SMALL.items() if key in accepted}
    graph = Graph.union([planted(45)[0], Graph.from_edges(["alone"], "gene", [], [])])
    first, second = (getattr(fit(plugin.name, graph, **given), plugin.spec.gives[0]) for _ in range(2))
    assert set(first.index) >= set(graph.nodes) - {"alone"}
    assert np.isfinite(first.to_numpy(float)).all()
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_vectors_belong_to_their_nodes(fit, planted):
    graph, community = planted(90)
    order = np.random.default_rng(0).permutation(90)
    vectors = fit("karateclub-deepwalk", graph.subgraph(order), dimensions=8).embedding
    assert adjusted_rand_score(community[order], KMeans(3, n_init=5, random_state=0).fit_predict(vectors)) > 0.9


def test_the_global_generator_is_left_alone(fit, planted):
    before = random.getstate()
    fit("karateclub-randne", planted(45)[0], dimensions=4)
    assert random.getstate() == before


def test_bad_arguments_are_explained(fit, planted):
    with pytest.raises(InputError, match=r"unknown key 'dimension'.*dimensions"):
        fit("karateclub-netmf", planted(45)[0], dimension=4)
    with pytest.raises(InputError, match="fewer dimensions than nodes"):
        fit("karateclub-netmf", planted(45)[0], dimensions=400)

"""What holds for every embedding."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from kgcore import Config, Graph, analyse
from kgcore.testing import simulate

ALONE = {"assessors": [], "reporters": []}
ODD_GRAPHS = {
    "empty": Graph.union([]),
    "no edges": Graph.from_edges(list("abc"), "gene", [], []),
    "one loop": Graph.from_edges(list("ab"), "gene", [0], [0]),
    "one edge": Graph.from_edges(list("ab"), "gene", [0], [1]),
    "zero weight": Graph.from_edges(list("abc"), "gene", [0, 1], [1, 2], [1, 0]),
    "star": Graph.from_edges(range(450), "gene", np.zeros(448), np.arange(1, 449)),
    "many pairs": Graph.from_edges(range(450), "gene", np.arange(0, 450, 2), np.arange(1, 450, 2)),
    "only loops": Graph.from_edges(range(450), "gene", np.arange(450), np.arange(450)),
    "mixed": Graph.from_edges(
        list("abcdefg"),
        list("xxyyxzz"),
        [0, 0, 1, 2, 2, 4],
        [1, 1, 2, 2, 3, 5],
        [1e-60, 2, 1e60, 3, -1, 1],
        list("rrsstt"),
    ),
}


def quick(method):
    return {"epochs": 2} if method in ("transe", "distmult", "complex") else {}


def recovered(vectors, truth):
    return adjusted_rand_score(truth, KMeans(3, n_init=5, random_state=0).fit_predict(vectors))


def test_recovers_planted_patient_groups(method):
    task, group = simulate(150, 90, 0, outcome=None), np.arange(150) % 3
    task = replace(task, values=task.values + 1.2 * (group[:, None] == np.arange(90) % 3))
    steps = [{"use": "patient-feature"}, {"use": method}]
    vectors = analyse(task, Config(step=steps, output=ALONE)).tables[f"{method}.vectors"]
    assert recovered(vectors.filter(like="dim"), group) > 0.9


def test_recovers_planted_communities(method, fit, planted):
    if method == "glee":
        pytest.skip("GLEE keeps the eigenvectors that set neighbours apart, so it shows communities only if bipartite")
    graph, community = planted(450)
    assert recovered(fit(method, graph).embedding, community) > 0.9


def test_finds_communities_that_only_the_weights_show(method, fit):
    source, target = np.triu_indices(90, 1)
    source, target = source[(source + target) % 2 == 1], target[(source + target) % 2 == 1]
    graph = Graph.from_edges(range(90), "gene", source, target, np.where((source - target) % 3, 0.02, 1))
    assert recovered(fit(method, graph).embedding[::2], np.arange(0, 90, 2) % 3) > 0.9


@pytest.mark.parametrize("name", ODD_GRAPHS)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_graph_gives_the_same_finite_vectors_twice(method, fit, name):
    graph = ODD_GRAPHS[name]
    first, second = (fit(method, graph, dimensions=5, **quick(method)).embedding for _ in range(2))
    assert first.shape == (len(graph.nodes), 5)
    assert list(first.index) == list(graph.nodes)
    assert np.isfinite(first.to_numpy()).all()
    assert not first.to_numpy()[abs(graph.adjacency).sum(axis=1) == 0].any()
    assert first.equals(second)


def test_order_and_scale_do_not_matter(method, fit, planted):
    graph, rng = planted(450)[0], np.random.default_rng(1)
    shuffled = graph.subgraph(rng.permutation(450)).take_edges(rng.permutation(len(graph.weight)))
    shuffled = replace(shuffled, source=shuffled.target, target=shuffled.source, weight=shuffled.weight * 1024)
    first, second = (fit(method, each, **quick(method)).embedding for each in (graph, shuffled))
    assert first.equals(second.loc[first.index])


def test_one_dimension(method, fit, planted):
    assert fit(method, planted(30)[0], dimensions=1, **quick(method)).embedding.shape == (30, 1)


def test_a_large_graph_is_never_dense(method, fit):
    size, rng = 12_000, np.random.default_rng(0)
    graph = Graph.from_edges(range(size), "gene", *rng.integers(size, size=(2, 2 * size)))
    given = {"walks": 1} if "walk" in method or "2vec" in method else quick(method)
    fit(method, ODD_GRAPHS["one edge"], **given)
    tracemalloc.start()
    fit(method, graph, dimensions=4, **given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size**2  # less than a byte for each pair of nodes


def test_negative_weights_are_noted(fit):
    assert "Negative" in fit("sociodim", ODD_GRAPHS["mixed"]).notes[0]

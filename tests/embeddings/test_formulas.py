"""Each method against its definition, worked out another way."""

from dataclasses import replace

import networkx
import numpy as np
import pytest

from kgcore import Graph, InputError
from kgcore_embeddings import metapath2vec, nodesketch, proximity
from kgcore_embeddings.walks import Walks, rounds


@pytest.fixture
def weighted(planted):
    def weighted(size):
        graph = planted(size)[0]
        weight = np.random.default_rng(0).lognormal(size=len(graph.weight))
        return replace(graph, weight=weight / weight.mean())

    return weighted


def nearest_of_rank(matrix, rank):
    values, vectors = np.linalg.eigh(matrix)
    return vectors[:, -rank:] * values[-rank:] @ vectors[:, -rank:].T


@pytest.mark.parametrize("size", [60, 450])
@pytest.mark.parametrize(
    ("name", "given", "definition"),
    [
        ("sociodim", {}, lambda graph: networkx.modularity_matrix(graph, weight="weight")),
        ("glee", {}, lambda graph: networkx.normalized_laplacian_matrix(graph) - np.eye(len(graph))),
        ("glee", {"normalised": False}, lambda graph: networkx.laplacian_matrix(graph).toarray()),
    ],
)
def test_spectral_methods_match_networkx(fit, weighted, size, name, given, definition):
    graph = weighted(size)
    vectors = fit(name, graph, dimensions=6, **given).embedding.to_numpy()
    expected = nearest_of_rank(definition(graph.to_networkx()), 6)
    assert np.linalg.norm(vectors @ vectors.T - expected) < 0.01 * np.linalg.norm(expected)


@pytest.mark.parametrize("dense_nodes", [0, 1000])
def test_proximity_is_the_netmf_matrix(weighted, monkeypatch, dense_nodes):
    monkeypatch.setattr(proximity, "DENSE_NODES", dense_nodes)
    monkeypatch.setattr(proximity, "BLOCK_CELLS", 1000)
    graph = weighted(60)
    adjacency = graph.adjacency.toarray()
    inverse = np.diag(1 / adjacency.sum(axis=1))
    powers = sum(np.linalg.matrix_power(inverse @ adjacency, power) for power in (1, 2, 3))
    expected = np.log(np.maximum(adjacency.sum() / (1.5 * 3) * powers @ inverse, 1))
    found = proximity.log_proximity(graph, proximity.Proximity(order=3, negatives=1.5))
    np.testing.assert_allclose(found @ np.eye(60), expected, atol=1e-5)
    if not dense_nodes:
        kept = proximity.log_proximity(graph, proximity.Proximity(order=3, negatives=1.5, neighbours=3)).toarray()
        np.testing.assert_allclose(kept, expected * (expected >= np.sort(expected)[:, [-3]]), atol=1e-5)


def test_randne_with_every_dimension_keeps_the_geometry_of_the_powers(fit, weighted):
    graph = weighted(30)
    step = graph.adjacency.toarray() / graph.adjacency.sum(axis=1)[:, None]
    mixed = np.eye(30) + 2 * step + 3 * step @ step
    vectors = fit("randne", graph, dimensions=30, weights=[1, 2, 3]).embedding.to_numpy()
    np.testing.assert_allclose(vectors @ vectors.T, mixed @ mixed.T, atol=1e-4)


def test_boostne_is_non_negative(fit, weighted):
    vectors = fit("boostne", weighted(60)).embedding.to_numpy()
    assert vectors.min() >= 0
    assert vectors.any(axis=0).all()


@pytest.mark.parametrize("order", [2, 3])
def test_sketches_draw_nodes_in_proportion_to_their_mass(weighted, order):
    graph = weighted(15)
    adjacency = graph.adjacency.toarray()
    mass = adjacency + np.eye(15)
    if order == 3:
        mass = mass + 0.7 * adjacency @ (mass / mass.sum(axis=1, keepdims=True))
    params = nodesketch.Params(length=20_000, order=order, decay=0.7)
    drawn = nodesketch.sketches(graph, params, np.random.default_rng(0))
    shares = np.array([np.bincount(row, minlength=15) for row in drawn]) / 20_000
    np.testing.assert_allclose(shares, mass / mass.sum(axis=1, keepdims=True), atol=0.015)


def test_nodesketch_dot_products_are_hamming_similarities(fit, weighted):
    graph = weighted(15)
    drawn = nodesketch.sketches(graph, nodesketch.Params(), np.random.default_rng(0))
    vectors = fit("nodesketch", graph).embedding.to_numpy()
    np.testing.assert_allclose(vectors @ vectors.T, (drawn[:, None] == drawn).mean(axis=2), atol=1e-4)


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (4, 0.25), (2, 3)])
def test_steps_follow_node2vec_probabilities(planted, p, q):
    graph = planted(12, inside=2, outside=3)[0]
    graph = replace(graph, weight=np.random.default_rng(0).lognormal(size=len(graph.weight)))
    adjacency = graph.adjacency.toarray()
    (walks,) = rounds(graph.adjacency, np.arange(12), Walks(walks=1, length=20_000), np.random.default_rng(0), p, q)
    counts = np.zeros((12, 12, 12))
    np.add.at(counts, (walks[:, :-2], walks[:, 1:-1], walks[:, 2:]), 1)
    bias = np.where(np.eye(12, dtype=bool), 1 / p, np.where(adjacency > 0, 1, 1 / q))
    chance = bias[:, None, :] * adjacency
    expected = counts.sum(axis=2, keepdims=True) * chance / chance.sum(axis=2, keepdims=True)
    assert not counts[expected == 0].any()
    assert (np.abs(counts - expected) < 5 * np.sqrt(expected + 1)).all()


TYPED = Graph.from_edges(
    ["o", "p1", "p2", "p3", "m1", "m2", "g"],
    ["outcome", "patient", "patient", "patient", "marker", "marker", "gene"],
    [1, 2, 1, 2, 2, 3, 4],
    [0, 0, 4, 4, 5, 5, 6],
)


def test_walks_follow_the_metapath_and_stop_at_dead_ends(fit):
    walks = np.vstack(list(metapath2vec.typed_rounds(TYPED, metapath2vec.Params(), np.random.default_rng(0))))
    assert (walks == -1).any()
    for walk in (walk[walk >= 0] for walk in walks):
        assert "".join(kind[0] for kind in TYPED.node_types[walk]) in "opmp" * 12
        assert TYPED.adjacency.toarray()[walk[:-1], walk[1:]].all()
    assert list(fit("metapath2vec", TYPED).embedding.any(axis=1)) == [True] * 6 + [False]


def test_a_metapath_that_cannot_be_walked_is_refused(fit):
    with pytest.raises(InputError, match=r"from patient to gene.*types are: gene, marker"):
        fit("metapath2vec", TYPED, metapath=["patient", "gene", "patient"])
    with pytest.raises(InputError, match="must end where it starts"):
        fit("metapath2vec", TYPED, metapath=["patient", "marker"])

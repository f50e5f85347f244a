"""A graph that holds its patients' edges as a matrix must behave as the list of those edges does."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from kgcore import Config, Graph, analyse, fit
from kgcore.app.store.state import load_state, save_state
from kgcore.engine.workers import Workers
from kgcore.stats import personalised_pagerank
from kgcore.testing import simulate
from kgcore_community import louvain
from kgcore_community.dense import DenseLevel
from kgcore_community.modularity import Level
from kgcore_community.partition import Network


def blocked(seed, rows=30, columns=20, others=5):
    """A graph with a block, an empty row and column, and weighted edges beside it; and its adjacency, made by hand."""
    rng, size = np.random.default_rng(seed), rows + columns + others
    block = rng.random((rows, columns)) < 0.5
    block[0] = block[:, 0] = False
    source, target, weight = (
        rng.integers(1, rows + columns, 25),
        size - 1 - rng.integers(others, size=25),
        rng.random(25),
    )
    types = np.repeat(["patient", "marker", "gene"], [rows, columns, others])
    graph = Graph.from_edges([f"n{i}" for i in range(size)], types, source, target, weight).with_block(block)
    matrix = np.zeros((size, size))
    matrix[:rows, rows : rows + columns] = block
    np.add.at(matrix, (source, target), weight)
    return graph, matrix + matrix.T


@pytest.mark.parametrize("seed", range(3))
def test_a_block_is_its_edges_wherever_the_graph_goes(seed, tmp_path):
    graph, matrix = blocked(seed)
    values = np.random.default_rng(seed).normal(size=(len(matrix), 3))
    save_state(graph, tmp_path)
    for each in (pickle.loads(pickle.dumps(blocked(seed)[0])), graph, replace(graph), load_state(tmp_path)):
        assert each.times(values) == pytest.approx(matrix @ values)
        assert each.edge_count == len(each.source) == len(each.weight) == len(each.edge_type)
        assert each.adjacency.toarray() == pytest.approx(matrix) and not each.joins("patient")
    assert replace(graph, weight=2 * graph.weight).times(values) == pytest.approx(2 * matrix @ values)


@pytest.mark.parametrize(("rows", "columns", "tolerance"), [(30, 20, 1e-8), (700, 1500, 1e-5)])
def test_pagerank_on_a_block_solves_the_walk_of_a_bootstrap(rows, columns, tolerance):
    (graph, matrix), rng = blocked(0, rows, columns), np.random.default_rng(1)
    seeds, copies = rng.normal(size=len(matrix)), np.ones(len(matrix))
    copies[:rows] = rng.poisson(1, rows)
    found = personalised_pagerank(
        graph.beside_block().adjacency, seeds[:, None], 0.85, copies[:, None], block=graph.block
    )
    node = np.repeat(np.arange(len(matrix)), copies.astype(int))
    node = node[matrix[node][:, node].any(axis=0)]
    drawn = matrix[node][:, node]
    exact = np.linalg.solve(np.eye(len(node)) - 0.85 * drawn / drawn.sum(axis=0), 0.15 * seeds[node])
    assert found[node, 0] == pytest.approx(exact, abs=tolerance * np.abs(exact).max())


@pytest.mark.parametrize("seed", range(3))
def test_a_dense_level_collapses_as_a_sparse_one(seed):
    graph, rng = blocked(seed)[0], np.random.default_rng(seed)
    copies = rng.poisson(1.5, len(graph.nodes)).astype(float)
    kept = rng.permutation(np.flatnonzero(copies))
    dense, plain = DenseLevel.of_graph(graph).among(kept, copies), Level.of(graph.adjacency).among(kept, copies)
    label = np.arange(len(kept)) % 4
    assert dense.degree == pytest.approx(plain.degree, rel=1e-5)
    assert dense.collapse(label).adjacency.toarray() == pytest.approx(
        plain.collapse(label).adjacency.toarray(), rel=1e-5
    )
    order, scale = np.arange(len(kept)), 1 / plain.degree.sum()
    assert plain.modularity(dense.move(label, order, scale)) > plain.modularity(label)


@pytest.mark.parametrize(("patients", "genes", "shift"), [(160, 4000, 0.6), (2000, 100, 1.5)])
def test_louvain_finds_planted_groups_in_wide_and_in_tall_cohorts(patients, genes, shift):
    task, truth = simulate(patients, genes, 0), np.arange(patients) % 4
    task.values[:] += shift * (truth[:, None] == np.arange(genes) % 4)
    result = fit(["patient-feature", "louvain"], task).result
    assert isinstance(Network.of(result.graph, louvain.Params(), dense=True).level, DenseLevel)
    assert adjusted_rand_score(truth, result.groups) > 0.9


def test_threads_give_what_one_core_gives():
    task = simulate(210, 1000, 20, effect=lambda values: values[:, 0])
    config = Config(robustness={"permutations": 120, "bootstrap": 8}, output={"reporters": []})
    alone, threaded = (analyse(task, config, Workers(jobs)) for jobs in (1, 3))
    assert alone.tables.keys() == threaded.tables.keys()
    for name, table in alone.tables.items():
        pd.testing.assert_frame_equal(table, threaded.tables[name], check_exact=True)

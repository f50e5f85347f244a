from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage, to_tree
from scipy.stats import hypergeom

from kgcore import Config, InputError, Label, Step, analyse
from kgcore.engine.chain import Fitter
from kgcore.engine.setup import Setup
from kgcore.testing import simulate
from kgcore_graphs import expression_clusters
from kgcore_graphs.median_tree import median_tree


def build(task, **params):
    return Fitter(task, Setup()).fit([Step(use="expression-clusters", **params)])


def members(tree, values):
    return [np.flatnonzero((low < values) & (values <= high)) for low, high in zip(tree.low, tree.high, strict=True)]


@pytest.mark.parametrize("seed", range(5))
def test_intervals_are_the_clusters_of_the_samples_own_tree(seed):
    values = np.random.default_rng(seed).lognormal(size=40)
    merges = linkage(values[:, None], "median")
    root, nodes = to_tree(merges, rd=True)
    clusters = [set(node.pre_order()) for node in nodes]
    tree = median_tree(values)
    found = members(tree, values)
    assert sorted(map(tuple, found)) == sorted(tuple(sorted(node.pre_order())) for node in nodes if node is not root)
    assert tree.median == pytest.approx([np.median(values[rows]) for rows in found])
    assert tree.size.tolist() == [len(rows) for rows in found]
    assert tree.depth.tolist() == [sum(set(rows) < other for other in clusters) for rows in found]
    cut = fcluster(merges, 6, "maxclust")
    expected = sorted(tuple(np.flatnonzero(cut == k)) for k in range(1, 7))
    assert sorted(map(tuple, members(median_tree(values, 6), values))) == expected


def test_equal_values_stay_together():
    tree = median_tree(np.array([0, 0, 0, 1, 1, 5.0]), cut=8)
    assert tree.size.tolist() == [3, 2, 1]
    assert tree.high.tolist() == [0.5, 3, np.inf]


@pytest.mark.parametrize("block", [50, 4_000_000])
def test_edges_count_the_samples_that_clusters_of_different_genes_share(block, monkeypatch):
    monkeypatch.setattr(expression_clusters, "BLOCK_CELLS", block)
    graph = build(simulate(60, 6, 2), share=0.3, min_size=1, min_shared=2).result.graph
    clusters = graph.of_type("cluster")
    assert len(clusters) == 6 * round(0.3 * 118)
    held = graph.membership.toarray()[:, clusters].astype(int)
    gene = np.array([name.split()[0] for name in graph.nodes[clusters]])
    shared = held.T @ held
    expected = shared * (shared >= 2) * (gene[:, None] != gene)
    assert expected.any() and np.array_equal(graph.adjacency[clusters][:, clusters].toarray(), expected)
    assert np.abs(graph.features[clusters, 0]).min() > 0.5  # the middle of a gene's range is not extreme


def test_by_default_an_overlap_must_be_beyond_chance():
    task = simulate(70, 8, 0)
    task.values[:, :4] += task.values[:, 4:]
    graph = build(task, cut=5).result.graph
    held = graph.membership.toarray()[:, :40].astype(int)
    size, shared, gene = held.sum(axis=0), held.T @ held, np.arange(40) // 5
    expected = (hypergeom.sf(shared - 1, 70, size[:, None], size) <= 0.001) & (gene[:, None] != gene)
    assert expected.any() and np.array_equal(graph.adjacency[:40, :40].toarray() > 0, expected)


def test_a_new_sample_joins_the_clusters_of_its_nearest_training_value():
    task, new = simulate(50, 4, 0), simulate(9, 4, 0, seed=1)
    new.values[0, 0], new.values[1, 1] = np.nan, 99
    fit = build(task, cut=5)
    trained, placed = fit.result.graph.membership.toarray(), fit.model.apply(new).graph.membership.toarray()
    assert placed.sum(axis=1).tolist() == [3] + [4] * 8
    for row, gene in np.argwhere(~np.isnan(new.values)):
        nearest = np.abs(task.values[:, gene] - new.values[row, gene]).argmin()
        assert np.array_equal(placed[row, 5 * gene : 5 * gene + 5], trained[nearest, 5 * gene : 5 * gene + 5])


def test_classes_have_networks_of_their_own_and_place_nobody():
    task = simulate(80, 8, 0, outcome="label", events=0.5)
    task.values[:, :4] += 2 * task.values[:, 4:]
    fit = build(task, by_class=True, share=0.4)
    graph = fit.result.graph
    shares = graph.take_edges(graph.edge_type == graph.edge_types.index("shares"))
    positive = np.char.endswith(graph.nodes, "(positive)")
    assert len(shares.source) and np.array_equal(positive[shares.source], positive[shares.target])
    assert graph.membership is None and fit.model.apply(task).graph is None and fit.supervised
    assert not build(task).supervised


def test_paired_ratios_rescale_each_class_to_between_one_and_two():
    task = simulate(7, 1, 0, outcome="label")
    patients, positive = np.array(list("aabbccd")), np.array([0, 1, 0, 1, 1, 0, 1], bool)
    task = replace(task, values=np.array([[0.0, 10, 1, 30, 20, 2, 99]]).T, patients=patients, outcome=Label(positive))
    assert expression_clusters._paired_ratios(task, positive)[:, 0] == pytest.approx([1, 2 / 1.5, 1.5 / 2])


def test_constant_and_unmeasured_genes_have_no_clusters():
    task = simulate(30, 3, 0)
    task.values[:, 0], task.values[:, 1] = 1, np.nan
    graph = build(task).result.graph
    assert {name.split()[0] for name in graph.nodes[graph.of_type("cluster")]} == {"G2"}


@pytest.mark.parametrize(
    ("task", "params", "message"),
    [
        (simulate(20, 0, 3), {}, "numeric columns"),
        (simulate(20), {"by_class": True}, "two-class"),
        (simulate(20), {"paired": True}, "by_class = true"),
        (simulate(20, outcome="label"), {"by_class": True, "paired": True}, r"\[cohort\] patient"),
        (simulate(60, 30), {"share": 1, "min_shared": 1}, "Raise min_shared"),
    ],
)
def test_bad_input(task, params, message, monkeypatch):
    monkeypatch.setattr(expression_clusters, "MOST_EDGES", 10_000)
    with pytest.raises(InputError, match=message):
        build(task, **params)


def test_the_network_is_written_as_graphml(tmp_path):
    task = simulate(60, 5, 0, outcome="label")
    task.values[:, 0] = task.values[:, 1]
    step = Step(use="expression-clusters", id="net", by_class=True, share=0.3)
    analyse(task, Config(step=[step], output={"graphml": True, "assessors": [], "reporters": []})).save(
        tmp_path / "run"
    )
    read = nx.read_graphml(tmp_path / "run" / "graphs" / "net.net.graphml")
    graph = build(task, by_class=True, share=0.3).result.graph
    assert dict(read.nodes(data="type")) == dict(zip(graph.nodes, graph.node_types, strict=True))
    assert np.array_equal(nx.to_numpy_array(read, graph.nodes.tolist()), graph.adjacency.toarray())
    assert {kind for *_, kind in read.edges(data="type")} == {"shares", "cluster_of", "class"}

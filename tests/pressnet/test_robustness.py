from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from kgcore import Config, Graph, Result, Settings, Spec, analyse, register
from kgcore.stats import adjusted_rand
from kgcore.testing import simulate
from kgcore_robustness import cross_validation, edge_bootstrap, edge_permutation, node_bootstrap, permutation

OUTPUT = {"assessors": ["stability"], "reporters": []}


def run(task, plugin="pagerank", shuffles=None, **robustness):
    tables = {"stability": {"permutations": shuffles}}
    return analyse(task, Config(plugins=[plugin], plugin=tables, robustness={"folds": 2, **robustness}, output=OUTPUT))


def draws(resampler, task, count=3):
    return list(resampler.run(task, count, Settings(), np.random.default_rng(0)))


def edited(resampler):
    rng = np.random.default_rng(0)
    types = ["patient"] * 20 + ["marker"] * 10 + ["outcome"] * 2
    target = np.append(rng.integers(20, 30, 80), rng.integers(30, 32, 20))
    graph = Graph.from_edges(
        range(32), types, np.arange(100) % 20, target, 1.0, np.where(target < 30, "has", "outcome")
    )
    return graph, draws(resampler, simulate(20))[0].edit(graph, rng)


def test_edge_and_node_draws_keep_what_they_should():
    graph, drawn = edited(edge_bootstrap)
    assert drawn.weight.sum() == 100 > len(drawn.weight)
    graph, drawn = edited(edge_permutation)
    assert (drawn.adjacency.sum(axis=0) == graph.adjacency.sum(axis=0)).all() and (drawn.target != graph.target).any()
    assert (drawn.node_types[drawn.target] == graph.node_types[graph.target]).all()
    graph, drawn = edited(node_bootstrap)
    assert len(drawn.of_type("marker")) < 10 and (drawn.node_types != "marker").sum() == 22


def test_outcomes_are_shuffled_within_strata_and_panels():
    task = replace(simulate(60), strata=np.tile(["a", "b"], 30), panel=np.tile(["x", "y", "z"], 20))
    for draw in draws(permutation, task):
        assert sorted(draw.outcome_rows) == list(range(60)) != list(draw.outcome_rows)
        assert (draw.outcome_rows % 6 == np.arange(60) % 6).all()


def test_each_fold_has_its_share_of_a_small_stratum():
    task = replace(simulate(100), strata=np.where(np.arange(100) < 15, "small", "large"))
    assert all(2 <= (draw.test < 15).sum() <= 4 for draw in draws(cross_validation, task, 5))


@pytest.mark.parametrize("seed", range(3))
def test_adjusted_rand_is_scikit_learns(seed):
    first, second = np.random.default_rng(seed).integers(4, size=(2, 30))
    assert adjusted_rand(pd.crosstab(first, second).to_numpy()) == pytest.approx(adjusted_rand_score(first, second))


def test_a_planted_pathway_is_found_among_others():
    sets = Graph.from_edges(
        [*(f"G{j}" for j in range(30)), *(f"SET{k}" for k in range(6))],
        ["gene"] * 30 + ["pathway"] * 6,
        range(30),
        30 + np.arange(30) // 5,
    )
    task = replace(simulate(300, 30, 0, effect=lambda x: 0.3 * x[:, :5].sum(axis=1)), priors={"sets": sets})
    pathways = run(task).tables["nodes"].query("type == 'pathway'").set_index("node")
    assert pathways.index[pathways["pagerank_p_adjusted"] <= 0.05].tolist() == ["SET0"]
    assert pathways.loc["SET0", "pagerank_stable"] and pathways.loc["SET0", "pagerank_score"] < 0


def test_node_p_values_hold_on_noise():
    tables = [run(simulate(50, seed=seed), bootstrap=19).tables["nodes"] for seed in range(40)]
    assert sum((table["pagerank_p_adjusted"] <= 0.05).any() for table in tables) <= 5  # P(more than 5 of 40) is 1.4%
    assert sum(table["pagerank_stable"].any() for table in tables) <= 5
    assert pd.concat(tables)["pagerank_p"].mean() == pytest.approx(0.525, abs=0.05)


def test_shuffles_go_on_only_for_a_node_that_needs_them():
    """The table holds only noise, so a node of the user's graph has a tenth of the 5%."""

    def nodes(effect):
        whole = simulate(400, 1, 4, effect=lambda x: effect * x[:, 1])
        patient, gene = np.nonzero(whole.values[:, 1:])
        graph = Graph.from_edges([*whole.samples, *"ABCD"], ["patient"] * 400 + ["gene"] * 4, patient, 400 + gene)
        task = replace(whole.select(["G0"]), priors={"graph": graph})
        config = Config(plugins=["pagerank"], output={**OUTPUT, "assessors": ["search", "stability"]})
        return analyse(task, config).tables["nodes"].set_index("node").loc[[*"ABCD"]]

    signal, noise = nodes(2), nodes(0)
    assert signal.loc["A", "pagerank_p"] == pytest.approx(1 / 401)  # two claims
    assert signal.loc["A", "pagerank_p_adjusted"] <= 0.05 and signal.loc["A", "pagerank_stable"]
    assert (51 * noise["pagerank_p"]).tolist() == pytest.approx((51 * noise["pagerank_p"]).round().tolist())


def test_too_few_shuffles_are_pointed_out():
    notes = run(simulate(200, 4, 0, effect=lambda x: 2 * x[:, 0]), shuffles=9, bootstrap=2).info["notes"]
    assert any("9 shuffles are too few" in note and "permutations = 40" in note for note in notes)


@pytest.mark.parametrize("resampler", ["node-bootstrap", "edge-bootstrap"])
def test_a_strong_marker_survives_every_kind_of_draw(resampler):
    task = simulate(200, 4, 0, effect=lambda x: 2 * x[:, 0])
    nodes = run(task, shuffles=19, bootstrap=19, resampler=resampler, permuter="edge-permutation").tables["nodes"]
    strong = nodes[nodes["node"].str.startswith("G0")]
    assert (strong["pagerank_p"] == 0.05).all()
    assert (strong["pagerank_score_mean"].abs() > 2 * strong["pagerank_score_sd"]).all()


def test_groups_of_noise_are_called_unstable():
    done = run(simulate(100, 30), "louvain", bootstrap=10)
    assert done.info["metrics"]["louvain"]["stability"] < 0.3
    assert done.info["metrics"]["louvain"]["stable_groups"] == []


def test_selection_frequency_of_any_plugin():
    def best_two(graph, task, params, context):
        assert len(set(task.patients)) == len(task)
        return Result(selected=tuple(task.names[np.argsort(-np.abs(task.outcome.residuals() @ task.values))[:2]]))

    register(Spec("best-two", "Two features", best_two, needs=("outcome",), gives=("selected",)), "algorithm")
    table = run(simulate(effect=lambda x: 2 * x[:, 3]), "best-two").tables["best-two.selection"]
    assert table.iloc[0].tolist() == ["G3", 1.0, True]
    assert table["frequency"].sum() == pytest.approx(2)

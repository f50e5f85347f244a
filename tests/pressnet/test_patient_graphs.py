from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from kgcore import Column, Config, Graph, InputError, Survival, analyse, apply_run
from kgcore.stats import concordance, kaplan_meier
from kgcore.testing import conformance, simulate

QUIET = {"assessors": [], "reporters": [], "graphml": True}


def built(task, **graph):
    return analyse(task, Config(plugins=["louvain"], graph=graph, output=QUIET)).graphs["louvain.patient-feature"]


def weights(graph, node):
    """Of a node's edges to the patients, in the task's order."""
    return graph.adjacency[[graph.index.get_loc(node)]].toarray()[0, graph.of_type("patient")]


def test_patients_are_joined_to_what_they_have_and_not_to_what_is_missing():
    task = simulate(40, 1, 1)
    task.values[:5] = np.nan
    graph = built(task, supervised=False)
    low, high, mutated = graph.nodes[graph.of_type("marker")]
    assert (weights(graph, high) == (task.values[:, 0] > np.nanmedian(task.values[:, 0]))).all()
    assert (weights(graph, low) + weights(graph, high) == (np.arange(40) >= 5)).all()
    assert (weights(graph, mutated) == (task.values[:, 1] == 1)).all()
    assert not len(graph.of_type("outcome"))
    assert (weights(built(task, wild_type=True), "NOT M0_mut") == (task.values[:, 1] == 0)).all()


def test_neutral_copy_number_has_no_node():
    column = Column("MYC_cna", "categorical", "cna", gene="MYC", levels=("loss", "neutral", "gain"))
    graph = built(simulate(30).with_features(np.arange(30.0)[:, None] % 3, [column]))
    assert graph.nodes[graph.of_type("marker")].tolist() == ["MYC_cna = loss", "MYC_cna = gain"]


def test_good_and_bad_outcomes():
    task, labelled = simulate(), simulate(outcome="label")
    graph = built(task)
    signed = weights(graph, "outcome:bad") - weights(graph, "outcome:good")
    assert np.corrcoef(signed, task.outcome.residuals())[0, 1] == pytest.approx(1)
    assert (weights(built(task, outcome_edges="status"), "outcome:bad") == task.outcome.event).all()
    assert (weights(built(labelled), "outcome:good") == labelled.outcome.event).all()


@pytest.mark.parametrize("seed", range(3))
def test_duration_nodes_share_out_censored_patients_as_kaplan_meier_does(seed):
    task = simulate(200, events=0.6, seed=seed)
    graph = built(task, fast_progressor=3, long_survivor=12, duration_quantiles=4)
    fast, middle, long = (
        weights(graph, f"outcome:{name}") for name in ("bad:fast progressor", "intermediate", "good:long survivor")
    )
    assert fast + middle + long == pytest.approx(1)
    assert [1 - fast.mean(), long.mean()] == pytest.approx(kaplan_meier(task.outcome).at([3, 12]))
    assert weights(graph, "outcome:bad:duration 1").mean() == pytest.approx(0.25, abs=0.02)


def test_bad_duration_settings():
    with pytest.raises(InputError, match="earlier time"):
        built(simulate(), fast_progressor=9, long_survivor=3)
    with pytest.raises(InputError, match="need a survival outcome"):
        built(simulate(outcome="label"), duration_quantiles=3)


def test_prior_knowledge_hangs_from_altered_and_high_markers():
    nodes, types = ["G0", "M0", "FAR", "SET", "OTHER"], ["gene"] * 3 + ["pathway"] * 2
    prior = Graph.from_edges(nodes, types, [0, 1, 2, 0, 0], [3, 3, 4, 1, 2])
    task = replace(simulate(), priors={"sets": prior})
    graph = built(task).to_networkx()
    (high,) = (node for node in graph if node.startswith("G0 >"))
    assert set(graph["G0"]) == {high, "M0", "SET"}
    assert set(graph["M0"]) == {"M0_mut", "G0", "SET"}
    assert not {"FAR", "OTHER", "G1"} & set(graph)
    assert "FAR" in built(task, neighbours=True).index
    with pytest.raises(InputError, match="sets"):
        built(task, priors=["set"])


def own(task, outcome_type="outcome", patient_type="patient"):
    """The task's mutations and outcomes as a user would draw them, and a table of outcomes alone."""
    graph = nx.Graph()
    graph.add_nodes_from(task.samples.tolist(), type=patient_type)
    graph.add_nodes_from(["dead", "alive", "early"], type=outcome_type)
    graph.add_edges_from((task.samples[i], f"F{j}") for i, j in np.argwhere(task.values == 1))
    graph.add_edges_from(zip(task.samples, np.where(task.outcome.event, "dead", "alive"), strict=True))
    graph.add_edges_from((each, "early") for each in task.samples[task.outcome.event & (task.outcome.time < 4)])
    return replace(task.with_features(task.values[:, :0], ()), priors={"graph": Graph.from_networkx(graph)})


def run_own(task, assessors=(), **graph):
    output = {**QUIET, "assessors": list(assessors)}
    return analyse(
        task, Config(plugins=["pagerank", "louvain"], graph={"builder": "own-graph", **graph}, output=output)
    )


@pytest.mark.parametrize("types", [("outcome", "patient"), ("gene", "gene")])
def test_own_outcome_nodes_do_not_leak_into_held_out_risks(types):
    task = own(simulate(300, 0, 8), *types)
    run = run_own(task)
    assert not {"dead", "alive", "early"} & set(run.tables["nodes"]["node"])
    assert concordance(task.outcome, run.tables["patients"]["pagerank_risk"].to_numpy()) < 0.56


def test_own_graph_finds_its_signal_and_places_new_patients():
    whole = own(simulate(500, 0, 8, effect=lambda x: 1.5 * x[:, 0]))
    first, second = whole.take(np.arange(300)), whole.take(np.arange(300, 500))
    run = run_own(first, ["stability"])
    nodes = run.tables["nodes"].set_index("node")
    assert (nodes["type"] == "patient").sum() == 300
    assert nodes["pagerank_p_adjusted"].idxmin() == "F0"
    risk = apply_run(run, second).tables["patients"]["pagerank_risk"]
    assert concordance(second.outcome, risk.to_numpy()) > 0.6


def test_own_graph_with_no_table():
    task = own(simulate(300, 0, 8, effect=lambda x: 2 * x[:, 0]))
    empty = replace(task.take(np.arange(0)), outcome=None)
    nodes = run_own(empty, good=["alive"], bad=["dead", "early"]).tables["nodes"].set_index("node")
    assert nodes["pagerank_score"].filter(regex="^F").idxmin() == "F0"
    assert nodes["louvain_community"].notna().all()
    with pytest.raises(InputError, match="good and bad"):
        run_own(empty)


def test_a_gene_is_not_the_patient_of_the_same_id():
    ids = np.arange(20).astype(str)
    graph = Graph.from_edges([*ids[1:], "0"], ["patient"] * 19 + ["gene"], range(19), [19] * 19)
    outcome = Survival(np.arange(1.0, 21), np.arange(20) % 2 == 0)
    task = replace(simulate(20), samples=ids, patients=ids, outcome=outcome, priors={"graph": graph})
    run = run_own(task)
    assert pd.Series(weights(run.graphs["louvain.own-graph"], "0")).tolist() == [0] + [1] * 19
    with pytest.raises(InputError, match="same ids"):
        run_own(replace(simulate(20), priors={"graph": graph}))


test_own_graph_conforms = conformance("own-graph", task=own(simulate(60, 0, 6)))

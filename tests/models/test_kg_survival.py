from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from kgcore import Config, Graph, InputError, Survival, analyse, apply_run, load
from kgcore.testing import simulate

OUTPUT = {"assessors": ["prediction", "kg-survival-experiments"], "reporters": []}
CONFIG = Config(
    plugins=["kg-survival"],
    output=OUTPUT,
    robustness={"folds": 3},
    plugin={"kg-survival": {"dimensions": 4}, "key-genes": {"models": 4}, "forest": {"trees": 60}},
)


def cohort(seed, harmful=range(60), rate=0.02, effect=2.0):
    """Five modules of 60 rarely mutated genes. By default any mutation in the first is harmful."""
    rng, task = np.random.default_rng(seed), simulate(300, 0, 300)
    rates = np.where(np.isin(np.arange(300), harmful), rate, 0.008)
    values = (rng.random((300, 300)) < rates).astype(float)
    time = rng.exponential(np.exp(-effect * (values[:, harmful].sum(axis=1) >= 1 + (rate > 0.1))))
    source, target = np.array(nx.planted_partition_graph(5, 60, 0.3, 0.004, seed=0).edges).T
    network = Graph.from_edges([f"M{j}" for j in range(300)], "gene", source, target)
    return replace(task, values=values, outcome=Survival(time, rng.random(300) < 0.9), priors={"network": network})


@pytest.fixture(scope="module")
def planted():
    return analyse(cohort(0, rate=0.01), CONFIG)


def test_a_network_that_matters_beats_its_controls(planted):
    table = planted.tables["comparison"].set_index("against")
    assert list(table.index) == ["kg-survival.raw", "kg-survival.burden", "kg-survival.rewired"]
    assert (table["low"] > 0).all() and "kg-survival predicted better than each of its controls." in planted.info[
        "notes"
    ]
    assert planted.patients["kg-survival_high_risk"].mean() == pytest.approx(0.25, abs=0.08)
    assert planted.patients["kg-survival_risk"].notna().all()


def test_genes_and_mutation_rates_point_to_the_module(planted):
    rates = planted.tables["kg-survival.mutation_rates"].query("plugin == 'kg-survival'")
    for genes in (planted.tables["kg-survival.genes"]["gene"], rates.query("difference > 0")["gene"]):
        assert sum(int(gene[1:]) < 60 for gene in genes[:10]) >= 6  # by chance 2, and 6 or more once in 150
    assert (rates["n_high"] + rates["n_low"] == 300).all()


def test_the_reduced_panel_loses_accuracy(planted):
    table = planted.tables["kg-survival.reduced_panel"].set_index("panel")
    assert table["genes"].to_dict() == {"full": 300, "reduced": 100}
    assert table.loc["full", "graph"] > table.loc["reduced", "graph"] > table.loc["reduced", "raw"]
    assert table.loc["full", "graph"] == pytest.approx(planted.info["metrics"]["kg-survival"]["c_index"], abs=0.005)


def test_a_saved_signature_and_risk_hold_in_a_second_cohort(tmp_path):
    first, second = (cohort(seed, range(10), rate=0.15) for seed in (1, 2))
    done = analyse(first, CONFIG)
    found = done.info["metrics"]["kg-survival"]
    assert found["signature"].startswith("at least 2 of ") and found["signature"].count("_mut") == 10
    assert found["signature_effect_low"] > 1.5 and found["signature_n"] + found["signature_n_other"] == 200
    done.save(tmp_path / "run")
    checked = apply_run(load(tmp_path / "run"), replace(second, priors={}), Config(output=OUTPUT), validating=True)
    assert checked.info["metrics"]["kg-survival"]["replicated"] and len(checked.tables["comparison"]) == 3
    assert checked.info["metrics"]["kg-survival"]["signature_p"] < 1e-6


def test_on_noise_the_report_says_that_the_graph_adds_nothing():
    done = analyse(cohort(3, effect=0), CONFIG)
    found = done.info["metrics"]["kg-survival"]
    assert found["c_index_low"] < 0.5 < found["c_index_high"]
    assert any("do not show that the graph adds anything" in note for note in done.info["notes"])


def test_missing_inputs_are_named():
    with pytest.raises(InputError, match=r"\[\[prior\]\]"):
        analyse(simulate(), CONFIG)
    with pytest.raises(InputError, match="needs mutations"):
        analyse(replace(simulate(mutations=0), priors=cohort(0).priors), CONFIG)

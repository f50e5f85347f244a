from dataclasses import replace

import numpy as np
import pytest
import torch

from kgcore import InputError, Step
from kgcore.engine.chain import Fitter
from kgcore.engine.setup import Setup
from kgcore.plugins.registry import registry
from kgcore.stats import concordance
from kgcore.testing import simulate
from kgcore.testing.cohorts import awkward_cohort
from kgcore_gnn import backends

FEATURES = Step(use="patient-feature", supervised=False)
SIMILARITY, CLUSTERS = Step(use="similarity"), Step(use="expression-clusters", cut=8)


def fit(task, *steps):
    return Fitter(task, Setup()).fit(steps)


def held_out(task, *steps):
    """The fit on one half, and its concordance on the other."""
    test = task.take(np.arange(1, len(task), 2))
    done = fit(task.take(np.arange(0, len(task), 2)), *steps)
    return done, concordance(test.outcome, done.model.apply(test).predictions.to_numpy())


def planted(outcome="survival", patients=400):
    return simulate(patients, 15, 2, outcome=outcome, effect=lambda x: 1.5 * (x[:, 0] - x[:, 1]), events=0.5)


@pytest.mark.parametrize("model", ["gcn", "gat", "gatv2"])
@pytest.mark.parametrize("builder", [FEATURES, SIMILARITY, CLUSTERS], ids=lambda step: step.use)
def test_planted_features_are_learnt_explained_and_proposed(builder, model):
    task = planted("label" if model == "gat" else "survival")
    done, score = held_out(task, builder, Step(use=model))
    assert score > concordance(task.outcome, task.values[:, 0] - task.values[:, 1]) - 0.08
    assert set(done.result.tables["importance"]["feature"][:2]) == {"G0", "G1"}
    assert {each.name[:4] for each in done.result.signatures[:2]} == {"G0 >", "G1 <"}
    assert any(each.parts.features.tolist() == ["G0", "G1"] for each in done.result.signatures)


def test_attention_ranks_the_planted_markers_first():
    task = planted()
    scores = fit(task, FEATURES, Step(use="gatv2", attribution="attention")).result.scores
    assert scores.idxmax()[:3] in ("G0 ", "G1 ") and (scores >= 0).all()


def test_values_count_and_not_only_their_side_of_the_cut_off():
    task = planted()
    model = fit(task, FEATURES, Step(use="gcn")).model
    new = task.take(np.zeros(6, int))
    cut = np.median(task.values[:, 0])
    new.values[:, 0] = cut + np.array([-1.5, -0.5, -1e-9, 1e-9, 0.5, 1.5])
    steps = np.diff(model.apply(new).predictions)
    assert abs(steps[2]) < 1e-6 and (np.delete(steps, 2) > 0.1).all()


def test_outcome_nodes_are_ignored():
    task = planted("label", 100)
    graphs = (fit(task, Step(use="patient-feature", supervised=each)).result.graph for each in (True, False))
    with_outcomes, without = (Fitter(task, Setup(), graph=g).fit([Step(use="gat")]).result for g in graphs)
    assert with_outcomes.predictions.tolist() == without.predictions.tolist()


@pytest.mark.parametrize("builder", [FEATURES, SIMILARITY, CLUSTERS, Step(use="prior-network", patients=True)], ids=str)
def test_a_new_patient_is_scored_alone_as_in_company(builder):
    task = awkward_cohort("label")
    done = fit(task, builder, Step(use="gatv2", epochs=15, patience=0))
    together = done.model.apply(task).predictions
    alone = [done.model.apply(task.take(np.array([row]))).predictions.iloc[0] for row in (0, 40, 79)]
    assert together.std() > 0.01 and alone == pytest.approx(together.iloc[[0, 40, 79]].tolist(), abs=1e-12)
    if builder is not SIMILARITY:  # there, a copy of a training patient has that patient as a neighbour
        assert together.tolist() == pytest.approx(done.result.predictions.tolist(), abs=1e-9)


@pytest.mark.parametrize("model", ["gcn", "gat", "gatv2"])
def test_a_sample_in_no_cluster_is_scored(model):
    task = planted(patients=40)
    blank = replace(task.take(np.arange(1)), values=np.full((1, len(task.columns)), np.nan))
    done = fit(task, CLUSTERS, Step(use=model, epochs=3, patience=0))
    assert done.model.apply(blank).predictions.tolist() == pytest.approx(done.result.state["weights"]["bias"])


def test_training_on_dgl_gives_the_same_model():
    pytest.importorskip("dgl")
    task = planted(patients=100)
    graph = fit(task, FEATURES).result.graph
    found = []
    for backend in ("torch", "dgl"):
        fitter = Fitter(task, Setup(), graph=graph)
        plugin = registry().get("gat")
        params = plugin.params({"backend": backend, "epochs": 10, "patience": 0})
        found.append(plugin.load().run(*fitter.arguments(plugin, params, fitter.fit([]), np.random.default_rng(0))))
    assert found[1].predictions.tolist() == pytest.approx(found[0].predictions.tolist(), abs=1e-3)


def test_noise_stops_early_and_wide_data_is_screened():
    done, score = held_out(simulate(400, 500, 0), FEATURES, Step(use="gcn", features=20))
    assert done.result.metrics["epochs"] < 20 and score == pytest.approx(0.5, abs=0.08)
    assert len(done.result.tables["importance"]) == 20 and "20 of 500" in done.result.notes[0]


def test_tuning_is_repeatable_and_leaves_set_parameters_alone(capfd):
    step = Step(use="gat", trials=4, tuning_folds=2, epochs=8, width=6, layers=1)
    first, second = (fit(planted(patients=60), FEATURES, step).result for _ in range(2))
    assert first.metrics["tuned"] == second.metrics["tuned"]
    assert set(first.metrics["tuned"]) == {"heads", "learning_rate", "sparsity"}
    assert first.state["weights"]["input"].shape[1] == 6 and capfd.readouterr().err == ""


def test_the_cut_off_follows_an_uneven_label():
    task = simulate(300, 5, 0, outcome="label", effect=lambda x: 6 * x[:, 0], events=0.15)
    result = fit(task, FEATURES, Step(use="gcn")).result
    assert ((result.predictions > result.cutoff) == task.outcome.event).mean() > 0.85


def test_torchs_global_state_is_left_alone():
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    state = torch.get_rng_state()
    with torch.no_grad():
        fit(planted(patients=40), FEATURES, Step(use="gat", epochs=3))
    assert torch.equal(state, torch.get_rng_state()) and torch.get_num_threads() == 2
    torch.set_num_threads(threads)


@pytest.mark.parametrize(
    ("builder", "params", "message"),
    [
        (Step(use="expression-clusters", by_class=True), {}, "without by_class"),
        (FEATURES, {"device": "cuda:99"}, "GPUs"),
        (FEATURES, {"width": 5}, "multiple of heads"),
        (FEATURES, {"backend": "dgl"}, r'pip install "\.\[dgl\]"'),
    ],
)
def test_bad_input(builder, params, message, monkeypatch):
    monkeypatch.setattr(backends, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=message):
        fit(planted("label", 40), builder, Step(use="gat", **params))


@pytest.mark.parametrize("builder", [FEATURES, SIMILARITY, CLUSTERS], ids=lambda step: step.use)
def test_constant_data_is_refused(builder):
    task = simulate(20, 3, 0)
    with pytest.raises(InputError, match="nothing to learn"):
        fit(replace(task, values=np.ones((20, 3))), builder, Step(use="gcn"))

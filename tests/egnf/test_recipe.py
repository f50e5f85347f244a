from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from kgcore import Config, InputError, Label, analyse, load_cohort, load_config
from kgcore.engine.chain import Fitter
from kgcore.engine.plan import plan
from kgcore.engine.setup import Setup
from kgcore.plugins import registry
from kgcore.stats import concordance
from kgcore.testing import simulate

QUICK = {"network-selection": {"draws": 200}, "gat": {"epochs": 20}}


@pytest.fixture
def torch():
    return pytest.importorskip("torch_geometric")


def shifted(shift, patients=100, genes=300):
    task = simulate(patients, genes, 0, outcome="label", events=0.5)
    task.values[task.outcome.event, :10] += shift
    return task


def run(task, **params):
    output = {"assessors": [], "reporters": []}
    config = Config(plugins=["egnf"], plugin={**QUICK, "egnf": params}, robustness={"folds": 3}, output=output)
    return analyse(task, config)


def test_planted_genes_are_selected_and_predict_beside_every_control(torch):
    task = shifted(1.5)
    done = run(task, genes=12)
    assert set(task.names[:10]) <= set(done.tables["egnf.selected"]["feature"])
    assert concordance(task.outcome, done.patients["egnf_probability"].to_numpy(float)) > 0.95
    controls = {"logistic", "elastic-net", "forest", "svm", "mlp", "no-edges", "anova-genes"}
    assert {chain.name for chain in plan(Config(plugins=["egnf"]), task)} == {"egnf", *(f"egnf.{c}" for c in controls)}


def test_genes_selected_from_noise_predict_nothing(torch):
    task = shifted(0, 200, 2000)  # selecting on all 200 first would give an AUC near 0.85
    probability = run(task, controls=False).patients["egnf_probability"].to_numpy(float)
    assert concordance(task.outcome, probability) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    "params", [{"selection": "wgcna"}, {"selection": "mrmr", "model": "gcn"}, {"paired": True, "clusters": "extreme"}]
)
def test_variants_learn(torch, params):
    task = simulate(100, 40, 0, outcome="label")
    task = replace(task, patients=np.repeat(task.patients[::2], 2), outcome=Label(np.arange(100) % 2 == 1))
    task.values[1::2, :20] += 3
    probability = run(task, controls=False, **params).patients["egnf_probability"].to_numpy(float)
    assert concordance(task.outcome, probability) > 0.9


def test_a_saved_run_scores_one_new_sample_as_it_does_among_others(torch, kgrun, tmp_path):
    task = shifted(1.5, 80, 40)
    table = task.to_frame().assign(kind=np.where(task.outcome.event, "tumour", "normal"))
    for name, rows in {"old": table[:70], "new": table[70:], "one": table[75:76]}.items():
        rows.to_csv(tmp_path / f"{name}.csv")
        (tmp_path / f"{name}.toml").write_text(
            f'[[data]]\npath = "{name}.csv"\nid = "sample"\n[outcome]\nlabel = "kind"\npositive = ["tumour"]\n'
            "[robustness]\nfolds = 2\n[output]\nassessors = []\nreporters = []\n"
            "[plugin.egnf]\ncontrols = false\ngenes = 10\n[plugin.network-selection]\ndraws = 50\n"
        )
    assert kgrun("--config", "old.toml", "--plugin", "egnf", "--out", "run").exit_code == 0
    for name in ("new", "one"):
        assert kgrun("predict", "run", "--config", f"{name}.toml", "--out", name).exit_code == 0
    new, one = (pd.read_csv(tmp_path / name / "patients.csv") for name in ("new", "one"))
    assert one["egnf_probability"].tolist() == pytest.approx([new["egnf_probability"][5]])
    assert (new["egnf_positive"] == task.outcome.event[70:]).mean() >= 0.9


def test_breast_tumours_are_told_from_normal_tissue(torch, data, examples):
    config = load_config(examples / "egnf_breast.toml", ["plugin.network-selection.draws=1000"])
    task, setup = load_cohort(config).task, Setup.of(config)
    fold = next(iter(setup.draws("folds", task, 2, np.random.default_rng(0))))
    fit, test = Fitter(fold.training(task), setup).fit(plan(config, task)[0].steps), task.take(fold.test)
    assert fit.result.metrics["pathways_used"] and fit.result.metrics["within_patient"]
    assert concordance(test.outcome, fit.model.apply(test).predictions.to_numpy()) >= 0.99


def test_survival_is_refused(torch):
    with pytest.raises(InputError, match="two-class"):
        run(simulate())


@pytest.mark.parametrize("name", ["egnf", "gcn", "gat", "gatv2"])
def test_without_the_extra_the_install_command_is_shown(name, monkeypatch, kgrun):
    monkeypatch.setattr(registry, "find_spec", lambda module: None)
    shown = kgrun("plugins", name).output
    assert 'pip install ".[torch]"' in " ".join(shown.split())
    with pytest.raises(InputError, match=r'pip install "\.\[torch\]"'):
        analyse(shifted(0, 20, 5), Config(plugins=[name]))

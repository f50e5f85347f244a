from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from kgcore import Column, Config, Context, InputError, Result, Step, analyse, apply_run, fit
from kgcore.engine.setup import Setup
from kgcore.engine.thresholds import fit_markers
from kgcore.testing import simulate
from kgcore_deepan import levels, mgae


def subtypes(patients, k, seed=0):
    """Each subtype has its own laboratory values, its own five driver genes and its own hazard."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(k, size=patients)
    task = simulate(patients, 40, 40, effect=lambda x: np.linspace(-0.8, 0.8, k)[truth], seed=seed)
    task.values[:, :40] += rng.standard_normal((k, 40))[truth]
    task.values[:, :40][rng.random((patients, 40)) < 0.1] = np.nan
    task.values[:, 40:] = rng.random((patients, 40)) < np.where(np.arange(40) // 5 == truth[:, None], 0.5, 0.05)
    columns = [replace(column, modality="clinical") if j < 40 else column for j, column in enumerate(task.columns)]
    return task.with_features(task.values, columns), truth


def deepan(task, assessors=(), tables=None, **params):
    tables = {"deepan": {"controls": bool(assessors), **params}, **(tables or {})}
    return analyse(task, Config(plugins=["deepan"], plugin=tables, output={"assessors": list(assessors)}))


def test_the_closed_form_is_the_mean_over_corrupted_copies():
    rng = np.random.default_rng(0)
    x, edges = (rng.random((40, 6)) < 0.4).astype(float), np.triu(rng.random((40, 40)) < 0.1, 1)
    looped = edges + edges.T + np.eye(40)
    around = looped / np.sqrt(np.outer(looped.sum(axis=1), looped.sum(axis=1))) @ x
    np.testing.assert_allclose(mgae.normalised(sparse.csr_array(looped - np.eye(40))) @ x, around)
    copies, penalty = 20_000, 0.5
    corrupted = np.tile(around, (copies, 1)) * (rng.random((40 * copies, 6)) >= 0.4)
    design = np.column_stack([corrupted, np.ones(len(corrupted))])
    ridge = np.diag([penalty] * 6 + [0])
    explicit = np.linalg.solve(design.T @ design / copies + ridge, design.T @ np.tile(x, (copies, 1)) / copies)
    np.testing.assert_allclose(mgae.fit_layer(x, around, 0.4, penalty), explicit, atol=0.01)
    assert np.abs(mgae.fit_layer(x, around, 0, penalty) - explicit).max() > 0.1


@pytest.mark.parametrize("graph", ["neighbours", "cosine", "fusion"])
@pytest.mark.parametrize("k", [2, 3, 5])
def test_planted_subtypes_are_recovered_in_old_and_new_patients(graph, k):
    task, truth = subtypes(500, k, seed=k)
    old = np.arange(500) < 350
    run = deepan(task.take(old), graph=graph)
    placed = apply_run(run, task).patients["deepan_group"]
    assert adjusted_rand_score(truth[old], run.patients["deepan_group"]) > 0.9
    assert adjusted_rand_score(truth[~old], placed[~old]) > 0.9
    assert placed[old].tolist() == run.patients["deepan_group"].tolist()


def test_the_papers_transductive_form_recovers_them_too():
    task, truth = subtypes(300, 3)
    run = deepan(task, tables={"mgae": {"transductive": True}})
    assert adjusted_rand_score(truth, run.patients["deepan_group"]) > 0.9


def test_the_outcome_does_not_shape_the_groups():
    task = subtypes(150, 3)[0]
    assert deepan(task).patients.equals(deepan(replace(task, outcome=None)).patients)


def test_controls_calls_and_stability_are_reported():
    run = deepan(subtypes(240, 3)[0], ["groups", "stability"])
    controls = ["no-noise", "no-graph", "neither", "plain-clustering", "clinical-only", "mutation-only"]
    assert run.tables["group_comparison"]["against"].tolist() == [f"deepan.{name}" for name in controls]
    assert {"beneficial", "non-beneficial"} <= set(run.tables["groups"]["call"])
    assert run.metrics["deepan"]["stability"] > 0.9
    assert any("do not show that the graph adds anything" in note for note in run.info["notes"])


@pytest.mark.parametrize("seed", range(3))
def test_noise_gives_no_confident_groups(seed):
    run = deepan(simulate(200, 30, 20, seed=seed), ["stability"], controls=False)
    assert run.info["metrics"]["deepan"]["stability"] < 0.75


@pytest.mark.parametrize(
    "tables, fault",
    [
        ({"similarity": {"method": "cosine", "cutoff": 0.1}}, "of all pairs"),
        ({"similarity": {"method": "cosine", "cutoff": 0.35}, "mgae": {"layers": 20}}, "collapsed"),
    ],
)
def test_a_nearly_complete_graph_or_a_collapse_leaves_one_group(tables, fault):
    run = deepan(simulate(300, 20, 20), ["groups"], tables, k=5, controls=False)
    assert set(run.patients["deepan_group"]) == {1} and run.metrics["deepan"]["group_p"] is None
    assert any(fault in note for note in run.info["notes"])


def test_untested_genes_do_not_make_groups_follow_the_panel():
    task, truth = subtypes(400, 2)
    older = np.arange(400) % 2 == 0
    task.values[older, 55:] = np.nan
    run = deepan(replace(task, panel=older.astype(str)), ["groups"], controls=False)
    assert adjusted_rand_score(truth, run.patients["deepan_group"]) > 0.9
    assert run.metrics["deepan"]["group_panel_association"] < 0.1


def test_the_state_does_not_grow_with_the_cohort(tmp_path):
    for patients in (200, 1000):
        deepan(subtypes(patients, 3)[0], k=3).write(tmp_path / str(patients))
    small, large = (next((tmp_path / name).rglob("arrays.npz")).stat().st_size for name in ("200", "1000"))
    assert large < 1.2 * small


def test_encoding():
    nan = np.nan
    values = np.array([[3.4, 1, 0, 1], [3.5, 0, 1, 1], [5.0, nan, 1, 2], [5.1, 1, nan, 1], [nan, 1, 0, nan]])
    columns = [
        Column("ALBUMIN"),
        Column("TP53_mut", "binary", "mutation"),
        Column("SEX", "categorical", levels=("F", "M")),
        Column("MYC_cna", "categorical", "cna", levels=("loss", "neutral", "gain")),
    ]
    task = simulate(5, 1, 0).with_features(values, columns)
    task = replace(task, markers=fit_markers(task, Setup()))
    context = Context(np.random.default_rng(0), Result(), task, Setup())
    table = levels.run(None, task, levels.Params(ranges={"ALBUMIN": (3.5, 5)}), context).task.to_frame()
    np.testing.assert_equal(
        table.to_dict("list"),
        {
            "ALBUMIN low": [1, 0, 0, 0, 0],
            "ALBUMIN normal": [0, 1, 1, 0, 0],
            "ALBUMIN high": [0, 0, 0, 1, 0],
            "ALBUMIN missing": [0, 0, 0, 0, 1],
            "SEX = F": [1, 0, 0, 0, 1],
            "SEX = M": [0, 1, 1, 0, 0],
            "SEX missing": [0, 0, 0, 1, 0],
            "TP53_mut": [1, 0, nan, 1, 1],
            "MYC_cna = gain": [0, 0, 1, 0, nan],
        },
    )


def test_a_genes_range_may_be_given_under_an_earlier_symbol():
    task = simulate(100, 1, 0)
    task = task.with_features(task.values, [Column("CXCL8", modality="expression", gene="CXCL8")])
    encoded = fit(Step(use="levels", ranges={"IL8": (-0.5, 0.5)}), task).result.task
    assert list(encoded.names) == ["CXCL8 low", "CXCL8 normal", "CXCL8 high"]


@pytest.mark.parametrize("ranges, message", [({"G01": (0, 1)}, "G01 is not a numeric"), ({"G1": (2, 1)}, "lower end")])
def test_a_bad_range_is_refused(ranges, message):
    with pytest.raises(InputError, match=message):
        deepan(simulate(40), ranges=ranges)


def test_a_modality_with_nothing_to_encode_is_one_group():
    task = simulate(60, 6, 2)
    task.values[:, 6:] = 0
    assert deepan(task, ["groups"]).metrics["deepan.mutation-only"]["group_order"] == [1]


@pytest.mark.parametrize("cohort", ["tmb", "metabric"])
def test_real_cohorts(cohort, data, examples, kgrun):
    quick = ["--set", "plugin.deepan.controls=false", "--set", 'output.assessors=["groups"]']
    done = kgrun("--config", examples / f"deepan_{cohort}.toml", "--out", "run", *quick, "--set", "output.reporters=[]")
    assert done.exit_code == 0, done.output
    assert "group p" in done.output


def test_subtypes_are_found_among_thousands_of_z_scores():
    task, truth = simulate(200, 3000, 0), np.arange(200) % 3
    task.values[:, 1000:1120] += 1.5 * (np.arange(120) // 40 == truth[:, None])
    task = replace(task, values=(task.values - task.values.mean(axis=0)) / task.values.std(axis=0))
    assert adjusted_rand_score(truth, deepan(task).patients["deepan_group"]) > 0.9

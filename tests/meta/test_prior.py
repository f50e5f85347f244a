"""An earlier run as a prior."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kgcore
from kgcore import Cohort, InputError, Step
from kgcore_meta.pooler import inform
from kgcore_meta.prior.knowledge import relevance

GENES, TRUE = 300, 12
SEARCH = ["search", "without-prior"]


def many(values):
    return 0.3 * values[:, :TRUE].sum(axis=1)


def informed(task, earlier):
    return inform(Cohort.of(task), {"earlier": earlier}, False).task


@pytest.fixture(scope="module")
def earlier(cohort, analyse):
    return analyse(cohort(1, 1200, GENES, effect=many))


@pytest.fixture(scope="module")
def wrong(cohort, analyse):
    """As strong, about other genes."""
    return analyse(cohort(2, 1200, GENES, effect=lambda values: many(values[:, 100:])))


def test_the_search_finds_more_and_shows_its_control(earlier, cohort, analyse):
    task = cohort(3, 250, GENES, effect=many)
    run, plain = analyse(informed(task, earlier), SEARCH), analyse(task, SEARCH)
    found, before = (each.biomarkers.query("significant and family == 'single'") for each in (run, plain))
    assert set(before["features"]) < set(found["features"]) <= {f"G{j}" for j in range(TRUE)}
    assert run.biomarkers.query("family == 'prior'")["significant"].tolist() == [True]
    assert not run.biomarkers.query("family != 'pair'")["features"].duplicated().any()
    assert run.metrics["prior"]["findings_without"] == len(before)
    own, control = (each.biomarkers.query("family == 'single'").set_index("features") for each in (run, plain))
    np.testing.assert_array_equal(own.loc[control.index, "p_without_prior"], control["p_adjusted"])


def test_the_opposite_direction_gains_nothing(earlier, cohort, analyse):
    run = analyse(informed(cohort(3, 250, GENES, effect=lambda values: -many(values)), earlier), SEARCH)
    assert run.metrics["prior"]["findings_gained"] == 0


def test_noise_keeps_the_five_percent(earlier, cohort, analyse):
    """Six or more of 25 would have a chance of 0.1%."""
    tasks = (informed(cohort(seed, 60, 20, 0), earlier) for seed in range(100, 125))
    assert sum(analyse(task, ["search"], 99).biomarkers["significant"].any() for task in tasks) < 6


def gain(steps, task, new):
    """In concordance on new patients, of the last step over those before it."""
    fit = kgcore.fit([*steps, "shrink"], task)
    pairs = [new.outcome.concordant_pairs(f.model.apply(new).predictions.to_numpy()) for f in (fit, fit.before)]
    return (pairs[0][0].sum() - pairs[1][0].sum()) / pairs[0][1].sum()


@pytest.mark.parametrize(
    ("steps", "outcome"),
    [
        (["patient-feature", "pagerank"], "survival"),
        ([Step(use="ensemble", trees=20)], "survival"),
        (["linear"], "label"),
        (["linear"], "continuous"),
    ],
)
def test_models_gain_from_a_true_prior(steps, outcome, earlier, cohort):
    """The prior is of survival, so for the other kinds what is worse there must be worse here."""
    sign = 1 if cohort(0, outcome=outcome).outcome.higher_is_worse else -1
    keys = {"numeric": GENES, "outcome": outcome, "effect": lambda values: sign * many(values), "events": 0.6}
    assert gain(steps, informed(cohort(4, 120, **keys), earlier), cohort(5, 600, **keys)) > 0.05


def test_a_wrong_prior_costs_little_on_average(wrong, cohort):
    new, steps = cohort(5, 600, GENES, effect=many), ["patient-feature", "pagerank"]
    tasks = (informed(cohort(seed, 120, GENES, effect=many), wrong) for seed in range(30, 40))
    assert np.mean([gain(steps, task, new) for task in tasks]) > -0.005


def test_a_prior_in_which_nothing_held_changes_no_prediction(earlier, cohort, analyse):
    task = informed(cohort(6, effect=many), earlier)
    run = analyse(replace(task, earlier=task.earlier.assign(q=0.1)), ["prediction"], plugins=["pagerank"])
    assert run.metrics["pagerank"]["prior_weight"] == 0
    assert run.tables["comparison"].set_index("against").at["pagerank.no-prior", "difference"] == 0


def test_a_prior_that_cannot_serve_is_refused(earlier, cohort, analyse):
    same = cohort(1, 1200, GENES, effect=many).take(np.arange(50))
    hidden = replace(same, samples=np.char.add("X", same.samples), patients=np.char.add("X", same.samples))
    trial = analyse(replace(cohort(8), treatment=np.arange(150) % 2 == 1))
    for task, prior, message in [
        (same, earlier, "share 50 patients"),
        (hidden, earlier, "seem to share patients"),
        (cohort(9), trial, "interactions with a treatment"),
        (cohort(9).with_features(np.zeros((150, 1)), [kgcore.Column("age")]), earlier, "none of this cohort's"),
    ]:
        with pytest.raises(InputError, match=message):
            informed(task, prior)


def test_pooled_folders_as_a_prior_from_the_command_line(cohort, analyse, write, kgrun):
    tasks = {name: cohort(seed, effect=many) for seed, name in enumerate(["a", "b", "own", "new"], 20)}
    kgcore.meta({name: analyse(tasks[name]) for name in "ab"}).save("pooled")
    prior = '[[prior]]\npath = "pooled"\n'
    done = kgrun("--config", write(tasks["own"], "own", prior), "--out", "run", "--jobs", 1)
    assert "with the prior" in done.stdout and "linear.no-prior" in done.stdout
    assert "share 150 patients" in kgrun("check", "--config", write(tasks["a"], "a", prior)).stderr
    assert "the run's prior" in kgrun("validate", "run", "--config", "a.toml").stderr
    assert kgrun("report", "run").exit_code == 0
    assert "The models with and without the prior" in Path("run/report.html").read_text()

    Path("pooled").rename("gone")
    validated = kgcore.validate("run", write(tasks["new"], "new"), jobs=1)
    assert validated.metrics["linear"]["c_index"] > validated.metrics["linear.no-prior"]["c_index"]
    predicted = kgcore.predict("run", "new.toml", jobs=1)
    assert predicted.patients["linear_risk"].equals(validated.patients["linear_risk"])


def test_a_strong_covariate_keeps_its_weight_beside_a_prior(earlier, cohort):
    def adjusted(seed, patients):
        task = cohort(seed, patients, GENES, effect=lambda values: many(values) + 2 * values[:, GENES - 1])
        stage = pd.DataFrame({"stage": task.values[:, GENES - 1]})
        return replace(task.select(task.names.drop(f"G{GENES - 1}")), covariates=stage)

    task, new = informed(adjusted(4, 120), earlier), adjusted(5, 600)
    assert gain(["linear"], task, new) > 0.02
    risk = kgcore.fit(["linear", "shrink"], task).model.apply(new).predictions.to_numpy()
    assert new.outcome.regress(risk[None, None]).coefficients[0, 0] == pytest.approx(1, abs=0.3)


def test_a_score_whose_genes_do_not_move_together_here_counts_for_little(cohort, analyse):
    def with_a_process(seed, patients):
        task = cohort(seed, patients, 60, 0, effect=lambda values: 0.6 * values[:, 0])
        task.values[:, 1:30] += task.values[:, :1]
        return task

    prior = analyse(with_a_process(1, 300))
    same, other = (informed(task, prior) for task in (with_a_process(2, 100), cohort(3, 100, 60, 0)))
    assert relevance(same) > 0.7
    assert relevance(other) < 0.05

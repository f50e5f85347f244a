from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from scipy.special import expit

import kgcore
from kgcore import Config, Step, analyse, apply_run
from kgcore.stats import concordance
from kgcore.testing import awkward_cohort, simulate

OUTPUT = {"assessors": ["prediction"], "reporters": []}
QUICK = {
    "forest": {"trees": 60},
    "ensemble": {"trees": 60},
    "mlp": {"epochs": 30, "layers": [8], "learning_rate": 0.01},
}


def cohort(kind="survival", own=0.8, seed=0, patients=300):
    """Age and stage matter. G0 follows age and adds nothing to it, and G1 adds `own`."""
    task = simulate(patients, 8, 0, outcome=kind, effect=lambda x: x[:, 7] + (x[:, 6] > 0) + own * x[:, 1], seed=seed)
    x = task.values
    x[:, 0] += x[:, 7]
    covariates = pd.DataFrame({"age": 60 + 10 * x[:, 7], "stage": np.where(x[:, 6] > 0, "IV", "II")})
    return replace(task.select(task.names[:6]), covariates=covariates)


def run(task, plugin):
    return analyse(task, Config(plugins=[plugin], output=OUTPUT, plugin={"prediction": {"risk_groups": False}}))


def validated(first, task):
    return apply_run(first, task, Config(output=OUTPUT), validating=True)


def peer(task, features):
    table = task.to_frame()[features].assign(**task.outcome.columns(), age=task.covariates["age"].to_numpy())
    return table.assign(stage=(task.covariates["stage"] == "IV").to_numpy() * 1)


@pytest.mark.parametrize(("penalty", "features"), [(100, []), (0, [f"G{j}" for j in range(6)])])
def test_no_penalty_touches_the_covariates(penalty, features):
    task = cohort()
    found = kgcore.fit(Step(use="cox", penalty=penalty), task).result.tables["coefficients"]
    assert np.allclose(
        found["coefficient"], CoxPHFitter().fit(peer(task, features), "time", "event").params_, 0.01, 1e-3
    )


@pytest.mark.parametrize(
    ("model", "kind"),
    [("ensemble", "survival"), ("ensemble", "label"), ("forest", "competing"), ("svm", "continuous"), ("mlp", "label")],
)
def test_every_model_keeps_them_and_adds_the_marker(model, kind):
    training, new = cohort(kind, 1.2), cohort(kind, 1.2, seed=1, patients=1000)
    own, alone = (kgcore.fit(Step(use=name, **QUICK.get(name, {})), training) for name in (model, "covariates"))
    without = kgcore.fit(Step(use=model, covariates=False, **QUICK.get(model, {})), training)
    score, *others = (concordance(new.outcome, each.model.apply(new).predictions) for each in (own, alone, without))
    assert score > others[0] + 0.03 and score > others[1]


@pytest.mark.parametrize("kind", ["survival", "competing", "label", "continuous"])
def test_a_marker_that_only_echoes_a_covariate_gains_nothing(kind):
    key = "auc" if kind == "label" else "c_index"
    for own in (0, 1.2):
        first = run(cohort(kind, own, patients=400), "linear")
        second = validated(first, cohort(kind, own, seed=1, patients=400))
        for found in (first.metrics["linear"], second.metrics["linear"]):
            assert found[f"{key}_low"] > 0.6 and (found[f"{key}_gain_low"] > 0) == bool(own)
        assert second.metrics["linear"]["replicated"] == bool(own)


def test_the_validated_gain_agrees_with_lifelines():
    training, new = cohort(), cohort(seed=1)
    checked = validated(run(training, "cox"), new)
    standard = CoxPHFitter().fit(peer(training, []), "time", "event").score(peer(new, []), "concordance_index")
    own = concordance_index(new.outcome.time, -checked.patients["cox_risk"], new.outcome.event)
    assert checked.metrics["cox"]["c_index_gain"] == pytest.approx(own - standard, abs=1e-3)
    assert "cox predicted better than age, stage alone" in " ".join(checked.info["notes"])


def test_new_files_give_the_covariates_in_any_spelling(tmp_path):
    def data(task, prefix, **changes):
        table = peer(task, list(task.names)).assign(stage=task.covariates["stage"].to_numpy())
        table = table.assign(id=np.char.add(f"C{ord(prefix)}", task.samples), **changes).rename(
            columns={"age": prefix + "ge"}
        )
        return [{"frame": table, "id": "id", "columns": list(task.names)}]

    outcome, new = {"time": "time", "event": "event"}, cohort(seed=1)
    keys = {"plugins": ["cox"], "output": OUTPUT, "jobs": 1}
    kgcore.run(data=data(cohort(), "a"), outcome={**outcome, "adjust": ["age", "stage"]}, **keys).save(tmp_path)
    first = kgcore.load(tmp_path)
    expected = first.frozen.models["cox"].apply(new).predictions.to_numpy()
    second = data(new, "A", stage=new.covariates["stage"].replace({"IV": "IVb", "II": "ii"}).to_numpy())
    assert np.allclose(kgcore.predict(first, Config(data=second), jobs=1).patients["cox_risk"], expected)
    checked = kgcore.validate(first, Config(data=second, outcome=outcome, output=OUTPUT), jobs=1)
    assert np.allclose(checked.patients["cox_risk"], expected) and checked.metrics["cox"]["c_index_gain_low"] > 0

    lacking = kgcore.validate(
        first, Config(data=data(new, "B"), outcome={**outcome, "adjust": []}, output=OUTPUT), jobs=1
    )
    assert "c_index_gain" not in lacking.metrics["cox"] and "No gain over the" in " ".join(lacking.info["notes"])
    assert "age (300 patients)" in " ".join(kgcore.predict(first, Config(data=data(new, "B")), jobs=1).info["notes"])


def by_hand(formula, patient):
    """As a spreadsheet would, from the table and one patient's cells."""
    total = 0
    for row in formula.itertuples():
        cell = 1 if row.term == "(intercept)" else patient[row.feature]
        if not pd.isna(cell):
            value = cell if pd.isna(row.level) else float(cell == row.level)
            total += row.coefficient * ((np.log1p(value) if row.logged else value) - row.mean)
    return expit(total) if formula["scale"][0] == "log odds" else total


@pytest.mark.parametrize("kind", ["survival", "competing", "label", "continuous"])
@pytest.mark.parametrize(
    "step", [{"use": "linear", "penalty": 0.01}, {"use": "svm", "kernel": "linear"}, {"use": "covariates"}]
)
def test_the_formula_reproduces_the_predictions(step, kind):
    task = awkward_cohort(kind)
    task.values[:, 0] = np.exp(task.values[:, 0] + 3).round()
    task = replace(task, columns=(replace(task.columns[0], scale="counts"), *task.columns[1:]))
    task = replace(task, covariates=cohort(patients=len(task)).covariates)
    result = kgcore.fit(Step(**step), task).result
    cells = task.to_frame().reset_index().join(task.covariates)
    assert np.allclose([by_hand(result.tables["formula"], row) for _, row in cells.iterrows()], result.predictions)


def test_a_covariate_in_other_units_does_not_swamp_a_validation():
    def cohort(seed):
        task = simulate(200, 4, 0, effect=lambda values: values[:, 0] + values[:, 1] / 2, seed=seed)
        table = task.to_frame().assign(months=task.outcome.time, died=task.outcome.event)
        return table.assign(age=60 + 10 * table["G1"]).drop(columns="G1").add_prefix(f"site{seed}-", axis="index")

    outcome, second = {"time": "months", "event": "died", "adjust": ["age"]}, cohort(2)
    run = kgcore.run(cohort(1), outcome=outcome, plugins="linear", output={"assessors": ["prediction"]}, jobs=1)
    in_days = second.assign(age=second["age"] * 365.25)
    years, days = (kgcore.validate(run, each, outcome=outcome).metrics["linear"] for each in (second, in_days))
    assert days["c_index_gain"] == pytest.approx(years["c_index_gain"], abs=0.01)
    assert "shifted far from the run's values: age" in repr(kgcore.predict(run, in_days))

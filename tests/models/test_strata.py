"""Models learn from comparisons within strata, and a curved covariate is a fair standard."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kgcore
from kgcore import Config, Step, implementation
from kgcore.stats import concordance
from kgcore.testing import simulate

JUDGED = {"output": {"assessors": ["prediction"], "reporters": []}}


def two_sites(kind, patients, seed):
    """G0 protects within each site, and is higher at the worse one."""
    task, site = simulate(patients, 5, 0, outcome=None, seed=seed), np.arange(patients) % 2
    effect = 3 * (site - 0.5) - task.values[:, 0]
    task.values[:, 0] += 3 * site
    outcome = implementation(kind, "outcome").simulate(effect, 0.5, np.random.default_rng([seed, 1]))
    return replace(task, outcome=outcome, strata=site.astype(str))


@pytest.mark.parametrize("kind", ["label", "continuous"])
@pytest.mark.parametrize("model", ["linear", "ensemble", "forest", "svm", "score"])
def test_a_site_does_not_turn_an_effect_round(kind, model):
    new = two_sites(kind, 2000, 1)
    predictions = kgcore.fit(model, two_sites(kind, 400, 0)).model.apply(new).predictions.to_numpy()
    assert concordance(new.outcome, predictions, new.blocks) > 0.55


@pytest.mark.parametrize("kind", ["label", "continuous"])
def test_an_unpenalised_model_is_the_regression_within_strata(kind):
    task = two_sites(kind, 400, 0)
    fitted = kgcore.fit(Step(use="linear", penalty=1e-5), task).result.tables["coefficients"]
    exact = task.outcome.regress(task.values.T[None].astype(float), task.blocks).coefficients[0]
    np.testing.assert_allclose(fitted["coefficient"], exact, rtol=0.1, atol=0.02)


@pytest.mark.parametrize("kind", ["survival", "label", "continuous"])
def test_tiers_are_observed_in_the_average_stratum(kind):
    tiers = kgcore.analyse(two_sites(kind, 900, 2), Config(plugins=["score"], **JUDGED)).tables["tiers"]
    assert tiers["observed"].is_monotonic_increasing
    np.testing.assert_allclose(tiers["observed"], tiers["predicted"], atol=0.15)


def test_a_recoding_of_a_curved_covariate_adds_nothing_to_it():
    task = simulate(400, 3, 0, effect=lambda values: 0.6 * values[:, 0] ** 2)
    covariates = pd.DataFrame({"bmi": task.values[:, 0].copy()})
    task.values[:, 0] = np.abs(task.values[:, 0]) > 1
    run = kgcore.analyse(replace(task, covariates=covariates), Config(plugins=["linear"], **JUDGED))
    assert run.metrics["linear"]["c_index_covariates"] > 0.6 and run.metrics["linear"]["c_index_gain_low"] < 0
    assert run.tables["linear.formula"]["feature"].str.startswith("max(0, bmi").sum() == 3


def test_a_rare_level_of_a_covariate_earns_few_points():
    task = simulate(200, 3, 0, outcome="label", effect=lambda values: values[:, 0])
    stage = np.where(np.arange(200) % 2, "I", "III").astype(object)
    stage[np.flatnonzero(~task.outcome.event)[:3]] = "II"
    card = kgcore.fit("score", replace(task, covariates=pd.DataFrame({"stage": stage}))).result.tables["card"]
    assert abs(card.set_index("band").at["II", "points"]) < 10

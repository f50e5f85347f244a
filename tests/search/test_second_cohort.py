"""A validation asks the run's own question of the second cohort."""

from dataclasses import replace

import numpy as np
import pytest

import kgcore
from kgcore import Config, InputError
from kgcore.testing import simulate

OUTCOME = {"time": "time", "event": "event"}
QUICK = {"plugins": ["cox"], "robustness": {"permutations": 39, "bootstrap": 0}}


def cohort(seed, ratio=2):
    """G0 follows the age and the site, which both raise the hazard."""
    age, site = np.random.default_rng([seed, 1]).standard_normal((2, 300))
    task = simulate(300, 12, 0, effect=lambda x: np.log(ratio) * x[:, 0] + age + (site > 0), seed=seed)
    task.values[:, 0] += age + (site > 0)
    table = task.to_frame().assign(**task.outcome.columns(), age=age, site=np.where(site > 0, "a", "b"))
    return table.rename(index=f"{seed}{{}}".format)


@pytest.fixture(scope="module")
def run():
    return kgcore.run(cohort(0), outcome=OUTCOME | {"adjust": ["age"], "strata": ["site"]}, **QUICK)


def g0(run, table, **keys):
    return kgcore.validate(run, table, outcome=OUTCOME | keys).biomarkers.set_index("features").loc["G0"]


def test_strata_and_covariates_are_inherited(run):
    second = cohort(1, ratio=1)
    inherited, named = g0(run, second), g0(run, second, adjust=["age"], strata=["site"])
    assert not inherited.replicated and inherited.effect == named.effect < 1.5 < 2 < inherited.effect_crude
    assert g0(run, second.rename(columns={"site": "centre"}), strata=["centre"]).effect == named.effect
    assert g0(run, second, adjust=[], strata=[]).effect == pytest.approx(inherited.effect_crude)


@pytest.mark.parametrize("column", ["age", "site"])
def test_a_cohort_without_them_is_refused(run, column):
    with pytest.raises(InputError, match=f"The run was .* {column}, and these files have no such column"):
        g0(run, cohort(1).drop(columns=column))


def test_a_task_without_them_is_refused():
    run = kgcore.analyse(replace(simulate(), strata=np.repeat(["a", "b"], 60)), Config(**QUICK))
    with pytest.raises(InputError, match="stratified"):
        kgcore.apply_run(run, simulate(seed=1), validating=True)


def test_a_shifted_platform_is_rescaled_and_an_ordinary_one_is_not(run):
    second = cohort(1)
    moved = second.assign(**{name: 100 * np.exp(second[name]) for name in second.filter(like="G")})
    plain, rescaled = (kgcore.validate(run, each, outcome=OUTCOME) for each in (second, moved))
    assert not any("shifted" in note for note in plain.info["notes"])
    assert any("12 features are shifted" in note for note in rescaled.info["notes"])
    assert rescaled.biomarkers["n"][0] == pytest.approx(150, abs=3) and rescaled.biomarkers["replicated"][0]
    assert rescaled.metrics["cox"]["c_index"] == pytest.approx(plain.metrics["cox"]["c_index"], abs=0.01)


def test_a_model_without_its_main_feature_has_not_replicated(run):
    second = cohort(1)
    assert kgcore.validate(run, second, outcome=OUTCOME).metrics["cox"]["replicated"]
    bare = kgcore.validate(run, second.drop(columns="G0"), outcome=OUTCOME)
    assert not bare.metrics["cox"]["replicated"] and any("lacks 1 of its" in note for note in bare.info["notes"])


def test_many_echoes_do_not_bury_a_prespecified_signature():
    def cohort(seed, ratio):
        task = simulate(300, 25, 1, effect=lambda x: np.log(ratio) * x[:, 0] + 0.7 * x[:, -1], seed=seed)
        task.values[:, 1:25] = task.values[:, :1] + 0.5 * task.values[:, 1:25]
        return task

    config = Config(plugins=["pair-search"], signature=[{"markers": ["M0_mut"]}], robustness={"permutations": 99})
    second = kgcore.apply_run(kgcore.analyse(cohort(0, 2.5), config), cohort(1, 1), validating=True)
    rows = second.biomarkers.set_index("signature")
    assert rows["explained_by"].count() > 20
    assert rows.at["M0_mut", "p_adjusted"] == pytest.approx(3 * rows.at["M0_mut", "p_nominal"])
    assert "Replicated after correction: 1 of" in repr(second)

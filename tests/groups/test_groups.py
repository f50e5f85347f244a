from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.statistics import logrank_test, multivariate_logrank_test
from scipy import stats
from sklearn import metrics

from kgcore import Cohort, Config, Encoder, InputError, Label, Result, Spec, analyse, apply_run, register
from kgcore.testing import simulate

ONLY = {"assessors": ["groups"], "reporters": []}


class Thirds:
    """Groups by G0, which see no outcome."""

    def run(graph, task, params, context):
        return Thirds.apply({}, task, context)

    def apply(state, task, context):
        return Result(groups=np.digitize(task.matrix(["G0"])[:, 0], [-0.5, 0.5]))


def cheat(graph, task, params, context):
    return Result(groups=np.digitize(task.outcome.residuals(), [-0.5, 0.5]))


@pytest.fixture(autouse=True)
def plugins(own_plugins):
    register(Spec("thirds", "By G0", Thirds, needs=(), gives=("groups",), uses_outcome=False), "algorithm")
    register(Spec("cheat", "By the outcome", cheat, needs=("outcome",), gives=("groups",)), "algorithm")


def assess(task, plugin="thirds", **params):
    return analyse(task, Config(plugins=[plugin], plugin={"groups": params}, output=ONLY))


def prognostic(patients=300, **keys):
    return simulate(patients, 4, 2, effect=lambda x: x[:, 0], **keys)


def test_survival_agrees_with_lifelines():
    task = prognostic()
    run, time, event = assess(task), task.outcome.time, task.outcome.event
    group, found = run.patients["thirds_group"].to_numpy(int), run.metrics["thirds"]
    assert found["group_p"] == pytest.approx(multivariate_logrank_test(time, group, event).p_value, rel=1e-6, abs=0)
    late = multivariate_logrank_test(time, group, event, weightings="fleming-harrington", p=0, q=1)
    assert found["group_p_fleming_harrington"] == pytest.approx(late.p_value, rel=1e-5, abs=0)
    for row in run.tables["groups"].itertuples():
        own = group == row.group
        medians = [KaplanMeierFitter().fit(time[at], event[at]).median_survival_time_ for at in (own, ~own)]
        cox = CoxPHFitter().fit(pd.DataFrame({"t": time, "e": event, "x": own}), "t", "e")
        test = logrank_test(time[own], time[~own], event[own], event[~own])
        expected = (medians[0] - medians[1], cox.hazard_ratios_["x"], test.p_value)
        assert (row.median_difference, row.effect, row.p) == pytest.approx(expected, rel=1e-3, abs=0)
    assert run.tables["groups"]["call"].tolist() == ["beneficial", "", "non-beneficial"]
    assert found["share_called"] == np.mean(group != 2)


def test_a_positive_label_is_beneficial():
    task = prognostic(outcome="label")
    run = assess(task)
    table = pd.crosstab(run.patients["thirds_group"], task.outcome.event)
    chi2 = stats.chi2_contingency(table).statistic * 299 / 300
    assert run.metrics["thirds"]["group_p"] == pytest.approx(stats.chi2.sf(chi2, 2), rel=1e-9, abs=0)
    assert run.tables["groups"]["call"].iloc[[0, 2]].tolist() == ["non-beneficial", "beneficial"]
    assert run.metrics["thirds"]["group_order"] == [3, 2, 1]


def test_pairs_get_mcnemars_test():
    task = simulate(120, 2, 0, outcome="label")
    task.values[:, 0] = np.where(task.values[:, 0] + np.arange(120) % 2 > 0.5, 1, -1)
    task = replace(task, patients=task.patients[np.arange(120) // 2], outcome=Label(np.arange(120) % 2 == 1))
    change = np.diff(task.values[:, 0].reshape(-1, 2))
    up, down, run = (change > 0).sum(), (change < 0).sum(), assess(task)
    assert run.metrics["thirds"]["group_p"] == pytest.approx(stats.chi2.sf((up - down) ** 2 / (up + down), 1))
    assert run.tables["groups"]["effect"].iloc[1] == pytest.approx(up / down)


@pytest.mark.parametrize("outcome", ["survival", "label"])
def test_groups_that_follow_a_covariate_or_stratum_are_not_significant(outcome):
    task = prognostic(400, outcome=outcome)
    adjusted = replace(task, covariates=pd.DataFrame({"G0": task.values[:, 0]}))
    stratified = replace(task, strata=np.digitize(task.values[:, 0], np.arange(-2.1, 2, 0.25)).astype(str))
    assert assess(task).metrics["thirds"]["group_p"] < 1e-6
    assert min(assess(each).metrics["thirds"]["group_p"] for each in (adjusted, stratified)) > 0.01


def test_an_idle_covariate_leaves_the_test_much_as_it_was():
    task = simulate(500, 4, 0, effect=lambda x: 0.25 * x[:, 0])
    adjusted = replace(task, covariates=pd.DataFrame({"sex": task.values[:, 1] > 0}))
    plain, after = (np.log(assess(each).metrics["thirds"]["group_p"]) for each in (task, adjusted))
    assert after == pytest.approx(plain, rel=0.1)


@pytest.mark.parametrize("plugin, outcome", [("louvain", "survival"), ("louvain", "label"), ("cheat", "survival")])
def test_outcome_shaped_groups_are_not_significant_on_noise(plugin, outcome):
    runs = [assess(simulate(100, 6, 2, outcome=outcome, seed=seed), plugin) for seed in range(20)]
    assert sum((run.metrics[plugin]["group_p"] or 1) <= 0.05 for run in runs) <= 3
    table = runs[0].tables["groups"]
    assert table[~table["held_out"]][["events", "median", "effect", "p", "q", "call"]].isna().all(axis=None)


def test_held_out_ranks_carry_a_real_effect():
    run = assess(prognostic(400), "louvain")
    ranks = run.tables["groups"].query("held_out")
    assert run.metrics["louvain"]["group_p"] < 0.001
    assert ranks["call"].iloc[[0, -1]].tolist() == ["beneficial", "non-beneficial"]
    assert run.patients["louvain_held_out_rank"].value_counts().sort_index().tolist() == ranks["n"].tolist()
    assert ranks["n"].sum() == 320


def test_validation_needs_the_same_direction():
    run, config = assess(prognostic()), Config(output=ONLY)
    same = apply_run(run, prognostic(seed=1), config, validating=True)
    opposite = apply_run(run, simulate(300, 4, 2, effect=lambda x: -x[:, 0], seed=1), config, validating=True)
    assert same.metrics["thirds"]["group_order_p"] < 1e-6 and opposite.metrics["thirds"]["group_order_p"] == 1
    assert same.tables["groups"]["replicated"].dropna().tolist() == [True, True]
    assert opposite.tables["groups"]["replicated"].dropna().tolist() == [False, False]


def test_separation_agrees_with_scikit_learn():
    task = prognostic()
    run, points = assess(task), Encoder.fit(task).transform(task)
    group, found = run.patients["thirds_group"].to_numpy(int), run.metrics["thirds"]
    assert found["silhouette"] == pytest.approx(metrics.silhouette_score(points, group), rel=1e-4)
    assert found["calinski_harabasz"] == pytest.approx(metrics.calinski_harabasz_score(points, group), rel=1e-4)


def test_missing_joins_neither_side_of_an_enrichment():
    task = simulate(600, 1, 2, outcome=None)
    high = task.values[:, 0] > 0.5
    task.values[:, 1] = high | (task.values[:, 1] > 0)
    task.values[:, 2] = np.where(~high & (np.arange(600) % 5 > 0), np.nan, np.arange(600) % 2)
    table = assess(task).tables["group_features"].query("group == 3").set_index("marker")
    assert table.loc["M0_mut", "share"] == 1
    assert table.loc["M0_mut", "share_other"] == pytest.approx(task.values[~high, 1].mean())
    assert not table.index.str.contains("M1_mut").any()


def test_groups_inside_a_markers_levels():
    task = prognostic()
    table = assess(task, within=["M0_mut"]).tables["groups_within"].query("marker == 'NOT M0_mut'")
    alone = assess(task.take(task.matrix(["M0_mut"])[:, 0] == 0)).tables["groups"]
    np.testing.assert_allclose(table[["n", "effect", "p"]].astype(float), alone[["n", "effect", "p"]].astype(float))
    with pytest.raises(InputError, match="M0_mut"):
        assess(task, within=["M0_mutt"])


@pytest.mark.parametrize("source", ["panel", "cohort", "batch"])
def test_groups_that_follow_their_source_are_called_out(source):
    task = prognostic()
    followed, unrelated = (assess(replace(task, **{source: (task.values[:, j] > 0).astype(str)})) for j in (0, 1))
    assert any("follow the" in note and source in note for note in followed.info["notes"])
    assert not any("follow the" in note for note in unrelated.info["notes"])


def test_split_by_multiplies_the_p_value():
    task, half = simulate(300, 4, 2, effect=lambda x: 0.5 * x[:, 0]), np.repeat(["a", "b"], 150)
    run = analyse(Cohort(task, 300, split=half), Config(plugins=["thirds"], output=ONLY))
    alone = assess(task.take(half == "a")).metrics["thirds"]["group_p"]
    assert run.subgroups["a"].metrics["thirds"]["group_p"] == pytest.approx(2 * alone)


def test_one_group_has_no_test():
    task = prognostic(40)
    task.values[:, 0] = 0
    run = assess(task)
    assert run.metrics["thirds"]["group_p"] is None and run.tables["groups"]["n"].tolist() == [40]


def test_a_treatment_that_helps_one_group_is_shown_there():
    treated = np.arange(900) % 2 == 0
    task = replace(simulate(900, 2, 0, effect=lambda x: -1.2 * treated * (x[:, 0] > 0.5)), treatment=treated)
    table, own = assess(task).tables["groups"], task.values[:, 0] > 0.5
    frame = pd.DataFrame({"t": task.outcome.time, "e": task.outcome.event, "x": treated})[own]
    assert table["treatment_effect"].iloc[2] == pytest.approx(
        CoxPHFitter().fit(frame, "t", "e").hazard_ratios_["x"], rel=1e-3
    )
    assert table["interaction_q"].iloc[2] < 0.001 and (table["treatment_effect_high"].iloc[:2] > 1).all()

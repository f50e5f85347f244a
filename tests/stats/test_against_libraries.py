import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter, NelsonAalenFitter
from lifelines.statistics import multivariate_logrank_test
from lifelines.utils import concordance_index
from scipy.stats import chi2_contingency, false_discovery_control

from kgcore import Label, Survival, stats

EXACT = {"precision": 1e-13, "r_precision": 1e-18, "step_size": 1}


def cohort(seed, n=90):
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.random(n) < 0.4, rng.normal(50, 10, n)])
    time = np.ceil(rng.exponential(6 / np.exp(0.6 * x[:, 0])))
    return Survival(time, rng.random(n) < 0.7), x, rng.choice(["a", "b", "c"], n), rng


@pytest.mark.parametrize("seed", range(2))
def test_cox_with_ties_strata_and_entry_matches_lifelines(seed):
    outcome, x, strata, rng = cohort(seed)
    outcome = Survival(outcome.time, outcome.event, np.floor(outcome.time * rng.random(len(x)) * 0.6) + 0.5)
    frame = pd.DataFrame(x).add_prefix("x").assign(t=outcome.time, e=outcome.event, entry=outcome.entry, s=strata)
    theirs = CoxPHFitter().fit(frame, "t", "e", entry_col="entry", strata="s", fit_options=EXACT)
    ours = stats.cox(outcome, x, strata)
    assert ours.coefficients == pytest.approx(theirs.params_.to_numpy(), rel=1e-6)
    assert ours.se == pytest.approx(theirs.standard_errors_.to_numpy(), rel=1e-6)
    assert ours.log_likelihood == pytest.approx(theirs.log_likelihood_)
    held = stats.cox(outcome, x[:, 0], strata, offset=ours.coefficients[1] * x[:, 1])
    assert held.coefficients[0] == pytest.approx(ours.coefficients[0])


def test_curve_hazard_logrank_and_concordance_match_lifelines():
    outcome, x, strata, _ = cohort(2)
    curve = stats.kaplan_meier(outcome)
    assert curve.survival == pytest.approx(KaplanMeierFitter().fit(outcome.time, outcome.event).predict(curve.time))
    hazard = NelsonAalenFitter(nelson_aalen_smoothing=False).fit(outcome.time, outcome.event)
    assert outcome.expected() == pytest.approx(hazard.predict(outcome.time).to_numpy())
    theirs = multivariate_logrank_test(outcome.time, strata, outcome.event)
    assert stats.logrank(outcome, strata).p == pytest.approx(theirs.p_value)
    risk = x[:, 1].round()
    assert stats.concordance(outcome, risk) == pytest.approx(concordance_index(outcome.time, -risk, outcome.event))


def test_concordance_with_strata_and_entry_counts_the_right_pairs():
    outcome, x, strata, rng = cohort(3)
    time, event, risk = outcome.time, outcome.event, x[:, 1].round(-1)
    entry = np.floor(time * rng.random(len(x)))
    outlives = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    pairs = event[:, None] & outlives & (entry < time[:, None]) & (strata == strata[:, None])
    wins = (np.sign(risk[:, None] - risk) + 1) / 2
    assert stats.concordance(Survival(time, event, entry), risk, strata) == pytest.approx(wins[pairs].mean())


def test_logistic_and_auc_match_scikit_learn():
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score

    outcome, x, strata, _ = cohort(4)
    label, full = Label(outcome.event), np.column_stack([x, strata == "b", strata == "c"])
    theirs = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12).fit(full, label.event)
    ours = stats.logistic(label, x, strata)
    assert ours.coefficients == pytest.approx(theirs.coef_[0, :2], rel=1e-5)
    assert ours.expected == pytest.approx(theirs.predict_proba(full)[:, 1], rel=1e-5)
    assert stats.concordance(label, x[:, 1]) == pytest.approx(roc_auc_score(label.event, x[:, 1]))


def test_a_two_by_two_table_has_its_textbook_values():
    group, event = np.repeat([1, 1, 0, 0], [20, 10, 15, 35]), np.repeat([True, False, True, False], [20, 10, 15, 35])
    row = stats.effects(Label(event), group).iloc[0]
    assert row.effect == pytest.approx(20 * 35 / (10 * 15))
    assert np.log(row.effect_high / row.effect) == pytest.approx(1.959964 * np.sqrt(1 / 20 + 0.1 + 1 / 15 + 1 / 35))
    g_test = chi2_contingency([[20, 10], [15, 35]], correction=False, lambda_="log-likelihood").statistic
    assert Label(event).score(group[:, None])[0] == pytest.approx(np.sqrt(g_test))


def test_matched_pairs_give_the_ratio_of_discordant_pairs():
    case, control = np.repeat([1, 0, 1, 0], [12, 4, 7, 9]), np.repeat([0, 1, 1, 0], [12, 4, 7, 9])
    row = stats.effects(Label(np.arange(64) < 32), np.append(case, control), np.tile(np.arange(32), 2)).iloc[0]
    assert row.effect == pytest.approx(3)
    assert row.p == pytest.approx(0.0455003)  # McNemar: (12 − 4)² / 16


@pytest.mark.parametrize("kind", ["survival", "label"])
def test_many_groups_with_gaps_equal_each_alone_on_its_measured_patients(kind):
    outcome, x, strata, rng = cohort(5)
    outcome = outcome if kind == "survival" else Label(outcome.event)
    groups = np.where(rng.random((len(x), 6)) < 0.2, np.nan, rng.random((len(x), 6)) < 0.5)
    plain, adjusted = stats.effects(outcome, groups, strata), stats.effects(outcome, groups, strata, x)
    for j, group in enumerate(groups.T):
        rows = ~np.isnan(group)
        own = outcome.take(rows)
        assert plain.effect[j] == pytest.approx(stats.regress(own, group[rows], strata[rows]).ratio[0])
        assert plain.p[j] == pytest.approx(stats.logrank(own, group[rows], strata[rows]).p)
        assert adjusted.p[j] == pytest.approx(stats.regress(own, np.c_[group, x][rows], strata[rows]).p[0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["survival", "label"])
def test_hopeless_groups_are_penalised_or_blank(kind):
    outcome, x, *_ = cohort(6)
    outcome = outcome if kind == "survival" else Label(outcome.event)
    eventless = ~outcome.event & (np.arange(len(x)) < 30)
    table = stats.effects(outcome, np.column_stack([eventless, np.ones(len(x)), np.full(len(x), np.nan), x[:, 0]]))
    assert table.penalised.tolist() == [True, False, False, False]
    assert 0 < table.effect_low[0] < table.effect[0] < 0.5
    assert table.loc[1:2, ["effect", "p"]].isna().all(axis=None)
    assert stats.effects(outcome, np.empty((len(x), 0))).empty
    assert np.isnan(stats.logrank(outcome, np.zeros(len(x))).p)


def test_no_events_and_no_patients_give_blanks():
    for outcome in (Survival(np.arange(5.0), np.zeros(5, bool)), Survival(np.zeros(0), np.zeros(0, bool))):
        group = np.arange(len(outcome.time)) % 2
        assert np.isnan([stats.median_survival(outcome), stats.concordance(outcome, group)]).all()
        assert np.isnan([stats.logrank(outcome, group).p, stats.effects(outcome, group).effect[0]]).all()
        assert not outcome.expected().any()


def test_the_median_is_the_middle_of_a_rest_at_one_half():
    assert stats.median_survival(Survival(np.array([1.0, 2, 5, 9]), np.ones(4, bool))) == 3.5


def test_splines_absorb_a_curved_covariate():
    rng = np.random.default_rng(0)
    age = rng.normal(size=2000)
    outcome = Survival(rng.exponential(np.exp(-0.5 * age**2)), np.ones(2000, bool))
    extreme = (np.abs(age) > 1)[:, None]
    assert outcome.score(extreme)[0] > 15
    assert abs(outcome.score(extreme, outcome.expected(covariates=pd.DataFrame({"age": age})))[0]) < 2


def test_crossing_hazards_are_noticed():
    rng = np.random.default_rng(0)
    group, event = np.arange(400.0) % 2, np.ones(400, bool)
    assert stats.proportional_hazards(Survival(rng.weibull(0.7 + group), event), group) < 1e-6
    steady = [stats.proportional_hazards(Survival(rng.exponential(1 + group), event), group) for _ in range(100)]
    assert 0.4 < np.mean(steady) < 0.6


def test_corrections():
    p = np.random.default_rng(0).random(30) ** 3
    assert stats.benjamini_hochberg([*p, np.nan]) == pytest.approx([*false_discovery_control(p), np.nan], nan_ok=True)
    assert stats.holm([0.04, np.nan, 0.01, 0.03]) == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_more_terms_than_the_patients_can_bear_give_blanks_or_modest_claims(seed):
    rng = np.random.default_rng(seed)
    event = rng.random(20) < 0.6
    outcome = Survival(rng.exponential(size=20), event) if seed % 2 else Label(event)
    groups = np.where(rng.random((20, 30)) < rng.random(30), np.nan, rng.random((20, 30)) < 0.4)
    table = stats.effects(outcome, groups, rng.integers(1 + seed // 2, size=20), rng.normal(size=(20, 5)))
    assert (table.effect.isna() == table.p.isna()).all() and not (table.p < 1e-3).any()

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import kgcore
from kgcore import Column, Config, InputError, Step, analyse, apply_run
from kgcore.stats import concordance
from kgcore.testing import awkward_cohort, simulate
from kgcore_score.bands import band_of, cuts_of

OUTPUT = {"assessors": ["prediction"], "reporters": []}
QUICK = {"ensemble": {"trees": 30}, "prediction": {"risk_groups": False}}


def truth(x):
    return 0.8 * x[:, 0] - 0.6 * x[:, 1] + 1.0 * x[:, 12] + 0.5 * x[:, 11]


def cohort(kind="survival", seed=0, patients=600, effect=truth):
    """G11 is the standard, and so a covariate."""
    task = simulate(patients, 12, 3, outcome=kind, effect=effect, events=0.5, seed=seed)
    standard = pd.DataFrame({"standard": task.values[:, 11]})
    return replace(task.select(task.names.drop("G11")), covariates=standard)


def run(task, **keys):
    return analyse(task, Config(plugins=["score"], output=OUTPUT, plugin={**QUICK, **keys}, robustness={"folds": 3}))


@cache
def first_and_second(kind):
    first, second = run(cohort(kind)), cohort(kind, 1, 2000)
    return first, second, apply_run(first, second, Config(output=OUTPUT), validating=True)


def by_hand(card, patient):
    """As a spreadsheet would, from the card and one patient's cells."""
    total = 0
    for row in card.itertuples():
        if pd.isna(cell := patient[row.feature]):
            continue
        within = pd.isna(row.level) and not (cell < row.at_least or cell >= row.below)
        total += row.points * (within or cell == row.level)
    return total


@pytest.mark.parametrize("kind", ["survival", "competing", "label", "continuous"])
def test_a_planted_score_is_recovered_and_its_tiers_hold_in_new_patients(kind):
    first, second, checked = first_and_second(kind)
    card, tiers = first.tables["score.card"], checked.tables["tiers"]
    assert {"G0", "G1", "M0_mut", "standard"} <= set(card["feature"]) and card["feature"].nunique() <= 10
    assert card.query("feature == 'G1'")["points"].is_monotonic_decreasing
    best = concordance(second.outcome, truth(simulate(2000, 12, 3, seed=1).values))
    assert concordance(second.outcome, checked.patients["score_points"].to_numpy(float)) > best - 0.03
    assert tiers["n"].between(450, 900).all() and (tiers["low"][1:].to_numpy() > tiers["high"][:-1]).all()
    assert np.abs(tiers["predicted"] - tiers["observed"]).max() < (0.2 if kind == "continuous" else 0.08)
    assert checked.metrics["score"]["replicated"]
    assert ("score_chance" in first.patients) == ("decision_curve" in first.tables) == (kind != "continuous")
    for each in (first, checked):
        assert each.patients["score_tier"].value_counts().sort_index().tolist() == each.tables["tiers"]["n"].tolist()


def test_the_decision_curve_and_reclassification_agree_with_counting():
    first, second, checked = first_and_second("label")
    event, chance = second.outcome.event, checked.patients["score_chance"].to_numpy()
    for row in checked.tables["decision_curve"].itertuples():
        acted = chance >= row.threshold
        odds = row.threshold / (1 - row.threshold)
        assert row.net_benefit == pytest.approx((acted & event).mean() - (acted & ~event).mean() * odds)
    standard = first.frozen.models["score.covariates"].apply(second).predictions.to_numpy()
    move = np.sign(checked.patients["score_tier"] - 1 - np.digitize(standard, first.metrics["score"]["tier_cutoffs"]))
    found = checked.metrics["score"]
    assert found["nri"] == pytest.approx(move[event].mean() - move[~event].mean())
    se = np.hypot(move[event].sem(), move[~event].sem())
    assert found["nri_high"] - found["nri_low"] == pytest.approx(3.92 * se, rel=0.2)


@pytest.mark.parametrize("kind", ["survival", "label"])
def test_the_saved_tables_reproduce_predict(kind, tmp_path):
    task = awkward_cohort(kind)
    task = replace(
        task, values=task.values.round(1), covariates=task.to_frame()[["STAGE"]].fillna("II").reset_index(drop=True)
    )
    run(task := task.select(task.names.drop("STAGE"))).save(tmp_path)
    card, totals = (pd.read_csv(tmp_path / "tables" / f"score.{name}.csv") for name in ("card", "totals"))
    placed = apply_run(kgcore.load(tmp_path), replace(task, outcome=None)).patients
    points = [by_hand(card, row) for _, row in task.to_frame().reset_index().join(task.covariates).iterrows()]
    assert placed["score_points"].tolist() == points and placed["score_missing_items"].iloc[-1] > 0
    assert np.allclose(
        totals.set_index("points").loc[points, ["tier", "chance"]], placed[["score_tier", "score_chance"]]
    )


def test_shuffled_outcomes_give_flat_cards_and_no_gain():
    runs = [run(cohort(seed=seed, patients=300, effect=None)) for seed in range(4)]
    assert np.mean([each.metrics["score"]["c_index"] for each in runs]) == pytest.approx(0.5, abs=0.05)
    assert all(each.metrics["score"]["c_index_gain_low"] < 0 for each in runs)
    assert np.mean([np.ptp(each.tables["tiers"]["predicted"]) for each in runs]) < 0.15


def test_a_second_cohorts_units_of_time_are_asked_for():
    first, second, checked = first_and_second("survival")
    in_days = replace(second, outcome=replace(second.outcome, time=second.outcome.time * 32))
    unsure = apply_run(first, in_days, Config(output=OUTPUT), validating=True)
    assert "tiers" not in unsure.tables and "time_factor" in " ".join(unsure.info["notes"])
    told = apply_run(first, in_days, Config(output=OUTPUT, plugin={"prediction": {"time_factor": 32}}), validating=True)
    assert np.allclose(told.tables["tiers"]["observed"], checked.tables["tiers"]["observed"])


def test_a_horizon_past_the_follow_up_is_refused_and_flat_features_score_nothing():
    task = simulate(60)
    with pytest.raises(InputError, match="horizon = 1e\\+06 is before the first event or past"):
        kgcore.fit(Step(use="score", horizon=1e6), task)
    flat = run(replace(task, values=task.values * np.nan))
    assert not flat.patients["score_points"].any() and (flat.patients["score_tier"] == 2).all()


@pytest.mark.parametrize("seed", range(10))
def test_every_band_holds_patients(seed):
    rng = np.random.default_rng(seed)
    values = (rng.lognormal(size=50 + 50 * seed) * 10.0 ** rng.integers(-4, 5) * rng.choice([-1, 1])).round(seed % 6)
    cuts = cuts_of(values, Column("x"))
    assert len(cuts) <= 4 and set(band_of(values, cuts)) == set(range(len(cuts) + 1))


def test_the_report_has_its_section(tmp_path):
    config = Config(plugins=["score"], output={"assessors": ["prediction"]}, plugin=QUICK, robustness={"folds": 2})
    analyse(cohort(patients=200), config).save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "Reclassification against standard" in page and "could not be shown" not in page
    assert "better than a regression on standard alone." in page
    assert {"score-tiers", "score-decision-curve"} <= {path.stem for path in tmp_path.glob("figures/*")}


def test_a_small_cohorts_card_is_near_its_teacher_and_calibrated():
    gaps, slopes = [], []
    for seed in range(5):
        task, new = (simulate(n, 40, 0, effect=lambda x: 0.6 * x[:, :3].sum(axis=1), seed=seed + n) for n in (100, 600))
        card, teacher = (kgcore.fit(use, task).model.apply(new).predictions.to_numpy() for use in ("score", "ensemble"))
        gaps.append(kgcore.stats.concordance(new.outcome, teacher) - kgcore.stats.concordance(new.outcome, card))
        slopes.append(new.outcome.regress(card[None, None]).coefficients[0, 0])
    assert np.mean(gaps) < 0.02
    assert np.mean(slopes) == pytest.approx(1, abs=0.35)


@pytest.mark.parametrize("plugin", ["score", "cox"])
def test_a_second_cohort_needs_the_features_that_carry_the_model_and_no_others(plugin, tmp_path):
    def drawn(seed):
        return simulate(400, 12, 0, effect=lambda x: x[:, 0] - x[:, 1], events=0.6, seed=seed)

    first = analyse(drawn(0), Config(plugins=[plugin], output=OUTPUT, plugin=QUICK, robustness={"folds": 3}))

    def validated(lacking):
        second = drawn(1)
        second.values[:, lacking] = np.nan
        return apply_run(first, second, Config(output={"assessors": ["prediction"]}), validating=True)

    assert validated(slice(2, None)).metrics[plugin]["replicated"]
    bare = validated(slice(0, 2))
    bare.save(tmp_path / "run")
    assert not bare.metrics[plugin]["replicated"]
    assert f"The prediction of {plugin} cannot be judged" in (tmp_path / "run/report.html").read_text()

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest

import kgcore
from kgcore import InputError, implementation

QUICK = {"plugins": ["pair-search"], "robustness": {"permutations": 199, "bootstrap": 0}, "jobs": 1}
ARMS = {"treatment": "arm", "control": "old"}
TIME = "9 13 2 2 5 30 13 6 11 2 15 9 13 45 12 11 20 8 4 7 25 7 4 7 2 2 7 41 13 11 15 1 4 14 3 11 4 8 9 3"
CAUSE = "0 2 2 1 2 2 1 2 2 0 0 0 0 2 1 2 0 0 1 0 0 0 0 2 1 0 0 2 2 2 1 1 1 2 1 1 2 2 2 0"


@pytest.fixture
def small():
    """The expected values are those of R's survfit, coxph and survdiff."""
    columns = {"time": np.array(TIME.split(), int), "cause": np.array(CAUSE.split(), int), "arm": ["old", "new"] * 20}
    return pd.DataFrame(columns).assign(age=np.arange(40) % 7 + 50)


def test_the_overall_effect_medians_and_restricted_means_are_rs(small):
    run = kgcore.run(small, outcome={"time": "time", "event": "cause", "event_values": [1, 2], **ARMS}, **QUICK)
    overall = [run.metrics["trial"][key] for key in ("effect", "effect_low", "effect_high", "p_nominal")]
    assert overall == pytest.approx([0.863168295, 0.377354881, 1.97442658, 0.707225699], rel=1e-5)
    median, mean = (row for _, row in run.tables["trial_arms"].iterrows())
    columns = ["control", "control_low", "control_high", "treated", "treated_low"]
    assert median[columns].tolist() == pytest.approx([12, 5, np.nan, 11, 11], nan_ok=True)
    assert mean["figure"] == "Restricted mean, to 25"
    assert [mean["control"], mean["treated"]] == pytest.approx([12.2886946, 13.4631818])
    assert mean["difference_high"] - mean["difference"] == pytest.approx(1.959964 * np.hypot(1.98633297, 2.06925307))


def test_with_competing_events_the_time_lost_is_rs(small):
    outcome = {"time": "time", "event": "cause", "event_values": [1], "competing_values": [2], **ARMS}
    run = kgcore.run(small, outcome=outcome, **QUICK)
    lost = run.tables["trial_arms"].iloc[1]
    assert [lost["control"], lost["treated"]] == pytest.approx([6.79755245, 3.59090909])
    assert {"p_gray", "fine_gray_effect"} <= set(run.tables["trial"])


def test_the_time_lost_varies_as_its_interval_says():
    rng, kind, found = np.random.default_rng(0), implementation("competing", "outcome"), []
    for _ in range(300):
        time, cause = np.minimum(rng.exponential(1, 200), 1.5), rng.integers(3, size=200)
        outcome = kind(time, (cause == 1) & (time < 1.5), competing=(cause == 2) & (time < 1.5))
        lost = outcome.side_by_side([np.ones(200, bool)])[1][0]
        found.append((lost.value, (lost.high - lost.value) / 1.96))
    values, errors = np.transpose(found)
    assert errors.mean() == pytest.approx(values.std(), rel=0.12)


@pytest.mark.parametrize(("sign", "side"), [(1, "with"), (-1, "without")])
@pytest.mark.parametrize(
    "outcome", [{"value": "y", "higher_is_better": True}, {"value": "minus_y", "higher_is_better": False}]
)
def test_the_sentence_names_the_side_that_gains(sign, side, outcome):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"arm": ["old", "new"] * 150, "smoker": rng.integers(2, size=300), "age": rng.random(300)})
    y = sign * 1.5 * frame["smoker"] * (frame["arm"] == "new") + rng.standard_normal(300)
    frame[outcome["value"]] = y if outcome["value"] == "y" else -y
    run = kgcore.run(frame, outcome={**outcome, **ARMS}, **QUICK)
    assert f"gain more, or lose less, from new: those {side} smoker (difference" in repr(run)
    inside = run.tables["trial_subgroups"].set_index("subgroup").loc["smoker"]
    means = frame[frame["smoker"] == 1].groupby("arm")[outcome["value"]].mean()
    assert inside["effect"] == pytest.approx(means["new"] - means["old"])
    age = frame.groupby("arm")["age"].agg(["mean", "var"])
    gap = run.tables["trial_balance"].set_index("feature").at["age", "standardised_difference"]
    assert gap == pytest.approx((age["mean"]["new"] - age["mean"]["old"]) / age["var"].mean() ** 0.5)


def test_more_toxicity_is_no_gain():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"arm": ["old", "new"] * 200, "frail": rng.integers(2, size=400)})
    frame["toxic"] = (rng.random(400) < 0.2 + 0.6 * frame["frail"] * (frame["arm"] == "new")).astype(int)
    run = kgcore.run(frame, outcome={"label": "toxic", "positive": [1], "higher_is_better": False, **ARMS}, **QUICK)
    assert "those without frail" in run.metrics["trial"]["subgroups"]
    assert run.outcome.higher_is_worse


@pytest.mark.parametrize("outcome", [{"label": "toxic", "positive": [1]}, {"value": "ic50"}])
def test_nobody_is_said_to_gain_until_the_direction_is_known(outcome):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"arm": ["old", "new"] * 200, "frail": rng.integers(2, size=400)})
    harm = rng.random(400) + 0.6 * frame["frail"] * (frame["arm"] == "new")
    frame = frame.assign(**({"ic50": harm} if "value" in outcome else {"toxic": (harm > 0.8).astype(int)}))
    said = kgcore.run(frame, outcome={**outcome, **ARMS}, **QUICK).metrics["trial"]["subgroups"]
    assert "higher in those with frail" in said
    assert "gain" not in said
    with pytest.raises(InputError, match="higher_is_better"):
        kgcore.run(frame, outcome={**outcome, **ARMS}, **QUICK | {"plugins": ["benefit"]})


@pytest.mark.parametrize(
    ("column", "values", "worse"),
    [
        ("BOR", ["PD", "CR"], False),
        ("group", ["non-responder", "Responder"], False),
        ("pCR", [0, 1], False),
        ("clinical_benefit", ["No", "Yes"], False),
        ("BOR", ["CR", "PD"], True),
        ("BOR", ["CR", "SD"], True),
        ("responder", [1, 0], True),
        ("non_responder", [0, 1], None),
        ("loss_of_response", [0, 1], None),
        ("relapse", [0, 1], None),
    ],
)
def test_only_a_plain_response_settles_the_direction(column, values, worse):
    frame = pd.DataFrame({column: values * 20, "age": np.arange(40)})
    config = kgcore.configure(frame, outcome={"label": column, "positive": values[1:]})
    outcome = kgcore.load_cohort(config).task.outcome
    assert (outcome.higher_is_worse if outcome.direction_known else None) == worse


def stratified(seed, ratio):
    """PD-L1 is prognostic, and multiplies the treatment's hazard ratio by `ratio`."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"arm": ["old", "new"] * 200, "pdl1": rng.choice(["high", "low"], 400), "age": rng.random(400)}
    )
    high, new = frame["pdl1"] == "high", frame["arm"] == "new"
    return frame.assign(
        time=rng.exponential(np.exp(high + 0.5 * new) / ratio ** (high & new)), died=rng.random(400) < 0.8
    )


@pytest.mark.parametrize("role", ["strata", "adjust"])
def test_a_stratum_or_covariate_is_tested_for_changing_the_effect(role):
    outcome = {"time": "time", "event": "died", role: ["pdl1"], **ARMS}
    run = kgcore.run(stratified(0, 0.25), outcome=outcome, **QUICK)
    assert "The effect of new was shown to differ by pdl1." in repr(run)
    assert run.tables["trial_subgroups"].set_index("subgroup").at["pdl1 = high", "p_interaction"] < 0.05
    only = {"plugins": ["pair-search"], "output": {"assessors": ["trial"]}, "jobs": 1}
    runs = (kgcore.run(stratified(seed, 1), outcome=outcome, **only) for seed in range(20))
    assert kstest([run.tables["trial_design"]["p_nominal"][0] for run in runs], "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        ({"arm": ["new"] + ["old"] * 399}, {}, "the arm new has 1 of"),
        ({"site": ["a", "b"] * 200}, {"strata": ["site"]}, "both arms"),
    ],
)
def test_arms_that_cannot_be_compared_are_refused(change, keys, message):
    with pytest.raises(InputError, match=message):
        kgcore.run(stratified(0, 1).assign(**change), outcome={"time": "time", "event": "died", **ARMS, **keys})


def test_the_summary_says_who_lacks_an_endpoint_and_answers_a_planned_hypothesis(small):
    small["best"] = ["NE", "PR", None, "PD", "NE", "PD", "PD", "NE", *["PR", "PD", "PD", "PR"] * 8]
    outcome = {"time": "time", "event": "cause", "event_values": [1, 2], **ARMS}
    keys = {"outcome": outcome, "signature": [{"markers": ["age > 53"]}], **QUICK}
    rated = repr(kgcore.run(small, endpoint=[{"label": "best", "positive": ["PR"]}], **keys))
    assert rated.count("It leaves out") == 1 and "It leaves out 1 on new and 3 on old" in rated
    assert "Pre-specified, and not significant:\n  age > 53  n=16" in rated
    everyone = {"label": "best", "positive": ["PR"], "negative": ["PD", "NE", ""]}
    assert kgcore.run(small, endpoint=[everyone], **keys).tables["trial"]["n_control"].tolist() == [20, 20]


def test_a_marker_that_only_one_arm_has_is_not_tested():
    frame = stratified(0, 1)
    frame["level"] = np.log(frame["time"] + frame["age"]).where(frame["arm"] == "new")
    data = [{"frame": frame.reset_index(), "id": "index", "include": ["level"]}]
    rows = kgcore.run(data=data, outcome={"time": "time", "event": "died", **ARMS}, **QUICK).biomarkers
    row = rows.set_index("features").loc["level"]
    assert np.isnan(row["p_nominal"]) and not row["significant"]


@pytest.mark.skipif("KGRUN_DATA" not in os.environ, reason="The public cohorts are found through KGRUN_DATA.")
def test_oak_gives_its_published_results(tmp_path):
    run = kgcore.run(Path(__file__).parents[2] / "examples/oak_endpoints.toml", out=tmp_path / "run", **QUICK)
    overall = run.tables["trial"].set_index("endpoint")[["effect", "effect_low", "effect_high"]].round(2)
    assert overall.loc["PFS"].tolist() == [0.94, 0.81, 1.08]
    assert overall.at["OS", "effect"] == 0.73
    counts = run.tables["trial"].set_index("endpoint").loc["response"]
    assert counts[["events_treated", "n_treated", "events_control", "n_control"]].tolist() == [58, 425, 57, 425]
    medians = run.tables["trial_arms"].query("endpoint == 'OS' and figure == 'Median'")
    assert medians[["treated", "control"]].round(1).to_numpy().tolist() == [[13.8, 9.6]]
    page = (tmp_path / "run/report.html").read_text()
    assert "0.94 (0.81 to 1.08)" in page and "No subgroup was shown to gain more" in page
    assert (tmp_path / "run/figures/endpoints.svg").exists()


@pytest.mark.parametrize("planned", [[], ["NOT sex"], ["age > 53"]])
def test_subgroups_have_the_names_of_the_runs_markers(small, planned):
    outcome = {"time": "time", "event": "cause", "event_values": [1, 2], **ARMS}
    signature = [{"markers": planned}] if planned else []
    run = kgcore.run(small.assign(sex=np.arange(40) // 2 % 2), outcome=outcome, signature=signature, **QUICK)
    names = run.tables["trial_subgroups"]["subgroup"]
    assert sorted(names) == ["All patients", "NOT sex", "age <= 53", "age > 53", "sex"]

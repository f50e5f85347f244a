import numpy as np
import pandas as pd
import pytest

from kgcore import InputError
from kgcore.stats import effects


def test_bad_times_are_excluded_and_counted_with_their_events(load, write, clinical, survival):
    clinical["months"] = clinical["months"].astype(object)
    clinical.loc[:3, "months"] = ["", "-Inf", "-1", "0"]
    cohort = load(write("c.csv", clinical), outcome=survival)
    assert (cohort.read, len(cohort.task)) == (60, 57)
    assert cohort.excluded == {"time is missing or negative (events lost: 2)": 3}
    assert cohort.task.outcome.time[0] == 0 and cohort.task.outcome.event.dtype == bool


@pytest.mark.parametrize("side", [0, 1])
def test_a_time_filled_for_one_side_is_refused_until_both_columns_are_given(load, clinical, survival, side):
    split = clinical.assign(months=clinical.months.where(clinical.died == side), rest=clinical.months)
    with pytest.raises(InputError, match="months is filled only"):
        load(split, outcome=survival)
    task = load(split, outcome={"time": ["months", "rest"], "event": "died"}).task
    assert task.outcome.time.tolist() == clinical.months.tolist()


@pytest.mark.parametrize(
    ("name", "values", "message", "events"),
    [
        ("OS.CNSR", [0, 0, 1], "censoring flag", [0]),
        ("overall_survival", [0, 0, 1], "censoring flag", [0]),
        ("status", [2, 2, 1], "holds 2: 40, 1: 20", [2]),
        ("status", ["Dead", "dead ", "Lost"], "Lost: 20", ["DEAD"]),
    ],
)
def test_a_doubtful_event_is_refused_until_its_values_are_named(load, clinical, name, values, message, events):
    frame = clinical.drop(columns="died").assign(**{name: values * 20})
    with pytest.raises(InputError, match=message):
        load(frame, outcome={"time": "months", "event": name})
    task = load(frame, outcome={"time": "months", "event": name, "event_values": events}).task
    assert task.outcome.event.tolist() == (clinical.died == 1).tolist()


def test_other_wrong_events_are_refused(load, clinical, survival):
    with pytest.raises(InputError, match="looks like times"):
        load(clinical, outcome={"time": "died", "event": "months"})
    with pytest.raises(InputError, match="vital calls alive"):
        load(clinical.assign(vital=["Living", "Living", "Dead"] * 20), outcome=survival)
    with pytest.raises(InputError, match="never holds Dead"):
        load(clinical, outcome={**survival, "event_values": "Dead"})


def test_a_third_value_is_left_out(load, clinical, survival):
    frame = clinical.assign(died=["Dead", "Alive", "Lost", "Unknown"] * 15)
    cohort = load(frame, outcome={**survival, "event_values": "Dead", "censored_values": "Alive"})
    assert (len(cohort.task), cohort.task.outcome.event.sum(), sum(cohort.excluded.values())) == (30, 15, 30)
    assert len(load(frame, outcome={**survival, "event_values": "Dead"}).task) == 45


def test_times_from_dates(load, write):
    outcome = {"time": {"from": "a", "to": "b"}, "event": "died"}
    iso = write("iso.csv", "id,a,b,died\n1,2020-02-01,2020-03-01,1\n2,2020-01-01,2021-01-01,0\n")
    assert load(iso, outcome=outcome).task.outcome.time.tolist() == [29, 366]
    local = write("local.csv", "id,a,b,died\n1,01/02/2020,01/03/2020,1\n")
    with pytest.raises(InputError, match="date_format"):
        load(local, outcome=outcome)
    assert load(local, outcome={**outcome, "date_format": "%d/%m/%Y"}).task.outcome.time.tolist() == [29]


def test_delayed_entry_with_ties_agrees_with_r(load):
    frame = pd.DataFrame(
        {
            "id": list("abcdefghijk"),
            "enter": [0, 0, 2, 3, 5, 0, 1, 3, 4, 6, 7],
            "leave": [3, 5, 6, 8, 9, 4, 8, 10, 12, 11, 7],
            "died": [1, 1, 1, 1, 0, 0, 1, 1, 0, 1, 1],
            "a": [1] * 5 + [0] * 6,
        }
    )
    cohort = load(frame, outcome={"time": "leave", "event": "died", "entry": "enter"})
    assert sum(cohort.excluded.values()) == 1
    row = effects(cohort.task.outcome, cohort.task.matrix(["a"])).iloc[0]
    assert [row.effect, row.p] == pytest.approx([5.36081, 0.0977183], rel=1e-5)


def test_labels(load, clinical):
    frame = clinical.assign(BOR=["CR", "pr", "SD", "PD", "NE", None] * 10)
    task = load(frame, outcome={"label": "bor", "positive": ["CR", "PR"]}).task
    assert (len(task), task.outcome.event.sum(), task.outcome.names) == (40, 20, ("PD/SD", "CR/pr"))
    with pytest.raises(InputError, match="positive = "):
        load(clinical, outcome={"label": "sex"})


def test_treatment_strata_and_covariates_are_not_features(load, clinical, survival):
    frame = clinical.assign(arm=["A", "B", "C", "A"] * 15)
    frame.loc[0, "age"] = np.nan
    outcome = {**survival, "treatment": "arm", "control": "A", "adjust": "age", "strata": "sex"}
    with pytest.raises(InputError, match="treated = "):
        load(frame, outcome=outcome)
    cohort = load(frame, outcome={**outcome, "treated": "B"})
    task = cohort.task
    assert cohort.excluded == {"in neither arm of arm": 15, "age is missing": 1}
    assert (task.names.tolist(), task.arms, task.treatment.sum()) == (["albumin"], ("A", "B"), 15)
    kept = frame.set_index("patient_id").loc[task.samples]
    assert task.strata.tolist() == kept.sex.tolist() and task.covariates["age"].tolist() == kept.age.tolist()

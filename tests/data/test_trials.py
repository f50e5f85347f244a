"""CDISC ADaM and REDCap, from the files to a cohort."""

import tomllib

import numpy as np
import pandas as pd
import pyreadstat
import pytest


@pytest.fixture
def adsl(clinical):
    rng = np.random.default_rng(1)
    return pd.DataFrame({"USUBJID": clinical.patient_id, "AGE": clinical.age, "SEX": clinical.sex}).assign(
        SEXN=(clinical.sex == "Male") + 1,
        ITTFL=["N"] * 3 + ["Y"] * 57,
        PPROTFL=rng.choice(["Y", "N"], 60),
        TRT01P=["Placebo", "Drug"] * 30,
        TRT01A=rng.choice(["Placebo", "Drug"], 60),
        RFICDT=rng.integers(21000, 21300, 60),
        NACTDY=rng.integers(2, 300, 60),
        XOFL=rng.choice(["Y", "N"], 60),
    )


@pytest.fixture
def adtte(clinical):
    overall = pd.DataFrame({"USUBJID": clinical.patient_id, "PARAMCD": "OS", "AVAL": clinical.months, "ANL01FL": "Y"})
    overall = overall.assign(CNSR=np.tile([0, 0, 1, 0, 0, 2], 10), PARQUAL="TOTAL", OWNVAR=clinical.albumin)
    pfs = overall.assign(PARAMCD="PFS", AVAL=clinical.months / 2, OWNVAR=0)
    sensitivity = overall.assign(AVAL=1, CNSR=1, ANL01FL="")
    return pd.concat([pfs.assign(PARQUAL="Central"), pfs.assign(PARQUAL="Local", CNSR=0), sensitivity, overall])


def test_adam(init, started, write, adsl, adtte, clinical, tmp_path):
    pyreadstat.write_xport(adtte, tmp_path / "adtte.xpt")
    visits = adsl[["USUBJID"]].assign(PARAMCD="ALT", AVISIT="Day 1", ABLFL="Y", AVAL=clinical.albumin)
    later = [visits[:40].assign(AVISIT=f"Week {n}", ABLFL="", AVAL=n * clinical.age) for n in (4, 8)]
    events = pd.concat([adsl[:9], adsl[:3]])[["USUBJID"]].assign(AEDECOD="RASH", CQ01NAM=["SKIN", "OTHER"] * 6)
    files = (
        write("adae.csv", events),
        write("adlb.csv", pd.concat([*later, visits])),
        write("adsl.csv", adsl),
        "adtte.xpt",
    )
    text = init(*files)
    assert text == init(*files[::-1]) and text.count('# [[endpoint]]\n# time = "PFS.') == 2
    assert text.count("# treatment =") == 1 and '# treatment = "TRT01P"\n# control = "Placebo"' in text
    task = started(*files).task
    assert task.names.tolist() == ["AGE", "ALT.BASE", "SEX", "TRT01P"]
    assert task.outcome.time.tolist() == clinical.months[3:].tolist() and task.outcome.event.sum() == 38
    assert task.matrix(["ALT.BASE"])[:, 0].tolist() == clinical.albumin[3:].tolist()


def test_a_config_may_choose_adams_rows_itself(load, adsl, adtte, clinical):
    outcome = {"time": "AVAL", "event": "CNSR", "event_values": 0}
    task = load(adsl, {"frame": adtte, "keep": {"PARAMCD": "OS", "ANL01FL": "Y"}}, outcome=outcome).task
    assert task.outcome.time.tolist() == clinical.months.tolist() and "TRT01A" not in task.names
    outcome = {"time": "PFS.AVAL", "event": "PFS.CNSR", "event_values": 0}
    assert load(adsl, {"frame": adtte, "keep": {"PARQUAL": "Local"}}, outcome=outcome).task.outcome.event.all()


def test_best_response_is_read_in_words(init, write, adsl):
    best = adsl[["USUBJID"]].assign(PARAMCD="XRESP", AVALC=["CR", "PR", "SD", "PD", "NON-CR/NON-PD", "NE"] * 10)
    text = init(write("adsl.csv", adsl), write("adrs.csv", best.assign(AVAL=[*range(6)] * 10)))
    expected = {"label": "XRESP.AVALC", "positive": ["CR", "PR"], "negative": ["NON-CR/NON-PD", "PD", "SD"]}
    assert tomllib.loads(text)["outcome"] == expected | {"higher_is_better": True}


def test_a_label_shows_a_column_to_come_later(load, clinical, tmp_path):
    labels = {"albumin": "Albumin at end of treatment", "age": "Age at index date"}
    pyreadstat.write_sav(clinical, tmp_path / "x.sav", column_labels=labels)
    assert load("x.sav").task.names.intersection(["age", "albumin"]).tolist() == ["age"]


@pytest.mark.parametrize("written", ["%d%b%Y", "%d%b%Y:00:00:00", "%m/%d/%Y 0:00", "%d.%m.%Y"])
def test_dates_as_sas_and_excel_write_them(load, clinical, written):
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(clinical.age, "D")
    dates = {"start": start, "end": start + pd.to_timedelta(clinical.age * 7, "D")}
    frame = clinical.assign(**{name: days.dt.strftime(written).str.upper() for name, days in dates.items()})
    task = load(frame, outcome={"time": {"from": "start", "to": "end"}, "event": "died"}).task
    assert task.outcome.time.tolist() == (clinical.age * 7).tolist()


@pytest.mark.parametrize("first", ["enrollment_arm_1", "event_1_arm_1"])
def test_redcap(started, write, clinical, first):
    def rows(event, instrument="", **fields):
        own = {"redcap_event_name": event, "redcap_repeat_instrument": instrument}
        return pd.DataFrame({"study_no": range(10, 70), **own, **fields})

    opened = clinical.index >= 5
    entry = {"age": clinical.age, "stage": [1, 2, 3, 3] * 15, "entry_complete": 2}
    history = {"ill___1": (clinical.age > 60) & opened, "history_complete": 2 * opened}
    export = pd.concat(
        [
            rows(first, **entry, **history).astype({"ill___1": int}),
            rows(first, "drugs", pills=clinical.age % 7, drugs_complete=2)[:30],
            rows("visit_2_arm_1", crea=clinical.albumin, follow_up_months=0.1, vital=1, visit_complete=2),
            rows("visit_3_arm_1", follow_up_months=clinical.months, vital=clinical.died + 1, visit_complete=2),
        ]
    ).rename(columns={"vital": "vital_status"})
    dictionary = (
        '"Variable / Field Name","Form Name","Field Type","Field Label","Choices, Calculations, OR Slider Labels"\n'
        'study_no,entry,text,No,\nstage,entry,radio,Stage,"1, I | 2, II | 3, III, or more"\n'
        'vital_status,visit,dropdown,Status,"1, Alive|2, Dead"\n'
    )
    task = started(write("dictionary.csv", dictionary), write("export.csv", export)).task
    assert task.names.tolist() == ["age", "ill___1", "stage"] and task.columns[2].levels == ("I", "II", "III, or more")
    assert task.outcome.time.tolist() == clinical.months.tolist() and task.outcome.event.sum() == 40
    assert np.isnan(task.matrix(["ill___1"])[:, 0]).tolist() == (~opened).tolist()


def test_a_later_visit_never_stands_in_for_the_baseline(load, clinical):
    visits = clinical[["patient_id", "albumin"]]
    long = pd.concat([visits[10:].assign(visit="Baseline"), visits.assign(visit="Week 6", albumin=9.0)])
    np.testing.assert_equal(load(long).task.matrix(["albumin"])[:, 0], clinical.albumin.mask(clinical.index < 10))


def test_the_cdisc_pilot(started, data):
    task = started(*(data / "cdisc_pilot").glob("*.xpt")).task
    adtte = pd.read_sas(data / "cdisc_pilot/adtte.xpt", encoding="latin-1").sort_values("USUBJID")
    assert (
        task.outcome.time.tolist() == adtte.AVAL.tolist() and task.outcome.event.tolist() == (adtte.CNSR < 1).tolist()
    )
    baseline = (
        "AGE AGEGR1 ARM BMIBL BMIBLGR1 DURDIS DURDSGR1 EDUCLVL ETHNIC HEIGHTBL MMSETOT RACE SEX SITEGR1 TRT01P TRTP"
    )
    assert task.names.tolist() == [*baseline.split(), "WEIGHTBL"]

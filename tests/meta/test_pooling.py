"""`kgrun meta`, and stacked cohorts."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kgcore
from kgcore import Cohort, Column, InputError, Task
from kgcore.testing import simulate
from kgcore_meta import fingerprints
from kgcore_meta.overlap import shared_outcomes
from kgcore_meta.pooler import inform
from kgcore_meta.pooling import pool

HERE = Path(__file__).parent


def planted(values):
    return 0.4 * values[:, 0]


def renamed(task, **columns):
    return task.with_features(task.values, (columns.get(each.name, each) for each in task.columns))


def by_signature(run):
    return run.biomarkers.set_index("signature")


@pytest.fixture(scope="module")
def three(cohort):
    """G0 matters in all, G1 only in the first, and M0 only where it has carriers: in the last."""
    tasks = {
        "a": cohort(1, 400, effect=lambda values: planted(values) + 0.7 * values[:, 1]),
        "b": cohort(2, 60, effect=planted),
        "c": cohort(3, effect=lambda values: planted(values) + 1.5 * values[:, 12]),
    }
    tasks["a"].values[:, 12] = tasks["b"].values[:, 12] = 0
    return tasks


@pytest.fixture(scope="module")
def runs(three, analyse):
    return {name: analyse(task, ["search", "cohorts"]) for name, task in three.items()}


def test_agrees_with_metafor():
    """metafor.R wrote the reference values."""
    reference = pd.read_csv(HERE / "metafor.csv", index_col="term").sort_index()
    effects = reference[["coefficient", "se"]].map(str.split).explode(["coefficient", "se"]).astype(float).reset_index()
    effects = effects.assign(cohort=effects.groupby("term").cumcount().astype(str), feature="", modality="")
    effects = effects.assign(n=9, events=9, n_other=9, z=0.0, information=1.0)
    expected = reference.drop(columns=["coefficient", "se"])
    found = pool(effects, ratio=True).set_index("term")
    np.testing.assert_allclose(found[expected.columns], expected, rtol=1e-5, atol=1e-9)


def test_each_cohort_has_the_effect_that_its_run_reports(runs):
    effects = kgcore.meta(runs).tables["effects"].set_index(["cohort", "term"])
    for name, run in runs.items():
        own = run.biomarkers.set_index("features")
        assert effects.at[(name, "G0 per SD"), "effect"] == pytest.approx(own.at["G0", "effect_per_sd"], rel=1e-5)
        row, mutation = effects.loc[name, "M1_mut"], own.loc["M1_mut"]
        assert np.exp(row["coefficient"] - 1.959964 * row["se"]) == pytest.approx(mutation["effect_low"], rel=1e-5)
        assert row["n"] == mutation["n"]


def test_a_finding_of_one_cohort_is_flagged(runs):
    pooled = kgcore.meta(runs)
    table = by_signature(pooled)
    assert set(table.index[table["significant"]]) == {"G0 per SD", "M0_mut"}
    assert table.loc["G0 per SD", ["cohorts", "flag"]].tolist() == [3, ""]
    assert table.loc["M0_mut", ["cohorts", "flag", "rests_on"]].tolist() == [1, "rests on one cohort", "c"]
    assert table.at["G1 per SD", "p_fixed"] < 1e-9 and table.at["G1 per SD", "i2"] > 0.8
    assert "Findings that rest on one cohort: M0_mut" in repr(pooled)


def test_stacked_cohorts_get_the_same_effects(three, runs, analyse):
    parts = list(three.values())
    names = np.repeat(list(three), [len(each) for each in parts])
    outcome = kgcore.Survival(*(np.concatenate([getattr(p.outcome, key) for p in parts]) for key in ("time", "event")))
    ids = np.concatenate([each.samples for each in parts])
    values = np.vstack([each.values for each in parts])
    stacked = analyse(
        Task(values, parts[0].columns, ids, ids, outcome, strata=names, cohort=names), ["search", "cohorts"]
    )
    rows, pooled = stacked.biomarkers.set_index("features"), kgcore.meta(runs).biomarkers.set_index("features")
    np.testing.assert_allclose(rows.loc[pooled.index, ["cohorts", "i2"]], pooled[["cohorts", "i2"]], atol=1e-6)
    found = rows[rows["significant"]]
    assert found["rests_on"].fillna("").to_dict() == {"G0": "", "G1": "a", "M0_mut": "c"}
    assert found["flag"].str.contains("rests on one cohort").to_dict() == {"G0": False, "G1": True, "M0_mut": True}
    assert {"cohorts-G1_per_SD", "cohorts-M0_mut"} <= stacked.figures.keys()


def test_platforms_and_gene_names_do_not_matter(cohort, analyse):
    first, second = cohort(4, effect=planted), cohort(5, effect=planted)
    kmt2d, linear = Column("KMT2D", modality="expression", scale="log", gene="KMT2D"), second.values.copy()
    linear[:, 0] = np.expm1(8 + 2 * linear[:, 0]).clip(0)
    old = Column("MLL2", modality="expression", gene="MLL2")
    methylation = Column("G1", modality="methylation", gene="G1")
    one = analyse(renamed(first, G0=kmt2d))
    same = by_signature(kgcore.meta(one, analyse(renamed(second, G0=kmt2d))))
    other = by_signature(kgcore.meta(one, analyse(renamed(replace(second, values=linear), G0=old, G1=methylation))))
    assert other.at["KMT2D per SD", "cohorts"] == 2
    assert other.at["KMT2D per SD", "effect"] == pytest.approx(same.at["KMT2D per SD", "effect"], rel=1e-3)
    assert other.loc[["G1 per SD (expression)", "G1 per SD (methylation)"], "cohorts"].tolist() == [1, 1]


def test_order_and_nesting_do_not_matter(runs):
    whole = kgcore.meta(runs).biomarkers
    pd.testing.assert_frame_equal(kgcore.meta(dict(reversed(runs.items()))).biomarkers, whole)
    nested = kgcore.meta({"ab": kgcore.meta({name: runs[name] for name in "ab"}), "c": runs["c"]})
    pd.testing.assert_frame_equal(nested.biomarkers, whole)


@pytest.mark.parametrize("outcome", ["label", "continuous", "competing"])
def test_every_kind_of_outcome(outcome, cohort, analyse):
    tasks = [cohort(seed, outcome=outcome, effect=lambda values: 2 * planted(values), events=0.5) for seed in (6, 7, 8)]
    table = kgcore.meta([analyse(task) for task in tasks]).biomarkers
    assert table["signature"][table["significant"]].tolist() == ["G0 per SD"]
    assert 0.4 < tasks[0].outcome.coefficient(table.at[0, "effect"]) < 1.1


def test_trials_pool_their_interactions(cohort, analyse):
    treated = np.arange(300) % 2 == 1
    tasks = [cohort(seed, 300, effect=lambda x: 0.6 * x[:, 0] * treated + x[:, 1]) for seed in (9, 10)]
    table = kgcore.meta([analyse(replace(task, treatment=treated)) for task in tasks]).biomarkers
    assert table["signature"][table["significant"]].tolist() == ["G0 per SD"]
    with pytest.raises(InputError, match="interactions with a treatment"):
        kgcore.meta(analyse(replace(tasks[0], treatment=treated)), analyse(tasks[1]))


def test_endpoints_are_pooled_by_name(cohort):
    def run(seed, main, *further):
        task = cohort(seed, numeric=4, mutations=0, effect=planted)
        frame = task.to_frame().assign(months=task.outcome.time, died=task.outcome.event.astype(int))
        frame["size"] = 0.5 * frame["G1"] + np.random.default_rng(seed + 100).standard_normal(len(frame))
        frame.loc[frame.index[:10], "months"] = np.nan
        keys = {"plugins": ["pair-search"], "output": {"assessors": ["cohorts"]}, "jobs": 1}
        return kgcore.run(frame, outcome=main, endpoint=list(further), **keys)

    survival, size = {"name": "OS", "time": "months", "event": "died"}, {"value": "size"}
    first = run(14, survival, size)
    pooled = kgcore.meta(first, run(15, survival | {"name": "death"}, size))
    found = pooled.biomarkers.query("significant").set_index(["endpoint", "features"])
    assert found["n"].to_dict() == {("OS", "G0"): 280, ("size", "G1"): 300}
    assert found.at[("size", "G1"), "effect"] == pytest.approx(0.5, abs=0.15) and len(pooled.everyone) == 300
    with pytest.raises(InputError, match="Give both the same under"):
        kgcore.meta(first, run(16, size, survival))


def test_rare_and_skewed_noise_keeps_its_level(cohort, analyse):
    """At 0.5%, 3,000 tests should give 15."""
    parts = []
    for seed in range(20, 24):
        task, rng = cohort(seed, 60, 1500, 1500, events=0.4), np.random.default_rng(seed + 100)
        values = np.hstack([np.exp(2 * task.values[:, :1500]), rng.random((60, 1500)) < 0.08])
        parts.append(analyse(replace(task, values=values), plugins=["linear"]).tables["effects"].assign(cohort=seed))
    pooled = pool(pd.concat(parts).astype({"cohort": str}), ratio=True)
    assert (pooled["p_least"] < 0.005).sum() <= 22 < (pooled["p_nominal"] < 0.005).sum()


def test_runs_that_cannot_be_pooled(three, runs, cohort, analyse):
    again = three["a"].take(np.arange(100))
    hidden = replace(again, samples=np.char.add("X", again.samples), patients=np.char.add("X", again.samples))
    labels = cohort(11, outcome="label")
    turned = cohort(12, outcome="label")
    turned = replace(turned, outcome=replace(turned.outcome, names=turned.outcome.names[::-1]))
    unnamed = renamed(cohort(13, numeric=1, mutations=0), G0=Column("other"))
    for pair, message in [
        ((runs["a"], analyse(again)), "share 100 patients"),
        ((runs["a"], analyse(hidden)), "seem to share patients"),
        ((runs["a"], analyse(labels)), "a survival outcome, and the other a label one"),
        ((analyse(labels), analyse(turned)), "the other way round"),
        ((runs["a"], analyse(unnamed)), "No feature has an effect in two"),
        ((runs["a"], analyse(three["b"], ["search"])), "run 2 has no table of effects"),
        ((runs["a"], kgcore.apply_run(runs["a"], three["b"], validating=True)), "is from `kgrun validate`"),
        ((runs["a"], HERE.parent / "formats" / "1" / "run"), r"run has no table of effects: its folder \(format 1\)"),
        ((runs["a"],), "at least two"),
    ]:
        with pytest.raises(InputError, match=message):
            kgcore.meta(*pair)


def test_equal_ids_can_be_declared_different_people(analyse):
    first, second = (analyse(simulate(seed=seed)) for seed in (1, 2))
    with pytest.raises(InputError, match="--distinct-ids"):
        kgcore.meta(first, second)
    assert kgcore.meta(first, second, distinct_ids=True).info["patients"]["analysed"] == 240
    with pytest.raises(InputError, match="seem to share"):
        kgcore.meta(first, first, distinct_ids=True)


def test_rounded_times_of_different_people_are_not_taken_for_the_same():
    rng = np.random.default_rng(0)
    for _ in range(100):
        step, sizes = rng.choice([0.03, 0.1, 1, 6]), rng.choice([12, 50, 800], 2)
        times = [(rng.exponential(20, size) / step).round().clip(1) * step for size in sizes]
        assert not shared_outcomes(*(kgcore.Survival(time.clip(max=36), time < 36) for time in times))


def test_the_command_needs_only_the_folders(runs, kgrun):
    runs["a"].save("first/run")
    runs["c"].save("<b>/run")
    done = kgrun("meta", "first/run", "<b>/run", "--out", "pooled")
    assert done.exit_code == 0 and "G0 per SD" in done.stdout
    page, loaded = Path("pooled/report.html").read_text(), kgcore.load("pooled")
    assert set(loaded.tables["effects"]["cohort"]) == {"first/run", "<b>/run"}
    assert "rests on one cohort" in page and "<b>/run" not in page and "could not be shown" not in page
    assert Path("pooled/figures/cohorts-M0_mut.svg").is_file()
    assert kgrun("plot", "pooled", "G7", "--out", "g7.png").exit_code == 0 and Path("g7.png").stat().st_size > 5000
    assert "Did you mean" in kgrun("plot", "pooled", "M1_mutt", "--out", "m1.png").stderr
    for arguments in (["first/run", "first/run"], ["first/run", "absent"], ["first/run", "pooled", "--out", "pooled"]):
        assert kgrun("meta", *arguments, "--force").exit_code == 2


def test_the_same_patients_are_known_by_their_features(cohort, analyse):
    """Their ids differ, and labels tie too often to tell."""
    first, others = (cohort(seed, 200, 40, outcome="label") for seed in (30, 31))
    values, event = others.values.copy(), others.outcome.event.copy()
    values[:40], event[:40] = first.values[:40], first.outcome.event[:40]
    values[:, :40] = 3 * values[:, :40] + 7
    mixed, run = replace(others, values=values, outcome=replace(others.outcome, event=event)), analyse(first)
    with pytest.raises(InputError, match="nearly the same features"):
        kgcore.meta(run, analyse(mixed))
    with pytest.raises(InputError, match="nearly the same features"):
        inform(Cohort.of(mixed), {"earlier": run}, False)
    with pytest.raises(InputError, match="nearly the same features"):
        kgcore.apply_run(run, mixed, validating=True)
    older = replace(run, tables={name: table for name, table in run.tables.items() if name != "fingerprints"})
    assert "have no fingerprints" in str(kgcore.meta(older, analyse(mixed)))
    assert kgcore.meta(run, analyse(replace(others, values=values))).info["patients"]["analysed"] == 400


@pytest.mark.parametrize(("numeric", "mutations"), [(1, 0), (2, 2), (0, 8), (0, 60), (6, 0), (100, 0)])
def test_different_people_are_not_taken_for_twins(numeric, mutations):
    for seed in range(10):
        pair = [
            simulate(size, numeric, mutations, effect=lambda values: 2 * values[:, 0], seed=seed + size)
            for size in (60 + 30 * seed, 500)
        ]
        residuals = tuple(task.outcome.residuals() for task in pair)
        assert not fingerprints.shared(*map(fingerprints.of_task, pair), residuals)


@pytest.mark.parametrize("patients", [100, 400])
def test_a_pooled_echo_is_shown_as_such(patients, cohort, analyse):
    tasks = [cohort(seed, patients, effect=lambda values: values[:, 0] + 0.7 * values[:, 1]) for seed in (1, 2, 3)]
    for task in tasks:
        task.values[:, 2] = -0.8 * task.values[:, 0] + 0.6 * task.values[:, 2]
    runs = [analyse(task) for task in tasks]
    older = [
        replace(run, tables=run.tables | {"effects": run.tables["effects"].drop(columns="sketch")}) for run in runs
    ]
    for pooled in (runs, [runs[0], *older[1:]]):
        found = kgcore.meta(pooled).biomarkers.query("significant").set_index("features")
        assert found["explained_by"].fillna("").to_dict() == {"G0": "", "G1": "", "G2": "G0 per SD"}


def test_a_slight_correlation_with_a_very_strong_finding_makes_an_echo(cohort, analyse):
    tasks = [cohort(seed, 900, effect=lambda values: 1.2 * values[:, 0]) for seed in (1, 2)]
    for task in tasks:
        task.values[:, 2] = 0.2 * task.values[:, 0] + 0.98 * task.values[:, 2]
    found = kgcore.meta([analyse(task) for task in tasks]).biomarkers.query("significant").set_index("features")
    assert found["explained_by"].fillna("").to_dict() == {"G0": "", "G2": "G0 per SD"}


def test_spellings_of_one_level_are_pooled():
    def run(seed, smoker, sex):
        task = simulate(100, 2, 0, seed=seed)
        frame = task.to_frame().add_prefix(f"site{seed}-", axis="index").assign(months=task.outcome.time, died=1)
        frame = frame.assign(smoker=smoker * 50, sex=np.repeat(sex, 50), died=task.outcome.event.astype(int))
        outcome, output = {"time": "months", "event": "died"}, {"assessors": ["cohorts"]}
        return kgcore.run(frame, outcome=outcome, plugins=["pair-search"], output=output, jobs=1)

    runs = (
        run(1, ["Yes", "No"], ["M", "F"]),
        run(2, [1, 0], ["Male", "Female"]),
        run(3, ["TRUE", "FALSE"], ["male", "female"]),
    )
    table = kgcore.meta(runs).biomarkers
    assert table["cohorts"].tolist() == [3] * 4


def test_opposite_classes_in_other_words_are_refused():
    def run(seed, classes):
        task = simulate(100, 2, 0, outcome="label", seed=seed)
        frame = task.to_frame().add_prefix(f"site{seed}-", axis="index")
        frame["y"] = np.array(classes)[task.outcome.event.astype(int)]
        outcome, output = {"label": "y", "positive": classes[1:]}, {"assessors": ["cohorts"]}
        return kgcore.run(frame, outcome=outcome, plugins=["pair-search"], output=output, jobs=1)

    with pytest.raises(InputError, match="worse in one"):
        kgcore.meta(run(1, ["NR", "R"]), run(2, ["Responder", "Non-responder"]))


def test_values_in_other_units_are_refused(cohort, analyse):
    first, second = (cohort(seed, outcome="continuous") for seed in (1, 2))
    second = replace(second, outcome=replace(second.outcome, value=100 * second.outcome.value))
    with pytest.raises(InputError, match="same units"):
        kgcore.meta(analyse(first), analyse(second))

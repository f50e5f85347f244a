from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import kgcore
from kgcore import Column, Config, Step, Survival
from kgcore_subtypes.assays import AssayParams, fit_assays
from kgcore_subtypes.humps import bridging

QUICK = {"robustness": {"bootstrap": 3, "permutations": 0}}


def found(task, **params):
    return kgcore.fit(Step(use="subtypes", **params), task).result


@pytest.fixture(scope="module")
def fit(planted):
    return kgcore.fit("subtypes", planted(0)[0])


def test_a_large_modality_does_not_drown_a_small_one(planted, fit):
    task, truth = planted(0)
    assert ari(truth, fit.result.groups) == 1 and fit.result.metrics["separated"]
    assert ari(truth, kgcore.fit(Step(use="kmeans", k=3), task).result.groups) < 0.2
    assert fit.result.tables["summary"]["n"].tolist() == sorted(np.bincount(truth), reverse=True)
    assert fit.result.tables["marks"]["feature"].str.startswith("protein").all()


def test_micro_rnas_count_as_an_omic_of_their_own(planted):
    task, truth = planted(0)
    kinds = ("hsa-mir-", "kshv-miR-K")
    names = [f"{kinds[j % 2]}{j}" if each.modality == "protein" else each.name for j, each in enumerate(task.columns)]
    task = task.with_features(task.values, [kgcore.Column(name, modality="expression", scale="log") for name in names])
    result = kgcore.fit("factors", task).result
    loadings = result.tables["loadings"]
    assert (loadings["feature"].str.startswith(kinds) == (loadings["modality"] == "expression 2")).all()
    assert ari(truth, kgcore.fit("subtypes", task).result.groups) == 1


def test_neither_the_order_of_columns_nor_a_step_of_factors_changes_them(planted, fit):
    task = planted(0)[0]
    backwards = found(task.with_features(task.values[:, ::-1], task.columns[::-1]))
    assert backwards.patients.equals(fit.result.patients)
    assert ari(fit.result.groups, kgcore.fit(["factors", "subtypes"], task).result.groups) == 1


@pytest.mark.parametrize("kind", ["independent", "gradients", "mutation burden"])
def test_there_are_none_in_noise(task_of, kind):
    invented = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        genes = rng.standard_normal((100, 80))
        if kind == "gradients":
            genes += rng.standard_normal((100, 3)) @ rng.standard_normal((3, 80))
        mutated = rng.random((100, 80)) < 0.1 * rng.lognormal(0, 0.8 * (kind == "mutation burden"), (100, 1))
        result = found(task_of(expression=genes, mutation=mutated))
        invented += result.metrics["subtypes"] > 0
        assert result.metrics["subtypes"] or ((result.groups == -1).all() and result.metrics["reason"])
    assert invented <= 2  # at a true 5%, more than two of twelve happens one time in fifty


def test_groups_that_are_asked_for_in_one_cloud_are_called_cuts(planted):
    result = found(planted(0, separation=0)[0], k=3)
    assert result.groups.nunique() == 3 and "not subtypes" in result.notes[0]


@pytest.mark.parametrize("source", ["batch", "cohort", "panel", "sex"])
def test_a_source_is_no_subtype_and_hides_none(planted, source):
    for separation in (0, 1):
        task, truth = planted(1, separation=separation)
        rng = np.random.default_rng(0)
        second = rng.random(len(task)) < 0.5
        task = replace(task, values=task.values + np.outer(second, rng.normal(0, 1.5, len(task.columns))))
        assert ari(truth * 2 * separation + second, found(task).groups) > 0.9
        if source == "sex":
            task = task.with_features(np.column_stack([task.values, second]), (*task.columns, Column("Sex", "binary")))
        else:
            task = replace(task, **{source: second.astype(str)})
        result = found(task)
        assert ari(truth, result.groups) > 0.95 if separation else result.metrics["subtypes"] == 0


def test_blanks_make_no_subtype_and_a_patient_without_the_telling_assay_gets_none(planted):
    task, truth = planted(2, 200)
    values = task.values.copy()
    values[:60, :200] = values[60:100, 200:] = np.nan
    groups = found(replace(task, values=values)).groups.to_numpy()
    told = ~np.isnan(values[:, -1])
    assert (groups[~told] == -1).all() and ari(truth[told], groups[told]) > 0.95
    cloud = planted(2, 200, separation=0)[0]
    assert found(replace(cloud, values=np.where(np.isnan(values), np.nan, cloud.values))).metrics["subtypes"] == 0


def test_new_patients_are_placed_from_few_features_and_on_another_scale(planted, fit):
    task, truth = planted(3)
    rule = fit.result.tables["rule"]
    expected = fit.model.apply(task).groups
    assert ari(truth, expected) == 1
    for other in (task.select(rule["feature"]), replace(task, values=2**task.values)):
        assert (fit.model.apply(other).groups == expected).mean() > 0.95
    values = task.to_frame()[rule["feature"]].to_numpy().clip(rule["lowest"].to_numpy(), rule["highest"].to_numpy())
    z, means = (values - rule["mean"].to_numpy()) / rule["sd"].to_numpy(), rule.filter(like="subtype_").to_numpy()
    assert (((z[:, :, None] - means) ** 2).sum(axis=1).argmin(axis=1) == expected).mean() > 0.95


def test_confidence_is_the_chance_of_being_right(planted):
    fit = kgcore.fit("subtypes", planted(0, 400, separation=0.4)[0])
    task, truth = planted(1, 2000, separation=0.4)
    placed = fit.model.apply(task)
    right, confidence = placed.groups.to_numpy() == truth, placed.patients["confidence"].to_numpy()
    assert right.mean() == pytest.approx(confidence.mean(), abs=0.03)
    assert right[confidence < 0.8].mean() < 0.8 < right[confidence >= 0.8].mean()


def test_validation_says_whether_they_exist_again(planted, tmp_path):
    def cohort(seed, separation=1.0):
        task = planted(seed, separation=separation)[0]
        return replace(task, outcome=Survival.simulate(np.zeros(len(task)), 0.7, np.random.default_rng(seed)))

    config = Config(plugins=["subtypes"], output={"families": ["single"]}, **QUICK)
    run = kgcore.analyse(cohort(0), config)
    assert run.metrics["subtypes"]["stability"] > 0.95 and run.patients["subtypes_confidence"].min() > 0.5
    again, lost = (kgcore.apply_run(run, cohort(1, separation), config, True) for separation in (1, 0))
    assert [each.metrics["subtypes"]["subtypes_found_again"] for each in (again, lost)] == [3, 0]
    again.save(tmp_path / "again")
    assert "3 subtypes were found again" in (tmp_path / "again" / "report.html").read_text()


@pytest.mark.parametrize(
    "odd", ["one column", "constant", "clinical", "categories", "few patients", "repeats", "blank"]
)
def test_an_odd_cohort_does_not_break_the_default_run(planted, odd):
    task = planted(0, 60)[0].select(f"protein{j}" for j in range(20))
    codes = [Column(column.name, "categorical", levels=("low", "high")) for column in task.columns]
    task = {
        "one column": task.select(["protein0"]),
        "constant": replace(task, values=np.ones_like(task.values)),
        "clinical": task.with_features(task.values, (Column(name) for name in task.names)),
        "categories": task.with_features(1.0 * (task.values > task.values.mean(axis=0)), codes),
        "few patients": task.take(np.arange(12)),
        "repeats": replace(task, values=task.values[np.arange(60) % 2]),
        "blank": replace(task, values=np.where(np.arange(20) == np.arange(60)[:, None] % 20, task.values, np.nan)),
    }[odd]
    run = kgcore.analyse(task, Config(**QUICK))
    assert not run.info["broken"] and not run.info["failed_draws"]
    assert run.patients["subtypes_group"].nunique() == {"clinical": 3, "repeats": 2}.get(odd, 0)


def test_the_leukaemias_follow_their_cytogenetics_and_not_their_sex(data, examples):
    task = kgcore.load_cohort(kgcore.load_config(examples / "laml_expression_500.toml")).task
    groups, clinical = found(task).groups, task.to_frame()
    assert abs(ari(clinical["SEX"], groups)) < 0.05
    assert groups[clinical["CYTOGENETIC_CODE_OTHER"] == "PML-RARA"].nunique() == 1 < groups.nunique()


def test_a_training_sample_with_wild_values_is_not_taken_for_another_platform(planted):
    task = planted(0)[0]
    task.values[0, 200:230] += 200
    for assay, fitted in fit_assays(task, AssayParams()):
        np.testing.assert_allclose(assay.standardised(task), fitted, atol=1e-5)


@pytest.mark.parametrize("shape", ["skewed", "flat", "curved", "purity"])
def test_a_continuum_has_no_subtypes(task_of, shape):
    invented = 0
    for seed in range(6):
        rng = np.random.default_rng(seed)
        noise, flat, pure = rng.standard_normal((200, 80)), rng.uniform(-1.7, 1.7, (200, 2)), rng.beta(5, 2, (200, 1))
        gradients = {"skewed": rng.exponential(size=(200, 2)), "flat": flat, "curved": flat[:, :1] ** [1, 2]}
        if shape == "purity":
            genes = np.log2(pure * 2**noise + (1 - pure) * 2 ** rng.normal(0, 2.5, 80))
        else:
            genes = noise + gradients[shape] @ rng.standard_normal((2, 80))
        invented += found(task_of(expression=genes)).metrics["subtypes"] > 0
    assert invented <= 1


@pytest.mark.parametrize(("failed", "noise"), [(4, 8), (15, 4)])
def test_failed_samples_hide_no_subtype(planted, failed, noise):
    task, truth = planted(0)
    task.values[:failed] += np.random.default_rng(0).normal(0, noise, (failed, len(task.columns)))
    assert ari(truth[failed:], found(task).groups[failed:]) > 0.95


def test_a_column_of_plates_is_no_subtype_though_undeclared(planted):
    (task, truth), rng = planted(1), np.random.default_rng(0)
    plate = rng.integers(4, size=len(task))
    values = np.column_stack([task.values + rng.normal(0, 1.5, (4, len(task.columns)))[plate], plate])
    result = found(task.with_features(values, (*task.columns, Column("RNA_Plate", "categorical", levels=(*"abcd",)))))
    assert ari(truth, result.groups) > 0.95 and 'batch = "RNA_Plate"' in result.notes[0]
    assert found(task.with_features(values, (*task.columns, Column("Platelets")))).metrics["subtypes"] > 3


def test_one_y_gene_among_women_is_not_sex(planted):
    (task, truth), rng = planted(1), np.random.default_rng(0)
    genes = [Column(gene, "numeric", "expression", "log", gene) for gene in ("KDM5D", "DDX3Y", "RPS4Y1")]
    values = rng.standard_normal((len(task), 3)) + np.outer(truth == 0, [8, 0, 0])
    assert ari(truth, found(task.with_features(np.hstack([task.values, values]), (*task.columns, *genes))).groups) == 1


def test_the_carriers_of_one_amplicon_are_no_subtype(task_of):
    rng = np.random.default_rng(0)
    amplified = np.repeat(rng.random((250, 6)) < 0.08, 5, axis=1) ^ (rng.random((250, 30)) < 0.003)
    task = task_of(cna=amplified)
    calls = (replace(column, kind="categorical", levels=("none", "amplified")) for column in task.columns)
    assert found(task.with_features(task.values, calls)).metrics["subtypes"] == 0


def test_twenty_patients_are_enough_and_fewer_are_not_searched(task_of):
    side, rng = np.arange(20) % 2, np.random.default_rng(0)
    task = task_of(expression=rng.standard_normal((20, 100)) + np.outer(side, rng.normal(0, 2, 100)))
    assert ari(side, found(task).groups) == 1
    few = kgcore.analyse(task.take(np.arange(14)), Config(plugins=["subtypes"]))
    assert "subtypes: not sought" in str(few) and "subtypes" not in few.metrics["subtypes"]


def test_a_patient_between_all_subtypes_has_little_confidence(planted, fit):
    assert fit.model.apply(planted(3)[0]).patients["confidence"].median() > 0.99
    task = planted(0)[0]
    assert (
        fit.model.apply(replace(task, values=0 * task.values + task.values.mean(axis=0))).patients["confidence"].max()
        < 0.5
    )


def test_validation_allows_another_mix_and_does_not_judge_without_the_features(planted):
    def with_outcome(task):
        return replace(task, outcome=Survival.simulate(np.zeros(len(task)), 0.7, np.random.default_rng(0)))

    config = Config(plugins=["subtypes"], output={"families": ["single"], "reporters": []}, **QUICK)
    run, (task, truth) = kgcore.analyse(with_outcome(planted(0)[0]), config), planted(1, 300)
    mixed = task.take(
        np.r_[np.flatnonzero(truth == 0), np.flatnonzero(truth == 1)[:20], np.flatnonzero(truth == 2)[:5]]
    )
    assert kgcore.apply_run(run, with_outcome(mixed), config, True).metrics["subtypes"]["subtypes_found_again"] >= 2
    lacking = kgcore.apply_run(run, with_outcome(task.select(task.names[:200])), config, True).metrics["subtypes"]
    assert lacking["sought"] is False and "subtypes_found_again" not in lacking


def test_a_panel_of_lung_cancers_has_none(data, examples):
    assert found(kgcore.load_cohort(kgcore.load_config(examples / "lung_msk_mind_2020.toml")).task).groups.max() < 0


@pytest.mark.parametrize(("name", "role"), [("sex", "covariates"), ("SeqBatch", "strata_columns")])
def test_sex_or_a_batch_is_no_subtype_when_the_outcome_allows_for_it(task_of, name, role):
    side, rng = np.arange(100) % 2, np.random.default_rng(0)
    task = task_of(expression=rng.standard_normal((100, 100)) + np.outer(side, rng.normal(0, 1, 100)))
    assert ari(side, found(task).groups) == 1
    declared = replace(task, **{role: pd.DataFrame({name: np.array(["a", "b"])[side]})})
    assert found(declared).metrics["reason"] == f"the only factors follow {name}"


def test_either_of_two_telling_assays_places_a_patient(task_of):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=200)
    genes, sites = (rng.standard_normal((200, 100)) + rng.standard_normal((3, 100))[truth] for _ in range(2))
    genes[:30], sites[100:] = np.nan, np.nan
    assert ari(truth, found(task_of(expression=genes, methylation=sites)).groups) == 1


def test_a_curve_is_bridged_and_groups_on_it_are_not():
    course = np.linspace(0, 3, 200)
    points, labels = np.column_stack([np.cos(course), np.sin(course)]), (course > 1.5).astype(int)
    assert bridging(points, labels) == pytest.approx(1, abs=0.1)
    assert bridging(points + labels[:, None] * [-0.5, 0], labels) == 0

from dataclasses import replace

import numpy as np
import pytest

import kgcore
from kgcore import Config, InputError, Step, Survival


@pytest.fixture(scope="module")
def cohort(task_of):
    """One factor in both omics, and one in each alone."""
    rng = np.random.default_rng(0)
    truth = rng.standard_normal((240, 3))
    genes = truth[:, [0, 1]] @ (rng.standard_normal((2, 300)) * (rng.random((2, 300)) < 0.3))
    proteins = truth[:, [0, 2]] @ (rng.standard_normal((2, 60)) * (rng.random((2, 60)) < 0.5))
    blocks = {"expression": genes, "protein": proteins}
    return task_of(**{name: block + rng.standard_normal(block.shape) for name, block in blocks.items()}), truth


def matches(truth, vectors):
    return np.abs(np.corrcoef(truth.T, np.asarray(vectors).T)[: truth.shape[1], truth.shape[1] :])


def test_planted_factors_are_found_in_their_own_modalities(cohort):
    task, truth = cohort
    result = kgcore.fit("factors", task).result
    correlation = matches(truth, result.vectors)
    assert result.metrics["factors"] == 3 and correlation.max(axis=1).min() > 0.95
    shares = result.tables["variance"].pivot(index="factor", columns="modality", values="variance_explained")
    assert (shares.to_numpy()[correlation.argmax(axis=1)] > 0.02).tolist() == [[1, 1], [1, 0], [0, 1]]
    # Against each gene's own regression on the true factor.
    direct = np.mean(matches(truth[:, [1]], task.values[:, :300]) ** 2)
    assert shares["expression"].iloc[correlation[1].argmax()] == pytest.approx(direct, abs=0.015)


def test_new_patients_are_projected_through_blanks_and_missing_modalities(cohort):
    task, truth = cohort
    values = np.where(np.random.default_rng(1).random(task.values.shape) < 0.2, np.nan, task.values)
    values[::3, :300] = values[-1] = np.nan
    task, new = replace(task, values=values), np.arange(160, 240)
    placed = kgcore.fit("factors", task.take(np.arange(160))).model.apply(task.take(new))
    no_genes = new % 3 == 0
    assert matches(truth[new], placed.vectors)[[0, 2]].max(axis=1).min() > 0.9
    assert matches(truth[new][no_genes], placed.vectors[no_genes])[0].max() > 0.9
    assert placed.patients.iloc[-1].isna().all()


def test_a_factor_is_found_in_mutations(task_of):
    rng = np.random.default_rng(0)
    truth = rng.standard_normal((300, 1))
    mutated = truth * rng.standard_normal(60) + rng.standard_normal((300, 60)) > 1
    assert matches(truth, kgcore.fit("factors", task_of(mutation=mutated)).result.vectors).max() > 0.9


def test_noise_and_declared_batches_give_no_factor(task_of):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        batch = rng.integers(3, size=100)
        genes = rng.standard_normal((100, 150)) + 2 * rng.standard_normal((3, 150))[batch]
        task = task_of(expression=genes, mutation=rng.random((100, 50)) < 0.1)
        assert kgcore.fit("factors", replace(task, batch=batch.astype(str))).result.metrics["factors"] == 0
    assert kgcore.fit("factors", task).result.metrics["factors"] == 2


def test_the_family_finds_the_factor_that_drives_the_outcome(cohort):
    task, truth = cohort
    task = replace(task, outcome=Survival.simulate(0.6 * truth[:, 2], 0.7, np.random.default_rng(0)))
    output = {"families": ["factor"], "assessors": ["search"], "reporters": []}
    run = kgcore.analyse(task, Config(plugins=["factors"], output=output, robustness={"permutations": 99}))
    (found,) = run.biomarkers.query("significant").itertuples()
    number = found.signature.split()[1]
    assert found.family == "factor" and abs(np.corrcoef(run.patients[f"factors_{number}"], truth[:, 2])[0, 1]) > 0.95


def test_an_unknown_modality_is_refused(cohort):
    with pytest.raises(InputError, match="Did you mean protein"):
        kgcore.fit(Step(use="factors", modalities=["proteins"]), cohort[0])


def test_calls_are_read_as_odds_and_not_as_numbers(task_of):
    rng = np.random.default_rng(0)
    truth = rng.standard_normal((600, 1))
    task = task_of(mutation=1.5 * truth * rng.standard_normal(60) + rng.logistic(size=(600, 60)) > 3)
    fit, new = kgcore.fit(Step(use="factors", max_factors=1), task.take(np.arange(400))), np.arange(400, 600)
    z = (task.values - task.values.mean(axis=0)) / task.values.std(axis=0).clip(1e-9)
    as_numbers = np.linalg.svd(z, full_matrices=False)[0][new, :1]
    placed = fit.model.apply(task.take(new)).vectors
    assert matches(truth[new], placed).max() > matches(truth[new], as_numbers).max()
    np.testing.assert_allclose(fit.model.apply(task.take(new[:1])).vectors, placed[:1], atol=1e-4)

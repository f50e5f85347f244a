from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy import sparse, stats

from kgcore import Column, Graph, InputError, Label, Step
from kgcore.engine.chain import Fitter
from kgcore.engine.setup import Setup
from kgcore.testing import simulate
from kgcore_egnf import draws, network_selection
from kgcore_features import deseq2, moderated_t
from kgcore_features.anova import f_statistic, unit_columns
from kgcore_features.log_expression import reference, size_factors

NETWORK = [Step(use="expression-clusters", by_class=True), Step(use="network-selection", draws=500)]
NORMALISE, SCREEN = Step(use="log-expression"), Step(use="differential-expression")


def fit(task, *steps):
    return Fitter(task, Setup()).fit(steps)


def paired(patients, genes, seed=0):
    """Two samples of each patient, the second positive."""
    task = simulate(2 * patients, genes, 0, outcome="label", seed=seed)
    return replace(task, patients=np.repeat(task.patients[::2], 2), outcome=Label(np.arange(2 * patients) % 2 == 1))


def counts(genes=120, seed=0):
    """The first ten genes are fourfold in the positive class, whose samples are also sequenced more deeply."""
    task, rng = paired(12, genes, seed), np.random.default_rng(seed)
    positive = task.outcome.event[:, None]
    mean = rng.lognormal(5, 1, genes) * rng.lognormal(0, 0.3, (24, 1)) * 3.0**positive
    mean[:, :10] *= 4.0**positive
    values = rng.negative_binomial(10, 10 / (10 + mean)).astype(float)
    return task.with_features(values, (replace(column, scale="counts") for column in task.columns))


def planted(selected, count):
    return sum(int(name[1:]) < count for name in selected)


def rows(matrix):
    matrix = sparse.csr_array(matrix)
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)


def test_without_moderation_it_is_students_t_test(monkeypatch):
    monkeypatch.setattr(moderated_t, "_prior", lambda *_: (0.0, 1.0))
    task = paired(15, 6)
    values, positive = task.values, task.outcome.event
    values[3, 0] = np.nan
    for block, test in [(np.zeros(30, int), stats.ttest_ind), (np.arange(30) // 2, stats.ttest_rel)]:
        expected = test(values[positive], values[~positive], nan_policy="omit")
        _, t, p = moderated_t.moderated_t(values, positive, block)
        assert t == pytest.approx(expected.statistic) and p == pytest.approx(expected.pvalue)


def test_moderation_recovers_the_prior_and_stays_calibrated():
    rng = np.random.default_rng(0)
    variance = 2 * 6 / rng.chisquare(6, 20_000)
    values = rng.standard_normal((6, 20_000)) * np.sqrt(variance)
    prior = moderated_t._prior(values.var(axis=0, ddof=1), np.full(20_000, 5))
    assert prior == pytest.approx((6, 2), rel=0.1)
    p = moderated_t.moderated_t(values, np.arange(6) < 3, np.zeros(6, int))[2]
    assert (p < 0.05).mean() == pytest.approx(0.05, abs=0.005)


def test_pairing_finds_what_patients_differences_hide():
    task = paired(30, 200)
    task.values[:] += np.repeat(np.random.default_rng(1).normal(0, 10, (30, 200)), 2, axis=0)
    task.values[1::2, :10] += 2
    assert planted(fit(task, SCREEN).result.selected[:10], 10) == 10
    unpaired = fit(task, SCREEN.override({"within_patient": False})).result
    assert unpaired.metrics["differential_genes"] == 0 and "0 genes pass" in unpaired.notes[0]


@pytest.mark.parametrize("step", [SCREEN, Step(use="anova")], ids=lambda step: step.use)
def test_genes_that_follow_a_declared_batch_are_passed_over(step):
    """The first ten genes follow the class, and the next ten only the batch, which mostly shares it."""
    task = simulate(400, 60, 0, outcome="label", events=0.5)
    second = task.outcome.event ^ (np.arange(400) % 6 == 0)
    task.values[task.outcome.event, :10] += 1.2
    task.values[second, 10:20] += 5
    assert planted(fit(task, step).result.selected[:10], 10) == 0
    assert planted(fit(replace(task, batch=second.astype(str)), step).result.selected[:10], 10) == 10


def test_classes_that_are_the_batches_are_refused():
    task = simulate(30, outcome="label")
    with pytest.raises(InputError, match="no stratum or batch holds both classes"):
        fit(replace(task, batch=task.outcome.event.astype(str)), SCREEN)


def test_size_factors_and_tests_are_pydeseq2s():
    pydeseq2 = pytest.importorskip("pydeseq2.preprocessing")
    task = counts(60)
    assert size_factors(task.values, reference(task.values)) == pytest.approx(
        pydeseq2.deseq2_norm(task.values)[1], 1e-3
    )
    result = fit(task, NORMALISE, SCREEN.override({"shortlist": 30})).result
    assert result.metrics["differential_test"] == "deseq2" and planted(result.selected[:10], 10) == 10
    # With size factors from the shortlist alone, the planted change would look smaller.
    assert result.tables["differential"]["log2_fold_change"][:10].mean() == pytest.approx(2, abs=0.25)


def test_sequencing_depth_is_not_tested_as_a_gene():
    task = counts(30)
    depth = Column("sequencing_depth", modality="technical")
    task = task.with_features(np.column_stack([task.values, np.log2(task.values.sum(axis=1))]), (*task.columns, depth))
    assert sorted(fit(task, SCREEN.override({"test": "moderated-t"})).result.selected) == sorted(task.names[:30])


def test_counts_are_corrected_for_depth_one_sample_at_a_time():
    task = counts()
    done = fit(task, NORMALISE, SCREEN.override({"test": "moderated-t"}))
    assert planted(done.result.selected[:10], 10) == 10 and done.result.metrics["differential_genes"] < 15
    one = task.take(np.array([3]))
    deeper = done.model.apply(replace(one, values=5 * one.values)).task
    assert deeper.values[0] == pytest.approx(done.result.task.values[3])


def test_counts_without_the_extra_name_the_install_command(monkeypatch):
    monkeypatch.setattr(deseq2, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[deseq2\]"'):
        fit(counts(), SCREEN)


def test_hits_needed_is_the_hypergeometric_threshold():
    for genes, listed, members, level in product((30, 1000), (3, 12, 25), (5, 20), (0.05, 1e-4)):
        hits, tail = draws.hits_needed(genes, listed, members, level), stats.hypergeom(genes, listed, members).sf
        assert tail(hits - 1) <= level < tail(hits - 2)


def test_modularity_optimisation_finds_planted_communities():
    graph = nx.planted_partition_graph(4, 15, 0.8, 0.02, seed=1)
    community = draws.optimise_modularity(*rows(nx.to_scipy_sparse_array(graph)), np.arange(60, dtype=np.uint32))
    assert {frozenset(np.flatnonzero(community == k)) for k in community} == {*map(frozenset, graph.graph["partition"])}


def test_the_means_are_those_of_every_possible_draw():
    """With communities of two, a gene is in one exactly when it has a neighbour."""
    rng = np.random.default_rng(0)
    sizes = np.array([1, 2, 3, 4, 3, 2])
    gene, first = np.repeat(np.arange(6), sizes), np.append(0, np.cumsum(sizes))
    upper = (rng.random((len(gene),) * 2) < 0.2) & (gene[:, None] < gene)
    adjacency = upper | upper.T
    every = product(*(np.flatnonzero(gene == each) for each in range(6)))
    degrees = np.array([adjacency[np.ix_(drawn, drawn)].sum(axis=1) for drawn in every])
    params = network_selection.Params(draws=10_001, min_community=2)
    means, made = network_selection._criteria(sparse.csr_array(3.0 * adjacency), first[:-1], None, params, rng)
    assert made == 10_001 and means["degree"].tolist() == pytest.approx(degrees.mean(axis=0))
    assert means["frequency"].tolist() == pytest.approx((degrees > 0).mean(axis=0), abs=0.02)


def test_draws_stop_early_with_the_genes_that_many_more_would_choose():
    task = modules()
    settled, many = (fit(task, NETWORK[0], Step(use="network-selection", draws=n)).result for n in (None, 10_000))
    assert settled.metrics["draws"] < many.metrics["draws"] == 20_000
    assert set(settled.selected) == set(many.selected)


def modules(seed=0):
    """Of 300 genes, the first 16 move together in the positive class and the next 16 in the negative."""
    task = simulate(160, 300, 0, outcome="label", events=0.5, seed=seed)
    factor, positive = 2 * np.random.default_rng(seed + 1).standard_normal((160, 1)), task.outcome.event
    task.values[positive, :16] += factor[positive]
    task.values[~positive, 16:32] += factor[~positive]
    return task


@pytest.mark.parametrize("seed", range(3))
def test_draws_recover_each_classes_planted_module(seed):
    result = fit(modules(seed), *NETWORK).result
    assert planted(result.selected, 32) >= 28 and len(set(result.selected)) == 32
    assert planted(result.selected[1::2], 16) >= 14


def test_near_copies_are_passed_over_while_there_are_other_genes():
    task = modules()
    task.values[:, :16] = task.values[:, :1] + 0.1 * task.values[:, 100:116]
    for limit, keep, found in ((1, 32, 16), (0.8, 32, 1), (0.8, 300, 16)):
        step = NETWORK[1].override({"max_correlation": limit, "keep": keep})
        assert planted(fit(task, NETWORK[0], step).result.selected, 16) == found


def test_paired_ratios_recover_genes_that_change_together():
    task = paired(80, 200)
    task.values[1::2] = task.values[::2] + 0.3 * task.values[1::2]
    task.values[1::2, :16] += np.random.default_rng(1).standard_normal((80, 1))
    selected = fit(task, NETWORK[0].override({"paired": True}), NETWORK[1].override({"keep": 16})).result.selected
    assert planted(selected, 16) >= 14


def test_pathways_credit_the_genes_of_an_enriched_set_only():
    task = modules()
    nodes, types = [*task.names, "module", "scattered"], ["gene"] * 300 + ["pathway"] * 2
    sets = Graph.from_edges(nodes, types, [*range(8), *range(100, 300, 20)], [300] * 8 + [301] * 10)
    task = replace(task, priors={"sets": sets})
    ranks = fit(task, *NETWORK).result.tables["gene_ranks"].query("network == 'positive'")
    assert planted(ranks.nlargest(8, "pathway")["feature"], 8) == 8
    assert (ranks["pathway"][ranks["feature"].isin(task.names[8:100])] == 0).all()
    assert "pathway" not in fit(task, NETWORK[0], NETWORK[1].override({"pathways": False})).result.tables["gene_ranks"]


def test_f_is_one_way_anovas():
    task = simulate(50, 5, 0, outcome="label")
    expected = stats.f_oneway(task.values[task.outcome.event], task.values[~task.outcome.event]).statistic
    assert f_statistic(*unit_columns(task)[1:]) == pytest.approx(expected)


def test_mrmr_passes_over_the_copies_that_anova_takes():
    task = simulate(400, 30, 0, effect=lambda x: 1.2 * x[:, 0] + 0.8 * x[:, 1])
    task.values[:, 2:5] = task.values[:, :1] + 0.05 * task.values[:, 2:5]
    assert "G1" not in fit(task, Step(use="anova", keep=2)).result.selected
    assert "G1" in fit(task, Step(use="mrmr", keep=2)).result.selected


def test_wgcna_finds_the_modules_and_prefers_the_one_that_follows_the_outcome():
    task = simulate(150, 200, 0, outcome="label", events=0.5)
    factors = 1.5 * np.random.default_rng(1).standard_normal((150, 3))
    factors[:, 0] += 2 * task.outcome.event
    task.values[:, :90] += np.repeat(factors, 30, axis=1)
    result = fit(task, Step(use="wgcna", keep=30)).result
    assert result.metrics["modules"] == 3 and planted(result.selected, 30) == 30


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([SCREEN.override({"test": "deseq2"})], "needs raw counts"),
        ([SCREEN.override({"within_patient": True})], r"\[cohort\] patient"),
        ([Step(use="patient-feature"), NETWORK[1]], "expression-clusters builder"),
        ([NETWORK[0], NETWORK[1].override({"pathways": True})], "gene sets"),
    ],
)
def test_bad_input(steps, message):
    with pytest.raises(InputError, match=message):
        fit(simulate(30, outcome="label"), *steps)

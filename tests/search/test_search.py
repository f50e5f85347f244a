from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from kgcore import (
    Baseline,
    Cohort,
    Column,
    InputError,
    Label,
    Markers,
    Result,
    Signature,
    Spec,
    analyse,
    apply_run,
    register,
    threshold,
)
from kgcore.engine.workers import Workers
from kgcore.testing import simulate
from kgcore_evidence.families.pairs import PairSearch, Space
from kgcore_evidence.search import Params

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::FutureWarning")


def pair_effect(x):
    return 1.3 * ((x[:, 0] > 0) & (x[:, 1] > 0))


def messy(kind, seed=0):
    """Gaps in blocks and at random, a rare mutation, and a column of three levels."""
    rng = np.random.default_rng(seed)
    task = simulate(150, 6, 3, outcome="label" if kind == "label" else "survival", effect=pair_effect, seed=seed)
    values = np.column_stack([task.values, rng.integers(3, size=150), np.arange(150) < 4])
    values[:40, 2:4] = values[rng.random(150) < 0.2, 6] = np.nan
    added = (
        Column("STAGE", "categorical", levels=("I", "II", "III")),
        Column("RARE_mut", "binary", "mutation", gene="RARE"),
    )
    task = task.with_features(values, (*task.columns, *added))
    return replace(task, treatment=rng.random(150) < 0.5) if kind == "treatment" else task


def markers_of(run):
    return next(iter(run.frozen.models.values())).steps[0].markers


@pytest.mark.parametrize("kind", ["survival", "label", "treatment"])
def test_the_scan_equals_scoring_each_pair_alone(search, kind):
    task = messy(kind)
    markers = markers_of(search(task, permutations=0))
    observed = Baseline.of(replace(task, markers=markers))
    space = Space.of(replace(task, markers=markers), observed, Params())
    pairs = combinations([name for name in markers.names if "RARE" not in name], 2)
    groups = np.column_stack([markers.signature(*pair).evaluate(task) for pair in pairs])
    groups = groups[:, np.minimum((groups == 1).sum(axis=0), (groups == 0).sum(axis=0)) >= space.fewest]
    assert space.size == groups.shape[1]
    for baseline in (observed, observed.shuffled(np.random.default_rng(0))):
        rough = space.pairs.above(baseline, 0)
        exact = space.pairs.exact(rough, baseline).deviances
        alone = baseline.deviance(baseline.tallies @ (groups == 1), baseline.tallies @ ~np.isnan(groups))
        assert np.sort(exact) == pytest.approx(np.sort(alone), abs=2e-3)
        assert np.sqrt(rough.deviances.clip(0)) == pytest.approx(np.sqrt(exact), abs=0.35)


@pytest.mark.parametrize("kind", ["survival", "label", "continuous", "treatment"])
@pytest.mark.parametrize(("patients", "events"), [(60, 0.5), (400, 0.1), (400, 0.9)])
def test_the_sieve_never_loses_the_strongest_pair(kind, patients, events):
    rng = np.random.default_rng(patients)
    task = simulate(patients, 40, 30, outcome="survival" if kind == "treatment" else kind, events=events)
    task.values[rng.random(task.values.shape) < 0.05] = np.nan
    task = replace(task, markers=threshold(task), treatment=rng.random(patients) < 0.5 if kind == "treatment" else None)
    observed = Baseline.of(task)
    space = Space.of(task, observed, Params())
    every_pair, scan = space.pairs.above(observed, 0), PairSearch.of(space, observed, None, Params())
    for baseline in [observed.shuffled(rng) for _ in range(15)]:
        largest = space.pairs.exact(every_pair, baseline).deviances.max()
        assert scan([baseline]).max() ** 2 == pytest.approx(largest, rel=1e-4)


@pytest.mark.parametrize("kind", ["survival", "label", "treatment"])
def test_every_marker_is_listed_once_by_its_telling_side(search, kind):
    task = messy(kind)
    table = search(task).biomarkers.set_index("signature")
    singles = table.query("family == 'single'")
    assert sorted(singles.features) == sorted([*task.names, "STAGE", "STAGE"])
    assert not singles.index.str.startswith("NOT").any()
    numeric = singles.effect[singles.features.str.startswith("G") & ((singles.p_cut < 0.5) | (kind != "treatment"))]
    assert (numeric > 1).all() if kind == "survival" else (numeric < 1).all()
    assert ((singles.effect_low < singles.effect) & (singles.effect < singles.effect_high)).all()
    assert singles.query("features == 'G2'").eval("n + n_other").item() == 110
    assert np.isnan(table.p_adjusted["RARE_mut"]) and "too few" in table.flag["RARE_mut"]
    assert not (table.p_adjusted < table.p_nominal).any() and table.q.dropna().between(0, 1).all()


def test_a_pair_is_found_and_the_echoes_of_a_strong_marker_are_not(search):
    run = search(simulate(600, 20, 10, effect=lambda x: pair_effect(x) + 1.2 * (x[:, 2] > 0)))
    table = run.biomarkers
    assert {"G0|G1", "G2"} <= set(table.features[table.significant])
    assert set("|".join(table.features[table.significant]).split("|")) == {"G0", "G1", "G2"}
    assert table.flag.str.contains("no better than a part").sum() > 20
    assert run.metrics["search"]["pairs"] <= 4 * 30 * 29 / 2 and len(run.tables["null"]) == 2 * 199
    assert [each.name for each in run.frozen.signatures] == table.signature[table.significant].tolist()


def test_two_proxies_of_a_strong_marker_are_explained_by_it(search):
    task = simulate(1500, 3, 0, effect=lambda x: 1.5 * (x[:, 0] > 0))
    task.values[:, 1:] += 2 * (task.values[:, :1] > 0)
    table = search(task).biomarkers.query("features == 'G1|G2'")
    assert not table.significant.any() and table.flag.str.contains("no better than a part").any()


def test_results_do_not_depend_on_column_order_or_workers(searching):
    task, config = messy("survival"), searching(39, thresholds={"columns": {"G0": "youden"}})
    first = analyse(task, config)
    pd.testing.assert_frame_equal(first.biomarkers, analyse(task, config, Workers(2)).biomarkers, check_exact=True)
    turned = analyse(task.with_features(task.values[:, ::-1], task.columns[::-1]), config)
    pd.testing.assert_frame_equal(first.biomarkers, turned.biomarkers)


def test_cutoffs_chosen_on_the_outcome_and_subgroups_raise_the_bar(search):
    task = simulate(200, 10, 0)
    plain = search(task).metrics["search"]["single_threshold"]
    assert search(task, thresholds={"default": "youden"}).metrics["search"]["single_threshold"] > plain + 0.2
    split = search(Cohort(simulate(200, 4, 0, effect=lambda x: 2 * x[:, 0]), 200, split=np.repeat(["a", "b"], 100)))
    assert split.biomarkers.p_adjusted.min() == pytest.approx(2 / 0.9 / 200)


def test_screening_keeps_all_singles_and_says_so(search):
    run = search(simulate(400, 60, 0, effect=pair_effect), plugin={"search": {"paired": 8}})
    assert (run.metrics["search"]["singles"], run.metrics["search"]["paired_features"]) == (60, 8)
    assert "G0|G1" in run.biomarkers.query("significant").features.tolist()
    assert any("strongest 8" in note for note in run.info["notes"])


def test_paired_samples_are_compared_within_patients(search):
    task, patient = simulate(80, 5, 0), np.arange(80) // 2
    label = np.arange(80) % 2 == 1
    task.values[:, 0] += 2 * label
    task.values[:, 1] = task.values[patient, 1]
    table = search(replace(task, patients=task.samples[patient], outcome=Label(label))).biomarkers
    assert table.query("significant").features.tolist() == ["G0"]
    assert table.query("features == 'G1'").effect.isna().all()


@pytest.mark.parametrize("permutations", [0, 20])
def test_too_few_permutations_are_pointed_out(search, permutations):
    run = search(simulate(200, effect=lambda x: 2 * x[:, 0]), permutations=permutations)
    assert not run.biomarkers.significant.any()
    assert any("22 or more" in note for note in run.info["notes"])


@pytest.mark.parametrize("kind", ["survival", "label", "treatment"])
@pytest.mark.parametrize("features", [["G0"], ["RARE_mut"], ["G2", "M0_mut"], []])
@pytest.mark.parametrize("patients", [12, 150])
def test_tiny_and_barren_cohorts_give_a_result(search, kind, features, patients):
    run = search(messy(kind).take(np.arange(patients)).select(features), permutations=10)
    assert set("|".join(run.biomarkers.features).split("|")) <= {*features, ""}


def best_triple(graph, task, params, context):
    markers = task.markers
    triples = [markers.take(np.array(parts)) for parts in combinations(range(1, 12, 2), 3)]
    z = task.outcome.score(np.column_stack([Signature(parts).evaluate(task) for parts in triples]))
    forged = Markers.of([(markers.names[1], "G0", 1.0, np.inf)])
    return Result(signatures=(Signature(triples[np.abs(z).argmax()]), Signature(forged, title="own cut")))


def test_proposals_outside_the_family_get_only_a_held_out_p(search):
    register(Spec("best-triple", "", best_triple, needs=("markers", "outcome"), gives=("signatures",)), "algorithm")

    def triple(seed, effect=None):
        table = search(
            simulate(300, 6, 0, effect=effect, seed=seed), plugins=["best-triple"], permutations=0
        ).biomarkers
        others = table.query("family == 'other'")
        assert len(others) == 2 and others.p_adjusted.isna().all() and set(others.found_by) == {"best-triple"}
        return others.query("signature != 'own cut'").iloc[0]

    assert triple(0, lambda x: 2.0 * (x[:, :3] > 0).all(axis=1)).p_held_out < 1e-4
    noise = pd.DataFrame([triple(seed) for seed in range(1, 11)])
    assert noise.p_nominal.median() < 0.1 < 0.4 < noise.p_held_out.median()


def test_pre_specified_signatures(search):
    task = messy("survival")
    g0, stage, m1, m2 = task.matrix(["G0", "STAGE", "M1_mut", "M2_mut"]).T
    named = {
        "at or above": ({"markers": [f"G0>={float(g0[0])!r}"]}, g0 >= g0[0]),
        "below": ({"markers": [f"G0 < {float(g0[0])!r}"]}, g0 < g0[0]),
        "range": ({"markers": ["-1 < G0 <= 5e-1", "STAGE = II"]}, (g0 > -1) & (g0 <= 0.5) & (stage == 1)),
        "wild": ({"markers": ["NOT M1_mut"], "genes": ["M2"]}, (m1 == 0) & (m2 == 1)),
        "any": ({"genes": ["M1", "m2", "NOBODY"], "at_least": 1}, m1 + m2 >= 1),
        "all": ({"genes": ["M1", "NOBODY"]}, np.zeros(1)),
    }
    run = search(task, signature=[{"name": name, **keys} for name, (keys, _) in named.items()])
    table = run.biomarkers.set_index("signature").loc[list(named)]
    assert table.n.tolist() == [carriers.sum() for _, carriers in named.values()]
    assert table.p_adjusted.min() == pytest.approx(2 * 5 * table.p_nominal.min())
    assert table.flag["all"] == "not evaluable" and any("NOBODY" in note for note in run.info["notes"])
    table = search(task, signature=[{"markers": ["NOT M1_mut"]}]).biomarkers
    assert table.query("features == 'M1_mut'").signature.tolist() == ["NOT M1_mut"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "give markers or genes"),
        ({"markers": ["G00 > 1"]}, "Did you mean G0"),
        ({"markers": ["G0"]}, "G0 is numeric"),
        ({"markers": ["STAGE > 1"]}, "STAGE = I"),
        ({"markers": ["STAGE = IV"]}, "It has: I, II, III"),
        ({"markers": ["1 < G0 > 2"]}, "write the range"),
        ({"genes": ["M1"], "at_least": 2}, "lists only 1"),
    ],
)
def test_bad_signatures_are_refused(search, keys, message):
    with pytest.raises(InputError, match=message):
        search(messy("survival"), signature=[keys])


def test_validation_tells_replicated_reversed_and_absent_apart(search, searching):
    run = search(simulate(500, 4, 0, effect=lambda x: (x > 0) @ np.ones(4)), plugin={"search": {"min_size": 200}})
    second = simulate(500, 4, 0, effect=lambda x: 1.0 * (x[:, 0] > 0) - (x[:, 1] > 0), seed=1)
    checked = apply_run(run, second.select(["G0", "G1", "G2"]), searching(), validating=True)
    table = checked.biomarkers.set_index("features").sort_index()
    assert table.replicated.tolist() == [True, False, False, pd.NA]
    assert table.p_adjusted["G0"] == pytest.approx(3 * table.p_nominal["G0"])
    assert (table.flag["G1"], table.flag["G3"]) == ("opposite direction", "not evaluable")
    assert (table.discovery_effect > 1).all() and any("lacks G3" in note for note in checked.info["notes"])
    with pytest.raises(InputError, match="treatment"):
        apply_run(run, replace(second, treatment=np.arange(500) < 250), searching(), validating=True)


def test_without_findings_the_leads_are_validated(search, searching):
    checked = apply_run(search(simulate(seed=3)), simulate(seed=4), searching(), validating=True)
    assert len(checked.biomarkers) == 10 and not checked.biomarkers.discovery_significant.any()
    assert any("best leads" in note for note in checked.info["notes"])


def test_a_named_signature_is_listed_where_nothing_varies(search):
    task = simulate(50, 1, 0)
    task.values[:] = 1
    assert search(task, signature=[{"markers": ["G0 > 0"]}]).biomarkers.flag.tolist() == ["not evaluable"]

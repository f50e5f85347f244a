import numpy as np
import pytest

from kgcore import Config, InputError, analyse
from kgcore.testing import simulate
from kgcore_embeddings.pareto import fronts

ALONE = {"assessors": [], "reporters": []}


def proposals(task, method="sociodim", builder=None, **given):
    steps = [{"use": "patient-feature", **(builder or {})}, {"use": method}, {"use": "pareto", **given}]
    return analyse(task, Config(step=steps, output=ALONE)).tables.get("pareto.pareto")


@pytest.mark.parametrize("seed", range(5))
def test_fronts_match_the_definition(seed):
    near, far = np.random.default_rng(seed).integers(8, size=(2, 60))
    beats = (near[:, None] <= near) & (far[:, None] >= far) & ((near[:, None] < near) | (far[:, None] > far))
    expected = np.zeros(60, int)
    for number in (1, 2, 3):
        expected[(expected == 0) & ~beats[expected == 0].any(axis=0)] = number
    assert list(fronts(near, far, 3)) == list(expected)


def test_a_planted_marker_is_proposed_for_the_right_outcome(method):
    table = proposals(simulate(300, 20, 5, effect=lambda x: 1.5 * (x[:, 0] > 0)), method)
    singles = table[table["signature"].str.fullmatch(r"G0 \S+ \S+")]
    assert dict(zip(singles["signature"].str.split().str[1], singles["outcome"], strict=True)) == {
        ">": "bad",
        "<=": "good",
    }


def test_a_planted_pair_is_on_the_first_front():
    table = proposals(
        simulate(400, 20, 5, outcome="label", events=0.4, effect=lambda x: 3.0 * (x[:, :2] > 0).all(axis=1))
    )
    found = table[table["signature"].str.fullmatch(r"G0 > \S+ AND G1 > \S+")]
    assert found[["outcome", "front"]].to_numpy().tolist() == [["good", 1]]


def test_small_groups_are_not_proposed():
    assert proposals(simulate(60), min_patients=31) is None
    assert not proposals(simulate(60), min_patients=28)["signature"].str.contains("AND").any()


def test_nothing_without_outcome_nodes():
    assert proposals(simulate(), builder={"supervised": False}) is None
    assert proposals(simulate(outcome=None)) is None


def test_it_needs_an_embedding():
    with pytest.raises(InputError, match="pareto needs an embedding"):
        analyse(simulate(), Config(plugins=["pareto"], output=ALONE))


def test_an_embedding_on_its_own_gives_groups_and_tested_biomarkers():
    task = simulate(200, 10, 3, effect=lambda x: 1.5 * (x[:, 0] > 0))
    config = Config(plugins=["deepwalk"], robustness={"bootstrap": 5, "permutations": 99}, output={"reporters": []})
    run = analyse(task, config)
    best = run.tables["biomarkers"].iloc[0]
    assert best["features"] == "G0"
    assert best["significant"]
    assert "deepwalk" in best["found_by"]
    assert run.tables["patients"]["deepwalk_group"].nunique() > 1
    assert set(run.tables["deepwalk.embedding"]["type"]) == {"patient", "marker", "outcome"}

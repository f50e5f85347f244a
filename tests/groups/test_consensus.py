from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import kgcore
from kgcore import Config, Step
from kgcore.testing import simulate


@pytest.mark.parametrize("method", ["louvain", "leiden", "edmot"])
def test_patients_of_clear_groups_all_stay(method):
    task = simulate(120, 30, 0, outcome=None)
    side = np.repeat([1, -1, 0], 40)
    values = 0.3 * task.values + side[:, None] * np.resize([1, -1], 30)
    steps = [Step(use="patient-feature"), Step(use=method, resolution=0.8)]
    result = kgcore.fit(steps, replace(task, values=values)).result
    groups = result.groups.to_numpy()
    assert ari(side[:80], groups[:80]) == 1 and (groups[:80] >= 0).all()
    assert result.metrics["share_in_no_group"] == np.mean(groups < 0)
    communities = result.communities[kgcore.patient_nodes(task.samples)].to_numpy()
    assert (communities[groups >= 0] == groups[groups >= 0] + 1).all()


def test_leaving_patients_out_does_not_make_noise_stable():
    task, output = simulate(150, 40, 0, outcome=None), {"assessors": ["stability"], "reporters": []}
    voted, single = (
        kgcore.analyse(
            task,
            Config(plugins=["louvain"], plugin={"louvain": {"draws": n}}, output=output, robustness={"bootstrap": 10}),
        )
        for n in (10, 0)
    )
    assert voted.patients["louvain_group"].isna().mean() > 0.25 and single.patients["louvain_group"].notna().all()
    assert voted.metrics["louvain"]["stability"] == pytest.approx(single.metrics["louvain"]["stability"], abs=0.1)


def test_unstable_groups_are_no_headline(tmp_path):
    run = kgcore.analyse(simulate(100, 20, 0, outcome=None), Config(robustness={"bootstrap": 5}))
    run.save(tmp_path / "run")
    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert "louvain found" not in page and "These groups are unstable" in page and "No subtypes were found" in page
    assert "louvain: no stable grouping" in str(run) and "groups (" not in str(run)
    assert "subtypes: no groups, since" in str(run) and not run.info["notes"]


def test_one_group_can_be_stable_where_the_grouping_is_not():
    task = simulate(150, 20, 0, outcome=None)
    task.values[:25] += 4
    run = kgcore.analyse(task, Config(plugins=["kmeans"], plugin={"kmeans": {"k": 4}}, robustness={"bootstrap": 10}))
    (apart,) = set(run.patients["kmeans_group"][:25])
    assert run.metrics["kmeans"]["stable_groups"] == [apart]
    assert "no stable grouping" in str(run) and f"group {apart} (n=25)" in str(run)

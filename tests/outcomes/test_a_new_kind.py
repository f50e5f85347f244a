"""The kind that docs/outcomes.md builds, which no file of the product knows, runs from files to a validated report."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kgcore
from kgcore.plugins.registry import registry
from kgcore.testing import simulate
from kgcore.testing.suite import checks_for
from kgcore.testing.trial import Trial

CONFIG = """
plugins = ["pressnet", "forest", "ensemble", "kmeans"]
data = [{path = "first.csv", id = "sample"}]
outcome = {rating = "pain", adjust = ["G5"]}
robustness = {permutations = 99, bootstrap = 4}
"""


@pytest.fixture
def rating():
    page = (Path(__file__).parents[2] / "docs" / "plugin-kinds.md").read_text()
    first_blocks = (re.search(r"^```python\n(.*?)^```", part, re.S | re.M)[1] for part in page.split("## An outcome"))
    exec("".join(first_blocks), {})


def test_it_runs_through_search_models_validation_and_report(rating, kgrun):
    for seed, name in enumerate(["first", "second"]):
        task = simulate(200, outcome="rating", effect=lambda values: values[:, 0], seed=seed)
        task.to_frame().assign(pain=task.outcome.points).rename(index=f"{name}-{{}}".format).to_csv(f"{name}.csv")
    Path("x.toml").write_text(CONFIG)
    second = ("--config", "x.toml", "--set", "data.1.path=second.csv")

    done = kgrun("--config", "x.toml", "--out", "run")
    assert done.exit_code == 0 and " points " in done.stdout and "HR" not in done.stdout, done.output
    assert kgrun("validate", "run", *second, "--out", "tested").exit_code == 0
    assert kgrun("predict", "run", *second, "--out", "placed").exit_code == 0

    run, tested = kgcore.load("run"), kgcore.load("tested")
    assert run.biomarkers.query("significant")["features"].tolist() == ["G0"]
    assert run.biomarkers["effect_per_sd"][0] == pytest.approx(1, abs=0.2)
    assert tested.biomarkers["replicated"].all() and tested.metrics["ensemble"]["concordance"] > 0.7
    predicted = pd.read_csv("placed/patients.csv")["ensemble_points"]
    assert np.mean((predicted - task.outcome.points) ** 2) < 0.7 * task.outcome.points.var()
    for folder in ("run", "tested"):
        page = Path(folder, "report.html").read_text()
        assert "difference in points" in page.lower() and not re.search("hazard|Odds ratio|could not be shown", page)


def test_a_plugin_for_another_kind_refuses_it(rating):
    with pytest.raises(kgcore.InputError, match=r"cox needs a survival outcome.* This outcome is rating"):
        kgcore.analyse(simulate(outcome="rating"), kgcore.Config(plugins=["cox"]))


def test_it_conforms(rating):
    plugin = registry().get("rating")
    for check in checks_for(plugin):
        check(Trial(plugin, {}, None, {}))

"""The root distribution, installed as users install it, and a third party's plugins on top of it."""

import json
import subprocess
import sys

import pandas as pd
import pytest

pytestmark = pytest.mark.install

SPECS = """
@hookimpl
def kgcore_thresholders():
    return [Spec("tenth", "Cut at the tenth percentile", "kgrun_my_rank.parts:tenth", uses_outcome=False)]

@hookimpl
def kgcore_builders():
    return [Spec("plain", "Patients and markers", "kgrun_my_rank.parts:plain", uses_outcome=False)]

@hookimpl
def kgcore_resamplers():
    return [Spec("halves", "Half of the samples", "kgrun_my_rank.parts:halves")]
"""
PARTS = """
from pathlib import Path
import numpy as np
from kgcore import Draw, Graph, patient_nodes

def tenth(values, task, params):
    return np.nanquantile(values, 0.1, axis=0)

def plain(graph, task, params, context):
    patient, marker = np.nonzero(task.markers.evaluate(task)[0])
    types = ["patient"] * len(task) + ["marker"] * len(task.markers)
    return Graph.from_edges([*patient_nodes(task.samples), *task.markers.names], types, patient, len(task) + marker)

def halves(task, count, params, rng):
    Path("halves.txt").write_text(str(count))
    return [Draw(np.sort(rng.permutation(len(task))[: len(task) // 2])) for _ in range(count)]
"""


@pytest.fixture(scope="module")
def user(fresh, clone):
    fresh.install(f"git+file://{clone}", "pytest")
    return fresh


def demo_finds_nodes(user):
    assert "positive_nodes > 3" in user("kgrun", "demo", "--force")
    assert (user.folder / "kgrun-demo" / "report.html").stat().st_size > 10_000


def test_a_git_url_gives_a_working_kgrun_without_torch_or_broken_plugins(user):
    demo_finds_nodes(user)
    assert "torch" not in user("pip", "list")
    states = {line.split()[0]: line for line in user("kgrun", "plugins").splitlines()[1:]}
    assert 'pip install ".[torch]"' in states["gat"]
    user(
        "python",
        "-c",
        "from kgcore.plugins.registry import registry as r; [p.obstacle or p.load() for p in r().plugins]",
    )
    assert not [line for line in states.values() if "broken" in line]


def test_the_folder_and_a_built_wheel_install_too(user, clone):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", user.folder, clone], check=True)
    for source in (clone, *user.folder.glob("*.whl")):
        user.install("--force-reinstall", "--no-deps", source)
        demo_finds_nodes(user)


def test_a_member_shadows_its_bundled_copy_and_uninstalls_cleanly(user, clone):
    where = ("python", "-c", "import kgcore_thresholds as module; print(module.__file__)")
    user.install("--no-deps", clone / "plugins" / "thresholds")
    assert "kgcore_bundled" not in user(*where)
    assert user("kgrun", "plugins").count("\nmedian ") == 1
    user("pip", "uninstall", "--yes", "kgcore-thresholds")
    assert "kgcore_bundled" in user(*where)


def test_a_scaffolded_plugin_works_and_other_parts_swap_in_by_config(user):
    user("kgrun", "new-plugin", "my-rank")
    user.install("--editable", "my-rank")
    assert " passed" in user("pytest", "my-rank")
    user("kgrun", "demo", "--plugin", "my-rank", "--out", "first")
    assert "my-rank" in (user.folder / "first" / "report.html").read_text()
    assert pd.read_csv(user.folder / "first" / "nodes.csv")["my-rank_score_sd"].gt(0).all()
    assert pd.read_csv(user.folder / "first" / "biomarkers.csv")["found_by"].str.contains("my-rank").any()

    package = user.folder / "my-rank" / "src" / "kgrun_my_rank"
    (package / "parts.py").write_text(PARTS)
    (package / "__init__.py").write_text((package / "__init__.py").read_text() + SPECS)
    changes = ["thresholds.default=tenth", "graph.builder=plain", "robustness.resampler=halves"]
    user("kgrun", "demo", "--plugin", "louvain", "--out", "second", *(f"--set={change}" for change in changes))
    louvain = json.loads((user.folder / "second" / "run.json").read_text())["plugins"]["louvain"]
    assert (louvain["steps"][0]["use"], louvain["supervised"]) == ("plain", False)
    assert pd.read_csv(user.folder / "second" / "biomarkers.csv")["signature"].str.fullmatch("age (<=|>) 40").any()
    assert (user.folder / "halves.txt").read_text() == "50"

"""Other systems, other Pythons, and the oldest and newest libraries that kgrun accepts."""

import json
import re

import pytest
from packaging.version import Version

pytestmark = pytest.mark.install

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
SYSTEMS = ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "aarch64-apple-darwin", "x86_64-pc-windows-msvc")
TEST_TOOLS = ("pytest", "hypothesis", "openpyxl")
QUICK_TESTS = ("core/test_contracts.py", "core/test_run_folder.py", "data/test_joins.py", "readers/test_cells.py")
"""Those that lean most on libraries. `make test-oldest` and `make test-newest` run them all."""


@pytest.fixture
def resolve(python, bundle, tmp_path):
    """The pins for some extras on another system, from wheels alone."""

    def resolve(extras, system, version):
        (tmp_path / "wanted.in").write_text(f"kgcore[{extras}] @ {bundle.as_uri()}")
        target = ("--python-version", version, "--python-platform", system)
        wheels = ("--only-binary", ":all:", "--no-binary", "autograd-gamma")  # plain Python, which lifelines needs
        return python("uv", "pip", "compile", tmp_path / "wanted.in", *target, *wheels, MACOSX_DEPLOYMENT_TARGET="14.0")

    return resolve


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("version", PYTHONS)
def test_every_extra_resolves(resolve, system, version):
    pins = resolve("all", system, version)
    assert "\ntorch==" in pins
    assert ("\ndgl==" in pins) == (version == "3.11" and "windows" not in system)


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"])
def test_an_intel_mac_resolves_all_but_torch(resolve, version):
    assert "\nnumba==0.62" in resolve("anndata,cluster,deseq2,umap,xgboost", "x86_64-apple-darwin", version)


def versions(user):
    return {
        each["name"].lower().replace("_", "-"): Version(each["version"])
        for each in json.loads(user("pip", "list", "--format=json"))
    }


def works(user, clone):
    user.download(*TEST_TOOLS)
    user("pytest", "-p", "no:cacheprovider", *(clone / "tests" / name for name in QUICK_TESTS))
    user("kgrun", "demo", "--plugin", "pagerank", "--jobs", "1")
    again = ("--config", "kgrun-demo/config.toml", "--jobs", "1", "--out", "again")
    as_if_others = ("--set", "cohort.distinct_ids=true", "--set", "cohort.distinct_rows=true")
    user("kgrun", "validate", "kgrun-demo", *again, *as_if_others)
    return "positive_nodes &gt; 3" in (user.folder / "again" / "report.html").read_text()


def test_every_floor_works(fresh, clone, members):
    user = fresh()
    user.download("--resolution", "lowest-direct", clone)
    lines = (line for member in members.values() for line in member.project.get("dependencies", ()))
    pairs = (found.groups() for line in lines if (found := re.fullmatch(r"([\w-]+)>=([\d.]+)(?:,<[\d.]+)?", line)))
    floors = dict(sorted((library, Version(floor)) for library, floor in pairs))  # the highest of each
    assert floors.items() <= versions(user).items()
    assert works(user, clone)


def test_pandas_3_works(fresh, clone):
    user = fresh()
    user.download(clone, "pandas>=3")
    assert versions(user)["pandas"].major == 3
    assert works(user, clone)

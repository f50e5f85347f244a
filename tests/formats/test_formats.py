"""Run folders that a release wrote give what that release gave. README.md says what each case holds."""

import json
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import kgcore
from kgcore.app.store.migration import FORMAT

HERE = Path(__file__).parent
CASES = sorted(HERE.glob("*/cases/**/*.tar.gz"))
EXTRAS = {
    "torch": ("torch", "torch_geometric"),
    "xgboost": ("xgboost",),
    "karateclub": ("karateclub",),
    "deseq2": ("pydeseq2",),
}
"""A folder of cases → the modules that they need."""

TOLERANCE = 1e-8
"""Frozen models score in double precision, and so do the graph networks."""
XGBOOST_TOLERANCE = 1e-5
"""XGBoost adds up its trees in single precision."""
EFFECT_TOLERANCE = 1e-6
"""An effect is fitted anew, by iterations that stop at about this precision."""
EFFECTS = ["n", "events", "effect", "effect_low", "effect_high", "discovery_effect", "replicated"]
SCORES = {"auc", "c_index", "group_c_index", "interaction_effect", "risk_effect", "signature_effect"}
"""A validation's metrics that need no random draws. Only these show what a control's frozen model does."""

FORMAT_1_PLUGINS = {
    "builder": "expression-clusters own-graph patient-feature prior-network rewire similarity",
    "algorithm": """
        anova boostne cluster combat complex cox dbscan deepwalk differential-expression distmult edmot ensemble forest
        gat gatv2 gcn gene-list gene-panel glee karateclub-netmf karateclub-symmnmf key-genes kmeans leiden levels
        log-expression logistic louvain metacluster metapath2vec mgae mlp mrmr mutation-burden netmf network-selection
        node2vec nodesketch pagerank pair-search pareto randne rank-product sociodim spectral svm transe walklets wgcna
        xgboost
    """,
    "recipe": "deepan egnf kg-survival pressnet probenet",
}
"""As `kgrun plugins` listed them. Two of karateclub's estimators stand for the rest, which share their code."""


RETESTED = {
    "1/counts": "effects are now estimated within batches",
    "1/deseq2/selection": "the same",
    "1/study": "scores are now taken within gene panels",
    "1/trial": "each arm now has its own baseline hazard",
    "1/torch/networks": "a pair must now beat its parts again",
}
"""The cases whose validation counts the same patients as released, and tests them otherwise."""


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_run_folder_still_opens(number, kgrun):
    shutil.copytree(HERE / str(number), Path(), dirs_exist_ok=True)
    new = ("--config", "run.toml", "--set", "data.1.path=new.csv")

    assert kgrun("report", "run").exit_code == 0
    page = Path("run/report.html").read_text()
    assert "G0" in page and "could not be shown" not in page

    assert kgrun("predict", "run", *new, "--out", "placed").exit_code == 0
    expected = pd.read_csv("predicted.csv")
    pd.testing.assert_frame_equal(pd.read_csv("placed/patients.csv")[expected.columns], expected, atol=1e-6)

    assert kgrun("validate", "run", *new, "--out", "tested").exit_code == 0
    assert pd.read_csv("tested/biomarkers.csv").set_index("features").loc["G0", "replicated"]


def named(archive):
    return archive.relative_to(HERE).as_posix().replace("cases/", "").removesuffix(".tar.gz")


@pytest.fixture(params=CASES, ids=named)
def case(request, kgrun):
    """One case, unpacked where `kgrun` runs, without the discovery cohort's files: a run folder needs none of them."""
    extra = request.param.parent.name
    for module in EXTRAS.get(extra, ()):
        pytest.importorskip(module, reason=f"needs the extra {extra}: run `make extras`")
    with tarfile.open(request.param) as archive:
        archive.extractall(members=[m for m in archive if not m.name.startswith("discovery/")], filter="data")
    return request.param


def written(folder):
    """A folder's run.json as the release wrote it, whatever this one makes of it."""
    return json.loads(Path(folder, "run.json").read_text(encoding="utf-8"))


def parts(run, folder):
    """A run beside the released folder that it should match, and then each of their subgroups."""
    yield run, Path(folder)
    for subgroup, name in written(folder)["subgroups"].items():
        yield run.subgroups[subgroup], Path(folder, name)


def recorded(folder, name):
    """One of a released folder's tables, read without kgcore."""
    about = written(folder)["tables"][name]
    if not about["kinds"]:
        return pd.DataFrame()
    text = {j: str for j, kind in enumerate(about["kinds"]) if kind == "text"}
    return pd.read_csv(Path(folder, about["file"]), dtype=text, keep_default_na=False, na_values=[""])


def assert_holds(found, expected, what, tolerance=TOLERANCE):
    """Every recorded row and column is there. A later release may add columns."""
    assert len(found) == len(expected), what
    for column in expected:
        close = [
            pytest.approx(cell, rel=tolerance, abs=tolerance) if isinstance(cell, float) else cell
            for cell in cells(expected[column])
        ]
        assert cells(found[column]) == close, (what, column)


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column.tolist()]


def succeeds(result):
    assert result.exit_code == 0, result.output


def assert_opens(folder):
    for run, released in parts(kgcore.load(folder), folder):
        for name in written(released)["tables"]:
            assert_holds(run.tables[name], recorded(released, name), f"{released}: {name}")


@pytest.mark.parametrize("folder", ["run", "predicted", "validated"])
def test_a_case_opens_with_every_table(case, folder):
    assert_opens(folder)


def assert_reports(kgrun, folder):
    succeeds(kgrun("report", folder))
    assert Path(folder, "report.html").is_file()
    for page in Path(folder).rglob("report.html"):
        assert "could not be shown" not in page.read_text(encoding="utf-8"), page


def test_a_case_reports(case, kgrun):
    assert_reports(kgrun, "run")


@pytest.mark.parametrize("case", [HERE / "1/cases/trial.tar.gz"], ids=named, indirect=True)
@pytest.mark.parametrize("folder", ["predicted", "validated"])
def test_a_second_cohorts_folder_reports(case, folder, kgrun):
    assert_reports(kgrun, folder)


def test_a_case_predicts_as_released(case, kgrun):
    succeeds(kgrun("predict", "run", "--config", "new/kgrun.toml", "--out", "placed"))
    tolerance = XGBOOST_TOLERANCE if case.parent.name == "xgboost" else TOLERANCE
    for run, released in parts(kgcore.load("placed"), "predicted"):
        vectors = [name for name in written(released)["tables"] if name.endswith(".vectors")]
        for name in ("patients", *vectors):
            assert_holds(run.tables[name], recorded(released, name), f"{released}: {name}", tolerance)


def by_signature(biomarkers):
    keys = [key for key in ("subgroup", "endpoint", "signature") if key in biomarkers]
    return biomarkers.sort_values(keys)[[*keys, *(column for column in EFFECTS if column in biomarkers)]]


def test_a_case_validates_as_released(case, kgrun):
    succeeds(kgrun("validate", "run", "--config", "new/kgrun.toml", "--out", "tested"))
    for run, released in parts(kgcore.load("tested"), "validated"):
        expected = by_signature(recorded(released, "biomarkers"))
        if named(case) in RETESTED:
            assert_holds(by_signature(run.biomarkers), expected[["signature", "n", "events"]], released)
            continue
        assert_holds(by_signature(run.biomarkers), expected, f"{released}: biomarkers", EFFECT_TOLERANCE)
        for plugin, metrics in written(released)["metrics"].items():
            for score in SCORES & metrics.keys():
                close = pytest.approx(metrics[score], rel=EFFECT_TOLERANCE)
                assert run.metrics[plugin][score] == close, (plugin, score)


@pytest.mark.parametrize("case", [HERE / "2/cases/endpoints.tar.gz"], ids=named, indirect=True)
def test_released_runs_pool_as_released(case, kgrun):
    for folder in ("earlier/a", "earlier/b", "pooled"):
        assert_opens(folder)
    assert_reports(kgrun, "pooled")
    found, expected = kgcore.meta("earlier/a", "earlier/b").biomarkers, recorded("pooled", "biomarkers")
    assert_holds(by_signature(found), by_signature(expected), "pooled", EFFECT_TOLERANCE)


def test_every_plugin_of_format_1_is_in_a_case():
    used = set()
    for path in HERE.glob("1/cases/**/*.tar.gz"):
        with tarfile.open(path) as archive:
            chains = json.load(archive.extractfile("run/run.json"))["plugins"].values()
        used.update((step["kind"], step["use"]) for chain in chains for step in chain["steps"])
        used.update(("recipe", chain["recipe"]) for chain in chains)
    pinned = {(kind, name) for kind, names in FORMAT_1_PLUGINS.items() for name in names.split()}
    assert not pinned - used

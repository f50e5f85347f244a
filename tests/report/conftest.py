import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import kgcore

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

GENOMIC = """
plugins = ["pair-search"]
data = [{ path = "clinical.csv", id = "id" }, { path = "calls.maf", tested = "all" }]
prior = [{ path = "sets.gmt" }]
outcome = { time = "months", event = "dead" }
robustness = { permutations = 199, bootstrap = 5 }
plugin.report.rows = 40
"""


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def open_report(browser):
    """Opens a run's page. A console message, a request, or a label that is clipped or covered fails the test."""
    page, faults = browser.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.endswith(".html") or faults.append(request.url))

    def opened(folder, width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((folder / "report.html").as_uri())
        page.evaluate("() => lookup?.ready")
        assert page.evaluate((Path(__file__).parent / "layout.js").read_text()) == []
        return page

    yield opened
    page.close()
    assert faults == []


@pytest.fixture(scope="session")
def cohort():
    """Makes a table in which high `albumin` AND high `ldh` is the risk, or nothing is."""

    def made(size=300, ratio=5.0, seed=0, prefix="PT-"):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(10, 2, (size, 3)).round(1), columns=["albumin", "ldh", "age"])
        table["crp"] = (table["ldh"] + rng.normal(0, 1.5, size)).round(1)
        table["site"] = rng.choice(["lung", "liver", "bone"], size)
        death = rng.exponential(20 / np.where((table["albumin"] > 10) & (table["ldh"] > 10), ratio, 1))
        loss = rng.exponential(60, size)
        ids = [f"{prefix}{row + 1}" for row in range(size)]
        return table.assign(id=ids, months=np.minimum(death, loss).round(2) + 0.01, dead=(death <= loss).astype(int))

    return made


@pytest.fixture(scope="session")
def analyse():
    def analysed(table, **keys):
        usual = {"outcome": {"time": "months", "event": "dead"}, "robustness": {"permutations": 199, "bootstrap": 5}}
        return kgcore.run(table, id="id", jobs=1, **{**usual, **keys})

    return analysed


@pytest.fixture(scope="session")
def planted(cohort, analyse, tmp_path_factory):
    """A default run that finds the pair, and its folder."""
    folder = tmp_path_factory.mktemp("report") / "run"
    return analyse(cohort(), out=folder), folder


@pytest.fixture(scope="session")
def genomic(cohort, tmp_path_factory):
    """A run from files, with mutations and gene sets: the run, its folder, and the cohort as one table.

    STK11 is the risk and goes with KEAP1. MET has 8 carriers and PTEN has 4. The table shows only 40 rows at once.
    """
    folder, table, rng = tmp_path_factory.mktemp("genomic"), cohort(ratio=1), np.random.default_rng(3)
    genes = pd.DataFrame(rng.random((300, 4)) < [0.45, 0.3, 0.25, 0.1], columns=["TP53", "KRAS", "STK11", "EGFR"])
    genes["KEAP1"] = rng.random(300) < np.where(genes["STK11"], 0.7, 0.08)
    genes["MET"], genes["PTEN"] = genes.index < 8, genes.index >= 296
    table["months"] = (table["months"] / np.where(genes["STK11"], 4, 1)).round(1) + 0.1
    table.assign(constant=1, METASTASES=rng.integers(4, size=300)).to_csv(folder / "clinical.csv", index=False)
    calls = genes.set_index(table["id"]).stack()
    calls = calls[calls].index.to_frame(name=["Tumor_Sample_Barcode", "Hugo_Symbol"])
    calls.assign(Variant_Classification="Missense_Mutation").to_csv(folder / "calls.maf", sep="\t", index=False)
    (folder / "sets.gmt").write_text("Energy sensing\t\tSTK11\tKEAP1\tMTOR\nUnrelated\t\tBRCA1\tBRCA2\n")
    (folder / "study.toml").write_text(GENOMIC)
    run = kgcore.run(folder / "study.toml", jobs=1, out=folder / "run")
    return run, folder / "run", table.join(genes.add_suffix("_mut"))

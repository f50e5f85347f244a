import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import kgcore

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.filterwarnings("error:Part of .* could not be shown"))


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
    page.on("request", lambda request: request.url.endswith("/report.html") or faults.append(request.url))

    def opened(folder):
        page.goto((folder / "report.html").as_uri())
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

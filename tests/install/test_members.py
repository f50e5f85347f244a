"""The core alone, and then its plugins one by one, each with only the libraries that it declares."""

import re

import pandas as pd
import pytest

pytestmark = pytest.mark.install


def test_each_partial_install_says_what_to_add_until_it_works(fresh, members):
    user = fresh()
    user.download("hatchling", "editables")

    def add(name):
        user.download("pip", *members[name].project["dependencies"])
        user.install("--no-build-isolation", members[name].folder)

    def add_with_what_it_asks_for(name, plugin):
        add(name)
        while asked := re.search(r"needs (kgcore-[\w-]+)", user.plugins()[plugin]):
            add(asked[1])

    add("kgcore")
    assert not user.plugins()
    assert "`pip install .`" in user("kgrun", "demo", code=2)

    user("kgrun", "new-plugin", "my-rank")
    user.install("--no-build-isolation", "--editable", "my-rank")
    assert user.plugins()["my-rank"].endswith("ready")

    add("kgcore-cohort")
    (user.folder / "a.csv").write_text("id,months\na,1\n")
    assert re.search("needs .*kgcore-readers.*pip install", user("kgrun", "init", "a.csv", code=2))
    add_with_what_it_asks_for("kgcore-community", "louvain")
    add_with_what_it_asks_for("kgcore-cohort", "cohort")
    assert "pagerank" not in user.plugins()
    assert "`pip install .`" in user("kgrun", "demo", "--plugin", "pagerank", code=2)
    assert "louvain: " in user("kgrun", "demo", "--plugin", "louvain", "--jobs", "1")
    assert pd.read_csv(user.folder / "kgrun-demo" / "patients.csv")["louvain_group"].nunique() > 1
    assert "No reporter is installed" in user("kgrun", "report", "kgrun-demo", code=2)
    assert "No broken requirements" in user("pip", "check")

import numpy as np
import pytest

from kgcore import Spec, register
from kgcore.testing import simulate

CONFIG = """
[[data]]
path = "cohort.csv"
id = "id"

[outcome]
time = "months"
event = "died"

[robustness]
permutations = 99
bootstrap = 4
"""


@pytest.fixture
def add_plugin():
    """Registers a function as a plugin for one test."""
    return lambda name, run, kind="algorithm", **keys: register(Spec(name, "A test plugin", run, **keys), kind)


@pytest.fixture
def table():
    """A cohort in which high G0 is harmful."""
    task = simulate(150, 6, 3, effect=lambda values: 1.5 * (values[:, 0] > 0), seed=1)
    frame = task.to_frame().round(4).rename_axis("id").reset_index()
    return frame.assign(months=np.round(task.outcome.time, 3), died=task.outcome.event.astype(int))


@pytest.fixture
def config(table, tmp_path):
    table.to_csv(tmp_path / "cohort.csv", index=False)
    (tmp_path / "x.toml").write_text(CONFIG)
    return tmp_path / "x.toml"

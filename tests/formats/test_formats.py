import shutil
from pathlib import Path

import pandas as pd
import pytest

from kgcore.store.run import FORMAT


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_run_folder_still_opens(number, kgrun):
    shutil.copytree(Path(__file__).parent / str(number), Path(), dirs_exist_ok=True)
    new = ("--config", "run.toml", "--set", "data.1.path=new.csv")

    assert kgrun("report", "run").exit_code == 0
    page = Path("run/report.html").read_text()
    assert "G0" in page and "could not be shown" not in page

    assert kgrun("predict", "run", *new, "--out", "placed").exit_code == 0
    expected = pd.read_csv("predicted.csv")
    pd.testing.assert_frame_equal(pd.read_csv("placed/patients.csv")[expected.columns], expected, atol=1e-6)

    assert kgrun("validate", "run", *new, "--out", "tested").exit_code == 0
    assert pd.read_csv("tested/biomarkers.csv").set_index("features").loc["G0", "replicated"]

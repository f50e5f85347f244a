"""`kgrun plot`."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kgcore
from kgcore import InputError
from kgcore.stats import kaplan_meier


def texts(figure):
    return "\n".join(text.get_text() for ax in figure.axes for text in ax.texts)


@pytest.mark.parametrize(
    ("marker", "query", "said"),
    [
        ("stk11", "STK11_mut", "In the run: significant"),
        ("PTEN_mut", "PTEN_mut", "Uncorrected p"),
        ("age ≥ 12 AND NOT TP53_mut", "age >= 12 and not TP53_mut", "Uncorrected p"),
        ("site", "site == 'bone'", "site = liver"),
    ],
)
def test_a_plot_is_exact_and_says_that_it_is_exploratory(genomic, marker, query, said):
    figure, inside = kgcore.plot(genomic[1], marker), genomic[2].query(query)
    true = kaplan_meier(kgcore.Survival(inside["months"].to_numpy(), inside["dead"].to_numpy(bool)))
    line = next(line for line in figure.axes[0].lines if line.get_drawstyle() == "steps-post")
    np.testing.assert_allclose(line.get_ydata(), true.at(line.get_xdata()))
    assert all(text in texts(figure) for text in ("Exploratory", said, f"n = {len(inside)},"))


def test_the_command_writes_each_format_and_leaves_the_run_alone(genomic, kgrun):
    before = {file: file.read_bytes() for file in genomic[1].rglob("*.*")}
    for name, start in (("a.svg", b"<?xml"), ("new/a.PDF", b"%PDF"), ("a.png", b"\x89PNG")):
        assert kgrun("plot", genomic[1], "KEAP1", "--out", name).exit_code == 0
        assert Path(name).read_bytes().startswith(start)
    assert "Exploratory" in Path("a.svg").read_text()
    assert before == {file: file.read_bytes() for file in genomic[1].rglob("*.*")}
    for marker, out, why in (
        ("KEAP2", "b.svg", "Did you mean KEAP1"),
        ("constant", "b.svg", "left out"),
        ("age", "b.jpg", ".svg"),
    ):
        done = kgrun("plot", genomic[1], marker, "--out", out)
        assert done.exit_code == 2 and why in done.stderr and not Path(out).exists()


def test_files_that_moved_changed_or_are_gone(genomic, tmp_path, monkeypatch):
    study, run = tmp_path / "far" / "away" / "study", tmp_path / "a" / "b" / "c" / "d" / "run"
    shutil.copytree(genomic[1].parent, study)
    shutil.move(study / "run", run)
    monkeypatch.chdir(run)
    with pytest.raises(InputError, match=r"calls\.maf could not be found.*--config"):
        kgcore.plot(run, "age")
    (study / "sets.gmt").unlink()
    assert "age" in texts(kgcore.plot(run, "age", study / "study.toml"))
    with (study / "calls.maf").open("a") as file:
        file.write("PT-1\tEGFR\tMissense_Mutation\n")
    with pytest.raises(InputError, match=r"calls\.maf changed after the run"):
        kgcore.plot(run, "age", study / "study.toml")


def test_a_run_from_python_takes_its_tables_again(planted, cohort):
    run, pair = planted[0], planted[0].biomarkers.iloc[0]
    with pytest.raises(InputError, match="Give them again"):
        kgcore.plot(run, "age")
    assert f"n = {pair['n']}," in texts(kgcore.plot(run, pair["signature"], cohort(), id="id"))
    with pytest.raises(InputError, match="other outcomes"):
        kgcore.plot(run, "age", cohort(seed=1), id="id")
    with pytest.raises(InputError, match="cannot be drawn as the run had it"):
        kgcore.plot(run, pair["signature"], cohort().assign(ldh=lambda table: table["ldh"] + 1), id="id")


def test_a_format_1_run_can_be_drawn():
    folder = Path(__file__).parents[1] / "formats" / "1"
    first = kgcore.load(folder / "run").biomarkers.query("family == 'single'").iloc[0]
    assert f"n = {first['n']:.0f}" in texts(kgcore.plot(folder / "run", first["signature"]))


def test_a_validations_modules_and_rescaled_features_are_drawn():
    def cohort(seed, shift):
        rng = np.random.default_rng(seed)
        hidden = rng.normal(size=(120, 4))
        table = pd.DataFrame(hidden.repeat(10, axis=1) + rng.normal(0, 0.7, (120, 40)) + shift).add_prefix("G")
        table = table.assign(months=rng.exponential(np.exp(-hidden[:, 0])), dead=1)
        return table.add_prefix(f"site{seed}-", axis="index")

    keys = {"outcome": {"time": "months", "event": "dead"}, "jobs": 1}
    run = kgcore.run(cohort(0, 0), plugins="pair-search", robustness={"permutations": 59, "bootstrap": 0}, **keys)
    done = kgcore.validate(run, second := cohort(1, 10), **keys)
    rows = done.biomarkers.set_index("family")
    module, gene = rows.loc[["module"]].iloc[0], rows.loc[["single"]].iloc[0]
    for marker, n in ((module["signature"].split(" > ")[0], module["n"]), (gene["features"], gene["n"])):
        assert 0 < n < len(second) and f"n = {n:.0f}," in texts(kgcore.plot(done, marker, second))

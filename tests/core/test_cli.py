import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

from kgcore.testing import simulate

KGRUN = [sys.executable, "-m", "kgcore"]


def test_help_imports_nothing_heavy():
    log = subprocess.run([sys.executable, "-X", "importtime", "-m", "kgcore", "--help"], capture_output=True, text=True)
    assert "--config" in log.stdout
    assert not {"numpy", "pydantic", "rich"} & {line.split()[-1] for line in log.stderr.splitlines()}


def test_the_demo_leaves_a_template_that_gives_the_same_findings(kgrun):
    done = kgrun("demo")
    assert "positive_nodes > 3" in done.stdout
    first = Path("kgrun-demo/biomarkers.csv").read_text()
    again = ("--config", "kgrun-demo/config.toml", "--set", "output.reporters=[]", "--out", "kgrun-demo", "--force")
    assert kgrun(*again).exit_code == 0
    assert Path("kgrun-demo/biomarkers.csv").read_text() == first
    assert kgrun("report", "kgrun-demo").exit_code == 0
    assert kgrun(*again).exit_code == 0
    assert {"config.toml", "gbsg2.csv", "report.html"} & {path.name for path in Path("kgrun-demo").iterdir()} == {
        "config.toml",
        "gbsg2.csv",
    }


def test_lung_marks_low_albumin_and_stk11(kgrun, data, examples):
    assert kgrun("--config", examples / "lung_msk_mind_2020.toml", "--out", "run").exit_code == 0
    table = pd.read_csv("run/biomarkers.csv")
    assert {"ALBUMIN <= 3.8", "STK11_mut"} <= set(table.query("significant")["signature"])
    outcomes = {"VITAL_STATUS", "DEATH_DATE", "FOLLOW_UP_DATE", "OS_INT", "PFS_MONTHS", "PFS_STATUS", "BOR", "DCR"}
    assert not outcomes & set(table["features"].str.split("|").explode())
    assert {"louvain_group", "pagerank_risk"} <= set(pd.read_csv("run/patients.csv"))
    assert 0 < json.loads(Path("run/run.json").read_text())["metrics"]["louvain"]["group_p"] <= 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("robustnes.folds=3", "Did you mean robustness?"),
        ("robustness.folds=one", "robustness.folds: should be a valid integer"),
        ("data.1.path=absent.csv", "absent.csv"),
        ("outcome.time=month", "months"),
        ("data.7.id=x", "no such table"),
        ("plugins=['louvian']", "Did you mean louvain?"),
        ("thresholds.default=medain", "Did you mean median"),
        ("robustness.resampler=nope", "no resampler called nope"),
        ("seed", "KEY=VALUE"),
    ],
)
def test_bad_input_gets_one_message_and_no_folder(kgrun, config, change, message):
    done = kgrun("--config", config, "--out", "run", "--set", change)
    assert (done.exit_code, done.stdout) == (2, "")
    assert done.stderr.startswith("Error: ") and message in done.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["cohort.csv", "x.toml"]


def test_split_by_predict_and_validate(kgrun, config, table):
    table = table.assign(site=["../a", "=B"] * 75)
    table.to_csv("cohort.csv", index=False)
    others = simulate(150, 6, 3, seed=2).to_frame().reset_index(drop=True)
    table.assign(id="new" + table["id"], **others).to_csv("new.csv", index=False)
    common = ("--config", config, "--set", "cohort.split_by=['site']")
    assert kgrun(*common, "--out", "run").exit_code == 0
    assert len(list(Path("run").glob("*/biomarkers.csv"))) == 2
    for command in ("predict", "validate"):
        done = kgrun(command, "run", *common, "--set", "data.1.path=new.csv", "--out", command, "--jobs", "1")
        assert done.exit_code == 0, done.stderr
        assert pd.read_csv(f"{command}/patients.csv")["pagerank_risk"].notna().sum() == 150
    assert kgrun("validate", "run", *common, "--out", "same").exit_code == 2


def test_hash_seed_and_jobs_do_not_matter(config, tmp_path):
    for number in ("1", "2"):
        arguments = ["--config", config, "--jobs", number, "--out", tmp_path / number]
        subprocess.run([*KGRUN, *arguments], env={**os.environ, "PYTHONHASHSEED": number}, check=True)
    for name in ("biomarkers.csv", "patients.csv", "nodes.csv", "run.json", "report.html"):
        assert (tmp_path / "1" / name).read_text() == (tmp_path / "2" / name).read_text()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill_leaves_the_earlier_run(kgrun, config, stop):
    kgrun("--config", config, "--out", "run", "--set", "output.reporters=[]")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    arguments = ["--config", config, "--out", "run", "--force", "--jobs", "1", "--set", "robustness.bootstrap=50000"]
    with subprocess.Popen([*KGRUN, *arguments], stderr=subprocess.PIPE, text=True) as process:
        process.stderr.readline()
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode != 0
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def default_hangup():
    """The tests themselves may be running under nohup."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.mark.parametrize(
    ("stop", "jobs", "stage"), [(signal.SIGHUP, "2", b"pagerank: "), (signal.SIGUSR2, "1", b"Fitting")]
)
def test_a_closed_terminal_or_a_queue_leaves_no_partial_folder(tmp_path, stop, jobs, stage):
    """A terminal signals every process of the job."""
    command = [*KGRUN, "demo", "--plugin", "pagerank", "--jobs", jobs, "--set", "robustness.bootstrap=5000"]
    keys = {"stderr": subprocess.PIPE, "preexec_fn": default_hangup, "start_new_session": True}
    with subprocess.Popen(command, cwd=tmp_path, **keys) as process:
        assert any(line.startswith(stage) for line in process.stderr)
        assert list(tmp_path.iterdir())
        os.killpg(process.pid, stop)
        said = process.stderr.read()
        assert b"Aborted!" in said and b"Traceback" not in said and b"Warning" not in said
    assert process.returncode == 1 and not list(tmp_path.iterdir())


def test_a_run_under_nohup_goes_on(config, tmp_path):
    command = ["nohup", *KGRUN, "--config", config, "--out", tmp_path / "run", "--set", "output.reporters=[]"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGHUP)
        process.communicate()
    assert process.returncode == 0 and (tmp_path / "run" / "run.json").exists()


BUSY_WORKERS = """
import os, time
from kgcore.engine.workers import Workers

def busy(shared, item):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)

Workers(2).map(busy, None, range(2), 2, "Stage")
"""


def test_workers_end_with_a_killed_parent():
    with subprocess.Popen([sys.executable, "-c", BUSY_WORKERS], stdout=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.kill()
        try:
            assert parent.communicate(timeout=120)[0] == b""  # the pipe closes when the last of them has ended
        except subprocess.TimeoutExpired:
            for worker in workers:
                worker.kill()
            raise


@pytest.mark.parametrize("command", [("check", "--config", "x.toml"), ("--config", "x.toml")])
def test_redirected_output_is_utf8_under_windows_encoding(config, table, tmp_path, command):
    table.rename(columns={"G0": "IFN-γ"}).to_csv(tmp_path / "cohort.csv", index=False)
    variables = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*KGRUN, *command], cwd=tmp_path, env=variables, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "IFN-γ" in done.stdout

"""The mounts of a container, made for real in a namespace that ends with the command. They bind root too."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kgcore

UNSHARE = ["unshare", "--map-root-user", "--mount"]
PRELUDE = (
    'read_only() { mount --bind "$1" "$1"; mount -o remount,bind,ro "$1"; }; kgrun() { "$PYTHON" -m kgcore "$@"; }'
)
QUICK = "--config x.toml --plugin pagerank --set output.reporters=[]"


@pytest.fixture
def container(tmp_path):
    """Runs a shell script in the test's folder."""
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("needs Linux's mount namespaces")

    def run(script, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "NUMBA_"))}
        command = [*UNSHARE, "sh", "-ec", f"{PRELUDE}\n{script}"]
        variables = {**inherited, "PYTHON": sys.executable, **variables}
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    return run


def test_the_demo_runs_from_a_read_only_install_without_a_home(container, tmp_path):
    for name in ("home", "tmp"):
        (tmp_path / name).mkdir()
    done = container(
        'read_only "$CODE"; read_only "$HOME"; kgrun demo --jobs 1',
        CODE=str(Path(__file__).parents[2] / "plugins"),
        HOME=str(tmp_path / "home"),
        TMPDIR=str(tmp_path / "tmp"),
    )
    assert done.returncode == 0, done.stderr
    assert "positive_nodes > 3" in done.stdout and "Matplotlib" not in done.stderr
    assert not list((tmp_path / "tmp").iterdir())


@pytest.mark.parametrize(
    "mounts",
    [
        "read_only home/.cache/numba",
        'mount -t tmpfs tmpfs /dev/shm; for each in "$HOME" /tmp /var/tmp; do read_only "$each"; done',
    ],
    ids=["another user's cache", "no temporary folder"],
)
def test_compiled_code_loads_wherever_it_cannot_be_cached(container, tmp_path, mounts):
    (tmp_path / "home/.cache/numba").mkdir(parents=True)
    done = container(
        f'{mounts}; read_only "$CODE"; cd "$CODE"; "$PYTHON" -c "import kgcore, kgcore_community.kernels"',
        CODE=str(Path(__file__).parents[2] / "plugins"),
        HOME=str(tmp_path / "home"),
        TMPDIR="",
    )
    assert done.returncode == 0, done.stderr


def test_a_mounted_folder_inside_a_read_only_one_takes_a_run_and_then_another(container, config, tmp_path):
    (tmp_path / "image/out").mkdir(parents=True)
    (tmp_path / "volume/lost+found").mkdir(parents=True)
    mounts = "read_only image; mount --bind volume image/out"
    done = container(f"{mounts}; kgrun {QUICK} --out image/out; kgrun {QUICK} --out image/out --force --seed 7")
    assert done.returncode == 0, done.stderr
    assert kgcore.load(tmp_path / "volume").info["seed"] == 7
    assert (tmp_path / "volume/lost+found").is_dir() and not list(tmp_path.rglob(".*"))


@pytest.mark.parametrize("out", ["image", "image/new"])
def test_a_read_only_folder_is_refused_before_any_work(container, config, tmp_path, out):
    (tmp_path / "image").mkdir()
    done = container(f"read_only image; kgrun {QUICK} --out {out}")
    assert (done.returncode, done.stderr) == (2, f"Error: {out}: cannot write there. Choose another --out.\n")

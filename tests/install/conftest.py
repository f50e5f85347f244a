import os
import subprocess
import sys
from pathlib import Path

import pytest


class Environment:
    """A fresh virtual environment, with a working folder outside the checkout."""

    def __init__(self, folder):
        self.folder = folder
        subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)

    def __call__(self, program, *arguments):
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        variables.pop("PYTHONPATH", None)
        command = [self.folder / "env" / "bin" / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install(self, *arguments):
        self("pip", "install", "--quiet", "--no-compile", *arguments)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("user"))


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    subprocess.run(["git", "clone", "--quiet", Path(__file__).parents[2], folder], check=True)
    return folder

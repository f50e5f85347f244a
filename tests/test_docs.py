"""The manual is true: its examples run, its configs are valid, its links lead somewhere."""

import os
import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pytest

from kgcore import Config
from kgcore.plugins.registry import registry

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md")), ROOT / "examples" / "README.md"]


def check_config(text):
    config = Config(**tomllib.loads(text))
    given = [*config.plugin.items(), *((step.use, step.params) for step in config.step)]
    for name, params in [*given, *((name, {}) for name in config.plugins)]:
        assert params.keys() <= registry().get(name).params_class().model_fields.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page(page, kgrun, request):
    """A page's blocks run in order, in one folder. A TOML block that starts with a file's name is saved as it."""
    text, names = page.read_text(), {}
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M):
        if language == "toml":
            check_config(block)
            if named := re.match(r"# (\w+\.toml)\n", block):
                Path(named[1]).write_text(block)
        elif language == "python":
            if "KGRUN_DATA" in block or "examples/" in block:
                request.getfixturevalue("data")
                os.path.lexists("examples") or Path("examples").symlink_to(ROOT / "examples")
            exec(block, names)
        elif language == "console":
            for command in re.findall(r"^\$ kgrun (.*)", block, re.M):
                done = kgrun(*shlex.split(command, comments=True))
                assert done.exit_code == 0, done.stderr


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]().items():
        assert path.read_text() == text, "run `make docs`"

"""The manual is true: its examples run and print what it shows, its configs are valid, its links lead somewhere."""

import io
import os
import re
import runpy
import shlex
import tomllib
from contextlib import redirect_stdout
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


def check_output(block, printed):
    """Each run of lines between the `...` was printed, as it stands."""
    for part in re.split(r"^\.\.\.\n", block, flags=re.M):
        assert part in printed, f"The page shows:\n{part}\nbut this was printed:\n{printed}"


def run_block(language, block, names, kgrun):
    """What it printed."""
    if language == "python":
        with redirect_stdout(io.StringIO()) as printed:
            exec(block, names)
        return printed.getvalue()
    printed = ""
    for command in re.findall(r"^\$ kgrun (.*)", block, re.M):
        done = kgrun(*shlex.split(os.path.expandvars(command), comments=True))
        assert done.exit_code == 0, done.stderr
        printed += done.stdout
    return printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page(page, kgrun, request):
    """A page's blocks run in order, in one folder. A TOML block that starts with a file's name is saved as it."""
    text, names, printed = page.read_text(), {}, None
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M):
        if language in ("python", "console"):
            if "KGRUN_DATA" in block or "examples/" in block:
                request.getfixturevalue("data")
                os.path.lexists("examples") or Path("examples").symlink_to(ROOT / "examples")
            printed = run_block(language, block, names, kgrun)
            continue
        if language == "toml":
            check_config(block)
            if named := re.match(r"# (\w+\.toml)\n", block):
                Path(named[1]).write_text(block)
        elif language == "text" and printed:
            check_output(block, printed)
        printed = None


def test_the_readme_quotes_the_tutorials_output_and_the_benchmarks_counts():
    readme = (ROOT / "README.md").read_text()
    check_output(re.search(r"```text\n(.*?)```", readme, re.S)[1], (ROOT / "docs" / "tutorial.md").read_text())
    counts = re.findall(r"\| (\d+) of (\d+)", readme.replace(",", ""))
    evidence = (ROOT / "docs" / "evidence.md").read_text().replace(",", "")
    assert counts and [each for each in counts if f"| {each[1]} | {each[0]} |" not in evidence] == []


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]().items():
        assert path.read_text() == text, "run `make docs`"

import json
import sys

import pytest

from kgcore.plugins.registry import registry

SPECS = """
from kgcore import Spec, hookimpl

@hookimpl
def {hook}():
    return [Spec({name!r}, "A method", {target!r}, {keys})]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a module look installed, with an entry point."""

    def add(package, source=SPECS, hook="kgcore_algorithms", name="mine", target="kgcore_community.louvain", keys=""):
        (site := tmp_path / "site" / f"{package}-1.dist-info").mkdir(parents=True)
        (site / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
        (site / "entry_points.txt").write_text(f"[kgcore.plugins]\nmine = {package}\n")
        (site.parent / f"{package}.py").write_text(source.format(hook=hook, name=name, target=target, keys=keys))
        monkeypatch.syspath_prepend(site.parent)
        sys.modules.pop(package, None)
        registry.cache_clear()

    yield add
    registry.cache_clear()


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        ({"source": "import absent_library"}, "broken: ModuleNotFoundError: No module named 'absent_library'"),
        ({"source": "raise SystemExit(3)"}, "broken: SystemExit"),
        ({"hook": "kgcore_algoritms"}, "unknown hook 'kgcore_algoritms'"),
        ({"target": "absent_module.method"}, "broken: there is no module absent_module.method"),
        ({"keys": "api=0"}, "wrong API version"),
        ({"keys": "requires=('absent_library',), extra='deep'"}, 'pip install ".[deep]"'),
    ],
)
def test_a_faulty_plugin_disables_only_itself(install, kgrun, config, fault, state):
    install("third_party", **fault)
    (line,) = [line for line in kgrun("plugins").stdout.splitlines() if "third-party" in line]
    assert state in line
    quick = ("--config", config, "--set", "output.reporters=[]")
    refused = kgrun(*quick, "--plugin", "mine")
    assert refused.exit_code > 0 and "Error: " in refused.stderr
    assert kgrun(*quick, "--plugin", "louvain").exit_code == 0


def test_two_plugins_of_one_name_must_be_told_apart(install, kgrun, config):
    install("rival", name="louvain")
    refused = kgrun("--config", config, "--plugin", "louvain")
    assert refused.exit_code == 2
    assert "kgcore-community:louvain or rival:louvain" in refused.stderr
    assert kgrun("--config", config, "--plugin", "rival:louvain").exit_code == 0


def test_a_plugin_is_described_and_a_slip_gets_a_suggestion(kgrun):
    described = kgrun("plugins", "louvain").stdout
    assert "resolution = 1.0" in described and "Blondel" in described
    assert "Did you mean louvain?" in kgrun("plugins", "luovain").stderr


def test_the_schema_covers_the_config_and_plugins(kgrun):
    schema = json.loads(kgrun("schema").stdout)
    louvain = schema["properties"]["plugin"]["properties"]["louvain"]["$ref"].rpartition("/")[2]
    assert "resolution" in schema["$defs"][louvain]["properties"]
    assert "folder" not in schema["properties"]


def test_the_shell_completes_plugin_names(kgrun, monkeypatch):
    assert "_KGRUN_COMPLETE" in kgrun("completion", "bash").stdout
    for name, value in {
        "_KGRUN_COMPLETE": "bash_complete",
        "COMP_WORDS": "kgrun --plugin lou",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)
    assert kgrun().stdout.split() == ["plain,louvain"]

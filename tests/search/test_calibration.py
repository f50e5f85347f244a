"""A quick version of benchmarks/calibration.py. At a true 5%, four false runs of 12 come once in 450."""

import runpy
from pathlib import Path

import pytest

SCENARIOS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/calibration.py"))["SCENARIOS"]
FALSE = ["noise", "label", "panel", "logrank", "adjust-several", "treatment", "strong", "strong-missing", "louvain"]


@pytest.mark.parametrize("name", FALSE)
def test_false_findings_are_rare(name):
    assert SCENARIOS[name].hits(range(12), permutations=39) <= 3


@pytest.mark.parametrize("name", ["planted-pair", "planted-interaction"])
def test_planted_effects_are_found(name):
    assert SCENARIOS[name].hits(range(6), permutations=199) >= 4

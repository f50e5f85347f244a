"""The config's tables that say how a cohort is analysed."""

from __future__ import annotations

from typing import Any

from pydantic import ConfigDict, Field

from ..contracts.recipe import Step
from ..contracts.settings import Settings

OWN_GRAPH = "graph"
"""The name of the user's own graph among a task's priors."""


class Thresholds(Settings):
    """How numbers become markers."""

    default: str | None = None
    """The thresholder of every numeric column; by default the median."""
    columns: dict[str, float | list[float] | str] = {}
    """Column → a cut-off, several cut-offs, or a thresholder."""


class GraphSettings(Settings):
    """The graph of algorithms that are named on their own. Any other key is a parameter of the builder."""

    model_config = ConfigDict(extra="allow")

    builder: str | None = None
    """By default the algorithm's own choice, usually the patient-feature graph."""
    path: str | None = None
    """Your own graph, such as a GraphML file, in place of a built one."""


class SignatureSettings(Settings):
    """A signature chosen before seeing the outcomes. Give `markers`, `genes` or `score`."""

    name: str = ""
    """What the results call it."""
    markers: list[str] = []
    """Statements such as `ALBUMIN <= 3.5`, `SEX = Female`, `STK11_mut` or `NOT TP53_mut`."""
    genes: list[str] = []
    """Genes that count when they are mutated."""
    score: list[str] = []
    """In place of those, features whose standardised values are averaged and tested as one number. `-NAME` counts
    against it."""
    at_least: int | None = Field(None, ge=1)
    """How many must hold; by default all."""


class Robustness(Settings):
    """How much is resampled, and how."""

    permutations: int = Field(999, ge=0, le=1_000_000)
    """Shuffles behind `p_adjusted`."""
    bootstrap: int = Field(50, ge=0, le=100_000)
    """Draws behind every stability figure."""
    folds: int = Field(5, ge=2, le=1000)
    """Folds behind every held-out figure."""
    resampler: str | None = None
    """The bootstrap; by default of patients."""
    permuter: str | None = None
    """The permutation behind node scores' p-values; by default of outcomes."""
    splitter: str | None = None
    """What makes the folds; by default cross-validation over patients."""


class Output(Settings):
    """What is worked out and written."""

    assessors: list[str] | None = None
    """By default all that are installed."""
    families: list[str] | None = None
    """The families of hypotheses that are searched; by default all that are installed."""
    reporters: list[str] | None = None
    """By default all that are installed."""
    graphml: bool = False
    """Also write each plugin's graphs to `graphs/`."""


class Limits(Settings):
    """Sizes past which a job is refused before it starts."""

    cells: int = Field(200_000_000, ge=1)
    """Samples × features. A default run needs about 100 bytes of memory for each."""
    work: int = Field(1_000_000_000_000, ge=1)
    """Samples × features × (permutations + bootstraps)."""


class Analysis(Settings):
    """All of a config but what names the data."""

    plugins: list[str] = []
    """Algorithms or recipes to run, as with `--plugin`."""
    seed: int = Field(0, ge=0)
    """The root of all random draws."""
    thresholds: Thresholds = Thresholds()
    graph: GraphSettings = GraphSettings()
    signature: list[SignatureSettings] = []
    robustness: Robustness = Robustness()
    output: Output = Output()
    limits: Limits = Limits()
    step: list[Step] = []
    control: dict[str, dict[str, dict[str, Any]]] = {}
    """`[control.<name>]` maps a step's id to the keys that the control changes."""
    plugin: dict[str, dict[str, Any]] = {}
    """`[plugin.<name>]` holds a plugin's parameters."""

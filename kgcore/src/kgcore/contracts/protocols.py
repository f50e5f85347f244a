"""What the implementation of each kind of plugin must have. A module with these functions will do.

Any of them may also have `Params`, a `Settings` class. An outcome's implementation is a subclass of `Outcome`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import numpy as np

    from ..app.config import Config
    from ..app.store.run import Run
    from ..engine.baseline import Baseline
    from ..engine.chain import Context
    from ..engine.study import Study
    from ..reading import Source, Table
    from .arrays import Floats
    from .blocks import Block, View
    from .cohort import Cohort, Schema
    from .draw import Draw
    from .evidence import Evidence, Hypotheses
    from .graph import Graph
    from .markers import Markers
    from .recipe import Recipe
    from .result import Result
    from .task import Task


class Reader(Protocol):
    """A file format. `kgcore.reading` has the rest of its contract."""

    def accepts(self, source: Source[Any]) -> bool:
        """Whether the file is of this format."""

    def run(self, source: Source[Any], params: Any) -> list[Table] | Graph:
        """The tables of a `[[data]]` entry, or the network of a `[[prior]]`."""


class Knowledge(Protocol):
    """A table that other plugins look things up in. The role that it is the default for says what it must have."""


class Loader(Protocol):
    """What makes one cohort of a config's files."""

    def run(self, config: Config, like: Schema | None, without: frozenset[str]) -> Cohort:
        """The cohort; with `like`, in an earlier run's columns, and `without` that run's patients."""

    def template(self, files: Sequence[Path], folder: Path, id_column: str | None) -> str:
        """The config that `kgrun init` writes."""

    def describe_patients(self, cohort: Cohort) -> Iterator[str]:
        """The first lines of `kgrun check`."""

    def describe_columns(self, cohort: Cohort, markers: Markers, everything: bool) -> Iterator[str]:
        """Its lines about the features."""


class Thresholder(Protocol):
    """A way to cut numbers into markers."""

    def run(self, values: Floats, task: Task, params: Any) -> Floats:
        """For samples × k values, k cut-offs or k rows of them, with NaN where there is none."""


class Builder(Protocol):
    """A step that makes a graph. Like an algorithm, it may have `apply`."""

    def run(self, graph: Graph, task: Task, params: Any, context: Context) -> Graph | Result:
        """The graph, or a Result that holds it."""


class Algorithm(Protocol):
    """A step that finds scores, groups, predictions or signatures.

    It may have `apply(state, task, context) -> Result` for new patients, and `run_batch(graph, task, params, context,
    draws)`, which gives a Result for each draw, or None to decline.
    """

    def run(self, graph: Graph, task: Task, params: Any, context: Context) -> Result:
        """What it finds in the training patients."""


class Resampler(Protocol):
    """A way to draw bootstraps, permutations or folds."""

    def run(self, task: Task, count: int, params: Any, rng: np.random.Generator) -> Iterable[Draw]:
        """So many draws, each of which keeps a patient's samples together."""


class Family(Protocol):
    """A set of hypotheses that shares the run's permutations and its 5%."""

    def run(self, study: Study, baseline: Baseline, params: Any) -> Hypotheses | None:
        """Its hypotheses in this cohort, or None if it has none."""


class Assessor(Protocol):
    """What judges the fitted chains. It may have `validate(study, params)` for a second cohort."""

    def run(self, study: Study, params: Any) -> Evidence | None:
        """Its evidence, or None if nothing concerns it."""


class Pooler(Protocol):
    """What makes evidence of finished runs, which it is given by name."""

    def run(self, runs: Mapping[str, Run], distinct_ids: bool) -> Run:
        """The run of `kgrun meta`. The framework completes its `info`."""

    def forest(self, run: Run, marker: str) -> Any:
        """For `kgrun plot`, the matplotlib figure of one feature of such a run."""

    def check_second(self, task: Task, run: Run) -> None:
        """For `kgrun validate`: an InputError if the task seems to hold the run's own patients under other ids."""

    def inform(self, cohort: Cohort, runs: Mapping[str, Run], distinct_ids: bool) -> Cohort:
        """The cohort with the runs that its `[[prior]]` tables name as its task's `earlier`."""


class Section(Protocol):
    """A part of the report. It may have a `TITLE`, and `findings(view, params)`, which gives each `Headline`."""

    def run(self, view: View, params: Any) -> Iterable[Block]:
        """Its text, tables and charts. With none, the section is left off the page."""


class Reporter(Protocol):
    """What shows a finished run. It may have `figures(run)` and `html(run)`, for notebooks."""

    def run(self, run: Run, folder: Path, params: Any) -> None:
        """Write files into the folder."""


class RecipeMaker(Protocol):
    """A published method, as steps and controls."""

    def run(self, task: Task, params: Any) -> Recipe:
        """The recipe for a task that has its columns, priors and kind of outcome, but no rows."""

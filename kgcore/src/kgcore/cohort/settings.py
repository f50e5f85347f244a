"""The config tables that describe the data."""

from typing import Any

from pydantic import Field

from ..settings import Settings


class Data(Settings):
    """One file or study folder."""

    path: str = ""
    """Relative to the config file. `${NAME}` is an environment variable."""
    frame: Any = Field(None, exclude=True)
    """From Python, a DataFrame in place of `path`."""
    id: str | None = None
    """The column of patient or sample ids."""


class OutcomeSettings(Settings):
    """What happened to the patients."""


class CohortSettings(Settings):
    """Who is analysed."""


class Prior(Settings):
    """A network or a collection of gene sets."""

    path: str = ""
    graph: Any = Field(None, exclude=True)
    """From Python, a networkx graph or a Graph in place of `path`."""
    name: str | None = None
    """What steps call it; by default the file's name without its endings."""

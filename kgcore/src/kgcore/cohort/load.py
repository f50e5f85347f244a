"""From a config to a Cohort."""

from ..config import Config
from .cohort import Cohort, Schema


def load_cohort(config: Config, like: Schema | None = None, without: frozenset[str] = frozenset()) -> Cohort:
    """Read and join a config's files.

    With `like`, the task has exactly that run's columns. `without` names patients to leave out and count.
    """
    raise NotImplementedError

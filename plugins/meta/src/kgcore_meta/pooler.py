"""Finished runs as evidence: pooled with each other, or as the prior of a new cohort."""

from .forest import forest
from .meta import run
from .prior.knowledge import inform
from .runs import check_second

__all__ = ["check_second", "forest", "inform", "run"]

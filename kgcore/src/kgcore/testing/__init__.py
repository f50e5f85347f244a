"""For plugin authors: generated cohorts with a known truth, and the conformance suite."""

from .cohorts import simulate

__all__ = ["simulate"]

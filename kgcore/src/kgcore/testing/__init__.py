"""For plugin authors: generated cohorts with a known truth, and the conformance suite."""

from .cohorts import awkward_cohort, simulate
from .suite import conformance

__all__ = ["awkward_cohort", "conformance", "simulate"]

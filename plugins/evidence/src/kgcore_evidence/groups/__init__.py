"""Describes patient groups and tests their outcomes."""

from .assessor import Params, run

validate = run

__all__ = ["Params", "run", "validate"]

"""Evidence for markers, pairs and other signatures, whichever plugin proposed them."""

from .discovery import run
from .settings import Params
from .validation import validate

__all__ = ["Params", "run", "validate"]

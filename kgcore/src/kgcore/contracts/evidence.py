"""What an assessor gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from .markers import Signature


@dataclass(frozen=True, eq=False)
class Evidence:
    metrics: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """JSON values by plugin name, merged into `metrics` of `run.json`."""
    biomarkers: pd.DataFrame | None = None
    """Rows of `biomarkers.csv`, appended to those of earlier assessors."""
    patients: pd.DataFrame | None = None
    """Columns of `patients.csv`, in the order of the task's rows."""
    nodes: pd.DataFrame | None = None
    """Columns of `nodes.csv`, indexed by node id."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Written, without their index, to `tables/<name>.csv`."""
    signatures: tuple[Signature, ...] = ()
    """The findings to freeze for `predict` and `validate`."""
    notes: tuple[str, ...] = ()
    """Sentences that the user should read."""

"""The joined table that an outcome is read from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ..contracts.arrays import Bools, Floats
from ..contracts.errors import InputError
from .cells import UNKNOWN, as_text, level_key, matching, spelt, spelt_like, tally
from .settings import Value

UNRATED = rf"{UNKNOWN.pattern}|ne|not evaluable"
"""What an outcome's column holds for a patient who was not assessed."""


class Records(Protocol):
    """A row for each sample, with the patient flow so far."""

    kept: Bools
    """The rows that nothing has excluded yet."""
    strict: bool
    """False when a run is applied to other patients, among whom a named value need not occur."""
    notes: list[str]

    @property
    def clinical(self) -> pd.DataFrame:
        """Every clinical column, as floats or as text."""

    def find(self, name: str, role: str) -> pd.Series:
        """The cells of a column that the config names, blank in the rows that are not kept."""

    def where(self, cells: pd.Series) -> str:
        """A column's file and name, to start a message."""

    def description(self, cells: pd.Series) -> str:
        """What a column's file says that it holds, as a SAS or SPSS label does; or nothing."""

    def is_endpoint(self, name: str) -> bool:
        """Whether a column's name says that it holds an endpoint."""

    def count(self, rows: Bools) -> int:
        """How many patients have one of these rows."""

    def exclude(self, rows: Bools, reason: str) -> None:
        """Leave rows out, and count the patients lost under the reason."""


@dataclass(frozen=True)
class Candidate:
    """An `[outcome]` table that `kgrun init` may offer."""

    keys: dict[str, Any]
    evidence: str
    """What speaks for it, in a sentence or two."""
    settled: bool = False
    """Whether a standard or the data leave no other reading of these columns."""


def two_classes(records: Records, cells: pd.Series, ones: Sequence[Value], zeros: Sequence[Value]) -> Floats:
    """1, 0, or NaN for neither. A side that the config leaves out is the rest, but for words such as `Unknown`."""
    where = records.where(cells)
    for side in (ones, zeros):
        if records.strict and side and cells.notna().any() and not matching(cells, side).any():
            raise InputError(f"{where} never holds {' or '.join(map(spelt, side))}. It holds {tally(cells)}.")
    one, zero = matching(cells, ones), matching(cells, zeros)
    if (one & zero).any():
        raise InputError(f"{where}: [outcome] puts {spelt(cells[one & zero].iloc[0])} on both sides.")
    rest = cells.notna().to_numpy() & ~one & ~zero & ~spelt_like(cells, UNRATED)
    return np.select([one if ones else rest, zero if zeros else rest], [1.0, 0.0], np.nan)


def plain_classes(cells: pd.Series, one: str, zero: str) -> Floats | None:
    """1, 0 and NaN by two regular expressions, if every cell matches one of them or is unrated."""
    ones, zeros = spelt_like(cells, one), spelt_like(cells, zero)
    if not (ones | zeros | cells.isna() | spelt_like(cells, UNRATED)).all():
        return None
    return np.select([ones, zeros], [1.0, 0.0], np.nan)


def class_names(cells: pd.Series, classes: Floats, unnamed: tuple[str, str]) -> tuple[str, str]:
    """The values behind class 0 and class 1, such as `PD/SD` and `CR/PR`."""
    text = as_text(cells)

    def name(side: int) -> str:
        spellings = {level_key(value): value for value in sorted(text[classes == side].dropna().unique())}
        return "/".join(spellings.values()) or unnamed[side]

    return name(0), name(1)


def are_swapped(names: Sequence[str], others: Sequence[str] | None) -> bool:
    """Whether two cohorts' `class_names`, of classes or of arms, are the other way round. Effects then change sign.

    >>> are_swapped(["PD/SD", "CR/PR"], ["cr/pr/sd", "pd"]), are_swapped(["PD/SD", "CR/PR"], ["PD", "CR/PR/SD"])
    (True, False)
    """
    if not others:
        return False
    low, high, other_low, other_high = ({level_key(value) for value in name.split("/")} for name in (*names, *others))
    return bool(low & other_high and high & other_low)

"""Numbers and lists as a reader expects them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

NONE = "–"
MOST_LISTED = 8


def known(value: Any) -> TypeGuard[float]:
    return isinstance(value, Real) and not math.isnan(value)


def number(value: Any, digits: int = 3) -> str:
    """Significant digits, with whole numbers in full."""
    if not known(value):
        return NONE
    whole = abs(value) < 1e9 and (value == round(value) or abs(value) >= 10 ** (digits - 1))
    return (f"{round(value):,}" if whole else f"{value:.{digits}g}".replace("inf", "∞")).replace("-", "−")


def fixed(value: Any, places: int = 2) -> str:
    if not known(value) or abs(value) >= 100 or (places == 2 and 0 < value < 0.01):
        return number(value, 2)
    return f"{value:.{places}f}".replace("-", "−")


def interval(value: Any, low: Any, high: Any, places: int = 2) -> str:
    limits = f" ({fixed(low, places)} to {fixed(high, places)})" if known(low) and known(high) else ""
    return fixed(value, places) + limits


def p_value(value: Any) -> str:
    if not known(value):
        return NONE
    if value < 0.0001:
        return f"{value:.1e}".replace("e-0", "e-").replace("-", "−") if value > 1e-300 else "1e−300"
    return f"{value:.{4 if value < 0.001 else 3 if value < 0.1 else 2}f}"


def percent(value: Any) -> str:
    return f"{value:.0%}" if known(value) else NONE


def count(amount: Any, noun: str) -> str:
    return f"{number(amount)} {noun}{'s' * (amount != 1)}"


def listing(items: Iterable[str], most: int = MOST_LISTED) -> str:
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def rule(signature: Any) -> str:
    return str(signature).replace(" <= ", " ≤ ")


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def shown(value: Any, digits: int = 3) -> str:
    """Any cell, metric or parameter, in bounded space."""
    if isinstance(value, Mapping):
        return listing([f"{key}: {shown(each, digits)}" for key, each in value.items()]) or "none"
    if isinstance(value, list):
        return listing([shown(each, digits) for each in value]) or "none"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Real):
        return number(value, digits)
    text = NONE if pd.isna(value) is True or value == "" else str(value)
    return text if len(text) <= 300 else f"{text[:300]}…"

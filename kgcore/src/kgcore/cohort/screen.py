"""Clinical columns that must not become features: other endpoints, ids, dates, free text and give-aways.

The tests against the outcome ask for a near copy of it, with a chi-square that chance reaches about once in a million
columns. They therefore leave the null distribution of the search as it is, and keep a marker that merely predicts well.
"""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from ..contracts.arrays import Bools, Floats
from ..contracts.outcome import Outcome, Survival
from ..contracts.task import Column
from ..reading import fold, is_text, looks_numeric, suspicion, words
from ..reading.names import ENDPOINT
from .endpoints import ALIVE, DEAD
from .features import known_text

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = re.compile(
    r"(\d{1,4}([-/.])\d\d?\2\d{2,4}|\d{4}([-/.])\d\d?\3\d|(19|20)\d\d[-/]\d\d"
    rf"|(\d\d?[ -]?)?{MONTH}[ ,.-]*(\d\d?,? )?\d{{2,4}})([ t]\d\d?:.*)?",
    re.I,
)
RESPONSE = re.compile(
    r"((cr|pr|sd|pd)[ /]?)+\d?|(complete|partial) (response|remission)|(stable|progressive) disease", re.I
)
STATUS = re.compile(rf"{DEAD}|{ALIVE}|[01]:[a-z].*|censored|(non-?)?responder", re.I)
SYMBOL = re.compile(r"[A-Z][A-Z0-9-]+|[a-z]+\d+[a-z]?\d*")
CHI_SQUARE = 24.0
MOST_ROWS = 5000


def by_name_and_cells(frame: pd.DataFrame) -> dict[str, str]:
    """Column → why it is no feature, as far as can be told without the outcome."""
    folded = set(map(fold, frame.columns))
    reasons = {name: suspicion(name) for name in frame.columns}
    for name in frame.columns:
        stem, _, ending = fold(name).rpartition("_")
        if ending in ("status", "months") and {f"{stem}_status", f"{stem}_months"} <= folded:
            reasons[name] = ENDPOINT
    text = is_text(frame)
    for name in frame.columns[text]:
        if not reasons[name] and not looks_numeric(frame[name]):
            reasons[name] = _by_levels(known_text(frame[name]).value_counts())
    values = frame.loc[:, ~text].to_numpy(float)
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    for j, name in enumerate(frame.columns[~text]):
        if 1900 <= low[j] <= high[j] <= 2100 and re.search(r"\b(year|yr)\b", words(name)):
            reasons[name] = "a date"
        elif (
            np.isfinite(low[j])
            and high[j] - low[j] == len(frame) - 1 >= 20
            and (np.diff(np.sort(values[:, j])) == 1).all()
        ):
            reasons[name] = reasons[name] or "a row number"
    return {name: reason for name, reason in reasons.items() if reason}


def _by_levels(counts: pd.Series) -> str:
    levels, total = counts.index.tolist(), counts.sum()
    if sum(count for level, count in counts.head(200).items() if DATE.fullmatch(level)) > counts.head(200).sum() / 2:
        return "a date"
    if len(levels) > 5 and (len(levels) > total / 2 or (counts == 1).sum() > 0.3 * total or len(levels) > 1000):
        return "an id or free text"
    if len(levels) > 2 and np.mean([len(level.split()) for level in levels]) > 8:
        return "free text"
    responses = [level for level in levels if RESPONSE.fullmatch(level)]
    statuses = [level for level in levels if STATUS.fullmatch(level)]
    return ENDPOINT if len(responses) > 1 or len(statuses) > len(levels) / 2 else ""


def by_outcome(columns: list[Column], values: Floats, outcome: Outcome) -> dict[str, str]:
    """Column → how it gives the outcome away."""
    rows = np.arange(0, len(values), -(-len(values) // MOST_ROWS) or 1)
    values, outcome = values[rows] if len(rows) < len(values) else values, outcome.take(rows)
    time = outcome.time if isinstance(outcome, Survival) else None
    related = np.array([column.kind != "numeric" for column in columns], bool) | _related(values, outcome.event, time)
    reasons = {
        columns[j].name: _give_away(columns[j], values[:, j], outcome.event, time) for j in np.flatnonzero(related)
    }
    return {name: reason for name, reason in reasons.items() if reason}


def copies(values: Floats, outcome: Outcome) -> Bools:
    """The columns that are the time or the event in other units, however much they look like measurements."""
    targets = np.array([outcome.event, outcome.time if isinstance(outcome, Survival) else outcome.event], float)
    return np.asarray((_squared_correlations(values, targets).max(axis=0) > 1 - 1e-5) & (len(values) >= 20))


def _squared_correlations(values: Floats, targets: Floats) -> Floats:
    targets = targets - targets.mean(axis=1, keepdims=True)
    spread = np.outer((targets**2).sum(axis=1), values.var(axis=0) * len(values))
    return np.asarray((targets @ values) ** 2 / np.where(spread > 0, spread, np.inf))


def _related(values: Floats, event: Bools, time: Floats | None) -> Bools:
    """The columns worth a closer look: in a wide table, those with some correlation or with blanks."""
    if values.shape[1] <= 300 or not len(values):
        return np.ones(values.shape[1], bool)
    targets = np.array([event] if time is None else [event, _ranks(time)], float)
    step = max(1, len(values) // 250)  # enough rows to see a correlation of 0.3
    values, targets = values[::step], targets[:, ::step]
    blocks = np.nan_to_num(values), np.isnan(values).astype(np.float32)
    return np.asarray(np.vstack([_squared_correlations(block, targets) for block in blocks]).max(axis=0) > 0.1)


def _ranks(values: Floats) -> Floats:
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[which]


def _explained(codes: np.ndarray, target: np.ndarray) -> float:
    """The share of the target's variance that the levels explain beyond chance; 0 where chance could do as well."""
    which = np.unique(codes, return_inverse=True)[1]
    size, levels = len(target), int(which.max(initial=0)) + 1
    if size <= levels or not (total := target.var() * size):
        return 0.0
    share = (np.bincount(which, target - target.mean()) ** 2 / np.bincount(which)).sum() / total
    certain = size * share >= CHI_SQUARE + 3 * (levels - 2) or (share > 1 - 1e-9 and size >= 6 * levels)
    return float(1 - (1 - share) * (size - 1) / (size - levels)) if certain else 0.0


def _parts(values: Floats, sides: Bools) -> bool:
    """Whether the values put the two sides in order, almost without overlap."""
    ones, zeros = int(sides.sum()), int((~sides).sum())
    if min(ones, zeros) < 5 or 3 * ones * zeros / (ones + zeros + 1) < CHI_SQUARE / 1.5:
        return False
    return abs((_ranks(values)[sides].mean() - (ones + 1) / 2) / zeros - 0.5) >= 0.495


def _give_away(column: Column, values: Floats, event: Bools, time: Floats | None) -> str:
    filled = ~np.isnan(values)
    if (share := _explained(filled, event)) >= 0.8:
        return "its blanks give the outcome away"
    for side in (event, ~event):
        if share and side[filled].all() and filled[side].mean() >= 0.5:
            return "it is filled on one side of the outcome only"
    values, event = values[filled], event[filled]
    distinct = len(np.unique(values))
    measurement = time is None and SYMBOL.fullmatch(column.name) and distinct > 10
    if column.kind != "numeric" or distinct <= 10:
        if _explained(values, event) >= 0.8:
            return "its values give the outcome away"
    elif not measurement and _parts(values, event):
        return "its values give the outcome away"
    if time is None or distinct < 2:
        return ""
    time = time[filled]
    if distinct == 2 or column.kind != "numeric":
        follows = (
            _parts(time[event], values[event] == values.max()) or _explained(values[event], _ranks(time[event])) > 0.85
        )
    else:
        follows = any(_in_step(values[rows], time[rows]) for rows in (event, slice(None)))
        follows |= (
            len(np.unique(time[values == time])) >= max(10, len(np.unique(time)) / 5) and (values == time).mean() > 0.2
        )
    return "it follows the outcome's time" if follows else ""


def _in_step(values: Floats, time: Floats) -> bool:
    if len(values) < 10 or not (np.ptp(values) and np.ptp(time)):
        return False
    square = np.corrcoef(_ranks(values), _ranks(time))[0, 1] ** 2
    return bool(square > 1 - 1e-9 or (square >= 0.9 and square * len(values) >= CHI_SQUARE))

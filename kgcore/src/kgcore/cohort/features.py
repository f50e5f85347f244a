"""Clinical cells as typed features: inferred for a new run, or read as an earlier run's were."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..contracts.arrays import Floats
from ..contracts.task import Column
from ..reading import as_numbers, as_text, fold, is_text, looks_numeric
from ..reading.cells import UNKNOWN, key, listed, spelt
from .merge import Sheet

YES_NO = {"yes": "1", "y": "1", "positive": "1", "no": "0", "n": "0", "negative": "0"}


def known_text(cells: pd.Series) -> pd.Series:
    """Text without words such as `Unknown`, each level under its commonest spelling."""
    text = as_text(cells)
    counts = text.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    commonest: dict[str, str] = {}
    spelling = {each: commonest.setdefault(key(each), each) for each in counts.index if not UNKNOWN.fullmatch(each)}
    return text.map(spelling).astype(object)


def coded(name: str, cells: pd.Series) -> tuple[Column, Floats]:
    codes, levels = pd.factorize(known_text(cells), sort=True)
    return Column(name, "categorical", levels=tuple(levels)), np.where(codes < 0, np.nan, codes)


def numbers_of(frame: pd.DataFrame, notes: list[str]) -> Floats:
    """The columns as one block of numbers, with a note of the cells that were not plain ones."""
    text = is_text(frame)
    blanked = frame.assign(**dict.fromkeys(frame.columns[text], np.nan)) if text.any() else frame
    values = np.array(blanked, float, order="C")
    odd = []
    for j in np.flatnonzero(text):
        cells = frame.iloc[:, j]
        values[:, j] = as_numbers(cells)
        unread = cells.notna() & np.isnan(values[:, j])
        counts = {
            "read as missing": unread.sum(),
            "such as >90 read at their bound": (cells.str.match("[<>≤≥]", na=False) & ~unread).sum(),
        }
        odd += [f"{cells.name} ({count} {how})" for how, count in counts.items() if count]
    if odd:
        notes.append(f"Text in number columns: {listed(odd, 12)}.")
    values[np.isinf(values)] = np.nan
    return values


def typed(frame: pd.DataFrame, codes: set[str], cut: set[str], notes: list[str]) -> tuple[list[Column], Floats]:
    """Type each column. Those in `codes` are categories, and those in `cut` numbers, whatever they look like."""
    text = frame.columns[is_text(frame)]
    categorical = {name for name in text if not looks_numeric(frame[name])} | codes.intersection(frame.columns)
    names = [name for name in frame.columns if name not in categorical]
    values = numbers_of(frame[names] if categorical else frame, notes)
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    two_valued = ((values == low) | (values == high) | np.isnan(values)).all(axis=0) & (low < high)
    columns = [Column(name) for name in names]
    for j in np.flatnonzero(two_valued & ~pd.Index(names, dtype=object).isin(cut)):
        if (low[j], high[j]) == (0, 1):
            columns[j] = Column(names[j], "binary")
        elif np.isfinite(values[:, j]).sum() >= 10:  # a median cannot always part two values
            columns[j], values[:, j] = coded(names[j], pd.Series(values[:, j].round(12)))
    others = [coded(name, frame[name]) for name in sorted(categorical)]
    blocks = np.column_stack([values, *(cells for _, cells in others)]) if others else values
    return [*columns, *(column for column, _ in others)], blocks


def like_run(sheet: Sheet, columns: Sequence[Column], notes: list[str]) -> Floats:
    """The run's columns, each cell read by the run's kind and levels alone."""
    usable = sheet.about["reason"].reindex(sheet.names) == ""
    position = {fold(name): j for j, name in enumerate(sheet.names) if usable.iat[j]}
    exact = {name: j for j, name in enumerate(sheet.names) if usable.iat[j]}
    found = np.array([exact.get(c.name, position.get(fold(c.name), -1)) for c in columns], int)
    count = sheet.clinical.shape[1]
    values = np.full((len(sheet.rows), len(columns)), np.nan)
    values[:, found >= count] = sheet.values[:, found[found >= count] - count]
    numeric = np.array([column.kind == "numeric" for column in columns], bool) & (found >= 0) & (found < count)
    values[:, numeric] = numbers_of(sheet.clinical.iloc[:, found[numeric]], notes)
    unseen, rescaled = [], set()
    for j in np.flatnonzero((found >= 0) & ~numeric).tolist():
        column = columns[j]
        given = sheet.columns[found[j] - count] if found[j] >= count else None
        if given is not None and (given.kind, given.levels) == (column.kind, column.levels):
            rescaled |= {(given.scale, column.scale)} if given.scale != column.scale else set()
        elif column.kind != "numeric":
            values[:, j] = _levels(sheet.find(sheet.names[found[j]], "features"), column)
            unseen += [column.name] * bool((values[:, j] == -1).any())
    if absent := [column.name for column, j in zip(columns, found, strict=True) if j < 0]:
        notes.append(f"{len(absent)} of the run's {len(columns)} features are absent here: {listed(absent)}.")
    if unseen:
        notes.append(f"Levels that the run never saw match no marker, in {listed(unseen)}.")
    notes += [
        f"These values look {new}-scaled and the run's were {old}: its cut-offs may not apply."
        for new, old in sorted(rescaled)
    ]
    return values


def _levels(cells: pd.Series, column: Column) -> Floats:
    codes = {key(level): code for code, level in enumerate(column.levels or ("0", "1"))}
    codes = {YES_NO[level]: code for level, code in codes.items() if level in YES_NO} | codes
    which, distinct = pd.factorize(cells)
    keys = [None if UNKNOWN.fullmatch(spelt(each)) else key(each) for each in distinct]
    found = [np.nan if each is None else codes.get(each, codes.get(YES_NO.get(each, each), -1)) for each in keys]
    return np.array([*found, np.nan], float)[which]

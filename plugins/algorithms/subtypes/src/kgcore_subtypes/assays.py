"""A cohort's columns as assays: blocks of like measurements, each standardised within batch, cohort and panel."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from kgcore import Bools, Column, Floats, InputError, Ints, Settings, Strings, Task, nearest
from kgcore.stats import at_most, group_sums, rank_shares

MOST_FITTED = 5000
"""More patients would hardly move a loading."""
FEWEST_FEATURES, MANY_FEATURES = 3, 30
"""An assay needs the first number. The second makes it an omic: one that a patient's own values can be ranked in."""
MICRO_RNA = r"^(?:[a-z0-9]{3,5}[-_.])?(?:mir|let)[-_.]"
"""As miRBase names them, such as `hsa-miR-21-5p` or a virus's `kshv-miR-K12-1`."""
FEWEST_CARRIERS, LEAST_SHARE = 5, 0.02
"""A column needs so many patients, and this share of them, away from its usual value."""
FEWEST_IN_SOURCE = 5
"""A smaller batch has no mean of its own."""
POOLED_WEIGHT = 10
"""A batch's variance is drawn to that of all batches, as if by so many more patients."""
WILD = 3
"""A measurement counts up to so many standard deviations from the mean."""
LINKED, LINKED_AT_ONCE = 0.7, 256
"""Calls with this correlation are one event. So many are compared with the rest at a time."""
OFF_SCALE, BEYOND_TRAINING = 4, 1.5
"""A sample is from another platform if its mean squared z-score is above the first number, and so many times any
training sample's."""


class AssayParams(Settings):
    """Which columns are used."""

    modalities: list[str] = []
    """By default all but `technical`. Clinical columns are then used only if there are 30 or more numbers among them,
    or nothing else. Categories other than copy-number calls are never used."""


@dataclass(frozen=True, eq=False)
class Assay:
    """What turns some columns into z-scores. Its fields can be kept in a Result's state."""

    name: str
    modality: str
    numeric: bool
    features: Strings
    logged: Bools
    low: Floats
    high: Floats
    sources: Strings
    centre: Floats
    """Like `spread`: a row for each of `sources`, then a last row for any other patient."""
    spread: Floats
    beyond_burden: bool = False
    """A mutation is measured against what the sample's number of mutations leads one to expect."""
    furthest: float = np.inf
    """The mean squared z-score above which a sample is from another platform."""

    def standardised(self, task: Task) -> Floats:
        """Samples × features, with NaN where one is unmeasured. No sample affects another's."""
        values = task.matrix(self.features).astype(np.float32, order="C")
        values[:, self.logged] = np.log1p(values[:, self.logged].clip(0))
        row = self.rows_of(task)
        if np.isfinite(self.furthest):
            for sample in np.flatnonzero(_distance(values, self.centre[row], self.spread[row]) > self.furthest):
                values[sample] = self._on_scale(values[sample], row[sample % len(row)])
        return self._scaled(values.clip(self.low, self.high, out=values), row)

    def rows_of(self, task: Task) -> Ints:
        """Each sample's row of `centre`, or one row for all."""
        return pd.Index(self.sources).get_indexer(sources_of(task)) if len(self.sources) else np.array([-1])

    def take(self, which: Ints) -> Assay:
        """Some of the features."""
        by_feature = ("features", "logged", "low", "high", "centre", "spread")
        return replace(self, **{name: getattr(self, name)[..., which] for name in by_feature})

    def _scaled(self, values: Floats, row: Ints) -> Floats:
        centre, spread = self.centre[row], self.spread[row]
        if self.beyond_burden:
            expected = (~np.isnan(values) * centre).sum(axis=1, keepdims=True)
            burden = (np.nansum(values, axis=1, keepdims=True) + 1) / (expected + 1)
            centre, spread = np.minimum(centre * burden, 1), spread * np.sqrt(burden)
        values -= centre
        values /= spread
        return values

    def _on_scale(self, values: Floats, row: int) -> Floats:
        """One sample's values, replaced by those of the same ranks in a typical training sample."""
        measured = ~np.isnan(values)
        if (count := int(measured.sum())) < MANY_FEATURES:
            return values
        deviates = ndtri((np.random.default_rng(0).permutation(count) + 0.5) / count)
        typical = np.sort(self.centre[row, measured] + self.spread[row, measured] * deviates)
        values[measured] = typical[(rank_shares(values[measured, None])[:, 0] * count).astype(int)]
        return values


def sources_of(task: Task) -> Strings:
    """Each sample's cohort, batch and gene panel, as one word."""
    source = np.full(len(task), "")
    for mark, labels in (("c", task.cohort), ("b", task.batch), ("p", task.panel)):
        if labels is not None:
            source = np.char.add(np.char.add(source, f"|{mark}:"), labels)
    return source


def one_each(task: Task, rng: np.random.Generator) -> Ints:
    """The rows to fit on: a random sample of each patient, since a patient's samples would pass for a small group."""
    shuffled = rng.permutation(len(task))
    rows = np.sort(shuffled[np.unique(task.patients[shuffled], return_index=True)[1]])
    return rows[at_most(MOST_FITTED, len(rows), rng)]


def fit_assays(
    task: Task, params: AssayParams, beyond_burden: bool = False, unlinked: bool = False
) -> list[tuple[Assay, Floats]]:
    """Each assay that has enough varying columns, with the task's z-scores.

    With `unlinked`, the genes of one copy-number change or fusion count once.
    """
    found = []
    for name, positions in _blocks(task, params):
        fitted = _fit(name, [task.columns[j] for j in positions], task.values.take(positions, axis=1), sources_of(task))
        if fitted is not None:
            assay, values, row = fitted
            counted = assay.modality == "mutation" and len(assay.features) >= MANY_FEATURES
            assay = replace(assay, beyond_burden=beyond_burden and counted)
            values = assay._scaled(values, row)
            if unlinked and assay.modality in ("cna", "fusion") and not assay.numeric:
                assay, values = assay.take(kept := _unlinked(values)), values[:, kept]
            if len(assay.features) >= FEWEST_FEATURES or assay.modality == "embedding":
                found.append((assay, values))
    return found


def _unlinked(values: Floats) -> Ints:
    """One column of each set that shares most of its variance, as neighbours on a chromosome do."""
    unit = np.nan_to_num(values.T)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True).clip(1e-12)
    kept, free = [], np.ones(len(unit), bool)
    for start in range(0, len(unit), LINKED_AT_ONCE):
        block = start + np.flatnonzero(free[start : start + LINKED_AT_ONCE])
        for j, correlation in zip(block, unit[block] @ unit[start:].T, strict=True):
            if free[j]:
                kept.append(j)
                free[start:] &= correlation < LINKED
    return np.array(kept)


def by_assay(rows: NDArray[Any], assays: Sequence[Assay]) -> list[NDArray[Any]]:
    """Each assay's part of an array with a row for each feature."""
    return np.split(rows, np.cumsum([len(assay.features) for assay in assays])[:-1])


def _blocks(task: Task, params: AssayParams) -> Iterator[tuple[str, Ints]]:
    """The assays' names and columns. One modality can hold several omics, which their names or blanks tell apart."""
    kinds = defaultdict(list)
    for j in task.names.argsort().tolist():
        column = task.columns[j]
        if column.kind != "categorical" or column.modality == "cna":
            kinds[column.modality, column.kind == "numeric"].append(j)
    kinds_used = {key: kinds[key] for key in sorted(kinds) if key[0] in _modalities(task, kinds, params)}
    count: dict[str, int] = defaultdict(int)
    for (modality, numeric), own in sorted(kinds_used.items(), key=lambda item: (item[0][0], not item[0][1])):
        for positions in _omics(task, np.array(own)) if numeric else [np.array(own)]:
            count[modality] += 1
            yield modality if count[modality] == 1 else f"{modality} {count[modality]}", positions


def _modalities(task: Task, kinds: dict[tuple[str, bool], list[int]], params: AssayParams) -> set[str]:
    """Clinical columns describe molecular groups, and would make trivial ones: by sex, or by a repeated column."""
    if params.modalities:
        known = sorted({column.modality for column in task.columns})
        if unknown := set(params.modalities) - set(known):
            hint = nearest(min(unknown), known, 1) or f" It has {', '.join(known)}."
            raise InputError(f"modalities: the cohort has no {min(unknown)} columns.{hint}")
        return set(params.modalities)
    assays = {
        modality for (modality, _), own in kinds.items() if len(own) >= FEWEST_FEATURES or modality == "embedding"
    }
    assays -= {"clinical", "technical"}
    if not assays or len(kinds.get(("clinical", True), ())) >= MANY_FEATURES:
        assays.add("clinical")
    return assays


def _omics(task: Task, positions: Ints) -> list[Ints]:
    """MicroRNAs apart from genes, and then those that different patients lack."""
    micro = np.asarray(task.names[positions].str.contains(MICRO_RNA, case=False))
    if task.columns[positions[0]].modality != "expression" or min(micro.sum(), (~micro).sum()) < MANY_FEATURES:
        return _by_blanks(task, positions)
    return [*_by_blanks(task, positions[~micro]), *_by_blanks(task, positions[micro])]


def _by_blanks(task: Task, positions: Ints) -> list[Ints]:
    blank = np.packbits(np.isnan(task.values)[:, positions], axis=0).T
    pattern = pd.factorize(np.array([each.tobytes() for each in blank], object))[0]
    sizes = np.bincount(pattern)
    if sizes[sizes < MANY_FEATURES].sum() >= MANY_FEATURES:  # the blanks are scattered
        return [positions]
    pattern = np.where(sizes[pattern] >= MANY_FEATURES, pattern, sizes.argmax())
    return [positions[pattern == each] for each in np.unique(pattern)]


def _fit(name: str, columns: list[Column], raw: Floats, source: Strings) -> tuple[Assay, Floats, Ints] | None:
    """The assay, its values within their limits, and each sample's row of `centre`."""
    modality, numeric, values = columns[0].modality, columns[0].kind == "numeric", raw.astype(np.float32)
    logged = np.array([each.modality == "expression" and each.scale != "log" for each in columns]) & numeric
    logged[logged] = ~(values[:, logged] < 0).any(axis=0)
    values[:, logged] = np.log1p(values[:, logged])
    kept = _varying(values, numeric)
    if kept.sum() < (1 if modality == "embedding" else FEWEST_FEATURES):
        return None
    values = values if kept.all() else values.compress(kept, axis=1)
    labels, row, sizes = np.unique(source, return_inverse=True, return_counts=True)
    own = (sizes >= FEWEST_IN_SOURCE) & (len(labels) > 1)
    row = np.where(own, np.cumsum(own) - 1, -1)[row] if own.any() else np.array([-1])
    centre, spread = _moments(values, row)
    reach = WILD * spread[-1] if numeric and modality != "embedding" else np.full_like(spread[-1], np.inf)
    low, high = (centre - reach).min(axis=0), (centre + reach).max(axis=0)
    unlimited, values = values, values.clip(low, high)
    centre, spread = _moments(values, row)
    furthest = np.inf
    if numeric and values.shape[1] >= MANY_FEATURES and modality not in ("clinical", "embedding"):
        furthest = max(OFF_SCALE, BEYOND_TRAINING * float(_distance(unlimited, centre[row], spread[row]).max()))
    if modality == "embedding":  # its geometry is its meaning
        spread = np.ones_like(spread)
    names = np.array([each.name for each in columns])[kept]
    fields = names, logged[kept], low, high, labels[own], centre, spread
    return Assay(name, modality, numeric, *fields, furthest=furthest), values, row


def _varying(values: Floats, numeric: bool) -> Bools:
    """The columns in which enough patients differ from the usual value: a number's least or largest, or any code."""
    usual = [np.fmin.reduce(values), np.fmax.reduce(values)] if numeric else np.unique(values[~np.isnan(values)])
    measured = (~np.isnan(values)).sum(axis=0)
    alike = np.max([0 * measured, *((values == each).sum(axis=0) for each in usual)], axis=0)
    return np.asarray(measured - alike >= np.maximum(FEWEST_CARRIERS, LEAST_SHARE * measured))


def _moments(values: Floats, row: Ints) -> tuple[Floats, Floats]:
    """Means and standard deviations: a row for each source, and a last for all."""
    blank = np.isnan(values)
    count = len(values) - blank.sum(axis=0)
    deviation = np.where(blank, 0, values)
    mean = (deviation.sum(axis=0, dtype=float) / count).astype(np.float32)
    deviation -= mean
    deviation[blank] = 0
    total = np.einsum("ij,ij->j", deviation, deviation)
    means, variances = mean[None], (total / (count - 1))[None]
    if row.max() >= 0:
        counts, sums, squares = (group_sums(each, row + 1)[1:] for each in (~blank, deviation, deviation**2))
        shift = sums / np.maximum(counts, 1)
        pooled = (total - (shift * sums).sum(axis=0)) / np.maximum(count - (counts > 0).sum(axis=0), 1)
        within = (squares - shift * sums + POOLED_WEIGHT * pooled) / ((counts - 1).clip(0) + POOLED_WEIGHT)
        # A column that only marks its source would otherwise have its rounding errors blown up.
        means, variances = (
            np.vstack([mean + shift, means]),
            np.vstack([np.maximum(within, 1e-4 * variances), variances]),
        )
    return means.astype(np.float32), np.sqrt(np.maximum(variances, 1e-30)).astype(np.float32)


def _distance(values: Floats, centre: Floats, spread: Floats) -> Floats:
    """Each sample's mean squared z-score."""
    z = values - centre
    z /= spread
    blank = np.isnan(z)
    z[blank] = 0
    return np.asarray(np.einsum("ij,ij->i", z, z) / np.maximum(z.shape[1] - blank.sum(axis=1), 1))

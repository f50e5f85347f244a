"""Measurements as ranks, so that no outlier and no choice of scale decides a test. A NaN stays NaN."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtri

from ..contracts.arrays import BLOCK_CELLS, Floats, Ints
from .threads import for_blocks


def rank_shares(values: Floats, within: NDArray[Any] | None = None) -> Floats:
    """For samples × features, each value's mid-rank as a share between 0 and 1, within its level of `within`."""
    return _by_rank(values, within, lambda shares: shares)


def normal_scores(values: Floats, within: NDArray[Any] | None = None) -> Floats:
    """The standard normal quantiles of `rank_shares`."""
    return _by_rank(values, within, ndtri)


def _by_rank(values: Floats, within: NDArray[Any] | None, scale: Callable[[Floats], Floats]) -> Floats:
    scaled = np.empty(values.shape, np.float32, order="F")
    parts: list[Any] = [slice(None)] if within is None else [within == level for level in np.unique(within)]

    def fill(some: slice) -> None:
        for rows in parts:
            block = np.ascontiguousarray(values[rows, some].T)
            measured = ~np.isnan(block)
            counts = measured.sum(axis=1, keepdims=True)
            halves = _half_ranks(block if measured.all() else np.where(measured, block, np.inf))
            if measured.all():  # every column then has the same few shares
                own = scale((np.arange(2 * block.shape[1]) / max(2 * block.shape[1], 1)).astype(np.float32))[halves]
            else:
                own = scale(np.where(measured, halves / np.maximum(2 * counts, 1), np.nan).astype(np.float32))
            scaled[rows, some] = own.T

    for_blocks(fill, values.shape[1], len(values), BLOCK_CELLS)
    return scaled


def _half_ranks(rows: Floats) -> Ints:
    """Along each row, twice the number of smaller values plus the number of equal ones."""
    size = rows.shape[1]
    places = (np.argsort(rows) + size * np.arange(len(rows))[:, None]).ravel()
    ordered = rows.take(places)
    rises = np.ones(len(ordered), bool)
    rises[1:] = ordered[1:] != ordered[:-1]
    rises[:: max(size, 1)] = True
    starts = np.flatnonzero(rises)
    ties = np.diff(starts, append=len(ordered))
    halves = np.empty(len(ordered), int)
    halves[places] = np.repeat(2 * starts + ties, ties)
    return halves.reshape(rows.shape) - 2 * size * np.arange(len(rows))[:, None]


def group_sums(values: NDArray[Any], group: Ints) -> Floats:
    """The sums of a matrix's rows within groups that are numbered from 0."""
    ones = np.ones(len(group), np.result_type(values, np.float32))
    shape = (group.max(initial=-1) + 1, len(group))
    return np.asarray(sparse.csr_array((ones, (group, np.arange(len(group)))), shape) @ values)


def centred(values: Floats, strata: Ints) -> Floats:
    """Each value less the mean of those measured in its stratum, and zero where it is missing."""
    blank = np.isnan(values)
    if not blank.any():
        counts = np.maximum(np.bincount(strata), 1).astype(values.dtype)[:, None]
        return values - (group_sums(values, strata) / counts)[strata]
    filled = np.where(blank, 0, values)
    means = group_sums(filled, strata) / np.maximum(group_sums(~blank, strata), 1)
    return np.where(blank, 0, filled - means[strata]).astype(values.dtype, copy=False)

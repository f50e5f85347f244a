"""Sharing blocks of array work among the threads that a run allows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

LARGE_BLOCK = 1_000_000
"""So many cells repay a few milliseconds of the interpreter's time, and their copies take little memory."""
_ALLOWED = ContextVar("threads", default=1)


@contextmanager
def allowing(threads: int) -> Iterator[None]:
    """Within this, `in_threads` uses up to so many."""
    before = _ALLOWED.set(threads)
    try:
        yield
    finally:
        _ALLOWED.reset(before)


def in_threads(function: Callable[[Item], Value], items: Iterable[Item], most: int | None = None) -> Iterator[Value]:
    """`map`, on the cores that the run may use, or on `most` of them.

    It is for work that NumPy or a compiled loop does outside the interpreter's lock. Outside a run, and within one of
    its workers, it uses no threads.

    >>> list(in_threads(abs, [-1, 2]))
    [1, 2]
    """
    items = list(items)
    if (threads := min(_ALLOWED.get(), len(items), most or len(items))) < 2:
        yield from map(function, items)
        return
    with allowing(1):
        context = copy_context()
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(lambda item: context.copy().run(function, item), items)


def for_blocks(function: Callable[[slice], Value], count: int, cells: int, size: int = LARGE_BLOCK) -> list[Value]:
    """A function of each slice of `count` items that have so many `cells` each, in threads, so that little is held.

    >>> for_blocks(lambda some: some.stop, 3, cells=5, size=10)
    [2, 3]
    """
    width = max(1, size // max(cells, 1))
    return list(in_threads(function, (slice(start, min(start + width, count)) for start in range(0, count, width))))

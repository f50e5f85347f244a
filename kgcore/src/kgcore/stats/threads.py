"""Sharing blocks of array work among the threads that a run allows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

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

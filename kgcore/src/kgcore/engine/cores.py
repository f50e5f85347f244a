"""Worker processes on this machine, which end when their parent does, however it ends."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing import Pipe
from threading import Thread
from typing import Any

import joblib

from .cluster import Parcel


def count() -> int:
    """The cores that this process may use, within a container's or a queue's limits."""
    return int(joblib.cpu_count())


def map_on(jobs: int, work: Callable[..., Any], batches: Iterable[Parcel], parts: Sequence[Any]) -> Iterator[Any]:
    """`work(batch, *parts)` for each batch, in order, with each part in a Parcel."""
    watch = {"initializer": _end_with_parent, "initargs": (_lifeline()[0],)}
    with joblib.parallel_config("loky", n_jobs=jobs, inner_max_num_threads=1, **watch):
        parallel = joblib.Parallel(return_as="generator", batch_size=1, mmap_mode="c")
        with _deaf_to_hangups():
            results = parallel(joblib.delayed(work)(batch, *map(Parcel, parts)) for batch in batches)
        yield from results


@contextmanager
def _deaf_to_hangups() -> Iterator[None]:
    """Processes that start meanwhile never hear of a closed terminal, so joblib's own lives to free shared memory."""
    if not hasattr(signal, "SIGHUP"):
        yield
        return
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe to which nothing is written. Only this process holds the writing end, so it closes when this one dies."""
    return Pipe(duplex=False)


def _end_with_parent(lifeline: Any) -> None:
    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    Thread(target=watch, daemon=True).start()

"""Running many draws: here, on local cores or on a Dask cluster, with the same results."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from ..plugins.registry import LOCAL, Plugin, register, registry
from ..stats.threads import allowing, in_threads
from .cluster import Cluster, Parcel, connect
from .threads import one_thread

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Value = TypeVar("Value")

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how much of it is done, and how much there is."""

START_SECONDS = 4.0
"""Less work than this is done sooner here than by workers that must first start."""
MEMORY = 2 * 10**9
"""Unless `jobs` says otherwise, local workers get about so many bytes between them, however many cores there are."""
MOST_THREADS = 8
"""More would mostly wait for the interpreter's lock. With more `jobs` than this, all workers are processes."""
BATCHES = 6
"""For each worker: enough to share the work evenly and move the progress bar, few enough to send the data seldom."""


@dataclass
class Workers:
    """Where draws run, and who is told of their progress."""

    jobs: int | None = None
    """Local threads or processes; by default one for each core, once there is enough work to repay starting them."""
    scheduler: str | None = None
    on_progress: Progress | None = None
    _cluster: Cluster | None = field(default=None, repr=False)
    _started: bool = False
    _most: int = 1

    def progress(self, label: str, done: int, total: int) -> None:
        """Report how much of a stage is done."""
        if self.on_progress is not None:
            self.on_progress(label, done, total)

    @contextmanager
    def open(self) -> Iterator[None]:
        """For the length of a run: one thread for each library, and the cluster if there is one."""
        cluster = nullcontext() if self.scheduler is None else connect(self.scheduler)
        with one_thread(), allowing(min(self.jobs or _cores(), MOST_THREADS)), cluster as self._cluster:
            yield

    def map(
        self,
        function: Callable[[Shared, Item], Value],
        shared: Shared,
        items: Iterable[Item],
        total: int,
        label: str,
        memory: int = 0,
        threads: bool = False,
    ) -> list[Value]:
        """`function(shared, item)` for each item, in order. `memory` is about the bytes that one call needs.

        With `threads`, the calls can share this process, which spares starting others and copying the data to them.
        """
        self._most = max(1, MEMORY // max(memory, 1))
        values: list[Value] = []
        rest = iter(items)
        self.progress(label, 0, total)
        if threads and self._cluster is None and (self.jobs or 1) <= MOST_THREADS:
            parts: Iterator[list[Value]] = in_threads(
                lambda item: [function(shared, item)], rest, self.jobs or self._most
            )
        else:
            parts = chain(self._here(function, shared, rest, total), self._elsewhere(function, shared, rest, total))
        for done in parts:
            values += done
            self.progress(label, len(values), total)
        return values

    def _here(self, function: Callable[..., Any], shared: Any, items: Iterator[Any], total: int) -> Iterator[list[Any]]:
        """Work in this process until what is left would repay starting workers."""
        if self._cluster is not None or (self.jobs or 1) > 1:
            return
        fastest = float("inf")  # not the mean, since the first item also pays for imports and compilation
        for done, item in enumerate(items, 1):
            start = time.perf_counter()
            yield [function(shared, item)]
            fastest = min(fastest, time.perf_counter() - start)
            cost = START_SECONDS / (8 if self._started else 1)
            timed = done > 1 or fastest > cost
            if self.jobs is None and timed and fastest * (total - done - 1) > cost and self._cores() > 1:
                return

    def _elsewhere(self, function: Callable[..., Any], shared: Any, items: Iterator[Any], total: int) -> Iterator[Any]:
        if not (first := list(islice(items, 1))):
            return
        self._started, rest = True, chain(first, items)
        parts = list(shared) if type(shared) is tuple else [shared]
        local = [plugin for plugin in registry().plugins if plugin.package == LOCAL]
        work = partial(_work, function, local, type(shared) is tuple)

        def batches(jobs: int) -> Iterator[Parcel]:
            while batch := list(islice(rest, max(1, total // (BATCHES * jobs)))):
                yield Parcel(batch)

        if self._cluster is not None:  # not through joblib, which would work here once a cluster is down to one worker
            yield from self._cluster.map(work, batches(self._cluster.threads()), parts)
        else:
            from . import cores  # joblib is slow to import

            jobs = self.jobs or self._cores()
            yield from cores.map_on(jobs, work, batches(jobs), parts)

    def _cores(self) -> int:
        return min(_cores(), self._most)


def _cores() -> int:
    from . import cores

    return cores.count()


def _work(
    function: Callable[..., Any], plugins: list[Plugin], spread: bool, batch: Parcel, *parts: Parcel
) -> list[Any]:
    for plugin in plugins:
        register(plugin.spec, plugin.kind)
    shared = tuple(part.content for part in parts)
    with one_thread():
        return [function(shared if spread else shared[0], item) for item in batch.content]

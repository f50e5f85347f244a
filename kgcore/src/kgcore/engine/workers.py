"""Running many draws: here, on local cores or on a Dask cluster, with the same results."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from ..errors import InputError
from ..plugins.registry import LOCAL, Plugin, register, registry

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Value = TypeVar("Value")

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how much of it is done, and how much there is."""

START_SECONDS = 4.0
"""Less work than this is done sooner here than by workers that must first start."""
BATCH_SECONDS = 1.0


@dataclass
class Workers:
    jobs: int | None = None
    """Local processes; by default all cores, once there is enough work to repay starting them."""
    scheduler: str | None = None
    on_progress: Progress | None = None
    _client: Any = field(default=None, repr=False)
    _started: bool = False

    def progress(self, label: str, done: int, total: int) -> None:
        if self.on_progress is not None:
            self.on_progress(label, done, total)

    @contextmanager
    def open(self) -> Iterator[None]:
        """Numerical libraries get one thread: their sums would otherwise depend on how many cores there are."""
        with threadpool_limits(1):
            if self.scheduler is None:
                yield
                return
            with _connect(self.scheduler) as self._client:
                yield

    def map(
        self, function: Callable[[Shared, Item], Value], shared: Shared, items: Iterable[Item], total: int, label: str
    ) -> list[Value]:
        """`function(shared, item)` for each item, in order. `shared` is sent once to a cluster."""
        import joblib

        values: list[Value] = []
        rest = iter(items)
        jobs = self.jobs or joblib.cpu_count()
        eager = self._client is not None or (self.jobs or 1) > 1
        self.progress(label, 0, total)
        seconds = float("inf")
        for item in rest:
            start = time.perf_counter()
            values.append(function(shared, item))
            self.progress(label, len(values), total)
            # The fastest item so far, since the first also pays for imports and compilation.
            seconds = min(seconds, time.perf_counter() - start)
            worth = START_SECONDS / (8 if self._started else 1)
            settled = len(values) > 1 or seconds > START_SECONDS
            if eager or (jobs > 1 and settled and total - len(values) > 1 and seconds * (total - len(values)) > worth):
                break
        if len(values) >= total:
            return values
        size = max(1, min(int(BATCH_SECONDS / max(seconds, 1e-6)), (total - len(values)) // (2 * jobs)))
        local = [plugin for plugin in registry().plugins if plugin.package == LOCAL]
        parcel = _Parcel(function, shared, local)
        if self._client is None:
            backend: dict[str, Any] = {"backend": "loky", "n_jobs": jobs, "inner_max_num_threads": 1}
        else:
            backend = {"backend": "dask", "n_jobs": -1, "client": self._client, "scatter": [parcel]}
        self._started = True
        with joblib.parallel_config(**backend):
            calls = (joblib.delayed(_work)(parcel, batch) for batch in iter(lambda: list(islice(rest, size)), []))
            for done in joblib.Parallel(return_as="generator", batch_size=1, mmap_mode="c")(calls):
                values += done
                self.progress(label, len(values), total)
        return values


@dataclass
class _Parcel:
    function: Callable[[Any, Any], Any]
    shared: Any
    plugins: list[Plugin]


def _work(parcel: _Parcel, batch: list[Any]) -> list[Any]:
    for plugin in parcel.plugins:
        register(plugin.spec, plugin.kind)
    with threadpool_limits(1):
        return [parcel.function(parcel.shared, item) for item in batch]


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: in the kgrun checkout, run pip install ".[cluster]"') from None
    try:
        return Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {scheduler}: no Dask scheduler answers there ({error}).") from None

"""What the speed benchmarks share: generated cohorts as CSV files, a timed command and a timed call."""

import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from kgcore.testing import simulate

KGRUN = [sys.executable, "-m", "kgcore"]
SURVIVAL = '[outcome]\ntime = "months"\nevent = "died"\n'


def write_cohort(folder: Path, patients: int, genes: int, mutations: int, seed: int = 0) -> Path:
    """A CSV with one harmful gene and one harmful pair, and the config that reads it."""
    import pyarrow
    from pyarrow import csv

    def effect(values: np.ndarray) -> np.ndarray:
        return 0.6 * (values[:, 0] > 0) + 0.9 * (values[:, 1] > 0) * (values[:, 2] > 0)

    task = simulate(patients, genes, mutations, effect=effect, seed=seed)
    columns = {"id": np.char.add(f"C{seed}", task.samples), "months": task.outcome.time.round(3)}
    columns |= {"died": task.outcome.event.astype(int), **dict(zip(task.names, task.values.T.round(4), strict=True))}
    stem = folder / f"cohort-{patients}-{genes}-{seed}"
    csv.write_csv(pyarrow.table(columns), f"{stem}.csv")
    data = f'[[data]]\npath = "{stem.name}.csv"\nid = "id"\nmodality = "expression"\n'
    stem.with_suffix(".toml").write_text(data + SURVIVAL)
    return stem.with_suffix(".toml")


def seconds(function: Callable[..., object], *arguments: object) -> float:
    """The least CPU time of three tries."""
    return min(timeit.repeat(lambda: function(*arguments), timer=time.process_time, number=1, repeat=3))


def measure(*command: object, cwd: Path | None = None) -> tuple[float, float]:
    """Wall seconds, and the peak gigabytes of the process and its workers together (shared pages count once)."""
    start, peak, pause = time.perf_counter(), 0, 0.02
    process = psutil.Popen([str(part) for part in command], cwd=cwd, stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.TimeoutExpired):
            if code := process.wait(pause):
                raise SystemExit(f"{command} ended with exit code {code}")
            return time.perf_counter() - start, peak / 1e9
        with suppress(psutil.Error):
            memories = [each.memory_full_info() for each in (process, *process.children(recursive=True))]
            peak = max(peak, sum(getattr(memory, "pss", memory.rss) for memory in memories))
        pause = 0.2

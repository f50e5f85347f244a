"""The terminal: its encoding, its signals, and progress bars and error messages on standard error."""

from __future__ import annotations

import io
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager

import click

from ...contracts.errors import InputError, RunError

STOP_NAMES = ("SIGTERM", "SIGHUP", "SIGBREAK", "SIGUSR1", "SIGUSR2", "SIGXCPU")
"""A kill, a closed terminal, Windows' Ctrl-Break, and the three by which queues say that a job's time is up."""
STOPS = [getattr(signal, name) for name in STOP_NAMES if hasattr(signal, name)]


def write_any_text() -> None:
    """Files and pipes get UTF-8, whatever the locale. A terminal gets escapes for the characters that it lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Turn each of `STOPS` into the same clean stop as Ctrl-C, unless it is being ignored, as under nohup."""
    earlier = {stop: handler for stop in STOPS if (handler := signal.getsignal(stop)) is not signal.SIG_IGN}

    def interrupt(*_: object) -> None:
        for stop in earlier:  # a closed terminal signals twice, and the second must not interrupt the tidying up
            signal.signal(stop, signal.SIG_IGN)
        raise KeyboardInterrupt

    for stop in earlier:
        signal.signal(stop, interrupt)
    try:
        yield
    finally:
        for stop, handler in earlier.items():
            signal.signal(stop, handler)


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Turn known faults into one message and an exit code."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* is broken and was left out")  # the run's notes say so
            yield
    except BrokenPipeError:
        raise
    except (InputError, RunError, OSError, MemoryError) as error:
        click.echo(f"Error: {str(error) or 'out of memory.'}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except BrokenExecutor:
        click.echo("Error: a worker process died, most likely for lack of memory. Try --jobs 1.", err=True)
        sys.exit(1)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """One bar for each stage on a terminal; one line for each stage in a log.

    No count is shown, since a stage counts batches: 20 would be read as the number of permutations.
    """
    if not sys.stderr.isatty():
        yield lambda label, done, total: click.echo(label, err=True) if done == 0 < total else None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, TaskID] = {}

        def update(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(label)
            bars.update(tasks[label], completed=done, total=total)

        yield update

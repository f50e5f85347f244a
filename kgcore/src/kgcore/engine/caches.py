"""A place for the libraries' caches when the user has no home to write in, as in a container."""

import atexit
import os
import sys
from pathlib import Path

SHARED_MEMORY = "/dev/shm"
"""Can be written even in a container that is wholly read-only."""


def can_write_in(folder: Path) -> bool:
    """Whether this user can add files to a folder, after making it if need be."""
    existing = next(path for path in (folder, *folder.parents) if os.path.exists(path))  # noqa: PTH110 (never raises)
    return existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)


def ensure_cache_folder() -> None:
    """Give numba, which will not import compiled code that it cannot cache, a folder that lasts as long as the process.

    The folder is private, since numba runs what it finds there. macOS and Windows always have a cache folder.
    """
    usual = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (never raises)
    if sys.platform in ("darwin", "win32") or can_write_in(Path(usual, "numba")):
        return
    import shutil
    import tempfile

    for place in (None, SHARED_MEMORY):  # with nowhere at all to write, what needs no cache still works
        try:
            folder = tempfile.mkdtemp(prefix="kgrun-cache-", dir=place)
        except OSError:
            continue
        os.environ["XDG_CACHE_HOME"] = folder
        os.environ.setdefault("MPLCONFIGDIR", folder)
        if place is not None:
            os.environ["TMPDIR"] = folder
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return

"""Downloading an archive once, and unpacking it safely."""

from __future__ import annotations

import os
import shutil
import tarfile
import zlib
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from kgcore import InputError

from .files import MOST_BYTES, check_unpacked, reading

MOST_MEMBERS = 100_000


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("KGRUN_CACHE") or user_cache_path("kgrun"))


def download(url: str, progress: Callable[[str, int, int], None]) -> Path:
    """The cached copy of a URL. A broken download leaves nothing behind."""
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import urlopen

    path = cache_folder() / sha256(url.encode()).hexdigest()[:12] / url.rpartition("/")[2]
    if path.exists():
        return path
    if not url.startswith(("https://", "http://")):
        raise InputError(f"{url} is not a web address.")
    path.parent.mkdir(parents=True, exist_ok=True)
    label = f"Downloading {path.name}, KiB"
    try:
        with urlopen(url, timeout=60) as response, TemporaryDirectory(dir=path.parent) as scratch:
            total, part = int(response.headers.get("Content-Length", 0)), Path(scratch) / path.name
            progress(label, 0, total >> 10)
            with part.open("wb") as file:
                while max(total, file.tell()) <= MOST_BYTES and (block := response.read(1 << 18)):
                    file.write(block)
                    progress(label, (file.tell() >> 10) + 1, (max(total, file.tell()) >> 10) + 1)
            if max(total, size := part.stat().st_size) > MOST_BYTES:
                raise InputError(f"{url} is larger than the limit of {MOST_BYTES >> 30} GiB.")
            if size < total:
                raise OSError(f"it stopped after {size:,} of {total:,} bytes")
            return part.replace(path)
    except (OSError, HTTPException) as error:
        if isinstance(error, HTTPError) and error.code in (403, 404):
            raise InputError(f"There is nothing at {url}. Check the study's id.") from None
        raise OSError(f"Cannot download {url}: {error}") from None


def unpack(archive: Path, folder: Path) -> Path:
    """Write an archive's plain files under the folder, and return the folder that holds them all."""
    size = 0
    folder.mkdir(exist_ok=True)
    with reading(archive, "an archive", tarfile.TarError, EOFError, zlib.error), tarfile.open(archive, "r|*") as tar:
        for count, member in enumerate(tar):
            name = PurePosixPath(member.name)
            if (
                name.is_absolute()
                or ".." in name.parts
                or {"\\", ":"} & set(member.name)
                or member.issym()
                or member.islnk()
            ):
                raise InputError(
                    f"{archive.name}: {member.name} is a link or lies outside the archive. Nothing was kept."
                )
            if count >= MOST_MEMBERS:
                raise InputError(f"{archive.name} holds more than {MOST_MEMBERS:,} files.")
            check_unpacked(archive, size := size + member.size)
            if member.isfile() and not name.name.startswith("._") and (content := tar.extractfile(member)):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / name).open("wb") as file:
                    shutil.copyfileobj(content, file)
    while len(inside := list(folder.iterdir())) == 1 and inside[0].is_dir():
        folder = inside[0]
    return folder

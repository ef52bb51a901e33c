"""Compiled code kept on disk. The cache only saves time: whatever goes wrong with it counts as a miss."""

import contextlib
import hashlib
import os
from pathlib import Path

from .files import PART_SUFFIX, cache_folder, write_whole

MAX_BYTES = 256 * 2**20
MAX_ENTRIES = 4096


def get(compiler: str, key: str) -> bytes | None:
    """Each compiler has a folder of its name, and limits of its own."""
    path = cache_folder(compiler) / f"{key}.{compiler}"
    try:
        with path.open("rb") as file:
            digest, value = file.read(32), file.read(min(os.fstat(file.fileno()).st_size, MAX_BYTES))
    except OSError:
        return None
    if digest != _digest(key, value):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # The entries used longest ago go first.
    return value


def put(compiler: str, key: str, value: bytes) -> None:
    with contextlib.suppress(OSError):
        where = cache_folder(compiler)
        where.mkdir(parents=True, exist_ok=True)
        write_whole(where / f"{key}.{compiler}", _digest(key, value) + value, mode=0o600)  # So processes need no lock.
        _evict(where)


def _digest(key: str, value: bytes) -> bytes:
    return hashlib.sha256(key.encode() + value).digest()


def _evict(where: Path) -> None:
    entries = []
    for entry in list(os.scandir(where)):
        with contextlib.suppress(OSError):  # Another process may have just removed it.
            if entry.name.endswith((f".{where.name}", PART_SUFFIX)):
                entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    total = 0
    for rank, (_, size, path) in enumerate(sorted(entries, reverse=True)):
        total += size
        if total > MAX_BYTES or rank >= MAX_ENTRIES:
            with contextlib.suppress(OSError):
                os.remove(path)

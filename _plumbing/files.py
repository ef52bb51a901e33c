"""Writing a file whole or not at all, and the place for caches."""

import contextlib
import os
import secrets
from pathlib import Path

import platformdirs

PART_SUFFIX = ".part"  # Of a file that is being written, or that a crash has left.


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("ANYDEVICE_CACHE_DIR") or platformdirs.user_cache_dir("anydevice")) / name


def write_whole(path: Path, data: bytes, *, durable: bool = False, mode: int = 0o666) -> None:
    """Readers see the old file or the new one, even if this process is killed or another writes it too.

    With `durable` that holds after a power cut as well, at the price of a wait for the disk.
    """
    part = path.with_name(f".anydevice-{secrets.token_hex(8)}{PART_SUFFIX}")
    try:
        with open(part, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        part.replace(path)
    finally:
        with contextlib.suppress(OSError):
            part.unlink()

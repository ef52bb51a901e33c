"""Writing a file whole or not at all, and the place for caches."""

import contextlib
import os
import secrets
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("ANYDEVICE_CACHE_DIR") or platformdirs.user_cache_dir("anydevice")) / name


def write_whole(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Readers see the old file or the new one, even if this process is killed or another writes it too.

    With `durable` that holds after a power cut as well, at the price of a wait for the disk.
    """
    # With the same suffix, a part that a crash leaves in a cache is evicted like any entry.
    part = path.with_name(f".anydevice-{secrets.token_hex(8)}{path.suffix[:16]}")
    try:
        with part.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        part.replace(path)
    finally:
        with contextlib.suppress(OSError):
            part.unlink()

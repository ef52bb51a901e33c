"""Writing a file whole or not at all, reading JSON, and the place for caches."""

import contextlib
import json
import os
import secrets
from pathlib import Path
from typing import Any

import platformdirs

PART_SUFFIX = ".part"  # Of a file that is being written, or that a crash has left.


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("ANYDEVICE_CACHE_DIR") or platformdirs.user_cache_dir("anydevice")) / name


def from_json(data: bytes) -> Any:
    """Given bytes, `json` knows UTF-8, -16 and -32, with or without a byte-order mark."""
    return json.loads(data, parse_float=_number)


def _number(text: str) -> int | float:
    """To JSON, and to a browser, 16.0 is 16."""
    number = float(text)
    return int(number) if number.is_integer() else number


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

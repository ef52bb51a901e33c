"""Reading and writing a file whole, reading JSON, and the place for caches."""

import contextlib
import json
import os
import secrets
import stat
from pathlib import Path
from typing import Any

import platformdirs

from ..registry import FileError, LimitError, MissingFile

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


def read_whole(path: Path, most: int, what: str) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # A pipe or a device could keep us waiting, or never end.
            raise OSError("it is not a regular file")
        if status.st_size <= most:
            return path.read_bytes()
    except FileNotFoundError:
        raise MissingFile(f"there is no file {path}: check the path, and the current folder.") from None
    except (OSError, ValueError) as error:
        raise FileError(f"cannot read {str(path)!r:.300}: {getattr(error, 'strerror', None) or error}.") from None
    raise LimitError(f"{path} has {status.st_size:,} bytes, past the limit of {most:,} for {what}.")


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

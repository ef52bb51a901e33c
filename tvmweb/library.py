"""The bytes of a library, from a path or a URL."""

import os
from pathlib import Path

from .._plumbing import wasm
from .._plumbing.download import Downloader
from ..registry import ArgumentTypeError, Error, FileError, FormatError, LimitError, MissingFile

MAX_LIBRARY_BYTES = 2**28
_TIMEOUT_SECONDS = 60

Source = str | os.PathLike[str] | bytes


def read(source: Source) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        data, where = bytes(source), "this"
    elif isinstance(source, str | os.PathLike):
        data, where = _fetch(source), source
    else:
        raise ArgumentTypeError(f"a library is a path, a URL or bytes, not {type(source).__name__}.")
    if len(data) > MAX_LIBRARY_BYTES:
        raise LimitError(f"{where} is past the limit of {MAX_LIBRARY_BYTES:,} bytes for a library.")
    if not data.startswith(wasm.MAGIC):
        raise FormatError(
            f"{where} is not a .wasm file: it starts {data[:24]!r}. From GitHub, take the raw file, not its page."
        )
    return data


def _fetch(source: str | os.PathLike[str]) -> bytes:
    try:
        if isinstance(source, str) and source.lower().startswith(("http://", "https://")):
            with Downloader(source, _TIMEOUT_SECONDS) as downloader:
                return downloader.fetch(source, MAX_LIBRARY_BYTES, bytes)
        path = Path(source)
        if path.exists() and not path.is_file():
            raise OSError("it is not a regular file")
        with path.open("rb") as file:
            return file.read(MAX_LIBRARY_BYTES + 1)
    except FileNotFoundError:
        raise MissingFile(f"there is no library at {source}: check the path or URL.") from None
    except Error:
        raise
    except (OSError, ValueError) as error:
        raise FileError(f"cannot read the library at {source}: {error}.") from None

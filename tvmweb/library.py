"""The bytes of a library, from a path or a URL."""

import os
from pathlib import Path

from .._plumbing import urls, wasm
from .._plumbing.download import Downloader
from ..registry import ArgumentTypeError, FileError, FormatError, LimitError, MissingFile

MAX_LIBRARY_BYTES = 2**28
_TIMEOUT_SECONDS = 60

Source = str | os.PathLike[str] | bytes


def read(source: Source) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        data, where = bytes(source), "this"
    elif isinstance(source, str | os.PathLike):
        data, where = _fetch(source), urls.shown(source)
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
    if urls.is_http(source):
        with Downloader(str(source), _TIMEOUT_SECONDS) as downloader:
            return downloader.fetch(str(source), MAX_LIBRARY_BYTES, _whole)[0]
    if urls.is_url(source):
        raise MissingFile(f"there is no library at {urls.shown(source)}: give a path, or an http:// or https:// URL.")
    try:
        path = Path(source)
        if path.exists() and not path.is_file():
            raise OSError("it is not a regular file")
        with path.open("rb") as file:
            return file.read(MAX_LIBRARY_BYTES + 1)
    except FileNotFoundError:
        raise MissingFile(f"there is no library at {source}: check the path.") from None
    except (OSError, ValueError) as error:
        raise FileError(f"cannot read the library at {source}: {error}.") from None


def _whole(body: bytes) -> bytes:
    """Refuses a library that is cut short. What is no wasm at all would be the same at another attempt."""
    data = bytes(body)
    if wasm.MAGIC.startswith(data[:4]) and wasm.DATA not in [code for code, _ in wasm.sections(data)]:
        raise FormatError("it has no data section, so it is cut short or is not a model library.")
    return data

"""Reading the files that a manifest names, with no trust in the manifest."""

import hashlib
import os
import reprlib
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from .._plumbing.files import from_json
from ..registry import Error, FileError, FormatError, LimitError, MissingFile

MAX_JSON_BYTES = 2**26
MAX_PATH = 1024


class File(NamedTuple):
    """What a manifest promises about a file. `path` starts at the manifest's folder."""

    path: str
    nbytes: int
    sha256: str

    def check_size(self, nbytes: int) -> None:
        if nbytes != self.nbytes:
            raise FormatError(
                f"{self.path} has {nbytes:,} bytes where the manifest says {self.nbytes:,}. Get the bundle again."
            )

    def check(self, data: bytes) -> bytes:
        self.check_size(len(data))
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise FormatError(
                f"{self.path} does not have the SHA-256 checksum that the manifest gives: it is damaged, or was "
                "overwritten by a layer of a like name. Get the bundle again."
            )
        return data


def read_inside(folder: Path, file: File) -> bytes:
    """The checked content of `file`, which no link may lead out of `folder`."""
    with file_errors("read", folder / file.path):
        path = Path(os.path.realpath(folder / file.path))
        if not path.is_relative_to(os.path.realpath(folder)):
            raise FormatError(
                f"{file.path} is a link that leads outside the bundle's folder. Copy the bundle with its links "
                "resolved (cp -rL) if you trust it."
            )
        file.check_size(size_of(path))
        return file.check(path.read_bytes())


def size_of(path: Path) -> int:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
        raise FileError(f"{path} is not a regular file.")
    return status.st_size


def relative_path(path: object) -> str:
    """`path`, if it stays under the folder or URL that it is joined to, on any system."""
    if (
        not isinstance(path, str)
        or len(path) > MAX_PATH
        or not path.isprintable()
        or any(mark in path for mark in ":\\")
        or any(part != "." and not part.rstrip(". ") for part in path.split("/"))  # Windows reads ".. " as "..".
    ):
        raise FormatError(
            f"the path {reprlib.repr(path)} could lead outside the bundle: a path must be relative, with '/' "
            f"between its parts, no '..' or URL, and at most {MAX_PATH} characters."
        )
    return path


def read_json(path: Path) -> dict[str, Any]:
    with file_errors("read", path):
        if size_of(path) > MAX_JSON_BYTES:
            raise LimitError(f"{path} has over {MAX_JSON_BYTES:,} bytes, too many for a manifest or a configuration.")
        return parse_json(path.read_bytes(), path)


def parse_json(data: bytes, where: object) -> dict[str, Any]:
    try:
        content = from_json(data)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{where} is not valid JSON: {error}") from None
    if not isinstance(content, dict):
        raise FormatError(f"{where} must hold a JSON object, not {reprlib.repr(content)}.")
    return content


def field(record: dict[str, Any], key: str, kind: type) -> Any:
    """`record[key]`, which must be of that JSON type."""
    if key not in record:
        raise FormatError(f"{key!r} is missing.")
    if type(record[key]) is not kind and (type(record[key]), kind) != (int, float):
        raise FormatError(f"{key!r} must be of type {kind.__name__}, not {reprlib.repr(record[key])}.")
    return record[key]


@contextmanager
def file_errors(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except (OSError, ValueError) as error:  # ValueError is for a NUL in the name.
        kind = MissingFile if isinstance(error, FileNotFoundError) else FileError
        raise kind(f"cannot {verb} {path}: {getattr(error, 'strerror', None) or error}.") from None


@contextmanager
def about(what: str) -> Iterator[None]:
    """Say where a bad value was found. Such a value from a file is a fault of its format, not a bad argument."""
    try:
        yield
    except Error as error:
        if not isinstance(error, ValueError | TypeError):
            raise
        raise (LimitError if isinstance(error, LimitError) else FormatError)(f"{what}: {error}") from None

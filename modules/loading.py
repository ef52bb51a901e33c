"""`load` and `from_source`: from a file, bytes or text to a `Module`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .._plumbing.files import read_whole
from ..devices.info import FunctionInfo
from ..registry import ArgumentTypeError, Error, FileError, FormatError, MissingFile, NotFound
from ..registry.manager import offered
from . import includes, source, tvm
from .module import Module

MAX_FILE_BYTES = 2**31
_META_SUFFIX = ".tvm_meta.json"
_META_FORMATS = {".cu": "cuda", ".ptx": "ptx", ".cubin": "cubin", ".fatbin": "fatbin"}


Folders = Iterable[str | os.PathLike[str]]


def load(
    path_or_bytes: str | os.PathLike[str] | bytes | bytearray | memoryview,
    format: str | None = None,
    *,
    include_dirs: Folders = (),
) -> Module:
    """The module in a file or in bytes. Its content tells its format, unless `format` names a loader.

    CUDA source takes in the headers that are beside it or in `include_dirs`.
    """
    if isinstance(path_or_bytes, bytes | bytearray | memoryview):
        data = bytes(path_or_bytes)
        return _from_bytes(_with_headers(data, format, None, include_dirs) or data, format)
    if not isinstance(path_or_bytes, str | os.PathLike):
        raise ArgumentTypeError(f"modules.load takes a path or bytes, not {type(path_or_bytes).__name__}.")
    path = Path(os.fsdecode(path_or_bytes))
    data = _read(path)
    data = _with_headers(data, format, path, include_dirs) or data
    try:
        return _with_meta(path, data, format) or _from_bytes(data, format)
    except FormatError as error:
        raise FormatError(f"{path}: {error}") from error.__cause__


def from_source(
    text: str | bytes,
    format: str | None = None,
    fmap: Mapping[str, FunctionInfo] | None = None,
    *,
    include_dirs: Folders = (),
) -> Module:
    """A module of WGSL, CUDA C++, PTX or WAT text, or of wasm, cubin or fatbin bytes.

    Signatures are found by reflection. An entry of `fmap` replaces what is found for that name. CUDA source takes in
    the headers that are in `include_dirs` or the current folder.
    """
    if not isinstance(text, str | bytes | bytearray | memoryview):
        raise ArgumentTypeError(f"from_source takes code, not {type(text).__name__}: read a file with modules.load.")
    code = text if isinstance(text, str) else bytes(text)
    return Module(*source.parse(_with_headers(code, format, None, include_dirs) or code, format, fmap))


def _with_headers(code: str | bytes, format: str | None, path: Path | None, include_dirs: Folders) -> bytes | None:
    """The code with its own headers written in, if it is CUDA source that has any."""
    folders = _folders(include_dirs)
    data = code.encode(errors="replace") if isinstance(code, str) else code
    if format not in (None, "cuda") or not source.is_text(data):
        return None
    text = source.decode(data)
    if "include" not in text or (not format and source.language(text) not in (None, "cuda")):
        return None
    whole = includes.inline(text, path, folders, lambda header: source.decode(_read(header)))
    return whole.encode() if whole != text and (format or source.language(whole) == "cuda") else None


def _folders(include_dirs: Any) -> list[Path]:
    is_many = isinstance(include_dirs, Iterable) and not isinstance(include_dirs, str | bytes)
    folders: list[Any] = list(include_dirs) if is_many else [] if include_dirs is None else [include_dirs]
    for folder in folders:
        if not isinstance(folder, str | os.PathLike):
            raise ArgumentTypeError(f"include_dirs takes paths, not {folder!r:.100}.")
        if not os.path.isdir(folder):
            raise MissingFile(f"include_dirs names {folder}, which is no folder: check it, and the current folder.")
    return [Path(os.fsdecode(folder)) for folder in folders]


def _read(path: Path) -> bytes:
    try:
        return read_whole(path, MAX_FILE_BYTES, "a module")
    except FileError:
        if source.language(str(path)):
            raise MissingFile("modules.load takes a path or bytes: for source code, use modules.from_source.") from None
        raise


def _with_meta(path: Path, data: bytes, format: str | None) -> Module | None:
    """The module, if this is a code file that TVM saved with its function records beside it."""
    if path.name.endswith(_META_SUFFIX):
        raise FormatError("this holds only function records: load the .ptx, .cu or .cubin file beside it.")
    code_format = _META_FORMATS.get(path.suffix.lower())
    if code_format is None or format not in (None, "tvm", "cuda", code_format):
        return None
    meta = path.with_suffix(_META_SUFFIX)
    if not os.path.exists(meta):
        return None
    code = source.decode(data) if code_format in source.TEXT_FORMATS else data
    if not code:
        raise FormatError("the code is empty. Copy or build it again.")
    return Module(*tvm.parse_meta(code, code_format, source.decode(_read(meta))))


def _from_bytes(data: bytes, format: str | None) -> Module:
    loaders = offered("loaders")
    if format is not None and (not isinstance(format, str) or format not in loaders):
        raise NotFound(f"there is no loader for the format {format!r}: choose one of {', '.join(loaders)}.")
    # Source code is told by a mere guess, so a plugin's loader gets the bytes before those loaders do.
    names = [format] if format else sorted(loaders, key=lambda name: name in source.TEXT_FORMATS)
    failures: dict[str, Exception] = {}
    for name in names:
        if name in tvm.KINDS and "tvm" in failures:  # These would quietly give one half of what it refused.
            continue
        try:
            module = loaders[name](data)
            if isinstance(module, Module):
                return module
            if module is not None:
                raise TypeError(f"it returned {type(module).__name__}, not a Module or None")
        except Error as error:  # Another loader may yet know these bytes.
            failures[name] = error
        except Exception as error:
            failures[name] = FormatError(f"the loader {name!r} failed: {type(error).__name__}: {error}.")
            failures[name].__cause__ = error
    if failures:
        raise next(iter(failures.values()))
    if format in source.TEXT_FORMATS:
        return from_source(data, format)
    if not data:
        raise FormatError("there is no module in 0 bytes: it is cut at offset 0. Copy or build it again.")
    raise FormatError(
        f"the {len(data):,} bytes that start {data[:16]!r} at offset 0 are not a module of "
        f"{'the format' if format else 'any known format:'} {', '.join(names)}. "
        f"{'' if format else _why_not_source(data)}Check that this is the right file."
    )


def _why_not_source(data: bytes) -> str:
    if source.is_text(data):
        return f"As source code, it has {source.NO_SIGN}. "
    start = source.decode(data[:4096])
    line = start.partition("\0")[0].count("\n") + 1
    return f"It may be source code, but line {line} has a NUL. " if source.language(start.replace("\0", "")) else ""

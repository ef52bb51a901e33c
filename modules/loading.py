"""`load` and `from_source`: from a file, bytes or text to a `Module`."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path

from ..devices.info import FunctionInfo
from ..registry import ArgumentTypeError, Error, FileError, FormatError, LimitError, MissingFile, NotFound
from ..registry.manager import offered
from . import source, tvm
from .module import Module

MAX_FILE_BYTES = 2**31
_META_SUFFIX = ".tvm_meta.json"
_META_FORMATS = {".cu": "cuda", ".ptx": "ptx", ".cubin": "cubin", ".fatbin": "fatbin"}


def load(path_or_bytes: str | os.PathLike[str] | bytes | bytearray | memoryview, format: str | None = None) -> Module:
    """The module in a file or in bytes. Its content tells its format, unless `format` names a loader."""
    if isinstance(path_or_bytes, bytes | bytearray | memoryview):
        return _from_bytes(bytes(path_or_bytes), format)
    if not isinstance(path_or_bytes, str | os.PathLike):
        raise ArgumentTypeError(f"modules.load takes a path or bytes, not {type(path_or_bytes).__name__}.")
    path = Path(os.fsdecode(path_or_bytes))
    data = _read(path)
    try:
        return _with_meta(path, data, format) or _from_bytes(data, format)
    except FormatError as error:
        raise FormatError(f"{path}: {error}") from error.__cause__


def from_source(text: str | bytes, format: str | None = None, fmap: Mapping[str, FunctionInfo] | None = None) -> Module:
    """A module of WGSL, CUDA C++, PTX or WAT text, or of wasm, cubin or fatbin bytes.

    Signatures are found by reflection. An entry of `fmap` replaces what is found for that name.
    """
    if not isinstance(text, str | bytes | bytearray | memoryview):
        raise ArgumentTypeError(f"from_source takes code, not {type(text).__name__}: read a file with modules.load.")
    return Module(*source.parse(text if isinstance(text, str) else bytes(text), format, fmap))


def _read(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # A pipe or a device could keep us waiting, or never end.
            raise OSError("it is not a regular file")
        if status.st_size <= MAX_FILE_BYTES:
            return path.read_bytes()
    except (OSError, ValueError) as error:
        if source.language(str(path)):
            raise MissingFile("modules.load takes a path or bytes: for source code, use modules.from_source.") from None
        if isinstance(error, FileNotFoundError):
            raise MissingFile(f"there is no file {path}: check the path, and the current folder.") from None
        raise FileError(f"cannot read {str(path)!r:.300}: {getattr(error, 'strerror', None) or error}.") from None
    raise LimitError(f"{path} has {status.st_size:,} bytes, past the limit of {MAX_FILE_BYTES:,} for a module.")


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
        f"{'the format' if format else 'any known format:'} {', '.join(names)}. Check that this is the right file."
    )

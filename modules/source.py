"""Source code: decoding a file of it, telling its language, and finding its functions."""

import dataclasses
import importlib
import json
import re
from collections.abc import Mapping
from types import ModuleType

from .._plumbing import wasm
from ..devices.info import FunctionInfo
from ..registry import ArgumentError, ArgumentTypeError, Error, FormatError
from .native import UNNAMED, Code, Parts

TEXT_FORMATS = ("wat", "ptx", "cuda", "wgsl")
NO_SIGN = "no `@compute` (WGSL) or `__global__` (CUDA), and no `.version` (PTX) or `(module` (WAT) at its start"
_REFLECTORS = {"wgsl": "wgsl", "cuda": "cuda", "ptx": "ptx", "wat": "wasm", "wasm": "wasm"}
_BINARY_MAGIC = {"wasm": wasm.MAGIC, "cubin": b"\x7fELF", "fatbin": b"\x50\xed\x55\xba"}
_C_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.S)
_SIGNS = {
    "wat": re.compile(r"\A\s*+(?:;;|\(;|\(\s*(?:module|func|import|memory|type|global)\b)"),
    "ptx": re.compile(r"\A\s*+\.version\b"),
    "cuda": re.compile(r"__global__\b"),
    "wgsl": re.compile(r"@\s*+compute\b"),
}


def decode(data: bytes) -> str:
    """The text of a file in any Unicode encoding, with plain line ends. Other bytes become U+FFFD."""
    text = data.decode(json.detect_encoding(data), "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\0")


def is_text(data: bytes) -> bool:
    """A damaged binary module may hold whole shaders, and must not pass for one of them."""
    return "\0" not in decode(data[:4096])


def language(text: str) -> str | None:
    bare = _C_COMMENT.sub(" ", text)
    return next((format for format, sign in _SIGNS.items() if sign.search(bare)), None)


def binary_format(data: bytes) -> str | None:
    return next((format for format, magic in _BINARY_MAGIC.items() if data.startswith(magic)), None)


def parse(code: Code, format: str | None, fmap: Mapping[str, FunctionInfo] | None) -> Parts:
    code, format = _settle(code, format)
    if fmap is not None and not (isinstance(fmap, Mapping) and all(isinstance(i, FunctionInfo) for i in fmap.values())):
        raise ArgumentTypeError(f"fmap must map names to FunctionInfo, not {fmap!r:.100}.")
    try:
        found = _reflect(code, format)
    except Error:
        if not fmap:
            raise
        found = {}  # `fmap` is the way round code that reflection cannot read.
    for name, info in (fmap or {}).items():
        block = info.block or (found[name].block if name in found else None)
        found[name] = dataclasses.replace(info, block=block)
    if not found and format == "cuda" and reflector(format).others(code):
        return {}, {format: {UNNAMED: code}}, "source"
    if not found:
        raise FormatError(f"this {format} code has no entry point: mark a kernel as one, or describe it with fmap=.")
    return found, {format: dict.fromkeys(found, code)}, "source"


def _settle(code: Code, format: str | None) -> tuple[Code, str]:
    """The format, and the code as the type that the format has."""
    if format is not None and format not in (*TEXT_FORMATS, *_BINARY_MAGIC):
        known = ", ".join((*TEXT_FORMATS, *_BINARY_MAGIC))
        raise ArgumentError(f"there is no source format {format!r}: choose one of {known}.")
    if isinstance(code, bytes):
        format = format or binary_format(code)
        if format is not None and format in _BINARY_MAGIC:
            return code, format
        code = decode(code)
    elif format in _BINARY_MAGIC:
        raise ArgumentTypeError(f"{format} code is bytes, not a str.")
    code = code.removeprefix("\ufeff")
    format = format or language(code)
    if format is None:
        raise FormatError(
            f"cannot tell this code's language: it has {NO_SIGN}. "
            "Name it with format=, or read a file with modules.load."
        )
    return code, format


def _reflect(code: Code, format: str) -> dict[str, FunctionInfo]:
    if format not in _REFLECTORS:
        raise FormatError(
            f"a {format} does not say what its kernels take: keep TVM's .tvm_meta.json beside the file, or describe "
            "them with modules.from_source(data, fmap=...)."
        )
    return reflector(format).reflect(code)


def reflector(format: str) -> ModuleType:
    """Imported on first use, so that a program that loads saved modules pays for no parser."""
    return importlib.import_module(f".reflect.{_REFLECTORS[format]}", __package__)

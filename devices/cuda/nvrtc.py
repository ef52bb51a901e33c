"""CUDA C++ to machine code or PTX. This needs NVRTC, but no GPU and no driver."""

import functools
import hashlib
import importlib
import json
import math
import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

from ...registry import CompileError, DeviceUnavailable
from . import cache
from .driver import INSTALL, import_bindings

# NVRTC's own cache would start the driver, after which the process could not fork.
_OPTIONS = ("--std=c++17", "--device-as-default-execution-space", "--no-cache")
_MAX_LOG_CHARS = 20_000
_LEAST_STACK_BYTES, _STACK_BYTES_PER_CHAR, _MOST_STACK_BYTES = 2**26, 2**13, 2**31
_stack_size_lock = threading.Lock()


def _defines(**macros: str) -> str:
    return "".join(f"#ifndef {name}\n#define {name} {value}\n#endif\n" for name, value in macros.items())


# NVRTC has no C library, yet real kernels include these for a few types and constants.
_INTEGERS = [f"{sign}int{kind}_t" for sign in ("", "u") for kind in (8, 16, 32, 64, "ptr")]
_STAND_INS = {
    ("stdint.h", "cstdint"): "#include <cuda/std/cstdint>\n"
    + "".join(f"using cuda::std::{name};\nnamespace std {{ using cuda::std::{name}; }}\n" for name in _INTEGERS),
    ("stddef.h", "cstddef"): "#include <cuda/std/cstddef>\nnamespace std { using ::size_t; using ::ptrdiff_t; }\n",
    ("float.h", "cfloat"): _defines(
        FLT_MAX="0x1.fffffep127f",
        FLT_MIN="0x1p-126f",
        FLT_EPSILON="0x1p-23f",
        DBL_MAX="0x1.fffffffffffffp1023",
        DBL_MIN="0x1p-1022",
        DBL_EPSILON="0x1p-52",
    ),
    ("limits.h", "climits"): "#include <cuda/std/climits>\n",
    ("math.h", "cmath"): _defines(
        INFINITY="__int_as_float(0x7f800000)", NAN="__int_as_float(0x7fc00000)", M_PI=repr(math.pi)
    ),
    ("stdio.h", "cstdio", "stdlib.h", "cstdlib", "assert.h", "cassert"): "",  # printf, malloc and assert are built in.
}
_HEADERS = {name: f"#pragma once\n{text}" for names, text in _STAND_INS.items() for name in names}
_INCLUDE = re.compile(r"""\b(?:__has_)?include\b[ \t(]*(?:[<"](\w[\w/]*(?:\.\w+)?)[>"])?""")
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)


class _Compiler(NamedTuple):
    bindings: Any
    folders: list[str]  # Of headers.
    identity: list[Any]  # Changes when the compiler or its headers do.


@functools.cache
def _compiler() -> _Compiler:
    bindings = import_bindings("nvrtc")
    try:
        version = bindings.nvrtcVersion()[1:]
        finder = importlib.import_module("cuda.pathfinder")
        library = finder.load_nvidia_dynamic_lib("nvrtc").abs_path
    except (ImportError, RuntimeError, OSError):
        raise DeviceUnavailable(f"compiling CUDA C++ needs NVRTC, which was not found: {INSTALL}") from None
    usual = {"cccl": "/usr/local/cuda/include/cccl", "cudart": "/usr/local/cuda/include"}
    folders = [finder.find_nvidia_header_directory(name) or folder for name, folder in usual.items()]
    # The version has no patch level, so the files themselves stand for it.
    marks = [os.path.join(folder, name) for folder in folders for name in ("cuda/version", "cuda_fp16.h")]
    stats = {path: os.stat(path) for path in (library, *marks) if path and os.path.exists(path)}
    return _Compiler(bindings, folders, [version, [(path, s.st_size, s.st_mtime_ns) for path, s in stats.items()]])


def version() -> str:
    return "{}.{}".format(*_compiler().bindings.nvrtcVersion()[1:])


def best_arch(capability: int) -> str:
    """Machine code for that GPU, or PTX for the driver to finish where the GPU is newer than NVRTC."""
    known = _compiler().bindings.nvrtcGetSupportedArchs()[1]
    older = [each for each in known if each < capability]
    return f"sm_{capability}" if capability in known or not older else f"compute_{max(older)}"


def compile_source(source: str, arch: str = "sm_90") -> bytes:
    """A cubin for an `arch` such as "sm_90", or NUL-terminated PTX for one such as "compute_90".

    Raises `CompileError` with the compiler's log, and `DeviceUnavailable` without NVRTC.
    """
    return build(source, arch)[0]


def build(source: str, arch: str, instance: str | None = None) -> tuple[bytes, str]:
    """The image, and the symbol of `instance` (such as "scale<float>") if one is named."""
    compiler = _compiler()
    source = source.removeprefix("\ufeff").rstrip("\0")
    if "\0" in source:
        raise CompileError(f"CUDA source is text, but this has a NUL at offset {source.index(chr(0)):,}.")
    options = [f"--gpu-architecture={arch}", *_OPTIONS, *(f"--include-path={folder}" for folder in compiler.folders)]
    key = hashlib.sha256(json.dumps([source, instance, options, _HEADERS, compiler.identity]).encode()).hexdigest()
    keep = _is_self_contained(source)
    built = cache.get(key) if keep else None
    if built is None:
        ptx = arch.startswith("compute_")
        built = _on_deep_stack(len(source), lambda: _compile(compiler.bindings, source, options, ptx, instance))
        if keep:
            cache.put(key, built)
    symbol, _, image = built.partition(b"\0")
    return image, symbol.decode()


def _is_self_contained(source: str) -> bool:
    """Whether it can include only the toolkit's headers. Any other file could change without changing the key.

    Other files are reached from the current folder, or by a macro or path that `_INCLUDE` gives as "".
    """
    directives = "\n".join(_DIRECTIVE.findall(source.replace("\\\n", "")))
    return all(name and not os.path.isfile(name) for name in _INCLUDE.findall(directives))


def _on_deep_stack(chars: int, work: Callable[[], bytes]) -> bytes:
    """Run NVRTC on a thread of its own, which also lets Ctrl-C end the wait.

    It recurses once for each bracket or operator, and a long generated sum would overflow an ordinary stack and kill
    the process. Only the part of the stack that is used takes memory.
    """
    outcome: Future[bytes] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    with _stack_size_lock:
        usual = threading.stack_size()
        try:
            threading.stack_size(min(_LEAST_STACK_BYTES + chars * _STACK_BYTES_PER_CHAR, _MOST_STACK_BYTES))
            threading.Thread(target=run, name="anydevice-nvrtc", daemon=True).start()
            started = True
        except (RuntimeError, ValueError):  # The system has no such stack to give, or the interpreter is exiting.
            started = False
        finally:
            threading.stack_size(usual)
    return outcome.result() if started else work()


def _compile(nvrtc: Any, source: str, options: list[str], ptx: bool, instance: str | None) -> bytes:
    """The instance's symbol, a NUL, and the image."""

    def call(name: str, *args: Any) -> Any:
        status, *results = getattr(nvrtc, f"nvrtc{name}")(*args)
        if status:
            raise CompileError(f"nvrtc{name} failed: {status.name}.")
        return results[0] if results else None

    def fetch(what: str) -> bytes:
        data = bytearray(call(f"Get{what}Size", program))
        call(f"Get{what}", program, data)
        return bytes(data)

    headers = [text.encode() for text in _HEADERS.values()], [name.encode() for name in _HEADERS]
    program = call("CreateProgram", source.encode(errors="replace"), b"kernel.cu", len(_HEADERS), *headers)
    try:
        if instance:
            call("AddNameExpression", program, instance.encode())
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [os.fsencode(option) for option in options])
        if status:
            log = fetch("ProgramLog").rstrip(b"\0\n").decode(errors="replace")[:_MAX_LOG_CHARS]
            if "open source file" in log:
                log += f"\nNVRTC sees only the CUDA and CCCL headers ({INSTALL}): take out host code and its includes."
            raise CompileError(f"NVRTC cannot compile this CUDA source ({status.name}):\n{log}")
        symbol = call("GetLoweredName", program, instance.encode()) if instance else b""
        return symbol + b"\0" + fetch("PTX" if ptx else "CUBIN")
    finally:
        nvrtc.nvrtcDestroyProgram(program)

"""CUDA C++ to machine code or PTX. This needs NVRTC, but no GPU and no driver."""

import ctypes
import functools
import hashlib
import json
import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future

from ..._plumbing import cache
from ...registry import CompileError, DeviceUnavailable
from . import headers
from .strays import stray
from .toolkits import SERIES, Toolkit, installed

_OPTIONS = ("--std=c++17", "--device-as-default-execution-space")
_NAME = f"{os.devnull}/kernel.cu"  # NVRTC looks for headers beside the source, which must not be the current folder.
_MAX_LOG_CHARS = 20_000
_LEAST_STACK_BYTES, _STACK_BYTES_PER_CHAR, _MOST_STACK_BYTES = 2**26, 2**13, 2**31
_LEAST_CAPABILITY = {12: 50, 13: 75}
_stack_size_lock = threading.Lock()
_INCLUDE = re.compile(r"""\b(?:__has_)?include\b[ \t(]*(?:[<"](\w[\w/]*(?:\.\w+)?)[>"])?""")
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)


@functools.cache
def choose(capability: int, driver: int) -> Toolkit:
    """The first NVRTC that compiles for a GPU, and whose code a driver of that version (such as 12040) runs.

    Within a series, any driver runs any NVRTC's machine code. A later series' driver does too, an earlier one's not.
    """
    fitting = [
        number for number, least in _LEAST_CAPABILITY.items() if least <= capability and number <= driver // 1000
    ]
    if not fitting:
        raise DeviceUnavailable(f"this GPU is sm_{capability}, and NVRTC starts at sm_50: use the device 'webgpu'.")
    reasons = []
    for toolkit in installed(max(fitting)):
        if toolkit.version[0] > driver // 1000:
            reasons.append(f"{toolkit} needs a driver of its own series, and this one is for CUDA {driver // 1000}")
        elif capability < toolkit.archs[0]:
            reasons.append(f"{toolkit} starts at sm_{toolkit.archs[0]}, and this GPU is sm_{capability}")
        else:
            try:
                _compile(toolkit, "__global__ void trial() {}", best_arch(capability, toolkit), None)
                return toolkit
            except CompileError as error:
                reasons.append(f"{toolkit} is damaged, and should be removed ({error})")
    raise DeviceUnavailable(
        f"cuda has no compiler: {'; '.join(reasons) or 'NVRTC was not found'}. Run {SERIES[max(fitting)].install}."
    )


def _first() -> Toolkit:
    for toolkit in installed():
        return toolkit
    raise DeviceUnavailable(f"compiling CUDA C++ needs NVRTC, which was not found. Run {SERIES[13].install}.")


def best_arch(capability: int, toolkit: Toolkit | None = None) -> str:
    """Machine code for that GPU, or PTX for the driver to finish where the GPU is newer than NVRTC."""
    known = (toolkit or _first()).archs
    older = [each for each in known if each < capability]
    if capability == 90:  # With Hopper's own instructions.
        return "sm_90a"
    return f"sm_{capability}" if capability in known or not older else f"compute_{max(older)}"


def compile_source(source: str, arch: str = "sm_90", toolkit: Toolkit | None = None) -> bytes:
    """A cubin for an `arch` such as "sm_90", or NUL-terminated PTX for one such as "compute_90".

    Raises `CompileError` with the compiler's log, and `DeviceUnavailable` without NVRTC.
    """
    return build(source, arch, None, toolkit)[0]


def build(source: str, arch: str, instance: str | None = None, toolkit: Toolkit | None = None) -> tuple[bytes, str]:
    """The image, and the symbol of `instance` (such as "scale<float>") if one is named."""
    toolkit = toolkit or _first()
    source = source.removeprefix("\ufeff").rstrip("\0")
    if "\0" in source:
        raise CompileError(f"CUDA source is text, but this has a NUL at offset {source.index(chr(0)):,}.")
    inputs = [source, instance, _options(toolkit, arch), headers.HEADERS, toolkit.identity]
    key = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
    keep = _is_self_contained(source)
    built = cache.get("nvrtc", key) if keep else None
    if built is None:
        built = _on_deep_stack(len(source), lambda: _compile(toolkit, source, arch, instance))
        if keep:
            cache.put("nvrtc", key, built)
    symbol, _, image = built.partition(b"\0")
    return image, symbol.decode()


def _options(toolkit: Toolkit, arch: str) -> list[str]:
    # From 12.9 on NVRTC has a cache of its own, which would start the driver, after which the process could not fork.
    no_cache = ["--no-cache"] if toolkit.version >= (12, 9) else []
    return [f"--gpu-architecture={arch}", *_OPTIONS, *no_cache, *(f"--include-path={each}" for each in toolkit.folders)]


def _is_self_contained(source: str) -> bool:
    """Whether it can include only the toolkit's headers. Any other file could change without changing the key.

    Other files are reached by a macro or a path that `_INCLUDE` gives as "".
    """
    return all(_INCLUDE.findall("\n".join(_DIRECTIVE.findall(source.replace("\\\n", "")))))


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


def _compile(toolkit: Toolkit, source: str, arch: str, instance: str | None, before: tuple[str, ...] = ()) -> bytes:
    """The instance's symbol, a NUL, and the image. `before` are lines that the source turned out to count on."""

    def strings(texts: list[bytes]) -> ctypes.Array[ctypes.c_char_p]:
        return (ctypes.c_char_p * len(texts))(*texts)

    def fetch(what: str) -> bytes:
        size = ctypes.c_size_t()
        toolkit.call(f"Get{what}Size", program, ctypes.byref(size))
        data = ctypes.create_string_buffer(size.value)
        toolkit.call(f"Get{what}", program, data)
        return data.raw

    program, symbol = ctypes.c_void_p(), ctypes.c_char_p(b"")
    text = "\n".join([*before, '#line 1 "kernel.cu"', source]).encode(errors="replace")
    texts, names = (strings([each.encode() for each in part]) for part in (headers.HEADERS.values(), headers.HEADERS))
    toolkit.call("CreateProgram", ctypes.byref(program), text, _NAME.encode(), len(names), texts, names)
    try:
        if instance:
            toolkit.call("AddNameExpression", program, instance.encode())
        options = strings([os.fsencode(option) for option in _options(toolkit, arch)])
        if not (failure := toolkit.attempt("CompileProgram", program, len(options), options)):
            if instance:
                toolkit.call("GetLoweredName", program, instance.encode(), ctypes.byref(symbol))
            return (symbol.value or b"") + b"\0" + fetch("PTX" if arch.startswith("compute_") else "CUBIN")
        log = fetch("ProgramLog").rstrip(b"\0\n").decode(errors="replace").replace(_NAME, "kernel.cu")
    finally:
        toolkit.attempt("DestroyProgram", ctypes.byref(program))
    if more := [line for line in headers.implied(log) if line not in before]:
        return _compile(toolkit, source, arch, instance, (*before, *more))
    advice = headers.advice(log, toolkit.series)
    if "unrecognized token" in log and (problem := stray(source)):
        advice += f"\n{problem}"
    raise CompileError(f"{toolkit} cannot compile this CUDA source ({failure}):\n{log[:_MAX_LOG_CHARS]}{advice}")

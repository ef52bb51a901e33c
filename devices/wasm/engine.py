"""wasmtime as the device uses it. Every use of its private parts is in this file."""

import contextlib
import ctypes
import importlib.metadata
from collections.abc import Callable
from functools import cache
from typing import Any

import wasmtime

from ...registry import CompileError

FAILURES = (wasmtime.Trap, wasmtime.WasmtimeError)

# Nothing checks the argument types of a call into its C library, so those are made only on versions that passed the
# tests.
_TESTED = {"51.0.0"}


@cache
def _is_known() -> bool:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version("wasmtime") in _TESTED
    return False


def _private() -> Any:
    return importlib.import_module("wasmtime._ffi")


@cache
def engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    config.shared_memory = config.wasm_threads = config.wasm_multi_memory = config.wasm_relaxed_simd = True
    config.memory_may_move = False  # Host views outlive growth.
    # Whoever installs signal handlers later, as faulthandler and LLVM do, would turn a trap into a crash.
    config.signals_based_traps = False
    config.parallel_compilation = False  # Its pool of threads would not survive a fork.
    # rewrite.py must know every instruction that can pass validation.
    config.wasm_gc = config.wasm_function_references = config.wasm_exceptions = config.wasm_wide_arithmetic = False
    if _is_known():  # It has no public setter, and code runs the same without it.
        _private().wasmtime_config_wasm_branch_hinting_set(config.ptr(), True)
    return wasmtime.Engine(config)


def validate(code: bytes) -> None:
    try:
        wasmtime.Module.validate(engine(), code)
    except wasmtime.WasmtimeError as error:
        raise CompileError(f"this is not valid WebAssembly: {error}") from None


def compile_module(code: str | bytes) -> wasmtime.Module:
    try:
        return wasmtime.Module(engine(), code)
    except wasmtime.WasmtimeError as error:
        raise CompileError(f"wasmtime cannot compile this module: {error}") from None


class SharedMemory(wasmtime.SharedMemory):
    """A memory that can be imported. In wasmtime 51 the base class passes a pointer to its pointer, and fails."""

    def __init__(self, pages: int, most_pages: int) -> None:
        super().__init__(engine(), wasmtime.MemoryType(wasmtime.Limits(pages, most_pages), shared=True))

    def _as_extern(self) -> Any:
        try:
            return super()._as_extern()
        except TypeError:  # Whatever the version: while it has this fault, there is no public way.
            ffi = _private()
            of = ffi.wasmtime_extern_union(sharedmemory=self.ptr())
            return ffi.wasmtime_extern_t(ffi.WASMTIME_EXTERN_SHAREDMEMORY, of)


def caller(store: wasmtime.Store, function: wasmtime.Func) -> Callable[[], int]:
    """A fast way to call a function of no parameters and one i32 result."""
    return _unchecked_caller(store, function) if _is_known() else lambda: function(store)


def _unchecked_caller(store: wasmtime.Store, function: wasmtime.Func) -> Callable[[], int]:
    # Func.__call__ looks up the type and converts each value on every call, at 50 times the cost of the call itself.
    # Indexing makes a new ctypes function, without argtypes, so prepared arguments go through unconverted.
    ffi = _private()
    unchecked = ffi.dll["wasmtime_func_call_unchecked"]
    unchecked.restype = ctypes.c_void_p
    values, trap = (ctypes.c_int32 * 4)(), ctypes.c_void_p()
    context, target = ctypes.byref(store._context().contents), ctypes.byref(function._func)
    slots, count, trap_out = ctypes.byref(values), ctypes.c_void_p.from_param(1), ctypes.byref(trap)
    error_pointer, trap_pointer = ctypes.POINTER(ffi.wasmtime_error_t), ctypes.POINTER(ffi.wasm_trap_t)
    as_error, as_trap = wasmtime.WasmtimeError._from_ptr, wasmtime.Trap._from_ptr

    def call(_keep: object = store) -> int:
        error = unchecked(context, target, slots, count, trap_out)
        if error:
            raise as_error(ctypes.cast(error, error_pointer))
        if trap:
            address, trap.value = trap.value or 0, None
            raise as_trap(ctypes.cast(address, trap_pointer))
        return values[0]

    return call

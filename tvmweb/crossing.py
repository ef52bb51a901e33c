"""Calls between Python and wasm: into a library's exports, and out through the import that every launch takes.

wasmtime's own calls box each argument, which costs more than a launch does. This file has the host's only use of
wasmtime's private bindings; where they have changed, the public way is taken.
"""

import contextlib
import ctypes
import functools
import weakref
from collections.abc import Callable
from typing import Any

import wasmtime

_WORDS_PER_VALUE = 4  # wasmtime_val_raw_t is 16 bytes.
_CHANGED = (ImportError, AttributeError, TypeError, ctypes.ArgumentError)
_Callback = ctypes.CFUNCTYPE(
    ctypes.c_size_t, ctypes.c_void_p, ctypes.c_void_p, ctypes.POINTER(ctypes.c_uint32), ctypes.c_size_t
)


def plain_import(store: wasmtime.Store, signature: wasmtime.FuncType, method: Callable[..., Any]) -> wasmtime.Func:
    """A function that passes its integers to a bound method, as unsigned ones."""
    # wasmtime keeps callbacks in a global table until their store is freed, and the method's owner holds the store.
    weak: Any = weakref.WeakMethod(method)
    return wasmtime.Func(store, signature, lambda *values: weak()(*(value & 0xFFFFFFFF for value in values)))


def fast_import(store: wasmtime.Store, signature: wasmtime.FuncType, method: Callable[..., int]) -> wasmtime.Func:
    """The same for a method that returns an i32 and never raises. The result must be kept while the store lives."""
    if _is_all_i32(signature) and signature.results:
        with contextlib.suppress(*_CHANGED):
            return _unchecked_import(store, signature, method)
    return plain_import(store, signature, method)


def fast_export(store: wasmtime.Store, function: wasmtime.Func) -> Callable[..., Any]:
    """`function`, to be called with integers."""
    if _is_all_i32(function.type(store)):
        with contextlib.suppress(*_CHANGED):
            return _unchecked_export(store, function)
    return functools.partial(function, store)


def _is_all_i32(signature: wasmtime.FuncType) -> bool:
    """The unchecked ways trust the signature, which is the library's word."""
    return len(signature.results) <= 1 and all(str(kind) == "i32" for kind in (*signature.params, *signature.results))


def _bindings() -> Any:
    from wasmtime import _bindings

    if ctypes.sizeof(_bindings.wasmtime_val_raw_t) != 4 * _WORDS_PER_VALUE:
        raise TypeError("wasmtime's values have another size")
    return _bindings


def _unchecked_import(store: wasmtime.Store, signature: wasmtime.FuncType, method: Callable[..., int]) -> wasmtime.Func:
    ffi, end = _bindings(), _WORDS_PER_VALUE * len(signature.params)

    @_Callback
    def enter(_env: int, _caller: int, words: Any, _count: int) -> int:
        words[0] = method(*words[0:end:_WORDS_PER_VALUE])
        return 0

    raw, no_finalizer = ffi.wasmtime_func_t(), ctypes.CFUNCTYPE(None, ctypes.c_void_p)()
    callback = ctypes.cast(enter, ffi.wasmtime_func_unchecked_callback_t)
    ffi.wasmtime_func_new_unchecked(store._context(), signature.ptr(), callback, None, no_finalizer, ctypes.byref(raw))
    function: Any = wasmtime.Func._from_raw(raw)
    function.keeps = enter
    return function


def _unchecked_export(store: wasmtime.Store, function: wasmtime.Func) -> Callable[..., Any]:
    from wasmtime._func import enter_wasm

    ffi, signature = _bindings(), function.type(store)
    count, has_result = len(signature.params), bool(signature.results)
    # Nested calls can share this array, as it is read on entry and written on return.
    values = (ffi.wasmtime_val_raw_t * (count + 1))()
    words = (ctypes.c_uint32 * (_WORDS_PER_VALUE * (count + 1))).from_buffer(values)
    enter = functools.partial(ffi.wasmtime_func_call_unchecked, store._context(), function._func, values, count + 1)
    as_error = wasmtime.WasmtimeError._from_ptr

    def call(*args: int) -> int | None:
        if len(args) != count:
            raise TypeError(f"an export takes {count} values, not {len(args)}")
        words[0 : _WORDS_PER_VALUE * count : _WORDS_PER_VALUE] = args
        with enter_wasm(store) as trap:
            if error := enter(trap):
                raise as_error(error)
        return words[0] if has_result else None

    return call

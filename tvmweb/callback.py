"""The import through which a library calls the host, once for every launch.

wasmtime's own callback boxes each argument, which costs more than the launch does. This file has the host's only
use of wasmtime's private bindings; where they have changed, the public way is taken.
"""

import ctypes
import weakref
from collections.abc import Callable
from typing import Any

import wasmtime

_WORDS_PER_VALUE = 4  # wasmtime_val_raw_t is 16 bytes.
_Unchecked = ctypes.CFUNCTYPE(
    ctypes.c_size_t, ctypes.c_void_p, ctypes.c_void_p, ctypes.POINTER(ctypes.c_uint32), ctypes.c_size_t
)


def public(store: wasmtime.Store, signature: wasmtime.FuncType, method: Callable[..., int | None]) -> wasmtime.Func:
    """A function that passes its integers to a bound method, as unsigned ones."""
    # wasmtime keeps callbacks in a global table until their store is freed, and the method's owner holds the store.
    weak: Any = weakref.WeakMethod(method)
    return wasmtime.Func(store, signature, lambda *values: weak()(*(value & 0xFFFFFFFF for value in values)))


def fast(store: wasmtime.Store, signature: wasmtime.FuncType, method: Callable[..., int]) -> wasmtime.Func:
    """The same for a method from i32s to an i32 that never raises. The result must be kept while the store lives."""
    try:
        return _unchecked(store, signature, method)
    except (ImportError, AttributeError, TypeError, ctypes.ArgumentError):
        return public(store, signature, method)


def _unchecked(store: wasmtime.Store, signature: wasmtime.FuncType, method: Callable[..., int]) -> wasmtime.Func:
    from wasmtime import _bindings

    if ctypes.sizeof(_bindings.wasmtime_val_raw_t) != 4 * _WORDS_PER_VALUE:
        raise TypeError("wasmtime's values have another size")
    end = _WORDS_PER_VALUE * len(signature.params)

    @_Unchecked
    def enter(_env: int, _caller: int, values: Any, _count: int) -> int:
        values[0] = method(*values[0:end:_WORDS_PER_VALUE])
        return 0

    raw = _bindings.wasmtime_func_t()
    pointer = ctypes.cast(enter, _bindings.wasmtime_func_unchecked_callback_t)
    no_finalizer = ctypes.CFUNCTYPE(None, ctypes.c_void_p)()
    _bindings.wasmtime_func_new_unchecked(
        store._context(), signature.ptr(), pointer, None, no_finalizer, ctypes.byref(raw)
    )
    function: Any = wasmtime.Func._from_raw(raw)
    function.keeps = enter
    return function

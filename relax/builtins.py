"""The functions that TVM's pipelines leave for the VM to have. Each takes the call's `Trace` first."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from .._plumbing.tvm.dtypes import CPU
from ..registry import ArgumentError, ArgumentTypeError, DeviceError
from .trace import Trace
from .values import Closure, Tensor, described, storage, view

BUILTINS: dict[str, Callable[..., Any]] = {}

_EQUALS, _STORE, _IGNORE, _EQUALS_STORED = range(4)
_CONTEXT = re.compile(r"fn=(.*?), loc=(.*?), (?:param=(.*?), )?annotation=(.*)\)\s*$", re.S)
_KINDS = {"b": bool, "i": int, "u": int, "f": int | float, "V": int | float}
_Array = Tensor | np.ndarray


def _builtin(function: Callable[..., Any], prefix: str = "vm.builtin.") -> Callable[..., Any]:
    BUILTINS[prefix + function.__name__.removeprefix("_")] = function
    return function


def _run(function: Callable[..., Any]) -> Callable[..., Any]:
    """These are in Python in TVM too."""
    return _builtin(function, "relax.run.")


# Checks.


def _mismatch(context: str | None, value: Any, why: str = "") -> str:
    match = _CONTEXT.search(context or "")
    wanted = (
        f"{match[1]}: {match[3] or f'its {match[2]}'} must be {match[4]}"
        if match
        else f"the model takes {(context or 'another value').strip()}"
    )
    return f"{wanted}, not {described(value)}{why}."


def _need(holds: bool, value: Any, context: str | None, why: str = "") -> None:
    if not holds:
        raise ArgumentTypeError(_mismatch(context, value, why))


@_builtin
def _check_tensor_info(_: Trace, value: Any, ndim: int, *rest: Any) -> None:
    dtype, context = rest if len(rest) == 2 else (None, *rest)
    _need(isinstance(value, _Array), value, context, ": pass an array")
    _need(dtype is None or value.dtype == dtype, value, context, ": convert it")
    if ndim not in (-1, len(value.shape)):
        raise ArgumentError(_mismatch(context, value))


@_builtin
def _check_shape_info(_: Trace, value: Any, ndim: int, context: str | None) -> None:
    _need(type(value) is tuple and ndim in (-1, len(value)), value, context, ": a shape is a tuple of integers")
    if min(value, default=0) < 0:
        raise ArgumentError(_mismatch(context, value, ": no extent can be negative"))


@_builtin
def _check_tuple_info(_: Trace, value: Any, size: int, context: str | None) -> None:
    _need(type(value) in (list, tuple) and len(value) == size, value, context)


@_builtin
def _check_prim_value_info(_: Trace, value: Any, dtype: np.dtype | None, context: str | None) -> None:
    _need(dtype is None or isinstance(value, _KINDS[dtype.kind]), value, context)


@_builtin
def _check_string_info(_: Trace, value: Any, context: str | None) -> None:
    _need(isinstance(value, str), value, context)


@_builtin
def _check_func_info(_: Trace, value: Any, context: str | None) -> None:
    _need(isinstance(value, Closure) or callable(value), value, context)


# Shapes. Their variables are in the heap, an array of the host's that host functions work on too.


@_builtin
def _alloc_shape_heap(_: Trace, _vm: None, size: int) -> np.ndarray:
    return np.zeros(size, "int64")


def _expected(extent: int, heap: np.ndarray, code: int, operand: int) -> int:
    if code == _STORE:
        heap[operand] = extent
    return extent if code == _IGNORE else operand if code == _EQUALS else int(heap[operand])


@_builtin
def _match_prim_value(_: Trace, value: int, heap: np.ndarray, code: int, operand: int, context: str | None) -> None:
    if value != (expected := _expected(value, heap, code, operand)):
        raise ArgumentError(_mismatch(context, value, f": it must be {expected} here"))


@_builtin
def _match_shape(_: Trace, value: Any, heap: np.ndarray, ndim: int, *rest: Any) -> None:
    shape, context = value if type(value) is tuple else value.shape, rest[2 * ndim]
    if len(shape) != ndim:
        raise ArgumentError(_mismatch(context, value))
    for axis, extent in enumerate(shape):
        if extent != (expected := _expected(extent, heap, *rest[2 * axis : 2 * axis + 2])):
            raise ArgumentError(_mismatch(context, value, f": axis {axis} must have {expected}"))


@_builtin
def _make_prim_value(_: Trace, heap: np.ndarray, is_stored: int, operand: int) -> int:
    return int(heap[operand]) if is_stored else operand


@_builtin
def _make_shape(trace: Trace, heap: np.ndarray, ndim: int, *pairs: int) -> tuple[int, ...]:
    return tuple(_make_prim_value(trace, heap, *pairs[2 * axis : 2 * axis + 2]) for axis in range(ndim))


@_builtin
def _shape_of(_: Trace, tensor: _Array) -> tuple[int, ...]:
    return tensor.shape


@_builtin
def _tensor_to_shape(trace: Trace, tensor: _Array) -> tuple[int, ...]:
    return tuple(map(int, trace.read(tensor)))


@_run
def _shape_to_tensor(trace: Trace, shape: tuple[int, ...]) -> Tensor:
    return trace.upload(np.array(shape, "int64"))


# Memory.


@_builtin
def _alloc_storage(trace: Trace, _vm: None, shape: tuple[int, ...], place: int, dtype: np.dtype, _scope: str) -> _Array:
    """The first of the VM's devices is the model's, and any other is the host."""
    if min(shape, default=0) < 0:
        raise ArgumentError(
            f"for these arguments the model needs a tensor of {math.prod(shape)} bytes: they are too small."
        )
    nbytes = math.prod(shape) * dtype.itemsize
    return storage(trace.device, nbytes) if place == 0 or trace.device_type == CPU else _on_host(nbytes)


def _on_host(nbytes: int) -> np.ndarray:
    memory = np.empty(nbytes + 64, "uint8")
    return memory[-memory.ctypes.data % 64 :][:nbytes]  # TVM's code takes that alignment for granted.


@_builtin
def _alloc_tensor(
    _: Trace, memory: _Array, offset: int, shape: tuple[int, ...], dtype: np.dtype, *_scope: str
) -> _Array:
    return view(memory, shape, dtype, offset)


@_builtin
def _reshape(_: Trace, tensor: _Array, shape: tuple[int, ...]) -> _Array:
    return view(tensor, shape, tensor.dtype)


BUILTINS["runtime.TVMTensorCreateView"] = lambda _, *args: view(*args)


@_builtin
def _ensure_zero_offset(trace: Trace, tensor: _Array) -> _Array:
    if isinstance(tensor, np.ndarray):
        return _to_device(trace, tensor, CPU)
    return trace.copy(tensor) if tensor.offset else tensor


@_builtin
def _to_device(trace: Trace, tensor: _Array, device_type: int, *_: Any) -> _Array:
    if device_type == trace.device_type:
        return trace.copy(tensor) if isinstance(tensor, Tensor) else trace.upload(tensor)
    copy = view(_on_host(tensor.nbytes), tensor.shape, tensor.dtype)
    copy[...] = trace.read(tensor)
    return copy


# Plain values.


@_builtin
def _null_value(_: Trace) -> None:
    return None


@_builtin
def _copy(_: Trace, value: Any) -> Any:
    return value


@_builtin
def _make_tuple(_: Trace, *items: Any) -> list[Any]:
    return list(items)


@_builtin
def _tuple_getitem(_: Trace, items: list[Any], index: int) -> Any:
    return items[index]


@_builtin
def _tuple_reset_item(_: Trace, items: list[Any], index: int) -> None:
    items[index] = None


@_builtin
def _make_closure(_: Trace, function: Closure, *captured: Any) -> Closure:
    return Closure(function.number, (*captured, *function.captured))


# What depends on the tensors' values, and so waits for the device.


@_builtin
def _read_if_cond(trace: Trace, condition: Any) -> bool:
    return bool(trace.read(condition).flat[0] if isinstance(condition, _Array) else condition)


def _shown(trace: Trace, value: Any) -> str:
    if type(value) is list:
        return f"({', '.join(_shown(trace, item) for item in value)})"
    return str(trace.read(value) if isinstance(value, _Array) else value)


def _formatted(trace: Trace, form: str, values: Any, separator: str) -> str:
    texts = [_shown(trace, value) for value in values]
    return form.format(*texts) if form else separator.join(texts)


@_run
def _print(trace: Trace, form: str, *values: Any) -> None:
    trace.steps = None
    print(_formatted(trace, form, values, " "))


@_run
def _assert_op(trace: Trace, condition: Any, form: str, *values: Any) -> None:
    if not _read_if_cond(trace, condition):
        raise DeviceError(f"an assertion of the model failed: {_formatted(trace, form, values, ', ')}")


@_run
def _nonzero(trace: Trace, tensor: _Array) -> Tensor:
    return trace.upload(np.stack(np.atleast_1d(trace.read(tensor)).nonzero()))


@_run
def _unique(
    trace: Trace, tensor: _Array, is_sorted: int, index: int, inverse: int, counts: int, axis: int | None = None
) -> Any:
    """Unsorted items come in the order in which they first occur."""
    items, first, back, tally = np.unique(trace.read(tensor), True, True, True, axis)
    order = np.arange(len(first)) if is_sorted else np.argsort(first)
    found = np.take(items, order, axis), first[order], np.argsort(order)[back], tally[order]
    asked = [trace.upload(array) for array, wanted in zip(found, (1, index, inverse, counts), strict=True) if wanted]
    return asked if len(asked) > 1 else asked[0]

"""Stable `sort` and `argsort`: by counting the lesser items in a short row, and else by `radix`."""

# ruff: noqa: ANN001, ANN202

import functools
import math
from typing import Any

import numpy as np

from .. import lang as al
from ..devices import Device
from ..registry import ArgumentError
from . import radix, tuning
from .arrays import Array, as_rows, axis_of, index_type
from .calls import Call

_KINDS = (None, "stable", "quicksort", "mergesort", "heapsort")  # NumPy's. A stable sort serves for each.
_SHORT = 256  # Items in a row.


@functools.cache
def _ranking(dtype: np.dtype, finds: bool, block: int, index: Any) -> al.Kernel:
    key_of = radix.key_for(dtype)

    @al.kernel(block=block, checked=False, index=index)
    def rank(x, out):
        at, row, outer = al.global_id(0), al.global_id(1), al.global_id(2)
        value, lesser = x[outer, row, at], 0
        own = key_of(value)
        for other in range(x.shape[2]):
            key = key_of(x[outer, row, other])
            lesser += key < own or (key == own and other < at)
        out[outer, row, lesser] = at if finds else value

    return rank


def _sort_rows(device: Device, dtype: np.dtype, x: Array, out: Array, finds: bool) -> None:
    outer, rows, count = x.shape
    if count <= _SHORT or (tuning.style_of(device.attrs) is tuning.GPU and outer * rows * count**2 <= 2**22):
        _ranking(dtype, finds, tuning.plain_block(device.attrs), index_type(x))(x, out, threads=(count, rows, outer))
    elif outer and rows:
        radix.sort_rows(device, dtype, x, out, finds)


def _sorted(name: str, a: Any, axis: int | None, kind: str | None, out: Any, device: Any) -> Any:
    if kind not in _KINDS:
        raise ArgumentError(f"{name}: kind is None or one of {_KINDS[1:]}, not {kind!r:.100}.")
    with Call(name, device, out, a) as call:
        [x], [dtype], finds = call.inputs, call.dtypes, name == "argsort"
        first = 0 if axis is None else axis_of(axis, x.ndim)
        shape = (math.prod(x.shape),) if axis is None else tuple(x.shape)
        indices = np.dtype("int64" if shape[first] > 2**31 or call.out_dtype == "int64" else "int32")
        result = as_rows(call.result(shape, indices if finds else dtype), first, first + 1)
        _sort_rows(call.device, dtype, as_rows(x, first, x.ndim if axis is None else first + 1), result, finds)
        return call.finish()


def sort(
    a: Any, axis: int | None = -1, kind: str | None = None, *, stable: Any = True, out: Any = None, device: Any = None
) -> Any:
    """A sorted copy, along an axis or flattened. NaN comes last, and equals such as -0.0 and 0.0 keep their order."""
    return _sorted("sort", a, axis, kind, out, device)


def argsort(
    a: Any, axis: int | None = -1, kind: str | None = None, *, stable: Any = True, out: Any = None, device: Any = None
) -> Any:
    """The indices that `sort` takes the items from."""
    return _sorted("argsort", a, axis, kind, out, device)

"""The arrays that an operation works on: Buffers, and PyTorch's and CuPy's on a GPU, which keep their own streams."""

import math
import operator
from typing import Any

import ml_dtypes
import numpy as np

from .. import lang as al
from ..devices import Buffer
from ..registry import ArgumentError, ArgumentTypeError

Array = Any
Shape = tuple[int, ...]

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
TYPES: dict[np.dtype, Any] = {
    np.dtype(name): type
    for name, type in {
        **{"bool": bool, "int8": al.i8, "int16": al.i16, "int32": al.i32, "int64": al.i64},
        **{"uint8": al.u8, "uint16": al.u16, "uint32": al.u32},
        **{"float16": al.f16, BFLOAT16: al.bf16, "float32": al.f32, "float64": al.f64},
    }.items()
}


def as_dtype(given: Any) -> np.dtype:
    """PyTorch's too."""
    try:
        dtype = np.dtype(str(given)[6:] if type(given).__module__ == "torch" else given)
    except TypeError:
        dtype = None
    if dtype is None or dtype not in TYPES:
        raise ArgumentTypeError(f"ops takes {', '.join(map(str, TYPES))}, not {given!s:.100}: convert it first.")
    return dtype


def is_float(dtype: np.dtype) -> bool:
    return dtype.kind in "fV"


def widened(dtype: np.dtype) -> np.dtype:
    """The type in which such items are added and compared."""
    return dtype if dtype.itemsize >= 4 else np.dtype("float32" if is_float(dtype) else "int32")


def strides_of(array: Array) -> Shape:
    """In bytes."""
    return array.strides if hasattr(array, "strides") else tuple(step * array.itemsize for step in array.stride())


def is_contiguous(array: Array) -> bool:
    dense = as_dtype(array.dtype).itemsize
    for extent, stride in zip(array.shape[::-1], strides_of(array)[::-1], strict=True):
        if extent > 1 and stride != dense:
            return False
        dense *= extent
    return True


def may_overlap(a: Array, b: Array) -> bool:
    if isinstance(a, Buffer) and isinstance(b, Buffer):
        return a.overlaps(b)
    (a_low, a_end), (b_low, b_end) = _span(a), _span(b)
    return a_low < b_end and b_low < a_end


def _span(array: Array) -> tuple[int, int]:
    """Of an array on CUDA."""
    if 0 in array.shape:
        return 0, 0
    first = array.data_ptr() if hasattr(array, "data_ptr") else array.__cuda_array_interface__["data"][0]
    reaches = [(extent - 1) * stride for extent, stride in zip(array.shape, strides_of(array), strict=True)]
    return first + sum(min(each, 0) for each in reaches), first + sum(max(each, 0) for each in reaches) + 8


def reshaped(array: Array, shape: Shape) -> Array:
    """A view, or else a copy."""
    try:
        return array.reshape(shape)
    except ArgumentError:
        return array.copy().reshape(shape)


def swapped(array: Array) -> Array:
    """With its last two axes exchanged."""
    return array.transpose(*range(array.ndim - 2), -1, -2) if isinstance(array, Buffer) else array.swapaxes(-1, -2)


def as_rows(array: Array, first: int, end: int) -> Array:
    """With three axes, of which the last stands for those from `first` to `end`. The second is the nearest other."""
    outer, length, inner = (
        math.prod(array.shape[part]) for part in (slice(first), slice(first, end), slice(end, None))
    )
    return reshaped(array, (1, outer, length)) if inner == 1 else swapped(reshaped(array, (outer, length, inner)))


def axis_of(axis: Any, ndim: int) -> int:
    try:
        number = operator.index(axis)
    except TypeError:
        raise ArgumentTypeError(f"an axis is an integer, not {axis!r:.100}.") from None
    if not -ndim <= number < ndim:
        raise _AxisError(number, ndim)
    return number % ndim


class _AxisError(np.exceptions.AxisError, ArgumentError):
    pass


def index_type(*arrays: Array) -> Any:
    """For a kernel's ids. They may count up to twice the items."""
    return al.i64 if max(math.prod(array.shape) for array in arrays) >= 2**30 else al.i32


def blocks(count: int, size: int) -> int:
    return -(-count // size)

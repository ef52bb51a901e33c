"""Checks and converts what users give as shapes, dtypes and host data."""

import importlib
import math
import numbers
import operator
import reprlib
from typing import Any

import numpy as np

from ..registry import ArgumentError, ArgumentTypeError, LimitError, RangeError
from .dtypes import DTYPES

Shape = tuple[int, ...]

_NAMES = (*DTYPES, "complex64", "complex128")
# One object for each dtype, so that a launcher can compare them by identity.
_DTYPES = {np.dtype(name): np.dtype(name) for name in _NAMES if name != "bfloat16"}


def as_dtype(dtype: Any) -> np.dtype:
    try:
        if type(dtype) is str and dtype == "bfloat16":
            importlib.import_module("ml_dtypes")  # Only now, as it can take a second.
        if dtype is not None:
            native = np.dtype(dtype).newbyteorder("=")
            if native not in _DTYPES and native.name == "bfloat16":
                _DTYPES[native] = np.dtype(native.type)
            return _DTYPES[native]
    except (TypeError, ValueError, KeyError, SyntaxError):
        pass
    raise ArgumentTypeError(f"a buffer cannot hold {dtype!r}. Use one of: {', '.join(_NAMES)}.")


def as_shape(shape: Any) -> Shape:
    try:
        several = isinstance(shape, tuple | list) or (isinstance(shape, np.ndarray) and shape.ndim)
        extents = tuple(map(operator.index, shape if several else (shape,)))
    except TypeError:
        raise ArgumentTypeError(f"a shape is an integer or a tuple of them, not {reprlib.repr(shape)}.") from None
    if min(extents, default=0) < 0:
        raise ArgumentError(f"the shape {extents} has a negative extent: each must be 0 or more.")
    if len(extents) > 64 or (0 in extents and math.prod(filter(None, extents)) >= 2**59):
        raise LimitError(f"NumPy could not hold the shape {reprlib.repr(extents)}: use fewer or smaller axes.")
    return extents


def as_layout(shape: Any, dtype: Any) -> tuple[Shape, np.dtype]:
    """A type of vectors, such as `al.vec3`, adds its axes, as it does in NumPy."""
    if isinstance(own := getattr(dtype, "dtype", None), np.dtype) and own.subdtype:
        return as_shape(as_shape(shape) + own.shape), as_dtype(own.base)
    return as_shape(shape), as_dtype(dtype)


def as_array(data: Any, dtype: np.dtype | None = None, *, asked: bool = False) -> np.ndarray:
    """`data` as a C-ordered array in native byte order, of `dtype` if given, with its values kept.

    Floats may be rounded if they are Python's, which have no dtype of their own, or if the user `asked` for `dtype`.
    """
    if isinstance(data, bytes):
        data = np.frombuffer(data, np.uint8)
    try:
        array = np.asarray(data)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ArgumentTypeError(f"cannot read this {type(data).__name__} as an array of numbers: {error}") from None
    if dtype is not None and dtype.kind in "iu" and not hasattr(data, "dtype") and _may_be_large_integers(array):
        items = np.array(data, object)
        if all(isinstance(item, numbers.Integral) for item in items.flat):
            try:
                return np.array([int(item) for item in items.flat], dtype).reshape(items.shape)
            except OverflowError:
                raise RangeError(f"one of these integers does not fit {dtype}: use another dtype.") from None
    if array.dtype.kind in "OSU" and not hasattr(data, "dtype"):
        raise ArgumentTypeError(
            f"cannot read {reprlib.repr(data)} as numbers: give an array, or a list of floats or 64-bit integers."
        )
    source = as_dtype(array.dtype)
    if dtype is None or dtype is source or (not array.size and not hasattr(data, "dtype")):
        return np.asarray(array, source if dtype is None else dtype, order="C")
    if source.name == "bfloat16":
        array, source = array.astype(np.float32), np.dtype(np.float32)
        if not (asked or dtype.kind in "fc" and dtype.itemsize >= 4):
            raise _loses("bfloat16", dtype)
    rounds = (dtype.kind in "fc" or dtype.name == "bfloat16") and (asked or not hasattr(data, "dtype"))
    by_value = source.kind not in "fc" or (asked and source.kind == "f")
    if dtype.name == "bfloat16":
        fits = by_value or (rounds and source.kind == "f")
    else:
        fits = by_value or np.can_cast(source, dtype, "same_kind" if rounds else "safe")
    if not fits:
        raise _loses(source.name, dtype)
    with np.errstate(all="ignore"):
        converted = (_rounded_to_odd(array) if dtype.name == "bfloat16" else array).astype(dtype, order="C")
        if rounds or not by_value:
            lost = np.isfinite(array) & ~np.isfinite(converted)
        else:
            real = np.real(converted)
            lost = (real.astype(source) != array) | ((real < 0) != (array < 0))
    if lost.any():
        raise RangeError(
            f"the value {array[lost][0]} does not fit {dtype}: use another dtype, or convert with .astype()."
        )
    return converted


def _loses(source: str, dtype: np.dtype) -> ArgumentTypeError:
    return ArgumentTypeError(
        f"{source} values would lose precision as {dtype}. If that is meant, convert with .astype('{dtype}') first."
    )


def _rounded_to_odd(array: np.ndarray) -> np.ndarray:
    """The float32 that rounds to the same bfloat16. Before 0.7, ml_dtypes rounds a wider number twice."""
    near = array.astype(np.float32)
    if array.itemsize < 4 or array.dtype == near.dtype:
        return near
    exact = array.astype(np.longdouble if array.dtype.kind in "iu" else np.float64)
    bits = near.view(np.uint32) - (np.abs(near) > np.abs(exact))
    return np.asarray(bits | (near != exact)).view(np.float32)


def _may_be_large_integers(array: np.ndarray) -> bool:
    """NumPy makes floats of a list such as [2**63 + 1, 1], which loses its low bits."""
    return array.dtype == object or (array.dtype == np.float64 and bool((np.abs(array) >= 2**53).any()))


def bytes_of(array: np.ndarray) -> memoryview:
    """The bytes of a C-ordered array, not copied."""
    return array.reshape(-1).view(np.uint8).data


def check_fits(source: Shape, target: Shape) -> None:
    """Values go from one shape to another only if no order is in doubt: the same axes, or one side flat."""
    if source == target:
        return
    if math.prod(source) != math.prod(target):
        raise ArgumentError(
            f"{math.prod(source):,} values, of shape {source}, do not match {math.prod(target):,}, of shape {target}. "
            "Nothing is broadcast: take a slice of the right size."
        )
    axes = [[extent for extent in shape if extent != 1] for shape in (source, target)]
    if axes[0] != axes[1] and min(map(len, axes)) > 1:
        raise ArgumentError(f"the shape {source} does not match {target}: transpose or reshape the values first.")

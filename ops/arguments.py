"""The types and the axes that operations take."""

import operator
from typing import Any

import ml_dtypes
import numpy as np

from .. import lang as al
from ..registry import ArgumentError, ArgumentTypeError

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
    """PyTorch's too, and in the host's byte order."""
    try:
        dtype = np.dtype(str(given)[6:] if type(given).__module__ == "torch" else given)
    except (TypeError, ValueError, SyntaxError):
        problem = f"{given!r:.100}, which is no dtype of NumPy's"
    else:
        if dtype in TYPES or (not dtype.isnative and (dtype := dtype.newbyteorder()) in TYPES):
            return dtype
        problem = f"{dtype!s:.100}: convert it first"
    raise ArgumentTypeError(f"ops takes {', '.join(map(str, TYPES))}, not {problem}.")


def is_float(dtype: np.dtype) -> bool:
    return dtype.kind in "fV"


def widened(dtype: np.dtype) -> np.dtype:
    """The type in which such items are added and compared."""
    return dtype if dtype.itemsize >= 4 else np.dtype("float32" if is_float(dtype) else "int32")


def total_for(item: np.dtype, result: np.dtype) -> np.dtype:
    """The type in which to add such items for such a result."""
    return widened(result if is_float(result) != is_float(item) or result.itemsize > 4 else item)


def as_axis(given: Any) -> int | None:
    try:
        return None if given is None else operator.index(given)
    except TypeError:
        raise ArgumentTypeError(f"an axis is an integer, not {given!r:.100}.") from None


def axis_among(axis: int | None, ndim: int) -> int:
    if axis is None:
        raise ArgumentTypeError("an axis in a tuple is an integer, not None: for all axes, give axis=None.")
    if not -ndim <= axis < ndim:
        raise _AxisError(f"axis {axis} is out of bounds for an array of {ndim} axes.")
    return axis % ndim


class _AxisError(np.exceptions.AxisError, ArgumentError):
    pass

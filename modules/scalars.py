"""Checks the arguments that go by value: numbers, and the vectors and structs that are made of them."""

import ctypes
import dataclasses
import math
import numbers
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..devices import Param
from ..devices.dtypes import DTYPES
from ..registry import ArgumentTypeError, RangeError


def as_number(where: str, dtype: str, value: Any) -> bool | int | float:
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0 and not hasattr(value, "mask"):
        value = value.item()
    is_float, least, most = DTYPES[dtype].is_float, DTYPES[dtype].least, DTYPES[dtype].most
    if not isinstance(value, numbers.Real if is_float else numbers.Integral):
        advice = " Convert it with int() or round()." if isinstance(value, numbers.Real) else ""
        got = repr(value) if isinstance(value, numbers.Real) else f"a {type(value).__name__}"
        if isinstance(value, np.ndarray) and value.ndim:
            got, advice = f"an array of shape {value.shape}", " Pass one item."
        raise ArgumentTypeError(f"{where} must be a scalar of {dtype}, not {got}.{advice}")
    number: Any = value if is_float else operator.index(value)  # type: ignore[arg-type]
    if least <= number <= most or (isinstance(number, float) and not math.isfinite(number)):
        return bool(number) if dtype == "bool" else float(number) if is_float else int(number)
    if is_float and abs(number) < 2 * most:  # A literal such as 3.4028235e38 lies past the greatest, but rounds to it.
        with np.errstate(over="ignore"):
            if abs(number) <= DTYPES["float64"].most and math.isfinite(rounded := float(np.dtype(dtype).type(number))):
                return rounded
    shown = number if abs(number) < 10**400 else "a number of over 400 digits"
    raise RangeError(f"{where} is {shown}, which does not fit {dtype} ({least} to {most}).")


def as_record(where: str, param: Param, value: Any) -> bytes:
    """The bytes of a vector or struct. Values go by name if they have the members' names, and else in order."""
    if isinstance(value, bytes | ctypes.Structure) and len(data := bytes(value)) == param.min_bytes:
        return data
    paths = [path for path, *_ in param.fields]
    total = sum(count for *_, count in param.fields)
    leaves = _leaves(value, total)
    if {path for path, _ in leaves} == set(paths):
        leaves.sort(key=lambda leaf: paths.index(leaf[0]))
    elif isinstance(value, Mapping):
        leaves = []
    if len(leaves) != total:
        members = ", ".join(path + f"[{count}]" * (count > 1) for path, _, _, count in param.fields)
        raise ArgumentTypeError(f"{where} takes {total} numbers ({members}): give a tuple or a NumPy record of them.")
    packed, given = bytearray(param.min_bytes), (leaf for _, leaf in leaves)
    for path, dtype, offset, count in param.fields:
        items = [as_number(f"{where}, member {path},", dtype, next(given)) for _ in range(count)]
        np.frombuffer(packed, dtype, count, offset)[:] = items
    return bytes(packed)


def _leaves(value: Any, wanted: int) -> list[tuple[str, Any]]:
    """Each number within `value`, after the names that lead to it. None at all, if there are far more than wanted."""
    leaves, stack = [], [("", value)]
    for _ in range(16 * wanted + 16):  # A list may hold itself.
        if not stack:
            return leaves
        path, value = stack.pop()
        if (named := _members(value)) is not None:
            stack += [(f"{path}.{name}".lstrip("."), member) for name, member in reversed(named)]
        elif isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim):
            stack += [(path, item) for item in value[: wanted + 1][::-1]]
        else:
            leaves.append((path, value))
    return []


def _members(value: Any) -> list[tuple[str, Any]] | None:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, np.void | np.ndarray) and value.dtype.names and not value.ndim:
        return [(name, value[name]) for name in value.dtype.names]
    if dataclasses.is_dataclass(value):
        return [(field.name, getattr(value, field.name, None)) for field in dataclasses.fields(value)]
    names = getattr(value, "_fields", None)
    return list(zip(names, value, strict=True)) if names and isinstance(value, tuple) else None

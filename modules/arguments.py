"""Checks a call's arguments against its parameters. Every message names the function and the argument."""

import math
import numbers
import operator
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import devices
from ..devices import Buffer, Device, FunctionInfo, Param, dlpack
from ..devices.dtypes import DTYPES
from ..registry import ArgumentError, ArgumentTypeError, Error, LimitError, RangeError

MISSING: Any = object()


def arrange(
    info: FunctionInfo, shown: Sequence[Param], given: Sequence[Any], packed: Sequence[Any], named: dict[str, Any]
) -> list[Any]:
    """One value for each visible parameter, from those given by position and by name."""
    values = list(given)
    names = [param.name for param in shown]
    for name, value in named.items():
        if name not in names or values[names.index(name)] is not MISSING:
            problem = f"got {name!r} twice" if name in names else f"has no parameter {name!r}"
            raise ArgumentTypeError(f"{info.name}({', '.join(names)}) {problem}.")
        values[names.index(name)] = value
    missing = [name for name, value in zip(names, values, strict=True) if value is MISSING]
    if missing or len(packed) not in (0, len(info.launch_tags)):
        tags = f", then optionally one value for each of {', '.join(info.launch_tags)}" if info.launch_tags else ""
        raise ArgumentTypeError(
            f"{info.name} takes {len(names)} arguments ({', '.join(names)}){tags}, "
            f"but got {len(names) - len(missing) + len(packed)}{': missing ' if missing else ''}{', '.join(missing)}."
        )
    return values


def device_of(info: FunctionInfo, shown: Sequence[Param], values: Sequence[Any], device: Any) -> Device | None:
    """The device that the call names, by `device=` or by its buffers and tensors."""
    if isinstance(device, str):
        return devices.get(device)
    if device is not None:
        if not isinstance(device, Device):
            raise ArgumentTypeError(f"{info.name}: device= takes a device or its name, not {reprlib.repr(device)}.")
        return device
    candidates = [value for param, value in zip(shown, values, strict=True) if param.kind != "scalar"]
    for value in candidates:
        if isinstance(value, Buffer):
            return value.device
    for place in map(dlpack.place_of, candidates):
        if place and place[0] == dlpack.CUDA:
            return devices.get(f"cuda:{max(place[1], 0)}")
    return None


def checked(info: FunctionInfo, param: Param, value: Any, device: Device | None) -> Any:
    """A `Buffer` or a Python number for `param`."""
    if param.kind == "scalar" or (param.kind == "either" and isinstance(value, numbers.Number)):
        return scalar(info, param, value)
    where = _where(info, param)
    if not isinstance(value, Buffer):
        value = _borrowed(where, param, value, device)
    value._live(where)
    if value.device is not device:
        raise ArgumentError(
            f"{where} is on another device, {value.device}, than the call, {device}. Copy it with buffer.to(device)."
        )
    if param.kind == "buffer" and param.dtype and value.dtype != param.dtype:
        raise ArgumentTypeError(
            f"{where} must be a buffer of {param.dtype}, not of {value.dtype}. "
            f"Upload it with dtype='{param.dtype}', or take its bits with .view('{param.dtype}')."
        )
    if param.ndim not in (None, value.ndim):
        raise ArgumentTypeError(f"{where} must have {param.ndim} axes, not the shape {value.shape}. Use .reshape().")
    if value.nbytes < param.min_bytes:
        raise ArgumentError(f"{where} has {value.nbytes:,} bytes, and the code needs {param.min_bytes:,} or more.")
    if param.ndim is not None and max((value.size, *value.shape)) >= 2**31:
        raise LimitError(f"{where} has the shape {value.shape}, too large for i32 indices. Pass it in slices.")
    return value


def scalar(info: FunctionInfo, param: Param, value: Any) -> bool | int | float:
    dtype = param.dtype or ""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    is_float, least, most = DTYPES[dtype].is_float, DTYPES[dtype].least, DTYPES[dtype].most
    if not isinstance(value, numbers.Real if is_float else numbers.Integral):
        advice = " Convert it with int() or round()." if isinstance(value, numbers.Real) else ""
        got = repr(value) if isinstance(value, numbers.Real) else f"a {type(value).__name__}"
        raise ArgumentTypeError(f"{_where(info, param)} must be a scalar of {dtype}, not {got}.{advice}")
    number: Any = value if is_float else operator.index(value)  # type: ignore[arg-type]
    if least <= number <= most or (isinstance(number, float) and not math.isfinite(number)):
        return bool(number) if dtype == "bool" else float(number) if is_float else int(number)
    if is_float and abs(number) < 2 * most:  # A literal such as 3.4028235e38 lies past the greatest, but rounds to it.
        with np.errstate(over="ignore"):
            if abs(number) <= DTYPES["float64"].most and math.isfinite(rounded := float(np.dtype(dtype).type(number))):
                return rounded
    shown = number if abs(number) < 10**400 else "a number of over 400 digits"
    raise RangeError(f"{_where(info, param)} is {shown}, which does not fit {dtype} ({least} to {most}).")


def _borrowed(where: str, param: Param, value: Any, device: Device | None) -> Buffer:
    place = dlpack.place_of(value)
    if device and place and place[0] != dlpack.CPU:
        try:
            return device.from_dlpack(value, copy=False)
        except Error as error:
            raise type(error)(f"{where}: {error}") from None
    wanted = "an integer or a buffer" if param.kind == "either" else "a buffer"
    on_host = place or isinstance(value, list | tuple | range | bytes | memoryview)
    advice = " Copy it to the device first, with dev.upload(array)." if on_host else ""
    raise ArgumentTypeError(f"{where} must be {wanted}, not a {type(value).__name__}.{advice}")


def _where(info: FunctionInfo, param: Param) -> str:
    return f"{info.name}: argument {param.name!r}"

"""Checks a call's arguments against its parameters. Every message names the function and the argument."""

import itertools
import numbers
import operator
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from .. import devices
from ..devices import Buffer, Device, FunctionInfo, Param, exchange, libraries
from ..devices.convert import as_dtype
from ..devices.dlpack import HOST, Place
from ..devices.dtypes import DTYPES
from ..registry import ArgumentError, ArgumentTypeError, Error
from .scalars import as_number, as_record

MISSING: Any = object()
_NO_ARRAYS = (Buffer, int, float, np.generic, list, tuple, type(None))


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
    if unset := [param.name for param in shown if param.override and param.name in missing]:
        raise ArgumentTypeError(f"{info.name}: the override {unset[0]!r} has no default. Give it, as {unset[0]}=value.")
    names = [param.name for param in shown if not param.override]
    if missing or len(packed) not in (0, len(info.launch_tags)):
        tags = f", then optionally one value for each of {', '.join(info.launch_tags)}" if info.launch_tags else ""
        raise ArgumentTypeError(
            f"{info.name} takes {len(names)} arguments ({', '.join(names)}){tags}, "
            f"but got {len(names) - len(missing) + len(packed)}{': missing ' if missing else ''}{', '.join(missing)}."
        )
    return values


def sorted_out(info: FunctionInfo, shown: Sequence[Param], given: Sequence[Any]) -> tuple[list[Any], dict[int, Place]]:
    """The values, with NumPy's arrays for the host's that are scalars; and where each other library's array is."""
    values, places = list(given), {}
    for k, (param, value) in enumerate(zip(shown, given, strict=True)):
        if isinstance(value, _NO_ARRAYS) or param.fields:
            continue
        with naming(info, param):
            place = libraries.place_of(value)
            if place == HOST and param.kind == "scalar":
                values[k] = libraries.describe(value, HOST).array()
            elif place:
                places[k] = place
    return values, places


def type_of(info: FunctionInfo, param: Param, value: Any) -> tuple[str, int]:
    """The name of an array's dtype, and its count of axes."""
    if isinstance(value, Buffer | np.generic):
        return value.dtype.name, value.ndim
    with naming(info, param):
        if (place := libraries.place_of(value)) is None:
            advice = " Make an array of it, with np.array()." if isinstance(value, list | tuple | range) else ""
            raise ArgumentTypeError(f"it must be a number or an array, not a {type(value).__name__}.{advice}")
        array = libraries.describe(value, place)
    return array.dtype.name, len(array.shape)


def device_of(
    info: FunctionInfo, shown: Sequence[Param], values: Sequence[Any], places: Mapping[int, Place], device: Any
) -> Device | None:
    """The device that the call names: by `device=`, or by its buffers and its arrays on GPUs."""
    if isinstance(device, str):
        return devices.get(device)
    if device is not None:
        if not isinstance(device, Device):
            raise ArgumentTypeError(f"{info.name}: device= takes a device or its name, not {reprlib.repr(device)}.")
        return device
    device = next((value.device for value in values if isinstance(value, Buffer)), None)
    for k, place in places.items():
        if device is None and place != HOST:
            with naming(info, shown[k]):
                device = exchange.home_of(place)
    hosts = [k for k, place in places.items() if place == HOST]
    if device and hosts and "host_view" not in device.attrs.features:
        raise ArgumentTypeError(
            f"{where(info, shown[hosts[0]])} is a {type(values[hosts[0]]).__name__} on the host, and the call is on "
            f"{device._queue.label}. Copy it to the device first, with dev.upload(array); or to copy it in and back at "
            "each call, give device=."
        )
    return device


def checked(info: FunctionInfo, param: Param, value: Any, device: Device | None) -> Any:
    """A `Buffer` or a Python number for `param`."""
    if param.optional and value is None:
        return None
    if not isinstance(value, Buffer):
        if param.kind == "scalar" or (param.kind == "either" and isinstance(value, numbers.Number)):
            return scalar(info, param, value)
        wanted = "an integer or a buffer" if param.kind == "either" else "a buffer or an array"
        advice = " Make one, with np.array() or dev.upload()." if isinstance(value, list | tuple | range) else ""
        raise ArgumentTypeError(f"{where(info, param)} must be {wanted}, not a {type(value).__name__}.{advice}")
    _check_buffer(where(info, param), param, value, device)
    return value


def _check_buffer(where: str, param: Param, value: Buffer, device: Device | None) -> None:
    value._live(where)
    if param.writable and param.kind != "scalar":
        value._writable(f"{where}, which the code writes or does not declare constant,")
    if value.device is not device:
        raise ArgumentError(
            f"{where} is on another device, {value.device}, than the call, {device}. Copy it with buffer.to(device)."
        )
    if param.kind == "scalar":
        return _check_held(where, param, value)
    if param.kind == "buffer" and param.dtype and value.dtype is not as_dtype(param.dtype):
        raise ArgumentTypeError(
            f"{where} must be a buffer of {param.dtype}, not of {value.dtype}. Make or upload it with "
            f"dtype='{param.dtype}'{'' if param.writable else ', or convert it, as by .astype()'}."
        )
    if param.item and (value.ndim != param.ndim or value.shape[-len(param.item) :] != param.item):
        shape = ", ".join([*"nmlkj"[: (param.ndim or 0) - len(param.item)], *map(str, param.item)])
        raise ArgumentTypeError(f"{where} must have the shape ({shape}), not {value.shape}. Use .reshape().")
    if param.ndim not in (None, value.ndim):
        raise ArgumentTypeError(f"{where} must have {param.ndim} axes, not the shape {value.shape}. Use .reshape().")
    if value.nbytes < param.min_bytes:
        raise ArgumentError(f"{where} has {value.nbytes:,} bytes, and the code needs {param.min_bytes:,} or more.")
    if param.stride and lacks_padding(value, *param.stride):
        (data, stride), itemsize = param.stride, value.dtype.itemsize
        raise ArgumentError(
            f"{where}, of shape {value.shape}, holds items of {data} bytes side by side, but the code's array has a "
            f"stride of {stride} bytes. Pad each item to {stride // itemsize} values, as WGSL lays it out, or declare "
            "an array of scalars."
        )


def _check_held(where: str, param: Param, value: Buffer) -> None:
    """A scalar that is read when the kernel runs. It is converted there, where no one can say that it does not fit."""
    dtype, wanted = DTYPES.get(value.dtype.name), DTYPES[str(param.dtype)]
    if value.ndim or param.fields:
        raise ArgumentTypeError(f"{where} must be a scalar of {param.dtype}, not an array of shape {value.shape}.")
    fits = dtype and dtype.value and (wanted.is_float or wanted.least <= dtype.least and dtype.most <= wanted.most)
    if not dtype or not fits or (dtype.is_float and not wanted.is_float):
        raise ArgumentTypeError(f"{where} must be a scalar of {param.dtype}, not of {value.dtype}. Convert it first.")


def lacks_padding(buffer: Buffer, data: int, stride: int) -> bool:
    """Whether the buffer's shape or size shows that its items lie `data` bytes apart, and not `stride`."""
    rows = list(itertools.accumulate(buffer.shape[:0:-1], operator.mul, initial=buffer.dtype.itemsize))[1:]
    if buffer.nbytes <= data or stride in rows:
        return False
    return data in rows or (buffer.nbytes % stride > 0 and buffer.nbytes % data == 0)


def scalar(info: FunctionInfo, param: Param, value: Any) -> bool | int | float | bytes:
    at = where(info, param)
    return as_record(at, param, value) if param.fields else as_number(at, param.dtype or "", value)


def where(info: FunctionInfo, param: Param) -> str:
    return f"{info.name}: argument {param.name!r}"


@contextmanager
def naming(info: FunctionInfo, param: Param) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise type(error)(f"{where(info, param)}: {error}") from None

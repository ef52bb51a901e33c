"""Checks a call's arguments against its parameters. Every message names the function and the argument."""

import itertools
import numbers
import operator
import reprlib
from collections.abc import Sequence
from typing import Any

from .. import devices
from ..devices import Buffer, Device, FunctionInfo, Param, dlpack
from ..registry import ArgumentError, ArgumentTypeError, Error, LimitError
from .scalars import as_number, as_record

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
    if param.optional and value is None:
        return None
    if param.kind == "scalar" or (param.kind == "either" and isinstance(value, numbers.Number)):
        return scalar(info, param, value)
    where = _where(info, param)
    if not isinstance(value, Buffer):
        value = _borrowed(where, param, value, device)
    value._live(where)
    if param.writable:
        value._writable(f"{where}, which the code writes or does not declare constant,")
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
    if param.stride and lacks_padding(value, *param.stride):
        (data, stride), itemsize = param.stride, value.dtype.itemsize
        raise ArgumentError(
            f"{where}, of shape {value.shape}, holds items of {data} bytes side by side, but the code's array has a "
            f"stride of {stride} bytes. Pad each item to {stride // itemsize} values, as WGSL lays it out, or declare "
            "an array of scalars."
        )
    if param.ndim is not None and max((value.size, *value.shape)) >= 2**31:
        raise LimitError(f"{where} has the shape {value.shape}, too large for i32 indices. Pass it in slices.")
    return value


def lacks_padding(buffer: Buffer, data: int, stride: int) -> bool:
    """Whether the buffer's shape or size shows that its items lie `data` bytes apart, and not `stride`."""
    rows = list(itertools.accumulate(buffer.shape[:0:-1], operator.mul, initial=buffer.dtype.itemsize))[1:]
    if buffer.nbytes <= data or stride in rows:
        return False
    return data in rows or (buffer.nbytes % stride > 0 and buffer.nbytes % data == 0)


def scalar(info: FunctionInfo, param: Param, value: Any) -> bool | int | float | bytes:
    where = _where(info, param)
    return as_record(where, param, value) if param.fields else as_number(where, param.dtype or "", value)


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

"""Where an operation runs, and how its arguments get there and its result gets back."""

# ruff: noqa: ANN001

import functools
import math
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import devices
from .. import lang as al
from .._plumbing.autograd import check_untraced
from .._plumbing.libraries import STREAMED, library_of
from .._plumbing.streams import stream_of
from ..devices import Attrs, Buffer, Device
from ..registry import ArgumentError, ArgumentTypeError, DeviceUnavailable, Error, NotFound, StateError
from . import tuning
from .arguments import as_dtype
from .plans import Layout, Plan, index_type

_MOST_AXES = 6
_ON_CUDA = (2, 13)  # DLPack's device types. The second is managed memory.


def call(planner: Callable[..., None], given: tuple[Any, ...], options: tuple[Any, ...], out: Any, device: Any) -> Any:
    """`planner` takes a Plan, an Operand for each array that is `given`, and the `options`."""
    if out is not None and not isinstance(out, Buffer):
        _check_out(out)
    homes = [_home(each) for each in (given if out is None else (*given, out))]
    device, waits = _chosen(device, homes), not all(homes)
    inputs = [_on(device, each, home) for each, home in zip(given, homes, strict=False)]
    target = None if out is None else _shared(device, out, homes[-1])
    if waits:
        _check_can_wait(device)
    overlaps = target is not None and any(_may_overlap(target, each) for each in inputs)
    wanted = None if target is None else _layout(target)
    if out is not None and target is None:
        wanted = Layout.dense(tuple(out.shape), as_dtype(out.dtype))
    layouts = tuple(map(_layout, inputs))
    plan = _planned(planner, device.attrs, tuning.style_of(device.attrs), layouts, wanted, overlaps, options)
    if makes_numpy := out is None and not any(homes):
        out = np.empty(plan.shape, plan.dtype)
        target = _shared(device, out, None)
    elif overlaps or not plan.takes_out:
        target = None
    result = device.empty(plan.shape, plan.dtype) if target is None else target
    with stream_of(device, [*inputs, out] if homes[-1] else inputs):
        plan.run(device, result, inputs)
        if out is not None and target is None:
            _write(result, out)
    if waits:
        device.sync()
    if out is None:
        return result
    return out[()] if makes_numpy and not plan.shape else out


@functools.lru_cache(1024)
def _planned(
    planner: Callable[..., None],
    attrs: Attrs,
    style: tuning.Style,
    inputs: tuple[Layout, ...],
    out: Layout | None,
    overlaps: bool,
    options: tuple[Any, ...],
) -> Plan:
    if out:
        _check_distinct(out.shape, out.strides)
        out = Layout.dense(out.shape, out.dtype) if overlaps else out
    plan = Plan(attrs, style, inputs, out)
    planner(plan, *plan.inputs, *options)
    return plan


def _check_can_wait(device: Device) -> None:
    """Before any step is left in a graph that is being captured."""
    try:
        device.sync()
    except StateError as error:
        raise StateError(
            f"{error} Or pass only Buffers, from dev.upload(array): a call on those does not wait."
        ) from None


def _check_out(out: Any) -> None:
    if not (hasattr(out, "shape") and hasattr(out, "dtype")) or isinstance(out, np.generic):
        raise ArgumentTypeError(f"out is an array or a Buffer, not {out!r:.100}.")
    if isinstance(out, np.ndarray):
        _check_unmasked(out)
        if not out.flags.writeable:
            raise ArgumentError("out is read-only: pass a writable array, or take the result.")
        _check_distinct(out.shape, out.strides)
    elif library_of(out) == "torch" and out.is_cpu and out.layout is sys.modules["torch"].strided:
        _check_distinct(out.shape, out.stride())


def _check_unmasked(array: Any) -> None:
    if isinstance(array, np.ma.MaskedArray):
        raise ArgumentTypeError("a device cannot see a mask: pass the array's .filled().")


def _check_distinct(shape: tuple[int, ...], strides: tuple[int, ...]) -> None:
    if all(shape) and any(extent > 1 and not stride for extent, stride in zip(shape, strides, strict=True)):
        raise ArgumentError("out is broadcast, so its items share memory: pass a copy, or take the result.")


def _chosen(device: Any, homes: list[Device | None]) -> Device:
    if device is not None:
        if not isinstance(device, Device | str):
            raise ArgumentTypeError(f"device is a Device or its name, not {device!r:.100}.")
        return devices.get(device) if isinstance(device, str) else device
    home = next(filter(None, homes), None)
    if home and not all(homes) and "host_view" not in home.attrs.features:
        raise ArgumentTypeError(
            f"one array is on the host, and another on {home.name}. Copy it there once, with dev.upload(array), or "
            "name the device, with device=."
        )
    return home or _for_host_arrays()


def _on(device: Device, array: Any, home: Device | None) -> Any:
    if isinstance(array, Buffer) and home is not device:
        raise ArgumentError(f"a buffer is on {array.device}, but the call is on another, {device}: move it with to().")
    if isinstance(array, Buffer) or (home and library_of(array) in STREAMED):
        return array
    _check_unmasked(array)
    if library_of(array) == "torch":
        check_untraced(array)
        return device.from_dlpack(array.detach())
    if home or (hasattr(array, "__dlpack__") and not hasattr(array, "__array_interface__")):
        return device.from_dlpack(array)
    if hasattr(array, "__array__") or hasattr(array, "__array_interface__"):
        array = np.asarray(array)
        return device.from_dlpack(array.astype(as_dtype(array.dtype), copy=False))
    if hasattr(array, "toarray"):
        raise ArgumentTypeError(f"this {type(array).__name__} is sparse: pass its .toarray().")
    return device.upload(array)


def _shared(device: Device, out: Any, home: Device | None) -> Any:
    """`out` as an array that kernels can work in, if it can be had as one."""
    if isinstance(out, Buffer) or (home and library_of(out) in STREAMED):
        return _on(device, out, home)
    try:
        return device.from_dlpack(out, copy=False) if isinstance(out, np.ndarray) else None
    except Error:
        return None


def _layout(array: Any) -> Layout:
    strides = array.strides if hasattr(array, "strides") else tuple(step * array.itemsize for step in array.stride())
    return Layout(tuple(array.shape), strides, as_dtype(array.dtype))


def _may_overlap(a: Any, b: Any) -> bool:
    if isinstance(a, Buffer) and isinstance(b, Buffer):
        return a.overlaps(b)
    (a_low, a_end), (b_low, b_end) = _span(a), _span(b)
    return a_low < b_end and b_low < a_end


def _span(array: Any) -> tuple[int, int]:
    """Of an array on CUDA."""
    shape, strides, dtype = _layout(array)
    first = array.data_ptr() if hasattr(array, "data_ptr") else array.__cuda_array_interface__["data"][0]
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    return first + sum(min(each, 0) for each in reaches), first + sum(max(each, 0) for each in reaches) + dtype.itemsize


def _write(result: Buffer, out: Any) -> None:
    if isinstance(out, Buffer):
        out.write(result)
    elif isinstance(out, np.ndarray):
        result.read(out)
    elif result.ndim > _MOST_AXES:
        raise ArgumentError(f"this out has over {_MOST_AXES} axes: pass a contiguous Buffer.")
    else:  # A kernel knows each library's rules for being written to.
        source, target = (result, out) if result.ndim else (result[None], out[None])
        _copier(index_type(result))(source, target, threads=result.size, device=result.device)


@functools.cache
def _copier(index: Any) -> al.Kernel:
    @al.kernel(checked=False, index=index)
    def copy(source, target) -> None:
        at = unravelled(al.global_id(), target.shape)
        target[at] = source[at]

    return copy


@al.func
def unravelled(number, shape):  # noqa: ANN201
    """The indices of the item that has that number, in C order."""
    return tuple(number // math.prod(shape[axis + 1 :]) % shape[axis] for axis in range(len(shape)))


def _home(array: Any) -> Device | None:
    """None for the host."""
    if isinstance(array, Buffer):
        return array.device
    if hasattr(array, "__dlpack_device__"):
        try:
            kind, index = array.__dlpack_device__()
        except (BufferError, RuntimeError, TypeError, ValueError):  # The device says why, when it is given the array.
            return None
        return devices.get(f"cuda:{index}" if index else "cuda") if kind in _ON_CUDA else None
    return devices.get("cuda") if hasattr(array, "__cuda_array_interface__") else None


def _for_host_arrays() -> Device:
    if os.environ.get("ANYDEVICE_DEVICE"):
        return devices.get()
    try:
        return devices.get("cpu")
    except (DeviceUnavailable, NotFound):
        return devices.get("wasm")

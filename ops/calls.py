"""Where an operation runs, and how its arguments get there and its result gets back."""

# ruff: noqa: ANN001

import functools
import math
import os
import sys
from typing import Any

import numpy as np

from .. import devices
from .. import lang as al
from ..devices import Buffer, Device
from ..registry import ArgumentError, ArgumentTypeError, DeviceUnavailable, Error, NotFound
from .arrays import Array, Shape, as_dtype, index_type, is_contiguous, may_overlap

_DLPACK_CUDA = (2, 13)  # The second is managed memory.
_MOST_AXES = 6


class Call:
    """`inputs` are its arguments as arrays on `device`. Its launches belong in a `with` block."""

    def __init__(self, name: str, device: Device | str | None, out: Any, *given: Any) -> None:
        self._name, self._out, self._gives_scalar = name, out, False
        homes = [_home(each) for each in (*given, *[out] * (out is not None))]
        self._is_on_host, home = not any(homes), next(filter(None, homes), None)
        if not isinstance(device, Device | str | None):
            raise ArgumentTypeError(f"{name}: device is a Device or its name, not {device!r:.100}.")
        if device is None and home and not all(homes) and "host_view" not in home.attrs.features:
            raise ArgumentTypeError(
                f"{name}: one array is on the host, and another on {home.name}. Copy it there once, with "
                "dev.upload(array), or name the device, with device=."
            )
        self.device = devices.get(device) if isinstance(device, str) else device or home or _for_host_arrays()
        self.inputs = [self._here(each, home) for each, home in zip(given, homes, strict=False)]
        self.dtypes = [as_dtype(each.dtype) for each in self.inputs]
        self._waits = not all(homes)
        self._target = None if out is None else self._shared(out, homes[-1])
        theirs = _side_stream([*self.inputs, self._target])
        self._stream = theirs and self.device.stream(theirs)

    def __enter__(self) -> "Call":
        if self._stream:  # A launch on scratch buffers alone would not find the library's stream, or its graph.
            self._stream.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        if self._stream:
            self._stream.__exit__()

    def _here(self, array: Any, home: Device | None) -> Array:
        if isinstance(array, Buffer) or (home and _library(type(array))):
            return array
        if isinstance(array, np.ma.MaskedArray):
            raise ArgumentTypeError(f"{self._name}: a device cannot see a mask: pass the array's .filled().")
        if home or (hasattr(array, "__dlpack__") and not hasattr(array, "__array_interface__")):
            return self.device.from_dlpack(array.detach() if hasattr(array, "detach") else array)
        array = np.asarray(array)
        return self.device.from_dlpack(array.astype(as_dtype(array.dtype.newbyteorder("=")), copy=False))

    def _shared(self, out: Any, home: Device | None) -> Array | None:
        """`out` as an array that kernels can work in, if it can be had as one."""
        if not (hasattr(out, "shape") and hasattr(out, "dtype")) or isinstance(out, np.generic):
            raise ArgumentTypeError(f"{self._name}: out is an array or a Buffer, not {out!r:.100}.")
        if isinstance(out, Buffer) or (home and _library(type(out))):
            return out
        try:
            return self.device.from_dlpack(out, copy=False) if type(out) is np.ndarray and out.flags.writeable else None
        except Error:
            return None

    @property
    def out_dtype(self) -> np.dtype | None:
        return None if self._out is None else as_dtype(self._out.dtype)

    def result(self, shape: Shape, dtype: np.dtype, strided: bool = False) -> Array:
        """The array to work in. It overlaps no input, and is contiguous unless it may be `strided`."""
        if self._out is None and self._is_on_host:
            self._out, self._gives_scalar = np.empty(shape, dtype), not shape
            self._target = self._shared(self._out, None)
        if self._out is not None and tuple(self._out.shape) != shape:
            raise ArgumentError(
                f"{self._name}: out must have the result's shape, {shape}, not {tuple(self._out.shape)}."
            )
        if self._out is not None and self.out_dtype != dtype:
            raise ArgumentTypeError(f"{self._name}: out must be of {dtype}, as the result is, not of {self.out_dtype}.")
        target = self._target
        fits = target is not None and (strided or is_contiguous(target))
        is_direct = fits and not any(may_overlap(target, each) for each in self.inputs)
        self._result: Array = target if is_direct else self.device.empty(shape, dtype)
        return self._result

    def finish(self) -> Any:
        """What the caller gets."""
        out, result = self._out, self._result
        if out is not None and result is not self._target:
            if isinstance(out, Buffer):
                out.write(result)
            elif type(out) is np.ndarray and out.flags.writeable:
                out[...] = result.read() if not is_contiguous(out) or not out.dtype.isnative else result.read(out)
            elif result.ndim > _MOST_AXES:
                raise ArgumentError(f"{self._name}: this out has over {_MOST_AXES} axes: pass a contiguous Buffer.")
            else:  # A kernel knows each library's rules for being written to.
                source, target = (result, out) if result.ndim else (result[None], out[None])
                _copier(index_type(result))(source, target, threads=result.size, device=self.device)
        if self._waits:
            self.device.sync()
        return result if out is None else out[()] if self._gives_scalar else out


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


@functools.lru_cache(64)
def _library(kind: type) -> str | None:
    """One that has a current stream. Its arrays go to the kernels as they are."""
    return next((name for each in kind.__mro__ if (name := each.__module__.split(".")[0]) in ("torch", "cupy")), None)


def _side_stream(arrays: list[Array]) -> Any:
    for array in arrays:
        if (library := _library(type(array))) == "torch":
            stream = sys.modules[library].cuda.current_stream(array.device)
            return stream if stream.cuda_stream else None
        if library:
            stream = sys.modules[library].cuda.get_current_stream(array.device.id)
            return stream if stream.ptr else None
    return None


def _home(array: Any) -> Device | None:
    """None for the host."""
    if isinstance(array, Buffer):
        return array.device
    if hasattr(array, "__dlpack_device__"):
        kind, index = array.__dlpack_device__()
        return devices.get(f"cuda:{index}" if index else "cuda") if kind in _DLPACK_CUDA else None
    return devices.get("cuda") if hasattr(array, "__cuda_array_interface__") else None


def _for_host_arrays() -> Device:
    if os.environ.get("ANYDEVICE_DEVICE"):
        return devices.get()
    try:
        return devices.get("cpu")
    except (DeviceUnavailable, NotFound):
        return devices.get("wasm")

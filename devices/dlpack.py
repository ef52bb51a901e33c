"""DLPack and `__cuda_array_interface__`, both ways.

NumPy makes and consumes the capsules, over arrays whose address may be a GPU's and is never followed; only the device
field is ours. Their deleters are thus C code, which unlike a ctypes callback is safe at exit and in any thread.
"""

import ctypes
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..registry import ArgumentTypeError, NotSupported
from .api import DeviceAPI
from .convert import Shape, as_dtype, as_shape

if TYPE_CHECKING:
    from .buffer import Buffer

CPU, CUDA, CUDA_HOST = 1, 2, 3
_DEVICE_FIELD = {b"dltensor": 8, b"dltensor_versioned": 40}  # Its byte offset in each kind of capsule.
_FLAGS_TO_DEVICE = 16  # In a versioned one.

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class CannotShare(NotSupported, BufferError):
    """The protocol asks for a BufferError."""


class Foreign(NamedTuple):
    """Another library's contiguous tensor."""

    address: int
    shape: Shape
    dtype: np.dtype
    owner: object
    read_only: bool


class _Holder:
    """Shows NumPy an address or a capsule, and keeps its owner alive."""

    def __init__(self, keep: Any, interface: dict[str, Any] | None = None) -> None:
        self.keep = keep
        if interface:
            self.__array_interface__ = interface

    def __dlpack__(self, **_: Any) -> Any:
        return self.keep


def array_at(address: int, buffer: "Buffer", keep: object) -> np.ndarray:
    return np.asarray(_Holder(keep, _interface(address, buffer)))


def _interface(address: int, buffer: "Buffer") -> dict[str, Any]:
    data = (address, buffer._block.read_only)
    return {"version": 3, "data": data, "shape": buffer.shape, "typestr": buffer.dtype.str, "strides": None}


def device_of(api: DeviceAPI) -> tuple[int, int]:
    if "dlpack" not in api.attrs.features:
        raise CannotShare(f"{api.attrs.name} cannot share memory by DLPack: use read() and upload().")
    return api.dlpack_device()


def place_of(tensor: Any) -> tuple[int, int] | None:
    """DLPack's device type and id for another library's tensor; the id is -1 where it does not tell."""
    if hasattr(tensor, "__dlpack_device__"):
        kind, index = map(int, tensor.__dlpack_device__())
        return (CPU, 0) if kind == CUDA_HOST else (kind, index)
    return (CUDA, -1) if hasattr(tensor, "__cuda_array_interface__") else None


def export(buffer: "Buffer", stream: Any, max_version: Any, dl_device: Any, copy: bool | None) -> Any:
    queue = buffer._live()
    queue.stream_to_wait_on("share a buffer")
    api = queue.api
    wanted = None if dl_device is None else tuple(dl_device)
    if wanted == (CPU, 0) and "host_view" not in api.attrs.features and copy is not False:
        return buffer.read().__dlpack__(max_version=max_version)
    place = device_of(api)
    if wanted not in (None, place):
        raise CannotShare(f"this buffer is on DLPack device {place}, not {wanted}: copy it with buffer.to(device).")
    if copy:
        buffer = buffer.to(buffer.device)
    if "host_view" in api.attrs.features:
        return buffer.numpy().__dlpack__(max_version=max_version)
    _check_aligned(buffer)
    ours = api.dlpack_stream(None)  # The default stream comes after the work of all our others.
    if ours is None:
        api.stream_sync(None)
    elif stream not in (None, -1, ours):
        if type(stream) is not int or stream <= 0:
            raise CannotShare(f"stream must be None, -1 or a stream's number (1 is the default), not {stream!r}.")
        api.order_streams(ours, stream)
    capsule = array_at(buffer.native, buffer, buffer._pin()).__dlpack__(max_version=max_version)
    _device_field(capsule)[:] = place
    return capsule


def cuda_interface(buffer: "Buffer") -> dict[str, Any]:
    api = buffer.device._queue.api
    if "dlpack" not in api.attrs.features or api.dlpack_device()[0] != CUDA:
        raise AttributeError("only a buffer on a CUDA device has __cuda_array_interface__")
    buffer._live()
    _check_aligned(buffer)
    return _interface(buffer.native if buffer.nbytes else 0, buffer) | {"stream": api.dlpack_stream(None)}


def borrow(tensor: Any, api: DeviceAPI, stream: Any) -> Foreign:
    """Take a tensor of the backend's device type, ready for use on `stream`."""
    ours = api.dlpack_stream(stream)
    if hasattr(tensor, "__dlpack__"):
        with _on_its_device(tensor):
            owner, read_only = _consume(tensor, ours)
        interface = owner.keep.__array_interface__
    else:
        owner, interface = tensor, tensor.__cuda_array_interface__
        read_only = bool(interface["data"][1])
        if ours is not None and interface.get("stream") not in (None, ours):
            api.order_streams(interface["stream"], ours)
    shape, dtype = as_shape(interface["shape"]), as_dtype(interface["typestr"])
    step, contiguous = dtype.itemsize, np.dtype(interface["typestr"]).isnative and not interface.get("mask")
    for extent, stride in zip(shape[::-1], (interface.get("strides") or ())[::-1], strict=False):
        contiguous, step = contiguous and (extent == 1 or stride == step), step * extent
    if not contiguous and 0 not in shape:
        raise _NotContiguous("this tensor is not contiguous in C order: pass tensor.contiguous(), or a copy.")
    return Foreign(interface["data"][0], shape, dtype, owner, read_only)


def _on_its_device(tensor: Any) -> AbstractContextManager[Any]:
    """PyTorch shares only the current GPU's tensors, and CuPy would wait for the current GPU's stream."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if isinstance(tensor, getattr(torch, "Tensor", ())) and torch and tensor.is_cuda:
        return torch.cuda.device(tensor.device)
    return tensor.device if isinstance(tensor, getattr(cupy, "ndarray", ())) else nullcontext()


class _NotContiguous(CannotShare, ValueError):
    pass


def _consume(tensor: Any, stream: int | None) -> tuple[_Holder, bool]:
    """The tensor, and whether it is read-only. NumPy cannot say, as it takes that of any capsule without flags."""
    try:
        try:
            capsule = tensor.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # A producer from before DLPack 1.0.
            capsule = tensor.__dlpack__(stream=stream)
    except (BufferError, RuntimeError) as error:
        raise CannotShare(f"this {type(tensor).__name__} will not share its memory: {error}") from None
    field = _device_field(capsule)
    flags = ctypes.addressof(field) - _FLAGS_TO_DEVICE
    read_only = _capsule_name(capsule) == b"dltensor_versioned" and bool(ctypes.c_uint64.from_address(flags).value & 1)
    place, field[:] = field[:], (CPU, 0)
    try:
        held = _Holder(np.from_dlpack(_Holder(capsule)))  # type: ignore[arg-type]
    except (BufferError, RuntimeError) as error:
        raise ArgumentTypeError(f"cannot use this tensor ({error}): convert or view it as a NumPy dtype.") from None
    finally:
        field[:] = place
    return held, read_only


def _device_field(capsule: Any) -> Any:
    name = _capsule_name(capsule)
    if name not in _DEVICE_FIELD:
        raise CannotShare(f"__dlpack__ gave a capsule named {name!r}, which is not an unused DLPack tensor.")
    return (ctypes.c_int32 * 2).from_address(_capsule_pointer(capsule, name) + _DEVICE_FIELD[name])


def _check_aligned(buffer: "Buffer") -> None:
    if buffer.native % buffer.dtype.itemsize:
        raise CannotShare(f"this view is not aligned for {buffer.dtype}: share a copy, buffer.to(buffer.device).")

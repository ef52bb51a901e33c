"""DLPack and the array interfaces: another library's array as a `Foreign`, and a capsule of a `Foreign`.

NumPy makes the capsules, over arrays whose address may be a GPU's and is never followed; only the device and the type
are ours. Their deleters are thus C code, which unlike a ctypes callback is safe at exit and in any thread. A capsule
that we take is read and kept, and calls its own deleter when it goes.
"""

import ctypes
from typing import Any, NamedTuple

import numpy as np

from .._plumbing.strides import c_strides
from ..registry import ArgumentTypeError, NotSupported
from .convert import Shape, as_dtype, as_shape
from .layout import Strides

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
HOST = (CPU, 0)
Place = tuple[int, int]  # DLPack's device type and id. The id is -1 where an array does not tell.

_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_BFLOAT = 4
_TENSOR_AT = {b"dltensor": 0, b"dltensor_versioned": 32}  # Its byte offset in each kind of capsule.
_FLAGS_TO_TENSOR = 8  # In a versioned one.
_READ_ONLY, _COPIED = 1, 2

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class CannotShare(NotSupported, BufferError):
    """The protocol asks for a BufferError."""


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("place", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("steps", ctypes.POINTER(ctypes.c_int64)),
        ("offset", ctypes.c_uint64),
    )


class _Holder:
    """Shows NumPy an address, and keeps its owner alive."""

    def __init__(self, keep: Any, interface: dict[str, Any]) -> None:
        self.keep, self.__array_interface__ = keep, interface


class Foreign(NamedTuple):
    """An array as libraries tell one another of it."""

    address: int  # Of its first item.
    shape: Shape
    strides: Strides  # In bytes.
    dtype: np.dtype  # In either byte order.
    read_only: bool
    place: Place
    owner: object

    def interface(self) -> dict[str, Any]:
        strides = None if self.strides == c_strides(self.shape, self.dtype.itemsize) else self.strides
        data = self.address, self.read_only
        return {"version": 3, "data": data, "shape": self.shape, "typestr": self.dtype.str, "strides": strides}

    def array(self) -> np.ndarray:
        """Over the same memory, which only the host's may be read through."""
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype)
        return np.asarray(_Holder(self.owner, self.interface())).view(self.dtype)

    def capsule(self, max_version: Any) -> Any:
        array, is_bfloat = self.array(), self.dtype.name == "bfloat16"
        capsule = (array.view(np.uint16) if is_bfloat else array).__dlpack__(max_version=max_version)
        tensor = _tensor_in(capsule)
        tensor.place[:] = self.place
        if is_bfloat:
            tensor.code = _BFLOAT
        return capsule


def of_array(array: np.ndarray) -> Foreign:
    address, read_only = array.__array_interface__["data"]
    return Foreign(address, array.shape, array.strides, array.dtype, read_only, HOST, array)


def of_cuda_interface(owner: Any, interface: dict[str, Any]) -> Foreign:
    shape, dtype = as_shape(interface["shape"]), as_dtype(interface["typestr"])
    if interface.get("mask") is not None or not np.dtype(interface["typestr"]).isnative:
        raise CannotShare("this CUDA array has a mask, or is big-endian: pass a plain copy.")
    strides = tuple(interface.get("strides") or c_strides(shape, dtype.itemsize))
    return Foreign(interface["data"][0], shape, strides, dtype, bool(interface["data"][1]), (CUDA, -1), owner)


def place_of(array: Any) -> Place | None:
    """For one that offers DLPack or CUDA's interface."""
    if not hasattr(array, "__dlpack_device__"):
        return (CUDA, -1) if hasattr(array, "__cuda_array_interface__") else None
    try:
        return _usual(*map(int, array.__dlpack_device__()))
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise _unshared(array, "say where its memory is", error) from None


def consume(array: Any, stream: int | None) -> Foreign:
    """One that offers DLPack, ready for use on the stream of that number."""
    try:
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # A producer from before DLPack 1.0.
            capsule = array.__dlpack__(stream=stream)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise _unshared(array, "share its memory", error) from None
    tensor, flags = _tensor_in(capsule), 0
    if _capsule_name(capsule) == b"dltensor_versioned":
        flags = ctypes.c_uint64.from_address(ctypes.addressof(tensor) - _FLAGS_TO_TENSOR).value
    kind = _KINDS.get(tensor.code, f"DLPack's type {tensor.code}, of bits ")
    name = "bool" if (kind, tensor.bits) == ("bool", 8) else f"{kind}{tensor.bits}"
    try:
        dtype = as_dtype(name if tensor.lanes == 1 else f"{name} x {tensor.lanes}")
    except ArgumentTypeError as error:
        raise ArgumentTypeError(f"cannot use this {type(array).__name__}: {error}") from None
    shape = as_shape(tensor.shape[: tensor.ndim] if tensor.ndim else ())
    steps = tensor.steps[: tensor.ndim] if tensor.steps else c_strides(shape, 1)
    strides, read_only = tuple(step * dtype.itemsize for step in steps), bool(flags & (_READ_ONLY | _COPIED))
    return Foreign((tensor.data or 0) + tensor.offset, shape, strides, dtype, read_only, _usual(*tensor.place), capsule)


def _unshared(array: Any, refusal: str, error: Exception) -> CannotShare:
    return CannotShare(f"this {type(array).__name__} will not {refusal} ({error}). Copy it, with dev.upload(array).")


def _usual(kind: int, index: int) -> Place:
    return HOST if kind in (CPU, CUDA_HOST) else (CUDA if kind == CUDA_MANAGED else kind, index)


def _tensor_in(capsule: Any) -> _Tensor:
    name = _capsule_name(capsule) if type(capsule).__name__ == "PyCapsule" else None
    if name not in _TENSOR_AT:
        raise CannotShare(f"__dlpack__ gave {capsule!r:.100}, which is not an unused DLPack tensor.")
    return _Tensor.from_address(_capsule_pointer(capsule, name) + _TENSOR_AT[name])

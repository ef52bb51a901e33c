"""Any library's array as a `Foreign`, and what PyTorch and CuPy know beyond the protocols.

None of them is imported here. Whoever has one of their arrays has done that.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from .._plumbing.libraries import library_of
from ..registry import ArgumentError, ArgumentTypeError
from . import dlpack
from .convert import as_dtype
from .dlpack import CUDA, HOST, CannotShare, Foreign, Place

DEFAULT_STREAM = 1  # DLPack's number for it. The libraries' own is 0.


def is_immutable(array: Any) -> bool:
    """JAX does not say so in its capsules."""
    return type(array).__module__.partition(".")[0] in ("jax", "jaxlib")


def place_of(array: Any) -> Place | None:
    """None for what is no array."""
    match library_of(array):
        case "numpy":
            return HOST
        case "torch" if array.is_cpu or array.is_cuda:
            return HOST if array.is_cpu else (CUDA, array.get_device())
        case "cupy":
            return CUDA, array.data.device_id
    return dlpack.place_of(array) or (HOST if _on_host(array, just_ask=True) is not None else None)


def current_stream(library: str) -> Callable[[int], int]:
    """The way to a library's current stream on the GPU of some index."""
    if library == "torch":
        return sys.modules["torch"]._C._cuda_getCurrentRawStream  # The public one takes fifty times as long.
    get = sys.modules["cupy"].cuda.get_current_stream
    return lambda index: get(index).ptr


def stream_of(array: Any, place: Place) -> int | None:
    """The stream on which the library of an array on a GPU works now, if it tells."""
    if place[0] != CUDA:
        return None
    if library := library_of(array):
        return current_stream(library)(place[1]) or DEFAULT_STREAM
    if isinstance(array, getattr(ffi := sys.modules.get("tvm_ffi"), "Tensor", ())) and ffi:
        return ffi.get_raw_stream(array.device) or DEFAULT_STREAM
    return None if hasattr(array, "__dlpack__") else array.__cuda_array_interface__.get("stream")


def number_of(stream: Any, place: Place) -> int:
    """That of a library's stream object, which must be of the GPU at `place`."""
    if hasattr(stream, "__cuda_stream__"):
        number = stream.__cuda_stream__()[1]
    else:
        number = (
            getattr(stream, "cuda_stream", getattr(stream, "ptr", None)) if hasattr(stream, "synchronize") else None
        )
    if not isinstance(number, int):
        raise ArgumentTypeError(
            f"stream() takes a CUDA stream of PyTorch's or CuPy's, or one with __cuda_stream__, not {stream!r:.100}."
        )
    index = getattr(stream, "device_index", getattr(stream, "device_id", -1))
    if index not in (-1, place[1]):
        raise ArgumentError(f"this stream is of cuda:{index}, and not of cuda:{place[1]}: adopt it on that device.")
    return number or DEFAULT_STREAM


def describe(array: Any, place: Place, stream: int | None = None, written: bool = False) -> Foreign:
    """`stream` is the one that will use it. Where there is a `stream_of`, the caller must order the two."""
    match library_of(array):
        case "torch" if place[0] in (HOST[0], CUDA):
            return _of_tensor(array, place, written)
        case "cupy":
            return Foreign(array.data.ptr, array.shape, array.strides, as_dtype(array.dtype), False, place, array)
    if place == HOST and (plain := _on_host(array)) is not None:
        as_dtype(plain.dtype)
        return dlpack.of_array(plain)
    if not hasattr(array, "__dlpack__"):
        return dlpack.of_cuda_interface(array, array.__cuda_array_interface__)
    return dlpack.consume(array, None if place == HOST else stream)


def _on_host(array: Any, just_ask: bool = False) -> Any:
    """It as a NumPy array, unless DLPack is the only way to that, or there is none."""
    if isinstance(array, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        raise ArgumentTypeError("a device cannot see a masked array's mask: pass its .filled(), or its .data.")
    if isinstance(array, type | str):
        return None
    if hasattr(array, "__array_interface__"):
        return just_ask or np.asarray(array)
    if hasattr(array, "__dlpack__"):
        return None
    if hasattr(array, "__array__"):  # It may give a copy, to which it would be no use to write.
        return just_ask or np.broadcast_to(plain := np.asarray(array), plain.shape)
    try:
        return np.asarray(memoryview(array))
    except (TypeError, ValueError):
        return None


def _of_tensor(tensor: Any, place: Place, written: bool) -> Foreign:
    torch = sys.modules["torch"]
    dtype = as_dtype(str(tensor.dtype).removeprefix("torch."))
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise ArgumentTypeError("this tensor is sparse or nested: pass its .values(), or .to_dense().")
    if tensor.is_conj() or tensor.is_neg():
        if written:
            raise ArgumentError("this tensor is a lazy conjugate or negation, and is written: pass its .clone().")
        tensor = tensor.detach().resolve_conj().resolve_neg()
    try:
        has_memory = type(tensor).__torch_dispatch__ is torch.Tensor.__torch_dispatch__
        has_memory = has_memory and (tensor.untyped_storage().data_ptr() or not tensor.numel())
    except (RuntimeError, NotImplementedError):
        has_memory = False
    if not has_memory:
        raise CannotShare(
            f"this {type(tensor).__name__} has no memory of its own. Unless its storage has been freed, that is the "
            "work of torch.compile, torch.export or torch.func: wrap the call with torch.library.custom_op."
        )
    strides = tuple(step * dtype.itemsize for step in tensor.stride())
    return Foreign(tensor.data_ptr(), tuple(tensor.shape), strides, dtype, False, place, tensor)


def on_its_device(array: Any) -> AbstractContextManager[Any]:
    """By DLPack, PyTorch shares only the current GPU's tensors, and CuPy would wait for the current GPU's stream."""
    library = library_of(array)
    if library == "torch" and array.is_cuda:
        return sys.modules["torch"].cuda.device(array.device)
    return array.device if library == "cupy" else nullcontext()

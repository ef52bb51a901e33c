"""Copies of the arguments that the library cannot take as they are, and the way back of what it writes to them."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._plumbing.strides import c_strides
from ..devices import Buffer, Device
from ..registry import ArgumentError, StateError
from .arguments import Array

_PIECE = 2**16  # Bytes.
_c_strides = functools.lru_cache(1024)(c_strides)


def is_ready(array: Array) -> bool:
    """Whether it is a contiguous buffer. On cpu it must be writable too, as nothing tells what the code writes."""
    if type(array) is not Buffer or array.strides != _c_strides(array.shape, array.dtype.itemsize):
        return False
    try:
        if _is_host(array.device) and array.ndim:
            array[:0].zero()
    except ArgumentError:
        return False
    return True


def overlaps(arrays: Sequence[Array], k: int, others: Iterable[int]) -> bool:
    """Whether a write to one of the `others`, where it lies, could change that array."""
    array, buffers = arrays[k], [other for j in others if j != k and type(other := arrays[j]) is Buffer]
    if isinstance(array, Buffer):
        return any(map(array.overlaps, buffers))
    if not (buffers and _is_host(buffers[0].device)):
        return False
    low, end = np.lib.array_utils.byte_bounds(array)
    return any(low - each.nbytes < each.native < end for each in buffers)


class Copies:
    """`buffers` has one that is ready for each array: itself, or a copy."""

    def __init__(self, arrays: Sequence[Array], buffers: list[Buffer], before: dict[int, Buffer]) -> None:
        self._arrays, self.buffers, self._before = arrays, buffers, before

    @classmethod
    def of(cls, device: Device, arrays: Sequence[Array]) -> "Copies":
        buffers, before = [], {}
        for k, array in enumerate(arrays):
            buffers.append(
                array if is_ready(array) else array.copy() if type(array) is Buffer else device.upload(array)
            )
            if buffers[k] is not array and overlaps(arrays, k, range(len(arrays))):
                before[k] = buffers[k].copy()
        return cls(arrays, buffers, before)

    def write_back(self, written: Iterable[int]) -> list[int]:
        """A copy that has not changed must not undo one that has. It gives the places of the rest of `written`."""
        changed = [k for k in written if self.buffers[k] is self._arrays[k] or self._may_differ(k)]
        for k in changed:
            if (array := self._arrays[k]) is (copy := self.buffers[k]):
                continue
            if isinstance(array, Buffer):
                array.write(copy)
            elif array.flags.writeable:
                copy.read(array)
            else:
                raise ArgumentError("an argument is read-only, and the model wrote its copy: pass a writable array.")
        return changed

    def _may_differ(self, k: int) -> bool:
        copy, before = self.buffers[k], self._before.get(k, self._arrays[k])
        if type(before) is Buffer and k not in self._before and not _is_host(copy.device):
            return True  # To know would mean to wait.
        try:
            return not _is_same(_on_host(before), _on_host(copy))
        except StateError:  # In a capture, a buffer's copy goes back at each replay, and an array's never.
            return type(self._arrays[k]) is Buffer


def _on_host(array: Array) -> np.ndarray:
    if not isinstance(array, Buffer):
        return array
    return array.numpy() if array.nbytes > _PIECE and _is_host(array.device) else array.read()


def _is_same(array: np.ndarray, copy: np.ndarray) -> bool:
    """Bit for bit. Pieces stay in the cache, and the first that differs is the last."""
    flags = "external_loop", "buffered", "zerosize_ok"
    pieces: Any = np.nditer([array, copy], flags, op_dtypes=[copy.dtype] * 2, buffersize=_PIECE // copy.itemsize)
    return all(ours.tobytes() == theirs.tobytes() for ours, theirs in pieces)


def _is_host(device: Device) -> bool:
    return "host_view" in device.attrs.features

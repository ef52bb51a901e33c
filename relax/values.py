"""The VM's values. A shape is a tuple, a Relax tuple is a list, and a tensor on the host is a NumPy array."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..devices import Buffer, Device
from ..registry import ArgumentError


@dataclass(eq=False, slots=True)
class Slot:
    """What a plan knows an allocation by. Only one that outlives the call has its buffer here."""

    nbytes: int
    kept: Buffer | None = None
    name: str = ""  # Of the parameter that it came by.


@dataclass(eq=False, slots=True)
class Tensor:
    """Contiguous items at `offset` in `whole`, which may have any shape and dtype."""

    whole: Buffer
    slot: Slot
    shape: tuple[int, ...]
    dtype: np.dtype
    offset: int = 0

    @classmethod
    def of(cls, buffer: Buffer, name: str = "", kept: bool = False) -> "Tensor":
        return cls(buffer, Slot(buffer.nbytes, buffer if kept else None, name), buffer.shape, buffer.dtype)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def buffer(self) -> Buffer:
        return part(self.whole, self.shape, self.dtype, self.offset)


@dataclass(frozen=True)
class Closure:
    """A function of the VM by its number, with values for its last parameters."""

    number: int
    captured: tuple[Any, ...] = ()


def storage(device: Device, nbytes: int) -> Tensor:
    return Tensor(device.empty(padded(nbytes), "uint8"), Slot(nbytes), (nbytes,), np.dtype("uint8"))


def padded(nbytes: int) -> int:
    """A shader may see any buffer as an array of vec4, and must have one even if it is empty."""
    return max(-(-nbytes // 16), 1) * 16


def part(whole: Any, shape: tuple[int, ...], dtype: np.dtype, offset: int) -> Any:
    """Of a contiguous Buffer or NumPy array."""
    if whole.shape == shape and whole.dtype == dtype:
        return whole
    end = offset + math.prod(shape) * dtype.itemsize
    return whole.reshape(whole.size).view("uint8")[offset:end].view(dtype).reshape(shape)


def view(tensor: Tensor | np.ndarray, shape: tuple[int, ...], dtype: np.dtype, offset: int = 0) -> Any:
    if min((offset, *shape)) < 0 or offset + math.prod(shape) * dtype.itemsize > tensor.nbytes:
        raise ArgumentError(
            f"the model takes {dtype}{list(shape)} at byte {offset:,} of {described(tensor)}, which does not hold it. "
            "Check the shapes of its arguments and weights."
        )
    if isinstance(tensor, np.ndarray):
        return part(tensor, shape, dtype, offset)
    return Tensor(tensor.whole, tensor.slot, shape, dtype, tensor.offset + offset)


def each_leaf(change: Callable[[Any], Any], value: Any) -> Any:
    return [each_leaf(change, item) for item in value] if type(value) is list else change(value)


def described(value: Any) -> str:
    if isinstance(value, Tensor | np.ndarray):
        return f"{value.dtype}{list(value.shape)}"
    if isinstance(value, list):
        return f"a list of {len(value)}"
    return "a function" if isinstance(value, Closure) or callable(value) else f"{value!r:.100}"


def leaves(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in leaves(item)] if type(value) is list else [value]

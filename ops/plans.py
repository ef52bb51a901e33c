"""A plan: the allocations, views and launches of a call. It is made once for the layouts of the arguments."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .. import lang as al
from .._plumbing.strides import c_strides
from ..devices import Attrs, Buffer, Device
from ..registry import ArgumentError, ArgumentTypeError
from .tuning import Style

Shape = tuple[int, ...]


class Layout(NamedTuple):
    shape: Shape
    strides: Shape  # In bytes.
    dtype: np.dtype

    @staticmethod
    def dense(shape: Shape, dtype: np.dtype) -> "Layout":
        return Layout(shape, c_strides(shape, dtype.itemsize), dtype)


class Operand:
    """Stands for the array that `make` will give, from those of `sources`."""

    def __init__(self, layout: Layout, make: Any = None, *sources: "Operand") -> None:
        self.shape, self.strides, self.dtype = layout
        self.ndim, self.size, self.make, self.sources = len(self.shape), math.prod(self.shape), make, sources

    @property
    def is_contiguous(self) -> bool:
        return self._outline().flags.c_contiguous

    def __getitem__(self, index: Any) -> "Operand":
        return self._view(self._outline()[index], operator.itemgetter(index))

    def swapped(self) -> "Operand":
        """With its last two axes exchanged."""
        return self.sources[0] if self.make is _swapped else self._view(self._outline().swapaxes(-1, -2), _swapped)

    def reshape(self, *shape: int) -> "Operand":
        """A view, or else a copy."""
        if shape == self.shape:
            return self
        if self.is_contiguous and getattr(self.make, "func", None) is _reshaped:
            return self.sources[0].reshape(*shape)
        try:
            return self._view(self._outline().reshape(shape, copy=False), partial(_reshaped, shape))
        except ValueError:
            return Operand(Layout.dense(shape, self.dtype), partial(_reshaped, shape), self)

    def rows(self, first: int, end: int) -> "Operand":
        """With three axes, of which the last stands for those from `first` to `end`, and the second is the nearest."""
        outer, length, inner = map(math.prod, (self.shape[:first], self.shape[first:end], self.shape[end:]))
        return self.reshape(1, outer, length) if inner == 1 else self.reshape(outer, length, inner).swapped()

    def _outline(self) -> np.ndarray:
        """For NumPy to reason about. It has no memory, and so must never be read."""
        return np.lib.stride_tricks.as_strided(np.empty(1, f"u{self.dtype.itemsize}"), self.shape, self.strides)

    def _view(self, outline: np.ndarray, make: Callable[[Any], Any]) -> "Operand":
        return Operand(Layout(outline.shape, outline.strides, self.dtype), make, self)


def _swapped(array: Any) -> Any:
    return array.transpose(*range(array.ndim - 2), -1, -2) if isinstance(array, Buffer) else array.swapaxes(-1, -2)


def _reshaped(shape: Shape, array: Any) -> Any:
    try:
        return array.reshape(shape)
    except ArgumentError:
        return array.copy().reshape(shape)


class Plan:
    """Its steps work on a list, which starts with the device, the result and the inputs. Each adds what it gives."""

    def __init__(self, attrs: Attrs, style: Style, inputs: tuple[Layout, ...], out: Layout | None) -> None:
        self.attrs, self.style, self.inputs, self.out = attrs, style, [Operand(each) for each in inputs], out
        self.block = min(256, attrs.max_threads, attrs.max_block[0])  # For a kernel whose threads work alone.
        self._device = Operand(Layout.dense((), np.dtype(bool)))
        self._places = {self._device: 0} | {operand: k for k, operand in enumerate(self.inputs, 2)}
        self._steps: list[tuple[Callable[..., Any], list[int], tuple[int, ...]]] = []

    def result(self, shape: Shape, dtype: np.dtype, strided: bool = False) -> Operand:
        """The array to work in, which is contiguous unless it may be `strided`. It is `out`, where that will do."""
        if self.out and self.out.shape != shape:
            raise ArgumentError(f"out must have the result's shape, {shape}, not {self.out.shape}.")
        if self.out and self.out.dtype != dtype:
            raise ArgumentTypeError(f"out must be of {dtype}, as the result is, not of {self.out.dtype}.")
        self.shape, self.dtype = shape, dtype
        self.takes_out = bool(self.out and (strided or Operand(self.out).is_contiguous))
        result = Operand(self.out if self.out and self.takes_out else Layout.dense(shape, dtype))
        self._places[result] = 1
        return result

    def places_among(self, count: int) -> np.dtype:
        """The type of a result that is an index."""
        return np.dtype("int64" if count > 2**31 or (self.out and self.out.dtype == "int64") else "int32")

    def empty(self, shape: Shape, dtype: np.dtype) -> Operand:
        return Operand(Layout.dense(shape, dtype), operator.methodcaller("empty", shape, dtype), self._device)

    def launch(self, kernel: al.Kernel, arrays: tuple[Operand, ...], *numbers: int, **size: Any) -> None:
        self._add(partial(kernel, **size), arrays, numbers)

    def run(self, device: Device, result: Any, inputs: list[Any]) -> None:
        values = [device, result, *inputs]
        for step, places, numbers in self._steps:
            values.append(step(*[values[place] for place in places], *numbers))

    def _add(self, step: Callable[..., Any], operands: tuple[Operand, ...], numbers: tuple[int, ...] = ()) -> int:
        for operand in operands:
            if operand not in self._places:
                self._places[operand] = self._add(operand.make, operand.sources)
        self._steps.append((step, [self._places[operand] for operand in operands], numbers))
        return 1 + len(self.inputs) + len(self._steps)


def index_type(*arrays: Any) -> Any:
    """For a kernel's ids. They may count up to twice the items."""
    return al.i64 if max(math.prod(array.shape) for array in arrays) >= 2**30 else al.i32


def blocks(count: int, size: int) -> int:
    return -(-count // size)

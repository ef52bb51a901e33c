"""From what a caller passes to the VM's values, and back."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from .. import devices
from .._plumbing.libraries import STREAMED, library_of
from .._plumbing.streams import stream_of
from ..devices import Buffer, Device
from ..registry import ArgumentError, ArgumentTypeError, LimitError, RangeError
from .packing import CODES
from .tensors import Tensors
from .values import Tensor

Array = Buffer | np.ndarray

_ARRAY, _LIST, _FUNCTION, _VALUE = range(4)
_MOST_DEPTH = 32


class Arguments:
    """`key` has all that a call's launches can depend on, and `arrays` the rest.

    From the first array that is on a library's stream, work is in order with that stream, until `close`. That also
    tells autograd that the function `name` has written the arrays at the places `written`.
    """

    __slots__ = ("_device", "_name", "_streams", "_tensors", "arrays", "key", "written")

    def __init__(self, device: Device, args: Iterable[Any], name: str = "") -> None:
        self._device, self._name, self.arrays = device, name, list[Array]()
        self.written: Sequence[int] = ()
        self._streams: dict[str, ExitStack] = {}
        self._tensors: Tensors | None = None
        try:
            self.key = tuple([self._key(arg, 0) for arg in args])
        except BaseException:
            self._tensors = None  # Nothing has run, and one of them may be unreadable.
            self.close()
            raise

    def close(self) -> None:
        while self._streams:
            self._streams.popitem()[1].close()
        if self._tensors:
            self._tensors.note(self._name, self.written)

    def values(self, buffers: Sequence[Buffer], names: Iterable[str], foreign: Callable[[Any], Any]) -> list[Any]:
        """For the VM, with one of `buffers` in place of each array."""
        left, names = iter(buffers), itertools.chain(names, itertools.repeat(""))
        return [_value(key, name, left, foreign) for key, name in zip(self.key, names, strict=False)]

    def _key(self, value: Any, depth: int) -> tuple[Any, ...]:
        if type(value) is not Buffer and type(value) is not np.ndarray:
            if isinstance(value, list | tuple):
                if depth == _MOST_DEPTH:
                    raise LimitError(f"an argument's lists nest past the limit of {_MOST_DEPTH}.")
                if isinstance(value, list) or not all(isinstance(item, int | np.integer) for item in value):
                    return _LIST, *[self._key(item, depth + 1) for item in value]
                return _VALUE, tuple(_plain(int(item)) for item in value)
            if value is None or isinstance(value, int | float | str | np.generic):
                return _VALUE, (value := _plain(value)), repr(value)  # 1 equals 1.0, and 0.0 equals -0.0.
            if callable(value):
                return _FUNCTION, _Unique(value)
            value = self._array(value)
        if type(value) is Buffer:
            if value.device is not self._device:
                raise ArgumentError(
                    f"a buffer is on {value.device}, and the model on {self._device}: move it with to()."
                )
        elif value.dtype.newbyteorder("=") not in CODES:
            raise ArgumentTypeError(f"a model takes arrays of real numbers, not of {value.dtype}: convert it.")
        self.arrays.append(value)
        return _ARRAY, value.shape, value.dtype

    def _array(self, value: Any) -> Array:
        """Another library's, over the same memory."""
        if isinstance(value, np.ma.MaskedArray):
            raise ArgumentTypeError("a device cannot see a mask: pass the array's .filled().")
        library = name if (name := library_of(value)) in STREAMED else None
        if library == "torch":
            self._tensors = self._tensors or Tensors(self._device.name == "cpu")
            self._tensors.add(len(self.arrays), value)
            value = value.detach()
        if library == "cupy" or (library and value.is_cuda) or hasattr(value, "__cuda_array_interface__"):
            if library and library not in self._streams:
                self._streams.setdefault(library, ExitStack()).enter_context(stream_of(self._device, [value]))
            return self._device.from_dlpack(value)
        if library or (hasattr(value, "__dlpack__") and not hasattr(value, "__array__")):
            shared = (self._device if self._device.name == "cpu" else devices.get("cpu")).from_dlpack(value)
            return shared if shared.device is self._device else shared.numpy()
        if hasattr(value, "__array__") or hasattr(value, "__array_interface__") or isinstance(value, memoryview):
            return np.asarray(value)
        raise ArgumentTypeError(
            f"a model cannot take a {type(value).__name__}. It takes arrays, numbers, str, None, functions, a shape as "
            "a tuple of integers, and lists of these."
        )


def _value(key: tuple[Any, ...], name: str, buffers: Iterator[Buffer], foreign: Callable[[Any], Any]) -> Any:
    if key[0] == _LIST:
        return [_value(item, f"{name}[{k}]", buffers, foreign) for k, item in enumerate(key[1:])]
    if key[0] == _ARRAY:
        return Tensor.of(next(buffers), name)
    return foreign(key[1].function) if key[0] == _FUNCTION else key[1]


class _Unique:
    """Equal to no other, whatever it holds."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise RangeError("an integer argument of a model must fit 64 bits, with a sign.")
    if not isinstance(value, int | float | str | None):
        raise ArgumentTypeError(f"a model cannot take the scalar {value!r:.100}: pass a real number.")
    return value

"""`Buffer`: a typed, shaped range of a device's memory."""

import math
import numbers
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from .._plumbing.strides import c_strides
from ..registry import ArgumentError, ArgumentTypeError, StateError
from . import copying, display, exchange
from .api import Attrs, Fill
from .convert import Shape, as_array, as_dtype, as_shape, check_fits
from .dlpack import HOST
from .layout import (
    Layout,
    Strides,
    chosen,
    extent_of,
    indexed,
    is_contiguous,
    layout_of,
    permutation,
    reshaped,
    retyped,
)
from .overlap import overlap
from .pool import Block, Pin
from .reading import Reading

if TYPE_CHECKING:
    from .device import Device
    from .queue import Queue

_SMALL_BYTES = 2**16  # To move so many from or to the host costs less than a kernel would.


class Buffer:
    """An array on a device. A device makes them; slices and views share their memory.

    The memory goes back to the pool when the buffer and all its views are dropped, or on `free()`.
    """

    __slots__ = (
        "__weakref__",
        "_arg",
        "_base",
        "_block",
        "_dense",
        "_device",
        "_dtype",
        "_lease",
        "_plain",
        "_shape",
        "_strides",
    )

    _device: "Device"
    _dtype: np.dtype
    _shape: Shape
    _strides: Strides | None  # None: C's.
    _dense: bool  # Whether it is contiguous, in C order.
    _arg: tuple[Any, int, int]  # What a backend gets: handle, the offset of its lowest byte, and the bytes to its end.
    _base: "Buffer | None"  # The buffer that holds the lease, if this is a view of it.
    _block: Block
    _lease: int
    _plain: bool  # Whether any function can take it as it is.

    def __init__(self) -> None:
        raise ArgumentTypeError("buffers come from a device: use dev.upload(array) or dev.alloc(shape, dtype).")

    @property
    def device(self) -> "Device":
        return self._device

    @property
    def dtype(self) -> np.dtype:
        return self._dtype

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        return math.prod(self._shape) * self._dtype.itemsize

    @property
    def strides(self) -> Strides:
        """In bytes."""
        return self._strides or c_strides(self._shape, self._dtype.itemsize)

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def native(self) -> Any:
        """What the backend's own library calls this memory, such as a CUDA pointer. It is valid while the buffer is."""
        return self._live().api.native(self._arg[0], self._first)

    def read(self, out: np.ndarray | None = None) -> np.ndarray:
        """The values, once earlier work is done: in a new array, or in `out`."""
        queue = self._live()
        if out is not None:
            if not isinstance(out, np.ndarray) or out.dtype.newbyteorder("=") != self._dtype:
                given = getattr(out, "dtype", type(out).__name__)
                raise ArgumentTypeError(f"out must be a NumPy array of {self._dtype}, not {given}.")
            if not out.flags.writeable:
                raise ArgumentError("out is read-only: pass a writable array.")
            check_fits(self._shape, out.shape)
        direct = out is not None and out.flags.c_contiguous and out.dtype.isnative
        array = np.asarray(out) if direct else np.empty(self._shape, self._dtype)
        if self._dense:
            queue.read(self, array)
        elif self._arg[2] <= max(2 * self.nbytes, _SMALL_BYTES):
            span = self._at(self._arg[1], self._arg[2:], as_dtype("uint8")).read()
            items = np.ndarray(self._shape, self._dtype, span, self._first - self._arg[1], self.strides)
            array[...] = items.reshape(array.shape)
        else:
            queue.stream_to_wait_on("read a buffer")
            self.copy().read(array)
        if out is not None and not direct:
            out[...] = array.reshape(out.shape)
        return array if out is None else out

    def read_async(self) -> Reading:
        """Start reading the values as they are after the work queued so far."""
        if not self._dense:
            self._live().stream_to_wait_on("read a buffer")
            return self.copy().read_async()
        array = np.empty(self._shape, self._dtype)
        *waits, finish = self._live().begin_read(self, array)
        return Reading(array, finish, self._device, waits)

    def item(self) -> Any:
        """The value of a buffer that has one, as a Python number."""
        if self.size != 1:
            raise ArgumentError(f"item() needs a buffer of one item, not the shape {self._shape}: index it first.")
        return self.read().item()

    def write(self, values: Any) -> None:
        """Copy in as many values as the buffer holds: from any library's array, a sequence, or any device's buffer."""
        queue = self._writable()
        if not isinstance(values, (Buffer, np.ndarray)) and (place := exchange.foreign_place(values)):
            with exchange.readable(self._device, values, place) as array:
                return self.write(array)
        if isinstance(values, Buffer):
            values._live()
            check_fits(values.shape, self._shape)
            if values.dtype is not self._dtype:
                raise ArgumentTypeError(
                    f"cannot copy a buffer of {values.dtype} to one of {self._dtype}: convert it in a kernel, "
                    f"or copy its bits with .view('{self._dtype}')."
                )
            if values.device is self._device:
                return copying.copy(values, self)
            queue.stream_to_wait_on("copy from another device")
            values = values.read()
        array = values if isinstance(values, np.ndarray) else as_array(values, self._dtype)
        check_fits(array.shape, self._shape)
        array = as_array(array, self._dtype)
        # A graph holds only device work, so it gets its own copy of the values.
        if queue.mode.get().recorder or not self._dense:
            return copying.copy(self._device.upload(array), self)
        queue.write(self._block, self._arg[1], array)

    def fill(self, value: Any) -> None:
        """Set every item to one number."""
        queue = self._writable()
        if place := exchange.foreign_place(value):
            with exchange.readable(self._device, value, place) as array:
                value = np.asarray(array)
        item = as_array(value, self._dtype, asked=True)
        if item.ndim:
            raise ArgumentError(f"fill() takes one number, not an array of shape {item.shape}: use write().")
        if self._dense and not any(item.tobytes()):
            if self.nbytes:
                queue.submit(Fill(*self._arg), (self._block,))
        elif self.nbytes <= _SMALL_BYTES or not copying.has_kernel(self._device.attrs):
            self.write(np.broadcast_to(item, self._shape))
        else:
            copying.copy(self._device.upload(item)._at(0, self._shape, self._dtype, (0,) * self.ndim), self)

    def zero(self) -> None:
        """Set every byte to 0."""
        if not self._dense:
            return self.fill(0)
        queue = self._writable()
        if self._arg[2]:
            queue.submit(Fill(*self._arg), (self._block,))

    def copy(self) -> "Buffer":
        """A contiguous copy on the same device."""
        return self.to(self._device)

    def to(self, device: "Device") -> "Buffer":
        """A copy on `device`, which may be this buffer's own."""
        if not isinstance(device, type(self._device)):
            raise ArgumentTypeError(f"to() takes a device, such as devices.get('wasm'), not {device!r}.")
        copy = device.empty(self._shape, self._dtype)
        copy.write(self)
        return copy

    def numpy(self) -> np.ndarray:
        """The memory itself as an array, on a device whose memory the host can see. The array keeps it allocated."""
        queue = self._live()
        if "host_view" not in queue.api.attrs.features:
            raise queue.api._lacks("memory that the host can see; use read()")
        queue.sync(buffer=self)
        if not self.nbytes:
            return np.empty(self._shape, self._dtype)
        view = queue.api.host_view(*self._arg)
        return exchange.described(
            self, view.ctypes.data + self._first - self._arg[1], HOST, (view, self._pin())
        ).array()

    def view(self, dtype: Any) -> "Buffer":
        """The same bytes as another dtype. The last axis grows or shrinks to fit, as in NumPy."""
        dtype = as_dtype(dtype)
        if dtype.itemsize == self._dtype.itemsize:
            return self._at(self._first, self._shape, dtype, self._strides)
        shape, strides = retyped(self._shape, None if self._dense else self._strides, self._dtype, dtype)
        return self._at(self._first, shape, dtype, strides)

    def reshape(self, *shape: Any) -> "Buffer":
        """A view of the same items in another shape. One extent may be -1."""
        extents = reshaped(self._shape, shape)
        try:
            strides = None if self._dense else self._outline().reshape(extents, copy=False).strides
        except ValueError:
            raise ArgumentError(f"no view of this strided buffer has the shape {extents}: copy() it first.") from None
        return self._at(self._first, extents, self._dtype, strides)

    def transpose(self, *axes: Any) -> "Buffer":
        """A view with its axes in that order, or else reversed."""
        order, strides = permutation(axes, self.ndim), self.strides
        shape = tuple(self._shape[axis] for axis in order)
        return self._at(self._first, shape, self._dtype, tuple(strides[axis] for axis in order))

    @property
    def T(self) -> "Buffer":  # noqa: N802
        return self.transpose()

    def overlaps(self, other: "Buffer") -> bool:
        """Whether the two may share any byte."""
        if not isinstance(other, Buffer):
            raise ArgumentTypeError(f"overlaps() takes a Buffer, not a {type(other).__name__}.")
        return overlap(self, other)

    def free(self) -> None:
        """Give the memory back now, which ends all views of it. On a view, this ends that view alone."""
        pool = self._device._queue.pool
        if self._base is None:
            pool.end_lease(self._block, self._lease)
        self._lease, self._base, self._arg = -1, None, (None, 0, self._arg[2])
        pool.settle(fully=self._block.release is not None)

    def __getitem__(self, key: Any) -> "Buffer":
        """A view, by NumPy's basic indices: integers, slices, `...` and None."""
        if self._strides is None and self._shape and (type(key) is int or type(key) is slice and key.step is None):
            rows, inner = chosen(key, self._shape[0]), self._shape[1:]  # Loops take these, so they get a short way.
            start, shape = (rows, inner) if isinstance(rows, int) else (rows.start, (len(rows), *inner))
            return self._at(self._arg[1] + start * math.prod(inner) * self._dtype.itemsize, shape, self._dtype)
        shape, strides, skip = indexed(self._shape, self.strides, key)
        return self._at(self._first + skip, as_shape(shape) if len(shape) > 8 else shape, self._dtype, strides)

    def __setitem__(self, key: Any, values: Any) -> None:
        view = self[key]
        view.fill(values) if isinstance(values, numbers.Number | np.generic) else view.write(values)

    def __len__(self) -> int:
        if not self._shape:
            raise ArgumentTypeError("a buffer of shape () has no length: use .size.")
        return self._shape[0]

    # Without these, `if flags[0]:` and `flags[0] == 1` would give an answer that ignores the value.
    def __bool__(self) -> NoReturn:
        raise ArgumentTypeError("a Buffer is neither true nor false: test buffer.read(), or `buffer is None`.")

    def __eq__(self, other: object) -> bool:
        if isinstance(other, numbers.Number | np.bool_):
            raise ArgumentTypeError("a Buffer cannot be compared with a number: compare buffer.read().")
        return True if self is other else NotImplemented

    __hash__ = object.__hash__

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.numpy(), dtype, copy=False) if copy is False else np.asarray(self.read(), dtype)

    def __dlpack__(
        self, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: bool | None = None
    ) -> Any:
        return exchange.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return exchange.device_of(self._live().api)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return exchange.cuda_interface(self)

    def __reduce__(self) -> NoReturn:
        raise ArgumentTypeError("a Buffer cannot be pickled or copied: send buffer.read(), or use buffer.to(device).")

    def __repr__(self) -> str:
        state = "" if self._lease == self._block.lease else ", freed"
        return f"<Buffer {self._dtype}{list(self._shape)} on {self._device._queue.label}{state}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """For IPython. `repr` itself never waits for the device."""
        readable = self._lease == self._block.lease and not self._device._queue.mode.get().recorder
        printer.text(f"{self!r}\n{display.values_of(self)}" if readable else repr(self))

    def __del__(self) -> None:
        try:
            if self._base is None and (block := self._block).lease == self._lease > 0:  # Not `Borrowed`.
                block.lease = 0
                self._device._queue.pool.returned.append(block)
        except AttributeError:  # The constructor refused to make it.
            pass

    def _live(self, what: str = "this buffer") -> "Queue":
        queue = self._device._queue
        if self._lease != self._block.lease:
            queue.check_open()
            raise StateError(
                f"{what} has been freed: by free(), by the end of a scope or workspace, or by a reset of its device. "
                "Allocate a new one."
            )
        return queue

    def _writable(self, what: str = "this buffer") -> "Queue":
        if self._block.read_only:
            raise ArgumentError(
                f"{what} cannot be written, as the library that owns its memory shared it read-only. Use a copy, "
                "from buffer.to(device) or dev.from_dlpack(tensor, copy=True)."
            )
        return self._live()

    @property
    def _root(self) -> "Buffer":
        return self if self._base is None else self._base

    def _pin(self) -> Pin:
        return Pin(self._device._queue.pool, self._block, shared=True)

    @property
    def _first(self) -> int:
        """The offset of its first item."""
        return self._arg[1] + (0 if self._dense else extent_of(self._shape, self.strides, 0)[0])

    @property
    def _layout(self) -> Layout | None:
        return layout_of(self._shape, self.strides, self._dtype.itemsize)

    def _at(self, first: int, shape: Shape, dtype: np.dtype, strides: Strides | None = None) -> "Buffer":
        """A view whose first item is at that offset of the block."""
        attrs = self._live().api.attrs
        view = over(self._device, self._block, first, shape, dtype, self._root, strides)
        view._plain = view._plain and not view._shares_last_word(attrs)
        return view

    def _outline(self, start: int = 0) -> np.ndarray:
        """An array for NumPy to reason about. Its lowest address is `start` past one that must never be followed."""
        return exchange.described(self, 2**20 + start + self._first - self._arg[1], HOST, None).array()

    def _shares_last_word(self, attrs: Attrs) -> bool:
        """Whether a device that binds whole words would let a shader write the items after this view."""
        _, offset, nbytes = self._arg
        return attrs.alignment > 1 and nbytes % 4 > 0 and offset + nbytes < sum(self._root._arg[1:])


def over(
    device: "Device",
    block: Block,
    first: int,
    shape: Shape,
    dtype: np.dtype,
    base: Buffer | None = None,
    strides: Strides | None = None,
) -> Buffer:
    """A buffer whose first item is at that offset of a leased block: a view of `base`, or else the lease's holder."""
    dense = strides is None or is_contiguous(shape, strides, dtype.itemsize)
    lead, nbytes = (0, math.prod(shape) * dtype.itemsize) if dense else extent_of(shape, strides or (), dtype.itemsize)
    offset = first - lead if nbytes else 0
    buffer = Buffer.__new__(Buffer)
    buffer._device, buffer._shape, buffer._dtype, buffer._arg = device, shape, dtype, (block.handle, offset, nbytes)
    buffer._strides, buffer._dense = strides, dense
    buffer._plain = dense and is_plain(device.attrs, offset, shape, dtype)
    buffer._block, buffer._lease, buffer._base = block, (block.lease or -1) if base is None else base._lease, base
    return buffer


def is_plain(attrs: Attrs, offset: int, shape: Shape, dtype: np.dtype) -> bool:
    size = math.prod(shape)
    aligned = offset % attrs.alignment == 0 and offset % dtype.itemsize == 0
    return aligned and size * dtype.itemsize <= attrs.max_binding_bytes and max((size, *shape)) < 2**31

"""`Buffer`: a typed, shaped range of a device's memory."""

import math
import numbers
import operator
import threading
from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ..registry import ArgumentError, ArgumentTypeError, BoundsError, StateError
from . import dlpack
from .api import Attrs, Copy, Fill
from .convert import Shape, as_array, as_dtype, as_shape, check_fits
from .pool import Block, Pin

if TYPE_CHECKING:
    from .device import Device
    from .queue import Queue


class Buffer:
    """An array on a device, in C order. A device makes them; slices and views share their memory.

    The memory goes back to the pool when the buffer and all its views are dropped, or on `free()`.
    """

    __slots__ = ("__weakref__", "_arg", "_base", "_block", "_device", "_dtype", "_lease", "_plain", "_shape")

    _device: "Device"
    _dtype: np.dtype
    _shape: Shape
    _arg: tuple[Any, int, int]  # What a backend gets: handle, byte offset, bytes.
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
        return self._arg[2]

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def native(self) -> Any:
        """What the backend's own library calls this memory, such as a CUDA pointer. It is valid while the buffer is."""
        return self._live().api.native(*self._arg[:2])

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
        queue.read(self, array)
        if out is not None and not direct:
            out[...] = array.reshape(out.shape)
        return array if out is None else out

    def read_async(self) -> "Reading":
        """Start reading the values as they are after the work queued so far."""
        array = np.empty(self._shape, self._dtype)
        *waits, finish = self._live().begin_read(self, array)
        return Reading(array, finish, self._device, waits)

    def write(self, values: Any) -> None:
        """Copy in as many values as the buffer holds: from an array, a sequence, or a buffer on any device."""
        queue = self._writable()
        if isinstance(values, Buffer):
            values._live()
            check_fits(values.shape, self._shape)
            if values.dtype is not self._dtype:
                raise ArgumentTypeError(
                    f"cannot copy a buffer of {values.dtype} to one of {self._dtype}: convert it in a kernel, "
                    f"or copy its bits with .view('{self._dtype}')."
                )
            if values.device is self._device:
                return self._copy_from(values)
            queue.stream_to_wait_on("copy from another device")
            values = values.read()
        array = values if isinstance(values, np.ndarray) else as_array(values, self._dtype)
        check_fits(array.shape, self._shape)
        array = as_array(array, self._dtype)
        if queue.mode.get().recorder:  # A graph holds only device work, so it gets its own copy of the values.
            return self._copy_from(self._device.upload(array))
        queue.write(self._block, self._arg[1], array)

    def zero(self) -> None:
        """Set every byte to 0."""
        queue = self._writable()
        if self.nbytes:
            queue.submit(Fill(*self._arg), (self._block,))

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
        return dlpack.array_at(view.ctypes.data, self, (view, self._pin()))

    def view(self, dtype: Any) -> "Buffer":
        """The same bytes as another dtype. The last axis grows or shrinks to fit, as in NumPy."""
        dtype = as_dtype(dtype)
        if dtype.itemsize == self._dtype.itemsize:
            return self._view(self._shape, dtype)
        *outer, last = self._shape or (1,)
        count, odd = divmod(last * self._dtype.itemsize, dtype.itemsize)
        if odd:
            raise ArgumentError(
                f"the last axis has {last * self._dtype.itemsize} bytes, which is no whole number of {dtype}: "
                "slice or reshape the buffer first."
            )
        return self._view((*outer, count), dtype)

    def reshape(self, *shape: Any) -> "Buffer":
        """The same items in another shape. One extent may be -1."""
        extents = shape[0] if len(shape) == 1 and type(shape[0]) is tuple else shape
        if all(type(extent) is int and extent > 0 for extent in extents) and math.prod(extents) == self.size:
            return self._view(as_shape(extents), self._dtype)
        try:  # NumPy knows the other rules, and a broadcast array takes no memory.
            extents = np.broadcast_to(False, self._shape).reshape(*shape).shape
        except (TypeError, ValueError) as error:
            raise ArgumentError(f"cannot give a buffer of shape {self._shape} that shape: {error}.") from None
        return self._view(as_shape(extents), self._dtype)

    def overlaps(self, other: "Buffer") -> bool:
        """Whether the two may share any byte."""
        if not isinstance(other, Buffer):
            raise ArgumentTypeError(f"overlaps() takes a Buffer, not a {type(other).__name__}.")
        if self._live() is not other._live() or not (self.nbytes and other.nbytes):
            return False
        if self._block is other._block:
            ours, theirs = self._arg[1], other._arg[1]
        elif not (self._block.release or other._block.release):
            return False
        elif "dlpack" in self._device.attrs.features:  # Adopted memory can be a second name for any other.
            ours, theirs = self.native, other.native
        else:
            return "wrap" in self._device.attrs.features and self._native_base() == other._native_base()
        return ours < theirs + other.nbytes and theirs < ours + self.nbytes

    def free(self) -> None:
        """Give the memory back now, which ends all views of it. On a view, this ends that view alone."""
        pool = self._device._queue.pool
        if self._base is None:
            pool.end_lease(self._block, self._lease)
        self._lease, self._base, self._arg = -1, None, (None, 0, self._arg[2])
        pool.settle(fully=self._block.release is not None)

    def __getitem__(self, key: Any) -> "Buffer":
        """A view of a contiguous part: integers for leading axes, then at most one slice."""
        keys = list(key) if isinstance(key, tuple) else [key]
        while keys and (keys[-1] is Ellipsis or _is_whole(keys[-1])):
            keys.pop()
        if sum(each is not Ellipsis for each in keys) > len(self._shape):
            raise BoundsError(f"{len(keys)} indices are too many for a buffer of shape {self._shape}.")
        first, shape = 0, self._shape
        for position, each in enumerate(keys, 1):
            extent, shape = shape[0], shape[1:]
            start, count = _range_of(each, extent)
            first += start * math.prod(shape)
            if count is not None:
                if position < len(keys):
                    raise ArgumentError(f"{key!r} is not one contiguous range: slice only the last axis you index.")
                shape = (count, *shape)
        return self._view(shape, self._dtype, first * self._dtype.itemsize)

    def __setitem__(self, key: Any, values: Any) -> None:
        self[key].write(values)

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
        return dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.device_of(self._live().api)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return dlpack.cuda_interface(self)

    def __reduce__(self) -> NoReturn:
        raise ArgumentTypeError("a Buffer cannot be pickled or copied: send buffer.read(), or use buffer.to(device).")

    def __repr__(self) -> str:
        state = "" if self._lease == self._block.lease else ", freed"
        return f"<Buffer {self._dtype}{list(self._shape)} on {self._device._queue.label}{state}>"

    def __del__(self) -> None:
        try:
            if self._base is None and (block := self._block).lease == self._lease:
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

    def _native_base(self) -> Any:
        return self._device._queue.api.native(self._block.handle, 0)

    def _pin(self) -> Pin:
        return Pin(self._device._queue.pool, self._block, shared=True)

    def _view(self, shape: Shape, dtype: np.dtype, skip: int = 0) -> "Buffer":
        attrs = self._live().api.attrs
        view = over(self._device, self._block, self._arg[1] + skip, shape, dtype, self._root)
        view._plain = view._plain and not view._shares_last_word(attrs)
        return view

    def _shares_last_word(self, attrs: Attrs) -> bool:
        """Whether a device that binds whole words would let a shader write the items after this view."""
        _, offset, nbytes = self._arg
        return attrs.alignment > 1 and nbytes % 4 > 0 and offset + nbytes < sum(self._root._arg[1:])

    def _copy_from(self, source: "Buffer") -> None:
        (handle, offset, nbytes), queue = self._arg, self._device._queue
        if not nbytes:
            return
        if self.overlaps(source):
            with self._device.workspace(self._shape, self._dtype) as temporary:
                queue.submit(Copy(*source._arg[:2], *temporary._arg), (source._block, temporary._block))
                queue.submit(Copy(*temporary._arg[:2], *self._arg), (temporary._block, self._block))
        else:
            queue.submit(Copy(*source._arg[:2], handle, offset, nbytes), (source._block, self._block))
        queue.checks.copied(source, self, queue.mode.get())


class Reading:
    """A read in progress. Call `result()`, or `await` it."""

    def __init__(
        self, array: np.ndarray, finish: Callable[[], None], device: "Device", waits: Sequence[Callable[[], None]] = ()
    ) -> None:
        self._array, self._device, self._steps = array, device, [*waits, finish]
        self._error: BaseException | None = None
        self._lock = threading.Lock()

    def result(self) -> np.ndarray:
        """Wait for the values."""
        self._advance(0)
        if self._error:
            raise self._error
        return self._array

    def __await__(self) -> Generator[Any, None, np.ndarray]:
        import asyncio  # Slow to import, and whoever awaits has it already.

        # The last step takes the failed checks. The thread would take them even for a task that was cancelled.
        yield from asyncio.to_thread(self._advance, 1).__await__()
        return self.result()

    def _advance(self, steps_to_leave: int) -> None:
        with self._lock:
            try:
                while len(self._steps) > steps_to_leave:
                    self._device._queue.wait(self._steps.pop(0))
            except Exception as error:
                self._error, self._steps = error, []
            except BaseException:
                self._error = StateError("this read was interrupted, and has no values: read the buffer again.")
                self._steps = []
                raise


def over(
    device: "Device", block: Block, offset: int, shape: Shape, dtype: np.dtype, base: Buffer | None = None
) -> Buffer:
    """A buffer over part of a leased block: a view of `base`, or else the holder of the lease."""
    nbytes = math.prod(shape) * dtype.itemsize
    offset = offset if nbytes else 0
    buffer = Buffer.__new__(Buffer)
    buffer._device, buffer._shape, buffer._dtype, buffer._arg = device, shape, dtype, (block.handle, offset, nbytes)
    buffer._plain = is_plain(device.attrs, offset, shape, dtype)
    buffer._block, buffer._lease, buffer._base = block, (block.lease or -1) if base is None else base._lease, base
    return buffer


def is_plain(attrs: Attrs, offset: int, shape: Shape, dtype: np.dtype) -> bool:
    size = math.prod(shape)
    aligned = offset % attrs.alignment == 0 and offset % dtype.itemsize == 0
    return aligned and size * dtype.itemsize <= attrs.max_binding_bytes and max((size, *shape)) < 2**31


def _is_whole(key: Any) -> bool:
    return isinstance(key, slice) and key.start is key.stop is key.step is None


def _range_of(key: Any, extent: int) -> tuple[int, int | None]:
    """The first position that an index or slice selects, and for a slice how many."""
    try:
        if isinstance(key, slice):
            if key.step is not None and operator.index(key.step) != 1:
                raise ArgumentError(f"a buffer's slice cannot have the step {key.step}: read() it, or use a kernel.")
            start, stop, _ = key.indices(extent)
            return start, max(stop - start, 0)
        if isinstance(key, bool):  # To NumPy that is a mask, not the index 0 or 1.
            raise TypeError
        index = operator.index(key)
    except TypeError:
        raise ArgumentTypeError(f"a buffer takes integers and slices of integers as indices, not {key!r}.") from None
    if not -extent <= index < extent:
        raise BoundsError(f"the index {index} is out of range for an axis of {extent} items.")
    return index % extent, None

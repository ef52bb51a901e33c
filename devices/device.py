"""`Device`: what users hold. It makes buffers, and opens the `with` blocks that change how work is queued."""

import math
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NoReturn

import numpy as np

from ..registry import ArgumentTypeError, OutOfMemory
from . import exchange, lifetime
from .api import Attrs, DeviceAPI, Fill
from .buffer import Buffer, is_plain, over
from .convert import Shape, as_array, as_dtype, as_layout
from .graph import Graph, capture
from .layout import Strides
from .pool import Block, Memory, size_class
from .profile import Profile, profile
from .queue import Queue
from .streams import Event, Stream, leave_streams

_new = object.__new__


class Scope:
    """The buffers made inside `with dev.scope() as scope:`, which are freed at its end."""

    def __init__(self, outer: dict[Block, int] | None) -> None:
        self._outer = outer
        self._leases: dict[Block, int] = {}

    def keep(self, buffer: Buffer) -> Buffer:
        """Let a buffer outlive this scope, and return it."""
        if not isinstance(buffer, Buffer):
            raise ArgumentTypeError(f"keep() takes a Buffer, not {type(buffer).__name__}.")
        buffer._live()
        if (lease := self._leases.pop(buffer._block, 0)) and self._outer is not None:
            self._outer[buffer._block] = lease
        return buffer


class Device:
    """An open device, from `devices.get` or `devices.open`. Any number of threads may use it at once."""

    def __init__(self, api: DeviceAPI, name: str, label: str, max_memory: int | None) -> None:
        self.name = name
        self.attrs: Attrs = api.attrs
        self._queue = Queue(api, label)
        self._queue.pool.budget = max_memory
        self._layouts: dict[Any, tuple[Shape, np.dtype, int, int, bool]] = {}
        self._release: weakref.finalize = lifetime.watch(self, self._queue)

    @property
    def api(self) -> DeviceAPI:
        """The raw backend, which checks nothing."""
        self._release.detach()  # Its new holder may outlive this object, so only close() may close it now.
        return self._queue.backend

    def empty(self, shape: Any, dtype: Any = "float32") -> Buffer:
        """A buffer of any content."""
        # This is the whole cost of an allocation in a loop, hence the remembered layouts and the inlined `over`.
        try:
            extents, dtype_, nbytes, size, plain = self._layouts[shape, dtype]
            if extents is not shape and type(shape if type(shape) is not tuple else sum(shape)) is not int:
                raise KeyError  # 4.0 equals 4, but is no shape.
        except (KeyError, TypeError):
            extents, dtype_, nbytes, size, plain = self._layout(shape, dtype)
        queue = self._queue
        block = queue.pool.take(size, nbytes)
        buffer = _new(Buffer)
        buffer._device = self
        buffer._shape = extents
        buffer._dtype = dtype_
        buffer._arg = (block.handle, 0, nbytes)
        buffer._strides = None
        buffer._dense = True
        buffer._plain = plain
        buffer._block = block
        buffer._lease = block.lease or -1  # Another thread's reset may have ended it already.
        buffer._base = None
        if (scope := queue.mode.get().scope) is not None:
            scope[block] = buffer._lease
        return buffer

    def alloc(self, shape: Any, dtype: Any = "float32") -> Buffer:
        """A buffer of zeros. If made during a capture, it is zeroed again by each replay."""
        buffer = self.empty(shape, dtype)
        if buffer.nbytes and self._queue.mode.get().recorder:
            self._queue.run_now(Fill(*buffer._arg), (buffer._block,))
        buffer.zero()
        return buffer

    def upload(self, values: Any, dtype: Any = None) -> Buffer:
        """A buffer with the values, shape and, unless `dtype` is given, the dtype of any array or sequence."""
        dtype = None if dtype is None else as_dtype(dtype)
        if not isinstance(values, (Buffer, np.ndarray)) and (place := exchange.foreign_place(values)):
            with exchange.readable(self, values, place) as array:
                is_copy = isinstance(array, Buffer) and (dtype is None or dtype is array.dtype)
                return array.to(self) if is_copy else self.upload(array, dtype)
        # An array is made contiguous only once there is room for it: a broadcast one can be of any size.
        array = values if isinstance(values, np.ndarray) else as_array(values, dtype, asked=True)
        buffer = self.empty(array.shape, as_dtype(array.dtype) if dtype is None else dtype)
        self._queue.write(buffer._block, 0, as_array(array, buffer.dtype, asked=True))
        return buffer

    @contextmanager
    def workspace(self, shape: Any, dtype: Any = "float32") -> Iterator[Buffer]:
        """Scratch of any content for a `with` block. Work that uses it need not have finished by the end."""
        api, pool = self._queue.api, self._queue.pool
        if type(self._queue.backend).alloc_workspace is DeviceAPI.alloc_workspace:
            buffer = self.empty(shape, dtype)
            pool.expect_scratch(buffer.nbytes)
        else:
            self._queue.check_open()
            extents, dtype, nbytes, _, _ = self._layout(shape, dtype)
            buffer = over(self, pool.adopt(api.alloc_workspace(nbytes or 1), 0, api.free_workspace), 0, extents, dtype)
        try:
            yield buffer
        finally:
            buffer.free()

    def pinned(self, shape: Any, dtype: Any = "float32") -> np.ndarray:
        """A NumPy array of zeros, in the host memory that this device copies fastest."""
        self._queue.check_open()
        extents, dtype, nbytes, _, _ = self._layout(shape, dtype)
        try:
            memory = self._queue.api.alloc_pinned(min(nbytes or 1, 2**62))
        except MemoryError as error:
            raise OutOfMemory(f"cannot pin {nbytes:,} bytes of host memory ({error}): ask for less.") from None
        memory[:] = 0
        return memory[:nbytes].view(dtype).reshape(extents)

    def wrap(self, native: Any, shape: Any, dtype: Any = "float32") -> Buffer:
        """A buffer over memory that someone else owns, such as a `wgpu.GPUBuffer` or a CUDA pointer."""
        read_only = getattr(native, "__cuda_array_interface__", {}).get("data", (0, False))[1]
        shape, dtype = as_layout(shape, dtype)
        if 0 in shape:
            return self.empty(shape, dtype)
        block, offset = self._adopt(native, math.prod(shape) * dtype.itemsize, native)
        block.read_only = bool(read_only)
        return self._over(block, offset, shape, dtype)

    def from_dlpack(self, tensor: Any, *, copy: bool | None = None) -> Buffer:
        """A buffer over another library's tensor. Host memory that the device cannot reach is copied.

        With `copy=False` that is an error instead, and with `copy=True` there is always a copy.
        """
        self._queue.check_open()
        if isinstance(tensor, Buffer) and (tensor.device is self or copy is not False):
            return tensor.to(self) if copy or tensor.device is not self else tensor[...]
        return exchange.from_dlpack(self, tensor, copy)

    def sync(self) -> None:
        """Wait for all work on all streams, and raise the failed checks that are the caller's."""
        self._queue.sync()

    def stream(self, theirs: Any = None) -> Stream:
        """A new stream, or another library's CUDA stream as one of ours."""
        return Stream(self, theirs)

    def event(self) -> Event:
        """An event after the work queued so far on the current stream."""
        mode = self._queue.mode.get()
        return Event(self, mode.stream, mode.theirs)

    def capture(self) -> AbstractContextManager[Graph]:
        """Record the calling thread's launches and copies in a graph, without running them."""
        return capture(self)

    def profile(self) -> AbstractContextManager[Profile]:
        """Time every launch and copy, of all threads, during a `with` block."""
        return profile(self._queue)

    @contextmanager
    def scope(self) -> Iterator[Scope]:
        """Free, at the end of a `with` block, the buffers that the calling thread made inside it."""
        queue = self._queue
        scope = Scope(queue.mode.get().scope)
        try:
            with queue.within(scope=scope._leases):
                yield scope
        finally:
            for block, lease in list(scope._leases.items()):
                queue.pool.end_lease(block, lease)
            queue.pool.settle()

    def memory(self) -> Memory:
        """The pool's figures."""
        return self._queue.pool.memory()

    def trim(self) -> None:
        """Give all pooled memory back to the backend."""
        self._queue.pool.trim()

    def reset(self) -> None:
        """Free every buffer and graph. Functions stay compiled. No other thread may be using the device meanwhile."""
        leave_streams(self)
        self._queue.recount()
        self._queue.stream_to_wait_on("reset the device")
        self._queue.reset()

    def close(self) -> None:
        """Release everything. Memory that another library's array still shares goes when that array does."""
        self._release.detach()
        lifetime.close(self._queue)

    def __enter__(self) -> "Device":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise ArgumentTypeError(f"a Device cannot be pickled: send {self._queue.label!r}, and call devices.get there.")

    def __repr__(self) -> str:
        return f"<Device {self._queue.label}: {self.attrs.name}{', closed' if self._queue.pool.closed else ''}>"

    def _layout(self, shape: Any, dtype: Any) -> tuple[Shape, np.dtype, int, int, bool]:
        extents, dtype_ = as_layout(shape, dtype)
        nbytes = math.prod(extents) * dtype_.itemsize
        layout = (extents, dtype_, nbytes, size_class(nbytes), is_plain(self.attrs, 0, extents, dtype_))
        if type(shape) in (int, tuple) and isinstance(dtype, str | type | np.dtype):
            if len(self._layouts) >= 1024:
                self._layouts.clear()
            self._layouts[shape if type(shape) is int else extents, dtype] = layout
        return layout

    def _adopt(self, native: Any, nbytes: int, owner: object) -> tuple[Block, int]:
        """A block for someone else's memory, and the offset of that in it."""
        queue, api = self._queue, self._queue.api
        queue.check_open()
        handle, offset = api.wrap(native, nbytes)
        block = queue.pool.adopt(handle, nbytes, lambda handle, _owner=owner: api.unwrap(handle))
        if (scope := queue.mode.get().scope) is not None:
            scope[block] = block.lease
        return block, offset

    def _over(self, block: Block, first: int, shape: Shape, dtype: Any, strides: Strides | None = None) -> Buffer:
        return over(self, block, first, shape, as_dtype(dtype), None, strides)

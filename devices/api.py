"""The contract between the core and a backend. docs/plugins.md states it rule by rule."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from types import TracebackType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from ..registry import NotSupported
from .info import FunctionInfo
from .pool import Pool
from .target import Target, known_quirks

if TYPE_CHECKING:
    from .probe import Probe

Triple = tuple[int, int, int]

# launch(args, grid, block, shared_bytes, stream). `args` has one item for each of `info.params`: a buffer is
# (handle, byte_offset, nbytes) and a scalar a checked Python number. No grid or block has a 0. An empty buffer has
# nbytes 0 and offset 0 in a real allocation. It returns None, or the value of code that itself returns one.
Launcher = Callable[[tuple[Any, ...], Triple, Triple, int, Any], Any]

_ZEROS_BYTES = 2**20


@dataclass(frozen=True)
class Attrs:
    """What a device is and can do.

    Features of code: "f16", "f64", "i64", "atomic_i64", "atomic_f64", and any that a format names, such as "subgroups".
    Features of the optional groups of `DeviceAPI`: "streams", "graphs", "host_view", "pinned", "wrap", "dlpack" and
    "addresses".
    """

    name: str  # The hardware or runtime, for people.
    formats: tuple[str, ...] = ()  # The code formats that `load` takes, preferred first.
    features: frozenset[str] = frozenset()
    _: KW_ONLY
    memory_bytes: int | None = None  # None: unknown.
    max_buffer_bytes: int = 2**48
    max_binding_bytes: int = 2**48  # The most of one buffer that a launch can take.
    max_buffers: int = 4096  # Buffer arguments in one launch.
    max_grid: Triple = (2**31 - 1, 2**31 - 1, 2**31 - 1)
    max_block: Triple = (1024, 1024, 1024)
    max_threads: int = 1024  # In one block.
    max_shared_bytes: int = 48 * 1024  # In one block, static and dynamic together.
    alignment: int = 1  # The offset of each buffer in a launch is a multiple of this.
    software: bool = False  # A GPU imitated on the CPU. It ranks below every other device.
    vector_bits: int = 0  # These two are as in `Target`.
    quirks: frozenset[str] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "formats", (self.formats,) if isinstance(self.formats, str) else tuple(self.formats))
        object.__setattr__(self, "features", frozenset(self.features))
        object.__setattr__(self, "quirks", known_quirks(self.quirks))

    @property
    def target(self) -> Target:
        """What generators are told of this device."""
        return Target(**{field.name: getattr(self, field.name) for field in fields(Target)})


class Launch(NamedTuple):
    """A recorded launch. `launcher` is the very object that `DeviceAPI.load` returned."""

    launcher: Launcher
    args: tuple[Any, ...]
    grid: Triple
    block: Triple
    shared_bytes: int


class Copy(NamedTuple):
    """A recorded copy within the device."""

    src: Any
    src_offset: int
    dst: Any
    dst_offset: int
    nbytes: int


class Fill(NamedTuple):
    """A recorded zeroing."""

    handle: Any
    offset: int
    nbytes: int


Command = Launch | Copy | Fill


class DeviceAPI(ABC):
    """A backend: `attrs` and five methods. The rest is optional.

    The constructor takes the options of `devices.open`: `index` for "name:1", and `max_memory` if it names that
    parameter. It raises `DeviceUnavailable`, with what to install, where it cannot open.

    Any method may be called from any thread, by several at once, but from a finaliser only to end a dropped device.
    Requests are valid and never of 0 bytes. `stream` is None for the default stream. Work on one stream runs in
    order, and the default stream is in order with all others: its work waits for all earlier work, and all later work
    waits for it.
    """

    attrs: Attrs
    priority: ClassVar[int] = 0  # `devices.available()` puts the highest first.
    by_name_only: ClassVar[bool] = False  # Whether it is left out of those, and so is never chosen unasked.
    fork_safe: ClassVar[bool] = False  # Whether a forked child can open a new device once its parent has had one.

    @abstractmethod
    def alloc(self, nbytes: int) -> Any:
        """A handle, which is anything but a memoryview, to `nbytes` of any content. Raises MemoryError if full."""

    @abstractmethod
    def free(self, handle: Any) -> None:
        """Release an allocation. The core has waited for the work that used it."""

    @abstractmethod
    def copy_from_to(self, src: Any, src_offset: int, dst: Any, dst_offset: int, nbytes: int, stream: Any) -> None:
        """Copy any number of bytes, at any offsets. The ranges never overlap, but may be of one allocation.

        One side may be the host: a memoryview of contiguous bytes, which is the caller's again on return.
        """

    @abstractmethod
    def stream_sync(self, stream: Any) -> None:
        """Return once the work queued on `stream` is done: for None, all work."""

    @abstractmethod
    def load(self, format: str, code: str | bytes, info: FunctionInfo) -> Launcher:
        """Compile the function `info.entry` of `code`. Raises `CompileError` with the compiler's log."""

    def load_generated(self, format: str, generate: Callable[[Target], str | bytes], info: FunctionInfo) -> Launcher:
        """As `load`, for a function whose code is generated. A backend may ask for several variants, now or later."""
        return self.load(format, generate(self.attrs.target), info)

    def variable(self, format: str, code: str | bytes, name: str) -> tuple[Any, int, int, object]:
        """(handle, offset, nbytes, keeper) of a variable that the functions of `code` share. It raises `NotFound`.

        The variable keeps its place and value for as long as `keeper` lives. The core never frees the handle.
        """
        raise self._lacks("variables that the host can reach; pass a buffer to the function")

    def close(self) -> None:  # noqa: B027
        """Release what the constructor took. The core has waited for all work and freed its allocations."""

    def fill(self, handle: Any, offset: int, nbytes: int, stream: Any) -> None:
        """Zero any number of bytes at any offset."""
        zeros = memoryview(bytearray(min(nbytes, _ZEROS_BYTES)))
        for done in range(0, nbytes, _ZEROS_BYTES):
            self.copy_from_to(zeros, 0, handle, offset + done, min(_ZEROS_BYTES, nbytes - done), stream)

    def begin_read(self, parts: Sequence[tuple[Any, int, memoryview]], stream: Any) -> Callable[[], None]:
        """Queue, as one round trip, a copy from each (handle, offset) that fills its memoryview.

        Returns a function that waits until they are filled. It is called at most once, from any thread.
        """
        for handle, offset, host in parts:
            self.copy_from_to(handle, offset, host, 0, host.nbytes, stream)
        return lambda: None

    # Workspaces: scratch that is taken and given back in a steady loop.

    @cached_property  # The long name leaves `_pool` to backends.
    def _anydevice_pool(self) -> Pool:
        is_told = type(self).mark_unwritten is not DeviceAPI.mark_unwritten  # The call would slow each allocation.
        return Pool(self, self.mark_unwritten if is_told else None)

    def alloc_workspace(self, nbytes: int) -> Any:
        """A handle to at least `nbytes` of scratch."""
        return self._anydevice_pool.lend(nbytes)

    def free_workspace(self, handle: Any) -> None:
        """Give scratch back. Work that uses it may still be queued on the default stream."""
        self._anydevice_pool.take_back(handle)

    # Streams and events (feature "streams"). By default there is one queue, and an event is a reading of the clock.
    # Streams and events, like graphs below, release what they hold when they are collected.

    def create_stream(self) -> Any:
        """A new stream, or None where the default stream stands for all."""
        return None

    def record_event(self, stream: Any) -> Any:
        """A mark after the work queued on `stream` so far."""
        self.stream_sync(stream)
        return time.perf_counter()

    def wait_event(self, stream: Any, event: Any) -> None:  # noqa: B027
        """Make later work on `stream` wait for `event`, without blocking the host."""

    def event_sync(self, event: Any) -> None:  # noqa: B027
        """Return once the device has passed `event`."""

    def elapsed(self, start: Any, end: Any) -> float:
        """Seconds on the device between two events, both of which have been waited for."""
        return end - start

    # Graphs (feature "graphs", where they are native).

    def build_graph(self, commands: Sequence[Command]) -> Callable[[Any], None]:
        """Return `replay(stream)`, which runs the commands in order. Their memory outlives its last call."""
        methods = {Copy: self.copy_from_to, Fill: self.fill}
        calls: list[Any] = [(c.launcher, c[1:]) if isinstance(c, Launch) else (methods[type(c)], c) for c in commands]

        def replay(stream: Any) -> None:
            for call, arguments in calls:
                call(*arguments, stream)

        return replay

    # Memory that others can see.

    def host_view(self, handle: Any, offset: int, nbytes: int) -> np.ndarray:
        """The memory itself as a writable uint8 array, which stays mapped while it lives (feature "host_view")."""
        raise self._lacks("memory that the host can see; use read()")

    def alloc_pinned(self, nbytes: int) -> np.ndarray:
        """A uint8 host array that the device copies fastest, freed when collected (feature "pinned")."""
        return np.empty(nbytes, np.uint8)

    def wrap(self, native: Any, nbytes: int) -> tuple[Any, int]:
        """(handle, offset) for `nbytes` of someone else's memory, which this method must check (feature "wrap").

        With the feature "dlpack", `native` may be an address. It raises `ArgumentError` for memory it cannot use.
        """
        raise self._lacks("a way to adopt outside memory; use upload()")

    def unwrap(self, handle: Any) -> None:  # noqa: B027
        """Forget a handle that `wrap` gave, and leave the memory alone. Queued work may still use it."""

    def native(self, handle: Any, offset: int) -> Any:
        """What the backend's own library calls this memory: an address, if it has the feature "dlpack"."""
        raise self._lacks("a native handle to share; use read()")

    def dlpack_device(self) -> tuple[int, int]:
        """DLPack's device type and id (feature "dlpack")."""
        raise self._lacks("DLPack; use read() and upload()")

    def dlpack_stream(self, stream: Any) -> int | None:
        """The number by which DLPack knows `stream`, or None on a device type that has no streams."""
        return None

    def order_streams(self, first: int, then: int) -> None:  # noqa: B027
        """Make later work on the stream numbered `then` wait for the work queued on `first`, by DLPack's numbers."""

    # The feature "addresses" promises that any address on its DLPack device serves as a handle, with no `wrap`, and
    # that kernels can write the memory of `alloc_pinned` at its own. A device that numbers its streams then has these.

    def wrap_stream(self, number: int) -> Any:
        """Another library's stream, by DLPack's number. It need not be in order with the default stream."""
        raise self._lacks("a way to work on another library's stream")

    def is_capturing(self, stream: Any) -> bool:
        """Whether that library is recording a graph on a stream from `wrap_stream`."""
        return False

    # For a backend that helps to find faults in kernels.

    def mark_unwritten(self, handle: Any) -> None:  # noqa: B027
        """The pool is giving this allocation out again, so nothing that it holds counts as written."""

    def trace_failure(self, error: Exception) -> TracebackType | None:
        """Frames within the kernel, for a failed check that the core is about to raise."""
        return None

    @classmethod
    def diagnose(cls, index: int) -> "Probe | None":
        """The backend's own stages for `anydevice doctor`, or None for the general ones."""
        return None

    def unbroken(self) -> AbstractContextManager[None]:
        """Surrounds an operation and the two events that time it, for a backend that submits in batches."""
        return nullcontext()

    def _lacks(self, what: str) -> NotSupported:
        return NotSupported(f"{self.attrs.name} does not have {what}.")

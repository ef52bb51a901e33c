"""The debug backend. A handle is an `Allocation`, and work is done when its call returns."""

import functools
import platform
import threading
from types import TracebackType
from typing import Any

import numpy as np

from ...registry import CompileError, OutOfMemory
from ..api import Attrs, DeviceAPI, Launcher, Triple
from ..cpu import memory as host_memory
from ..host import DLPACK_CPU, copy
from ..info import FunctionInfo

FORMAT = "python-debug"

_FEATURES = frozenset({"f16", "f64", "i64", "atomic_i64", "atomic_f64", "host_view", "wrap", "dlpack"})


class Allocation:
    """Bytes, and for each a 1 once it has been written. Of another's memory, that is not known."""

    def __init__(self, data: np.ndarray, written: np.ndarray | None, owner: object = None) -> None:
        self.data, self.written, self._owner = data, written, owner

    def note_write(self, offset: int, nbytes: int) -> None:
        if self.written is not None:
            self.written[offset : offset + nbytes] = 1


class DebugAPI(DeviceAPI):
    """Runs one thread of a kernel at a time."""

    fork_safe = True
    by_name_only = True
    _yields_its_name = True  # A plugin from before it was built in may be called debug.

    def __init__(self) -> None:
        from . import launch, reports

        self.attrs = Attrs(
            f"Python {platform.python_version()}",
            (FORMAT,),
            _FEATURES,
            memory_bytes=host_memory.physical_bytes(),
            software=True,
            quirks=frozenset(),
        )
        self._failures = reports.Failures()
        self._run = functools.partial(launch.run, self._failures)
        self._one_at_a_time = threading.RLock()  # Launches from two of the host's threads may share atomics.

    def alloc(self, nbytes: int) -> Allocation:
        if 2 * nbytes > (self.attrs.memory_bytes or 2 * nbytes):
            raise OutOfMemory(f"debug needs twice that, and this machine has {self.attrs.memory_bytes:,} bytes.")
        return Allocation(host_memory.aligned(nbytes), np.zeros(nbytes, np.uint8))

    def free(self, handle: Allocation) -> None:
        handle.data, handle.written = np.empty(0, np.uint8), None

    def mark_unwritten(self, handle: Allocation) -> None:
        handle.written = np.zeros(handle.data.size, np.uint8)

    def copy_from_to(self, src: Any, src_offset: int, dst: Any, dst_offset: int, nbytes: int, stream: Any) -> None:
        source, target = slice(src_offset, src_offset + nbytes), slice(dst_offset, dst_offset + nbytes)
        copy(_bytes(src)[source], _bytes(dst)[target])
        if isinstance(dst, Allocation) and dst.written is not None:
            dst.written[target] = src.written[source] if getattr(src, "written", None) is not None else 1

    def fill(self, handle: Allocation, offset: int, nbytes: int, stream: Any) -> None:
        handle.data[offset : offset + nbytes] = 0
        handle.note_write(offset, nbytes)

    def stream_sync(self, stream: Any) -> None:
        pass

    def load(self, format: str, code: str | bytes, info: FunctionInfo) -> Launcher:
        from .program import Code

        if not isinstance(code, Code):  # Python from a file could do anything.
            raise CompileError(
                f"debug runs only the code that it generates from a kernel's IR, and not this text of {info.name}. "
                "Write the function with @al.kernel."
            )
        program = code.program

        def launch(args: tuple[Any, ...], grid: Triple, block: Triple, shared_bytes: int, stream: Any) -> None:
            __tracebackhide__ = True
            with self._one_at_a_time:
                self._run(program, args, grid, block)

        return launch

    def trace_failure(self, error: Exception) -> TracebackType | None:
        return self._failures.take(error)

    # What others write to memory that they can see goes unnoticed, so it counts as written.

    def host_view(self, handle: Allocation, offset: int, nbytes: int) -> np.ndarray:
        handle.note_write(offset, nbytes)
        return handle.data[offset : offset + nbytes]

    def native(self, handle: Allocation, offset: int) -> int:
        handle.note_write(0, handle.data.size)
        return handle.data.ctypes.data + offset

    def wrap(self, native: Any, nbytes: int) -> tuple[Allocation, int]:
        address, export = host_memory.borrow(native, nbytes)
        offset = address % host_memory.LINE  # The core tells alignment from the offset.
        data = np.frombuffer(host_memory.at(address - offset, offset + nbytes), np.uint8)
        return Allocation(data, None, export), offset

    def dlpack_device(self) -> tuple[int, int]:
        return DLPACK_CPU


def _bytes(side: Allocation | memoryview) -> memoryview:
    return side.data.data if isinstance(side, Allocation) else side

"""The wasm backend. A handle is an address in the device's linear memory, and work is done when its call returns."""

import operator
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...registry import ArgumentError, ArgumentTypeError, DeviceUnavailable
from ..api import Attrs, Command, DeviceAPI, Launcher
from ..host import DLPACK_CPU, copy, thread_count
from ..info import FunctionInfo


class WasmAPI(DeviceAPI):
    """The CPU. `threads` is the most host threads that one launch uses; by default, one for each core."""

    priority = 10
    fork_safe = True

    def __init__(self, index: int = 0, max_memory: int | None = None, threads: int | None = None) -> None:
        if index != 0:
            raise DeviceUnavailable(f"there is no wasm:{index}: there is one wasm device. Use 'wasm'.")
        threads = thread_count(threads)
        try:
            from . import engine, memory, runtime
        except (ImportError, OSError, RuntimeError) as error:
            raise DeviceUnavailable(f"wasmtime does not load ({error}). Run: pip install wasmtime") from error
        try:
            self._runtime = runtime.Runtime(threads)
        except (*engine.FAILURES, MemoryError) as error:
            raise DeviceUnavailable(
                "wasmtime cannot reserve the device's addresses, about 12 GiB. Raise `ulimit -v`."
            ) from error
        self._stop = weakref.finalize(self, self._runtime.close)
        self._stop.atexit = False
        self._memory = self._runtime.data
        # The core holds buffers to `max_memory`. All addresses stay open, so that gaps never eat into that budget.
        room = memory.CAPACITY - memory.MARGIN - self._memory.start
        self.attrs = Attrs(
            f"wasmtime, {threads} thread{'s' * (threads > 1)}",
            ("wat", "wasm"),
            frozenset({"f16", "f64", "i64", "atomic_i64", "atomic_f64", "graphs", "host_view", "wrap", "dlpack"}),
            memory_bytes=room if max_memory is None else min(room, max_memory),
            max_buffer_bytes=room,
            max_binding_bytes=room,
            max_buffers=990,
            max_grid=(2**31 - 1, 2**16 - 1, 2**16 - 1),
            vector_bits=128,
            quirks=frozenset(),
        )

    def close(self) -> None:
        self._stop()

    def alloc(self, nbytes: int) -> int:
        return self._memory.alloc(nbytes)

    def free(self, handle: int) -> None:
        self._memory.free(handle)

    def copy_from_to(self, src: Any, src_offset: int, dst: Any, dst_offset: int, nbytes: int, stream: Any) -> None:
        copy(self._bytes(src, src_offset, nbytes), self._bytes(dst, dst_offset, nbytes))

    def fill(self, handle: int, offset: int, nbytes: int, stream: Any) -> None:
        self._memory.zero(handle + offset, nbytes)

    def stream_sync(self, stream: Any) -> None:
        pass

    def load(self, format: str, code: str | bytes, info: FunctionInfo) -> Launcher:
        return self._runtime.load(code, info)

    def build_graph(self, commands: Sequence[Command]) -> Callable[[Any], None]:
        return self._runtime.build_graph(commands)

    def host_view(self, handle: int, offset: int, nbytes: int) -> np.ndarray:
        return self._memory.array(handle + offset, nbytes)

    def wrap(self, native: Any, nbytes: int) -> tuple[int, int]:
        try:
            start = operator.index(native) - self._memory.base
        except TypeError:
            raise ArgumentTypeError(f"wasm wraps a host address, not a {type(native).__name__}.") from None
        if not self._memory.start <= start <= self._memory.size - nbytes:
            raise ArgumentError(
                "wasm kernels reach only their device's own memory, and this is outside it. Use upload()."
            )
        return start, 0

    def native(self, handle: int, offset: int) -> int:
        return self._memory.base + handle + offset

    def dlpack_device(self) -> tuple[int, int]:
        return DLPACK_CPU

    def _bytes(self, side: int | memoryview, offset: int, nbytes: int) -> memoryview:
        if isinstance(side, memoryview):
            return side[offset : offset + nbytes]
        return self._memory.view[side + offset : side + offset + nbytes]

"""The cpu backend. A handle is an address in this process, and work is done when its call returns."""

import ctypes
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...registry import DeviceUnavailable, OutOfMemory
from ..api import Attrs, Command, DeviceAPI, Launcher
from ..host import DLPACK_CPU, copy, thread_count
from ..info import FunctionInfo
from ..probe import Facts, Probe
from . import memory, processor

_FEATURES = frozenset(
    {"f16", "f64", "i64", "atomic_i64", "atomic_f64", "graphs", "host_view", "wrap", "dlpack", "addresses"}
)


def _compiler() -> Any:
    try:
        from . import compiler
    except (ImportError, OSError) as error:
        raise DeviceUnavailable(f"llvmlite does not load ({error}). Run: pip install 'anydevice[cpu]'") from error
    if int(compiler.VERSIONS["LLVM"].partition(".")[0]) < 22:  # 20 takes x for positive where abs(x) > 0.
        raise DeviceUnavailable(
            f"cpu needs llvmlite 0.48 or later, not {compiler.VERSIONS['llvmlite']}. Run: pip install --upgrade "
            "'anydevice[cpu]', and name numba too if it is installed, as it pins llvmlite."
        )
    return compiler


class _Probe(Probe):
    def library(self) -> Facts:
        return _compiler().VERSIONS

    def driver(self) -> Facts:
        triple, features = _compiler().host()
        return {"system": triple, "instructions": " ".join(sorted(processor.choose(triple, features).features))}


class _Borrowed(int):
    """An address that is an object of its own, as several buffers may wrap one."""


class CpuAPI(DeviceAPI):
    """`threads` is the most host threads that one launch uses; by default, one for each core.

    `level` holds it to fewer instructions than the processor has: "sse4" or "avx2".
    """

    priority = 9
    fork_safe = True
    _yields_its_name = True  # A plugin from before it was built in may be called cpu.

    def __init__(self, threads: int | None = None, level: str | None = None) -> None:
        threads, (triple, features) = thread_count(threads), _compiler().host()
        chosen = processor.choose(triple, features, level)
        from .runtime import Runtime

        self._runtime = Runtime(chosen, threads)
        self._stop = weakref.finalize(self, self._runtime.close)
        self._stop.atexit = False
        self._arrays: dict[int, np.ndarray] = {}
        self._exports: dict[int, object] = {}
        self.attrs = Attrs(
            f"{chosen.level}, {threads} thread{'s' * (threads > 1)}",
            ("llvm-cpu",),
            _FEATURES | chosen.features,
            memory_bytes=memory.physical_bytes(),
            max_grid=(2**31 - 1, 2**16 - 1, 2**16 - 1),
            vector_bits=chosen.vector_bits,
            quirks=frozenset(),
        )

    @classmethod
    def diagnose(cls, index: int) -> Probe:
        return _Probe()

    def close(self) -> None:
        self._stop()

    def alloc(self, nbytes: int) -> int:
        if nbytes > (self.attrs.memory_bytes or nbytes):  # The system might promise it, and later kill the process.
            raise OutOfMemory(f"this machine has {self.attrs.memory_bytes:,} bytes of memory, and not {nbytes:,}.")
        array = memory.aligned(nbytes)
        self._arrays[address := array.ctypes.data] = array
        return address

    def free(self, handle: int) -> None:
        self._runtime.retire(self._arrays.pop(handle))

    def copy_from_to(self, src: Any, src_offset: int, dst: Any, dst_offset: int, nbytes: int, stream: Any) -> None:
        copy(_bytes(src, src_offset, nbytes), _bytes(dst, dst_offset, nbytes))

    def fill(self, handle: int, offset: int, nbytes: int, stream: Any) -> None:
        ctypes.memset(handle + offset, 0, nbytes)

    def stream_sync(self, stream: Any) -> None:
        pass

    def load(self, format: str, code: str | bytes, info: FunctionInfo) -> Launcher:
        return self._runtime.load(code, info)

    def build_graph(self, commands: Sequence[Command]) -> Callable[[Any], None]:
        return self._runtime.build_graph(commands)

    def host_view(self, handle: int, offset: int, nbytes: int) -> np.ndarray:
        own = self._arrays.get(handle)
        if own is not None and offset + nbytes <= own.size:
            return own[offset : offset + nbytes]
        return np.frombuffer(memory.at(handle + offset, nbytes), np.uint8)

    def wrap(self, native: Any, nbytes: int) -> tuple[int, int]:
        address, export = memory.borrow(native, nbytes)
        offset = address % memory.LINE  # The core tells alignment from the offset.
        self._exports[id(handle := _Borrowed(address - offset))] = export
        return handle, offset

    def unwrap(self, handle: int) -> None:
        self._runtime.retire(self._exports.pop(id(handle), None))

    def native(self, handle: int, offset: int) -> int:
        return handle + offset

    def dlpack_device(self) -> tuple[int, int]:
        return DLPACK_CPU


def _bytes(side: int | memoryview, offset: int, nbytes: int) -> memoryview:
    return side[offset : offset + nbytes] if isinstance(side, memoryview) else memory.at(side + offset, nbytes)

"""One instance of a library under wasmtime. It can print and read a clock, and has no files, network or environment."""

import ctypes
import functools
import re
import signal
import struct
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import wasmtime

from ..registry import FormatError, NotSupported
from . import crossing
from .errors import GuestError

MAX_MEMORY_BYTES = 2**31
FUEL = 10**10  # Instructions in one call: some seconds, and thousands of times what a forward pass takes.
_OUTPUT_BYTES = 4096
_MAX_PIECES = 1024  # In one write, as IOV_MAX.
_WASI_BAD_FILE = 8


@functools.cache
def _engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    config.consume_fuel = True
    config.memory_may_move = False  # So that a view of the memory outlives its growth.
    config.signals_based_traps = False  # The process's signal handlers are not ours to take.
    return wasmtime.Engine(config)


def compile_library(data: bytes) -> wasmtime.Module:
    try:
        return wasmtime.Module(_engine(), data)
    except wasmtime.WasmtimeError as error:
        raise FormatError(f"the library is not valid WebAssembly; download it again: {error}") from None


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends.

    Python would raise it on entry to a callback, where nothing can catch it, and ctypes then returns garbage.
    """
    handler = signal.getsignal(signal.SIGINT) if threading.current_thread() is threading.main_thread() else None
    if not callable(handler):
        yield
        return
    caught: list[Any] = []
    signal.signal(signal.SIGINT, lambda *details: caught.append(details))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if caught:
            handler(*caught[0])


class Sandbox:
    def __init__(self, module: wasmtime.Module, hot: dict[str, Callable[..., int]], cold: dict[str, Any]) -> None:
        """`hot` and `cold` are the ABI's own imports by name, as bound methods."""
        self.stopped = False  # After a trap or an exit, the library's heap is in no known state.
        self.memory = memoryview(b"")
        self._exports: Any = {}
        self._entries: dict[str, Callable[..., Any]] = {}
        self._output = b""
        self._store = wasmtime.Store(_engine())
        self._store.set_limits(memory_size=MAX_MEMORY_BYTES, memories=1, table_elements=10**6)
        self.refuel()
        self._imports = [self._import(wanted, hot, cold | self._system()) for wanted in module.imports]
        try:
            self._exports = wasmtime.Instance(self._store, module, self._imports).exports(self._store)
        except (wasmtime.WasmtimeError, wasmtime.Trap, TypeError, KeyError) as error:
            raise GuestError(f"the library cannot start: {error}") from None
        self._see_memory()

    def refuel(self) -> None:
        self._store.set_fuel(FUEL)

    def call(self, export: str, *values: int) -> int:
        if self.stopped:
            raise self._stop("it has stopped")
        try:
            if export not in self._entries:
                self._entries[export] = crossing.fast_export(self._store, self._exports[export])
            result = self._entries[export](*values)
        except (wasmtime.Trap, wasmtime.WasmtimeError) as error:
            out_of_fuel = self._store.get_fuel() == 0
            cause = f"it ran for more than {FUEL:,} instructions" if out_of_fuel else str(error).strip().split("\n")[-1]
            raise self._stop(cause.strip()) from None
        except TypeError as error:
            raise self._stop(f"an import or export has the wrong signature ({error})") from None
        except BaseException:  # From one of our imports, and so through the library's frames.
            self.stopped = True
            raise
        return result & 0xFFFFFFFF if isinstance(result, int) else 0

    def view(self, address: int, nbytes: int) -> memoryview:
        if nbytes < 0 or address + nbytes > len(self.memory):
            raise GuestError(f"the library pointed to {nbytes:,} bytes at {address:#x}, which is outside its memory.")
        return self.memory[address : address + nbytes]

    def write(self, address: int, content: bytes) -> None:
        self.view(address, len(content))[:] = content

    def unpack(self, layout: str, address: int) -> tuple[Any, ...]:
        return struct.unpack(layout, self.view(address, struct.calcsize(layout)))

    def c_string(self, address: int) -> str:
        end = re.compile(b"\0").search(self.memory, address)
        return str(self.view(address, end.start() - address if end else -1), "utf-8", "replace")

    def _stop(self, cause: str) -> GuestError:
        self.stopped = True
        # A failed check prints its message and exits. What it printed before that is of no use.
        printed = self._output.decode(errors="replace")
        message = printed[max(printed.rfind("[FATAL]"), 0) :].removeprefix("[FATAL]").strip()
        return GuestError(f"the library stopped: {message if '[FATAL]' in printed else f'{cause}. {message}'.strip()}")

    def _import(self, wanted: wasmtime.ImportType, hot: dict[str, Any], cold: dict[str, Any]) -> wasmtime.Func:
        name, signature = wanted.name, wanted.type
        method = hot.get(str(name)) or cold.get(str(name))
        if method is None or not isinstance(signature, wasmtime.FuncType):
            raise NotSupported(
                f"the library imports {wanted.module}.{name}, which this host does not give it: it was built for "
                "another ABI, or wants more than a GPU. modules.load still reads its kernels."
            )
        return (crossing.fast_import if name in hot else crossing.plain_import)(self._store, signature, method)

    def _system(self) -> dict[str, Any]:
        return {
            "emscripten_notify_memory_growth": self._see_memory,
            "_ZN3tvm7runtime9threading10NumThreadsEv": self._one_thread,
            "_ZN3tvm7runtime9threading15ResetThreadPoolEv": self._nothing,
            "clock_time_get": self._clock,
            "proc_exit": self._exit,
            "fd_write": self._print,
            "environ_sizes_get": self._no_environment,
            "environ_get": self._succeed,
        } | dict.fromkeys(("fd_read", "fd_close", "fd_seek"), self._no_file)

    def _see_memory(self, _index: int = 0) -> None:
        memory = self._exports["memory"]
        address = ctypes.cast(memory.data_ptr(self._store), ctypes.c_void_p).value or 0
        array: Any = (ctypes.c_ubyte * memory.data_len(self._store)).from_address(address)
        array.owner = self._store  # A view that outlives us, as in a traceback, must keep the memory mapped.
        self.memory = memoryview(array).cast("B")

    def _print(self, file: int, pieces: int, count: int, written: int) -> int:
        if file not in (1, 2):
            return _WASI_BAD_FILE
        total = 0
        for address, nbytes in struct.iter_unpack("<II", self.view(pieces, 8 * min(count, _MAX_PIECES))):
            self._output = (self._output + self.view(address, nbytes)[-_OUTPUT_BYTES:])[-_OUTPUT_BYTES:]
            total += nbytes
        self.write(written, struct.pack("<I", total & 0xFFFFFFFF))
        return 0

    def _exit(self, status: int) -> None:
        raise self._stop(f"it exited with status {status}")

    def _clock(self, _clock: int, _precision: int, out: int) -> int:
        self.write(out, struct.pack("<Q", time.monotonic_ns()))
        return 0

    def _no_environment(self, count: int, nbytes: int) -> int:
        self.write(count, bytes(4))
        self.write(nbytes, bytes(4))
        return 0

    def _no_file(self, *_: int) -> int:
        return _WASI_BAD_FILE

    def _succeed(self, *_: int) -> int:
        return 0

    def _one_thread(self) -> int:
        return 1

    def _nothing(self) -> None:
        pass

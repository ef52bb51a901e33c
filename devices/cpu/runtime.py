"""Runs commands: a device's kernels, the packing of their arguments, and its worker threads."""

import contextlib
import ctypes
import os
import struct
import threading
import weakref
from collections.abc import Callable, Iterable
from ctypes import CFUNCTYPE, PYFUNCTYPE, c_char_p, c_int, c_int64, c_void_p
from functools import cache, cached_property
from typing import Any

from ...registry import CompileError, DeviceError, OutOfMemory
from ..api import Command, Copy, Launch, Launcher, Triple
from ..host import packed_arguments
from ..info import FunctionInfo
from ..interrupt import WATCH
from . import compiler, foreign, layout, scheduler
from .memory import aligned
from .processor import Processor
from .seal import is_sealed

_MOVE = struct.Struct(f"{layout.HEADER.format}3Q")

# Ctrl-C stops the main thread's work, through the first of these words. Other threads poll one that is never set.
_WORDS = aligned(128)
_WORDS[:] = 0
_CANCEL, _OF_MAIN, _OF_OTHERS = _WORDS.data, c_void_p(_WORDS.ctypes.data), c_void_p(_WORDS.ctypes.data + 64)

_new_lock = PYFUNCTYPE(c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))
_free_lock = PYFUNCTYPE(None, c_void_p)(("PyThread_free_lock", ctypes.pythonapi))
_acquire = PYFUNCTYPE(c_int, c_void_p, c_int)(("PyThread_acquire_lock", ctypes.pythonapi))
_release = PYFUNCTYPE(None, c_void_p)(("PyThread_release_lock", ctypes.pythonapi))


class _Scheduler:
    def __init__(self, processor: Processor) -> None:
        self._library = library = compiler.Library(
            compiler.cached(compiler.build, scheduler.SOURCE, processor), processor
        )
        self.run = CFUNCTYPE(c_int64, c_void_p, c_char_p, c_void_p)(library.address("run"))
        self.serve = CFUNCTYPE(None, c_void_p, c_int)(library.address("serve"))
        self.stop = CFUNCTYPE(None, c_void_p)(library.address("stop"))
        self.copy, self.fill = library.address("copy"), library.address("fill")


_scheduler = cache(_Scheduler)


class _Kernel:
    """`pack(args, grid)` gives a list of one command."""

    def __init__(self, code: str | bytes, info: FunctionInfo, processor: Processor) -> None:
        text = code if isinstance(code, str) else code.decode(errors="replace")
        first = text.partition("\n")[0]
        if first.startswith("; needs:") and (lacking := sorted(set(first.split()[2:]) - processor.features)):
            raise CompileError(
                f"this code needs {', '.join(lacking)}, which this device lacks. Generate it for this one."
            )
        built = compiler.cached(compiler.build if is_sealed(text) else foreign.build, text, processor)
        self._library = library = compiler.Library(built, processor)
        run, cost, scratch = found = [library.address(f"{info.entry}.{part}") for part in ("run", "cost", "scratch")]
        if not all(found):
            raise CompileError(f"this code must define {info.entry}.run, .cost and .scratch, as docs/cpu.md has them.")
        if (scratch_bytes := c_int64.from_address(scratch).value) < 0:
            raise CompileError(f"{info.entry}.scratch is a count of bytes, and cannot be {scratch_bytes}.")
        codes, values, scope = packed_arguments(info.params)
        command = struct.Struct(f"{layout.HEADER.format}{codes}{len(layout.END)}x")
        header = f"{run}, {cost}, {scratch_bytes}, {command.size - len(layout.END)}"
        unpacked = ", ".join(f"a{k}" for k in range(len(values)))
        packed = f"join({header}, x, y, z, {', '.join(values)})"
        source = f"def pack(args, grid):\n [{unpacked}] = args\n x, y, z = grid\n return {packed}"
        exec(source, scope := scope | {"join": command.pack})
        self.pack: Callable[[tuple[Any, ...], Triple], bytes] = scope.pop("pack")


class Runtime:
    def __init__(self, processor: Processor, threads: int) -> None:
        self._processor, self._threads, self._pid = processor, threads, os.getpid()
        self._memory = aligned(layout.STATE_BYTES)
        self._memory[:] = 0
        self._state = c_void_p(self._memory.ctypes.data)
        struct.pack_into("=i", self._memory.data, layout.THREADS, threads)
        self._kernels: weakref.WeakKeyDictionary[Launcher, _Kernel] = weakref.WeakKeyDictionary()
        self._starting = threading.Lock()
        self._locks: list[int] = []
        self._retired: list[object] = []
        weakref.finalize(self, _free_locks, self._locks).atexit = False

    @cached_property
    def _scheduler(self) -> _Scheduler:
        return _scheduler(self._processor)

    def close(self) -> None:
        """Stop the workers. This may run in a finaliser, so it waits for nothing."""
        struct.pack_into("=i", self._memory.data, layout.STARTED, 1)
        if self._locks and os.getpid() == self._pid:
            self._scheduler.stop(self._state)

    def retire(self, memory: object) -> None:
        """Keep `memory` until the calls that are running now have returned, as other threads' may still use it.

        Each call holds the list that was current when it began, and each list holds all the later ones.
        """
        current, self._retired = self._retired, []
        current += memory, self._retired

    def load(self, code: str | bytes, info: FunctionInfo) -> Launcher:
        kernel, run, what = _Kernel(code, info, self._processor), self._runner(), repr(info.name)

        def launch(args: tuple[Any, ...], grid: Triple, block: Triple, shared_bytes: int, stream: Any) -> None:
            run(kernel.pack(args, grid), what)

        self._kernels[launch] = kernel
        return launch

    def build_graph(self, commands: Iterable[Command]) -> Callable[[Any], None]:
        parts, kernels, run = [], [], self._runner()
        for c in commands:
            if isinstance(c, Launch):
                kernels.append(self._kernels[c.launcher])
                parts.append(kernels[-1].pack(c.args, c.grid).removesuffix(layout.END))
                continue
            copies = isinstance(c, Copy)
            ends = (c.dst + c.dst_offset, c.src + c.src_offset) if copies else (c.handle + c.offset, 0)
            kernel = self._scheduler.copy if copies else self._scheduler.fill
            parts.append(_MOVE.pack(kernel, 0, 0, _MOVE.size, 1, 1, 1, *ends, c.nbytes))
        listed = b"".join([*parts, layout.END])
        return lambda stream, _kept=kernels: run(listed, "a graph")

    def _runner(self) -> Callable[[bytes, str], None]:
        native, state, watched, get_ident = self._scheduler.run, self._state, WATCH.run, threading.get_ident

        def run(commands: bytes, what: str) -> None:
            held = self._retired
            try:
                while outcome := (
                    watched(native, _CANCEL, state, commands, _OF_MAIN)
                    if get_ident() == WATCH.main
                    else native(state, commands, _OF_OTHERS)
                ):
                    if outcome == layout.CANCELLED:
                        raise DeviceError(
                            f"{what} was stopped by Ctrl-C. The device still works; the outputs may be incomplete."
                        )
                    if outcome == layout.NO_MEMORY:
                        raise OutOfMemory(
                            f"there is no memory for the arrays of a block of {what}. Free some, or use smaller."
                        )
                    self._start_workers()
                    commands = commands[outcome - 1 :]
            finally:
                del held  # A traceback may outlive the call.

        return run

    def _start_workers(self) -> None:
        with self._starting:
            if self._locks:
                struct.pack_into("=i", self._memory.data, layout.STARTED, 1)  # Also if Ctrl-C cut this short before.
                return
            locks = [_new_lock() for _ in range(self._threads)]
            for hand, lock in enumerate(locks):
                _acquire(lock, 1)
                struct.pack_into("P", self._memory.data, layout.LINES + 64 * hand + layout.LOCK, lock)
            for offset, function in ((layout.ACQUIRE, _acquire), (layout.RELEASE, _release)):
                struct.pack_into("P", self._memory.data, offset, ctypes.cast(function, c_void_p).value)
            self._locks += locks
            with contextlib.suppress(RuntimeError):  # With fewer threads, or none, the work still gets done.
                for hand in range(1, self._threads):
                    threading.Thread(
                        target=self._serve, args=(hand,), name=f"anydevice-cpu-{hand}", daemon=True
                    ).start()

    def _serve(self, hand: int) -> None:
        self._scheduler.serve(self._state, hand)


def _free_locks(locks: list[int]) -> None:
    for lock in locks:
        _release(lock)
        _free_lock(lock)

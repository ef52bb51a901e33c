"""Runs commands: stores and their instances, worker threads, and modules that keep state."""

import contextlib
import itertools
import os
import struct
import threading
import weakref
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NoReturn

import wasmtime

from ...registry import DeviceError, LimitError, OutOfMemory
from ..api import Command, Copy, Launch, Launcher, Triple
from ..info import FunctionInfo
from ..interrupt import WATCH
from . import engine, scheduler
from .binary import CANCEL, SCRATCH_PAGES
from .memory import MARGIN, Memory
from .program import Kernel, Program

_CONTEXT_BYTES = scheduler.COMMAND + scheduler.ARGUMENTS + 8 * 1001  # A wasm function has at most 1,000 parameters.
_MAX_TABLE_ITEMS = 2**24
_put_word = struct.Struct("<I").pack_into


@cache
def _scheduler() -> wasmtime.Module:
    return engine.compile_module(scheduler.SOURCE)


class Context:
    """A store, with the scheduler and kernels linked in it. One thread at a time may use it."""

    def __init__(self, data: Memory, control: Memory) -> None:
        self._data, self._control = data, control
        self.address = control.alloc(_CONTEXT_BYTES)
        weakref.finalize(self, control.free_later, self.address).atexit = False
        self.command = self.address + scheduler.COMMAND
        self._store = wasmtime.Store(engine.engine())
        self._store.set_limits(table_elements=_MAX_TABLE_ITEMS, instances=2**31, tables=2**31)
        self._scratch = wasmtime.Memory(self._store, wasmtime.MemoryType(wasmtime.Limits(SCRATCH_PAGES, SCRATCH_PAGES)))
        own = wasmtime.Global(self._store, wasmtime.GlobalType(wasmtime.ValType.i32(), False), self.address)
        self._imports = data.shared, control.shared, own
        self._exports = self._instantiate(_scheduler(), *self._imports)
        self.run, self.serve = (engine.caller(self._store, self._exports[name]) for name in ("run", "serve"))
        self._instances: weakref.WeakKeyDictionary[Program, Any] = weakref.WeakKeyDictionary()
        self.slots: set[int] = set()

    def call(self, name: str) -> None:
        self._exports[name](self._store)

    def link(self, kernel: Kernel) -> None:
        try:
            self._link(kernel)
        except engine.FAILURES as error:
            raise DeviceError(f"the module of {kernel.name!r} cannot start on wasm: {_cause(str(error))}.") from None

    def _link(self, kernel: Kernel) -> None:
        if kernel.program not in self._instances:
            self._instances[kernel.program] = self._instantiate(kernel.program.module, self._data.shared, self._scratch)
        names = [kernel.entry, f"{kernel.entry}.cost"][: 1 + kernel.parallel]
        functions = [self._instances[kernel.program][name] for name in names]
        _put_word(self._control.view, self.address + scheduler.SLOT, kernel.slot)
        wasmtime.Instance(self._store, kernel.adapter, [*self._imports, self._exports["table"], *functions])
        self.slots.add(kernel.slot)

    def _instantiate(self, module: wasmtime.Module, *imports: Any) -> Any:
        return wasmtime.Instance(self._store, module, imports).exports(self._store)


class Runtime:
    """One device's memory and all that runs in it."""

    def __init__(self, threads: int) -> None:
        self.data = Memory(CANCEL + MARGIN)
        self._cancel = self.data.view[CANCEL : CANCEL + 8]
        self._control = Memory(scheduler.RESERVED)
        self._threads = threads
        _put_word(self._control.view, scheduler.THREADS, threads)
        self._pid = os.getpid()
        self._slots = itertools.count(scheduler.FIRST_SLOT, 2)
        self._programs: weakref.WeakValueDictionary[str | bytes, Program] = weakref.WeakValueDictionary()
        self._kernels: weakref.WeakValueDictionary[int, Kernel] = weakref.WeakValueDictionary()
        self._launchers: weakref.WeakKeyDictionary[Launcher, Kernel] = weakref.WeakKeyDictionary()
        self._idle = [self._context()]
        self._workers: list[threading.Thread] = []
        self._stopper: Context | None = None
        self._worker_error = ""
        self._linking = threading.Lock()  # Workers that all want the GIL at once take far longer than in turn.
        # Modules with state take turns at the addresses below CANCEL.
        self._resident_lock = threading.Lock()
        self._resident: Program | None = None
        self._homes: weakref.WeakKeyDictionary[Program, Context] = weakref.WeakKeyDictionary()
        self._evicted: weakref.WeakKeyDictionary[Program, bytes] = weakref.WeakKeyDictionary()

    def close(self) -> None:
        """Stop the workers. This may run in a finaliser, so it waits for nothing."""
        _put_word(self._control.view, scheduler.STARTED, 1)
        stopper, self._stopper = self._stopper, None
        if stopper and os.getpid() == self._pid:
            stopper.call("stop")

    def load(self, code: str | bytes, info: FunctionInfo) -> Launcher:
        program = self._programs.get(code) or self._programs.setdefault(code, Program(code))
        kernel = Kernel(program, info, self._slots)
        self._kernels[kernel.slot] = kernel
        launch = self._launcher(kernel) if program.own_bytes is None else self._resident_launcher(kernel)
        self._launchers[launch] = kernel
        return launch

    def build_graph(self, commands: Iterable[Command]) -> Callable[[Any], None]:
        steps: list[Callable[[], object]] = []
        for native, run in itertools.groupby(commands, self._is_native):
            if native:
                steps.append(self._command_list(list(run)))
            else:
                steps += [lambda c=c: c.launcher(*c[1:], None) for c in run if isinstance(c, Launch)]

        def replay(stream: Any) -> None:
            for step in steps:
                step()

        return replay

    def _is_native(self, command: Command) -> bool:
        if not isinstance(command, Launch):
            return True
        return command.launcher in self._launchers and self._launchers[command.launcher].program.own_bytes is None

    def _command_list(self, commands: list[Command]) -> Callable[[], None]:
        move = struct.Struct(f"{scheduler.HEADER.format}3qi")
        kernels = {c.launcher: self._launchers[c.launcher] for c in commands if isinstance(c, Launch)}
        sizes = [kernels[c.launcher].size if isinstance(c, Launch) else move.size - 4 for c in commands]
        at = start = self._control.alloc(sum(sizes) + 4)
        slots = {kernel.slot for kernel in kernels.values()}

        def replay() -> None:
            context = self._idle_context()
            if not slots <= context.slots:
                context = self._linked(context, kernels.values())
            self._run(context, start, "a graph")
            self._idle.append(context)

        weakref.finalize(replay, self._control.free_later, start).atexit = False
        for c, size in zip(commands, sizes, strict=True):
            if isinstance(c, Launch):
                self._pack(kernels[c.launcher], at, c.args, c.grid, c.block)
            elif isinstance(c, Copy):
                ends = c.dst + c.dst_offset, c.src + c.src_offset
                move.pack_into(self._control.view, at, scheduler.COPY, size, 0, 0, 0, 0, *ends, c.nbytes, scheduler.END)
            else:
                ends = c.handle + c.offset, 0
                move.pack_into(self._control.view, at, scheduler.FILL, size, 0, 0, 0, 0, *ends, c.nbytes, scheduler.END)
            at += size
        return replay

    def _pack(self, kernel: Kernel, address: int, args: tuple[Any, ...], grid: Triple, block: Triple) -> None:
        try:
            kernel.pack(self._control.view, address, args, grid, block)
        except struct.error:
            raise _too_many_blocks(kernel, grid) from None

    def _launcher(self, kernel: Kernel) -> Launcher:
        idle, control, watched, cancel = self._idle, self._control.view, WATCH.run, self._cancel
        slot, pack, result, what = kernel.slot, kernel.pack, kernel.result, repr(kernel.name)

        def launch(args: tuple[Any, ...], grid: Triple, block: Triple, shared_bytes: int, stream: Any) -> Any:
            try:
                context = idle.pop()
            except IndexError:
                context = self._context()
            if slot not in context.slots:
                context = self._linked(context, [kernel])
            command = context.command
            try:
                pack(control, command, args, grid, block)
            except struct.error:
                raise _too_many_blocks(kernel, grid) from None
            _put_word(control, context.address, command)
            try:  # This is `_run`, less a call.
                if outcome := watched(context.run, cancel):
                    self._go_on(context, outcome, what)
            except BaseException as error:  # A context that fails is dropped.
                self._fail(context, error, what)
            value = result and result(control, command + scheduler.RESULT)
            idle.append(context)
            return value

        return launch

    def _resident_launcher(self, kernel: Kernel) -> Launcher:
        program, what = kernel.program, repr(kernel.name)

        def launch(args: tuple[Any, ...], grid: Triple, block: Triple, shared_bytes: int, stream: Any) -> Any:
            with self._resident_lock:
                # It goes back only after a clean return: a trap leaves the stack pointer anywhere.
                context = self._homes.pop(program, None)
                if context is None or self._resident is not program:
                    self._move_in(program, fresh=context is None)
                context = context or self._context()
                if kernel.slot not in context.slots:
                    WATCH.run(lambda: context.link(kernel), self._cancel)  # It may have a start function.
                self._pack(kernel, context.command, args, grid, block)
                self._run(context, context.command, what)
                self._homes[program] = context
                return kernel.result and kernel.result(self._control.view, context.command + scheduler.RESULT)

        return launch

    def _move_in(self, program: Program, fresh: bool) -> None:
        leaving, self._resident = self._resident, None
        if leaving:
            self._evicted[leaving] = bytes(self.data.view[: leaving.own_bytes])
        saved = self._evicted.pop(program, b"")
        self.data.view[: program.own_bytes] = bytes(program.own_bytes or 0) if fresh else saved
        self._resident = program

    def _context(self) -> Context:
        try:
            return Context(self.data, self._control)
        except engine.FAILURES as error:
            raise OutOfMemory(
                f"wasm cannot reserve addresses for another thread ({_cause(str(error))}). Raise `ulimit -v`."
            ) from None

    def _idle_context(self) -> Context:
        try:
            return self._idle.pop()
        except IndexError:
            return self._context()

    def _linked(self, context: Context, kernels: Iterable[Kernel]) -> Context:
        """A context that can run `kernels`. A store never lets go of an instance, so one full of dead ones is left."""
        if len(context.slots) > 2 * len(self._kernels) + 64:
            context = self._context()
        for kernel in kernels:
            if kernel.slot not in context.slots:
                context.link(kernel)
        return context

    def _run(self, context: Context, command: int, what: str) -> None:
        _put_word(self._control.view, context.address, command)
        try:
            self._go_on(context, WATCH.run(context.run, self._cancel), what)
        except BaseException as error:
            self._fail(context, error, what)

    def _go_on(self, context: Context, outcome: int, what: str) -> None:
        while outcome:
            if outcome == scheduler.CANCELLED:
                raise _interrupted(what)
            if outcome == scheduler.WORKER_FAILED:
                raise _trapped(what, self._worker_error)
            self._start_workers()
            outcome = WATCH.run(context.run, self._cancel)

    def _fail(self, context: Context, error: BaseException, what: str) -> NoReturn:
        WATCH.run(lambda: context.call("finish"), self._cancel)  # After a trap, workers may still be at the job.
        try:
            raise _trapped(what, str(error)) if isinstance(error, engine.FAILURES) else error from None
        finally:
            del error  # Its traceback has this frame.

    def _start_workers(self) -> None:
        # With fewer threads, or none, the work still gets done.
        with self._linking, contextlib.suppress(RuntimeError, OutOfMemory):
            _put_word(self._control.view, scheduler.STARTED, 1)
            self._stopper = self._stopper or self._context()
            for hand in range(len(self._workers) + 1, self._threads):
                worker = threading.Thread(target=self._serve, args=(hand,), name=f"anydevice-wasm-{hand}", daemon=True)
                worker.start()
                self._workers.append(worker)

    def _serve(self, hand: int) -> None:
        try:
            with self._linking:
                context = self._context()
        except OutOfMemory:
            return
        while True:
            _put_word(self._control.view, context.address + scheduler.HAND, hand)
            try:
                slot = context.serve()
            except engine.FAILURES as error:
                self._worker_error = str(error)
                context.call("give_up")
                continue
            if not slot:
                return
            try:
                with self._linking:
                    context = self._linked(context, [self._kernels[slot]])
            except (KeyError, DeviceError, OutOfMemory):  # The others do its share.
                context.call("pass")


def _cause(message: str) -> str:
    """wasmtime's message, without the backtrace that it starts with."""
    where, _, cause = message.partition("Caused by:")
    return " ".join((cause or where).split()).removeprefix("wasm trap: ")


def _trapped(what: str, message: str) -> DeviceError:
    return DeviceError(
        f"{what} trapped on wasm: {_cause(message)}. The device still works; the outputs may be incomplete."
    )


def _interrupted(what: str) -> DeviceError:
    return DeviceError(f"{what} was stopped by Ctrl-C. The device still works; the outputs may be incomplete.")


def _too_many_blocks(kernel: Kernel, grid: Triple) -> LimitError:
    return LimitError(
        f"{kernel.name!r} takes its grid as one i32, which cannot count {grid} blocks. Launch it in parts."
    )

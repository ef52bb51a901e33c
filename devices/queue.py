"""The one way by which work reaches a backend, so that streams, capture and profiling apply to all of it."""

import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from .._plumbing.streams import capturing, diverting
from ..registry import Error, StateError
from . import tasks
from .api import Command, Copy, DeviceAPI, Launch
from .checks import BeginRead, Checks, Parts, Steps, Wait
from .convert import bytes_of
from .error_words import GraphPage, Page, SiteTable
from .exchange import takes_addresses
from .guard import GONE, guarded, lost
from .lent_streams import LentStreams
from .libraries import DEFAULT_STREAM
from .mapped_words import MappedWords
from .pool import Block, log

if TYPE_CHECKING:
    from .buffer import Buffer
    from .printing import Log


class Recorder(Protocol):
    pages: set[GraphPage]  # On which its checked launches report,
    page: Page | None  # and that of them which the next may use.
    is_checked: bool  # Else the pages only note copies.
    written: list[Any]  # Other libraries' arrays.
    log: "Log | None"  # If it prints.

    def record(self, command: Command, blocks: Iterable[Block]) -> None: ...


class Mode(NamedTuple):
    """What the `with` blocks around the calling thread or task have set."""

    stream: Any = None
    theirs: Any = None  # Another library's stream, which then takes the work. It is kept in order with `stream`.
    recorder: Recorder | None = None
    scope: dict[Block, int] | None = None  # The leases to end.
    blocks: tuple[weakref.ref["_With"], ...] = ()  # Outermost first.


class Span(NamedTuple):
    """One operation between two backend events."""

    kind: str
    name: str
    nbytes: int
    stream: Any
    start: Any
    end: Any


_PLAIN = Mode()


class _With:
    """An open `with` block. Only its context manager holds it, so it ends even if an interrupt cuts its exit short."""

    def __init__(self, changes: dict[str, Any], spans: list[Span] | None) -> None:
        self.changes, self.spans, self.open = changes, spans, True


class Queue:
    """The inside of a `Device`. It does not refer to the device, so that a dropped one is released at once."""

    def __init__(self, api: DeviceAPI, label: str) -> None:
        self.backend, self.api = api, guarded(api)
        self.label = label
        self.pool = api._anydevice_pool
        self.checks = Checks(self.api, SiteTable())
        self.mapped = MappedWords(self.api, self.checks.sites)
        self.printed: Log | None = None  # From the first launch that prints.
        self.lent = LentStreams(self.api, self.pool)
        self.mode: ContextVar[Mode] = ContextVar("anydevice", default=_PLAIN)
        mode, is_capturing = self.mode, self.api.is_capturing  # The pool must not keep this queue alive.
        self.pool.may_wait = lambda: (theirs := mode.get().theirs) is None or not is_capturing(theirs)
        self.special = 0  # The open streams, captures and profiles of all threads. At 0 a launch can skip `submit`.
        self.profiles: list[list[Span]] = []
        self.on_reset: weakref.WeakKeyDictionary[Any, Callable[[Any, Queue], None]] = weakref.WeakKeyDictionary()
        self._lock = threading.RLock()
        self._blocks: set[weakref.ref[_With]] = set()  # Of all threads.

    def check_open(self) -> None:
        if self.pool.closed:
            raise StateError(self.pool.closed)

    def stream_to_wait_on(self, action: str) -> Any:
        """The current stream, for an action that needs work to have really run."""
        self.check_open()
        mode = self.mode.get()
        if mode.recorder:
            raise StateError(
                f"cannot {action} while capturing a graph, as its work has not run. "
                "Do it after the `with dev.capture()` block and graph.replay()."
            )
        if mode.theirs is not None:
            self.lent.check_not_capturing(mode.theirs, action)
        return mode.stream

    def stream_number(self) -> int | None:
        """DLPack's, for the stream that takes the caller's work."""
        mode = self.mode.get()
        return self.api.dlpack_stream(mode.stream if mode.theirs is None else mode.theirs)

    @contextmanager
    def between(self, streams: Iterable[int]) -> Iterator[None]:
        """Put the caller's work after that of other libraries' streams so far, and before their later work."""
        mode, ours = self.mode.get(), self.stream_number()
        # Our own streams are in order with the default one as it is. A capture may not touch it.
        is_captured = self.lent.is_capturing(mode.theirs)
        apart = mode.theirs is not None and not is_captured
        others = {number for number in streams if ours and (apart or number != DEFAULT_STREAM)} - {ours}
        for number in others:
            if takes_addresses(self) and not is_captured:
                self.lent.check_not_capturing(self.lent[number], "use its arrays on another stream")
            self.api.order_streams(number, ours or DEFAULT_STREAM)
        try:
            yield
        finally:
            for number in () if mode.recorder else others:
                self.api.order_streams(ours or DEFAULT_STREAM, number)

    @contextmanager
    def within(self, spans: list[Span] | None = None, **changes: Any) -> Iterator[None]:
        """Change the mode for a `with` block, or time all work into `spans`."""
        self.check_open()
        block = _With(changes, spans)
        try:
            self._blocks.add(weakref.ref(block, self._blocks.discard))
            if "scope" not in changes:
                diverting.add(block)
            if "recorder" in changes:
                capturing.add(block)
            self.recount(weakref.ref(block))
            yield
        finally:
            block.open = False  # Not simply the mode from before: a generator may end its block inside its caller's.
            diverting.discard(block)
            capturing.discard(block)
            self.recount()

    def recount(self, *entered: weakref.ref[_With]) -> None:
        """Work out afresh what the open `with` blocks ask for."""
        own = [block for each in (*self.mode.get().blocks, *entered) if (block := each()) and block.open]
        fields = {field: value for block in own for field, value in block.changes.items()}
        self.mode.set(Mode(blocks=tuple(map(weakref.ref, own)), **fields))
        with self._lock:
            blocks = [block for each in list(self._blocks) if (block := each()) and block.open]
            self.profiles = [block.spans for block in blocks if block.spans is not None]
            # A scope does not concern launches.
            self.special = sum("scope" not in block.changes for block in blocks) + bool(self.pool.closed)

    def submit(self, command: Command, blocks: Sequence[Block], name: str = "") -> Any:
        """Run a command, or record it if capturing."""
        recorder = self.mode.get().recorder
        if recorder:
            return recorder.record(command, blocks)
        return self.run_now(command, blocks, name)

    def run_now(self, command: Command, blocks: Sequence[Block], name: str = "") -> Any:
        if isinstance(command, Launch):
            return self.run(command.launcher, command[1:], blocks, "launch", name)
        if isinstance(command, Copy):
            log.debug("copy %d bytes within %s", command.nbytes, self.label)
            return self.run(self.backend.copy_from_to, command, blocks, "copy", "copy", command.nbytes)
        return self.run(self.backend.fill, command, blocks, "copy", "zero", command.nbytes)

    def run(
        self,
        call: Callable[..., Any],
        args: Sequence[Any],
        blocks: Iterable[Block],
        kind: str,
        name: str,
        size: int = 0,
    ) -> Any:
        """`call(*args, stream)` on the current stream, as work on `blocks`."""
        self.check_open()
        stream, theirs, _, _, _ = self.mode.get()
        if stream is not None:
            for block in blocks:
                if stream not in block.streams:
                    self._first_use(block, stream)
        if theirs is None:
            return self._call(call, args, stream, kind, name, size)
        with self.lent.in_order(theirs, stream, call, blocks):
            return self._call(call, args, theirs, kind, name, size)

    def _call(self, call: Callable[..., Any], args: Sequence[Any], stream: Any, kind: str, name: str, size: int) -> Any:
        try:
            if not self.profiles:
                return call(*args, stream)
            with self.api.unbroken():
                start = self.api.record_event(stream)
                result = call(*args, stream)
                span = Span(kind, name, size, stream, start, self.api.record_event(stream))
        except GONE as error:
            raise lost(self.api, error) from error
        for spans in self.profiles:
            spans.append(span)
        return result

    def write(self, block: Block, offset: int, array: np.ndarray) -> None:
        """Copy from the host, now, even if capturing."""
        if nbytes := array.nbytes:
            log.debug("copy %d bytes to %s", nbytes, self.label)
            if (theirs := self.mode.get().theirs) is not None:
                self.lent.check_not_capturing(theirs, "copy from the host")
            arguments = (bytes_of(array), 0, block.handle, offset, nbytes)
            self.run(self.backend.copy_from_to, arguments, (block,), "copy", "upload", nbytes)

    def read(self, buffer: "Buffer", array: np.ndarray) -> None:
        """Copy to the host, and raise the failed checks that are due."""
        reading = self._reading(buffer, array)
        if self.printed:
            self.show_printed(reading[2])
        self.wait(self.checks.read_now, *reading)
        if self.mapped.given:
            self.mapped.raise_due(tasks.caller().answers_for)

    def begin_read(self, buffer: "Buffer", array: np.ndarray) -> Steps:
        """Start a `read`. Each of its steps is for `wait` to call."""
        *waits, tell = self.checks.begin(*(reading := self._reading(buffer, array)))
        if not ((printed := self.printed) or self.mapped.given):
            return *waits, tell
        is_due, stream = tasks.caller().answers_for, reading[2]

        def tell_all() -> None:
            if printed:
                printed.show()
            tell()
            self.mapped.raise_due(is_due)

        return *waits, *([lambda: printed.fetch(stream)] if printed else []), tell_all

    def show_printed(self, stream: Any = None) -> None:
        """Wait for what kernels have printed, and pass it to Python's `print`."""
        if self.printed:
            self.wait(self.printed.fetch, stream)
            self.printed.show()

    def wait(self, step: Callable[..., None], *args: Any) -> None:
        self.check_open()
        try:
            step(*args)
        except GONE as error:
            raise lost(self.api, error) from error
        except Error as error:
            error.__traceback__ = self.api.trace_failure(error) or error.__traceback__
            raise

    def sync(self, stream: Any = None, buffer: "Buffer | None" = None) -> None:
        """Wait for a stream, by default for all work, and raise the failed checks that are due: to a buffer, if any."""
        self.stream_to_wait_on("wait for the device")
        if self.printed:
            self.api.stream_sync(stream)  # Another library's graph may have yet to print.
            self.show_printed(stream)
        self.wait(self.checks.read_now, buffer, [], stream, lambda parts: self.api.begin_read(parts, stream))
        self.api.stream_sync(stream)
        self.pool.settle(fully=stream is None)
        if self.mapped.given:
            self.mapped.raise_due(tasks.caller().answers_for)

    def reset(self) -> None:
        """Wait for all work, forget its errors, end every lease and empty the pool."""
        self.show_printed()
        with self.pool.lock:
            self.api.stream_sync(None)
            self.forget_dependants()
            self.mapped.clear()
            self.lent.captured.clear()
            self.pool.reset()
            old, self.checks = self.checks, Checks(self.api, self.checks.sites)
            old.store.free()

    def forget_dependants(self) -> None:
        for reference in self.on_reset.keyrefs():  # A copy in one step, as other threads may add to it.
            if (dependant := reference()) is not None:
                self.on_reset[dependant](dependant, self)

    def _reading(self, buffer: "Buffer", array: np.ndarray) -> tuple["Buffer", Parts, Any, BeginRead]:
        stream = self.stream_to_wait_on("read a buffer")
        log.debug("copy %d bytes from %s", array.nbytes, self.label)
        own = (buffer._arg[0], buffer._arg[1], bytes_of(array))

        def begin(parts: Parts) -> Wait:
            if parts[0] is not own:
                return self.api.begin_read(parts, stream)
            return self.run(self.backend.begin_read, (parts,), (buffer._block,), "copy", "read", array.nbytes)

        return buffer, [own] if array.nbytes else [], stream, begin

    def _first_use(self, block: Block, stream: Any) -> None:
        for earlier in block.earlier:
            if earlier is not stream:
                self.api.wait_event(stream, self.api.record_event(earlier))
        # Only streams that may still be busy matter, so a long-lived buffer need not remember every one.
        if len(block.streams) >= 64:
            self.api.stream_sync(None)
            block.streams = block.earlier = ()
        block.streams += (stream,)

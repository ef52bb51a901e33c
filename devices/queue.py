"""The one way by which work reaches a backend, so that streams, capture and profiling apply to all of it."""

import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..registry import StateError
from .api import Command, Copy, DeviceAPI, Launch
from .convert import bytes_of
from .error_words import Status, Word
from .pool import Block, log


class Recorder(Protocol):
    def record(self, command: Command, blocks: Iterable[Block]) -> None: ...


class Mode(NamedTuple):
    """What the `with` blocks around the calling thread or task have set."""

    stream: Any = None
    recorder: Recorder | None = None
    scope: dict[Block, int] | None = None  # The leases to end.
    blocks: tuple[dict[str, Any], ...] = ()  # What each `with` block sets, outermost first. Emptied at its end.


class Span(NamedTuple):
    """One operation between two backend events."""

    kind: str
    name: str
    nbytes: int
    stream: Any
    start: Any
    end: Any


_PLAIN = Mode()


def _mark_unread(words: Iterable[Word]) -> None:
    """After a read that failed, any of its words may hold an error that is still to be raised."""
    for word in words:
        word.unread = True


class Queue:
    """The inside of a `Device`. It does not refer to the device, so that a dropped one is released at once."""

    def __init__(self, api: DeviceAPI, label: str) -> None:
        self.api = api
        self.label = label
        self.pool = api._anydevice_pool
        self.status = Status(api)
        self.mode: ContextVar[Mode] = ContextVar("anydevice", default=_PLAIN)
        self.special = 0  # The open streams, captures and profiles of all threads. At 0 a launch can skip `submit`.
        self.profiles: list[list[Span]] = []
        self.on_reset: weakref.WeakKeyDictionary[Any, Callable[[Any, Queue], None]] = weakref.WeakKeyDictionary()
        self._lock = threading.Lock()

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
        return mode.stream

    @contextmanager
    def within(self, **changes: Any) -> Iterator[None]:
        """Change the mode for a `with` block."""
        self.check_open()
        special = "scope" not in changes  # A scope does not concern launches.
        with self._lock:
            self.special += special
        try:
            self._set_mode(*self.mode.get().blocks, changes)
            yield
        finally:
            changes.clear()  # Not simply the mode from before: a generator may end its block inside its caller's.
            with self._lock:
                self.special -= special
            self._set_mode(*self.mode.get().blocks)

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
            return self.run(self.api.copy_from_to, command, blocks, "copy", "copy", command.nbytes)
        return self.run(self.api.fill, command, blocks, "copy", "zero", command.nbytes)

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
        stream = self.mode.get().stream
        if stream is not None:
            for block in blocks:
                if stream not in block.streams:
                    self._first_use(block, stream)
        if not self.profiles:
            return call(*args, stream)
        with self.api.unbroken():
            start = self.api.record_event(stream)
            result = call(*args, stream)
            span = Span(kind, name, size, stream, start, self.api.record_event(stream))
        for spans in self.profiles:
            spans.append(span)
        return result

    def write(self, block: Block, offset: int, array: np.ndarray) -> None:
        """Copy from the host, now, even if capturing."""
        if nbytes := array.nbytes:
            log.debug("copy %d bytes to %s", nbytes, self.label)
            arguments = (bytes_of(array), 0, block.handle, offset, nbytes)
            self.run(self.api.copy_from_to, arguments, (block,), "copy", "upload", nbytes)

    def begin_read(self, block: Block, offset: int, array: np.ndarray, *, at_once: bool) -> Callable[[], None]:
        """Start a copy to the host. The function that waits for it raises what checked kernels have reported."""
        stream = self.stream_to_wait_on("read a buffer")
        log.debug("copy %d bytes from %s", array.nbytes, self.label)
        parts = [(block.handle, offset, bytes_of(array))] if array.nbytes else []
        return self._begin(parts, self.status.to_read(block.writer), (block,), stream, at_once)

    def sync(self, stream: Any = None, words: Iterable[Word | None] | None = None) -> None:
        """Wait for a stream, by default for all work, and raise what checked kernels have reported."""
        self.stream_to_wait_on("wait for the device")
        self._begin([], self.status.all() if words is None else words, (), stream, True)()
        self.api.stream_sync(stream)
        self.pool.settle(fully=stream is None)

    def reset(self) -> None:
        """Wait for all work, forget its errors, end every lease and empty the pool."""
        with self.pool.lock:
            self.api.stream_sync(None)
            self.pool.revoke()
            self.forget_dependants()
            self.pool.trim()
            self.status.free()

    def forget_dependants(self) -> None:
        for reference in self.on_reset.keyrefs():  # A copy in one step, as other threads may add to it.
            if (dependant := reference()) is not None:
                self.on_reset[dependant](dependant, self)

    def _set_mode(self, *blocks: dict[str, Any]) -> None:
        fields = {field: value for each in blocks for field, value in each.copy().items()}
        self.mode.set(Mode(blocks=tuple(filter(None, blocks)), **fields))

    def _begin(
        self, parts: list[Any], words: Iterable[Word | None], blocks: Sequence[Block], stream: Any, at_once: bool
    ) -> Callable[[], None]:
        nbytes = sum(host.nbytes for _, _, host in parts)
        numbers = {word: np.zeros(1, np.uint32) for word in words if word and word.unread and word.handle is not None}
        if not parts and not numbers:
            return lambda: None
        try:
            for word, number in numbers.items():
                parts.append((word.handle, 0, bytes_of(number)))
                word.unread = not at_once or stream is not None  # Else this read sees all, and will be looked at.
            if nbytes:
                wait = self.run(self.api.begin_read, (parts,), blocks, "copy", "read", nbytes)
            else:
                wait = self.api.begin_read(parts, stream)
        except BaseException:
            _mark_unread(numbers)
            raise

        def finish() -> None:
            try:
                self.check_open()
                wait()
                for word, number in numbers.items():
                    if number[0]:
                        raise self.status.failure(word, int(number[0]))
            except BaseException:
                _mark_unread(numbers)
                raise

        return finish

    def _first_use(self, block: Block, stream: Any) -> None:
        for earlier in block.earlier:
            if earlier is not stream:
                self.api.wait_event(stream, self.api.record_event(earlier))
        # Only streams that may still be busy matter, so a long-lived buffer need not remember every one.
        if len(block.streams) >= 64:
            self.api.stream_sync(None)
            block.streams = block.earlier = ()
        block.streams += (stream,)

"""Graphs: work that is recorded once and replayed many times."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .._plumbing.autograd import raise_versions
from ..registry import StateError
from .api import Command
from .error_words import GraphPage, Page
from .pool import Block, Pin
from .queue import Queue

if TYPE_CHECKING:
    from .device import Device
    from .printing import Log


class _Recording:
    """Commands, and a pin on all the memory that they use."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.open = True
        self.commands: list[Command] = []
        self.pins: dict[Block, Pin] = {}
        self.pages: set[GraphPage] = set()
        self.page: Page | None = None
        self.is_checked = False
        self.written: list[Any] = []
        self.log: Log | None = None

    def __bool__(self) -> bool:
        return self.open  # A task that was started during the capture keeps its mode, and may outlive it.

    def record(self, command: Command, blocks: Iterable[Block]) -> None:
        self.commands.append(command)
        self.hold(blocks)

    def hold(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if block not in self.pins:
                self.pins[block] = Pin(self.queue.pool, block)


class Graph:
    """Launches and copies from `with dev.capture() as graph:`. It holds its memory until it is released or dropped."""

    def __init__(self, device: "Device") -> None:
        self.device = device
        self._recording = _Recording(device._queue)
        self._replay: Callable[[Any], None] | None = None
        self._why_not = "is still being captured: replay it after the `with` block"

    def replay(self) -> None:
        """Queue the recorded work, on what its buffers hold by then."""
        queue, recording, replay = self.device._queue, self._recording, self._replay
        if replay is None:
            queue.check_open()
            raise StateError(f"this graph {self._why_not}.")
        mode = queue.mode.get()
        outer = mode.recorder
        if outer and isinstance(outer, _Recording):
            outer.commands += recording.commands
            outer.pages |= recording.pages
            outer.is_checked |= recording.is_checked
            outer.written += recording.written
            outer.log = outer.log or recording.log
            outer.hold(recording.pins)
        elif recording.commands:
            if mode.theirs is not None:
                queue.lent.check_not_capturing(mode.theirs, "replay a graph")
            if recording.written:
                raise_versions(recording.written)
            checks, pages = queue.checks, ()
            if recording.is_checked or (recording.pages and checks.may_hold_failure()):
                pages = checks.replaying(recording.pages, mode.stream)
            try:
                name = f"graph of {len(recording.commands)}"
                if recording.log is None:
                    queue.run(replay, (), recording.pins, "graph", name)
                else:
                    with recording.log.turn(queue):
                        queue.run(replay, (), recording.pins, "graph", name)
            finally:
                checks.unread.update(pages)

    def release(self) -> None:
        """Let the pool have the memory that only this graph still holds."""
        self._end("has been released: capture it again")

    def __len__(self) -> int:
        return len(self._recording.commands)

    def _end(self, why: str) -> None:
        self._replay, self._why_not = None, why
        self._recording.commands.clear()
        self._recording.pins.clear()
        self._recording.pages.clear()
        self._recording.written.clear()


@contextmanager
def capture(device: "Device") -> Iterator[Graph]:
    queue = device._queue
    queue.stream_to_wait_on("begin another capture")
    graph = Graph(device)
    recording = graph._recording
    queue.on_reset[graph] = lambda graph, _: graph._end("lost its buffers when its device was reset: capture it again")
    reason = graph._why_not
    try:
        with queue.within(recorder=recording):
            yield graph
        if graph._why_not is reason:  # Not released or reset meanwhile.
            graph._replay = queue.api.build_graph(tuple(recording.commands)) if recording.commands else lambda _: None
    except BaseException:
        graph._end("was cut short by an error during its capture: capture it again")
        raise
    finally:
        recording.open, recording.page = False, None

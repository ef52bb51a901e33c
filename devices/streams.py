"""Streams and events. On a device with one queue they all stand for that queue."""

from typing import TYPE_CHECKING, Any

from .._plumbing.streams import entered
from ..registry import ArgumentError, ArgumentTypeError
from . import exchange, libraries

if TYPE_CHECKING:
    from .device import Device


class Event:
    """A mark in a stream, after the work that was queued before it."""

    def __init__(self, device: "Device", stream: Any, theirs: Any = None) -> None:
        device._queue.stream_to_wait_on("record an event")
        self.device, self._stream = device, stream
        if theirs is not None:
            device._queue.lent.catch_up(stream, theirs, "record an event")
        self._native = device._queue.api.record_event(stream)

    def sync(self) -> None:
        """Wait until the device has passed this mark."""
        self.device._queue.stream_to_wait_on("wait for an event")
        self.device._queue.api.event_sync(self._native)
        self.device._queue.show_printed(self._stream)

    def elapsed(self, end: "Event") -> float:
        """Wait for both events, and give the seconds on the device from this one to `end`."""
        if not isinstance(end, Event) or end.device is not self.device:
            raise ArgumentError(f"elapsed() takes a later event of the same device, not {end!r}.")
        self.sync()
        end.sync()
        return self.device._queue.api.elapsed(self._native, end._native)


class Stream:
    """A queue of work. Inside `with stream:`, the calling thread's launches and copies go to it.

    It runs beside other streams, but in order with work that is queued outside any stream.
    """

    def __init__(self, device: "Device", theirs: Any = None) -> None:
        queue = device._queue
        queue.check_open()
        self.device, self._adopted, self._theirs = device, theirs, None
        if theirs is None:
            self._native = queue.api.create_stream()
            return
        if not exchange.takes_addresses(queue) or queue.api.dlpack_stream(None) is None:
            raise queue.api._lacks("a way to work on another library's stream; call stream() with no argument")
        number = libraries.number_of(theirs, queue.api.dlpack_device())
        self._theirs, self._native = queue.lent[number], queue.lent.partner(number)

    def __enter__(self) -> "Stream":
        manager = self.device._queue.within(stream=self._native, theirs=self._theirs)
        manager.__enter__()
        entered.set(((self, manager), *entered.get()))
        return self

    def __exit__(self, *_: object) -> None:
        if ours := next((entry for entry in entered.get() if entry[0] is self), None):
            entered.set(tuple(entry for entry in entered.get() if entry is not ours))
            ours[1].__exit__(None, None, None)

    def sync(self) -> None:
        """Wait for this stream's work."""
        if self._theirs is not None:
            self.device._queue.lent.catch_up(self._native, self._theirs, "wait for a stream")
        self.device._queue.sync(self._native)

    def record(self) -> Event:
        """An event after this stream's work so far."""
        return Event(self.device, self._native, self._theirs)

    def wait(self, other: "Stream | Event") -> None:
        """Make this stream's later work wait for an event, or for another stream's work so far."""
        if not isinstance(other, Stream | Event):
            raise ArgumentTypeError(f"a stream waits for a Stream or an Event, not {other!r}.")
        queue = self.device._queue
        queue.check_open()
        if other.device is not self.device:
            other.sync()
        elif isinstance(other, Stream) and other._native is self._native:  # One stream, perhaps adopted twice.
            return
        elif self._native is not None and not queue.mode.get().recorder:  # Else all is in order as it is.
            event = other.record() if isinstance(other, Stream) else other
            queue.api.wait_event(self._native, event._native)
            if self._theirs is not None:
                queue.lent.check_not_capturing(self._theirs, "wait for another stream")
                queue.api.wait_event(self._theirs, event._native)


def leave_streams(device: "Device") -> None:
    """End the caller's `with stream:` blocks, as an interrupt may have skipped the end of one."""
    for stream, _ in entered.get():
        if stream.device is device:
            stream.__exit__()

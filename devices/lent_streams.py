"""Work on other libraries' streams, which are not in order with ours, and on which they may be capturing a graph."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ..registry import StateError
from .api import DeviceAPI
from .libraries import DEFAULT_STREAM
from .pool import Block, Borrowed, Pin, Pool

_MOST_KNOWN = 1024


class LentStreams(dict[int, Any]):
    """The backend's stream for each number: None for the default stream."""

    def __init__(self, api: DeviceAPI, pool: Pool) -> None:
        self._api, self._pool = api, pool
        # Nothing tells us when their graph goes. So its buffers stay until a reset, and its code until the end.
        self.captured: dict[Block, Pin] = {}
        self.code: set[object] = set()
        self._partners: dict[int, Any] = {}

    def __missing__(self, number: int) -> Any:
        if len(self) >= _MOST_KNOWN:
            self.clear()
            self._partners.clear()
        stream = self[number] = None if number in (0, DEFAULT_STREAM) else self._api.wrap_stream(number)
        return stream

    def partner(self, number: int) -> Any:
        """The stream of ours that stands for one of theirs, each time that it is adopted."""
        return self._partners.get(number) or self._partners.setdefault(number, self._api.create_stream())

    def is_capturing(self, theirs: Any) -> bool:
        return theirs is not None and self._api.is_capturing(theirs)

    def check_not_capturing(self, theirs: Any, action: str) -> None:
        if self.is_capturing(theirs):
            raise StateError(f"cannot {action} while another library captures a graph on this stream: do it before.")

    def catch_up(self, ours: Any, theirs: Any, action: str) -> None:
        """Make our stream wait for their work so far."""
        self.check_not_capturing(theirs, action)
        self._order(theirs, ours)

    @contextmanager
    def in_order(self, theirs: Any, ours: Any, call: object, blocks: Iterable[Block]) -> Iterator[None]:
        """Surrounds work on their stream, so that to the pool and to our other work it is as if it were on ours."""
        own = [block for block in blocks if type(block) is not Borrowed]
        if self._api.is_capturing(theirs):
            self.code.add(call)
            self.captured |= {block: Pin(self._pool, block) for block in own if block not in self.captured}
            yield
        elif own or ours is not None:
            self._order(ours, theirs)
            try:
                yield
            finally:
                self._order(theirs, ours)
        else:
            yield

    def _order(self, first: Any, then: Any) -> None:
        numbers: Any = map(self._api.dlpack_stream, (first, then))
        self._api.order_streams(*numbers)

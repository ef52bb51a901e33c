"""Events as timestamp queries, which are taken from pages and read back only when a time is asked for."""

import threading
from typing import Any, NamedTuple

import numpy as np

from .batch import ENCODE, Memory
from .transfer import Transfers

_PAGE_QUERIES = 512


class _Page:
    def __init__(self, queries: Any) -> None:
        self.queries = queries
        self.used = 0
        self.ticks = np.empty(0, np.uint64)  # Of the first queries, as far as they have been read back.


class Event(NamedTuple):
    page: _Page
    slot: int


def _stamp(encoder: Any, queries: Any, slot: int) -> None:
    encoder.begin_compute_pass(timestamp_writes={"query_set": queries, "end_of_pass_write_index": slot}).end()


def _resolve(encoder: Any, queries: Any, count: int, buffer: Any) -> None:
    encoder.resolve_query_set(queries, 0, count, buffer, 0)


class Clock:
    def __init__(self, transfers: Transfers, tick_seconds: float) -> None:
        self._transfers, self._tick_seconds = transfers, tick_seconds
        self._driver = transfers.batcher.driver
        self._lock = threading.Lock()
        self._page: _Page | None = None

    def record(self) -> Event:
        with self._lock:
            if self._page is None or self._page.used == _PAGE_QUERIES:
                try:
                    self._page = _Page(self._driver.device.create_query_set(type="timestamp", count=_PAGE_QUERIES))
                except self._driver.failure as error:
                    raise self._driver.translate(error, "cannot make an event") from None
            event = Event(self._page, self._page.used)
            self._transfers.batcher.put([(ENCODE, _stamp, (event.page.queries, event.slot))])
            event.page.used += 1
            return event

    def elapsed(self, start: Event, end: Event) -> float:
        return (self._ticks(end) - self._ticks(start)) * self._tick_seconds

    def _ticks(self, event: Event) -> int:
        page = event.page
        with self._lock:
            if event.slot >= len(page.ticks):
                # Only those in use: Vulkan would wait for ever for a query that is never written.
                ticks = np.empty(page.used, np.uint64)
                resolved = Memory(self._driver.buffer(ticks.nbytes, "QUERY_RESOLVE|COPY_SRC"))
                self._transfers.batcher.put([(ENCODE, _resolve, (page.queries, page.used, resolved.buffer))])
                self._transfers.begin_read([(resolved, 0, ticks.data.cast("B"))])()
                page.ticks = ticks
            return int(page.ticks[event.slot])

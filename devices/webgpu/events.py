"""Events as timestamp queries, which are taken from pages and read back only when a time is asked for.

Where the device has no timestamps, or they do not work, an event waits for the device and takes the host's clock.
"""

import threading
import time
import warnings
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
    host: float  # The host's clock when it was recorded.
    page: _Page | None = None
    slot: int = 0


def _stamp(encoder: Any, queries: Any, slot: int) -> None:
    encoder.begin_compute_pass(timestamp_writes={"query_set": queries, "end_of_pass_write_index": slot}).end()


def _resolve(encoder: Any, queries: Any, count: int, buffer: Any) -> None:
    encoder.resolve_query_set(queries, 0, count, buffer, 0)


class Clock:
    def __init__(self, transfers: Transfers) -> None:
        self._transfers, self._driver = transfers, transfers.batcher.driver
        self._tick_seconds = self._driver.tick_seconds or 0.0
        self._lock = threading.Lock()
        self._page: _Page | None = None
        # Whether timestamps work. None until the first event tries one.
        self.on_device = None if self._tick_seconds and "timestamp-query" in self._driver.device.features else False

    def record(self) -> Event:
        if self.on_device is None:
            self.on_device = self._ticks(self._query()) is not None
        if self.on_device:
            return self._query()
        self._transfers.batcher.sync()
        return Event(time.perf_counter())

    def elapsed(self, start: Event, end: Event) -> float:
        first, last = self._ticks(start), self._ticks(end)
        if first is not None and last is not None:
            return (last - first) * self._tick_seconds
        if start.page or end.page:
            self.on_device = False
            warnings.warn(
                "the WebGPU driver lost a timestamp, so this is the time that the host took to queue the work. "
                "Measure again: later events wait for the device, and take the host's clock.",
                RuntimeWarning,
                stacklevel=1,
            )
        return end.host - start.host

    def _query(self) -> Event:
        with self._lock:
            if self._page is None or self._page.used == _PAGE_QUERIES:
                try:
                    self._page = _Page(self._driver.device.create_query_set(type="timestamp", count=_PAGE_QUERIES))
                except self._driver.failure as error:
                    raise self._driver.translate(error, "cannot make an event") from None
            event = Event(time.perf_counter(), self._page, self._page.used)
            self._transfers.batcher.put([(ENCODE, _stamp, (self._page.queries, event.slot))])
            self._page.used += 1
            return event

    def _ticks(self, event: Event) -> int | None:
        """None without a timestamp. Metal gives 0 for a pass that holds no work, and all ones for a failed sample."""
        if (page := event.page) is None:
            return None
        with self._lock:
            if event.slot >= len(page.ticks):
                self._transfers.batcher.sync()  # Metal may resolve a query before it is written.
                # Only those in use: Vulkan would wait for ever for a query that is never written.
                ticks = np.empty(page.used, np.uint64)
                resolved = Memory(self._driver.buffer(ticks.nbytes, "QUERY_RESOLVE|COPY_SRC"))
                self._transfers.batcher.put([(ENCODE, _resolve, (page.queries, page.used, resolved.buffer))])
                self._transfers.begin_read([(resolved, 0, ticks.data.cast("B"))])()
                page.ticks = ticks
            count = int(page.ticks[event.slot])
            return count if 0 < count < 2**64 - 1 else None

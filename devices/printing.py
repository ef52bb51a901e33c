"""What a device's kernels have printed, on its way to `sys.stdout`. `records.py` has the form of the log."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from . import records, templates
from .api import Copy, DeviceAPI
from .error_words import SiteTable
from .pool import Block
from .records import LAUNCH, LEFT_OUT, LEFT_OUT_HIGH, LINES, LOG_ITEMS, ROOM, USED

if TYPE_CHECKING:
    from .queue import Queue

_MOST_CHARACTERS = 2**22  # Of one fetch. A line takes the same room in the log, however long its text is.
_Line = tuple[tuple[int, ...], str, list[Any]]  # Its place in the order, its template and its values.


class Log:
    """One for each device, until that closes, as graphs hold its address. It counts against no budget.

    Launches that print, and fetches, take turns at it, even on different streams. So a launch's lines lie together.
    """

    def __init__(self, api: DeviceAPI, sites: SiteTable) -> None:
        self._api, self._sites = api, sites
        self.arg = (api.alloc(4 * LOG_ITEMS), 0, 4 * LOG_ITEMS)
        api.fill(self.arg[0], 0, 4 * LINES, None)
        self.block = Block(self.arg[0], self.arg[2], lambda handle: None)
        self.block.holds = 1
        self._lock = threading.RLock()
        self._stream: Any = None  # That of the latest turn.
        self._unread: set[int] = set()  # The ids of the streams that have printed since the last fetch.
        self._is_captured = False  # By another library, whose graph may replay at any time.
        self._texts: list[str] = []  # Fetched, and not shown.

    @contextmanager
    def turn(self, queue: "Queue") -> Iterator[None]:
        """Surrounds work that prints."""
        mode = queue.mode.get()
        with self._lock:
            if mode.recorder:
                mode.recorder.log = self
            elif queue.lent.is_capturing(mode.theirs):
                self._is_captured = True
            else:
                self._follow(mode.stream)
                self._unread.add(id(mode.stream))
            yield

    def mark(self, queue: "Queue") -> None:
        """Tell the lines of the next launch from those before it. This is a command, so that a replay does it too."""
        queue.submit(Copy(self.arg[0], 4 * USED, self.arg[0], 4 * LAUNCH, 4), [self.block])

    def fetch(self, stream: Any) -> None:
        """Wait for the lines, and empty the log. A stream does not wait for lines that are all other streams'."""
        is_due = self._unread if stream is None else not self._unread.isdisjoint((id(stream), id(None)))
        if not (is_due or self._is_captured):
            return
        with self._lock:
            self._follow(stream)
            head = self._read(0, LINES, stream)
            if head[USED] and self._is_captured:
                self._api.stream_sync(None)
                head = self._read(0, LINES, stream)
            if head[USED]:
                words = self._read(LINES, min(head[USED], LOG_ITEMS - LINES), stream)
                self._texts.append(_text(self._lines(words), head[LEFT_OUT] + (head[LEFT_OUT_HIGH] << 32)))
                self._api.fill(self.arg[0], 0, 4 * LINES, stream)
            self._unread.clear()

    def show(self) -> None:
        """Print what has been fetched."""
        while self._texts:
            with self._lock:
                text, self._texts = "".join(self._texts), []
                try:
                    print(text, end="", flush=True)
                except UnicodeEncodeError:  # That is no reason for a read to fail.
                    encoding = getattr(sys.stdout, "encoding", None) or "ascii"
                    print(text.encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)

    def free(self) -> None:
        """Once all work is done."""
        self._api.free(self.arg[0])

    def _follow(self, stream: Any) -> None:
        if stream is not None and self._stream is not None and stream is not self._stream:
            self._api.wait_event(stream, self._api.record_event(self._stream))
        self._stream = stream

    def _read(self, first: int, count: int, stream: Any) -> list[int]:
        words = np.empty(count, np.uint32)
        self._api.begin_read([(self.arg[0], 4 * first, words.data.cast("B"))], stream)()
        return words.tolist()

    def _lines(self, words: list[int]) -> list[_Line]:
        """Up to any damage, as an unchecked store out of range can do."""
        lines, rest, known = [], iter(words), dict[int, tuple[str, list[str]]]()
        while rest.__length_hint__() > max(len(words) - ROOM, 0):  # pyright: ignore[reportAttributeAccessIssue]
            site, (launch, wide) = next(rest), divmod(next(rest, 0), 2)
            if site not in known:
                try:
                    kind, template = self._sites[site]
                    known[site] = template, templates.types_of(kind, template)
                except templates.UNSOUND:
                    return [*lines, ((2**32,), templates.dumps([_DAMAGED]), [])]
            x, y, z = records.take(rest, ["int64" if wide else "int32"] * 3)
            lines.append(((launch, z, y, x), known[site][0], records.take(rest, known[site][1])))
        return lines


_DAMAGED = "[The rest of what kernels printed is damaged: look for an unchecked store out of range.]\n"


def _text(lines: list[_Line], left_out: int) -> str:
    """A thread's lines lie in their order, and the sort keeps that."""
    texts, size = [], 0
    for _, template, values in sorted(lines, key=lambda line: line[0]):
        if size >= _MOST_CHARACTERS:
            break
        texts.append(templates.filled(template, values))
        size += len(texts[-1])
    text, left_out = "".join(texts), left_out + len(lines) - len(texts)
    if left_out:
        text += "\n" * (text[-1:] not in "\n")
        text += f"[{left_out:,} more printed {'line was' if left_out == 1 else 'lines were'} left out. "
        text += "Print from fewer threads, or sync more often.]\n"
    return text


def log_of(queue: "Queue") -> Log:
    with queue.pool.lock:
        if queue.printed is None:
            queue.check_open()
            queue.lent.check_not_capturing(queue.mode.get().theirs, "first launch a kernel that prints")
            queue.printed = Log(queue.api, queue.checks.sites)
        return queue.printed

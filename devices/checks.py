"""Gives each checked launch its error word, and fetches the words with reads. docs/architecture.md has the design."""

import itertools
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ..registry import DeviceError
from . import failures, tasks
from .api import DeviceAPI
from .error_words import FIRST_WORDS, MOST_WORDS, GraphPage, Page, Place, SiteTable, Store, Word, upstream
from .failures import Failure, Read
from .pool import Borrowed

if TYPE_CHECKING:
    from .buffer import Buffer
    from .queue import Mode, Recorder

Parts = list[tuple[Any, int, memoryview]]
Wait = Callable[[], None]
BeginRead = Callable[[Parts], Wait]
Steps = Sequence[Callable[[], None]]  # That end a read: the last raises what is due, and the others wait.

_MAX_OPEN_PAGES = 64  # Past this, those with nothing to read are dropped.
_MAX_FETCHES = 256  # Past this, or two full pages' words, the oldest are waited for.
_MAX_SHARED_BYTES = 2**20  # A larger read makes a round trip of its own, outside the lock.


class _Fetch:
    """One round trip, which any number of reads may wait for. No launch on a `closed` page comes after it."""

    __slots__ = ("arrived", "closed", "copies", "lock", "stream", "time", "wait")

    def __init__(self, read: Read) -> None:
        self.time, self.stream = read.time, read.stream
        self.closed: list[Page] = []
        self.copies: dict[Page, bytearray] = {}  # Of those, and of the pages of other streams that it glimpses.
        self.lock = threading.Lock()
        self.wait: Wait | None = None
        self.arrived = False


class Checks:
    """The checked launches of one device, from when it opens or is reset."""

    def __init__(self, api: DeviceAPI, sites: SiteTable) -> None:
        self.sites, self.store = sites, Store(api)
        self.open: dict[Hashable, Page] = {}  # By `page_key`.
        self.unread: set[Page] = set()  # A launch adds its page afterwards, so a read in another thread loses nothing.
        self.time = 0  # Goes on with each read and each new word.
        self._api = api
        self._lock = threading.RLock()
        self._fetches: dict[_Fetch, None] = {}  # Those that nothing has waited for, the oldest first.
        self._pending: set[weakref.ref[Read]] = set()  # The reads whose results may yet be asked for.
        self._failures: list[Failure] = []  # Seen, and not raised.

    def word(
        self, function: object, buffers: Sequence["Buffer"], writes: Sequence[bool], mode: "Mode"
    ) -> tuple[Word, Page]:
        """A launch's word, and the page to add to `unread` after it. `modules.launcher` inlines the usual case."""
        launch = (function, *[part for buffer in buffers for part in (buffer._block, buffer._arg[1])])
        with self._lock:
            page = self._recorded_page(mode.recorder, launch) if mode.recorder else self._open_page(mode, launch)
            if not (word := page.by_launch.get(launch)):
                self.time += 1
                outputs = [buffer._block for buffer in itertools.compress(buffers, writes)]
                word = page.add(launch, outputs, writes, self.time)
        word.latest, word.used = self.time, [part for buffer in buffers for part in (buffer._lease, buffer._arg)]
        if mode.recorder and function:
            mode.recorder.is_checked = True
        if word is page.words[0] and page.capacity > FIRST_WORDS:
            self._keep_up()
        return word, page

    def launched(self, page: Page) -> None:
        if page.key is not None:  # Else the launch was only recorded.
            self.unread.add(page)

    def may_hold_failure(self) -> bool:
        return bool(self.unread or self._fetches or self._failures)

    def copied(self, source: "Buffer", target: "Buffer", mode: "Mode") -> None:
        """Note a copy, as it may carry wrong values to a buffer that another task reads."""
        if mode.recorder or self.unread or self._fetches or self._failures:
            if not mode.recorder and (mode.theirs is not None or Borrowed in map(type, (source._block, target._block))):
                return
            try:
                page = self.open[page_key(tasks.current().key, mode)]
                word = page.by_launch[None, source._block, source._arg[1], target._block, target._arg[1]]
                word.latest, word.used = self.time, (source._lease, source._arg, target._lease, target._arg)
                self.unread.add(page)
            except KeyError:
                self.launched(self.word(None, (source, target), (False, True), mode)[1])

    def replaying(self, recorded: Iterable[GraphPage], stream: Any) -> list[Page]:
        """The pages for a replay by the calling task, to add to `unread` after it."""
        task, pages = tasks.current().key, []
        with self._lock:
            for each in recorded:
                page = each.page
                anothers = (page.task is not task or page.stream is not stream) and page in self.unread
                if anothers or page.failures or self._fetches:
                    readers = [fetch.stream for fetch in self._fetches if page in fetch.copies]
                    if anothers or page.failures or readers:
                        alone = all(other is stream for other in (page.stream, *readers))
                        page = each.page = self.store.vacate(page, stream if alone else None)
                page.task, page.stream = task, stream
                pages.append(page)
        return pages

    def read_now(self, buffer: "Buffer | None", parts: Parts, stream: Any, begin_read: BeginRead) -> None:
        """As `begin` and its steps. The usual case needs no bookkeeping: the caller's one page, which proves clean."""
        pages = list(self.unread)
        if not (len(pages) > 1 or self._fetches or self._failures):
            if not pages:
                return begin_read(parts)() if parts else None
            [page], task = pages, tasks.known()
            if task and page.task is task.key and (stream is None or _in_order(page.stream, stream)):
                handle, copy = page.handle, page.blank()
                begin_read([*parts, (handle, 0, memoryview(copy))])()
                with self._lock:  # Another thread may have fetched the page meanwhile, or replayed its graph.
                    if page in self.unread and page.handle is handle and not page.failed(copy):
                        self.unread.remove(page)
                        self.time += 1
                        return self._reopen(page, self.time)
                parts = []
        for step in self.begin(buffer, parts, stream, begin_read):
            step()

    def begin(self, buffer: "Buffer | None", parts: Parts, stream: Any, begin_read: BeginRead) -> Steps:
        """Start a read of a buffer's `parts`, or else a sync."""
        idle = not self.may_hold_failure()
        apart = [begin_read(parts)] if parts and (idle or parts[0][2].nbytes > _MAX_SHARED_BYTES) else []
        if idle:
            return [*apart, _nothing]
        place, caller = None if buffer is None else Place(buffer._lease, *buffer._arg[1:]), tasks.caller()
        with self._lock:
            read = self._read(place, stream, caller)
            unread, own = list(self.unread), caller.own
            pages = [page for page in unread if (page.task in own if place else _in_order(page.stream, stream))]
            fetch = self._fetch(read, pages, [] if apart else parts, begin_read)
            self._pending.add(pending := weakref.ref(read, self._pending.discard))
        if len(self._fetches) > _MAX_FETCHES:
            self._keep_up()

        def arrive() -> None:
            self._land_through(fetch)
            if not fetch.arrived:
                raise DeviceError("this read was cut short while another call waited for it: read the buffer again.")

        def tell() -> None:
            self._pending.discard(pending)
            if self._failures:
                self._raise(read)

        return [*apart, arrive, tell]

    def raise_all(self) -> None:
        """Wait for all work, and raise every failure that no call has."""
        with self._lock:
            read = self._read(None, None, tasks.Caller(oversees=True))
            fetch = self._fetch_alone(read, list(self.unread))
        self._land_through(fetch)
        self._raise(read)

    def _read(self, place: Place | None, stream: Any, caller: tasks.Caller) -> Read:
        self.time += 1
        return Read(self.time, place, stream, caller)

    def _open_page(self, mode: "Mode", launch: Hashable) -> Page:
        task = tasks.current()
        key = page_key(task.key, mode)
        assert key is not None
        if page := self.open.get(key):
            if page.has_room_for(launch):
                return page
            task.words = page.next_capacity()
            if page in self.unread:
                self._fetch_alone(self._read(None, mode.stream, tasks.Caller()), [page])
        if len(self.open) >= max(_MAX_OPEN_PAGES, 2 * len(self.unread)):
            self.open = {each: kept for each, kept in list(self.open.items()) if kept in self.unread}
        page = self.store.page(mode.stream, task.words or FIRST_WORDS)
        page.task, page.stream, page.key = task.key, mode.stream, key
        self.open[key] = page
        return page

    def _recorded_page(self, recorder: "Recorder", launch: Hashable) -> Page:
        if recorder.page and recorder.page.has_room_for(launch):
            return recorder.page
        page = self.store.page(None, recorder.page.next_capacity() if recorder.page else FIRST_WORDS)
        recorder.pages.add(GraphPage(page))
        recorder.page = page
        return page

    def _fetch_alone(self, read: Read, pages: list[Page]) -> _Fetch:
        return self._fetch(read, pages, [], lambda parts: self._api.begin_read(parts, read.stream))

    def _fetch(self, read: Read, pages: list[Page], parts: Parts, begin_read: BeginRead) -> _Fetch:
        """Queue, along with `parts`, a copy of the pages and of those upstream. Later launches go to other words."""
        fetch, others = _Fetch(read), self.unread.difference(pages)
        if read.stream is not None:
            others.update(*[each.closed for each in self._fetches if not _in_order(each.stream, read.stream)])
        if others:
            pages = [*{*pages, *upstream(pages, read.place, others)}]
        try:
            self._fetches[fetch] = None
            for page in pages:
                if page in self.unread and _in_order(page.stream, read.stream):
                    fetch.closed.append(page)
                    self.unread.remove(page)
                    page.closed_at = read.time
                    if self.open.get(page.key) is page:
                        del self.open[page.key]
                else:  # Another stream's: the read takes what it holds so far, and does not wait.
                    page.by_launch = {}
                fetch.copies[page] = page.blank()
            parts = parts + [(page.handle, 0, memoryview(copy)) for page, copy in fetch.copies.items() if copy]
            fetch.wait = begin_read(parts) if parts else _nothing
        except BaseException:
            self._abandon(fetch)
            raise
        return fetch

    def _keep_up(self) -> None:
        """Bound what a program holds that launches on and on, and never waits."""
        words = 0
        for count, fetch in enumerate(reversed(list(self._fetches))):
            words += sum(len(page.words) for page in fetch.closed)
            if count >= _MAX_FETCHES // 2 or words > 2 * MOST_WORDS:
                self._land_through(fetch)

    def _land_through(self, last: _Fetch) -> None:
        """The oldest first, so that a failure is known before the launches that took its outputs are looked at."""
        due, stream = [last], last.stream
        for fetch in reversed(list(self._fetches)):
            if fetch.time < last.time and _in_order(fetch.stream, stream):
                due.append(fetch)
                stream = None if fetch.stream is None else stream  # The default stream has waited for all.
        for fetch in reversed(due):
            self._land(fetch)

    def _land(self, fetch: _Fetch) -> None:
        with fetch.lock:
            try:
                with self._lock:  # Which is held until it has begun.
                    wait, fetch.wait = fetch.wait, None
                if wait:
                    wait()
                    with self._lock:
                        self._look_at(fetch)
                        fetch.arrived = True
                        del self._fetches[fetch]
            finally:
                if fetch in self._fetches:
                    self._abandon(fetch)

    def _abandon(self, fetch: _Fetch) -> None:
        with self._lock:
            self.unread.update(fetch.closed)  # The device still has what they hold.
            self._fetches.pop(fetch, None)

    def _look_at(self, fetch: _Fetch) -> None:
        for page, copy in fetch.copies.items():
            for index, value in page.failed(copy):
                if known := page.failures.get(index):
                    known.time = min(known.time, fetch.time)
                    continue
                failure = Failure(self.sites.describe(value), page.words[index], page, fetch.time)
                page.failures[index], page.by_launch = failure, {}
                self._failures.append(failure)
        if self._failures:
            failures.follow(self._failures, fetch.copies)
        for page in fetch.closed:
            if page.closed_at == fetch.time:
                self._reopen(page, fetch.time)

    def _reopen(self, page: Page, time: int) -> None:
        if page.failures:
            return
        page.clean_at = time
        if page.key is None:
            return
        if len(page.words) <= FIRST_WORDS or not page.is_stale():
            self.open.setdefault(page.key, page)
        elif task := page.task():
            self.open.pop(page.key, None)
            task.words = FIRST_WORDS

    def _raise(self, read: Read) -> None:
        with self._lock:
            pending = [other for each in list(self._pending) if (other := each())]
            if due := dict.fromkeys(failures.due(self._failures, read, pending)):
                raise self._take(list(due), [failure for failure in self._failures if failure not in due])

    def _take(self, due: list[Failure], rest: list[Failure]) -> Exception:
        """No variable of the raising frame holds the error, as that cycle would keep buffers until a collection."""
        error, self._failures = failures.as_error([each.told for each in due]), rest
        return error


def page_key(task: tasks.TaskKey, mode: "Mode") -> Hashable:
    """None where no page of the task's serves."""
    return (
        None if mode.recorder or mode.theirs is not None else task if mode.stream is None else (task, id(mode.stream))
    )


def _nothing() -> None:
    pass


def _in_order(stream: Any, other: Any) -> bool:
    return stream is None or other is None or stream is other

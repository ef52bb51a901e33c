"""Gives each checked launch its error word, and fetches the words with reads. docs/architecture.md has the design."""

import itertools
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ..registry import DeviceError
from . import failures, tasks
from .api import DeviceAPI
from .error_words import FIRST_WORDS, MOST_WORDS, GraphPage, Page, Place, SiteTable, Store, Word
from .failures import Failure, Read

if TYPE_CHECKING:
    from .buffer import Buffer
    from .queue import Mode, Recorder

Parts = list[tuple[Any, int, memoryview]]
Wait = Callable[[], None]
BeginRead = Callable[[Parts], Wait]

_MAX_OPEN_PAGES = 64  # Past this, those with nothing to read are dropped.
_MAX_FETCHES = 256  # Past this, or two full pages' words, the oldest is waited for.
_MAX_SHARED_BYTES = 2**20  # A larger read makes a round trip of its own, outside the lock.


class _Fetch:
    """One round trip, which any number of reads may wait for. No launch on a `closed` page comes after it."""

    __slots__ = ("arrived", "closed", "copies", "lock", "stream", "time", "wait")

    def __init__(self, read: Read, closed: list[Page], glimpsed: list[Page]) -> None:
        self.time, self.stream, self.closed = read.time, read.stream, closed
        self.copies = {page: page.blank() for page in closed + glimpsed}
        self.lock = threading.Lock()
        self.wait: Wait | None = None
        self.arrived = False


class Checks:
    """The checked launches of one device, from when it opens or is reset."""

    def __init__(self, api: DeviceAPI, sites: SiteTable) -> None:
        self.sites, self.store = sites, Store(api)
        self.open: dict[Hashable, Page] = {}  # By `page_key`.
        self.unread: set[Page] = set()  # A launch adds its page afterwards, so a read in another thread loses nothing.
        self._api = api
        self._lock = threading.RLock()
        self._clock = itertools.count()
        self._fetches: dict[_Fetch, None] = {}  # Those that nothing has waited for, the oldest first.
        self._pending: set[weakref.ref[Read]] = set()  # The reads whose results may yet be asked for.
        self._failures: list[Failure] = []  # Seen, and not raised.

    def word(
        self, function: object, buffers: Sequence["Buffer"], writes: Sequence[bool], mode: "Mode"
    ) -> tuple[Word, Page]:
        """A launch's word, and the page to add to `unread` after it. `modules.launcher` inlines the usual case."""
        outputs = list(itertools.compress(buffers, writes))
        launch = (function, *[part for buffer in outputs for part in (buffer._block, buffer._arg[1])])
        with self._lock:
            page = self._recorded_page(mode.recorder, launch) if mode.recorder else self._open_page(mode, launch)
            word = page.by_launch.get(launch) or page.add(launch, [buffer._block for buffer in outputs], writes)
        word.used = [part for buffer in buffers for part in (buffer._lease, buffer._arg)]
        if word is page.words[0] and self._fetches:
            self._keep_up()
        return word, page

    def launched(self, page: Page) -> None:
        if page.key is not None:  # Else the launch was only recorded.
            self.unread.add(page)

    def copied(self, source: "Buffer", target: "Buffer", mode: "Mode") -> None:
        """Note a copy, as it may carry wrong values to a buffer that another task reads."""
        if mode.recorder.pages if mode.recorder else self.unread or self._fetches or self._failures:
            page = self.open.get(page_key(tasks.current().key, mode))
            if page and (word := page.by_launch.get((None, target._block, target._arg[1]))):
                word.used = source._lease, source._arg, target._lease, target._arg
            else:
                _, page = self.word(None, (source, target), (False, True), mode)
            self.launched(page)

    def replaying(self, recorded: Iterable[GraphPage], stream: Any) -> list[Page]:
        """The pages for a replay by the calling task, to add to `unread` after it."""
        task, pages = tasks.current().key, []
        with self._lock:
            for each in recorded:
                page = each.page
                anothers = page in self.unread and (page.task is not task or page.stream is not stream)
                if anothers or page.failures or (self._fetches and any(page in f.copies for f in self._fetches)):
                    page = each.page = self.store.vacate(page, stream if page.stream is stream else None)
                page.task, page.stream = task, stream
                pages.append(page)
        return pages

    def read_now(self, buffer: "Buffer | None", parts: Parts, stream: Any, begin_read: BeginRead) -> None:
        """As `begin` and its wait. The usual case needs no bookkeeping: the caller's one page, which proves clean."""
        pages = list(self.unread)
        if len(pages) == 1 and not (self._fetches or self._failures):
            [page] = pages
            if _in_order(page.stream, stream) and page.task is tasks.caller()[0]:
                copy, clean = page.blank(), False
                try:
                    self.unread.discard(page)
                    begin_read([*parts, (page.handle, 0, memoryview(copy))])()
                    clean = not page.failed(copy)
                finally:
                    if not clean:
                        self.unread.add(page)
                if clean:
                    return self._reopen(page)
                parts = []
        self.begin(buffer, parts, stream, begin_read)()

    def begin(self, buffer: "Buffer | None", parts: Parts, stream: Any, begin_read: BeginRead) -> Wait:
        """Start a read of a buffer's `parts`, or else a sync. The function that waits for it raises what is due."""
        idle = not (self.unread or self._fetches or self._failures)
        apart = parts and (idle or parts[0][2].nbytes > _MAX_SHARED_BYTES)
        wait = begin_read(parts) if apart else lambda: None
        if idle:
            return wait
        block, place = (None, None) if buffer is None else (buffer._block, Place(buffer._lease, *buffer._arg[1:]))

        def concerns(page: Page) -> bool:
            return place is None or page.task is read.task or (block in page.blocks and page.writes(place))

        with self._lock:
            read = Read(next(self._clock), place, stream, *tasks.caller())
            pages = list(filter(concerns, list(self.unread)))
            closed = [page for page in pages if _in_order(page.stream, stream)]
            glimpsed = []  # Of other streams: a read takes what they hold so far, and waits for none.
            if place and stream is not None:
                beside = (page for each in self._fetches for page in each.closed if not _in_order(each.stream, stream))
                glimpsed = [page for page in pages if page not in closed]
                glimpsed += [page for page in beside if block in page.blocks and page.writes(place)]
            fetch = self._fetch(read, closed, glimpsed, [] if apart else parts, begin_read)
            self._pending.add(pending := weakref.ref(read, self._pending.discard))
        if len(self._fetches) > _MAX_FETCHES:
            self._keep_up()

        def finish() -> None:
            self._pending.discard(pending)
            wait()
            self._land(fetch)
            if not fetch.arrived:
                raise DeviceError("this read was cut short while another call waited for it: read the buffer again.")
            for each in list(self._fetches):
                if each.time < read.time and _in_order(each.stream, stream) and any(map(concerns, each.closed)):
                    self._land(each)
            if self._failures:
                self._raise(read)

        return finish

    def raise_all(self) -> None:
        """Wait for all work, and raise every failure that no call has."""
        with self._lock:
            read = Read(next(self._clock), None, None, oversees=True)
            self._fetch_alone(read, list(self.unread))
        for fetch in list(self._fetches):
            self._land(fetch)
        self._raise(read)

    def _open_page(self, mode: "Mode", launch: Hashable) -> Page:
        task = tasks.current()
        key = page_key(task.key, mode)
        if page := self.open.get(key):
            if page.has_room_for(launch):
                return page
            task.words = page.next_capacity()
            if page in self.unread:
                self._fetch_alone(Read(next(self._clock), None, mode.stream), [page])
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

    def _fetch_alone(self, read: Read, pages: list[Page]) -> None:
        self._fetch(read, pages, [], [], lambda parts: self._api.begin_read(parts, read.stream))

    def _fetch(
        self, read: Read, closed: list[Page], glimpsed: list[Page], parts: Parts, begin_read: BeginRead
    ) -> _Fetch:
        """Queue a copy of the pages along with `parts`, and send later launches to other words."""
        fetch = _Fetch(read, closed, glimpsed)
        try:
            self._fetches[fetch] = None
            self.unread.difference_update(closed)
            for page in closed:
                if self.open.get(page.key) is page:
                    self.open.pop(page.key, None)
            for page in glimpsed:
                page.by_launch = {}
            parts = parts + [(page.handle, 0, memoryview(copy)) for page, copy in fetch.copies.items() if copy]
            fetch.wait = begin_read(parts) if parts else lambda: None
        except BaseException:
            self._abandon(fetch)
            raise
        return fetch

    def _keep_up(self) -> None:
        """Bound what a program holds that launches on and on, and never waits."""
        words = 0
        for count, fetch in enumerate(reversed(list(self._fetches))):
            words += sum(len(page.words) for page in fetch.closed)
            if count >= _MAX_FETCHES or words > 2 * MOST_WORDS:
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
                failure = Failure(*self.sites.describe(value), page.words[index], page.task, fetch.time)
                page.failures[index], page.by_launch = failure, {}
                self._failures.append(failure)
        if self._failures:
            failures.follow(self._failures, [word for page in fetch.copies for word in page.words])
        for page in fetch.closed:
            self._reopen(page)

    def _reopen(self, page: Page) -> None:
        if page.key is None or page.failures:
            return
        if not page.is_stale():
            self.open.setdefault(page.key, page)
        elif task := page.task and page.task():
            self.open.pop(page.key, None)
            task.words = FIRST_WORDS

    def _raise(self, read: Read) -> None:
        with self._lock:
            pending = [other for each in list(self._pending) if (other := each())]
            if due := dict.fromkeys(failures.due(self._failures, read, pending)):
                raise self._take(list(due), [failure for failure in self._failures if failure not in due])

    def _take(self, due: list[Failure], rest: list[Failure]) -> Exception:
        """No variable of the raising frame holds the error, as that cycle would keep buffers until a collection."""
        error, self._failures = failures.as_error(due), rest
        return error


def page_key(task: tasks.TaskKey, mode: "Mode") -> Hashable:
    return None if mode.recorder else task if mode.stream is None else (task, id(mode.stream))


def _in_order(stream: Any, other: Any) -> bool:
    return stream is None or other is None or stream is other

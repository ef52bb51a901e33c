"""The device memory in which checked launches report failure: a word for each, on a page for each task and stream."""

import itertools
import math
import threading
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import records
from .api import DeviceAPI

WORD_BYTES = 4 * records.WORD_ITEMS
FIRST_WORDS, MOST_WORDS = 16, 2**14  # On a page.
_READS_UNTIL_STALE = 16

Sites = tuple[tuple[str, str], ...]


class Place(NamedTuple):
    """Some bytes of one buffer. A lease is never given out twice, so a later buffer is another place."""

    lease: int
    start: int
    nbytes: int

    def overlaps(self, other: "Place") -> bool:
        near = self.start < other.start + other.nbytes and other.start < self.start + self.nbytes
        return near and self.lease == other.lease

    def joined(self, other: "Place") -> "Place":
        start, end = min(self.start, other.start), max(self.start + self.nbytes, other.start + other.nbytes)
        return Place(self.lease, start, end - start)


class Told(NamedTuple):
    """A failure in words."""

    kind: str
    message: str
    site: str  # The same for all failures at one site, whatever their facts.


class Word:
    """Zeros, or a failure as `records` has it. Launches of one function on the same buffers share it between reads."""

    __slots__ = ("arg", "blocks", "first", "latest", "used", "writes")

    def __init__(self, arg: tuple[Any, int, int], blocks: Sequence[Any], writes: Sequence[bool], time: int) -> None:
        self.arg = arg
        self.blocks = blocks  # Those of the outputs.
        self.writes = writes  # For each buffer of the launch.
        self.first = self.latest = time  # Of its launches.
        self.used: Sequence[Any] = ()  # The lease and the `_arg` of each buffer in turn, at the latest launch.

    def places(self) -> list[Place]:
        used = self.used
        return [Place(lease, *arg[1:]) for lease, arg in zip(used[::2], used[1::2], strict=True)]

    def outputs(self) -> Iterator[Place]:
        return itertools.compress(self.places(), self.writes)


class Page:
    """The words of one task's launches on one stream. None is cleared while a kernel may still write it."""

    def __init__(self, store: "Store", handle: Any, capacity: int) -> None:
        self.words: list[Word] = []
        self.by_launch: dict[Hashable, Word] = {}
        self.failures: dict[int, Any] = {}  # By word: those that have been seen.
        self.closed_at = self.clean_at = 0  # The time of the latest read that closed it, and that found it clean.
        self.task: Any = None  # A `TaskKey`, from the first launch or replay.
        self.stream: Any = None
        self.key: Hashable = None  # Under which launches find it. None: a graph's.
        self._reads = self._counted_at = 0
        self.store, self.capacity, self.handle = store, capacity, handle

    def has_room_for(self, launch: Hashable) -> bool:
        return launch in self.by_launch or len(self.words) < self.capacity

    def add(self, launch: Hashable, blocks: Sequence[Any], writes: Sequence[bool], time: int) -> Word:
        word = Word((self.handle, len(self.words) * self.store.stride, WORD_BYTES), blocks, writes, time)
        self.words.append(word)
        self.by_launch[launch] = word
        return word

    def launches(self) -> list[tuple[float, Word]]:
        """The words in use since it was last found clean, with the time of each. A graph's may come at any time."""
        if self.key is None:
            return [(math.inf, word) for word in self.words]
        return [(word.latest, word) for word in self.words if word.latest >= self.clean_at]

    def writes_any(self, leases: set[int]) -> bool:
        return any(not leases.isdisjoint(itertools.compress(word.used[::2], word.writes)) for word in self.words)

    def next_capacity(self) -> int:
        return min(4 * self.capacity, MOST_WORDS)

    def is_stale(self) -> bool:
        """Whether most of the words that each read fetches serve no launch now. Ask after each, if it is clean."""
        self._reads += 1
        if self._reads % _READS_UNTIL_STALE:
            return False
        in_use = sum(word.latest >= self._counted_at for word in self.words)
        self._counted_at = self.clean_at
        return 4 * in_use < len(self.words)

    def blank(self) -> bytearray:
        """Room on the host for the words so far."""
        return bytearray(len(self.words) * self.store.stride)

    def failed(self, copy: bytearray) -> list[tuple[int, np.ndarray]]:
        """The index and value of each word that is not 0 in a copy of this page."""
        if copy == bytes(len(copy)):
            return []
        rows = np.frombuffer(copy, np.uint32).reshape(-1, self.store.stride // 4)
        return [(index, rows[index]) for index in np.flatnonzero(rows[:, 0]).tolist()]

    def __del__(self) -> None:
        if getattr(self, "handle", None) is not None:
            self.store.spare[self.capacity].append(self.handle)


def upstream(pages: Iterable[Page], place: Place | None, others: Iterable[Page]) -> set[Page]:
    """Those of `others` whose launches may have led to what `place` holds, or to what the launches of `pages` took."""
    leases, rest, found = {place.lease} if place else set(), set(others), set()
    while rest:
        leases.update(lease for page in pages for _, word in page.launches() for lease in word.used[::2])
        if not (pages := {page for page in rest if page.writes_any(leases)}):
            break
        found |= pages
        rest -= pages
    return found


class GraphPage:
    """A page whose address is part of recorded commands, and so passes from one `Page` to the next."""

    def __init__(self, page: Page) -> None:
        self.page = page


class Store:
    """The pages' memory. It is not the pool's, so that it counts against no budget."""

    def __init__(self, api: DeviceAPI) -> None:
        self.stride = WORD_BYTES + -WORD_BYTES % api.attrs.alignment
        self.spare: dict[int, list[Any]] = {}  # By capacity. A dropped page appends to it, from any thread.
        self._api = api
        self._handles: list[Any] = []

    def page(self, stream: Any, capacity: int) -> Page:
        """A page that is zeroed in the order of `stream`."""
        spare = self.spare.setdefault(capacity, [])
        if not spare:
            self._handles.append(handle := self._api.alloc(capacity * self.stride))
            spare.append(handle)
        page = Page(self, spare.pop(), capacity)
        self._api.fill(page.handle, 0, capacity * self.stride, stream)
        return page

    def vacate(self, page: Page, stream: Any) -> Page:
        """Move what a page holds to other memory, and return a new page, of zeros, where it was."""
        fresh, nbytes = self.page(stream, page.capacity), len(page.words) * self.stride
        self._api.copy_from_to(page.handle, 0, fresh.handle, 0, nbytes, stream)
        self._api.fill(page.handle, 0, nbytes, stream)
        page.handle, fresh.handle, fresh.words = fresh.handle, page.handle, page.words
        return fresh

    def free(self) -> None:
        """Give all back, once all work is done."""
        while self._handles:
            self._api.free(self._handles.pop())


class SiteTable:
    """Numbers the sites of all functions that a device has compiled."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sites: list[tuple[str, str]] = []
        self._firsts: dict[Sites, int] = {}

    def number(self, sites: Sites) -> int:
        """The number of the first of a function's sites. The rest follow it."""
        with self._lock:
            if sites not in self._firsts:
                self._sites += sites
                self._firsts[sites] = len(self._sites) - len(sites) + 1
            return self._firsts[sites]

    def __getitem__(self, number: int) -> tuple[str, str]:
        if number < 1:
            raise IndexError(number)
        return self._sites[number - 1]

    def describe(self, word: np.ndarray | memoryview) -> Told:
        """The failure that a word holds."""
        items = np.frombuffer(word, np.uint32).tolist()
        number = items[records.OWN_SITE] or items[records.SITE]
        try:
            kind, text = self[number]
        except IndexError:
            problem = f"a kernel wrote {number} to its error word: look for an unchecked store out of range."
            return Told("", problem, problem)
        return Told(kind, records.told(kind, text, items), text)

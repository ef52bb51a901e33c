"""Finds two accesses to one item that nothing puts in order, whichever of them happened to run first.

One access is before another if both are one thread's, if a barrier of their block is between them, or if the second's
thread has *acquired* what the first's went on to *release*, as at a lock or a flag. A *poll*, with which a thread
waits, acquires for all that follows. An atomic whose result is tested acquires for the accesses that the test steers.
"""

import heapq
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

Record = tuple[int, int, int, int]  # Of an access: its block, thread, time and line.

POLL = 0  # In place of the number of a test.

_MOST_RECORDS = 16


class RaceFound(Exception):
    """The running thread's access is not in order with an `earlier` one."""

    def __init__(self, earlier: Record) -> None:
        self.earlier = earlier


class _Past(NamedTuple):
    """A thread's accesses before `time`, its block's before `passed`, and all that is in the `others`."""

    time: int
    others: tuple[Any, ...]
    block: int = -1
    thread: int = -1
    passed: int = 0


class Clock:
    """What one thread knows to be before its next access."""

    __slots__ = ("acquired", "block", "passed", "since", "thread")

    def __init__(self, block: int, thread: int) -> None:
        self.block, self.thread = block, thread  # Their numbers in the launch.
        self.passed = 0  # The time of its block's start or latest barrier, which no other block has,
        self.since = 0  # and of that or of its own latest release.
        self.acquired: dict[int, _Past] = {}  # By test. Threads share these, so none is ever changed.


class _Search:
    """Of one past, backwards, and no further than is asked.

    Vector clocks would make each turn at a counter cost as much as there are threads.
    """

    def __init__(self, past: _Past) -> None:
        self.past, self._todo, self._seen = past, [(-past.time, id(past), past)], set[int]()
        self._threads: dict[int, int] = {}  # These two have the time until which the accesses of each are in it.
        self._blocks: dict[int, int] = {}

    def finds(self, record: Record) -> bool:
        block, thread, time, _ = record
        while max(self._threads.get(thread, 0), self._blocks.get(block, 0)) <= time:
            if not self._todo or -self._todo[0][0] <= time:
                return False
            past = heapq.heappop(self._todo)[2]
            self._threads.setdefault(past.thread, past.time)
            self._blocks.setdefault(past.block, past.passed)
            for other in past.others:
                if other and id(other) not in self._seen:
                    self._seen.add(id(other))
                    heapq.heappush(self._todo, (-other.time, id(other), other))
        return True


class Item:
    """The accesses to one item that a later one may race with."""

    __slots__ = ("atomic_reads", "atomic_writes", "bits", "overwritten", "polls", "reads", "released", "writes")

    def __init__(self) -> None:
        self.bits: int | None = None  # What all the `writes` stored.
        self.writes: Any = ()
        self.reads: Any = ()
        self.atomic_reads: Any = ()
        self.atomic_writes: Any = ()
        self.polls: Any = ()  # Those that are atomics. They race with loads, and with no store.
        self.overwritten: Any = ()  # The accesses before the `writes`, for one that is excused from following those.
        self.released: _Past | None = None


class Order:
    """Of one launch. Each access is that of the thread whose clock is `me`, and may raise `RaceFound`."""

    def __init__(self, signals: bool) -> None:
        self.me, self._now, self._signals = Clock(0, 0), 0, signals
        self._search = _Search(_Past(0, ()))  # The latest, which all threads of a block share after a barrier.
        self.steered: tuple[int, ...] = ()  # The tests that have led to this access.
        self._sources: list[int] = []  # The `id`s of what the past of `_search` is made of.

    def barrier(self, clocks: Sequence[Clock]) -> None:
        self._now += 1
        tests = {test for clock in clocks for test in clock.acquired}
        acquired = {test: self._joined(clock.acquired.get(test) for clock in clocks) for test in tests}
        for clock in clocks:
            clock.passed, clock.since, clock.acquired = self._now, self._now, acquired

    def read(self, item: Item, line: int) -> bool:
        """Whether the block may now read it unchecked until its next barrier: any write would race with one of two."""
        me = self.me
        if writes := item.writes:
            _, thread, time, _ = writes[-1]
            if thread == me.thread and time >= me.since and not item.atomic_writes and not item.polls:
                return False  # Whatever changes what it reads here races with its write too.
            self._follow(writes)
        if item.atomic_writes or item.polls:
            self._follow([*item.atomic_writes, *item.polls])
        reads = item.reads = self._added(item.reads, line)
        return len(reads) > 1 and reads[-2][0] == me.block and reads[-2][2] >= me.passed and not self._signals

    def write(self, item: Item, bits: int, line: int) -> None:
        others = [*item.reads, *item.atomic_reads, *item.atomic_writes]
        if bits == item.bits:
            self._follow([*others, *item.overwritten])
        else:
            others += item.writes
            self._follow(others)
            item.bits, item.overwritten = bits, others or ()
            item.writes = item.reads = item.atomic_reads = item.atomic_writes = ()
        item.writes = self._added(item.writes, line)

    def atomic_read(self, item: Item, line: int, acquires: int | None) -> None:
        me = self.me
        if acquires is not None and item.released:
            known = me.acquired.get(acquires)
            if not known or known.others[-1] is not item.released:
                me.acquired = me.acquired | {acquires: _Past(self._now, (known, item.released))}
        if acquires != POLL:
            self._follow(item.writes)
            item.atomic_reads = self._added(item.atomic_reads, line)

    def atomic_write(self, item: Item, line: int, polls: bool) -> None:
        if polls:
            self._follow(item.reads)
            item.polls = self._added(item.polls, line)
        else:
            self._follow([*item.writes, *item.reads])
            item.atomic_writes = self._added(item.atomic_writes, line)

    def release(self, item: Item) -> None:
        me = self.me
        me.since = self._now = self._now + 1
        item.released = _Past(self._now, (item.released, *self._known()), me.block, me.thread, me.passed)

    def _known(self) -> list[_Past]:
        return [past for test in (POLL, *self.steered) if (past := self.me.acquired.get(test))]

    def _joined(self, pasts: Iterable[_Past | None]) -> _Past:
        first, *rest = {id(past): past for past in pasts if past}.values()
        return _Past(self._now, (first, *rest)) if rest else first

    def _follow(self, records: Sequence[Record]) -> None:
        me = self.me
        for record in records:
            block, thread, time, _ = record
            if thread != me.thread and (time >= me.passed or block != me.block) and not self._is_acquired(record):
                raise RaceFound(record)

    def _is_acquired(self, record: Record) -> bool:
        if (pasts := self._known()) and (sources := list(map(id, pasts))) != self._sources:
            self._search, self._sources = _Search(self._joined(pasts)), sources
        return bool(pasts) and self._search.finds(record)

    def _added(self, records: Any, line: int) -> list[Record]:
        me = self.me
        record = me.block, me.thread, self._now, line
        if not records:
            return [record]
        if records[-1][1] == me.thread:
            records[-1] = record
            return records
        if len(records) > _MOST_RECORDS and not self._signals:
            # Barriers alone order accesses, so any that races with one of these races with one that is kept.
            far = [each for each in records if each[0] != me.block]
            near = [each for each in records[-1:] if each[0] == me.block]
            records = far[-1:] + near
        records.append(record)
        return records

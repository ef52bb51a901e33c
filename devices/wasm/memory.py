"""A linear memory, and an allocator over it."""

import ctypes
import mmap
import sys
import threading
from bisect import bisect_left, insort
from collections import deque

import numpy as np

from ...registry import OutOfMemory
from . import engine
from .binary import PAGE
from .rewrite import MOST_PAGES

GRAIN = 64  # A cache line: threads that write to neighbouring blocks do not slow one another.
MARGIN = 256  # Kernels may read this far outside a block, to load whole vectors.
CAPACITY = (MOST_PAGES - 1) * PAGE  # Without the last page, the end of every block is a u32.
_LARGE, _STAGGER = 2**16, 17 * GRAIN
_HUGE_PAGE = 2**21
_LAZY_ZERO_BYTES = 2**27

_madvise = ctypes.CDLL(None).madvise if sys.platform == "linux" else None


class Memory:
    """Memory that never moves. Blocks are found by best fit, and merge with their neighbours when freed."""

    def __init__(self, reserved: int) -> None:
        """The first `reserved` bytes are never handed out."""
        self.start = self._top = reserved
        self.size = -(-reserved // PAGE) * PAGE
        self.shared = engine.SharedMemory(self.size // PAGE, MOST_PAGES)
        self.base = ctypes.addressof(self.shared.data_ptr().contents)
        span = (ctypes.c_ubyte * CAPACITY).from_address(self.base)
        vars(span)["owner"] = self.shared  # Every view holds the span, and so keeps the pages mapped.
        # Only the first `size` bytes may be touched. An array in its place would crash whatever printed it.
        self.view = memoryview(span).cast("B")
        self._lock = threading.Lock()
        self._blocks: dict[int, int] = {}  # Start -> size.
        self._holes: list[tuple[int, int]] = []  # (size, start), sorted.
        self._hole_at: dict[int, int] = {}  # Start -> size.
        self._hole_until: dict[int, int] = {}  # End -> start.
        self._dropped: deque[int] = deque()
        self._changing = False

    def alloc(self, nbytes: int) -> int:
        size = -(-nbytes // GRAIN) * GRAIN
        # Large arrays are often a power of two long. End to end, their items would all fall in the same cache sets.
        size += _STAGGER if size % 4096 == 0 and _LARGE <= size < CAPACITY // 4 else 0
        with self._lock:
            self._begin()
            while self._dropped:
                self._release(self._dropped.popleft())
            best = bisect_left(self._holes, (size, 0))
            if best < len(self._holes):
                room, start = self._holes[best]
                self._close_hole(start)
                if room > size:
                    self._open_hole(start + size, room - size)
            else:
                start = self._top
                self._reach(start + size + MARGIN, nbytes)
                self._top += size
            self._blocks[start] = size
            self._changing = False
        return start

    def free(self, start: int) -> None:
        with self._lock:
            self._begin()
            self._release(start)
            self._changing = False

    def free_later(self, start: int) -> None:
        """Free a block from a finaliser, which may run while its own thread holds the lock."""
        self._dropped.append(start)

    def array(self, start: int, nbytes: int) -> np.ndarray:
        return np.frombuffer(self.view[start : start + nbytes], np.uint8)

    def zero(self, start: int, nbytes: int) -> None:
        done = self._advise(start, nbytes, "MADV_DONTNEED") if nbytes >= _LAZY_ZERO_BYTES else range(start, start)
        ctypes.memset(self.base + start, 0, done.start - start)
        ctypes.memset(self.base + done.stop, 0, start + nbytes - done.stop)

    def _begin(self) -> None:
        """Start a change. If Ctrl-C or an error cut the last one short, first work the holes out from the blocks."""
        if self._changing:
            self._holes, self._hole_at, self._hole_until, self._top = [], {}, {}, self.start
            for start, size in sorted(self._blocks.items()):
                if start > self._top:
                    self._open_hole(self._top, start - self._top)
                self._top = start + size
        self._changing = True

    def _reach(self, end: int, nbytes: int) -> None:
        if end <= self.size:
            return
        advice = "Free some buffers, or choose another device."
        if end > CAPACITY:
            raise OutOfMemory(f"wasm's 4 GiB of addresses have no free run of {nbytes:,} bytes. {advice}")
        size = min(-(-end // _HUGE_PAGE) * _HUGE_PAGE, CAPACITY)
        try:
            self.shared.grow(max(0, size - self.shared.data_len()) // PAGE)
        except engine.FAILURES as error:
            raise OutOfMemory(f"the system refused {nbytes:,} more bytes for wasm ({error}). {advice}") from None
        self._advise(self.size, size - self.size, "MADV_HUGEPAGE")  # As NumPy does: far fewer faults and TLB misses.
        self.size = size

    def _release(self, start: int) -> None:
        end = start + self._blocks.pop(start)
        if end - start >= _HUGE_PAGE:
            self._advise(start, end - start, "MADV_DONTNEED")
        if end in self._hole_at:
            end += self._close_hole(end)
        if start in self._hole_until:
            start = self._hole_until[start]
            self._close_hole(start)
        if end == self._top:
            self._top = start
        else:
            self._open_hole(start, end - start)

    def _open_hole(self, start: int, size: int) -> None:
        insort(self._holes, (size, start))
        self._hole_at[start], self._hole_until[start + size] = size, start

    def _close_hole(self, start: int) -> int:
        size = self._hole_at.pop(start)
        del self._hole_until[start + size], self._holes[bisect_left(self._holes, (size, start))]
        return size

    def _advise(self, start: int, nbytes: int, advice: str) -> range:
        """Advise Linux about the whole pages of a range, and return the part for which it took the advice."""
        first, end = -(-start // mmap.PAGESIZE) * mmap.PAGESIZE, (start + nbytes) // mmap.PAGESIZE * mmap.PAGESIZE
        where = ctypes.c_void_p(self.base + first), ctypes.c_size_t(end - first)
        taken = _madvise and hasattr(mmap, advice) and _madvise(*where, getattr(mmap, advice)) == 0
        return range(first, end) if taken else range(start, start)

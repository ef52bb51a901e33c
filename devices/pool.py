"""The memory pool: size-class free lists over a backend's `alloc` and `free`, with a budget."""

import gc
import logging
import threading
import weakref
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..registry import ArgumentError, LimitError, OutOfMemory, StateError
from .guard import guarded

if TYPE_CHECKING:
    from .api import DeviceAPI

log = logging.getLogger("anydevice")

MAX_FREE_BLOCKS = 4096  # In one size class.
_MIB = 2**20

# A user's own finaliser may call `free()`, and the collector may run it in the middle of a pool or backend call.
collector: dict[str, object] = {"thread": False}
gc.callbacks.append(
    lambda phase, _, state=collector, ident=threading.get_ident: state.update(thread=phase == "start" and ident())
)


class _TooLarge(LimitError, OutOfMemory):
    """No buffer of that size can exist on the device."""


@dataclass(frozen=True)
class Memory:
    """A device's memory in bytes, and how often the pool could serve a request without the backend."""

    used: int
    pooled: int
    peak: int
    hits: int
    misses: int


def size_class(nbytes: int) -> int:
    """What a request is rounded up to: four classes to each doubling, and steps of 2 MiB for large ones."""
    if nbytes <= 1024:
        return max(256, -(-nbytes // 256) * 256)
    step = min(1 << ((nbytes - 1).bit_length() - 3), 2 * _MIB)
    return -(-nbytes // step) * step


def _key(handle: Any) -> object:
    """A handle need not be hashable, but an address is the same handle in whichever int object it comes."""
    return (handle,) if type(handle) is int else id(handle)


class Block:
    """One backend allocation. It is in use while its buffer or any `Pin` holds it."""

    __slots__ = ("earlier", "handle", "holds", "lease", "nbytes", "read_only", "release", "streams")

    def __init__(self, handle: Any, nbytes: int, release: Callable[[Any], None] | None = None) -> None:
        self.handle = handle
        self.nbytes = nbytes
        self.release = release  # Set for memory that is not the pool's own.
        self.lease = 0  # A buffer is valid while it has this number. 0: no buffer has the block.
        self.holds = 0
        self.streams: tuple[Any, ...] = ()  # The streams, other than the default, that have used it in this lease,
        self.earlier: tuple[Any, ...] = ()  # and those that may still be at work for an earlier one.
        self.read_only = False  # Another library's memory may be.


class Borrowed(Block):
    """Another library's memory, by its address. No pool knows of it, and it goes with its last reference."""

    __slots__ = ("owner",)

    def __init__(self, address: int, owner: object) -> None:
        super().__init__(address, 0, lambda handle: None)
        self.owner, self.lease, self.holds = owner, -2, 1


class Pin:
    """Keeps a block from being reused or destroyed, even after its buffer is freed."""

    __slots__ = ("__weakref__", "_block", "_pool")

    _block: Any

    def __init__(self, pool: "Pool", block: Block, *, shared: bool = False) -> None:
        """A `shared` pin is another library's, and the backend stays open for it even if its device is closed."""
        with pool.lock:
            block.holds += 1
            (pool.shared if shared else pool.pins).add(self)
            self._pool, self._block = pool, block

    def __del__(self) -> None:
        if getattr(self, "_block", None):  # Else a reset has ended it, or an interrupt came before it held anything.
            self._pool.returned.append(self._block)


class Pool:
    """Finalisers can run on any thread and inside any call, so they only append to `returned`; `_settle` does the rest.

    A block is reused at once, as the default stream is in order with all others, and destroyed only after a sync.
    """

    def __init__(self, api: "DeviceAPI", on_take: Callable[[Any], None] | None = None) -> None:
        self.lock = threading.RLock()
        self.returned: deque[Block] = deque()  # One entry for each hold that has ended.
        self.pins: weakref.WeakSet[Pin] = weakref.WeakSet()  # Those of graphs,
        self.shared: weakref.WeakSet[Pin] = weakref.WeakSet()  # and those of other libraries' arrays.
        self.budget: int | None = None
        self.closed: str | None = None  # Why nothing more can be done.
        self.may_wait: Callable[[], bool] = lambda: True  # Whether the caller is free to wait for the device.
        self._api, self._on_take = guarded(api), on_take
        self._cap = min((api.attrs.memory_bytes or 4096 * _MIB) // 4, 4096 * _MIB)  # On pooled bytes.
        self._blocks: set[Block] = set()
        self._free: dict[int, list[Block]] = {}
        self._doomed: list[Block] = []  # To be destroyed after the next sync.
        self._doomed_bytes = 0
        self._lent: dict[object, tuple[Block, int, Any]] = {}  # With the lease, and the handle to keep its id taken.
        self._used = self._pooled = self._peak = self._hits = self._misses = self._leases = 0

    def take(self, size: int, nbytes: int) -> Block:
        """A leased block for `nbytes`, whose size class is `size`."""
        with self.lock:
            if self.returned:
                self._settle()
            if free := self._free.get(size):
                self._pooled -= size  # First, as an interrupt arrives just after a call.
                self._hits += 1
                block = free.pop()
            else:
                block = self._allocate(size, max(nbytes, 1))
            self._used = used = self._used + block.nbytes
            if used > self._peak:
                self._peak = used
            block.lease = self._leases = self._leases + 1
            block.holds = 1
        if self._on_take:
            self._on_take(block.handle)
        return block

    def adopt(self, handle: Any, nbytes: int, release: Callable[[Any], None]) -> Block:
        """A leased block for memory that is not ours to count or reuse. `release(handle)` is called at its end."""
        block = Block(handle, nbytes, release)
        with self.lock:
            self._settle()
            self._blocks.add(block)
            block.lease = self._leases = self._leases + 1
            block.holds = 1
        return block

    def end_lease(self, block: Block, lease: int) -> None:
        """Safe in a finaliser, and to repeat."""
        if block.lease == lease:
            block.lease = 0
            self.returned.append(block)

    def expect_scratch(self, nbytes: int) -> None:
        """Raise the cap, if need be, so that a loop over a few workspaces of this size stays in the pool."""
        self._cap = max(self._cap, 4 * size_class(nbytes))

    def lend(self, nbytes: int) -> Any:
        """`take` for callers that know only handles."""
        block = self.take(size_class(nbytes), nbytes)
        self.expect_scratch(nbytes)
        for stream in block.earlier:  # The caller's use of streams is out of our sight.
            self._api.stream_sync(stream)
        self._lent[_key(block.handle)] = block, block.lease, block.handle
        return block.handle

    def take_back(self, handle: Any) -> None:
        lent = self._lent.pop(_key(handle), None)
        if lent is None:
            raise ArgumentError(f"{handle!r} is not a workspace in use: free each that alloc_workspace gave, once.")
        self.end_lease(*lent[:2])

    def settle(self, *, fully: bool = False) -> None:
        """Deal with what has been freed; `fully`, even at the cost of waiting for the pool and the device."""
        if self.closed or collector["thread"] == threading.get_ident():
            return
        if not (self.returned or self._doomed):
            return
        locked: list[bool] = []
        try:
            locked.extend(map(self.lock.acquire, [fully]))  # In one step, which no interrupt can split.
            if locked[0]:
                self._settle()
                if fully:
                    self._destroy_doomed()
        finally:
            if locked == [True]:
                self.lock.release()

    def memory(self) -> Memory:
        with self.lock:
            if not self.closed:
                self._settle()
            return Memory(self._used, self._pooled, self._peak, self._hits, self._misses)

    def trim(self) -> None:
        with self.lock:
            self._settle()
            self._evict(0)
            self._destroy_doomed()

    def reset(self) -> None:
        """End every lease, and keep only shared blocks. All is counted afresh, as an interrupt can spoil a count."""
        with self.lock:
            self._revoke()
            pins = list(self.shared)  # Alive until their ends will be counted again.
            for pin in list(self.pins):
                pin._block = None
            holds = Counter(getattr(pin, "_block", None) for pin in pins)
            self.returned.clear()
            self._doomed = []
            for block in self._blocks:
                block.holds = holds[block]
                if not block.holds:
                    self._doom(block)
            self._used = sum(block.nbytes for block in self._blocks if block in holds and not block.release)
            self._destroy_doomed()

    def close(self, why: str) -> None:
        """Serve no more requests. This does not call the backend."""
        self.closed = why
        self._revoke()

    def destroy_all(self) -> None:
        """After `close`, once nothing shares a block."""
        self._doomed = list(self._blocks)
        self._destroy_doomed()

    def _revoke(self) -> None:
        for block in list(self._blocks):
            block.lease = 0
        self._free.clear()
        self._used = self._pooled = 0

    def _settle(self) -> None:
        if self.closed:
            raise StateError(self.closed)
        returned = self.returned
        while returned:
            block = returned.popleft()
            block.holds -= 1
            if block.holds:
                continue
            if block.release:
                self._doom(block)
                continue
            if block.streams:
                block.earlier, block.streams = block.streams, ()
            size = block.nbytes
            self._used -= size
            free = self._free.get(size) or self._free.setdefault(size, [])
            if len(free) >= MAX_FREE_BLOCKS or size > self._cap:
                self._doom(block)
                continue
            if self._pooled + size > self._cap:
                self._evict((self._cap - size) // 2)
            self._pooled += size
            free.append(block)
        if self._doomed and (len(self._doomed) >= 256 or self._doomed_bytes >= 64 * _MIB):
            self._destroy_doomed()

    def _allocate(self, size: int, nbytes: int) -> Block:
        if self.closed:
            raise StateError(self.closed)
        attrs = self._api.attrs
        if nbytes > attrs.max_buffer_bytes:
            raise _TooLarge(
                f"cannot allocate {nbytes:,} bytes on {attrs.name}: one buffer there holds at most "
                f"{attrs.max_buffer_bytes:,}. Split the array, or choose another device from devices.available()."
            )
        if free := self._free.get(nbytes):  # Left by an earlier request that could not be rounded up.
            self._pooled -= nbytes
            self._hits += 1
            return free.pop()
        self._misses += 1
        reason = ""
        if self.budget is not None:
            self._destroy_doomed()
        for attempt, request in enumerate((size, size, nbytes, nbytes)):
            if attempt == 3 and self._used:
                gc.collect()  # It counts objects, not a device's bytes, so cycles may hold any amount of those.
            if attempt in (1, 3):
                self.trim()
            if self.budget is not None and self._used + self._pooled + request > self.budget:
                reason = f"its budget, max_memory, is {self.budget:,}"
            elif request <= attrs.max_buffer_bytes:
                try:
                    block = Block(self._api.alloc(request), request)
                except MemoryError as error:
                    reason = str(error).rstrip(".") or "the backend has no room"
                    continue
                log.debug("alloc %d bytes on %s", request, attrs.name)
                self._blocks.add(block)
                return block
        raise OutOfMemory(
            f"cannot allocate {nbytes:,} bytes on {attrs.name} with {self._used:,} in use: {reason}. "
            "Free some buffers, or work in smaller pieces."
        )

    def _evict(self, down_to: int) -> None:
        for size in sorted(self._free, reverse=True):
            free = self._free[size]
            while free and self._pooled > down_to:
                self._pooled -= size
                self._doom(free.pop())

    def _doom(self, block: Block) -> None:
        block.holds = 2**62  # Never to be pooled again, though a thread that a reset surprised may yet pin it.
        self._doomed.append(block)
        self._doomed_bytes += block.nbytes

    def _destroy_doomed(self) -> None:
        if not self._doomed or not self.may_wait():
            return
        self._api.stream_sync(None)
        self._doomed_bytes = 0
        while self._doomed:
            block = self._doomed.pop()
            self._blocks.discard(block)
            if not block.release:
                log.debug("free %d bytes on %s", block.nbytes, self._api.attrs.name)
            (block.release or self._api.free)(block.handle)
            block.handle = block.release = None  # A freed buffer may outlive this, and must keep nothing alive.

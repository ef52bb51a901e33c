"""Allocations, copies and fills of any bytes, on an API that moves only whole words between different buffers."""

import threading
import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from ...registry import ArgumentError, DeviceError, Error
from ..info import FunctionInfo, Param
from .batch import ENCODE, HOST, MAX_OP_BYTES, WRITE, Batcher, Memory, Op
from .kernel import Code, Kernel
from .layout import round_up

_CHUNK_BYTES = 2**22  # Large transfers go in pieces, so that the host copies one while the device copies the next.
_CHUNKS_IN_FLIGHT = 3
_USAGES = {"COPY_SRC": 0x04, "COPY_DST": 0x08, "UNIFORM": 0x40, "STORAGE": 0x80}
_OUR_USAGE = "STORAGE|UNIFORM|COPY_SRC|COPY_DST|VERTEX|INDEX|INDIRECT"  # The last three are for those we share with.

# Each thread makes one word of `dst`, and keeps those of its bytes that are out of range.
_MOVE_BYTES = """
struct Range { src: u32, dst: u32, count: u32 }
@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;
@group(0) @binding(2) var<uniform> range: Range;

@compute @workgroup_size(64)
fn move_bytes(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = range.dst / 4u + id.x;
    if at * 4u >= range.dst + range.count { return; }
    var word = dst[at];
    for (var k = 0u; k < 4u; k++) {
        let n = at * 4u + k - range.dst;  // Wraps to a huge number before the range.
        if n < range.count {
            let byte = range.src + n;
            word = insertBits(word, src[byte / 4u] >> (byte % 4u * 8u), k * 8u, 8u);
        }
    }
    dst[at] = word;
}
"""
_MOVE_BYTES_INFO = FunctionInfo(
    "move_bytes",
    (
        Param("src", "buffer", writable=False),
        Param("dst", "buffer"),
        *(Param(name, "scalar", "uint32") for name in ("src_byte", "dst_byte", "count")),
    ),
)

Part = tuple[Memory, int, memoryview]


def _copy(encoder: Any, *arguments: Any) -> None:
    encoder.copy_buffer_to_buffer(*arguments)


def _clear(encoder: Any, *arguments: Any) -> None:
    encoder.clear_buffer(*arguments)


def _split(offset: int, nbytes: int) -> Iterator[tuple[int, int, bool]]:
    """(start within the range, count, whether it is whole words) of the range's head, body and tail."""
    head = min(-offset % 4, nbytes)
    body = (nbytes - head) // 4 * 4
    pieces = ((0, head, False), (head, body, True), (head + body, nbytes - head - body, False))
    return (piece for piece in pieces if piece[1])


class Transfers:
    def __init__(self, batcher: Batcher, alignment: int) -> None:
        self.batcher, self.alignment = batcher, alignment
        self._driver = batcher.driver
        self._upload_lock = threading.Lock()
        # By size. An upload's staging buffer comes with the ticket of the submission that reads it.
        self._uploads: defaultdict[int, deque[tuple[Any, int]]] = defaultdict(deque)
        self._downloads: defaultdict[int, deque[Any]] = defaultdict(lambda: deque(maxlen=_CHUNKS_IN_FLIGHT))

    def alloc(self, nbytes: int) -> Memory:
        return Memory(self._driver.buffer(round_up(nbytes, 4), _OUR_USAGE))

    def can(self, memory: Memory, usage: str) -> bool:
        return bool(memory.buffer.usage & _USAGES[usage])

    def forget(self, memory: Memory) -> None:
        if "_mover" in vars(self):
            self._mover.forget(memory)

    def release_spares(self) -> None:
        self._uploads.clear()
        self._downloads.clear()

    def copy_ops(self, src: Memory, src_offset: int, dst: Memory, dst_offset: int, nbytes: int) -> list[Op]:
        self._need(src, "COPY_SRC")
        whole_words = (src_offset | dst_offset | nbytes) % 4 == 0
        if whole_words:
            self._need(dst, "COPY_DST")
            if src.buffer is not dst.buffer:
                return [(ENCODE, _copy, (src.buffer, src_offset, dst.buffer, dst_offset, nbytes))]
        ops: list[Op] = []
        # The core cannot see that two wrappers of one buffer overlap. In this order no piece overwrites a later one.
        order = -1 if dst_offset > src_offset else 1
        if (src_offset - dst_offset) % 4 == 0 and not whole_words and nbytes >= 8:
            for start, count, _ in list(_split(dst_offset, nbytes))[::order]:
                ops += self.copy_ops(src, src_offset + start, dst, dst_offset + start, count)
            return ops
        scratch, lead = self._scratch.buffer, src_offset % 4
        for done in range(0, nbytes, _CHUNK_BYTES)[::order]:
            count = min(_CHUNK_BYTES, nbytes - done)
            ops.append((ENCODE, _copy, (src.buffer, src_offset + done - lead, scratch, 0, round_up(lead + count, 4))))
            if whole_words:
                ops.append((ENCODE, _copy, (scratch, 0, dst.buffer, dst_offset + done, count)))
            else:
                ops += self._from_scratch(lead, dst, dst_offset + done, count)
        return ops

    def fill_ops(self, dst: Memory, offset: int, nbytes: int) -> list[Op]:
        self._need(dst, "COPY_DST")
        ops: list[Op] = []
        for start, count, whole_words in _split(offset, nbytes):
            if whole_words:
                ops.append((ENCODE, _clear, (dst.buffer, offset + start, count)))
            else:
                ops += self._patch(bytes(count), dst, offset + start)
        return ops

    def write(self, host: memoryview, dst: Memory, offset: int) -> None:
        self._need(dst, "COPY_DST")
        ops: list[Op] = []
        for start, count, whole_words in _split(offset, host.nbytes):
            piece = host[start : start + count]
            if not whole_words:
                ops += self._patch(bytes(piece), dst, offset + start)
            elif count <= MAX_OP_BYTES:
                # Not queue.write_buffer, which would overtake the batch.
                ops.append((WRITE, bytes(piece), (dst.buffer, offset + start)))
            else:
                for done in range(0, count, _CHUNK_BYTES):
                    self._upload(piece[done : done + _CHUNK_BYTES], dst, offset + start + done)
        self.batcher.put(ops, (dst,), min(host.nbytes, MAX_OP_BYTES))

    def begin_read(self, parts: Sequence[Part]) -> Callable[[], None]:
        sources = [memory for memory, _, _ in parts]
        for memory in sources:
            self._need(memory, "COPY_SRC")
        if sum(host.nbytes + 8 for _, _, host in parts) <= _CHUNK_BYTES:
            ops, finish = self._download(parts)
            self.batcher.put(ops, sources)
            ticket = self.batcher.flush_to_wait()
            return lambda: finish(ticket)

        # Staging for all of it would be slow to allocate, so the read takes its turn in the queue, piece by piece.
        outcome: list[Error | None] = [DeviceError("the read was interrupted. Read again.")]

        def read() -> None:
            try:
                self._download_in_chunks(parts)
                outcome[0] = None
            except self._driver.failure as error:
                outcome[0] = self._driver.translate(error, "reading from the device failed")
            except Error as error:
                outcome[0] = error

        def wait() -> None:
            self.batcher.flush()
            if outcome[0]:
                raise outcome[0]

        self.batcher.put([(HOST, read, ())], sources)
        return wait

    @cached_property
    def _scratch(self) -> Memory:
        """Holds nothing between one `put` and the next, so all threads and graphs share it."""
        return self.alloc(_CHUNK_BYTES + 4)

    @cached_property
    def _mover(self) -> Kernel:
        return Kernel(weakref.proxy(self), Code(_MOVE_BYTES), _MOVE_BYTES_INFO, {})

    def _from_scratch(self, start: int, dst: Memory, offset: int, count: int) -> list[Op]:
        lead = offset % self.alignment
        buffers = ((self._scratch, 0, _CHUNK_BYTES + 4), (dst, offset - lead, round_up(lead + count, 4)))
        words = (offset % 4 + count + 3) // 4
        return self._mover.ops((*buffers, start, lead, count), ((words + 63) // 64, 1, 1))

    def _patch(self, data: bytes, dst: Memory, offset: int) -> list[Op]:
        """Write less than a word."""
        word: Op = (WRITE, data.ljust(4, b"\0"), (self._scratch.buffer, 0))
        return [word, *self._from_scratch(0, dst, offset, len(data))]

    def _upload(self, host: memoryview, dst: Memory, offset: int) -> None:
        size = _staging_size(host.nbytes)
        with self._upload_lock:
            ring = self._uploads[size]
            full = len(ring) >= _CHUNKS_IN_FLIGHT
            staging, ticket = ring.popleft() if full else (self._driver.buffer(size, "MAP_WRITE|COPY_SRC"), 0)
            try:
                self._driver.write_staged(staging, ticket, host)
            except self._driver.failure as error:
                raise self._driver.translate(error, "writing to the device failed") from None
            self.batcher.put([(ENCODE, _copy, (staging, 0, dst.buffer, offset, host.nbytes))], (dst,))
            ring.append((staging, self.batcher.flush()))

    def _download(self, parts: Sequence[Part]) -> tuple[list[Op], Callable[[int], None]]:
        """The copies into one staging buffer, and what fills the host's memory from it, given their ticket."""
        copies, pieces, end = [], [], 0
        for memory, offset, host in parts:
            lead = offset % 4
            count = round_up(lead + host.nbytes, 4)
            copies.append((memory.buffer, offset - lead, end, count))
            pieces.append((end + lead, host))
            end += count
        size = _staging_size(end)
        spare = self._downloads[size]
        try:
            staging = spare.pop()
        except IndexError:
            staging = self._driver.buffer(size, "MAP_READ|COPY_DST")

        def finish(ticket: int) -> None:
            try:
                self._driver.read_staged(staging, ticket, pieces)
            except self._driver.failure as error:
                raise self._driver.translate(error, "reading from the device failed") from None
            spare.append(staging)

        return [(ENCODE, _copy, (src, offset, staging, at, count)) for src, offset, at, count in copies], finish

    def _download_in_chunks(self, parts: Sequence[Part]) -> None:
        step = _CHUNK_BYTES - 64  # Leaves room for the ends of an unaligned piece.
        flying: deque[tuple[Callable[[int], None], int]] = deque()
        for memory, offset, host in parts:
            for done in range(0, host.nbytes, step):
                if len(flying) == _CHUNKS_IN_FLIGHT:
                    finish, ticket = flying.popleft()
                    finish(ticket)
                ops, finish = self._download([(memory, offset + done, host[done : done + step])])
                flying.append((finish, self.batcher.submit_ahead(ops)))
        for finish, ticket in flying:
            finish(ticket)

    def _need(self, memory: Memory, usage: str) -> None:
        if memory.shared and not self.can(memory, usage):
            raise ArgumentError(f"this needs a wgpu buffer with BufferUsage.{usage}. Add it where the buffer is made.")


def _staging_size(nbytes: int) -> int:
    return max(4096, 1 << (nbytes - 1).bit_length())

"""The device's one queue: operations gather in a list, and are encoded and submitted in batches."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...registry import ArgumentError, DeviceLost, Error

if TYPE_CHECKING:
    from .driver import Driver

BATCH_OPS = 256
_FIRST_BATCH_OPS = 32  # After a wait the device is idle. Batches then start small and double, so that it starts soon.
MAX_OP_BYTES = 2**18  # Of the data that one operation carries.
_BATCH_BYTES = 2**20
_BATCHES_IN_FLIGHT = 32
_TICK_SECONDS = 0.001
_IDLE_TICKS = 30

# An operation is plain data, so that a graph is a list of them and a refused batch can be encoded again:
#   (Bound, scalars, grid)            a launch
#   (WRITE, bytes, (buffer, offset))  a small upload
#   (ENCODE, function, arguments)     function(encoder, *arguments)
#   (HOST, function, ())              function(), once all before it is submitted and before anything after it is
Op = tuple[Any, Any, tuple[Any, ...]]
WRITE, ENCODE, HOST = "write", "encode", "host"


@dataclass(eq=False, slots=True)
class Memory:
    """A handle. It is `shared` once other code holds its wgpu.GPUBuffer."""

    buffer: Any
    shared: bool = False


@dataclass(eq=False, slots=True)
class Bound:
    """A pipeline with its bind groups, as the driver's recording calls take them."""

    pipeline: Any
    groups: list[tuple[int, Any, Any, Any]]  # The arguments of set_bind_group, for groups that hold no scalars.
    scalar_groups: list[tuple[int, Any, Any, int]]  # For the others, with the count of their dynamic offsets last.
    immediate_size: Any  # None unless scalars go as immediates.
    owners: tuple[Any, ...]  # The objects that the raw ones above point into.


class Batcher:
    """Runs operations in the order they were put. Appending to `ops` needs no lock: see `Kernel.launcher`."""

    def __init__(self, driver: "Driver", alignment: int) -> None:
        self.driver = driver
        self.ops: list[Op] = []
        self.room = 0  # With more operations than this, call `attend`. It is 0 while no timer runs.
        self.lock = threading.RLock()
        # The scalars and small uploads of a batch travel together. queue.write_buffer runs after the submissions
        # before it and ahead of the next, so this one buffer serves every batch.
        self.arena = driver.buffer(_BATCH_BYTES + 2 * MAX_OP_BYTES, "UNIFORM|COPY_SRC|COPY_DST")
        self._alignment = alignment
        self._tickets: deque[int] = deque([0])
        self._pending_bytes = 0
        self._unbroken: list[None] = []  # One for each open `unbroken` block.
        self._batch_ops = _FIRST_BATCH_OPS
        self._failure: Error | None = None
        self._probe_layout = driver.device.create_bind_group_layout(
            entries=[{"binding": 0, "visibility": "COMPUTE", "buffer": {"type": "storage"}}]
        )

    def put(self, ops: Sequence[Op], touched: Iterable[Memory] = (), nbytes: int = 0) -> None:
        """Queue `ops`, which carry `nbytes` of data, with no other thread's between them."""
        shared = [memory.buffer for memory in touched if memory.shared]
        if shared:
            # The other holder may submit, write or destroy as soon as we return, so this cannot wait in a batch.
            with self.lock:
                self.flush()
                for buffer in shared:
                    self.check_usable(buffer)
                self.ops += ops
                self.flush()
            return
        self.ops += ops
        self._pending_bytes += nbytes
        if self._pending_bytes > _BATCH_BYTES:
            self.flush()
        elif len(self.ops) > self.room:
            self.attend()

    @contextmanager
    def unbroken(self) -> Iterator[None]:
        """Keep the next few operations in one submission, so that the device does not idle between them."""
        if len(self.ops) + 8 > self._batch_ops:
            self.flush()
        self._unbroken.append(None)
        try:
            yield
        finally:
            self._unbroken.pop()

    def attend(self) -> None:
        """Submit a full batch, or see that the timer will submit a short one."""
        with self.lock:
            if len(self.ops) >= self._batch_ops or self._failure:
                self.flush()
            elif not self.room:
                try:
                    threading.Thread(target=self._run_timer, name="anydevice-webgpu", daemon=False).start()
                    self.room = self._batch_ops - 1
                except RuntimeError:  # The interpreter is shutting down.
                    self.flush()

    def flush(self) -> int:
        """Submit all that is queued, and return the ticket of the last submission."""
        with self.lock:
            self._drain()
            if failure := self._failure:
                if isinstance(failure, DeviceLost):
                    raise DeviceLost(*failure.args)
                self._failure = None
                raise failure
            return self._tickets[-1]

    def flush_to_wait(self) -> int:
        """`flush`, for a caller that will wait for the ticket."""
        with self.lock:
            ticket = self.flush()
            self._resize(_FIRST_BATCH_OPS)
            return ticket

    def sync(self) -> None:
        self.flush_to_wait()
        try:
            self.driver.wait(None)  # Not the last ticket, which Ctrl-C may have lost.
        except self.driver.failure as error:
            raise self.driver.translate(error, "waiting for the device failed") from None

    def submit_ahead(self, ops: list[Op]) -> int:
        """Submit a few `ops` ahead of all that are queued, and return their ticket. Raises wgpu's own errors."""
        with self.lock:
            self._hold_back()
            self._submit(self._encode(ops)[0], ops, len(ops))
            return self._tickets[-1]

    def check_usable(self, buffer: Any) -> None:
        """Refuse a buffer that would make queue.submit abort the process."""
        if buffer.map_state != "unmapped":
            raise ArgumentError("the wgpu buffer is mapped, so the device cannot use it. Call its unmap() first.")
        try:
            # Encoding accepts a destroyed buffer. A bind group does not.
            entry = {"binding": 0, "resource": {"buffer": buffer, "size": 4}}
            self.driver.device.create_bind_group(layout=self._probe_layout, entries=[entry])
        except self.driver.failure as error:
            what = "the wgpu buffer cannot be used; it must be of this device (dev.api.device), and not destroyed"
            raise self.driver.translate(error, what, ArgumentError) from None

    def _encode(self, ops: Sequence[Op]) -> tuple[tuple[Any, bytearray], int]:
        """A command buffer and its arena data, and how many of `ops` it holds. Raises wgpu's error for a bad one."""
        driver, alignment = self.driver, self._alignment
        set_bind_group, set_immediates, dispatch = driver.set_bind_group, driver.set_immediates, driver.dispatch
        encoder, arena, count = driver.encoder(), bytearray(), 0
        compute = raw = bound = pipeline = scalars = None
        for kind, data, rest in ops:
            if type(kind) is Bound:
                if kind is not bound:
                    if compute is None:
                        compute = driver.begin_pass(encoder)
                        raw = driver.raw(compute)
                    if kind.pipeline is not pipeline:
                        pipeline, scalars = kind.pipeline, None
                        driver.set_pipeline(raw, pipeline)
                    for group in kind.groups:
                        set_bind_group(raw, *group)
                    if kind.scalar_groups:
                        scalars = None
                    bound = kind
                if data != scalars:
                    scalars = data
                    if kind.immediate_size is not None:
                        set_immediates(raw, 0, data, kind.immediate_size)
                    elif data:
                        if len(arena) > _BATCH_BYTES:
                            break
                        arena += bytes(-len(arena) % alignment)
                        for index, group, size, uniforms in kind.scalar_groups:
                            set_bind_group(raw, index, group, size, driver.offsets(len(arena), uniforms))
                        arena += data
                dispatch(raw, *rest)
            else:
                if kind is HOST or len(arena) > _BATCH_BYTES:
                    break
                if compute is not None:
                    compute.end()
                    compute = bound = pipeline = None
                if kind is WRITE:
                    encoder.copy_buffer_to_buffer(self.arena, len(arena), *rest, len(data))
                    arena += data
                else:
                    data(encoder, *rest)
            count += 1
        if compute is not None:
            compute.end()
        return (driver.finish(encoder), arena), count

    def _resize(self, batch_ops: int) -> None:
        self._batch_ops = batch_ops
        self.room = self.room and batch_ops - 1

    def _drain(self) -> None:
        ops, singly = self.ops, False
        left, self._pending_bytes = len(ops), 0  # Other threads may append meanwhile.
        while left > 0:
            if ops[0][0] is HOST:
                ops.pop(0)[1]()
                left -= 1
                continue
            size = self._batch_ops
            self._resize(min(2 * size, BATCH_OPS))
            try:
                self._hold_back()
                # A few left over are not worth a submission of their own.
                batch, count = self._encode(ops[: 1 if singly else left if left < 1.5 * size else size])
                self._submit(batch, ops, count)
                left -= count
            except (self.driver.failure, AttributeError, TypeError) as error:  # The last two: its buffer was freed.
                failure = self.driver.translate(error, "the WebGPU device refused an operation")
                if isinstance(failure, DeviceLost):
                    self._failure = failure
                    ops.clear()
                    return
                if singly:
                    self._failure = self._failure or failure
                    del ops[0]
                    left -= 1
                singly = True  # wgpu refuses a whole batch for one bad operation. One by one, the others survive.

    def _hold_back(self) -> None:
        while len(self._tickets) > _BATCHES_IN_FLIGHT:
            self.driver.wait(self._tickets.popleft())

    def _submit(self, batch: tuple[Any, bytearray], ops: list[Op], count: int) -> None:
        commands, arena = batch
        if arena:
            self.driver.device.queue.write_buffer(self.arena, 0, arena)
        submit, taken = self.driver.submitter(commands), ops[:count]
        # No Python code runs between these two steps (`taken` holds off finalisers), so Ctrl-C cannot part them.
        del ops[:count]
        self._tickets.append(submit())
        taken.clear()

    def _run_timer(self) -> None:
        """Submit what has waited a whole tick. The thread ends when the device falls idle, so it keeps none alive."""
        oldest, ticket, idle = None, None, 0
        try:
            while idle < _IDLE_TICKS:
                time.sleep(_TICK_SECONDS)
                first = self.ops[:1]
                if first and first[0] is oldest and not self._unbroken and self.lock.acquire(blocking=False):
                    try:
                        self._drain()
                    finally:
                        self.lock.release()
                idle = 0 if first or ticket != self._tickets[-1] else idle + 1
                oldest, ticket = first and first[0], self._tickets[-1]
        finally:
            with self.lock:
                self.room = 0  # First, so that whoever appends after the drain starts a new timer.
                self._drain()

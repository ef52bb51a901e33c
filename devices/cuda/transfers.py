"""Copies between the host and a GPU.

The GPU reads and writes only pinned memory. The driver stages other memory on one thread, several times slower than
the bus, so large copies go through pinned chunks of our own, which several threads fill or drain.
"""

import ctypes
import os
import queue
import threading
from collections.abc import Callable, Sequence
from concurrent import futures
from typing import Any

import numpy as np

from .driver import Context, Owned

CHUNK_BYTES = 4 * 2**20
_CHUNKS = 16
_THREADS = 8
_SMALL_BYTES = 2**14  # Up to here, copying once more costs less than asking whether memory is pinned.
_SPARE_BLOCKS = 4  # Of each size, for small reads.
_PORTABLE = 1  # CU_MEMHOSTALLOC_PORTABLE: pinned for every GPU.
_EVENT_UNTIMED = 2


def _address(host: memoryview) -> int:
    return np.frombuffer(host, np.uint8).__array_interface__["data"][0]


class _Pinned(Owned):
    """Pinned memory, in the form that NumPy can take as an array's base."""

    __slots__ = ("__array_interface__",)

    def __init__(self, context: Context, address: int, nbytes: int) -> None:
        super().__init__(context, address, "cuMemFreeHost", when_idle=True)
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (nbytes,), "data": (address, False)}


def pinned_array(context: Context, nbytes: int) -> np.ndarray:
    with context.despite_captures():
        return np.asarray(_Pinned(context, context.call("cuMemHostAlloc", max(nbytes, 1), _PORTABLE), nbytes))


class _Block:
    """Staging memory, with an event that marks the GPU's last use of it."""

    def __init__(self, context: Context, nbytes: int) -> None:
        self.bytes = pinned_array(context, nbytes).data
        self.address = _address(self.bytes)
        self.event = context.new_event(_EVENT_UNTIMED)


class Transfers:
    """One device's staging memory and copying threads, each made when first needed. `stream` is the driver's."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._workers = futures.ThreadPoolExecutor(min(_THREADS, os.cpu_count() or 1), "anydevice-cuda-copy")
        self._chunks: queue.SimpleQueue[_Block] = queue.SimpleQueue()
        self._unmade = threading.Semaphore(_CHUNKS)
        self._spares: dict[int, list[_Block]] = {}

    def close(self) -> None:
        self._workers.shutdown(wait=False)  # The collector may close a device on one of these very threads.
        self._chunks = queue.SimpleQueue()
        self._spares.clear()

    def upload(self, host: memoryview, target: int, stream: Any) -> None:
        nbytes = host.nbytes
        if nbytes <= _SMALL_BYTES:
            self._context.call("cuMemcpyHtoDAsync", target, bytes(host), nbytes, stream)
            return
        source = _address(host)
        pinned = self._is_pinned(source)
        if nbytes > CHUNK_BYTES and not pinned:
            tasks = []
            try:
                for at in range(0, nbytes, CHUNK_BYTES):
                    part = host[at : at + CHUNK_BYTES]
                    tasks.append(self._start(self._send, self._take_chunk(), part, target + at, stream))
            finally:
                _finish(tasks)
            return
        self._context.call("cuMemcpyHtoDAsync", target, source, nbytes, stream)
        if pinned:  # The driver has copied pageable memory by now, but reads pinned memory only when its turn comes.
            self._context.call("cuStreamSynchronize", stream)

    def begin_read(self, parts: Sequence[tuple[int, memoryview]], stream: Any) -> Callable[[], None]:
        """Queue a copy from each address to its memoryview, and return a function that waits for them."""
        call = self._context.call
        staged: list[tuple[int, memoryview]] = []
        tasks: list[futures.Future[None]] = []
        for source, host in parts:
            if host.nbytes > _SMALL_BYTES and self._is_pinned(_address(host)):
                call("cuMemcpyDtoHAsync", _address(host), source, host.nbytes, stream)
            elif host.nbytes > CHUNK_BYTES:
                for at in range(0, host.nbytes, CHUNK_BYTES):
                    tasks.append(self._receive(source + at, host[at : at + CHUNK_BYTES], stream))
            else:
                staged.append((source, host))
        size = max(4096, 1 << (sum(host.nbytes for _, host in staged) - 1).bit_length())
        spares = self._spares.setdefault(size, [])
        block = _pop(spares) or _Block(self._context, size)
        at = 0
        for source, host in staged:
            call("cuMemcpyDtoHAsync", block.address + at, source, host.nbytes, stream)
            at += host.nbytes
        call("cuEventRecord", block.event.handle, stream)

        # The default argument keeps pinned targets alive while the GPU writes them.
        def wait(_parts: object = parts) -> None:
            if tasks:
                _finish(tasks)
            call("cuEventSynchronize", block.event.handle)
            at = 0
            for _, host in staged:
                host[:] = block.bytes[at : at + host.nbytes]
                at += host.nbytes
            if len(spares) < _SPARE_BLOCKS:
                spares.append(block)

        return wait

    def _is_pinned(self, address: int) -> bool:
        kind = self._context.cu.CUpointer_attribute.CU_POINTER_ATTRIBUTE_MEMORY_TYPE
        return not self._context.attempt("cuPointerGetAttribute", kind, address)[0]  # It fails for pageable memory.

    def _take_chunk(self) -> _Block:
        """The chunk that has been idle longest, once there are as many as we keep."""
        if not self._unmade.acquire(blocking=False):
            return self._chunks.get()
        try:
            return _Block(self._context, CHUNK_BYTES)
        except BaseException:
            self._unmade.release()
            raise

    def _start(self, task: Callable[..., None], *args: Any) -> futures.Future[None]:
        try:
            return self._workers.submit(task, *args)
        except RuntimeError as error:
            # Executors take no work once the interpreter is exiting, yet atexit handlers may copy.
            if "shutdown" not in str(error):
                raise
            task(*args)
            done: futures.Future[None] = futures.Future()
            done.set_result(None)
            return done

    def _send(self, chunk: _Block, host: memoryview, target: int, stream: Any) -> None:
        call = self._context.call
        try:
            call("cuEventSynchronize", chunk.event.handle)
            ctypes.memmove(chunk.address, _address(host), host.nbytes)  # Releases the GIL.
            call("cuMemcpyHtoDAsync", target, chunk.address, host.nbytes, stream)
            call("cuEventRecord", chunk.event.handle, stream)
        finally:
            self._chunks.put(chunk)

    def _receive(self, source: int, host: memoryview, stream: Any) -> futures.Future[None]:
        call = self._context.call
        chunk = self._take_chunk()
        try:
            call("cuStreamWaitEvent", stream, chunk.event.handle, 0)  # An upload may still be reading it.
            call("cuMemcpyDtoHAsync", chunk.address, source, host.nbytes, stream)
            call("cuEventRecord", chunk.event.handle, stream)
        except BaseException:
            self._chunks.put(chunk)
            raise
        return self._start(self._drain, chunk, host)

    def _drain(self, chunk: _Block, host: memoryview) -> None:
        try:
            self._context.call("cuEventSynchronize", chunk.event.handle)
            ctypes.memmove(_address(host), chunk.address, host.nbytes)
        finally:
            self._chunks.put(chunk)


def _pop(blocks: list[_Block]) -> _Block | None:
    try:
        return blocks.pop()
    except IndexError:  # Asking first would race with other threads.
        return None


def _finish(tasks: list[futures.Future[None]]) -> None:
    futures.wait(tasks)  # All of them first: after an error, none may still be using the caller's memory.
    for task in tasks:
        task.result()

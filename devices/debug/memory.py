"""Arrays as a kernel sees them: items at flat indices."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..dtypes import DTYPES
from .races import Item, Order

_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
LOADED = {"int8": "b", "int16": "h", "int32": "i", "int64": "q", "float32": "f", "float64": "d"}  # Others are bits.
_MOST_COPIED = 2**24


class UnwrittenRead(Exception):
    pass


class Memory:
    """Makes the arrays of one launch."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self.changes = 0  # Stores that have changed anything.

    def local(self, count: int, dtype: str) -> "Array":
        return Array(self, np.zeros(count * DTYPES[dtype].itemsize, np.uint8), dtype, None)

    def shared(self, count: int, dtype: str) -> "Array":
        array = self.local(count, dtype)
        array.watch(defaultdict(Item), 0, array.size)
        return array

    def buffer(self, argument: tuple[Any, int, int], dtype: str) -> "Array":
        allocation, offset, nbytes = argument
        span = slice(offset, offset + nbytes - nbytes % DTYPES[dtype].itemsize)
        written = None if allocation.written is None else allocation.written[span]
        return Array(self, allocation.data[span], dtype, written)


def watch_buffers(arrays: Sequence[tuple["Array", bool]]) -> None:
    """Look for races in those that are marked as written, and in all that overlap them."""
    groups: list[list[tuple[Array, bool, int]]] = []
    end = 0
    for start, k in sorted((array.data.ctypes.data, k) for k, (array, _) in enumerate(arrays)):
        if start >= end:
            groups.append([])
        groups[-1].append((*arrays[k], start))
        end = max(end, start + arrays[k][0].data.size)
    for group in groups:
        if any(is_written for _, is_written, _ in group):
            items, unit = defaultdict(Item), min(array.size for array, _, _ in group)
            for array, _, start in group:
                array.watch(items, (start - group[0][2]) // unit, unit)


def _cast(data: np.ndarray, code: Any) -> Any:
    return data.data.cast(code) if data.size else ()


class Array:
    """An item is its bits, unsigned, except that `load` gives the value of a dtype in `LOADED`.

    `line` is that of the generated code.
    """

    def __init__(self, memory: Memory, data: np.ndarray, dtype: str, written: np.ndarray | None) -> None:
        self.data, self.size, self._memory, self._order = data, DTYPES[dtype].itemsize, memory, memory.order
        self.bits, self._values = _cast(data, code := _CODES[self.size]), _cast(data, LOADED.get(dtype, code))
        self._written = None if written is None else _cast(written, code)
        self._whole = int.from_bytes(b"\1" * self.size)
        self._items: Any = None
        self._first = self._parts = 0
        self._settled: dict[int, int] = {}  # By index: the `passed` of the threads that may read it unchecked.

    def watch(self, items: dict[int, Item], first: int, unit: int) -> None:
        """`items` are of `unit` bytes, which is less than ours if an array of a narrower type overlaps this."""
        self._items, self._first, self._parts = items, first, self.size // unit

    def load(self, index: int, line: int) -> Any:
        if self._written is not None and self._written[index] != self._whole:
            raise UnwrittenRead
        if self._parts == 1:
            order = self._order
            if self._settled.get(index) != order.me.passed and order.read(self._items[self._first + index], line):
                self._settled[index] = order.me.passed
        elif self._parts:
            for item in self._watched(index):
                self._order.read(item, line)
        return self._values[index]

    def store(self, index: int, bits: int, line: int) -> None:
        if self._parts == 1:
            self._order.write(self._items[self._first + index], bits, line)
        elif self._parts:
            width = 8 * self.size // self._parts
            for part, item in enumerate(self._watched(index)):
                self._order.write(item, bits >> part * width & 2**width - 1, line)
        self._put(index, bits)

    def set_flag(self, index: int, bits: int, line: int) -> None:
        """A store that another thread may be waiting for."""
        old = self.bits[index]
        self.store(index, bits, line)
        for item in self._watched(index) if bits != old else ():
            self._order.release(item)

    def atomic_load(self, index: int, line: int, acquires: int | None, is_needed: bool = True) -> int:
        if is_needed and self._written is not None and self._written[index] != self._whole:
            raise UnwrittenRead
        for item in self._watched(index):
            self._order.atomic_read(item, line, acquires)
        return self.bits[index]

    def atomic_store(self, index: int, bits: int, line: int, releases: bool, polls: bool) -> None:
        for item in self._watched(index):
            self._order.atomic_write(item, line, polls)
            if releases and bits != self.bits[index]:  # One that changes nothing tells nobody anything.
                self._order.release(item)
        self._put(index, bits)

    def lasting(self) -> np.ndarray:
        """The bytes as they are now. Memory that is not ours may soon be gone, so that is always copied."""
        return self.data.copy() if self.data.size <= _MOST_COPIED or self._written is None else self.data

    def _watched(self, index: int) -> list[Item]:
        first = self._first + index * self._parts
        return [self._items[first + part] for part in range(self._parts)]

    def _put(self, index: int, bits: int) -> None:
        if self.bits[index] != bits:
            self.bits[index] = bits
            self._memory.changes += 1
        if self._written is not None:
            self._written[index] = self._whole

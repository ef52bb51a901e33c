"""Failed checks and printed lines. They go where any generated code leaves them, so the core tells of them as usual."""

import math
import struct
import sys
import traceback
from collections.abc import Sequence
from types import TracebackType
from typing import Any

import numpy as np

from ...registry import BoundsError, DeviceError
from .. import records, templates
from ..api import Triple
from ..dtypes import DTYPES
from ..info import index_type
from .frames import Snapshot, snapshot, traceback_of
from .program import Program
from .threads import Position, Thread, id_of

_MOST_KEPT = 16  # Snapshots, each with a copy of the kernel's arrays.


class UncheckedIndex(Exception):
    pass


class Failures:
    """Where one device's threads were at the failed checks that nobody has been told of, by their messages."""

    def __init__(self) -> None:
        self._kept: dict[str, Snapshot] = {}

    def keep(self, message: str, frames: Snapshot) -> None:
        self._kept[message] = frames
        for oldest in list(self._kept)[:-_MOST_KEPT]:
            self._kept.pop(oldest, None)

    def take(self, error: Exception) -> TracebackType | None:
        """That of the first failure in an error."""
        text = str(error)
        told = {message: self._kept.pop(message, []) for message in list(self._kept) if message in text}
        return next((traceback_of(told[message]) for message in told if text.startswith(message)), None)


def _words(dtypes: Sequence[str], values: Sequence[Any]) -> list[int]:
    codes = {"float16": "f", "float32": "f", "float64": "d", "int64": "q", "uint32": "I"}
    data = struct.pack("<" + "".join(codes.get(DTYPES[dtype].value or "", "i") for dtype in dtypes), *values)
    return np.frombuffer(data, "<u4").tolist()


class Reports:
    """Of one launch. Generated code calls `fail`, `out_of_range` and `report`."""

    thread: Thread  # The one that is running.

    def __init__(self, failures: Failures, program: Program, args: Sequence[Any], grid: Triple, block: Triple) -> None:
        self._failures, self._program, self._grid, self._block = failures, program, grid, block
        self._hidden = {param.hidden: arg for param, arg in zip(program.info.params, args, strict=True)}
        pairs = zip(program.info.params, args, strict=True)
        self._bases = {param.axis: arg for param, arg in pairs if param.hidden == "base"}  # Of a launch in parts.
        self._axes = sum(tag.startswith("threadIdx") for tag in program.info.launch_tags)
        self._index = index_type(program.info)
        self._lines: list[tuple[int, int, Sequence[Any]]] = []  # The site, thread and values of each.
        self._left_out = 0
        self._failure: tuple[str, str] | None = None  # The kind and message of what it has put in the error word.
        self.stepper: Any = None

    def id_of(self, thread: int, axes: int | None = None) -> tuple[int, ...]:
        """The global id of the thread that has this number."""
        block, local = divmod(thread, math.prod(self._block))
        parts = zip(self._block_id(block), self._block, id_of(local, self._block), strict=True)
        return tuple(first * size + rest for first, size, rest in parts)[: self._axes if axes is None else axes]

    def _block_id(self, block: int) -> tuple[int, ...]:
        return tuple(own + self._bases.get(axis, 0) for axis, own in enumerate(id_of(block, self._grid)))

    def name_of(self, thread: int) -> str:
        axes = max(self._axes, *(k + 1 for k in range(3) if self._grid[k] > 1), 1)
        ids = self.id_of(thread, axes), self._block_id(thread // math.prod(self._block))[:axes]
        return "thread {} (block {})".format(*(each if axes > 1 else each[0] for each in ids))

    def fail(self, site: int, form: Sequence[int] = (0, 0, 0), facts: Sequence[int] = ()) -> None:
        """`form` has the fields of `records.Form` for an access. Each id, extent and index goes as an int64."""
        word = self._memory("status")
        if word[records.SITE]:
            return
        thread, number = self.id_of(self.thread.thread), self._hidden["site"] + site
        facts = [*_words(["int64"] * len(thread), thread), *facts]
        word[records.FORM] = records.Form._make((len(thread), *form, 2 ** (len(thread) + 2 * form[0]) - 1)).packed()
        word[records.FACTS : records.FACTS + len(facts)] = facts
        word[records.SITE] = word[records.OWN_SITE] = number
        frames = [frame for frame, _ in traceback.walk_stack(sys._getframe()) if self._program.owns(frame)]
        kind, text = self._program.info.sites[site]
        self._failure = kind, (message := records.told(kind, text, word.tolist()))
        if position := Position.of(frames[::-1]):
            self._failures.keep(message, snapshot(self._program, position, self.name_of(self.thread.thread)))

    def with_its_cause(self, error: Exception) -> Exception:
        """For one that ends the launch. A check that failed before it may have led to it, and so is told first."""
        if not self._failure:
            return error
        (kind, message), self._memory("status")[:] = self._failure, 0
        both = (BoundsError if kind == "index" else DeviceError)(f"{message}\nAfter that, {error}")
        return both.with_traceback(self._failures.take(both))

    def out_of_range(self, site: int | None, index: Sequence[int], shape: Sequence[int], *form: int) -> None:
        """`form` is the rest of what `templates.with_facts` takes."""
        if site is None:
            raise UncheckedIndex(index, shape, *form)
        pairs = [each for pair in zip(shape, index, strict=True) for each in pair]
        self.fail(site, (len(shape), *form), _words(["int64"] * len(pairs), pairs))

    def report(self, site: int, *values: Any) -> None:
        kind, template = self._program.info.sites[site]
        if kind != "print":
            self.fail(site, facts=_words(templates.types_of(kind, template), values))
        elif len(self._lines) > records.ROOM // 4:  # More would not fit.
            self._left_out += 1
        else:
            self._lines.append((site, self.thread.thread, values))
            if self.stepper and self.stepper.trace:
                self.show_now()

    def show_now(self) -> None:
        """For a debugger: print this launch's lines so far."""
        lines, self._lines = self._lines, []
        for site, _, values in lines:
            print(templates.filled(self._program.info.sites[site][1], values), end="", flush=True)

    def finish(self) -> None:
        """Put the printed lines in the log."""
        if not self._lines:
            return
        log, types = self._memory("log"), dict[int, list[str]]()
        used, launch = int(log[records.USED]), 2 * int(log[records.LAUNCH]) + (self._index == "int64")
        for site, thread, values in self._lines:
            if used >= records.ROOM:
                self._left_out += 1
                continue
            if site not in types:
                types[site] = [self._index] * 3 + templates.types_of(*self._program.info.sites[site])
            words = [self._hidden["site"] + site, launch, *_words(types[site], (*self.id_of(thread, 3), *values))]
            log[records.LINES + used : records.LINES + used + len(words)] = words
            used += len(words)
        log[records.USED] = used
        log[records.LEFT_OUT : records.LEFT_OUT_HIGH + 1].view(np.uint64)[0] += np.uint64(self._left_out)

    def _memory(self, hidden: str) -> np.ndarray:
        allocation, offset, nbytes = self._hidden[hidden]
        return allocation.data[offset : offset + nbytes].view(np.uint32)

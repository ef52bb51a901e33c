"""Runs the threads of a launch: one at a time, each as far as it can go, and a block at a time unless one waits."""

import itertools
import math
import traceback
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

from ...registry import DeviceError
from ..api import Triple
from . import debuggers, wording
from .frames import snapshot, traceback_of
from .memory import Memory, UnwrittenRead, watch_buffers
from .program import SPIN, STALLED, STUCK, Program, Wait
from .races import Order, RaceFound
from .reports import Failures, Reports, UncheckedIndex
from .stepping import Stepper
from .threads import Position, Thread, ids

_PATIENCE = 64  # Rounds, after which blocks that still spin may be waiting for one that has not started.


class _Block:
    def __init__(self, threads: list[Thread]) -> None:
        self.ready = threads
        self.waiting: dict[Thread, Any] = {}  # With what each has yielded.
        self.is_stuck = False
        self.stalled: Thread | None = None  # The first that is stuck and waits for nothing.


class _Halt(Exception):
    """Threads cannot go on, and the one that is running shows why."""


def run(failures: Failures, program: Program, args: Sequence[Any], grid: Triple, block: Triple) -> None:
    """An error has the kernel's frames for its traceback, in place of ours."""
    __tracebackhide__ = True
    launch = Launch(failures, program, args, grid, block)
    with launch.stepper or nullcontext():
        try:
            return launch.run()
        except (RaceFound, UnwrittenRead, UncheckedIndex, _Halt, KeyboardInterrupt) as found:
            error = launch.explained(found)
        finally:
            launch.reports.finish()
    raise error


class Launch:
    def __init__(self, failures: Failures, program: Program, args: Sequence[Any], grid: Triple, block: Triple) -> None:
        self._program, self._grid, self._block = program, grid, block
        self._order = Order(program.signals)
        self.memory = Memory(self._order)
        self.reports = Reports(failures, program, args, grid, block)
        self.stepper: Stepper | None = None
        if program.has_breakpoint or debuggers.is_present():
            self.stepper = self.reports.stepper = Stepper(program, self.reports.name_of, self.reports.show_now)
        self._args, buffers = list(args), []
        for k, param in enumerate(program.info.params):
            if param.kind == "buffer":
                self._args[k] = self.memory.buffer(args[k], str(param.dtype))
                buffers.append((self._args[k], param.writable))
        watch_buffers(buffers)

    def run(self) -> None:
        blocks, started = self._blocks(), list[_Block]()
        # Those that wait are joined by as many again, so that a deadlock of many takes few rounds to find.
        while (newest := list(itertools.islice(blocks, len(started) or 1))) or started:
            started += newest
            for _ in range(_PATIENCE):
                changes = self.memory.changes
                if not (started := [block for block in started if self._advance(block)]):
                    break
                if changes == self.memory.changes and all(block.is_stuck for block in started):
                    if newest:
                        break
                    self._deadlock(started)

    def _blocks(self) -> Iterator[_Block]:
        start, locals_ = self._program.thread, list(ids(self._block))
        stepping = self.stepper is not None
        for number, block_id in enumerate(ids(self._grid)):
            rest = (*block_id, *self._grid, *self._args, *(self.memory.shared(*each) for each in self._program.shared))
            first = number * len(locals_)
            codes = (start(self, stepping, *local_id, *rest) for local_id in locals_)
            threads = [Thread(number, first + k, code) for k, code in enumerate(codes)]
            self._order.barrier(threads)
            yield _Block(threads)

    def _advance(self, block: _Block) -> bool:
        """Run it until it ends, which gives False, or until all its threads that can run are spinning."""
        order, reports, stepper = self._order, self.reports, self.stepper
        while True:
            ready, block.ready, block.is_stuck, block.stalled = block.ready, [], True, None
            for thread in ready:
                order.me = reports.thread = thread
                event = stepper.resume(thread) if stepper else thread.resume()
                if event in (SPIN, STUCK, STALLED):
                    block.ready.append(thread)
                    block.is_stuck &= event != SPIN
                    if event == STALLED and not block.stalled:
                        block.stalled = thread
                elif event is not None:
                    block.waiting[thread] = event
            if block.ready or not block.waiting:
                return bool(block.ready)
            self._meet(block)

    def _meet(self, block: _Block) -> None:
        threads = block.ready = sorted(block.waiting, key=lambda thread: thread.thread)
        events, block.waiting = [block.waiting[thread] for thread in threads], {}
        if len(threads) < math.prod(self._block) or len({event[0] for event in events}) > 1:
            self.reports.thread = threads[0]
            raise _Halt("waits here for its block, and some threads of that have gone another way.")
        _, combine, width, _ = Wait(*events[0])
        if not combine:
            return self._order.barrier(threads)
        for first in range(0, len(threads), width):
            answers = combine([event[-1] for event in events[first : first + width]])
            for thread, answer in zip(threads[first : first + width], answers, strict=True):
                thread.answer = answer

    def _deadlock(self, blocks: list[_Block]) -> None:
        if stalled := next((block.stalled for block in blocks if block.stalled), None):
            self.reports.thread = stalled
            raise _Halt(
                "goes round this loop for ever, as the loop makes no progress: its turns change nothing that could end "
                "it. Look for a value that is NaN or infinite, or a step that is missing or too small to count."
            )
        self.reports.thread, others = blocks[0].ready[0], sum(len(block.ready) for block in blocks) - 1
        more = f", and so {'does 1 other' if others == 1 else f'do {others} others'}" if others else ""
        raise _Halt(
            f"is in a deadlock: it goes round this loop for ever{more}, as no thread that can run will change what "
            "it waits for. Look for a lock that is never given back, or a flag that is set only after a barrier."
        )

    def explained(self, found: BaseException) -> BaseException:
        thread, program = getattr(self.reports, "thread", None), self._program
        frames = [frame for frame, _ in traceback.walk_tb(found.__traceback__) if program.owns(frame)]
        if not thread or not (position := Position.of(frames or thread.frames())):
            return found
        name = self.reports.name_of(thread.thread)
        if isinstance(found, _Halt):
            found = DeviceError(f"{wording.heading(program, position.line)}{name} {found}")
        elif isinstance(found, RaceFound):
            other = self.reports.name_of(found.earlier[1]), found.earlier[3]
            found = wording.race(program, position, name, *other, apart=found.earlier[0] != thread.block)
        elif isinstance(found, UnwrittenRead):
            found = wording.unwritten(program, position, name)
        elif isinstance(found, UncheckedIndex):
            found = wording.unchecked(program, position, self.reports.id_of(thread.thread), *found.args)
        found = found.with_traceback(traceback_of(snapshot(program, position, name)))
        return self.reports.with_its_cause(found) if isinstance(found, Exception) else found

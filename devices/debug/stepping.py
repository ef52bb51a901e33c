"""Shows a launch to a debugger.

The generated code looks nothing like the user's, so it runs untraced. For each of the user's functions there is a
*stand-in*: a real frame, which goes to whichever line the thread has reached, and is traced only as it gets there.
"""

import operator
import sys
import traceback
from collections.abc import Callable
from functools import partial
from types import CodeType, FrameType
from typing import Any

from . import debuggers
from .frames import THREAD, globals_of, posing_as
from .program import BREAKPOINT, STEP, Function, Place, Program
from .threads import Position, Thread

_PACKAGE = __name__.partition(".")[0]
_UNTRACE = sys.gettrace, partial(sys.settrace, None)


def _in_turn(*steps: Callable[[], Any]) -> Callable[[], list[Any]]:
    """Calls each, once, with no frame of Python's for a debugger to step into."""
    return partial(list, map(operator.call, steps))


class _Call:
    """One that a thread is in. It gets a new frame after each wait."""

    def __init__(self, place: Place) -> None:
        self.place, self.variables = place, dict[str, Any]()
        self.frame: FrameType | None = None
        self.result = place.result
        self._copies: dict[object, object] = {}  # Of the parts of this line that it has been at.

    def goes_to(self, place: Place) -> bool:
        """Whether that starts a line."""
        same_line = self._copies and place.line == self.place.line
        if is_new := not same_line or self._copies.setdefault(place.part, place.copy) != place.copy:
            self._copies = {place.part: place.copy}
        self.place, self.result = place, place.result or self.result
        return is_new


class Stepper:
    """Of one launch. After `start`, a stand-in asks for a `cue`, does `before`, and on its `line` does `act`."""

    start: Callable[[], list[Any]]
    line: int
    before: Callable[[], Any]
    act: Callable[[], list[Any]]
    acted: list[Any]
    leaves: bool
    result: Any

    def __init__(self, program: Program, name_of: Callable[[int], str], on_stop: Callable[[], None]) -> None:
        self._program, self._name_of, self._on_stop = program, name_of, on_stop
        self._stand_ins: dict[Function, tuple[CodeType, dict[str, Any]]] = {}
        self.trace: Any = None
        self._is_traced = self._has_broken = False
        self._monitors = debuggers.Monitors()

    def __enter__(self) -> "Stepper":
        if trace := self._monitors.take() or debuggers.trace_function():
            sys.settrace(None)
            self.trace = trace
        return self

    def __exit__(self, *_: object) -> None:
        self._stand_ins.clear()
        trace = None if self._is_traced else self.trace  # The debugger has raised an error, as it does to quit.
        if trace:
            self._step_out()
        self._monitors.give_back(trace)

    def _step_out(self) -> None:
        """A step past the last thread's end goes to the code that launched it."""
        debugger, frames = debuggers.bdb_of(self.trace), [frame for frame, _ in traceback.walk_stack(None)]
        theirs = [f for f in frames if f.f_globals.get("__name__", _PACKAGE).partition(".")[0] != _PACKAGE]
        if debugger and theirs and debugger.stoplineno != -1 and debugger.stopframe not in frames:
            theirs[0].f_trace = self.trace
            debugger.set_next(theirs[0])

    def resume(self, thread: Thread) -> Any:
        """As `thread.resume`, without its steps."""
        self._thread, self._depth = thread, -1
        if thread.shown:
            self._event, self._frames, self._places = STEP, thread.frames(), [call.place for call in thread.shown]
        else:
            while (event := thread.resume()) == STEP and not self.trace:
                pass
            if event not in (STEP, BREAKPOINT):
                return event
            thread.shown = []
            self._arrive(event)
        self.acted = self._entering()()
        self._note_trace()
        return self._event

    def _arrive(self, event: Any) -> None:
        self._event = event
        if event in (STEP, BREAKPOINT):
            self._frames = self._thread.frames()
            self._places = self._program.places(self._frames[-1].f_lineno)
        elif event is None:
            self._places = ()

    def cue(self) -> None:
        stops_again = self._has_broken and self._note_breakpoint()
        self._note_trace()
        depth, calls = self._depth, self._thread.shown
        call, frame = calls[depth], sys._getframe(1)
        if call.frame is not frame:
            self._take_over(call, frame)
        self.before, self.leaves, self.result = int, False, None
        while True:
            places = self._places
            if self._event not in (STEP, BREAKPOINT, None):  # It waits. A debugger is not told that the frame ends.
                self.act, self.leaves, self._depth = list, True, depth - 1
            elif depth >= len(places) or places[depth].call is not call.place.call:
                self._show(calls.pop())
                self.result = call.result and call.result(call.variables)
                self.act, self.leaves, self._depth = _in_turn(self._tracing()), True, depth - 1
            elif (call.goes_to(places[depth]) or stops_again) and frame.f_trace and self.trace:
                self._show(call)
                self.before, self.act = self._tracing(), _in_turn(*_UNTRACE)
            elif depth + 1 < len(places):
                self._show(call)
                self.act = self._entering()
            elif self._event == BREAKPOINT:
                self._show(call)
                self._on_stop()
                self._event, self._has_broken = STEP, True
                self.act = _in_turn(self._tracing(), breakpoint, *_UNTRACE, self._monitors.take_unseen())
            else:
                self._arrive(self._thread.resume())
                continue
            self.line = call.place.line
            return

    def _entering(self) -> Callable[[], list[Any]]:
        """What runs the stand-in of the next call inwards."""
        self._depth += 1
        calls, place = self._thread.shown, self._places[self._depth]
        if is_new := self._depth == len(calls):
            calls.append(_Call(place))
        if place.function not in self._stand_ins:
            self._stand_ins[place.function] = self._stand_in(place.function), globals_of(place.function)
        self._show(calls[self._depth])
        self.start = _in_turn(*_UNTRACE)
        run = partial(eval, *self._stand_ins[place.function], calls[self._depth].variables)
        return _in_turn(self._tracing() if is_new else int, run, *_UNTRACE)

    def _stand_in(self, function: Function) -> CodeType:
        body, lines = ["'own'.acted = 'own'.start()", "while True:", " 'own'.cue()"], {}
        for line in sorted(function.lines):
            act = ["  if 'own'.leaves: return 'own'.act() and 'own'.result", "  'own'.acted = 'own'.act()"]
            body += [f" if 'own'.line == {line}:", "  'own'.before()", *act, "  continue"]
            lines |= dict.fromkeys((len(body) - 3, len(body) - 2), line)
        return posing_as(function, body, lines, self)

    def _take_over(self, call: _Call, frame: FrameType) -> None:
        """So that `next` at a barrier stays with its thread."""
        if call.frame:
            frame.f_trace = call.frame.f_trace
            if debugger := debuggers.bdb_of(self.trace):
                frame.f_trace = self.trace
                for name in ("stopframe", "returnframe"):
                    if getattr(debugger, name) is call.frame:
                        setattr(debugger, name, frame)
        call.frame = frame

    def _show(self, call: _Call) -> None:
        """Whatever the user has defined at the prompt stays."""
        if position := Position.of(self._frames):
            call.variables.update(call.place.variables(position.variables, False))
        call.variables[THREAD] = self._name_of(self._thread.thread)

    def _tracing(self) -> Callable[[], Any]:
        """What turns it on. The debugger may then put another trace function in its place, or none."""
        self._is_traced = True
        return partial(sys.settrace, self.trace)

    def _note_breakpoint(self) -> bool:
        """Whether the debugger is to stop on its very line."""
        *_, trace, _, taken = self.acted
        self.trace, self._is_traced, self._has_broken = taken or trace, False, False
        return debuggers.stop_at_a_line(debuggers.bdb_of(self.trace))

    def _note_trace(self) -> None:
        if self._is_traced:
            self.trace, self._is_traced = self.acted[-2], False

"""Finds the debugger, and puts pdb on a trace function, which alone can be turned on for a single line.

From Python 3.14 it uses `sys.monitoring` instead, and gets that back when the launch ends.
"""

import sys
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

_MONITORING: Any = getattr(sys, "monitoring", None)


def is_present() -> bool:
    return bool(trace_function() or _monitoring_pdb())


def trace_function() -> Any:
    """None for one that only measures coverage."""
    trace = sys.gettrace()
    return None if type(getattr(trace, "__self__", trace)).__module__.startswith("coverage") else trace


def bdb_of(trace: Any) -> Any:
    """Its debugger, if that is of pdb's family."""
    debugger = getattr(trace, "__self__", None)
    return debugger if hasattr(debugger, "stopframe") else None


def _monitoring_pdb() -> Any:
    frame = sys._getframe() if _MONITORING and _MONITORING.get_tool(_MONITORING.DEBUGGER_ID) else None
    while frame:  # With no generator, which it could step into.
        if getattr(getattr(debugger := bdb_of(frame.f_trace), "monitoring_tracer", None), "_enabled", False):
            return debugger
        frame = frame.f_back
    return None


def stop_at_a_line(debugger: Any) -> bool:
    """Whether it was to stop at the next instruction, as `breakpoint()` has it do from Python 3.13."""
    if not getattr(debugger, "trace_opcodes", False):
        return False
    debugger.set_step()
    for frame, _ in traceback.walk_stack(sys._getframe()):
        frame.f_trace_opcodes = False
    return True


class Monitors:
    """The debuggers that one launch has taken off `sys.monitoring`."""

    def __init__(self) -> None:
        self._tracers: dict[Any, Any] = {}

    def take(self) -> Any:
        """The trace function of one that was on it."""
        if not (debugger := _monitoring_pdb()):
            return None
        debugger.stop_trace()
        self._tracers[debugger] = debugger.monitoring_tracer
        debugger.backend, debugger.monitoring_tracer = "settrace", None
        return debugger.trace_dispatch

    def take_unseen(self) -> Callable[[], Any]:
        """What calls `take` while a debugger is stepping, which would else stop in it."""
        if not _MONITORING:
            return self.take
        on_calls = partial(_MONITORING.register_callback, _MONITORING.DEBUGGER_ID, _MONITORING.events.PY_START)

        def take(callback: Any) -> Any:
            if not (trace := self.take()):
                on_calls(callback)
            return trace

        return partial(next, map(take, map(on_calls, [None])))

    def give_back(self, trace: Any) -> None:
        """And go on with the debugger whose trace function this is, if any."""
        tracers, self._tracers = self._tracers, {}
        for debugger, tracer in tracers.items():
            debugger.backend, debugger.monitoring_tracer = "monitoring", tracer
        if (debugger := bdb_of(trace)) in tracers:
            debugger.start_trace()
        elif trace:
            sys.settrace(trace)

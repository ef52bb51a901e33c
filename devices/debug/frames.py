"""Python frames that have the user's file, line, function and variables, and compute nothing."""

import itertools
import linecache
import sys
import traceback
from types import CodeType, TracebackType
from typing import Any

from .program import Function, Program
from .threads import Position

THREAD = "__thread__"  # Among the variables: which thread this is.


Snapshot = list[tuple[Function, int, dict[str, Any]]]  # Each frame's line and variables, outermost first.


def snapshot(program: Program, position: Position, thread: str) -> Snapshot:
    """Unlike a frame, it keeps nothing of the callers alive, such as their buffers."""
    places = program.places(position.line)
    return [(each.function, each.line, each.variables(position.variables, True) | {THREAD: thread}) for each in places]


def traceback_of(frames: Snapshot) -> TracebackType | None:
    trace = None
    for function, line, variables in reversed(frames):
        code = posing_as(function, ["return 'own'.__call__()"], {0: line}, sys._getframe)
        frame = eval(code, globals_of(function), variables)
        trace = TracebackType(trace, frame, frame.f_lasti, line)
    return trace


def posing_as(function: Function, body: list[str], lines: dict[int, int], own: object) -> CodeType:
    """Code for `eval`, in which the string 'own' is that object: a variable would show among the user's.

    `lines` gives the user's line for some indices of `body`. The rest are on no line, so no debugger stops there.
    """
    module = compile("\n ".join(["def posing():", *body]), _filename(function), "exec")
    code = next(each for each in module.co_consts if isinstance(each, CodeType))
    lines = {k + 2: line for k, line in lines.items()} | {1: function.first_line}
    return code.replace(
        co_name=function.name,
        co_qualname=function.name,
        co_flags=0,  # As in a class's body, its variables are then the very dict that it is given.
        co_consts=tuple(own if each == "own" else each for each in code.co_consts),
        co_firstlineno=function.first_line,
        co_linetable=_line_table([lines.get(line or 0) for line, *_ in code.co_positions()], function.first_line),
    )


def _line_table(lines: list[int | None], latest: int) -> bytes:
    """An entry for each unit of code, in the format of CPython's "locations.md"."""
    table = bytearray()
    for line in lines:
        table.append(0xF8 if line is None else 0xE8)
        if line is not None:
            step, latest = 2 * abs(line - latest) + (line < latest), line
            while step >= 64:
                table.append(64 | step & 63)
                step >>= 6
            table.append(step)
    return bytes(table)


def _filename(function: Function) -> str:
    """A name under which a debugger finds the text, even if that was given as a string."""
    if not function.text or (function.file != "<source>" and linecache.getlines(function.file)):
        return function.file
    lines, stem = [line.rstrip("\n") + "\n" for line in function.text], function.file.strip("<>")
    names = (f"<{stem} {count}>" if count > 1 else f"<{stem}>" for count in itertools.count(1))
    return next(name for name in names if linecache.cache.setdefault(name, (0, None, lines, name))[2:3] == (lines,))


def globals_of(function: Function) -> dict[str, Any]:
    """Those of the function's module, as far as they can be found."""
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_filename == function.file:
            return frame.f_globals
    modules = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
    return next((names for names in modules if names.get("__file__") == function.file), {})

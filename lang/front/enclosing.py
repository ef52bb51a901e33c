"""The variables of the functions and the class round a function, for annotations that Python has left as text.

Python makes no closure for such a name. Which scope owns it is read from the code, and its value from that scope's
frame, if the very call that made the function is still running.
"""

import dis
import gc
import inspect
import warnings
from collections.abc import Iterable, Sequence
from types import CodeType, FrameType, FunctionType
from typing import Any

from .retrieval import compiled, constants, descendants, running_frames

LOST = object()  # In place of a variable whose value cannot be had.


def surroundings(function: FunctionType, words: set[str], lines: Sequence[str]) -> tuple[dict[str, Any], ...]:
    """Those of `words` that are members of the class that holds `function`, and those that are factories' variables."""
    code, members, variables = function.__code__, {}, {}
    if not words or "." not in code.co_qualname:
        return members, variables
    stack = [frame for frame in running_frames() if frame.f_code.co_filename == code.co_filename]
    child, running, wanted = code, None, words - set(code.co_freevars)
    scopes = _scopes(code, stack, lines)
    while scopes and not _may_hold(scopes[-1], words):
        scopes.pop()
    for scope in scopes:
        frames = [frame for frame in stack if _same(frame.f_code, scope)]
        frame, sure = _maker(frames, child, function, running)
        if scope.co_flags & inspect.CO_OPTIMIZED:
            values = frame.f_locals if frame else {}
            found = {word: values.get(word, LOST) for word in wanted if word in values or _owns(scope, word)}
            if found and frame and not sure:
                _warn(code, min(found), scope)
            variables |= found
            wanted -= found.keys()
        elif child is code:
            members = _members(function, scope, frame if sure else None, stack, words)
        if frame or scope.co_flags & inspect.CO_OPTIMIZED:  # A class's body has ended before its methods run.
            running = frame.f_code if frame else None
        child, stack = scope, stack[stack.index(frame) + 1 :] if frame else stack
    return members, variables


def _same(one: CodeType, other: CodeType) -> bool:
    return (one.co_name, one.co_firstlineno) == (other.co_name, other.co_firstlineno)


def _scopes(code: CodeType, stack: list[FrameType], lines: Sequence[str]) -> list[CodeType]:
    """The functions and classes that hold `code`, from the inside out."""

    def within(outer: CodeType) -> list[CodeType] | None:
        if _same(outer, code):
            return []
        for inner in constants(outer):
            if inner.co_firstlineno <= code.co_firstlineno and (found := within(inner)) is not None:
                return found if outer.co_name == "<module>" else [*found, outer]
        return None

    for frame in stack:
        if "." not in frame.f_code.co_qualname and any(each is code for each in descendants(frame.f_code)):
            return within(frame.f_code) or []
    whole = compiled("".join(lines), code)
    return (whole and within(whole)) or []


def _maker(
    frames: list[FrameType], child: CodeType, function: FunctionType, running: CodeType | None
) -> tuple[FrameType | None, bool]:
    """Which of a scope's running calls made `child`, and whether that is sure. `running` is it, or its method."""
    name, possible = child.co_name, []
    last = max(line or 0 for _, _, line in child.co_lines())
    for frame in frames:
        if child.co_firstlineno <= frame.f_lineno <= last:  # It is at the `def` or `class`.
            return frame, True
        values = dict(frame.f_locals)
        if name not in values:
            continue
        if child is function.__code__:
            if _holds(values[name], function):
                return frame, True
            if any(values.get(each) is function for each in _parameters(frame.f_code)):
                continue
        elif _is_calling(frame, name) and len(_functions(child, values.values())) < 2:
            return frame, True
        possible.append(frame)
    if not (possible and running):
        return (possible[0] if possible else None), False
    gc.collect()  # The one that runs is this call's, if no other call has left one behind.
    alone = len(_functions(running, gc.get_referrers(running))) == 1
    return (possible[0] if alone else None), alone


def _holds(value: object, function: FunctionType) -> bool:
    return value is function or getattr(value, "__wrapped__", None) is function


def _is_calling(frame: FrameType, name: str) -> bool:
    instructions = dis.get_instructions(frame.f_code)
    here = (each for each in instructions if each.positions and each.positions.lineno == frame.f_lineno)
    # One instruction may load two variables.
    return any(name in (each.argval if isinstance(each.argval, tuple) else (each.argval,)) for each in here)


def _functions(code: CodeType, things: Iterable[object]) -> set[FunctionType]:
    return {each for each in things if type(each) is FunctionType and _same(each.__code__, code)}


def _parameters(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def _operands(code: CodeType, operation: str) -> set[Any]:
    return {each.argval for each in dis.get_instructions(code) if each.opname == operation}


def _may_hold(scope: CodeType, words: set[str]) -> bool:
    is_function = scope.co_flags & inspect.CO_OPTIMIZED
    return not words.isdisjoint(scope.co_varnames + scope.co_cellvars if is_function else scope.co_names)


def _owns(scope: CodeType, name: str) -> bool:
    if name not in scope.co_varnames + scope.co_cellvars:
        return False
    # From Python 3.12, those lists also have the variables of comprehensions.
    return name in _parameters(scope) or name not in _operands(scope, "LOAD_FAST_AND_CLEAR")


def _members(
    function: FunctionType, body: CodeType, frame: FrameType | None, stack: list[FrameType], words: set[str]
) -> dict[str, Any]:
    """From the class's body while it runs, and then from the class."""
    if not (words := words & _operands(body, "STORE_NAME")):
        return {}
    owners = (names.get(body.co_name) for names in (function.__globals__, *(each.f_locals for each in stack)))
    spaces = (vars(each) for each in owners if isinstance(each, type))
    name = function.__code__.co_name
    space = frame.f_locals if frame else next((each for each in spaces if _holds(each.get(name), function)), None)
    return dict.fromkeys(words, LOST) if space is None else {word: space[word] for word in words if word in space}


def _warn(code: CodeType, word: str, scope: CodeType) -> None:
    message = (
        f"the annotations of {code.co_name} get {word!r} from the call of {scope.co_name} that is running, which may "
        "not be the one that made it. Put the decorator on its `def`."
    )
    warnings.warn_explicit(message, RuntimeWarning, code.co_filename, code.co_firstlineno)

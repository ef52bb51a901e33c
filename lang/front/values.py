"""What an expression can stand for while a kernel is compiled.

A value is an `ir.Expr`; a Python int or float or a `Choice` of them, which has no type yet; an `ir.Array`; a tuple of
values; or any other object, such as a type, a helper or a module, which exists only at compile time.
"""

import itertools
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import ir
from ..ir import evaluate
from . import constants
from .definition import Definition
from .source import Refusal
from .types import WIDE, ArrayType, dtype_of, short, spelt

MAX_ITEMS = 4096  # In a tuple, and so in an unrolled loop.

Value = Any

_TYPED = (np.int32, np.uint32, np.float16, np.float32, *WIDE.values())


class Computed(int):
    """An integer worked out from literals. It wraps to fit a type, where a literal that does not fit is refused."""


@dataclass(frozen=True)
class Choice:
    """One of two untyped numbers. It stays untyped, so that `0.1 if c else 0.2` loses nothing beside an f64."""

    condition: ir.Expr
    if_true: Value
    if_false: Value
    default: str  # Its type when it is alone.


class Record(tuple[Value, ...]):
    """A captured named tuple or NumPy array, which keeps its attributes."""

    original: Any


class Inlinable:
    """What a kernel can call."""

    _definition: Definition | None = None


UNTYPED = int | float | Choice
NUMBER = ir.Expr | UNTYPED


def default_type(value: Value) -> str:
    """The type of a number, or the one that it takes when it is alone."""
    if isinstance(value, ir.Expr):
        return value.type
    if isinstance(value, UNTYPED):
        return value.default if isinstance(value, Choice) else "int32" if isinstance(value, int) else "float32"
    hint = ": index it, as in a[i]" if isinstance(value, ir.Array | tuple) else ""
    raise Refusal(f"a number is needed here, not {describe(value)}{hint}.")


def capture(thing: object) -> Value:
    """The value of a Python object from outside the kernel."""
    return _captured(thing, 0, itertools.count())


def _captured(thing: Any, depth: int, count: Iterator[int]) -> Value:
    if isinstance(thing, bool | np.bool_):
        return ir.Const("bool", bool(thing))
    # NumPy makes 64-bit scalars unasked, as in np.sqrt(2), so those count as plain numbers.
    if isinstance(thing, np.generic) and type(thing) in _TYPED:
        return evaluate.constant(thing.item(), thing.dtype.name)
    if isinstance(thing, int | np.integer):
        return constants.bounded(int(thing))
    if isinstance(thing, float | np.floating):
        return float(thing)
    if isinstance(thing, np.ndarray) and thing.ndim == 0:
        return _captured(thing[()], depth, count)
    if not isinstance(thing, tuple | list | range | np.ndarray):
        return thing
    found = []
    for item in thing:
        if depth > 8 or len(found) >= MAX_ITEMS or next(count) > 2 * MAX_ITEMS:
            raise Refusal(f"a constant table has at most {MAX_ITEMS} items: pass this as an al.Array.")
        found.append(_captured(item, depth + 1, count))
    if not hasattr(thing, "_fields") and not isinstance(thing, np.ndarray):
        return tuple(found)
    record = Record(found)
    record.original = thing
    return record


def constant_int(value: Value, what: str) -> int:
    number = value.value if isinstance(value, ir.Const) and value.type in ir.INTEGERS else value
    if not isinstance(number, int):
        raise Refusal(
            f"{what} must be an integer that is known at compile time, not {describe(value)}: "
            "use a literal, or a constant from outside the kernel."
        )
    return int(number)


def constant_dtype(value: Value) -> str:
    dtype = dtype_of(value)
    if dtype is None:
        raise Refusal(f"a type such as al.f32 is needed here, not {describe(value)}.")
    return dtype


def items(value: Value) -> tuple[Value, ...]:
    """The items of a tuple, or of a range whose ends are constants."""
    if isinstance(value, Range):
        steps = range(*(constant_int(end, "each end of an unrolled range") for end in value.ends))
        value = limited(tuple(steps[: MAX_ITEMS + 1]))[:: -1 if value.backwards else 1]
    if not isinstance(value, tuple):
        hint = ": write `for i in range(a.shape[0])`" if isinstance(value, ir.Array) else ""
        raise Refusal(f"a tuple or a range is needed here, not {describe(value)}{hint}.")
    return value


def limited(values: tuple[Value, ...]) -> tuple[Value, ...]:
    if len(values) > MAX_ITEMS:
        raise Refusal(f"a tuple or an unrolled loop has at most {MAX_ITEMS} items: use an array and a plain loop.")
    return values


@dataclass(frozen=True)
class Range:
    ends: tuple[Value, Value, Value]  # Start, stop and step.
    backwards: bool = False  # Then the step is a positive constant.


def same(a: Value, b: Value) -> bool:
    """Whether two values are certainly one, whatever has run between them."""
    if isinstance(a, ir.Const | int | float | str) and type(a) is type(b):
        return repr(a) == repr(b)  # `==` would take -0.0 for 0.0.
    return a is b and not isinstance(a, NUMBER | tuple)


def describe(value: Value) -> str:
    """A value, for an error message."""
    if isinstance(value, ir.Expr):
        return f"{'a' if short(value.type)[0] in 'bu' else 'an'} {short(value.type)}"
    if isinstance(value, ir.Array):
        return f"an {ArrayType(value.dtype, len(value.shape))}"
    if isinstance(value, tuple):
        return f"a tuple of {len(value)}"
    if isinstance(value, int | float | str | ArrayType | None):
        return reprlib.repr(int(value) if isinstance(value, int) else value)
    if dtype := dtype_of(value):
        return f"the type {spelt(dtype)}"
    if isinstance(value, Choice | Range):
        return "a range" if isinstance(value, Range) else "a conditional expression"
    name = getattr(value, "__name__", None)
    return f"`{name}`" if isinstance(name, str) else f"a {type(value).__name__}"

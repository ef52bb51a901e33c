"""One of several values, as decided at run time."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from .. import ir
from . import switches, tiles
from .arithmetic import apply, shared_form
from .builder import FALSE, TRUE, Builder
from .classes import type_of_instance
from .promotion import common_type, meet
from .source import Refusal
from .values import NUMBER, Choice, Complex, Record, Row, Tile, Value, describe, is_free, like, parts_of, same


def opened(b: Builder, value: Value, within: tuple[int, ...] = ()) -> Value:
    """A dataclass's instance from outside as a `Record`, which variables can hold. Any other value stays as it is."""
    if isinstance(value, NUMBER | tuple | ir.Array) or id(value) in within or not (kind := type_of_instance(value)):
        return value
    b.budget.spend(len(kind.fields))
    fields = [b.capture(getattr(value, name, None)) for name in kind.fields]
    return Record.of(kind, [opened(b, field, (*within, id(value))) for field in fields], value)


def _alike(b: Builder, values: Sequence[Value]) -> Sequence[Value]:
    """The values as numbers, as tuples of one length, or as arrays of one type. No variable can hold any others."""
    values = [opened(b, value) for value in values]
    if any(isinstance(value, Complex) for value in values):
        values = [Complex((value, 0.0)) if isinstance(value, NUMBER) else value for value in values]
    are_tuples = all(isinstance(value, tuple) and len(value) == len(values[0]) for value in values)
    are_tiles = all(isinstance(value, Tile) for value in values) and len(set(map(describe, values))) == 1
    if not (
        are_tuples or are_tiles or all(isinstance(value, NUMBER) for value in values) or switches.are_alike(values)
    ):
        kinds = " or ".join(dict.fromkeys(map(describe, values)))
        if tiles.has_tile(values):
            raise Refusal(f"this gives {kinds}, as decided at run time: give all one shape and type, or use al.where.")
        raise Refusal(
            f"this gives {kinds}, as decided at run time. Only numbers, tuples of one length, and tiles or arrays of "
            "one type (or like rows of such) can be chosen so: move what uses the value into each branch."
        )
    return values


def _of_arrays(b: Builder, arrays: Sequence[ir.Array], choose: Callable[[Sequence[Value]], Value]) -> ir.Array:
    wholes, rows, (item, *_) = zip(*map(parts_of, arrays), strict=True)
    which, leading = choose([(switches.number_of(b, whole), row) for whole, row in zip(wholes, rows, strict=True)])
    return Row.of(switches.chosen(b, wholes, which), leading, item)


def select(b: Builder, condition: ir.Expr, if_true: Value, if_false: Value) -> Value:
    """One of two values, both of which have been computed."""
    b.budget.spend()
    if condition in (TRUE, FALSE) or same(if_true, if_false):
        return if_true if condition == TRUE else if_false
    arms = _alike(b, (if_true, if_false))
    if isinstance(arms[0], ir.Array):
        return _of_arrays(b, arms, lambda pair: shared_form(b, select(b, condition, *pair), snapshot=True))
    if isinstance(arms[0], Tile):
        return tiles.mapped(b, functools.partial(select, b, condition), *arms, dtype=arms[0].dtype)
    if isinstance(arms[0], tuple):
        condition = b.reusable(condition)
        return like(arms, [select(b, condition, *pair) for pair in zip(*arms, strict=True)])
    dtype = common_type(arms)
    if is_free(if_true) and is_free(if_false):
        return Choice(b.copy(condition), if_true, if_false, dtype)
    meeting = meet(b, "select", arms, dtype)
    return meeting.result(b, b.select(condition, *(meeting.operand(b, arm, wraps=False) for arm in arms)))


def join(b: Builder, values: Sequence[Value], bodies: Sequence[list[Any]], hint: str = "t") -> Value:
    """The value of whichever of `bodies` ran. Each gets an assignment at its end."""
    b.budget.spend(len(values))
    if all(same(value, values[0]) for value in values):
        return values[0]
    values = _alike(b, values)
    if isinstance(values[0], ir.Array):
        return _of_arrays(b, values, lambda parts: join(b, parts, bodies, hint))
    if isinstance(values[0], Tile):
        tile = b.tile(values[0].dtype, values[0].shape, hint)
        for value, body in zip(values, bodies, strict=True):
            with b.nested(body):
                b.copy_tile(value, tile)
        return tile
    if isinstance(values[0], tuple):
        return like(values, [join(b, column, bodies, hint) for column in zip(*values, strict=True)])
    dtype = common_type(values)
    if dtype == "float32" and all(map(is_free, values)):  # A variable would round them.
        return _numbered(b, join(b, range(len(values)), bodies, hint), values, 0)
    meeting = meet(b, "select", values, dtype)
    target = b.variable(meeting.dtype, hint)
    for value, body in zip(values, bodies, strict=True):
        with b.nested(body):
            b.emit(ir.Assign(target, meeting.operand(b, value, wraps=False)))
    return meeting.result(b, target)


def _numbered(b: Builder, number: Value, values: Sequence[Value], first: int) -> Value:
    """`values[number - first]`, of untyped floats."""
    if len(values) == 1:
        return values[0]
    half = len(values) // 2
    low, high = _numbered(b, number, values[:half], first), _numbered(b, number, values[half:], first + half)
    return Choice(apply(b, "lt", number, first + half), low, high, "float32")

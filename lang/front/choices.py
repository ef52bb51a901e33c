"""One of several values, as decided at run time."""

from collections.abc import Sequence
from typing import Any

from .. import ir
from .arithmetic import apply
from .builder import FALSE, TRUE, Builder
from .promotion import common_type, meet
from .source import Refusal
from .values import NUMBER, Choice, Value, describe, is_free, like, same


def _alike(values: Sequence[Value]) -> bool:
    """Whether the values are tuples of one length. If they are not numbers either, no variable can hold them."""
    if all(isinstance(value, tuple) and len(value) == len(values[0]) for value in values):
        return True
    if not all(isinstance(value, NUMBER) for value in values):
        kinds = " or ".join(dict.fromkeys(map(describe, values)))
        raise Refusal(
            f"this gives {kinds}, as decided at run time. Only numbers, and tuples of one length, can be chosen "
            "so: move what uses the value into each branch."
        )
    return False


def select(b: Builder, condition: ir.Expr, if_true: Value, if_false: Value) -> Value:
    """One of two values, both of which have been computed."""
    b.budget.spend()
    if condition in (TRUE, FALSE) or same(if_true, if_false):
        return if_true if condition == TRUE else if_false
    arms = (if_true, if_false)
    if _alike(arms):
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
    if _alike(values):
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

"""Which steps of a loop a compiler may be shown.

NVIDIA's compilers unroll a loop that has a constant step by comparing the distance left with a multiple of that step.
They do not see that either may overflow, and the loop then ends too soon, too late or never.
"""

from collections.abc import Mapping, Sequence

from ..devices.dtypes import DTYPES
from . import ir
from .analysis.intervals import LIMITS, Interval, anything
from .analysis.ranges import Ranges
from .clike_nodes import test
from .ir.walk import subexpressions

_MOST_UNROLLED = 64


def may_overflow(type: str, start: Interval, stop: Interval, step: Interval) -> bool:
    if step.low != step.high or abs(step.low) <= 1:
        return False
    distance = stop.high - start.low if step.low > 0 else start.high - stop.low
    return max(distance, _MOST_UNROLLED * abs(step.low)) >= 2 ** (DTYPES[type].bits - 1)


def counters(inside: Sequence[ir.Stmt], facts: Ranges) -> dict[ir.Var, Interval]:
    """The integers that a loop both changes and compares, as they are before it."""
    changed = {stmt.target for stmt in inside if isinstance(stmt, ir.Assign)}
    tests = (
        node for stmt in inside for node in subexpressions(stmt) if isinstance(node, ir.Op) and node.op in ir.PREDICATES
    )
    compared = (value for each in tests for value in subexpressions(each))
    return {var: facts.of(var) for var in compared if isinstance(var, ir.Var) and var in changed and var.type in LIMITS}


def hidden(value: ir.Expr, starts: Mapping[ir.Var, Interval], facts: Ranges) -> ir.Expr:
    """`value`, with a step that no compiler takes for constant if it is a counter's and may overflow."""
    if isinstance(value, ir.Op) and value.op in ("add", "sub") and value.type in LIMITS:
        for var, step in (value.args, value.args[::-1]):
            if isinstance(var, ir.Var) and var in starts:
                by = facts.of(step if value.op == "add" else ir.Op(var.type, "neg", (step,)))
                if may_overflow(var.type, starts[var], anything(var.type), by):
                    never = test("eq", ir.Op(var.type, "mul", (var, var)), ir.Const(var.type, 5))
                    return ir.Op(var.type, "add", (value, ir.Cast(var.type, never)))
    return value

"""The quirk "unroll_overflow": which steps of a loop a compiler may be shown.

NVIDIA's compilers unroll a loop that has a constant step by comparing the distance left with a multiple of that step.
They do not see that either may overflow, and the loop then ends too soon, too late or never.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...devices.dtypes import DTYPES
from .. import ir
from ..analysis.intervals import Interval, anything
from ..ir.build import op
from ..ir.walk import each_body, subexpressions, variables_in
from ..passes.context import Context
from ..passes.nodes import Counted
from ..passes.ranges import RangeRewriter

_MOST_UNROLLED = 64


def count_turns(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    """Have such a `for` loop count its turns, in steps of 1."""
    if "unroll_overflow" not in context.quirks or not any(map(_is_at_risk, ir.statements(kernel.body))):
        return kernel

    def counting(body: Sequence[ir.Stmt]) -> Iterator[ir.Stmt]:
        for stmt in body:
            if isinstance(stmt, Counted) and _is_at_risk(stmt):
                stmt = replace(stmt, trip=stmt.trip._replace(may_wrap=True))
            yield stmt

    return replace(kernel, body=each_body(kernel.body, counting))


def hide_steps(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    """Give the counter of such a `while` loop a step that no compiler takes for constant."""
    if "unroll_overflow" not in context.quirks or not any(isinstance(s, ir.Loop) for s in ir.statements(kernel.body)):
        return kernel
    return _StepHider(kernel, context).run(kernel)


def _is_at_risk(stmt: ir.Stmt) -> bool:
    return isinstance(stmt, Counted) and _may_overflow(stmt.var.type, stmt.trip.start, stmt.trip.stop, stmt.trip.step)


def _may_overflow(type: str, start: Interval, stop: Interval, step: Interval) -> bool:
    if step.low != step.high or abs(step.low) <= 1:
        return False
    distance = stop.high - start.low if step.low > 0 else start.high - stop.low
    return max(distance, _MOST_UNROLLED * abs(step.low)) >= 2 ** (DTYPES[type].bits - 1)


def _counters(loop: ir.Loop) -> set[ir.Var]:
    """The integers that a loop both changes and compares."""
    inside = list(ir.statements(loop.body))
    changed = {stmt.target for stmt in inside if isinstance(stmt, ir.Assign) and stmt.target.type in ir.INTEGERS}
    ops = (expr for expr in subexpressions(*inside) if isinstance(expr, ir.Op))
    return changed.intersection(variables_in(*(each for each in ops if each.op in ir.PREDICATES)))


class _StepHider(RangeRewriter):
    def __init__(self, kernel: ir.Kernel, context: Context) -> None:
        super().__init__(kernel, context)
        self._has = context.has
        self._starts: dict[ir.Var, Interval] = {}  # Of the counters of the innermost loop, if that is a `Loop`.

    def statement(self, stmt: ir.Stmt) -> None:
        outer = self._starts
        if isinstance(stmt, ir.For | ir.Loop):
            self._starts = {var: self.ranges.of(var) for var in _counters(stmt)} if isinstance(stmt, ir.Loop) else {}
        elif isinstance(stmt, ir.Assign) and isinstance(stmt.value, ir.Op) and stmt.value.op in ("add", "sub"):
            stmt = replace(stmt, value=self._stepped(stmt.value))
        super().statement(stmt)
        self._starts = outer

    def _stepped(self, value: ir.Op) -> ir.Expr:
        for var, step in (value.args, value.args[::-1]):
            if isinstance(var, ir.Var) and var in self._starts:
                by = self.ranges.of(step if value.op == "add" else op("neg", step))
                if not _may_overflow(var.type, self._starts[var], anything(var.type), by):
                    continue
                if self._has("opaque", var.type):
                    return op("opaque", value)
                # No square is 5, not even one that wraps, as an odd square is 1 more than a multiple of 8.
                return op("add", value, ir.Cast(var.type, op("eq", op("mul", var, var), 5)))
        return value

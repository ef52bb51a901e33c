"""Each `For` becomes a `Counted`, which says how many turns it may take and whether its counter may wrap."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .. import ir
from ..analysis.intervals import Interval, counter, fits
from ..ir.walk import each_body
from .context import Context
from .nodes import Counted, Known, Trip


def count(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    if not any(isinstance(stmt, ir.For) for stmt in ir.statements(kernel.body)):
        return kernel
    return replace(kernel, body=each_body(kernel.body, _counted))


def trip(type: str, start: Interval, stop: Interval, step: Interval) -> Trip:
    values = counter(start, stop, step)
    most = (values.high - values.low) // max(1, step.low, -step.high) + 1
    past_the_last = Interval(values.low + step.low, values.high + step.high)
    return Trip(start, stop, step, most, may_wrap=not fits(past_the_last, type))


def _counted(body: Sequence[ir.Stmt]) -> Iterator[ir.Stmt]:
    for stmt in body:
        if isinstance(stmt, ir.For):
            start, stop, step = (end for end in ir.operands(stmt) if isinstance(end, Known))
            turns = trip(stmt.var.type, start.interval, stop.interval, step.interval)
            ends = start.value, stop.value, step.value
            stmt = Counted(stmt.var, *ends, stmt.body, stmt.site, turns, location=stmt.location)
        yield stmt

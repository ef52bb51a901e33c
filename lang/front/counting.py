"""The counter of a loop over a `range`."""

from .. import ir
from .arithmetic import apply
from .builder import Builder
from .choices import select
from .promotion import Meeting, as_type, common_type, meet, weak
from .values import Range, Value, Weak


def counting(b: Builder, steps: Range) -> Meeting:
    """The type of a loop's counter. It is a Python number, unless an end is a u32 or an i64."""
    if (dtype := common_type(steps.ends)) != "int32":
        return Meeting(dtype)
    ends = [weak(b, end) if isinstance(end, ir.Expr) else end for end in steps.ends]
    return meet(b, "range", ends, dtype)


def counted(b: Builder, steps: Range, dtype: str) -> tuple[list[ir.Expr], Value, int]:
    """The ends of an `ir.For`. As a u32 has no negative step, one that falls counts turns, from a value by a stride."""
    start, stop, step = steps.ends
    if dtype != "uint32" or not isinstance(step, int) or step > 0:
        ends = [as_type(b, end, dtype, wraps=False) for end in steps.ends]
        if not steps.backwards:
            return ends, None, 0
        start = ends[0] if isinstance(start, Weak) else start
        top = apply(b, "sub", ends[1], 1)  # The counter still rises, since `start - 1` may not exist.
        last = apply(b, "sub", top, apply(b, "mod", apply(b, "sub", top, start), step))
        return ends, b.reusable(apply(b, "add", last, start)), 1
    start, stop = (as_type(b, end, dtype, wraps=False) for end in (start, stop))
    turns = apply(b, "add", apply(b, "floordiv", apply(b, "sub", b.op("sub", start, stop), 1), -step), 1)
    return [as_type(b, end, dtype) for end in (0, select(b, b.op("gt", start, stop), turns, 0), 1)], start, -step

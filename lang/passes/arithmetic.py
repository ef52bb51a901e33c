"""Integer arithmetic by C's own operators, which need no help to wrap, round down or shift every bit out."""

import math
import operator
from collections.abc import Sequence

from ...devices.dtypes import DTYPES
from .. import ir
from ..analysis.intervals import LIMITS, Interval, exactly, fits
from ..ir import evaluate
from ..ir.build import cast, int32
from .nodes import Strided, address_type

SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "floordiv": "/", "mod": "%", "shl": "<<", "shr": ">>"}
_FOLD = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv, "%": operator.mod}


def plainest(op: str, args: Sequence[ir.Expr], intervals: Sequence[Interval], exact: Interval | None) -> ir.Expr:
    """An integer operation. `exact` is its result, as that would be if the type had no ends."""
    type, a, b = args[0].type, intervals[0], intervals[-1]
    if (negated := _negated(op, args, a, b)) is not None:
        return ir.Op(type, "neg", (negated,))
    if op in ("floordiv", "mod") and b.low > 0 and b[:3] == exactly(1 << b.zeros)[:3]:  # By a power of two.
        name, constant = ("and", b.low - 1) if op == "mod" else (">>", b.zeros)
        return ir.Op(type, name, (args[0], ir.Const(type, constant)))
    no_overflow = type == "uint32" or (exact is not None and fits(exact, type))
    match op:
        case "add" | "sub" | "mul":
            is_plain = no_overflow
        case "shl" | "shr":  # There is an exact result only if the count is in range.
            is_plain = exact is not None and (op == "shr" or (no_overflow and a.low >= 0))
        case _:
            is_plain = op in ("floordiv", "mod") and a.low >= 0 and b.low > 0
    return ir.Op(type, SYMBOLS[op] if is_plain else op, tuple(args))


def _negated(op: str, args: Sequence[ir.Expr], a: Interval, b: Interval) -> ir.Expr | None:
    """The x of `0 - x`, `x * -1` and the like. A negation has one spelling, so that a form for it meets them all."""
    type = args[0].type
    minus_one = (evaluate.wrap(-1, type),) * 2
    if b[:2] == minus_one and (op == "mul" or (op == "floordiv" and DTYPES[type].kind == "signed")):
        return args[0]
    if (op == "mul" and a[:2] == minus_one) or (op == "sub" and a[:2] == (0, 0)):
        return args[1]
    return None


def index_op(op: str, a: ir.Expr, b: ir.Expr | int) -> ir.Expr:
    """Arithmetic on indices, which does not overflow and divides only what is positive."""
    b = ir.Const(a.type, b) if isinstance(b, int) else b
    if isinstance(a, ir.Const) and isinstance(b, ir.Const):
        return ir.Const(a.type, evaluate.wrap(_FOLD[op](a.value, b.value), a.type))
    if isinstance(a, ir.Const) and a.value == 0 and op in "+*":
        return b if op == "+" else a
    if isinstance(b, ir.Const) and b.value == (0 if op in "+-" else 1):
        return ir.Const(a.type, 0) if op == "%" else a
    if isinstance(b, ir.Const) and b.value == 0 and op == "*":
        return b
    return ir.Op(a.type, op, (a, b))


def flat_index(array: ir.Array, indices: Sequence[ir.Expr]) -> ir.Expr:
    """Of an item that is in range. In an array that is not strided, one index is flat already."""
    if not isinstance(array, Strided):
        return _in_c_order(indices, array.shape)
    flat: ir.Expr = array.origin
    for index, stride in zip(indices, array.strides, strict=True):
        flat = index_op("+", flat, index_op("*", cast(index, address_type(array)), stride))
    return flat


def _in_c_order(indices: Sequence[ir.Expr], shape: Sequence[ir.Expr]) -> ir.Expr:
    flat = indices[0]
    for index, extent in zip(indices[1:], shape[1:], strict=False):
        flat = index_op("+", index_op("*", flat, extent), index)
    return flat


def identity(name: str, dtype: str) -> float:
    """What changes nothing in an "add", a "min" or a "max"."""
    least, most = (-math.inf, math.inf) if dtype in ir.FLOATS else LIMITS[dtype]
    return {"add": -0.0, "min": most, "max": least}[name]


def thread_index(block: tuple[int, int, int]) -> ir.Expr:
    """A thread's place in its block, x fastest."""
    ids = [ir.Id("local", axis) if block[axis] > 1 else int32(0) for axis in (2, 1, 0)]
    return _in_c_order(ids, [int32(size) for size in block[::-1]])

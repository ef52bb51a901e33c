"""The type in which numbers meet, and what a Python number becomes when it meets one."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir import evaluate
from .builder import Builder
from .source import Refusal
from .types import short, spelt
from .values import Choice, Computed, Held, Value, Weak, default_type, describe, ends, held
from .widths import BIG, EXTREME, FLOAT, INT, UNFIT, Node

# Wrapping an operand of these changes nothing that wrapping their result would not.
MODULAR = ("add", "sub", "mul", "and", "or", "xor")
_BITWISE = ("and", "or", "xor")
_NEEDS_LOW_BITS = (*MODULAR, "neg", "not", "shl", "select", "pow")
_GROWS = ("add", "sub", "mul", "neg", "abs", "shl", "pow")
_SCALES = ("mul", "div", "floordiv", "mod", "pow", "fma", "atan2")

_INT, _BIG, _FLOAT = frozenset([INT]), frozenset([INT, BIG]), frozenset([FLOAT])
_EXTREME = _FLOAT | {EXTREME}
_OF_CONSTANTS = frozenset(UNFIT.values())
_OF_INTEGERS = _OF_CONSTANTS | _BIG | set(ir.INTEGERS)


def common_type(values: Sequence[Value]) -> str:
    """The type in which numbers meet, where Python's own count as 32 bits."""
    types, defaults = set(), set()
    for value in values:
        if isinstance(value, ir.Expr):
            types.add(value.type)
        elif isinstance(value, Weak):
            (defaults if value.type == "int32" else types).add(value.type)
        else:
            dtype = default_type(value)
            (types if dtype == "float32" and isinstance(value, Held) else defaults).add(dtype)
    if floats := types.intersection(ir.FLOATS):
        return "float64" if "float64" in floats else "float32" if "float32" in floats else "float16"
    if "float32" in defaults:
        return "float32"
    if not (integers := types - {"bool"}):
        return "bool" if types and not defaults else "int32"
    if "int64" not in integers and len(integers) > 1:
        raise _signs_differ()
    return "int64" if "int64" in integers else integers.pop()


def _signs_differ() -> Refusal:
    return Refusal("i32 and u32 do not mix, as neither holds the other: cast one, with al.i32(...) or al.u32(...).")


def fits(value: Value, dtype: str) -> bool:
    """Whether an integer type holds a constant, or each of a choice of them."""
    low, high = ends(value)
    return DTYPES[dtype].least <= low and high <= DTYPES[dtype].most


def as_type(b: Builder, value: Value, dtype: str, wraps: bool = True) -> ir.Expr:
    """A number in the type `dtype`. A literal has to fit it, and so does any constant unless it `wraps`."""
    if isinstance(value, ir.Expr):
        return b.cast(value, ir.value_type(dtype))
    if isinstance(value, Weak):
        return _weak_as(b, value, ir.value_type(dtype), wraps)
    if isinstance(value, Choice):
        return b.select(value.condition, *(as_type(b, arm, dtype, wraps) for arm in (value.if_true, value.if_false)))
    must_fit = isinstance(value, int) and DTYPES[dtype].kind in ("signed", "unsigned")
    if must_fit and not fits(value, dtype) and not (wraps and isinstance(value, Computed)) and not b.widths.excuses():
        holder = "u32" if fits(value, "uint32") else "i64" if fits(value, "int64") else "f64"
        raise Refusal(
            f"{describe(value)} does not fit {short(dtype)}: give it a type that holds it, as in "
            f"al.{holder}(...){f', or wrap it with {spelt(dtype)}(...)' * wraps}."
        )
    return evaluate.constant(evaluate.wrap(value, dtype) if dtype in ir.NARROW else value, ir.value_type(dtype))


def _weak_as(b: Builder, value: Weak, dtype: str, wraps: bool) -> ir.Expr:
    if value.type == "float32":
        b.widths.float_to_integer |= dtype in ir.INTEGERS
        b.widths.needs_f64 |= dtype == "int64"
    elif dtype in ("int32", "uint32"):
        if dtype != value.type and not wraps and not b.widths.excuses():
            raise _signs_differ()
    elif value.terms and (dtype == "float64" or (dtype == "float32" and _is_large_product(value))):
        op, *terms = value.terms  # In floats it cannot wrap, and needs no i64.
        result = functools.reduce(functools.partial(b.op, op), [as_type(b, term, dtype) for term in terms])
        if op != "mul":
            return result
        result, zero = b.reusable(result), evaluate.constant(0, dtype)
        return b.select(b.op("eq", result, zero), zero, result)  # No integer is -0.0.
    elif value.big or DTYPES[dtype].bits == 64:
        b.widths.need(value.node)
    return b.cast(value.expr, dtype)


def _is_large_product(value: Weak) -> bool:
    """Such as `n * 10**9`. A hash, which may count on wrapping, has an odd factor."""
    op, *terms = value.terms
    factor = math.prod([term for term in terms if isinstance(term, int)])
    return op == "mul" and (value.big or (abs(factor) > 2**24 and factor % 2 == 0))


def weak(b: Builder, expr: ir.Expr, node: Node | None = None) -> Value:
    """The Python number that `expr` holds."""
    if isinstance(expr, ir.Const):
        return held(expr.value)
    b.widths.needs_f64 |= expr.type == "float64"
    return Weak(expr, "float32" if expr.type in ir.FLOATS else "int32", node)


def count(b: Builder, expr: ir.Expr) -> Value:
    """The Python number that an id, an extent or an `int` parameter holds. What meets a 64-bit one is widened."""
    return weak(b, expr, Node(_BIG, [], "int64") if expr.type == "int64" else None)


class Meeting(NamedTuple):
    """How an operation is done."""

    dtype: str
    type: str = ""  # If it gives a Python number: `Weak.type`.
    node: Node | None = None
    rounded: str = ""  # The type of its result, if that is narrower.

    def operand(self, b: Builder, value: Value, wraps: bool = True) -> ir.Expr:
        if self.type in ir.INTEGERS:
            if isinstance(value, Weak) and self.dtype == "int64":
                return b.cast(value.expr, "int64")  # That needs no more of it than the result's users do.
            wraps = self.dtype != "int64" and (wraps or (isinstance(value, Held) and self.type == "int32"))
        return as_type(b, value, self.dtype, wraps)

    def result(self, b: Builder, expr: ir.Expr, terms: tuple[Value, ...] = ()) -> Value:
        if expr.type == "bool":
            return expr
        if not self.type:
            return b.cast(expr, self.rounded) if self.rounded else expr
        if isinstance(expr, ir.Const) and not self.node:
            return held(expr.value)
        return Weak(expr, self.type, self.node, terms)


def meet(b: Builder, op: str, args: Sequence[Value], dtype: str) -> Meeting:
    """How to do `op` on numbers whose `common_type` is `dtype`. It is "select" for a choice among them."""
    if dtype == "bool" or DTYPES[dtype].bits == 64:
        return Meeting(dtype)
    meeting = _meet_floats(b, op, args, dtype) if dtype in ir.FLOATS else _meet_integers(b, op, args, dtype)
    if meeting.dtype != dtype and b.location:
        b.widened.setdefault(meeting.dtype, b.location.origin)
    return meeting


def _meet_floats(b: Builder, op: str, args: Sequence[Value], dtype: str) -> Meeting:
    types, held_as, constants = set(), set(), []
    for arg in args:
        if isinstance(arg, Weak):
            held_as.add(arg.expr.type)
        elif not isinstance(arg, ir.Expr):
            constants += ends(arg)
        elif isinstance(arg, ir.Const) and arg.type in ir.INTEGERS and abs(arg.value) <= 2**11:
            pass  # Every float holds it.
        else:
            types.add(arg.type)
    if dtype == "float16":
        if any([loses(op, number, dtype) for number in constants]):
            dtype = "float32"
        elif op not in ("select", "min", "max", "copysign") and (types | held_as).intersection(ir.INTEGERS):
            return Meeting("float32", rounded=dtype)  # An integer may be past the greatest f16.
    lost = dtype == "float32" and any([loses(op, number, dtype) for number in constants])
    sources = [arg.node for arg in args if isinstance(arg, Weak) and arg.node]
    if op in _SCALES and b.widths.real == "float32" and any([EXTREME in source.tags for source in sources]):
        b.warn("a variable here may hold a constant that is 0 or infinite as an f32: cast it with al.f64 or al.f32.")
    if "float32" in types or "float16" in types:
        if not lost:
            return Meeting(dtype)
        if b.widths.real == "float32":
            return Meeting("float64", rounded=dtype)
    b.widths.needs_f64 |= lost
    dtype = "float64" if lost or "float64" in held_as else b.widths.real
    b.widths.float_of_i64 |= "int64" in types
    b.widths.float_to_integer |= op in ir.PREDICATES and any(default_type(arg) in ir.INTEGERS for arg in args)
    if op == "select" and any([loses("mul", number, "float32") for number in constants]):
        return Meeting(dtype, "float32", Node(_EXTREME, sources, dtype, stops=_OF_INTEGERS))
    return Meeting(dtype, "float32", Node(_FLOAT, sources, dtype, stops=_OF_INTEGERS | {EXTREME}) if sources else None)


def loses(op: str, number: float, dtype: str) -> bool:
    """Whether a constant is so far outside a float type that the result would be wrong, and not just rounded."""
    if not number or 1e-4 < abs(number) < 6e4 or number != number or abs(number) == math.inf:
        return False
    rounded = evaluate.constant(number, dtype).value
    if math.isinf(rounded):
        return op in _SCALES or (op in ("add", "sub") and dtype == "float16")
    return op in _SCALES and abs(rounded - number) > abs(number) / 128


def _meet_integers(b: Builder, op: str, args: Sequence[Value], dtype: str) -> Meeting:
    typed = big = wide = unfit = masked = False
    sources: list[Node] = []
    for arg in args:
        if isinstance(arg, ir.Expr):
            typed |= arg.type != "bool"
        elif isinstance(arg, Weak):
            wide |= arg.expr.type == "int64"
            if arg.node:
                sources.append(arg.node)
                # It may have started as a constant that is big for an i32, and not for the u32 that it meets.
                big |= arg.big and (dtype == "int32" or arg.node.tags & _OF_CONSTANTS != {UNFIT["int32"]})
        elif fits(arg, dtype):
            masked = op == "and" and ends(arg)[0] >= 0
        else:
            low, high = ends(arg)
            # As bits, `1 << 31` suits an i32 and `~3` a u32.
            as_bits = low >= -(2**31) and high < 2**32 and op in (MODULAR if dtype == "uint32" else _BITWISE)
            as_bits &= dtype == "uint32" or isinstance(arg, Computed)
            unfit |= dtype == "int32" or not as_bits
            big |= not as_bits
    if big and op not in _NEEDS_LOW_BITS:
        wide = True
        for source in sources:
            b.widths.need(source)
    if typed and not (big or unfit) and (not wide or op in _NEEDS_LOW_BITS):
        return Meeting(dtype)
    grows = unfit or op in _GROWS
    held_as = "int64" if wide or (grows and b.at in b.widths.wide) else dtype
    if not (grows or sources or wide):
        return Meeting(held_as, dtype)
    tags = _BIG if big and not masked else _INT
    stops = _OF_INTEGERS if big else _OF_CONSTANTS | _BIG if masked else _OF_CONSTANTS
    return Meeting(held_as, dtype, Node(tags, sources, held_as, b.at if grows else None, grows, stops))


def at_run_time(b: Builder, value: Value) -> Value:
    """A `Choice` as the Python number that it gives."""
    if not isinstance(value, Choice):
        return value
    meeting = meet(b, "select", (value,), value.default)
    return meeting.result(b, meeting.operand(b, value, wraps=False))


def node_of(value: Value, held_as: str) -> Node:
    """For a number that is assigned to a variable."""
    if isinstance(value, ir.Expr):
        return Node(frozenset([value.type]), [], held_as)
    if isinstance(value, Weak):
        tags = _FLOAT if value.type == "float32" else _BIG if value.big else _INT
        if value.type == "uint32" and not value.big:
            return Node(frozenset(["uint32"]), [], held_as)
        return Node(tags, [value.node] if value.node else [], held_as)
    if isinstance(value, float) or abs(value) >= 2**64:  # Only a float comes near such an integer.
        return Node(_EXTREME if loses("mul", evaluate.to_float(value), "float32") else _FLOAT, [], held_as)
    if 0 <= value < 2**31:
        return Node(_INT, [], held_as)
    big = not fits(value, "int32")
    tags = (_BIG if big else _INT) | {tag for dtype, tag in UNFIT.items() if not fits(value, dtype)}
    return Node(tags, [], held_as, grows=big)

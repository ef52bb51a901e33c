"""Conversions, casts and Python's operators."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir import evaluate
from ..passes import bfloat16
from . import constants
from .builder import Builder
from .promotion import MODULAR, Meeting, as_type, at_run_time, common_type, fits, loses, meet, weak
from .source import Refusal
from .types import Plain, short, spelt
from .values import (
    NUMBER,
    UNTYPED,
    Choice,
    Chosen,
    Complex,
    Computed,
    Held,
    Row,
    Tile,
    Value,
    Vector,
    Weak,
    default_type,
    ends,
    held,
    is_free,
    like,
)

_SYMBOLS = {"and": "&", "or": "|", "xor": "^", "shl": "<<", "shr": ">>", "not": "~"}
MAX_FACTORS = 64  # In `Weak.terms`.
_ROUNDINGS = ("floor", "ceil", "trunc", "round")


def settle(b: Builder, value: Value) -> ir.Expr:
    """A number in the type that it has when alone."""
    if isinstance(value, ir.Expr):
        return value
    if (dtype := default_type(value)) == "float32":
        return value.expr if isinstance(value, Weak) else as_type(b, value, b.widths.real)
    if isinstance(value, Weak):
        wide = value.big or value.expr.type == "int64" or "int64" in b.widths.types
    else:
        wide = not fits(value, dtype)
    return as_type(b, value, "int64" if wide else dtype, wraps=False)


def is_whole(value: Value) -> bool:
    """Whether this is a float here, but would be an integer in Python."""
    expr = value.expr if isinstance(value, Weak) else value
    if isinstance(expr, ir.Const):
        return expr.type == "float64" and expr.value % 1 == 0
    return isinstance(expr, ir.Op) and expr.op in _ROUNDINGS


def convert(b: Builder, value: Value, dtype: str, what: str) -> Any:
    """A number as it is stored, passed or returned, where `what` has the type `dtype`."""
    source = default_type(value)
    if dtype == "bfloat16":
        return cast(b, value, dtype)
    has_fraction = source in ir.FLOATS and dtype not in ir.FLOATS and not is_whole(value)
    if has_fraction or (dtype == "bool" and source != "bool" and not (isinstance(value, int) and value in (0, 1))):
        raise Refusal(f"{what} is {short(dtype)}, and this is {short(source)}: cast it, with {spelt(dtype)}(...).")
    if not isinstance(dtype, Plain):
        result = as_type(b, value, dtype)
        if dtype == "int32" and isinstance(value, int) and not -(2**31) <= value < 2**32:
            b.warn(f"{what} is i32, and keeps only the low bits of this constant: use al.i64, or cast it with al.i32.")
        return result
    kind = ("float32", "float64") if dtype == "float32" else ("int32", "int64")
    return value if isinstance(value, Weak | ir.Expr) and source in kind else cast(b, value, dtype)


def cast(b: Builder, value: Value, dtype: str) -> Any:
    """What `al.i32(value)` and its kin give, and `int(value)` and `float(value)`."""
    source = default_type(value)
    if isinstance(dtype, Plain):
        return to_float(b, value) if dtype == "float32" else to_int(b, value)
    if isinstance(value, Choice):
        return b.select(value.condition, cast(b, value.if_true, dtype), cast(b, value.if_false, dtype))
    if dtype == "bfloat16":
        near = for_bfloat16(b, value)
        return near if isinstance(near, ir.Const) else b.let(bfloat16.rounded(b, near))
    if dtype not in ir.NARROW:
        return evaluate.constant(value, dtype) if isinstance(value, int | float) else as_type(b, value, dtype)
    low, high = DTYPES[dtype].ends
    word = cast(b, value, "int32")
    if source in ir.FLOATS:
        return apply(b, "min", apply(b, "max", word, low), high)
    spare = 32 - DTYPES[dtype].bits
    return apply(b, "shr", apply(b, "shl", word, spare), spare) if low else apply(b, "and", word, high)


def for_bfloat16(b: Builder, value: Value) -> ir.Expr:
    """An f32 that rounds to the bfloat16 that is nearest a number."""
    if isinstance(value, Choice):
        return cast(b, value, "bfloat16")
    if not isinstance(value, int | float) and not isinstance(value := settle(b, value), ir.Const):
        return bfloat16.through_float32(b, value)
    return evaluate.constant(value.value if isinstance(value, ir.Const) else value, "bfloat16")


def to_float(b: Builder, value: Value) -> Value:
    """Python's `float`."""
    if isinstance(value, int | float | ir.Const):
        return held(evaluate.to_float(value.value if isinstance(value, ir.Const) else value))
    source = value.expr.type if isinstance(value, Weak) else default_type(value)
    b.widths.float_of_i64 |= isinstance(value, ir.Expr) and source == "int64"
    return weak(b, as_type(b, value, "float64" if source == "float64" else b.widths.real))


def to_int(b: Builder, value: Value) -> Value:
    """Python's `int`."""
    if isinstance(value, int | float | ir.Const):
        number = value.value if isinstance(value, ir.Const) else value
        finite = isinstance(number, int) or math.isfinite(number)
        return held(int(number)) if finite else evaluate.constant(number, "int32")
    if isinstance(value, Choice):
        return at_run_time(b, _mapped(b, value, lambda number: int(number) if abs(number) < 2**1023 else 0, "int32"))
    if value.type == "int64" or (value.type == "int32" and isinstance(value, Weak)):
        return value
    if value.type in ("int32", "bool"):
        return weak(b, b.cast(value, "int32"))
    # It is as if a constant had been added: one that 32 bits cannot hold, if this is a 64-bit float.
    source = value.expr.type if isinstance(value, Weak) else value.type
    meeting = meet(b, "add", (2**32 if source == "float64" else 0,), "int32")
    if meeting.node and isinstance(value, Weak) and value.node and value.type == "uint32":
        meeting.node.sources.append(value.node)
    return meeting.result(b, as_type(b, value, meeting.dtype))


def truth(b: Builder, value: Value) -> ir.Expr:
    if isinstance(value, ir.Array) or (isinstance(value, Vector) and len(value) != 1):
        raise Refusal("an array is neither true nor false: test an item or its size, or write .any() or .all().")
    if isinstance(value, Tile):
        raise Refusal("a tile is neither true nor false: choose with al.where, and join tests with `&`, `|` and `~`.")
    if isinstance(value, Complex):
        return b.op("or", *(truth(b, part) for part in value))
    if isinstance(value, Vector):
        return truth(b, value[0])
    return cast(b, value, "bool") if isinstance(value, NUMBER) else ir.Const("bool", bool(value))


def shared_form(b: Builder, value: Value, snapshot: bool = False, hint: str = "t") -> Value:
    """A value that may be used many times; with `snapshot`, also after the variables in it have changed."""
    b.budget.spend()
    if isinstance(value, tuple) and getattr(value, "original", None) is None:
        return like([value], [shared_form(b, item, snapshot, hint) for item in value])
    if isinstance(value, Row) and snapshot:
        whole, leading = shared_form(b, (value.whole, value.leading), snapshot, hint)
        return Row.of(whole, leading, value.item)
    if isinstance(value, Tile) and snapshot:
        return b.copy_tile(value)
    if isinstance(value, Chosen) and snapshot:
        return Chosen.of(value.among, value.numbers, b.copy(value.which, hint))
    if isinstance(value, ir.Expr):
        return b.copy(value, hint) if snapshot else b.reusable(value, hint)
    if isinstance(value, Weak):
        return Weak(b.copy(value.expr, hint) if snapshot else b.reusable(value.expr, hint), value.type, value.node)
    return value


def folded(op: str, args: Sequence[Any]) -> Value:
    """An operation on Python's own constants."""
    result = constants.untyped(op, *args)
    if isinstance(result, bool):
        return ir.Const("bool", result)
    if any([isinstance(arg, Held) for arg in args]):
        return held(result)
    literal = op == "neg" and not isinstance(args[0], Computed)
    return Computed(result) if isinstance(result, int) and not literal else result


def apply(b: Builder, op: str, *args: Value) -> Any:
    """One of `ir.OPERATORS` on numbers of any types."""
    allowed = ir.OPERATORS[op][1]
    if op in ("shl", "shr"):
        args = (args[0], as_count(b, *args))
    dtype = common_type(args)
    if dtype not in allowed:
        if dtype in ir.FLOATS:
            raise Refusal(f"`{_SYMBOLS.get(op, op)}` needs integers, not {short(dtype)}: cast with al.i32(...).")
        dtype = "int32" if "int32" in allowed else "float32"
    if op in ("popcount", "clz"):  # These depend on a width, and `31 - clz(i)` must not depend on what `i` meets.
        value = args[0]
        narrow = isinstance(value, ir.Expr) or (isinstance(value, Weak) and not value.big and op == "clz")
        wide = isinstance(value, Weak) and (value.big or value.expr.type == "int64")
        return b.op(op, as_type(b, value, "int64" if wide and not narrow else dtype))
    if dtype != "bool":
        args = tuple([held(int(arg.value)) if type(arg) is ir.Const and arg.type == "bool" else arg for arg in args])
    unknown = [arg for arg in args if not isinstance(arg, int | float)]
    if not unknown:
        return folded(op, args)
    if op in ir.PREDICATES:
        if len(args) == 2 and (exact := _compared(b, op, args, dtype)):
            return exact
    elif dtype == "float32" and len(unknown) == 1 and op not in _ROUNDINGS and all(map(is_free, args)):
        # It is done on each constant of the choice, so that the result stays untyped.
        choice = unknown[0]
        return _mapped(b, choice, lambda x: constants.real(op, [x if arg is choice else arg for arg in args]), dtype)
    if len(args) == 2 and len(unknown) == 1 and (result := _with_a_constant(b, op, args, dtype)) is not None:
        return result
    meeting = meet(b, op, args, dtype)
    if meeting.node and op in ("mul", "and", "xor") and not any([isinstance(arg, ir.Expr) for arg in args]):
        # The multiplier or the mask of a hash, of which the low bits may be all that is needed.
        args = tuple([Computed(arg) if type(arg) is int and 2**31 <= arg < 2**32 else arg for arg in args])
    result = b.op(op, *[meeting.operand(b, arg, op in MODULAR) for arg in args])
    return meeting.result(b, result, _terms(op, args, meeting))


def _with_a_constant(b: Builder, op: str, args: Sequence[Value], dtype: str) -> Value:
    """An operation of a number and a constant, where another keeps more of it or needs fewer bits. Else None."""
    x, constant = args[::-1] if isinstance(args[0], int | float) else args
    if op in ("mul", "div") and dtype in ("float16", "float32") and b.widths.real == "float32":
        return _scaled(b, op, x, evaluate.to_float(constant), constant is args[0])
    if constant is args[0] or not isinstance(constant, int):
        return None
    if op == "shl" and isinstance(x, Weak) and 32 <= constant < 64:
        return apply(b, "mul", x, Computed(2**constant))
    if op == "mod" and dtype == "uint32" and constant == 2**32:  # How Python code wraps.
        return as_type(b, x, dtype)
    if dtype != "int32" or not isinstance(x, Weak):
        return None
    if op == "mod" and constant.bit_count() == 1 and (constant == 2**31 or (x.big and 0 < constant < 2**31)):
        return apply(b, "and", x, constant - 1)
    if op == "and" and isinstance(constant, Computed) and constant == 2**32 - 1 and x.node and x.node.grows:
        return apply(b, "and", x, int(constant))  # It says that `x` may pass 32 bits, and so is no -1.
    return None


def _scaled(b: Builder, op: str, x: Value, constant: float, is_first: bool) -> Value:
    """A product or quotient with a constant that no f32 holds, in steps that need no f64. Else None."""
    if not loses(op, constant, "float32"):
        return None
    grows = (abs(constant) > 1) == (is_first or op == "mul")
    if grows and not (isinstance(x, ir.Expr) and x.type in ir.FLOATS):
        return None  # It gives a Python float, which only an f64 holds.
    x, (fraction, exponent) = shared_form(b, x), math.frexp(abs(constant))
    part = math.ldexp(fraction, max(-100, min(exponent, 100)))
    result = apply(b, op, *((part, x) if is_first else (x, part)))
    for step in range(abs(exponent) - 100, 0, -126)[:2]:  # Two more cross the whole range of an f32.
        # The sign is already right. Copying it keeps a driver from putting the constant together again.
        result = apply(b, "mul", apply(b, "copysign", result, x), 2.0 ** (min(step, 126) * (1 if grows else -1)))
    return result if constant > 0 else apply(b, "neg", result)


def _terms(op: str, args: Sequence[Value], meeting: Meeting) -> tuple[Value, ...]:
    """`Weak.terms`. A longer sum has none, since in floats its terms might cancel."""
    if meeting.type not in ir.INTEGERS or not meeting.node or not all(map(_is_term, args)):
        return ()
    if op != "mul":
        return (op, *args) if op in ("add", "sub") and not meeting.node.sources else ()
    parts = [arg.terms[1:] if isinstance(arg, Weak) and arg.terms[:1] == (op,) else (arg,) for arg in args]
    return (op, *parts[0], *parts[1]) if sum(map(len, parts)) <= MAX_FACTORS else ()


def _is_term(value: Value) -> bool:
    """Whether a float can take this operand's place. A literal that does not fit is refused unless it is widened."""
    return not isinstance(value, UNTYPED) or isinstance(value, Computed) or fits(value, "int32")


def as_count(b: Builder, value: Value, count: Value) -> Value:
    """The count of a shift. Its type is not the result's, so a Python number that is shifted stays one."""
    if isinstance(count, int):
        return count if isinstance(value, UNTYPED) or 0 <= count < 64 else 64
    kinds = default_type(value), default_type(count)
    if isinstance(count, Choice) or not {"int32", "uint32"}.issuperset(kinds):
        return count
    dtype = kinds[is_free(value)]
    if isinstance(count, Weak) and (count.big or count.expr.type == "int64"):
        count = apply(b, "min", apply(b, "max", count, -1), 64)
    word = as_type(b, count, dtype)  # Either way round, a count out of range stays so.
    return word if isinstance(word, ir.Const) else Weak(word, dtype)


def _mapped(b: Builder, value: Value, change: Callable[[Any], Value], dtype: str) -> Value:
    """A choice of constants, with each of them changed."""
    b.budget.spend()
    if not isinstance(value, Choice):
        return change(value)
    if_true, if_false = (_mapped(b, arm, change, dtype) for arm in (value.if_true, value.if_false))
    return Choice(value.condition, if_true, if_false, dtype)


def _compared(b: Builder, op: str, args: Sequence[Value], dtype: str) -> ir.Expr | None:
    """An integer against a constant, where to put both in `dtype` would change the answer. Else None."""
    side = int(isinstance(args[1], UNTYPED) and not isinstance(args[0], int | float))
    constant, value = args[side], args[1 - side]
    if not isinstance(constant, UNTYPED) or (own := default_type(value)) not in ir.INTEGERS:
        return None

    def compare(number: Value) -> ir.Expr:
        return apply(b, op, *((value, number) if side else (number, value)))

    if dtype in ir.INTEGERS:
        may_widen = isinstance(value, Choice) or (isinstance(value, Weak) and (value.node or value.expr.type != own))
        if isinstance(constant, Choice) or fits(constant, "int64" if may_widen else dtype):
            return None
        value = 0  # Every value compares as 0 does.
        return compare(constant)
    if all([_is_safe(end) for end in ends(constant)]):
        return None
    if isinstance(constant, Choice):
        value = shared_form(b, value)
        return b.select(constant.condition, compare(constant.if_true), compare(constant.if_false))
    if op in ("eq", "ne"):
        return compare(int(constant)) if constant % 1 == 0 else ir.Const("bool", op == "ne")
    return compare(math.ceil(constant) if (op in ("lt", "ge")) == bool(side) else math.floor(constant))


def _is_safe(number: float) -> bool:
    """Whether each integer is on the same side of a number when both are rounded to f32."""
    if not abs(number) < 2**64:
        return True
    rounded = evaluate.constant(number, "float32").value
    return abs(number) < 2**24 and (rounded == number or rounded % 1 != 0)

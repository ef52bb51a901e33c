"""The rules of types: promotion, conversion, and Python's operators."""

from collections.abc import Sequence
from typing import Any

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir import evaluate
from . import constants
from .builder import FALSE, TRUE, Builder
from .source import Refusal
from .types import short, spelt
from .values import NUMBER, UNTYPED, Choice, Computed, Value, default_type, describe, same

# Wrapping an operand of these changes nothing that wrapping their result would not.
_MODULAR = ("add", "sub", "mul", "and", "or", "xor")
_SYMBOLS = {"and": "&", "or": "|", "xor": "^", "shl": "<<", "shr": ">>", "not": "~"}
_OF_A_WIDTH = {op for op, (_, types) in ir.OPERATORS.items() if types == ir.INTEGERS} - {"shl", "shr"}  # As `clz` is.
_ROUNDINGS = ("floor", "ceil", "trunc", "round")


def common_type(values: Sequence[Value]) -> str:
    """The type in which numbers meet."""
    types = {value.type for value in values if isinstance(value, ir.Expr)}
    defaults = {default_type(value) for value in values if not isinstance(value, ir.Expr)}
    if floats := types.intersection(ir.FLOATS):
        return max(floats, key=lambda dtype: DTYPES[dtype].bits)
    if "float32" in defaults:
        return "float32"
    if not (integers := types - {"bool"}):
        return "bool" if types and not defaults else "int32"
    widest, *others = sorted(integers, key=lambda dtype: (-DTYPES[dtype].bits, dtype))
    if others and DTYPES[others[0]].bits == DTYPES[widest].bits:
        a, b = short(widest), short(others[0])
        raise Refusal(f"{a} and {b} do not mix, as neither holds the other: cast one, with al.{a}(...) or al.{b}(...).")
    return widest


def as_type(b: Builder, value: Value, dtype: str, wraps: bool = True) -> ir.Expr:
    """A number in the type `dtype`. A literal has to fit it, and so does any constant unless it `wraps`."""
    if isinstance(value, Choice):
        return b.select(value.condition, *(as_type(b, arm, dtype, wraps) for arm in (value.if_true, value.if_false)))
    if isinstance(value, ir.Expr):
        return b.cast(value, ir.value_type(dtype))
    low, high = DTYPES[dtype].ends if DTYPES[dtype].kind in ("signed", "unsigned") else (value, value)
    if isinstance(value, int) and not low <= value <= high and not (wraps and isinstance(value, Computed)):
        raise Refusal(
            f"{describe(value)} does not fit {short(dtype)}: give it a type that holds it, as in "
            f"al.{'u32' if 0 <= value < 2**32 else 'i64'}(...){f', or wrap it with {spelt(dtype)}(...)' * wraps}."
        )
    return evaluate.constant(evaluate.wrap(value, dtype) if dtype in ir.NARROW else value, ir.value_type(dtype))


def settle(b: Builder, value: Value) -> ir.Expr:
    """A number in the type that it has when alone."""
    return as_type(b, value, default_type(value), wraps=False)


def is_whole(value: Value) -> bool:
    """Whether this is a float here, but would be an integer in Python."""
    return isinstance(value, ir.Op) and value.op in _ROUNDINGS


def convert(b: Builder, value: Value, dtype: str, what: str) -> ir.Expr:
    """A number as it is stored, passed or returned, where `what` has the type `dtype`."""
    source = default_type(value)
    loses = source in ir.FLOATS and dtype not in ir.FLOATS and not is_whole(value)
    if loses or (dtype == "bool" and source != "bool" and not (isinstance(value, int) and value in (0, 1))):
        raise Refusal(f"{what} is {short(dtype)}, and this is {short(source)}: cast it, with {spelt(dtype)}(...).")
    return as_type(b, value, dtype)


def cast(b: Builder, value: Value, dtype: str) -> ir.Expr:
    """What `al.i32(value)` and its kin give."""
    source = default_type(value)
    if isinstance(value, Choice):
        return b.select(value.condition, cast(b, value.if_true, dtype), cast(b, value.if_false, dtype))
    if dtype not in ir.NARROW:
        return b.cast(value, dtype) if isinstance(value, ir.Expr) else evaluate.constant(value, dtype)
    low, high = DTYPES[dtype].ends
    word = cast(b, value, "int32")
    if source in ir.FLOATS:
        return apply(b, "min", apply(b, "max", word, low), high)
    spare = 32 - DTYPES[dtype].bits
    return apply(b, "shr", apply(b, "shl", word, spare), spare) if low else apply(b, "and", word, high)


def truth(b: Builder, value: Value) -> ir.Expr:
    if isinstance(value, ir.Array):
        raise Refusal("an array is neither true nor false: test an item, or its size.")
    return cast(b, value, "bool") if isinstance(value, NUMBER) else ir.Const("bool", bool(value))


def shared_form(b: Builder, value: Value, snapshot: bool = False, hint: str = "t") -> Value:
    """A value that may be used many times; with `snapshot`, also after the variables in it have changed."""
    b.budget.spend()
    if type(value) is tuple:
        return tuple(shared_form(b, item, snapshot, hint) for item in value)
    if isinstance(value, ir.Expr):
        return b.copy(value, hint) if snapshot else b.reusable(value, hint)
    return value


def apply(b: Builder, op: str, *args: Value) -> Any:
    """One of `ir.OPERATORS` on numbers of any types."""
    allowed = ir.OPERATORS[op][1]
    if op in ("shl", "shr") and {getattr(arg, "type", None) for arg in args} == {"int32", "uint32"}:
        args = (args[0], b.cast(args[1], args[0].type))  # Either way round, a count out of range stays so.
    if op in ("shl", "shr") and isinstance(args[1], int) and not isinstance(args[0], UNTYPED):
        args = (args[0], args[1] if 0 <= args[1] < 64 else 64)
    dtype = common_type(args)
    if dtype not in allowed:
        if dtype in ir.FLOATS:
            raise Refusal(f"`{_SYMBOLS.get(op, op)}` needs integers, not {short(dtype)}: cast with al.i32(...).")
        dtype = "int32" if "int32" in allowed else "float32"
    if all(isinstance(arg, int | float) for arg in args) and op not in _OF_A_WIDTH:
        result = constants.untyped(op, *args)
        if isinstance(result, bool):
            return ir.Const("bool", result)
        literal = op == "neg" and type(args[0]) is int
        return Computed(result) if isinstance(result, int) and not literal else result
    if dtype == "float32" and op not in (*ir.PREDICATES, *_ROUNDINGS):
        unknown = [arg for arg in args if not isinstance(arg, int | float)]
        if len(unknown) == 1 and isinstance(unknown[0], Choice):
            return _each_way(b, op, args)
    if op == "mod" and dtype == "uint32" and isinstance(args[1], int) and args[1] == 2**32:  # How Python code wraps.
        return args[0]
    if op in ir.PREDICATES and dtype in ir.INTEGERS:
        low, high = DTYPES[dtype].ends
        if any(isinstance(arg, int) and not low <= arg <= high for arg in args):  # Every value compares as 0 does.
            return apply(b, op, *(arg if isinstance(arg, int) else 0 for arg in args))
    return b.op(op, *(as_type(b, arg, dtype, op in _MODULAR) for arg in args))


def _each_way(b: Builder, op: str, args: Sequence[Value]) -> Value:
    """A float operation on constants and a choice of them. It is done on each, so that the result stays untyped."""
    b.budget.spend()
    for k, arg in enumerate(args):
        if isinstance(arg, Choice):
            arms = [_each_way(b, op, (*args[:k], arm, *args[k + 1 :])) for arm in (arg.if_true, arg.if_false)]
            return Choice(arg.condition, arms[0], arms[1], "float32")
    return constants.real(op, args)


def power(b: Builder, base: Value, exponent: Value) -> Value:
    dtype = common_type((base, exponent))
    dtype = "int32" if dtype == "bool" else dtype
    if isinstance(base, int | float) and isinstance(exponent, int | float):
        result = constants.untyped("pow", base, exponent)
        return Computed(result) if isinstance(result, int) else result
    known = exponent.value if isinstance(exponent, ir.Const) else exponent
    if dtype in ir.FLOATS and known not in (0, 1, 2, 3, 4):
        base = as_type(b, base, dtype)
        if known in (0.5, -1):
            return b.op("sqrt", base) if known == 0.5 else apply(b, "div", 1, base)
        return apply(b, "pow", base, exponent)
    if not isinstance(known, int | float):
        return _integer_power(b, as_type(b, base, dtype), as_type(b, exponent, dtype))
    if known < 0:
        raise Refusal("an integer has no negative power: make the base a float, with al.f32(...).")
    if (wide := DTYPES[dtype].compute) and wide != dtype and known > 2:  # It is one operation, and so is rounded once.
        return as_type(b, power(b, as_type(b, as_type(b, base, dtype), wide), int(known)), dtype)
    base, result = b.reusable(as_type(b, base, dtype)), None
    for bit in f"{int(known):b}" if known else "":
        if result is not None:
            result = b.reusable(result)
            result = b.op("mul", result, result)
        if bit == "1":
            result = base if result is None else b.op("mul", result, base)
    return result or evaluate.constant(1, dtype)


def _integer_power(b: Builder, base: ir.Expr, exponent: ir.Expr) -> ir.Expr:
    dtype, exponent = base.type, b.reusable(exponent)
    b.require(apply(b, "ge", exponent, 0), "assert", "an integer has no negative power. Make the base a float.")
    if base == ir.Const(dtype, 2):
        return apply(b, "shl", 1, exponent)
    result, factor, left = (b.variable(dtype, hint) for hint in ("power", "factor", "exponent"))
    for target, value in ((result, b.cast(apply(b, "ge", exponent, 0), dtype)), (factor, base), (left, exponent)):
        b.emit(ir.Assign(target, value))
    odd = truth(b, apply(b, "and", left, 1))
    turn = (
        ir.If(apply(b, "le", left, 0), (ir.Break(),)),
        ir.Assign(result, b.select(odd, b.op("mul", result, factor), result)),
        ir.Assign(factor, b.op("mul", factor, factor)),
        ir.Assign(left, apply(b, "shr", left, 1)),
    )
    b.emit(ir.Loop(turn, b.loop_site()))
    return result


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
    if _alike((if_true, if_false)):
        condition = b.reusable(condition)
        return tuple(select(b, condition, *pair) for pair in zip(if_true, if_false, strict=True))
    dtype = common_type((if_true, if_false))
    if isinstance(if_true, UNTYPED) and isinstance(if_false, UNTYPED):
        return Choice(b.copy(condition), if_true, if_false, dtype)
    return b.select(condition, *(as_type(b, arm, dtype, wraps=False) for arm in (if_true, if_false)))


def join(b: Builder, values: Sequence[Value], bodies: Sequence[list[Any]], hint: str = "t") -> Value:
    """The value of whichever of `bodies` ran. Each gets an assignment at its end."""
    b.budget.spend(len(values))
    if all(same(value, values[0]) for value in values):
        return values[0]
    if _alike(values):
        return tuple(join(b, column, bodies, hint) for column in zip(*values, strict=True))
    dtype = common_type(values)
    if dtype == "float32" and all(isinstance(value, UNTYPED) for value in values):  # A variable would round them.
        return _numbered(b, join(b, range(len(values)), bodies, hint), values, 0)
    target = b.variable(dtype, hint)
    for value, body in zip(values, bodies, strict=True):
        with b.nested(body):
            b.emit(ir.Assign(target, as_type(b, value, target.type, wraps=False)))
    return target


def _numbered(b: Builder, number: ir.Expr, values: Sequence[Value], first: int) -> Value:
    """`values[number - first]`, of untyped floats."""
    if len(values) == 1:
        return values[0]
    half = len(values) // 2
    low, high = _numbered(b, number, values[:half], first), _numbered(b, number, values[half:], first + half)
    return Choice(apply(b, "lt", number, first + half), low, high, "float32")

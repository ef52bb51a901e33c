"""`**`, which for a small constant exponent is a few products, and for integers may be a loop."""

from dataclasses import replace

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir import evaluate
from .arithmetic import MAX_FACTORS, apply, as_count, folded, shared_form, to_float, to_int, truth
from .builder import Builder
from .promotion import as_type, common_type, meet
from .source import Refusal
from .values import Choice, Value, Weak, default_type


def power(b: Builder, base: Value, exponent: Value) -> Value:
    dtype = common_type((base, exponent))
    dtype = "int32" if dtype == "bool" else dtype
    if isinstance(base, int | float) and isinstance(exponent, int | float):
        return folded("pow", (base, exponent))
    known = exponent.value if isinstance(exponent, ir.Const) else exponent
    if dtype == "int32" and isinstance(known, int) and known < 0 and not isinstance(base, ir.Expr):
        base, dtype = to_float(b, base), "float32"  # As Python has it, where NumPy refuses.
    if dtype in ir.FLOATS:
        meeting = meet(b, "pow", (base, exponent), dtype)
        return meeting.result(b, _float_power(b, meeting.operand(b, base), exponent, known))
    if not isinstance(known, int | float):
        if not isinstance(base, ir.Expr) and isinstance(exponent, ir.Expr):
            exponent = as_count(b, base, exponent)
        meeting = meet(b, "pow", (base, exponent), dtype)
        return meeting.result(b, _integer_power(b, meeting.operand(b, base), meeting.operand(b, exponent)))
    if known < 0:
        raise Refusal("an integer has no negative power: make the base a float, with float(...).")
    if dtype == "int32" and (isinstance(base, Choice) or default_type(base) == "bool"):
        base = to_int(b, base)
    elif not isinstance(base, Weak) or base.type != dtype:
        base = as_type(b, base, dtype)
    base = shared_form(b, base)
    result = _product(b, base, int(known), dtype)
    is_product = isinstance(result, Weak) and 2 <= known <= MAX_FACTORS
    return replace(result, terms=("mul", *[base] * int(known))) if is_product else result


def _float_power(b: Builder, base: ir.Expr, exponent: Value, known: Value) -> ir.Expr:
    dtype = base.type
    if known in (0.5, -1):
        return b.op("sqrt", base) if known == 0.5 else apply(b, "div", 1, base)
    if known not in (0, 1, 2, 3, 4):
        return b.op("pow", base, as_type(b, exponent, dtype))
    if known > 2:  # It is one operation, and so is rounded once.
        base = b.cast(base, str(DTYPES[dtype].compute))
    return b.cast(_product(b, base, int(known), base.type), dtype)


def _product(b: Builder, base: Value, count: int, dtype: str) -> Value:
    base, result = shared_form(b, base), None
    for bit in f"{count:b}" if count else "":
        if result is not None:
            result = shared_form(b, result)
            result = apply(b, "mul", result, result)
        if bit == "1":
            result = base if result is None else apply(b, "mul", result, base)
    if result is None:
        return evaluate.constant(1, dtype) if isinstance(base, ir.Expr) else to_int(b, 1)
    return result


def _integer_power(b: Builder, base: ir.Expr, exponent: ir.Expr) -> ir.Expr:
    dtype, exponent = base.type, b.reusable(exponent)
    b.require(apply(b, "ge", exponent, 0), "assert", "an integer has no negative power. Make the base a float.")
    if base == ir.Const(dtype, 2):
        return b.op("shl", evaluate.constant(1, dtype), exponent)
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

"""`round(x, ndigits)`. Python rounds the exact value of `x`, where NumPy rounds its product with a power of ten."""

import math

import numpy as np

from ...devices.dtypes import DTYPES, same_width
from .. import ir
from ..ir import evaluate
from .arithmetic import apply, shared_form
from .builder import Builder
from .choices import select
from .promotion import meet
from .values import Held, Value, constant_int, default_type, held

_MAX_DIGITS = 400  # More change nothing.


def to_digits(b: Builder, x: Value, ndigits: Value, exact: bool) -> Value:
    digits = max(-_MAX_DIGITS, min(constant_int(ndigits, "the count of digits"), _MAX_DIGITS))
    dtype = default_type(x)
    if isinstance(x, int | float):
        with np.errstate(all="ignore"):
            number = _python_round(x, digits) if exact or isinstance(x, int) else float(np.round(float(x), digits))
        return held(number) if isinstance(x, Held) else number
    if dtype not in ir.FLOATS:
        return apply(b, "add", x, 0) if digits >= 0 else _to_multiple(b, shared_form(b, x), 10 ** min(-digits, 20))
    meeting = meet(b, "round", (x,), dtype)
    value = b.reusable(b.cast(meeting.operand(b, x), str(DTYPES[meeting.dtype].compute)))
    return meeting.result(b, b.cast(_float_to_digits(b, value, digits, exact), meeting.dtype))


def _python_round(number: float, digits: int) -> float:
    try:
        return round(number.real, digits)
    except OverflowError:
        return math.copysign(math.inf, number)


def _to_multiple(b: Builder, x: Value, unit: float) -> Value:
    """The nearest multiple of `unit`, or of two the even one."""
    if isinstance(unit, int) and unit > DTYPES["int64"].most:
        return apply(b, "mul", x, 0)
    rest = shared_form(b, apply(b, "mod", x, unit))
    below = shared_form(b, apply(b, "sub", x, rest))
    half = unit // 2 if isinstance(unit, int) else unit / 2
    count = apply(b, "floordiv", below, unit) if isinstance(unit, int) else b.op("round", apply(b, "div", below, unit))
    count = shared_form(b, count)
    odd = apply(b, "ne", apply(b, "mod", count, 2), 0)
    up = b.op("or", apply(b, "gt", rest, half), b.op("and", apply(b, "eq", rest, half), odd))
    return apply(b, "mul", apply(b, "add", count, up), unit)


def _float_to_digits(b: Builder, x: ir.Expr, digits: int, exact: bool) -> ir.Expr:
    info = np.finfo(x.type)
    scale = evaluate.to_float(10 ** abs(digits))
    if scale > float(info.max):
        return x if digits > 0 else b.select(b.op("isinf", x), x, apply(b, "mul", x, 0))
    size = b.reusable(b.op("abs", x))
    scaled = b.reusable(apply(b, "mul" if digits >= 0 else "div", size, scale))
    whole = b.op("round", scaled)
    if digits < 0:
        result = _to_multiple(b, size, scale) if exact else apply(b, "mul", whole, scale)
    else:
        if exact and digits > 0 and 5**digits < 2 ** (info.nmant + 1):  # The product may only round to a half.
            below = b.reusable(b.op("floor", scaled))
            half = b.reusable(apply(b, "add", below, 0.5))
            error = b.reusable(_excess(b, size, digits, half))
            misled = b.op("and", b.op("eq", scaled, half), apply(b, "ne", error, 0))
            misled = b.op("and", misled, b.op("ne", half, below))
            whole = b.select(misled, apply(b, "add", below, apply(b, "gt", error, 0)), whole)
        result = apply(b, "div", whole, scale)
    return select(b, apply(b, "lt", scaled, 2.0 ** (info.nmant + 1)), b.op("copysign", result, x), x)


def _excess(b: Builder, x: ir.Expr, digits: int, product: ir.Expr) -> ir.Expr:
    """An integer with the sign of `x * 10**digits - product`. The two are so near that their low bits decide it."""
    fraction = np.finfo(x.type).nmant
    words = [b.reusable(b.bitcast(each, same_width(x.type, "signed"))) for each in (x, product)]
    exponents = [apply(b, "shr", word, fraction) for word in words]
    ours, theirs = (apply(b, "or", apply(b, "and", word, 2**fraction - 1), 2**fraction) for word in words)
    shift = apply(b, "sub", b.op("sub", exponents[1], exponents[0]), digits)
    return b.op("sub", apply(b, "mul", ours, 5**digits), b.op("shl", theirs, shift))

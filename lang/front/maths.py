"""The mathematical functions of `al`."""

import functools
import math
from collections.abc import Callable

from ...devices.dtypes import DTYPES
from .. import ir
from .arithmetic import apply, folded, shared_form
from .builder import TRUE, Builder
from .digits import to_digits
from .intrinsics import Intrinsic, call
from .powers import power
from .promotion import as_type, common_type, meet
from .source import Refusal
from .values import Held, Value, default_type, held, items


def _unary(op: str, doc: str) -> Intrinsic:
    return Intrinsic(lambda b, /, x: apply(b, op, x), op, doc)


def _rounding(op: str, doc: str) -> Intrinsic:
    def lower(b: Builder, /, x: Value) -> Value:
        if default_type(x) not in ir.FLOATS:
            return apply(b, "add", x, 0)
        result = apply(b, op, x)
        if not isinstance(result, float) or not math.isfinite(result):
            return result
        return held(int(result)) if isinstance(result, Held) else int(result)

    return Intrinsic(lower, op, f"{doc}, in the type of `x`.")


def _extreme(op: str, doc: str) -> Intrinsic:
    def lower(b: Builder, /, *values: Value) -> Value:
        values = items(values[0]) if len(values) == 1 else values
        if not values:
            raise Refusal(f"{op} needs something to compare: write {op}(a, b).")
        return functools.reduce(functools.partial(apply, b, op), values)

    return Intrinsic(lower, op, f"The {doc} of several numbers, or of a tuple. It is NaN if any of them is.")


def where(b: Builder, condition: ir.Expr, if_true: Value, if_false: Value) -> ir.Expr:
    dtype = common_type((if_true, if_false))
    return b.select(condition, as_type(b, if_true, dtype), as_type(b, if_false, dtype))


def derived(formula: Callable[..., Value]) -> Intrinsic:
    """A function that is no operator of the IR, but a formula of them."""

    @functools.wraps(formula)
    def lower(b: Builder, /, *args: Value) -> Value:
        if len(args) != formula.__code__.co_argcount - 1:
            raise Refusal(f"write {formula.__name__}({', '.join('xy'[: formula.__code__.co_argcount - 1])}).")
        dtype = common_type(args)
        known = [arg.value if isinstance(arg, ir.Const) and dtype == "float64" else arg for arg in args]
        if all(isinstance(arg, int | float) for arg in known):
            result = folded(formula.__name__, known)
            return as_type(b, result, dtype) if dtype == "float64" else result
        meeting = meet(b, "div", args, dtype if dtype in ir.FLOATS else "float32")
        args = tuple(b.reusable(meeting.operand(b, arg)) for arg in args)
        wide = shared_form(b, tuple(b.cast(arg, str(DTYPES[meeting.dtype].compute)) for arg in args))
        return meeting.result(b, b.cast(formula(b, *wide), meeting.dtype))

    return Intrinsic(lower)


abs = _unary("abs", "The magnitude of `x`.")
sqrt = _unary("sqrt", "The square root.")
rsqrt = _unary("rsqrt", "`1 / sqrt(x)`.")
exp = _unary("exp", "`e ** x`.")
exp2 = _unary("exp2", "`2 ** x`.")
log2 = _unary("log2", "The logarithm to base 2.")
sin = _unary("sin", "The sine of `x` radians.")
cos = _unary("cos", "The cosine of `x` radians.")
tan = _unary("tan", "The tangent of `x` radians.")
tanh = _unary("tanh", "The hyperbolic tangent.")
atan = _unary("atan", "The arc tangent, in radians.")
erf = _unary("erf", "The error function.")
isnan = _unary("isnan", "Whether `x` is NaN.")
isinf = _unary("isinf", "Whether `x` is infinite.")
popcount = _unary("popcount", "The count of bits that are set.")
clz = _unary("clz", "The count of zero bits before the highest one that is set.")
floor = _rounding("floor", "The whole number at or below `x`")
ceil = _rounding("ceil", "The whole number at or above `x`")
trunc = _rounding("trunc", "`x` without its fraction")
_nearest = _rounding("round", "The nearest whole number")
min = _extreme("min", "least")
max = _extreme("max", "greatest")
atan2 = Intrinsic(lambda b, /, y, x: apply(b, "atan2", y, x), "atan2", "The angle of the point (x, y), in radians.")
copysign = Intrinsic(lambda b, /, x, y: apply(b, "copysign", x, y), "copysign", "`x` with the sign of `y`.")
fma = Intrinsic(lambda b, /, x, y, z: apply(b, "fma", x, y, z), "fma", "`x * y + z`, rounded once or twice.")
pow = Intrinsic(lambda b, /, x, y: power(b, x, y), "pow", "`x ** y`.")


@Intrinsic
def round(b: Builder, /, x: Value, ndigits: Value = None) -> Value:
    """The nearest whole number, or the nearest with `ndigits` decimals, in the type of `x`. A half goes to even."""
    return call(b, _nearest, [x], {}) if ndigits is None else to_digits(b, x, ndigits, exact=True)


@Intrinsic
def log(b: Builder, /, x: Value, base: Value = None) -> Value:
    """The logarithm, natural unless a base is given."""
    return apply(b, "log", x) if base is None else apply(b, "div", apply(b, "log2", x), apply(b, "log2", base))


@Intrinsic
def isfinite(b: Builder, /, x: Value) -> Value:
    """Whether `x` is neither NaN nor infinite."""
    if default_type(x) not in ir.FLOATS:
        return TRUE
    x = shared_form(b, x)
    return b.op("not", b.op("or", apply(b, "isnan", x), apply(b, "isinf", x)))


@Intrinsic
def clamp(b: Builder, /, x: Value, low: Value, high: Value) -> Value:
    """`min(max(x, low), high)`."""
    return apply(b, "min", apply(b, "max", x, low), high)


@derived
def log10(b: Builder, /, x: Value) -> Value:
    """The logarithm to base 10."""
    return apply(b, "mul", b.op("log2", x), math.log10(2))


@derived
def log1p(b: Builder, /, x: Value) -> Value:
    """`log(1 + x)`, accurate also where `x` is small."""
    rounded = b.reusable(apply(b, "add", x, 1))
    kept = b.reusable(apply(b, "sub", rounded, 1))
    repair = where(b, apply(b, "lt", x, 1e20), b.op("div", x, kept), 1)  # For what the sum lost of x.
    return where(b, apply(b, "eq", kept, 0), x, b.op("mul", b.op("log", rounded), repair))


@derived
def expm1(b: Builder, /, x: Value) -> Value:
    """`exp(x) - 1`, accurate also where `x` is small."""
    return b.op("mul", b.op("tanh", apply(b, "mul", x, 0.5)), apply(b, "add", b.op("exp", x), 1))


def _leg(b: Builder, x: Value) -> Value:
    return b.op("sqrt", b.op("mul", apply(b, "sub", 1, x), apply(b, "add", 1, x)))


@derived
def asin(b: Builder, /, x: Value) -> Value:
    """The arc sine, in radians."""
    return b.op("atan2", x, _leg(b, x))


@derived
def acos(b: Builder, /, x: Value) -> Value:
    """The arc cosine, in radians."""
    return b.op("atan2", _leg(b, x), x)


def _cosh(b: Builder, x: Value) -> Value:
    # From exp(x / 2), since exp(x) overflows a little before cosh(x) does.
    root = b.reusable(b.op("exp", apply(b, "mul", b.op("abs", x), 0.5)))
    half = b.reusable(b.op("mul", b.reusable(apply(b, "mul", root, 0.5)), root))
    return b.op("add", half, apply(b, "div", 0.25, half))


@derived
def cosh(b: Builder, /, x: Value) -> Value:
    """The hyperbolic cosine."""
    return _cosh(b, x)


@derived
def sinh(b: Builder, /, x: Value) -> Value:
    """The hyperbolic sine."""
    return b.op("mul", b.op("tanh", x), _cosh(b, x))


@derived
def hypot(b: Builder, /, x: Value, y: Value) -> Value:
    """`sqrt(x * x + y * y)`, with no overflow on the way."""
    x, y = shared_form(b, (b.op("abs", x), b.op("abs", y)))
    large = b.reusable(b.op("max", x, y))
    ratio = b.reusable(where(b, apply(b, "eq", large, 0), 0, b.op("div", b.op("min", x, y), large)))
    length = b.op("mul", large, b.op("sqrt", apply(b, "fma", ratio, ratio, 1)))
    return where(b, b.op("or", b.op("isinf", x), b.op("isinf", y)), math.inf, length)

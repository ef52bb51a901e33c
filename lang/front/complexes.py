"""Complex numbers: their operators, and formulas for their functions."""

import functools
from collections.abc import Callable

from .. import ir
from .arithmetic import apply, shared_form
from .builder import Builder
from .choices import select
from .powers import power
from .source import Refusal
from .values import NUMBER, Complex, Value, default_type, describe

_MOST_PRODUCTS = 64  # A constant power up to this is multiplied out.


def as_complex(b: Builder, value: Value) -> Complex:
    if not isinstance(value, Complex | NUMBER):
        raise Refusal(f"a complex or a real number is needed here, not {describe(value)}.")
    parts = value if isinstance(value, Complex) else (value, 0.0)
    return shared_form(b, Complex(x if default_type(x) in ir.FLOATS else apply(b, "mul", x, 1.0) for x in parts))


def operate(b: Builder, name: str, *args: Value) -> Value:
    """An operator, of which one operand or more is complex. A real one is not made complex where that costs work."""
    do, (x, y) = functools.partial(apply, b), (args[0], args[-1])
    if name in ("pos", "neg"):
        return x if name == "pos" else Complex(do(name, part) for part in x)
    if name == "pow":
        return _power(b, as_complex(b, x), y)
    if name in ("add", "mul") and not isinstance(x, Complex):
        x, y = y, x
    if name in ("add", "sub", "mul", "div") and not isinstance(y, Complex):
        y = shared_form(b, y)
        return Complex((do(name, x[0], y), do(name, x[1], y) if name in ("mul", "div") else x[1]))
    if name in ("add", "sub"):
        return Complex(map(do, [name] * 2, x if isinstance(x, Complex) else (x, 0.0), y))
    (p, q), (r, s) = as_complex(b, x), as_complex(b, y)
    if name == "mul":
        return Complex((do("sub", do(name, p, r), do(name, q, s)), do("add", do(name, p, s), do(name, q, r))))
    if name == "div":
        return _quotient(b, p, q, r, s)
    if name in ("eq", "ne"):
        return b.op("and" if name == "eq" else "or", do(name, p, r), do(name, q, s))
    raise Refusal("complex numbers have only `+`, `-`, `*`, `/`, `**` and `==`: take their .real, or their abs().")


def _quotient(b: Builder, p: Value, q: Value, r: Value, s: Value) -> Complex:
    """(p + qi) / (r + si). The divisor is scaled first, so that its square neither overflows nor vanishes."""
    do = functools.partial(apply, b)
    scale = shared_form(b, do("max", do("abs", r), do("abs", s)))
    c, d = shared_form(b, (do("div", r, scale), do("div", s, scale)))
    norm = shared_form(b, do("add", do("mul", r, c), do("mul", s, d)))
    return Complex(do("div", part, norm) for part in operate(b, "mul", Complex((p, q)), Complex((c, do("neg", d)))))


def _power(b: Builder, z: Complex, exponent: Value) -> Value:
    known = exponent.value if isinstance(exponent, ir.Const) else exponent
    if not isinstance(known, int | float) or known % 1 or abs(known) > _MOST_PRODUCTS:
        exponent = shared_form(b, exponent)
        at_zero = Complex((select(b, operate(b, "eq", exponent, 0.0), 1.0, 0.0), 0.0))
        return select(b, operate(b, "eq", z, 0.0), at_zero, exp(b, operate(b, "mul", log(b, z), exponent)))
    if known == 0:
        return Complex((power(b, z[0], 0), 0.0))
    result = z
    for bit in f"{abs(int(known)):b}"[1:]:
        result = operate(b, "mul", *[shared_form(b, result)] * 2)
        result = operate(b, "mul", result, z) if bit == "1" else result
    return result if known > 0 else operate(b, "div", 1.0, result)


def conjugate(b: Builder, /, z: Value) -> Value:
    return Complex((z[0], apply(b, "neg", z[1]))) if isinstance(z, Complex) else z


def magnitude(b: Builder, /, z: Value) -> Value:
    do = functools.partial(apply, b)
    x, y = shared_form(b, tuple(do("abs", part) for part in as_complex(b, z)))
    large = shared_form(b, do("max", x, y))
    ratio = shared_form(b, select(b, do("eq", x, y), 1.0, do("div", do("min", x, y), large)))
    return do("mul", large, do("sqrt", do("fma", ratio, ratio, 1.0)))


def phase(b: Builder, /, z: Value) -> Value:
    return apply(b, "atan2", *as_complex(b, z)[::-1])


def rect(b: Builder, /, r: Value, phi: Value) -> Value:
    r, phi = shared_form(b, (r, phi))
    return Complex(apply(b, "mul", r, apply(b, name, phi)) for name in ("cos", "sin"))


def exp(b: Builder, /, z: Value) -> Value:
    x, y = as_complex(b, z)
    return rect(b, apply(b, "exp", x), y)


def log(b: Builder, /, z: Value) -> Value:
    z = as_complex(b, z)
    return Complex((apply(b, "log", magnitude(b, z)), phase(b, z)))


def sqrt(b: Builder, /, z: Value) -> Value:
    """The larger part comes from a sum, and the other from it, so that nothing cancels."""
    do, z = functools.partial(apply, b), as_complex(b, z)
    (x, y), size = z, magnitude(b, z)
    large = shared_form(b, do("sqrt", do("add", do("mul", size, 0.5), do("mul", do("abs", x), 0.5))))
    small = shared_form(b, select(b, do("eq", large, 0), 0.0, do("div", do("abs", y), do("mul", large, 2))))
    real, imaginary = select(b, do("ge", x, 0), (large, small), (small, large))
    return Complex((real, do("copysign", imaginary, y)))


def _wave(name: str) -> Callable[..., Value]:
    def lower(b: Builder, /, z: Value) -> Value:
        do, (x, y) = functools.partial(apply, b), as_complex(b, z)
        grown = shared_form(b, do("exp", do("abs", y)))
        cosh = shared_form(b, do("mul", do("add", grown, do("div", 1.0, grown)), 0.5))
        sinh, slope = do("mul", cosh, do("tanh", y)), do("cos", x) if name == "sin" else do("neg", do("sin", x))
        return Complex((do("mul", do(name, x), cosh), do("mul", slope, sinh)))

    return lower


# By the names of their twins for real numbers.
FUNCTIONS = {"abs": magnitude, "exp": exp, "log": log, "sqrt": sqrt, "sin": _wave("sin"), "cos": _wave("cos")}
FUNCTIONS["pow"] = lambda b, /, x, y: operate(b, "pow", x, y)

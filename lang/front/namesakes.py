"""The functions of `math`, NumPy and the built-ins that a kernel may call: those of `al`, and formulas of them."""

import builtins
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import ir
from . import maths, reports
from .arithmetic import apply, folded, shared_form, to_float, truth
from .builder import Builder
from .choices import select
from .digits import to_digits
from .intrinsics import BUILTINS, Intrinsic, call
from .maths import derived, where
from .powers import power
from .promotion import as_type, common_type, meet
from .source import Refusal
from .values import Value, default_type, describe, items

_LARGE = 1e9  # Its square does not feel 1.


def _log_of_twice(b: Builder, x: Value) -> Value:
    return apply(b, "add", b.op("log", x), math.log(2))


def _log1p(b: Builder, x: Value) -> Value:
    return call(b, maths.log1p, [x], {})


@derived
def asinh(b: Builder, /, x: Value) -> Value:
    size = b.reusable(b.op("abs", x))
    root = b.op("sqrt", apply(b, "fma", size, size, 1))
    small = _log1p(b, apply(b, "fma", size, b.op("div", size, apply(b, "add", root, 1)), size))
    return b.op("copysign", where(b, apply(b, "gt", size, _LARGE), _log_of_twice(b, size), small), x)


@derived
def acosh(b: Builder, /, x: Value) -> Value:
    rest = b.reusable(apply(b, "sub", x, 1))
    small = _log1p(b, b.op("fma", b.op("sqrt", rest), b.op("sqrt", apply(b, "add", x, 1)), rest))
    return where(b, apply(b, "gt", x, _LARGE), _log_of_twice(b, x), small)


@derived
def atanh(b: Builder, /, x: Value) -> Value:
    size = b.reusable(b.op("abs", x))
    ratio = b.op("div", apply(b, "mul", size, 2), apply(b, "sub", 1, size))
    return b.op("copysign", apply(b, "mul", _log1p(b, ratio), 0.5), x)


@derived
def cbrt(b: Builder, /, x: Value) -> Value:
    root = b.reusable(b.op("copysign", apply(b, "pow", b.op("abs", x), 1 / 3), x))
    step = apply(b, "div", b.op("sub", b.op("div", x, b.op("mul", root, root)), root), 3)  # One of Newton's.
    return where(b, b.op("or", apply(b, "eq", x, 0), b.op("isinf", x)), x, b.op("add", root, step))


def _as_float(b: Builder, x: Value) -> Value:
    return x if default_type(x) in ir.FLOATS else apply(b, "mul", x, 1.0)


def _fmod(b: Builder, /, x: Value, y: Value) -> Value:
    x, y = shared_form(b, (x, y))
    if common_type((x, y)) in ir.FLOATS:
        x, y = _as_float(b, x), _as_float(b, y)
        return apply(b, "copysign", apply(b, "mod", apply(b, "abs", x), apply(b, "abs", y)), x)
    rest = shared_form(b, apply(b, "mod", x, y))
    crossed = b.op("and", apply(b, "ne", rest, 0), b.op("xor", apply(b, "lt", x, 0), apply(b, "lt", y, 0)))
    return select(b, crossed, apply(b, "sub", rest, y), rest)


def _remainder(b: Builder, /, x: Value, y: Value) -> Value:
    x = shared_form(b, _as_float(b, x))
    size, unit = shared_form(b, (apply(b, "abs", x), apply(b, "abs", _as_float(b, y))))
    over = shared_form(b, apply(b, "mod", size, unit))
    under = shared_form(b, apply(b, "sub", unit, over))
    odd = apply(b, "ne", apply(b, "mod", apply(b, "mul", apply(b, "sub", size, over), 0.5), unit), 0)
    up = b.op("or", apply(b, "gt", over, under), b.op("and", apply(b, "eq", over, under), odd))
    return apply(b, "mul", select(b, up, apply(b, "neg", under), over), apply(b, "copysign", 1.0, x))


def _modf(b: Builder, /, x: Value) -> Value:
    x = shared_form(b, _as_float(b, x))
    whole = shared_form(b, apply(b, "trunc", x))
    return apply(b, "copysign", select(b, apply(b, "isinf", x), 0.0, apply(b, "sub", x, whole)), x), whole


def _sign(b: Builder, /, x: Value) -> Value:
    x = shared_form(b, x)
    if default_type(x) not in ir.FLOATS:
        return apply(b, "min", x if default_type(x) == "uint32" else apply(b, "max", x, -1), 1)
    return select(b, apply(b, "gt", x, 0), 1.0, select(b, apply(b, "lt", x, 0), -1.0, apply(b, "abs", x)))


def _skipping_nan(op: str) -> Callable[..., Value]:
    def lower(b: Builder, /, x: Value, y: Value) -> Value:
        x, y = shared_form(b, (x, y))
        return select(b, apply(b, "ne", x, x), y, select(b, apply(b, "ne", y, y), x, apply(b, op, x, y)))

    return lower


def _isclose(b: Builder, /, x: Value, y: Value, *, rel_tol: Value = 1e-9, abs_tol: Value = 0.0) -> Value:
    x, y = shared_form(b, (_as_float(b, x), _as_float(b, y)))
    size = shared_form(b, apply(b, "max", apply(b, "abs", x), apply(b, "abs", y)))
    allowed = apply(b, "max", apply(b, "mul", size, rel_tol), abs_tol)
    near = apply(b, "le", apply(b, "abs", apply(b, "sub", x, y)), allowed)
    return b.op("or", apply(b, "eq", x, y), b.op("and", near, b.op("not", apply(b, "isinf", size))))


def _prod(b: Builder, /, values: Value, *, start: Value = 1) -> Value:
    return functools.reduce(functools.partial(apply, b, "mul"), items(values), start)


def _hypot(b: Builder, /, x: Value, y: Value, *more: Value) -> Value:
    return functools.reduce(lambda *pair: call(b, maths.hypot, list(pair), {}), (x, y, *more))


def _dist(b: Builder, /, p: Value, q: Value) -> Value:
    if len(items(p)) != len(items(q)):
        raise Refusal("these points differ in their counts of coordinates.")
    return _hypot(b, 0.0, 0.0, *(apply(b, "sub", *pair) for pair in zip(items(p), items(q), strict=True)))


def _by_a_loop(name: str, loop: Callable[..., ir.Expr]) -> Callable[..., Value]:
    """A function of integers, whose `loop` may change the variables that it is given."""

    def lower(b: Builder, *args: Value) -> Value:
        if (dtype := common_type(args)) not in ir.INTEGERS:
            raise Refusal(f"{name} takes integers, not {' and '.join(map(describe, args))}: cast with int(...).")
        if all(isinstance(arg, int) for arg in args):
            return folded(name, args)
        meeting = meet(b, name, args, dtype)
        return meeting.result(b, loop(b, *(b.let(meeting.operand(b, arg, wraps=False), name) for arg in args)))

    return lower


def _euclid(b: Builder, x: ir.Var, y: ir.Var) -> ir.Expr:
    with b.nested() as turn:
        b.emit(ir.If(apply(b, "eq", y, 0), (ir.Break(),)))
        rest = b.let(b.op("mod", x, y))
        b.emit(ir.Assign(x, y), ir.Assign(y, rest))
    b.emit(ir.Loop(tuple(turn), b.loop_site()))
    return b.op("abs", x)


def _root_by_bits(b: Builder, x: ir.Var) -> ir.Expr:
    b.require(apply(b, "ge", x, 0), "assert", "a negative number has no isqrt.")
    root = b.let(as_type(b, 0, x.type), "root")
    bit = b.let(as_type(b, 2 ** (62 if x.type == "int64" else 30), x.type), "bit")
    with b.nested() as turn:
        b.emit(ir.If(apply(b, "eq", bit, 0), (ir.Break(),)))
        step = b.let(b.op("add", root, bit))
        b.emit(ir.Assign(root, apply(b, "shr", root, 1)))
        take = (ir.Assign(x, b.op("sub", x, step)), ir.Assign(root, b.op("add", root, bit)))
        b.emit(ir.If(b.op("ge", x, step), take))
        b.emit(ir.Assign(bit, apply(b, "shr", bit, 2)))
    b.emit(ir.Loop(tuple(turn), b.loop_site()))
    return root


def _gcd(b: Builder, /, x: Value, y: Value, *more: Value) -> Value:
    return functools.reduce(functools.partial(_by_a_loop("gcd", _euclid), b), (x, y, *more))


def _lcm(b: Builder, /, x: Value, y: Value) -> Value:
    x, y = shared_form(b, (x, y))
    return apply(b, "abs", apply(b, "mul", apply(b, "floordiv", x, _gcd(b, x, y)), y))


def _rounding(function: Intrinsic) -> Callable[..., Value]:
    """Python's own give an int, which a size or a shift may need, also for a constant such as `np.sqrt(2)`."""

    @functools.wraps(function._lower)
    def lower(b: Builder, /, x: Value, *args: Value, **kwargs: Value) -> Value:
        plain = isinstance(x, ir.Const) and x.type == "float64" and not args and not kwargs
        return function._lower(b, x.value if plain else x, *args, **kwargs)

    return lower


_FORMULAS: dict[tuple[Any, ...], Callable[..., Value]] = {
    **{(key,): _rounding(getattr(maths, key.__name__)) for key in (math.floor, math.ceil, math.trunc, round)},
    (math.pow,): lambda b, /, x, y: power(b, x if default_type(y) in ir.FLOATS else _as_float(b, x), y),
    (math.fabs, np.fabs): lambda b, /, x: apply(b, "abs", _as_float(b, x)),
    (math.radians, np.radians, np.deg2rad): lambda b, /, x: apply(b, "mul", x, math.pi / 180),
    (math.degrees, np.degrees, np.rad2deg): lambda b, /, x: apply(b, "mul", x, 180 / math.pi),
    (math.fmod,): lambda b, /, x, y: _as_float(b, _fmod(b, x, y)),
    (np.fmod,): _fmod,
    (math.remainder,): _remainder,
    (math.modf, np.modf): _modf,
    (math.isclose,): _isclose,
    (math.prod,): _prod,
    (math.hypot,): _hypot,
    (math.dist,): _dist,
    (math.gcd, np.gcd): _gcd,
    (math.lcm, np.lcm): _lcm,
    (math.isqrt,): lambda b, /, n: _by_a_loop("isqrt", _root_by_bits)(b, n),
    (np.round, np.around): lambda b, /, a, decimals=None: (
        call(b, maths.round, [a], {}) if decimals is None else to_digits(b, a, decimals, exact=False)
    ),
    (np.sign,): _sign,
    (np.square,): lambda b, /, x: power(b, x, 2),
    (np.mod,): lambda b, /, x, y: apply(b, "mod", x, y),
    (np.floor_divide,): lambda b, /, x, y: apply(b, "floordiv", x, y),
    (np.fmin,): _skipping_nan("min"),
    (np.fmax,): _skipping_nan("max"),
    (np.where,): lambda b, /, condition, x, y: select(b, truth(b, condition), x, y),
}


def _of_python_floats(function: Intrinsic) -> Intrinsic:
    """`math` takes its arguments as Python's floats, which matters only where those are f64."""

    @functools.wraps(function._lower)
    def lower(b: Builder, /, *args: Value, **kwargs: Value) -> Value:
        if b.widths.real == "float64":
            narrow = ("float16", "float32")
            args = tuple(to_float(b, x) if isinstance(x, ir.Expr) and x.type in narrow else x for x in args)
        return function._lower(b, *args, **kwargs)

    return Intrinsic(lower, function.__name__)


def _functions() -> dict[Any, Intrinsic]:
    ours = {name: value for name, value in vars(maths).items() if isinstance(value, Intrinsic)}
    ours |= {each.__name__: each for each in (asinh, acosh, atanh, cbrt)}
    table = {getattr(m, name): ours[name] for m in (builtins, math, np) for name in ours if name in vars(m)}
    table |= {np.minimum: maths.min, np.maximum: maths.max, np.clip: maths.clamp, np.rint: maths.round}
    table |= {key: Intrinsic(lower, key.__name__) for keys, lower in _FORMULAS.items() for key in keys}
    table |= {key: _of_python_floats(each) for key, each in table.items() if getattr(key, "__self__", None) is math}
    return BUILTINS | reports.BUILTINS | table


FUNCTIONS = _functions()
# Those that take an array item by item.
ITEM_BY_ITEM = {key for key in FUNCTIONS if isinstance(key, np.ufunc)} | {np.clip, np.round, np.around, np.where}
ITEM_BY_ITEM |= {abs, min, max, pow, round}

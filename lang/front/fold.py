"""Operations on constants, with the results that a device would give."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import ir
from .source import Refusal

_MAX_BITS = 1024  # Of an untyped integer; past it lies no float either.

RANGES = {name: (int(np.iinfo(name).min), int(np.iinfo(name).max)) for name in ir.INTEGERS + ir.NARROW}

_EXACT: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("neg", "abs", "add", "sub", "mul", "xor")},
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.invert,
    "floordiv": lambda a, b: a // b if b else 0,
    "mod": lambda a, b: a % b if b else 0,
    "min": min,
    "max": max,
}
_NUMPY_NAMES = {
    **{"min": "minimum", "max": "maximum", "div": "divide", "floordiv": "floor_divide", "round": "rint"},
    **{"mod": "mod", "pow": "power", "atan": "arctan", "atan2": "arctan2", "asin": "arcsin", "acos": "arccos"},
}
# NumPy's last bit for these depends on the CPU, and the same kernel must give the same bytes.
_FROM_MATH = ("exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "pow")
_FROM_MATH += ("asin", "acos", "atan", "atan2", "hypot", "log1p", "expm1")


def wrap(value: int, dtype: str) -> int:
    low, high = RANGES[dtype]
    return (int(value) - low) % (high - low + 1) + low


def constant(value: bool | int | float, dtype: str) -> ir.Const:
    """`value` as `ir.Cast` would convert it."""
    if dtype == "bool":
        return ir.Const(dtype, value != 0)
    if dtype in ir.FLOATS:
        with np.errstate(all="ignore"):
            exact = np.int64(value) if isinstance(value, int) and abs(value) < 2**63 else np.float64(_float(value))
            return ir.Const(dtype, math.nan if value != value else float(exact.astype(dtype)))
    if isinstance(value, float):
        low, high = RANGES[dtype]
        value = 0 if value != value else int(min(max(value, low), high))
    return ir.Const(dtype, wrap(value, dtype))


def bitcast(value: ir.Const, dtype: str) -> ir.Const | None:
    """None where a NaN is involved, as a constant does not keep its bits."""
    result = np.array(value.value, value.type).view(dtype).item()
    return ir.Const(dtype, result) if result == result else None


def typed(op: str, args: tuple[Any, ...]) -> ir.Const:
    """One of `ir.OPERATORS` on constants."""
    dtype, numbers = args[0].type, [arg.value for arg in args]
    if dtype in ir.FLOATS:
        result = real(op, numbers, dtype)
    elif dtype == "bool":
        result = not numbers[0] if op == "not" else _EXACT[op](*numbers)
    else:
        result = _integer(op, numbers, np.dtype(dtype).itemsize * 8)
    return constant(result, "bool" if op in ir.PREDICATES else dtype)


def untyped(op: str, *numbers: Any) -> bool | int | float:
    """The same on Python's numbers, at full precision."""
    if not all(isinstance(number, int) for number in numbers):
        return real(op, numbers, "float64")
    if op in ("shl", "shr", "pow"):
        a, b = numbers
        if op == "pow" and b < 0:
            return real(op, numbers, "float64")
        if op == "shr" or b < 0:
            return a >> b if b >= 0 else -(a < 0 and op == "shr")
        bits = (b if a else 0) if op == "shl" else (abs(a).bit_length() - 1) * b
        result = 2**_MAX_BITS if bits > _MAX_BITS else a << b if op == "shl" else a**b
    elif op in _EXACT:
        result = _EXACT[op](*numbers)
    else:
        return real(op, numbers, "float64")
    return bounded(result)


def bounded(number: int) -> int:
    if number.bit_length() > _MAX_BITS:
        raise Refusal(f"this constant has over {_MAX_BITS} bits, which no type holds: use a smaller one.")
    return number


def _float(number: float) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _integer(op: str, numbers: list[int], width: int) -> int:
    a = numbers[0]
    if op in ("shl", "shr"):
        count = numbers[1] if 0 <= numbers[1] < width else width
        return a << count if op == "shl" else a >> count
    if op in ("popcount", "clz"):
        return (a % 2**width).bit_count() if op == "popcount" else width - (a % 2**width).bit_length()
    if op == "dot4":
        return numbers[2] + sum(wrap(a >> k, "int8") * wrap(numbers[1] >> k, "int8") for k in (0, 8, 16, 24))
    return _EXACT[op](*numbers)


def real(op: str, numbers: Any, dtype: str) -> Any:
    numbers = [_float(number) for number in numbers]
    if op in _FROM_MATH:
        try:
            return getattr(math, op)(*numbers)
        except (ValueError, OverflowError):
            pass  # NumPy gives IEEE's NaN or infinity.
    with np.errstate(all="ignore"):
        args = [np.dtype("float32" if dtype == "float16" else dtype).type(number) for number in numbers]
        if op in ("fma", "rsqrt"):
            a, *rest = map(np.float64, numbers)
            return float(a * rest[0] + rest[1] if rest else 1 / np.sqrt(a))
        function = getattr(np, _NUMPY_NAMES[op]) if op in _NUMPY_NAMES else _EXACT.get(op) or getattr(np, op)
        return function(*args).item()

"""Operations on Python's own numbers, which have no type yet and so keep their full precision."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from ..ir import evaluate
from .source import Refusal

_MAX_BITS = 1024  # Of an integer; past it lies no float either.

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
    "gcd": math.gcd,
    "isqrt": lambda a: math.isqrt(a) if a >= 0 else _refuse("a negative number has no isqrt."),
}
_NOT_IN_THE_IR = ("log10", "log1p", "expm1", "asin", "acos", "sinh", "cosh", "hypot", "asinh", "acosh", "atanh", "cbrt")


def untyped(op: str, *numbers: Any) -> bool | int | float:
    if not all(isinstance(number, int) for number in numbers):
        return real(op, numbers)
    if op in ("shl", "shr", "pow"):
        a, b = numbers
        if op == "pow" and b < 0:
            return real(op, numbers)
        if op == "shr" or b < 0:
            return a >> b if b >= 0 else -(a < 0 and op == "shr")
        bits = (b if a else 0) if op == "shl" else (abs(a).bit_length() - 1) * b
        result = 2**_MAX_BITS if bits > _MAX_BITS else a << b if op == "shl" else a**b
    elif op in _EXACT:
        result = _EXACT[op](*numbers)
    else:
        return real(op, numbers)
    return bounded(result)


def real(op: str, numbers: Sequence[Any]) -> Any:
    floats = [evaluate.to_float(number) for number in numbers]
    if op not in _NOT_IN_THE_IR:
        return evaluate.apply(op, "float64", floats).item()
    with np.errstate(all="ignore"):
        return evaluate.from_math(op)(*floats).item()


def _refuse(message: str) -> NoReturn:
    raise Refusal(message)


def bounded(number: int) -> int:
    if number.bit_length() > _MAX_BITS:
        raise Refusal(f"this constant has over {_MAX_BITS} bits, which no type holds: use a smaller one.")
    return number

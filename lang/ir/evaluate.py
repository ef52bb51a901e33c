"""The IR's operators and casts on the host, with the results that a device would give."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from ...devices.dtypes import DTYPES, same_width
from .nodes import Const
from .operators import PREDICATES


def _unsigned(a: Any) -> Any:
    return a.view(same_width(a.dtype.name, "unsigned"))


def _clz(a: Any) -> Any:
    smeared, bits = _unsigned(a), 8 * a.itemsize
    for count in (1, 2, 4, 8, 16, 32):
        smeared = smeared | (smeared >> count)
    return bits - np.bitwise_count(smeared)


def _dot4(a: Any, b: Any, total: Any) -> Any:
    return total + sum((a << count >> 24) * (b << count >> 24) for count in (0, 8, 16, 24))


def from_math(name: str, numpy_name: str = "") -> Callable[..., Any]:
    """A function in float64, by `math`: NumPy's last bit depends on the CPU, and a kernel's bytes must not."""

    def one(*numbers: float) -> float:
        try:
            return getattr(math, name)(*numbers)
        except (ValueError, OverflowError):  # NumPy gives IEEE's NaN or infinity.
            return getattr(np, numpy_name or name)(*numbers)

    return np.vectorize(one, otypes=[np.float64])


# NumPy's integers wrap, round down, give 0 for a division by 0 and shift every bit out, all as the IR's do.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "neg": np.negative, "abs": np.abs},
    **{"floordiv": np.floor_divide, "mod": np.mod, "min": np.minimum, "max": np.maximum, "copysign": np.copysign},
    **{"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal, "gt": np.greater},
    **{"ge": np.greater_equal, "isnan": np.isnan, "isinf": np.isinf},
    **{"not": np.invert, "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor},
    **{"shl": np.left_shift, "shr": np.right_shift, "clz": _clz, "dot4": _dot4},
    **{"sqrt": np.sqrt, "floor": np.floor, "ceil": np.ceil, "trunc": np.trunc, "round": np.rint},
    "popcount": lambda a: np.bitwise_count(_unsigned(a)),
    "mulhi": lambda a, b: a.astype(np.uint64) * b >> np.uint64(32),
    "fma": lambda a, b, c: a.astype(np.float64) * b + c,
    "rsqrt": lambda a: 1 / np.sqrt(a.astype(np.float64)),
    **{name: from_math(name) for name in ("exp", "exp2", "log", "log2", "sin", "cos", "tan", "tanh", "erf")},
    **{"pow": from_math("pow", "power"), "atan": from_math("atan"), "atan2": from_math("atan2")},
}


def apply(op: str, type: str, args: Sequence[Any]) -> Any:
    """One of `OPERATORS` on values of `type`, which are numbers, or arrays that have one for each thread."""
    with np.errstate(all="ignore"):
        result = _FUNCTIONS[op](*(np.asarray(arg, DTYPES[type].compute) for arg in args))
        return np.asarray(result).astype("bool" if op in PREDICATES else type, copy=False)


def fold(op: str, args: Sequence[Const]) -> Const:
    result = apply(op, args[0].type, [arg.value for arg in args]).item()
    return Const("bool" if op in PREDICATES else args[0].type, result if result == result else math.nan)


def wrap(value: int, dtype: str) -> int:
    least = int(DTYPES[dtype].least)
    return (int(value) - least) % 2 ** DTYPES[dtype].bits + least


def to_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def constant(value: Any, dtype: str) -> Const:
    """Any number, as `Cast` would convert it."""
    row = DTYPES[dtype]
    if row.kind == "bool":
        return Const(dtype, value != 0)
    if dtype == "bfloat16":  # It is held as a float32. Python's `round` takes halves to even.
        if value == 0 or not abs(value) < 2**128:
            return constant(value, "float32")
        step = Fraction(2) ** max(math.frexp(value)[1] - 8, -133)
        return constant(math.copysign(round(Fraction(value) / step) * step, value), "float32")
    if row.is_float:
        with np.errstate(all="ignore"):
            exact = np.int64(value) if isinstance(value, int) and abs(value) < 2**63 else np.float64(to_float(value))
            return Const(dtype, math.nan if value != value else float(exact.astype(dtype)))
    if isinstance(value, float):
        value = 0 if value != value else int(min(max(value, row.least), row.most))
    return Const(dtype, int(value) if row.least <= value <= row.most else wrap(value, dtype))


def bitcast(value: Const, dtype: str) -> Const | None:
    """None where a NaN is involved, as a constant does not keep its bits."""
    result = np.array(value.value, value.type).view(dtype).item()
    return Const(dtype, result) if result == result else None

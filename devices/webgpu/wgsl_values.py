"""The operators and functions of WGSL's constant expressions.

An abstract number is Python's and a concrete one is NumPy's, whose rules for mixing the two are WGSL's. A vector is a
tuple, an array or a matrix is a list, and a struct is a dict.
"""

import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]{1,32}|[0-9]{1,32})(l?[iu])?")
_FLOAT = re.compile(r"(\.?[0-9][0-9.]*(?:[eE][+-]?[0-9]+)?|0[xX][0-9a-fA-F.]+?(?:[pP][+-]?[0-9]+|$))(l?f|h)?")
_SUFFIXES = {"i": "int32", "u": "uint32", "li": "int64", "lu": "uint64"}
_SUFFIXES |= {"h": "float16", "f": "float32", "lf": "float64"}


def literal(token: str) -> Any:
    """Its value, or None if it is no literal."""
    if token in ("true", "false"):
        return np.bool(token == "true")
    if found := _INTEGER.fullmatch(token):
        number = int(found[1], 0)
    elif found := _FLOAT.fullmatch(token):
        number = float.fromhex(found[1]) if token[:2] in ("0x", "0X") else float(found[1])
    else:
        return None
    return convert(number, _SUFFIXES[found[2]]) if found[2] else number


def convert(number: Any, dtype: str) -> Any:
    if _is_float(number) and np.dtype(dtype).kind in "iu":
        number = int(np.clip(np.nan_to_num(float(number)), np.iinfo(dtype).min, np.iinfo(dtype).max))
    return number.astype(dtype) if isinstance(number, np.generic) else np.dtype(dtype).type(number)


def concrete_dtype(number: Any) -> str:
    return {int: "int32", float: "float32"}.get(type(number)) or np.dtype(type(number)).name


def each(function: Callable[..., Any], arguments: list[Any]) -> Any:
    """Apply to numbers, or to each component of vectors."""
    length = max((len(a) for a in arguments if isinstance(a, tuple)), default=0)
    if length:
        return tuple(each(function, [a[i] if isinstance(a, tuple) else a for a in arguments]) for i in range(length))
    if not all(isinstance(a, int | float | np.generic) for a in arguments):
        raise TypeError("only scalars and vectors are understood")
    value = function(*arguments)
    if not any(isinstance(a, np.number) for a in arguments) and isinstance(value, np.number):
        value = value.item()  # It stays abstract.
    if isinstance(value, int) and value.bit_length() > 64:
        raise OverflowError("it overflows")
    return np.bool(value) if isinstance(value, bool) else value


def call(name: str, arguments: list[Any]) -> Any:
    if name in _OF_VECTORS:
        return _OF_VECTORS[name](*(a if isinstance(a, tuple) else (a,) for a in arguments))
    return each(_OF_NUMBERS[name], arguments)


def _is_float(number: Any) -> bool:
    return isinstance(number, float | np.floating)


def _divide(a: Any, b: Any) -> Any:
    like = a + b
    if _is_float(like):
        return a / b
    if b == 0 and isinstance(like, np.generic):  # An override is given a stand-in while its type is worked out.
        return like
    return type(like)(abs(int(a)) // abs(int(b)) * (1 if (a < 0) == (b < 0) else -1))


def _bits(function: Callable[[str], int]) -> Callable[[Any], Any]:
    """A function of an integer, from one of its 32 binary digits."""
    return lambda n: convert(np.int64(function(f"{int(n) % 2**32:032b}")), concrete_dtype(n))


def _first_leading_bit(n: Any) -> Any:
    return _bits(lambda digits: len(digits.lstrip("0")) - 1)(~n if n < 0 else n)


def _dot(a: tuple[Any, ...], b: tuple[Any, ...]) -> Any:
    return sum(each(operator.mul, [a, b]))


UNARY: dict[str, Callable[[Any], Any]] = {"-": operator.neg, "~": operator.inv, "!": operator.not_}
# Operator -> how tightly it binds, and what it does.
BINARY: dict[str, tuple[int, Callable[[Any, Any], Any]]] = {
    "||": (1, operator.or_),
    "&&": (1, operator.and_),
    "|": (2, operator.or_),
    "^": (2, operator.xor),
    "&": (2, operator.and_),
    "==": (3, operator.eq),
    "!=": (3, operator.ne),
    "<": (3, operator.lt),
    "<=": (3, operator.le),
    ">": (3, operator.gt),
    ">=": (3, operator.ge),
    "<<": (4, lambda a, b: a << min(int(b), 64)),
    ">>": (4, lambda a, b: a >> min(int(b), 64)),
    "+": (5, operator.add),
    "-": (5, operator.sub),
    "*": (6, operator.mul),
    "/": (6, _divide),
    "%": (6, lambda a, b: np.fmod(a, b) if _is_float(a + b) else a - _divide(a, b) * b),
}

_AS_IN_NUMPY = "sqrt exp exp2 log log2 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh degrees radians"
_OF_NUMBERS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _AS_IN_NUMPY.split()},
    **{name: lambda x, name=name: getattr(np, name)(x * 1.0) for name in ("ceil", "floor", "round", "trunc")},
    "abs": abs,
    "sign": np.sign,
    "min": np.minimum,
    "max": np.maximum,
    "atan2": np.atan2,
    "pow": lambda x, y: np.pow(x * 1.0, y),
    "clamp": lambda x, low, high: np.minimum(np.maximum(x, low), high),
    "select": lambda no, yes, condition: type(no + yes)(yes if condition else no),
    "saturate": lambda x: np.minimum(np.maximum(x, 0.0), 1.0),
    "step": lambda edge, x: type(edge + x + 0.0)(edge <= x),
    "fma": lambda a, b, c: a * b + c + 0.0,
    "fract": lambda x: x % 1.0,
    "inverseSqrt": lambda x: 1 / np.sqrt(x),
    "countOneBits": _bits(lambda digits: digits.count("1")),
    "countLeadingZeros": _bits(lambda digits: 32 - len(digits.lstrip("0"))),
    "countTrailingZeros": _bits(lambda digits: 32 - len(digits.rstrip("0"))),
    "firstLeadingBit": _first_leading_bit,
    "firstTrailingBit": _bits(lambda digits: digits[::-1].find("1")),
    "reverseBits": _bits(lambda digits: int(digits[::-1], 2)),
}
_OF_VECTORS: dict[str, Callable[..., Any]] = {
    "all": np.all,
    "any": np.any,
    "dot": _dot,
    "length": lambda v: each(np.sqrt, [_dot(v, v)]),
    "distance": lambda a, b: call("length", [each(operator.sub, [a, b])]),
}
FUNCTIONS = _OF_NUMBERS.keys() | _OF_VECTORS.keys()

"""What generated code calls where Python's own arithmetic is not a device's. Every value is a bool, int or float."""

import math
import struct
from collections.abc import Callable
from ctypes import c_float
from math import copysign, inf, isfinite, isinf, isnan, nan

from ..ir.evaluate import constant

__all__ = ["c_float", "copysign", "inf", "isinf", "isnan", "nan"]  # And all that is defined here.

_Decode = Callable[[int], float]
_Encode = Callable[[float], int]


def _codec(code: str, word: str) -> tuple[_Decode, _Encode]:
    floats, words = struct.Struct(f"<{code}"), struct.Struct(f"<{word}")
    return lambda bits: floats.unpack(words.pack(bits))[0], lambda value: words.unpack(floats.pack(value))[0]


float64_of, bits_of_float64 = _codec("d", "Q")


def _narrow_codec(code: str, word: str, point: int) -> tuple[_Decode, _Encode]:
    """Python's conversions change the bits of a NaN, which a copy on a device keeps."""
    floats, words = struct.Struct(f"<{code}"), struct.Struct(f"<{word}")
    top, fraction = 8 * words.size - 1, 2**point - 1

    def decode(bits: int) -> float:
        (value,) = floats.unpack(words.pack(bits))
        return (
            value if value == value else float64_of(bits >> top << 63 | 0x7FF << 52 | (bits & fraction) << 52 - point)
        )

    def encode(value: float) -> int:
        if value == value:
            return words.unpack(floats.pack(value))[0]
        bits = bits_of_float64(value)
        return bits >> 63 << top | 2**top - 1 - fraction | (bits >> 52 - point & fraction or 2 ** (point - 1))

    return decode, encode


float32_of, bits_of_float32 = _narrow_codec("f", "I", 23)
float16_of, bits_of_float16 = _narrow_codec("e", "H", 10)


def bfloat16_of(bits: int) -> float:
    return float32_of(bits << 16)


def bits_of_bfloat16(value: float) -> int:
    bits = bits_of_float32(value)
    return (bits | 0x400000 if value != value else bits + 0x7FFF + (bits >> 16 & 1)) >> 16


def to_float16(value: float) -> float:
    return copysign(inf, value) if abs(value) >= 65520 else float16_of(bits_of_float16(value))


def to_float32(value: int) -> float:
    """By way of a float64, a long integer would be rounded twice."""
    return constant(value, "float32").value


def to_integer(value: float, least: int, most: int) -> int:
    return 0 if value != value else int(min(max(value, least), most))


def dot4(a: int, b: int, total: int) -> int:
    return total + sum(((a >> k & 255 ^ 128) - 128) * ((b >> k & 255 ^ 128) - 128) for k in (0, 8, 16, 24))


def quotient(a: int, b: int) -> int:
    return b and a // b


def remainder(a: int, b: int) -> int:
    return b and a % b


def shl(a: int, count: int) -> int:
    return a << count if 0 <= count < 64 else 0


def shr(a: int, count: int) -> int:
    return a >> (count if 0 <= count < 64 else 64)


def divide(a: float, b: float) -> float:
    return a / b if b else a * copysign(inf, b)


def sqrt(a: float) -> float:
    return nan if a < 0 else math.sqrt(a)


def whole(rounding: Callable[[float], int], a: float) -> float:
    return copysign(rounding(a), a) if isfinite(a) else a


def minimum(a: float, b: float) -> float:
    return a if a < b or a != a else b


def maximum(a: float, b: float) -> float:
    return a if a > b or a != a else b


def fma_to_odd(a: float, b: float, c: float) -> float:
    """Of float32s, whose product is exact. The sum is one that can be rounded again, as the exact one would be."""
    product = a * b
    total = product + c
    spread = total * (2**28 + 1)
    if spread - (spread - total) != total:  # It has over 25 bits, and so is not half way between two float32s.
        return total
    part = total - product
    lost = (product - (total - part)) + (c - part)
    if lost and isfinite(total) and total / math.ulp(total) % 2 == 0:
        return math.nextafter(total, copysign(inf, lost))
    return total


def fma(a: float, b: float, c: float) -> float:
    if not (a and b and isfinite(a) and isfinite(b)):
        return a * b + c
    if not isfinite(c):
        return c
    (p, q), (r, s), (t, u) = a.as_integer_ratio(), b.as_integer_ratio(), c.as_integer_ratio()
    exact = p * r * u + t * q * s
    try:
        return exact / (q * s * u)
    except OverflowError:
        return inf if exact > 0 else -inf


# Exchanges. Each takes the values of a group's threads, and gives their answers.


def reduce(combine: Callable[[float, float], float], values: list[float]) -> list[float]:
    """As a tree, which loses no more digits than a device's."""
    rest = values
    while len(rest) > 1:
        rest = [*map(combine, rest[::2], rest[1::2]), *rest[len(rest) & ~1 :]]
    return rest * len(values)


def scan(add: Callable[[float, float], float], values: list[float]) -> list[float]:
    step = 1
    while step < len(values):
        values, step = [*values[:step], *map(add, values, values[step:])], 2 * step
    return values


def shuffle(pairs: list[tuple[float, int]]) -> list[float]:
    return [pairs[source % len(pairs)][0] for _, source in pairs]


def ballot(votes: list[bool]) -> list[int]:
    return [sum(vote << k for k, vote in enumerate(votes))] * len(votes)

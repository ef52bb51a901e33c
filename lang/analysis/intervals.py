"""Interval arithmetic on the IR's integers, with their low zero bits and their bounds in terms of parameters."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...devices.dtypes import DTYPES
from .. import ir

LIMITS = {type: DTYPES[type].ends for type in ir.INTEGERS}
_MAX_BOUNDS = 8  # Keeps the work for each operation constant.


class Interval(NamedTuple):
    """An integer is from `low` to `high`, and a multiple of `2**zeros`. Of other values nothing is recorded."""

    low: int
    high: int
    zeros: int = 0
    under: Mapping[str, int] = {}  # It is at most each named parameter plus that number.


def exactly(value: int) -> Interval:
    return Interval(value, value, (value & -value).bit_length() - 1 if value else 64)


def anything(type: str) -> Interval:
    return Interval(*LIMITS.get(type, (0, 1)))


def fits(interval: Interval, type: str) -> bool:
    return LIMITS[type][0] <= interval.low and interval.high <= LIMITS[type][1]


def either(a: Interval, b: Interval) -> Interval:
    under = {name: max(k, b.under[name]) for name, k in a.under.items() if name in b.under}
    return Interval(min(a.low, b.low), max(a.high, b.high), min(a.zeros, b.zeros), under)


def tightest(*parts: tuple[Interval, int]) -> dict[str, int]:
    """The bounds of a value that is at most each interval's value plus its number."""
    under: dict[str, int] = {}
    for interval, more in parts:
        for name, k in interval.under.items():
            if name in under or len(under) < _MAX_BOUNDS:
                under[name] = min(k + more, under.get(name, k + more))
    return under


def unwrapped(op: str, type: str, args: Sequence[Interval]) -> Interval | None:
    """The result of an integer operator, as it would be if the type had no ends."""
    a, b = args[0], args[-1]
    zeros = min(a.zeros, b.zeros)
    if op in ("shl", "shr"):
        if not 0 <= b.low <= b.high < DTYPES[type].bits:
            return None
        op, b = "mul" if op == "shl" else "floordiv", Interval(1 << b.low, 1 << b.high, b.low)
    match op:
        case "add":
            return Interval(a.low + b.low, a.high + b.high, zeros, tightest((a, b.high), (b, a.high)))
        case "sub":
            return Interval(a.low - b.high, a.high - b.low, zeros, tightest((a, -b.low)))
        case "neg":
            return Interval(-a.high, -a.low, zeros)
        case "abs":
            return Interval(0, max(-a.low, a.high), zeros)
        case "mul":
            corners = [x * y for x in a[:2] for y in b[:2]]
            return Interval(min(corners), max(corners), min(64, a.zeros + b.zeros))
        case "floordiv" if b.low > 0 or (b.low == 0 and a.low >= 0):
            corners = [x // y if y else 0 for x in a[:2] for y in (b.low, b.high, max(b.low, 1))]
            return Interval(min(corners), max(corners), 0, a.under if a.low >= 0 else {})
        case "mod" if b.low >= 0:
            return Interval(0, max(b.high - 1, 0), zeros, tightest((b, -1)) if b.low > 0 else {})
        case "min":
            return Interval(min(a.low, b.low), min(a.high, b.high), zeros, tightest((a, 0), (b, 0)))
        case "max":
            return either(a, b)._replace(low=max(a.low, b.low))
        case "and" if a.low >= 0 or b.low >= 0:
            return Interval(0, min(x.high for x in args if x.low >= 0), max(a.zeros, b.zeros))
        case "and":
            return Interval(*LIMITS[type], max(a.zeros, b.zeros))
        case "or" | "xor" if a.low >= 0 and b.low >= 0:
            return Interval(0, (1 << max(a.high, b.high).bit_length()) - 1, zeros)
        case "mulhi":
            return Interval(a.low * b.low >> 32, a.high * b.high >> 32)
        case "popcount" | "clz":
            return Interval(0, DTYPES[type].bits)
    return None


def counter(start: Interval, stop: Interval, step: Interval) -> Interval:
    """The values that `range(start, stop, step)` gives."""
    zeros, under = min(start.zeros, step.zeros), {}
    if step.low >= 0:
        low, high, under = start.low, stop.high - 1, {name: k - 1 for name, k in stop.under.items()}
    elif step.high <= 0:
        low, high, under = min(stop.low + 1, start.high), start.high, start.under
    else:
        low, high = min(start.low, stop.low), max(start.high, stop.high)
    return Interval(low, max(low, high >> zeros << zeros), zeros, under)


def stored(dtype: str) -> Interval:
    """An item of such an array."""
    return Interval(*DTYPES[dtype].ends) if dtype in ir.NARROW else anything(dtype)


def fits_within(index: Interval, items: int, extent: ir.Const | ir.Var, length: Interval) -> bool:
    """Whether so many items from `index` end within `extent`, of which `length` is known."""
    by_name = isinstance(extent, ir.Var) and index.under.get(extent.name, 0) <= -items
    return by_name or index.high + items <= length.low


def wrapped(interval: Interval | None, type: str) -> Interval:
    if interval is None:
        return anything(type)
    return interval if fits(interval, type) else Interval(*LIMITS[type], interval.zeros)

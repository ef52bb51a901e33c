"""The instructions for each operator and cast, on one value and on a vector of them.

A recipe is a sequence of templates. Each names operands as {0}, {1}, ..., and the results of earlier templates by the
numbers that follow. Where there is no vector recipe, the writer takes the lanes one by one.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache

from ...devices.dtypes import DTYPES
from ..ir.operators import ORDERINGS

Recipe = tuple[str, ...]

SCALAR = {"bool": "i32", "int32": "i32", "uint32": "i32", "int64": "i64", "float32": "f32", "float64": "f64"}
_LANES = {"i32": "i32x4", "i64": "i64x2", "f32": "f32x4", "f64": "f64x2"}
VECTOR = {dtype: _LANES[scalar] for dtype, scalar in SCALAR.items()}
PER_VECTOR = {dtype: 128 // int(scalar[1:]) for dtype, scalar in SCALAR.items()}

_RENAMED = {"round": "nearest", "popcount": "popcnt"}


def sign_of(dtype: str) -> str:
    return "u" if DTYPES[dtype].kind == "unsigned" else "s"


def literal(dtype: str, value: float) -> str:
    if not DTYPES[dtype].is_float:
        return str(int(value))
    return "-" * (math.copysign(1, value) < 0) + abs(float(value)).hex()


def constant(dtype: str, value: float) -> str:
    return f"({SCALAR[dtype]}.const {literal(dtype, value)})"


def vector_constant(dtype: str, *values: float) -> str:
    """Of one value for each lane, or of one for all."""
    lanes = values * (PER_VECTOR[dtype] // len(values))
    return f"(v128.const {VECTOR[dtype]} {' '.join(literal(dtype, value) for value in lanes)})"


def shuffle(words: tuple[int, ...], first: str, second: str) -> str:
    """Four of the eight 32-bit words of two vectors."""
    return f"(i8x16.shuffle {' '.join(str(4 * word + k) for word in words for k in range(4))} {first} {second})"


def flipped(parts: Sequence[str], dtype: str, bits: int) -> list[str]:
    """The vectors in which each lane has the value of the lane whose number differs in these bits."""
    among, within = divmod(bits, PER_VECTOR[dtype])
    words = tuple(word ^ (within * 4 // PER_VECTOR[dtype]) for word in range(4))
    others = [parts[k ^ among] for k in range(len(parts))]
    return [shuffle(words, part, part) for part in others] if within else others


def low_words(first: str, second: str) -> str:
    return shuffle((0, 2, 4, 6), first, second)


def blend(dtype: str, if_true: str, if_false: str, mask: str) -> str:
    return f"({'i32x4' if PER_VECTOR[dtype] == 4 else 'i64x2'}.relaxed_laneselect {if_true} {if_false} {mask})"


def spaced_load(dtype: str, memory: str, address: str, offsets: Sequence[int]) -> str:
    """A vector of the items at these offsets in bytes. It may read 15 bytes past the last."""
    size, first, signed = DTYPES[dtype].itemsize, min(offsets), DTYPES[dtype].kind == "signed"
    width = 16 // len(offsets)
    spare = width - size
    if max(offsets) + size <= first + 16:
        items = [[offset - first + byte for byte in range(size)] for offset in offsets]
        picks = [pick for item in items for pick in ([-1] * spare + item if signed else item + [-1] * spare)]
        loaded = f"(v128.load {memory} offset={first} {address})"
        vector = f"(i8x16.relaxed_swizzle {loaded} (v128.const i8x16 {' '.join(map(str, picks))}))"
    else:
        vector = vector_constant("int32", 0)
        for lane, offset in enumerate(offsets):
            place = (lane * width + spare * signed) // size
            vector = f"(v128.load{8 * size}_lane {memory} offset={offset} {place} {address} {vector})"
    return f"(i32x4.shr_s {vector} (i32.const {8 * spare}))" if signed and spare else vector


def spaced_stores(dtype: str, memory: str, address: str, offsets: Sequence[int], vector: str) -> Iterator[str]:
    size = DTYPES[dtype].itemsize
    for lane, offset in enumerate(offsets):
        place = lane * 16 // len(offsets) // size
        yield f"(v128.store{8 * size}_lane {memory} offset={offset} {place} {address} {vector})"


@cache
def reused(recipe: Recipe) -> frozenset[int]:
    """The numbers that it names more than once."""
    numbers = re.findall(r"\{(\d+)\}", "".join(recipe))
    return frozenset(int(number) for number in numbers if numbers.count(number) > 1)


def _plain(prefix: str, name: str, count: int) -> Recipe:
    return (f"({prefix}.{_RENAMED.get(name, name)} {' '.join(f'{{{k}}}' for k in range(count))})",)


@cache
def scalar(op: str, dtype: str, count: int) -> Recipe:
    t = SCALAR[dtype]
    if op == "shuffle_xor":  # All lanes have this value.
        return ("{0}",)
    if op == "rsqrt":
        return (f"({t}.div {constant(dtype, 1)} ({t}.sqrt {{0}}))",)
    if t[0] == "f":
        unfused = {"fma": "add", "fnma": "sub"}.get(op)
        return (f"({t}.{unfused} {{2}} ({t}.mul {{0}} {{1}}))",) if unfused else _plain(t, op, count)
    sign, width = sign_of(dtype), int(t[1:])
    zero, one = constant(dtype, 0), constant(dtype, 1)
    fits = f"({t}.lt_u {{1}} ({t}.const {width}))"
    # Division traps on 0 and may on -1. For both, the product is the quotient and the remainder is that by 1.
    traps = f"({t}.eqz {{1}})" if sign == "u" else f"({t}.le_u ({t}.add {{1}} {one}) {one})"
    divisor, rest = f"(select {one} {{1}} {traps})", f"({t}.rem_{sign} {{0}} {{2}})"
    rounded_up = f"(i32.and ({t}.ne {{3}} {zero}) ({t}.lt_s ({t}.xor {{3}} {{2}}) {zero}))"
    match op, sign:
        case "not", _:
            return ("(i32.eqz {0})",) if dtype == "bool" else (f"({t}.xor {{0}} ({t}.const -1))",)
        case "neg", _:
            return (f"({t}.sub {zero} {{0}})",)
        case "abs", _:
            return (f"(select ({t}.sub {zero} {{0}}) {{0}} ({t}.lt_{sign} {{0}} {zero}))",)
        case "min" | "max", _:
            return (f"(select {{0}} {{1}} ({t}.{'lt' if op == 'min' else 'gt'}_{sign} {{0}} {{1}}))",)
        case "shr", "s":
            return (f"({t}.shr_s {{0}} (select {{1}} ({t}.const {width - 1}) {fits}))",)
        case "shl" | "shr", _:
            return (f"(select ({t}.{'shl' if op == 'shl' else 'shr_u'} {{0}} {{1}}) {zero} {fits})",)
        case "floordiv", "u":
            return divisor, f"(select {zero} ({t}.div_u {{0}} {{2}}) {traps})"
        case "floordiv", _:
            floor = f"({t}.sub ({t}.div_s {{0}} {{2}}) (select {one} {zero} {rounded_up}))"
            return divisor, rest, f"(select ({t}.mul {{0}} {{1}}) {floor} {traps})"
        case "mod", "u":
            return divisor, rest
        case "mod", _:
            return divisor, rest, f"({t}.add {{3}} (select {{2}} {zero} {rounded_up}))"
        case "mulhi", _:
            return (
                "(i32.wrap_i64 (i64.shr_u (i64.mul (i64.extend_i32_u {0}) (i64.extend_i32_u {1})) (i64.const 32)))",
            )
        case "dot4" | "dot4_small", _:
            total = "{2}"
            for k in range(4):
                a, b = (f"(i32.extend8_s (i32.shr_u {{{side}}} (i32.const {8 * k})))" for side in range(2))
                total = f"(i32.add {total} (i32.mul {a} {b}))"
            return (total,)
    return _plain(t, f"{op}_{sign}" if op in ORDERINGS else op, count)


@cache
def vector(op: str, dtype: str, count: int) -> Recipe | None:
    """A comparison gives a mask as wide as its operands."""
    v, sign = VECTOR[dtype], sign_of(dtype)
    if op in ("and", "or", "xor", "not"):
        return _plain("v128", op, count)
    if v[0] == "f":
        match op:
            case "fma" | "fnma":
                return _plain(v, "relaxed_madd" if op == "fma" else "relaxed_nmadd", count)
            case "min" | "max":  # A third of the length of wasm's own, which also orders the two zeros.
                return (f"(v128.or ({v}.p{op} {{0}} {{1}}) ({v}.ne {{1}} {{1}}))",)
            case "rsqrt":
                return (f"({v}.div {vector_constant(dtype, 1)} ({v}.sqrt {{0}}))",)
            case "copysign":
                return (f"(v128.bitselect {{1}} {{0}} {vector_constant(dtype, -0.0)})",)
        return _plain(v, op, count)
    match op, v:
        case "abs", _ if sign == "u":
            return ("{0}",)
        case "min" | "max", "i64x2":
            return (blend(dtype, "{0}", "{1}", f"(i64x2.{'lt' if op == 'min' else 'gt'}_s {{0}} {{1}})"),)
        case "min" | "max" | "lt" | "le" | "gt" | "ge", _:
            return _plain(v, f"{op}_{sign}", count)
        case "popcount", "i32x4":
            return ("(i32x4.extadd_pairwise_i16x8_s (i16x8.extadd_pairwise_i8x16_u (i8x16.popcnt {0})))",)
        case "floordiv" | "mod", "i32x4":
            return _division(op, sign)
        case "mulhi", _:
            return (shuffle((1, 3, 5, 7), *(f"(i64x2.extmul_{half}_i32x4_u {{0}} {{1}})" for half in ("low", "high"))),)
        case "dot4_small", _:
            return _plain(v, "relaxed_dot_i8x16_i7x16_add_s", count)
        case "dot4", _:
            even = " ".join(f"(i16x8.shr_s (i16x8.shl {{{k}}} (i32.const 8)) (i32.const 8))" for k in range(2))
            odd = " ".join(f"(i16x8.shr_s {{{k}}} (i32.const 8))" for k in range(2))
            return (f"(i32x4.add {{2}} (i32x4.add (i32x4.dot_i16x8_s {even}) (i32x4.dot_i16x8_s {odd})))",)
        case "add" | "sub" | "mul" | "neg" | "abs" | "eq" | "ne", _:
            return _plain(v, op, count)
    return None


def _division(op: str, sign: str) -> Recipe:
    """Exact in float64. Adding 1.5 * 2**52 leaves the quotient, wrapped, in the low word."""
    halves = []
    for half in ("{0}", shuffle((2, 3, 2, 3), "{0}", "{0}")):
        a, b = (f"(f64x2.convert_low_i32x4_{sign} {half.replace('{0}', side)})" for side in ("{0}", "{1}"))
        halves.append(f"(f64x2.add (f64x2.floor (f64x2.div {a} {b})) {vector_constant('float64', 1.5 * 2**52)})")
    result = "{2}" if op == "floordiv" else "(i32x4.sub {0} (i32x4.mul {2} {1}))"
    return low_words(*halves), f"(v128.andnot {result} (i32x4.eq {{1}} {vector_constant('int32', 0)}))"


def _sign(source: str, target: str) -> str:
    """Of the integer side of a cast, or of its source if both are."""
    return sign_of(target if DTYPES[source].is_float else source)


@cache
def scalar_cast(source: str, target: str, bitwise: bool) -> Recipe:
    s, t, sign = SCALAR[source], SCALAR[target], _sign(source, target)
    if s == t:
        return ("{0}",)
    widens = t > s
    name = {
        "ii": f"extend_i32_{sign}" if widens else "wrap_i64",
        "ff": "promote_f32" if widens else "demote_f64",
        "if": f"convert_{s}_{sign}",
        "fi": f"trunc_sat_{s}_{sign}",
    }[s[0] + t[0]]
    return _plain(t, f"reinterpret_{s}" if bitwise else name, 1)


@cache
def vector_cast(source: str, target: str) -> str | None:
    """A template that converts the low lanes if the type widens, and that gives the low lanes if it narrows."""
    s, t, sign = VECTOR[source], VECTOR[target], _sign(source, target)
    name = {
        ("i32x4", "f32x4"): f"convert_i32x4_{sign}",
        ("f32x4", "i32x4"): f"trunc_sat_f32x4_{sign}",
        ("i32x4", "f64x2"): f"convert_low_i32x4_{sign}",
        ("f64x2", "i32x4"): f"trunc_sat_f64x2_{sign}_zero",
        ("f32x4", "f64x2"): "promote_low_f32x4",
        ("f64x2", "f32x4"): "demote_f64x2_zero",
        ("i32x4", "i64x2"): f"extend_low_i32x4_{sign}",
    }.get((s, t))
    if (s, t) == ("i64x2", "i32x4"):
        return low_words("{0}", "{0}")
    return "{0}" if s == t else name and f"({t}.{name} {{0}})"

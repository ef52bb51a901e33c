"""The kernel language's numbers as Python classes, written from docs/language.md and sharing no code with lang/.

An integer is exact. A float is the set of results that a device may give: an interval, and perhaps NaN.
"""

import itertools
import math
import operator

import numpy as np

DTYPES = {f"{kind[0]}{bits}": np.dtype(f"{kind}{bits}") for kind in ("int", "uint") for bits in (8, 16, 32)}
DTYPES |= {"i64": np.dtype("int64"), "bool": np.dtype("bool"), **{f"f{n}": np.dtype(f"float{n}") for n in (16, 32, 64)}}
RANGES = {name: (int(np.iinfo(d).min), int(np.iinfo(d).max)) for name, d in DTYPES.items() if d.kind in "iu"}
FLOATS = {name: np.finfo(d) for name, d in DTYPES.items() if d.kind == "f"}

# The error that docs/language.md allows each function, in units of the last place. All others round correctly.
ULPS = {
    **dict.fromkeys(("rsqrt", "exp", "exp2", "log", "log2", "tanh", "erf"), 3),
    **dict.fromkeys(("sin", "cos", "atan", "atan2", "pow"), 4),
    "tan": 6,
    **dict.fromkeys(("log10", "asin", "acos", "sinh", "cosh", "hypot"), 8),
}
RELAXED_ULPS = ULPS | {"div": 3, "sqrt": 3}

_REAL = {
    **{name: getattr(np, name) for name in ("abs", "sqrt", "floor", "ceil", "trunc", "copysign", "exp", "exp2", "log")},
    **{
        name: getattr(np, name)
        for name in ("log2", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh", "hypot", "mod")
    },
    **{name: getattr(np, f"arc{name[1:]}") for name in ("asin", "acos", "atan", "atan2")},
    **{name: getattr(operator, name) for name in ("neg", "add", "sub", "mul")},
    **{"div": np.divide, "floordiv": np.floor_divide, "round": np.rint, "erf": math.erf},
    "pow": np.float_power,  # np.power takes a power of 0.5 as a square root, which keeps the sign of -0.0.
    **{"min": np.minimum, "max": np.maximum, "rsqrt": lambda x: 1 / np.sqrt(x), "same": lambda x: x},
}
_NOT_MONOTONIC = ("sin", "cos", "tan", "mod", "floordiv", "pow", "asin", "acos")
_WHOLE = {
    **{name: getattr(operator, name) for name in ("neg", "abs", "add", "sub", "mul", "xor")},
    **{"and": operator.and_, "or": operator.or_, "invert": operator.invert, "min": min, "max": max},
    **dict.fromkeys(("floor", "ceil", "trunc", "round"), int),
    "floordiv": lambda a, b: a // b if b else 0,
    "mod": lambda a, b: a % b if b else 0,
    "lshift": lambda a, b: a << b if 0 <= b < 64 else 0,
    "rshift": lambda a, b: a >> (b if b >= 0 else 64),
    "pow": lambda a, b: pow(a, b, 2**64),
}
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


class Machine:
    """The state of the evaluation that is under way."""

    relaxed = False  # WebGPU's rules: subnormal numbers may be zero, a zero has either sign, division is approximate.
    thread = 0
    unsure = set()  # The threads that took a decision which a device may take the other way.


def decide(outcomes):
    """One of the outcomes that a device may have."""
    if len(set(outcomes)) > 1:
        Machine.unsure.add(Machine.thread)
    return outcomes[0]


class Number:
    __slots__ = ("type",)

    def __bool__(self):
        return self != 0

    def __divmod__(self, other):
        return self // other, self % other


class Int(Number):
    __slots__ = ("value",)

    def __init__(self, type, value):
        low, high = RANGES[type]
        self.type, self.value = type, (value - low) % (high - low + 1) + low

    def __index__(self):
        return self.value

    def __repr__(self):
        return f"{self.type}({self.value})"


class Real(Number):
    """`points` are the ends of the interval, the zeros in it, and NaN if that is possible."""

    __slots__ = ("points", "terms", "unrounded")

    def __init__(self, type, values, unrounded=False, terms=()):
        self.type = type
        self.terms = terms  # If it is a sum that a device may regroup, the sizes of what was added.
        self.unrounded = unrounded  # Inexact, and a device may fuse or regroup it with the next operation.
        numbers = [float(value) for value in values if value == value]
        if Machine.relaxed and type != "f16":
            numbers += [0.0 for value in numbers if 0 < abs(value) < FLOATS[type].smallest_normal]
        self.points = [math.nan] if any(value != value for value in values) else []
        if numbers:
            low, high = min(numbers, key=_order), max(numbers, key=_order)
            zeros = [z for z in (-0.0, 0.0) if _order(low) <= _order(z) <= _order(high)]
            zeros = [-0.0, 0.0] if zeros and Machine.relaxed else zeros
            self.points[:0] = sorted({_order(x): x for x in (low, high, *zeros)}.values(), key=_order)

    def allows(self, value):
        numbers = [point for point in self.points if point == point]
        if value != value:
            return len(numbers) < len(self.points)
        return bool(numbers) and _order(numbers[0]) <= _order(value) <= _order(numbers[-1])

    def is_exact(self):
        return len(self.points) == 1 or self.points == [0, 0]

    def is_vague(self):
        low, high = self.points[0], self.points[-1]
        return not self.is_exact() and not high - low <= 0.01 * max(abs(low), abs(high), 1e-30)

    def __repr__(self):
        return f"{self.type}({' .. '.join(map(repr, self.points))})"


def flushed(x):
    """`x`, or zero where it is subnormal."""
    zeros = [math.copysign(0, point) for point in x.points if abs(point) < FLOATS[x.type].smallest_normal]
    return Real(x.type, x.points + zeros, x.unrounded)


def _order(x):
    return x, math.copysign(1, x)


def type_of(x):
    return x.type if isinstance(x, Number) else {bool: "bool", int: "i32", float: "f32"}[type(x)]


def cast(x, to):
    if to == "bool":
        return bool(x)
    if to in FLOATS:
        if isinstance(x, Real):
            return x if x.type == to else Real(to, [DTYPES[to].type(point) for point in x.points])
        return Real(to, [np.array(x if isinstance(x, float) else operator.index(x)).astype(DTYPES[to])])
    low, high = RANGES[to]
    if isinstance(x, Real | float):
        points = x.points if isinstance(x, Real) else [x]
        x = decide([0 if point != point else int(min(max(point, low), high)) for point in points])
    return Int(to if DTYPES[to].itemsize >= 4 else "i32", Int(to, operator.index(x)).value)


def bitcast(x, to):
    if isinstance(x, Int):
        return from_numpy(np.array(x.value, DTYPES[x.type]).view(DTYPES[to]), to)
    bits = [np.array(point, DTYPES[x.type]).view(DTYPES[to]).item() for point in x.points]
    return Int(to, decide([*bits, None] if x.allows(math.nan) else bits))  # A NaN may have any bits.


def from_numpy(item, type):
    return cast(item.item(), type)


def common_type(args):
    typed = {x.type for x in args if isinstance(x, Number)}
    if floats := typed & FLOATS.keys():
        return max(floats)
    if any(isinstance(x, float) for x in args):
        return "f32"
    if len(typed) > 1 and "u32" in typed:
        raise TypeError("u32 and a signed integer need a cast")
    return max(typed, default="i32")


def apply(op, *args):
    """An operator or function, by its name."""
    type = common_type(args)
    if type not in FLOATS and op not in _WHOLE and op not in COMPARISONS:
        type = "f32"
    if type not in FLOATS:
        values = [operator.index(x) for x in args]
        return getattr(operator, op)(*values) if op in COMPARISONS else Int(type, _WHOLE[op](*values))
    if type == "f16" and op not in ("min", "max", "copysign") and any(isinstance(x, Int) for x in args):
        result = apply(op, *(cast(x, "f32") for x in args))
        return result if op in COMPARISONS else cast(result, type)
    args = [cast(x, type) for x in args]
    if op in COMPARISONS:
        (a, b), compare = (x.points for x in args), getattr(operator, op)
        meet = [(p, p) for x, y in (args, args[::-1]) for p in x.points if y.allows(p)]
        return decide([compare(*pair) for pair in (*itertools.product(a, b), *meet)])
    return _real(op, type, args)


def _real(op, type, args):
    make = DTYPES[type].type
    if op in _NOT_MONOTONIC and not all(x.is_exact() for x in args):
        return Real(type, [-math.inf, math.inf, math.nan])
    points = [x.points for x in args]
    if op in ("add", "sub") or (op == "mul" and Machine.relaxed):
        points = [_widened(x.points, type, 1) if x.unrounded else x.points for x in args]
    if op == "copysign" and args[1].allows(math.nan):  # A NaN may have either sign.
        points[1] = [-1.0, 1.0]
    exact = make if op in ("floordiv", "mod") else np.float64  # NumPy rounds these two on the way.
    results = [_REAL[op](*map(exact, each)) for each in itertools.product(*points)]
    if op in ("add", "sub") and 0 in results and any(x.unrounded for x in args):
        results += [-0.0, 0.0]  # A fused product that underflows still gives its sign.
    if op in ("min", "max") and all(0 in each for each in points):
        results += [-0.0, 0.0]
        if Machine.relaxed:  # A subnormal number that is compared as zero may be chosen as it is.
            results += [x for each in points for x in each if abs(x) < FLOATS[type].smallest_normal]
    if Machine.relaxed and op in ("mul", "div") and (0 in points[0] or (op == "mul" and 0 in points[1])):
        # Whatever the other operand is. A subnormal number that is taken for zero may be given as it is.
        results += [0.0, *(x for each in points for x in each if abs(x) < FLOATS[type].smallest_normal)]
    if Machine.relaxed and op in ("add", "sub"):  # x - 0.5 * x may be regrouped as 0.5 * x.
        both = (each for each in itertools.product(*points) if all(map(math.isinf, each)))
        results += [-math.inf, math.inf] * any(math.isnan(_REAL[op](*each)) for each in both)
    terms = ()
    if Machine.relaxed and op in ("add", "sub") and type != "f16":
        terms = [abs(point) for x in args for point in x.points if math.isfinite(point)]
        # (a - b) + c may be done as a + (c - b), and be rounded although it was exact.
        others = [term + size for x in args for term in x.terms for size in terms]
        if lossy := [each for each in others if float(make(each)) != each or (type == "f64" and each % 1)]:
            slack = min(max(lossy), float(FLOATS[type].max)) * float(FLOATS[type].eps)
            results += [result + way * slack for result in results for way in (-1, 1)]
    bounds = RELAXED_ULPS if Machine.relaxed else ULPS
    if op == "floordiv" and any(abs(result) >= 2**21 for result in results):
        results, op = results + [np.divide(*each) for each in itertools.product(*points)], "div"
    if ulps := bounds.get(op, 0):
        # An f16 is worked out as an f32. For an f64, the reference may itself be out by one.
        results = _widened(results, max(type, "f32"), ulps + (type == "f64"))
    rounded = [make(result) for result in results]
    inexact = any(float(a) != b for a, b in zip(rounded, results, strict=True))
    # Small whole numbers aside, the reference cannot tell whether an f64 was rounded.
    inexact |= type == "f64" and not all(abs(x) < 2**53 and x % 1 == 0 for x in itertools.chain(results, *points))
    keeps = op not in ("add", "sub") and any(x.unrounded for x in args)
    return Real(
        type, rounded, keeps or (inexact and (op == "mul" or (Machine.relaxed and op in ("add", "sub")))), terms
    )


def _widened(values, type, ulps):
    info, wider = FLOATS[type], list(values)
    for value in map(float, values):
        if value == value:
            near = min(max(value, -float(info.max)), float(info.max))
            exponent = max(math.frexp(near)[1] - 1 if near else info.minexp, info.minexp)
            step = math.ldexp(ulps, exponent - info.nmant)
            # A result keeps its sign, and one that overflows by far stays infinite.
            wider += [x for x in (value - step, value + step) if x * math.copysign(1, value) >= 0 and value]
            if math.isinf(value) and ulps == 1:
                wider.append(near)
    return wider


def _define_operators():
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"):
        op = name.removeprefix("true")
        setattr(Number, f"__{name}__", lambda a, b, op=op: apply(op, a, b))
        setattr(Number, f"__r{name}__", lambda b, a, op=op: apply(op, a, b))
    for op in (*COMPARISONS, "neg", "abs", "invert"):
        setattr(Number, f"__{op}__", lambda *args, op=op: apply(op, *args))


_define_operators()

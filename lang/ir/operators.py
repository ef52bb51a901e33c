"""The types of the IR, and its operators."""

from ...devices.dtypes import DTYPES

_BY_WIDTH = sorted(DTYPES.values(), key=lambda dtype: dtype.bits)
INTEGERS = tuple(t.name for t in _BY_WIDTH if t.value == t.name and t.kind in ("signed", "unsigned"))
FLOATS = tuple(t.name for t in _BY_WIDTH if t.value == t.name and t.is_float)
VALUES = ("bool", *INTEGERS, *FLOATS)
NARROW = tuple(t.name for t in _BY_WIDTH if t.value == "int32" != t.name)  # These are only items of arrays,
ITEMS = (*VALUES, *NARROW, "bfloat16")  # as is bfloat16, which no generator meets.

# Operator -> (count of operands, the types they may have). All operands of one `Op` have one type, which is also the
# result's, except where the comment says otherwise. Integers wrap.
_NUMBERS = INTEGERS + FLOATS
OPERATORS: dict[str, tuple[int, tuple[str, ...]]] = {
    **dict.fromkeys(("neg", "abs"), (1, _NUMBERS)),
    **dict.fromkeys(("add", "sub", "mul"), (2, _NUMBERS)),
    # Both round down. Integer division by zero gives 0 for both; floats follow np.floor_divide and np.mod.
    **dict.fromkeys(("floordiv", "mod"), (2, _NUMBERS)),
    # NaN if either operand is, as np.minimum. Of two zeros, either.
    **dict.fromkeys(("min", "max"), (2, _NUMBERS)),
    # These give bool, and follow IEEE with NaN.
    **dict.fromkeys(("eq", "ne"), (2, VALUES)),
    **dict.fromkeys(("lt", "le", "gt", "ge"), (2, _NUMBERS)),
    **dict.fromkeys(("isnan", "isinf"), (1, FLOATS)),
    # Bitwise on integers, logical on bool.
    "not": (1, ("bool", *INTEGERS)),
    **dict.fromkeys(("and", "or", "xor"), (2, ("bool", *INTEGERS))),
    # A count that is negative, or the width or more, shifts every bit out. "shr" is arithmetic on signed types.
    **dict.fromkeys(("shl", "shr"), (2, INTEGERS)),
    **dict.fromkeys(("popcount", "clz"), (1, INTEGERS)),
    # dot4(a, b, c) is c plus the dot product of the four signed bytes of a and of b.
    "dot4": (3, ("int32",)),
    # "round" takes halves to even. "fma" may be unfused. "pow" has the special cases of C's.
    **dict.fromkeys(("sqrt", "floor", "ceil", "trunc", "round"), (1, FLOATS)),
    **dict.fromkeys(("div", "copysign"), (2, FLOATS)),
    "fma": (3, FLOATS),
    **dict.fromkeys(("rsqrt", "exp", "exp2", "log", "log2", "sin", "cos", "tan", "tanh", "atan", "erf"), (1, FLOATS)),
    **dict.fromkeys(("pow", "atan2"), (2, FLOATS)),
}
# Those of version 2, which no plugin's generator meets. "mulhi" gives the upper 32 bits of the whole product.
SAVED_OPERATORS = OPERATORS | {"mulhi": (2, ("uint32",))}
PREDICATES = ("eq", "ne", "lt", "le", "gt", "ge", "isnan", "isinf")
ORDERINGS = ("lt", "le", "gt", "ge")
OPPOSITE = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}  # Of integers.
MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}  # With the operands swapped.

# Atomic operation -> (count of values, the types of array that it takes).
ATOMICS: dict[str, tuple[int, tuple[str, ...]]] = {
    **dict.fromkeys(("add", "min", "max", "exchange"), (1, (*INTEGERS, "float32", "float64"))),
    **dict.fromkeys(("and", "or", "xor"), (1, INTEGERS)),
    "cas": (2, INTEGERS),
}
ATOMIC_FEATURES = {"int64": "atomic_i64", "float64": "atomic_f64"}

# The operators that only passes write, and that are never saved: name -> (the operands' types, the result's).
# "T" stands for any one type.
INTERNAL: dict[str, tuple[tuple[str, ...], str]] = {
    # C's own, where the operands are known to be ones on which all targets agree: nothing overflows, only what is not
    # negative is divided, and a count is less than the width.
    **dict.fromkeys(("+", "-", "*", "/", "%", "<<", ">>"), (("T", "T"), "T")),
    "turns": (("T", "T", "T"), "T"),  # The length of range(a, b, c), which may not fit the type: only its bits count.
    "to_float16": (("T",), "float32"),  # The nearest float16, as a float32.
    "round_to_odd": (("float64",), "float32"),  # Rounding so, and then to float16, is the same as rounding once.
    "shuffle_xor": (("T", "int32"), "T"),  # The a of the thread of this warp whose number differs in the bits b.
    **dict.fromkeys(("warp_add", "warp_min", "warp_max"), (("T",), "T")),  # Over a whole warp.
    "opaque": (("T",), "T"),  # The operand, of which no compiler can know anything.
    "loops_were_cut": (("uint32",), "bool"),  # Whether a loop of that many turns now ends too soon.
    "fnma": (("T", "T", "T"), "T"),  # c - a * b
    "dot4_small": (("int32", "int32", "int32"), "int32"),  # "dot4", where no byte of b is negative.
}


def value_type(dtype: str) -> str:
    """The type of what is loaded from, and stored to, an array of `dtype`."""
    return DTYPES[dtype].value or dtype

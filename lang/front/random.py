"""Random numbers from a counter: Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011)."""

import functools
import math
from collections.abc import Sequence

from .. import ir
from ..ir import evaluate
from .arithmetic import apply, cast, settle, shared_form
from .builder import FALSE, TRUE, Builder
from .intrinsics import Intrinsic
from .promotion import as_type, common_type, fits, weak
from .source import Refusal
from .values import Value, Weak, default_type, describe
from .vectors import by_items, has_array

_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_KEY_STEPS = 0x9E3779B9, 0xBB67AE85
_ROUNDS = 10


def _u32(number: int) -> ir.Const:
    return evaluate.constant(number, "uint32")


def philox(b: Builder, counter: Sequence[ir.Expr], key: Sequence[ir.Expr]) -> Sequence[ir.Expr]:
    """Four words, of a counter of four and a key of two."""
    for turn in range(_ROUNDS):
        words = []
        for side in (1, 0):
            source, multiplier = counter[2 * side], _u32(_MULTIPLIERS[side])
            mask = b.op("xor", counter[3 - 2 * side], b.op("add", key[1 - side], _u32(turn * _KEY_STEPS[1 - side])))
            words += b.op("xor", b.op("mulhi", source, multiplier), mask), b.op("mul", source, multiplier)
        counter = [b.reusable(word, "word") for word in words]
    return counter


def _halves(b: Builder, value: Value, what: str) -> tuple[ir.Expr, ir.Expr]:
    """The low and the high word of an integer. They depend on its value, and not on its type."""
    if isinstance(value, int) and -(2**63) <= value < 2**64:
        return _u32(value), _u32(value >> 32)
    if isinstance(value, int) or default_type(value) not in ir.INTEGERS:
        raise Refusal(f"{what} is an integer of up to 64 bits, not {describe(value)}: cast it, with int(...).")
    number = b.copy(settle(b, value), "key")
    return b.copy(b.cast(number, "uint32"), "key"), b.copy(b.cast(apply(b, "shr", number, 32), "uint32"), "key")


class Generator:
    """What `al.rng` gives. Like NumPy's, it is one object under all of its names, and each draw moves it on."""

    METHODS = ("uniform", "normal", "integers")

    def __init__(self, b: Builder, seed: Value, stream: Value) -> None:
        self._key, self._stream = _halves(b, seed, "a seed"), _halves(b, stream, "a stream")
        self._drawn = b.let(_u32(0), "drawn")
        self._words = [b.let(_u32(0), "word") for _ in range(4)]  # Those of the last counter that are left.
        self._has_spare, self._spare = b.let(FALSE, "has_spare"), b.let(ir.Const("float32", 0.0), "spare")
        self.uniform, self.normal, self.integers = map(Intrinsic, (self._uniform, self._normal, self._integers))

    def _word(self, b: Builder) -> ir.Expr:
        with b.nested() as refill:
            counter = b.reusable(apply(b, "shr", self._drawn, 2)), _u32(0), *self._stream
            b.emit(*map(ir.Assign, self._words, philox(b, counter, self._key)))
        b.emit(ir.If(apply(b, "eq", apply(b, "and", self._drawn, 3), 0), tuple(refill)))
        word = b.let(self._words[0], "bits")
        b.emit(*map(ir.Assign, self._words, self._words[1:]), ir.Assign(self._drawn, apply(b, "add", self._drawn, 1)))
        return word

    def _fraction(self, b: Builder) -> ir.Expr:
        return apply(b, "mul", b.cast(b.cast(apply(b, "shr", self._word(b), 8), "int32"), "float32"), 2.0**-24)

    def _uniform(self, b: Builder, /, low: Value = None, high: Value = None) -> Value:
        if low is None and high is None:
            return self._fraction(b)
        if low is None or high is None:
            raise Refusal("write uniform(), or uniform(low, high).")
        if has_array((low, high)):
            return by_items(b, None, functools.partial(self._uniform, b), low, high)
        low, high = shared_form(b, (low, high))
        width = shared_form(b, apply(b, "sub", high, low))
        # Its sign is already right. To copy that keeps some devices from fusing the sum, where others would not.
        return apply(b, "add", low, apply(b, "copysign", apply(b, "mul", self._fraction(b), width), width))

    def _normal(self, b: Builder, /, loc: Value = None, scale: Value = None) -> Value:
        """Box and Muller's transform gives two at a time."""
        do, result = functools.partial(apply, b), b.let(self._spare, "normal")
        with b.nested() as pair:
            above_zero = do("fma", cast(b, self._word(b), "float32"), 2.0**-32, 2.0**-33)
            radius = b.let(do("sqrt", do("abs", do("mul", do("log", above_zero), 2))), "radius")
            angle = b.let(do("mul", self._fraction(b), math.tau), "angle")
            b.emit(ir.Assign(result, do("mul", radius, do("cos", angle))))
            b.emit(ir.Assign(self._spare, do("mul", radius, do("sin", angle))))
        b.emit(
            ir.If(b.op("not", self._has_spare), tuple(pair)), ir.Assign(self._has_spare, b.op("not", self._has_spare))
        )
        scaled = result if scale is None else do("mul", result, scale)
        return scaled if loc is None else do("add", scaled, loc)

    def _integers(self, b: Builder, /, low: Value, high: Value = None) -> Value:
        low, high = shared_form(b, (0, low) if high is None else (low, high))
        if (dtype := common_type((low, high))) not in ir.INTEGERS:
            raise Refusal(f"integers takes integers, not {describe(low)} and {describe(high)}: cast with int(...).")
        is_python = not any(isinstance(end, ir.Expr) for end in (low, high))
        problem = "integers needs a high that is above low, by less than 2**32."
        if isinstance(low, int) and isinstance(high, int):
            if not 0 < high - low <= 2**32:
                raise Refusal(problem)
            dtype = next((each for each in ("int32", "uint32") if fits(low, each) and fits(high - 1, each)), "int64")
            first, span = as_type(b, low, dtype), _u32(high - low)
        else:
            is_wide = any(isinstance(end, Weak) and end.expr.type == "int64" for end in (low, high))
            dtype = (
                "int64"
                if is_wide or any(isinstance(end, int) and not fits(end, dtype) for end in (low, high))
                else dtype
            )
            first, last = (as_type(b, end, dtype, wraps=False) for end in (low, high))
            near = apply(b, "lt", b.op("sub", last, first), 2**32) if dtype == "int64" else TRUE
            b.require(b.op("and", b.op("lt", first, last), near), "assert", problem)
            span = b.reusable(b.cast(b.op("sub", last, first), "uint32"))
        offset = self._word(b) if span == _u32(2**32) else self._below(b, span)
        result = b.op("add", first, b.cast(offset, dtype))
        return weak(b, result) if is_python and dtype == "int32" else result

    def _below(self, b: Builder, span: ir.Expr) -> ir.Expr:
        """The top word of `span` times 64 random bits, so that no number is favoured by more than one part in 2**32."""
        upper, lower = self._word(b), self._word(b)
        middle = b.let(b.op("mul", upper, span))
        carry = b.op("lt", b.op("add", middle, b.op("mulhi", lower, span)), middle)
        return b.op("add", b.op("mulhi", upper, span), b.cast(carry, "uint32"))


@Intrinsic
def rng(b: Builder, /, seed: Value, stream: Value) -> Value:
    """Random numbers: `.uniform()`, `.normal()` and `.integers(low, high)`. Give each thread a `stream` of its own."""
    return Generator(b, seed, stream)

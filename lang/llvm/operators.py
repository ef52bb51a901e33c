"""The instructions for each operator and cast, alike on one value and on a vector of them.

Nothing here may become a call into a library, which the process might lack: so f16 needs the hardware's conversions.
"""

from ...devices.dtypes import DTYPES
from .. import ir
from .code import Code, Value, kind_of, number, zeros

_OF_FLOATS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv"}
_FUNCTIONS = {"abs": "fabs", "round": "nearbyint", "fma": "fmuladd"}


class Operators(Code):
    def __init__(self, features: frozenset[str], vector_bits: int) -> None:
        super().__init__()
        self.features, self.vector_bits = features, vector_bits

    def op(self, name: str, dtype: str, *args: Value) -> Value:
        return self._of_floats(name, *args) if dtype in ir.FLOATS else self._of_integers(name, dtype, *args)

    def _of_floats(self, name: str, a: Value, *rest: Value) -> Value:
        match name:
            case "add" | "sub" | "mul" | "div":
                return self.binary(_OF_FLOATS[name], a, *rest)
            case "eq" | "ne" | "lt" | "le" | "gt" | "ge":
                return self.compare("une" if name == "ne" else f"o{name}", a, *rest)
            case "neg":
                return self.define(a.kind, a.lanes, f"fneg {a}")
            case "fnma":
                return self.intrinsic("fmuladd", self._of_floats("neg", a), *rest)
            case "min" | "max":  # LLVM's own also order the two zeros, which takes x86 three times as long.
                nearer = self.select(self.compare("olt" if name == "min" else "ogt", rest[0], a), rest[0], a)
                return self.select(self.compare("uno", rest[0], rest[0]), rest[0], nearer)
            case "rsqrt":
                if a.kind == "float" and a.lanes >= 16 and "avx512" in self.features:
                    return self._estimated_rsqrt(a)
                return self.binary("fdiv", self.like(a, 1), self.intrinsic("sqrt", a))
            case "to_float16":
                single = a if a.kind == "float" else self._rounded_to_odd(a)
                return self.convert("fpext", self.convert("fptrunc", single, "half"), "float")
        return self.intrinsic(_FUNCTIONS.get(name, name), a, *rest)

    def _estimated_rsqrt(self, x: Value) -> Value:
        """14 bits and one of Newton's steps. At 0 and infinity the step gives NaN, and the estimate is exact."""

        def estimate(part: Value) -> Value:
            return self.call("x86.avx512.rsqrt14.ps.512", "float", 16, part, zeros("float", 16), number("i16", -1))

        y = self.in_parts(16, estimate, x)
        error = self._of_floats("fnma", self.binary("fmul", x, y), y, self.like(x, 1))
        better = self.intrinsic("fmuladd", self.binary("fmul", y, 0.5), error, y)
        return self.select(self.compare("uno", better, better), y, better)

    def _rounded_to_odd(self, a: Value) -> Value:
        """Rounding so, and then to float16, is the same as rounding once."""
        near = self.convert("fptrunc", a, "float")
        back, bits = self.convert("fpext", near, "double"), self.convert("bitcast", near, "i32")
        too_far = self.compare("ogt", self.intrinsic("fabs", back), self.intrinsic("fabs", a))
        odd = self.binary("or", self.binary("add", bits, self.convert("sext", too_far, "i32")), 1)
        return self.convert("bitcast", self.select(self.compare("one", back, a), odd, bits), "float")

    def _of_integers(self, name: str, dtype: str, a: Value, *rest: Value) -> Value:
        sign = _sign(dtype)
        match name:
            case "eq" | "ne":
                return self.compare(name, a, *rest)
            case "lt" | "le" | "gt" | "ge":
                return self.compare(sign + name, a, *rest)
            case "not":
                return self.binary("xor", a, -1)
            case "neg":
                return self.binary("sub", self.like(a, 0), a)
            case "abs":
                return a if sign == "u" else self.intrinsic("abs", a, number("i1", 0))
            case "min" | "max":
                return self.intrinsic(sign + name, a, *rest)
            case "mulhi":
                product = self.binary("mul nuw", *[self.convert("zext", each, "i64") for each in (a, *rest)])
                return self.convert("trunc", self.binary("lshr", product, 32), "i32")
            case "popcount":
                return self.intrinsic("ctpop", a)
            case "clz":
                return self.intrinsic("ctlz", a, number("i1", 0))
            case "shl" | "shr":
                last = DTYPES[dtype].bits - 1
                if (name, sign) == ("shr", "s"):
                    return self.binary("ashr", a, self.intrinsic("umin", rest[0], self.like(a, last)))
                shifted = self.binary("shl" if name == "shl" else "lshr", a, *rest)
                return self.select(self.compare("ugt", rest[0], last), 0, shifted)
            case "floordiv" | "mod":
                none = self.compare("eq", rest[0], 0)
                quotient = self._quotient(sign, a, self.select(none, 1, rest[0]))
                return self.select(none, 0, quotient if name == "floordiv" else self._rest(a, quotient, *rest))
            case "dot4" | "dot4_small":
                return self._dot4(a, *rest, small=name == "dot4_small")
        return self.binary(name, a, *rest)

    def divided(self, name: str, dtype: str, a: Value, by: int) -> Value:
        """By a positive constant, which LLVM turns into a product."""
        if by.bit_count() == 1:
            shift = "ashr" if _sign(dtype) == "s" else "lshr"
            return self.binary("and", a, by - 1) if name == "mod" else self.binary(shift, a, by.bit_length() - 1)
        flip = self.binary("ashr", a, DTYPES[dtype].bits - 1) if _sign(dtype) == "s" else self.like(a, 0)
        quotient = self.binary("xor", self.binary("udiv", self.binary("xor", a, flip), by), flip)
        return quotient if name == "floordiv" else self._rest(a, quotient, by)

    def _rest(self, a: Value, quotient: Value, b: Value | int) -> Value:
        return self.binary("sub", a, self.binary("mul", quotient, b))

    def _quotient(self, sign: str, a: Value, b: Value) -> Value:
        """Rounded down, for a `b` that is not 0."""
        if a.lanes and a.kind == "i32":  # Exact in float64. Adding 1.5 * 2**52 leaves it, wrapped, in the low word.
            ratio = self.binary("fdiv", *[self.convert(f"{sign}itofp", each, "double") for each in (a, b)])
            shifted = self.binary("fadd", self.intrinsic("floor", ratio), 1.5 * 2**52)
            return self.convert("trunc", self.convert("bitcast", shifted, "i64"), "i32")
        if sign == "u":
            return self.binary("udiv", a, b)
        negates = self.compare("eq", b, -1)  # The least integer over -1 would trap.
        truncated = self.binary("sdiv", a, divisor := self.select(negates, 1, b))
        rest = self._rest(a, truncated, divisor)
        up = self.binary("and", self.compare("ne", rest, 0), self.compare("slt", self.binary("xor", rest, b), 0))
        floor = self.binary("add", truncated, self.convert("sext", up, a.kind))
        return self.select(negates, self.binary("sub", self.like(a, 0), a), floor)

    def _dot4(self, a: Value, b: Value, total: Value, small: bool) -> Value:
        """With `small`, no byte of `b` is negative."""
        lanes = min(a.lanes, self.vector_bits // 32)

        def bytes_of(word: Value) -> Value:
            return self.convert("bitcast", word, "i8", 4 * lanes)

        def by_vnni(a: Value, b: Value, total: Value) -> Value:  # Its first factor is unsigned.
            name = f"x86.avx512.vpdpbusd.{32 * lanes}"
            if small:
                return self.call(name, "i32", lanes, total, b, a)
            bias = self.like(a, 0x80808080)
            biased = self.call(name, "i32", lanes, total, self.binary("xor", b, bias), a)
            return self.binary("sub", biased, self.call(name, "i32", lanes, zeros("i32", lanes), bias, a))

        def by_pairs(a: Value, b: Value, total: Value) -> Value:
            of_bytes, of_halves = _PAIRS[32 * lanes]
            if small:
                pairs = self.call(of_bytes, "i16", 2 * lanes, bytes_of(b), bytes_of(a))
                return self.binary("add", total, self.call(of_halves, "i32", lanes, pairs, self.like(pairs, 1)))
            halves = [self.convert("bitcast", word, "i16", 2 * lanes) for word in (a, b)]
            for shift in (8, 0):
                factors = [self.binary("ashr", self.binary("shl", half, shift), 8) for half in halves]
                total = self.binary("add", total, self.call(of_halves, "i32", lanes, *factors))
            return total

        def by_sdot(a: Value, b: Value, total: Value) -> Value:
            return self.call("aarch64.neon.sdot.v4i32.v16i8", "i32", 4, total, bytes_of(a), bytes_of(b))

        for feature, way in (("vnni", by_vnni), ("sse4", by_pairs), ("dotprod", by_sdot)):
            if lanes and feature in self.features:
                return self.in_parts(lanes, way, a, b, total)
        for shift in (0, 8, 16, 24):
            factors = [self.binary("ashr", self.binary("shl", word, shift), 24) for word in (a, b)]
            total = self.binary("add", total, self.binary("mul", *factors))
        return total

    def cast(self, value: Value, source: str, target: str) -> Value:
        kind, widens = kind_of(target), DTYPES[target].bits > DTYPES[source].bits
        match DTYPES[source].is_float, DTYPES[target].is_float:
            case True, True:
                return self.convert("fpext" if widens else "fptrunc", value, kind)
            case False, True:
                return self.convert(f"{_sign(source)}itofp", value, kind)
            case False, False:
                return self.convert(("sext" if _sign(source) == "s" else "zext") if widens else "trunc", value, kind)
        # LLVM's saturating casts take a vector's lanes one by one.
        least, most = DTYPES[target].ends
        raised = self.select(self.compare("ogt", value, least), value, self.like(value, least))
        result = self.convert(f"fpto{_sign(target)}i", raised, kind)
        result = self.select(self.compare("oge", value, most + 1), most, result)
        return self.select(self.compare("uno", value, value), 0, result) if least else result

    def fold(self, name: str, dtype: str, vector: Value) -> Value:
        """An operator over all the lanes, as a scalar."""
        while (half := vector.lanes // 2) > 1:
            vector = self.op(name, dtype, *[self.shuffle(range(k, k + half), vector) for k in (0, half)])
        return self.op(name, dtype, self.extract(vector, 0), self.extract(vector, 1))


# By the bits of a vector: the instructions that multiply bytes, and 16-bit halves, and add neighbouring products.
_PAIRS = {
    128: ("x86.ssse3.pmadd.ub.sw.128", "x86.sse2.pmadd.wd"),
    256: ("x86.avx2.pmadd.ub.sw", "x86.avx2.pmadd.wd"),
    512: ("x86.avx512.pmaddubs.w.512", "x86.avx512.pmaddw.d.512"),
}


def _sign(dtype: str) -> str:
    return "s" if DTYPES[dtype].kind == "signed" else "u"

"""The functions of `softmath`, for float32 and float64 alike.

None needs a fused multiply-add or a correctly rounded division. Only huge arguments of sin, cos and tan take a branch,
and only remainders a loop. float32 uses no integer wider than 32 bits.
"""

import math
from fractions import Fraction

import numpy as np

from . import fit
from .writer import Value, Writer, op, select

_COLUMNS = 6  # Limbs of fraction that are kept of x * 2/pi: enough for the float that is nearest to a multiple of pi/2.


class Functions:
    """Each public method writes one operator of the IR. Its arguments are variables or constants."""

    def __init__(self, writer: Writer, type: str, regroups: bool = False, has_opaque: bool = False) -> None:
        self._has_opaque = has_opaque
        self._regroups = regroups  # Whether the target's compiler may rearrange float arithmetic as if it were exact.
        self._writer, self._let, self._type = writer, writer.let, type
        self._wide = type == "float64"
        self._word = "int64" if self._wide else "int32"
        self._point, self._bias = (52, 1023) if self._wide else (23, 127)  # The bits of fraction; of the exponent.
        self._sign = -(2**63 if self._wide else 2**31)

    def rsqrt(self, x: Value) -> Value:
        return 1 / op("sqrt", x)

    # Exponentials and logarithms.

    def exp(self, x: Value) -> Value:
        return self._exp(self._clamp(x, self._bias))

    def _exp(self, x: Value) -> Value:
        n = self._let("n", op("round", x * (1 / fit.ln2())))
        rest = self._subtract(x, n, fit.pieces(fit.ln2(), self._point - 11, 2))
        return self._scale(1 + op("fma", rest * rest, self._polynomial("exp", rest), rest), n)

    def exp2(self, x: Value) -> Value:
        x = self._clamp(x, 1.5 * self._bias)
        n = self._let("n", op("round", x))
        return self._exp2(n, x - n)

    def _exp2(self, n: Value, rest: Value) -> Value:
        rest = self._let("rest", rest)
        return self._scale(op("fma", rest, self._polynomial("exp2", rest), 1), n)

    def _scale(self, x: Value, n: Value) -> Value:
        """x * 2**n, in two steps so that it overflows and underflows as it should."""
        # Adding so large a number leaves n, with two biases, in the low bits.
        both = self._let("both", (n + (1.5 * 2**self._point + 2 * self._bias)).view(self._word))
        half = self._let("half", both >> 1)
        first, second = ((part << self._point).view(self._type) for part in (half, both - half))
        return self._settled(self._settled(x * first) * second)  # Else a caller's factor may join `second` first.

    def log(self, x: Value) -> Value:
        exponent, rest = self._log(x)
        high, low = fit.pieces(fit.ln2(), self._point - 11, 2)
        return self._log_ends(x, op("fma", exponent, high, op("fma", exponent, low, rest)))

    def log2(self, x: Value) -> Value:
        exponent, rest = self._log(x)
        return self._log_ends(x, op("fma", rest, 1 / fit.ln2(), exponent))

    def _log(self, x: Value) -> tuple[Value, Value]:
        """e and log(m), for x = m * 2**e. With f = m - 1 and s = f / (m + 1), that is 2 atanh(s), and 2s = f - s f."""
        exponent, m = self._split(x)
        f = self._let("f", self._settled(m - 1))
        s = self._let("s", f / (m + 1))
        z = self._let("z", s * s)
        return exponent, f - s * (f - z * self._polynomial("log", z))

    def _split(self, x: Value) -> tuple[Value, Value]:
        """e and m, for a positive x = m * 2**e with m from sqrt(1/2) to sqrt(2)."""
        least = np.dtype(self._type).type(math.sqrt(0.5)).view(self._word).item()
        tiny = self._let("tiny", x < 2.0 ** (1 - self._bias))
        bits = self._let("bits", select(tiny, x * 2.0**self._point, x).view(self._word) - least)
        exponent = (bits >> self._point).to("int32").to(self._type) - select(tiny, self._point, 0, self._type)
        return self._let("e", exponent), self._let("m", ((bits & 2**self._point - 1) + least).view(self._type))

    def _log_ends(self, x: Value, result: Value) -> Value:
        ends = select(x.equals(0), -math.inf, select(x < 0, math.nan, x))
        return select((x > 0) & (x < math.inf), result, ends)

    def pow(self, x: Value, y: Value) -> Value:
        """2**(y * log2|x|), with the logarithm and the product each held as a sum of two floats."""
        size = self._let("size", abs(x))
        high, low = self._long_log2(size)
        # Any larger power is even, and overflows or underflows unless |x| is 1.
        power = self._clamp(y, 2.0 ** (self._point + 13))
        leading = self._leading(power, 2)
        exact = self._let("exact", self._settled(leading * high))
        small = self._let("small", self._settled(power - leading) * high + power * low)
        total = self._let("total", exact + small)
        n = self._let("n", op("round", self._clamp(total, 1.5 * self._bias)))
        result = self._exp2(n, select(abs(total) < 1.5 * self._bias, self._settled(exact - n) + small, 0))
        at_end = select((y < 0) ^ (size > 0), math.inf, 0, self._type)
        result = self._let("result", select(size.equals(0) | op("isinf", x), at_end, result))
        whole = self._let("whole", op("floor", power).equals(power))
        odd = whole & (op("floor", power * 0.5) < power * 0.5)
        invalid = op("isnan", x) | op("isnan", y) | ((x < 0) & (size < math.inf) & ~whole)
        signed = select(invalid, math.nan, select(odd, op("copysign", result, x), result))
        return select(y.equals(0) | x.equals(1), 1, signed)

    def _long_log2(self, x: Value) -> tuple[Value, Value]:
        """log2(x) as a float of half the bits, and what that leaves. It is e + 3 atanh(s) * 2 / (3 ln 2)."""
        exponent, m = self._split(x)
        settled = self._settled
        f, inverse = self._let("f", settled(m - 1)), self._let("inverse", 1 / (m + 1))
        s = self._let("s", f * inverse)
        s1, sum1 = self._leading(s, 3), self._leading(m + 1, 2)  # The cube of s1 is exact.
        s2 = self._let("s2", (settled(f - s1 * sum1) - s1 * settled(m - settled(sum1 - 1))) * inverse)
        z, cube = self._let("z", s * s), self._let("cube", settled(s1 * s1 * s1))
        rest = self._let("rest", s2 * (3 + (z + s1 * (s + s1))) + s * z * z * self._polynomial("pow", z))
        high = self._leading(3 * s1 + cube + rest, 2)
        low = settled(settled(3 * s1 - high) + cube) + rest
        factor = 2 / (3 * fit.ln2())
        factor1, factor2 = fit.pieces(factor, (self._point + 1) // 2, 2)
        exact = self._let("exact", settled(high * factor1))
        small = self._let("small", high * factor2 + low * factor)
        total = self._leading(exponent + exact + small, 2)
        return total, self._let("low", settled(settled(exponent - total) + exact) + small)

    def tanh(self, x: Value) -> Value:
        size, z = self._let("size", abs(x)), self._let("z", x * x)
        far = 1 - 2 / (self._exp(self._let("twice", 2 * select(size > 20, 20, size))) + 1)
        return op("copysign", select(size < 0.625, self._odd("tanh", size, z), far), x)

    def erf(self, x: Value) -> Value:
        size = self._clamp(self._let("size", abs(x)), 6)
        z, t = self._let("z", size * size), self._let("t", (size - fit.ERF_MIDDLE) / (size + fit.ERF_MIDDLE))
        far = 1 - self._exp(self._let("minus", -z)) * self._polynomial("erfc", t)
        return op("copysign", select(size < 1, op("fma", size, self._polynomial("erf", z), size), far), x)

    # Angles.

    def sin(self, x: Value) -> Value:
        quarter, sine, cosine = self._circle(x)
        return self._flip(select((quarter & 1).equals(0), sine, cosine), self._sign_of(quarter, 1) ^ x.view(self._word))

    def cos(self, x: Value) -> Value:
        quarter, sine, cosine = self._circle(x)
        return self._flip(select((quarter & 1).equals(0), cosine, sine), self._sign_of(quarter + 1, 1))

    def tan(self, x: Value) -> Value:
        quarter, sine, cosine = self._circle(x)
        even = self._let("even", (quarter & 1).equals(0))
        ratio = select(even, sine, cosine) / select(even, cosine, sine)
        return self._flip(ratio, self._sign_of(quarter, 0) ^ x.view(self._word))

    def _sign_of(self, word: Value, bit: int) -> Value:
        return word << self._sign.bit_length() - 1 - bit

    def _flip(self, x: Value, sign: Value) -> Value:
        return (x.view(self._word) ^ (sign & self._sign)).view(self._type)

    def _circle(self, x: Value) -> tuple[Value, Value, Value]:
        """q, sin(r) and cos(r), for |x| = q * pi/2 + r. Only the last two bits of q are right."""
        reach, size = 20 if self._wide else 12, self._let("size", abs(x))
        n = self._let("n", op("round", size * (2 / fit.pi())))
        quarter = self._let("quarter", (n + 1.5 * 2**self._point).view(self._word))
        rest = self._subtract(size, n, fit.pieces(fit.pi() / 2, self._point + 1 - reach, 4))
        with self._writer.when(size >= 2**reach):
            huge_quarter, huge_rest = self._reduce_huge(size)
            self._writer.set(quarter, huge_quarter)
            self._writer.set(rest, select(op("isinf", size), math.nan, huge_rest))
        z = self._let("z", rest * rest)
        cosine = op("fma", z, self._polynomial("cos", z), 1)
        return quarter, self._let("sine", self._odd("sin", rest, z)), self._let("cosine", cosine)

    def _reduce_huge(self, x: Value) -> tuple[Value, Value]:
        """Payne and Hanek's way: multiply, in integer limbs, by just those bits of 2/pi that matter at x's exponent."""
        limb = 27 if self._wide else 12
        mask, bits = 2**limb - 1, self._let("bits", x.view(self._word))
        digits = self._let("digits", (bits & 2**self._point - 1) | 2**self._point)
        # x is digits * 2**(limb * (place - 2) + shift).
        exponent = self._let("e", (bits >> self._point).to("int32") - (self._bias + self._point - 2 * limb))
        place = self._let("place", (exponent * (2**16 // limb + 1)) >> 16)
        shift = self._let("shift", (exponent - place * limb).to(self._word))
        parts = [(digits << shift) & mask, (digits >> limb - shift) & mask, digits >> 2 * limb - shift]
        parts = [self._let("part", part) for part in parts]
        last, width = (self._bias + 1 - self._point + 2 * limb) // limb, _COLUMNS + len(parts)
        table = [int(2 / fit.pi() * Fraction(2) ** (limb * k)) & mask for k in range(-2, last + width - 2)]
        window: list[Value | int] = [*table]
        for step in (2**k for k in reversed(range(last.bit_length()))):
            moved, pairs = (
                self._let("moved", (place & step).differs(0)),
                zip(window[step:] + [0] * step, window, strict=True),
            )
            window = [self._let("limb", select(moved, *pair, self._word)) for pair in list(pairs)[: width + step - 1]]
        columns: list[Value] = []  # From the last of the fraction to the units, each with the carry from before.
        for k in reversed(range(_COLUMNS + 1)):
            total = parts[0] * window[k] + parts[1] * window[k + 1] + parts[2] * window[k + 2]
            columns.append(self._let("column", total + (columns[-1] >> limb) if columns else total))
        units, first = columns.pop(), columns.pop()
        up = self._let("up", (first >> limb - 1) & 1)
        fraction = ((first & mask) - (up << limb)).to("int32").to(self._type)
        for column in reversed(columns):
            fraction = self._settled(fraction) * 2**limb + (column & mask).to("int32").to(self._type)
        return units + up, self._settled(fraction) * (fit.pi() / 2 ** (limb * _COLUMNS + 1))

    def atan(self, x: Value) -> Value:
        size = self._let("size", abs(x))
        steep = self._let("steep", size > 1)
        angle = self._octant(select(steep, 1, size), select(steep, select(size > 2.0**100, 2.0**100, size), 1))
        return op("copysign", select(steep, fit.pi() / 2 - angle, angle), x)

    def atan2(self, y: Value, x: Value) -> Value:
        steep = self._let("steep", abs(y) > abs(x))
        less, more = (self._let("side", abs(select(steep, *pair))) for pair in ((x, y), (y, x)))
        # The sum of the sides must not overflow, nor their difference underflow; 0 / 0 counts as 0, and inf / inf as 1.
        scale, endless = (
            self._let("scale", select(more > 2.0**100, 2.0**-8, select(more < 2.0**-100, 2.0**24, 1, self._type))),
            op("isinf", more),
        )
        endless = self._let("endless", endless)
        angle = self._octant(
            select(endless, op("isinf", less).to(self._type), less * scale),
            select(endless | more.equals(0), 1, more * scale),
        )
        angle = self._let("angle", select(steep, fit.pi() / 2 - angle, angle))
        angle = op("copysign", select(x.view(self._word) < 0, fit.pi() - angle, angle), y)
        return select(op("isnan", x) | op("isnan", y), math.nan, angle)

    def _octant(self, less: Value, more: Value) -> Value:
        """atan(less / more), measured from pi/4 where that is nearer than 0."""
        less, more = self._let("less", less), self._let("more", more)
        upper = self._let("upper", less > more * (math.sqrt(2) - 1))
        t = self._let("t", select(upper, less - more, less) / select(upper, less + more, more))
        angle = self._odd("atan", t, self._let("z", t * t))
        return self._let("angle", angle + select(upper, fit.pi() / 4, 0, self._type))

    # Division that rounds down, as NumPy does it: from the exact remainder.

    def mod(self, a: Value, b: Value) -> Value:
        rest, past = self._remainder(a, b)
        return op("copysign", select(past, rest + b, rest), b)

    def floordiv(self, a: Value, b: Value) -> Value:
        rest, past = self._remainder(a, b)
        near = self._let("near", (a - rest) / b - past.to(self._type))
        below = self._let("below", op("floor", near))
        quotient = select(b.equals(0), a / b, select(near - below > 0.5, below + 1, below))
        return op("copysign", quotient, (a.view(self._word) ^ b.view(self._word)).view(self._type))

    def _remainder(self, a: Value, b: Value) -> tuple[Value, Value]:
        """C's fmod, by long division of the digits; and whether it is on the other side of 0 from b."""
        (digits, exponent), (divisor, unit) = self._digits(a), self._digits(b)
        divides = self._let("divides", (abs(a) >= abs(b)) & (abs(a) < math.inf) & (abs(b) > 0))
        left = self._let("left", select(divides, exponent - unit, 0))
        with self._writer.until(left.equals(0)):
            step = self._let("step", op("min", left, 10 if self._wide else 7))
            self._writer.set(digits, (digits << step) % divisor)
            self._writer.set(left, left - step)
        size = self._settled(digits.to(self._type) * 2.0**-self._point) * (unit << self._point).view(self._type)
        rest = self._let("rest", select(divides, op("copysign", size, a), select(abs(a) < abs(b), a, math.nan)))
        return rest, self._let("past", ((rest < 0) & (b > 0)) | ((rest > 0) & (b < 0)))

    def _digits(self, x: Value) -> tuple[Value, Value]:
        bits = self._let("bits", x.view(self._word) & ~self._sign)
        exponent = self._let("e", op("max", bits >> self._point, 1))
        return self._let("digits", bits - ((exponent - 1) << self._point)), exponent

    # Parts.

    def _clamp(self, x: Value, limit: float) -> Value:
        """NaN passes."""
        if self._regroups:  # There, min and max must look out for it on both sides.
            return self._let("x", select(x < -limit, -limit, select(x > limit, limit, x)))
        return self._let("x", op("max", op("min", x, limit), -limit))

    def _subtract(self, x: Value, n: Value, pieces: list[float]) -> Value:
        for piece in pieces[:-1]:
            x = self._settled(op("fma", n, -piece, x))
        return self._let("rest", self._settled(op("fma", n, -pieces[-1], x)))

    def _settled(self, x: Value) -> Value:
        """x, where no algebra sees through it. Without "opaque" a minimum serves, which changes one NaN to another."""
        if not self._regroups:
            return x
        return op("opaque", x) if self._has_opaque else op("min", x.view(self._word), ~self._sign - 1).view(self._type)

    def _leading(self, x: Value, share: int) -> Value:
        """x cut to a half or a third of its bits."""
        dropped = self._point + 1 - (self._point + 1) // share
        return self._let("leading", (x.view(self._word) & -(2**dropped)).view(self._type))

    def _odd(self, name: str, x: Value, z: Value) -> Value:
        return op("fma", x * z, self._polynomial(name, z), x)

    def _polynomial(self, name: str, x: Value) -> Value:
        *lower, before, last = fit.polynomial(name, self._type)
        total = op("fma", x, last, before)
        for coefficient in reversed(lower):
            total = op("fma", total, x, coefficient)
        return self._let("series", total)

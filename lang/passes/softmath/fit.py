"""The constants and polynomials of `softmath`, derived on first use, in decimal arithmetic so that all hosts agree."""

import decimal
import functools
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

_DIGITS = decimal.Context(prec=60)
_PI_BITS = 1400  # The largest float64 needs about 1,200 bits of 2/pi.


@functools.cache
def pi() -> Fraction:
    """By Machin's formula."""

    def arccot(n: int) -> int:
        total, power, odd = 0, 2**_PI_BITS // n, 1
        while power:
            total += power // odd if odd % 4 == 1 else -(power // odd)
            power, odd = power // n**2, odd + 2
        return total

    return Fraction(16 * arccot(5) - 4 * arccot(239), 2**_PI_BITS)


@functools.cache
def ln2() -> Fraction:
    return Fraction(_DIGITS.ln(2))


def pieces(value: Fraction, bits: int, count: int) -> list[float]:
    """Floats that add up to `value`. All but the last have only so many bits, so that products with them are exact."""
    parts = []
    for _ in range(count - 1):
        unit = Fraction(2) ** (math.frexp(value)[1] - bits)
        parts.append(round(value / unit) * unit)
        value -= parts[-1]
    return [*map(float, parts), float(value)]


def _series(x: Decimal, coefficient: Callable[[int], Decimal]) -> Decimal:
    total, power, k = Decimal(0), Decimal(1), 0
    while abs(term := power * coefficient(k)) > Decimal("1e-45"):
        total, power, k = total + term, power * x, k + 1
    return total


def _over_factorial(n: int) -> Decimal:
    return Decimal(1) / math.factorial(n)


def _erf_over_x(z: Decimal) -> Decimal:
    root_pi = (Decimal(pi().numerator) / pi().denominator).sqrt()
    return 2 / root_pi * _series(-z, lambda k: _over_factorial(k) / (2 * k + 1))


def _scaled_erfc(t: Decimal) -> Decimal:
    x = Decimal(ERF_MIDDLE) * (1 + t) / (1 - t)
    return (1 - x * _erf_over_x(x * x)) * (x * x).exp()


def _tanh_tail(z: Decimal) -> Decimal:
    x = z.sqrt()
    return ((1 - 2 / ((2 * x).exp() + 1)) / x - 1) / z


ERF_MIDDLE = 2.5
_ATANH_END = 0.02944  # ((sqrt(2) - 1) / (sqrt(2) + 1))**2

# Name -> (function, interval, coefficients for float32 and for float64). With z = x * x:
_FITS: dict[str, tuple[Callable[[Decimal], Decimal], tuple[float, float], tuple[int, int]]] = {
    # exp(x) = 1 + x + z * P(x), and 2**x = 1 + x * P(x).
    "exp": (lambda x: _series(x, lambda k: _over_factorial(k + 2)), (-0.347, 0.347), (5, 11)),
    "exp2": (lambda x: _series(x, lambda k: _DIGITS.ln(2) ** (k + 1) * _over_factorial(k + 1)), (-0.5, 0.5), (6, 12)),
    # 2 * atanh(x) = 2 * x + x * z * P(z), and 3 * atanh(x) = 3 * x + x * z + x * z * z * P(z).
    "log": (lambda z: _series(z, lambda k: Decimal(2) / (2 * k + 3)), (0, _ATANH_END), (3, 7)),
    "pow": (lambda z: _series(z, lambda k: Decimal(3) / (2 * k + 5)), (0, _ATANH_END), (4, 8)),
    # cos(x) = 1 + z * P(z). The next three are each x + x * z * P(z).
    "cos": (lambda z: _series(-z, lambda k: -_over_factorial(2 * k + 2)), (0, 0.62), (4, 7)),
    "sin": (lambda z: _series(-z, lambda k: -_over_factorial(2 * k + 3)), (0, 0.62), (4, 7)),
    "atan": (lambda z: _series(-z, lambda k: Decimal(-1) / (2 * k + 3)), (0, 0.172), (5, 11)),
    "tanh": (_tanh_tail, (0, 0.391), (5, 12)),
    # erf(x) = x + x * P(z) below 1, and 1 - exp(-z) * P((x - ERF_MIDDLE) / (x + ERF_MIDDLE)) from there to 6.
    "erf": (lambda z: _erf_over_x(z) - 1, (0, 1), (7, 13)),
    "erfc": (_scaled_erfc, (-0.429, 0.412), (8, 16)),
}


@functools.cache
def polynomial(name: str, type: str) -> tuple[float, ...]:
    """Coefficients, lowest first. They interpolate at Chebyshev's nodes, which is close to the best fit."""
    function, (low, high), counts = _FITS[name]
    count = counts[type == "float64"]
    with decimal.localcontext(_DIGITS):
        spread = (math.cos(math.pi * (k + 0.5) / count) for k in range(count))
        nodes = [Decimal(f"{(low + high + (high - low) * each) / 2:.6f}") for each in spread]
        slopes = [function(node) for node in nodes]
        for gap in range(1, count):  # Newton's divided differences.
            for k in range(count - 1, gap - 1, -1):
                slopes[k] = (slopes[k] - slopes[k - 1]) / (nodes[k] - nodes[k - gap])
        terms: list[Decimal] = []
        for node, slope in zip(reversed(nodes), reversed(slopes), strict=True):
            terms = [lower - node * same for lower, same in zip([slope, *terms], [*terms, 0], strict=True)]
    return tuple(map(float, terms))

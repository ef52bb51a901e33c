"""Kernel code that turns rows of float activations into int8, to the same integers on every device.

A quantised row is four int32 for each word of weights, then four more: the bits of the float that one step is worth,
the sum of the row's integers, and two that only keep the next row aligned.
"""

# Annotations in kernels are values that the kernel language reads, and its numbers have no Python type.
# pyright: reportInvalidTypeForm=false
# ruff: noqa: ANN001, ANN201, ANN202

import functools
from typing import Any, NamedTuple

from .. import lang as al


class Rule(NamedTuple):
    """How a row is scaled. The kernels' `factors` and `level` mean what the comments say."""

    static: bool  # Divide by factors[row], or by its only value, and clamp to +-level. Otherwise by the row's peak.
    norm: bool  # First an RMS norm, with the gains `factors` and the epsilon `level`.
    ragged: bool  # The row's length is no multiple of 16.
    ieee: bool  # The device's division is known to be correctly rounded.


@al.func
def divide(a, b):
    """a / b for a normal b > 0, correctly rounded even where the device's own division is some units off.

    Near a tie, one unit decides the integer. A quotient outside float32's normal range is only kept small or large.
    """
    top, bottom = al.bitcast(a, al.i32), al.bitcast(b, al.i32)
    numerator, denominator = top & 0x7FFFFF | 0x800000, bottom & 0x7FFFFF | 0x800000
    exponent = (top >> 23 & 0xFF) - (bottom >> 23)
    if numerator < denominator:
        numerator, exponent = numerator * 2, exponent - 1
    guess = al.i32(al.f32(numerator) / al.f32(denominator) * 2.0**23)
    rest = (numerator << 23) - guess * denominator  # Both terms wrap, but their difference is small.
    significand = guess + (2 * rest + denominator) // (2 * denominator)
    return al.bitcast((min(max(exponent, -126), 126) + 126 << 23) + significand | top >> 31 << 31, al.f32)


@al.func
def four_inputs(x, row, group, ragged):
    """x[row, 4 * group :][:4]. Past the end of a ragged row they are zeros."""
    if ragged:
        ins = x.shape[1]
        return tuple(x[row, 4 * group + j] if 4 * group + j < ins else 0.0 for j in range(4))
    return al.load4(x, (row, 4 * group))


def row_quantiser(rule: Rule, keep: int, short: bool) -> Any:
    """A helper by which a whole block quantises x[row] into q[at].

    A thread loads `keep` groups of four inputs at a time. A row that fits in that (all do, if `short`) is read once.
    """
    static, norm, ragged, ieee = rule

    @al.func
    def over(a, b):
        if ieee:
            return a / b
        return divide(a, b)

    @al.func
    def load(kept, x, row, factors, first, groups):
        """Fill `kept`, past the row's end with its last group again. Returns the sum of squares."""
        squares = 0.0
        for k in al.unroll(keep):
            wanted = first + k * al.block_dim(0) + al.local_id(0)
            group = min(wanted, groups - 1)
            for j, value in enumerate(four_inputs(x, row, group, ragged)):
                kept[k, j] = value
                if norm:
                    kept[k, j] *= factors[0, min(4 * group + j, factors.shape[1] - 1)]
                    squares += value * value if wanted < groups else 0.0
        return squares

    @al.func
    def measure(kept, x, row, factors, epsilon, groups):
        """What to multiply the row by, and what one step of the result is worth."""
        peak, squares = 0.0, 0.0
        for first in range(0, 1 if short else groups, keep * al.block_dim(0)):
            squares += load(kept, x, row, factors, first, groups)
            for k in al.unroll(keep):
                for j in al.unroll(4):
                    peak = max(peak, abs(kept[k, j]))
        # Floats of one sign are in the order of their bits, and GPUs reduce integers faster.
        peak = al.bitcast(al.block_max(al.bitcast(peak, al.i32)), al.f32)
        # The norm's own factor cancels out of the integers. Leaving it out of them keeps them the same on all
        # devices, whatever the order of the sum.
        if norm:
            rms = max(al.sqrt(al.block_sum(squares) / al.f32(x.shape[1]) + epsilon), 1e-30)
            return over(127.0, max(peak, 1e-5 * rms)), max(peak / rms, 1e-5) * (1 / 127)
        return over(127.0, max(peak, 1e-5)), max(peak, 1e-5) * (1 / 127)

    @al.func
    def quantise_row(x, row, factors, level, q, at):
        groups, span = (x.shape[1] + 15 >> 4) * 4, keep * al.block_dim(0)
        kept = al.local((keep, 4), al.f32)
        if static:
            factor = step = factors[0, min(row, factors.shape[1] - 1)]
        else:
            factor, step = measure(kept, x, row, factors, level, groups)
        total = 0
        for first in range(0, 1 if short else groups, span):
            if static or (not short and groups > span):
                load(kept, x, row, factors, first, groups)
            for k in al.unroll(keep):
                packed = 0
                for j in al.unroll(4):
                    scaled = al.clamp(over(kept[k, j], factor), -level, level) if static else kept[k, j] * factor
                    packed |= (al.i32(al.round(scaled)) & 0xFF) << 8 * j
                group = first + k * al.block_dim(0) + al.local_id(0)
                if group < groups:
                    q[at, group] = packed
                    total = al.dot4(packed, 0x01010101, total)
        total = al.block_sum(total)
        if al.local_id(0) == 0:
            q[at, q.shape[1] - 4] = al.bitcast(step, al.i32)
            q[at, q.shape[1] - 3] = total

    return quantise_row


@functools.cache
def quantiser(rule: Rule, threads: int, keep: int) -> al.Kernel:
    """The kernel that quantises one row in each block."""
    quantise_row = row_quantiser(rule, keep, short=False)

    @al.kernel(block=threads, checked=False)
    def bitnet_quantise(x: al.Array2D[al.f32], factors: al.Array2D[al.f32], level: al.f32, q: al.Array2D[al.i32]):
        quantise_row(x, al.block_id(0), factors, level, q, al.block_id(0))

    return bitnet_quantise

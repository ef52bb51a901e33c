"""The kernels that multiply rows by packed weights. One algorithm serves all devices, under different `Tiling`s.

They are unchecked: every index is derived from the shapes of the arrays, which `Linear` has checked.
"""

# pyright: reportInvalidTypeForm=false
# ruff: noqa: ANN001, ANN202

import functools
from typing import Any, NamedTuple

from .. import lang as al
from .layout import TILE
from .quantise import Rule, four_inputs, row_quantiser


class Tiling(NamedTuple):
    """How a block's threads share its `lanes * outs` outputs of `rows` rows."""

    lanes: int  # Threads across the outputs.
    outs: int  # Neighbouring outputs of a thread: 1 or 4.
    splits: int  # Threads across the inputs, a multiple of 4; or 1, with `outs` 1. Their sums meet in shared memory.
    rows: int  # Each decoded weight is used for this many.
    ahead: int  # Loads of weights that a thread keeps in flight.

    def grid(self, rows: int, outs: int) -> tuple[int, int]:
        """Rows are the fast axis, so that blocks which read the same weights run together."""
        return -(-rows // self.rows), -(-outs // (self.lanes * self.outs))


@al.func
def _add_floats(sums, codes, x, rows, word, ragged):
    """Add twice the products of one word of inputs. A shift and a mask make a code the float -2, 0 or 2."""
    parts = al.local((len(rows), len(codes)), al.f32)  # One long chain of additions would round 16 times worse.
    for quarter in al.unroll(4):
        inputs = tuple(four_inputs(x, row, 4 * word + quarter, ragged) for row in rows)
        for o, code in enumerate(codes):
            for j in al.unroll(4):
                weight = al.bitcast(code << 30 - 8 * quarter - 2 * j & -0x40000000, al.f32)
                for r in al.unroll(len(rows)):
                    value = inputs[r][j]
                    parts[r, o] = al.fma(weight, value, parts[r, o]) if quarter + j else weight * value
    for r in al.unroll(len(rows)):
        for o in al.unroll(len(codes)):
            sums[r, o] += parts[r, o]


@al.func
def _add_bytes(sums, codes, q, rows, word, ragged):
    """Add the products of one word of inputs with the codes, which are the weights plus one."""
    inputs = tuple(al.load4(q, (row, 4 * word)) for row in rows)
    for o, code in enumerate(codes):
        for j in al.unroll(4):
            for r in al.unroll(len(rows)):
                sums[r, o] = al.dot4(inputs[r][j], code >> 2 * j & 0x03030303, sums[r, o])


def _helpers(tiling: Tiling, quantised: bool, ragged: bool, short: bool) -> tuple[Any, Any]:
    """A block's work in two parts: asking for its first weights, and all the rest. If `short`, there are no more."""
    lanes, outs, splits, rows, ahead = tiling
    width = lanes * outs
    add, dtype = (_add_bytes, al.i32) if quantised else (_add_floats, al.f32)

    @al.func
    def place():
        if splits == 1:
            return al.local_id(0), 0
        return al.local_id(0) % lanes, al.local_id(0) // lanes

    @al.func
    def output():
        """The one that this thread stores."""
        return al.block_id(1) * width + (al.local_id(0) if splits == 1 else al.local_id(0) % width)

    @al.func
    def fetch(held, weights, words, first):
        lane, split = place()
        tile = al.block_id(1)
        if width > TILE:
            tile = min(tile * (width // TILE) + lane // (TILE // outs), weights.shape[0] // (words * TILE) - 1)
            lane = lane % (TILE // outs)
        for a in al.unroll(ahead):
            word = tile * words + min(first + split + a * splits, words - 1)
            if outs == 1:
                held[a, 0] = weights[word * TILE + lane]
            else:
                for o, code in enumerate(al.load4(weights, 4 * (word * (TILE // 4) + lane))):
                    held[a, o] = code

    @al.func
    def begin(weights, words, affine):
        held = al.local((ahead, outs), al.i32)
        fetch(held, weights, words, 0)
        out = min(output(), affine.shape[1] - 1)
        return held, affine[0, out], affine[1, out]  # Asked for now, these two arrive in the shadow of the weights.

    @al.func
    def store(total, r, x, scale, bias, y):
        row, out = al.block_id(0) * rows + r, output()
        if row < y.shape[0] and out < y.shape[1]:
            if quantised:
                at, end = min(row, x.shape[0] - 1), x.shape[1]
                value = al.f32(total - x[at, end - 3]) * al.bitcast(x[at, end - 4], al.f32)
            else:
                value = total * 0.5
            y[row, out] = value * scale + bias

    @al.func
    def finish(begun, weights, words, x, y):
        held, scale, bias = begun
        lane, split = place()
        sums = al.local((rows, outs), dtype)
        mine = tuple(min(al.block_id(0) * rows + r, x.shape[0] - 1) for r in range(rows))
        for first in range(0, 1 if short else words, ahead * splits):
            for a in al.unroll(ahead):
                # Past the end, codes of 0 add nothing. A branch would keep the loads of x from starting early.
                word = first + split + a * splits
                codes = tuple(held[a, o] if ahead * splits == 1 or word < words else 0 for o in range(outs))
                add(sums, codes, x, mine, min(word, words - 1), ragged)
            if not short and first + ahead * splits < words:
                fetch(held, weights, words, first + ahead * splits)
        if splits == 1:
            for r in al.unroll(rows):
                store(sums[r, 0], r, x, scale, bias, y)
        else:
            parts = al.shared((rows * width, splits + 4 * (splits >= 32)), dtype)  # Padded against bank conflicts.
            for r in al.unroll(rows):
                for o in al.unroll(outs):
                    parts[r * width + lane * outs + o, split] = sums[r, o]
            al.barrier()
            for start in al.unroll(0, rows * width, lanes * splits):
                item = start + al.local_id(0)
                if item < rows * width:
                    total = sum(tuple(sum(al.load4(parts, (item, s))) for s in range(0, splits, 4)))
                    store(total, item // width, x, scale, bias, y)

    return begin, finish


@functools.cache
def product(tiling: Tiling, quantised: bool, ragged: bool) -> al.Kernel:
    """y = x @ weights.T * affine[0] + affine[1], for an x of floats or of rows from `quantiser`."""
    begin, finish = _helpers(tiling, quantised, ragged, short=False)
    item = al.i32 if quantised else al.f32

    @al.kernel(block=tiling.lanes * tiling.splits, checked=False)
    def bitnet_product(
        x: al.Array2D[item], weights: al.Array[al.i32], affine: al.Array2D[al.f32], y: al.Array2D[al.f32]
    ):
        words = x.shape[1] // 4 - 1 if quantised else (x.shape[1] + 15) // 16
        begun = begin(weights, words, affine)
        finish(begun, weights, words, x, y)

    return bitnet_product


@functools.cache
def fused(tiling: Tiling, rule: Rule) -> al.Kernel:
    """`quantiser` and `product` in one launch. Each block quantises its row again, while its weights arrive.

    The row may have up to `tiling.ahead * tiling.splits` words.
    """
    begin, finish = _helpers(tiling, True, False, short=True)
    quantise_row = row_quantiser(rule, -(-4 * tiling.ahead // tiling.lanes), short=True)
    groups = 4 * tiling.ahead * tiling.splits

    @al.kernel(block=tiling.lanes * tiling.splits, checked=False)
    def bitnet_fused(
        x: al.Array2D[al.f32],
        factors: al.Array2D[al.f32],
        level: al.f32,
        weights: al.Array[al.i32],
        affine: al.Array2D[al.f32],
        y: al.Array2D[al.f32],
    ):
        words = (x.shape[1] + 15) // 16
        begun = begin(weights, words, affine)
        q = al.shared((1, groups + 4), al.i32)
        quantise_row(x, al.block_id(0), factors, level, q, 0)
        al.barrier()
        finish(begun, weights, words, q, y)

    return bitnet_fused

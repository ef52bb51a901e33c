"""The product for many rows, in tiles. It takes the weights as `product.product` does."""

# pyright: reportInvalidTypeForm=false
# ruff: noqa: ANN001, ANN202

import functools
from typing import NamedTuple

from .. import lang as al
from .layout import TILE


class Tiles(NamedTuple):
    """A block takes `outs` outputs of `rows` rows, and `words` words of inputs at a turn."""

    rows: int
    outs: int
    threads: int
    on_tensor_cores: bool = False
    words: int = 4

    def grid(self, rows: int, outs: int) -> tuple[int, int]:
        return -(-rows // self.rows), -(-outs // self.outs)


@al.kernel(checked=False)
def split(x: al.Array2D[al.f32], pieces: al.Array3D[al.bf16]) -> None:
    """A float32 is exactly the sum of three bfloat16, which tensor cores take. The smallest comes first."""
    row, k = al.global_id(1), al.global_id(0)
    rest = x[row, k] if k < x.shape[1] else 0.0
    for piece in (2, 1, 0):
        pieces[piece, row, k] = top = al.bitcast(al.bitcast(rest, al.i32) & -0x10000, al.f32)
        rest -= top


@functools.cache
def product(tiles: Tiles, quantised: bool) -> al.Kernel:
    """y = x @ weights.T * affine[0] + affine[1]. `pieces` sum to x: they are x itself, its `split`, or its bytes."""
    rows, outs, threads, on_tensor_cores, words = tiles
    depth, each = 16 * words, words * outs // threads
    factor = al.i8 if quantised else al.bf16 if on_tensor_cores else al.f32
    item, count = al.i32 if quantised else al.f32, 3 if factor is al.bf16 else 1

    @al.func
    def fetch(weights, length, first):
        """This thread's share of a turn's words. Past the end there are none, for codes of 0 add nothing."""
        held = al.local(each, al.i32)
        for k in al.unroll(each):
            word, out = divmod(k * threads + al.local_id(), outs)
            at = ((al.block_id(1) * outs + out) // TILE * length + first + word) * TILE + out % TILE
            held[k] = weights[at] if first + word < length and at < len(weights) else 0
        return tuple(held[k] for k in range(each))

    @al.func
    def decoded(codes):
        """Twice the weights as floats, or one more than each as bytes."""
        k = al.arange(depth)
        word = al.load_tile(codes, (0, 0), outs)[:, None]
        for other in al.unroll(1, words):
            word = al.where(k >> 4 == other, al.load_tile(codes, (other, 0), outs)[:, None], word)
        if quantised:
            return al.i8(word >> 8 * (k & 3) + 2 * (k >> 2 & 3) & 3)
        return factor(al.bitcast(word << 30 - 2 * (k & 15) & -0x40000000, al.f32))

    @al.kernel(block=threads, checked=False)
    def bitnet_tiles(
        pieces: al.Array3D[factor],
        x: al.Array2D[item],
        weights: al.Array[al.i32],
        affine: al.Array2D[al.f32],
        y: al.Array2D[al.f32],
    ):
        row, out = al.block_id(0) * rows, al.block_id(1) * outs
        length = x.shape[1] // 4 - 1 if quantised else (x.shape[1] + 15) // 16
        codes, held = al.shared((words, outs), al.i32), fetch(weights, length, 0)
        total = al.zeros((outs, rows) if on_tensor_cores else (rows, outs), item)
        for first in range(0, length, words):
            for k in al.unroll(each):
                codes[divmod(k * threads + al.local_id(), outs)] = held[k]
            held, ternary = fetch(weights, length, first + words), decoded(codes)
            inputs = [al.load_tile(pieces, (k, row, 16 * first), (rows, depth)) for k in range(count)]
            # Tensor cores take their left factor from registers.
            part = sum([ternary @ some.T if on_tensor_cores else some @ ternary.T for some in inputs])
            total += part if quantised else part * 0.5  # Short sums round less, and tensor cores truncate.
        total = total.T if on_tensor_cores else total
        if quantised:
            scale, bias = (al.load_tile(x, (row, x.shape[1] - k), (rows, 1)) for k in (4, 3))
            total = al.f32(total - bias) * al.bitcast(scale, al.f32)
        al.store_tile(
            y, (row, out), total * al.load_tile(affine, (0, out), outs) + al.load_tile(affine, (1, out), outs)
        )

    return bitnet_tiles

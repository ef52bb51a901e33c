"""The product for many rows, in tiles. It takes the weights as `product.product` does."""

# pyright: reportInvalidTypeForm=false
# ruff: noqa: ANN001, ANN202

import functools
from typing import NamedTuple

from .. import lang as al
from .layout import TILE

_WORDS = 4  # Of inputs, at a turn.


class Tiles(NamedTuple):
    """A block takes `outs` outputs of `rows` rows, and one of `splits` shares of the inputs."""

    rows: int
    outs: int
    threads: int
    on_tensor_cores: bool = False
    splits: int = 1

    def grid(self, rows: int, outs: int) -> tuple[int, int, int]:
        return -(-rows // self.rows), -(-outs // self.outs), self.splits


@al.kernel(checked=False)
def bitnet_split(x: al.Array2D[al.f32], pieces: al.Array3D[al.bf16]) -> None:
    """A float32 is exactly the sum of three bfloat16, which tensor cores take. The smallest comes first."""
    row, k = al.global_id(1), al.global_id(0)
    rest = x[row, k] if k < x.shape[1] else 0.0
    for piece in (2, 1, 0):
        pieces[piece, row, k] = top = al.bitcast(al.bitcast(rest, al.i32) & -0x10000, al.f32)
        rest -= top


@al.kernel(checked=False)
def bitnet_add(parts: al.Array3D[al.f32], y: al.Array2D[al.f32]) -> None:
    row, out, total = al.global_id(1), al.global_id(0), 0.0
    for part in range(len(parts)):
        total += parts[part, row, out]
    y[row, out] = total


@functools.cache
def product(tiles: Tiles) -> al.Kernel:
    """`parts` sum to x @ weights.T * affine[0] + affine[1]. `pieces` are x itself, or what `bitnet_split` gives."""
    rows, outs, threads, on_tensor_cores, _ = tiles
    depth, each = 16 * _WORDS, _WORDS * outs // threads
    factor, count = (al.bf16, 3) if on_tensor_cores else (al.f32, 1)

    @al.func
    def fetch(weights, words, first):
        """This thread's share of a turn's weights."""
        held = al.local(each, al.i32)
        for k in al.unroll(each):
            word, out = divmod(k * threads + al.local_id(), outs)
            at = ((al.block_id(1) * outs + out) // TILE * words + first + word) * TILE + out % TILE
            held[k] = weights[min(at, len(weights) - 1)]  # Any will do for inputs past the end, which are 0.
        return tuple(held[k] for k in range(each))

    @al.func
    def doubled(codes):
        """A shift and a mask make a code the float -2, 0 or 2."""
        k, word = al.arange(depth), al.load_tile(codes, (0, 0), outs)[:, None]
        for other in al.unroll(1, _WORDS):
            word = al.where(k >> 4 == other, al.load_tile(codes, (other, 0), outs)[:, None], word)
        return factor(al.bitcast(word << 30 - 2 * (k & 15) & -0x40000000, al.f32))

    @al.kernel(block=threads, checked=False)
    def bitnet_tiles(
        pieces: al.Array3D[factor], weights: al.Array[al.i32], affine: al.Array2D[al.f32], parts: al.Array3D[al.f32]
    ):
        row, out, part = al.block_id(0) * rows, al.block_id(1) * outs, al.block_id(2)
        words, step = (pieces.shape[2] + 15) // 16, _WORDS * len(parts)
        codes, held = al.shared((_WORDS, outs), al.i32), fetch(weights, words, _WORDS * part)
        total = al.zeros((outs, rows) if on_tensor_cores else (rows, outs))
        for first in range(_WORDS * part, words, step):
            for k in al.unroll(each):
                codes[divmod(k * threads + al.local_id(), outs)] = held[k]
            held, ternary = fetch(weights, words, first + step), doubled(codes)
            inputs = [al.load_tile(pieces, (k, row, 16 * first), (rows, depth)) for k in range(count)]
            # Tensor cores take only their left factor from registers. They truncate, so each sum is kept short.
            total += 0.5 * sum([ternary @ some.T if on_tensor_cores else some @ ternary.T for some in inputs])
        scale, bias = al.load_tile(affine, (0, out), outs), al.load_tile(affine, (1 + part, out), outs)  # Or zeros.
        al.store_tile(parts, (part, row, out), (total.T if on_tensor_cores else total) * scale + bias)

    return bitnet_tiles

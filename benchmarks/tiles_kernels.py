"""The kernels of benchmarks/tiles.py, as a user would write them."""

import functools
import math

from anydevice import lang as al


@functools.cache
def matmul(rows: int, columns: int, depth: int, block: int) -> al.Kernel:
    @al.kernel(block=block)
    def matmul(a, b, c) -> None:  # noqa: ANN001
        i, j = al.block_id(1) * rows, al.block_id(0) * columns
        acc = al.zeros((rows, columns), al.f32)
        for k in range(0, a.shape[1], depth):
            acc += al.load_tile(a, (i, k), (rows, depth)) @ al.load_tile(b, (k, j), (depth, columns))
        al.store_tile(c, (i, j), acc)

    return matmul


@al.kernel(block=128)
def linear(x: al.Array2D[al.bf16], w: al.Array2D[al.bf16], bias: al.Array[al.f32], y: al.Array2D[al.bf16]) -> None:
    r, c = al.block_id(1) * 128, al.block_id(0) * 128
    acc = al.zeros((128, 128), al.f32)
    for k in range(0, x.shape[1], 64):
        acc += al.load_tile(x, (r, k), (128, 64)) @ al.load_tile(w, (c, k), (128, 64)).T
    al.store_tile(y, (r, c), max(acc + al.load_tile(bias, c, 128), 0.0))


@functools.cache
def attention(queries: int, keys: int, block: int, width: int = 64) -> al.Kernel:
    """Causal, over arrays of (heads, tokens, width)."""

    @al.kernel(block=block)
    def attention(q, k, v, out, scale: al.f32) -> None:  # noqa: ANN001
        head, first = al.block_id(1), al.block_id(0) * queries
        rows = first + al.arange(queries)[:, None]
        query = al.load_tile(q[head], (first, 0), (queries, width))
        peak, total = al.zeros((queries, 1)) - math.inf, al.zeros((queries, 1))
        acc = al.zeros((queries, width))
        for start in range(0, first + queries, keys):
            scores = query @ al.load_tile(k[head], (start, 0), (keys, width)).T * (scale / math.log(2))
            scores = al.where(rows >= start + al.arange(keys), scores, -math.inf)
            higher = max(peak, scores.max(axis=1, keepdims=True))
            weights, fade = al.exp2(scores - higher), al.exp2(peak - higher)
            total = total * fade + weights.sum(axis=1, keepdims=True)
            acc = acc * fade + weights.astype(v.dtype) @ al.load_tile(v[head], (start, 0), (keys, width))
            peak = higher
        al.store_tile(out[head], (first, 0), acc / total)

    return attention

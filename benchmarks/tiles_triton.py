"""The kernels of tiles_kernels.py in Triton, with the same masks at the edges."""

# ruff: noqa: ANN001, ANN201, N803

import triton
import triton.language as tl


@triton.jit
def linear(x, w, bias, y, rows, columns, depth):
    r, c = tl.program_id(1) * 128 + tl.arange(0, 128), tl.program_id(0) * 128 + tl.arange(0, 128)
    acc = tl.zeros((128, 128), tl.float32)
    for start in range(0, depth, 64):
        k = start + tl.arange(0, 64)[None, :]
        left = tl.load(x + r[:, None] * depth + k, (r[:, None] < rows) & (k < depth), 0.0)
        right = tl.load(w + c[:, None] * depth + k, (c[:, None] < columns) & (k < depth), 0.0)
        acc = tl.dot(left, right.T, acc)
    result = tl.maximum(acc + tl.load(bias + c, c < columns, 0.0)[None, :], 0.0)
    tl.store(y + r[:, None] * columns + c[None, :], result, (r[:, None] < rows) & (c[None, :] < columns))


@triton.jit
def attention(q, k, v, out, scale, tokens, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    across, first = tl.program_id(1) * tokens * 64 + tl.arange(0, 64)[None, :], tl.program_id(0) * QUERIES
    rows = first + tl.arange(0, QUERIES)[:, None]
    query = tl.load(q + rows * 64 + across, rows < tokens, 0.0)
    peak, total = tl.full((QUERIES,), float("-inf"), tl.float32), tl.zeros((QUERIES,), tl.float32)
    acc = tl.zeros((QUERIES, 64), tl.float32)
    for start in range(0, first + QUERIES, KEYS):
        keys = start + tl.arange(0, KEYS)
        places, inside = keys[:, None] * 64 + across, keys[:, None] < tokens
        scores = tl.dot(query, tl.load(k + places, inside, 0.0).T) * (scale * 1.4426950408889634)
        scores = tl.where(rows >= keys[None, :], scores, float("-inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        total = total * fade + tl.sum(weights, 1)
        acc = tl.dot(weights.to(query.dtype), tl.load(v + places, inside, 0.0), acc * fade[:, None])
        peak = higher
    tl.store(out + rows * 64 + across, acc / total[:, None], rows < tokens)

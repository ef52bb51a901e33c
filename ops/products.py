"""`matmul`: its shapes and types, and which of `product_kernels` does it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .. import lang as al
from ..registry import ArgumentError, ArgumentTypeError
from . import product_kernels as kernels
from . import tuning
from .arguments import BFLOAT16, as_dtype, is_float, total_for, widened
from .calls import call
from .plans import Operand, Plan, blocks, index_type
from .product_kernels import Tiling
from .reductions import Reduction, reduce_rows

_FACTORS = {np.dtype(each) for each in ("float32", "float16", BFLOAT16, "int8")}  # Those that tiles take.
_MOST_BATCH_AXES = 3
_FEW = 4  # Rows, which each thread keeps sums for.

# Each tiling's speed on a large product, beside the best.
_ON_HOPPER = {
    Tiling(128, 256, 64, 256): 1.0,
    Tiling(128, 128, 64, 128): 0.91,
    Tiling(64, 128, 64, 128): 0.65,
    Tiling(64, 64, 64, 128): 0.45,
    Tiling(16, 64, 128, 128): 0.15,
}
_ON_TENSOR_CORES = {tiling: speed for tiling, speed in _ON_HOPPER.items() if tiling.threads == 128}
_ON_A_GPU = {Tiling(128, 128, 32, 128): 1.0, Tiling(64, 64, 32, 128): 0.85, Tiling(16, 64, 32, 128): 0.35}
_ON_HOPPER_IN_F32 = {Tiling(128, 256, 16, 256): 1.05, **_ON_A_GPU}
_ON_A_CPU = {
    Tiling(256, 256, 128, 16): 1.0,
    Tiling(128, 128, 64, 16): 0.95,
    Tiling(64, 64, 64, 16): 0.75,
    Tiling(16, 64, 64, 16): 0.4,
}


class _Launch(NamedTuple):
    kernel: Callable[[np.dtype, Any], al.Kernel]  # For the types of the sums and of the ids.
    threads: int  # In a block.
    blocks: int  # For each matrix and part.
    step: int  # Along the inner axis,
    turns: int  # and how many of them each part has.


class _Choice(NamedTuple):
    time: float
    tiling: Tiling
    parts: int  # Of the inner axis, where tiles are few.
    rows: int  # That it serves. Any others would leave most of the last wave of blocks idle.


def _tilings(plan: Plan, on_tensor_cores: bool) -> dict[Tiling, float]:
    if plan.style is tuning.GPU and "wgmma" in plan.attrs.features:
        return _ON_HOPPER if on_tensor_cores else _ON_HOPPER_IN_F32
    if plan.style is tuning.GPU and on_tensor_cores:
        return _ON_TENSOR_CORES
    if plan.style is tuning.PLAIN:
        return {Tiling(32, 32, 16, min(64, plan.block)): 1.0}
    return _ON_A_GPU if plan.style is tuning.GPU else _ON_A_CPU


def _choice(plan: Plan, tiling: Tiling, speed: float, c: Operand, inner: int) -> _Choice:
    """With its waste at the edges and in the last wave."""
    *outer, rows, columns = c.shape
    units, across = plan.style.units, math.prod(outer) * blocks(columns, tiling.columns)
    count, each = across * blocks(rows, tiling.rows), tiling.rows * tiling.columns / speed
    if 2 * count <= units and (parts := min(2 * units // count, inner // 512)) > 1:
        return _Choice(blocks(count * parts, units) / parts * each * 1.2, tiling, parts, rows)
    waves, served = count // units, count // units * units // across
    rest = 0.25 + 2 * across * (rows / tiling.rows - served) / units  # In waves, as another launch.
    if plan.style is tuning.GPU and served and inner >= 1024 and count % units and rest < 1:
        return _Choice((waves + rest) * each, tiling, 1, served * tiling.rows)
    return _Choice(blocks(count, units) * each, tiling, 1, rows)


def _aligned(plan: Plan, factor: Operand, multiple: int) -> Operand:
    """It, or a copy, with rows that start at multiples of that many bytes."""
    (*outer, length), (*_, pitch, step) = factor.shape, factor.strides
    if abs(pitch) < abs(step):
        return _aligned(plan, factor.swapped(), multiple).swapped()
    if pitch % multiple == 0 and step == factor.dtype.itemsize:
        return factor
    _copy(plan, factor, copy := plan.empty((*outer, blocks(length, 64) * 64), factor.dtype)[..., :length])
    return copy


def _copy(plan: Plan, source: Operand, target: Operand) -> None:
    *outer, rows, columns = target.shape
    plan.launch(
        kernels.copying(plan.block, index_type(target)),
        (source, target),
        threads=(columns, blocks(rows, 8), math.prod(outer)),
    )


def _in_tiles(plan: Plan, a: Operand, b: Operand, c: Operand, total: np.dtype) -> None:
    (rows, inner), columns = a.shape[-2:], b.shape[-1]
    on_tensor_cores = "mma" in plan.attrs.features and _promoted(a, b).itemsize < 4
    if on_tensor_cores and min(rows, columns) >= 512 and inner:
        # Whole lines of the cache are a quarter quicker, and 16 bytes several times quicker than fewer.
        a, b = (_aligned(plan, each, 128 if min(rows, columns) >= 2048 else 16) for each in (a, b))
    _, tiling, parts, served = min(_choice(plan, *each, c, inner) for each in _tilings(plan, on_tensor_cores).items())
    if served < rows:
        _multiply(plan, a[..., served:, :], b, c[..., served:, :], total)
        a, c = a[..., :served, :], c[..., :served, :]
    turns = blocks(max(inner, 1), parts * tiling.depth)
    turns = min(turns, plan.style.longest) if plan.style is tuning.PLAIN else turns
    count = blocks(served, tiling.rows) * blocks(columns, tiling.columns)
    launch = _Launch(partial(kernels.in_tiles, tiling), tiling.threads, count, tiling.depth, turns)
    _launch(plan, launch, a, b, c, total)


def _by_threads(plan: Plan, a: Operand, b: Operand, c: Operand, total: np.dtype) -> None:
    """Threads in a row read neighbours in `b`."""
    (*outer, rows, columns), inner, style = c.shape, a.shape[-1], plan.style
    some, (*_, pitch, step) = 1 if rows == 1 else _FEW, b.strides

    def turns(threads: int, step: int, least: int) -> int:
        parts = blocks(max(style.busy, 32 * style.units), math.prod(outer) * threads)
        return min(max(blocks(inner, parts * step), least // step), 16 * style.longest // step)

    if style.threads > 1 and inner >= 128 and (abs(pitch) < abs(step) or columns < 16):
        warps, step = style.threads // 32, 32 * style.run * kernels.AHEAD
        count = blocks(rows, some) * blocks(columns, warps)
        each = turns(4 * count * style.threads, step, 2048)
        launch = _Launch(partial(kernels.along, some, warps, style.run), style.threads, count, step, each)
        _launch(plan, launch, a, b.swapped(), c, total)
        return
    run = style.run if columns % style.run == 0 and columns >= 128 else 1
    threads = min(plan.block, 32 if rows * columns <= 32 * some * run else 128)
    count, step = blocks(blocks(rows, some) * columns // run, threads), kernels.AHEAD
    # A CPU keeps few rows under way at once. But the parts must not outgrow a `b` that is much repeated.
    is_streamed = style is tuning.CPU and rows <= _FEW and columns >= 256 and c.size * inner <= 64 * b.size
    each = 64 // step if is_streamed else turns(count * threads, step, 32)
    _launch(plan, _Launch(partial(kernels.across, some, run, threads), threads, count, step, each), a, b, c, total)


def _launch(plan: Plan, launch: _Launch, a: Operand, b: Operand, c: Operand, total: np.dtype) -> None:
    parts = max(blocks(a.shape[-1], launch.step * launch.turns), 1)
    products = c[None] if parts == 1 else plan.empty((parts, *c.shape), total)
    count = launch.blocks * math.prod(c.shape[:-2])
    index = al.i64 if count * launch.threads >= 2**31 else index_type(a, b, c)  # Threads may far outnumber items.
    plan.launch(launch.kernel(total, index), (a, b, products), launch.turns, grid=(count, parts))
    if parts > 1:
        sums = c if c.is_contiguous else plan.empty(c.shape, c.dtype)
        reduce_rows(plan, Reduction("sum", total, total), products.rows(0, 1), sums)
        if sums is not c:
            _copy(plan, sums, c)


def _multiply(plan: Plan, a: Operand, b: Operand, c: Operand, total: np.dtype) -> None:
    """All three have as many axes, and the last two are matrices."""
    if math.prod(b.shape[:-2]) == 1 < math.prod(c.shape[:-2]) and a.is_contiguous and c.is_contiguous:
        a, b, c = (each.reshape(math.prod(each.shape[:-1]), each.shape[-1]) for each in (a, b, c))
    if c.ndim - 2 > _MOST_BATCH_AXES:
        for k in range(c.shape[0]):
            _multiply(plan, a[min(k, a.shape[0] - 1)], b[min(k, b.shape[0] - 1)], c[k], total)
        return
    if c.shape[-1] < min(c.shape[-2], 16):
        a, b, c = b.swapped(), a.swapped(), c.swapped()
    rows, columns = c.shape[-2:]
    suits_tiles = {a.dtype, b.dtype} <= _FACTORS and total == widened(_promoted(a, b)) and plan.block >= 8
    (_in_tiles if suits_tiles and rows > _FEW and rows * columns > 128 else _by_threads)(plan, a, b, c, total)


def _promoted(a: Operand, b: Operand) -> np.dtype:
    """As NumPy has it. It has no rule for bfloat16 beside a wider integer or float16."""
    dtypes = {a.dtype, b.dtype}
    if BFLOAT16 in dtypes and any(each.itemsize > 1 for each in dtypes - {BFLOAT16}):
        dtypes = dtypes - {BFLOAT16} | {np.dtype("float32")}
    return np.result_type(*dtypes)


def _plan(plan: Plan, a: Operand, b: Operand, dtype: np.dtype | None) -> None:
    natural = _promoted(a, b)
    if dtype is None:
        dtype = plan.out.dtype if plan.out else natural if is_float(natural) else widened(natural)
    if is_float(natural) and not is_float(dtype):
        raise ArgumentTypeError(f"a product of {natural} cannot be of {dtype}: give a float type.")
    if not a.ndim or not b.ndim:
        raise ArgumentError(f"matmul takes arrays of one axis or more, not of the shapes {a.shape} and {b.shape}.")
    left, right = a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b
    try:
        outer = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    except ValueError:
        outer = None
    if outer is None or left.shape[-1] != right.shape[-2]:
        raise ArgumentError(
            f"the shapes {a.shape} and {b.shape} do not suit (..., m, k) @ (..., k, n). Is a .T missing?"
        )
    c = plan.result((*outer, *a.shape[-2:-1], *(b.shape[-1:] if b.ndim > 1 else ())), dtype, strided=True)
    c = c[..., None] if b.ndim == 1 else c
    c = c[..., None, :] if a.ndim == 1 else c
    left, right = (each[(None,) * (c.ndim - each.ndim)] if each.ndim < c.ndim else each for each in (left, right))
    if c.size:
        _multiply(plan, left, right, c, total_for(natural, dtype))


def matmul(a: Any, b: Any, /, out: Any = None, *, dtype: Any = None, device: Any = None) -> Any:
    """`a @ b`, for matrices, stacks of them and vectors, with any strides. Sums are never narrower than 32 bits."""
    return call(_plan, (a, b), (None if dtype is None else as_dtype(dtype),), out, device)

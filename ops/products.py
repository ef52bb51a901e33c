"""`matmul`: its shapes and types, and which of `product_kernels` does it."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from .. import lang as al
from ..devices import Attrs, Device
from ..registry import ArgumentError, ArgumentTypeError
from . import product_kernels as kernels
from . import tuning
from .arrays import (
    BFLOAT16,
    Array,
    as_dtype,
    as_rows,
    blocks,
    index_type,
    is_contiguous,
    is_float,
    strides_of,
    swapped,
    widened,
)
from .calls import Call
from .product_kernels import Tiling
from .reductions import Reduction, reduce_rows

_FACTORS = {np.dtype(each) for each in ("float32", "float16", BFLOAT16, "int8")}  # Those that tiles take.
_MOST_BATCH_AXES = 3
_FEW = 4  # Rows, which each thread keeps sums for.

# Each tiling's speed on a large product, beside the best.
_ON_HOPPER = {
    Tiling(128, 256, 64, 256): 1.0,
    Tiling(128, 192, 64, 256): 0.95,
    Tiling(128, 128, 64, 128): 0.91,
    Tiling(64, 128, 64, 128): 0.65,
    Tiling(64, 64, 64, 128): 0.45,
    Tiling(16, 64, 128, 128): 0.15,
}
_ON_TENSOR_CORES = {tiling: speed for tiling, speed in _ON_HOPPER.items() if tiling.threads == 128}
_ON_A_GPU = {Tiling(128, 128, 32, 128): 1.0, Tiling(64, 64, 32, 128): 0.85, Tiling(16, 64, 32, 128): 0.35}
_ON_A_CPU = {
    Tiling(256, 256, 128, 16): 1.0,
    Tiling(128, 128, 64, 16): 0.95,
    Tiling(64, 64, 64, 16): 0.75,
    Tiling(16, 64, 64, 16): 0.4,
}


class _Launch(NamedTuple):
    kernel: al.Kernel
    blocks: int  # For each matrix and part.
    length: int  # Of each part of the inner axis.
    factors: tuple[Array, Array]


def _tilings(attrs: Attrs, on_tensor_cores: bool) -> dict[Tiling, float]:
    style = tuning.style_of(attrs)
    if style is tuning.GPU and on_tensor_cores:
        return _ON_HOPPER if "wgmma" in attrs.features else _ON_TENSOR_CORES
    if style is tuning.PLAIN:
        return {Tiling(32, 32, 16, min(64, tuning.plain_block(attrs))): 1.0}
    return _ON_A_GPU if style is tuning.GPU else _ON_A_CPU


@functools.lru_cache(1024)
def _plan(attrs: Attrs, on_tensor_cores: bool, batch: int, rows: int, columns: int, inner: int) -> tuple[Tiling, int]:
    """The tiling that ends first, with its waste at the edges and in the last wave. Few tiles share the inner axis."""
    style, speeds = tuning.style_of(attrs), _tilings(attrs, on_tensor_cores)

    def parts(tiling: Tiling) -> int:
        return max(
            1, min(2 * style.units // max(count(tiling), 1), inner // 512) if 2 * count(tiling) <= style.units else 1
        )

    def count(tiling: Tiling) -> int:
        return batch * blocks(rows, tiling.rows) * blocks(columns, tiling.columns)

    def time(tiling: Tiling) -> float:
        waves = blocks(count(tiling) * parts(tiling), style.units) / parts(tiling)
        return waves * tiling.rows * tiling.columns / speeds[tiling] * (1.2 if parts(tiling) > 1 else 1)

    tiling = min(speeds, key=time)
    length = blocks(max(inner, 1), parts(tiling) * tiling.depth) * tiling.depth
    return tiling, min(length, 16 * style.longest) if style is tuning.PLAIN else length


def _aligned(device: Device, factor: Array) -> Array:
    """Tensor cores are several times quicker on rows that start at multiples of 16 bytes, which is worth a copy."""
    *_, pitch, step = strides_of(factor)
    if abs(pitch) < abs(step):
        return swapped(_aligned(device, swapped(factor)))
    dtype, (*outer, length) = as_dtype(factor.dtype), factor.shape
    if pitch % 16 == 0 and step == dtype.itemsize:
        return factor
    copy = device.empty((*outer, blocks(length, 64) * 64), dtype)[..., :length]
    kernels.copying(index_type(copy))(factor, copy, threads=(length, outer[-1], math.prod(outer[:-1])))
    return copy


def _in_tiles(device: Device, a: Array, b: Array, batch: int, total: np.dtype, index: Any) -> _Launch | None:
    """None for other types than tiles take, and for products that would leave most of one empty."""
    (rows, inner), columns, attrs = a.shape[-2:], b.shape[-1], device.attrs
    dtypes = {as_dtype(a.dtype), as_dtype(b.dtype)}
    if not dtypes <= _FACTORS or total != widened(_promoted(dtypes)):
        return None
    if rows <= _FEW or rows * columns <= 128 or tuning.plain_block(attrs) < 8:
        return None
    on_tensor_cores = "mma" in attrs.features and _promoted(dtypes).itemsize < 4
    tiling, length = _plan(attrs, on_tensor_cores, batch, rows, columns, inner)
    if on_tensor_cores and min(rows, columns) >= 512 and inner:
        a, b = _aligned(device, a), _aligned(device, b)
    count = blocks(rows, tiling.rows) * blocks(columns, tiling.columns)
    return _Launch(kernels.in_tiles(tiling, total, index), count, length, (a, b))


def _by_threads(attrs: Attrs, a: Array, b: Array, batch: int, total: np.dtype, index: Any) -> _Launch:
    """Threads in a row read neighbours in `b`."""
    (rows, inner), columns, style = a.shape[-2:], b.shape[-1], tuning.style_of(attrs)
    some, (*_, pitch, step) = 1 if rows == 1 else _FEW, strides_of(b)

    def length(threads: int, least: int) -> int:
        parts = blocks(max(style.busy, 32 * style.units), batch * threads)
        return min(blocks(max(inner, 1), parts * least) * least, 16 * style.longest)

    if style.threads > 1 and inner >= 128 and (abs(pitch) < abs(step) or columns < 16):
        warps = style.threads // 32
        kernel, count = kernels.along(some, warps, style.run, total, index), blocks(rows, some) * blocks(columns, warps)
        return _Launch(kernel, count, length(4 * count * style.threads, 2048), (a, swapped(b)))
    threads = min(tuning.plain_block(attrs), 32 if rows * columns <= 32 * some else 128)
    kernel, count = kernels.across(some, threads, total, index), blocks(blocks(rows, some) * columns, threads)
    is_streamed = style is tuning.CPU and rows <= _FEW and columns >= 256  # A CPU keeps few rows under way at once.
    return _Launch(kernel, count, 64 if is_streamed else length(count * threads, 32), (a, b))


def _multiply(device: Device, a: Array, b: Array, c: Array, total: np.dtype) -> None:
    """All three have as many axes, and the last two are matrices."""
    if c.ndim - 2 > _MOST_BATCH_AXES:
        for k in range(len(c)):
            _multiply(device, a[min(k, len(a) - 1)], b[min(k, len(b) - 1)], c[k], total)
        return
    if math.prod(b.shape[:-2]) == 1 < math.prod(c.shape[:-2]) and is_contiguous(a) and is_contiguous(c):
        a, b, c = (each.reshape((math.prod(each.shape[:-1]), each.shape[-1])) for each in (a, b, c))
    if c.shape[-1] < min(c.shape[-2], 16):
        a, b, c = swapped(b), swapped(a), swapped(c)
    (*outer, rows, columns), inner = c.shape, a.shape[-1]
    batch, index = math.prod(outer), index_type(a, b, c)
    kernel, each, length, factors = _in_tiles(device, a, b, batch, total, index) or _by_threads(
        device.attrs, a, b, batch, total, index
    )
    parts = max(blocks(inner, length), 1)
    partial = c[None] if parts == 1 else device.empty((parts, *c.shape), total)
    kernel(*factors, partial, length, grid=(each * batch, parts))
    if parts > 1:
        sums = c if is_contiguous(c) else device.empty(tuple(c.shape), as_dtype(c.dtype))
        reduce_rows(device, Reduction("sum", total, total), as_rows(partial, 0, 1), sums)
        if sums is not c:
            kernels.copying(index)(sums, c, threads=(columns, rows, batch))


def _promoted(dtypes: set[np.dtype]) -> np.dtype:
    """As NumPy has it. It has no rule for bfloat16 beside a wider integer or float16."""
    if BFLOAT16 in dtypes and any(each.itemsize > 1 for each in dtypes - {BFLOAT16}):
        dtypes = dtypes - {BFLOAT16} | {np.dtype("float32")}
    return np.result_type(*dtypes)


def matmul(a: Any, b: Any, /, out: Any = None, *, dtype: Any = None, device: Any = None) -> Any:
    """`a @ b`, for matrices, stacks of them and vectors, with any strides. Sums are never narrower than 32 bits."""
    with Call("matmul", device, out, a, b) as call:
        return _product(call, dtype)


def _product(call: Call, dtype: Any) -> Any:
    (left, right), natural = call.inputs, _promoted(set(call.dtypes))
    result = as_dtype(dtype) if dtype is not None else call.out_dtype
    result = result if result is not None else natural if is_float(natural) else widened(natural)
    if is_float(natural) and not is_float(result):
        raise ArgumentTypeError(f"matmul: a product of {natural} cannot be of {result}: give a float type.")
    shapes = tuple(left.shape), tuple(right.shape)
    if not all(shapes):
        raise ArgumentError(f"matmul takes arrays of one axis or more, not of the shapes {shapes[0]} and {shapes[1]}.")
    left, right = left[None] if left.ndim == 1 else left, right[:, None] if right.ndim == 1 else right
    outer = _broadcast(tuple(left.shape[:-2]), tuple(right.shape[:-2]))
    if outer is None or left.shape[-1] != right.shape[-2]:
        raise ArgumentError(
            f"matmul: the shapes {shapes[0]} and {shapes[1]} do not suit (..., m, k) and (..., k, n). Is a .T missing?"
        )
    shape = (*outer, *shapes[0][-2:-1], *(shapes[1][-1:] if len(shapes[1]) > 1 else ()))
    product = call.result(shape, result, strided=True)
    product = product[..., None] if len(shapes[1]) == 1 else product
    product = product[..., None, :] if len(shapes[0]) == 1 else product
    left, right = (
        each[(None,) * (product.ndim - each.ndim)] if each.ndim < product.ndim else each for each in (left, right)
    )
    total = widened(result) if is_float(result) != is_float(natural) or result.itemsize > 4 else widened(natural)
    if 0 not in shape:
        _multiply(call.device, left, right, product, total)
    return call.finish()


@functools.lru_cache(1024)
def _broadcast(*shapes: tuple[int, ...]) -> tuple[int, ...] | None:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        return None

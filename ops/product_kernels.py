"""The kernels of `matmul`. Each takes stacks of matrices, and gives a product for each part of the inner axis."""

# ruff: noqa: ANN001, ANN202

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from .. import lang as al
from .arguments import TYPES
from .calls import unravelled

AHEAD = 4  # Loads that a thread has under way.
_BAND = 8  # Rows of tiles whose blocks run together, and so share their factors in the cache.


class Tiling(NamedTuple):
    rows: int
    columns: int
    depth: int
    threads: int


@al.func
def _matrix(stack, place):
    """An axis of one matrix is repeated."""
    return stack[tuple(min(at, count - 1) for at, count in zip(place, stack.shape))] if place else stack  # noqa: B905


@al.func
def _share(a, b, parts, length):
    """This block's three matrices, its number among those of one product, and its range of the inner axis."""
    outer = parts.shape[1:-2]
    which, number = divmod(al.block_id(0), al.grid_dim(0) // math.prod(outer))
    place, start = unravelled(which, outer), al.block_id(1) * length
    product = _matrix(parts[al.block_id(1)], place)
    return _matrix(a, place), _matrix(b, place), product, number, start, start + min(length, a.shape[-1] - start)


@al.func
def _loaded(matrix, row, column, run, type):
    return [type(item) for item in (al.load4(matrix, (row, column)) if run == 4 else (matrix[row, column],))]


@functools.cache
def in_tiles(tiling: Tiling, total: np.dtype, index: Any) -> al.Kernel:
    (rows, columns, depth, threads), type = tiling, TYPES[total]

    @al.kernel(block=threads, checked=False, index=index)
    def matmul_in_tiles(a, b, parts, turns: int):
        left, right, product, number, start, stop = _share(a, b, parts, turns * depth)
        band, place = divmod(number, _BAND * ((product.shape[1] - 1) // columns + 1))
        across, down = divmod(place, min(_BAND, (product.shape[0] - 1) // rows + 1 - band * _BAND))
        i, j = (band * _BAND + down) * rows, across * columns
        sums = al.zeros((rows, columns), type)
        for k in range(start, stop, depth):
            sums += al.load_tile(left, (i, k), (rows, depth)) @ al.load_tile(right, (k, j), (depth, columns))
        al.store_tile(product, (i, j), sums.astype(parts.dtype))

    return matmul_in_tiles


@functools.cache
def across(rows: int, run: int, threads: int, total: np.dtype, index: Any) -> al.Kernel:
    """Each thread has a run of columns of a few rows."""
    type = TYPES[total]

    @al.func
    def add(sums, left, own, k, items):
        for r in al.unroll(rows):
            for j in al.unroll(run):
                sums[r, j] += type(left[own[r], k]) * items[j]

    @al.kernel(block=threads, checked=False, index=index)
    def matmul_across(a, b, parts, turns: int):
        left, right, product, number, start, stop = _share(a, b, parts, turns * AHEAD)
        down, place = divmod(number * threads + al.local_id(), product.shape[1] // run)
        if down * rows < len(product):
            own, sums = [min(down * rows + r, len(product) - 1) for r in range(rows)], al.local((rows, run), type)
            rest = start + (stop - start) // AHEAD * AHEAD
            for first in range(start, rest, AHEAD):
                for k, items in enumerate([_loaded(right, first + k, place * run, run, type) for k in range(AHEAD)]):
                    add(sums, left, own, first + k, items)
            for k in range(rest, stop):
                add(sums, left, own, k, _loaded(right, k, place * run, run, type))
            for r in al.unroll(rows):
                for j in al.unroll(run):
                    if down * rows + r < len(product):
                        product[own[r], place * run + j] = parts.dtype(sums[r, j])

    return matmul_across


@functools.cache
def along(rows: int, warps: int, run: int, total: np.dtype, index: Any) -> al.Kernel:
    """Each warp has one column of a few rows, and its threads share the inner axis. It takes `b` transposed."""
    type, chunk = TYPES[total], 32 * run * AHEAD

    @al.kernel(block=32 * warps, checked=False, index=index)
    def matmul_along(a, b, parts, turns: int):
        left, right, product, number, start, stop = _share(a, b, parts, turns * chunk)
        (warp, lane), (down, place) = divmod(al.local_id(), 32), divmod(number, (len(right) - 1) // warps + 1)
        own, sums = [min(down * rows + r, len(left) - 1) for r in range(rows)], al.local(rows, type)
        j, rest = min(place * warps + warp, len(right) - 1), start + (stop - start) // chunk * chunk
        for first in range(start, rest, chunk):
            ks = [first + (each * 32 + lane) * run for each in range(AHEAD)]
            items = [item for k in ks for item in _loaded(right, j, k, run, type)]
            for r in al.unroll(rows):
                factors = [item for k in ks for item in _loaded(left, own[r], k, run, type)]
                sums[r] += sum([x * y for x, y in zip(factors, items, strict=True)])
        for k in range(rest + lane, stop, 32):
            for r in al.unroll(rows):
                sums[r] += type(left[own[r], k]) * type(right[j, k])
        for r in al.unroll(rows):
            whole = al.block_sum(sums[r], 32)
            if lane == 0 and down * rows + r < len(left) and place * warps + warp < len(right):
                product[own[r], j] = parts.dtype(whole)

    return matmul_along


@functools.cache
def copying(block: int, index: Any) -> al.Kernel:
    @al.kernel(block=block, checked=False, index=index)
    def copy_matrices(source, target):
        """Each thread has one column of eight rows."""
        which, rows = unravelled(al.global_id(2), target.shape[:-2]), [8 * al.global_id(1) + k for k in range(8)]
        items = [source[*which, min(row, target.shape[-2] - 1), al.global_id(0)] for row in rows]
        for row, item in zip(rows, items, strict=True):
            if row < target.shape[-2]:
                target[*which, row, al.global_id(0)] = item

    return copy_matrices

"""`cumsum`. The parts of a row are summed, those sums are scanned, and each part is then scanned from its start.

That reads the row twice, but no block waits for another.
"""

# ruff: noqa: ANN001, ANN202

import functools
from typing import Any

import numpy as np

from .. import lang as al
from . import tuning
from .arguments import TYPES, as_axis, as_dtype, axis_among
from .calls import call
from .plans import Operand, Plan, blocks, index_type
from .reductions import Cut, Reduction, cut_across, reduce_parts, runs_across, scratch, summing

_WARP = 32
_ROUNDS = 8  # Of four items, for each thread.
_CPU_PART = 2**14


@functools.cache
def _across(reduction: Reduction, block: int, index: Any) -> al.Kernel:
    item, total = TYPES[reduction.item], TYPES[reduction.total]

    @al.kernel(block=block, checked=False, index=index)
    def scan_across(x, ends, out, length: int):
        row, part, outer = al.global_id(0), al.global_id(1), al.global_id(2)
        start, before, own = part * length, total(ends[outer, row, part - 1]) if part else total(0), total(0)
        for at in range(start, start + min(length, x.shape[2] - start)):
            own += total(item(x[outer, row, at]))
            out[outer, row, at] = out.dtype(before + own)

    return scan_across


@functools.cache
def _along(reduction: Reduction, threads: int, rounds: int, index: Any) -> al.Kernel:
    """A warp has `rounds` runs of items one after another, and each of its threads has four of each."""
    item, total, length = TYPES[reduction.item], TYPES[reduction.total], 4 * threads * rounds

    @al.func
    def running(four):
        first = total(item(four[0]))
        second = first + total(item(four[1]))
        third = second + total(item(four[2]))
        return first, second, third, third + total(item(four[3]))

    @al.kernel(block=threads, checked=False, index=index)
    def scan_along(x, ends, out):
        count, (warp, lane) = x.shape[2], divmod(al.local_id(), _WARP)
        # The last parts come first, as the sums have left those in the cache.
        line, part = divmod(al.grid_dim() - 1 - al.block_id(), (count - 1) // length + 1)
        outer, row = divmod(line, x.shape[1])
        ats = [part * length + 4 * ((warp * rounds + k) * _WARP + lane) for k in range(rounds)]
        is_whole = count - part * length >= length
        if is_whole:
            sums = [running(al.load4(x, (outer, row, at))) for at in ats]
        else:
            sums = [running([x[outer, row, at + k] if k < count - at else x.dtype(0) for k in range(4)]) for at in ats]
        starts, carried = al.local(rounds, total), total(0)
        for k in al.unroll(rounds):
            upto = al.block_scan(sums[k][3], _WARP)
            earlier = al.shuffle(upto, lane - 1, _WARP)  # To take its own sum away again would be wrong for infinity.
            starts[k] = carried + earlier if lane else carried
            carried += al.shuffle(upto, _WARP - 1, _WARP)
        warps, before = al.shared(threads // _WARP, total), total(ends[outer, row, part - 1]) if part else total(0)
        if lane == 0:
            warps[warp] = carried
        al.barrier()
        for other in al.unroll(threads // _WARP - 1):
            before += warps[other] if other < warp else total(0)
        for k in al.unroll(rounds):
            four = [out.dtype(before + (starts[k] + each)) for each in sums[k]]
            if is_whole:
                al.store4(out, (outer, row, ats[k]), four)
            else:
                for j in al.unroll(4):
                    if j < count - ats[k]:
                        out[outer, row, ats[k] + j] = four[j]

    return scan_along


def scan_rows(plan: Plan, reduction: Reduction, x: Operand, out: Operand) -> None:
    style, (outer, rows, count) = plan.style, x.shape
    if 0 in x.shape:
        return
    if is_across := runs_across(style, x):
        cut = cut_across(style, x)
        cut = Cut(1, count) if style is tuning.CPU and rows * outer >= 64 else cut
    elif style is tuning.CPU:
        cut = Cut(style.threads, _CPU_PART)
    else:
        threads = style.threads if count > 1024 else _WARP
        cut = Cut(threads, 4 * threads * (_ROUNDS if count > 8 * threads else 2))
    ends = x  # With one part it is not read.
    if cut.length < count:
        sums, ends = (scratch(plan, x, cut, reduction.total) for _ in range(2))
        reduce_parts(plan, reduction, cut, x, sums)
        scan_rows(plan, reduction._replace(item=reduction.total), sums, ends)
    parts = blocks(count, cut.length)
    if is_across or style is tuning.CPU:
        kernel = _across(reduction, plan.block if is_across else 1, index_type(x))
        plan.launch(kernel, (x, ends, out), cut.length, threads=(rows, parts, outer))
    else:
        kernel = _along(reduction, cut.threads, cut.length // (4 * cut.threads), index_type(x))
        plan.launch(kernel, (x, ends, out), grid=outer * rows * parts)


def along_axis(plan: Plan, x: Operand, axis: int | None, dtype: np.dtype) -> tuple[Operand, Operand]:
    """The rows of `x`, and those of a result that has an item for each of its own."""
    if axis is None:
        return x.rows(0, x.ndim), plan.result((x.size,), dtype).rows(0, 1)
    first = axis_among(axis, x.ndim)
    return x.rows(first, first + 1), plan.result(x.shape, dtype).rows(first, first + 1)


def _plan(plan: Plan, x: Operand, axis: int | None, dtype: np.dtype | None) -> None:
    reduction, dtype = summing(plan, x, dtype)
    scan_rows(plan, reduction, *along_axis(plan, x, axis, dtype))


def cumsum(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None, *, device: Any = None) -> Any:
    """The running sums along an axis, or of the flattened array. Their type is as that of `sum`."""
    return call(_plan, (a,), (as_axis(axis), None if dtype is None else as_dtype(dtype)), out, device)

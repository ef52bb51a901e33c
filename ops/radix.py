"""A radix sort, a byte of the key at a time from the lowest.

In each pass the parts of a row count their bytes, a scan of the counts says where each part's items go, and they are
moved there. No block waits for another.
"""

# pyright: reportInvalidTypeForm=false
# ruff: noqa: ANN001, ANN202

import functools
from typing import Any, NamedTuple

import numpy as np

from .. import lang as al
from . import tuning
from .arguments import BFLOAT16, TYPES, is_float, widened
from .plans import Operand, Plan, blocks, index_type
from .reductions import Reduction
from .scans import scan_rows

_DIGITS = 256  # A block on a GPU has a thread for each.
_WARP = 32
_WARPS = _DIGITS // _WARP
_HELD_ON_CUDA, _HELD = (16, 4), (24, 16, 4)  # Items, by each thread: the best first.
_SERIAL_PARTS = {tuning.CPU: 2**16, tuning.PLAIN: 2**13}


class _Pass(NamedTuple):
    """What a kernel that moves items is compiled for."""

    dtype: np.dtype
    finds: bool  # Whether it is for argsort.
    is_first: bool  # An item's index is then its place.
    is_last: bool  # Then argsort has no more use for the items.
    index: Any


@functools.cache
def key_for(dtype: np.dtype) -> Any:
    """A helper that gives an integer in the order of an item. All NaNs are equal, as are both zeros."""
    floats, wide = is_float(dtype), TYPES[widened(dtype)]
    bits, most, infinity = (al.i64, 2**63 - 1, 0x7FF << 52) if dtype.itemsize == 8 else (al.i32, 2**31 - 1, 0xFF << 23)

    @al.func
    def key_of(value):
        if not floats:
            return wide(value)
        word = al.bitcast(wide(value), bits)
        size = word & most
        return most if size > infinity else -size if word < 0 else size

    return key_of


@functools.cache
def _digit_for(dtype: np.dtype) -> Any:
    key_of = key_for(dtype)

    @al.func
    def digit_of(value, shift, flip):
        return al.i32(key_of(value) >> shift) & _DIGITS - 1 ^ flip

    return digit_of


@al.func
def _part_of(x, ends):
    """The row and the part that this block has."""
    line, part = divmod(al.block_id(), ends.shape[1])
    return *divmod(line, x.shape[1]), line, part


@functools.cache
def _counting(dtype: np.dtype, threads: int, length: int, index: Any) -> al.Kernel:
    digit_of, each = _digit_for(dtype), length // threads

    @al.kernel(block=threads, checked=False, index=index)
    def count_digits(x, counts, shift: al.i32, flip: al.i32):
        (outer, row, line, part), me = _part_of(x, counts), al.local_id()
        start, seen = part * length, al.shared(_DIGITS, al.i32)
        if threads > 1 and each % 4 == 0 and x.shape[2] - start >= length:
            for four in [al.load4(x, (outer, row, start + 4 * (k * threads + me))) for k in range(each // 4)]:
                for value in four:
                    al.atomic_add(seen, digit_of(value, shift, flip), 1)
        else:
            for at in range(start + me, start + min(length, x.shape[2] - start), threads):
                if threads > 1:
                    al.atomic_add(seen, digit_of(x[outer, row, at], shift, flip), 1)
                else:
                    seen[digit_of(x[outer, row, at], shift, flip)] += 1
        al.barrier()
        for digit in range(me, _DIGITS, threads):
            counts[line, part, digit] = seen[digit]

    return count_digits


@functools.cache
def _moving_in_turn(step: _Pass, length: int) -> al.Kernel:
    digit_of, (_, finds, is_first, is_last, index) = _digit_for(step.dtype), step

    @al.kernel(block=1, checked=False, index=index)
    def move_in_turn(x, sources, ends, moved, moved_sources, shift: al.i32, flip: al.i32):
        outer, row, line, part = _part_of(x, ends)
        start, nexts, lower = part * length, al.shared(_DIGITS, index), index(0)
        for digit in range(_DIGITS):
            nexts[digit] = lower + (ends[line, part - 1, digit] if part else 0)
            lower += ends[line, ends.shape[1] - 1, digit]
        for at in range(start, start + min(length, x.shape[2] - start)):
            value = x[outer, row, at]
            digit = digit_of(value, shift, flip)
            to = nexts[digit]
            nexts[digit] = to + 1
            if not (finds and is_last):
                moved[outer, row, to] = value
            if finds:
                moved_sources[outer, row, to] = at if is_first else sources[outer, row, at]

    return move_in_turn


@functools.cache
def _moving_together(step: _Pass, held: int) -> al.Kernel:
    """A block sorts its part by the digit in shared memory, so that it then writes runs of neighbours."""
    digit_of, (dtype, finds, is_first, is_last, index) = _digit_for(step.dtype), step
    length, wide = _DIGITS * held, TYPES[widened(dtype)]

    @al.func
    def rank_in_warp(seen, digit):
        """How many items of this warp have had that digit before."""
        (warp, lane), peers = divmod(al.local_id(), _WARP), ~al.u32(0)
        for bit in al.unroll(8):
            is_set = digit & 1 << bit != 0
            votes = al.ballot(is_set, _WARP)
            peers &= votes if is_set else ~votes
        last, earlier = 31 - al.i32(al.clz(peers)), 0
        rank = al.i32(al.popcount(peers << 31 - lane))
        if lane == last:
            earlier = al.atomic_add(seen, (warp, digit), rank)
        return al.shuffle(earlier, last, _WARP) + rank - 1

    @al.kernel(block=_DIGITS, checked=False, index=index)
    def move_together(x, sources, ends, moved, moved_sources, shift: al.i32, flip: al.i32):
        (outer, row, line, part), me = _part_of(x, ends), al.local_id()
        start, (warp, lane) = part * length, divmod(me, _WARP)
        count, first = al.i32(min(length, x.shape[2] - start)), warp * _WARP * held + lane
        values = [wide(x[outer, row, start + min(first + k * _WARP, count - 1)]) for k in range(held)]
        digits = [digit_of(values[k], shift, flip) if first + k * _WARP < count else _DIGITS - 1 for k in range(held)]
        total, before = ends[line, ends.shape[1] - 1, me], ends[line, part - 1, me] if part else 0
        seen, shifts = al.shared((_WARPS, _DIGITS), al.i32), al.shared(_DIGITS, index)
        ranks = [digit << 16 | rank_in_warp(seen, digit) for digit in digits]
        al.barrier()

        counts = [seen[other, me] for other in range(_WARPS)]
        place = al.block_scan(sum(counts)) - sum(counts)
        shifts[me] = al.block_scan(total) - total + before - place  # From a place in the part to one in the row.
        for other in al.unroll(_WARPS):
            seen[other, me] = place
            place += counts[other]
        al.barrier()

        ordered, origins = al.shared(length, wide), al.shared(length, al.i32)
        for k in al.unroll(held):
            to = seen[warp, ranks[k] >> 16] + (ranks[k] & 0xFFFF)
            ordered[to] = values[k]
            if finds:
                origins[to] = first + k * _WARP
        al.barrier()
        for k in al.unroll(held):
            at = k * _DIGITS + me
            if at < count:
                value = ordered[at]
                to = shifts[digit_of(value, shift, flip)] + at
                if not (finds and is_last):
                    moved[outer, row, to] = moved.dtype(value)
                if finds:
                    origin = start + origins[at]
                    moved_sources[outer, row, to] = origin if is_first else sources[outer, row, origin]

    return move_together


def _shifts(dtype: np.dtype) -> range:
    """A 16-bit float is keyed as a float32, whose last bits are then zeros."""
    return range(
        16 if dtype == BFLOAT16 else 8 if dtype == "float16" else 0,
        8 * widened(dtype).itemsize if is_float(dtype) else 8 * dtype.itemsize,
        8,
    )


def _held(plan: Plan, x: Operand, finds: bool) -> int:
    """The items for each thread. In shared memory a thread needs up to 48 bytes beside them."""
    room = (plan.attrs.max_shared_bytes // _DIGITS - 48) // (widened(x.dtype).itemsize + 4 * finds)
    choices = _HELD_ON_CUDA if "cuda" in plan.attrs.formats else _HELD
    return next((each for each in choices if each <= min(room, 2 * x.shape[2] // _DIGITS)), min(room, choices[-1]))


def sort_rows(plan: Plan, x: Operand, out: Operand, finds: bool) -> None:
    style, index, shape, dtype, shifts = plan.style, index_type(x), x.shape, x.dtype, _shifts(x.dtype)
    counted = np.dtype("int64" if index is al.i64 else "int32")
    if style is tuning.GPU:
        held = _held(plan, x, finds)
        threads, length = _DIGITS, _DIGITS * held
    else:
        held, threads, length = 0, 1, _SERIAL_PARTS[style]
    lines, parts = shape[0] * shape[1], blocks(shape[2], length)
    counts, ends = (plan.empty((lines, parts, _DIGITS), counted) for _ in range(2))
    spare_items = [plan.empty(shape, dtype) for _ in shifts[1:3]]
    spare_sources = [plan.empty(shape, out.dtype) for _ in shifts[1:3]] if finds else spare_items
    sources = x
    for turn, shift in enumerate(shifts):
        is_last = shift == shifts[-1]
        flip = 128 if is_last and dtype.kind not in "ub" else 0
        plan.launch(_counting(dtype, threads, length, index), (x, counts), shift, flip, grid=lines * parts)
        if parts > 1:
            scan_rows(plan, Reduction("sum", counted, counted), counts.swapped(), ends.swapped())
        moved, moved_sources = (out, out) if is_last else (spare_items[turn % 2], spare_sources[turn % 2])
        step = _Pass(dtype, finds, finds and not turn, finds and is_last, index)
        kernel = _moving_together(step, held) if held else _moving_in_turn(step, length)
        plan.launch(
            kernel, (x, sources, ends if parts > 1 else counts, moved, moved_sources), shift, flip, grid=lines * parts
        )
        x, sources = moved, moved_sources

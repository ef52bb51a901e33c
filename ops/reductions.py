"""`sum`, `min`, `max`, `argmin` and `argmax`. A long row is cut into parts, whose results are a shorter row."""

# pyright: reportInvalidTypeForm=false
# ruff: noqa: ANN001, ANN202

import builtins
import functools
import math
from typing import Any, NamedTuple

import numpy as np

from .. import lang as al
from ..devices import Device
from ..registry import ArgumentError, ArgumentTypeError
from . import tuning
from .arrays import TYPES, Array, as_dtype, as_rows, axis_of, blocks, index_type, is_float, strides_of, swapped, widened
from .calls import Call

_AHEAD = 4  # Loads that a thread has under way.


class Reduction(NamedTuple):
    name: str  # "sum", "min" or "max".
    item: np.dtype  # Each is cast to this,
    total: np.dtype  # and then to this.
    finds: bool = False  # Whether the result is a place, and not a value.


class Cut(NamedTuple):
    threads: int  # That share a part. With 1, threads in a row take neighbouring rows.
    length: int  # Of a part.


@functools.cache
def _kernel(reduction: Reduction, threads: int, run: int, block: int, is_first: bool, index: Any) -> al.Kernel:
    """Writes each part's result to `values` and `places`. A later stage has the earlier one's places in `found`."""
    name, finds, item, total = reduction.name, reduction.finds, TYPES[reduction.item], TYPES[reduction.total]
    ends = (
        (-math.inf, math.inf)
        if is_float(reduction.total)
        else (np.iinfo(reduction.total).min, np.iinfo(reduction.total).max)
    )
    nothing, chunk = {"sum": 0, "max": ends[0], "min": ends[1]}[name], threads * run * _AHEAD
    together, adds, rises = (
        {"sum": al.block_sum, "min": al.block_min, "max": al.block_max}[name],
        name == "sum",
        name == "max",
    )

    @al.func
    def joined(best, place, value, at):
        """The first NaN wins, and else the first of equals."""
        value = total(item(value))
        if not finds:
            return best + value if adds else al.max(best, value) if rises else al.min(best, value), place
        wins = best == best and not (value <= best if rises else value >= best)
        return (value, at) if wins else (best, place)

    @al.func
    def store(best, place, found, values, places, at):
        values[at] = values.dtype(best)
        if finds:
            places[at] = place if is_first else found[at[0], at[1], place]

    @al.kernel(block=block, checked=False, index=index)
    def reduce_across(x, found, values, places, length: int):
        row, part, outer = al.global_id(0), al.global_id(1), al.global_id(2)
        best, place = total(nothing), part * length
        for at in range(place, place + al.min(length, x.shape[2] - place)):
            best, place = joined(best, place, x[outer, row, at], at)
        store(best, place, found, values, places, (outer, row, part))

    @al.kernel(block=threads, checked=False, index=index)
    def reduce_along(x, found, values, places, length: int):
        line, part = divmod(al.block_id(), values.shape[2])
        (outer, row), me, start = divmod(line, x.shape[1]), al.local_id(), part * length
        count = al.min(length, x.shape[2] - start)
        best, place, rest = total(nothing), start, start + count // chunk * chunk
        for first in range(start, rest, chunk):
            ats = [first + (k * threads + me) * run for k in range(_AHEAD)]
            loaded = [al.load4(x, (outer, row, at)) if run == 4 else (x[outer, row, at],) for at in ats]
            for at, some in zip(ats, loaded, strict=True):
                for k, value in enumerate(some):
                    best, place = joined(best, place, value, at + k)
        for at in range(rest + me, start + count, threads):
            best, place = joined(best, place, x[outer, row, at], at)
        result = together(best)
        if finds:
            place = al.block_min(place if best == result or best != best else x.shape[2])
        if me == 0:
            store(result, place, found, values, places, (outer, row, part))

    return reduce_across if threads == 1 else reduce_along


def runs_across(style: tuning.Style, x: Array) -> bool:
    """Whether each thread should have a row of its own: as rows are short, or their items lie between one another's."""
    (_, rows, count), (_, row_stride, stride) = x.shape, strides_of(x)
    return style.threads == 1 or count < 64 or (rows >= 16 and abs(row_stride) < abs(stride))


def cut_across(style: tuning.Style, x: Array) -> Cut:
    """A CPU keeps few rows of memory under way at once."""
    if style is tuning.CPU:
        return Cut(1, 64)
    parts = blocks(style.busy, builtins.max(x.shape[0] * x.shape[1], 1))
    return Cut(1, builtins.min(builtins.max(blocks(x.shape[2], parts), 64), style.longest))


def _cut(style: tuning.Style, x: Array) -> Cut:
    if runs_across(style, x):
        return cut_across(style, x)
    threads = builtins.min(style.threads, builtins.max(32, 1 << (x.shape[2] // 16).bit_length() - 1))
    chunk, parts = threads * style.run * _AHEAD, blocks(style.busy, builtins.max(x.shape[0] * x.shape[1], 1) * threads)
    return Cut(threads, builtins.min(blocks(x.shape[2], parts * chunk) * chunk, threads * style.longest))


def scratch(device: Device, x: Array, cut: Cut, dtype: np.dtype) -> Array:
    """For the result of each part, in the order in which threads write them."""
    (outer, rows, _), parts = x.shape, blocks(x.shape[2], cut.length)
    if cut.threads == 1 and rows > 1:
        return swapped(device.empty((outer, parts, rows), dtype))
    return device.empty((outer, rows, parts), dtype)


def reduce_parts(
    device: Device, reduction: Reduction, cut: Cut, x: Array, values: Array, places: Array = None, found: Array = None
) -> None:
    style, (outer, rows, parts) = tuning.style_of(device.attrs), values.shape
    kernel = _kernel(reduction, cut.threads, style.run, tuning.plain_block(device.attrs), found is None, index_type(x))
    arrays = x, x if found is None else found, values, values if places is None else places
    if cut.threads == 1:
        kernel(*arrays, cut.length, threads=(rows, parts, outer))
    else:
        kernel(*arrays, cut.length, grid=outer * rows * parts)


def reduce_rows(device: Device, reduction: Reduction, x: Array, out: Array) -> None:
    """`out` is contiguous, with an item for each row."""
    style, found, out = tuning.style_of(device.attrs), None, out.reshape((*x.shape[:2], 1))
    while (cut := _cut(style, x)).length < x.shape[2]:
        values = scratch(device, x, cut, reduction.total)
        places = scratch(device, x, cut, as_dtype(out.dtype)) if reduction.finds else None
        reduce_parts(device, reduction, cut, x, values, places, found)
        x, found, reduction = values, places, reduction._replace(item=reduction.total)
    values, places = (device.empty(tuple(out.shape), reduction.total), out) if reduction.finds else (out, None)
    reduce_parts(device, reduction, cut, x, values, places, found)


def summing(call: Call, dtype: Any) -> tuple[Reduction, np.dtype]:
    """With the type of the result."""
    item = call.dtypes[0] if dtype is None else as_dtype(dtype)
    result = call.out_dtype if call.out_dtype is not None else widened(item) if dtype is None else item
    if dtype is None and is_float(item) and not is_float(result):
        raise ArgumentTypeError(f"an out of {result} cannot hold sums of {item}: to cast each item first, give dtype=.")
    total = widened(result) if is_float(result) != is_float(item) or result.itemsize > 4 else widened(item)
    return Reduction("sum", item, total), result if dtype is None else item


def _reduced(call: Call, reduction: Reduction, dtype: np.dtype, axis: Any, keepdims: bool) -> Any:
    [x] = call.inputs
    given = range(x.ndim) if axis is None else axis if isinstance(axis, tuple) and not reduction.finds else [axis]
    if len(axes := {axis_of(each, x.ndim) for each in given}) < len(given):
        raise ArgumentError(f"the axes {axis} name one twice.")
    if reduction.name != "sum" and any(x.shape[each] == 0 for each in axes):
        raise ArgumentError(f"an empty axis has no {reduction.name}: this array's shape is {tuple(x.shape)}.")
    if reduction.finds:
        is_long = math.prod(x.shape[each] for each in axes) > 2**31
        dtype = np.dtype("int64" if is_long or call.out_dtype == "int64" else "int32")
    shape = [1 if k in axes else extent for k, extent in enumerate(x.shape)]
    out = call.result(tuple(extent for k, extent in enumerate(shape) if keepdims or k not in axes), dtype)
    if axis is None and x.ndim == 2 and not reduction.finds and abs(strides_of(x)[0]) < abs(strides_of(x)[1]):
        x = swapped(x)
    runs = [
        (k, next(end for end in range(k, x.ndim + 1) if end not in axes)) for k in sorted(axes) if k - 1 not in axes
    ]
    for first, end in runs[:0:-1]:
        partial = call.device.empty((*x.shape[:first], *x.shape[end:]), reduction.total)
        reduce_rows(call.device, reduction, as_rows(x, first, end), partial)
        x, reduction = partial, reduction._replace(item=reduction.total)
    reduce_rows(call.device, reduction, as_rows(x, *(runs[0] if runs else (0, 0))), out)
    return call.finish()


def sum(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False, *, device: Any = None
) -> Any:
    """The sum along an axis, several, or all. Bools and narrow integers give int32, and 16-bit floats float32."""
    with Call("sum", device, out, a) as call:
        return _reduced(call, *summing(call, dtype), axis, keepdims)


def _extreme(name: str, finds: bool, a: Any, axis: Any, out: Any, keepdims: bool, device: Any) -> Any:
    with Call("arg" * finds + name, device, out, a) as call:
        [dtype] = call.dtypes
        return _reduced(call, Reduction(name, dtype, widened(dtype), finds), dtype, axis, keepdims)


def min(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, *, device: Any = None) -> Any:
    """The least item along an axis, several, or all. It is NaN if any is."""
    return _extreme("min", False, a, axis, out, keepdims, device)


def max(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, *, device: Any = None) -> Any:
    """The greatest item along an axis, several, or all. It is NaN if any is."""
    return _extreme("max", False, a, axis, out, keepdims, device)


def argmin(a: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False, device: Any = None) -> Any:
    """The index of the first least item, or of the first NaN, along an axis or in the flattened array."""
    return _extreme("min", True, a, axis, out, keepdims, device)


def argmax(a: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False, device: Any = None) -> Any:
    """The index of the first greatest item, or of the first NaN, along an axis or in the flattened array."""
    return _extreme("max", True, a, axis, out, keepdims, device)

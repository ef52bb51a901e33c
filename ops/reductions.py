"""`sum`, `min`, `max`, `argmin` and `argmax`. A long row is cut into parts, whose results are a shorter row."""

# pyright: reportInvalidTypeForm=false
# ruff: noqa: ANN001, ANN202

import builtins
import functools
import math
from typing import Any, NamedTuple

import numpy as np

from .. import lang as al
from ..registry import ArgumentError, ArgumentTypeError
from . import tuning
from .arguments import TYPES, as_axis, as_dtype, axis_among, is_float, total_for, widened
from .calls import call
from .plans import Operand, Plan, blocks, index_type

_AHEAD = 8  # Loads that a thread has under way.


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
    bounds = None if is_float(reduction.total) else np.iinfo(reduction.total)
    least, greatest = (bounds.min, bounds.max) if bounds else (-math.inf, math.inf)
    nothing, together = {"sum": (0, al.block_sum), "min": (greatest, al.block_min), "max": (least, al.block_max)}[name]
    adds, rises, chunk = name == "sum", name == "max", threads * run * _AHEAD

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


def runs_across(style: tuning.Style, x: Operand) -> bool:
    """Whether each thread should have a row of its own: as rows are short, or their items lie between one another's."""
    (_, rows, count), (_, row_stride, stride) = x.shape, x.strides
    return style.threads == 1 or count < 64 or (rows >= 16 and abs(row_stride) < abs(stride))


def cut_across(style: tuning.Style, x: Operand) -> Cut:
    """A CPU keeps few rows of memory under way at once."""
    if style is tuning.CPU:
        return Cut(1, 64)
    parts = blocks(style.busy, builtins.max(x.shape[0] * x.shape[1], 1))
    return Cut(1, builtins.min(builtins.max(blocks(x.shape[2], parts), 64), style.longest))


def _cut(style: tuning.Style, x: Operand) -> Cut:
    if runs_across(style, x):
        return cut_across(style, x)
    threads = builtins.min(style.threads, builtins.max(32, 1 << (x.shape[2] // 16).bit_length() - 1))
    chunk, parts = threads * style.run * _AHEAD, blocks(style.busy, builtins.max(x.shape[0] * x.shape[1], 1) * threads)
    return Cut(threads, builtins.min(blocks(x.shape[2], parts * chunk) * chunk, threads * style.longest))


def scratch(plan: Plan, x: Operand, cut: Cut, dtype: np.dtype) -> Operand:
    """For the result of each part, in the order in which threads write them."""
    (outer, rows, _), parts = x.shape, blocks(x.shape[2], cut.length)
    if cut.threads == 1 and rows > 1:
        return plan.empty((outer, parts, rows), dtype).swapped()
    return plan.empty((outer, rows, parts), dtype)


def reduce_parts(
    plan: Plan,
    reduction: Reduction,
    cut: Cut,
    x: Operand,
    values: Operand,
    places: Operand | None = None,
    found: Operand | None = None,
) -> None:
    outer, rows, parts = values.shape
    kernel = _kernel(reduction, cut.threads, plan.style.run, plan.block, not found, index_type(x, values))
    size = {"threads": (rows, parts, outer)} if cut.threads == 1 else {"grid": values.size}
    plan.launch(kernel, (x, found or x, values, places or values), cut.length, **size)


def reduce_rows(plan: Plan, reduction: Reduction, x: Operand, out: Operand) -> None:
    """`out` is contiguous, with an item for each row."""
    found, out = None, out.reshape(*x.shape[:2], 1)
    while (cut := _cut(plan.style, x)).length < x.shape[2]:
        values, places = (
            scratch(plan, x, cut, reduction.total),
            scratch(plan, x, cut, out.dtype) if reduction.finds else None,
        )
        reduce_parts(plan, reduction, cut, x, values, places, found)
        x, found, reduction = values, places, reduction._replace(item=reduction.total)
    values, places = (plan.empty(out.shape, reduction.total), out) if reduction.finds else (out, None)
    reduce_parts(plan, reduction, cut, x, values, places, found)


def summing(plan: Plan, x: Operand, dtype: np.dtype | None) -> tuple[Reduction, np.dtype]:
    """With the type of the result."""
    item = x.dtype if dtype is None else dtype
    result = dtype if dtype is not None else plan.out.dtype if plan.out else widened(item)
    if is_float(item) and not is_float(result):
        raise ArgumentTypeError(f"an out of {result} cannot hold sums of {item}: to cast each item first, give dtype=.")
    return Reduction("sum", item, total_for(item, result)), result


def _plan(plan: Plan, x: Operand, name: str, axis: tuple[int, ...] | None, dtype: Any, keepdims: bool) -> None:
    axes = {axis_among(each, x.ndim) for each in (range(x.ndim) if axis is None else axis)}
    if axis and len(axes) < len(axis):
        raise ArgumentError(f"the axes {axis} name one twice.")
    length = math.prod(x.shape[each] for each in axes)
    if name == "sum":
        reduction, dtype = summing(plan, x, dtype)
    elif not length:
        raise ArgumentError(f"an empty axis has no {name}: this array's shape is {x.shape}.")
    else:
        reduction = Reduction(name[-3:], x.dtype, widened(x.dtype), finds=name.startswith("arg"))
        dtype = plan.places_among(length) if reduction.finds else x.dtype
    shape = tuple(1 if k in axes else extent for k, extent in enumerate(x.shape) if keepdims or k not in axes)
    out = plan.result(shape, dtype)
    if len(axes) == x.ndim == 2 and not reduction.finds and abs(x.strides[0]) < abs(x.strides[1]):
        x = x.swapped()
    firsts, ends = sorted(k for k in axes if k - 1 not in axes), sorted(k + 1 for k in axes if k + 1 not in axes)
    runs = list(zip(firsts, ends, strict=True)) or [(0, 0)]
    for first, end in runs[:0:-1]:
        partial = plan.empty((*x.shape[:first], *x.shape[end:]), reduction.total)
        reduce_rows(plan, reduction, x.rows(first, end), partial)
        x, reduction = partial, reduction._replace(item=reduction.total)
    reduce_rows(plan, reduction, x.rows(*runs[0]), out)


def _reduced(name: str, a: Any, axis: Any, dtype: Any, out: Any, keepdims: bool, device: Any) -> Any:
    are_several = isinstance(axis, tuple) and not name.startswith("arg")
    axes = None if axis is None else tuple(map(as_axis, axis if are_several else [axis]))
    return call(_plan, (a,), (name, axes, None if dtype is None else as_dtype(dtype), bool(keepdims)), out, device)


def sum(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False, *, device: Any = None
) -> Any:
    """The sum along an axis, several, or all. Bools and narrow integers give int32, and 16-bit floats float32."""
    return _reduced("sum", a, axis, dtype, out, keepdims, device)


def min(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, *, device: Any = None) -> Any:
    """The least item along an axis, several, or all. It is NaN if any is."""
    return _reduced("min", a, axis, None, out, keepdims, device)


def max(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, *, device: Any = None) -> Any:
    """The greatest item along an axis, several, or all. It is NaN if any is."""
    return _reduced("max", a, axis, None, out, keepdims, device)


def argmin(a: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False, device: Any = None) -> Any:
    """The index of the first least item, or of the first NaN, along an axis or in the flattened array."""
    return _reduced("argmin", a, axis, None, out, keepdims, device)


def argmax(a: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False, device: Any = None) -> Any:
    """The index of the first greatest item, or of the first NaN, along an axis or in the flattened array."""
    return _reduced("argmax", a, axis, None, out, keepdims, device)

"""Copies between buffers of one device. Strided ones go run by run where those are few, and else by a kernel."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .api import Attrs, Copy
from .convert import as_dtype
from .overlap import overlap

if TYPE_CHECKING:
    from .buffer import Buffer

_FEW_RUNS = 16
_UNITS = {8: "int64", 4: "uint32", 2: "uint16", 1: "uint8"}

# `lang`, which is above this layer, adds a function of a dtype and a device's attrs. It gives `copy(source, target)`
# for three axes, whose threads go from the last to the first, or None if no generator serves that device.
KERNELS: list[Callable[[str, Attrs], Callable[..., Any] | None]] = []


class _Axis(NamedTuple):
    extent: int
    source: int  # These two are strides.
    target: int


class _Part(NamedTuple):
    axes: Sequence[_Axis]
    source: int  # These two are the offsets of its first item.
    target: int


def has_kernel(attrs: Attrs) -> bool:
    return any(make("uint32", attrs) for make in KERNELS)


def copy(source: "Buffer", target: "Buffer") -> None:
    """They have one dtype and size."""
    queue = target._device._queue
    if not target._arg[2]:
        return
    if overlap(source, target) or not (source._shape == target._shape or source._dense or target._dense):
        with target._device.workspace(source._shape, target._dtype) as temporary:
            copy(source, temporary)
            return copy(temporary, target)
    if source._dense and target._dense:
        queue.submit(Copy(*source._arg[:2], *target._arg), (source._block, target._block))
    elif source._dense:
        _copy_strided(source.reshape(target._shape), target)
    else:
        _copy_strided(source, target.reshape(source._shape) if target._dense else target)
    queue.checks.copied(source, target, queue.mode.get())


def _copy_strided(source: "Buffer", target: "Buffer") -> None:
    """They have one shape and dtype, some items, and no byte in common."""
    queue, attrs = target._live(), target.device.attrs
    whole = _simplified(source, target)
    *outer, (run, _, _) = whole.axes
    if math.prod(axis.extent for axis in outer) <= _FEW_RUNS or not has_kernel(attrs):
        for _, start, end in _each(whole, outer):
            queue.submit(Copy(source._arg[0], start, target._arg[0], end, run), (source._block, target._block))
        return
    widest = 8 if "i64" in attrs.features else 4
    unit = math.gcd(widest, run, whole.source, whole.target, *(stride for axis in outer for stride in axis[1:]))
    axes = [*outer, _Axis(run // unit, unit, unit)] if run > unit else outer
    kernel, dtype = KERNELS[0](_UNITS[unit], attrs), as_dtype(_UNITS[unit])
    assert kernel
    # The kernel takes the last axis and the two longest others. Each place on the rest is a launch.
    rest = sorted(range(len(axes) - 1), key=lambda k: axes[k].extent)[:-2]
    inner = [*[_Axis(1, 0, 0)] * 2, *(axis for k, axis in enumerate(axes) if k not in rest)][-3:]
    most = min(attrs.max_binding_bytes - attrs.alignment, 2**31 - 1) - unit
    for part in _each(whole._replace(axes=inner), [axes[k] for k in rest]):
        for each, start, end in _halves(part, most):
            shape, read, written = zip(*each, strict=True)
            kernel(source._at(start, shape, dtype, read), target._at(end, shape, dtype, written), threads=shape[::-1])


def _simplified(source: "Buffer", target: "Buffer") -> _Part:
    """The fewest axes, in the target's order. The last is of bytes, and contiguous on both sides."""
    axes, start, end = list[_Axis](), source._first, target._first
    for extent, read, written in zip(target.shape, source.strides, target.strides, strict=True):
        if written <= 0:  # Where items share their place, the last is the one that stays.
            start, end, read, written = start + (extent - 1) * read, end + (extent - 1) * written, -read, -written
        if extent > 1 and written:
            axes.append(_Axis(extent, read, written))
    merged = [_Axis(target.dtype.itemsize, 1, 1)]
    for axis in sorted(axes, key=lambda axis: axis.target):
        last = merged[-1]
        if axis[1:] == (last.extent * last.source, last.extent * last.target):
            merged[-1] = last._replace(extent=last.extent * axis.extent)
        else:
            merged.append(axis)
    return _Part(merged[::-1], start, end)


def _each(part: _Part, axes: Sequence[_Axis]) -> Iterator[_Part]:
    """The part, moved to each place along other axes."""
    for place in itertools.product(*(range(axis.extent) for axis in axes)):
        source = part.source + sum(k * axis.source for k, axis in zip(place, axes, strict=True))
        yield _Part(part.axes, source, part.target + sum(k * axis.target for k, axis in zip(place, axes, strict=True)))


def _halves(part: _Part, most: int) -> Iterator[_Part]:
    """Parts in which neither side reaches over more than so many bytes."""
    reaches = [(axis.extent - 1) * max(abs(axis.source), axis.target) for axis in part.axes]
    if sum(reaches) <= most:
        yield part
        return
    k = reaches.index(max(reaches))
    axis = part.axes[k]
    half = axis.extent // 2
    for skip, extent in ((0, half), (half, axis.extent - half)):
        axes = [*part.axes[:k], axis._replace(extent=extent), *part.axes[k + 1 :]]
        yield from _halves(_Part(axes, part.source + skip * axis.source, part.target + skip * axis.target), most)

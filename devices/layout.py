"""Where the items of a strided array lie, and NumPy's rules for the views of one."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._plumbing.strides import c_strides
from ..registry import ArgumentError, ArgumentTypeError, BoundsError
from .convert import Shape, as_shape

Strides = tuple[int, ...]

_NEAR = 4  # The longest step that is worth a variant of a kernel: its lanes then take whole vectors.


class Form(NamedTuple):
    """What a variant of a kernel knows of a layout."""

    steps: tuple[int | None, ...]  # Those that it takes for constants.
    large: bool  # Whether int32 cannot count its items, or those that it reaches over.
    uncounted: int  # From how many of its first axes on int32 cannot count the items.


class Layout(NamedTuple):
    """In items. An item is at `origin` plus each index times its step, among the `span` from the lowest address."""

    steps: Strides
    origin: int
    span: int
    form: Form
    dense: bool  # Whether it is contiguous, in C order.


@functools.lru_cache(1024)
def is_contiguous(shape: Shape, strides: Strides, itemsize: int) -> bool:
    if strides == (usual := c_strides(shape, itemsize)):
        return True
    pairs = zip(shape, strides, usual, strict=True)
    return 0 in shape or all(extent == 1 or stride == dense for extent, stride, dense in pairs)


def extent_of(shape: Shape, strides: Strides, itemsize: int) -> tuple[int, int]:
    """How far the first item of an array that has any is from its lowest address, and how far its end is."""
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    return -sum(reach for reach in reaches if reach < 0), sum(map(abs, reaches)) + itemsize


@functools.lru_cache(4096)
def layout_of(shape: Shape, strides: Strides, itemsize: int) -> Layout | None:
    """None if the array is empty, or its items are not whole items apart."""
    strides = tuple(stride if extent > 1 else 0 for extent, stride in zip(shape, strides, strict=True))
    if 0 in shape or any(stride % itemsize for stride in strides):
        return None
    steps = tuple(stride // itemsize for stride in strides)
    origin, span = extent_of(shape, steps, 1)
    nearest = min(filter(None, steps), key=abs, default=0)
    fixed = (0, nearest) if abs(nearest) <= _NEAR else (0,)
    known = tuple(step if step in fixed and extent > 1 else None for extent, step in zip(shape, steps, strict=True))
    uncounted = sum(math.prod(shape[axis:]) >= 2**31 for axis in range(len(shape)))
    form = Form(known, span >= 2**31 or uncounted > 0, uncounted)
    return Layout(steps, origin, span, form, is_contiguous(shape, steps, 1))


def indexed(shape: Shape, strides: Strides, key: Any) -> tuple[Shape, Strides, int]:
    """The view that a basic index gives: its shape and strides, and how far its first item is from the array's."""
    keys = list(key) if isinstance(key, tuple) else [key]
    dots = [at for at, each in enumerate(keys) if each is Ellipsis] or [len(keys)]
    used = sum(each is not None and each is not Ellipsis for each in keys)
    if used > len(shape):
        raise BoundsError(f"{used} indices are too many for a buffer of shape {shape}.")
    if len(dots) > 1:
        raise BoundsError("an index can have only one `...`: write `:` for each other axis.")
    keys[dots[0] : dots[0] + 1] = [slice(None)] * (len(shape) - used)
    axes, kept, skip = zip(shape, strides, strict=True), list[tuple[int, int]](), 0
    for each in keys:
        extent, stride = (1, 0) if each is None else next(axes)
        taken = chosen(slice(None) if each is None else each, extent)
        if isinstance(taken, int):
            skip += taken * stride
        else:
            skip += taken.start * stride
            kept.append((len(taken), stride * taken.step if taken and abs(stride * taken.step) < 2**62 else stride))
    return tuple(extent for extent, _ in kept), tuple(stride for _, stride in kept), skip


def chosen(key: Any, extent: int) -> range | int:
    """The places along an axis that a slice or an integer picks."""
    try:
        if isinstance(key, slice):
            return range(extent)[key]
        if isinstance(key, bool):  # To NumPy that is a mask, not the index 0 or 1.
            raise TypeError
        index = operator.index(key)
    except TypeError:
        raise ArgumentTypeError(
            f"a buffer takes integers, slices of integers, `...` and None as indices, not {key!r:.200}: "
            "for anything else, read() it or use a kernel."
        ) from None
    except ValueError:
        raise ArgumentError("the step of a slice cannot be 0.") from None
    if not -extent <= index < extent:
        raise BoundsError(f"the index {index} is out of range for an axis of {extent} items.")
    return index % extent


def retyped(shape: Shape, strides: Strides | None, old: np.dtype, new: np.dtype) -> tuple[Shape, Strides | None]:
    """The shape and strides of the same bytes as items of another size. No strides stand for C's."""
    *outer, last = shape or (1,)
    count, odd = divmod(last * old.itemsize, new.itemsize)
    if odd:
        raise ArgumentError(
            f"the last axis has {last * old.itemsize} bytes, which is no whole number of {new}: "
            "slice or reshape the buffer first."
        )
    if strides and last > 1 and strides[-1] != old.itemsize:
        raise ArgumentError(f"the last axis is not contiguous, so it cannot become one of {new}: copy() it first.")
    return (*outer, count), strides and (*strides[:-1], new.itemsize)


def reshaped(shape: Shape, given: tuple[Any, ...]) -> Shape:
    """The shape that the arguments of `reshape` give."""
    extents = given[0] if len(given) == 1 and type(given[0]) is tuple else given
    is_usual = len(extents) <= 64 and set(map(type, extents)) == {int} and min(extents) > 0
    if is_usual and math.prod(extents) == math.prod(shape):
        return extents
    try:  # NumPy knows the other rules, and a broadcast array takes no memory.
        extents = np.broadcast_to(False, shape).reshape(*given).shape
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"cannot give a buffer of shape {shape} that shape: {error}.") from None
    return as_shape(extents)


def permutation(axes: Sequence[Any], ndim: int) -> list[int]:
    """The order that the arguments of `transpose` give."""
    given = axes[0] if len(axes) == 1 and not isinstance(axes[0], int) else axes or None
    try:
        order = list(range(ndim))[::-1] if given is None else [range(ndim)[operator.index(axis)] for axis in given]
    except (TypeError, IndexError):
        order = [-1]
    if sorted(order) != list(range(ndim)):
        raise ArgumentError(f"transpose() takes each of the {ndim} axes once, or no argument, not {given!r:.200}.")
    return order

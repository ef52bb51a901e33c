"""Calls of all that is no helper: types, the functions of `al`, and their namesakes."""

import dataclasses
import math
import re
from collections.abc import Hashable
from dataclasses import replace

from .. import ir
from . import algebra, attributes, complexes, intrinsics, maths, namesakes, tile_functions, tiles
from .arithmetic import cast
from .builder import Builder
from .classes import record_type
from .conversions import Types, new_record, new_shaped
from .intrinsics import Intrinsic
from .recipes import recipe
from .source import Refusal
from .types import dtype_of, shaped_of
from .values import Complex, Tile, Value, describe
from .vectors import by_items, has_array

FUNCTIONS = namesakes.FUNCTIONS | algebra.NAMESAKES | {dataclasses.replace: Intrinsic(attributes.replace)}

_OF_NUMBERS = frozenset(each for each in vars(maths).values() if isinstance(each, Intrinsic)) | {
    tile_functions.where,
    intrinsics.bitcast,
}


def call(b: Builder, function: Value, args: list[Value], kwargs: dict[str, Value], types: Types) -> Value:
    if isinstance(function, Intrinsic):
        if function in (maths.min, maths.max) and len(args) == 2:
            _warn_if_axis(b, function.__name__, *args)
        return _intrinsic(b, function, function in _OF_NUMBERS, args, kwargs)
    if callable(function) and isinstance(function, Hashable):
        if tiles.has_tile(args[: 2 if function is divmod else 1]) and function in tile_functions.NAMESAKES:
            return intrinsics.call(b, tile_functions.NAMESAKES[function], args, kwargs)
        if ours := FUNCTIONS.get(function):
            of_tiles = tiles.has_tile(args) and getattr(function, "__self__", None) is math
            return _intrinsic(b, ours, of_tiles or function in namesakes.ITEM_BY_ITEM, args, kwargs)
    if not isinstance(function, str) and (dtype := dtype_of(function)):
        if len(args) != 1 or kwargs:
            raise Refusal("a cast takes one value, as in al.f32(x).")
        if isinstance(args[0], str) and re.fullmatch("(?ia)[+-]?(inf|infinity|nan)", args[0]):
            return float(args[0]) if function is float else cast(b, float(args[0]), dtype)
        if isinstance(args[0], Tile):
            return tiles.as_type(b, args[0], dtype)
        return by_items(b, None, lambda x: cast(b, x, dtype), *args) if has_array(args) else cast(b, args[0], dtype)
    if not isinstance(function, str) and (shaped := shaped_of(function)):
        return new_shaped(b, replace(shaped, scalar=types.get(shaped.scalar, shaped.scalar)), args, kwargs)
    if kind := record_type(function):
        return new_record(b, kind, args, kwargs)
    if tiles.has_tile(args) and (hint := recipe(getattr(function, "__name__", ""))):
        raise Refusal(f"a kernel cannot call {describe(function)}, which is no @al.func.{hint}")
    may_be_one = callable(function) or isinstance(function, attributes.Namespace)
    advice = "decorate it with @al.func if it is yours, call it above the kernel, or use the functions of `al`"
    advice = "write an f-string" if any(function is each for each in (str, repr, format)) else advice
    raise Refusal(f"a kernel cannot call {describe(function)}{f': {advice}' if may_be_one else ''}.")


def _warn_if_axis(b: Builder, name: str, tile: Value, other: Value) -> None:
    """Triton's `tl.max(t, 1)` reduces."""
    if isinstance(tile, Tile) and ir.value_type(tile.dtype) in ir.FLOATS and type(other) is int and -2 <= other < 2:
        b.warn(f"this compares each item with {other}: write {other}.0 for that, or t.{name}(axis={other}) to reduce.")


def _intrinsic(b: Builder, function: Intrinsic, of_numbers: bool, args: list[Value], kwargs: dict[str, Value]) -> Value:
    """One that is `of_numbers` takes vectors and tiles item by item."""
    if function in (maths.min, maths.max) and len(args) == 1:
        of_numbers = type(args[0]) is tuple and tiles.has_tile(args[0]) and len(args[0]) > 1
        args = list(args[0]) if of_numbers else args
    if of_numbers:
        if has_array(given := [*args, *kwargs.values()]) or tiles.has_tile(given):
            count = len(args)

            def one(*each: Value) -> Value:
                return _intrinsic(b, function, True, list(each[:count]), dict(zip(kwargs, each[count:], strict=True)))

            return tiles.mapped(b, one, *given) if tiles.has_tile(given) else by_items(b, None, one, *given)
        if Complex in map(type, args) and function.__name__ in complexes.FUNCTIONS:
            function = Intrinsic(complexes.FUNCTIONS[function.__name__], function.__name__)
    return intrinsics.call(b, function, args, kwargs)

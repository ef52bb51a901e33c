"""The functions of `al` that make, load and store tiles, and the methods of one."""

import math
from collections.abc import Callable

import numpy as np

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir import tiles as nodes
from . import switches, tiles
from .arithmetic import apply, cast, convert, shared_form, truth
from .builder import Builder
from .choices import select
from .intrinsics import Intrinsic, call
from .operators import operate
from .recipes import recipe
from .source import Refusal
from .types import BY_DTYPE, f32
from .values import NUMBER, Chosen, Tile, Value, constant_dtype, constant_int, default_type, describe, parts_of


@Intrinsic
def zeros(b: Builder, /, shape: Value, dtype: Value = f32) -> Value:
    """A tile of zeros, with one or two constant sizes."""
    return tiles.filled(b, tiles.constant_shape(shape), constant_dtype(dtype), 0)


@Intrinsic
def arange(b: Builder, /, start: Value, stop: Value = None, step: Value = 1) -> Value:
    """A tile of the i32s in `range(start, stop, step)`, or in `range(start)`. All three are constants."""
    given = (0, start, step) if stop is None else (start, stop, step)
    first, end, gap = (
        constant_int(each, "each end of al.arange (for others, write `k + al.arange(n)`)") for each in given
    )
    if not gap or (count := -((first - end) // gap)) < 1:
        raise Refusal("this range is empty, and a tile has one item or more.")
    result = b.tile("int32", (count,))
    b.emit(nodes.Arange(result.view.tile, (), location=b.place.location()))
    if (first, gap) == (0, 1):
        return result
    return tiles.mapped(b, lambda place: apply(b, "add", apply(b, "mul", place, gap), first), result)


@Intrinsic
def where(b: Builder, /, condition: Value, x: Value, y: Value) -> Value:
    """`x` where `condition` holds, and else `y`. Of tiles and vectors, item by item."""
    return select(b, truth(b, condition), x, y)


@Intrinsic
def load_tile(b: Builder, /, array: Value, index: Value, shape: Value, *, fill: Value = 0) -> Value:
    """The tile of `shape` that lies along the last axes of `array` from `index`. Past an edge it has `fill`."""
    sizes = tiles.constant_shape(shape)
    whole, indices = _corner(b, array, index, sizes)
    value = convert(b, fill, whole.dtype, "the fill of this array")
    value = b.reusable(cast(b, value, whole.dtype) if whole.dtype in ir.NARROW else value)
    result, at = b.tile(whole.dtype, sizes), b.place.location()
    _for_each(b, whole, lambda each: nodes.LoadTile(result.view.tile, (), each, indices(each), value, location=at))
    return result


@Intrinsic
def store_tile(b: Builder, /, array: Value, index: Value, tile: Value) -> None:
    """Write a tile along the last axes of `array` from `index`, less any items that are past an edge."""
    if not isinstance(tile, Tile):
        hint = "to spread a number, add it to al.zeros(shape)"
        hint = hint if isinstance(tile, NUMBER) else "write store_tile(array, index, tile)"
        raise Refusal(f"a tile is needed here, not {describe(tile)}: {hint}.")
    whole, indices = _corner(b, array, index, tile.shape)
    dtype, what = whole.dtype, f"an item of {b.labels.get(whole.name, 'this array')}"
    if DTYPES[dtype].is_float:
        tile = tiles.as_type(b, tile, dtype)
    elif ir.value_type(tile.dtype) != ir.value_type(dtype):
        tile = tiles.mapped(b, lambda item: convert(b, item, dtype, what), tile)
    at = b.place.location()
    _for_each(b, whole, lambda each: nodes.StoreTile(None, (tile.view,), each, indices(each), location=at))


def _for_each(b: Builder, whole: ir.Array, access: Callable[[ir.Array], ir.Stmt]) -> None:
    def emit(array: ir.Array) -> tuple[()]:
        b.emit(access(array))
        return ()

    switches.for_each(b, whole, emit) if isinstance(whole, Chosen) else emit(whole)


def _corner(
    b: Builder, array: Value, index: Value, shape: tiles.Shape
) -> tuple[ir.Array, Callable[[ir.Array], tuple[ir.Expr, ...]]]:
    """The whole array, and what gives the indices of a tile's first item in each that it may be."""
    if not isinstance(array, ir.Array):
        raise Refusal(f"an array is needed here, not {describe(array)}.")
    (whole, leading, item), given = parts_of(array), index if isinstance(index, tuple) else (index,)
    label = str(b.labels.get(whole.name, whole.space))[:200]
    if item or whole.space == "local":
        raise Refusal(f"a tile lies in a buffer or a shared array of numbers, and {label} is none: pass such a one.")
    if len(given) != len(array.shape):
        raise Refusal(f"a tile's first item needs an index for each axis: {len(array.shape)} here, not {len(given)}.")
    if len(shape) > len(given):
        raise Refusal(
            "a tile of two axes does not lie in one: after a load, add an axis with [:, None], and before a store, "
            "drop one with .sum(axis)."
        )
    for place, extent in zip(leading, whole.shape, strict=False):
        inside = b.op("and", apply(b, "ge", place, 0), apply(b, "lt", place, extent))
        b.require(inside, "index", f"an index of {label!r} is out of range. Guard the access, or launch fewer blocks.")
    places = shared_form(b, (*leading, *given))
    return whole, lambda each: tuple(_place(b, place, each.shape[0].type) for place in places)


def _place(b: Builder, value: Value, dtype: str) -> ir.Expr:
    """One that the type cannot hold becomes the type's end, which is as far out of range."""
    if isinstance(value, Tile):
        raise Refusal("a tile is no index: give the place of the first item, and the others follow it.")
    if (kind := default_type(value)) not in ir.INTEGERS:
        raise Refusal(f"an index is an integer, not {describe(value)}: cast it, with al.i32(...).")
    least, most = DTYPES[dtype].ends
    if isinstance(value, int):
        return ir.Const(dtype, max(least, min(int(value), most)))
    if dtype == "int32" and kind == "uint32":
        value = apply(b, "min", value, most)
    elif dtype == "int32" and (getattr(value, "expr", value).type == "int64" or getattr(value, "big", False)):
        value = apply(b, "min", apply(b, "max", value, least), most)
    return convert(b, value, dtype, "an index")


def _folding(op: str, name: str) -> Intrinsic:
    def lower(b: Builder, /, tile: Tile, axis: Value = None, keepdims: Value = 0) -> Value:
        return tiles.fold(b, op, tile, axis, keepdims)

    return Intrinsic(lower, name)


_METHODS = {"sum": _folding("add", "sum"), "min": _folding("min", "min"), "max": _folding("max", "max")}
_METHODS["astype"] = Intrinsic(lambda b, /, tile, dtype: tiles.as_type(b, tile, constant_dtype(dtype)), "astype")
_PRODUCT = Intrinsic(tiles.product, "matmul")
NAMESAKES = {getattr(np, name): _METHODS[name] for name in ("sum", "min", "max")} | {
    np.matmul: _PRODUCT,
    np.dot: _PRODUCT,
    np.transpose: Intrinsic(lambda b, /, tile: attribute(tile, "T"), "transpose"),
    len: Intrinsic(lambda b, /, tile: tile.shape[0], "len"),
    divmod: Intrinsic(lambda b, /, x, y: (operate(b, "floordiv", x, y), operate(b, "mod", x, y)), "divmod"),
}


def attribute(tile: Tile, name: str) -> Value:
    if name in _METHODS:
        return Intrinsic(lambda b, /, *args, **named: call(b, _METHODS[name], [tile, *args], named), name)
    flipped = Tile(tile.view.T, 2) if len(tile.shape) == 2 else tile
    facts = {"T": flipped, "shape": tile.shape, "ndim": len(tile.shape), "dtype": BY_DTYPE[tile.dtype]}
    facts["size"] = math.prod(tile.shape)
    if name not in facts:
        raise Refusal(f"a tile has no .{name}. It has: {', '.join([*facts, *_METHODS])}.{recipe(name)}")
    return facts[name]

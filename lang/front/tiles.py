"""What can be done with a tile: operations item by item, products, sums and extremes, and its attributes."""

from collections.abc import Callable, Sequence

from .. import ir
from ..ir import tiles
from ..ir.tiles import FOLDED, SUMS
from .arithmetic import cast, for_bfloat16, settle, shared_form
from .builder import Builder
from .source import Refusal
from .types import short
from .values import NUMBER, Tile, Value, constant_int, describe

Shape = tuple[int, ...]


def has_tile(args: Sequence[Value]) -> bool:
    return Tile in map(type, args)


def mapped(b: Builder, one: Callable[..., Value], *args: Value, dtype: str = "") -> Tile:
    """What `one` gives for each item, with NumPy's broadcasting. With a `dtype`, it gives what such a tile takes."""
    given = [arg for arg in args if isinstance(arg, Tile)]
    if wrong := [arg for arg in args if isinstance(arg, tuple | ir.Array)]:
        hint = "use al.load_tile" if isinstance(wrong[0], ir.Array) else "take its parts, or load them from an array"
        raise Refusal(f"a tile works with tiles and numbers, not with {describe(wrong[0])}: {hint}.")
    shape = _broadcast([each.shape for each in given])
    items = [b.variable(ir.value_type(each.dtype), "item") for each in given]
    numbers = iter(items)
    args = tuple(next(numbers) if isinstance(arg, Tile) else shared_form(b, arg) for arg in args)
    with b.nested() as body:
        if not isinstance(value := one(*args), NUMBER):
            raise Refusal(f"each item of a tile is one number, and this gives {describe(value)}.")
        value = settle(b, value)
    result = b.tile(dtype or value.type, shape)
    views = tuple(each.view for each in given)
    b.emit(tiles.Map(result.view.tile, views, tuple(items), tuple(body), value, location=b.place.location()))
    return result


def _broadcast(shapes: Sequence[Shape]) -> Shape:
    axes = [{shape[axis] for shape in shapes if len(shape) >= -axis} for axis in range(-max(map(len, shapes)), 0)]
    if any(len(extents - {1}) > 1 for extents in axes):
        raise Refusal(
            f"tiles of {' and '.join(map(str, shapes))} do not broadcast. One of a single axis counts as a row: for a "
            "column, write t[:, None], or reduce with keepdims=True."
        )
    return tuple(map(max, axes))


def as_type(b: Builder, tile: Tile, dtype: str) -> Tile:
    def one(item: ir.Expr) -> Value:
        if dtype == "bfloat16":
            return for_bfloat16(b, item)
        return item if (item.type, dtype) == ("float32", "float16") else cast(b, item, str(dtype))

    return tile if tile.dtype == dtype else mapped(b, one, tile, dtype=str(dtype))


def product(b: Builder, left: Value, right: Value) -> Value:
    """As NumPy's: one axis is a row on the left, and a column on the right."""
    if not isinstance(left, Tile) or not isinstance(right, Tile):
        raise Refusal(f"`@` takes two tiles, not {describe(left)} and {describe(right)}: use al.load_tile.")
    if wrong := [each.dtype for each in (left, right) if each.dtype not in SUMS]:
        raise Refusal(
            f"a product of tiles takes f32, f16, bf16 or i8, not {short(wrong[0])}: cast it, as with al.f32(t)."
        )
    if left.shape[-1] != right.shape[0]:
        raise Refusal(
            f"{describe(left)} cannot multiply {describe(right)}: the inner sizes must be the same. Is a .T missing?"
        )
    if (left.dtype == "int8") != (right.dtype == "int8"):  # Each of the floats holds any i8.
        dtype = left.dtype if right.dtype == "int8" else right.dtype
        left, right = as_type(b, left, dtype), as_type(b, right, dtype)
    first, second = left.view, right.view if len(right.shape) == 2 else right.view.T
    result = b.tile(SUMS[left.dtype], (first.shape[0], second.shape[1]))
    b.emit(tiles.Product(result.view.tile, (first, second), location=b.place.location()))
    return _without(b, result, [axis for axis, each in enumerate((left, right)) if len(each.shape) == 1])


def fold(b: Builder, op: str, tile: Tile, axis: Value, keepdims: Value) -> Value:
    """Bools and narrow integers are summed in i32, and f16 and bf16 in f32."""
    count = len(tile.shape)
    given = range(count) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if not all(-count <= (number := constant_int(each, "an axis")) < count for each in given):
        raise Refusal(f"{describe(tile)} has no axis {number}.")  # pyright: ignore[reportPossiblyUnboundVariable]
    if not isinstance(keepdims, ir.Const | int):
        raise Refusal(f"keepdims must be True or False at compile time, not {describe(keepdims)}.")
    axes = {constant_int(each, "an axis") % count + 2 - count for each in given}
    if (wide := ir.value_type(tile.dtype)) not in FOLDED:
        wide = "int32" if wide == "bool" else "float32"
    source = tile if ir.value_type(tile.dtype) == wide else as_type(b, tile, wide)
    result = b.tile(wide, tuple(1 if k in axes else extent for k, extent in enumerate(tile.view.shape)))
    b.emit(tiles.Fold(result.view.tile, (source.view,), op, location=b.place.location()))
    result = result if op == "add" else as_type(b, result, tile.dtype)
    dropped = set() if getattr(keepdims, "value", keepdims) else axes
    return _without(b, result, sorted(dropped | set(range(2 - count))))


def _without(b: Builder, tile: Tile, axes: Sequence[int]) -> Value:
    """A tile of two axes less some that have one item. With none left it is a number."""
    if len(axes) == 2:
        target = b.variable(ir.value_type(tile.dtype))
        b.emit(tiles.Only(None, (tile.view,), target, location=b.place.location()))
        return target
    return Tile(tile.view.T if 1 in axes else tile.view, 2 - len(axes))


def indexed(tile: Tile, index: Value) -> Tile:
    """With a new axis. An index that has a slice in it is a list."""
    parts = index if isinstance(index, list | tuple) else [index]
    if not all(part is None or (isinstance(part, slice) and part == slice(None)) for part in parts):
        raise Refusal(
            "a tile takes only the indices [:, None] and [None, :]. Pick items with al.where and .sum, or store it in "
            "an al.shared array and index that."
        )
    new = [part is None for part in parts]
    if len(tile.shape) + sum(new) > 2 or len(new) - sum(new) > len(tile.shape):
        raise Refusal(f"a tile has one or two axes, and this index does not suit {describe(tile)}.")
    return Tile(tile.view.T if new == [False, True] else tile.view, len(tile.shape) + sum(new))


def filled(b: Builder, shape: Shape, dtype: str, value: Value) -> Tile:
    result = b.tile(dtype, shape)
    b.emit(tiles.Map(result.view.tile, (), (), (), cast(b, value, dtype), location=b.place.location()))
    return result


def constant_shape(shape: Value) -> Shape:
    given = shape if isinstance(shape, tuple) else (shape,)
    sizes = tuple(constant_int(size, "each size of a tile") for size in given)
    if not 1 <= len(sizes) <= 2 or min(sizes) < 1:
        raise Refusal(
            f"a tile has one or two sizes, each 1 or more, not {describe(sizes[0]) if len(sizes) == 1 else sizes[:4]}."
        )
    return sizes

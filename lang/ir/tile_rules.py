"""What `verify` and `serial` do with the statements on tiles. Few kernels have any, so it is imported on demand."""

from collections.abc import Callable, Mapping
from typing import Any

from . import nodes
from .operators import ITEMS, value_type
from .tiles import FOLDED, MAX_ITEMS, SUMS, Arange, Fold, LoadTile, Map, Only, OnTiles, Product, StoreTile, Tile, View
from .walk import statements

_IN_A_MAP = (nodes.Assign, nodes.If, nodes.For, nodes.Loop, nodes.Break, nodes.Continue, nodes.Fail)


def is_sound_tile(tile: Tile) -> bool:
    counts = len(tile.shape) == 2 and all(type(extent) is int and extent > 0 for extent in tile.shape)
    return counts and tile.shape[0] * tile.shape[1] <= MAX_ITEMS and tile.dtype in ITEMS


def is_sound(stmt: OnTiles) -> bool:
    tile, views = stmt.tile, stmt.views
    if (tile is None) != isinstance(stmt, StoreTile | Only):
        return False
    types = [value_type(view.tile.dtype) for view in views]
    match stmt, views:
        case LoadTile(), []:
            return _fits(stmt, View(tile)) and tile.dtype == stmt.array.dtype and stmt.fill.type == _type_of(tile)
        case StoreTile(), [view]:
            return _fits(stmt, view) and stmt.array.writable and _holds(stmt.array.dtype, types[0])
        case Map(), _:
            plain = all(type(each) in _IN_A_MAP for each in statements(stmt.body)) and not _leaves(stmt.body)
            spread = all(_spreads(view.shape, tile.shape) and view != View(tile, True) for view in views)
            return plain and spread and [i.type for i in stmt.items] == types and _holds(tile.dtype, stmt.value.type)
        case Arange(), []:
            return tile.dtype == "int32" and tile.shape[0] == 1
        case Product(), [a, b, *start]:
            summed = SUMS.get(a.tile.dtype) == SUMS.get(b.tile.dtype) == tile.dtype and tile not in (a.tile, b.tile)
            starts = all((v.shape, v.tile.dtype) == (tile.shape, tile.dtype) and v != View(tile, True) for v in start)
            shaped = (a.shape[0], b.shape[1], a.shape[1]) == (*tile.shape, b.shape[0])
            return summed and shaped and starts and len(start) < 2
        case Fold(), [view]:
            typed = types[0] == _type_of(tile) in FOLDED and (stmt.op != "add" or tile.dtype in FOLDED)
            return typed and stmt.op in ("add", "min", "max") and _spreads(tile.shape, view.shape) and tile != view.tile
        case Only(), [view]:
            return view.shape == (1, 1) and stmt.target.type == types[0]
    return False


def _type_of(tile: Tile) -> str:
    return value_type(tile.dtype)


def _holds(dtype: str, type: str) -> bool:
    return type == value_type(dtype) or (dtype, type) == ("float16", "float32")


def _spreads(shape: tuple[int, int], over: tuple[int, int]) -> bool:
    return all(extent in (1, whole) for extent, whole in zip(shape, over, strict=True))


def _fits(stmt: LoadTile | StoreTile, view: View) -> bool:
    array = stmt.array
    indexed = [index.type for index in stmt.indices] == [array.shape[0].type] * len(array.shape)
    return indexed and array.space != "local" and (len(array.shape) > 1 or view.shape[0] == 1)


def _leaves(body: tuple[Any, ...]) -> bool:
    """Whether it has a jump that is in no loop of its own."""
    arms = (stmt.then + stmt.otherwise for stmt in body if isinstance(stmt, nodes.If))
    return any(isinstance(stmt, nodes.Break | nodes.Continue) for stmt in body) or any(map(_leaves, arms))


def encode(stmt: OnTiles, expression: Callable[[Any], Any], body: Callable[[Any], Any]) -> list[Any]:
    head = [stmt.tile and stmt.tile.name, [[view.tile.name, view.transposed] for view in stmt.views]]
    match stmt:
        case LoadTile():
            return ["load_tile", *head, stmt.array.name, [*map(expression, stmt.indices)], expression(stmt.fill)]
        case StoreTile():
            return ["store_tile", *head, stmt.array.name, [*map(expression, stmt.indices)]]
        case Map():
            return ["map", *head, [item.name for item in stmt.items], body(stmt.body), expression(stmt.value)]
        case Fold():
            return ["fold", *head, stmt.op]
        case Only():
            return ["only", *head, stmt.target.name]
    return ["product" if isinstance(stmt, Product) else "arange", *head]


def decode(
    item: list[Any],
    names: tuple[Mapping[str, Tile], Mapping[str, nodes.Array], Mapping[str, nodes.Var]],
    expression: Callable[[Any], Any],
    body: Callable[[Any], Any],
) -> OnTiles | None:
    """None if it is no such statement."""
    (tiles, arrays, variables), (word, name, pairs, *rest) = names, item
    head = None if name is None else tiles[name], tuple(View(tiles[each], flag is True) for each, flag in pairs)
    match word, rest:
        case "load_tile", [array, list(indices), fill]:
            return LoadTile(*head, arrays[array], tuple(map(expression, indices)), expression(fill))
        case "store_tile", [array, list(indices)]:
            return StoreTile(*head, arrays[array], tuple(map(expression, indices)))
        case "map", [list(items), stmts, value]:
            return Map(*head, tuple(variables[each] for each in items), body(stmts), expression(value))
        case "fold", [op]:
            return Fold(*head, op)
        case "only", [target]:
            return Only(*head, variables[target])
        case "product" | "arange", []:
            return (Product if word == "product" else Arange)(*head)
    return None

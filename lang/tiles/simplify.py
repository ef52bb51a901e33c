"""Takes away the tiles that the front end makes for each step of an expression and for each assignment."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .. import ir
from ..ir.build import Builder, Names, cast
from ..ir.tiles import LoadTile, Map, OnTiles, Product, StoreTile, Tile, View
from ..ir.walk import Body, array_of, bodies, each_body, subexpressions
from ..passes import bfloat16
from ..passes.nodes import Strided, has_rows

_Tiles = frozenset[Tile]
_MOST_INLINED = 64  # Statements. Each step of a longer chain would walk them all again.


def on_tiles(body: Sequence[ir.Stmt]) -> Iterator[OnTiles]:
    return (stmt for stmt in ir.statements(body) if isinstance(stmt, OnTiles))


class Uses:
    """The statements that set each tile, and those that read it, once for each view."""

    def __init__(self, body: Sequence[ir.Stmt]) -> None:
        self.setters, self.readers = defaultdict[Tile, list[OnTiles]](list), defaultdict[Tile, list[OnTiles]](list)
        for stmt in on_tiles(body):
            if stmt.tile:
                self.setters[stmt.tile].append(stmt)
            for view in stmt.views:
                self.readers[view.tile].append(stmt)

    def only_setter(self, tile: Tile) -> OnTiles | None:
        return self.setters[tile][0] if len(self.setters[tile]) == 1 else None

    def is_passing(self, tile: Tile) -> bool:
        return len(self.setters[tile]) == len(self.readers[tile]) == 1


def rounded(b: Builder, value: ir.Expr, dtype: str) -> ir.Expr:
    """A map's value, as a tile of that type gives it back."""
    return bfloat16.rounded(b, value) if dtype == "bfloat16" else cast(value, ir.value_type(dtype))


def simplified(kernel: ir.Kernel) -> ir.Kernel:
    return _merged(accumulating(_without_dead(_along_rows(kernel))), _set_directly)


def accumulating(kernel: ir.Kernel) -> ir.Kernel:
    """`c + a @ b` becomes one product, which starts from `c`."""
    return _merged(kernel, _started)


def inlined(kernel: ir.Kernel) -> ir.Kernel:
    """A map that only one other reads becomes a part of it, so that its items never reach memory."""
    b = Builder(Names(kernel).numbered)

    def merge(first: OnTiles, then: OnTiles, k: int) -> OnTiles | None:
        if not (isinstance(first, Map) and isinstance(then, Map) and then.views[k] == View(first.tile)):
            return None
        is_repeated = first.views and first.tile.shape != then.tile.shape
        if is_repeated or View(then.tile, True) in first.views or len(first.body) > _MOST_INLINED:
            return None
        with b.nested() as joint:
            b.emit(ir.Assign(then.items[k], rounded(b, first.value, first.tile.dtype)))
        views = (*first.views, *then.views[:k], *then.views[k + 1 :])
        items = (*first.items, *then.items[:k], *then.items[k + 1 :])
        return replace(then, views=views, items=items, body=(*first.body, *joint, *then.body))

    kernel = _merged(kernel, merge)
    return replace(kernel, variables=(*kernel.variables, *b.variables))


def _merged(kernel: ir.Kernel, merge: Callable[[OnTiles, OnTiles, int], OnTiles | None]) -> ir.Kernel:
    """`merge(first, then, k)` may give one statement for two, where `first` sets a tile just for view k of `then`."""
    uses = Uses(kernel.body)

    def change(body: Sequence[ir.Stmt]) -> Iterator[ir.Stmt]:
        kept: list[Any] = []
        waiting: dict[Tile, tuple[int, set[object]]] = {}  # Its setter's place, and all that it reads.
        for stmt in body:
            while isinstance(stmt, OnTiles):
                found = sorted(((waiting[v.tile][0], k) for k, v in enumerate(stmt.views) if v.tile in waiting))[::-1]
                at, both = next(((at, both) for at, k in found if (both := merge(kept[at], stmt, k))), (0, None))
                if not both:
                    break
                del waiting[kept[at].tile]
                kept[at], stmt = None, both
            for view in getattr(stmt, "views", ()):
                waiting.pop(view.tile, None)
            inside = list(ir.statements([stmt]))
            changed = {var for each in inside for var in (*ir.assigned(each), getattr(each, "tile", None))}
            waiting = {tile: entry for tile, entry in waiting.items() if entry[1].isdisjoint(changed)}
            if isinstance(stmt, OnTiles) and stmt.tile and uses.is_passing(stmt.tile) and not array_of(stmt):
                waiting[stmt.tile] = len(kept), {*(view.tile for view in stmt.views), *subexpressions(*inside)}
            kept.append(stmt)
        return filter(None, kept)

    return replace(kernel, body=each_body(kernel.body, change))


def _started(first: OnTiles, then: OnTiles, k: int) -> OnTiles | None:
    if not (isinstance(first, Product) and len(first.views) == 2 and isinstance(then, Map) and len(then.items) == 2):
        return None
    sums = [ir.Op(first.tile.dtype, "add", items) for items in (then.items, then.items[::-1])]
    start, kind = then.views[1 - k], (first.tile.shape, first.tile.dtype)
    if then.body or then.value not in sums or then.views[k].transposed or (start.shape, start.tile.dtype) != kind:
        return None
    is_safe = all(view.tile != then.tile for view in first.views) and then.tile[1:] == first.tile[1:]
    return replace(first, tile=then.tile, views=(*first.views, start)) if is_safe else None


def _set_directly(first: OnTiles, then: OnTiles, k: int) -> OnTiles | None:
    """In place of a copy."""
    if not isinstance(then, Map) or then.body or (then.value,) != then.items or then.views[k].transposed:
        return None
    in_place = first.views if isinstance(first, Map) else first.views[2:]
    read = [view for view in first.views if view.tile == then.tile]
    is_safe = all(not view.transposed for view in read) and len(read) <= in_place.count(View(then.tile))
    return replace(first, tile=then.tile) if is_safe and first.tile[1:] == then.tile[1:] else None


def _without_dead(kernel: ir.Kernel) -> ir.Kernel:
    """Without what sets a tile that is not read before it is set again."""
    return replace(kernel, body=_live(kernel.body, frozenset(), {ir.Return: frozenset()})[0])


def _live(
    body: Sequence[ir.Stmt], live: _Tiles, jumps: Mapping[type, _Tiles], exactly: bool = True
) -> tuple[Body, _Tiles]:
    """The body that is needed where `live` are read after it, and the tiles that it needs. `jumps` has those of each.

    Unless it is to do so `exactly`, it keeps every statement, in time that is linear in the body's length.
    """
    kept = []
    for stmt in reversed(body):
        if isinstance(stmt, OnTiles):
            may_fail = any(isinstance(each, ir.Fail) for each in ir.statements([stmt]))
            if exactly and stmt.tile and stmt.tile not in live and not may_fail:
                continue
            live = live - {stmt.tile} | {view.tile for view in stmt.views}
        elif isinstance(stmt, ir.If):
            (then, first), (otherwise, second) = (_live(arm, live, jumps, exactly) for arm in bodies(stmt))
            stmt, live = replace(stmt, then=then, otherwise=otherwise), first | second
        elif isinstance(stmt, ir.For | ir.Loop):
            inner, after = {**jumps, ir.Break: live, ir.Continue: live}, live
            live = after | _live(stmt.body, after, inner, exactly=False)[1]
            stmt = replace(stmt, body=_live(stmt.body, live, inner | {ir.Continue: live})[0]) if exactly else stmt
        else:
            live = jumps.get(type(stmt), live)
        kept.append(stmt)
    return tuple(reversed(kept)), live


def _along_rows(kernel: ir.Kernel) -> ir.Kernel:
    """Swaps the last axes of each array whose columns are contiguous, and transposes its tiles to match."""
    arrays = (a for a in kernel.params if isinstance(a, Strided) and len(a.shape) > 1 and not has_rows(a))
    swapped = {each.name: replace(each, shape=_swap(each.shape), strides=_swap(each.strides)) for each in arrays}
    swapped = {name: array for name, array in swapped.items() if has_rows(array)}
    uses = Uses(kernel.body)
    for stmt in ir.statements(kernel.body):
        if (array := array_of(stmt)) and not (isinstance(stmt, OnTiles) and len(uses.setters[stmt.tile]) < 2):
            swapped.pop(array.name, None)
    loads = (stmt for stmt in on_tiles(kernel.body) if isinstance(stmt, LoadTile) and stmt.array.name in swapped)
    tiles = {stmt.tile: stmt.tile._replace(shape=_swap(stmt.tile.shape)) for stmt in loads}

    def change(body: Sequence[ir.Stmt]) -> Iterator[ir.Stmt]:
        for stmt in body:
            if isinstance(stmt, OnTiles):
                views = tuple(View(tiles[v.tile], not v.transposed) if v.tile in tiles else v for v in stmt.views)
                stmt = replace(stmt, tile=tiles.get(stmt.tile, stmt.tile), views=views)
            if isinstance(stmt, LoadTile | StoreTile) and (array := swapped.get(stmt.array.name)):
                stmt = replace(stmt, views=tuple(v.T for v in stmt.views), array=array, indices=_swap(stmt.indices))
            yield stmt

    params = tuple(swapped.get(each.name, each) for each in kernel.params)
    return replace(kernel, params=params, body=each_body(kernel.body, change)) if swapped else kernel


def _swap(parts: tuple[Any, ...]) -> Any:
    return *parts[:-2], parts[-1], parts[-2]

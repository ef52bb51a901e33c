"""Which loads of tiles may be made at another time: turns early, or bit by bit as they are used."""

from collections import Counter
from collections.abc import Iterator, Sequence

from .. import ir
from ..ir.declare import JUMPS, WRITES
from ..ir.tiles import LoadTile, Tile
from ..ir.walk import array_of, bodies, effects, has_effect, subexpressions, substituted, variables_in
from .simplify import Uses, on_tiles

_MOST_SIZE = 64  # Of an index, with the loop's variables written out in it.


def _writes(body: Sequence[ir.Stmt], space: str) -> bool:
    arrays = (array_of(stmt) for stmt in ir.statements(body) if WRITES in effects(stmt))
    return any(array and array.space == space for array in arrays)


def lasting(body: Sequence[ir.Stmt], uses: Uses) -> Iterator[LoadTile]:
    """Those whose memory stays as it is for as long as their tile is read, which is only later in the same body."""
    last = {view.tile: k for k, stmt in enumerate(body) for each in on_tiles([stmt]) for view in each.views}
    for k, stmt in enumerate(body):
        if isinstance(stmt, LoadTile) and uses.only_setter(stmt.tile):
            span = body[k : last.get(stmt.tile, k) + 1]
            if _reads(span, stmt.tile) == len(uses.readers[stmt.tile]) and not _writes(span, stmt.array.space):
                yield stmt
        for inner in bodies(stmt):
            yield from lasting(inner, uses)


def _reads(body: Sequence[ir.Stmt], tile: Tile) -> int:
    return sum(view.tile == tile for stmt in on_tiles(body) for view in stmt.views)


class Turns:
    """Of a `For`: its expressions, as any turn will have them."""

    def __init__(self, loop: ir.For) -> None:
        self._loop, self._known = loop, dict[ir.Expr, ir.Expr]()
        counts = Counter(var for stmt in ir.statements(loop.body) for var in ir.assigned(stmt))
        self._changed, self._plain = set(counts), not has_effect(loop.body, JUMPS)
        self._corners: dict[Tile, list[ir.Expr | None]] = {}
        for stmt in loop.body:
            if isinstance(stmt, ir.Assign) and counts[stmt.target] == 1 and (value := self._early(stmt.value)):
                self._known[stmt.target] = value
            elif isinstance(stmt, LoadTile):
                self._corners[stmt.tile] = [self._early(each) for each in (*stmt.indices, stmt.fill)]

    def _early(self, expr: ir.Expr) -> ir.Expr | None:
        expr = substituted(expr, self._known)
        is_known = self._changed.isdisjoint(variables_in(expr))
        return expr if is_known and len(subexpressions(expr)) <= _MOST_SIZE else None

    def allows(self, array: ir.Array) -> bool:
        """Whether every turn runs to its end, and an array's items stay as they are."""
        return self._plain and not _writes(self._loop.body, array.space)

    def foresees(self, load: LoadTile) -> bool:
        """Whether every turn makes that load, at a place that follows from the counter."""
        *corner, fill = self._corners.get(load.tile, [None])
        return isinstance(fill, ir.Const) and all(corner) and self.allows(load.array)

    def corner(self, load: LoadTile, counter: ir.Expr) -> tuple[ir.Expr, ...]:
        return tuple(substituted(index, {self._loop.var: counter}) for index in self._corners[load.tile][:-1] if index)

"""Loops in which each thread walks along a row of its own, so that the lanes of a gang are far apart at every turn.

Such a loop is cut into stretches. A stretch of each row is loaded four items at a time, transposed into a local array
whose lanes are neighbours, and read from there. Stores take the same way back.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...devices.dtypes import DTYPES
from .. import ir
from ..analysis.steps import Steps, Touch, is_near
from ..ir.build import Rewriter, every, int32, op, select
from ..ir.walk import bodies, map_bodies, subexpressions, substituted, variables_in
from ..passes.context import Context
from ..passes.nodes import has_rows
from .arrays import apart
from .gangs import lane_axis

_STRETCH = 16
_MOST_TILES = 8  # In a kernel. Each costs as much to compile as several accesses do.
_MOST_ARRAYS = 8  # In a loop. Each is tested against every other for overlap.
_MOST_INDEX_SIZE = 32
_PLAIN = (ir.Assign, ir.If, ir.For, ir.Load, ir.Store, ir.Atomic, ir.Fail)

Indices = tuple[ir.Expr, ...]


@dataclass
class Row:
    """Items that a loop takes in order: it loads or stores one at every turn."""

    indices: Indices  # Over the loop's counter and what the loop leaves alone.
    accesses: list[ir.Load | ir.Store] = field(default_factory=list)
    load: ir.Load | None = None  # These two are made at every turn.
    store: ir.Store | None = None

    @property
    def array(self) -> ir.Array:
        return self.accesses[0].array


def rows_of(loop: ir.For, steps: Steps, known: Mapping[str, int] = {}) -> list[Row]:
    inside = list(ir.statements(loop.body))
    touches = [stmt for stmt in inside if isinstance(stmt, Touch)]
    if loop.step != int32(1) or steps.of(loop.start) or steps.of(loop.stop):
        return []
    if isinstance(loop.start, ir.Const) and isinstance(loop.stop, ir.Const) and loop.stop.value < loop.start.value + 4:
        return []
    if not all(isinstance(stmt, _PLAIN) for stmt in inside) or len({s.array.name for s in touches}) > _MOST_ARRAYS:
        return []
    if any(isinstance(stmt, ir.Atomic) and stmt.target for stmt in touches):  # It may take a lock.
        return []
    counts = Counter(var for stmt in inside for var in ir.assigned(stmt))
    rows, always = dict[tuple[str, Indices], Row](), set(map(id, loop.body))
    for access, indices in spelt_out(loop.body, {}, counts):
        fixed = counts.keys().isdisjoint(variables_in(*indices)) and loop.var not in variables_in(*indices[:-1])
        if fixed and rises(indices[-1], loop.var) and not is_near(steps.of_access(access), known):
            row = rows.setdefault((access.array.name, indices), Row(indices))
            row.accesses.append(access)
            if id(access) in always:
                row.load = row.load or (access if isinstance(access, ir.Load) else None)
                row.store = row.store or (access if isinstance(access, ir.Store) else None)
    return [row for row in rows.values() if _can_wait_in_a_tile(row, touches)]


def spelt_out(
    body: Sequence[ir.Stmt], values: dict[ir.Expr, ir.Expr], counts: Counter[ir.Var]
) -> Iterator[tuple[ir.Load | ir.Store, Indices]]:
    """Each access of one global item, with indices that look through the variables that the loop assigns once."""
    for stmt in body:
        if isinstance(stmt, ir.Assign) and counts[stmt.target] == 1 and stmt.target.type == "int32":
            if len(subexpressions(value := substituted(stmt.value, values))) <= _MOST_INDEX_SIZE:
                values[stmt.target] = value
        elif isinstance(stmt, ir.Load | ir.Store) and stmt.array.space == "global":
            items = stmt.targets if isinstance(stmt, ir.Load) else stmt.values
            usual = has_rows(stmt.array) and stmt.indices[0].type == "int32" and stmt.array.dtype != "bool"
            if len(items) == 1 and usual:
                yield stmt, tuple(substituted(index, values) for index in stmt.indices)
        for inner in bodies(stmt):
            yield from spelt_out(inner, dict(values), counts)


def rises(index: ir.Expr, counter: ir.Var) -> bool:
    """By one at each turn."""
    if isinstance(index, ir.Op) and index.op in ("add", "sub"):
        orders = (index.args, index.args[::-1]) if index.op == "add" else (index.args,)
        return any(counter not in variables_in(b) and rises(a, counter) for a, b in orders)
    return index == counter


def _can_wait_in_a_tile(row: Row, touches: Sequence[Touch]) -> bool:
    same = [stmt for stmt in touches if stmt.array.name == row.array.name]
    loads = [isinstance(stmt, ir.Load) for stmt in same]
    if all(loads):
        return bool(row.load)
    loads_first = loads == sorted(loads, reverse=True) and (row.load or not any(loads))
    return bool(row.store and loads_first and len(same) == len(row.accesses) and same[-1] is row.store)


def tile(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    tiler = _Tiler(Steps(kernel, lane_axis(kernel) or 0), context)
    tiled = tiler.run(kernel)
    return replace(tiled, arrays=(*kernel.arrays, *tiler.tiles)) if tiler.tiles else kernel


class _Tiler(Rewriter):
    def __init__(self, steps: Steps, context: Context) -> None:
        super().__init__(context.fresh)
        self._steps, self._has = steps, context.has
        self.tiles: list[ir.Array] = []
        self._moved: dict[int, tuple[ir.Array, ir.Var]] = {}  # The id of an access -> its tile, and the index there.

    def statement(self, stmt: ir.Stmt) -> None:
        if isinstance(stmt, ir.Load | ir.Store) and id(stmt) in self._moved:
            array, index = self._moved[id(stmt)]
            self.emit(replace(stmt, array=array, indices=(index,), site=None))
            return
        rows = rows_of(stmt, self._steps) if isinstance(stmt, ir.For) else []
        rows = [row for row in rows if self._has("transpose", row.array.dtype)][: _MOST_TILES - len(self.tiles)]
        if isinstance(stmt, ir.For) and rows and not self._has_moved(stmt):
            with self.nested() as tiled:
                self._in_stretches(stmt, rows)
            tests = _independence(stmt, rows)
            self.emit(*[ir.If(every(tests), tuple(tiled), (stmt,))] if tests else tiled)
        else:
            self.emit(map_bodies(stmt, self.rewrite))

    def _has_moved(self, loop: ir.For) -> bool:
        """Whether it reads the tile of a loop around it."""
        return any(id(stmt) in self._moved for stmt in ir.statements(loop.body))

    def _in_stretches(self, loop: ir.For, rows: Sequence[Row]) -> None:
        """A stretch has a multiple of four turns, or fewer than four."""
        turn, tiles = self.variable("int32", "turn"), []
        for row in rows:
            tiles.append(
                ir.Array(self.fresh("tile"), str(DTYPES[row.array.dtype].compute), "local", (int32(_STRETCH),))
            )
            self._moved |= dict.fromkeys(map(id, row.accesses), (tiles[-1], turn))
        self.tiles += tiles
        first, stop = self.let(loop.start, "first"), self.let(loop.stop, "stop")
        with self.nested() as stretch:
            self.emit(ir.If(op("ge", first, stop), (ir.Break(),)))
            left = self.let(ir.Cast("int32", op("min", ir.Cast("uint32", op("sub", stop, first)), _STRETCH)))
            count = self.let(select(op("lt", left, 4), left, op("and", left, _STRETCH * 2 - 4)), "count")
            for row, array in zip(rows, tiles, strict=True):
                self._move(row, row.load, array, loop.var, first, count)
            body = (ir.Assign(loop.var, op("add", first, turn)), *self.rewrite(loop.body))
            self.emit(ir.For(turn, int32(0), count, int32(1), body, None))
            for row, array in zip(rows, tiles, strict=True):
                self._move(row, row.store, array, loop.var, first, count)
            self.emit(ir.Assign(first, op("add", first, count)))
        self.emit(ir.Loop(tuple(stretch), None))

    def _move(
        self, row: Row, access: ir.Load | ir.Store | None, tile: ir.Array, counter: ir.Var, first: ir.Var, count: ir.Var
    ) -> None:
        """Between a row and its tile. Items go one by one where any is out of range, so that just those fail."""
        if access is None:
            return
        *outer, start = indices = [self.reusable(substituted(index, {counter: first})) for index in row.indices]

        def by(items: int, site: int | None) -> ir.For:
            at, values = self.variable("int32", "at"), tuple(self.variable(tile.dtype) for _ in range(items))
            sides = [(row.array, (*outer, op("add", start, at)), site), (tile, (at,), None)]
            source, target = sides if isinstance(access, ir.Load) else sides[::-1]
            return ir.For(
                at, int32(0), count, int32(items), (ir.Load(values, *source), ir.Store(values, *target)), None
            )

        tests = [op("ge", count, 4)]
        if access.site is not None:
            rooms = (*row.array.shape[:-1], op("max", op("sub", row.array.shape[-1], op("sub", count, 1)), 0))
            tests += [op("lt", ir.Cast("uint32", a), ir.Cast("uint32", b)) for a, b in zip(indices, rooms, strict=True)]
        self.emit(ir.If(every(tests), (by(4, None),), (by(1, access.site),)))


def _independence(loop: ir.For, rows: Sequence[Row]) -> list[ir.Expr]:
    """Tests that no access of the loop can tell when a row's are made."""
    touches = [stmt for stmt in ir.statements(loop.body) if isinstance(stmt, Touch) and stmt.array.space == "global"]
    arrays = list(dict.fromkeys(stmt.array for stmt in touches))
    written, tiled = {stmt.array for stmt in touches if not isinstance(stmt, ir.Load)}, {row.array for row in rows}
    pairs = ({a: None, b: None}.keys() for k, a in enumerate(arrays) for b in arrays[:k])
    return [apart(*pair) for pair in pairs if pair & written and pair & tiled]

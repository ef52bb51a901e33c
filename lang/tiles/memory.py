"""Tiles as shared arrays, on which one gang of a block works: the lanes of one vector, or on debug one thread.

Each row of an array is whole vectors. What the lanes past a tile's edge hold never reaches a result.
"""

import contextlib
import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir import evaluate
from ..ir.build import cast, int32, op, select
from ..ir.nodes import Collective, Report
from ..ir.serial import MAX_BYTES
from ..ir.tiles import Arange, Fold, LoadTile, Map, Only, Product, StoreTile, Tile, View
from ..ir.walk import map_operands, subexpressions
from ..passes.arithmetic import identity
from ..passes.faults import thread_of
from ..passes.nodes import GANG, has_rows
from .simplify import rounded
from .writer import Window, Writer, fitting, multiply_add, padded, plus

_CLASHING = 128  # Rows that are a multiple of so many items apart share too few sets of the cache.
_MOST_BYTES = 2 * MAX_BYTES["shared"]


class Processor(NamedTuple):
    lanes: int
    rows: int = 6  # These two are of the sums that a product keeps in registers.
    vectors: int = 2
    is_wasm: bool = False


class InMemory(Writer):
    def __init__(self, kernel: ir.Kernel, processor: Processor) -> None:
        super().__init__(kernel)
        if (lanes := processor.lanes) > 1 and _has_no_use_for_threads(kernel):
            self.kernel = replace(kernel, thread=tuple(map(_of_the_first_thread, thread_of(kernel))))
            self.block, self.threads = (lanes, 1, 1), lanes
        self._lanes, self._processor = min(lanes, next((size for size in self.block if size > 1), 1)), processor
        self._places: dict[Tile, tuple[ir.Array, bool]] = {}  # And whether the array's rows are the tile's columns.

    def _place(self, tile: Tile) -> tuple[ir.Array, bool]:
        if tile not in self._places:
            factors = [each.views[1] for each in self.uses.readers[tile] if isinstance(each, Product)]
            turned = next((view.transposed for view in factors if view.tile == tile), tile.shape[1] == 1)
            if self._processor.is_wasm and self._is_a_loaded_left(tile):
                turned = not self.uses.readers[tile][0].views[0].transposed
            turned &= self._lanes > 1 and not any(isinstance(each, Product) for each in self.uses.setters[tile])
            self._allot(tile, turned)
        return self._places[tile]

    def _allot(self, tile: Tile, turned: bool = False) -> None:
        rows, columns = View(tile, turned).shape
        pitch = padded(columns, self._lanes)
        pitch += 16 if self._lanes > 1 and rows > 1 and pitch % _CLASHING == 0 else 0
        self._places[tile] = self.scratch(tile.name, str(DTYPES[tile.dtype].compute), rows, pitch), turned
        if self.scratch_bytes > _MOST_BYTES:
            size = fitting(tile.shape, lambda *shape: 64 * math.prod(shape) <= math.prod(tile.shape))
            raise self.too_large(
                f"its tiles take {self.scratch_bytes:,} bytes or more, and a block here has {_MOST_BYTES:,}. Unroll "
                f"less, or loop over smaller ones, such as {size}."
            )

    def _is_a_loaded_left(self, tile: Tile) -> bool:
        readers, is_loaded = self.uses.readers[tile], isinstance(self.uses.only_setter(tile), LoadTile)
        lefts = [s for s in readers if isinstance(s, Product) and s.views[0].tile == tile != s.views[1].tile]
        return is_loaded and 0 < len(lefts) == len(readers) and min(tile.shape) >= 4

    def _is_along(self, view: View) -> bool:
        """Whether the items of its rows are neighbours."""
        return self._place(view.tile)[1] == view.transposed

    def _indices(self, view: View, row: ir.Expr, column: ir.Expr) -> tuple[ir.Expr, ...]:
        """`column` is the one that differs from lane to lane."""
        (rows, columns), is_along = view.shape, self._is_along(view)
        if not is_along and columns % self._lanes and not isinstance(column, ir.Const):
            column = op("min", column, columns - 1)
        indices = row if rows > 1 else int32(0), column if columns > 1 else int32(0)
        return indices if is_along else indices[::-1]

    def _get(self, view: View, row: ir.Expr, column: ir.Expr) -> ir.Var:
        return self.load(self._place(view.tile)[0], *self._indices(view, row, column))[0]

    def _set(self, view: View, row: ir.Expr, column: ir.Expr, value: ir.Expr) -> None:
        """Of a view that `_is_along`."""
        array = self._place(view.tile)[0]
        self.emit(ir.Store((cast(value, array.dtype),), array, (row, column), None))

    def _stored(self, tile: Tile) -> View:
        return View(tile, self._place(tile)[1])

    @contextlib.contextmanager
    def _step(self) -> Iterator[None]:
        """Work in which no lane reads what another writes."""
        self.barrier()
        with self.when(*[op("eq", GANG if self._lanes > 1 else self.me, 0)] * (self.threads > self._lanes)):
            yield
        self.barrier()

    @contextlib.contextmanager
    def _each_item(self, view: View) -> Iterator[tuple[ir.Expr, ir.Expr]]:
        with self.counting(view.shape[0]) as row, self.counting(view.shape[1], self._lanes, hint="j") as first:
            yield row, self.let(plus(first, self.me), "column")

    def _within(self, column: ir.Expr, columns: int) -> list[ir.Expr]:
        return [op("lt", column, columns)] if columns % self._lanes else []

    def _arange(self, stmt: Arange) -> None:
        with self._step(), self._each_item(view := self._stored(stmt.tile)) as (row, column):
            self._set(view, row, column, column)

    def _map(self, stmt: Map) -> None:
        with self._step(), self._each_item(target := self._stored(stmt.tile)) as (row, column):
            for item, view in zip(stmt.items, stmt.views, strict=True):
                self.emit(
                    ir.Assign(item, cast(self._get(view.T if target.transposed else view, row, column), item.type))
                )
            is_plain = all(isinstance(each, ir.Assign) for each in stmt.body)
            with self.when(*() if is_plain else self._within(column, target.shape[1])):
                self.emit(*stmt.body)
                self._set(target, row, column, rounded(self, stmt.value, stmt.tile.dtype))

    def _only(self, stmt: Only) -> None:
        self.emit(ir.Assign(stmt.target, cast(self._get(stmt.views[0], int32(0), int32(0)), stmt.target.type)))

    # Arrays.

    def _loadtile(self, stmt: LoadTile) -> None:
        window, view = Window.of(stmt), self._stored(stmt.tile)
        rows, columns = view.shape

        def copy(checked: bool) -> None:
            with self._each_item(view) as (row, column):
                indices = window.at(column, row) if view.transposed else window.at(row, column)
                item = self.let(stmt.fill, "item") if checked else self.variable(stmt.fill.type, "item")
                with self.when(*window.has(indices) + self._within(column, columns) if checked else ()):
                    self.emit(ir.Load((item,), stmt.array, indices, None))
                self._set(view, row, column, item)

        def transpose() -> None:
            """Each lane takes four neighbours from a row of its own."""
            with self.counting(columns, self._lanes, hint="j") as first, self.counting(rows, 4) as row:
                column = self.let(plus(first, self.me), "column")
                for k, item in enumerate(self.load(stmt.array, *window.at(column, row), count=4)):
                    self._set(view, plus(row, k), column, item)

        by_fours = view.transposed and rows % 4 == 0 and has_rows(stmt.array)
        with self._step():
            if columns % self._lanes or self._lanes == 1:
                copy(checked=True)
            else:
                inside = transpose if by_fours else functools.partial(copy, False)
                self.either(window.holds(*stmt.tile.shape), inside, functools.partial(copy, True))

    def _storetile(self, stmt: StoreTile) -> None:
        window, [view] = Window.of(stmt), stmt.views

        def copy(checked: bool) -> None:
            with self._each_item(view) as (row, column):
                indices, item = window.at(row, column), self._get(view, row, column)
                with self.when(*window.has(indices) + self._within(column, view.shape[1]) if checked else ()):
                    self.emit(ir.Store((cast(item, ir.value_type(stmt.array.dtype)),), stmt.array, indices, None))

        with self._step():
            if view.shape[1] % self._lanes or self._lanes == 1:
                copy(checked=True)
            else:
                self.either(window.holds(*view.shape), functools.partial(copy, False), functools.partial(copy, True))

    # Sums.

    def _temporary(self, dtype: str, shape: tuple[int, int]) -> View:
        self._allot(tile := Tile(self.fresh("tile"), dtype, shape))
        return View(tile)

    def _copy(self, source: View, target: View) -> View:
        if not self._is_along(target):
            return self._copy(source.T, target.T).T
        with self._step(), self._each_item(target) as (row, column):
            self._set(target, row, column, self._get(source, row, column))
        return target

    def _fold(self, stmt: Fold) -> None:
        source, target = stmt.views[0], View(stmt.tile)
        if not self._is_along(source):
            source, target = source.T, target.T
        if target.shape[0] < source.shape[0]:
            source = self._down(stmt.op, source)
        if target.shape[1] < source.shape[1]:
            source = self._down(stmt.op, self._across(stmt.op, source).T).T
        self._copy(source, target)

    def _down(self, name: str, source: View) -> View:
        """Its rows, folded into one."""
        (rows, columns), result = source.shape, self._temporary(source.tile.dtype, (1, source.shape[1]))
        type = ir.value_type(source.tile.dtype)
        with self._step(), self._each_item(result) as (top, column):
            total = self.let(evaluate.constant(identity(name, type), type), "total")
            run = 4 if not self._is_along(source) and rows % 4 == 0 and columns > 1 else 1
            with self.counting(rows, run) as row:
                items = self.load(self._place(source.tile)[0], *self._indices(source, row, column), count=run)
                self.emit(ir.Assign(total, op(name, total, _tree(name, items))))
            self._set(result, top, column, total)
        return result

    def _across(self, name: str, source: View) -> View:
        """Each of its rows, folded into one vector."""
        (rows, columns), lanes = source.shape, self._lanes
        if columns <= lanes:
            return source
        result, whole = self._temporary(source.tile.dtype, (rows, lanes)), columns - columns % lanes
        with self._step(), self.counting(rows) as row:
            total = self.let(self._get(source, row, self.me), "total")
            if whole > lanes:
                with self.counting(whole, lanes, lanes, "j") as first:
                    self.emit(ir.Assign(total, op(name, total, self._get(source, row, plus(first, self.me)))))
            if whole < columns:
                more = op(name, total, self._get(source, row, plus(self.me, whole)))
                self.emit(ir.Assign(total, select(op("lt", self.me, columns - whole), more, total)))
            self._set(result, row, self.me, total)
        return result

    def _product(self, stmt: Product) -> None:
        left, right, *start = stmt.views
        if not self._is_along(right) and self._lanes > 1:
            right = self._copy(right, self._temporary(right.tile.dtype, right.shape))
        rows, vectors = stmt.tile.shape[0], -(-stmt.tile.shape[1] // self._lanes)
        with self._step():
            for column, width in self._runs(vectors, self._processor.vectors, self._lanes):
                for row, height in self._runs(rows, self._processor.rows):
                    columns = [self.let(plus(plus(column, k * self._lanes), self.me), "column") for k in range(width)]
                    in_lanes = self._processor.is_wasm and height == self._lanes == 4 and not self._is_along(left)
                    (self._multiply_in_lanes if in_lanes else self._multiply)(
                        View(stmt.tile), left, right, start, [plus(row, k) for k in range(height)], columns
                    )

    def _runs(self, count: int, most: int, unit: int = 1) -> Iterator[tuple[ir.Expr, int]]:
        """The start and the length of runs that cover `count`: in a loop, and then one for the rest."""
        whole = count - count % most
        if whole:
            with self.counting(whole * unit, most * unit) as first:
                yield first, most
        if whole < count:
            yield int32(whole * unit), count - whole

    def _multiply(
        self, target: View, left: View, right: View, start: Sequence[View], rows: list[ir.Expr], columns: list[ir.Var]
    ) -> None:
        """Some rows and vectors of a product, whose sums stay in registers."""
        zero = ir.Const(target.tile.dtype, 0)
        sums = [[self.let(self._get(start[0], i, j) if start else zero, "sum") for j in columns] for i in rows]
        with self.counting(left.shape[1], hint="k") as k:
            vectors = [self._get(right, k, column) for column in columns]
            for row, line in zip(rows, sums, strict=True):
                factor = self._get(left, row, k) if self._is_along(left) else self._get(left.T, k, row)
                for total, each in zip(line, vectors, strict=True):
                    self._add(total, factor, each)
        for row, line in zip(rows, sums, strict=True):
            for column, total in zip(columns, line, strict=True):
                self._set(target, row, column, total)

    def _multiply_in_lanes(
        self, target: View, left: View, right: View, start: Sequence[View], rows: list[ir.Expr], columns: list[ir.Var]
    ) -> None:
        """With one load for four rows, as wasm checks each. Lane k of the j-th sums is of the row `j ^ k`."""
        type, own = target.tile.dtype, self.let(plus(rows[0], self.me), "row")
        sums = [[self.let(ir.Const(type, 0), "sum") for _ in columns] for _ in rows]
        with self.counting(left.shape[1], hint="k") as k:
            factors, vectors = self._get(left.T, k, own), [self._get(right, k, column) for column in columns]
            for j, line in enumerate(sums):
                turned = self.let(ir.Op(type, "shuffle_xor", (factors, int32(j)))) if j else factors
                for total, each in zip(line, vectors, strict=True):
                    self._add(total, turned, each)
        for column, totals in zip(columns, zip(*sums, strict=True), strict=True):
            for bit in (1, 2):
                has = op("ne", op("and", self.me, bit), 0)
                totals = [self.let(select(has, totals[j ^ bit], totals[j])) for j in range(4)]
            for row, total in zip(rows, totals, strict=True):
                self._set(target, row, column, op("add", total, self._get(start[0], row, column)) if start else total)

    def _add(self, total: ir.Var, a: ir.Expr, b: ir.Expr) -> None:
        """Cranelift gives a multiply-add two moves, and so it is slower than the two steps."""
        if self._processor.is_wasm:
            self.emit(ir.Assign(total, op("add", total, self.let(op("mul", a, b)))))
        else:
            self.emit(multiply_add(total, a, b))


def _tree(name: str, items: Sequence[ir.Expr]) -> ir.Expr:
    half = len(items) // 2
    return op(name, _tree(name, items[:half]), _tree(name, items[half:])) if half else items[0]


def _has_no_use_for_threads(kernel: ir.Kernel) -> bool:
    """Whether all threads of a block do the same, so that it does not matter how many there are."""
    stmts = list(ir.statements(kernel.body))
    counted = any(isinstance(stmt, ir.Atomic | ir.Reduce | Collective | Report) for stmt in stmts)
    return not counted and not any(isinstance(expr, ir.Id) and expr.of == "local" for expr in subexpressions(*stmts))


def _of_the_first_thread(expr: ir.Expr) -> ir.Expr:
    return int32(0) if isinstance(expr, ir.Id) and expr.of == "local" else map_operands(expr, _of_the_first_thread)

"""Tiles in the variables of a block's threads, which a GPU keeps in registers. Each slot gets statements of its own."""

import contextlib
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...devices import Target
from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.build import cast, every, int32, op, select
from ..ir.tiles import Arange, Fold, LoadTile, Map, Only, Product, StoreTile, Tile, View
from ..ir.walk import map_bodies, map_operands, map_targets, substituted
from ..passes.arithmetic import identity
from ..passes.nodes import has_rows
from .layouts import Axis, Digit, Layout, Layouts
from .simplify import on_tiles, rounded
from .writer import Window, Writer, fitting, plus, times

MOST_SLOTS = 256  # Of one tile, in one thread.
_MOST_VARIABLES = 50_000
_EXCHANGED = 1024  # Items that pass between threads at once.
_MOST_AT_EDGES = 16  # Accesses with tests that are written out, where a loop could do.
_RADIX = 8  # Threads whose parts of a fold each thread combines at once.

Slots = dict[tuple[int, int], ir.Var]  # By their offsets.
Getter = Callable[[int, int], ir.Expr]


class InRegisters(Writer, ABC):
    warp = 0  # Threads in a row that can shuffle.

    def __init__(self, kernel: ir.Kernel, target: Target) -> None:
        super().__init__(kernel)
        self.target, self.stmts = target, list(on_tiles(kernel.body))
        self.products = [stmt for stmt in self.stmts if isinstance(stmt, Product)]
        self.active = 1 << self.threads.bit_length() - 1  # Any others do as the first do.
        self.is_brief = "cut_loops" in (target.quirks or ())  # lavapipe is slow to compile each access.
        self._slots: dict[Tile, Slots] = {}
        self._firsts: dict[Axis, ir.Expr] = {}
        self._exchanges: dict[str, ir.Array] = {}

    @abstractmethod
    def wishes(self) -> list[Mapping[View, Layout]]:
        """The layouts that suit the products, the most pressing first."""

    @property
    def room(self) -> int:
        """The bytes of shared memory that are left."""
        return self.target.max_shared_bytes - self.shared_bytes

    def lowered(self) -> ir.Kernel:
        self.layouts = Layouts(self.stmts, self.wishes(), self.active)
        return super().lowered()

    def statement(self, stmt: ir.Stmt) -> None:
        super().statement(stmt)
        if len(self.variables) > _MOST_VARIABLES:
            raise self.too_large("it has too many steps on tiles for a GPU: write a plain loop in place of al.unroll.")

    # Slots.

    def first(self, axis: Axis) -> ir.Expr:
        """The index of this thread's first slot."""
        if axis not in self._firsts:
            with self.nested(self.opening):
                self._firsts[axis] = self.reusable(axis.first(self.me), "first")
        return self._firsts[axis]

    def within(self, axis: Axis, offset: int, extent: int) -> list[ir.Expr]:
        """The test, if one is needed, that a slot is in its tile."""
        return [op("lt", plus(self.first(axis), offset), extent)] if axis.may_pass(offset, extent) else []

    def new_slots(self, layout: Layout, shape: tuple[int, int], type: str, hint: str = "t") -> Slots:
        if len(layout.slots) > MOST_SLOTS:
            most = MOST_SLOTS * self.active
            size = fitting(shape, lambda *sizes: math.prod(sizes) * len(layout.slots) <= MOST_SLOTS * math.prod(shape))
            raise self.too_large(
                f"a tile of {shape[0]} x {shape[1]} is too large for a block of {self.threads} on this device, where "
                f"it may have {most:,} items with its padding. {size} fits; or use more threads."
            )
        return {at: self.variable(type, hint) for at in layout.slots}

    def is_unrounded(self, tile: Tile) -> bool:
        """Whether its 16-bit floats are rounded only as they are read, which some instructions do for nothing."""
        setter = self.uses.only_setter(tile)
        return tile.dtype in ("float16", "bfloat16") and isinstance(setter, Map) and setter.value.type == "float32"

    def slots(self, tile: Tile) -> Slots:
        if tile not in self._slots:
            type = "float32" if self.is_unrounded(tile) else ir.value_type(tile.dtype)
            self._slots[tile] = self.new_slots(self.layouts[tile], tile.shape, type, tile.name)
        return self._slots[tile]

    def values(self, view: View, layout: Layout, unrounded: bool = False) -> Getter:
        """What each slot of a layout has of a view. Along an axis with no digits, all have the same."""
        own, slots = self.layouts.of(view), self.slots(view.tile)
        slots = {(row, column): slot for (column, row), slot in slots.items()} if view.transposed else slots
        if not own.serves(layout, view.shape):
            own, slots = layout.over(view.shape), self._moved(slots, own, layout.over(view.shape), view.shape)

        def get(row: int, column: int) -> ir.Expr:
            slot = slots[row if own.rows else 0, column if own.columns else 0]
            return rounded(self, slot, view.tile.dtype) if self.is_unrounded(view.tile) and not unrounded else slot

        return get

    def put(self, tile: Tile, slots: Slots, layout: Layout) -> None:
        own = self.layouts[tile]
        if not layout.serves(own, tile.shape):
            layout, slots = own, self._moved(slots, layout, own, tile.shape)
        for (row, column), slot in self.slots(tile).items():
            if slot is not (value := slots[row if layout.rows else 0, column if layout.columns else 0]):
                self.emit(ir.Assign(slot, value))

    def sums(self, stmt: Product, layout: Layout) -> Slots:
        """Those of a product, as they start. It ends with `put`."""
        tile, start = stmt.tile, self.values(stmt.views[2], layout) if stmt.views[2:] else None
        sums = self.slots(tile) if self.layouts[tile] == layout else self.new_slots(layout, tile.shape, tile.dtype)
        for at, slot in sums.items():
            if slot is not (value := start(*at) if start else ir.Const(tile.dtype, 0)):
                self.emit(ir.Assign(slot, value))
        return sums

    # Between threads.

    def exchange_bytes(self, tiles: Iterable[Tile]) -> int:
        """The most shared memory that it takes to pass those between threads."""
        dtypes = {_exchanged_as(tile.dtype) for tile in tiles}
        return max(_EXCHANGED, self.active) * sum(DTYPES[dtype].itemsize for dtype in dtypes)

    def _exchange(self, type: str) -> ir.Array:
        if (dtype := _exchanged_as(type)) not in self._exchanges:
            self._exchanges[dtype] = self.scratch(self.fresh("exchange"), dtype, max(_EXCHANGED, self.active))
            if self.room < 0:
                raise self.too_large(f"its tiles need {-self.room:,} more bytes of shared memory: use smaller arrays.")
        return self._exchanges[dtype]

    def _moved(self, slots: Slots, source: Layout, target: Layout, shape: tuple[int, int]) -> Slots:
        (rows, columns), type = shape, slots[0, 0].type
        array, moved = self._exchange(type), self.new_slots(target, shape, type, "moved")
        size = max(_EXCHANGED, self.active)

        def places(layout: Layout, start: ir.Expr) -> Iterator[tuple[tuple[int, int], ir.Expr]]:
            first = self.let(
                op("sub", plus(times(self.first(layout.rows), columns), self.first(layout.columns)), start)
            )
            for row, column in layout.slots:
                at = self.let(plus(first, row * columns + column), "at")
                tests = self.within(layout.rows, row, rows) + self.within(layout.columns, column, columns)
                with self.when(*tests, *(op("ge", at, 0), op("lt", at, size)) if rows * columns > size else ()):
                    yield (row, column), at

        with self.counting(rows * columns, size, hint="start") as start:
            for slot, at in places(source, start):
                self.emit(ir.Store((cast(slots[slot], array.dtype),), array, (at,), None))
            self.barrier()
            for slot, at in places(target, start):
                self.emit(ir.Assign(moved[slot], cast(self.load(array, at)[0], type)))
            self.barrier()
        return moved

    def _fold(self, stmt: Fold) -> None:
        [view], name, type = stmt.views, stmt.op, ir.value_type(stmt.tile.dtype)
        layout = self.layouts.of(view)
        get, kept, totals = self.values(view, layout), layout.over(stmt.tile.shape), Slots()
        for slot in layout.slots:
            value = get(*slot)
            for axis, other, offset, extent in zip(layout, kept, slot, view.shape, strict=True):
                for test in [] if other else self.within(axis, offset, extent):
                    value = select(test, value, identity(name, type))
            at = slot[0] if kept.rows else 0, slot[1] if kept.columns else 0
            totals[at] = self.let(op(name, totals[at], value) if at in totals else value, "total")
        for axis in (axis for axis, other in zip(layout, kept, strict=True) if not other):
            for size, stride in (digit for digit in axis if digit.stride):
                while size > 1:
                    digit = Digit(2 if stride < self.warp else min(size, _RADIX), stride)
                    self._combine(name, list(totals.values()), digit)
                    size, stride = size // digit.size, stride * digit.size
        self.put(stmt.tile, totals, kept)

    def _combine(self, name: str, totals: Sequence[ir.Var], digit: Digit) -> None:
        """Over the threads that differ only in a digit. All of them take the same steps, and so get the same bits."""
        if digit.stride < self.warp:
            others = (ir.Op(total.type, "shuffle_xor", (total, int32(digit.stride))) for total in totals)
            return self.emit(*(ir.Assign(a, op(name, a, self.let(b))) for a, b in zip(totals, others, strict=True)))
        array, me = self._exchange(totals[0].type), self.let(op("and", self.me, self.active - 1))
        first, batch = self.let(op("and", me, ~((digit.size - 1) * digit.stride))), max(_EXCHANGED // self.active, 1)
        for some in (totals[start : start + batch] for start in range(0, len(totals), batch)):
            self.emit(*(ir.Store((total,), array, (plus(me, k * self.active),), None) for k, total in enumerate(some)))
            self.barrier()
            for k, total in enumerate(some):
                run = 4 if digit.stride == 1 and digit.size >= 4 else 1
                places = (plus(first, k * self.active + j * digit.stride) for j in range(0, digit.size, run))
                parts = [part for at in places for part in self.load(array, at, count=run)]
                self.emit(ir.Assign(total, functools.reduce(functools.partial(op, name), parts)))
            self.barrier()

    # Item by item.

    def _arange(self, stmt: Arange) -> None:
        first = self.first(self.layouts[stmt.tile].columns)
        self.emit(*(ir.Assign(slot, plus(first, column)) for (_, column), slot in self.slots(stmt.tile).items()))

    def _only(self, stmt: Only) -> None:
        self.emit(ir.Assign(stmt.target, self.values(stmt.views[0], Layout(Axis(), Axis()))(0, 0)))

    def _map(self, stmt: Map) -> None:
        layout, slots, (rows, columns) = self.layouts[stmt.tile], self.slots(stmt.tile), stmt.tile.shape
        # An axis of one item may be padded just as a longer one is dealt out, yet only its first slot has the item.
        getters = [self.values(v, layout if v.shape == (rows, columns) else layout.over(v.shape)) for v in stmt.views]
        inside = list(ir.statements(stmt.body))
        own, is_plain = {var for each in inside for var in ir.assigned(each)}, set(map(type, inside)) <= {ir.Assign}
        for (row, column), slot in slots.items():
            names: dict[ir.Var, ir.Expr] = {var: self.variable(var.type) for var in sorted(own, key=repr)}
            for item, get in zip(stmt.items, getters, strict=True):
                names[item] = (self.let if item in own else self.reusable)(get(row, column))
            tests = self.within(layout.rows, row, rows) + self.within(layout.columns, column, columns)
            with self.when(*() if is_plain else tests):
                self.emit(*_renamed(stmt.body, names))
                value = substituted(stmt.value, names)
                self.emit(
                    ir.Assign(slot, value if self.is_unrounded(stmt.tile) else rounded(self, value, stmt.tile.dtype))
                )

    # Arrays.

    def _loadtile(self, stmt: LoadTile) -> None:
        self.fetch(self.slots(stmt.tile), self.layouts[stmt.tile], stmt.tile.shape, Window.of(stmt), stmt.fill)

    def fetch(self, slots: Slots, layout: Layout, shape: tuple[int, int], window: Window, fill: ir.Expr) -> None:
        def load(slots: Slots, indices: tuple[ir.Expr, ...], row: int, columns: Sequence[int]) -> None:
            self.emit(ir.Load(tuple(slots[row, column] for column in columns), window.array, indices, None))

        def anywhere(slots: Slots, layout: Layout, shape: tuple[int, int], window: Window) -> None:
            self.emit(*(ir.Assign(slot, fill) for slot in slots.values()))
            self.access(layout, shape, window, functools.partial(load, slots), checked=True)

        def inside() -> None:
            self.access(layout, shape, window, functools.partial(load, slots), _run(layout, shape, window))

        if self.is_brief and len(slots) > _MOST_AT_EDGES:
            line = {(0, column): self.variable(fill.type) for column in layout.columns.offsets}
            with self._row_by_row(layout, shape, window) as (turns, flat, size, at):
                anywhere(line, flat, size, at)
                self.emit(*(ir.Assign(s, select(turns[row], line[0, column], s)) for (row, column), s in slots.items()))
        elif self.is_brief or len(slots) < 4:
            anywhere(slots, layout, shape, window)
        else:
            self.either(window.holds(*shape), inside, lambda: anywhere(slots, layout, shape, window))

    def _storetile(self, stmt: StoreTile) -> None:
        [view], window, layout = stmt.views, Window.of(stmt), self.layouts.of(stmt.views[0])
        get, type = self.values(view, layout, view.tile.dtype == stmt.array.dtype), ir.value_type(stmt.array.dtype)

        def store(get: Getter, indices: tuple[ir.Expr, ...], row: int, columns: Sequence[int]) -> None:
            self.emit(ir.Store(tuple(cast(get(row, column), type) for column in columns), stmt.array, indices, None))

        def anywhere() -> None:
            if len(layout.slots) <= _MOST_AT_EDGES:
                return self.access(layout, view.shape, window, functools.partial(store, get), checked=True)
            with self._row_by_row(layout, view.shape, window) as (turns, flat, size, at):

                def chosen(_: int, column: int) -> ir.Expr:
                    return self._chosen(turns, lambda row: get(row, column))

                self.access(flat, size, at, functools.partial(store, chosen), checked=True)

        def inside() -> None:
            self.access(layout, view.shape, window, functools.partial(store, get), _run(layout, view.shape, window))

        spare = ~sum((size - 1) * stride for axis in layout for size, stride in axis) & 2 * self.active - 1
        has_twins = spare > self.active or self.threads > self.active
        with self.when(*[op("eq", op("and", self.me, spare), 0)] * has_twins):
            if self.is_brief or len(layout.slots) < 4:
                return anywhere()
            test, quicker = self.storing_inside(stmt, layout, get) or (None, inside)
            self.either(every(filter(None, (window.holds(*view.shape), test))), quicker, anywhere)

    def storing_inside(self, stmt: StoreTile, layout: Layout, get: Getter) -> tuple[ir.Expr, Callable[[], None]] | None:
        """A quicker way to store a tile that is all in range, with what else it needs."""

    @contextlib.contextmanager
    def _row_by_row(
        self, layout: Layout, shape: tuple[int, int], window: Window
    ) -> Iterator[tuple[dict[int, ir.Var], Layout, tuple[int, int], Window]]:
        """A loop over a thread's rows, to keep the code short. Gives whether it is at each, and that row as a tile."""
        with self.counting(len(layout.rows.offsets)) as turn:
            turns = {row: self.let(op("eq", turn, k), "is_at") for k, row in enumerate(layout.rows.offsets)}
            row = self.let(plus(self.first(layout.rows), self._chosen(turns, int32)), "row")
            with self.when(*[op("lt", row, shape[0])] * (layout.rows.extent > shape[0])):
                yield turns, Layout(Axis(), layout.columns), (1, shape[1]), Window(window.array, window.at(row, 0))

    def _chosen(self, turns: Mapping[int, ir.Expr], of: Callable[[int], ir.Expr]) -> ir.Expr:
        chosen = of(0)
        for row in list(turns)[1:]:
            chosen = self.let(select(turns[row], of(row), chosen))
        return chosen

    def access(
        self,
        layout: Layout,
        shape: tuple[int, int],
        window: Window,
        make: Callable[[tuple[ir.Expr, ...], int, Sequence[int]], None],
        run: int = 1,
        checked: bool = False,
    ) -> None:
        """`make(indices, row, columns)` for each run of slots that is in the tile and, if `checked`, in the array."""
        corner = window.at(self.first(layout.rows), self.first(layout.columns))
        window = Window(window.array, tuple(self.reusable(index, "index") for index in corner))
        offsets, tests = layout.columns.offsets, {}
        for column in offsets[::run]:
            inside = window.has(window.at(0, column), slice(-1, None)) if checked else []
            inside += self.within(layout.columns, column, shape[1])
            tests[column] = [self.let(test, "inside") for test in inside]
        for row in layout.rows.offsets:
            inside = window.has(window.at(row, 0), slice(-1)) if checked else []
            with self.when(*inside, *self.within(layout.rows, row, shape[0])):
                for k in range(0, len(offsets), run):
                    with self.when(*tests[offsets[k]]):
                        make(window.at(row, offsets[k]), row, offsets[k : k + run])


def _exchanged_as(dtype: str) -> str:
    return "int32" if dtype == "bool" else str(DTYPES[dtype].compute)


def _run(layout: Layout, shape: tuple[int, int], window: Window) -> int:
    return 4 if layout.columns.run % 4 == shape[1] % 4 == 0 and has_rows(window.array) else 1


def _renamed(body: Sequence[ir.Stmt], names: Mapping[ir.Var, Any]) -> tuple[ir.Stmt, ...]:
    def renamed(stmt: ir.Stmt) -> ir.Stmt:
        stmt = map_targets(map_operands(stmt, lambda expr: substituted(expr, names)), names.__getitem__)
        return map_bodies(stmt, lambda inner: _renamed(inner, names))

    return tuple(map(renamed, body))

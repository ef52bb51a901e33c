"""Products of f16, bf16 and int8 on NVIDIA's tensor cores: by mma.sync for the feature "mma", or wgmma for "wgmma"."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ...devices import Target
from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.build import cast, op, select
from ..ir.tiles import Fold, LoadTile, Product, StoreTile, Tile, View
from ..passes.nodes import has_rows
from . import ptx
from .layouts import Axis, Digit, Layout, bits, power_above
from .panels import InPanels, Panels, offset_of, pointer_to, strides_of
from .registers import Getter, Slots
from .simplify import on_tiles
from .writer import Window, padded, plus, times

_STEP = 32  # Bytes of the inner axis, in one instruction.
_MOST_COLUMNS = 256  # In one wgmma.
_SPARE_REGISTERS = 40  # That a thread needs besides its sums.
_PAIRS = (Digit(2), Digit(4, 1), Digit(2))  # How a warp holds 16 columns,
_ROWS = (Digit(8, 4), Digit(2))  # and 16 rows.
_Fragments = Callable[[int, int], Sequence[ir.Expr]]  # The registers for 16 rows or columns, by those and the step.


class _Factor(NamedTuple):
    """One in shared memory."""

    place: ir.Expr
    panels: Panels
    turned: bool  # Whether the inner axis runs down the panels.


class TensorCores(InPanels):
    def __init__(self, kernel: ir.Kernel, target: Target) -> None:
        super().__init__(kernel, target)
        self.warp = 32 if self.threads % 32 == 0 else 0
        self._warps = self.active // 32
        for tile, load in self.factors.items():
            if load.array.space == "global" and repr(getattr(load.fill, "value", None)) in ("0", "0.0"):
                self._reside(tile)
        self.uses_wgmma = any(map(self._by_wgmma, self.products))

    def is_plain(self, stmt: Product) -> bool:
        dtypes = {view.tile.dtype for view in stmt.views[:2]}
        return not ("mma" in self.target.features and self.warp and len(dtypes) == 1 and "float32" not in dtypes)

    def _by_wgmma(self, stmt: Product) -> bool:
        if self.is_plain(stmt) or "wgmma" not in self.target.features or self.threads % 128:
            return False
        (rows, columns), band = stmt.tile.shape, 16 * self._warps
        sums = padded(rows, band) * padded(columns, 16) // self.active
        return rows >= band and sums + _SPARE_REGISTERS <= min(255, 2**16 // self.threads)

    def layout_for(self, stmt: Product) -> Layout:
        """A warp has whole rows if they may be folded or multiplied again, and else the squarest part."""
        if self.is_plain(stmt):
            return super().layout_for(stmt)
        most_down, most_across = (power_above(-(-extent // 16)) for extent in stmt.tile.shape)
        down = min(self._warps, most_down)
        if not self._by_wgmma(stmt) and not self._wants_rows:
            while down > 1 and most_down // down * 2 <= most_across * down // self._warps:
                down //= 2
        across = min(self._warps // down, most_across)
        rows, columns = stmt.tile.shape
        return Layout(Axis.of(rows, *_ROWS, Digit(down, 32)), Axis.of(columns, *_PAIRS, Digit(across, 32 * down)))

    @functools.cached_property
    def _wants_rows(self) -> bool:
        return any(isinstance(stmt, Fold) for stmt in self.stmts) or any(
            stmt.views[0].tile not in self.factors for stmt in self.products
        )

    def _layout_of_left(self, stmt: Product) -> Layout:
        """That in which the instructions take it from registers."""
        word = Digit(4 // DTYPES[stmt.views[0].tile.dtype].itemsize)
        return Layout(self.layout_for(stmt).rows, Axis.of(stmt.views[0].shape[1], word, *_PAIRS[1:]))

    def wishes(self) -> list[Mapping[View, Layout]]:
        lefts = (stmt for stmt in self.products if not self.is_plain(stmt))
        in_registers = (stmt for stmt in lefts if stmt.views[0].tile not in self.resident)
        wished = {s.views[0]: self._layout_of_left(s) for s in in_registers}
        return [*super().wishes(), {view: each for view, each in wished.items() if len(each.slots) <= 128}]

    # Factors in shared memory.

    def _panels(self, stmt: Product, side: int, turned: bool) -> Panels:
        size = DTYPES[stmt.views[side].tile.dtype].itemsize
        outer, inner = self.layout_for(stmt)[side].extent, padded(stmt.views[0].shape[1], _STEP // size)
        return Panels(inner, outer * size) if turned else Panels(outer, inner * size)

    def _reside(self, tile: Tile) -> None:
        """Only 16-bit items can be read down the panels."""
        readers = [stmt for stmt in self.uses.readers[tile] if isinstance(stmt, Product)]
        uses = [(s, k, _outer_first(s, k).transposed) for s in readers for k in (0, 1) if s.views[k].tile == tile]
        if uses and not any(self.is_plain(stmt) or (turned and tile.dtype == "int8") for stmt, _, turned in uses):
            self.resident[tile] = Panels(*map(max, zip(*(self._panels(*use) for use in uses), strict=True)))

    def _is_in_registers(self, stmt: Product) -> bool:
        """Whether the instructions can take its left factor from where it is."""
        left = stmt.views[0]
        return left.tile not in self.resident and self.layouts.of(left) == self._layout_of_left(stmt)

    def _to_stage(self, stmt: Product) -> dict[int, bool]:
        """The sides to put in shared memory, and whether turned: so that a thread's items are neighbours."""
        sides = (
            k for k in (0, 1) if stmt.views[k].tile not in self.resident and (k or not self._is_in_registers(stmt))
        )
        layouts = {k: self.layouts.of(_outer_first(stmt, k)) for k in sides}
        return {k: stmt.tile.dtype != "int32" and own.rows.run > own.columns.run for k, own in layouts.items()}

    def staged_bytes(self, stmt: Product) -> int:
        sides = {} if self.is_plain(stmt) else self._to_stage(stmt)
        return sum(self._panels(stmt, side, turned).nbytes for side, turned in sides.items())

    def _staged(self, stmt: Product, side: int, turned: bool) -> _Factor:
        view, panels = _outer_first(stmt, side), self._panels(stmt, side, turned)
        place, view = self.take((id(stmt), side), panels.nbytes), view.T if turned else view
        layout, size, (rows, columns) = self.layouts.of(view), DTYPES[view.tile.dtype].itemsize, view.shape
        if stmt.views[0].shape[1] * size % _STEP:  # The inner axis is padded with zeros.
            with self.counting(panels.nbytes, 4 * self.active) as start:
                at = self.let(plus(start, times(op("and", self.me, self.active - 1), 4)))
                with self.when(op("lt", at, panels.nbytes)):
                    self.call(ptx.PUT[4], plus(place, at), ir.Const("uint32", 0))
            self.barrier()
        address = panels.addresses(self, place, self.first(layout.rows), times(self.first(layout.columns), size))
        get, run = self.values(view, layout, unrounded=True), math.gcd(4 // size, layout.columns.run, columns)
        for row in layout.rows.offsets:
            for column in layout.columns.offsets[::run]:
                with self.when(*self.within(layout.rows, row, rows), *self.within(layout.columns, column, columns)):
                    word = self._packed(view.tile.dtype, [get(row, column + k) for k in range(run)])
                    self.call(ptx.PUT[run * size], address(row, column * size), word)
        return _Factor(place, panels, turned)

    def _packed(self, dtype: str, items: Sequence[ir.Expr]) -> ir.Var:
        """As many as fit a word, or fewer."""
        if dtype == "int8":
            parts = (op("shl", op("and", cast(item, "uint32"), 255), 8 * k) for k, item in enumerate(items))
            return self.let(functools.reduce(functools.partial(op, "or"), parts), "word")
        pair = self.variable("uint32", "pair")
        self.call(ptx.PACK[dtype], cast(items[0], "float32"), cast(items[-1], "float32"), updated=[pair])
        return pair

    # Products.

    def may_lag(self, loop: ir.For, loads: Sequence[LoadTile]) -> Product | None:
        """Its sums must stay in their registers, untouched, and no buffer that it reads may be written meanwhile."""
        others = [stmt for stmt in on_tiles(loop.body) if not any(stmt is load for load in loads)]
        match others:
            case [Product(views=[left, right, start]) as stmt] if any(stmt is each for each in loop.body):
                in_place = start == View(stmt.tile) and self.layouts[stmt.tile] == self.layout_for(stmt)
                if in_place and self._by_wgmma(stmt) and left.tile in self.resident and right.tile in self.resident:
                    return stmt
        return None

    def _product(self, stmt: Product) -> None:
        if self.is_plain(stmt):
            self.await_copies()
            return super()._product(stmt)
        layout, dtype = self.layout_for(stmt), stmt.views[0].tile.dtype
        sums, steps = self.sums(stmt, layout), range(-(-stmt.views[0].shape[1] * DTYPES[dtype].itemsize // _STEP))
        self.await_copies()
        with self.borrowing():
            factors: dict[int, _Factor] = {}
            if to_stage := self._to_stage(stmt):
                self.barrier()
                factors = {side: self._staged(stmt, side, turned) for side, turned in to_stage.items()}
                self.publish()
            for side, view in enumerate(stmt.views[:2]):
                if view.tile in self.resident:
                    turned = _outer_first(stmt, side).transposed
                    factors[side] = _Factor(self.places[view.tile], self.resident[view.tile], turned)
            self.check_room()  # Before an instruction is written for each step.
            left = factors.get(0) or self._from_registers(stmt, steps)
            (self._wgmma if self._by_wgmma(stmt) else self._mma)(stmt, layout, sums, left, factors[1], steps)
        self.put(stmt.tile, sums, layout)

    def _from_registers(self, stmt: Product, steps: range) -> _Fragments:
        left, layout = stmt.views[0], self._layout_of_left(stmt)
        get, run = self.values(left, layout, unrounded=True), layout.columns.run

        def item(row: int, column: int) -> ir.Expr:
            tests = self.within(layout.columns, column, left.shape[1])
            return select(tests[0], get(row, column), 0) if tests else get(row, column)

        def fragment(row: int, column: int) -> list[ir.Var]:
            places = ((row + down, column + across) for across in (0, 4 * run) for down in (0, 8))
            return [self._packed(left.tile.dtype, [item(i, j + k) for k in range(run)]) for i, j in places]

        made = {(row, step): fragment(row, 8 * run * step) for row in layout.rows.offsets[::2] for step in steps}
        return lambda row, step: made[row, step]

    def _from_panels(self, factor: _Factor, axis: Axis, size: int) -> _Fragments:
        """Each lane names a row of 16 bytes, in one of four matrices of eight."""
        warps = [digit for digit in axis if digit.stride >= 32]
        outer = plus(times(bits(self.me, warps[0]), 16) if warps else 0, times(bits(self.me, Digit(2, 8)), 8))
        line, half = bits(self.me, Digit(8, 1)), bits(self.me, Digit(2, 16))
        row, byte = (
            (plus(times(half, 8), line), times(outer, size)) if factor.turned else (plus(outer, line), times(half, 16))
        )
        address = factor.panels.addresses(self, factor.place, row, byte)

        def fragment(first: int, step: int) -> list[ir.Var]:
            words = [self.variable("uint32", "fragment") for _ in range(4)]
            at = address(16 * step, first * size) if factor.turned else address(first, _STEP * step)
            self.call(ptx.LOAD_FRAGMENT[factor.turned], at, updated=words)
            return words

        return fragment

    def _mma(
        self, stmt: Product, layout: Layout, sums: Slots, left: _Factor | _Fragments, right: _Factor, steps: range
    ) -> None:
        dtype = stmt.views[0].tile.dtype
        size = DTYPES[dtype].itemsize
        lefts = self._from_panels(left, layout.rows, size) if isinstance(left, _Factor) else left
        rights = self._from_panels(right, layout.columns, size)
        self.prefetch()
        for step in steps:
            fragments = {row: lefts(row, step) for row in layout.rows.offsets[::2]}
            for column in layout.columns.offsets[::4]:
                words = rights(column, step)
                for half in (0, 1):
                    for row, fragment in fragments.items():
                        self.call(
                            ptx.mma(dtype), *fragment, *words[half::2], updated=_four(sums, row, column + 8 * half)
                        )

    def _descriptors(self, factor: _Factor, first: ir.Expr | None = None) -> _Fragments:
        """The low word for each row or column and step. `first` counts bands of 64, from which those are counted."""
        panels = factor.panels

        def offset(outer: int, step: int) -> int:
            return (
                panels.start_of(16 * step, 2 * outer) if factor.turned else panels.start_of(outer, _STEP * step)
            ) // 16

        between = panels.height * panels.width // 16 if factor.turned else 1
        word = plus(op("shr", factor.place, 4), between << 16)
        word = self.let(plus(word, times(first, offset(64, 0))) if first else word, "descriptor")
        return lambda outer, step: [plus(word, offset(outer, step))]

    @functools.cached_property
    def _warpgroup(self) -> ir.Expr | None:
        if self._warps == 4:
            return None
        with self.nested(self.opening):
            self.call(ptx.UNIFORM, updated=[group := self.let(bits(self.me, Digit(self._warps // 4, 128)), "group")])
        return group

    def _wgmma(
        self, stmt: Product, layout: Layout, sums: Slots, left: _Factor | _Fragments, right: _Factor, steps: range
    ) -> None:
        rights, extent, every_sum = self._descriptors(right), layout.columns.extent, list(sums.values())
        lefts = self._descriptors(left, self._warpgroup) if isinstance(left, _Factor) else left
        kinds = [(each.panels.width, each.turned) if isinstance(each, _Factor) else None for each in (left, right)]
        if stmt is not self.lagging:
            self.call(ptx.PIN[stmt.tile.dtype], updated=every_sum)
        self.call(ptx.BEGIN_WGMMA)
        for step in steps:
            for row in layout.rows.offsets[::2]:
                for start in range(0, extent, _MOST_COLUMNS):
                    columns = range(start, min(start + _MOST_COLUMNS, extent), 8)
                    function = ptx.wgmma(stmt.views[0].tile.dtype, 8 * len(columns), *kinds)
                    first = lefts(row, step)
                    updated = [each for column in columns for each in _four(sums, row, column)]
                    self.call(function, *first, *rights(start, step), updated=updated)
        self.call(ptx.COMMIT_WGMMA)
        self.prefetch()
        if stmt is self.lagging:
            self.call(ptx.AWAIT_WGMMA.of(1))
        else:
            self.await_product(every_sum)

    # Stores.

    def storing_inside(self, stmt: StoreTile, layout: Layout, get: Getter) -> tuple[ir.Expr, Callable[[], None]] | None:
        """The two neighbours that a thread has, at once."""
        array, shape, (origin, strides) = stmt.array, stmt.views[0].shape, strides_of(stmt.array)
        in_pairs = layout.columns.run == 2 and shape[1] % 2 == 0 and has_rows(array) and array.space == "global"
        if not in_pairs or "mma" not in self.target.features or array.dtype not in (*ptx.PACK, "float32", "int32"):
            return None
        holds, pitch = self.variable("bool", "holds"), strides[-2] if strides[1:] else ir.Const("int64", 0)
        corner = self.let(offset_of(origin, stmt.indices, strides), "corner")
        self.call(ptx.HOLDS_PAIRS, pointer_to(array), corner, pitch, updated=[holds])

        def inside() -> None:
            first = self.let(offset_of(corner, [self.first(axis) for axis in layout], (pitch, ir.Const("int64", 1))))

            def store(_: object, row: int, columns: Sequence[int]) -> None:
                pair = [get(row, column) for column in columns]
                at = plus(op("add", first, op("mul", pitch, row)), columns[0])
                if array.dtype in ptx.PACK:
                    self.call(ptx.STORE_PACKED, pointer_to(array), at, self._packed(array.dtype, pair))
                else:
                    self.call(ptx.STORE_PAIR, pointer_to(array), at, *pair)

            self.access(layout, shape, Window.of(stmt), store, run=2)

        return holds, inside


def _outer_first(stmt: Product, side: int) -> View:
    return stmt.views[1].T if side else stmt.views[0]


def _four(sums: Slots, row: int, column: int) -> list[ir.Var]:
    return [sums[row + down, column + across] for down in (0, 8) for across in (0, 1)]

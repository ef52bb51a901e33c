"""Products by plain arithmetic. Each thread keeps a small matrix of sums, and the factors pass through shared memory.

They do so in slices along the inner axis, through two buffers in turn, so that one barrier serves each slice. A factor
that is just loaded is a *stream*: it is never whole, and its next slice is on the way while this one is multiplied.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeGuard

from ...devices import Target
from .. import ir
from ..ir.build import cast, int32, op, select
from ..ir.tiles import LoadTile, Product, Tile, View
from ..ir.walk import map_operands
from .ahead import Turns, lasting
from .layouts import Axis, Digit, Layout, blocked, power_above
from .registers import Getter, InRegisters, Slots
from .simplify import on_tiles
from .writer import Window, fitting, multiply_add, plus

_DEPTHS = (16, 8, 4, 2, 1)  # Of a slice.
_MOST_WRITTEN_OUT = 2048  # Multiply-adds.
_PADDING = 4  # It spreads a column of a buffer over the banks.


@dataclass
class _Stream:
    load: LoadTile
    transposed: bool  # Whether the inner axis is that of the loaded tile's columns.
    layout: Layout  # These three are of a slice, as it lies in the array.
    shape: tuple[int, int]
    held: Slots
    following: tuple[ir.Expr, ...] | None = None  # The next turn's corner, if each turn finds its first slice held.

    def get(self, k: int, place: int) -> ir.Expr:
        return self.held[(place, k) if self.transposed else (k, place)]


class MultiplyAdds(InRegisters):
    most_in_a_slice = 1024  # Multiply-adds. A deeper one takes more registers on its way.
    writes_slices_out = True  # wgpu gives each loop a counter of its own, which takes registers.

    def __init__(self, kernel: ir.Kernel, target: Target) -> None:
        super().__init__(kernel, target)
        self.factors = {
            load.tile: load for load in lasting(kernel.body, self.uses) if self._is_only_a_factor(load.tile)
        }
        self._windows: dict[Tile, tuple[Window, ir.Expr]] = {}  # With the fill.
        self._streams: dict[int, list[_Stream | None]] = {}  # By the product's id, as are the next.
        self._depths: dict[int, int] = {}
        self._buffers: dict[tuple[object, ...], tuple[ir.Var, list[ir.Array]]] = {}  # With which is in turn.

    def _is_only_a_factor(self, tile: Tile) -> bool:
        return all(
            isinstance(each, Product) and tile not in [v.tile for v in each.views[2:]]
            for each in self.uses.readers[tile]
        )

    def is_plain(self, stmt: Product) -> bool:
        """Whether this class is the one to do it."""
        return True

    def _is_streamed(self, tile: Tile) -> bool:
        return tile in self.factors and all(
            isinstance(s, Product) and self.is_plain(s) for s in self.uses.readers[tile]
        )

    def wishes(self) -> list[Mapping[View, Layout]]:
        return [{View(stmt.tile): self.layout_for(stmt) for stmt in reversed(self.products)}]

    def layout_for(self, stmt: Product) -> Layout:
        """The one with the fewest multiply-adds and loads. A warp has 4 x 8 threads, so that it reads few items."""

        def split(across: int) -> Layout:
            (rows, columns), down = stmt.tile.shape, self.active // across
            down, across = min(down, power_above(rows)), min(across, power_above(columns))
            runs = [
                Digit(min(4, power_above(-(-extent // count)))) for extent, count in ((rows, down), (columns, across))
            ]
            wide, high = min(across, 8), min(down, 4)
            return Layout(
                Axis.of(rows, runs[0], Digit(high, wide), Digit(down // high, across * high)),
                Axis.of(columns, runs[1], Digit(wide, 1), Digit(across // wide, wide * high)),
            )

        def cost(layout: Layout) -> int:
            return len(layout.slots) + len(layout.rows.offsets) + len(layout.columns.offsets)

        return min((split(self.active >> k) for k in range(self.active.bit_length())), key=cost)

    @functools.cached_property
    def _room_for_a_product(self) -> int:
        """In shared memory, where products of one kind have the same buffers."""
        kinds = {(stmt.tile[1:], stmt.views[0].shape) for stmt in self.products if self.is_plain(stmt)}
        exchanges = self.exchange_bytes(tile for tile in self.layouts if not self._is_streamed(tile))
        free = self.target.max_shared_bytes - self.kernel.info.shared_bytes
        return max(free - exchanges, free // 2) // len(kinds)  # Tiles of many types are seldom all exchanged.

    def _depth(self, stmt: Product) -> int:
        if id(stmt) not in self._depths:
            layout, inner = self.layout_for(stmt), stmt.views[0].shape[1]
            each = 2 * 4 * (layout.rows.extent + layout.columns.extent + 2 * _PADDING)
            room = self._room_for_a_product
            if each > room:
                size = fitting(stmt.tile.shape, lambda rows, columns: 8 * (rows + columns + 2 * _PADDING) <= room)
                raise self.too_large(
                    f"this product needs {each:,} bytes of shared memory, and {max(room, 0):,} are left for it on this "
                    f"device. One that gives {size} fits, if any does; or use smaller shared arrays."
                )
            most = min(room // each, self.most_in_a_slice // len(layout.slots))
            self._depths[id(stmt)] = next((depth for depth in _DEPTHS if inner % depth == 0 and depth <= most), 1)
        return self._depths[id(stmt)]

    # Streams.

    def _loadtile(self, stmt: LoadTile) -> None:
        if not self._is_streamed(stmt.tile):
            return super()._loadtile(stmt)
        corner = tuple(self.let(index, "corner") for index in stmt.indices)
        fill = stmt.fill if isinstance(stmt.fill, ir.Const) else self.let(stmt.fill)
        self._windows[stmt.tile] = Window(stmt.array, corner), fill

    def _streams_of(self, stmt: Product) -> list[_Stream | None]:
        def stream(factor: View) -> _Stream:
            shape = (factor.shape[1], depth) if factor.transposed else (depth, factor.shape[1])
            layout = blocked(shape, self.active)
            held = self.new_slots(layout, shape, ir.value_type(factor.tile.dtype), "held")
            return _Stream(self.factors[factor.tile], factor.transposed, layout, shape, held)

        if id(stmt) not in self._streams:
            depth = self._depth(stmt)
            self._streams[id(stmt)] = [
                stream(each) if self._is_streamed(each.tile) else None for each in _factors(stmt)
            ]
        return self._streams[id(stmt)]

    def _hold(self, stream: _Stream, corner: Sequence[ir.Expr], fill: ir.Expr) -> None:
        window = Window(stream.load.array, tuple(self.reusable(index, "corner") for index in corner))
        self.fetch(stream.held, stream.layout, stream.shape, window, fill)

    def statement(self, stmt: ir.Stmt) -> None:
        if not is_a_loop_of_tiles(stmt):
            return super().statement(stmt)
        loop = map_operands(stmt, lambda end: end if isinstance(end, ir.Const) else self.let(end, "end"))
        self.loop(loop, Turns(loop))

    def loop(self, loop: ir.For, turns: Turns) -> None:
        """Its ends are constants, or variables that nothing changes."""
        inside = {stmt.tile for stmt in on_tiles(loop.body)}
        for stmt in (stmt for stmt in loop.body if isinstance(stmt, Product) and self.is_plain(stmt)):
            around, self.location = self.location, stmt.location
            for stream in filter(None, self._streams_of(stmt)):
                if turns.foresees(load := stream.load):
                    self._hold(stream, turns.corner(load, loop.start), load.fill)
                    stream.following = turns.corner(load, op("add", loop.var, loop.step))
                elif load.tile not in inside and turns.allows(load.array):
                    window, fill = self._windows[load.tile]
                    self._hold(stream, window.corner, fill)
                    stream.following = window.corner
            self.location = around
        super().statement(loop)

    def _advance(self, stream: _Stream, start: ir.Expr, inner: int) -> None:
        """Ask for the slice after that from `start`."""
        (window, fill), depth = self._windows[stream.load.tile], stream.shape[stream.transposed]
        corner = window.at(0, plus(start, depth)) if stream.transposed else window.at(plus(start, depth), 0)
        more = op("lt", start, inner - depth)
        if isinstance(start, ir.Const):
            if following := (corner if start.value < inner - depth else stream.following):
                self._hold(stream, following, fill)
        elif stream.following:
            pairs = zip(corner, stream.following, strict=True)
            self._hold(stream, [select(more, *pair) for pair in pairs], fill)
        else:
            with self.when(more):
                self._hold(stream, corner, fill)

    # The product.

    def _product(self, stmt: Product) -> None:
        layout, inner, type = self.layout_for(stmt), stmt.views[0].shape[1], stmt.tile.dtype
        sums, depth, streams = self.sums(stmt, layout), self._depth(stmt), self._streams_of(stmt)
        if (key := (type, depth, layout)) not in self._buffers:
            arrays = [self.scratch(self.fresh("factor"), type, 2, depth, axis.extent + _PADDING) for axis in layout]
            self._buffers[key] = self.variable("int32", "turns"), arrays
        turns, arrays = self._buffers[key]
        for stream in streams:
            if stream and not stream.following:
                window, fill = self._windows[stream.load.tile]
                self._hold(stream, window.corner, fill)
        rows = itertools.groupby(sums, key=lambda slot: slot[0])
        # To and fro, so that each multiply-add shares a factor with the one before.
        slots = [slot for k, (_, row) in enumerate(rows) for slot in list(row)[:: -1 if k % 2 else 1]]
        for start in self._starts(inner, depth, len(sums)):
            self.emit(ir.Assign(turns, op("add", turns, 1)))
            half = self.let(op("and", turns, 1), "half")
            for factor, stream, array in zip(_factors(stmt), streams, arrays, strict=True):
                if stream:
                    own = stream.layout.T if stream.transposed else stream.layout
                    self._stage(array, half, stream.get, own, (depth, factor.shape[1]), int32(0))
                else:
                    own = self.layouts.of(factor)
                    self._stage(array, half, self.values(factor, own), own, factor.shape, start)
            for stream in filter(None, streams):
                self._advance(stream, start, inner)
            self.barrier()
            with self.counting(depth, at_once := 1 if self.is_brief else depth, hint="k") as first:
                for k in range(at_once):
                    left, right = (self._line(*pair, half, plus(first, k)) for pair in zip(arrays, layout, strict=True))
                    self.emit(*(multiply_add(sums[row, column], left[row], right[column]) for row, column in slots))
        self.put(stmt.tile, sums, layout)

    def _starts(self, inner: int, depth: int, sums: int) -> Iterator[ir.Expr]:
        if self.writes_slices_out and not self.is_brief and inner <= 4 * depth and inner * sums <= _MOST_WRITTEN_OUT:
            yield from map(int32, range(0, inner, depth))
        else:
            with self.counting(inner, depth, hint="start") as start:
                yield start

    def _stage(
        self, array: ir.Array, half: ir.Expr, get: Getter, layout: Layout, shape: tuple[int, int], start: ir.Expr
    ) -> None:
        """Put in a buffer the rows of a factor that are in the slice from `start`."""
        depth, offsets = array.shape[1], layout.columns.offsets
        run = 4 if layout.columns.run % 4 == shape[1] % 4 == 0 else 1
        first = self.let(op("sub", self.first(layout.rows), start))
        is_one_slice = int32(layout.rows.extent) == depth == int32(shape[0])
        for row in layout.rows.offsets:
            k = self.let(plus(first, row), "k")
            with self.when(*() if is_one_slice else (op("ge", k, 0), op("lt", k, depth))):
                for some in (offsets[j : j + run] for j in range(0, len(offsets), run)):
                    with self.when(*self.within(layout.columns, some[0], shape[1])):
                        values = tuple(cast(get(row, column), array.dtype) for column in some)
                        self.emit(ir.Store(values, array, (half, k, plus(self.first(layout.columns), some[0])), None))

    def _line(self, array: ir.Array, axis: Axis, half: ir.Expr, k: ir.Expr) -> dict[int, ir.Var]:
        """This thread's items of one row of a buffer."""
        run = 4 if axis.run % 4 == 0 else 1
        loads = (self.load(array, half, k, plus(self.first(axis), offset), count=run) for offset in axis.offsets[::run])
        return dict(zip(axis.offsets, [item for items in loads for item in items], strict=True))


def is_a_loop_of_tiles(stmt: ir.Stmt) -> TypeGuard[ir.For]:
    return isinstance(stmt, ir.For) and any(on_tiles(stmt.body))


def _factors(stmt: Product) -> tuple[View, View]:
    """Both with the inner axis first."""
    return stmt.views[0].T, stmt.views[1]

"""Factors in CUDA's dynamic shared memory, laid out as `ptx` says, and the loads that copy them there turns ahead."""

import contextlib
import functools
import itertools
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...devices import Target
from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.build import cast, every, int32, op, select
from ..ir.tiles import Arange, LoadTile, Map, Product, Tile, View
from ..passes.nodes import Call, Residents, Strided
from . import ptx
from .ahead import Turns
from .multiply_adds import MultiplyAdds, is_a_loop_of_tiles
from .simplify import on_tiles
from .writer import Index, Window, fitting, padded, plus, times

_ALIGNMENT = 1024  # The permutation of a panel's pieces goes by their addresses.
_MOST_STATIC = 48 * 1024
_MOST_STAGES = 4
_REGISTERS = 2**16  # Of a multiprocessor.


class Panels(NamedTuple):
    height: int
    length: int  # Of a row, in bytes.

    @property
    def width(self) -> int:
        return min(128, self.length & -self.length)

    @property
    def nbytes(self) -> int:
        return padded(self.height * self.length, _ALIGNMENT)

    def start_of(self, row: int, byte: int) -> int:
        """Where an item would be if pieces were not permuted."""
        return (byte // self.width * self.height + row) * self.width + byte % self.width

    def addresses(self, b: "InPanels", base: ir.Expr, row: ir.Expr, byte: ir.Expr) -> Callable[[int, int], ir.Expr]:
        """Of the items at constant distances from one, where those have no bit in common with its own place."""
        width, shift = self.width, self.width.bit_length() - 1
        line = times(plus(times(op("shr", byte, shift), self.height), row), width)
        permuted = op("xor", op("and", byte, width - 1), op("and", times(row, width // 8), width - 16))
        with b.nested(b.opening):
            own = b.let(plus(line, permuted))

        def address(down: int, across: int) -> ir.Expr:
            flipped = across % width ^ down * width // 8 & width - 16
            return plus(op("add", base, op("xor", own, flipped)), self.start_of(down, across - across % width))

        return address


class Pipeline(NamedTuple):
    stages: int  # Buffers for each load.
    lag: int = 0  # Turns for which a product may still be reading its buffers after its own.

    @property
    def ahead(self) -> int:
        return self.stages - 1 - self.lag


def strides_of(array: ir.Array) -> tuple[ir.Expr, Sequence[ir.Expr]]:
    """Its origin and its strides, in int64."""
    if isinstance(array, Strided):
        return cast(array.origin, "int64"), [cast(stride, "int64") for stride in array.strides]
    extents = [cast(extent, "int64") for extent in array.shape[:0:-1]]
    strides = [ir.Const("int64", 1), *itertools.accumulate(extents, functools.partial(op, "mul"))]
    return ir.Const("int64", 0), strides[::-1]


def offset_of(origin: ir.Expr, indices: Sequence[ir.Expr], strides: Sequence[ir.Expr]) -> ir.Expr:
    terms = (op("mul", cast(index, "int64"), stride) for index, stride in zip(indices, strides, strict=False))
    return functools.reduce(functools.partial(op, "add"), terms, origin)


def pointer_to(array: ir.Array) -> ir.Expr:
    return ir.Var("int64", array.name)


class InPanels(MultiplyAdds):
    most_in_a_slice = 2048
    writes_slices_out = False  # NVRTC would spill.

    def __init__(self, kernel: ir.Kernel, target: Target) -> None:
        super().__init__(kernel, replace(target, max_shared_bytes=min(target.max_shared_bytes, _MOST_STATIC)))
        self._capacity, self.base = target.max_shared_bytes, self.variable("int32", "panels")
        self.resident: dict[Tile, Panels] = {}  # The tiles that are copied straight to shared memory.
        self.places: dict[Tile, ir.Expr] = {}
        self.uses_wgmma = False
        self.pipelined: set[Tile] = set()
        self.lagging: Product | None = None
        self._taken: dict[object, range] = {}
        self._top = 0
        self._is_copying = False  # Whether loads are under way outside a pipeline, with no product since a barrier.
        self._prefetch: Callable[[], None] | None = None  # That of this turn, until it is written.
        self._prefetches: dict[int, Callable[[], None]] = {}  # By the id of a loop's body.
        self._unread = {tile: len(readers) for tile, readers in self.uses.readers.items()}

    @abstractmethod
    def staged_bytes(self, stmt: Product) -> int:
        """What a product takes for its factors that are in registers."""

    @abstractmethod
    def may_lag(self, loop: ir.For, loads: Sequence[LoadTile]) -> Product | None:
        """A product of the loop that can go on while the next turn starts."""

    def call(self, function: ptx.Function, *values: ir.Expr, updated: Sequence[ir.Var] = ()) -> None:
        self.emit(Call(function.name, function.definitions, tuple(updated), values))

    def lowered(self) -> ir.Kernel:
        kernel = super().lowered()
        if self.products and self.threads >= 256 and self._has_registers_for_two(self.products):
            kernel = replace(kernel, body=(Residents(2), *kernel.body))
        if not self._top:
            return kernel
        self.check_room()
        start = ptx.start(self._top + _ALIGNMENT)
        return replace(kernel, body=(Call(start.name, start.definitions, (self.base,), ()), *kernel.body))

    # Room.

    def _free_bytes(self) -> int:
        return self._capacity - _ALIGNMENT - self.shared_bytes

    def check_room(self) -> None:
        if (needed := self._top) > (free := self._free_bytes()):
            largest = max(self.products, key=lambda stmt: sum(map(_nbytes, stmt.views[:2])))
            (rows, inner), (_, columns) = (view.shape for view in largest.views[:2])
            most = (rows + columns) * inner * free // needed
            size = fitting((rows, inner, columns), lambda m, k, n: (m + n) * k <= most).split(" x ")
            self.location = largest.location
            raise self.too_large(
                f"the factors of its products need {needed:,} bytes of shared memory, and a block on this device has "
                f"{free:,}. Tiles of {size[0]} x {size[1]} and {size[1]} x {size[2]} fit."
            )

    def take(self, key: object, nbytes: int) -> ir.Expr:
        """The first gap that is long enough. A barrier must come before it is written."""
        start = 0
        for each in sorted(self._taken.values(), key=lambda each: each.start):
            start = start if start + nbytes <= each.start else each.stop
        self._taken[key], self._top = range(start, start + nbytes), max(self._top, start + nbytes)
        return plus(self.base, start)

    @contextlib.contextmanager
    def borrowing(self) -> Iterator[None]:
        before = set(self._taken)
        yield
        self._taken = {key: span for key, span in self._taken.items() if key in before}

    def rewrite(self, body: Sequence[ir.Stmt]) -> tuple[ir.Stmt, ...]:  # pyright: ignore[reportIncompatibleMethodOverride]
        outer, prefetch, own, self._prefetch = self.location, self._prefetch, list[Tile](), None
        with self.nested() as lowered, self.borrowing():
            self._prefetch = self._prefetches.pop(id(body), None)
            for stmt in body:
                self.location = stmt.location
                # All threads run a loop of tiles, which awaits copies itself. Any other they may run apart.
                if not isinstance(stmt, ir.Assign | LoadTile | Map | Arange | Product) and not is_a_loop_of_tiles(stmt):
                    self.await_copies()
                self.statement(stmt)
                own += [stmt.tile] if isinstance(stmt, LoadTile) and stmt.tile in self._taken else []
                for view in getattr(stmt, "views", ()):
                    self._unread[view.tile] -= 1
                for tile in [tile for tile in own if not self._unread[tile]]:
                    own.remove(tile)
                    del self._taken[tile]
            self.prefetch()
            self.await_copies()
        self.location, self._prefetch = outer, prefetch
        return tuple(lowered)

    # Loads.

    def _loadtile(self, stmt: LoadTile) -> None:
        if stmt.tile not in self.resident:
            return super()._loadtile(stmt)
        if stmt.tile not in self.pipelined:
            self.places[stmt.tile] = self.take(stmt.tile, self.resident[stmt.tile].nbytes)
            if not self._is_copying:
                self.barrier()
            self._copy(stmt, stmt.indices, self.places[stmt.tile])
            self._is_copying = True

    def _copy(self, load: LoadTile, corner: Sequence[ir.Expr], to: ir.Expr) -> None:
        array, panels, (origin, strides) = load.array, self.resident[load.tile], strides_of(load.array)
        corner, index = [self.reusable(each, "corner") for each in corner], array.shape[0].type
        rows, row = (array.shape[-2], corner[-2]) if corner[1:] else (ir.Const(index, 1), ir.Const(index, 0))
        if leading := Window(array, tuple(corner)).has(corner, slice(-2)):
            rows = select(every(leading), rows, 0)
        steps = ir.Const("int64", 0), *strides
        function = ptx.COPY.of(
            *load.tile.shape, panels.height, panels.width, panels.length // panels.width, self.active
        )
        place = pointer_to(array), offset_of(origin, corner[:-2], strides), *steps[-2:]
        self.call(function, to, op("and", self.me, self.active - 1), *place, rows, array.shape[-1], row, corner[-1])

    def await_copies(self) -> None:
        if self._is_copying:
            self._is_copying = False
            self.call(ptx.COMMIT_COPIES)
            self.call(ptx.AWAIT_COPIES.of(0))
            self.publish()

    def publish(self) -> None:
        """What each thread has put in shared memory, for the tensor cores."""
        if self.uses_wgmma:
            self.call(ptx.SHOW_TO_WGMMA)
        self.barrier()

    def prefetch(self) -> None:
        """Write this turn's copies here, unless they have been."""
        if prefetch := self._prefetch:
            self._prefetch = None
            prefetch()

    def _has_registers_for_two(self, products: Sequence[Product]) -> bool:
        sums = sum(len(self.layouts[tile].slots) for tile in {stmt.tile for stmt in products})
        return 2 * self.threads * (sums + 48) <= _REGISTERS

    def _pipeline(self, loop: ir.For, loads: Sequence[LoadTile]) -> Pipeline:
        """Two blocks on a multiprocessor hide one another's waits. One that is alone must not wait for its product."""
        inside, each = list(on_tiles(loop.body)), sum(self.resident[load.tile].nbytes for load in loads)
        products = [stmt for stmt in inside if isinstance(stmt, Product)]
        others = {stmt.tile for stmt in inside if stmt.tile in self.resident} - {load.tile for load in loads}
        fixed = sum(map(len, self._taken.values())) + sum(self.resident[tile].nbytes for tile in others)
        fixed += max(map(self.staged_bytes, products), default=0)
        alone = self._free_bytes() - fixed - (_MOST_STATIC if any(map(self.is_plain, self.products)) else 8192)
        paired = self._free_bytes() - fixed - (self._capacity + _ALIGNMENT) // 2
        if paired >= 3 * each and self._has_registers_for_two(products):
            return Pipeline(min(paired // each, _MOST_STAGES))
        stages = min(alone // each, _MOST_STAGES)
        return Pipeline(stages, int(stages > 2 and bool(self.may_lag(loop, loads))))

    def loop(self, loop: ir.For, turns: Turns) -> None:
        loads = [s for s in loop.body if isinstance(s, LoadTile) and s.tile in self.resident and turns.foresees(s)]
        if not loads or (pipeline := self._pipeline(loop, loads)).stages < 2:
            self.await_copies()
            return super().loop(loop, turns)
        stage, was_copying = self.let(int32(0), "stage"), self._is_copying
        sizes = [self.resident[load.tile].nbytes for load in loads]

        def copy(counter: ir.Expr, ahead: Index, to: ir.Expr) -> None:
            counter = self.let(op("add", counter, op("mul", loop.step, ahead)), "later")
            step = loop.step.value if isinstance(loop.step, ir.Const) else 0
            with self.when(*[op("lt" if step > 0 else "gt", counter, loop.stop)] if step else ()):
                for load, buffer, size in zip(loads, buffers, sizes, strict=True):
                    self._copy(load, turns.corner(load, counter), plus(buffer, times(to, size)))
            self.call(ptx.COMMIT_COPIES)

        def following(gap: int) -> ir.Expr:
            rest = pipeline.stages - gap
            return select(op("lt", stage, rest), op("add", stage, gap), op("sub", stage, rest))

        with self.borrowing():
            buffers = [
                self.take((load.tile, "stages"), pipeline.stages * size)
                for load, size in zip(loads, sizes, strict=True)
            ]
            self.barrier()
            with self.counting(pipeline.ahead, hint="ahead") as ahead:
                copy(loop.start, cast(ahead, loop.var.type), ahead)
            self.emit(ir.Assign(stage, int32(pipeline.stages - 1)))
            with self.nested() as head:
                self.emit(ir.Assign(stage, following(1)))
                for load, buffer, size in zip(loads, buffers, sizes, strict=True):
                    self.places[load.tile] = self.let(plus(buffer, times(stage, size)), "place")
                self.call(ptx.AWAIT_COPIES.of(pipeline.ahead - 1))
                self.publish()
            self.pipelined.update(load.tile for load in loads)
            lagging = self.lagging = self.may_lag(loop, loads) if pipeline.lag else None
            self._is_copying, body = False, (*head, *loop.body)
            self._prefetches[id(body)] = lambda: copy(loop.var, pipeline.ahead, self.let(following(pipeline.ahead)))
            super().loop(replace(loop, body=body), turns)
            if lagging:
                self.await_product(list(self.slots(lagging.tile).values()))
            self.call(ptx.AWAIT_COPIES.of(0))
        if was_copying:  # There may have been no turn to publish those copies.
            self.publish()

    def await_product(self, sums: Sequence[ir.Var]) -> None:
        self.call(ptx.AWAIT_WGMMA.of(0))
        self.call(ptx.PIN[sums[0].type], updated=sums)


def _nbytes(view: View) -> int:
    return view.shape[0] * view.shape[1] * DTYPES[view.tile.dtype].itemsize

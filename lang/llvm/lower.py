"""LLVM's part of lowering: each access gets one flat index, and each array of the kernel's own a place in scratch."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from ...devices.info import index_type
from .. import ir
from ..analysis.definitions import Definitions
from ..ir.build import cast, int32, op
from ..ir.declare import REPEATS, WAITS, Statement, effects_of_op, node
from ..ir.tiles import Scratch
from ..ir.walk import byte_count, effects, has_effect, item_count, variables_in
from ..passes.nodes import Access, Bounds, Strided, Table
from ..simd import privatise
from ..simd.gangs import LANE, Gangs
from ..simd.lower import GangLowering
from ..simd.nodes import Widened

_MOST_ROWS = 12
_AHEAD, _AHEAD_IN_A_LOOP = 16384, 4096  # Bytes. What lies further on than a loop goes is often another core's.


@node
class ItemOp(Statement, operands="index *values ?valid *shown", targets="*targets", effects=effects_of_op):
    """A "load", a "store" or an atomic operation. Only threads for which `valid` holds make it; the others fail."""

    op: str
    array: ir.Array
    index: ir.Expr  # In items.
    valid: ir.Expr | None
    site: int | None
    targets: tuple[ir.Var, ...]
    values: tuple[ir.Expr, ...]
    ahead: int = 0  # The bytes by which to prefetch, for the first to go along its row of a global array.
    streams: bool = False  # It is of a global array, in a loop or in code that leaves prefetching to the processor.
    bounds: Bounds | None = None  # These two are as `OutOfRange` has them.
    shown: tuple[ir.Expr, ...] = ()


class Lowering(GangLowering):
    """It also lays out the scratch: `places` has each array's, `zeroed` the kernel's own, and from `top` on is free."""

    def __init__(self, kernel: ir.Kernel, gangs: Gangs, definitions: Definitions, own: Sequence[ir.Array]) -> None:
        super().__init__(kernel, gangs, definitions)
        self.places: dict[str, int] = {}
        self.top = self._loops = 0
        self._is_wide = index_type(kernel.info) == "int64"
        self._rows: set[Hashable] = set()
        # With little to do for each item, the processor runs far enough ahead by itself.
        self._is_light = not self.phased and sum(isinstance(s, Access) for s in ir.statements(kernel.body)) < 4
        for array in own:
            self._place(array)
        self.zeroed = [(array, self._bytes(array)) for array in own if not isinstance(array, Table | Scratch)]
        for array in kernel.arrays[len(own) :]:  # Those that passes have added are written before they are read.
            self._place(array)
        self.privatised = privatise.find(kernel)
        self.variables += (each.in_use for each in self.privatised.values())
        for each in self.privatised.values():
            self.places[private_copy(each.array).name] = self.reserve(each.most_bytes)

    def reserve(self, nbytes: int) -> int:
        start, self.top = self.top, self.top + -(-nbytes // 64) * 64
        return start

    def _bytes(self, array: ir.Array) -> int:
        return byte_count(array) * (self.gangs.lanes * self.gangs.count if array.space == "local" else 1)

    def _place(self, array: ir.Array) -> None:
        if not isinstance(array, Table):
            self.places[array.name] = self.reserve(self._bytes(array))

    def statement(self, stmt: ir.Stmt) -> None:
        own = REPEATS in effects(stmt) and not has_effect([stmt], WAITS)
        self._loops += own
        super().statement(stmt)
        self._loops -= own

    def value(self, expr: ir.Expr) -> ir.Expr:
        if isinstance(expr, ir.Cast) and expr.type == "int64" and isinstance(expr.value, ir.Id) and self._is_wide:
            return Widened(super().value(expr.value))
        return super().value(expr)

    def _streams(self, access: Access) -> bool:
        return access.array.space == "global" and (self._loops > 0 or self._is_light)

    def _ahead(self, access: Access) -> int:
        row = access.array.name, access.indices[:-1], frozenset(variables_in(access.indices[-1]))
        gains = access.op == "load" if self._loops else not self._is_light
        if not gains or access.array.space != "global" or row in self._rows or len(self._rows) == _MOST_ROWS:
            return 0
        self._rows.add(row)
        return _AHEAD_IN_A_LOOP if self._loops else _AHEAD

    def access(self, access: Access, indices: Sequence[ir.Expr], valid: ir.Expr | None) -> None:
        array, targets, index, apart = access.array, access.targets, indices[0], 1
        for each, extent in zip(indices[1:], array.shape[1:], strict=False):
            index = op("add", op("mul", index, extent), each)
        if isinstance(array, Strided):
            index, widens = array.origin, (array.shape[0].type, array.span.type) == ("int32", "int64")
            for each, stride in zip(indices, array.strides, strict=True):
                index = op("add", index, op("mul", Widened(each) if widens else cast(each, stride.type), stride))
        if array.space == "local":  # Its lanes are interleaved, so that one index for all of them is a whole load.
            apart = self.gangs.lanes
            index = op("add", op("mul", op("add", op("mul", self.gangs.number, item_count(array)), index), apart), LANE)
            array = replace(array, shape=(int32(item_count(array) * apart * self.gangs.count),))
        values = tuple(map(self.value, access.values))
        hints, fault = (self._ahead(access), self._streams(access)), (access.bounds, access.shown)
        whole = ItemOp(access.op, array, index, valid, access.site, targets, values, *hints, *fault)
        if private := self.privatised.get(array.name):
            self.emit(ir.If(private.in_use, (replace(whole, array=private_copy(array)),), (whole,)))
        elif access.items == 1 or apart == 1:
            self.emit(whole)
        else:
            index, valid = self.let(index), valid and self.let(valid)
            for k in range(access.items):
                at, item = op("add", index, k * apart), slice(k, k + 1)
                self.emit(replace(whole, index=at, valid=valid, targets=targets[item], values=values[item]))
                whole = replace(whole, site=None, shown=())  # The first has failed for all.


def private_copy(array: ir.Array) -> ir.Array:
    return replace(array, name=f"{array.name}.private", space="shared")

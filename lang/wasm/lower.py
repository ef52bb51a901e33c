"""wasm's part of lowering: arrays become byte addresses in its two memories, and operators become its own."""

from collections.abc import Sequence
from dataclasses import replace

from ...devices.dtypes import DTYPES
from .. import ir
from ..analysis.definitions import Definitions
from ..ir.build import int32, op
from ..ir.declare import Statement, effects_of_op, node
from ..ir.tiles import Scratch
from ..ir.walk import byte_count
from ..passes.nodes import Access, Bounds, Strided, Table
from ..simd import privatise
from ..simd.gangs import LANE, Gangs
from ..simd.lower import GangLowering
from ..simd.overlaps import Overlap

PARKING = 256  # Scratch where the lanes of operands wait for a loop over them. A whole load may start just below 0.
_ARRAYS = 1024


@node
class MemoryOp(Statement, operands="address *values ?valid *shown", targets="*targets", effects=effects_of_op):
    """A "load", a "store" or an atomic operation. Only threads for which `valid` holds make it; the others fail."""

    op: str
    array: ir.Array
    memory: str  # "$data" or "$scratch"
    dtype: str
    address: ir.Expr
    harmless: ir.Expr  # An address that can always be read.
    valid: ir.Expr | None
    site: int | None
    targets: tuple[ir.Var, ...]
    values: tuple[ir.Expr, ...]
    overlap: Overlap | None = None
    bounds: Bounds | None = None  # These two are as `OutOfRange` has them.
    shown: tuple[ir.Expr, ...] = ()


class Lowering(GangLowering):
    """It also lays out the scratch: `zeroed` holds the kernel's own arrays, and all from `top` on is free."""

    def __init__(self, kernel: ir.Kernel, gangs: Gangs, definitions: Definitions, own: Sequence[ir.Array]) -> None:
        super().__init__(kernel, gangs, definitions)
        self._starts: dict[str, ir.Expr] = {}
        self.top = _ARRAYS
        self.tables = [(self.reserve(len(array.words)), array) for array in own if isinstance(array, Table)]
        self._starts.update((array.name, int32(start)) for start, array in self.tables)
        first = self.top
        for array in own:
            if not isinstance(array, Table | Scratch):
                self._place(array)
        self.zeroed = range(first, self.top)
        found = privatise.find(kernel)
        self.privatised = {name: (each, self.reserve(each.most_bytes)) for name, each in found.items()}
        self.variables += (each.in_use for each in found.values())
        for k, array in enumerate(kernel.arrays):
            if k >= len(own) or isinstance(array, Scratch):  # Those that passes have added are written, then read.
                self._place(array)

    def reserve(self, nbytes: int) -> int:
        start, self.top = self.top, self.top + -(-nbytes // 64) * 64
        return start

    def _place(self, array: ir.Array) -> None:
        """A local array's lanes are interleaved, so that one index for all of them is a whole load."""
        if array.space == "shared":
            self._starts[array.name] = int32(self.reserve(byte_count(array)))
            return
        nbytes = byte_count(array) * self.gangs.lanes
        start = op("add", op("mul", LANE, DTYPES[array.dtype].itemsize), self.reserve(nbytes * self.gangs.count))
        self._starts[array.name] = op("add", start, op("mul", self.gangs.number, nbytes))

    def access(self, access: Access, indices: Sequence[ir.Expr], valid: ir.Expr | None) -> None:
        array, targets, itemsize = access.array, access.targets, DTYPES[access.array.dtype].itemsize
        row: ir.Expr = int32(0)
        for index, size in zip(indices[:-1], array.shape[1:], strict=False):
            row = op("mul", op("add", row, index), size)
        apart = itemsize * (self.gangs.lanes if array.space == "local" else 1)

        def address_from(start: ir.Expr) -> ir.Expr:
            """The row's part stands apart, so that Cranelift can work it out once for a loop along the row."""
            if isinstance(array, Strided):
                for index, stride in zip((array.origin, *indices), (int32(1), *array.strides), strict=True):
                    step = stride.value * apart if isinstance(stride, ir.Const) else op("mul", stride, apart)
                    start = op("add", start, op("mul", index, step))
                return start
            start = op("add", start, op("mul", row, apart)) if len(indices) > 1 else start
            return op("add", start, op("mul", indices[-1], apart))

        start = self._starts.get(array.name) or ir.Var("int32", array.name)
        address = address_from(start)
        memory, harmless = ("$data", start) if array.space == "global" else ("$scratch", int32(_ARRAYS))
        values = tuple(map(self.value, access.values))
        whole = MemoryOp(access.op, array, memory, array.dtype, address, harmless, valid, access.site, targets, values)
        whole = replace(whole, bounds=access.bounds, shown=access.shown) if valid else whole
        if array.name in self.privatised:
            private, place = self.privatised[array.name]
            own = replace(whole, memory="$scratch", address=address_from(int32(place)))
            self.emit(ir.If(private.in_use, (own,), (whole,)))
        elif access.items == 1 or apart == itemsize == 4:
            overlap = self.overlaps.of(access) if access.op == "load" else None
            self.emit(replace(whole, overlap=overlap) if overlap else whole)
        else:
            address, valid = self.let(address), valid and self.let(valid)
            for k in range(access.items):
                at, item = op("add", address, k * apart), slice(k, k + 1)
                self.emit(replace(whole, address=at, valid=valid, targets=targets[item], values=values[item]))
                whole = replace(whole, site=None, shown=())  # The first has failed for all.

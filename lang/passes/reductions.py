"""Lowers `Reduce`. Every thread of a block gets the very same bits, so that the result may steer a barrier."""

from collections import Counter

from .. import ir
from ..ir.build import int32, op, select
from ..ir.nodes import Collective
from .arithmetic import index_op
from .context import Context
from .nodes import Item, Sync
from .warp_nodes import InWarp
from .warps import FAN_IN, WarpRewriter, store

_OWN_SCRATCH = 8  # So many reductions of a type across warps get scratch of their own, which saves each a barrier.


class Reducer(WarpRewriter):
    def __init__(self, kernel: ir.Kernel, context: Context) -> None:
        super().__init__(kernel, context)
        self._across = Counter[str]()  # By type, the reductions across warps so far.

    def _keeps(self, width: int) -> bool:
        """SIMD code adds up a whole block itself, one gang after another."""
        return self._context.simd and width == self._threads > 1

    def _lowers(self, stmt: ir.Reduce | Collective) -> bool:
        return not self._keeps(stmt.width)

    def _result(self, stmt: ir.Reduce | Collective) -> ir.Expr:
        return self._reduced(stmt.op, ir.operands(stmt)[0], stmt.width)

    def _reduced(self, name: str, value: ir.Expr, width: int) -> ir.Expr:
        if width == 1:
            return value
        if self._keeps(width):
            self.emit(ir.Reduce(total := self.variable(value.type, "total"), name, value, width))
            return total
        if self._fits_warp(width) and width.bit_count() == 1:
            return self._agreed(self._butterfly(name, value, width), width)
        if self._is_whole_warps(width):
            return self._across_warps(name, self._butterfly(name, value, self._warp), width)
        return self._by_tree(name, value, width)

    def _butterfly(self, name: str, value: ir.Expr, lanes: int) -> ir.Expr:
        if lanes == self._warp and self._context.has(f"warp_{name}", value.type):
            return self._partial(op(f"warp_{name}", value))
        value = self._partial(value)
        while lanes := lanes // 2:
            value = self._partial(op(name, value, op("shuffle_xor", value, int32(lanes))))
        return value

    def _agreed(self, value: ir.Expr, lanes: int) -> ir.Expr:
        """After a butterfly, lanes may differ in a zero's sign, or by a product that was fused into the first sum."""
        if value.type not in ir.FLOATS or not self._context.has("shuffle", value.type):
            return value
        return self._partial(InWarp(value.type, "shuffle", value, self._first_lane(lanes)))

    def _across_warps(self, name: str, value: ir.Expr, width: int) -> ir.Expr:
        """`value` is each warp's own result."""
        warp, warps, (scratch, start) = self._warp, width // self._warp, self._for_warps(value.type)
        own = index_op("+", start, index_op("/", self._me, warp))
        self.emit(ir.If(op("eq", self._lane(), 0), (store(scratch, own, value),)), Sync("shared"))
        start = index_op("+", start, index_op("*", self._group(width), warps))
        lanes = min(warps, warp)
        if warps <= FAN_IN or lanes.bit_count() > 1:
            return self._combine(name, scratch, start, range(warps))
        total = self._dealt(name, scratch, start, warps, index_op("%", self._me, lanes), lanes)
        return self._agreed(self._butterfly(name, total, lanes), lanes)

    def _for_warps(self, type: str) -> tuple[ir.Array, ir.Expr]:
        """An array, and the start in it of an item for each warp, which no thread is still reading."""
        items, earlier = self._threads // self._warp, self._across[type]
        self._across[type] += 1
        slots = min(_OWN_SCRATCH, self._warp)
        if self.loops or earlier >= slots:
            self.emit(Sync("shared"))
        slot = min(earlier, slots - 1)
        if self._context.warps_vary:  # Either every reduction goes by a tree, or none does.
            return self._array("tree", type, self._room), int32(slot * items)
        return self._array(f"warps {slot}", type, items), int32(0)

    def _dealt(self, name: str, scratch: ir.Array, start: ir.Expr, count: int, lane: ir.Expr, lanes: int) -> ir.Expr:
        """One lane's share of `count` items, which are dealt out to no more lanes than that."""
        whole, rest = count - count % lanes, count % lanes
        total = self._combine(name, scratch, index_op("+", start, lane), range(0, whole, lanes))
        if not rest:
            return total
        total = self._partial(total)
        last = Item(scratch.dtype, scratch, index_op("+", start, op("min", index_op("+", lane, whole), count - 1)))
        return select(op("lt", lane, rest), op(name, total, last), total)

    def _by_tree(self, name: str, value: ir.Expr, width: int) -> ir.Expr:
        """Each level has its own part of the scratch, so the next reduction may start while the last is being read."""
        scratch = self._array("tree", value.type, self._room)
        self.emit(store(scratch, self._me, value), Sync("shared"))
        group, groups, lane = self._group(width), self._threads // width, self._place(width)

        def first_of_group(level: int, count: int) -> ir.Expr:
            return index_op("+", index_op("*", group, count), level)

        level, count = 0, width
        while count > FAN_IN:
            fewer, above = -(-count // FAN_IN), level + groups * count
            with self.nested() as body:
                total = self._dealt(name, scratch, first_of_group(level, count), count, lane, fewer)
                self.emit(store(scratch, index_op("+", first_of_group(above, fewer), lane), total))
            self.emit(ir.If(op("lt", lane, fewer), tuple(body)), Sync("shared"))
            level, count = above, fewer
        total = self._combine(name, scratch, first_of_group(level, count), range(count))
        if level == 0:
            total = self._partial(total)
            self.emit(Sync("shared"))
        return total

"""`Reduce` as plain statements: through shuffles where the target has warps, and through shared memory where not.

Every thread of a group gets the very same bits, so that the result may steer a barrier.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

from ...devices.dtypes import DTYPES
from .. import ir
from ..analysis.intervals import exactly
from ..ir.build import LoopRewriter, int32, op, select
from . import loops
from .arithmetic import index_op, thread_index
from .context import Context
from .nodes import Access, Counted, Item, Sync

_FAN_IN = 8  # Values that one thread combines between two barriers.
_OWN_SCRATCH = 8  # So many reductions across warps get scratch of their own, which saves each a barrier.


def lower(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    """SIMD code keeps a reduction over the whole block, which its gangs add up one after another."""
    if not any(isinstance(stmt, ir.Reduce) for stmt in ir.statements(kernel.body)):
        return kernel
    reducer = _Reducer(kernel.info.block or (1, 1, 1), context)
    return replace(reducer.run(kernel), arrays=(*kernel.arrays, *reducer.arrays))


def scratch_bytes(stmts: Iterable[ir.Stmt], threads: int) -> int:
    """The shared memory to allow for the reductions among these statements: that of a tree, for each type."""
    types = {str(DTYPES[stmt.value.type].compute) for stmt in stmts if isinstance(stmt, ir.Reduce)}
    return sum(_tree_items(threads) * DTYPES[type].itemsize for type in types)


def _tree_items(threads: int) -> int:
    return threads + threads // 4 + 4


def _store(array: ir.Array, index: ir.Expr, value: ir.Expr) -> Access:
    return Access("store", array, (index,), (value,))


def _load(array: ir.Array, index: ir.Expr, target: ir.Var) -> Access:
    return Access("load", array, (index,), (), (target,))


class _Reducer(LoopRewriter):
    def __init__(self, block: tuple[int, int, int], context: Context) -> None:
        super().__init__(context.fresh)
        self._context, self._block, self._threads, self._me = context, block, math.prod(block), thread_index(block)
        self._warp = context.warp if context.warp and self._threads % context.warp == 0 else 0
        self._scratch: dict[str, ir.Array] = {}
        self._op = ""
        self.arrays: list[ir.Array] = []

    def statement(self, stmt: ir.Stmt) -> None:
        if not isinstance(stmt, ir.Reduce):
            super().statement(stmt)
            return
        self._op = stmt.op
        if stmt.width == 1:
            self.emit(ir.Assign(stmt.target, stmt.value))
        elif not self._context.simd:
            self.emit(ir.Assign(stmt.target, (self._by_warps if self._warp else self._by_tree)(stmt.value, stmt.width)))
        elif stmt.width < self._threads:
            self._in_series(stmt)
        else:
            self.emit(stmt)

    def _by_warps(self, value: ir.Expr, width: int) -> ir.Expr:
        value = self._butterfly(value, min(width, self._warp))
        if width <= self._warp:
            return value
        warps, own = width // self._warp, len(self.arrays) < _OWN_SCRATCH
        scratch = self._array(value.type, self._threads // self._warp, own)
        if self.loops or not own:
            self.emit(Sync("shared"))
        first_lane = op("eq", index_op("%", self._me, self._warp), 0)
        self.emit(ir.If(first_lane, (_store(scratch, index_op("/", self._me, self._warp), value),)), Sync("shared"))
        start = index_op("*", self._group(width), warps)
        if warps <= _FAN_IN or warps.bit_count() > 1:
            return self._combine(scratch, start, range(warps))
        return self._butterfly(Item(value.type, scratch, index_op("+", start, index_op("%", self._me, warps))), warps)

    def _butterfly(self, value: ir.Expr, lanes: int) -> ir.Expr:
        if lanes == self._warp and self._context.has(f"warp_{self._op}", value.type):
            return self._partial(op(f"warp_{self._op}", value))
        value = self._partial(value)
        while lanes := lanes // 2:
            value = self._partial(op(self._op, value, op("shuffle_xor", value, int32(lanes))))
        return value

    def _by_tree(self, value: ir.Expr, width: int) -> ir.Expr:
        """Each level has its own part of the scratch, so the next reduction may start while the last is being read."""
        scratch = self._array(value.type, _tree_items(self._threads), own=False)
        self.emit(_store(scratch, self._me, value), Sync("shared"))
        group, groups = self._group(width), self._threads // width
        lane = self._me if groups == 1 else index_op("%", self._me, width)

        def first_of_group(level: int, count: int) -> ir.Expr:
            return index_op("+", index_op("*", group, count), level)

        level, count = 0, width
        while count > _FAN_IN:
            fewer, above = -(-count // _FAN_IN), level + groups * count
            with self.nested() as body:
                start, whole = index_op("+", first_of_group(level, count), lane), count - count % fewer
                total = self._combine(scratch, start, range(0, whole, fewer))
                if count % fewer:
                    total = self._partial(total)
                    more = op(self._op, total, self._combine(scratch, start, [whole]))
                    total = select(op("lt", lane, count % fewer), more, total)
                self.emit(_store(scratch, index_op("+", first_of_group(above, fewer), lane), total))
            self.emit(ir.If(op("lt", lane, fewer), tuple(body)), Sync("shared"))
            level, count = above, fewer
        total = self._combine(scratch, first_of_group(level, count), range(count))
        if level == 0:
            total = self._partial(total)
            self.emit(Sync("shared"))
        return total

    def _in_series(self, stmt: ir.Reduce) -> None:
        """One thread combines each group. On a CPU, a tree would cost a pass over the gangs for each level."""
        type, width, (columns, rows, _) = stmt.target.type, stmt.width, self._block
        x, y, z = (ir.Id("local", axis) for axis in range(3))
        me = op("add", op("mul", op("add", op("mul", z, rows), y), columns), x)
        given, totals = (self._array(type, self._threads, own=True) for _ in range(2))
        total, item, member = (
            self.variable(type, "total"),
            self.variable(type, "item"),
            self.variable("int32", "member"),
        )
        first, trip = op("mul", me, width), loops.trip("int32", exactly(1), exactly(width), exactly(1))
        turn = (_load(given, op("add", first, member), item), ir.Assign(total, op(stmt.op, total, item)))
        others = Counted(member, int32(1), int32(width), int32(1), turn, None, trip)
        self.emit(
            _store(given, me, stmt.value),
            ir.Barrier(),
            ir.If(
                op("lt", me, self._threads // width), (_load(given, first, total), others, _store(totals, me, total))
            ),
            ir.Barrier(),
            _load(totals, op("shr", me, width.bit_length() - 1), stmt.target),
        )

    def _group(self, width: int) -> ir.Expr:
        return int32(0) if width == self._threads else index_op("/", self._me, width)

    def _combine(self, scratch: ir.Array, start: ir.Expr, places: Iterable[int]) -> ir.Expr:
        items: list[ir.Expr] = [Item(scratch.dtype, scratch, index_op("+", start, k)) for k in places]
        while len(items) > 1:
            items = [*items[2:], op(self._op, *items[:2])]
        return items[0]

    def _partial(self, value: ir.Expr) -> ir.Var:
        return value if isinstance(value, ir.Var) else self.let(value, "partial")

    def _array(self, type: str, size: int, own: bool) -> ir.Array:
        if own or type not in self._scratch:
            self.arrays.append(ir.Array(self.fresh("partials"), type, "shared", (int32(size),)))
            self._scratch[type] = self.arrays[-1]
        return self._scratch[type]

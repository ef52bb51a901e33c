"""What the lowerings of `Reduce` and `Collective` share: a thread's place in its warp, and scratch.

A warp is `Context.warp` threads in a row, x fastest. On a CPU it is a gang, which never goes on into the next row.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace

from .. import ir
from ..ir.build import LoopRewriter, Rewriter, int32, op
from ..ir.nodes import Collective
from ..ir.walk import map_operands, subexpressions
from .arithmetic import SYMBOLS, index_op, thread_index
from .context import Context
from .nodes import Access, Item, Sync
from .warp_nodes import FULL, InWarp, scratch_items

FAN_IN = 8  # Values that one thread combines between two barriers.

_LANE = ir.Id("lane", 0)  # A thread's place in its gang or subgroup.
_NAMES = {symbol: name for name, symbol in SYMBOLS.items()}


def store(array: ir.Array, index: ir.Expr, value: ir.Expr) -> Access:
    return Access("store", array, (index,), (value,))


class WarpRewriter(LoopRewriter, ABC):
    def __init__(self, kernel: ir.Kernel, context: Context) -> None:
        super().__init__(context.fresh)
        block = kernel.info.block or (1, 1, 1)
        self._context, self._threads, self._room = context, math.prod(block), scratch_items(math.prod(block))
        self._me = self._index = thread_index(block)
        self._row = next((size for size in block if size > 1), 1) if context.simd else self._threads
        may_be_short = context.simd or context.has("shuffle", "int32")
        self._warp = context.warp if context.warp and (may_be_short or self._threads % context.warp == 0) else 0
        self._arrays: list[ir.Array] = []
        self._common: dict[tuple[str, str], ir.Array] = {}

    @abstractmethod
    def _lowers(self, stmt: ir.Reduce | Collective) -> bool:
        """False for one that is to stay as it is."""

    @abstractmethod
    def _result(self, stmt: ir.Reduce | Collective) -> ir.Expr:
        """Emit the work. It may use a `_warp` that is not 0."""

    def run(self, kernel: ir.Kernel) -> ir.Kernel:
        return replace(super().run(kernel), arrays=(*kernel.arrays, *self._arrays))

    def statement(self, stmt: ir.Stmt) -> None:
        if not (isinstance(stmt, ir.Reduce | Collective) and self._lowers(stmt)):
            super().statement(stmt)
            return
        body = self._lowered(stmt)
        if self._context.warps_vary and any(map(_needs_warp, subexpressions(*ir.statements(body)))):
            warp, self._warp = self._warp, 0
            body = (ir.If(op("ge", FULL, warp), body, self._lowered(stmt)),)
            self._warp = warp
        self.emit(*(body if self._context.has("+", "int32") else _Plain(self).rewrite(body)))

    def _lowered(self, stmt: ir.Reduce | Collective) -> tuple[ir.Stmt, ...]:
        with self.nested() as body:
            if not self._context.simd:  # There a variable would have to be kept from one phase to the next.
                self._me = self.reusable(self._index, "thread")
            self.emit(ir.Assign(stmt.target, self._result(stmt)))
        return tuple(body)

    def _fits_warp(self, width: int) -> bool:
        """Whether each group lies within one warp."""
        return width <= self._warp and self._row % width == 0

    def _is_whole_warps(self, width: int) -> bool:
        return 0 < self._warp < width and self._row % self._warp == 0

    def _lane(self) -> ir.Expr:
        return _LANE if self._context.simd else index_op("%", self._me, self._warp)

    def _first_lane(self, width: int) -> ir.Expr:
        """Of a group that fits a warp, as the hardware counts: one of its subgroups may be several warps."""
        if width == self._threads or (width == self._warp and not self._context.warps_vary):
            return int32(0)
        return op("and", _LANE if self._context.warps_vary else self._lane(), -width)

    def _group(self, width: int) -> ir.Expr:
        return int32(0) if width == self._threads else index_op("/", self._me, width)

    def _place(self, width: int) -> ir.Expr:
        return self._me if width == self._threads else index_op("%", self._me, width)

    def _combine(self, name: str, scratch: ir.Array, start: ir.Expr, places: Iterable[int]) -> ir.Expr:
        items: list[ir.Expr] = [Item(scratch.dtype, scratch, index_op("+", start, k)) for k in places]
        while len(items) > 1:
            items = [*items[2:], op(name, *items[:2])]
        return items[0]

    def _partial(self, value: ir.Expr) -> ir.Var:
        return value if isinstance(value, ir.Var) else self.let(value, "partial")

    def _new_array(self, type: str, size: int) -> ir.Array:
        self._arrays.append(ir.Array(self.fresh("partials"), type, "shared", (int32(size),)))
        return self._arrays[-1]

    def _array(self, use: str, type: str, size: int) -> ir.Array:
        """One for all who ask for that use and type."""
        if (use, type) not in self._common:
            self._common[use, type] = self._new_array(type, size)
        return self._common[use, type]


def _needs_warp(expr: ir.Expr) -> bool:
    return isinstance(expr, InWarp) or (isinstance(expr, ir.Op) and expr.op.startswith(("shuffle_", "warp_")))


class _Plain(Rewriter):
    """Takes out what only C-like code has."""

    def __init__(self, outer: Rewriter) -> None:
        super().__init__(outer.fresh)
        self.variables = outer.variables

    def statement(self, stmt: ir.Stmt) -> None:
        super().statement(ir.Barrier() if isinstance(stmt, Sync) else stmt)

    def value(self, expr: ir.Expr) -> ir.Expr:
        match expr := map_operands(expr, self.value):
            case Item():
                item = self.variable(expr.type, "item")
                self.emit(Access("load", expr.array, (expr.index,), (), (item,)))
                return item
            case ir.Op(op="/" | "%", args=(a, ir.Const(value=int(by)))) if by.bit_count() == 1:
                return op("shr", a, by.bit_length() - 1) if expr.op == "/" else op("and", a, by - 1)
            case ir.Op() if expr.op in _NAMES:
                return op(_NAMES[expr.op], *expr.args)
        return expr

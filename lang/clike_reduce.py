"""`Reduce` as plain steps: through shuffles where the target has warps, and through shared memory where not."""

import math
from collections.abc import Callable

from . import ir
from .clike_nodes import Access, Branch, Let, Names, Step, Sync, int32, plain, test, thread_index

_FAN_IN = 8  # Values that one thread combines between two barriers.
_OWN_SCRATCH = 8  # So many reductions across warps get scratch of their own, which saves each a barrier.


class Reducer:
    """Every thread of a group gets the very same bits, so that the result may steer a barrier."""

    def __init__(self, block: tuple[int, int, int], warp: int, has: Callable[[str, str], object], names: Names) -> None:
        self._has = has
        self._threads, self._me, self._names = math.prod(block), thread_index(block), names
        self._warp = warp if warp and self._threads % warp == 0 else 0
        self._scratch: dict[str, ir.Array] = {}
        self.arrays: list[ir.Array] = []

    def steps(self, stmt: ir.Reduce, value: ir.Expr, repeated: bool) -> list[Step]:
        self._op, self._out = stmt.op, []
        total = ir.Cast("float32", value) if value.type == "float16" else value
        if stmt.width > 1:
            total = self._by_warps(total, stmt.width, repeated) if self._warp else self._by_tree(total, stmt.width)
        return [*self._out, ir.Assign(stmt.target, total if total.type == value.type else ir.Cast(value.type, total))]

    def _by_warps(self, value: ir.Expr, width: int, repeated: bool) -> ir.Expr:
        value = self._butterfly(value, min(width, self._warp))
        if width <= self._warp:
            return value
        warps, fresh = width // self._warp, len(self.arrays) < _OWN_SCRATCH
        scratch = self._array(value.type, self._threads // self._warp, fresh)
        if repeated or not fresh:
            self._out.append(Sync("shared"))
        store = Access("store", scratch, plain("/", self._me, self._warp), (value,))
        first_lane = test("eq", plain("%", self._me, self._warp), int32(0))
        self._out += [Branch(first_lane, (store,)), Sync("shared")]
        start = plain("*", self._group(width), warps)
        if warps <= _FAN_IN or warps & (warps - 1):
            return self._combine(scratch, start, range(warps))
        return self._butterfly(self._combine(scratch, plain("+", start, plain("%", self._me, warps)), range(1)), warps)

    def _butterfly(self, value: ir.Expr, lanes: int) -> ir.Expr:
        if lanes == self._warp and self._has(f"warp_{self._op}", value.type):
            return self._let(ir.Op(value.type, f"warp_{self._op}", (value,)))
        value = self._let(value)
        while lanes := lanes // 2:
            other = ir.Op(value.type, "shuffle_xor", (value, int32(lanes)))
            value = self._let(ir.Op(value.type, self._op, (value, other)))
        return value

    def _by_tree(self, value: ir.Expr, width: int) -> ir.Expr:
        """Each level has its own part of the scratch, so the next reduction may start while the last is being read."""
        scratch = self._array(value.type, self._threads + self._threads // 4 + 4, fresh=False)
        self._out += [Access("store", scratch, self._me, (value,)), Sync("shared")]
        group, groups = self._group(width), self._threads // width
        lane = self._me if groups == 1 else plain("%", self._me, width)
        level, count = 0, width
        while count > _FAN_IN:
            fewer, above = -(-count // _FAN_IN), level + groups * count
            outer, self._out = self._out, []
            start = plain("+", plain("+", plain("*", group, count), level), lane)
            whole = count - count % fewer
            total = self._combine(scratch, start, range(0, whole, fewer))
            if count % fewer:
                total = self._let(total)
                extra = self._combine(scratch, start, range(whole, whole + 1))
                more = ir.Op(value.type, self._op, (total, extra))
                total = ir.Select(value.type, test("lt", lane, int32(count % fewer)), more, total)
            at = plain("+", plain("+", plain("*", group, fewer), above), lane)
            body = (*self._out, Access("store", scratch, at, (total,)))
            self._out = [*outer, Branch(test("lt", lane, int32(fewer)), body), Sync("shared")]
            level, count = above, fewer
        total = self._combine(scratch, plain("+", plain("*", group, count), level), range(count))
        if level == 0:
            total = self._let(total)
            self._out.append(Sync("shared"))
        return total

    def _group(self, width: int) -> ir.Expr:
        return int32(0) if width == self._threads else plain("/", self._me, width)

    def _combine(self, scratch: ir.Array, start: ir.Expr, places: range) -> ir.Expr:
        items: list[ir.Expr] = [
            ir.Op(scratch.dtype, "item", (ir.Var(scratch.dtype, scratch.name), plain("+", start, k))) for k in places
        ]
        while len(items) > 1:
            items = [*items[2:], ir.Op(scratch.dtype, self._op, tuple(items[:2]))]
        return items[0]

    def _let(self, value: ir.Expr) -> ir.Var:
        if isinstance(value, ir.Var):
            return value
        var = self._names.var(value.type, "partial")
        self._out.append(Let(var, value))
        return var

    def _array(self, type: str, size: int, fresh: bool) -> ir.Array:
        if fresh or type not in self._scratch:
            self.arrays.append(ir.Array(self._names.new("partials"), type, "shared", (int32(size),)))
            self._scratch[type] = self.arrays[-1]
        return self._scratch[type]

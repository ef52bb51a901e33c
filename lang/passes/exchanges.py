"""Lowers `Collective`: scans, shuffles and ballots."""

from .. import ir
from ..ir.build import Names, Rewriter, cast, op, select
from ..ir.nodes import Collective
from ..ir.walk import with_operands
from .arithmetic import index_op
from .context import Context
from .nodes import Access, Item, Sync
from .reductions import Reducer
from .warp_nodes import InWarp
from .warps import FAN_IN, store


class Exchanger(Reducer):
    def __init__(self, kernel: ir.Kernel, context: Context) -> None:
        super().__init__(kernel, context)
        self._users: dict[ir.Array, int] = {}  # Of each array, the number of the first exchange that has used it.
        self._count = 0

    def _lowers(self, stmt: ir.Reduce | Collective) -> bool:
        return isinstance(stmt, Collective) or super()._lowers(stmt)

    def statement(self, stmt: ir.Stmt) -> None:
        self._count += isinstance(stmt, Collective)
        super().statement(stmt)

    def _result(self, stmt: ir.Reduce | Collective) -> ir.Expr:
        if isinstance(stmt, ir.Reduce):
            return super()._result(stmt)
        value, width = stmt.values[0], stmt.width
        if stmt.op == "ballot":
            return self._ballot(value, width)
        if width == 1:
            return value
        if stmt.op == "scan":
            return self._scan(value, width)
        source = op("and", stmt.values[1], width - 1) if width.bit_count() == 1 else op("mod", stmt.values[1], width)
        return cast(self._shuffle(cast(value, "int32") if value.type == "bool" else value, source, width), value.type)

    def _free(self, use: str, type: str, size: int) -> ir.Array:
        """An array that no thread is still reading. `size` is what it takes on a target that surely has warps."""
        if not self._warp or self._context.warps_vary:
            use, size = "exchange", self._room
        scratch = self._array(use, type, size)
        if self._users.setdefault(scratch, self._count) != self._count or self.loops:
            self.emit(Sync("shared"))
        return scratch

    def _shuffle(self, value: ir.Expr, source: ir.Expr, width: int) -> ir.Expr:
        type = value.type
        if self._fits_warp(width) and self._context.has("shuffle", type):
            return InWarp(type, "shuffle", value, index_op("+", self._first_lane(width), source))
        if self._fits_warp(width) and self._context.simd:  # A gang's lanes are in step, and need no barrier.
            self.emit(store(scratch := self._array("gang", type, self._threads), self._me, value))
        else:
            self.emit(store(scratch := self._free("shuffle", type, self._threads), self._me, value), Sync("shared"))
        return Item(type, scratch, index_op("+", index_op("*", self._group(width), width), source))

    def _ballot(self, condition: ir.Expr, width: int) -> ir.Expr:
        has_ballot, lanes = self._context.has("ballot", "bool"), min(width, self._warp)
        in_warps = self._is_whole_warps(width) or (self._fits_warp(width) and (has_ballot or width.bit_count() == 1))
        if not in_warps:
            return self._reduced("add", _bit(condition, self._place(width)), width)
        if has_ballot:
            bits = self._partial(
                op("and", InWarp("uint32", "ballot", condition, self._first_lane(lanes)), 2**lanes - 1)
            )
        else:
            bits = self._butterfly("or", _bit(condition, index_op("%", self._lane(), lanes)), lanes)
        if lanes == width:
            return bits
        before = index_op("%", index_op("-", self._me, self._lane()), width)
        return self._across_warps("or", op("<<", bits, cast(before, "uint32")), width)

    def _scan(self, value: ir.Expr, width: int) -> ir.Expr:
        """No sum is ever found as a difference, which would be wrong for floats."""
        total, warp, row = self.let(value, "sum"), self._warp, self._row
        if not warp or (row % min(width, warp) and width % row):
            self._scan_runs(total, width, 1)
            return total
        self._scan_warp(total, min(width, warp, row))
        if self._fits_warp(width):
            pass
        elif self._context.simd:
            self._carry(total, width)
        else:
            self._scan_runs(total, width, warp)
        return total

    def _scan_warp(self, total: ir.Var, lanes: int) -> None:
        """Each lane keeps the sum of its whole run as well. A lane that is absent spoils only that of the last run."""
        run, span = self.let(total, "run"), 1
        while span < lanes:
            other = self.let(op("shuffle_xor", run, ir.Const("int32", span)), "other")
            is_later = op("ne", op("and", self._lane(), span), 0)
            self.emit(ir.Assign(total, select(is_later, op("add", other, total), total)))
            if (span := 2 * span) < lanes:
                run = self.let(op("add", run, other), "run")

    def _carry(self, total: ir.Var, width: int) -> None:
        """Gangs take their turns in order, so the last one's sums are there. The barrier keeps it from going on."""
        scratch, first = self._array("carry", total.type, self._threads), index_op("-", self._me, self._lane())
        carried = op("add", Item(total.type, scratch, index_op("-", first, 1)), total)
        place = first if width == self._threads else index_op("%", first, width)
        self.emit(ir.If(op("ne", place, 0), (ir.Assign(total, carried),)), store(scratch, self._me, total))
        self.emit(Sync("shared"))

    def _scan_runs(self, total: ir.Var, width: int, span: int) -> None:
        """Given the sums within runs of `span` threads, add those of the earlier runs: a few at each level."""
        size = self._room if span == 1 else 2 * (self._threads // span)
        scratch, place, level = self._free("scan", total.type, size), self._place(width), 0
        while span < width:
            runs, own = -(-width // span), index_op("+", index_op("/", self._me, span), level)
            is_last, stored = op("eq", index_op("%", place, span), span - 1), store(scratch, own, total)
            self.emit(ir.If(is_last, (stored,)) if span > 1 else stored, Sync("shared"))
            earlier = index_op("/", place, span)
            if span == self._warp and FAN_IN < runs <= span and self._is_whole_warps(width):
                self._add_by_lanes(total, scratch, index_op("-", own, earlier), earlier)
                return
            earlier = self.let(index_op("%", earlier, FAN_IN) if runs > FAN_IN else earlier, "earlier")
            for back in range(1, min(runs, FAN_IN)):
                more = op("add", Item(total.type, scratch, index_op("-", own, back)), total)
                self.emit(ir.If(op("ge", earlier, back), (ir.Assign(total, more),)))
            level, span = level + self._threads // span, span * FAN_IN

    def _add_by_lanes(self, total: ir.Var, scratch: ir.Array, start: ir.Expr, count: ir.Expr) -> None:
        """Add `count` items, of which each lane of the warp fetches one."""
        item = self.let(ir.Const(total.type, -0.0 if total.type in ir.FLOATS else 0), "item")
        fetched = ir.Assign(item, Item(total.type, scratch, index_op("+", start, self._lane())))
        self.emit(ir.If(op("lt", self._lane(), count), (fetched,)))
        self.emit(ir.Assign(total, op("add", self._butterfly("add", item, self._warp), total)))


def in_shared_memory(kernel: ir.Kernel) -> ir.Kernel:
    """Of a kernel as the front end wrote it, in the nodes that that writes."""
    context = Context(lambda op, type: False, Names(kernel).numbered)
    return _Accesses(context.fresh).run(_Baseline(kernel, context).run(kernel))


class _Baseline(Exchanger):
    """The plugin reduces in its own way."""

    def _keeps(self, width: int) -> bool:
        return True

    def _result(self, stmt: ir.Reduce | Collective) -> ir.Expr:
        value, *rest = ir.operands(stmt)
        if value.type != "float16":
            return super()._result(stmt)
        return cast(super()._result(with_operands(stmt, [cast(value, "float32"), *rest])), value.type)


class _Accesses(Rewriter):
    def statement(self, stmt: ir.Stmt) -> None:
        if not isinstance(stmt, Access):
            super().statement(stmt)
        elif stmt.op == "load":
            self.emit(ir.Load(stmt.targets, stmt.array, stmt.indices, None))
        else:
            self.emit(ir.Store(stmt.values, stmt.array, stmt.indices, None))


def _bit(condition: ir.Expr, place: ir.Expr) -> ir.Expr:
    return select(condition, op("<<", 1, cast(place, "uint32")), 0)

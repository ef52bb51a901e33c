"""The last pass for C-like targets: checks become branches, counted loops C's, and shared arrays are zeroed."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...devices.dtypes import DTYPES
from .. import ir
from ..analysis.intervals import LIMITS
from ..ir.build import Rewriter, int32, op
from ..ir.declare import REPEATS, WAITS
from ..ir.walk import (
    Body,
    array_of,
    bodies,
    effects,
    exits,
    has_effect,
    item_count,
    site_of,
    with_operands,
    written_arrays,
)
from ..passes import bounds
from ..passes.arithmetic import index_op, thread_index
from ..passes.context import Context
from ..passes.nodes import Access, Counted, HasFailed, Sync, each_version
from .failures import Failures, Returning
from .nodes import Count

_MAX_DEPTH = 16  # Of one printed expression. Compilers' parsers, and readers, have limits.
_MOST_REPORTS = 2  # For the early ends of a thread, each of which has its own.


def lower(kernel: ir.Kernel, context: Context, to_zero: Sequence[ir.Array] = ()) -> ir.Kernel:
    lowering = _Lowering(kernel, context)
    body = (*each_version(kernel, lowering.version).body, *lowering.last_report())
    with lowering.nested() as zeroing:
        lowering.zero(to_zero)
    return replace(kernel, body=(*zeroing, *body), variables=(*kernel.variables, *lowering.variables))


def _tail(body: Body) -> int:
    """Where the statements start that follow all barriers, and at which a thread may have failed."""
    sites = (k for k, stmt in enumerate(body) if any(site_of(each) is not None for each in ir.statements([stmt])))
    waits = (k + 1 for k in reversed(range(len(body))) if has_effect([body[k]], WAITS))
    return max(next(sites, len(body)), next(waits, 0))


def _ways_out(body: Sequence[ir.Stmt]) -> int:
    """Its returns, of which all in one loop count as one."""
    count = 0
    for stmt in body:
        inner = sum(map(_ways_out, bodies(stmt)))
        count += isinstance(stmt, ir.Return) + (min(inner, 1) if REPEATS in effects(stmt) else inner)
    return count


class _Lowering(Rewriter):
    def __init__(self, kernel: ir.Kernel, context: Context) -> None:
        super().__init__(context.fresh)
        self._kernel, self._block = kernel, kernel.info.block or (1, 1, 1)
        self._written = written_arrays(kernel.body) & {param.name for param in kernel.params}
        self._failures = Failures(kernel, context, self)
        self._ends_failed = False  # Whether a thread that has failed may reach the end of a version.
        # In a loop, the variable that says that the thread has returned, and the count of places that set it.
        self._returned: ir.Var | None = None
        self._returns = 0
        self._is_wrapped = False  # In the loop of one turn that `version` may add.
        self._may_have_failed = self._touched_written = False  # On some way to the present statement.

    def version(self, body: Body) -> Body:
        self._may_have_failed = self._touched_written = False
        self._failures.begin(body)
        start = _tail(body) if self._kernel.status and _ways_out(body) > _MOST_REPORTS else len(body)
        if _ways_out(body[start:]) <= _MOST_REPORTS:
            lowered = self.rewrite(body)
            self._ends_failed |= self._may_have_failed and not exits(body)
            return lowered
        with self._failures.scope():  # In a loop of one turn, which all ways out leave for one report.
            head, self._is_wrapped = super().rewrite(body[:start]), True
            tail, self._is_wrapped = self.rewrite(body[start:]), False
        self._ends_failed |= self._may_have_failed
        return *head, ir.Loop(tail if exits(tail) else (*tail, ir.Break()), None)

    def last_report(self) -> Body:
        return self._report() if self._ends_failed else ()

    def rewrite(self, body: Iterable[ir.Stmt]) -> Body:
        with self._failures.scope():
            return super().rewrite(body)

    def zero(self, arrays: Sequence[ir.Array]) -> None:
        """Even in WGSL, which promises zeros: wgpu does not keep that promise."""
        threads, me = math.prod(self._block), thread_index(self._block)

        def store(array: ir.Array, turn: ir.Expr, items: int) -> Access:
            index = index_op("*", index_op("+", index_op("*", turn, threads), me), items)
            zeros = (ir.Const(str(DTYPES[array.dtype].compute), 0),) * items
            return Access("store", array, (index,), zeros, aligned=True)

        for array in arrays:
            size = item_count(array)
            items = 4 if size % 4 == 0 and size > threads else 1
            turns, rest = divmod(size // items, threads)
            if turns > 1:
                turn = self.variable("int32", "turn")
                self.emit(Count(turn, int32(0), "lt", int32(turns), int32(1), (store(array, turn, items),)))
            elif turns:
                self.emit(store(array, int32(0), items))
            if rest:
                self.emit(ir.If(op("lt", me, rest), (store(array, int32(turns), items),)))
        if arrays:
            self.emit(Sync("shared"))

    def value(self, expr: ir.Expr) -> ir.Expr:
        return self._shallow(expr)[0]

    def _shallow(self, expr: ir.Expr) -> tuple[ir.Expr, int]:
        """The expression with its deepest parts in variables, and its depth."""
        match expr:
            case HasFailed():
                return self._shallow(self._failures.any())
        if not (operands := ir.operands(expr)):
            return expr, 0
        args, depths = zip(*map(self._shallow, operands), strict=True)
        expr = with_operands(expr, args)
        return (expr, max(depths) + 1) if max(depths) < _MAX_DEPTH else (self.let(expr, "part"), 0)

    def statement(self, stmt: ir.Stmt) -> None:
        match stmt:
            case Access():
                self._access(stmt)
            case Counted() | ir.Loop():
                self._loop(stmt)
            case ir.Assign():
                self._failures.passed(stmt)
                super().statement(stmt)
            case ir.Barrier():
                self.emit(Sync("global" if self._touched_written else "shared"))
            case ir.Fail():
                self.emit(*self._failing(stmt))
            case ir.Return() if self._returned:
                self._returns += 1
                self.emit(Returning(self._returned, ir.Const("bool", True)), ir.Break())
            case ir.Return() if self._is_wrapped:
                self.emit(ir.Break())
            case ir.Return():
                self.emit(*self._report() if self._may_have_failed else (), stmt)
            case _:
                super().statement(stmt)

    def _touch(self, array: ir.Array | None) -> None:
        self._touched_written |= array is not None and array.name in self._written

    def _report(self) -> Body:
        return self._failures.report(self.value)

    def _access(self, access: Access) -> None:
        self._touch(access.array)
        checked, indices = {check.axis for check in access.checks}, []
        for axis, index in enumerate(map(self.value, access.indices)):
            indices.append(self.reusable(index, "index") if axis in checked else index)
            if indices[-1] is not index:
                self._failures.named(indices[-1], index)
        plain = replace(
            access, indices=tuple(indices), values=tuple(map(self.value, access.values)), checks=(), shown=()
        )
        test = bounds.in_range(access, indices)
        if test is None:
            return self.emit(plain)
        skipped = bounds.skipped(replace(access, indices=tuple(indices)))
        otherwise = [
            each for stmt in skipped for each in (self._failing(stmt) if isinstance(stmt, ir.Fail) else [stmt])
        ]
        self.emit(ir.If(test, (plain,), tuple(otherwise)))

    def _failing(self, fail: ir.Fail) -> Body:
        """Emits what comes before the check."""
        self._may_have_failed = True
        ahead, notes = self._failures.noting(fail)
        self.emit(*self.rewrite(ahead))
        return self.rewrite(notes)

    def _loop(self, loop: Counted | ir.Loop) -> None:
        """A thread that may have failed leaves all loops before it returns, so that they hold no report."""
        outer, returns, inside = self._returned, self._returns, list(ir.statements(loop.body))
        for each in inside:  # A later turn comes after all of its body.
            self._may_have_failed |= site_of(each) is not None and REPEATS not in effects(each)
            self._touch(array_of(each))
        if (
            not outer
            and (self._may_have_failed or self._is_wrapped)
            and any(isinstance(each, ir.Return) for each in inside)
        ):
            self._returned = self.variable("bool", "returned")
        with self._failures.looping():
            if isinstance(loop, Counted):
                self._counted(loop)
            else:
                super().statement(loop)
        returned, self._returned = self._returned, outer
        if returned and self._returns > returns:
            self.emit(ir.If(returned, (ir.Break(),) if outer or self._is_wrapped else (*self._report(), ir.Return())))

    def _counted(self, loop: Counted) -> None:
        var, type, trip = loop.var, loop.var.type, loop.trip
        changed = {target for stmt in ir.statements([loop]) for target in ir.assigned(stmt)}

        def steady(expr: ir.Expr, hint: str) -> ir.Expr:
            return self.let(expr, hint) if expr in changed else self.reusable(expr, hint)

        start, stop, step = map(self.value, ir.operands(loop))
        stop, step = steady(stop, "stop"), steady(step, "step")
        if trip.direction and not trip.may_wrap:
            self.emit(Count(var, start, "lt" if trip.direction > 0 else "gt", stop, step, self.rewrite(loop.body)))
            return
        start, turn = steady(start, "start"), self.variable(type, "turn")
        turns, gone = self.let(op("turns", start, stop, step), "turns"), op("mul", turn, step)
        first = ir.Assign(var, gone if start == ir.Const(type, 0) else op("add", start, gone))
        # Compilers unroll the plainer form better. The other serves where the count itself does not fit the type.
        relation, one = ("lt", ir.Const(type, 1)) if trip.most <= LIMITS[type][1] else ("ne", None)
        self.emit(Count(turn, ir.Const(type, 0), relation, turns, one, (first, *self.rewrite(loop.body))))

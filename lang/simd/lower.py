"""Spells a kernel for one gang: a thread's id over its gang and its lane, and each counted loop as a plain one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace

from .. import ir
from ..analysis.definitions import Definitions
from ..analysis.intervals import LIMITS
from ..ir.build import Names, Rewriter, fused, op, select
from ..ir.declare import JUMPS, REPEATS, WAITS
from ..ir.tiles import Scratch
from ..ir.walk import Body, effects, has_effect, with_operands
from ..passes import bounds
from ..passes.context import Context
from ..passes.nodes import GANG, Access, Counted
from . import cost
from .gangs import Gangs
from .nodes import ShortLoop
from .overlaps import Overlaps

_SHORT_TURNS = 4096
_UNROLLED_SIZE = 320  # In operations, for all turns.


class GangLowering(Rewriter, ABC):
    """A generator says how an array's items are addressed."""

    def __init__(self, kernel: ir.Kernel, gangs: Gangs, definitions: Definitions) -> None:
        super().__init__(Names(pattern="low.{count}", one_count=True).numbered)
        self.gangs, self.overlaps, self._definitions = gangs, Overlaps(), definitions
        # Tiles have many short loops, whose turns are independent. Written out, they would be too long to optimise.
        self._most_unrolled = _UNROLLED_SIZE // 10 if Scratch in map(type, kernel.arrays) else _UNROLLED_SIZE
        self.phased = gangs.threads > 1 and has_effect(kernel.body, WAITS)
        assigned = {var.name for stmt in ir.statements(kernel.body) for var in ir.assigned(stmt)}
        self._always_zero = {var.name for var in kernel.variables} - assigned

    def for_gangs(self, kernel: ir.Kernel, context: Context) -> ir.Kernel:
        """As a pass, over the kernel that this was made for."""
        return self.run(kernel)

    @abstractmethod
    def access(self, access: Access, indices: Sequence[ir.Expr], valid: ir.Expr | None) -> None:
        """Emit an access, given its indices in a form that may be repeated. Where `valid` is false it fails,
        with the indices that it has as `shown`.
        """

    def _as_bytes(self, access: Access, indices: Sequence[ir.Expr], valid: ir.Expr | None) -> None:
        """An access of bools, each of which is a byte in memory."""
        array, words = replace(access.array, dtype="uint8"), tuple(self.variable("int32") for _ in access.targets)
        values = tuple(select(value, 1, 0, "int32") for value in access.values)
        self.access(replace(access, array=array, values=values, targets=words), indices, valid)
        self.emit(*(ir.Assign(target, op("ne", word, 0)) for target, word in zip(access.targets, words, strict=True)))

    def _instruction(self, expr: ir.Expr, args: Sequence[ir.Expr]) -> ir.Expr:
        """An expression in the operators that processors have, given what stands for its operands."""
        match expr:
            case ir.Op(op="isnan"):
                return op("ne", *[self.reusable(args[0])] * 2)
            case ir.Op(op="isinf"):
                return op("eq", op("abs", args[0]), math.inf)
            case ir.Op(op="add" | "sub") if expr.type in ir.FLOATS:
                return fused(expr.op, *args)
            case ir.Op(op="eq" | "ne") if args[0].type == "bool":
                return op("xor", *args) if expr.op == "ne" else op("not", op("xor", *args))
            case ir.Op(op="dot4"):
                for k in (1, 0):
                    if self._definitions.has_small_bytes(expr.args[k]):
                        return op("dot4_small", args[1 - k], args[k], args[2])
            case ir.Cast() | ir.Bitcast() if args[0].type == expr.type:
                return args[0]
            case ir.Cast(type="bool"):
                return op("ne", args[0], 0)
            case ir.Cast() if args[0].type == "bool":
                return select(args[0], 1, 0, expr.type)
        return with_operands(expr, args)

    def value(self, expr: ir.Expr) -> ir.Expr:
        if isinstance(expr, ir.Var):
            return ir.Const(expr.type, 0) if expr.name in self._always_zero else expr
        if isinstance(expr, ir.Id) and expr.of == "local":
            return self.gangs.local_id(expr.axis)
        if expr is GANG:
            return self.gangs.number
        operands = ir.operands(expr)
        return self._instruction(expr, [self.value(operand) for operand in operands]) if operands else expr

    def rewrite(self, body: Iterable[ir.Stmt]) -> Body:
        self.overlaps.passed(None)
        body = super().rewrite(body)
        self.overlaps.passed(None)
        return body

    def statement(self, stmt: ir.Stmt) -> None:
        match stmt:
            case Access():
                indices = [self.reusable(self.value(index)) for index in stmt.indices]
                emit = self._as_bytes if stmt.array.dtype == "bool" else self.access
                held = replace(stmt, indices=tuple(indices), shown=tuple(map(self.value, stmt.shown)))
                access = replace(stmt, shown=bounds.shown(held)) if stmt.checks else stmt
                emit(access, indices, bounds.in_range(stmt, indices, unsigned=True))
            case Counted():
                self._counted(stmt)
            case ir.Reduce():  # It is over the whole block, and its target is set at the barrier.
                total = self.variable(stmt.target.type)
                self.emit(ir.Reduce(total, stmt.op, self.value(stmt.value), stmt.width))
                self.emit(ir.Barrier(), ir.Assign(stmt.target, total))
            case ir.Barrier() if not self.phased:
                pass
            case _:
                super().statement(stmt)
        self.overlaps.passed(stmt)

    def _counted(self, loop: Counted) -> None:
        trip, (start, stop, step) = loop.trip, map(self.value, ir.operands(loop))
        stop, step = (each if isinstance(each, ir.Const) else self.let(each) for each in (stop, step))
        upcoming, (least, most) = self.let(start), LIMITS[loop.var.type]

        def before(value: ir.Expr, end: ir.Expr) -> ir.Expr:
            up, down = op("lt", value, end), op("gt", value, end)
            if trip.direction:
                return up if trip.direction > 0 else down
            return select(op("gt", step, 0), up, op("and", op("lt", step, 0), down))

        more = before(upcoming, stop)
        turn = [ir.Assign(loop.var, upcoming), ir.Assign(upcoming, op("add", loop.var, step))]
        if trip.may_wrap:  # Ask before taking the step. That is less work in vectors than the division to count turns.
            more = self.let(more)
            last_up = op("sub", op("max", stop, op("add", step, least)), step)
            last_down = op("sub", op("min", stop, op("add", step, most)), step)
            last = self.let(last_up if trip.step.low >= 0 else select(op("gt", step, 0), last_up, last_down))
            turn.append(ir.Assign(more, before(loop.var, last)))
        body = (ir.If(op("not", more), (ir.Break(),)), *turn, *self.rewrite(loop.body))
        inside = list(ir.statements(loop.body))
        span = max(trip.stop.high - trip.start.low, trip.start.high - trip.stop.low)
        count = 0 if _is_left_early(loop.body) else trip.turns or 0
        nested = [stmt for stmt in inside if REPEATS in effects(stmt)]
        if max(span, 1) * math.prod(map(_most_turns, nested)) > _SHORT_TURNS:
            self.emit(ir.Loop(body, None))
            return
        small = count * (1 + sum(map(cost.size, inside))) <= self._most_unrolled
        self.emit(ShortLoop(body, None, count if small and all(map(_is_straight, inside)) else 0, count))


def _most_turns(loop: ir.Stmt) -> int:
    return max(loop.trip.most, 1) if isinstance(loop, Counted) else _SHORT_TURNS + 1


def _is_left_early(body: Sequence[ir.Stmt]) -> bool:
    return any(
        _is_left_early(stmt.then + stmt.otherwise) if isinstance(stmt, ir.If) else JUMPS in effects(stmt)
        for stmt in body
    )


def _is_straight(stmt: ir.Stmt) -> bool:
    return isinstance(stmt, ir.Assign) or (isinstance(stmt, Access) and stmt.op in ("load", "store"))

"""Follows range analysis through a kernel, and leaves what it finds on each index and on the ends of each loop."""

from collections.abc import Iterable, Sequence

from .. import ir
from ..analysis.intervals import LIMITS, Interval, anything, counter, stored, unwrapped
from ..analysis.ranges import Ranges
from ..ir.build import Rewriter
from ..ir.declare import JUMPS, UnknownNode
from ..ir.walk import Body, bodies, effects, exits, map_bodies, with_operands
from .arithmetic import plainest
from .context import Context
from .nodes import Known

Measured = tuple[ir.Expr, Interval]


def annotate(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    """Where the generator has C's operators, they also take the place of ours wherever they mean the same."""
    return _Annotator(kernel, context).run(kernel)


class RangeRewriter(Rewriter):
    """A rewriter whose `ranges` hold at the statement that it is given. It drops what follows a jump."""

    def __init__(self, kernel: ir.Kernel, context: Context) -> None:
        super().__init__(context.fresh)
        self.ranges = Ranges(kernel)

    def measure(self, expr: ir.Expr) -> Measured:
        """What stands for an operand of a statement, and its interval."""
        return expr, self.ranges.of(expr)

    def operands(self, stmt: ir.Stmt, measured: Sequence[Measured]) -> Iterable[ir.Expr]:
        return (expr for expr, _ in measured)

    def rewrite(self, body: Iterable[ir.Stmt]) -> Body:
        reached = []
        for stmt in body:
            reached.append(stmt)
            if JUMPS in effects(stmt):
                break
        return super().rewrite(reached)

    def statement(self, stmt: ir.Stmt) -> None:
        measured = list(map(self.measure, ir.operands(stmt)))
        new, ranges = with_operands(stmt, self.operands(stmt, measured)), self.ranges
        match stmt:
            case ir.Assign():
                ranges.set(stmt.target, measured[0][1])
            case ir.If():
                new = self._branch(new, stmt.condition)
            case ir.For() | ir.Loop():
                ranges.enter_loop(ir.statements([stmt]))
                with ranges.branch():
                    if isinstance(stmt, ir.For):
                        ranges.set(stmt.var, counter(*(interval for _, interval in measured)))
                    new = map_bodies(new, self.rewrite)
            case _ if bodies(stmt):
                raise UnknownNode(stmt, "range analysis")
            case _:
                for target in ir.assigned(stmt):
                    ranges.set(target, stored(stmt.array.dtype) if isinstance(stmt, ir.Load) else anything(target.type))
        self.emit(new)

    def _branch(self, stmt: ir.Stmt, condition: ir.Expr) -> ir.Stmt:
        outcomes, ends = iter((True, False)), []

        def arm(body: Body) -> Body:
            with self.ranges.branch() as learnt:
                self.ranges.assume(condition, next(outcomes))
                body = self.rewrite(body)
            if not exits(body):
                ends.append(learnt)
            return body

        stmt = map_bodies(stmt, arm)
        self.ranges.join(ends)
        return stmt


class _Annotator(RangeRewriter):
    def __init__(self, kernel: ir.Kernel, context: Context) -> None:
        super().__init__(kernel, context)
        self._has_plain = context.has("+", "int32")

    def measure(self, expr: ir.Expr) -> Measured:
        if not (self._has_plain and (operands := ir.operands(expr))):
            return expr, self.ranges.of(expr)
        args, intervals = zip(*map(self.measure, operands), strict=True)
        interval = self.ranges.given(expr, intervals)
        if not (isinstance(expr, ir.Op) and expr.type in LIMITS):
            return with_operands(expr, args), interval
        # The sum of a block's index and its base is known better than its operands tell.
        is_exact = expr.op == "add" and expr.type == "int32" and interval.low >= 0
        exact = interval if is_exact else unwrapped(expr.op, expr.type, intervals)
        return plainest(expr.op, args, intervals, exact), interval

    def operands(self, stmt: ir.Stmt, measured: Sequence[Measured]) -> Iterable[ir.Expr]:
        if isinstance(stmt, ir.For):
            return [Known(expr.type, expr, interval) for expr, interval in measured]
        operands = [expr for expr, _ in measured]
        if isinstance(stmt, ir.Load | ir.Store | ir.Atomic):
            for axis, extent in enumerate(stmt.array.shape):
                operands[axis] = Known(extent.type, *measured[axis], self.ranges.of(extent))
        return operands

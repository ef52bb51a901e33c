"""Takes the thread's id out of what ranges prove the same for a whole block, so that a barrier may depend on it.

It is for a kernel that `ir.uniformity` would refuse. The result needs no more proof than that, here or in a browser.
"""

from collections import Counter
from dataclasses import replace

from ...devices import FunctionInfo
from .. import ir
from ..analysis.intervals import LIMITS, Interval
from ..analysis.polynomials import Polynomials, id_factor
from ..ir import evaluate
from ..ir.build import Builder, int32, op
from ..ir.operators import OPPOSITE
from ..ir.walk import Body, with_operands
from .context import Context
from .ranges import Measured, RangeRewriter

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


def without_ids(body: Body, block: tuple[int, int, int], builder: Builder) -> Body:
    """`builder` is the one that made the body's variables."""
    kernel = ir.Kernel(FunctionInfo("body", block=block), (), (), (), body)
    return _Prover(kernel, block, builder).rewrite(body)


class _Prover(RangeRewriter):
    def __init__(self, kernel: ir.Kernel, block: tuple[int, int, int], builder: Builder) -> None:
        super().__init__(kernel, Context(lambda op, type: False, builder.fresh))
        stmts = list(ir.statements(kernel.body))
        self._block, self._values = block, Polynomials(stmts)
        self._writes = Counter(var.name for stmt in stmts for var in ir.assigned(stmt))
        self._truths: dict[str, ir.Const] = {}
        self._block_ids: dict[int, ir.Var] = {}

    def statement(self, stmt: ir.Stmt) -> None:
        match stmt:
            case ir.If() if isinstance(known := self.measure(stmt.condition)[0], ir.Const):
                self.emit(*self.rewrite(stmt.then if known.value else stmt.otherwise))
                return
            case ir.For():
                stmt = self._by_turns(stmt)
            case ir.Assign(value=ir.Op(op="add", args=(ir.Id(of="block") as id, _))):
                self._block_ids[id.axis] = stmt.target
        super().statement(stmt)
        match self.body[-1]:
            case ir.Assign(ir.Var("bool", name), ir.Const() as known) if self._writes[name] == 1:
                self._truths[name] = known

    def _by_turns(self, loop: ir.For) -> ir.For:
        """A loop that counts turns, if every thread takes as many."""
        start, stop, step = (self.measure(end)[1] for end in ir.operands(loop))
        fixed = start.low == start.high and stop.low == stop.high
        if fixed or loop.var.type != "int32" or step.low != step.high or not step.low:
            return loop
        turns = {max(0, -((a - b) // step.low)) for a in start[:2] for b in stop[:2]}
        if len(turns) > 1 or max(turns) >= 2**31:
            return loop
        self.statement(ir.Assign(first := self.variable("int32", "start"), loop.start))
        turn = self.variable("int32", "turn")
        body = (ir.Assign(loop.var, op("add", first, op("mul", turn, step.low)), location=loop.location), *loop.body)
        return replace(loop, var=turn, start=int32(0), stop=int32(*turns), step=int32(1), body=body)

    def measure(self, expr: ir.Expr) -> Measured:
        measured = [self.measure(operand) for operand in ir.operands(expr)]
        args, intervals = [each for each, _ in measured], [each for _, each in measured]
        interval = self.ranges.given(expr, intervals)
        if expr.type in LIMITS and interval.low == interval.high:
            return ir.Const(expr.type, interval.low), interval
        match expr, args:
            case ir.Var(), _:
                return self._truths.get(expr.name, expr), interval
            case ir.Select(), [ir.Const(value=holds), _, _]:
                return measured[1 if holds else 2]
            case ir.Op(), _ if all(isinstance(arg, ir.Const) for arg in args) and expr.type == "bool":
                return evaluate.fold(expr.op, [arg for arg in args if isinstance(arg, ir.Const)]), interval
            case ir.Op("bool", "and" | "or"), [ir.Const() as known, other] | [other, ir.Const() as known]:
                return other if known.value == (expr.op == "and") else known, interval
            case ir.Op(), [a, _] if a.type in LIMITS:
                if expr.op in OPPOSITE:
                    for name, holds in ((expr.op, True), (OPPOSITE[expr.op], False)):
                        if _always(name, *intervals):
                            return ir.Const("bool", holds), interval
                if a.type == "int32":
                    return self._of_the_block(expr, args), interval
        return with_operands(expr, args), interval

    def _of_the_block(self, expr: ir.Op, args: list[ir.Expr]) -> ir.Expr:
        """An operation on the global id, with the block's first where that gives the same."""
        left, right = expr.args
        for axis, block in self._block_ids.items():
            size = self._block[axis]
            first, start = op("mul", block, size), {id_factor("block", axis): size}
            if self._values.of(expr) == start and expr.op == "sub":
                return first
            for k, name, mine, other in ((0, expr.op, left, right), (1, _MIRRORED.get(expr.op), right, left)):
                if self._values.of(mine) == start | {id_factor("local", axis): 1} and self._is_edge(name, other, size):
                    args[k] = first
        return with_operands(expr, args)

    def _is_edge(self, name: str | None, other: ir.Expr, size: int) -> bool:
        """Whether the result of this operation on the global id changes only from one block to the next."""
        known = self.ranges.of(other)
        if known.low != known.high:
            return name in ("lt", "ge") and 2**known.zeros % size == 0
        value = known.low
        edges = {"lt": value, "ge": value, "le": value + 1, "gt": value + 1, "floordiv": max(value, 1)}
        return (edges | {"shr": 1 << min(max(value, 0), 31)}).get(name or "", 1) % size == 0


def _always(name: str, a: Interval, b: Interval) -> bool:
    less, more = a.high < b.low, a.low > b.high
    outcomes = {"lt": less, "gt": more, "le": a.high <= b.low, "ge": a.low >= b.high, "ne": less or more}
    return outcomes.get(name, a.low == a.high == b.low == b.high)

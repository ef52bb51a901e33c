"""Estimates how long a block takes, from which the backend decides how many threads a launch is worth."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .. import ir
from ..analysis.definitions import Definitions
from ..ir.build import op
from ..ir.declare import READS, WRITES, Statement
from ..ir.walk import effects, subexpressions, with_operands

if TYPE_CHECKING:
    from .gangs import Gangs

_NS_PER_OPERATION = 0.05  # For one thread, among four lanes. Memory keeps wider vectors from gaining in full.
_BY_EFFECTS = {frozenset([READS]): 4, frozenset([WRITES]): 4, frozenset([READS, WRITES]): 40}  # In operations.
_OPERATIONS = (ir.Op, ir.Cast, ir.Select)
_UNKNOWN_TURNS, _UNKNOWN_TURNS_WITH_BARRIER = 100.0, 8.0
_MOST_LOOPS = 32  # Those after them are not looked into.
_MOST_DEPTH = 6


def block_ns(kernel: ir.Kernel, definitions: Definitions, gangs: "Gangs") -> ir.Expr:
    """A float32, over the kernel's scalar parameters."""
    each = ir.Const("float32", _NS_PER_OPERATION * max(gangs.threads, 8) * (4 / gangs.per_vector) ** 0.5)
    return op("mul", _Estimate(kernel, definitions).operations(kernel.body), each)


def size(node: ir.Expr | ir.Stmt) -> int:
    """The operations in an expression, or in a statement less those nested in it."""
    own = _BY_EFFECTS.get(effects(node), 0) if isinstance(node, Statement) else 0
    return own + len([each for each in (node, *subexpressions(node)) if type(each) in _OPERATIONS])


class _Estimate:
    def __init__(self, kernel: ir.Kernel, definitions: Definitions) -> None:
        self._params, self._definitions = {param.name for param in kernel.params}, definitions
        self._loops_left = _MOST_LOOPS

    def operations(self, body: Sequence[ir.Stmt]) -> ir.Expr:
        plain, loops, stack = 1.0, [], list(body)
        while stack:
            stmt = stack.pop()
            plain += size(stmt)
            if isinstance(stmt, ir.If):
                stack += stmt.then + stmt.otherwise
            elif isinstance(stmt, ir.For | ir.Loop):
                self._loops_left -= 1
                if self._loops_left < 0:
                    stack += stmt.body
                else:
                    loops.append(op("mul", self._turns(stmt), self.operations(stmt.body)))
        total: ir.Expr = ir.Const("float32", plain)
        for loop in loops:
            total = op("add", total, loop)
        return op("min", total, 2.0**50)

    def _turns(self, loop: ir.For | ir.Loop) -> ir.Expr:
        ends = [end for each in ir.operands(loop) if (end := self._at_launch(each, _MOST_DEPTH))]
        if len(ends) == 3:
            start, stop, step = (ir.Cast("float32", end) for end in ends)
            return op("ceil", op("div", op("abs", op("sub", stop, start)), op("max", op("abs", step), 1.0)))
        waits = any(isinstance(stmt, ir.Barrier) for stmt in ir.statements(loop.body))
        return ir.Const("float32", _UNKNOWN_TURNS_WITH_BARRIER if waits else _UNKNOWN_TURNS)

    def _at_launch(self, value: ir.Expr, depth: int) -> ir.Expr | None:
        """An integer as the first thread has it, if the parameters decide that."""
        match value := self._definitions.origin(value):
            case ir.Const():
                return value
            case ir.Id():
                return ir.Const("int32", 0)
            case ir.Var() if value.name in self._params:
                return value
            case ir.Op() | ir.Cast() if depth and all(
                each.type in ir.INTEGERS for each in (value, *ir.operands(value))
            ):
                args = tuple(arg for each in ir.operands(value) if (arg := self._at_launch(each, depth - 1)))
                if len(args) == len(ir.operands(value)):
                    return with_operands(value, args)
        return None

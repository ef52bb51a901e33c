"""Turns into a flag each `continue` that only some threads may take, in a loop that a block goes round together.

The language lets those threads meet the others at the next turn. To WGSL they never do, and on a CPU the whole block
takes each jump of such a loop.
"""

from collections.abc import Iterable, Iterator

from .. import ir
from ..ir.build import Rewriter
from ..ir.declare import REPEATS, Statement
from ..ir.uniformity import Graph, Node, reached
from ..ir.walk import Body, effects, map_bodies
from .context import Context
from .nodes import Versions


def as_flags(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    control = Control(kernel.body)
    parting = [loop in control.steering and jump not in control.steering for loop, jump in control.continues]
    return _Flagger(context, iter(parting)).run(kernel) if any(parting) else kernel


class Control(Graph):
    """A point depends only on other points. Those that lead to a barrier are `steering`, and so known to be uniform."""

    branches = (ir.If, Versions)

    def __init__(self, body: Body) -> None:
        super().__init__(body, threads=0)
        self.continues: list[tuple[Node, Node]] = []  # The inside of the loop, and the point of the jump.
        self.block(body, Node())
        self.steering = reached(point for _, point in self.meetings)

    def _inside(self, stmt: Statement, point: Node) -> Node:
        return Node([point])

    def _jump(self, stmt: Statement, point: Node) -> None:
        if isinstance(stmt, ir.Continue):
            self.continues.append((self._loops[-1].point, point))
        super()._jump(stmt, point)


class _Flagger(Rewriter):
    def __init__(self, context: Context, parting: Iterator[bool]) -> None:
        super().__init__(context.fresh)
        self._parting = parting  # For each `continue`, in the order of the text.
        self._going: ir.Var | None = None  # Whether the thread is still in this turn of the innermost loop.
        self._count = 0  # Of the places so far in that loop that clear it.

    def rewrite(self, body: Iterable[ir.Stmt]) -> Body:
        """What follows a statement that may clear the flag goes under a test of it, and no deeper for each."""
        runs: list[list[ir.Stmt]] = [[]]
        for stmt in body:
            before = self._count
            runs[-1] += super().rewrite([stmt])
            if self._count > before:
                runs.append([])
        return *runs[0], *(ir.If(self._going, tuple(run)) for run in runs[1:] if run and self._going)

    def statement(self, stmt: ir.Stmt) -> None:
        if isinstance(stmt, ir.Continue) and next(self._parting):
            self._going, self._count = self._going or self.variable("bool", "going"), self._count + 1
            self.emit(ir.Assign(self._going, ir.Const("bool", False)))
        else:
            self.emit(map_bodies(stmt, self._turn if REPEATS in effects(stmt) else self.rewrite))

    def _turn(self, body: Body) -> Body:
        outer, self._going = (self._going, self._count), None
        body = self.rewrite(body)
        going, (self._going, self._count) = self._going, outer
        return (ir.Assign(going, ir.Const("bool", True)), *body) if going else body

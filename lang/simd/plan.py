"""The last steps before gang code is written, and all that its writer needs to know of it."""

from collections.abc import Sequence

from .. import ir
from ..ir.walk import variables_in
from .divergence import Divergence
from .exits import copy_at_exits
from .gangs import Gangs
from .liveness import Liveness
from .nodes import Phase
from .phases import split


class Plan:
    """`body` is phases, and the branches and loops that the whole block takes together."""

    def __init__(self, lowered: Sequence[ir.Stmt], gangs: Gangs, phased: bool) -> None:
        live = Liveness(lowered)
        zeros = [ir.Assign(var, ir.Const(var.type, 0)) for var in live.members(live.at_start)]
        body, self.leavings = copy_at_exits(lowered, live)
        self.body = body = split([*zeros, *body])
        self.live = Liveness(body)
        self.divergence = Divergence(body, self.live, gangs.lanes)
        everything = list(ir.statements(body))
        conditions = (stmt.condition for stmt in everything if isinstance(stmt, ir.If))
        self.tested = {var.name for var in variables_in(*conditions)}
        before_last = ir.statements(body[:-1] if body and isinstance(body[-1], Phase) else body)
        self.returns_early = any(isinstance(stmt, ir.Return) for stmt in before_last)  # Later phases must know who did.
        self.common = self._common(everything, gangs) if phased else 0

    def _common(self, everything: list[ir.Stmt], gangs: Gangs) -> int:
        """The variables that are the same in the whole block, and so need not be kept for each gang."""
        totals = self.live.bits(stmt.target for stmt in everything if isinstance(stmt, ir.Reduce))
        across = Divergence(self.body, self.live, gangs.lanes, whole_block=True)
        uniform = (var for var in self.live.variables if across.is_uniform(var) and self.divergence.is_uniform(var))
        return totals | self.live.bits(uniform)

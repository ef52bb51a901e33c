"""The last steps before gang code is written, and all that its writer needs to know of it."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from .. import ir
from ..ir.walk import Body, array_of, bodies, subexpressions, variables_in
from .divergence import Divergence
from .exits import copy_at_exits
from .gangs import Gangs
from .liveness import Liveness
from .nodes import Phase
from .phases import split

_LEAST_STREAMS = 4
_DIVISIONS = {"floordiv", "mod"}
_AT_EDGES = {"min", "max", "abs", "shr", "and", *_DIVISIONS}


class PhasePlan(NamedTuple):
    """How the gangs take their turns at a phase."""

    once: Sequence[ir.Stmt]  # The leading statements, which give every gang the same values.
    body: Sequence[ir.Stmt]  # The rest, for each gang.
    loaded: list[ir.Var]  # What a gang has kept from an earlier phase,
    stored: list[ir.Var]  # and keeps for a later one.
    restored: list[ir.Var]  # Common variables that the body changes: each gang starts from them as they were,
    left: list[ir.Var]  # and those of the last to finish are kept.
    total: ir.Reduce | None  # The reduction that ends it.


class Plan:
    """`body` is phases, and the branches and loops that the whole block takes together.

    With `straighten`, code that only streams through memory is also written twice, as `usual` says.
    """

    def __init__(self, lowered: Sequence[ir.Stmt], gangs: Gangs, phased: bool, straighten: bool = False) -> None:
        live = Liveness(lowered)
        zeros = [ir.Assign(var, ir.Const(var.type, 0)) for var in live.members(live.at_start)]
        body, self.leavings = copy_at_exits(lowered, live)
        self._analyse(split([*zeros, *body]), gangs)
        clear = not phased and _streams(self.body) >= _LEAST_STREAMS
        if gangs.lanes > 1 and ((clear and straighten) or self._has_edges()):
            from .usual import specialise  # A first call waits for each import.

            if (body := specialise(self.body, gangs.lanes, clear)) is not self.body:
                self._analyse(body, gangs)
        body = self.body
        everything = list(ir.statements(body))
        conditions = (stmt.condition for stmt in everything if isinstance(stmt, ir.If))
        self.tested = {var.name for var in variables_in(*conditions)}
        before_last = ir.statements(body[:-1] if body and isinstance(body[-1], Phase) else body)
        self.returns_early = any(isinstance(stmt, ir.Return) for stmt in before_last)  # Later phases must know who did.
        self.common = self._common(everything, gangs) if phased else 0

    def _analyse(self, body: Body, gangs: Gangs) -> None:
        self.body, self.live = body, Liveness(body)
        self.divergence = Divergence(body, self.live, gangs.lanes)

    def _has_edges(self) -> bool:
        """Whether a quotient has no lane stride, or an address has none that a clamp or the like may have taken."""
        stmts, stride_of = list(ir.statements(self.body)), self.divergence.stride_of
        words = (each for each in subexpressions(*stmts) if each.type in ("int32", "uint32"))
        causes = {getattr(e, "op", "") for e in words if type(e) in (ir.Op, ir.Select) and not stride_of(e)}
        if causes & _DIVISIONS:
            return True
        branches = (stmt for stmt in stmts if type(stmt) is ir.If and len(stmt.then) == 1)
        clamps = "" in causes or causes & _AT_EDGES or any(type(stmt.then[0]) is ir.Assign for stmt in branches)
        return bool(clamps) and not all(stride_of(ir.operands(stmt)[0]) for stmt in stmts if array_of(stmt))

    def is_common(self, var: ir.Var) -> bool:
        return bool(self.common & self.live.bits([var]))

    def of_phase(self, phase: Phase) -> PhasePlan:
        live, common = self.live, self.common

        def written(body: Sequence[ir.Stmt]) -> int:
            return live.bits(var for stmt in ir.statements(body) for var in ir.assigned(stmt))

        leading = takewhile(lambda stmt: isinstance(stmt, ir.Assign) and self.is_common(stmt.target), phase.body)
        once = list(leading)
        body = phase.body[len(once) :]
        before, after, changed = live.before[id(phase)] | written(once), live.after[id(phase)], written(body)
        used = changed | live.bits(var for stmt in ir.statements(body) for var in live.reads(stmt))
        sets = (before & used & ~common, after & changed & ~common, before & changed & common, after & changed & common)
        loaded, stored, restored, left = (list(live.members(bits)) for bits in sets)
        total = body[-1] if body and isinstance(body[-1], ir.Reduce) else None
        return PhasePlan(once, body, loaded, stored, restored, left, total)

    def _common(self, everything: list[ir.Stmt], gangs: Gangs) -> int:
        """The variables that are the same in the whole block, and so need not be kept for each gang."""
        totals = self.live.bits(stmt.target for stmt in everything if isinstance(stmt, ir.Reduce))
        across = Divergence(self.body, self.live, gangs.lanes, whole_block=True)
        uniform = (var for var in self.live.variables if across.is_uniform(var) and self.divergence.is_uniform(var))
        return totals | self.live.bits(uniform)


def _streams(body: Body) -> int:
    """The accesses outside all loops, and in those whose turns are known."""
    count = 0
    for stmt in body:
        times = getattr(stmt, "count", 0) if isinstance(stmt, ir.Loop) else 1
        count += bool(array_of(stmt)) + times * sum(map(_streams, bodies(stmt)))
    return count

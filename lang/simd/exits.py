"""Gives a loop its own copy of each variable that it changes and that outlives it, noted at each `Break`.

Lanes that have left a loop must keep their values. Otherwise that would take a blend at every assignment in every
turn; this way it takes one as they leave, and a count of turns stays a single scalar.
"""

from collections.abc import Sequence

from .. import ir
from ..ir.build import Names, Rewriter
from ..ir.declare import WAITS
from ..ir.walk import array_of, effects, map_bodies, map_operands, map_targets
from .liveness import Liveness
from .nodes import ShortLoop

_MOST_COPIES = 64  # In one loop.


def copy_at_exits(body: Sequence[ir.Stmt], live: Liveness) -> tuple[tuple[ir.Stmt, ...], list[ir.Var]]:
    """The new body, and the variables that hold what lanes left with. Those are not worth a register."""
    copier = _Copier(live)
    return copier.rewrite(body), copier.leavings


class _Copier(Rewriter):
    def __init__(self, live: Liveness) -> None:
        super().__init__(Names(pattern="loop.{count}", one_count=True).numbered)
        self._live = live
        self._names: dict[str, ir.Var] = {}
        self._at_break: list[ir.Assign] = []
        self.leavings: list[ir.Var] = []

    def statement(self, stmt: ir.Stmt) -> None:
        if isinstance(stmt, ir.Loop):
            self._loop(stmt)
            return
        if isinstance(stmt, ir.Break):
            self.emit(*self._at_break)
        if self._names:
            stmt = map_targets(map_operands(stmt, self.value), self._variable)
        self.emit(map_bodies(stmt, self.rewrite))

    def _loop(self, loop: ir.Loop) -> None:
        live, inside = self._live, list(ir.statements(loop.body))
        kept = live.after[id(loop)] & live.bits(var for stmt in inside for var in ir.assigned(stmt))
        breaks = sum(isinstance(stmt, ir.Break) for stmt in inside)
        together = isinstance(loop, ShortLoop) and loop.count
        waits = any(WAITS in effects(stmt) for stmt in inside)
        if together or waits or kept.bit_count() * breaks > _MOST_COPIES:
            kept = 0
        outer = self._names, self._at_break
        copies = {var: self.variable(var.type) for var in live.members(kept)}
        leavings = {var: self.variable(var.type) for var in copies}
        self.leavings += leavings.values()
        for var in live.members(kept & live.before[id(loop)]):
            self.emit(ir.Assign(copies[var], self._latest(self._variable(var))))
        self._at_break = [ir.Assign(leavings[var], copy) for var, copy in copies.items()]
        self._names = self._names | {var.name: copy for var, copy in copies.items()}
        loop = map_bodies(loop, self.rewrite)
        self._names, self._at_break = outer
        self.emit(loop, *(ir.Assign(self._variable(var), left) for var, left in leavings.items()))

    def _latest(self, var: ir.Var) -> ir.Var:
        """What `var` was just set to, in a variable that does not vary merely because `var` later does."""
        for k in reversed(range(len(self.body))[-_MOST_COPIES:]):
            stmt = self.body[k]
            if isinstance(stmt, ir.Assign) and stmt.target == var:
                value = self.variable(var.type)
                self.body[k : k + 1] = [ir.Assign(value, stmt.value), ir.Assign(var, value)]
                return value
            if not (isinstance(stmt, ir.Assign) or array_of(stmt)) or var in ir.assigned(stmt):
                break
        return var

    def _variable(self, var: ir.Var) -> ir.Var:
        return self._names.get(var.name, var)

    def value(self, expr: ir.Expr) -> ir.Expr:
        return self._variable(expr) if isinstance(expr, ir.Var) else map_operands(expr, self.value)

"""Gives a loop its own copy of each variable that it changes and that outlives it, noted at each `Break`.

Lanes that have left a loop must keep their values. Otherwise that would take a blend at every assignment in every
turn; this way it takes one as they leave, and a count of turns stays a single scalar.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .. import ir
from .analysis import Liveness, statements
from .lower import Access, ShortLoop, assigned
from .rewriting import Rewriter, with_operands

_MOST_COPIES = 64  # In one loop.


def copy_at_exits(body: Sequence[Any], live: Liveness) -> tuple[tuple[Any, ...], list[ir.Var]]:
    """The new body, and the variables that hold what lanes left with. Those are not worth a register."""
    copier = _Copier(live)
    return copier.body(body), copier.leavings


class _Copier(Rewriter):
    prefix = "loop"

    def __init__(self, live: Liveness) -> None:
        super().__init__()
        self._live = live
        self._names: dict[str, ir.Var] = {}
        self._at_break: list[ir.Assign] = []
        self.leavings: list[ir.Var] = []

    def statement(self, stmt: Any) -> None:
        match stmt:
            case ir.Loop():
                self._loop(stmt)
                return
            case ir.If():
                stmt = ir.If(self._value(stmt.condition), self.body(stmt.then), self.body(stmt.otherwise))
            case ir.Break():
                self.out += self._at_break
            case ir.Assign() if self._names:
                stmt = ir.Assign(self._variable(stmt.target), self._value(stmt.value))
            case Access() if self._names:
                stmt = replace(
                    stmt,
                    address=self._value(stmt.address),
                    valid=stmt.valid and self._value(stmt.valid),
                    targets=tuple(map(self._variable, stmt.targets)),
                    values=tuple(map(self._value, stmt.values)),
                )
        self.out.append(stmt)

    def _loop(self, loop: ir.Loop) -> None:
        live, inside = self._live, list(statements(loop.body))
        kept = live.after[id(loop)] & live.bits(var for stmt in inside for var in assigned(stmt))
        breaks = sum(isinstance(stmt, ir.Break) for stmt in inside)
        unrolled = isinstance(loop, ShortLoop) and loop.turns
        if unrolled or kept.bit_count() * breaks > _MOST_COPIES or any(isinstance(s, ir.Barrier) for s in inside):
            kept = 0
        outer = self._names, self._at_break
        copies = {var: self.variable(var.type) for var in live.members(kept)}
        leavings = {var: self.variable(var.type) for var in copies}
        self.leavings += leavings.values()
        for var in live.members(kept & live.before[id(loop)]):
            self.out.append(ir.Assign(copies[var], self._latest(self._variable(var))))
        self._at_break = [ir.Assign(leavings[var], copy) for var, copy in copies.items()]
        self._names = self._names | {var.name: copy for var, copy in copies.items()}
        loop = replace(loop, body=self.body(loop.body))
        self._names, self._at_break = outer
        self.out += [loop, *(ir.Assign(self._variable(var), left) for var, left in leavings.items())]

    def _latest(self, var: ir.Var) -> ir.Var:
        """What `var` was just set to, in a variable that does not vary merely because `var` later does."""
        for k in reversed(range(len(self.out))[-_MOST_COPIES:]):
            stmt = self.out[k]
            if isinstance(stmt, ir.Assign) and stmt.target == var:
                value = self.variable(var.type)
                self.out[k : k + 1] = [ir.Assign(value, stmt.value), ir.Assign(var, value)]
                return value
            if not isinstance(stmt, ir.Assign | Access) or var in assigned(stmt):
                break
        return var

    def _variable(self, var: ir.Var) -> ir.Var:
        return self._names.get(var.name, var)

    def _value(self, value: ir.Expr) -> ir.Expr:
        if isinstance(value, ir.Var):
            return self._variable(value)
        return with_operands(value, tuple(map(self._value, ir.operands(value)))) if self._names else value

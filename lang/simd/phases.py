"""Cuts a lowered body at its barriers into phases, each of which every gang runs before any gang goes on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from .. import ir
from ..ir.build import Builder, Names
from ..ir.walk import map_bodies, variables_in
from .nodes import Phase

_MOST_RECOMPUTED = 4  # Statements, for one variable.


def split(body: Sequence[ir.Stmt]) -> tuple[ir.Stmt, ...]:
    """Phases, and the `If`s, loops and jumps that the whole block takes together. Each such `If` tests a variable."""
    return _Splitter(body).phases(body)


def _is_collective(stmt: ir.Stmt, in_own_loop: bool = False) -> bool:
    """Whether a statement holds a barrier, or a jump in a loop that does."""
    match stmt:
        case ir.If():
            return any(_is_collective(each, in_own_loop) for each in stmt.then + stmt.otherwise)
        case ir.Loop():
            return any(_is_collective(each, True) for each in stmt.body)
        case ir.Break() | ir.Continue():
            return not in_own_loop
    return isinstance(stmt, ir.Barrier)


class _Splitter(Builder):
    def __init__(self, body: Sequence[ir.Stmt]) -> None:
        super().__init__(Names(pattern="phase.{count}", one_count=True).numbered)
        self._counts = Counter(var.name for stmt in ir.statements(body) for var in ir.assigned(stmt))
        self._outermost = set(map(id, body))
        # Ids and the like: working them out again is cheaper than keeping them, and shows a compiler the constants.
        self._recomputed: dict[str, list[ir.Assign]] = {}

    def _phase(self, run: list[ir.Stmt]) -> Phase:
        read = (var.name for stmt in ir.statements(run) for var in variables_in(*ir.operands(stmt)))
        again = {id(each): each for name in read for each in self._recomputed.get(name, ())}
        for stmt in run:
            if id(stmt) in self._outermost and isinstance(stmt, ir.Assign) and self._counts[stmt.target.name] == 1:
                needs = [var.name for var in variables_in(stmt.value) if self._counts[var.name]]
                chain = [each for name in needs for each in self._recomputed.get(name, ())]
                cheap = stmt.target.type == "int32" and len(chain) < _MOST_RECOMPUTED
                if cheap and all(name in self._recomputed for name in needs):
                    self._recomputed[stmt.target.name] = [*chain, stmt]
        return Phase((*(replace(each) for each in again.values()), *run))

    def phases(self, body: Sequence[ir.Stmt]) -> tuple[ir.Stmt, ...]:
        result: list[ir.Stmt] = []
        run: list[ir.Stmt] = []
        for stmt in (*body, ir.Barrier()):
            if not _is_collective(stmt):
                run.append(stmt)
                continue
            test = self.variable("bool")
            if isinstance(stmt, ir.If):
                run.append(ir.Assign(test, stmt.condition))
            if run:
                result.append(self._phase(run))
                run = []
            if isinstance(stmt, ir.If):
                stmt = replace(stmt, condition=test)
            if not isinstance(stmt, ir.Barrier):
                result.append(map_bodies(stmt, self.phases))
        return tuple(result)

"""Finds the loads that look at an item before an atomic, which will do no harm if they were out of date."""

from collections import defaultdict
from collections.abc import Sequence

from .. import ir
from ..ir.declare import JUMPS
from ..ir.walk import has_effect, variables_in


def looks(body: Sequence[ir.Stmt]) -> dict[int, list[ir.Atomic]]:
    """By the `id` of each, the atomics that it is for. Only a run shows whether they are at the same item."""
    found, ahead, uses = {}, defaultdict[str, list[ir.Atomic]](list), None
    for stmt in reversed(list(ir.statements(body))):
        if isinstance(stmt, ir.Barrier):
            ahead.clear()
        elif isinstance(stmt, ir.Atomic) and stmt.op in ("cas", "min", "max", "and", "or"):
            ahead[stmt.array.name].insert(0, stmt)
        elif isinstance(stmt, ir.Load) and ahead.get(stmt.array.name):
            uses = uses or _Uses(body)
            if atomics := uses.served_by(stmt, ahead[stmt.array.name]):
                found[id(stmt)] = atomics
    return found


class _Uses:
    def __init__(self, body: Sequence[ir.Stmt]) -> None:
        self._users = defaultdict[str, list[ir.Stmt]](list)
        self._first: dict[int, int] = {}  # Each statement's place in the text,
        self._last: dict[int, int] = {}  # and that of the last in it.
        self._loops: dict[int, ir.Stmt] = {}  # The innermost around each.
        for k, stmt in enumerate(ir.statements(body)):
            inside = list(ir.statements([stmt]))
            self._first[id(stmt)], self._last[id(stmt)] = k, k + len(inside) - 1
            if isinstance(stmt, ir.For | ir.Loop):
                self._loops |= dict.fromkeys(map(id, inside[1:]), stmt)
            for var in variables_in(*ir.operands(stmt)):
                self._users[var.name].append(stmt)

    def served_by(self, load: ir.Load, atomics: Sequence[ir.Atomic]) -> list[ir.Atomic]:
        """Those whose guards and operands its value feeds, unless it feeds anything else too."""
        names, todo, ends = set[str](), list(load.targets), list[ir.Stmt]()
        while todo:
            if (name := todo.pop().name) not in names:
                names.add(name)
                for user in self._users[name]:
                    inside = list(ir.statements([user]))
                    if all(isinstance(each, ir.Assign | ir.Load | ir.If) for each in inside):
                        todo += (target for each in inside for target in ir.assigned(each))
                    else:
                        ends.append(user)
        served = [atomic for atomic in atomics if any(self._is_for(end, atomic) for end in ends)]
        is_confirmed = any(self._confirms(atomic, names) for atomic in served)
        return served if is_confirmed or all(any(self._is_for(end, each) for each in served) for end in ends) else []

    def _is_for(self, stmt: ir.Stmt, atomic: ir.Atomic) -> bool:
        """Whether it is the atomic, or decides whether a thread gets there."""
        if isinstance(stmt, ir.If) and has_effect([stmt], JUMPS):
            return self._first[id(stmt)] < self._first[id(atomic)] or self._has(self._loops.get(id(stmt)), atomic)
        return self._has(stmt, atomic)

    def _has(self, stmt: ir.Stmt | None, atomic: ir.Atomic) -> bool:
        return stmt is not None and self._first[id(stmt)] <= self._first[id(atomic)] <= self._last[id(stmt)]

    def _confirms(self, atomic: ir.Atomic, names: set[str]) -> bool:
        """Whether it is tried again until the value was not out of date, which may then be used for anything."""
        if atomic.op != "cas" or not atomic.target or not isinstance(self._loops.get(id(atomic)), ir.Loop):
            return False
        return bool(self._users[atomic.target.name]) and any(v.name in names for v in variables_in(atomic.values[0]))

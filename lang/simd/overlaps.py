"""Finds loads such as `x[i]` and `x[i + 1]`, of which the second can take most of its lanes from the first."""

from collections.abc import Hashable
from typing import NamedTuple

from .. import ir
from ..ir.walk import variables_in
from ..passes.nodes import Access, has_rows

_MOST_GROUPS = 16


class Overlap(NamedTuple):
    group: int  # Its loads have no branch or store between them. After the last, the number is free again.
    shift: int  # In items from the group's first load, for which it is 0.
    first: bool


class Overlaps:
    """Is told of each statement in order, and of each end of a body."""

    def __init__(self) -> None:
        self._open: dict[Hashable, tuple[int, int, set[ir.Var]]] = {}  # A group, its first shift, and what it reads.

    def of(self, load: Access) -> Overlap | None:
        if not has_rows(load.array):
            return None
        *row, last = load.indices
        shift = 0
        if isinstance(last, ir.Op) and last.op in ("add", "sub") and isinstance(last.args[1], ir.Const):
            last, shift = last.args[0], int(last.args[1].value) * (1 if last.op == "add" else -1)
        if known := self._open.get(key := (load.array.name, *row, last)):
            return Overlap(known[0], shift - known[1], False)
        if load.array.space == "local" or len(load.targets) > 1 or len(self._open) == _MOST_GROUPS:
            return None
        group = min(set(range(_MOST_GROUPS)) - {each[0] for each in self._open.values()})
        self._open[key] = group, shift, set(variables_in(*load.indices))
        return Overlap(group, 0, True)

    def passed(self, stmt: ir.Stmt | None) -> None:
        if not (isinstance(stmt, ir.Assign) or (isinstance(stmt, Access) and stmt.op == "load")):
            self._open = {}
        elif self._open:
            self._open = {key: each for key, each in self._open.items() if each[2].isdisjoint(ir.assigned(stmt))}

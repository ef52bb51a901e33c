"""Cuts a lowered body at its barriers into phases, each of which every gang runs before any gang goes on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .. import ir
from .rewriting import Rewriter


@dataclass(frozen=True)
class Phase:
    body: tuple[Any, ...]


def split(body: Sequence[Any]) -> tuple[Any, ...]:
    """Phases, and the `If`s, loops and jumps that the whole block takes together. Each such `If` tests a variable."""
    return _Splitter().phases(body)


def _is_collective(stmt: Any, in_own_loop: bool = False) -> bool:
    """Whether a statement holds a barrier, or a jump in a loop that does."""
    match stmt:
        case ir.If():
            return any(_is_collective(each, in_own_loop) for each in stmt.then + stmt.otherwise)
        case ir.Loop():
            return any(_is_collective(each, True) for each in stmt.body)
        case ir.Break() | ir.Continue():
            return not in_own_loop
    return isinstance(stmt, ir.Barrier)


class _Splitter(Rewriter):
    prefix = "phase"

    def phases(self, body: Sequence[Any]) -> tuple[Any, ...]:
        result: list[Any] = []
        run: list[Any] = []
        for stmt in (*body, ir.Barrier()):
            if not _is_collective(stmt):
                run.append(stmt)
                continue
            if isinstance(stmt, ir.If):
                test = self.variable("bool")
                run.append(ir.Assign(test, stmt.condition))
                stmt = ir.If(test, self.phases(stmt.then), self.phases(stmt.otherwise))
            elif isinstance(stmt, ir.Loop):
                stmt = type(stmt)(self.phases(stmt.body), None)
            result += [Phase(tuple(run))] * bool(run) + [stmt] * (not isinstance(stmt, ir.Barrier))
            run = []
        return tuple(result)

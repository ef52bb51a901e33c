"""Turns a helper's `return`, and `break` and `continue` in an unrolled loop, into plain `If`s."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Any

from .. import ir
from ..ir.declare import JUMPS, Statement, node
from ..ir.walk import map_bodies
from .builder import FALSE, TRUE, Builder

_MAX_NESTED = 4  # Past this many early exits in a row, a flag keeps the code flat.


@node
class Jump(Statement, effects=(JUMPS,)):
    """Run `before`, then go to the end of the code that `label` stands for."""

    label: object
    before: list[Any] = field(default_factory=list)


def resolve(b: Builder, body: Sequence[Any], label: object) -> list[Any]:
    """`body` without its jumps to `label`. The flag goes with other dead code wherever nothing reads it."""
    resolver = _Resolver(b, label)
    return [ir.Assign(resolver.flag, FALSE), *resolver.straight(list(body), 0)]


class _Resolver:
    def __init__(self, b: Builder, label: object) -> None:
        self._label = label
        self.flag = b.variable("bool", "done")

    def _jumps(self, stmt: Any) -> bool:
        return any(isinstance(each, Jump) and each.label is self._label for each in ir.statements((stmt,)))

    def _always_jumps(self, body: Sequence[Any]) -> bool:
        last = body[-1] if body else None
        if isinstance(last, ir.If):
            return self._always_jumps(last.then) and self._always_jumps(last.otherwise)
        return isinstance(last, Jump) and last.label is self._label

    def straight(self, body: list[Any], nested: int) -> list[Any]:
        """Code that is in no loop."""
        runs: list[list[Any]] = [[]]  # Each but the first may come after a jump.
        for k, stmt in enumerate(body):
            if not self._jumps(stmt):
                runs[-1].append(stmt)
                continue
            if isinstance(stmt, Jump):
                runs[-1] += [*stmt.before, ir.Assign(self.flag, TRUE)]
                break
            if isinstance(stmt, ir.If):
                arms = [list(stmt.then), list(stmt.otherwise)]
                exits = [self._always_jumps(arm) for arm in arms]
                takes_rest = any(exits) and nested < _MAX_NESTED
                if takes_rest:
                    arms[exits[0]] += body[k + 1 :]
                then, otherwise = (tuple(self.straight(arm, nested + 1)) for arm in arms)
                runs[-1].append(replace(stmt, then=then, otherwise=otherwise))
                if takes_rest:
                    break
            else:
                runs[-1].append(map_bodies(stmt, self._looping))
            runs.append([])
        return runs[0] + [ir.If(ir.Op("bool", "not", (self.flag,)), tuple(run)) for run in runs[1:] if run]

    def _looping(self, body: Sequence[Any]) -> tuple[Any, ...]:
        result: list[Any] = []
        for stmt in body:
            if not self._jumps(stmt):
                result.append(stmt)
            elif isinstance(stmt, Jump):
                result += [*stmt.before, ir.Assign(self.flag, TRUE), ir.Break()]
            elif isinstance(stmt, ir.If):
                result.append(map_bodies(stmt, self._looping))
            else:
                result += [map_bodies(stmt, self._looping), ir.If(self.flag, (ir.Break(),))]
        return tuple(result)

"""Estimates what a thread costs, for each axis that its neighbours might lie along."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...devices.dtypes import DTYPES
from .. import ir
from ..analysis.polynomials import Polynomial
from ..analysis.steps import IRREGULAR, Steps, Touch, constant, is_near
from ..ir.walk import bodies, exits, subexpressions
from ..passes import softmath

_UNKNOWN_TURNS = 16
_SOFT_OPERATIONS = 24  # In a function such as `exp`.
_STORE = 1.5  # Beside a load.


class Access(NamedTuple):
    stmt: Touch
    times: float
    step: Polynomial


class Work:
    """A thread's accesses and operations. Each counts as often as its loops are thought to turn."""

    def __init__(self, kernel: ir.Kernel, axis: int) -> None:
        self.steps = Steps(kernel, axis)
        self.accesses: list[Access] = []
        self.loops: list[ir.For] = []
        self.operations = 0.0  # One of 64 bits counts twice here,
        self.instructions = 0.0  # and once here.
        self.ragged = 0.0  # The gathers in loops whose length differs from thread to thread,
        self.forks = 0.0  # and the branches there that a processor cannot predict.
        self._count(kernel.body, 1.0, ragged=False)

    def _count(self, body: Sequence[ir.Stmt], times: float, ragged: bool) -> None:
        for stmt in body:
            for each in subexpressions(stmt):
                if ir.operands(each):
                    soft = isinstance(each, ir.Op) and softmath.is_soft(each.op, each.type)
                    self.instructions += (count := times * (_SOFT_OPERATIONS if soft else 1))
                    self.operations += count * (2 if DTYPES[each.type].bits == 64 else 1)
            if isinstance(stmt, Touch) and stmt.array.space == "global":
                self.accesses.append(Access(stmt, times, self.steps.of_access(stmt)))
                self.ragged += times * (ragged and not is_near(self.accesses[-1].step))
            elif isinstance(stmt, ir.If) and stmt.otherwise and not exits(stmt.then + stmt.otherwise):
                self.forks += times * (ragged and bool(self.steps.of(stmt.condition)))
            turns, parts = 1, ragged
            if isinstance(stmt, ir.For):
                self.loops.append(stmt)
                ends = [int(end.value) for end in ir.operands(stmt) if isinstance(end, ir.Const)]
                turns = max((ends[1] - ends[0]) // (ends[2] or 1), 1) if len(ends) == 3 else _UNKNOWN_TURNS
                parts |= self.steps.of(stmt.start) != self.steps.of(stmt.stop) or self.steps.of(stmt.stop) == IRREGULAR
            elif isinstance(stmt, ir.Loop):
                turns, parts = _UNKNOWN_TURNS, True
            for inner in bodies(stmt):
                self._count(inner, min(times * turns, 2.0**60), parts)

    def traffic(self, known: Mapping[str, int] = {}) -> float:
        """How far its accesses spread over memory. One whose threads are neighbours counts 1."""
        return sum(
            times * _spread(step, known) * (1 if isinstance(stmt, ir.Load) else _STORE)
            for stmt, times, step in self.accesses
        )


def _spread(step: Polynomial, known: Mapping[str, int]) -> float:
    if is_near(step, known):
        return max(abs(constant(step, known) or 0), 0.5)
    return 6 if step == IRREGULAR else 8 + 2 * max(sum(name not in known for name in term) for term in step)

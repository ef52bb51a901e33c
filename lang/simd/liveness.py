"""Which variables are live where."""

from collections.abc import Iterable, Iterator, Sequence

from .. import ir
from ..ir.declare import UnknownNode
from ..ir.walk import bodies, variables_in
from .nodes import Phase


class Liveness:
    """For one thread, the variables whose values may yet be read. A set of them is an int, with a bit for each."""

    def __init__(self, body: Sequence[ir.Stmt]) -> None:
        everything = list(ir.statements(body))
        self.variables = list({var.name: var for stmt in everything for var in ir.assigned(stmt)}.values())
        self._numbers = {var.name: k for k, var in enumerate(self.variables)}
        self._reads = {id(stmt): list(variables_in(*ir.operands(stmt))) for stmt in everything}
        # By the `id` of each If, Loop and Phase.
        self.before: dict[int, int] = {}
        self.after: dict[int, int] = {}
        self.before_otherwise: dict[int, int] = {}
        self._changed = True
        while self._changed:
            self._changed = False
            self.at_start = self._body(body, 0, 0, 0)

    def bits(self, variables: Iterable[ir.Var]) -> int:
        bits = 0
        for var in variables:
            if var.name in self._numbers:
                bits |= 1 << self._numbers[var.name]
        return bits

    def members(self, bits: int) -> Iterator[ir.Var]:
        while bits:
            yield self.variables[bits.bit_length() - 1]
            bits ^= 1 << bits.bit_length() - 1

    def reads(self, stmt: ir.Stmt) -> list[ir.Var]:
        return self._reads[id(stmt)]

    def _body(self, body: Sequence[ir.Stmt], live: int, at_break: int, at_continue: int) -> int:
        for stmt in reversed(body):
            key, after = id(stmt), live
            match stmt:
                case ir.If():
                    other = self.before_otherwise[key] = self._body(stmt.otherwise, live, at_break, at_continue)
                    live = other | self._body(stmt.then, live, at_break, at_continue) | self.bits(self._reads[key])
                case ir.Loop():
                    head = self.before.get(key, 0)
                    live = self._body(stmt.body, head, live, head)
                    self._changed |= live != head
                case Phase():
                    live = self._body(stmt.body, live, at_break, at_continue)
                case ir.Break() | ir.Continue() | ir.Return():
                    live = {ir.Break: at_break, ir.Continue: at_continue, ir.Return: 0}[type(stmt)]
                    continue
                case _ if not bodies(stmt):
                    live = live & ~self.bits(ir.assigned(stmt)) | self.bits(self._reads[key])
                    continue
                case _:
                    raise UnknownNode(stmt, "liveness analysis")
            self.before[key], self.after[key] = live, after
        return live

"""Shows WGSL's uniformity analysis that all threads of a block reach each barrier together.

They do, by `ir.uniformity`. But to WGSL, all that comes from writable memory or from other threads may differ. So where
a branch or loop leads to a barrier, an operand that has such a source passes through `workgroupUniformLoad`.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from .. import ir
from ..ir.build import Rewriter, cast, int32, op
from ..ir.declare import READS, WAITS, Statement, node
from ..ir.uniformity import Node, reached
from ..ir.walk import Body, bodies, has_effect, map_bodies, subexpressions, with_operands
from ..passes.arithmetic import thread_index
from ..passes.context import Context
from ..passes.continues import Control
from ..passes.nodes import Access, Item
from ..passes.warp_nodes import InWarp

# The feature of a target that makes no such analysis, and so is spared the two barriers of each such load.
NOT_ASKED = "unproved_barriers"


@node
class UniformLoad(Statement, targets="target", effects=(READS, WAITS)):
    """Of the one item of a shared array, between two barriers."""

    target: ir.Var
    array: ir.Array


def prove(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    """It comes after `continues.as_flags`."""
    if not (has_effect(kernel.body, WAITS) and any(doubts := _Rules(kernel.body).doubts())):
        return kernel
    prover = _Prover(kernel, context, iter(doubts))
    return replace(prover.run(kernel), arrays=(*kernel.arrays, *prover.slots.values()))


def _varies(expr: ir.Expr) -> bool:
    if isinstance(expr, ir.Id):
        return expr.of in ("local", "lane")
    return isinstance(expr, Item | InWarp) or (isinstance(expr, ir.Op) and expr.op == "shuffle_xor")


class _Rules(Control):
    """WGSL's, by which a `continue` also bears on the later turns of its loop."""

    def __init__(self, body: Body) -> None:
        self._operands: list[tuple[Node, Node]] = []  # Of each branch and loop: its inside, and the value.
        super().__init__(body)

    def doubts(self) -> list[bool]:
        """Whether each of those operands must be loaded. Once they are, the `steering` points depend on no more."""
        for inside, needed in (*self._operands, *self.continues):
            if inside not in self.steering:
                inside.needs.append(needed)
        users = defaultdict[Node, list[Node]](list)
        for user in reached(value for _, value in self._operands):
            for needed in user.needs:
                users[needed].append(user)
        varying = reached([self.varying], users.__getitem__)
        return [inside in self.steering and value in varying for inside, value in self._operands]

    def _value(self, *exprs: ir.Expr) -> Node:
        found = [*exprs, *subexpressions(*exprs)]
        if any(map(_varies, found)):
            return self.varying
        return Node(self._get([expr.name for expr in found if isinstance(expr, ir.Var)]))

    def _result(self, stmt: Statement) -> Node:
        return self.varying if isinstance(stmt, Access) and stmt.array.writable else self._value(*ir.operands(stmt))

    def _inside(self, stmt: Statement, point: Node) -> Node:
        inside = super()._inside(stmt, point)
        self._operands += ((inside, self._value(operand)) for operand in ir.operands(stmt))
        return inside


class _Prover(Rewriter):
    def __init__(self, kernel: ir.Kernel, context: Context, doubts: Iterator[bool]) -> None:
        super().__init__(context.fresh)
        self._doubts, self._is_first = doubts, op("eq", thread_index(kernel.info.block or (1, 1, 1)), 0)
        self.slots: dict[str, ir.Array] = {}

    def statement(self, stmt: ir.Stmt) -> None:
        if bodies(stmt):
            operands = [self._uniform(each, stmt) if next(self._doubts) else each for each in ir.operands(stmt)]
            stmt = map_bodies(with_operands(stmt, operands), self.rewrite)
        self.emit(stmt)

    def _uniform(self, value: ir.Expr, stmt: ir.Stmt) -> ir.Expr:
        """lavapipe also runs the lanes that a block leaves empty. They load 0, which must not keep them in a loop."""
        if isinstance(stmt, ir.If) and not {ir.Break, ir.Return}.isdisjoint(map(type, ir.statements(stmt.then))):
            return op("not", self._loaded(op("not", value)))
        return self._loaded(value)

    def _loaded(self, value: ir.Expr) -> ir.Expr:
        """The first thread's, which is every thread's."""
        type = "int64" if value.type == "int64" else "int32"
        if type not in self.slots:
            self.slots[type] = ir.Array(self.fresh("agreed"), type, "shared", (int32(1),))
        slot, loaded = self.slots[type], self.variable(type, "same")
        store = Access("store", slot, (int32(0),), (cast(value, type),))
        self.emit(ir.If(self._is_first, (store,)), UniformLoad(loaded, slot))
        return cast(loaded, value.type)

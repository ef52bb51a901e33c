"""Proves that all threads of a block reach each barrier together.

Values and points in the control flow are nodes of a graph, each with an edge to what it depends on. A barrier is safe
if no path leads from its point to something that differs between threads. The work is linear in the code's size
times its depth.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .. import ir
from ..walks import leaves


@dataclass(eq=False)
class _Node:
    needs: list["_Node"] = field(default_factory=list)
    tests: tuple[ir.Expr, ...] = ()  # For a point in the control flow: the expressions that decide it.


@dataclass
class _Loop:
    names: list[str]
    heads: list[_Node]  # What each variable is when a turn starts,
    exits: list[_Node]  # and when the loop has ended.


def divergent(body: Sequence[ir.Stmt], threads: int) -> tuple[ir.Stmt, tuple[ir.Expr, ...]] | None:
    """The first `Barrier` or `Reduce` that only some threads may reach, with the expressions that are to blame."""
    if threads == 1 or not any(isinstance(stmt, ir.Barrier | ir.Reduce) for stmt in ir.statements(body)):
        return None
    graph = _Graph(body, threads)
    graph.block(body, _Node())
    seen: set[_Node] = set()
    for stmt, point in graph.meetings:
        todo: list[tuple[_Node, tuple[ir.Expr, ...]]] = [(point, ())]
        while todo:
            node, tests = todo.pop()
            if node is graph.varying:
                return stmt, tests
            if node not in seen:
                seen.add(node)
                todo += ((needed, node.tests + tests[:8]) for needed in node.needs)
    return None


def _assigned(body: Sequence[ir.Stmt]) -> list[str]:
    return list(dict.fromkeys(target.name for stmt in ir.statements(body) for target in ir.assigned(stmt)))


class _Graph:
    def __init__(self, body: Sequence[ir.Stmt], threads: int) -> None:
        self.varying, self._uniform, self._threads = _Node(), _Node(), threads
        self.meetings: list[tuple[ir.Stmt, _Node]] = []
        self._values: dict[str, _Node] = {}
        self._loops: list[_Loop] = []
        self._written = {stmt.array.name for stmt in ir.statements(body) if isinstance(stmt, ir.Store | ir.Atomic)}
        # The points from which threads have left: the kernel, the innermost loop, and its present turn.
        self._left: dict[type, list[_Node]] = {ir.Return: [], ir.Break: [], ir.Continue: []}

    def _get(self, names: Sequence[str]) -> list[_Node]:
        return [self._values.get(name, self._uniform) for name in names]

    def _inputs(self, stmt: ir.Stmt) -> _Node:
        found = list(leaves(stmt))
        if any(isinstance(expr, ir.Id) and expr.of == "local" for expr in found):
            return self.varying
        return _Node(self._get([expr.name for expr in found if isinstance(expr, ir.Var)]))

    def _result(self, stmt: ir.Stmt) -> _Node:
        if isinstance(stmt, ir.Reduce):
            return self._uniform if stmt.width == self._threads else self.varying
        # Without a race, all threads get one value from one shared item. Other blocks can change a global one.
        if isinstance(stmt, ir.Load) and stmt.array.space != "shared" and stmt.array.name in self._written:
            return self.varying
        return self.varying if isinstance(stmt, ir.Atomic) else self._inputs(stmt)

    def block(self, body: Sequence[ir.Stmt], point: _Node) -> None:
        for stmt in body:
            counts = {kind: len(points) for kind, points in self._left.items()}
            if isinstance(stmt, ir.If):
                self._branch(stmt, _Node([point, self._inputs(stmt)], (stmt.condition,)))
            elif isinstance(stmt, ir.For | ir.Loop):
                self._loop(stmt, _Node([point, self._inputs(stmt)], ir.operands(stmt)))
            elif isinstance(stmt, ir.Return | ir.Break | ir.Continue):
                self._left[type(stmt)].append(point)
                if not isinstance(stmt, ir.Return):
                    loop = self._loops[-1]
                    self._flow(loop.names, loop.exits if isinstance(stmt, ir.Break) else loop.heads)
            else:
                if isinstance(stmt, ir.Barrier | ir.Reduce):
                    self.meetings.append((stmt, point))
                if targets := ir.assigned(stmt):
                    node = _Node([point, self._result(stmt)])
                    self._values.update((target.name, node) for target in targets)
            if left := [each for kind, points in self._left.items() for each in points[counts[kind] :]]:
                point = _Node([point, *left])

    def _flow(self, names: Sequence[str], into: Sequence[_Node]) -> None:
        for node, value in zip(into, self._get(names), strict=True):
            if not node.needs or node.needs[-1] is not value:
                node.needs.append(value)

    def _branch(self, stmt: ir.If, point: _Node) -> None:
        names = _assigned((stmt,))
        before, after = self._get(names), [_Node() for _ in names]
        for arm in (stmt.then, stmt.otherwise):
            self._values.update(zip(names, before, strict=True))
            self.block(arm, point)
            if not arm or not isinstance(arm[-1], ir.Return | ir.Break | ir.Continue):
                self._flow(names, after)
        self._values.update(zip(names, after, strict=True))

    def _loop(self, stmt: ir.For | ir.Loop, point: _Node) -> None:
        names = _assigned(stmt.body)
        heads = [_Node([value]) for value in self._get(names)]
        loop = _Loop(names, heads, [_Node([head] if isinstance(stmt, ir.For) else []) for head in heads])
        self._values.update(zip(names, heads, strict=True))
        if isinstance(stmt, ir.For):
            self._values[stmt.var.name] = point
        outer, returns = self._left, len(self._left[ir.Return])
        self._left = {ir.Return: outer[ir.Return], ir.Break: [], ir.Continue: []}
        self._loops.append(loop)
        self.block(stmt.body, point)
        self._loops.pop()
        self._flow(names, heads)
        point.needs += self._left[ir.Break] + outer[ir.Return][returns:]  # Those threads miss the next turn.
        self._left = outer
        self._values.update(zip(names, loop.exits, strict=True))

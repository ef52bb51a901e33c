"""Proves that all threads of a block reach each barrier together.

Values and points in the control flow are nodes of a graph, each with an edge to what it depends on. A barrier is safe
if no path leads from its point to something that differs between threads. The work is linear in the code's size
times its depth.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from . import nodes
from .declare import JUMPS, REPEATS, WAITS, Statement, UnknownNode
from .tiles import Map, OnTiles
from .walk import assigned, bodies, effects, has_effect, statements, subexpressions, written_arrays


@dataclass(eq=False)
class Node:
    needs: list["Node"] = field(default_factory=list)
    tests: tuple[Statement, ...] = ()  # For a point in the control flow: the branch or loop that leads to it.


@dataclass
class _Loop:
    point: Node
    names: list[str]
    heads: list[Node]  # What each variable is when a turn starts,
    exits: list[Node]  # and when the loop has ended.


def divergent(body: Sequence[Statement], threads: int) -> tuple[Statement, tuple[Statement, ...]] | None:
    """The first statement that waits, yet only some threads may reach, with the branches and loops to blame.

    One on tiles is itself to blame if its operands may differ between threads.
    """
    if threads == 1 or not has_effect(body, WAITS):
        return None
    graph = Graph(body, threads)
    graph.block(body, Node())
    seen: set[Node] = set()
    for stmt, point in graph.meetings:
        todo: list[tuple[Node, tuple[Statement, ...]]] = [(point, ())]
        while todo:
            node, tests = todo.pop()
            if node is graph.varying:
                return stmt, tests
            if node not in seen:
                seen.add(node)
                todo += ((needed, node.tests + tests[:8]) for needed in node.needs)
    return None


def reached(starts: Iterable[Node], edges: Callable[[Node], list[Node]] = lambda node: node.needs) -> set[Node]:
    seen = set(todo := list(starts))
    while todo:
        new = set(edges(todo.pop())) - seen
        seen |= new
        todo += new
    return seen


def _assigned(body: Sequence[Statement]) -> list[str]:
    return list(dict.fromkeys(target.name for stmt in statements(body) for target in assigned(stmt)))


class Graph:
    """By the language's rules. It meets statements in the order of the text."""

    branches: tuple[type, ...] = (nodes.If,)

    def __init__(self, body: Sequence[Statement], threads: int) -> None:
        self.varying, self._uniform, self._threads = Node(), Node(), threads
        self.meetings: list[tuple[Statement, Node]] = []
        self._values: dict[str, Node] = {}
        self._loops: list[_Loop] = []
        self._written = written_arrays(body)
        # The points from which threads have left: the kernel, the innermost loop, and its present turn.
        self._left: dict[type, list[Node]] = {nodes.Return: [], nodes.Break: [], nodes.Continue: []}

    def _get(self, names: Sequence[str]) -> list[Node]:
        return [self._values.get(name, self._uniform) for name in names]

    def _inputs(self, stmt: Statement) -> Node:
        found = subexpressions(stmt)
        if any(isinstance(expr, nodes.Id) and expr.of == "local" for expr in found):
            return self.varying
        return Node(self._get([expr.name for expr in found if isinstance(expr, nodes.Var)]))

    def _result(self, stmt: Statement) -> Node:
        if isinstance(stmt, nodes.Collective) and stmt.op == "shuffle" and stmt.width == self._threads:
            return self._inputs(nodes.Assign(stmt.target, stmt.values[1]))
        if isinstance(stmt, nodes.Reduce) or (isinstance(stmt, nodes.Collective) and stmt.op == "ballot"):
            return self._uniform if stmt.width == self._threads else self.varying
        # Without a race, all threads get one value from one shared item. Other blocks can change a global one.
        if isinstance(stmt, nodes.Load) and stmt.array.space != "shared" and stmt.array.name in self._written:
            return self.varying
        return self._inputs(stmt) if isinstance(stmt, nodes.Assign | nodes.Load) else self.varying

    def block(self, body: Sequence[Statement], point: Node) -> None:
        for stmt in body:
            counts = {kind: len(points) for kind, points in self._left.items()}
            if isinstance(stmt, self.branches):
                self._branch(stmt, self._inside(stmt, point))
            elif REPEATS in effects(stmt):
                self._loop(stmt, self._inside(stmt, point))
            elif JUMPS in effects(stmt):
                self._jump(stmt, point)
            elif isinstance(stmt, OnTiles):
                self._on_tiles(stmt, point)
            elif bodies(stmt):
                raise UnknownNode(stmt, "the proof of uniformity")
            else:
                if WAITS in effects(stmt):
                    self.meetings.append((stmt, point))
                if targets := assigned(stmt):
                    node = Node([point, self._result(stmt)])
                    self._values.update((target.name, node) for target in targets)
            if left := [each for kind, points in self._left.items() for each in points[counts[kind] :]]:
                point = Node([point, *left])

    def _inside(self, stmt: Statement, point: Node) -> Node:
        """The point at which the bodies of a branch or loop start."""
        return Node([point, self._inputs(stmt)], (stmt,))

    def _jump(self, stmt: Statement, point: Node) -> None:
        self._left[type(stmt)].append(point)
        if not isinstance(stmt, nodes.Return):
            loop = self._loops[-1]
            self._flow(loop.names, loop.exits if isinstance(stmt, nodes.Break) else loop.heads)

    def _on_tiles(self, stmt: OnTiles, point: Node) -> None:
        """Any thread may do the work for any item, so all that goes into it must be the same in each."""
        inside = list(statements(stmt.body)) if isinstance(stmt, Map) else []
        self._values.update((target.name, point) for each in (stmt, *inside) for target in assigned(each))
        self.meetings += (stmt, point), (stmt, Node([self._inputs(each) for each in (stmt, *inside)], (stmt,)))

    def _flow(self, names: Sequence[str], into: Sequence[Node]) -> None:
        for node, value in zip(into, self._get(names), strict=True):
            if not node.needs or node.needs[-1] is not value:
                node.needs.append(value)

    def _branch(self, stmt: Statement, point: Node) -> None:
        names = _assigned((stmt,))
        before, after = self._get(names), [Node() for _ in names]
        for arm in bodies(stmt):
            self._values.update(zip(names, before, strict=True))
            self.block(arm, point)
            if not arm or JUMPS not in effects(arm[-1]):
                self._flow(names, after)
        self._values.update(zip(names, after, strict=True))

    def _loop(self, stmt: Statement, point: Node) -> None:
        [body], counters = bodies(stmt), assigned(stmt)
        names = _assigned(body)
        heads = [Node([value]) for value in self._get(names)]
        loop = _Loop(point, names, heads, [Node([head] if counters else []) for head in heads])
        self._values.update(zip(names, heads, strict=True))
        self._values.update((var.name, point) for var in counters)
        outer, returns = self._left, len(self._left[nodes.Return])
        self._left = {nodes.Return: outer[nodes.Return], nodes.Break: [], nodes.Continue: []}
        self._loops.append(loop)
        self.block(body, point)
        self._loops.pop()
        self._flow(names, heads)
        point.needs += self._left[nodes.Break] + outer[nodes.Return][returns:]  # Those threads miss the next turn.
        self._left = outer
        self._values.update(zip(names, loop.exits, strict=True))

"""The one way to write IR: expressions from functions, statements into a `Builder`, and passes as a `Rewriter`."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from . import evaluate
from .declare import REPEATS, Expression, Location, Statement, place
from .nodes import Assign, Cast, Const, Id, Kernel, Op, Select, Var
from .operators import PREDICATES
from .walk import Body, effects, map_bodies, map_operands


def int32(value: int) -> Const:
    return Const("int32", value)


def typed(operands: Iterable[Expression | float], type: str = "") -> tuple[Expression, ...]:
    """Numbers take the type of the first expression beside them, or with none there, `type`."""
    operands = tuple(operands)
    type = next((each.type for each in operands if isinstance(each, Expression)), type)
    return tuple(each if isinstance(each, Expression) else evaluate.constant(each, type) for each in operands)


def op(name: str, *operands: Expression | float) -> Op:
    args = typed(operands)
    return Op("bool" if name in PREDICATES else args[0].type, name, args)


def fused(name: str, a: Expression, b: Expression) -> Op:
    """An "add" or "sub" of floats, with a product fused into it. cpu, wasm and debug share this, and so their bits."""
    first, second = (each.args if isinstance(each, Op) and each.op == "mul" else () for each in (a, b))
    if first and name == "add":
        return op("fma", *first, b)
    if second:
        return op("fma" if name == "add" else "fnma", *second, a)
    return op(name, a, b)


def select(condition: Expression, if_true: Expression | float, if_false: Expression | float, type: str = "") -> Select:
    arms = typed((if_true, if_false), type)
    return Select(arms[0].type, condition, *arms)


def cast(value: Expression, type: str) -> Expression:
    return value if value.type == type else Cast(type, value)


def every(conditions: Iterable[Expression]) -> Expression:
    return functools.reduce(functools.partial(op, "and"), conditions)


class Names:
    """Gives out identifiers that differ from one another, and from those of the kernels that it is told of."""

    def __init__(self, *kernels: Kernel, pattern: str = "{hint}_{count}", one_count: bool = False) -> None:
        self._taken = {each.name for kernel in kernels for each in (*kernel.params, *kernel.variables, *kernel.arrays)}
        self._taken.update(tile.name for kernel in kernels for tile in kernel.tiles)
        self._taken.update(kernel.info.entry for kernel in kernels)
        self._pattern, self._one_count = pattern, one_count  # Else each hint has a count of its own.
        self._counts: dict[str, int] = {}

    def numbered(self, hint: str) -> str:
        series = "" if self._one_count else hint
        while True:
            count = self._counts[series] = self._counts.get(series, 0) + 1
            if (name := self._pattern.format(hint=hint, count=count)) not in self._taken:
                self._taken.add(name)
                return name

    def new(self, hint: str) -> str:
        """The hint itself the first time, and then numbered from 2."""
        self._counts.setdefault(hint, 1)
        if hint in self._taken:
            return self.numbered(hint)
        self._taken.add(hint)
        return hint


class Builder:
    """Collects statements in `body`, and the variables that it has made. `fresh` makes a name of a hint."""

    def __init__(self, fresh: Callable[[str], str]) -> None:
        self.fresh = fresh
        self.body: list[Statement] = []
        self.variables: list[Var] = []
        self.location: Location | None = None  # For the statements that come without one.

    def variable(self, type: str, hint: str = "t") -> Var:
        self.variables.append(Var(type, self.fresh(hint)))
        return self.variables[-1]

    def emit(self, *stmts: Statement) -> None:
        for stmt in stmts:
            if stmt.location is None and self.location is not None:
                place(stmt, self.location)  # A copy would cost as much as making it did.
        self.body += stmts

    def let(self, value: Expression, hint: str = "t") -> Var:
        """A new variable, with the value as it is now."""
        target = self.variable(value.type, hint)
        self.emit(Assign(target, value))
        return target

    def reusable(self, value: Expression, hint: str = "t") -> Expression:
        """The value in a form that may be written twice without being computed twice."""
        return value if isinstance(value, Var | Const | Id) else self.let(value, hint)

    @contextmanager
    def nested(self, body: list[Statement] | None = None) -> Iterator[list[Statement]]:
        """Send statements to another list for a while."""
        outer, self.body = self.body, [] if body is None else body
        try:
            yield self.body
        finally:
            self.body = outer


class Rewriter(Builder):
    """Makes a new body of an old one. A pass overrides `statement` or `value` for the nodes that concern it."""

    def statement(self, stmt: Statement) -> None:
        """Emit whatever stands for one statement."""
        self.emit(map_bodies(map_operands(stmt, self.value), self.rewrite))

    def value(self, expr: Expression) -> Expression:
        """What stands for a whole operand of a statement. It may emit statements that are to come first."""
        return expr

    def rewrite(self, body: Iterable[Statement]) -> Body:
        outer, around, self.body = self.body, self.location, []
        for stmt in body:
            self.location = stmt.location
            self.statement(stmt)
        inner, self.body, self.location = self.body, outer, around
        return tuple(inner)

    def run(self, kernel: Kernel) -> Kernel:
        body = self.rewrite(kernel.body)
        return dataclasses.replace(kernel, body=body, variables=(*kernel.variables, *self.variables))


class LoopRewriter(Rewriter):
    """A rewriter that leaves operands alone, and knows how many `loops` are around the statement that it is given."""

    loops = 0

    def statement(self, stmt: Statement) -> None:
        repeats = REPEATS in effects(stmt)
        self.loops += repeats
        self.emit(map_bodies(stmt, self.rewrite))
        self.loops -= repeats

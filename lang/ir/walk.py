"""Walks over any IR, and copies of it with changes. They know a node only by what it declares."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from ...devices.dtypes import DTYPES
from .declare import JUMPS, WRITES, Expression, Statement, UnknownNode
from .nodes import Array, Assign, Const, Load, Store, Var

Body = tuple[Statement, ...]

_SIMPLE = frozenset([Assign, Load, Store])

_Node = TypeVar("_Node", bound=Expression | Statement)
_Statement = TypeVar("_Statement", bound=Statement)


def operands(node: Expression | Statement) -> tuple[Expression, ...]:
    """The expressions directly under an expression or statement."""
    try:
        return node._operands.of(node)
    except AttributeError:
        raise UnknownNode(node) from None


def assigned(stmt: Statement) -> tuple[Var, ...]:
    """The variables that a statement itself sets."""
    try:
        return stmt._targets.of(stmt)
    except AttributeError:
        raise UnknownNode(stmt) from None


def bodies(stmt: Statement) -> tuple[Body, ...]:
    try:
        return stmt._bodies.of(stmt)
    except AttributeError:
        raise UnknownNode(stmt) from None


def effects(stmt: Statement) -> frozenset[str]:
    """Its own, without those of its bodies."""
    try:
        return stmt._effects
    except AttributeError:
        raise UnknownNode(stmt) from None


def site_of(stmt: Statement) -> int | None:
    return getattr(stmt, "site", None)


def array_of(stmt: Statement) -> Array | None:
    """The one that it reads or writes."""
    return getattr(stmt, "array", None)


def statements(body: Sequence[Statement]) -> Iterator[Statement]:
    """Every statement of `body` in source order, nested ones too."""
    todo = list(reversed(body))
    while todo:
        yield (stmt := todo.pop())
        if type(stmt) not in _SIMPLE:  # Most are, and every pass walks them.
            for each in reversed(bodies(stmt)):
                todo += reversed(each)


def subexpressions(*nodes: Expression | Statement) -> list[Expression]:
    """Every expression under these expressions, or in these statements less their bodies."""
    found = [expr for node in nodes for expr in operands(node)]
    for expr in found:
        if type(expr) not in (Var, Const):
            found += operands(expr)
    return found


def variables_in(*exprs: Expression) -> Iterator[Var]:
    todo = list(exprs)
    while todo:
        if type(expr := todo.pop()) is Var:
            yield expr
        elif type(expr) is not Const:
            todo += operands(expr)


def has_effect(body: Sequence[Statement], effect: str) -> bool:
    return any(effect in effects(stmt) for stmt in statements(body))


def written_arrays(body: Sequence[Statement]) -> set[str]:
    return {array.name for stmt in statements(body) if WRITES in effects(stmt) and (array := array_of(stmt))}


def exits(body: Sequence[Statement]) -> bool:
    """Whether a body has a jump of its own, and so never reaches its end."""
    return any(JUMPS in effects(stmt) for stmt in body)


def nesting(body: Sequence[Statement]) -> int:
    return max((1 + nesting(inner) for stmt in body for inner in bodies(stmt)), default=0)


def map_operands(node: _Node, change: Callable[[Expression], Expression]) -> _Node:
    return node._operands.map(node, change) if operands(node) else node


def with_operands(node: _Node, new: Iterable[Expression]) -> _Node:
    new = tuple(new)
    if isinstance(node, Expression) and all(map(operator.is_, new, operands(node))):
        return node
    parts = iter(new)
    return map_operands(node, lambda _: next(parts))


def substituted(expr: Expression, values: Mapping[Any, Expression]) -> Expression:
    """With something else in place of each variable that is in `values`."""
    if isinstance(expr, Var):
        return values.get(expr, expr)
    return with_operands(expr, [substituted(arg, values) for arg in operands(expr)])


def map_targets(stmt: _Statement, change: Callable[[Var], Var]) -> _Statement:
    return stmt._targets.map(stmt, change) if assigned(stmt) else stmt


def map_bodies(stmt: _Statement, change: Callable[[Body], Body]) -> _Statement:
    return stmt._bodies.map(stmt, change) if bodies(stmt) else stmt


def each_body(body: Sequence[Statement], change: Callable[[Sequence[Statement]], Iterable[Statement]]) -> Body:
    """`body` with `change` applied to every list of statements in it, the innermost first."""

    def inner(body: Body) -> Body:
        return each_body(body, change)

    return tuple(change([map_bodies(stmt, inner) for stmt in body]))


def extents(array: Array) -> list[int]:
    """The shape of a shared or local array."""
    return [int(extent.value) for extent in array.shape if isinstance(extent, Const)]


def item_count(array: Array) -> int:
    return math.prod(extents(array))


def byte_count(array: Array) -> int:
    return item_count(array) * DTYPES[array.dtype].itemsize

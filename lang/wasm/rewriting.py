"""What the passes from IR to IR share."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .. import ir


def op(name: str, first: ir.Expr, *rest: ir.Expr | float) -> ir.Expr:
    """An operation. A plain number takes the type of the first operand."""
    args = (first, *(ir.Const(first.type, arg) if isinstance(arg, int | float) else arg for arg in rest))
    return ir.Op("bool" if name in ir.PREDICATES else first.type, name, args)


def select(condition: ir.Expr, if_true: ir.Expr, if_false: ir.Expr) -> ir.Expr:
    return ir.Select(if_true.type, condition, if_true, if_false)


def with_operands(value: ir.Expr, args: tuple[ir.Expr, ...]) -> ir.Expr:
    match value:
        case ir.Op():
            return ir.Op(value.type, value.op, args)
        case ir.Cast() | ir.Bitcast():
            return type(value)(value.type, args[0])
        case ir.Select():
            return select(*args)
    return value


def variables_in(*values: ir.Expr) -> Iterator[ir.Var]:
    stack = list(values)
    while stack:
        value = stack.pop()
        if isinstance(value, ir.Var):
            yield value
        else:
            stack += ir.operands(value)


def itemsize(dtype: str) -> int:
    return np.dtype(dtype).itemsize


def int32(value: int) -> ir.Const:
    return ir.Const("int32", value)


class Rewriter:
    """Builds a new body from an old one. `statement` appends whatever stands for one statement."""

    prefix: str  # Of this pass's variables, which unlike the front end's have a dot in their names.

    def __init__(self) -> None:
        self.out: list[Any] = []
        self._count = 0

    def statement(self, stmt: Any) -> None:
        raise NotImplementedError

    def body(self, stmts: Iterable[Any]) -> tuple[Any, ...]:
        outer, self.out = self.out, []
        for stmt in stmts:
            self.statement(stmt)
        inner, self.out = self.out, outer
        return tuple(inner)

    def variable(self, dtype: str) -> ir.Var:
        self._count += 1
        return ir.Var(dtype, f"{self.prefix}.{self._count}")

    def copy(self, value: ir.Expr) -> ir.Var:
        target = self.variable(value.type)
        self.out.append(ir.Assign(target, value))
        return target

    def reusable(self, value: ir.Expr) -> ir.Expr:
        return value if isinstance(value, ir.Var | ir.Const | ir.Id) else self.copy(value)

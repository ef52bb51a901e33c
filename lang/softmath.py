"""Transcendental functions, and `//` and `%` of floats, in plain arithmetic: for targets that lack or botch them.

The results are within the bounds that docs/language.md gives, at every argument, with NumPy's special cases. float16
is done in float32. The code uses bitcasts, and integers as wide as its floats.
"""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from . import ir
from .softmath_functions import Functions
from .softmath_writer import Value, Writer

__all__ = ["OPERATORS", "expand"]

OPERATORS = (
    *("rsqrt", "exp", "exp2", "log", "log2", "pow", "tanh", "erf"),
    *("sin", "cos", "tan", "atan", "atan2", "floordiv", "mod"),
)


class Routine(NamedTuple):
    """Statements that leave a function's value in `result`."""

    variables: tuple[ir.Var, ...]
    body: tuple[ir.Stmt, ...]
    result: ir.Expr


def routine(op: str, params: Sequence[ir.Var]) -> Routine:
    """One of `OPERATORS`, on float32 or float64, for a target that can call it as a function."""
    writer = Writer(_namer({param.name for param in params}))
    result = writer.let("result", getattr(Functions(writer, params[0].type, regroups=True), op)(*map(Value, params)))
    return Routine(tuple(writer.variables), tuple(writer.body), result.expr)


def expand(kernel: ir.Kernel, wanted: Callable[[str, str], bool]) -> ir.Kernel:
    """The kernel with each of `OPERATORS` on floats written out, where `wanted(op, type)` is true."""
    writer = Writer(_namer({each.name for each in (*kernel.params, *kernel.variables, *kernel.arrays)}))

    def expression(expr: ir.Expr) -> ir.Expr:
        expr = _with_operands(expr, expression)
        if not (isinstance(expr, ir.Op) and expr.op in OPERATORS and expr.type in ir.FLOATS):
            return expr
        if not wanted(expr.op, expr.type):
            return expr
        type = "float32" if expr.type == "float16" else expr.type
        args = [writer.let("argument", Value(arg).to(type)) for arg in expr.args]
        return writer.let("value", getattr(Functions(writer, type), expr.op)(*args).to(expr.type)).expr

    def statements(body: Sequence[ir.Stmt]) -> tuple[ir.Stmt, ...]:
        with writer.nested() as new:
            for stmt in body:
                stmt = _with_operands(stmt, expression)
                if isinstance(stmt, ir.If):
                    stmt = ir.If(stmt.condition, statements(stmt.then), statements(stmt.otherwise))
                elif isinstance(stmt, ir.For | ir.Loop):
                    stmt = dataclasses.replace(stmt, body=statements(stmt.body))
                new.append(stmt)
        return tuple(new)

    body = statements(kernel.body)
    return dataclasses.replace(kernel, body=body, variables=(*kernel.variables, *writer.variables))


def _namer(taken: set[str]) -> Callable[[str], str]:
    numbers = itertools.count(1)
    return lambda hint: next(name for n in numbers if (name := f"{hint}_{n}") not in taken)


_Node = TypeVar("_Node", bound=ir.Expr | ir.Stmt)
_OPERAND_FIELDS = ("condition", "if_true", "if_false", "value", "start", "stop", "step", "args", "indices", "values")


def _with_operands(node: _Node, change: Callable[[ir.Expr], ir.Expr]) -> _Node:
    if not ir.operands(node):
        return node
    old = {name: value for name, value in vars(node).items() if name in _OPERAND_FIELDS}
    new = {
        name: tuple(map(change, value)) if isinstance(value, tuple) else change(value) for name, value in old.items()
    }
    return dataclasses.replace(node, **new)

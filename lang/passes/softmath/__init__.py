"""Transcendental functions, and `//` and `%` of floats, in plain arithmetic: for targets that lack or botch them.

The results are within the bounds that docs/language.md gives, at every argument, with NumPy's special cases. float16
is done in float32. The code uses bitcasts, and integers as wide as its floats.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....devices.dtypes import DTYPES
from ... import ir
from ...ir.build import Builder, Names, Rewriter, cast
from ...ir.walk import map_operands, subexpressions
from ..context import Context

__all__ = ["OPERATORS", "Routine", "expand", "inline", "is_soft", "routine"]

OPERATORS = (
    *("rsqrt", "exp", "exp2", "log", "log2", "pow", "tanh", "erf"),
    *("sin", "cos", "tan", "atan", "atan2", "floordiv", "mod"),
)


def is_soft(op: str, type: str) -> bool:
    return op in OPERATORS and type in ir.FLOATS


class Routine(NamedTuple):
    """Statements that leave a function's value in `result`."""

    variables: tuple[ir.Var, ...]
    body: tuple[ir.Stmt, ...]
    result: ir.Expr


def routine(op: str, params: Sequence[ir.Var], regroups: bool, has_opaque: bool) -> Routine:
    """One of `OPERATORS`, on float32 or float64, for a target that can call it as a function."""
    builder = Builder(Names(one_count=True).numbered)
    result = builder.let(_call(builder, op, params, regroups=regroups, has_opaque=has_opaque), "result")
    return Routine(tuple(builder.variables), tuple(builder.body), result)


def inline(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    """Write out each of these functions that the generator lacks."""
    ops = {(expr.op, expr.type) for expr in subexpressions(*ir.statements(kernel.body)) if isinstance(expr, ir.Op)}
    if all(context.has(*each) for each in ops if is_soft(*each)):
        return kernel
    return expand(kernel, lambda op, type: not context.has(op, type))


def expand(kernel: ir.Kernel, wanted: Callable[[str, str], bool]) -> ir.Kernel:
    """The kernel with each of `OPERATORS` on floats written out, where `wanted(op, type)` is true."""
    return _Inliner(kernel, wanted).run(kernel)


def _call(builder: Builder, op: str, args: Sequence[ir.Expr], **options: bool) -> ir.Expr:
    from .functions import Functions  # A kernel with no maths does not wait for these.
    from .writer import Value, Writer

    return getattr(Functions(Writer(builder), args[0].type, **options), op)(*map(Value, args)).expr


class _Inliner(Rewriter):
    def __init__(self, kernel: ir.Kernel, wanted: Callable[[str, str], bool]) -> None:
        super().__init__(Names(kernel, one_count=True).numbered)
        self._wanted = wanted

    def value(self, expr: ir.Expr) -> ir.Expr:
        expr = map_operands(expr, self.value)
        if not (isinstance(expr, ir.Op) and is_soft(expr.op, expr.type) and self._wanted(expr.op, expr.type)):
            return expr
        type = str(DTYPES[expr.type].compute)
        args = [self.let(cast(arg, type), "argument") for arg in expr.args]
        return self.let(cast(_call(self, expr.op, args), expr.type), "value")

"""For a plugin's generator: what version 2 of the IR has added, in the nodes of version 1."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from .. import ir
from ..ir.build import Names, Rewriter, op
from ..ir.nodes import Collective
from ..ir.tiles import Scratch
from ..ir.walk import array_of, each_body, map_operands, subexpressions


def lower(kernel: ir.Kernel) -> ir.Kernel:
    stmts = list(ir.statements(kernel.body))
    if any(map(_is_mulhi, subexpressions(*stmts))):
        kernel = _Products(Names(kernel).numbered).run(kernel)
    if Collective in map(type, stmts):
        from .exchanges import in_shared_memory

        kernel = in_shared_memory(kernel)
    plain: dict[Any, ir.Array] = {each: ir.Array(**vars(each)) for each in kernel.arrays if isinstance(each, Scratch)}
    if plain:

        def change(body: Sequence[Any]) -> Iterator[ir.Stmt]:
            return (replace(stmt, array=plain[stmt.array]) if array_of(stmt) in plain else stmt for stmt in body)

        arrays = tuple(plain.get(array, array) for array in kernel.arrays)
        kernel = replace(kernel, arrays=arrays, body=each_body(kernel.body, change))
    return kernel


def _is_mulhi(expr: ir.Expr) -> bool:
    return isinstance(expr, ir.Op) and expr.op == "mulhi"


class _Products(Rewriter):
    """From the products of 16-bit halves, as a device need not have 64-bit integers."""

    def value(self, expr: ir.Expr) -> ir.Expr:
        expr = map_operands(expr, self.value)
        if not _is_mulhi(expr):
            return expr
        (a_high, a_low), (b_high, b_low) = map(self._halves, ir.operands(expr))
        carry = op("shr", op("mul", a_low, b_low), 16)
        middle_high, middle_low = self._halves(op("add", op("mul", a_high, b_low), carry))
        other = op("shr", op("add", op("mul", a_low, b_high), middle_low), 16)
        return op("add", op("add", op("mul", a_high, b_high), middle_high), other)

    def _halves(self, word: ir.Expr) -> tuple[ir.Expr, ir.Expr]:
        word = self.reusable(word, "word")
        return op("shr", word, 16), op("and", word, 0xFFFF)

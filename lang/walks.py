"""A walk over the IR that the front end and the generators share, and that is no part of the public `ir`."""

from collections.abc import Iterator

from . import ir


def leaves(node: ir.Expr | ir.Stmt) -> Iterator[ir.Expr]:
    """Every expression in an expression, or directly in a statement."""
    todo = list(ir.operands(node))
    while todo:
        yield (expr := todo.pop())
        todo += ir.operands(expr)

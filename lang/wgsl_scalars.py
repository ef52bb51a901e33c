"""Which scalar parameters to pass off as varying from block to block.

lavapipe may follow each path from a condition back through arithmetic on uniforms and constants. The paths can double
at each step, so that one `pow` takes it minutes. It stops at the first value of any other kind.
"""

from collections.abc import Sequence

from . import ir
from .passes import softmath

_DEEP = 10

_Chain = tuple[int, frozenset[str]]  # The most operations on a path, and the parameters that the paths start from.


def deeply_used(kernel: ir.Kernel) -> set[str]:
    """Those from which alone, with constants, a long chain of operations is worked out."""
    chains: dict[str, _Chain | None] = {param.name: (0, frozenset([param.name])) for param in kernel.params}
    found: set[str] = set()

    def chain(value: ir.Expr, cost: int) -> _Chain | None:
        if isinstance(value, ir.Var | ir.Id):
            return chains.get(value.name, (0, frozenset())) if isinstance(value, ir.Var) else None
        parts = [chain(operand, cost) for operand in ir.operands(value)]
        known = [part for part in parts if part]
        if len(known) < len(parts):
            return None
        is_long = value.type in ir.FLOATS and getattr(value, "op", "") in softmath.OPERATORS
        depth = max((part[0] + (_DEEP if is_long else cost) for part in known), default=0)
        names = frozenset[str]().union(*(part[1] for part in known))
        found.update(names if depth >= _DEEP else ())
        return depth, names

    def walk(body: Sequence[ir.Stmt], cost: int) -> None:
        for stmt in body:
            parts = [chain(operand, cost if isinstance(stmt, ir.Assign) else 1) for operand in ir.operands(stmt)]
            chains.update({var.name: parts[0] if isinstance(stmt, ir.Assign) else None for var in ir.assigned(stmt)})
            if isinstance(stmt, ir.If):
                walk(stmt.then + stmt.otherwise, cost)
            elif isinstance(stmt, ir.For | ir.Loop):
                walk(stmt.body, _DEEP // 2)  # The driver may unroll it.

    walk(kernel.body, 1)
    return found

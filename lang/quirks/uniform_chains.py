"""The quirk "uniform_chains": scalar parameters to pass off as varying from block to block.

lavapipe may follow each path from a condition back through arithmetic on uniforms and constants. The paths can double
at each step, so that one `pow` takes it minutes. It stops at the first value of any other kind.
"""

from collections.abc import Sequence
from dataclasses import replace

from .. import ir
from ..ir.build import Rewriter, op
from ..ir.declare import REPEATS
from ..ir.walk import Body, bodies, effects, map_operands
from ..passes import softmath
from ..passes.context import Context
from ..passes.nodes import Item, each_version

_DEEP = 10

_Chain = tuple[int, frozenset[str]]  # The most operations on a path, and the parameters that the paths start from.


def hide(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    if "uniform_chains" not in context.quirks or not context.has("opaque", "uint32"):
        return kernel
    deep = _deeply_used(kernel)
    params = [param for param in kernel.params if isinstance(param, ir.Var) and param.name in deep]
    if not params:
        return kernel
    hider = _Hider(context, params)
    return replace(each_version(kernel, hider.hidden), variables=(*kernel.variables, *hider.variables))


class _Hider(Rewriter):
    def __init__(self, context: Context, params: Sequence[ir.Var]) -> None:
        super().__init__(context.fresh)
        self._copies = {param: self.variable(param.type, "opaque") for param in params}

    def hidden(self, body: Body) -> Body:
        return (*(ir.Assign(copy, _opaque(param)) for param, copy in self._copies.items()), *self.rewrite(body))

    def value(self, expr: ir.Expr) -> ir.Expr:
        return self._copies.get(expr, expr) if isinstance(expr, ir.Var) else map_operands(expr, self.value)


def _opaque(param: ir.Var) -> ir.Expr:
    return ir.Cast("bool", op("opaque", ir.Cast("uint32", param))) if param.type == "bool" else op("opaque", param)


def _deeply_used(kernel: ir.Kernel) -> set[str]:
    """The parameters from which alone, with constants, a long chain of operations is worked out."""
    chains: dict[str, _Chain | None] = {param.name: (0, frozenset([param.name])) for param in kernel.params}
    found: set[str] = set()

    def chain(value: ir.Expr, cost: int) -> _Chain | None:
        if isinstance(value, ir.Var | ir.Id | Item):
            return chains.get(value.name, (0, frozenset())) if isinstance(value, ir.Var) else None
        parts = [chain(operand, cost) for operand in ir.operands(value)]
        known = [part for part in parts if part]
        if len(known) < len(parts):
            return None
        is_long = isinstance(value, ir.Op) and softmath.is_soft(value.op, value.type)
        depth = max((part[0] + (_DEEP if is_long else cost) for part in known), default=0)
        names = frozenset[str]().union(*(part[1] for part in known))
        found.update(names if depth >= _DEEP else ())
        return depth, names

    def walk(body: Sequence[ir.Stmt], cost: int) -> None:
        for stmt in body:
            parts = [chain(operand, cost if isinstance(stmt, ir.Assign) else 1) for operand in ir.operands(stmt)]
            chains.update({var.name: parts[0] if isinstance(stmt, ir.Assign) else None for var in ir.assigned(stmt)})
            for inner in bodies(stmt):
                walk(inner, _DEEP // 2 if REPEATS in effects(stmt) else cost)  # The driver may unroll a loop.

    walk(kernel.body, 1)
    return found

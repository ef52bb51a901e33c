"""C's own kind of loop, and where C can declare a variable."""

from collections.abc import Sequence

from .. import ir
from ..ir.declare import REPEATS, Expression, Statement, node
from ..ir.walk import Body, bodies, variables_in
from ..passes.nodes import Versions


@node
class Count(Statement, operands="start stop ?step", targets="var", bodies="body", effects=(REPEATS,)):
    """C's `for`, which declares `var` and goes on while it has that relation to `stop`.

    Adding `step` never overflows; None stands for a 1 that may wrap.
    """

    var: ir.Var
    start: Expression
    relation: str
    stop: Expression
    step: Expression | None
    body: Body


def constants(body: Sequence[ir.Stmt]) -> set[str]:
    """Variables that are assigned in one place, and read only after it in the same body. They can be declared there."""
    met = _single_assignments(body)
    return {name for name, single in met.items() if single}


def _single_assignments(body: Sequence[ir.Stmt]) -> dict[str, bool]:
    met: dict[str, bool] = {}  # Whether each is such a one, so far.
    in_scope: set[str] = set()

    def walk(body: Sequence[ir.Stmt]) -> None:
        names = []
        for stmt in body:
            met.update((var.name, False) for var in variables_in(*ir.operands(stmt)) if var.name not in in_scope)
            for var in ir.assigned(stmt):
                met[var.name] = var.name not in met
                names.append(var.name)
                in_scope.add(var.name)
            for inner in bodies(stmt):
                if isinstance(stmt, Versions):  # Only one runs, so each may assign once.
                    met.update({name: one and met.get(name, True) for name, one in _single_assignments(inner).items()})
                else:
                    walk(inner)
        in_scope.difference_update(names)

    walk(body)
    return met

"""Passes over a finished body that make it smaller and leave its meaning alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from .. import ir
from ..ir import evaluate
from ..ir.declare import READS
from ..ir.walk import Body, array_of, bodies, each_body, effects, map_targets, site_of, variables_in

_ONLY_READS = frozenset([READS])


def _reads(stmt: ir.Stmt) -> list[str]:
    return [var.name for var in variables_in(*ir.operands(stmt))]


def scalarise(body: Body, arrays: Sequence[ir.Array], variable_for: Callable[[ir.Array], ir.Var]) -> Body:
    """Turn each local array that only constants index into variables, which every target keeps in registers."""
    names = {array.name for array in arrays if array.space == "local" and array.dtype in ir.VALUES}
    for stmt in ir.statements(body) if names else ():
        fixed = isinstance(stmt, ir.Load | ir.Store) and all(isinstance(index, ir.Const) for index in stmt.indices)
        if not fixed and (array := array_of(stmt)):
            names.discard(array.name)
    variables: dict[tuple[object, ...], ir.Var] = {}

    def item(stmt: ir.Load | ir.Store, k: int) -> ir.Var:
        *rows, column = (index.value for index in stmt.indices if isinstance(index, ir.Const))
        key = (stmt.array.name, *rows, column + k)
        if key not in variables:
            variables[key] = variable_for(stmt.array)
        return variables[key]

    def change(stmts: Sequence[ir.Stmt]) -> Iterator[ir.Stmt]:
        for stmt in stmts:
            at = stmt.location
            if isinstance(stmt, ir.Load) and stmt.array.name in names:
                yield from (ir.Assign(target, item(stmt, k), location=at) for k, target in enumerate(stmt.targets))
            elif isinstance(stmt, ir.Store) and stmt.array.name in names:
                yield from (ir.Assign(item(stmt, k), value, location=at) for k, value in enumerate(stmt.values))
            else:
                yield stmt

    if not names:
        return body
    body = each_body(body, change)
    return (*(ir.Assign(variable, evaluate.constant(0, variable.type)) for variable in variables.values()), *body)


def _is_pure(stmt: ir.Stmt) -> bool:
    return effects(stmt) <= _ONLY_READS and site_of(stmt) is None and not bodies(stmt)


def prune(body: Body) -> Body:
    """Drop what nothing needs, and let a load go straight to the variable that it was copied to."""
    sources: defaultdict[str, list[str]] = defaultdict(list)
    uses: Counter[str] = Counter()
    todo: list[str] = []
    for stmt in ir.statements(body):
        names = _reads(stmt)
        uses.update(names)
        uses.update(target.name for target in ir.assigned(stmt))
        for needed in [sources[target.name] for target in ir.assigned(stmt)] if _is_pure(stmt) else [todo]:
            needed += names
    live: set[str] = set()
    while todo:
        if (name := todo.pop()) not in live:
            live.add(name)
            todo += sources[name]

    def change(stmts: Sequence[ir.Stmt]) -> list[ir.Stmt]:
        kept: list[ir.Stmt] = []
        for stmt in stmts:
            dead = not any(target.name in live for target in ir.assigned(stmt))
            if isinstance(stmt, ir.Atomic) and dead:
                stmt = replace(stmt, target=None)
            if (dead and _is_pure(stmt)) or (isinstance(stmt, ir.If) and not stmt.then and not stmt.otherwise):
                continue
            # A variable that appears just twice is set by one statement and read by one.
            is_copy = isinstance(stmt, ir.Assign) and isinstance(stmt.value, ir.Var) and uses[stmt.value.name] == 2
            if is_copy and kept and (fused := _retargeted(kept[-1], stmt)):
                kept[-1] = fused
            else:
                kept.append(stmt)
        return kept

    return each_body(body, change)


def _retargeted(stmt: ir.Stmt, copy: ir.Stmt) -> ir.Stmt | None:
    assert isinstance(copy, ir.Assign)
    targets = ir.assigned(stmt)
    if copy.value not in targets or copy.target in targets or bodies(stmt):
        return None
    # A generator may clear a load's target before it reads the index.
    if not isinstance(stmt, ir.Assign) and copy.target.name in _reads(stmt):
        return None
    return map_targets(stmt, lambda target: copy.target if target == copy.value else target)

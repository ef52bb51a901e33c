"""Passes over a finished body that make it smaller and leave its meaning alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from .. import ir
from ..walks import leaves
from . import fold
from .builder import Builder

Body = tuple[ir.Stmt, ...]
Access = ir.Load | ir.Store | ir.Atomic


def each_body(body: Sequence[ir.Stmt], change: Callable[[Sequence[ir.Stmt]], Iterable[ir.Stmt]]) -> Body:
    """`body` with `change` applied to every list of statements in it, the innermost first."""
    inner: list[ir.Stmt] = []
    for stmt in body:
        if isinstance(stmt, ir.If):
            stmt = ir.If(stmt.condition, each_body(stmt.then, change), each_body(stmt.otherwise, change))
        elif isinstance(stmt, ir.For | ir.Loop):
            stmt = replace(stmt, body=each_body(stmt.body, change))
        inner.append(stmt)
    return tuple(change(inner))


def reads(stmt: ir.Stmt) -> list[str]:
    return [expr.name for expr in leaves(stmt) if isinstance(expr, ir.Var)]


def scalarise(b: Builder, body: Body) -> Body:
    """Turn each local array that only constants index into variables, which every target keeps in registers."""
    names = {array.name for array in b.arrays if array.space == "local" and array.dtype in ir.VALUES}
    for stmt in ir.statements(body) if names else ():
        if isinstance(stmt, Access) and not all(isinstance(index, ir.Const) for index in stmt.indices):
            names.discard(stmt.array.name)
    variables: dict[tuple[object, ...], ir.Var] = {}

    def item(stmt: Access, k: int) -> ir.Var:
        *rows, column = (index.value for index in stmt.indices if isinstance(index, ir.Const))
        key = (stmt.array.name, *rows, column + k)
        if key not in variables:
            variables[key] = b.variable(stmt.array.dtype, b.labels.get(stmt.array.name, "item"))
        return variables[key]

    def change(stmts: Sequence[ir.Stmt]) -> Iterator[ir.Stmt]:
        for stmt in stmts:
            if isinstance(stmt, ir.Load) and stmt.array.name in names:
                yield from (ir.Assign(target, item(stmt, k)) for k, target in enumerate(stmt.targets))
            elif isinstance(stmt, ir.Store) and stmt.array.name in names:
                yield from (ir.Assign(item(stmt, k), value) for k, value in enumerate(stmt.values))
            else:
                yield stmt

    if not names:
        return body
    body = each_body(body, change)
    return (*(ir.Assign(variable, fold.constant(0, variable.type)) for variable in variables.values()), *body)


def _is_pure(stmt: ir.Stmt) -> bool:
    return isinstance(stmt, ir.Assign) or (isinstance(stmt, ir.Load) and stmt.site is None)


def prune(body: Body) -> Body:
    """Drop what nothing needs, and let a load go straight to the variable that it was copied to."""
    sources: defaultdict[str, list[str]] = defaultdict(list)
    uses: Counter[str] = Counter()
    todo: list[str] = []
    for stmt in ir.statements(body):
        names = reads(stmt)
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
    if copy.value not in targets or copy.target in targets or isinstance(stmt, ir.For):
        return None
    if isinstance(stmt, ir.Assign):
        return ir.Assign(copy.target, stmt.value)
    if copy.target.name in reads(stmt):  # A generator may clear a load's target before it reads the index.
        return None
    if isinstance(stmt, ir.Load):
        return replace(stmt, targets=tuple(copy.target if each == copy.value else each for each in targets))
    return replace(stmt, target=copy.target)

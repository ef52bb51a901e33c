"""WGSL refuses a loop that has no way out. It goes by the text, so a `break` that is never taken will do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .. import ir
from ..ir.declare import JUMPS, REPEATS
from ..ir.walk import Body, bodies, each_body, effects
from ..passes.context import Context

_NEVER = ir.If(ir.Const("bool", False), (ir.Break(),))


def add_exits(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    if not any(map(_is_endless, ir.statements(kernel.body))):
        return kernel
    return replace(kernel, body=each_body(kernel.body, _with_exits))


def _with_exits(body: Sequence[ir.Stmt]) -> Iterator[ir.Stmt]:
    return (ir.Loop((_NEVER, *bodies(stmt)[0]), None) if _is_endless(stmt) else stmt for stmt in body)


def _is_endless(stmt: ir.Stmt) -> bool:
    return isinstance(stmt, ir.Loop) and _ends(stmt.body) <= {ir.Continue, None}


def _ends(body: Body) -> set[type | None]:
    """The kinds of jump that may leave a body, and None if its end may be reached."""
    found: set[type | None] = {None}
    for stmt in body:
        own = {end for inner in bodies(stmt) for end in _ends(inner)}
        if REPEATS in effects(stmt):
            own = own & {ir.Return} | {None}
        found = found - {None} | (own or {type(stmt) if JUMPS in effects(stmt) else None})
        if None not in found:
            break
    return found

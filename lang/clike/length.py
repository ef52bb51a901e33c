"""Warns of a kernel that its driver, whose time grows faster than the code's length, will take long to compile."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .. import ir
from ..ir.declare import Location
from ..ir.walk import array_of, byte_count, subexpressions
from ..passes import softmath
from ..passes.context import warn
from ..passes.nodes import Access, Item
from .failures import Returning
from .nodes import Count

_SHORT = 100  # Statements. The expressions of no more than these are not worth counting.
# What a maths function counts for, in operations: one that reduces its argument, and any other.
_HEAVY: dict[str, int] = dict.fromkeys(("sin", "cos", "tan", "pow"), 250)
_SOFT = 30


class Patience(NamedTuple):
    """How much of each a driver compiles in about ten seconds, as benchmarks/compile.py measures it."""

    driver: str
    accesses: int
    buffer_accesses: int
    loops: int
    operations: int
    local_bytes: int | None = None
    returns_in_loops: float = math.inf


LAVAPIPE = Patience(
    "lavapipe", accesses=550, buffer_accesses=550, loops=32, operations=36_000, local_bytes=1536, returns_in_loops=70
)
NVRTC = Patience("NVRTC", accesses=8000, buffer_accesses=900, loops=200, operations=40_000)


def check(kernel: ir.Kernel, patience: Patience) -> None:
    """`kernel` is lowered. The warning names the line that gives most of what there is too much of."""
    stmts = list(ir.statements(kernel.body))
    local = [array for array in kernel.arrays if array.space == "local"]
    if patience.local_bytes and (nbytes := sum(map(byte_count, local))) > patience.local_bytes:
        largest = max(local, key=byte_count)
        place = next((stmt.location for stmt in stmts if array_of(stmt) == largest), None)
        _warn(kernel, patience, place, f"{nbytes:,} bytes of local arrays", "Give each thread a row of a buffer")
        return
    exprs = subexpressions(*stmts) if len(stmts) > _SHORT else []
    for count, most, what in (
        (_accesses, patience.accesses, "accesses to memory, with those of reductions"),
        (_buffer_accesses, patience.buffer_accesses, "accesses to buffers"),
        (_loops, patience.loops, "loops"),
        (_returns_in_loops, patience.returns_in_loops, "returns from within loops"),
        (_operations, patience.operations, "operations, with those of maths functions"),
    ):
        if (total := count(stmts, exprs)) > most:
            lines = Counter[Location | None]()
            for stmt in stmts:
                lines[stmt.location] += count([stmt], subexpressions(stmt))
            cause = f"{total:,} {what}, once it is written out"
            remedy = "Unroll less, with `range` for `al.unroll`, or give any tiles more threads"
            _warn(kernel, patience, lines.most_common(1)[0][0], cause, remedy)
            return


def _accesses(stmts: Sequence[ir.Stmt], exprs: Sequence[ir.Expr]) -> int:
    return list(map(type, stmts)).count(Access) + list(map(type, exprs)).count(Item) // 3


def _buffer_accesses(stmts: Sequence[ir.Stmt], exprs: Sequence[ir.Expr]) -> int:
    return len([stmt for stmt in stmts if type(stmt) is Access and stmt.array.space == "global"])


def _loops(stmts: Sequence[ir.Stmt], exprs: Sequence[ir.Expr]) -> int:
    return len([stmt for stmt in stmts if type(stmt) in (Count, ir.Loop)])


def _returns_in_loops(stmts: Sequence[ir.Stmt], exprs: Sequence[ir.Expr]) -> int:
    count, inner = 0, set[int]()
    for loop in (stmt for stmt in stmts if type(stmt) in (Count, ir.Loop) and id(stmt) not in inner):
        body = list(ir.statements([loop]))
        inner.update(map(id, body))
        count += sum(type(stmt) in (ir.Return, Returning) for stmt in body)
    return count


def _operations(stmts: Sequence[ir.Stmt], exprs: Sequence[ir.Expr]) -> int:
    ops = [each for each in exprs if type(each) is ir.Op]
    soft = [each for each in ops if each.op in softmath.OPERATORS and each.type in ir.FLOATS]
    return len(ops) + sum(_HEAVY.get(each.op, _SOFT) for each in soft)


def _warn(kernel: ir.Kernel, patience: Patience, place: Location | None, cause: str, remedy: str) -> None:
    problem = f"{patience.driver} may take minutes to compile it, as it has {cause}. {remedy}, or use another device."
    warn(kernel.info.name, place, problem)

"""Warns of a kernel that its driver, whose time grows faster than the code's length, will take long to compile."""

from collections import Counter
from typing import NamedTuple

from .. import ir
from ..ir.declare import REPEATS, Location
from ..ir.walk import array_of, byte_count, effects, subexpressions
from ..passes import softmath
from ..passes.context import warn
from ..passes.nodes import Access, Item

_SOFT_OPERATIONS = 60  # In a function such as `sin`.


class Patience(NamedTuple):
    """How much of each a driver compiles in about ten seconds, as benchmarks/compile.py measures it."""

    driver: str
    accesses: int
    loops: int
    operations: int
    local_bytes: int | None = None


LAVAPIPE = Patience("lavapipe", accesses=550, loops=32, operations=7000, local_bytes=1536)
NVRTC = Patience("NVRTC", accesses=1500, loops=400, operations=40_000)


def check(kernel: ir.Kernel, patience: Patience) -> None:
    """`kernel` is lowered. The warning names the line that gives most of what there is too much of."""
    stmts = list(ir.statements(kernel.body))
    local = [array for array in kernel.arrays if array.space == "local"]
    if patience.local_bytes and (nbytes := sum(map(byte_count, local))) > patience.local_bytes:
        largest = max(local, key=byte_count)
        place = next((stmt.location for stmt in stmts if array_of(stmt) == largest), None)
        _warn(kernel, patience, place, f"{nbytes:,} bytes of local arrays", "Give each thread a row of a buffer")
        return
    accesses, loops, operations = (Counter[Location | None]() for _ in range(3))
    for stmt in stmts if len(stmts) > patience.loops else ():
        exprs, at = subexpressions(stmt), stmt.location
        accesses[at] += isinstance(stmt, Access) + sum(type(each) is Item for each in exprs) // 3
        loops[at] += REPEATS in effects(stmt)
        ops = (each.op for each in exprs if type(each) is ir.Op)
        operations[at] += sum(_SOFT_OPERATIONS if op in softmath.OPERATORS else 1 for op in ops)
    for counts, most, what in (
        (accesses, patience.accesses, "accesses to memory, with those of reductions"),
        (loops, patience.loops, "loops"),
        (operations, patience.operations, "operations, with those of maths functions"),
    ):
        if counts.total() > most:
            cause = f"{counts.total():,} {what}, once it is written out"
            _warn(kernel, patience, counts.most_common(1)[0][0], cause, "Unroll less, with `range` for `al.unroll`")
            return


def _warn(kernel: ir.Kernel, patience: Patience, place: Location | None, cause: str, remedy: str) -> None:
    problem = f"{patience.driver} may take minutes to compile it, as it has {cause}. {remedy}, or use another device."
    warn(kernel.info.name, place, problem)

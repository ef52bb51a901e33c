"""What a kernel's values go on to decide: which accesses are part of a lock or a flag, and what steers a loop."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from .. import ir
from ..analysis.spins import spins
from ..ir.walk import array_of, subexpressions, variables_in


def _names(exprs: Iterable[ir.Expr]) -> list[str]:
    return [var.name for var in variables_in(*exprs)]


def _behind(names: Iterable[str], stmts: Sequence[ir.Stmt]) -> set[str]:
    """These, and the variables and shared arrays that their values come from."""
    sources = defaultdict[str, list[str]](list)
    for stmt in stmts:
        if (array := array_of(stmt)) is None:
            for target in ir.assigned(stmt):
                sources[target.name] += _names(ir.operands(stmt))
        elif array.space == "shared" and isinstance(stmt, ir.Store):
            sources[array.name] += _names(stmt.values)
        elif array.space == "shared" and isinstance(stmt, ir.Load):
            for target in stmt.targets:
                sources[target.name].append(array.name)
    found, todo = set(), list(names)
    while todo:
        if (name := todo.pop()) not in found:
            found.add(name)
            todo += sources[name]
    return found


def state_of(loop: ir.Loop) -> list[str]:
    """The variables that it sets, and on which its next turn depends. A count of its tries is not one."""
    stmts = list(ir.statements(loop.body))
    used = _names(each for stmt in stmts if not isinstance(stmt, ir.Assign) for each in ir.operands(stmt))
    return sorted(_behind(used, stmts) & {target.name for stmt in stmts for target in ir.assigned(stmt)})


class Signals:
    """Of one kernel. Its sets have the `id`s of statements.

    An atomic orders other accesses only where a thread waits on its result, or tests that for one value. Else a
    histogram's atomics would hide each race around them, for one order of the threads and not for another.
    """

    def __init__(self, body: Sequence[ir.Stmt]) -> None:
        stmts, found = list(ir.statements(body)), spins(body)
        atomics = [stmt for stmt in stmts if isinstance(stmt, ir.Atomic)]
        with_atomics = {stmt.array.name for stmt in atomics}
        polls = [poll for _, each in found.values() for poll in each]
        polls = [poll for poll in polls if poll.array.name in with_atomics or not _is_taken(poll, stmts)]
        tested = _behind(_names(filter(_tests_for_one_value, subexpressions(*stmts))), stmts) if atomics else ()
        acquiring = [*polls, *(stmt for stmt in atomics if stmt.target and stmt.target.name in tested)]
        polled = {poll.array.name for poll in polls}
        stores = [stmt for stmt in stmts if isinstance(stmt, ir.Store) and stmt.array.name in polled]
        self.spinning = set(found)
        self.acquiring = set(map(id, acquiring))
        self.released = {stmt.array.name for stmt in acquiring}  # The arrays whose changes they may learn of.
        self.as_atomic = set(map(id, [*polls, *stores, *_peeks(stmts)]))  # Among loads and stores.


def _tests_for_one_value(expr: ir.Expr) -> bool:
    return expr.op in ("eq", "ne") if isinstance(expr, ir.Op) else isinstance(expr, ir.Cast) and expr.type == "bool"


def _is_taken(poll: ir.Load | ir.Atomic, stmts: Sequence[ir.Stmt]) -> bool:
    """Whether plain stores take what it waits for, and give it back. That lock lets two threads in."""
    return sum(isinstance(s, ir.Store) and (s.array, s.indices) == (poll.array, poll.indices) for s in stmts) > 1


def _peeks(stmts: Sequence[ir.Stmt]) -> list[ir.Stmt]:
    """The loads that look at an item before an atomic that will do no harm if they were out of date."""
    found, ahead = list[ir.Stmt](), set()
    for stmt in reversed(stmts):
        if isinstance(stmt, ir.Barrier):
            ahead.clear()
        elif isinstance(stmt, ir.Atomic) and stmt.op in ("cas", "min", "max", "and", "or"):
            ahead.add((stmt.array.name, stmt.indices))
        elif ahead and isinstance(stmt, ir.Load) and (stmt.array.name, stmt.indices) in ahead:
            found.append(stmt)
    return found

"""Finds the loops that spin: those that end only when another thread changes what they read.

A loop that may be one counts as one. That costs it speed alone, as `passes.waits` keeps the meaning of any loop.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from .. import ir
from ..ir.declare import JUMPS, REPEATS, WAITS
from ..ir.walk import bodies, effects, has_effect, variables_in

Poll = ir.Load | ir.Atomic
_Sources = frozenset[str | int]  # Variables, as they are when a turn starts, and polls by their `id`.
_NONE = _Sources()
_MOST_SOURCES = 64  # Keeps the work linear. A value with more is no lock's.


def spins(body: Sequence[ir.Stmt]) -> dict[int, tuple[ir.Loop, list[Poll]]]:
    """Each such loop by its `id`, with the reads on which its end depends."""
    loops = [stmt for stmt in ir.statements(body) if isinstance(stmt, ir.Loop) and not has_effect(stmt.body, WAITS)]
    written = Counter(s.array.name for s in ir.statements(body if loops else ()) if isinstance(s, ir.Store | ir.Atomic))
    return {id(loop): (loop, polls) for loop in loops if (polls := _polls(loop, written))}


def _polls(loop: ir.Loop, written: Counter[str]) -> list[Poll]:
    inside = list(ir.statements(loop.body))
    reads = {id(s): s for s in inside if isinstance(s, ir.Load | ir.Atomic) and s.array.name in written}
    if not reads:
        return []
    turn = _Turn(loop)
    causes, todo = set[str | int](), list(turn.exits)
    while todo:
        if (source := todo.pop()) not in causes:
            causes.add(source)
            todo += turn.causes.get(source, ())
    polls = [read for key, read in reads.items() if key in causes]
    writes = [stmt for stmt in inside if isinstance(stmt, ir.Store | ir.Atomic)]
    tried = {poll.array.name for poll in polls if isinstance(poll, ir.Atomic)}
    # A loop with a counter may go round several locks. Unlike the slots of a hash table, those are given back.
    given_back = not tried.isdisjoint(written - Counter(stmt.array.name for stmt in writes))
    if len(causes) > _MOST_SOURCES or (not given_back and any(map(turn.advances, causes))):
        return []

    def is_steady(poll: Poll) -> bool:
        """Whether the loop leaves what this reads as it was, for as long as it goes on."""
        others = [each for each in writes if each is not poll and each.array.name == poll.array.name]
        if isinstance(poll, ir.Load):
            return poll.array.name in tried or not others
        if poll.op == "cas":  # One that expects what it has just read is a retry, unless it waits for a certain value.
            expects_a_read = not reads.keys().isdisjoint(turn.expected[id(poll)])
            guard = turn.guards[id(poll)]
            return not expects_a_read or bool(guard and guard <= reads.keys())
        undone = any(isinstance(each, ir.Atomic) and each.indices == poll.indices for each in others)  # A semaphore.
        return poll.op not in ("add", "xor") or undone or poll.values[0] == ir.Const(poll.array.dtype, 0)

    return [poll for poll in polls if poll.array.space != "local"] if all(map(is_steady, polls)) else []


class _Turn:
    """What each value of one turn is worked out from (`values`), and that with the branches it is under (`causes`)."""

    def __init__(self, loop: ir.Loop) -> None:
        self.values: dict[str | int, _Sources] = {}
        self.causes: dict[str | int, _Sources] = {}
        self.expected: dict[int, _Sources] = {}  # Of an atomic's first operand.
        self.guards: dict[int, _Sources] = {}  # Of the conditions over an atomic, less the index of any read.
        self.exits: set[str | int] = set()
        self._body(loop.body, _NONE, _NONE, in_own_loop=False)

    def advances(self, start: str | int) -> bool:
        """Whether a variable's next value comes from its last, as that of a counter does."""
        seen, todo = set(), list(self.values.get(start, ()))
        while todo:
            if (source := todo.pop()) == start:
                return True
            if source not in seen:
                seen.add(source)
                todo += self.values.get(source, ())
        return False

    def _body(self, body: Sequence[ir.Stmt], under: _Sources, guard: _Sources, in_own_loop: bool) -> None:
        for stmt in body:
            operands = ir.operands(stmt)
            values, causes = _sources(self.values, operands), _sources(self.causes, operands) | under
            if isinstance(stmt, ir.Load | ir.Atomic):
                self.values[id(stmt)], self.causes[id(stmt)] = values, causes
                if isinstance(stmt, ir.Atomic):
                    self.expected[id(stmt)], self.guards[id(stmt)] = _sources(self.values, stmt.values[:1]), guard
                values = causes = _Sources([id(stmt)])
            for target in ir.assigned(stmt):
                for known, new in ((self.values, values), (self.causes, causes)):
                    if len(old := known.get(target.name, _NONE)) <= _MOST_SOURCES:
                        known[target.name] = old | new
            if JUMPS in effects(stmt) and (isinstance(stmt, ir.Return) or not in_own_loop):
                self.exits |= under
            for inner in bodies(stmt):
                self._body(inner, causes, guard | values, in_own_loop or REPEATS in effects(stmt))


def _sources(known: dict[str | int, _Sources], exprs: Sequence[ir.Expr]) -> _Sources:
    def of_each() -> Iterator[_Sources]:
        return (known.get(var.name, _Sources([var.name])) for var in variables_in(*exprs))

    return _NONE.union(*of_each())

"""What a kernel's values go on to decide: which accesses are part of a lock or a flag, and what steers a loop."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from .. import ir
from ..analysis.spins import spins
from ..ir.declare import WAITS
from ..ir.walk import array_of, bodies, has_effect, variables_in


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


def may_wait(loop: ir.Loop) -> bool:
    """Whether it looks at what others can change, and works on no value of its own from turn to turn."""
    stmts, state = list(ir.statements(loop.body)), state_of(loop)
    steps = (stmt for stmt in stmts if isinstance(stmt, ir.Assign) and stmt.target.name in state)
    looks = any(isinstance(stmt, ir.Load | ir.Atomic) and stmt.array.space != "local" for stmt in stmts)
    return looks and not any(step.target.name in _behind(_names([step.value]), stmts) for step in steps)


class Signals:
    """Of one kernel. It knows statements by their `id`s.

    An atomic orders all that follows a wait for its result, and what a test of that for one value steers. If any did
    more, a histogram's would hide each race around it, for one order of the threads and not for another.
    """

    def __init__(self, body: Sequence[ir.Stmt]) -> None:
        stmts, found = list(ir.statements(body)), spins(body)
        atomics = [stmt for stmt in stmts if isinstance(stmt, ir.Atomic)]
        with_atomics = {stmt.array.name for stmt in atomics}
        polls = [poll for _, each in found.values() for poll in each]
        polls = [poll for poll in polls if poll.array.name in with_atomics or not _is_taken(poll, stmts)]
        self.spinning, self.polls = set(found), set(map(id, polls))
        numbers = {id(stmt): k for k, stmt in enumerate(atomics, 1) if stmt.target and id(stmt) not in self.polls}
        self.steered = _Steering(body, numbers).steered if numbers else {}
        used = _NONE.union(*self.steered.values())
        self.tests = {key: number for key, number in numbers.items() if number in used}
        # A test that decides whether to wait is the wait's first turn, as for the last thread to reach a meeting.
        firsts = _NONE.union(*(self.steered.get(key, _NONE) for key in self.polls))
        polls += [stmt for stmt in atomics if numbers.get(id(stmt)) in firsts]
        self.polls, self.polled = set(map(id, polls)), {poll.array.name for poll in polls}
        self.released = self.polled | {stmt.array.name for stmt in atomics if id(stmt) in self.tests}


_NONE = frozenset[int]()


class _Steering:
    """`steered` has, for each access, the numbers of the atomics whose tests decide whether a thread gets to it."""

    def __init__(self, body: Sequence[ir.Stmt], numbers: dict[int, int]) -> None:
        self._numbers, self.steered = numbers, dict[int, frozenset[int]]()
        self._results: dict[str, frozenset[int]] = {}  # By variable or array: those that its value comes from,
        self._tests: dict[str, frozenset[int]] = {}  # and those whose tests it comes from.
        self._exits: dict[int, frozenset[int]] = {}  # By loop: those whose tests may end it.
        before = None
        while before != (before := [each.copy() for each in (self._results, self._tests, self._exits)]):
            self._body(body, _NONE)

    def _body(self, body: Sequence[ir.Stmt], under: frozenset[int]) -> dict[type, frozenset[int]]:
        """Gives what steers its jumps of each kind."""
        jumps = defaultdict[type, frozenset[int]](frozenset)
        for stmt in body:
            results, tests = self._sources(ir.operands(stmt))
            self._note(stmt, results, tests, under)
            if isinstance(stmt, ir.Break | ir.Continue | ir.Return):
                jumps[type(stmt)] |= under
            for inner in bodies(stmt):
                found = self._body(inner, under | tests | self._exits.get(id(stmt), _NONE))
                if not isinstance(stmt, ir.If):
                    self._exits[id(stmt)] = exits = found[ir.Break] | found[ir.Return]
                    found = {ir.Return: found[ir.Return]}
                    if isinstance(stmt, ir.Loop) and has_effect(inner, WAITS):  # A whole block may be waiting.
                        under |= exits
                for kind, each in found.items():
                    jumps[kind] |= each
            under = under.union(*jumps.values())
        return jumps

    def _note(self, stmt: ir.Stmt, results: frozenset[int], tests: frozenset[int], under: frozenset[int]) -> None:
        names = [target.name for target in ir.assigned(stmt)]
        if under and array_of(stmt):
            self.steered[id(stmt)] = under
        if isinstance(stmt, ir.Store):
            names, (results, tests) = [stmt.array.name], self._sources(stmt.values)
        elif isinstance(stmt, ir.Load):
            results, tests = self._results.get(stmt.array.name, _NONE), self._tests.get(stmt.array.name, _NONE)
        elif isinstance(stmt, ir.Atomic):
            results, tests = frozenset(filter(None, [self._numbers.get(id(stmt))])), _NONE
        for name in names:
            self._results[name] = self._results.get(name, _NONE) | results
            self._tests[name] = self._tests.get(name, _NONE) | tests | under

    def _sources(self, exprs: Iterable[ir.Expr]) -> tuple[frozenset[int], frozenset[int]]:
        results, tests, todo = _NONE, _NONE, [(expr, False) for expr in exprs]
        for expr, is_tested in todo:
            if isinstance(expr, ir.Var):
                results |= (own := self._results.get(expr.name, _NONE))
                tests |= self._tests.get(expr.name, _NONE) | (own if is_tested else _NONE)
            todo += ((each, is_tested or _tests_for_one_value(expr)) for each in ir.operands(expr))
        return results, tests


def _tests_for_one_value(expr: ir.Expr) -> bool:
    return expr.op in ("eq", "ne") if isinstance(expr, ir.Op) else isinstance(expr, ir.Cast) and expr.type == "bool"


def _is_taken(poll: ir.Load | ir.Atomic, stmts: Sequence[ir.Stmt]) -> bool:
    """Whether plain stores take what it waits for, and give it back. That lock lets two threads in."""
    return sum(isinstance(s, ir.Store) and (s.array, s.indices) == (poll.array, poll.indices) for s in stmts) > 1

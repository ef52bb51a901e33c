"""Gives each thread a whole gang, whose lanes share out the turns of its loops. So lanes lie along the thread's row.

The turns must not depend on one another, but for totals that any order gives exactly: minima, maxima and integer sums.
All lanes run the code around those loops alike, and one of them makes its stores.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .. import ir
from ..analysis.steps import Touch
from ..ir import evaluate
from ..ir.build import Names, Rewriter, every, int32, op, select
from ..ir.nodes import Report
from ..ir.walk import bodies, each_body, map_bodies, substituted, variables_in
from ..passes.arithmetic import identity
from ..passes.nodes import Strided
from ..simd.arrays import apart
from ..simd.nodes import Address
from ..simd.walks import rises, spelt_out

_MOST_LOOPS = _MOST_ARRAYS = 8
_LANE = ir.Id("local", 0)
_PLAIN = (ir.Assign, ir.If, ir.For, ir.Load, ir.Store, ir.Fail, Report)  # A kernel that prints is not spread.


class Shared(NamedTuple):
    """A loop whose turns can be shared out, where the arrays pass `tests`."""

    loop: ir.For
    totals: dict[ir.Var, str]
    tests: list[ir.Expr]


def shareable(body: Sequence[ir.Stmt]) -> list[Shared]:
    """None at all, if a store would have to wait for the other lanes at each turn of some other loop."""
    stmts = list(ir.statements(body))
    loops = [stmt for stmt in stmts if isinstance(stmt, ir.For | ir.Loop)]
    if len(loops) > _MOST_LOOPS or any(isinstance(stmt, ir.Atomic) and stmt.target for stmt in stmts):
        return []
    found = list(_search(body, set()))
    covered = {id(stmt) for each in found for stmt in ir.statements([each.loop])}
    for inside in (list(ir.statements([loop])) for loop in loops):
        if covered.isdisjoint(map(id, inside)) and any(map(_writes, inside)):
            return []
    return found


def _writes(stmt: ir.Stmt) -> bool:
    return isinstance(stmt, ir.Store | ir.Atomic) and stmt.array.space == "global"


def _search(body: Sequence[ir.Stmt], later: set[ir.Var]) -> Iterator[Shared]:
    """`later` is what may be read after `body`."""
    for k, stmt in enumerate(body):
        if any(isinstance(each, ir.For) for each in ir.statements([stmt])):
            after = later | _read_first(body[k + 1 :])
            if isinstance(stmt, ir.For) and (shared := _shared(stmt, after)):
                yield shared
                continue
            for inner in bodies(stmt):
                yield from _search(inner, after if isinstance(stmt, ir.If) else after | _read_first(inner))


def _read_first(body: Sequence[ir.Stmt]) -> set[ir.Var]:
    """The variables that it may read before it sets them."""
    read, known = set[ir.Var](), set[ir.Var]()
    for stmt in body:
        read |= set(variables_in(*ir.operands(stmt))) - known
        for inner in bodies(stmt):
            read |= _read_first(inner) - known - set(ir.assigned(stmt))
        if len(arms := bodies(stmt)) == 2:
            known |= set.intersection(*({var for s in arm if not bodies(s) for var in ir.assigned(s)} for arm in arms))
        known.update(() if arms else ir.assigned(stmt))
    return read


def _shared(loop: ir.For, later: set[ir.Var]) -> Shared | None:
    inside = list(ir.statements(loop.body))
    if loop.step != int32(1) or not all(isinstance(stmt, _PLAIN) for stmt in inside):
        return None
    counts = Counter(var for stmt in inside for var in ir.assigned(stmt))
    reads = Counter(var for stmt in inside for var in variables_in(*ir.operands(stmt)))
    carried, totals = counts.keys() & (later | _read_first(loop.body)), {}
    for stmt in inside:
        if isinstance(stmt, ir.Assign) and (total := stmt.target) in carried and counts[total] == reads[total] == 1:
            name, exact = getattr(stmt.value, "op", ""), total.type in ir.INTEGERS
            orders = name in ("min", "max") and total.type != "float16"
            if (orders or (name == "add" and exact)) and total in ir.operands(stmt.value):
                totals[total] = name
    accesses = list(spelt_out(loop.body, {}, counts))
    if carried - totals.keys() or len(accesses) < sum(isinstance(stmt, Touch) for stmt in inside):
        return None
    places = dict[ir.Array, set[tuple[ir.Expr, ...]]]()
    written = {access.array for access, _ in accesses if isinstance(access, ir.Store)}
    for access, indices in accesses:
        places.setdefault(access.array, set()).add(indices)
        along = rises(indices[-1], loop.var) and loop.var not in variables_in(*indices[:-1])
        if access.array in written:
            along = along and len(places[access.array]) == 1 and counts.keys().isdisjoint(variables_in(*indices))
        if not along and (access.array in written or loop.var in variables_in(*indices)):
            return None
    if len(arrays := list(places)) > _MOST_ARRAYS:
        return None
    pairs = [(a, b) for k, a in enumerate(arrays) for b in arrays[:k] if written & {a, b}]
    return Shared(loop, totals, [_independent(a, b, places[a] == places[b]) for a, b in pairs])


def _independent(a: ir.Array, b: ir.Array, alike: bool) -> ir.Expr:
    """They are apart, or they are one array in which each turn keeps to its own item."""
    if not alike or a.dtype != b.dtype or Strided in (type(a), type(b)):
        return apart(a, b)
    same = [op("eq", x, y) for x, y in zip((Address(a), *a.shape), (Address(b), *b.shape), strict=True)]
    return op("or", apart(a, b), every(same))


def over_lanes(kernel: ir.Kernel, lanes: int) -> ir.Kernel:
    """Of a kernel whose block is one thread. The grid stays as it is."""
    spread = _Spreader(kernel, lanes).run(kernel)
    return replace(spread, info=replace(kernel.info, block=(lanes, 1, 1)))


class _Spreader(Rewriter):
    def __init__(self, kernel: ir.Kernel, lanes: int) -> None:
        super().__init__(Names(kernel, pattern="spread.{count}", one_count=True).numbered)
        self._lanes, self._shared = lanes, {id(each.loop): each for each in shareable(kernel.body)}

    def statement(self, stmt: ir.Stmt) -> None:
        if id(stmt) in self._shared:
            self._share(*self._shared[id(stmt)])
        elif _writes(stmt):
            self.emit(ir.Barrier(), ir.If(op("eq", _LANE, 0), (stmt,)), ir.Barrier())
        else:
            self.emit(map_bodies(stmt, self.rewrite))

    def _share(self, loop: ir.For, totals: dict[ir.Var, str], tests: list[ir.Expr]) -> None:
        """Where a test fails, the first lane takes every turn."""
        parts = {var: self.let(evaluate.constant(identity(name, var.type), var.type)) for var, name in totals.items()}

        def in_parts(body: Sequence[ir.Stmt]) -> Iterator[ir.Stmt]:
            for stmt in body:
                if isinstance(stmt, ir.Assign) and stmt.target in parts:
                    stmt = ir.Assign(parts[stmt.target], substituted(stmt.value, parts))
                yield stmt

        together = self.let(every([op("le", loop.start, 2**31 - self._lanes), *tests]))
        start, step = op("add", loop.start, _LANE), select(together, self._lanes, 1, "int32")
        turns = ir.For(loop.var, start, loop.stop, step, each_body(loop.body, in_parts), None)
        self.emit(ir.Barrier(), ir.If(op("or", together, op("eq", _LANE, 0)), (turns,)), ir.Barrier())
        for var, name in totals.items():
            self.emit(ir.Reduce(whole := self.variable(var.type), name, parts[var], self._lanes))
            self.emit(ir.Assign(var, op(name, var, whole)))

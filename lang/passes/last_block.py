"""Loops that stride by the grid or the block, in a launch whose `threads=` leaves the last block short.

Such a stride counts threads that do not run, whose items would be skipped. It is made to count those that do, and
what cannot be mended so is found, for the launcher to warn of.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from .. import ir
from ..analysis.polynomials import Polynomial, Polynomials, id_factor, plus
from ..ir.build import cast, op
from ..ir.walk import Body, map_bodies
from .context import where

_ACCESS = ir.Load | ir.Store | ir.Atomic


def mend_strides(kernel: ir.Kernel, axes: Iterable[int]) -> tuple[ir.Kernel, dict[int, tuple[str, int]]]:
    """A kernel that is the front end's IR still, and does as this one does wherever the blocks are whole.

    With it, for each axis on which it may yet skip items, the file and line that suggest so.
    """
    places = {}
    for axis in axes:
        written = _Axis(kernel, axis)
        if (mended := written.mended()) and not _Axis(mended, axis).uses_of_whole_blocks(in_values=True):
            kernel = mended
        elif uses := written.uses_of_whole_blocks():
            places[axis] = where(uses[0].location)
    return kernel, places


def _hidden(kernel: ir.Kernel, role: str) -> dict[int, ir.Var]:
    pairs = zip(kernel.params, kernel.info.params, strict=True)
    return {param.axis: var for var, param in pairs if param.hidden == role and isinstance(var, ir.Var)}


class _Stride(NamedTuple):
    stmt: ir.For | ir.Assign  # A `For`, or the `i += step` of a `while`.
    counter: ir.Var
    start: Polynomial
    step: Polynomial


class _Axis:
    def __init__(self, kernel: ir.Kernel, axis: int) -> None:
        self._kernel, self._axis, self._size = kernel, axis, (kernel.info.block or (1, 1, 1))[axis]
        self._stmts = list(ir.statements(kernel.body))
        self._values = Polynomials(self._stmts)
        self._local, self._block = id_factor("local", axis), id_factor("block", axis)
        self._grid = grid.name if (grid := _hidden(kernel, "grid").get(axis)) else ""

    def _strides(self) -> Iterator[_Stride]:
        """Those whose start differs from thread to thread."""
        starts, advances = defaultdict[ir.Var, list[Polynomial]](list), list[tuple[ir.Assign, Polynomial]]()
        for stmt in self._stmts:
            if isinstance(stmt, ir.For) and self._local in (start := self._values.of(stmt.start)):
                yield _Stride(stmt, stmt.var, start, self._values.of(stmt.step))
            elif isinstance(stmt, ir.Assign) and stmt.target.type in ir.INTEGERS:
                value, own = self._values.of(stmt.value), (stmt.target.name,)
                if value.get(own) == 1:
                    advances.append((stmt, plus(value, {own: 1}, -1)))
                else:
                    starts[stmt.target].append(value)
        for stmt, step in advances:
            first, *others = starts[stmt.target] or [{}]
            if self._local in first and all(self._ids_of(each) == self._ids_of(first) for each in others[:8]):
                yield _Stride(stmt, stmt.target, first, step)

    def _ids_of(self, value: Polynomial) -> tuple[int, int]:
        return value.get(self._local, 0), value.get(self._block, 0)

    def _is_global(self, value: Polynomial) -> bool:
        """Whether it has the ids just as a multiple of the global id has."""
        local, block = self._ids_of(value)
        return block == local * self._size

    def mended(self) -> ir.Kernel | None:
        threads, steps, counters = _hidden(self._kernel, "threads")[self._axis], dict[int, tuple[ir.Expr, int]](), set()
        returns = sum(isinstance(stmt, ir.Return) for stmt in self._stmts)
        for stmt, counter, start, step in self._strides():
            scale = start[self._local]
            if not 0 < abs(scale * self._size) < 2**31 or (scale < 0 and counter.type == "uint32"):
                continue
            if self._is_global(start) and step == {(self._grid,): scale * self._size}:
                if self._takes_lanes_for_columns(stmt):
                    return None
                steps[id(stmt)] = threads, scale
                if returns > 1:  # With threads that leave of their own accord, it may mean to skip some items.
                    counters.add(counter)
            elif not self._is_global(start) and step == {(): scale * self._size}:
                steps[id(stmt)] = self._threads_in_this_block(threads), scale
                counters.add(counter)
        if not steps or (counters and not self._may_share_out(counters)):
            return None

        def changed(body: Body) -> Body:
            return tuple(map_bodies(_stepping(s, *steps[id(s)]) if id(s) in steps else s, changed) for s in body)

        return replace(self._kernel, body=changed(self._kernel.body))

    def _threads_in_this_block(self, threads: ir.Var) -> ir.Expr:
        base = _hidden(self._kernel, "base").get(self._axis, 0)
        block = op("add", cast(ir.Id("block", self._axis), threads.type), base)
        return op("max", op("min", op("sub", threads, op("mul", block, self._size)), self._size), 1)

    def _takes_lanes_for_columns(self, stride: ir.Stmt) -> bool:
        """Whether its loop indexes a buffer by the local id, which only whole blocks keep in step with the item."""
        loops = [list(ir.statements([stmt])) for stmt in self._stmts if isinstance(stmt, ir.For | ir.Loop)]
        innermost = min((loop for loop in loops if any(stmt is stride for stmt in loop)), key=len, default=())
        accesses = [stmt for stmt in innermost if isinstance(stmt, _ACCESS) and stmt.array.space == "global"]
        indices = [self._values.of(index) for access in accesses for index in access.indices]
        return any(self._local in index and not self._is_global(index) for index in indices)

    def _may_share_out(self, counters: set[ir.Var]) -> bool:
        """Whether it makes no matter which thread takes an item. A block's size may be the width of a matrix too."""
        counted = self._values.fed_by(lambda expr: isinstance(expr, ir.Var) and expr in counters)
        rest = [stmt for stmt in self._stmts if counters.isdisjoint(ir.assigned(stmt))]
        own = Polynomials(rest).fed_by(lambda expr: expr == ir.Id("local", self._axis))
        for stmt in self._stmts:
            if isinstance(stmt, _ACCESS):
                by_item, by_thread = any(map(counted, stmt.indices)), any(map(own, stmt.indices))
                if stmt.array.space == "local" or (by_thread and (by_item or not isinstance(stmt, ir.Load))):
                    return False
        return True

    def uses_of_whole_blocks(self, in_values: bool = False) -> list[ir.Stmt]:
        """To store the grid's count of threads is no fault, except beside a stride that has been given another."""
        size, values = self._size, self._values

        def counts_the_grid(expr: ir.Expr) -> bool:
            terms = values.of(expr).items() if isinstance(expr, ir.Op) else ()
            return any(self._grid in term and k % size == 0 for term, k in terms)

        def is_blocks_apart(index: ir.Expr) -> bool:
            value = values.of(index)
            if self._local not in value or self._is_global(value):
                return False
            return any(k % size == 0 for term, k in value.items() if not {*term} & {*self._block, *self._local})

        found = []
        for stmt, _, start, step in self._strides():
            if step.keys() == {()} and (step[()] == size if self._is_global(start) else step[()] % size == 0):
                found.append(stmt)
        by_the_grid = values.fed_by(counts_the_grid)
        counts_blocks = values.fed_by(lambda expr: isinstance(expr, ir.Var) and expr.name == self._grid)
        by_the_thread = values.fed_by(lambda expr: expr == ir.Id("local", self._axis))
        for stmt in self._stmts:
            indices = stmt.indices if isinstance(stmt, _ACCESS) else ()
            whole = isinstance(stmt, ir.If | ir.For) or (in_values and isinstance(stmt, _ACCESS))
            if any(map(by_the_grid, ir.operands(stmt) if whole else indices)) or any(map(is_blocks_apart, indices)):
                found.append(stmt)
            elif isinstance(stmt, ir.For) and by_the_thread(stmt.start) and counts_blocks(stmt.step):
                found.append(stmt)  # Groups of threads, such as warps, share out its items.
        return found


def _stepping(stmt: ir.Stmt, count: ir.Expr, scale: int) -> ir.Stmt:
    (counter,) = ir.assigned(stmt)
    step = cast(count, counter.type) if scale == 1 else op("mul", cast(count, counter.type), scale)
    if isinstance(stmt, ir.For):
        return replace(stmt, step=step)
    return ir.Assign(counter, op("add", counter, step), location=stmt.location)

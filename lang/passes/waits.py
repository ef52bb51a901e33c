"""Lets a thread wait for another of its block, as at a lock, where the threads run in step or one after another.

The code around a loop that spins becomes a loop of rounds, with barriers between them. In each round a thread goes as
far as it can. If a turn of the spinning loop does not end it, the thread pauses, and finds its way back in the next.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from .. import ir
from ..analysis.spins import Poll, spins
from ..ir import uniformity
from ..ir.build import Builder, every, int32, op
from ..ir.declare import JUMPS, REPEATS, WAITS
from ..ir.walk import Body, array_of, bodies, each_body, effects, has_effect, map_bodies, subexpressions
from .context import Context, warn
from .nodes import Fence

# A thread's state is 0 while it runs, the number of the loop at which it has paused, or one of these.
_FINISHED = -1
_LEFT_BY: dict[type, int] = {ir.Return: -2, ir.Break: -3, ir.Continue: -4}


def take_turns(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    if not (found := spins(kernel.body)):
        return kernel
    for loop, polls in found.values():
        for problem in _problems(kernel, context, loop, polls):
            warn(kernel.info.name, polls[0].location, problem)
    rounds = _Rounds(kernel, context, found)
    if uniformity.divergent(rounds.around(kernel.body, probe=True), rounds.threads):
        problem = "this loop may wait for ever, as some threads of a block leave early. Put that exit after the loop."
        warn(kernel.info.name, next(iter(found.values()))[1][0].location, problem)
        return kernel
    body = rounds.around(kernel.body)
    if context.has("fence", ""):
        polled = {poll.array.name for _, polls in found.values() for poll in polls}

        def fenced(stmts: Sequence[ir.Stmt]) -> Iterator[ir.Stmt]:
            for stmt in stmts:
                yield from (Fence(), stmt, Fence()) if (array := array_of(stmt)) and array.name in polled else (stmt,)

        body = each_body(body, fenced)
    variables, arrays = (*kernel.variables, *rounds.variables), (*kernel.arrays, rounds.flag)
    return replace(kernel, body=body, variables=variables, arrays=arrays)


def _problems(kernel: ir.Kernel, context: Context, loop: ir.Loop, polls: Sequence[Poll]) -> Iterator[str]:
    """What rounds cannot mend, which is all between blocks."""
    if all(poll.array.space != "global" for poll in polls):
        return
    grids = {each for each, param in zip(kernel.params, kernel.info.params, strict=True) if param.hidden == "grid"}
    if not grids.isdisjoint(subexpressions(*ir.statements(loop.body))):
        yield (
            "this loop seems to wait for all blocks, and never ends if the device cannot run them all at once. "
            "End the kernel here, and do the rest in a second launch."
        )
    if "cut_loops" in context.quirks:
        if loop.site is None:
            yield "the driver may cut this wait short, and only a checked kernel notices. Drop `checked=False`."
    elif not context.has("fence", ""):
        yield (
            "this loop waits on a buffer, and after it this device may not see other blocks' plain stores. If they "
            "take part, read and write what the loop guards with atomics, or use a second launch."
        )


class _Rounds(Builder):
    def __init__(self, kernel: ir.Kernel, context: Context, found: dict[int, tuple[ir.Loop, list[Poll]]]) -> None:
        super().__init__(context.fresh)
        x, y, z = kernel.info.block or (1, 1, 1)
        self.threads = x * y * z
        self._numbers = {key: number for number, key in enumerate(found, 1)}  # In the order of the text.
        self._state, self._round = self.variable("int32", "state"), self.variable("int32", "round")
        self._running = op("eq", self._state, 0)
        self._left: set[type] = set()
        # It gets the number of each round in which a thread pauses. Whatever it starts as costs a round at most.
        self.flag = ir.Array(self.fresh("paused"), "int32", "shared", (int32(1),))

    def around(self, body: Body, probe: bool = False) -> Body:
        """Each stretch with a spin and no barrier goes in rounds. With `probe` it only gets a barrier before it."""
        result: list[ir.Stmt] = []
        for waits, group in groupby(body, lambda stmt: has_effect([stmt], WAITS)):
            run = tuple(group)
            if waits:
                result += (map_bodies(stmt, lambda inner: self.around(inner, probe)) for stmt in run)
            elif self._spins_in(run):
                result += (ir.Barrier(), *run) if probe else self._in_rounds(run)
            else:
                result += run
        return tuple(result)

    def _spins_in(self, body: Sequence[ir.Stmt]) -> list[ir.Loop]:
        return [stmt for stmt in ir.statements(body) if isinstance(stmt, ir.Loop) and id(stmt) in self._numbers]

    def _in_rounds(self, body: Body) -> Body:
        self._left, seen, first = set(), self.variable("int32", "seen"), (int32(0),)
        turn = (
            *self._resumable(body, _LEFT_BY),
            ir.If(self._running, (self._become(_FINISHED),)),
            ir.Assign(self._round, op("add", self._round, 1)),
            ir.Barrier(),
            ir.If(op("gt", self._state, 0), (ir.Store((self._round,), self.flag, first, None),)),
            ir.Barrier(),
            ir.Load((seen,), self.flag, first, None),
            ir.If(op("ne", seen, self._round), (ir.Break(),)),
        )
        # `Continue` is last, as only some threads may take it, and all must come to the other two tests together.
        leave = (
            ir.If(op("eq", self._state, state), (kind(),)) for kind, state in _LEFT_BY.items() if kind in self._left
        )
        spin = self._spins_in(body)[0]
        return self._become(0), ir.Loop(turn, spin.site, location=spin.location), *leave

    def _become(self, state: int) -> ir.Stmt:
        return ir.Assign(self._state, int32(state))

    def _resumable(self, body: Body, jumps: dict[type, int]) -> Body:
        """Code that a thread runs through, or enters at its spin, or skips. `jumps` set those states instead."""
        result: list[ir.Stmt] = []
        for stops, run in groupby(body, lambda stmt: self._stops(stmt, jumps)):
            if not stops:
                result.append(ir.If(self._running, tuple(run)))
                continue
            for stmt in run:
                with self.nested() as entry:
                    inner = self._entered(stmt, jumps)
                enters: ir.Expr = self._running
                if numbers := [self._numbers[id(loop)] for loop in self._spins_in([stmt])]:
                    paused_inside = every([op("ge", self._state, numbers[0]), op("le", self._state, numbers[-1])])
                    enters = op("or", enters, paused_inside)
                result += [ir.If(self._running, tuple(entry))] if entry else []
                result.append(ir.If(enters, inner))
        return tuple(result)

    def _stops(self, stmt: ir.Stmt, jumps: dict[type, int]) -> bool:
        """Whether a thread may cease to run in it."""
        if REPEATS in effects(stmt):
            jumps = {ir.Return: jumps[ir.Return]}
        inside = (self._stops(each, jumps) for inner in bodies(stmt) for each in inner)
        return id(stmt) in self._numbers or type(stmt) in jumps or any(inside)

    def _entered(self, stmt: ir.Stmt, jumps: dict[type, int]) -> Body:
        """What stands for a statement that `_stops`. This emits what must not be done again after a pause."""
        if JUMPS in effects(stmt):
            if jumps[type(stmt)] < 0:
                self._left.add(type(stmt))
            return (self._become(jumps[type(stmt)]),)
        if isinstance(stmt, ir.If):
            kept = replace(stmt, condition=self.let(stmt.condition, "taken"))
            return (map_bodies(kept, lambda arm: self._resumable(arm, jumps)),)
        assert isinstance(stmt, ir.For | ir.Loop)
        jumps = {ir.Return: jumps[ir.Return]}
        if number := self._numbers.get(id(stmt)):
            body = self._resumable(stmt.body, jumps | {ir.Continue: number})
            once = replace(stmt, body=(*body, ir.If(self._running, (self._become(number),)), ir.Break()))
            return ir.If(op("eq", self._state, number), (self._become(0),)), once
        body = (*self._resumable(stmt.body, jumps), ir.If(op("not", self._running), (ir.Break(),)))
        if isinstance(stmt, ir.Loop):
            return (replace(stmt, body=body),)
        start, stop, step = (self.let(end, "end") for end in ir.operands(stmt))
        return (replace(stmt, start=start, stop=stop, step=step, body=(ir.Assign(start, stmt.var), *body)),)

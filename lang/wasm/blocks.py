"""Writes one block: a loop over the gangs for each phase, with the variables that outlive a phase kept in scratch."""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from .. import ir
from ..ir.declare import UnknownNode
from ..ir.walk import bodies
from ..simd import cost
from ..simd.gangs import Gangs
from ..simd.nodes import Phase, Usual
from ..simd.plan import PhasePlan, Plan
from .access import ON
from .atomics import privatising
from .control import ALIVE, GangWriter, poll
from .lower import Lowering, MemoryOp
from .notes import NoteWriter
from .values import BEGIN, END, Values, get, i32

_LIGHT_STATEMENTS = 48
_LIGHT_TURN = 48  # In operations.


class BlockWriter:
    def __init__(self, kernel: ir.Kernel, lowering: Lowering, gangs: Gangs, plan: Plan) -> None:
        self._kernel, self._lowering, self._gangs = kernel, lowering, gangs
        # Where blocks share nothing, a row of one goes on into that of the next, and so through memory in order.
        self._by_rows = not lowering.phased and not lowering.zeroed
        self._plan, self._body = plan, plan.body
        self.v = Values(plan.divergence, gangs.lanes, plan.tested)
        varying = (var for var in plan.leavings if not plan.divergence.stride_of(var))
        self.v.parked = {var.name: lowering.reserve(8 * gangs.lanes) for var in varying}
        self._notes = NoteWriter(self.v, kernel, gangs, lowering.reserve)
        self._gang = GangWriter(self.v, kernel, self._notes)
        self._loops: list[tuple[str, str]] = []
        self._slots: dict[str, int] = {}
        self._alive_slot = lowering.reserve(8 * gangs.count) if plan.returns_early else None
        for var in plan.live.variables:
            self.v.locals.update(self.v.parts(var))
        self.v.locals.update(dict.fromkeys(("$gang", "$on", "$alive", "$survivors"), "i32"))

    def write(self) -> None:
        """The code for the blocks from `$x` to `$end`."""
        v = self.v
        self._tables()
        with self._notes.reporting():
            self._run()
        v.lines[:0] = [f"(v128.store $scratch {i32(place)} {vector})" for vector, place in v.pool.items()]

    def _run(self) -> None:
        v = self.v
        v.emit("block $cancelled", f"(local.set {v.local('$first')} {get('$x')})")
        rows = self._gangs.rows if self._by_rows else 1
        with privatising(v, self._kernel, self._lowering), self._counting("$row", rows):
            v.set("$x", get("$first"))
            if self._by_rows and self._is_light(body := [stmt for phase in self._body for stmt in bodies(phase)[0]]):
                self._two_forms(lambda: self._lone_gang(body), [*self._counters(rows=1), ("$x", get("$end"))])
            else:
                self._blocks()
        v.emit("end")

    def _tables(self) -> None:
        """Other kernels use the scratch too, and a module may have no data segment, so each call stores them."""
        for start, table in self._lowering.tables:
            words = table.words + bytes(-len(table.words) % 16)
            for k, halves in enumerate(struct.iter_unpack("<2Q", words)):
                vector = "(v128.const i64x2 {:#x} {:#x})".format(*halves)
                self.v.emit(BEGIN, f"(v128.store $scratch {i32(start + 16 * k)} {vector})", END)

    def _blocks(self) -> None:
        v, zeroed = self.v, self._lowering.zeroed
        v.emit("loop $blocks")
        if zeroed:
            v.emit(f"(memory.fill $scratch {i32(zeroed.start)} {i32(0)} {i32(len(zeroed))})")
        if self._alive_slot is not None:
            v.emit(f"(memory.fill $scratch {i32(self._alive_slot)} {i32(255)} {i32(8 * self._gangs.count)})")
        v.emit("block $block")
        self._collective(self._body)
        v.emit("end", f"(br_if $blocks (i32.lt_u {_next('$x')} {get('$end')}))", "end")

    def _is_light(self, body: Sequence[ir.Stmt]) -> bool:
        """Whether detours round the edges would take much of the time of these statements."""
        inside = list(ir.statements(body))
        rare = {id(each) for stmt in inside if isinstance(stmt, Usual) for each in ir.statements(stmt.otherwise)}
        inside = [stmt for stmt in inside if id(stmt) not in rare]
        if self._gangs.in_block or self.v.lanes == 1 or any(isinstance(stmt, ir.Loop) for stmt in inside):
            return False
        loads = (stmt for stmt in inside if isinstance(stmt, MemoryOp) and stmt.targets)
        return len(inside) <= _LIGHT_STATEMENTS and all(self.v.divergence.stride_of(stmt.address) for stmt in loads)

    def _two_forms(self, gang: Callable[[], None], counters: Sequence[tuple[str, str]]) -> None:
        """A straight form for gangs that are clear of all edges, and the general form for the rest.

        The first has one flat loop to itself, over all the counters and their ends: Cranelift gives registers to the
        inmost loop, and lifts most invariants out of only one.
        """
        v = self.v

        def form(again: str, restart: str | None) -> None:
            v.restart, self._gang.at_edges = restart, not restart
            gang()
            v.restart, self._gang.at_edges = None, False
            for k, (counter, end) in enumerate(counters):
                if k:
                    v.set(counters[k - 1][0], i32(0))
                v.emit(f"(br_if {again} (i32.lt_u {_next(counter)} {end}))")

        v.emit(*(f"(local.set {v.local(counter)} {i32(0)})" for counter, _ in counters if counter != "$x"))
        v.emit("block $finished", "loop $resume", "block $general", "loop $straight")
        form("$straight", restart="$general")
        v.emit("end", "(br $finished)", "end")
        form("$resume", restart=None)
        v.emit("end", "end")

    def _counters(self, rows: int) -> list[tuple[str, str]]:
        return [(name, i32(end)) for name, end in (("$column", self._gangs.columns), ("$row", rows)) if end > 1]

    def _lone_gang(self, body: list[ir.Stmt]) -> None:
        self.v.set("$on", f"(local.tee $alive {self.v.all_lanes})")
        self._gang.skippable(body)

    @contextmanager
    def _counting(self, counter: str, count: int) -> Iterator[None]:
        if count > 1:
            self.v.emit(f"(local.set {self.v.local(counter)} {i32(0)})", "loop")
        yield
        if count > 1:
            self.v.emit(f"(br_if 0 (i32.lt_u {_next(counter)} {i32(count)}))", "end")

    def _collective(self, body: Sequence[ir.Stmt]) -> None:
        v = self.v
        for stmt in body:
            v.lines.append(BEGIN)
            match stmt:
                case Phase():
                    self._phase(stmt)
                case ir.If(condition=ir.Var() as test):
                    with v.when(self._first_thread(test)):
                        self._collective(stmt.then)
                        v.emit("else")
                        self._collective(stmt.otherwise)
                case ir.Loop():
                    done, again = self._gang.label("done"), self._gang.label("again")
                    self._loops.append((done, again))
                    v.emit(f"block {done}", f"loop {again}", poll(stmt))
                    self._collective(stmt.body)
                    v.emit(f"(br {again})", "end", "end")
                    self._loops.pop()
                case ir.Break() | ir.Continue():
                    done, again = self._loops[-1]
                    v.emit(f"(br {done if isinstance(stmt, ir.Break) else again})")
                case _:
                    raise UnknownNode(stmt, "the wasm generator")
            v.lines.append(END)

    def _first_thread(self, test: ir.Var) -> str:
        if self._plan.is_common(test):
            return self.v.scalar(test)
        return f"(i32.and (i32.load $scratch {i32(self._slots[test.name])}) {i32(1)})"

    def _phase(self, phase: Phase) -> None:
        v, plan = self.v, self._plan.of_phase(phase)
        for stmt in plan.once:
            self._gang.statement(stmt)
        if not plan.body:
            return
        read, left = ([v.parts(var)[0] for var in variables] for variables in (plan.restored, plan.left))
        v.emit(*(f"(local.set {v.local(local + ':before', kind)} {get(local)})" for local, kind in read))
        finish = [f"(local.set {v.local(local + ':after', kind)} {get(local)})" for local, kind in left]
        if plan.total:
            self._gang.start_total(plan.total)
        v.set("$survivors", i32(0))
        rows = 1 if self._by_rows else self._gangs.rows

        def gang() -> None:
            v.emit(*(f"(local.set {local} {get(local + ':before')})" for local, _ in read))
            self._gang_in_phase(plan, finish)

        if self._loops and _streams(plan.body) and self._is_light(plan.body):
            self._two_forms(gang, self._counters(rows))
        else:
            with self._counting("$row", rows), self._counting("$column", self._gangs.columns):
                gang()
        v.emit(*(f"(local.set {local} {get(local + ':after')})" for local, _ in left))
        if self._alive_slot is not None:
            v.emit(f"(br_if $block (i32.eqz {get('$survivors')}))")
        if plan.total:
            self._gang.finish_total(plan.total)

    def _gang_in_phase(self, plan: PhasePlan, finish: list[str]) -> None:
        v, in_block = self.v, self._gangs.in_block
        v.next_statement()
        v.set("$gang", v.scalar(self._gangs.number))
        v.set("$on", v.lanes_where(in_block) if in_block else v.all_lanes)
        alive = f"$scratch offset={self._alive_slot} (i32.mul {get('$gang')} {i32(8)})"
        if self._alive_slot is not None:
            v.set("$on", f"(i32.and {ON} (i32.load {alive}))")
        v.set("$alive", ON)
        for var in plan.loaded:
            v.emit(*(f"(local.set {local} ({kind}.load {place}))" for local, kind, place in self._places(var)))
        self._gang.skippable(plan.body, test=self._alive_slot is not None, finish=finish)
        for var in plan.stored:
            v.emit(*(f"({kind}.store {place} {get(local)})" for local, kind, place in self._places(var)))
        if self._alive_slot is not None:
            v.emit(f"(i32.store {alive} {ALIVE})")
            v.set("$survivors", f"(i32.or {get('$survivors')} {ALIVE})")

    def _places(self, var: ir.Var) -> list[tuple[str, str, str]]:
        """Each local of a variable, its type, and its place in scratch for this gang."""
        parts = self.v.parts(var)
        size = 16 * len(parts) if parts[0][1] == "v128" else 8
        if var.name not in self._slots:
            self._slots[var.name] = self._lowering.reserve(size * self._gangs.count)
        where = f"(i32.mul {get('$gang')} {i32(size)})"
        return [(*part, f"$scratch offset={self._slots[var.name] + 16 * k} {where}") for k, part in enumerate(parts)]


def _streams(body: Sequence[ir.Stmt]) -> bool:
    """Whether these statements do little but reach global memory."""
    inside = list(ir.statements(body))
    reaches = any(isinstance(stmt, MemoryOp) and stmt.memory == "$data" for stmt in inside)
    return reaches and sum(cost.size(value) for stmt in inside for value in ir.operands(stmt)) <= _LIGHT_TURN


def _next(counter: str) -> str:
    return f"(local.tee {counter} (i32.add {get(counter)} {i32(1)}))"

"""Writes a run of blocks: a loop over the gangs for each phase, with the variables that outlive a phase in scratch."""

from collections.abc import Sequence

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.declare import UnknownNode
from ..simd.gangs import COLUMN, ROW, Gangs
from ..simd.nodes import Phase
from ..simd.plan import PhasePlan, Plan
from .atomics import privatising
from .code import Value, number
from .control import GangWriter
from .lower import Lowering
from .notes import NoteWriter
from .values import Values

FIRST, END, FRAME = Value("i32", 0, "%first"), Value("i32", 0, "%last"), Value("ptr", 0, "%frame")
_ALIVE_BYTES = 8


class BlockWriter:
    def __init__(self, v: Values, kernel: ir.Kernel, lowering: Lowering, gangs: Gangs, plan: Plan) -> None:
        self.v, self._kernel, self._lowering, self._gangs, self._plan = v, kernel, lowering, gangs, plan
        # Where blocks share nothing, a row of one goes on into that of the next, and so through memory in order.
        self._by_rows = not lowering.phased and not lowering.zeroed
        self._notes = NoteWriter(v, kernel, gangs)
        self._gang = GangWriter(v, self._notes, gangs)
        self._loops: list[tuple[str, str]] = []
        self._places: dict[str, int] = {}
        self._alive = lowering.reserve(_ALIVE_BYTES * gangs.count) if plan.returns_early else None
        self._block_end = v.label("block")

    def write(self) -> None:
        v = self.v
        with (
            privatising(v, self._kernel, self._lowering, v.binary("sub", END, FIRST)),
            v.counting(0, self._gangs.rows if self._by_rows else 1) as v.given[ROW],
            v.counting(FIRST, END) as v.given[ir.Id("block", 0)],
        ):
            for array, nbytes in self._lowering.zeroed:
                v.fill(v.given[array.name], 0, nbytes)
            if self._alive is not None:
                v.fill(v.at(FRAME, "i8", self._alive), -1, _ALIVE_BYTES * self._gangs.count)
            self._collective(self._plan.body)
            v.start(self._block_end)
        v.start("end")
        self._notes.report()

    def _collective(self, body: Sequence[ir.Stmt]) -> None:
        v = self.v
        for stmt in body:
            match stmt:
                case Phase():
                    self._phase(self._plan.of_phase(stmt))
                case ir.If(condition=ir.Var() as test):
                    arms = (lambda arm=arm: self._collective(arm) for arm in (stmt.then, stmt.otherwise))
                    v.either([self._first_thread(test)], next(arms), next(arms), likely=False)
                case ir.Loop():
                    self._loops.append((done := v.label("done"), again := v.label("again")))
                    v.start(again)
                    self._gang.poll(stmt)
                    self._collective(stmt.body)
                    v.jump(again, done)
                    self._loops.pop()
                case ir.Break() | ir.Continue():
                    v.jump(self._loops[-1][isinstance(stmt, ir.Continue)])
                case _:
                    raise UnknownNode(stmt, "the LLVM generator")

    def _first_thread(self, test: ir.Var) -> Value:
        if self._plan.is_common(test):
            return self.v.scalar(test)
        return self.v.convert("trunc", self.v.load(self._kept(test, number("i32", 0)), "i8"), "i1")

    def _phase(self, plan: PhasePlan) -> None:
        v, gangs = self.v, self._gangs
        self._gang.statements(plan.once)
        if not plan.body:
            return
        before = {var: v.scalar(var) for var in plan.restored}
        after = {var: v.slot(*v.variable(var)[:2]) for var in plan.left}
        survivors = v.slot(v.all_lanes.kind, 0, 0)
        if plan.total:
            self._gang.start_total(plan.total)
        with v.counting(0, 1 if self._by_rows else gangs.rows) as row, v.counting(0, gangs.columns) as v.given[COLUMN]:
            v.given[ROW] = v.given[ROW] if self._by_rows else row
            gang, on = v.scalar(gangs.number), v.lanes_where(gangs.in_block) if gangs.in_block else v.all_lanes
            alive = None if self._alive is None else v.at(v.at(FRAME, "i8", self._alive), "i64", gang)
            v.set(v.on, v.binary("and", on, v.convert("trunc", v.load(alive, "i64"), on.kind)) if alive else on)
            v.set(self._gang.alive, v.get(v.on))
            for var, value in before.items():
                v.set(v.variable(var), value)
            for var in plan.loaded:
                self._restore(var, gang)
            self._gang.skippable(
                plan.body, bool(alive), lambda: [v.set(slot, v.scalar(var)) for var, slot in after.items()]
            )
            for var in plan.stored:
                value = v.get(v.variable(var))
                v.store(self._kept(var, gang), v.convert("zext", value, "i8") if var.type == "bool" else value)
            if alive:
                v.store(alive, v.convert("zext", v.get(self._gang.alive), "i64"))
                v.set(survivors, v.binary("or", v.get(survivors), v.get(self._gang.alive)))
        for var, slot in after.items():
            v.set(v.variable(var), v.get(slot))
        if self._alive is not None:
            v.jump_unless(v.is_any(v.get(survivors)), self._block_end)
        if plan.total:
            self._gang.finish_total(plan.total)

    def _restore(self, var: ir.Var, gang: Value) -> None:
        v, slot = self.v, self.v.variable(var)
        value = v.load(self._kept(var, gang), "i8" if var.type == "bool" else slot.kind, slot.lanes)
        v.set(slot, v.convert("trunc", value, slot.kind))

    def _kept(self, var: ir.Var, gang: Value) -> Value:
        """Where a gang keeps a variable from one phase to another."""
        v, size = self.v, DTYPES[var.type].itemsize * (self.v.variable(var).lanes or 1)
        if var.name not in self._places:
            self._places[var.name] = self._lowering.reserve(size * self._gangs.count)
        return v.at(v.at(FRAME, "i8", self._places[var.name]), f"[{size} x i8]", gang)

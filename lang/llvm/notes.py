"""Writes the notes of a failure, and the error word that is made of them."""

from .. import ir
from ..simd.gangs import Gangs
from ..simd.notes import FAILED, FAILED_LANE, Notes
from .code import Value, kind_of, number
from .values import Values


class NoteWriter:
    def __init__(self, values: Values, kernel: ir.Kernel, gangs: Gangs) -> None:
        self.v, self._status, self._notes = values, kernel.status, Notes(kernel, gangs, values.divergence)
        values.set(values.variable(FAILED), 0)

    def note(self, stmt: ir.Stmt, lanes: Value) -> None:
        """For the first of some lanes. The stores are volatile, or LLVM would hold the values in registers instead."""
        v = self.v
        if not (taken := self._notes.taken(stmt)):
            return
        lane = v.convert("zext", v.intrinsic("cttz", lanes, number("i1", 0)), "i32")
        values = {FAILED_LANE: lane}
        for var, expr in taken.items():
            if v.divergence.stride_of(expr):
                values[var] = v.scalar(expr)
            else:
                values[var] = v.define(kind_of(expr.type), 0, f"extractelement {v.vector(expr)}, {lane}")
        earlier = v.define("i32", 0, f"load volatile i32, {v.variable(FAILED).pointer}, align 1")
        with v.when(v.compare("eq", earlier, 0)):
            for var, value in values.items():
                v.emit(f"store volatile {value}, {v.variable(var).pointer}, align 1")

    def report(self) -> None:
        """After a run of blocks."""
        v, notes = self.v, self._notes
        if not (self._status and notes):
            return
        status = v.given[self._status.name]
        with v.when(v.is_any(v.scalar(FAILED)), likely=False):
            earlier = v.define("i32", 0, f"atomicrmw xchg {status}, {v.scalar(notes.site())} monotonic")
            with v.when(v.compare("eq", earlier, 0)):
                for index, item in notes.rest():
                    v.store(v.at(status, "i32", index), v.scalar(item))

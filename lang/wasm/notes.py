"""Writes the notes of a failure, and the error word that is made of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .. import ir
from ..simd.gangs import Gangs
from ..simd.notes import FAILED, FAILED_LANE, Notes
from .instructions import PER_VECTOR, SCALAR
from .lower import PARKING
from .values import UNLIKELY, Values, get, i32


class NoteWriter:
    """`reserve` gives bytes of scratch."""

    def __init__(self, values: Values, kernel: ir.Kernel, gangs: Gangs, reserve: Callable[[int], int]) -> None:
        self.v, self._status, self._reserve = values, kernel.status, reserve
        self._notes = Notes(kernel, gangs, values.divergence)
        self._places: dict[ir.Var, str] = {}
        values.failed = self._failed

    def _place(self, var: ir.Var) -> str:
        if var not in self._places:
            self._places[var] = f"$scratch {i32(self._reserve(8))}"
        return self._places[var]

    def note(self, stmt: ir.Stmt, lanes: str) -> None:
        """For the first of some lanes."""
        v = self.v
        if not (taken := self._notes.taken(stmt)):
            return
        with v.when(f"(i32.eqz {self._failed()})"):
            self._store(taken, lanes)

    def _failed(self) -> str:
        return f"(i32.load {self._place(FAILED)})"

    def _store(self, taken: dict[ir.Var, ir.Expr], lanes: str) -> None:
        v = self.v
        v.emit(f"(i32.store {self._place(FAILED_LANE)} (i32.ctz {lanes}))")
        for var, expr in taken.items():
            kind = SCALAR[expr.type]
            if v.divergence.stride_of(expr):
                value = v.scalar(expr)
            else:
                v.emit(*(f"(v128.store $scratch {i32(PARKING + 16 * k)} {x})" for k, x in enumerate(v.vectors(expr))))
                at = f"(i32.mul (i32.ctz {lanes}) {i32(16 // PER_VECTOR[expr.type])})"
                value = f"({kind}.load $scratch offset={PARKING} {at})"
            v.emit(f"({kind}.store {self._place(var)} {value})")

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Surrounds a run of blocks."""
        v, notes, start = self.v, self._notes, len(self.v.lines)
        yield
        if FAILED in self._places:
            v.lines.insert(start, f"(i32.store {self._place(FAILED)} {i32(0)})")
        if not (self._status and notes):
            return
        status = get(f"${self._status.name}")
        with v.when(self._failed(), UNLIKELY):
            for var, place in self._places.items():
                v.set(v.local(f"${var.name}", SCALAR[var.type]), f"({SCALAR[var.type]}.load {place})")
            with v.when(f"(i32.eqz (i32.atomic.rmw.xchg $data {status} {v.scalar(notes.site())}))"):
                for index, item in notes.rest():
                    v.emit(f"(i32.store $data offset={4 * index} {status} {v.scalar(item)})")

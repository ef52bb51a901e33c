"""Writes the notes of a failure, and the error word that is made of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .. import ir
from ..simd.gangs import LANE
from ..simd.notes import FAILED, Notes
from .instructions import PER_VECTOR, SCALAR, constant
from .lower import PARKING
from .values import UNLIKELY, Values, get, i32


def note(v: Values, taken: Sequence[tuple[int, ir.Expr]], lanes: str) -> None:
    """For the first of some lanes."""
    lane = v.keep(f"(i32.ctz {lanes})", "i32") if taken and v.lanes > 1 else i32(0)
    for place, expr in taken:
        kind = SCALAR[expr.type]
        if expr == LANE:
            value = lane
        elif not (spacing := v.divergence.stride_of(expr)):
            v.emit(*(f"(v128.store $scratch {i32(PARKING + 16 * k)} {x})" for k, x in enumerate(v.vectors(expr))))
            value = f"({kind}.load $scratch offset={PARKING} (i32.mul {lane} {i32(16 // PER_VECTOR[expr.type])}))"
        elif spacing.stride:  # Only 32-bit values have one here.
            steps = lane if spacing.stride == 1 else f"(i32.mul {lane} {constant('int32', spacing.stride)})"
            value = f"(i32.add {v.scalar(expr)} {steps})"
        else:
            value = v.scalar(expr)
        v.emit(f"({kind}.store $scratch {i32(place)} {value})")


@contextmanager
def reporting(v: Values, kernel: ir.Kernel, notes: Notes) -> Iterator[None]:
    """Surrounds a run of blocks."""
    start, failed = len(v.lines), i32(notes.places[FAILED])
    yield
    if not (kernel.status and notes):
        return
    v.lines.insert(start, f"(i32.store $scratch {failed} {i32(0)})")
    status = get(f"${kernel.status.name}")
    with v.when(f"(i32.load $scratch {failed})", UNLIKELY):
        for var, place in notes.places.items():
            v.set(v.local(f"${var.name}", SCALAR[var.type]), f"({SCALAR[var.type]}.load $scratch {i32(place)})")
        with v.when(f"(i32.eqz (i32.atomic.rmw.xchg $data {status} {v.scalar(notes.site())}))"):
            for index, item in notes.rest():
                v.emit(f"(i32.store $data offset={4 * index} {status} {v.scalar(item)})")

"""Writes the notes of a failure, and the error word that is made of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .. import ir
from ..simd.notes import FAILED, Notes
from .code import Value, kind_of, number
from .values import Values

FRAME = Value("ptr", 0, "%frame")


def note(v: Values, taken: Sequence[tuple[int, ir.Expr]], lanes: Value) -> None:
    """For the first of some lanes. The stores are volatile, or LLVM would hold the values in registers instead."""
    lane = number("i32", 0)
    if taken and v.lanes > 1:
        lane = v.convert("zext", v.intrinsic("cttz", lanes, number("i1", 0)), "i32")
    for place, expr in taken:
        if not (spacing := v.divergence.stride_of(expr)):
            value = v.define(kind_of(expr.type), 0, f"extractelement {v.vector(expr)}, {lane}")
        elif spacing.stride:
            steps = v.binary("mul", v.convert("zext", lane, kind_of(expr.type)), spacing.stride)
            value = v.binary("add", v.scalar(expr), steps)
        else:
            value = v.scalar(expr)
        v.emit(f"store volatile {value}, {v.at(FRAME, 'i8', place)}, align 1")


@contextmanager
def reporting(v: Values, kernel: ir.Kernel, notes: Notes) -> Iterator[None]:
    """Surrounds a run of blocks."""
    if kernel.status:
        v.store(v.at(FRAME, "i8", notes.places[FAILED]), number("i32", 0))
    yield
    if not (kernel.status and notes):
        return
    status, v.given[FAILED.name] = v.given[kernel.status.name], v.load(v.at(FRAME, "i8", notes.places[FAILED]), "i32")
    with v.when(v.is_any(v.given[FAILED.name]), likely=False):
        v.given |= {var.name: v.load(v.at(FRAME, "i8", at), kind_of(var.type)) for var, at in notes.places.items()}
        earlier = v.define("i32", 0, f"atomicrmw xchg {status}, {v.scalar(notes.site())} monotonic")
        with v.when(v.compare("eq", earlier, 0)):
            for index, item in notes.rest():
                v.store(v.at(status, "i32", index), v.scalar(item))

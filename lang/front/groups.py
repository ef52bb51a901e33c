"""The functions of `al` by which the threads of a block, or of a group in it, exchange values."""

import math

from .. import ir
from ..ir.nodes import Collective
from .arithmetic import apply, convert, to_int, truth
from .builder import Builder
from .intrinsics import Intrinsic
from .promotion import meet
from .source import Refusal
from .values import Complex, Value, constant_int, default_type, describe, like


def _width(b: Builder, width: Value) -> int:
    threads = math.prod(b.block)
    size = threads if width is None else constant_int(width, "a width")
    if size != threads and (size < 1 or size.bit_count() != 1 or threads % size):
        raise Refusal(f"a width is a power of two that divides the block's {threads}, not {describe(size)}.")
    b.cooperative = True
    return size


def _combined(b: Builder, name: str, op: str, value: Value, width: int) -> Value:
    if isinstance(value, Complex) and op in ("min", "max"):
        raise Refusal(f"complex numbers have no order: give al.{name} a part of one, or its abs.")
    if isinstance(value, tuple):
        return like([value], [_combined(b, name, op, item, width) for item in value])
    value = to_int(b, value) if default_type(value) == "bool" else value
    if width == 1:
        return value
    meeting = meet(b, "add" if op == "scan" else op, (value,), default_type(value))
    operand, target, at = meeting.operand(b, value, wraps=False), b.variable(meeting.dtype, name), b.place.location()
    if op == "scan":
        b.emit(Collective(target, op, (operand,), width, location=at))
    else:
        b.emit(ir.Reduce(target, op, operand, width, location=at))
    return meeting.result(b, target)


def _combination(name: str, op: str, what: str) -> Intrinsic:
    def lower(b: Builder, /, value: Value, width: Value = None) -> Value:
        return _combined(b, name, op, value, _width(b, width))

    return Intrinsic(lower, name, f"Give each thread the {what} its block, or its group of `width` threads in a row.")


block_sum = _combination("block_sum", "add", "sum of `value` over")
block_min = _combination("block_min", "min", "least of `value` over")
block_max = _combination("block_max", "max", "greatest of `value` over")
block_scan = _combination("block_scan", "scan", "sum of `value` up to and with its own, within")


@Intrinsic
def shuffle(b: Builder, /, value: Value, source: Value, width: Value = None) -> Value:
    """The `value` of the thread at `source % width` in this one's group of `width` threads in a row."""
    size = _width(b, width)
    if default_type(source) not in ir.INTEGERS:
        raise Refusal(f"a source is an integer, not {describe(source)}: cast it, with al.i32(...).")
    place = b.reusable(convert(b, apply(b, "mod", source, size), "int32", "a source"))

    def taken(part: Value) -> Value:
        if isinstance(part, tuple):
            return like([part], [taken(item) for item in part])
        meeting = meet(b, "select", (part,), default_type(part))
        operand, target = meeting.operand(b, part, wraps=False), b.variable(meeting.dtype, "shuffled")
        b.emit(Collective(target, "shuffle", (operand, place), size, location=b.place.location()))
        return meeting.result(b, target)

    return value if size == 1 else taken(value)


@Intrinsic
def ballot(b: Builder, /, condition: Value, width: Value = None) -> Value:
    """A u32 whose bit k is the `condition` of the k-th of this thread's group of `width` threads in a row."""
    if (size := _width(b, width)) > 32:
        raise Refusal(f"a ballot is of up to 32 threads, not {size}: give a width, as in al.ballot(condition, 32).")
    target = b.variable("uint32", "ballot")
    b.emit(Collective(target, "ballot", (truth(b, condition),), size, location=b.place.location()))
    return target

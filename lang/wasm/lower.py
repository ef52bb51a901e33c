"""Reduces a kernel to the few statements that the writer knows.

`For` becomes `Loop`, arrays become byte addresses, and a thread's id is spelt over its gang and its lane.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from ...devices.dtypes import DTYPES
from .. import ir
from ..analysis.definitions import Definitions
from ..analysis.intervals import LIMITS, Interval, anything
from ..analysis.ranges import Ranges
from ..ir.build import Names, Rewriter, int32, op, select
from ..ir.declare import Statement, effects_of_op
from ..ir.walk import with_operands
from ..simd import cost, privatise
from ..simd.gangs import LANE, Gangs
from ..simd.nodes import ShortLoop
from ..simd.overlaps import Overlap, Overlaps

JUMPS = (ir.Break, ir.Continue, ir.Return)
PARKING = 256  # Scratch where the lanes of operands wait for a loop over them. A whole load may start just below 0.
_ARRAYS = 1024
_SHORT_TURNS = 4096
_UNROLLED_SIZE = 320  # In operations, for all turns.


@dataclass(frozen=True)
class MemoryOp(Statement, operands="address *values ?valid", targets="*targets", effects=effects_of_op):
    """A "load", a "store" or an atomic operation. Only threads for which `valid` holds make it; the others fail."""

    op: str
    array: ir.Array
    memory: str  # "$data" or "$scratch"
    dtype: str
    address: ir.Expr
    harmless: ir.Expr  # An address that can always be read.
    valid: ir.Expr | None
    site: int | None
    targets: tuple[ir.Var, ...]
    values: tuple[ir.Expr, ...]
    overlap: Overlap | None = None


def _counter(start: Interval, stop: Interval, step: Interval) -> Interval:
    if step.low >= 0:
        return Interval(start.low, max(start.low, stop.high - 1), 0, {name: k - 1 for name, k in stop.under.items()})
    least = min(stop.low + 1, start.low)
    return (
        Interval(least, start.high, 0, start.under) if step.high <= 0 else Interval(least, max(start.high, stop.high))
    )


def _fused(name: str, a: ir.Expr, b: ir.Expr) -> ir.Expr:
    first, second = (each.args if isinstance(each, ir.Op) and each.op == "mul" else () for each in (a, b))
    if first and name == "add":
        return op("fma", *first, b)
    if second:
        return op("fma" if name == "add" else "fnma", *second, a)
    return op(name, a, b)


class Lowered(Rewriter):
    """`stmts` is the new body. The scratch from `zeroed.start` to `zeroed.stop` holds arrays, and the rest is free."""

    def __init__(self, kernel: ir.Kernel, gangs: Gangs, definitions: Definitions) -> None:
        super().__init__(Names(pattern="low.{count}", one_count=True).numbered)
        self._gangs, self._definitions, self._facts = gangs, definitions, Ranges(kernel)
        waits = any(isinstance(stmt, ir.Barrier | ir.Reduce) for stmt in ir.statements(kernel.body))
        self.phased = waits and gangs.threads > 1
        self._starts: dict[str, ir.Expr] = {}
        self._overlaps = Overlaps()
        self.top = _ARRAYS
        for array in kernel.arrays:
            self._place(array)
        self.zeroed = range(_ARRAYS, self.top)
        self.privatised = {
            name: (each, self.reserve(4 * privatise.MOST_ITEMS)) for name, each in privatise.find(kernel).items()
        }
        self.stmts = self.rewrite(kernel.body)

    def reserve(self, nbytes: int) -> int:
        start, self.top = self.top, self.top + -(-nbytes // 64) * 64
        return start

    def _place(self, array: ir.Array) -> None:
        """A local array's lanes are interleaved, so that one index for all of them is a whole load."""
        nbytes = DTYPES[array.dtype].itemsize * math.prod(self._facts.of(size).high for size in array.shape)
        if array.space == "shared":
            self._starts[array.name] = int32(self.reserve(nbytes))
            return
        nbytes *= self._gangs.lanes
        start = op("add", op("mul", LANE, DTYPES[array.dtype].itemsize), self.reserve(nbytes * self._gangs.count))
        self._starts[array.name] = op("add", start, op("mul", self._gangs.number, nbytes))

    def rewrite(self, stmts: Iterable[Any]) -> tuple[Any, ...]:
        self._overlaps.passed(None)
        result = super().rewrite(stmts)
        self._overlaps.passed(None)
        return result

    def statement(self, stmt: Any) -> None:
        self._statement(stmt)
        self._overlaps.passed(stmt)

    def _statement(self, stmt: Any) -> None:
        match stmt:
            case ir.Assign():
                self.body.append(ir.Assign(stmt.target, self._value(stmt.value)))
                self._facts.set(stmt.target, self._facts.of(stmt.value))
                return
            case ir.If():
                self._if(stmt)
            case ir.Loop():
                self._facts.enter_loop(ir.statements([stmt]))
                with self._facts.branch():
                    self.body.append(ir.Loop(self.rewrite(stmt.body), None))
            case ir.For():
                self._for(stmt)
            case ir.Load():
                self._access("load", stmt, stmt.targets, ())
            case ir.Store():
                self._access("store", stmt, (), stmt.values)
            case ir.Atomic():
                self._access(stmt.op, stmt, ir.assigned(stmt), stmt.values)
            case ir.Reduce():
                self._reduce(stmt)
            case ir.Barrier() if not self.phased:
                pass
            case _:
                self.body.append(stmt)
        for target in ir.assigned(stmt):
            is_byte = isinstance(stmt, ir.Load) and stmt.array.dtype == "uint8"
            self._facts.set(target, Interval(0, 255) if is_byte else anything(target.type))

    def _if(self, stmt: ir.If) -> None:
        condition, arms, ends = self._value(stmt.condition), [], []
        for holds, body in ((True, stmt.then), (False, stmt.otherwise)):
            with self._facts.branch() as learnt:
                self._facts.assume(stmt.condition, holds)
                arms.append(self.rewrite(body))
            ends += [] if body and isinstance(body[-1], JUMPS) else [learnt]
        self._facts.join(ends)
        self.body.append(ir.If(condition, *arms))

    def _value(self, value: ir.Expr) -> ir.Expr:
        args = tuple(map(self._value, ir.operands(value)))
        match value:
            case ir.Id(of="local"):
                return self._gangs.local_id(value.axis)
            case ir.Op(op="isnan"):
                return op("ne", *[self.reusable(args[0])] * 2)
            case ir.Op(op="isinf"):
                return op("eq", op("abs", args[0]), math.inf)
            case ir.Op(op="add" | "sub") if value.type in ir.FLOATS:
                return _fused(value.op, *args)
            case ir.Op(op="rsqrt"):
                return op("div", ir.Const(value.type, 1.0), op("sqrt", args[0]))
            case ir.Op(op="eq" | "ne") if args[0].type == "bool":
                return op("xor", *args) if value.op == "ne" else op("not", op("xor", *args))
            case ir.Op(op="dot4"):
                for k in (1, 0):
                    if self._definitions.has_small_bytes(value.args[k]):
                        return op("dot4_small", args[1 - k], args[k], args[2])
                return op("dot4", *args)
            case ir.Cast() | ir.Bitcast() if args[0].type == value.type:
                return args[0]
            case ir.Cast(type="bool"):
                return op("ne", args[0], 0)
            case ir.Cast() if args[0].type == "bool":
                return select(args[0], ir.Const(value.type, 1), ir.Const(value.type, 0))
        return with_operands(value, args)

    def _for(self, loop: ir.For) -> None:
        starts, stops, steps = map(self._facts.of, ir.operands(loop))
        start, stop, step = (self._value(each) for each in ir.operands(loop))
        stop, step = (each if isinstance(each, ir.Const) else self.let(each) for each in (stop, step))
        upcoming, dtype = self.let(start), loop.var.type
        least, most = LIMITS[dtype]

        def before(value: ir.Expr, end: ir.Expr) -> ir.Expr:
            up, down = op("lt", value, end), op("gt", value, end)
            if steps.low > 0 or steps.high < 0:
                return up if steps.low > 0 else down
            return select(op("gt", step, 0), up, op("and", op("lt", step, 0), down))

        turn = [ir.Assign(loop.var, upcoming), ir.Assign(upcoming, op("add", loop.var, step))]
        if least <= stops.low + 1 + min(steps.low, -1) and stops.high - 1 + max(steps.high, 1) <= most:
            more = before(upcoming, stop)
        else:  # A step could wrap round, so ask before taking it.
            more = self.let(before(upcoming, stop))
            last_up = op("sub", op("max", stop, op("add", step, least)), step)
            last_down = op("sub", op("min", stop, op("add", step, most)), step)
            last = self.let(last_up if steps.low >= 0 else select(op("gt", step, 0), last_up, last_down))
            turn.append(ir.Assign(more, before(loop.var, last)))
        inside = list(ir.statements(loop.body))
        self._facts.enter_loop([loop, *inside])
        with self._facts.branch():
            self._facts.set(loop.var, _counter(starts, stops, steps))
            body = (ir.If(op("not", more), (ir.Break(),)), *turn, *self.rewrite(loop.body))
        span = max(stops.high - starts.low, starts.high - stops.low)
        if span > _SHORT_TURNS or any(isinstance(stmt, ir.For | ir.Loop) for stmt in inside):
            self.body.append(ir.Loop(body, None))
            return
        fixed = all(fact.low == fact.high for fact in (starts, stops, steps)) and steps.low
        turns = len(range(starts.low, stops.low, steps.low)) if fixed else 0
        straight = all(isinstance(stmt, ir.Assign | ir.Load | ir.Store) for stmt in inside)
        small = turns * (1 + sum(map(cost.size, inside))) <= _UNROLLED_SIZE
        self.body.append(ShortLoop(body, None, turns if straight and small else 0))

    def _access(self, kind: str, stmt: Any, targets: tuple[ir.Var, ...], values: tuple[ir.Expr, ...]) -> None:
        array, count = stmt.array, len(targets or values) if kind in ("load", "store") else 1
        indices = [self.reusable(self._value(index)) for index in stmt.indices]
        checks = []
        for axis, size in enumerate(array.shape):
            span = count if axis == len(indices) - 1 else 1
            fact = self._facts.of(stmt.indices[axis])
            if stmt.site is not None and not (fact.low >= 0 and self._facts.inside(fact, size, span)):
                room = op("max", op("sub", size, span - 1), 0) if span > 1 else size
                checks.append(op("lt", ir.Cast("uint32", indices[axis]), ir.Cast("uint32", room)))
        valid = reduce(lambda a, b: op("and", a, b), checks) if checks else None
        row: ir.Expr = int32(0)
        for index, size in zip(indices[:-1], array.shape[1:], strict=True):
            row = op("mul", op("add", row, index), size)
        apart = DTYPES[array.dtype].itemsize * (self._gangs.lanes if array.space == "local" else 1)

        def address_from(start: ir.Expr) -> ir.Expr:
            """The row's part stands apart, so that Cranelift can work it out once for a loop along the row."""
            start = op("add", start, op("mul", row, apart)) if len(indices) > 1 else start
            return op("add", start, op("mul", indices[-1], apart))

        start = self._starts.get(array.name) or ir.Var("int32", array.name)
        address = address_from(start)
        memory, harmless = ("$data", start) if array.space == "global" else ("$scratch", int32(_ARRAYS))
        values, dtype, results = tuple(map(self._value, values)), array.dtype, targets
        if dtype == "bool":
            values = tuple(select(value, int32(1), int32(0)) for value in values)
            dtype, results = "uint8", tuple(self.variable("int32") for _ in targets)
        access = MemoryOp(kind, array, memory, dtype, address, harmless, valid, stmt.site, results, values)
        if array.name in self.privatised:
            each, place = self.privatised[array.name]
            private = replace(access, memory="$scratch", address=address_from(int32(place)))
            arms: list[Any] = [(private,), (access,)]
            self.body.append(ir.If(each.in_use, *arms))
        elif count == 1 or apart == DTYPES[dtype].itemsize == 4:
            self.body.append(replace(access, overlap=self._overlaps.of(stmt)) if kind == "load" else access)
        else:
            address, valid = self.let(address), valid and self.let(valid)
            for k in range(count):
                at, item = op("add", address, k * apart), slice(k, k + 1)
                self.body.append(replace(access, address=at, valid=valid, targets=results[item], values=values[item]))
        if results is not targets:
            self.body += [ir.Assign(target, op("ne", word, 0)) for target, word in zip(targets, results, strict=True)]

    def _reduce(self, stmt: ir.Reduce) -> None:
        """What is left of `Reduce` is over the whole block, and its target is set at the `Barrier` that follows."""
        dtype, (columns, rows, _), threads = stmt.target.type, self._gangs.block, self._gangs.threads
        if stmt.width == 1:
            self.statement(ir.Assign(stmt.target, stmt.value))
            return
        total = self.variable(dtype)
        if stmt.width == threads:
            self.body += [ir.Reduce(total, stmt.op, self._value(stmt.value), threads), ir.Barrier()]
            self.body.append(ir.Assign(stmt.target, total))
            return
        x, y, z = (ir.Id("local", axis) for axis in range(3))
        thread = op("add", op("mul", op("add", op("mul", z, rows), y), columns), x)
        given, totals = (ir.Array(self.variable(dtype).name, dtype, "shared", (int32(threads),)) for _ in range(2))
        self._place(given)
        self._place(totals)
        member, item, first = self.variable("int32"), self.variable(dtype), op("mul", thread, stmt.width)
        turn = (ir.Load((item,), given, (op("add", first, member),), None), ir.Assign(total, op(stmt.op, total, item)))
        one_group = (
            ir.Load((total,), given, (first,), None),
            ir.For(member, int32(1), int32(stmt.width), int32(1), turn, None),
            ir.Store((total,), totals, (thread,), None),
        )
        for step in (
            ir.Store((stmt.value,), given, (thread,), None),
            ir.Barrier(),
            ir.If(op("lt", thread, threads // stmt.width), one_group),
            ir.Barrier(),
            ir.Load((stmt.target,), totals, (op("shr", thread, stmt.width.bit_length() - 1),), None),
        ):
            self.statement(step)

"""Writes the statements of one phase, for one gang. Code never runs with no lane on."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ...devices.wasm.binary import CANCEL
from .. import ir
from ..ir.declare import JUMPS, UnknownNode
from ..ir.walk import effects, has_effect
from ..passes.arithmetic import identity
from ..passes.nodes import Fence
from ..simd import cost
from ..simd.nodes import ShortLoop, Usual
from . import instructions as ins
from .access import ON, AccessWriter
from .lower import MemoryOp
from .notes import NoteWriter
from .values import BEGIN, END, LIKELY, UNLIKELY, ZEROS, Values, get, i32

ALIVE = get("$alive")  # The lanes that have not returned.
_SETTLE_OPERATIONS = 6
_SETTLE_LOADS = 10  # Most of the 16 vector registers of x86-64.
_UNROLLED_ACCESSES = 24  # Past this many, the time to compile counts for more than the time to run.


class _Loop(NamedTuple):
    done: str
    turn: str
    staying: str | None  # If lanes can part, the local that holds those that have not left; "" where `$on` does.


def poll(loop: ir.Loop) -> str:
    return "" if isinstance(loop, ShortLoop) else f"(br_if $cancelled (i32.atomic.load $data {i32(CANCEL)}))"


class GangWriter:
    def __init__(self, values: Values, kernel: ir.Kernel, notes: NoteWriter) -> None:
        self.v, self._kernel, self._notes, self._divergence = values, kernel, notes, values.divergence
        self._labels = itertools.count()
        self._loops: list[_Loop] = []
        self._skips: list[str] = []  # Where to go when no lane is left on.
        self._unrolled = 0
        self.at_edges = False  # Whether other code serves the gangs that are clear of all edges.
        self._parted = False  # Whether lanes may be idle here in most gangs, and not only at an edge.
        self._forget()

    def label(self, name: str) -> str:
        return f"${name}:{next(self._labels)}"

    def skippable(self, body: Sequence[ir.Stmt], test: bool = False, finish: Sequence[str] = ()) -> None:
        self._forget()
        self._skips.append(self.label("skip"))
        self.v.emit(f"block {self._skips[-1]}")
        if test:
            self._skip_if_idle()
        self._statements(body)
        self.v.emit(*finish, "end")
        self._skips.pop()

    def _statements(self, body: Sequence[ir.Stmt]) -> None:
        for stmt in body:
            self.statement(stmt)

    def statement(self, stmt: ir.Stmt) -> None:
        v = self.v
        v.next_statement()
        v.lines.append(BEGIN)
        branches = isinstance(stmt, ir.If) or (isinstance(stmt, MemoryOp) and not stmt.targets)
        loads = isinstance(stmt, MemoryOp) and stmt.targets
        if (branches and self._computed >= _SETTLE_OPERATIONS) or (loads and self._loaded >= _SETTLE_LOADS):
            self._settle()
        match stmt:
            case ir.Assign(target=target, value=value):
                if self._divergence.stride_of(target):
                    v.set(f"${target.name}", v.scalar(value))
                else:
                    self._assign(stmt, target, [v.lanes_where(value)] if v.is_lane_set(target) else v.vectors(value))
                    self._computed += cost.size(value)
                    self._unsettled |= {local: None for local, kind in v.parts(target) if kind == "v128"}
            case MemoryOp():
                self._access(stmt)
                v.restart = v.restart if stmt.op == "load" else None
            case Usual() if self.at_edges:
                self._statements(stmt.otherwise)
            case Usual():
                self._usual(stmt)
            case ir.If() if self._divergence.stride_of(stmt.condition):
                with v.when(v.scalar(stmt.condition)):
                    self._statements(stmt.then)
                    v.emit("else" * bool(stmt.otherwise))
                    self._statements(stmt.otherwise)
            case ir.If() | ir.Loop():
                outer = self._parted
                if isinstance(stmt, ir.If):
                    self._parting_if(stmt)
                else:
                    self._parted |= bool(self._divergence.partings[id(stmt)])
                    self._loop(stmt)
                self._parted = outer
            case ir.Fail():
                self._notes.note(stmt, ON)
            case Fence():
                v.emit("(atomic.fence)")
            case ir.Reduce():
                self._accumulate(stmt)
            case ir.Break() | ir.Continue() | ir.Return():
                self._jump(stmt)
            case _:
                raise UnknownNode(stmt, "the wasm generator")
        v.lines.append(END)

    def _assign(self, stmt: ir.Stmt, target: ir.Var, parts: list[str]) -> None:
        v, names = self.v, [local for local, _ in self.v.parts(target)]
        if (id(stmt), target.name) in self._divergence.blended:
            if v.is_lane_set(target):
                parts = [f"(i32.xor {get(names[0])} (i32.and {ON} (i32.xor {get(names[0])} {parts[0]})))"]
            elif self._parted:
                parts = v.only(ON, parts, v.vectors(target), target.type)
            else:
                new = [v.temporary("v128") for _ in parts]
                v.set_each(new, parts)
                parts = [get(local) for local in new]
                with v.when(f"(i32.ne {ON} {v.all_lanes})", UNLIKELY):
                    v.set_each(new, v.only(ON, parts, v.vectors(target), target.type))
        if start := v.parked.get(target.name):
            v.emit(*(f"(v128.store $scratch {i32(start + 16 * k)} {part})" for k, part in enumerate(parts)))
        else:  # All are worked out before any is set, for a cast reads several.
            v.emit(*parts, *(f"(local.set {local})" for local in reversed(names)))

    def _access(self, access: MemoryOp) -> None:
        v = self.v
        self._loaded += sum(len(v.parts(target)) for target in access.targets)
        unroll = self._unrolled < _UNROLLED_ACCESSES and (access.op == "load" or not self.at_edges)
        writer = AccessWriter(v, access, partial(self._notes.note, access), unroll)
        if not writer.is_uniform():
            self._unrolled += not writer.spaced
            for target, parts in zip(access.targets, writer.in_lanes(), strict=True):
                self._assign(access, target, parts)
            return
        for target, result in zip(access.targets, writer.once(), strict=True):
            if self._divergence.stride_of(target):
                v.set(f"${target.name}", result)
            else:
                self._assign(access, target, [f"({ins.VECTOR[target.type]}.splat {result})"] * len(v.parts(target)))

    def _settle(self) -> None:
        """Cranelift keeps loads in order but puts arithmetic off until it is needed, so a long sum would spill
        all that it loads, and a value would be worked out again in each branch that reads it.

        A branch that is always taken, with other values on its other side, makes them needed here.
        """
        if self._unsettled:
            others = (f"(local.set {local} {ZEROS})" for local in self._unsettled)
            self.v.emit(f"(i32.eqz {get('$end')})", UNLIKELY, "if", *others, "end")
        self._forget()

    def _forget(self) -> None:
        """Start counting the vectors that are computed, the operations that takes, and the values that are loaded."""
        self._unsettled: dict[str, None] = {}
        self._computed = self._loaded = 0

    def _skip_if_idle(self) -> None:
        self.v.emit(f"(br_if {self._skips[-1]} (i32.eqz {ON}))")

    def _usual(self, stmt: Usual) -> None:
        read = self.v.read  # A group of overlapping loads may have begun before it.

        def arm(body: Sequence[ir.Stmt]) -> None:
            self.v.read = dict(read)
            self._forget()
            self._statements(body)
            self._forget()

        self.v.either([*map(self.v.scalar, stmt.tests)], lambda: arm(stmt.then), lambda: arm(stmt.otherwise))

    def _parting_if(self, stmt: ir.If) -> None:
        v, others = self.v, self.v.local(f"$others:{len(self._skips)}")
        jumps = has_effect([stmt], JUMPS)
        exits = not stmt.otherwise and bool(stmt.then) and JUMPS in effects(stmt.then[-1])
        self._parted |= (usual := v.surely(stmt.condition, not exits)) is None
        if v.assume(usual):
            self._statements(() if exits else stmt.then)
            return
        v.restart = None  # Lanes are expected to part here, so what follows would often have to start again.
        past = self.label("past")
        v.emit(f"block {past}")

        def together() -> None:
            v.emit(f"(br {past})" if exits else f"(local.set {others} {i32(0)})")

        def apart() -> None:
            chosen = v.keep(f"(i32.and {ON} {v.exact_lanes(stmt.condition)})", "i32")
            if not stmt.otherwise:
                v.emit(f"(i32.eqz {chosen})", LIKELY * exits, f"br_if {past}")
            v.set(others, f"(i32.xor {ON} {chosen})")
            v.set("$on", chosen)

        v.either(usual, together, apart)
        self.skippable(stmt.then, test=bool(stmt.otherwise))
        if stmt.otherwise:
            v.emit(ON, get(others), "(local.set $on)", f"(local.set {others})")
            self.skippable(stmt.otherwise, test=True)
        v.set("$on", f"(i32.or {ON} {get(others)})")
        if jumps:
            self._skip_if_idle()
        v.emit("end")

    def _loop(self, stmt: ir.Loop) -> None:
        v, depth, again = self.v, len(self._loops), self.label("again")
        self._forget()
        if isinstance(stmt, ShortLoop) and stmt.turns:
            start = len(v.lines)
            self._statements(stmt.body[1:])
            self._settle()
            v.lines += v.lines[start:] * (stmt.turns - 1)
            return
        if not self._divergence.partings[id(stmt)]:
            self._loops.append(loop := _Loop(self.label("done"), again, None))
            v.emit(f"block {loop.done}", f"loop {again}", poll(stmt))
            self._statements(stmt.body)
            v.emit(f"(br {again})", "end", "end")
            self._loops.pop()
            return
        entered, staying = v.local(f"$entered:{depth}"), v.local(f"$staying:{depth}")
        returns = any(isinstance(each, ir.Return) for each in ir.statements(stmt.body))
        alive = ALIVE if returns else i32(-1)
        v.emit(f"(local.set {entered} (local.tee {staying} {ON}))", f"loop {again}", poll(stmt))
        if any(isinstance(each, ir.Continue) for each in ir.statements(stmt.body)):
            self._loops.append(_Loop("", "", staying))
            self.skippable(stmt.body)
            v.emit(f"(br_if {again} (local.tee $on (i32.and {get(staying)} {alive})))")
        else:  # Lanes that go idle have left, so the way out need not meet the way round, and cost it spills.
            self._loops.append(_Loop("", "", ""))
            self.skippable(stmt.body, finish=[f"(br {again})"])
        v.emit("end")
        self._loops.pop()
        v.set("$on", f"(i32.and {get(entered)} {alive})")
        if returns:
            self._skip_if_idle()

    def _jump(self, stmt: ir.Break | ir.Continue | ir.Return) -> None:
        v = self.v
        if isinstance(stmt, ir.Return):
            v.set("$alive", f"(i32.xor {ALIVE} {ON})")
        elif (loop := self._loops[-1]).staying is None:
            v.emit(f"(br {loop.done if isinstance(stmt, ir.Break) else loop.turn})")
            return
        elif isinstance(stmt, ir.Break) and loop.staying:
            v.set(loop.staying, f"(i32.xor {get(loop.staying)} {ON})")
        v.emit(f"(local.set $on {i32(0)})", f"(br {self._skips[-1]})")

    # A reduction over the block: each gang adds to one vector, whose lanes are combined when all have.

    def start_total(self, stmt: ir.Reduce) -> None:
        self.v.set(self.v.local("$total", "v128"), _identity(stmt))

    def _accumulate(self, stmt: ir.Reduce) -> None:
        v, dtype = self.v, stmt.target.type
        parts, recipe = v.vectors(stmt.value), ins.vector(stmt.op, dtype, 2) or ()
        if (self._kernel.info.block or (0,))[0] % v.lanes:
            parts = v.only(ON, parts, [_identity(stmt)] * len(parts), dtype)
        while len(parts) > 1:
            parts = [*parts[2:], v.apply(recipe, parts[:2], "v128")]
        v.set("$total", v.apply(recipe, [get("$total"), parts[0]], "v128"))

    def finish_total(self, stmt: ir.Reduce) -> None:
        self.v.set(f"${stmt.target.name}", self.v.fold(stmt.op, stmt.target.type, [get("$total")]))


def _identity(stmt: ir.Reduce) -> str:
    return ins.vector_constant(stmt.target.type, identity(stmt.op, stmt.target.type))

"""Writes the statements of one phase, for one gang. Only arithmetic ever runs with no lane on."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from .. import ir
from ..ir.declare import JUMPS, UnknownNode
from ..ir.walk import effects, has_effect
from ..passes.arithmetic import identity
from ..passes.nodes import Fence
from ..simd import cost
from ..simd.gangs import Gangs
from ..simd.nodes import ShortLoop, Usual
from .access import AccessWriter
from .atomics import AtomicWriter
from .code import Slot, Value, kind_of
from .lower import ItemOp
from .notes import NoteWriter
from .values import Values

_UNROLLED_ACCESSES = 24  # Past this many, the time to compile counts for more than the time to run.
_BRANCHLESS_SIZE = 16  # In operations. So few cost less than a branch that is hard to predict.


class _Loop(NamedTuple):
    done: str
    again: str
    staying: Slot | None  # If lanes can part: those that have not left.


class GangWriter:
    def __init__(self, values: Values, notes: NoteWriter, gangs: Gangs) -> None:
        self.v, self._notes, self._gangs, self._divergence = values, notes, gangs, values.divergence
        self.alive = values.slot(values.all_lanes.kind)  # The lanes that have not returned.
        self.totals: dict[str, Slot] = {}  # Of reductions: each gang adds to one vector.
        self._loops: list[_Loop] = []
        self._skips: list[str] = []  # Where to go when no lane is left on.
        self._unrolled = 0

    def poll(self, loop: ir.Loop) -> None:
        if not isinstance(loop, ShortLoop):
            word = self.v.define("i32", 0, "load atomic i32, ptr %cancel monotonic, align 4")
            self.v.jump_unless(self.v.compare("eq", word, 0), "end", likely=True)

    def skippable(self, body: Sequence[ir.Stmt], test: bool = False, finish: Callable[[], object] = object) -> None:
        self._skips.append(self.v.label("skip"))
        if test:
            self._skip_if_idle()
        self.statements(body)
        finish()
        self.v.start(self._skips.pop())

    def statements(self, body: Sequence[ir.Stmt]) -> None:
        v = self.v
        for stmt in body:
            match stmt:
                case ir.Assign(target=target, value=value):
                    self._assign(stmt, target, (v.scalar if self._divergence.stride_of(target) else v.vector)(value))
                case ItemOp():
                    self._access(stmt)
                case ir.If() if self._divergence.stride_of(stmt.condition):
                    arms = (lambda arm=arm: self.statements(arm) for arm in (stmt.then, stmt.otherwise))
                    tests = stmt.tests if isinstance(stmt, Usual) else [stmt.condition]
                    v.either([*map(v.scalar, tests)], next(arms), next(arms), likely=isinstance(stmt, Usual))
                case ir.If():
                    self._parting_if(stmt)
                case ir.Loop():
                    self._loop(stmt)
                case ir.Fail():
                    self._notes.note(stmt, v.get(v.on))
                case Fence():
                    v.emit("fence seq_cst")
                case ir.Reduce():
                    self._accumulate(stmt)
                case ir.Break() | ir.Continue() | ir.Return():
                    self._jump(stmt)
                case _:
                    raise UnknownNode(stmt, "the LLVM generator")

    def _assign(self, stmt: ir.Stmt, target: ir.Var, value: Value) -> None:
        v, slot = self.v, self.v.variable(target)
        value = value if value.lanes else v.splat(value, slot.lanes)
        if (id(stmt), target.name) in self._divergence.blended:
            value = v.select(v.mask(v.get(v.on)), value, v.get(slot))
        v.set(slot, value)

    def _access(self, access: ItemOp) -> None:
        kind = AccessWriter if access.op in ("load", "store") else AtomicWriter
        results = kind(self.v, access, partial(self._notes.note, access)).write(self._unrolled < _UNROLLED_ACCESSES)
        self._unrolled += not self._divergence.stride_of(access.index)
        for target, result in zip(access.targets, results, strict=True):
            self._assign(access, target, result)

    def _skip_if_idle(self) -> None:
        self.v.jump_unless(self.v.is_any(self.v.get(self.v.on)), self._skips[-1])

    def _parting_if(self, stmt: ir.If) -> None:
        v, on, past = self.v, self.v.get(self.v.on), self.v.label("past")
        exits = not stmt.otherwise and bool(stmt.then) and JUMPS in effects(stmt.then[-1])
        if exits:  # Most gangs go straight on.
            v.either(v.surely(stmt.condition, False), lambda: v.jump(past), object)
        chosen = v.binary("and", on, v.lanes_where(stmt.condition))
        if exits:
            v.jump_unless(v.is_any(chosen), past, likely=False)
        left = []
        for arm, lanes in ((stmt.then, chosen), (stmt.otherwise, v.binary("xor", on, chosen))):
            v.set(v.on, lanes)
            self.skippable(arm, test=not exits and not _is_cheap(arm))
            left.append(v.get(v.on))
        if has_effect([stmt], JUMPS):
            v.set(v.on, v.binary("or", *left))
            self._skip_if_idle()
        else:
            v.set(v.on, on)
        v.start(past)

    def _loop(self, stmt: ir.Loop) -> None:
        v, entered = self.v, self.v.get(self.v.on)
        if isinstance(stmt, ShortLoop) and stmt.turns:
            self.statements(stmt.body[1:] * stmt.turns)
            return
        parts = self._divergence.partings[id(stmt)]
        self._loops.append(
            loop := _Loop(v.label("done"), v.label("again"), v.slot(entered.kind, 0, entered) if parts else None)
        )
        v.start(loop.again)
        self.poll(stmt)
        if not loop.staying:
            self.statements(stmt.body)
            v.jump(loop.again, loop.done)
        else:
            inside = set(map(type, ir.statements(stmt.body)))

            def alive(lanes: Value) -> Value:
                return v.binary("and", lanes, v.get(self.alive)) if ir.Return in inside else lanes

            if ir.Continue in inside:
                self.skippable(stmt.body)
                v.set(v.on, staying := alive(v.get(loop.staying)))
                v.jump_unless(v.compare("eq", staying, 0), loop.again)
            else:  # Lanes that go idle have left.
                self.skippable(stmt.body, finish=lambda: v.jump(loop.again))
            v.set(v.on, alive(entered))
            if ir.Return in inside:
                self._skip_if_idle()
        self._loops.pop()

    def _jump(self, stmt: ir.Break | ir.Continue | ir.Return) -> None:
        v = self.v
        if isinstance(stmt, ir.Return):
            leaves = self.alive
        elif (loop := self._loops[-1]).staying:
            leaves = loop.staying if isinstance(stmt, ir.Break) else None
        else:
            v.jump(loop.done if isinstance(stmt, ir.Break) else loop.again)
            return
        if leaves:
            v.set(leaves, v.binary("xor", v.get(leaves), v.get(v.on)))
        v.set(v.on, 0)
        v.jump(self._skips[-1])

    def start_total(self, stmt: ir.Reduce) -> None:
        dtype = stmt.target.type
        self.totals[stmt.target.name] = self.v.slot(kind_of(dtype), self.v.lanes, identity(stmt.op, dtype))

    def _accumulate(self, stmt: ir.Reduce) -> None:
        v, total = self.v, self.totals[stmt.target.name]
        more = v.op(stmt.op, stmt.target.type, old := v.get(total), v.vector(stmt.value))
        v.set(total, v.select(v.mask(v.get(v.on)), more, old) if self._gangs.in_block else more)

    def finish_total(self, stmt: ir.Reduce) -> None:
        v, target = self.v, stmt.target
        v.set(v.variable(target), v.fold(stmt.op, target.type, v.get(self.totals[target.name])))


def _is_cheap(body: Sequence[ir.Stmt]) -> bool:
    return all(isinstance(stmt, ir.Assign) for stmt in body) and sum(map(cost.size, body)) <= _BRANCHLESS_SIZE

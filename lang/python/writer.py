"""A kernel's statements as Python's. `devices/debug/program.py` says what the code is given, and what it yields."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ...devices.debug.memory import LOADED
from ...devices.debug.program import BREAKPOINT, SPIN, STALLED, STEP, STUCK
from ...devices.debug.races import POLL
from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.build import op, select
from ..ir.declare import Location, UnknownNode
from ..ir.nodes import Breakpoint, Collective, Report
from ..ir.walk import item_count, map_operands
from ..passes import softmath
from ..passes.faults import AsWritten
from ..passes.nodes import Strided
from .flow import Signals, may_wait, state_of
from .looks import looks
from .values import Values, decoded, encoded, fitted, zero

_MOST_LOOPS = 16  # Python refuses over 20 in one function,
_MOST_DEPTH = 24  # and over 200 open brackets, of which an operator takes up to four.
_TURNS = 256  # After so many, any `while` lets other threads run.

Accessing = ir.Load | ir.Store | ir.Atomic


class Line(NamedTuple):
    """What a line of the code comes from."""

    stmt: ir.Stmt | None
    location: Location | None
    loops: tuple[ir.For | ir.Loop, ...]  # Those around it.
    indices: Sequence[str] = ()  # Of the item that it touches.


class Writer(Values):
    def __init__(self) -> None:
        super().__init__()
        self.texts: list[str] = []
        self.lines: list[Line] = []
        self._at, self._indent, self._count = Line(None, None, ()), 0, 0
        self._kernel: ir.Kernel | None = None
        self._looked: dict[int, list[tuple[int, Line, bool]]] = {}  # By atomic: the looks, and if it ends each.

    def emit(self, text: str, indices: Sequence[str] = ()) -> None:
        """`$` stands for the number of this line."""
        self.texts.append(" " * 4 * self._indent + text.replace("$", str(len(self.texts) + 1)))
        self.lines.append(self._at._replace(indices=indices) if indices else self._at)

    @contextmanager
    def _under(self, head: str, indices: Sequence[str] = ()) -> Iterator[None]:
        self.emit(head, indices)
        self._indent, count = self._indent + 1, len(self.texts)
        yield
        if len(self.texts) == count:
            self.emit("pass")
        self._indent -= 1

    def _temporary(self, text: str) -> str:
        self._count += 1
        self.emit(f"_{self._count} = {text}")
        return f"_{self._count}"

    def _shallow(self, expr: ir.Expr, depth: int = 0) -> ir.Expr:
        if depth == _MOST_DEPTH and ir.operands(expr):
            return ir.Var(expr.type, self._temporary(self._value(expr)))
        return map_operands(expr, lambda operand: self._shallow(operand, depth + 1))

    def _value(self, expr: ir.Expr) -> str:
        return self.text(self._shallow(expr))

    def thread(self, kernel: ir.Kernel) -> None:
        self._kernel, self.signals, self._as_written = kernel, Signals(kernel.body), AsWritten(kernel)
        self._looks = looks(kernel.body)
        ids = [f"{of}_{axis}" for of in ("local", "block", "grid") for axis in "xyz"]
        given = [*kernel.params, *(array for array in kernel.arrays if array.space == "shared")]
        with self._under(f"def thread({', '.join(['launch', 'stepping', *ids, *(each.name for each in given)])}):"):
            for each in kernel.params:
                if isinstance(each, ir.Var) and each.type not in ir.INTEGERS:
                    self.emit(f"{each.name} = {fitted(each.name, each.type)}")
            for each in kernel.variables:
                self.emit(f"{each.name} = {zero(each.type)}")
            for each in kernel.arrays:
                if each.space == "local":
                    self.emit(f"{each.name} = launch.memory.local({item_count(each)}, {each.dtype!r})")
            self.emit("order, looked = launch.memory.order, {}")
            self.emit("if False: yield")
            self._body(kernel.body)

    def routine(self, name: str, dtype: str) -> None:
        params = [ir.Var(dtype, each) for each in "xy"[: ir.OPERATORS[name][0]]]
        routine = softmath.routine(name, params, regroups=False, has_opaque=False)
        self._kernel = None
        with self._under(f"def {name}_{dtype}({', '.join(each.name for each in params)}):"):
            self._body(routine.body)
            self.emit(f"return {self._value(routine.result)}")

    def _body(self, body: Sequence[ir.Stmt]) -> None:
        around, latest = self._at, None
        for stmt in body:
            self._at = Line(stmt, stmt.location or around.location, around.loops)
            if self._kernel and stmt.location and stmt.location is not latest:
                self.emit(f"if stepping: yield {STEP!r}")
                latest = stmt.location
            self._statement(stmt)
        self._at = around

    def _statement(self, stmt: ir.Stmt) -> None:
        match stmt:
            case ir.Assign():
                self.emit(f"{stmt.target.name} = {self._value(stmt.value)}")
            case ir.Load() | ir.Store() | ir.Atomic():
                self._access(stmt)
            case ir.If():
                with self._under(f"if {self._value(stmt.condition)}:"):
                    self._body(stmt.then)
                if stmt.otherwise:
                    with self._under("else:"):
                        self._body(stmt.otherwise)
            case ir.For() | ir.Loop():
                self._loop(stmt)
            case ir.Break() | ir.Continue() | ir.Return():
                self.emit({ir.Break: "break", ir.Continue: "continue", ir.Return: "return True"}[type(stmt)])
            case ir.Barrier():
                self.emit("yield ($,)")
            case Breakpoint():
                self.emit(f"yield {BREAKPOINT!r}")
            case ir.Reduce() | Collective():
                self._exchange(stmt)
            case ir.Fail():
                self.emit(f"launch.reports.fail({stmt.site})")
            case Report():
                self.emit(f"launch.reports.report({', '.join([str(stmt.site), *map(self._value, stmt.values)])})")
            case _:
                raise UnknownNode(stmt, "the generator for debug")

    def _loop(self, loop: ir.For | ir.Loop) -> None:
        if not self._at.loops or len(self._at.loops) % _MOST_LOOPS:
            return self._turns(loop)
        with self._under("def loops():"):
            if names := {target.name for stmt in ir.statements([loop]) for target in ir.assigned(stmt)}:
                self.emit(f"nonlocal {', '.join(sorted(names))}")
            self.emit("if False: yield")
            self._turns(loop)
        self.emit("if (yield from loops()): return True")

    def _turns(self, loop: ir.For | ir.Loop) -> None:
        outside, self._at = self._at, self._at._replace(loops=(*self._at.loops, loop))
        if isinstance(loop, ir.For):
            start, stop, step = map(self._value, ir.operands(loop))
            steps = f"range({start}, {stop}, {step})" + (
                "" if getattr(loop.step, "value", 0) else f" if {step} else ()"
            )
            with self._under(f"for {loop.var.name} in {steps}:"):
                self._body(loop.body)
        elif not self._kernel:
            with self._under("while True:"):
                self._body(loop.body)
        else:
            seen, every = self._temporary("None"), 1 if id(loop) in self.signals.spinning else _TURNS
            state = f"repr(({', '.join(['launch.memory.changes', *state_of(loop)])},))"  # As NaN equals nothing.
            stuck = STUCK if every == 1 or may_wait(loop) else STALLED
            with self._under(f"for {seen}_turn in count():"):
                with self._under(f"if {seen}_turn and {seen}_turn % {every} == 0:"):
                    self.emit(f"yield {stuck!r} if {seen} == ({seen} := {state}) else {SPIN!r}")
                self._body(loop.body)
        self._at = outside

    def _exchange(self, stmt: ir.Reduce | Collective) -> None:
        value = f"({', '.join(map(self._value, ir.operands(stmt)))})"
        dtype, combine = stmt.target.type, stmt.op
        held = str(DTYPES[dtype].compute)
        if stmt.op not in ("shuffle", "ballot"):
            two = self.text(op("add" if stmt.op == "scan" else stmt.op, ir.Var(held, "a"), ir.Var(held, "b")))
            combine = f"partial({'scan' if stmt.op == 'scan' else 'reduce'}, lambda a, b: {two})"
        answer = f"(yield $, {combine}, {stmt.width}, {value})"
        self.emit(f"{stmt.target.name} = {answer if held == dtype else fitted(answer, dtype)}")

    def _access(self, stmt: Accessing) -> None:
        array = stmt.array
        texts = [self._value(index) for index in stmt.indices]
        is_kept = isinstance(stmt, ir.Store) or len(ir.assigned(stmt)) < 2
        index = [text if is_kept and text.isidentifier() or text.isdigit() else self._temporary(text) for text in texts]
        shape = [self.text(extent) for extent in array.shape]
        items = 1 if isinstance(stmt, ir.Atomic) else len(stmt.targets if isinstance(stmt, ir.Load) else stmt.values)
        ends = [*shape[:-1], shape[-1] + " - 3" * (items == 4)]
        with self._under(f"if {' and '.join(f'0 <= {each} < {end}' for each, end in zip(index, ends, strict=True))}:"):
            if tests := self.signals.steered.get(id(stmt)):
                self.emit(f"order.steered = {tuple(sorted(tests))}")
            for k in range(items):
                self._item(stmt, k, [*index[:-1], f"({index[-1]} + {k})" if k else index[-1]])
            if tests:
                self.emit("order.steered = ()")
        with self._under("else:"):
            written, (extents, *form) = self._as_written.of(array, stmt.indices, items)
            facts = [f"({', '.join(map(self._value, each))},)" for each in (written, extents)]
            self.emit(f"launch.reports.out_of_range({', '.join(map(str, (stmt.site, *facts, *form)))})", index)
            for target in ir.assigned(stmt):
                self.emit(f"{target.name} = {zero(target.type)}")

    def _item(self, stmt: Accessing, k: int, index: list[str]) -> None:
        name, dtype, flat = stmt.array.name, stmt.array.dtype, self._flat(stmt.array, index)
        acquires = POLL if id(stmt) in self.signals.polls else self.signals.tests.get(id(stmt))
        if isinstance(stmt, ir.Load):
            is_atomic = acquires == POLL or self._notes_a_look(stmt, index)
            target, load = stmt.targets[k].name, f"{name}.load({flat}, $)"
            if is_atomic or dtype not in LOADED:
                load = decoded(f"{name}.atomic_load({flat}, $, {acquires})" if is_atomic else load, dtype)
            self.emit(f"{target} = {load}", index)
            if dtype == "float32":
                self.emit(f"if {target} != {target}: {target} = {decoded(f'{name}.bits[{flat}]', dtype)}")
        elif isinstance(stmt, ir.Store):
            given = f"{flat}, {encoded(self._value(stmt.values[k]), dtype)}, $"
            self.emit(f"{name}.{'set_flag' if name in self.signals.polled else 'store'}({given})", index)
        else:
            self._check_looks(stmt, index)
            old = ir.Var(dtype, "old")
            load = f"{name}.atomic_load({flat}, $, {acquires}, {stmt.op != 'exchange'})"
            self.emit(f"old = {decoded(load, dtype)}", index)
            new = encoded(self._value(_changed(stmt.op, old, stmt.values)), dtype)
            self.emit(
                f"{name}.atomic_store({flat}, {new}, $, {name in self.signals.released}, {acquires == POLL})", index
            )
            if stmt.target:
                self.emit(f"{stmt.target.name} = old")

    def _notes_a_look(self, load: ir.Load, index: list[str]) -> bool:
        if len(load.targets) > 1 or not (atomics := self._looks.get(id(load))):
            return False
        key = len(self.texts)
        self.emit(f"looked[{key}] = {', '.join(index)},")
        for atomic in atomics:
            self._looked.setdefault(id(atomic), []).append((key, self._at, atomic is atomics[-1]))
        return True

    def _check_looks(self, atomic: ir.Atomic, index: list[str]) -> None:
        """One that was at another item than all its atomics was a load like any other."""
        own = self._at
        for key, line, is_last in self._looked.get(id(atomic), ()):
            self.emit(f"if looked.get({key}) == ({', '.join(index)},): del looked[{key}]")
            if is_last:
                self._at, theirs = line, [f"looked[{key}][{axis}]" for axis in range(len(index))]
                self.emit(
                    f"if {key} in looked: {atomic.array.name}.load({self._flat(atomic.array, theirs)}, $)", theirs
                )
                self._at = own
                self.emit(f"looked.pop({key}, None)")

    def _flat(self, array: ir.Array, index: list[str]) -> str:
        if isinstance(array, Strided):
            steps = (f"{each} * {self.text(stride)}" for each, stride in zip(index, array.strides, strict=True))
            return " + ".join([self.text(array.origin), *steps])
        flat = index[0]
        for each, extent in zip(index[1:], array.shape[1:], strict=True):
            flat = f"({flat} * {self.text(extent)} + {each})"
        return flat


def _changed(name: str, old: ir.Var, values: Sequence[ir.Expr]) -> ir.Expr:
    if name == "cas":
        return select(op("eq", old, values[0]), values[1], old)
    return values[0] if name == "exchange" else op(name, old, values[0])

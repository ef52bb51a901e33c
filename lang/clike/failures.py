"""How C-like code fails. A thread keeps its last failure in variables, and writes the error word as it ends.

A check should set just one variable, as a GPU spends time even on a branch that it does not take. So an index that
follows from ids and parameters is not noted, but worked out again. In a loop, an access notes its index alone, in a
variable of its own, which tells the site too.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from ...devices.records import OWN_SITE, SITE
from .. import ir
from ..ir.build import Builder, int32, op, select
from ..ir.declare import node
from ..ir.walk import Body, map_operands, subexpressions, with_operands
from ..passes import faults
from ..passes.context import Context
from ..passes.nodes import Access, OutOfRange

# Operators that cannot trap, wherever they are moved to, by the names that they have where they may wrap.
_MOVABLE = {"+": "add", "-": "sub", "*": "mul"} | {name: name for name in ("add", "sub", "mul", "min", "max")}
_MOST_SIZE = 24  # Of an index that is worked out again,
_MOST_CASES = 24  # and the cases after which none is.
_MOST_OWN = 4  # Variables in one loop. Each takes a register.
_NONE = -(2**31)  # In such a variable. This index is noted as the next, which is far rarer, and is told as this.


@node
class Returning(ir.Assign):
    """With the `Break` after it, this stands for a `Return` from within a loop."""


class Failures:
    def __init__(self, kernel: ir.Kernel, context: Context, builder: Builder) -> None:
        self._kernel, self._b, self._faults = kernel, builder, faults.Faults(kernel)
        # WGSL's printer spells atomics with no form. A plugin's that has none can still store the site.
        self._has_atomics = context.has("atomic_exchange", "uint32") or context.has("opaque", "uint32")
        self.failed = builder.variable("uint32", "failed")  # As `Faults.number` gives it.
        self._noted: dict[tuple[str, int], ir.Var] = {}
        self._steady: dict[ir.Expr, ir.Expr] = {p: p for p in kernel.params if isinstance(p, ir.Var)}
        self._assignments: Counter[ir.Var] = Counter()
        self._own: dict[ir.Expr, ir.Var] | None = None  # In a loop, by the number of the failure.

    def begin(self, body: Body) -> None:
        """Of a version."""
        if self._kernel.status:
            self._assignments = Counter(var for stmt in ir.statements(body) for var in ir.assigned(stmt))

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Surrounds a body, after which its assignments may not have run."""
        known = len(self._steady)
        yield
        while len(self._steady) > known:
            self._steady.popitem()

    @contextmanager
    def looping(self) -> Iterator[None]:
        """Surrounds what is emitted for a loop."""
        if self._own is not None:
            yield
            return
        own, b = dict[ir.Expr, ir.Var](), self._b
        self._own, start = own, len(b.body)
        yield
        self._own, b.body[start:start] = None, [ir.Assign(var, int32(_NONE)) for var in own.values()]
        for number, var in own.items():
            index = ir.Assign(self._noted["int32", 0], select(op("eq", var, _NONE + 1), int32(_NONE), var))
            b.emit(ir.If(op("ne", var, _NONE), (index, ir.Assign(self.failed, number))))

    def passed(self, stmt: ir.Assign) -> None:
        if self._assignments[stmt.target] == 1:
            self.named(stmt.target, stmt.value)

    def named(self, var: ir.Expr, value: ir.Expr) -> None:
        """A variable that is assigned in just one place has been."""
        if again := self._again(value):
            self._steady[var] = again

    def _again(self, expr: ir.Expr) -> ir.Expr | None:
        """The same integer, from ids and parameters alone."""
        if expr.type not in ir.INTEGERS:
            return None
        if isinstance(expr, ir.Var | ir.Const | ir.Id):
            return self._steady.get(expr) if isinstance(expr, ir.Var) else expr
        name, args = _MOVABLE.get(getattr(expr, "op", "")), []
        if not (name or isinstance(expr, ir.Cast)):
            return None
        for arg in ir.operands(expr):
            if (arg := self._again(arg)) is None:
                return None
            args.append(arg)
        value = op(name, *args) if name else with_operands(expr, args)
        return value if len(subexpressions(value)) <= _MOST_SIZE else None

    def noting(self, fail: ir.Fail) -> list[ir.Assign]:
        """What a thread does where it fails."""
        if not (isinstance(fail, OutOfRange) and self._has_atomics):
            return [ir.Assign(self.failed, self._faults.number(fail.site))]
        indices, notes = [], list[ir.Assign]()
        for index in fail.shown:
            again = self._again(index) if len(self._faults) < _MOST_CASES or index == ir.Const(index.type, 0) else None
            if again is None:
                key = index.type, sum(note.target.type == index.type for note in notes)
                again = self._noted[key] = self._noted.get(key) or self._b.variable(index.type, "bad_index")
                notes.append(ir.Assign(again, index))
            indices.append(again)
        number, own = self._faults.number(fail.site, fail.bounds, tuple(indices)), self._own
        if own is None or [note.target.type for note in notes] != ["int32"] or len({*own, number}) > _MOST_OWN:
            return [*notes, ir.Assign(self.failed, number)]
        own[number] = own.get(number) or self._b.variable("int32", "bad_index")
        return [
            ir.Assign(own[number], op("max", notes[0].value, _NONE + 1) if fail.may_be_negative else notes[0].value)
        ]

    def report(self, shallow: faults.Change) -> Body:
        """Of the failures that have been noted so far. `shallow` makes an expression fit to print."""
        if not (status := self._kernel.status) or not self._faults:
            return ()
        with self._b.nested() as body:
            site = self._b.let(self._faults.site(self.failed), "site")
            if self._has_atomics:
                self._write(status, site, shallow)
            else:
                self._b.emit(Access("store", status, (int32(SITE),), (site,)))
        return (ir.If(op("ne", self.failed, 0), tuple(body)),)

    def _write(self, status: ir.Array, site: ir.Expr, shallow: faults.Change) -> None:
        """In a loop with no count to unroll by, as lavapipe runs each access even if no thread reaches it.

        It may cut that loop short, so `SITE` comes first. The rest follow from the last.
        """
        b = self._b
        ids = {each: b.let(each, "thread") for each in faults.shown_thread(self._kernel)}

        def placed(expr: ir.Expr) -> ir.Expr:
            return ids.get(expr) or map_operands(expr, placed)

        words = [site, *(b.reusable(shallow(word), "fact") for word in self._faults.facts(self.failed, placed))]
        at, old = b.let(int32(SITE), "at"), b.variable("uint32", "old")
        is_first = op("eq", at, SITE)
        body = (
            Access("exchange", status, (at,), (faults.chosen(at, list(enumerate(words, OWN_SITE))),), (old,)),
            ir.If(select(is_first, op("ne", old, 0), op("eq", at, OWN_SITE)), (ir.Break(),)),
            ir.Assign(at, select(is_first, OWN_SITE + len(words) - 1, op("-", at, 1))),
        )
        b.emit(ir.Loop(body, None))

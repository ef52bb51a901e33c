"""How C-like code fails. A thread keeps its first failure in variables, and writes the error word as it ends.

A check should do little where it fails, as a GPU spends time even on a branch that it does not take, and does not start
loads early across a long one. So an index that follows from ids and parameters is not noted, but worked out again. In a
loop, an access keeps the greatest index that it has had, as a uint32: if any was out of range, that one is. Where it
fails it only sets a flag.
"""

import functools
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
_MOST_KEPT = 16  # Such variables of loops. Each takes a register.
_NUMBER_BITS = 24  # Above a failure's number is its rank, which falls along the text.


@node
class Returning(ir.Assign):
    """With the `Break` after it, this stands for a `Return` from within a loop."""


class Failures:
    def __init__(self, kernel: ir.Kernel, context: Context, builder: Builder) -> None:
        self._kernel, self._b, self._faults = kernel, builder, faults.Faults(kernel)
        # WGSL's printer spells atomics with no form. A plugin's that has none can still store the site.
        self._may_be_mapped = context.has("atomic_exchange", "uint32")
        self._has_atomics = self._may_be_mapped or context.has("opaque", "uint32")
        self.failed = builder.variable("uint32", "failed")  # The greatest rank and number that it has failed at.
        self._rank = 255 if len(kernel.info.sites) < 2**10 else 0  # More would need its bits.
        self._is_ranked = bool(self._rank)
        self._noted: dict[tuple[str, int], ir.Var] = {}
        self._steady: dict[ir.Expr, ir.Expr] = {p: p for p in kernel.params if isinstance(p, ir.Var)}
        self._assignments: Counter[ir.Var] = Counter()
        self._flags: list[ir.Var] | None = None  # In a loop, each check has its own `failed`.
        self._kept = 0

    def begin(self, body: Body) -> None:
        """Of a version."""
        self._kept = 0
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
        if self._flags is not None:
            yield
            return
        flags = self._flags = []
        yield
        self._flags = None
        self._b.emit(*(ir.Assign(self.failed, op("max", self.failed, flag)) for flag in flags))

    def any(self) -> ir.Expr:
        """Whether the thread has failed."""
        return op("ne", functools.reduce(functools.partial(op, "or"), self._flags or (), self.failed), 0)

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

    def noting(self, fail: ir.Fail) -> tuple[list[ir.Stmt], list[ir.Stmt]]:
        """What a thread does before the check, and what where it fails."""
        flags = self._flags if self._kept < _MOST_KEPT else None
        has_facts = isinstance(fail, OutOfRange) and self._has_atomics
        indices, ahead, notes = list[ir.Expr](), list[ir.Stmt](), dict[ir.Var, ir.Expr]()
        for index in ir.operands(fail) if has_facts else ():
            again = self._again(index) if len(self._faults) < _MOST_CASES or index == ir.Const(index.type, 0) else None
            if again is None and flags is not None and index.type == "int32":
                self._kept, greatest = self._kept + 1, self._b.variable("uint32", "greatest")
                ahead.append(ir.Assign(greatest, op("max", greatest, ir.Cast("uint32", index))))
                again = ir.Cast("int32", greatest)
            elif again is None:
                key = index.type, sum(var.type == index.type for var in notes)
                again = self._noted[key] = self._noted.get(key) or self._b.variable(index.type, "bad_index")
                notes[again] = index
            indices.append(again)
        number = self._faults.number(fail.site, getattr(fail, "bounds", None) if has_facts else None, tuple(indices))
        mark = ir.Const("uint32", (self._rank << _NUMBER_BITS) + int(number.value))
        self._rank = max(self._rank - 1, 0)
        if flags is not None and not notes:
            self._kept += 1
            flags.append(self._b.variable("uint32", "failed"))
            return ahead, [ir.Assign(flags[-1], mark)]
        is_first = op("lt", self.failed, mark)
        noted = [ir.Assign(var, select(is_first, index, var)) for var, index in notes.items()]
        return ahead, [*noted, ir.Assign(self.failed, op("max", self.failed, mark))]

    def report(self, shallow: faults.Change) -> Body:
        """Of the failures that have been noted so far. `shallow` makes an expression fit to print."""
        if not (status := self._kernel.status) or not self._faults:
            return ()
        with self._b.nested() as body:
            number = (
                self._b.let(op("and", self.failed, 2**_NUMBER_BITS - 1), "number") if self._is_ranked else self.failed
            )
            site = self._b.let(self._faults.site(number), "site")
            if self._has_atomics:
                self._write(status, number, site, shallow)
            else:
                self._b.emit(Access("store", status, (int32(SITE),), (site,)))
        return (ir.If(op("ne", self.failed, 0), tuple(body)),)

    def _write(self, status: ir.Array, number: ir.Expr, site: ir.Expr, shallow: faults.Change) -> None:
        """In a loop with no count to unroll by, as lavapipe runs each access even if no thread reaches it.

        It may cut that loop short, so `SITE` comes first. The rest follow from the last.
        """
        b = self._b
        ids = {each: b.let(each, "thread") for each in faults.shown_thread(self._kernel)}

        def placed(expr: ir.Expr) -> ir.Expr:
            return ids.get(expr) or map_operands(expr, placed)

        words = [site, *(b.reusable(shallow(word), "fact") for word in self._faults.facts(number, placed))]
        at, old = b.let(int32(SITE), "at"), b.variable("uint32", "old")
        is_first = op("eq", at, SITE)
        body = (
            Access("exchange", status, (at,), (faults.chosen(at, list(enumerate(words, OWN_SITE))),), (old,)),
            ir.If(select(is_first, op("ne", old, 0), op("eq", at, OWN_SITE)), (ir.Break(),)),
            ir.Assign(at, select(is_first, OWN_SITE + len(words) - 1, op("-", at, 1))),
        )
        if not self._may_be_mapped:
            return b.emit(ir.Loop(body, None))
        # Millions of threads may fail, and their atomics would take turns at the host's memory.
        b.emit(Access("load", status, (int32(SITE),), (), (old,)), ir.If(op("eq", old, 0), (ir.Loop(body, None),)))

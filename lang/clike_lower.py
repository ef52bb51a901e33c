"""Spell out all that C-like targets share: checks, flat indices, loops that cannot wrap, zeroing and reductions.

The result is IR, with the statements of `clike_nodes` in place of some, and with further operators named as in C
("+", "/", "<<" ...). Those stand where the operands are known to be ones on which all targets agree.
"""

import math
from collections.abc import Callable, Sequence

from ..devices.dtypes import DTYPES
from . import clike_reduce, clike_steps, ir
from .analysis.intervals import LIMITS, Interval, anything, exactly, fits, unwrapped
from .analysis.ranges import Ranges
from .analysis.zeroing import arrays_to_zero
from .clike_access import Hopes, checks
from .clike_nodes import (
    Access,
    Branch,
    CheckLoops,
    Count,
    Forever,
    Let,
    Names,
    Report,
    Step,
    Sync,
    array_size,
    every,
    int32,
    named_values,
    plain,
    test,
    thread_index,
    unsigned,
)

_STORED = {
    "int8": Interval(-128, 127),
    "uint8": Interval(0, 255),
    "int16": Interval(-32768, 32767),
    "uint16": Interval(0, 65535),
}
_MAX_DEPTH = 16  # Of one printed expression. Compilers' parsers, and readers, have limits.
_SHORT_LOOPS = 4096  # Turns that no driver cuts short: lavapipe allows 65,535, and our own loops count too.
_HIDDEN_TURNS = 256  # What to allow for the loop in a remainder of floats, or in an atomic operation that retries.


class Lowering:
    """Lowers a kernel to `body`. `arrays` are its shared and local ones, with the scratch that reductions add.

    A variable in `named` is to be declared by the one step that sets it. `has` says which forms the target has.
    """

    def __init__(
        self, kernel: ir.Kernel, names: Names, warp: int = 0, has: Callable[[str, str], object] = lambda op, type: False
    ) -> None:
        self._kernel, self._names, self._has = kernel, names, has
        self._block = kernel.info.block or (1, 1, 1)
        self._reducer = clike_reduce.Reducer(self._block, warp, has, names)
        stores = (s for s in ir.statements(kernel.body) if isinstance(s, ir.Store | ir.Atomic))
        self._written = {stmt.array.name for stmt in stores if stmt.array.space == "global"}
        self.named = named_values(kernel.body)
        body = self._version(hopeful=True)
        if self._hopes.conditions:
            body = (Branch(every(self._hopes.conditions), body, self._version(hopeful=False)),)
        self._out = []
        self._zero(arrays_to_zero(kernel))
        self.body = (*self._out, *body)
        self.arrays = kernel.arrays + tuple(self._reducer.arrays)

    def _version(self, hopeful: bool) -> tuple[Step, ...]:
        self._facts, self._hopes = Ranges(self._kernel), Hopes(self._kernel, hopeful)
        self._loops: list[int | None] = []  # The sites of those we are in.
        self._counters: dict[ir.Var, Interval] = {}  # Of the innermost, if it is a `Loop`.
        self._may_have_failed = self._touched_written = False  # On some way to the present statement.
        self._long_site: int | None = None  # Of the last loop that a driver may have cut short.
        self._turns, self._repeats = 0, 1  # At most: of all loops so far, and of the present statement.
        self._out: list[Step] = []
        self._statements(self._kernel.body)
        if not _leaves(self._kernel.body):
            self._finish()
        return tuple(self._out)

    def _zero(self, arrays: Sequence[ir.Array]) -> None:
        """Even in WGSL, which promises zeros: wgpu does not keep that promise."""
        threads, me = math.prod(self._block), thread_index(self._block)
        for array in arrays:
            size = array_size(array)
            items = 4 if size % 4 == 0 and size > threads else 1
            zeros, (turns, rest) = (ir.Const(ir.value_type(array.dtype), 0),) * items, divmod(size // items, threads)
            turn = self._names.var("int32", "turn") if turns > 1 else int32(0)
            each, last = (
                Access("store", array, plain("*", plain("+", plain("*", k, threads), me), items), zeros, aligned=True)
                for k in (turn, int32(turns))
            )
            if isinstance(turn, ir.Var):
                self._out.append(Count(turn, int32(0), test("lt", turn, int32(turns)), int32(1), (each,)))
            elif turns:
                self._out.append(each)
            if rest:
                self._out.append(Branch(test("lt", me, int32(rest)), (last,)))
        if arrays:
            self._out.append(Sync("shared"))

    # Expressions.

    def _value(self, expr: ir.Expr) -> tuple[ir.Expr, Interval]:
        return self._rewrite(expr)[:2]

    def _rewrite(self, expr: ir.Expr) -> tuple[ir.Expr, Interval, int]:
        """The expression to print, what is known of it, and its depth."""
        if not ir.operands(expr):
            return expr, self._facts.given(expr, ()), 0
        args, facts, depths = zip(*map(self._rewrite, ir.operands(expr)), strict=True)
        fact = self._facts.given(expr, facts)
        if isinstance(expr, ir.Op) and expr.type in LIMITS:
            # The sum of a block's index and its base is known better than its operands tell.
            whole = fact if expr.op == "add" and fact.low >= 0 and expr.type == "int32" else None
            new = _plainest(expr.op, args, facts, whole or unwrapped(expr.op, expr.type, facts))
        elif isinstance(expr, ir.Op):
            self._turns += self._repeats * _HIDDEN_TURNS * (expr.op in ("floordiv", "mod"))
            new = ir.Op(expr.type, expr.op, args)
        else:
            new = type(expr)(expr.type, *args)
        return (new, fact, max(depths) + 1) if max(depths) < _MAX_DEPTH else (self._let(new, "part"), fact, 0)

    def _let(self, expr: ir.Expr, hint: str) -> ir.Expr:
        if isinstance(expr, ir.Const | ir.Id):
            return expr
        var = self._names.var(expr.type, hint)
        self._out.append(Let(var, expr))
        return var

    # Statements.

    def _nested(self, body: Sequence[ir.Stmt]) -> tuple[Step, ...]:
        outer, self._out = self._out, []
        self._statements(body)
        inner, self._out = self._out, outer
        return tuple(inner)

    def _statements(self, body: Sequence[ir.Stmt]) -> None:
        for stmt in body:
            match stmt:
                case ir.Assign():
                    value, fact = self._value(clike_steps.hidden(stmt.value, self._counters, self._facts))
                    self._out.append(ir.Assign(stmt.target, value))
                    self._facts.set(stmt.target, fact)
                case ir.Load():
                    self._access("load", stmt, (), stmt.targets)
                case ir.Store():
                    self._access("store", stmt, stmt.values, ())
                case ir.Atomic():
                    self._turns += self._repeats * _HIDDEN_TURNS * (stmt.op == "cas" or stmt.array.dtype == "float32")
                    self._access(stmt.op, stmt, stmt.values, ir.assigned(stmt))
                case ir.If():
                    self._if(stmt)
                case ir.For() | ir.Loop():
                    self._loop(stmt)
                case ir.Barrier():
                    self._out.append(Sync("global" if self._touched_written else "shared"))
                case ir.Reduce():
                    value = self._value(stmt.value)[0]
                    self._out += self._reducer.steps(stmt, value, repeated=bool(self._loops))
                    self._facts.set(stmt.target, anything(stmt.target.type))
                case ir.Fail():
                    self._may_have_failed = True
                    self._out.append(stmt)
                case ir.Break() | ir.Continue() | ir.Return():
                    if isinstance(stmt, ir.Return):
                        self._finish()
                    self._out.append(stmt)
                    return

    def _finish(self) -> None:
        # Once lavapipe has cut one loop it cuts all, so that even the loop of an atomic after this may have been.
        site = next((site for site in (*self._loops, self._long_site) if site is not None), None)
        if site is not None and self._out[-1:] != [CheckLoops(site)]:
            self._out.append(CheckLoops(site))
        if self._may_have_failed or site is not None:
            self._out.append(Report())

    def _if(self, stmt: ir.If) -> None:
        condition, arms, ends = self._value(stmt.condition)[0], [], []
        for body, holds in ((stmt.then, True), (stmt.otherwise, False)):
            with self._facts.branch() as learnt:
                self._facts.assume(stmt.condition, holds)
                arms.append(self._nested(body))
            if not _leaves(body):
                ends.append(learnt)
        self._facts.join(ends)
        self._out.append(Branch(condition, *arms))

    def _loop(self, stmt: ir.For | ir.Loop) -> None:
        inside = list(ir.statements(stmt.body))
        for each in (stmt, *inside):
            self._may_have_failed |= getattr(each, "site", None) is not None and not isinstance(each, ir.For | ir.Loop)
            self._touched_written |= (
                isinstance(each, ir.Load | ir.Store | ir.Atomic) and each.array.name in self._written
            )
        ends = [self._value(end) for end in ir.operands(stmt)]
        repeats, counters = self._repeats, self._counters
        self._counters = clike_steps.counters(inside, self._facts) if isinstance(stmt, ir.Loop) else {}
        self._facts.enter_loop([stmt, *inside])
        self._loops.append(stmt.site)
        with self._facts.branch():
            if isinstance(stmt, ir.For):
                self._for(stmt, ends, {var for each in inside for var in ir.assigned(each)})
            else:
                self._out.append(Forever(self._turning(stmt.body, _SHORT_LOOPS)))
        self._repeats, self._counters = repeats, counters
        self._loops.pop()
        if not self._loops and self._turns > _SHORT_LOOPS and stmt.site is not None:
            self._long_site = stmt.site
            self._out.append(CheckLoops(stmt.site))

    def _turning(self, body: Sequence[ir.Stmt], turns: int) -> tuple[Step, ...]:
        self._repeats = min(self._repeats * (turns + 1), _SHORT_LOOPS + 1)
        self._turns += self._repeats
        return self._nested(body)

    def _for(self, stmt: ir.For, ends: Sequence[tuple[ir.Expr, Interval]], changed: set[ir.Var]) -> None:
        def steady(expr: ir.Expr, hint: str) -> ir.Expr:
            return expr if isinstance(expr, ir.Var) and expr not in changed | {var} else self._let(expr, hint)

        var, type = stmt.var, stmt.var.type
        (start, first), (stop, last), (step, stride) = ends
        stop, step = steady(stop, "stop"), steady(step, "step")
        zeros = min(first.zeros, stride.zeros)
        if stride.low >= 0:
            fact = Interval(first.low, max(first.low, last.high - 1), zeros, {n: k - 1 for n, k in last.under.items()})
        elif stride.high <= 0:
            fact = Interval(min(last.low + 1, first.high), first.high, zeros, first.under)
        else:
            fact = Interval(min(first.low, last.low), max(first.high, last.high), zeros)
        fact = fact._replace(high=max(fact.low, fact.high >> zeros << zeros))
        self._facts.set(var, fact)
        most = (fact.high - fact.low) // max(1, stride.low, -stride.high) + 1
        after = unwrapped("add", type, (fact, stride))
        safe = after and fits(after, type) and not clike_steps.may_overflow(type, first, last, stride)
        if (stride.low > 0 or stride.high < 0) and safe:
            goes_on = test("lt" if stride.low > 0 else "gt", var, stop)
            self._out.append(Count(var, start, goes_on, step, self._turning(stmt.body, most)))
            return
        # The step past the end might wrap, so count the turns.
        start, turn = steady(start, "start"), self._names.var(type, "turn")
        turns = self._let(ir.Op(type, "turns", (start, stop, step)), "turns")
        gone = ir.Op(type, "mul", (turn, step))
        value = gone if start == ir.Const(type, 0) else ir.Op(type, "add", (start, gone))
        body = (Let(var, value), *self._turning(stmt.body, most))
        # Compilers unroll the plainer form better. The other serves where the count itself does not fit the type.
        relation, one = ("lt", ir.Const(type, 1)) if most <= LIMITS[type][1] else ("ne", None)
        self._out.append(Count(turn, ir.Const(type, 0), test(relation, turn, turns), one, body))

    def _access(
        self, op: str, stmt: ir.Load | ir.Store | ir.Atomic, values: Sequence[ir.Expr], targets: tuple[ir.Var, ...]
    ) -> None:
        array, count = stmt.array, 4 if 4 in (len(values), len(targets)) else 1
        self._touched_written |= array.name in self._written
        flat, zeros, indices, tests, never, in_row = int32(0), 64, [], [], False, False
        for axis, extent in enumerate(array.shape):
            (index, fact), size = self._value(stmt.indices[axis]), self._facts.of(extent)
            items = count if axis == len(array.shape) - 1 else 1
            never |= fact.high < 0 or fact.low + items > size.high
            if stmt.site is not None and not never:
                fitting = self._facts.inside(fact, extent, items)
                fitting = fitting or (bool(self._loops) and fact.low >= 0 and self._hopes.inside(fact, extent, items))
                if not (fitting and fact.low >= 0):
                    index = index if isinstance(index, ir.Var) else self._let(index, "index")
                    tests += checks(index, fact.low >= 0, None if fitting else extent, items)
            flat, zeros = plain("+", plain("*", flat, extent), index), min(zeros + size.zeros, fact.zeros)
            in_row = fact.zeros >= 2
            indices.append(index)
        if array.space != "global" and len(indices) > 1 and not isinstance(flat, ir.Const):
            flat = ir.Op("int32", "place", (flat, *indices))
        aligned = count == 4 and zeros >= 2
        if count == 4 and array.space == "global":
            aligned = (
                in_row
                and bool(self._has("aligned", array.dtype))
                and self._hopes.aligned(array, whole_rows=not aligned)
            )
        access = Access(op, array, flat, tuple(self._value(value)[0] for value in values), targets, aligned)
        skipped: list[Step] = [ir.Assign(target, ir.Const(target.type, 0)) for target in targets]
        if stmt.site is not None and (never or tests):
            self._may_have_failed = True
            skipped.append(ir.Fail(stmt.site))
        if tests:
            self.named -= {target.name for target in targets}
        if never:  # A compiler would refuse a constant index out of range, even where it is never reached.
            self._out += skipped
        elif tests:
            self._out.append(Branch(every(tests), (access,), tuple(skipped)))
        else:
            self._out.append(access)
        for target in targets:
            self._facts.set(target, _STORED.get(array.dtype) or anything(target.type))


def _plainest(op: str, args: Sequence[ir.Expr], facts: Sequence[Interval], result: Interval | None) -> ir.Expr:
    """An integer operation, by the target's own operator if that is known to mean the same."""
    type, a, b = args[0].type, facts[0], facts[-1]
    # Targets have their own ways with a negation, so they must see each.
    for k, factor in ((0, b), (1, a)) if op == "mul" else ((0, b),) if op == "floordiv" and type != "uint32" else ():
        if factor.low == factor.high == (LIMITS[type][1] if type == "uint32" else -1):
            return ir.Op(type, "neg", (args[k],))
    if op == "sub" and a.low == a.high == 0:
        return ir.Op(type, "neg", (args[1],))
    safe = type == "uint32" or (result is not None and fits(result, type))
    if op in ("add", "sub", "mul") and safe:
        return ir.Op(type, {"add": "+", "sub": "-", "mul": "*"}[op], tuple(args))
    if op in ("shl", "shr") and result is not None and (op == "shr" or (safe and a.low >= 0)):
        return ir.Op(type, "<<" if op == "shl" else ">>", (args[0], unsigned(args[1])))
    if op in ("floordiv", "mod") and b.low > 0:
        if b[:3] == exactly(1 << b.zeros)[:3] and b.zeros < DTYPES[type].bits:
            if op == "mod":
                return ir.Op(type, "and", (args[0], ir.Const(type, b.low - 1)))
            return ir.Op(type, ">>", (args[0], ir.Const("uint32", b.zeros)))
        if a.low >= 0:
            return ir.Op(type, "/" if op == "floordiv" else "%", tuple(args))
    return ir.Op(type, op, tuple(args))


def _leaves(body: Sequence[ir.Stmt]) -> bool:
    return any(isinstance(stmt, ir.Break | ir.Continue | ir.Return) for stmt in body)

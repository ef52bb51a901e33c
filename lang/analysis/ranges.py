"""Range analysis: what is known of each integer at each point of a kernel."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from ...devices.hidden import HIDDEN, MAX_COUNT
from ...devices.info import index_type
from .. import ir
from ..ir.operators import OPPOSITE
from .intervals import LIMITS, Interval, anything, either, exactly, tightest, unwrapped, wrapped


class Ranges:
    """The interval of each integer at one point, for a caller that walks a kernel in order and says what it passes."""

    def __init__(self, kernel: ir.Kernel) -> None:
        self._block = kernel.info.block or (1, 1, 1)
        self._wide = index_type(kernel.info) == "int64"
        self._known = {var.name: exactly(0) for var in kernel.variables}
        self._trail: list[tuple[str, Interval]] = []  # To undo a branch in time that follows its size alone.
        self._bases: dict[ir.Expr, int] = {}
        for param, described in zip(kernel.params, kernel.info.params, strict=True):
            if isinstance(param, ir.Var):
                interval = anything(param.type)._replace(under={param.name: 0})
                if described.hidden not in (None, "stride") and HIDDEN[described.hidden].source != "device":
                    interval = interval._replace(low=0, high=min(interval.high, MAX_COUNT))
                self._known[param.name] = interval
                if described.hidden == "base":
                    self._bases[param] = described.axis

    def of(self, expr: ir.Expr) -> Interval:
        if expr.type not in LIMITS:
            return anything(expr.type)
        return self.given(expr, [self.of(operand) for operand in ir.operands(expr)])

    def given(self, expr: ir.Expr, operands: Sequence[Interval]) -> Interval:
        """The interval of an expression, from those of its operands."""
        if expr.type not in LIMITS:
            return anything(expr.type)
        match expr:
            case ir.Const():
                return exactly(int(expr.value))
            case ir.Var():
                return self._known.get(expr.name) or anything(expr.type)
            case ir.Id(of="local"):
                return Interval(0, self._block[expr.axis] - 1)
            case ir.Id():
                return self._block_index(expr.axis)
            case ir.Op(op="add", args=(ir.Id(of="block") as id, ir.Var() as base)) if self._bases.get(base) == id.axis:
                return self._block_index(id.axis)
            case ir.Op():
                return wrapped(unwrapped(expr.op, expr.type, operands), expr.type)
            case ir.Select():
                return either(operands[1], operands[2])
            case ir.Cast() | ir.Bitcast():
                return wrapped(None if expr.value.type in ir.FLOATS else operands[0], expr.type)
        return anything(expr.type)

    def _block_index(self, axis: int) -> Interval:
        # The launcher refuses a grid whose global ids would not fit int32.
        return Interval(0, 2**31 // (1 if self._wide else self._block[axis]) - 1)

    def set(self, var: ir.Var, interval: Interval) -> None:
        if var.type in LIMITS:
            self._trail.append((var.name, self.of(var)))
            self._known[var.name] = interval

    def assume(self, condition: ir.Expr, holds: bool) -> None:
        match condition:
            case ir.Op(op="not"):
                self.assume(condition.args[0], not holds)
            case ir.Op(op="and" | "or") if holds == (condition.op == "and"):
                for part in condition.args:
                    self.assume(part, holds)
            case ir.Op(args=(a, b)) if condition.op in OPPOSITE and a.type in LIMITS:
                op = condition.op if holds else OPPOSITE[condition.op]
                if op in ("lt", "le", "eq"):
                    self._order(a, b, int(op == "lt"))
                if op in ("gt", "ge", "eq"):
                    self._order(b, a, int(op == "gt"))

    def _order(self, a: ir.Expr, b: ir.Expr, gap: int) -> None:
        """Learn that a + gap <= b."""
        less, more = self.of(a), self.of(b)
        if less.low + gap > more.high:
            return
        if isinstance(a, ir.Var):
            self.set(a, less._replace(high=min(less.high, more.high - gap), under=tightest((less, 0), (more, -gap))))
        if isinstance(b, ir.Var):
            self.set(b, more._replace(low=max(more.low, less.low + gap)))

    @contextmanager
    def branch(self) -> Iterator[dict[str, Interval]]:
        """Undo on leaving all that was learnt inside, and put it in the dict that this gives."""
        start, learnt = len(self._trail), {}
        yield learnt
        while len(self._trail) > start:
            name, before = self._trail.pop()
            learnt.setdefault(name, self._known[name])
            self._known[name] = before

    def join(self, branches: Sequence[Mapping[str, Interval]]) -> None:
        """Go on from the end of any of these branches."""
        for name in {name: None for learnt in branches for name in learnt}:
            before = self._known[name]
            self._trail.append((name, before))
            self._known[name] = either(branches[0].get(name, before), branches[-1].get(name, before))

    def enter_loop(self, statements: Iterable[ir.Stmt]) -> None:
        """Keep only what holds however often these run."""
        for stmt in statements:
            for var in ir.assigned(stmt):
                interval = self.of(var)
                match stmt:
                    # The stride of a tree reduction only shrinks. A later statement may yet forget even that.
                    case ir.Assign(value=ir.Op(op="shr" | "floordiv", args=(a, ir.Const(value=by)))) if (
                        a == var and by > 0 and interval.low >= 0
                    ):
                        self.set(var, interval._replace(low=0, zeros=0))
                    case _:
                        self.set(var, anything(var.type))

"""What is known of each integer at each point of a kernel. It lets checks and wrapping arithmetic be left out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from . import ir

LIMITS = {"int32": (-(2**31), 2**31 - 1), "uint32": (0, 2**32 - 1), "int64": (-(2**63), 2**63 - 1)}
BITS = {"int32": 32, "uint32": 32, "int64": 64}
_MAX_BOUNDS = 8  # Keeps the work for each operation constant.
_OPPOSITE = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}


class Fact(NamedTuple):
    """An integer is from `low` to `high`, and a multiple of `2**zeros`. Of other values nothing is recorded."""

    low: int
    high: int
    zeros: int = 0
    under: Mapping[str, int] = {}  # It is at most each named parameter plus that number.


def exactly(value: int) -> Fact:
    return Fact(value, value, (value & -value).bit_length() - 1 if value else 64)


def anything(type: str) -> Fact:
    return Fact(*LIMITS.get(type, (0, 1)))


def fits(fact: Fact, type: str) -> bool:
    return LIMITS[type][0] <= fact.low and fact.high <= LIMITS[type][1]


def either(a: Fact, b: Fact) -> Fact:
    under = {name: max(k, b.under[name]) for name, k in a.under.items() if name in b.under}
    return Fact(min(a.low, b.low), max(a.high, b.high), min(a.zeros, b.zeros), under)


def _tightest(*parts: tuple[Fact, int]) -> dict[str, int]:
    """The bounds of a value that is at most each fact's value plus its number."""
    under: dict[str, int] = {}
    for fact, more in parts:
        for name, k in fact.under.items():
            if name in under or len(under) < _MAX_BOUNDS:
                under[name] = min(k + more, under.get(name, k + more))
    return under


def unwrapped(op: str, type: str, args: Sequence[Fact]) -> Fact | None:
    """The result of an integer operator, as it would be if the type had no ends."""
    a, b = args[0], args[-1]
    zeros = min(a.zeros, b.zeros)
    if op in ("shl", "shr"):
        if not 0 <= b.low <= b.high < BITS[type]:
            return None
        op, b = "mul" if op == "shl" else "floordiv", Fact(1 << b.low, 1 << b.high, b.low)
    match op:
        case "add":
            return Fact(a.low + b.low, a.high + b.high, zeros, _tightest((a, b.high), (b, a.high)))
        case "sub":
            return Fact(a.low - b.high, a.high - b.low, zeros, _tightest((a, -b.low)))
        case "neg":
            return Fact(-a.high, -a.low, zeros)
        case "abs":
            return Fact(0, max(-a.low, a.high), zeros)
        case "mul":
            corners = [x * y for x in a[:2] for y in b[:2]]
            return Fact(min(corners), max(corners), min(64, a.zeros + b.zeros))
        case "floordiv" if b.low > 0 or (b.low == 0 and a.low >= 0):
            corners = [x // y if y else 0 for x in a[:2] for y in (b.low, b.high, max(b.low, 1))]
            return Fact(min(corners), max(corners), 0, a.under if a.low >= 0 else {})
        case "mod" if b.low >= 0:
            return Fact(0, max(b.high - 1, 0), zeros, _tightest((b, -1)) if b.low > 0 else {})
        case "min":
            return Fact(min(a.low, b.low), min(a.high, b.high), zeros, _tightest((a, 0), (b, 0)))
        case "max":
            return either(a, b)._replace(low=max(a.low, b.low))
        case "and" if a.low >= 0 or b.low >= 0:
            return Fact(0, min(x.high for x in args if x.low >= 0), max(a.zeros, b.zeros))
        case "and":
            return Fact(*LIMITS[type], max(a.zeros, b.zeros))
        case "or" | "xor" if a.low >= 0 and b.low >= 0:
            return Fact(0, (1 << max(a.high, b.high).bit_length()) - 1, zeros)
        case "popcount" | "clz":
            return Fact(0, BITS[type])
    return None


def wrapped(fact: Fact | None, type: str) -> Fact:
    if fact is None:
        return anything(type)
    return fact if fits(fact, type) else Fact(*LIMITS[type], fact.zeros)


class Facts:
    """The facts at one point, for a caller that walks a kernel in order and says what it passes."""

    def __init__(self, kernel: ir.Kernel) -> None:
        self._block = kernel.info.block or (1, 1, 1)
        self._known = {var.name: exactly(0) for var in kernel.variables}
        self._trail: list[tuple[str, Fact]] = []  # To undo a branch in time that follows its size alone.
        self._bases: dict[ir.Expr, int] = {}
        for param, described in zip(kernel.params, kernel.info.params, strict=True):
            if isinstance(param, ir.Var):
                fact = anything(param.type)._replace(under={param.name: 0})
                counts = described.hidden in ("shape", "offset", "threads", "grid", "base")
                self._known[param.name] = fact._replace(low=0) if counts else fact
                if described.hidden == "base":
                    self._bases[param] = described.axis

    def of(self, expr: ir.Expr) -> Fact:
        if expr.type not in LIMITS:
            return anything(expr.type)
        return self.given(expr, [self.of(operand) for operand in ir.operands(expr)])

    def given(self, expr: ir.Expr, operands: Sequence[Fact]) -> Fact:
        """The fact of an expression, from those of its operands."""
        if expr.type not in LIMITS:
            return anything(expr.type)
        match expr:
            case ir.Const():
                return exactly(int(expr.value))
            case ir.Var():
                return self._known.get(expr.name) or anything(expr.type)
            case ir.Id(of="local"):
                return Fact(0, self._block[expr.axis] - 1)
            case ir.Id():
                return self._block_index(expr.axis)
            case ir.Op(op="add", args=(ir.Id(of="block") as id, ir.Var() as base)) if self._bases.get(base) == id.axis:
                return self._block_index(id.axis)
            case ir.Op():
                return wrapped(unwrapped(expr.op, expr.type, operands), expr.type)
            case ir.Select():
                return either(operands[1], operands[2])
            case _:
                return wrapped(None if ir.operands(expr)[0].type in ir.FLOATS else operands[0], expr.type)

    def _block_index(self, axis: int) -> Fact:
        # The launcher refuses a grid whose global ids would not fit int32.
        return Fact(0, 2**31 // self._block[axis] - 1)

    def set(self, var: ir.Var, fact: Fact) -> None:
        if var.type in LIMITS:
            self._trail.append((var.name, self.of(var)))
            self._known[var.name] = fact

    def assume(self, condition: ir.Expr, holds: bool) -> None:
        match condition:
            case ir.Op(op="not"):
                self.assume(condition.args[0], not holds)
            case ir.Op(op="and" | "or") if holds == (condition.op == "and"):
                for part in condition.args:
                    self.assume(part, holds)
            case ir.Op(args=(a, b)) if condition.op in _OPPOSITE and a.type in LIMITS:
                op = condition.op if holds else _OPPOSITE[condition.op]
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
            self.set(a, less._replace(high=min(less.high, more.high - gap), under=_tightest((less, 0), (more, -gap))))
        if isinstance(b, ir.Var):
            self.set(b, more._replace(low=max(more.low, less.low + gap)))

    @contextmanager
    def branch(self) -> Iterator[dict[str, Fact]]:
        """Undo on leaving all that was learnt inside, and put it in the dict that this gives."""
        start, learnt = len(self._trail), {}
        yield learnt
        while len(self._trail) > start:
            name, before = self._trail.pop()
            learnt.setdefault(name, self._known[name])
            self._known[name] = before

    def join(self, branches: Sequence[Mapping[str, Fact]]) -> None:
        """Go on from the end of any of these branches."""
        for name in {name: None for learnt in branches for name in learnt}:
            before = self._known[name]
            self._trail.append((name, before))
            self._known[name] = either(branches[0].get(name, before), branches[-1].get(name, before))

    def enter_loop(self, statements: Iterable[ir.Stmt]) -> None:
        """Keep only what holds however often these run."""
        for stmt in statements:
            for var in ir.assigned(stmt):
                fact = self.of(var)
                match stmt:
                    # The stride of a tree reduction only shrinks. A later statement may yet forget even that.
                    case ir.Assign(value=ir.Op(op="shr" | "floordiv", args=(a, ir.Const(value=by)))) if (
                        a == var and by > 0 and fact.low >= 0
                    ):
                        self.set(var, fact._replace(low=0, zeros=0))
                    case _:
                        self.set(var, anything(var.type))

    def inside(self, index: Fact, extent: ir.Const | ir.Var, count: int) -> bool:
        """Whether `count` items from `index` end within `extent`."""
        named = isinstance(extent, ir.Var) and index.under.get(extent.name, 0) <= -count
        return named or index.high + count <= self.of(extent).low

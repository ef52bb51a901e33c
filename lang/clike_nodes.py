"""The statements that lowering adds to the IR for the C-like printer, and ways to build expressions for them."""

import functools
import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from . import ir


@dataclass(frozen=True)
class Let:
    """Declare a name for a value, up to the end of the enclosing body."""

    target: ir.Var
    value: ir.Expr


@dataclass(frozen=True)
class Access:
    """A "load", a "store" or an atomic operation that is in range. `index` is flat, without the array's offset."""

    op: str
    array: ir.Array
    index: ir.Expr
    values: tuple[ir.Expr, ...] = ()
    targets: tuple[ir.Var, ...] = ()
    aligned: bool = False  # The item is known to be at a multiple of four from an aligned address.


@dataclass(frozen=True)
class Branch:
    condition: ir.Expr
    then: tuple["Step", ...]
    otherwise: tuple["Step", ...] = ()


@dataclass(frozen=True)
class Forever:
    body: tuple["Step", ...]


@dataclass(frozen=True)
class Count:
    """C's `for`, which declares `var`. Adding `step` never overflows; None stands for a 1 that may wrap."""

    var: ir.Var
    start: ir.Expr
    condition: ir.Expr
    step: ir.Expr | None
    body: tuple["Step", ...]


@dataclass(frozen=True)
class Sync:
    """A barrier that orders "shared" memory, or "global" memory too."""

    space: str


@dataclass(frozen=True)
class CheckLoops:
    """Fail at `site` if the driver has cut a loop short, and nothing has failed before."""

    site: int


@dataclass(frozen=True)
class Report:
    """Store the thread's failure, if it has had one, in the status word."""


_Kept = ir.Assign | ir.Break | ir.Continue | ir.Return | ir.Fail
Step = _Kept | Let | Access | Branch | Forever | Count | Sync | CheckLoops | Report


def named_values(body: Sequence[ir.Stmt]) -> set[str]:
    """Variables that are assigned in one place, and read only after it in the same body. They can be declared there."""
    met: dict[str, bool] = {}  # Whether each is such a one, so far.
    in_scope: set[str] = set()

    def read(node: ir.Expr | ir.Stmt) -> None:
        if isinstance(node, ir.Var) and node.name not in in_scope:
            met[node.name] = False
        for operand in ir.operands(node):
            read(operand)

    def walk(body: Sequence[ir.Stmt]) -> None:
        names = []
        for stmt in body:
            read(stmt)
            for var in ir.assigned(stmt):
                met[var.name] = var.name not in met
                names.append(var.name)
            in_scope.update(var.name for var in ir.assigned(stmt))
            if isinstance(stmt, ir.If):
                walk(stmt.then)
                walk(stmt.otherwise)
            elif isinstance(stmt, ir.For | ir.Loop):
                walk(stmt.body)
        in_scope.difference_update(names)

    walk(body)
    return {name for name, single in met.items() if single}


class Names:
    """Gives out identifiers that differ from all others in a kernel's text."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._counts: dict[str, int] = {}

    def new(self, hint: str) -> str:
        name = hint
        while name in self._taken:
            self._counts[hint] = self._counts.get(hint, 1) + 1
            name = f"{hint}_{self._counts[hint]}"
        self._taken.add(name)
        return name

    def var(self, type: str, hint: str) -> ir.Var:
        return ir.Var(type, self.new(hint))


def int32(value: int) -> ir.Const:
    return ir.Const("int32", value)


def unsigned(expr: ir.Expr) -> ir.Expr:
    if isinstance(expr, ir.Const):
        return ir.Const("uint32", int(expr.value) % 2**32)
    return expr if expr.type == "uint32" else ir.Cast("uint32", expr)


def every(conditions: Iterable[ir.Expr]) -> ir.Expr:
    return functools.reduce(lambda a, b: test("and", a, b), conditions)


def test(op: str, *args: ir.Expr) -> ir.Op:
    return ir.Op("bool", op, args)


_FOLD = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv, "%": operator.mod}


def plain(op: str, a: ir.Expr, b: ir.Expr | int) -> ir.Expr:
    """Arithmetic on indices, which does not overflow and divides only what is positive."""
    b = int32(b) if isinstance(b, int) else b
    if isinstance(a, ir.Const) and isinstance(b, ir.Const):
        return int32((_FOLD[op](a.value, b.value) + 2**31) % 2**32 - 2**31)
    if isinstance(a, ir.Const) and a.value == 0 and op in "+*":
        return b if op == "+" else a
    if isinstance(b, ir.Const) and b.value == (0 if op in "+-" else 1):
        return int32(0) if op == "%" else a
    return ir.Op("int32", op, (a, b))


def array_size(array: ir.Array) -> int:
    """The items of a shared or local array."""
    return math.prod(int(extent.value) for extent in array.shape if isinstance(extent, ir.Const))


def thread_index(block: tuple[int, int, int]) -> ir.Expr:
    """A thread's place in its block, x fastest."""
    index: ir.Expr = int32(0)
    for axis in (2, 1, 0):
        if block[axis] > 1:
            index = plain("+", plain("*", index, block[axis]), ir.Id("local", axis))
    return index

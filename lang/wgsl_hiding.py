"""Which values to hide from a WebGPU driver, which simplifies as if arithmetic were exact and had no NaN."""

from collections.abc import Hashable, Sequence

from ..devices.dtypes import DTYPES
from . import ir
from .ir.walk import subexpressions

_ORDERINGS = ("lt", "le", "gt", "ge")
_NEVER_NEGATIVE = ("abs", "copysign", "sqrt", "rsqrt")  # Or so a driver may find, as it may of a square.


class Hiding:
    """Is told of each assignment and load in the order of the text, and so knows what a driver may know."""

    def __init__(self, kernel: ir.Kernel) -> None:
        self._sums: set[str] = set()  # Variables that have held a sum or a difference.
        self._bounded: set[str] = set()  # Those that have held a value whose range a driver may know.
        self._numbers: dict[Hashable, int] = {}  # Values that are worked out alike have the same number.
        self._held: dict[str, int] = {}  # By variable. A negation has the negative of its operand's number.
        nodes = [node for stmt in ir.statements(kernel.body) for node in (stmt, *subexpressions(stmt))]
        self._kept, self._masks = _kept_values(nodes), _masks_to_hide(nodes)
        for stmt in ir.statements(kernel.body):  # A loop brings a value round to the text before it.
            if isinstance(stmt, ir.Assign) and self._is_bounded(stmt.value):
                self._bounded.add(stmt.target.name)

    def assigned(self, target: ir.Var, value: ir.Expr) -> None:
        # Variables that merely start from one constant, as those of a loop do, are not alike.
        self._held[target.name] = self._interned(object()) if isinstance(value, ir.Const) else self._number(value)
        if self._is_sum(value):
            self._sums.add(target.name)
        if self._is_bounded(value):
            self._bounded.add(target.name)

    def loaded(self, targets: tuple[ir.Var, ...], array: ir.Array, index: ir.Expr) -> None:
        for k, target in enumerate(targets):
            self._held[target.name] = self._interned((array.name, k, self._number(index)))

    def operands(self, op: str, a: ir.Expr, b: ir.Expr) -> list[int]:
        """The places of those to hide."""
        first, second = self._number(a), self._number(b)
        if a.type == "int64":  # NVIDIA can take a + a for positive.
            return [1] if op == "add" and first == second else []
        if (first == second and op in ("sub", "div", *ir.PREDICATES)) or (first == -second and op in ("add", "div")):
            return [0]
        if op in _ORDERINGS:
            return self._in_ordering(op, a, b)
        if op == "sub":  # (a + b) - a is how a sum's rounding error is found.
            sums, leaves = [self._is_sum(each) for each in (a, b)], [not isinstance(each, ir.Op) for each in (a, b)]
            return [k for k in (0, 1) if sums[k] and (sums[1 - k] or leaves[1 - k])]
        return []

    def masking(self, value: ir.Expr) -> tuple[ir.Expr, ir.Const] | None:
        """The operands of an `and`, if its mask is one to hide."""
        found = _masking(value)
        return found if found and _bits(found[1]) in self._masks else None

    def _in_ordering(self, op: str, *sides: ir.Expr) -> list[int]:
        # NVIDIA takes `abs(x) >= 0` for true. It knows no upper bound of a size, so `abs(x) < small` is safe.
        lesser = int(op in ("gt", "ge"))
        hidden = [k for k, x in enumerate(sides) if self._is_bounded(x) and not (k == lesser and _is_size(x))]
        # It also turns a choice between the two sides of a comparison into min or max, which drop NaN.
        if not hidden and all(not isinstance(x, ir.Op) or _outline(x) in self._kept for x in sides):
            return [int(isinstance(sides[0], ir.Const))]
        return hidden

    def _is_sum(self, value: ir.Expr) -> bool:
        return value.name in self._sums if isinstance(value, ir.Var) else getattr(value, "op", "") in ("add", "sub")

    def _is_bounded(self, value: ir.Expr) -> bool:
        if value.type not in ir.FLOATS:
            return False
        if isinstance(value, ir.Var):
            return value.name in self._bounded
        if isinstance(value, ir.Op):
            squares = value.op in ("mul", "fma") and abs(self._number(value.args[0])) == abs(
                self._number(value.args[1])
            )
            if squares or value.op in _NEVER_NEGATIVE:
                return True
        return any(map(self._is_bounded, ir.operands(value)))

    def _number(self, value: ir.Expr) -> int:
        if isinstance(value, ir.Var) and value.name in self._held:
            return self._held[value.name]
        operands = tuple(map(self._number, ir.operands(value)))
        if isinstance(value, ir.Op) and value.op == "neg":
            return -operands[0]
        return self._interned((value.type, getattr(value, "op", type(value)), operands) if operands else value)

    def _interned(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers) + 1)


def _is_size(value: ir.Expr) -> bool:
    """Whether this is an absolute value, a root, a square, or a sum of those."""
    if not isinstance(value, ir.Op):
        return False
    if value.op == "add":
        return all(map(_is_size, value.args))
    return value.op in ("abs", "sqrt") or (value.op == "mul" and value.args[0] == value.args[1])


def _outline(expr: ir.Expr) -> Hashable:
    """An operator, and those of its operands: enough to tell that two expressions differ."""
    return tuple(each.op if isinstance(each, ir.Op) else None for each in (expr, *ir.operands(expr)))


def _kept_values(nodes: Sequence[ir.Expr | ir.Stmt]) -> set[Hashable]:
    """The outlines of the float values that a kernel assigns, stores or chooses between."""
    keepers = (node for node in nodes if isinstance(node, ir.Assign | ir.Store | ir.Select))
    return {_outline(value) for node in keepers for value in ir.operands(node) if value.type in ir.FLOATS}


def _masking(node: ir.Expr | ir.Stmt) -> tuple[ir.Expr, ir.Const] | None:
    if isinstance(node, ir.Op) and node.op == "and" and node.type in ir.INTEGERS:
        for value, mask in (node.args, node.args[::-1]):
            if isinstance(mask, ir.Const) and not isinstance(value, ir.Const):
                return value, mask
    return None


def _bits(mask: ir.Const, flipped: bool = False) -> int:
    return (int(mask.value) ^ -flipped) % 2 ** DTYPES[mask.type].bits


def _masks_to_hide(nodes: Sequence[ir.Expr | ir.Stmt]) -> set[int]:
    # lavapipe on AVX-512 can lose the masks of `a & m | b & ~m` or `a ^ (a ^ b) & m`, if that is one side of a choice.
    masks = [found[1] for node in nodes if (found := _masking(node))]
    flips = (_masking(arg) for node in nodes if getattr(node, "op", "") == "xor" for arg in ir.operands(node))
    merging = {_bits(mask, flipped=True) for mask in masks} | {_bits(found[1]) for found in flips if found}
    # Where only the last bit of an int64 is wanted, NVIDIA's driver can ask instead whether any is set.
    return merging | ({1} if any(getattr(node, "type", "") == "int64" for node in nodes) else set())

"""What a compiler that reasons as if floats were exact may know of them: which are equal, sums, or never negative."""

from collections.abc import Hashable

from .. import ir
from ..ir.walk import array_of

_NEVER_NEGATIVE = ("abs", "copysign", "sqrt", "rsqrt")  # Or so a driver may find, as it may of a square.


class Algebra:
    """The knowledge at one point, for a caller that walks a kernel in order and says what it passes."""

    def __init__(self, kernel: ir.Kernel) -> None:
        self._sums: set[str] = set()  # Variables that have held a sum or a difference.
        self._bounded: set[str] = set()  # Those that have held a value whose range may be known.
        self._numbers: dict[Hashable, int] = {}
        self._held: dict[str, int] = {}  # The number of each variable's value.
        for stmt in ir.statements(kernel.body):  # A loop brings a value round to the text before it.
            if isinstance(stmt, ir.Assign) and self.is_bounded(stmt.value):
                self._bounded.add(stmt.target.name)

    def passed(self, stmt: ir.Stmt) -> None:
        if isinstance(stmt, ir.Assign):
            name, value = stmt.target.name, stmt.value
            # Variables that merely start from one constant, as those of a loop do, are not alike.
            self._held[name] = self._interned(object()) if isinstance(value, ir.Const) else self.number(value)
            if self.is_sum(value):
                self._sums.add(name)
            if self.is_bounded(value):
                self._bounded.add(name)
        elif (array := array_of(stmt)) and (targets := ir.assigned(stmt)):
            place = tuple(map(self.number, ir.operands(stmt)))
            for k, target in enumerate(targets):
                self._held[target.name] = self._interned((array.name, k, place))

    def number(self, value: ir.Expr) -> int:
        """Values that are worked out alike have the same one. A negation has the negative of its operand's."""
        if isinstance(value, ir.Var) and value.name in self._held:
            return self._held[value.name]
        operands = tuple(map(self.number, ir.operands(value)))
        if isinstance(value, ir.Op) and value.op == "neg":
            return -operands[0]
        kind = value.op if isinstance(value, ir.Op) else type(value)
        return self._interned((value.type, kind, operands) if operands else value)

    def is_sum(self, value: ir.Expr) -> bool:
        if isinstance(value, ir.Var):
            return value.name in self._sums
        return isinstance(value, ir.Op) and value.op in ("add", "sub")

    def is_bounded(self, value: ir.Expr) -> bool:
        if value.type not in ir.FLOATS:
            return False
        if isinstance(value, ir.Var):
            return value.name in self._bounded
        if isinstance(value, ir.Op) and (value.op in _NEVER_NEGATIVE or self._is_square(value)):
            return True
        return any(map(self.is_bounded, ir.operands(value)))

    def _is_square(self, value: ir.Op) -> bool:
        return value.op in ("mul", "fma") and abs(self.number(value.args[0])) == abs(self.number(value.args[1]))

    def _interned(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers) + 1)

"""A way to write IR with Python's operators, for `softmath`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction

import numpy as np

from . import ir


def _operator(name: str, reflected: bool = False) -> Callable[["Value", "Operand"], "Value"]:
    return lambda self, other: op(name, other, self) if reflected else op(name, self, other)


class Value:
    """An expression. It is computed wherever it is used: `Writer.let` computes it once."""

    def __init__(self, expr: ir.Expr) -> None:
        self.expr, self.type = expr, expr.type

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", True)
    __floordiv__, __mod__ = _operator("floordiv"), _operator("mod")
    __lshift__, __rshift__ = _operator("shl"), _operator("shr")
    __and__, __or__, __xor__ = _operator("and"), _operator("or"), _operator("xor")
    __lt__, __le__, __gt__, __ge__ = _operator("lt"), _operator("le"), _operator("gt"), _operator("ge")
    equals, differs = _operator("eq"), _operator("ne")

    def __neg__(self) -> "Value":
        return op("neg", self)

    def __abs__(self) -> "Value":
        return op("abs", self)

    def __invert__(self) -> "Value":
        return op("not", self)

    def to(self, type: str) -> "Value":
        return self if type == self.type else Value(ir.Cast(type, self.expr))

    def view(self, type: str) -> "Value":
        return Value(ir.Bitcast(type, self.expr))


Operand = Value | int | float | Fraction


def _typed(operands: Sequence[Operand], type: str = "") -> list[ir.Expr]:
    """Numbers take the type of the values beside them."""
    type = next((each.type for each in operands if isinstance(each, Value)), type)
    number = float if type in ir.FLOATS else int
    return [
        each.expr if isinstance(each, Value) else ir.Const(type, np.dtype(type).type(number(each)).item())
        for each in operands
    ]


def op(name: str, *operands: Operand) -> Value:
    args = _typed(operands)
    return Value(ir.Op("bool" if name in ir.PREDICATES else args[0].type, name, tuple(args)))


def select(condition: Value, if_true: Operand, if_false: Operand, type: str = "") -> Value:
    """`type` is needed where both are numbers."""
    arms = _typed((if_true, if_false), type)
    return Value(ir.Select(arms[0].type, condition.expr, *arms))


class Writer:
    """Collects statements, and the variables that they assign."""

    def __init__(self, new_name: Callable[[str], str]) -> None:
        self._new_name = new_name
        self.body: list[ir.Stmt] = []
        self.variables: list[ir.Var] = []

    def let(self, hint: str, value: Value) -> Value:
        self.variables.append(ir.Var(value.type, self._new_name(hint)))
        variable = Value(self.variables[-1])
        self.set(variable, value)
        return variable

    def set(self, variable: Value, value: Value) -> None:
        assert isinstance(variable.expr, ir.Var)
        self.body.append(ir.Assign(variable.expr, value.expr))

    @contextmanager
    def nested(self) -> Iterator[list[ir.Stmt]]:
        outer, self.body = self.body, []
        yield self.body
        self.body = outer

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        with self.nested() as body:
            yield
        self.body.append(ir.If(condition.expr, tuple(body)))

    @contextmanager
    def until(self, done: Value) -> Iterator[None]:
        """A loop that tests after each turn."""
        with self.nested() as body:
            yield
        self.body.append(ir.Loop((*body, ir.If(done.expr, (ir.Break(),))), None))

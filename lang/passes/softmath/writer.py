"""Python's operators over `ir.build`, so that the formulas of `functions` read as formulas."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from ... import ir
from ...ir import build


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
        return Value(build.cast(self.expr, type))

    def view(self, type: str) -> "Value":
        return Value(ir.Bitcast(type, self.expr))


Operand = Value | int | float | Fraction


def _unwrapped(operand: Operand) -> Any:
    return operand.expr if isinstance(operand, Value) else operand


def op(name: str, *operands: Operand) -> Value:
    return Value(build.op(name, *map(_unwrapped, operands)))


def select(condition: Value, if_true: Operand, if_false: Operand, type: str = "") -> Value:
    """`type` is needed where both are numbers."""
    return Value(build.select(condition.expr, _unwrapped(if_true), _unwrapped(if_false), type))


class Writer:
    def __init__(self, builder: build.Builder) -> None:
        self._builder = builder

    def let(self, hint: str, value: Value) -> Value:
        return Value(self._builder.let(value.expr, hint))

    def set(self, variable: Value, value: Value) -> None:
        assert isinstance(variable.expr, ir.Var)
        self._builder.emit(ir.Assign(variable.expr, value.expr))

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        with self._builder.nested() as body:
            yield
        self._builder.emit(ir.If(condition.expr, tuple(body)))

    @contextmanager
    def until(self, done: Value) -> Iterator[None]:
        """A loop that tests after each turn."""
        with self._builder.nested() as body:
            yield
        self._builder.emit(ir.Loop((*body, ir.If(done.expr, (ir.Break(),))), None))

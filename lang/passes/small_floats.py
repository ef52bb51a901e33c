"""Floats that are narrower than the type in which they are computed: today, float16."""

import math
from dataclasses import replace

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.build import Names, Rewriter, cast, op, select
from ..ir.nodes import Collective
from ..ir.walk import array_of, map_operands, map_targets, subexpressions
from .context import Context

_WIDER = {name: str(DTYPES[name].compute) for name in ir.FLOATS if DTYPES[name].compute != name}
_EXACT = ("neg", "abs", "min", "max", "copysign", "floor", "ceil", "trunc", "round")  # These need no rounding.


def widen(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    """Hold each such value in the wider type, and spell out each rounding. Arrays keep their type.

    For a generator that cannot convert to float16 and back, do that too in arithmetic, on arrays of uint16.
    """
    if not _has_any(kernel):
        return kernel
    params = tuple(_wide(each) if isinstance(each, ir.Var) else each for each in kernel.params)
    kernel = _Widener(context.fresh).run(replace(kernel, params=params, variables=tuple(map(_wide, kernel.variables))))
    if context.has("to_float16", "float32"):
        return kernel
    params = tuple(_as_words(each) if isinstance(each, ir.Array) else each for each in kernel.params)
    kernel = replace(kernel, params=params, arrays=tuple(map(_as_words, kernel.arrays)))
    return _Emulator(Names(pattern="half.{count}", one_count=True).numbered).run(kernel)


def _has_any(kernel: ir.Kernel) -> bool:
    declared = (each.type for each in (*kernel.params, *kernel.variables) if isinstance(each, ir.Var))
    computed = [expr.type for expr in subexpressions(*ir.statements(kernel.body))]
    return not (_WIDER.keys().isdisjoint(declared) and _WIDER.keys().isdisjoint(computed))


def _wide(var: ir.Var) -> ir.Var:
    return ir.Var(_WIDER[var.type], var.name) if var.type in _WIDER else var


def _as_words(array: ir.Array) -> ir.Array:
    return replace(array, dtype="uint16") if array.dtype == "float16" else array


def _rounded(value: ir.Expr, small: str) -> ir.Expr:
    return ir.Op(_WIDER[small], f"to_{small}", (value,))


class _Widener(Rewriter):
    def statement(self, stmt: ir.Stmt) -> None:
        super().statement(map_targets(stmt, _wide))
        if isinstance(stmt, ir.Reduce | Collective) and stmt.target.type in _WIDER and stmt.op != "shuffle":
            self.emit(ir.Assign(_wide(stmt.target), _rounded(_wide(stmt.target), stmt.target.type)))

    def value(self, expr: ir.Expr) -> ir.Expr:
        type: str = expr.type
        wide = _WIDER.get(type, type)
        expr = map_operands(expr, self.value)
        if isinstance(expr, ir.Cast):
            # A float64 is rounded in one step. An integer that float32 must round is infinite as a float16 either way.
            as_it_is = expr.value.type == wide or (type != wide and expr.value.type in ir.FLOATS)
            expr = expr.value if as_it_is else ir.Cast(wide, expr.value)
            return expr if type == wide else _rounded(expr, type)
        if type == wide:
            return expr
        expr = replace(expr, type=wide)  # pyright: ignore[reportArgumentType]
        return _rounded(expr, type) if isinstance(expr, ir.Op) and expr.op not in _EXACT else expr


class _Emulator(Rewriter):
    def statement(self, stmt: ir.Stmt) -> None:
        if not (array := array_of(stmt)) or array.dtype != "float16":
            super().statement(stmt)
        elif isinstance(stmt, ir.Load):
            words = tuple(self.variable("int32") for _ in stmt.targets)
            self.emit(ir.Load(words, _as_words(array), tuple(map(self.value, stmt.indices)), stmt.site))
            for target, word in zip(stmt.targets, words, strict=True):
                self.emit(ir.Assign(target, self._decoded(word)))
        else:
            assert isinstance(stmt, ir.Store)
            words = tuple(map(self._encoded, list(map(self.value, stmt.values))))
            self.emit(ir.Store(words, _as_words(array), tuple(map(self.value, stmt.indices)), stmt.site))

    def value(self, expr: ir.Expr) -> ir.Expr:
        expr = map_operands(expr, self.value)
        if not (isinstance(expr, ir.Op) and expr.op == "to_float16"):
            return expr
        rounded = self._rounded(expr.args[0])
        return cast(rounded, expr.type)

    def _rounded(self, value: ir.Expr) -> ir.Expr:
        """Adding a large number pushes out the digits that float16 lacks, and the hardware rounds them to even."""
        value = self.reusable(value)
        dtype, size = value.type, self.let(op("abs", value))
        bits, exponent, spare = ("int32", 0xFF << 23, 13) if dtype == "float32" else ("int64", 0x7FF << 52, 42)
        power = ir.Bitcast(dtype, op("and", ir.Bitcast(bits, size), exponent))
        large = self.let(op("mul", op("min", op("max", power, 2.0**-14), 2.0**15), 2.0**spare))
        rounded = select(op("ge", size, 65520.0), math.inf, op("sub", op("add", size, large), large))
        return self.let(op("copysign", rounded, value))

    def _decoded(self, word: ir.Expr) -> ir.Expr:
        size = self.let(op("and", word, 0x7FFF))
        normal = self.let(op("add", op("shl", size, 13), 112 << 23))
        tiny = ir.Bitcast("int32", op("mul", ir.Cast("float32", size), 2.0**-24))
        bits = select(op("lt", size, 0x400), tiny, select(op("ge", size, 0x7C00), op("or", normal, 0xFF << 23), normal))
        return ir.Bitcast("float32", op("or", bits, op("shl", op("and", word, 0x8000), 16)))

    def _encoded(self, value: ir.Expr) -> ir.Expr:
        bits = self.let(ir.Bitcast("int32", value))
        size = self.let(op("and", bits, 0x7FFFFFFF))
        normal = op("min", op("shr", op("sub", size, 112 << 23), 13), 0x7C00)
        tiny = ir.Cast("int32", op("mul", ir.Bitcast("float32", size), 2.0**24))
        word = select(op("gt", size, 0xFF << 23), 0x7E00, select(op("lt", size, 113 << 23), tiny, normal))
        return op("or", word, op("and", op("shr", bits, 16), 0x8000))

"""Removes float16, which wasm lacks: values become float32, rounded after each operation, and arrays uint16."""

import math
from dataclasses import replace
from typing import Any

from .. import ir
from ..ir.build import Names, Rewriter, op, select

_EXACT = ("neg", "abs", "min", "max", "copysign", "floor", "ceil", "trunc", "round", *ir.PREDICATES)


def remove(kernel: ir.Kernel) -> ir.Kernel:
    params = tuple(_array(each) if isinstance(each, ir.Array) else _variable(each) for each in kernel.params)
    rewriter = _Halves(Names(pattern="half.{count}", one_count=True).numbered)
    body = rewriter.rewrite(kernel.body)
    assigned = {var: None for stmt in ir.statements(body) for var in ir.assigned(stmt)}
    arrays = tuple(map(_array, kernel.arrays))
    return replace(kernel, params=params, variables=tuple(assigned), arrays=arrays, body=body)


def _wide(dtype: str) -> str:
    return "float32" if dtype == "float16" else dtype


def _variable(var: ir.Var) -> ir.Var:
    return ir.Var("float32", var.name) if var.type == "float16" else var


def _array(array: ir.Array) -> ir.Array:
    return replace(array, dtype="uint16") if array.dtype == "float16" else array


class _Halves(Rewriter):
    def statement(self, stmt: Any) -> None:
        match stmt:
            case ir.Assign():
                stmt = ir.Assign(_variable(stmt.target), self._value(stmt.value))
            case ir.Load() if stmt.array.dtype == "float16":
                words = tuple(self.variable("int32") for _ in stmt.targets)
                self.body.append(ir.Load(words, _array(stmt.array), self._values(stmt.indices), stmt.site))
                for target, word in zip(stmt.targets, words, strict=True):
                    self.body.append(ir.Assign(_variable(target), self._decoded(word)))
                return
            case ir.Load():
                stmt = replace(stmt, indices=self._values(stmt.indices))
            case ir.Store() | ir.Atomic():
                values = self._values(stmt.values)
                values = tuple(map(self._encoded, values)) if stmt.array.dtype == "float16" else values
                stmt = replace(stmt, values=values, array=_array(stmt.array), indices=self._values(stmt.indices))
            case ir.If():
                stmt = ir.If(self._value(stmt.condition), self.rewrite(stmt.then), self.rewrite(stmt.otherwise))
            case ir.For():
                start, stop, step = self._values(ir.operands(stmt))
                stmt = ir.For(stmt.var, start, stop, step, self.rewrite(stmt.body), stmt.site)
            case ir.Loop():
                stmt = ir.Loop(self.rewrite(stmt.body), stmt.site)
            case ir.Reduce():
                target = _variable(stmt.target)
                self.body.append(ir.Reduce(target, stmt.op, self._value(stmt.value), stmt.width))
                if stmt.target.type == "float16":
                    self.body.append(ir.Assign(target, self._rounded(target)))
                return
        self.body.append(stmt)

    def _values(self, values: tuple[ir.Expr, ...]) -> tuple[ir.Expr, ...]:
        return tuple(map(self._value, values))

    def _value(self, value: ir.Expr) -> ir.Expr:
        args, dtype, is_half = self._values(ir.operands(value)), _wide(value.type), value.type == "float16"
        match value:
            case ir.Op():
                result = ir.Op(dtype, value.op, args)
                return self._rounded(result) if is_half and value.op not in _EXACT else result
            case ir.Cast() if is_half and args[0].type == "float64":  # By way of float32 it would round twice.
                return ir.Cast(dtype, self._rounded(args[0]))
            case ir.Cast():
                result = args[0] if args[0].type == dtype else ir.Cast(dtype, args[0])
                return self._rounded(result) if is_half else result
            case ir.Bitcast():
                return ir.Bitcast(dtype, args[0])
            case ir.Select():
                return select(*args)
            case _:
                return replace(value, type=dtype) if is_half else value

    def _rounded(self, value: ir.Expr) -> ir.Expr:
        """Adding a large number pushes out the digits that float16 lacks, and the hardware rounds them to even."""
        value = self.reusable(value)
        dtype, size = value.type, self.let(op("abs", value))
        bits, exponent, spare = ("int32", 0xFF << 23, 13) if dtype == "float32" else ("int64", 0x7FF << 52, 42)
        power = ir.Bitcast(dtype, op("and", ir.Bitcast(bits, size), exponent))
        large = self.let(op("mul", op("min", op("max", power, 2.0**-14), 2.0**15), 2.0**spare))
        rounded = select(op("ge", size, 65520.0), ir.Const(dtype, math.inf), op("sub", op("add", size, large), large))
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
        word = select(
            op("gt", size, 0xFF << 23), ir.Const("int32", 0x7E00), select(op("lt", size, 113 << 23), tiny, normal)
        )
        return op("or", word, op("and", op("shr", bits, 16), 0x8000))

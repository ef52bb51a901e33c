"""The IR's expressions as Python's. Each text is an atom, and calls only `math` and what `numbers` has."""

import math

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir import build
from ..ir.declare import UnknownNode
from ..passes import softmath

_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^"}
_SYMBOLS |= {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_ANY = {op: f"({{0}} {symbol} {{1}})" for op, symbol in _SYMBOLS.items()} | {"neg": "(-{0})", "abs": "abs({0})"}
_OF_BOOLS = _ANY | {"not": "(not {0})"}
_OF_INTEGERS = _ANY | {
    **{"not": "(~{0})", "min": "min({0}, {1})", "max": "max({0}, {1})", "shl": "shl({0}, {1})", "shr": "shr({0}, {1})"},
    **{"floordiv": "quotient({0}, {1})", "mod": "remainder({0}, {1})", "mulhi": "({0} * {1} >> 32)"},
    **{"popcount": "({0} & {mask}).bit_count()", "clz": "({bits} - ({0} & {mask}).bit_length())"},
    "dot4": "dot4({0}, {1}, {2})",
}
_OF_FLOATS = _ANY | {
    **{op: f"whole(math.{op}, {{0}})" for op in ("floor", "ceil", "trunc")},
    **{"round": "whole(round, {0})", "min": "minimum({0}, {1})", "max": "maximum({0}, {1})", "sqrt": "sqrt({0})"},
    **{"div": "divide({0}, {1})", "copysign": "copysign({0}, {1})", "isnan": "isnan({0})", "isinf": "isinf({0})"},
    "fma": "fma({0}, {1}, {2})",
}
_MAY_OVERFLOW = frozenset(["add", "sub", "mul", "neg", "abs", "not", "shl", "floordiv", "dot4"])
_MAY_ROUND = frozenset(["add", "sub", "mul", "div", "sqrt", "fma"])


def fitted(text: str, dtype: str) -> str:
    """Any number of that kind, wrapped or rounded to the type."""
    row = DTYPES[dtype]
    if row.kind == "signed":
        return f"(({text} + {-row.least:#x} & {2**row.bits - 1:#x}) - {-row.least:#x})"
    if row.kind == "unsigned":
        return f"({text} & {row.most:#x})"
    forms = {"bool": "({} != 0)", "float16": "to_float16({})", "float32": "c_float({}).value", "float64": "float({})"}
    return forms[dtype].format(text)


def decoded(bits: str, dtype: str) -> str:
    """The value of an item."""
    row = DTYPES[dtype]
    return f"{dtype}_of({bits})" if row.is_float else bits if row.kind == "unsigned" else fitted(bits, dtype)


def encoded(value: str, dtype: str) -> str:
    row = DTYPES[dtype]
    return f"bits_of_{dtype}({value})" if row.is_float else f"({value} & {2**row.bits - 1:#x})"


def zero(dtype: str) -> str:
    return "0.0" if DTYPES[dtype].is_float else "False" if dtype == "bool" else "0"


class Values:
    def __init__(self) -> None:
        self.routines: set[tuple[str, str]] = set()  # The operator and type of each soft function that they call.

    def text(self, expr: ir.Expr) -> str:
        match expr:
            case ir.Var():
                return expr.name
            case ir.Const():
                value = float(expr.value) if expr.type in ir.FLOATS else expr.value
                return f"({value!r})" if math.copysign(1, value) < 0 else repr(value)
            case ir.Id():
                return f"{expr.of}_{'xyz'[expr.axis]}"
            case ir.Op(op="add" | "sub", type="float32" | "float64") if (
                fused := build.fused(expr.op, *expr.args)
            ).op != expr.op:
                return self.text(fused)
            case ir.Op(op="fnma", args=(a, b, c)):
                return self.text(build.op("fma", build.op("neg", a), b, c))
            case ir.Op():
                return self._operation(expr.op, expr.args[0].type, [self.text(arg) for arg in expr.args])
            case ir.Cast():
                return _cast(self.text(expr.value), expr.value.type, expr.type)
            case ir.Bitcast():
                return decoded(encoded(self.text(expr.value), expr.value.type), expr.type)
            case ir.Select():
                return f"({self.text(expr.if_true)} if {self.text(expr.condition)} else {self.text(expr.if_false)})"
        raise UnknownNode(expr, "the generator for debug")

    def _operation(self, op: str, dtype: str, args: list[str]) -> str:
        row = DTYPES[dtype]
        if dtype == "bool":
            return _OF_BOOLS[op].format(*args)
        if not row.is_float:
            text = _OF_INTEGERS[op].format(*args, bits=row.bits, mask=hex(2**row.bits - 1))
            return fitted(text, dtype) if op in _MAY_OVERFLOW else text
        if softmath.is_soft(op, dtype):
            self.routines.add((op, str(row.compute)))
            text = f"{op}_{row.compute}({', '.join(args)})"
            return text if dtype == row.compute else fitted(text, dtype)
        if op == "fma" and dtype != "float64":
            text = fitted(f"fma_to_odd({', '.join(args)})", "float32")
            return text if dtype == "float32" else fitted(text, dtype)
        # A float64 has over twice the digits of a float32, so to round one operation twice is to round it once.
        text = _OF_FLOATS[op].format(*args)
        return fitted(text, dtype) if op in _MAY_ROUND and dtype != "float64" else text


def _cast(text: str, source: str, target: str) -> str:
    if source in ir.FLOATS and target in ir.INTEGERS:
        return f"to_integer({text}, {DTYPES[target].least}, {DTYPES[target].most})"
    return f"to_float32({text})" if (source, target) == ("int64", "float32") else fitted(text, target)

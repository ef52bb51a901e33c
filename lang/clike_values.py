"""The half of the C-like printer that fills in forms, and so turns expressions into text."""

import functools
import math
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from ..registry import CompileError
from . import ir
from .analysis.intervals import LIMITS
from .clike_nodes import Names
from .passes import softmath

INDENT = "    "

_KINDS = {"int32": ("signed", "int"), "int64": ("signed", "int"), "uint32": ("int",)}
_KINDS |= dict.fromkeys(ir.FLOATS, ("float",))
_SHORT = {"int32": "i32", "uint32": "u32", "int64": "i64", "float32": "f32", "float64": "f64"}
# On float16 values these give one, and so need no rounding after.
_EXACT = ("neg", "abs", "min", "max", "floor", "ceil", "trunc", "round", "copysign")
_FIELD = re.compile(r"\$(?:\{(\w+)\}|(\w+))")


class ValuePrinter(ABC):
    def __init__(self, kernel: ir.Kernel) -> None:
        self._kernel = kernel
        own = (each.name for each in (*kernel.params, *kernel.variables, *kernel.arrays))
        self._names = Names([kernel.info.entry, *own])
        self._functions: dict[tuple[str, ...], str] = {}
        self._definitions: list[str] = []  # Of those functions, each after all that it calls.
        self._used: set[str] = set()  # The names that have been printed.

    @abstractmethod
    def _routine(self, routine: softmath.Routine) -> list[str]:
        """The lines of its function."""

    # Tables.

    @classmethod
    @functools.cache
    def _entry(cls, table: str, key: str, type: str = "") -> str | None:
        keys = [*(f"{key}.{kind}" for kind in (type, *_KINDS.get(type, ()))), key]
        for entries in (vars(base).get(table, {}) for base in cls.__mro__):
            for each in keys:
                if each in entries:
                    return entries[each] and textwrap.dedent(entries[each]).strip()
        return None

    def _lacks(self, what: str) -> CompileError:
        info = self._kernel.info
        where = "".join(f" ({place})" for feature, place in info.requires if feature == what[0] + what[-2:])
        return CompileError(
            f"kernel {info.name!r} needs {what}{where}, which {type(self).__name__} cannot print. "
            "Do without it, or choose another device."
        )

    def _type(self, type: str) -> str:
        """The name of the type that holds a value. A float16 is held, already rounded, in a float32."""
        if name := self._entry("types", _held(type)):
            return name
        raise self._lacks(type)

    def _fill(self, key: str, type: str, *operands: str, **fields: object) -> str:
        """A form with its fields filled in, and its operands in brackets where they need them."""
        form = self._entry("forms", key, _held(type))
        if form is None:
            raise self._lacks("float16" if key in ("pack", "unpack") else f"{key} of {type}".removesuffix(" of "))

        def field(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            if name in ("a", "b", "c")[: len(operands)]:
                return _bracketed(operands["abc".index(name)], form[: found.start()], form[found.end() :])
            return str(fields[name]) if name in fields else self._field(name, type, str(fields.get("result", type)))

        return _FIELD.sub(field, form)

    def _field(self, name: str, type: str, result: str) -> str:
        bits = 64 if type.endswith("64") else 32
        match name:
            case "T" | "R" | "U":
                return self._type({"T": type, "R": result, "U": f"uint{bits}"}[name])
            case "bits":
                return str(bits)
            case "min" | "max":
                return self._literal(ir.Const(result, LIMITS[result][name == "max"]))
            case "low" | "high":
                return self._literal(ir.Const(type, float(LIMITS[result][name == "high"] + (name == "high"))))
            case "pack":
                return self._function(name, "uint16", ["float32"])
            case "unpack":
                return self._function(name, "float32", ["uint16"])
            case "isnan":
                return self._function(name, "bool", [type])
            case "neg" | "settled":
                return self._function(name, type, [type])
            case "floordiv" | "mod":
                return self._function(name, type, [type, type])
        raise CompileError(f"a form of {self.__class__.__name__} has ${name}, which is no field. See clike.Printer.")

    def _apply(self, op: str, result: str, types: Sequence[str], *operands: str) -> str:
        form = self._entry("forms", op, _held(types[0]))
        if "return" in form if form is not None else op in softmath.OPERATORS and types[0] in ir.FLOATS:
            listed = ", ".join(_bracketed(operand, "f(", ",") for operand in operands)
            return f"{self._function(op, result, types)}({listed})"
        return self._fill(op, types[0], *operands, result=result)

    def _function(self, op: str, result: str, types: Sequence[str]) -> str:
        """The name of a function that applies a form, which this defines if it is new."""
        result, types = _held(result), [_held(type) for type in types]
        key = (op, result, *types)
        if key not in self._functions:
            ends = dict.fromkeys((types[0], result) if op in ("bitcast", "saturate") else types[:1])
            name = self._functions[key] = self._names.new("_".join([op, *(_SHORT.get(end, end) for end in ends)]))
            params = [ir.Var(type, letter) for type, letter in zip(types, "abc", strict=False)]
            if self._entry("forms", op, types[0]) is None and op in softmath.OPERATORS:
                lines = self._routine(softmath.routine(op, params))
            else:
                text = self._fill(op, types[0], *(param.name for param in params), result=result)
                lines = text.splitlines() if "return" in text else [f"return {text};"]
            listed = ", ".join(self._fill("parameter", param.type, name=param.name) for param in params)
            head = self._fill("function", result, name=name, params=listed)
            self._definitions.append(braced(head, lines))
        return self._functions[key]

    # Expressions.

    def _expr(self, expr: ir.Expr) -> str:
        match expr:
            case ir.Const():
                return self._literal(expr)
            case ir.Var():
                self._used.add(expr.name)
                return expr.name
            case ir.Id():
                return self._fill(f"{expr.of}_id", "", axis=expr.axis, letter="xyz"[expr.axis])
        types, operands = [each.type for each in ir.operands(expr)], self._operands(expr)
        match expr:
            case ir.Select():
                return self._fill("select", expr.type, *operands)
            case ir.Cast():
                return self._cast(operands[0], types[0], expr.type)
            case ir.Bitcast():
                return operands[0] if types[0] == expr.type else self._apply("bitcast", expr.type, types, *operands)
        text = self._apply(expr.op, expr.type, types, *operands)
        return self._cast(text, "float32", "float16") if expr.type == "float16" and expr.op not in _EXACT else text

    def _operands(self, expr: ir.Expr) -> list[str]:
        return [self._expr(operand) for operand in ir.operands(expr)]

    def _cast(self, value: str, source: str, target: str) -> str:
        if target in (source, _held(source)):
            return value
        if target == "bool":
            return self._apply("ne", "bool", [source, source], value, self._literal(ir.Const(source, 0)))
        if target == "float16" and source == "float64":
            value, source = self._apply("round_to_odd", "float32", [source], value), "float32"
        elif target == "float16":  # An integer that float32 must round is infinite as a float16 either way.
            value, source = self._cast(value, source, "float32"), "float32"
        op = f"to_{target}"
        if self._entry("forms", op, _held(source)) is None:
            op = "saturate" if source in ir.FLOATS and target in ir.INTEGERS else "cast"
        return self._apply(op, target, [source], value)

    def _literal(self, const: ir.Const) -> str:
        type, value = _held(const.type), const.value
        if type == "bool":
            return "true" if value else "false"
        if type in ir.INTEGERS:
            if value < 0 and value == LIMITS[type][0]:  # Its digits alone do not fit the type.
                return f"{self._literal(ir.Const(type, value + 1))} - 1"
            digits = hex(int(abs(value))) if value >= 2**23 and type == "uint32" else str(int(abs(value)))
        elif math.isfinite(value):
            digits = str(np.dtype(type).type(abs(value)))
        else:
            word = "int64" if type == "float64" else "uint32"
            bits = ir.Const(word, int(np.dtype(type).type(value).view(word)))
            return f"{self._function('bitcast', type, [word])}({self._literal(bits)})"
        return ("-" if math.copysign(1, value) < 0 else "") + self._fill("literal", type, digits)


def braced(head: str, lines: Sequence[str]) -> str:
    return "\n".join([head + " {", *(INDENT + line for line in lines), "}"])


def _held(type: str) -> str:
    return "float32" if type == "float16" else type


_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_PRODUCTS = {"*", "/", "%"}
_SUMS = _PRODUCTS | {"+", "-"}
_COMPARISONS = {"<", "<=", ">", ">=", "==", "!="}
# Operator -> those that need no brackets in its left operand, and in its right. C and WGSL agree on these.
_TIGHTER = {
    **dict.fromkeys("+-", (_SUMS, _PRODUCTS)),
    **dict.fromkeys(_COMPARISONS, (_SUMS, _SUMS)),
    **{each: (_SUMS | _COMPARISONS | {each},) * 2 for each in ("&&", "||")},
    **{each: ({each}, set()) for each in "*&|"},
}


def _bracketed(text: str, before: str, after: str) -> str:
    """An operand as it must stand between two parts of a form."""
    outline, found = text, 1
    while found:
        outline, found = _BRACKETS.subn("_", outline)
    operators = set(outline.split()[1::2])
    if (not before or before.endswith(("(", "[", ", ", " = "))) and after[:1] in ("", ")", "]", ",", ";"):
        bare = "<" not in operators or after[:1] != ","  # WGSL reads `f(a < b, c > d)` as a template.
    elif not operators:
        spaced = before[-1:] in ("", " ") and after[:1] in ("", " ", ")", ",", ";")
        bare = spaced or text[0] not in "-~!&*("
    else:
        whole = (before + "$_" + after).split()  # Only a form that is one operator is known to bind as it looks.
        bare = len(whole) == 3 and "$_" in whole and operators <= _TIGHTER.get(whole[1], (set(), set()))[bool(before)]
    return text if bare else f"({text})"

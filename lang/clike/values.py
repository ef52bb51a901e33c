"""The half of the C-like printer that fills in forms, and so turns expressions into text."""

import functools
import math
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from ...devices.dtypes import DTYPES
from ...registry import CompileError
from .. import ir
from ..analysis.intervals import LIMITS
from ..ir.build import Names
from ..ir.declare import UnknownNode
from ..passes import softmath
from ..passes.bounds import as_unsigned
from ..passes.nodes import Aligned, Item
from ..passes.warp_nodes import InWarp
from .brackets import bracketed

INDENT = "    "

Pointer = tuple[str, str]  # A space, and the type of the items there.

_KINDS = {"signed": ("signed", "int"), "unsigned": ("int",), "float": ("float",)}
_RETURN = re.compile(r"\breturn\b")
_FIELD = re.compile(r"\$(?:\{(\w+)\}|(\w+))")


@functools.cache
def _lookup(printer: "type[ValuePrinter]", quirks: frozenset[str], table: str, key: str, type: str) -> str | None:
    kinds = _KINDS.get(DTYPES[type].kind, ()) if type in ir.VALUES else ()
    keys = [*(f"{key}.{kind}" for kind in (type, *kinds)), key]
    work_rounds = [forms for quirk, forms in printer._work_rounds.items() if quirk in quirks and table == "forms"]
    for entries in (*work_rounds, *(vars(base).get(table, {}) for base in printer.__mro__)):
        for each in keys:
            if each in entries:
                return entries[each] and textwrap.dedent(entries[each]).strip()
    return None


@functools.cache
def _fields(form: str) -> list[tuple[str, str, str, str]]:
    """For each field: the text since the last one, its name, and all the text before it and after it."""
    found, start = [], 0
    for field in _FIELD.finditer(form):
        found.append((form[start : field.start()], field[1] or field[2], form[: field.start()], form[field.end() :]))
        start = field.end()
    return found


def _keyed_by(op: str, result: str, types: Sequence[str | Pointer]) -> str:
    """The type under which a form is looked up."""
    return types[0] if types and isinstance(types[0], str) and op != "select" else result


class ValuePrinter(ABC):
    _work_rounds: ClassVar[Mapping[str, Mapping[str, str]]] = {}  # By quirk, the forms that come before all others.

    def __init__(self, kernel: ir.Kernel) -> None:
        self._kernel, self._names = kernel, Names(kernel)
        self._quirks: frozenset[str] = frozenset()
        self._functions: dict[tuple[object, ...], str] = {}
        self._definitions: list[str] = []  # Of those functions, each after all that it calls.
        self._used: set[str] = set()  # The names that have been printed, in the present function.
        self._zero = self._names.new("zero")  # `$zero`, which a printer that uses it declares in the kernel.
        self._take_zero: set[str] = set()  # The functions that use it, and so have it as their last parameter.

    @abstractmethod
    def _routine(self, op: str, params: Sequence[ir.Var]) -> list[str]:
        """The lines of one of `softmath`'s functions."""

    # Tables.

    def _entry(self, table: str, key: str, type: str = "") -> str | None:
        return _lookup(self.__class__, self._quirks, table, key, type)

    def _lacks(self, what: str) -> CompileError:
        info, needed = self._kernel.info, DTYPES[what].feature if what in DTYPES else what
        where = "".join(f" ({place})" for feature, place in info.requires if feature == needed)
        return CompileError(
            f"kernel {info.name!r} needs {what}{where}, which {type(self).__name__} cannot print. "
            "Do without it, or choose another device. If that printer is yours, add it to its `forms` or `types`."
        )

    def _type(self, type: str) -> str:
        if name := self._entry("types", type):
            return name
        raise self._lacks(type)

    def _fill(self, key: str, type: str, *operands: str, **fields: object) -> str:
        """A form with its fields filled in, and its operands in brackets where they need them."""
        form = self._entry("forms", key, type)
        if form is None:
            raise self._lacks("float16" if key in ("pack", "unpack") else f"{key} of {type}".removesuffix(" of "))

        text, end = "", form
        for plain, name, before, end in _fields(form):
            if name in ("a", "b", "c")[: len(operands)]:
                text += plain + bracketed(operands["abc".index(name)], before, end)
            elif name in fields:
                text += plain + str(fields[name])
            else:
                text += plain + self._field(name, type, str(fields.get("result", type)))
        return text + end

    def _field(self, name: str, type: str, result: str) -> str:
        bits = max(DTYPES[type].bits, 32) if type in DTYPES else 32
        match name:
            case "T" | "R" | "U":
                return self._type({"T": type, "R": result, "U": f"uint{bits}"}[name])
            case "bits":
                return str(bits)
            case "min" | "max":
                return self._literal(ir.Const(result, LIMITS[result][name == "max"]))
            case "low" | "high":
                return self._literal(ir.Const(type, float(LIMITS[result][name == "high"] + (name == "high"))))
            case "zero":
                self._used.add(self._zero)
                return self._zero
            case "pack":
                return self._function(name, "uint16", ["float32"])
            case "unpack":
                return self._function(name, "float32", ["uint16"])
            case "isnan":
                return self._function(name, "bool", [type])
            case "neg" | "opaque":
                return self._function(name, type, [type])
            case "floordiv" | "mod" | "rem":
                return self._function(name, type, [type, type])
        raise CompileError(f"a form of {self.__class__.__name__} has ${name}, which is no field. See al.Printer.")

    def _apply(self, op: str, result: str, types: Sequence[str | Pointer], *operands: str, **fields: object) -> str:
        """The value of a form, in place or by a call."""
        type = _keyed_by(op, result, types)
        form = self._entry("forms", op, type)
        if not (softmath.is_soft(op, type) if form is None else _RETURN.search(form)):
            return self._fill(op, type, *operands, result=result, **fields)
        name, args = self._function(op, result, types, **fields), [bracketed(each, "f(", ",") for each in operands]
        if name in self._take_zero:
            args.append(self._field("zero", "", ""))
        return f"{name}({', '.join(args)})"

    def _function(self, op: str, result: str, types: Sequence[str | Pointer], **fields: object) -> str:
        """The name of a function that applies a form, which this defines if it is new."""
        key, type = (op, result, *types, *fields.values()), _keyed_by(op, result, types)
        if key not in self._functions:
            ends = dict.fromkeys((type, result) if op in ("bitcast", "saturate") else [type])
            suffixes = (DTYPES[end].short if end in ir.VALUES else end for end in ends)
            name = self._functions[key] = self._names.new("_".join([op, *suffixes]))
            params = dict(zip("abc", types, strict=False))
            callers, self._used = self._used, set()
            if self._entry("forms", op, type) is None and op in softmath.OPERATORS:
                lines = self._routine(op, [ir.Var(type, letter) for letter in params])
            else:
                text = self._fill(op, type, *params, result=result, **fields)
                lines = text.splitlines() if _RETURN.search(text) else [f"return {text};"]
            if self._zero in self._used:
                self._take_zero.add(name)
                params[self._zero] = "uint32"
            self._used = callers
            listed = ", ".join(self._parameter(*each) for each in params.items())
            self._definitions.append(braced(self._fill("function", result, name=name, params=listed), lines))
        return self._functions[key]

    def _parameter(self, name: str, type: str | Pointer) -> str:
        if isinstance(type, str):
            return self._fill("parameter", type, name=name)
        space, dtype = type
        return self._fill("parameter", "", name=name, T=self._fill("pointer", space, T=self._type(dtype)))

    # Expressions.

    def _expr(self, expr: ir.Expr) -> str:
        match expr:
            case ir.Var():
                self._used.add(expr.name)
                return expr.name
            case ir.Const():
                return self._literal(expr)
            case ir.Op():
                return self._op(expr)
            case ir.Id():
                return self._apply(f"{expr.of}_id", "int32", [], axis=expr.axis, letter="xyz"[expr.axis])
            case ir.Select():
                return self._apply("select", expr.type, ["bool", expr.type, expr.type], *self._operands(expr))
            case ir.Cast():
                return self._cast(self._operands(expr)[0], expr.value.type, expr.type)
            case ir.Bitcast():
                (value,), source = self._operands(expr), expr.value.type
                return value if source == expr.type else self._apply("bitcast", expr.type, [source], value)
            case Item():
                types = [(expr.array.space, expr.type), "int32"]
                return self._apply("item", expr.type, types, expr.array.name, self._expr(expr.index))
            case InWarp():
                return self._apply(expr.op, expr.type, [expr.value.type, "int32"], *self._operands(expr))
            case Aligned():
                return self._fill("aligned", expr.array.dtype, expr.array.name, self._expr(expr.offset))
        raise UnknownNode(expr, type(self).__name__)

    def _operands(self, expr: ir.Expr) -> list[str]:
        return [self._expr(operand) for operand in ir.operands(expr)]

    def _op(self, expr: ir.Op) -> str:
        if expr.op in ("<<", ">>"):  # WGSL takes no other count.
            expr = ir.Op(expr.type, expr.op, (expr.args[0], as_unsigned(expr.args[1])))
        elif expr.op == "to_float16" and expr.args[0].type == "float64":
            expr = ir.Op(expr.type, expr.op, (ir.Op("float32", "round_to_odd", expr.args),))
        return self._apply(expr.op, expr.type, [arg.type for arg in expr.args], *self._operands(expr))

    def _cast(self, value: str, source: str, target: str) -> str:
        if target == source:
            return value
        if target == "bool":
            return self._apply("ne", "bool", [source, source], value, self._literal(ir.Const(source, 0)))
        op = f"to_{target}"
        if self._entry("forms", op, source) is None:
            op = "saturate" if source in ir.FLOATS and target in ir.INTEGERS else "cast"
        return self._apply(op, target, [source], value)

    def _literal(self, const: ir.Const) -> str:
        type, value = const.type, const.value
        if type == "bool":
            return "true" if value else "false"
        if type in ir.INTEGERS:
            if value < 0 and value == LIMITS[type][0]:  # Its digits alone do not fit the type.
                return f"{self._literal(ir.Const(type, value + 1))} - 1"
            digits = hex(int(abs(value))) if value >= 2**23 and type == "uint32" else str(int(abs(value)))
        elif math.isfinite(value):
            size = np.dtype(type).type(abs(value))  # Its `str` differs between versions of NumPy.
            is_plain = size == 0 or 1e-4 <= float(size) < (1e16 if type == "float64" else 1e6)
            digits = (
                np.format_float_positional(size, trim="0") if is_plain else np.format_float_scientific(size, trim="-")
            )
        else:
            word = "int64" if type == "float64" else "uint32"
            bits = ir.Const(word, int(np.dtype(type).type(value).view(word)))
            return f"{self._function('bitcast', type, [word])}({self._literal(bits)})"
        return ("-" if math.copysign(1, value) < 0 else "") + self._fill("literal", type, digits)


def braced(head: str, lines: Sequence[str]) -> str:
    return "\n".join([head + " {", *(INDENT + line for line in lines), "}"])

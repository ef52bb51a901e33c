"""The values of WGSL's constant expressions, and the memory layout of its types."""

import math
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...registry import LimitError
from .wgsl_syntax import Declaration, Source

MAX_NESTING = 100  # Of brackets, types, and names defined by other names, all told.
MAX_SCALARS = 256  # A uniform with more is passed as a buffer.

_SCALARS = {
    **{f"{kind[0]}{bits}": f"{kind}{bits}" for kind in ("int", "uint", "float") for bits in (32, 64)},
    "f16": "float16",
    "bool": "bool",
}
_SUFFIXES = {"i": "i32", "u": "u32", "f": "f32", "h": "f16"}
_SHAPED = re.compile(r"(?:vec|mat([234])x)([234])([iufh]?)")
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]{1,32}|[0-9]{1,32})(?:l?[iu])?")
_FLOAT = re.compile(r"([0-9.]+(?:[eE][+-]?[0-9]+)?)(?:l?f|h)?")


def _divide(a: Any, b: Any) -> Any:
    return a / b if isinstance(a + b, float) else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


# Operator -> how tightly it binds, and what it does.
_BINARY: dict[str, tuple[int, Callable[[Any, Any], Any]]] = {
    "|": (1, operator.or_),
    "^": (1, operator.xor),
    "&": (1, operator.and_),
    "<<": (2, lambda a, b: a << min(b, 64)),
    ">>": (2, operator.rshift),
    "+": (3, operator.add),
    "-": (3, operator.sub),
    "*": (4, operator.mul),
    "/": (4, _divide),
    "%": (4, lambda a, b: a - int(_divide(a, b)) * b),
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "clamp": lambda x, low, high: min(max(x, low), high),
    "select": lambda no, yes, condition: yes if condition else no,
    "ceil": lambda x: float(math.ceil(x)),
    "floor": lambda x: float(math.floor(x)),
    "sqrt": math.sqrt,
    "log2": math.log2,
    "pow": math.pow,
}


class Unset(Exception):
    """The value depends on an `override` that has no default."""


@dataclass(frozen=True)
class Type:
    size: int  # An array of open length counts as empty.
    align: int
    dtype: str | None  # Of all its numbers, if they agree.
    scalars: tuple[tuple[str, int, str], ...] | None = None  # (name, offset, dtype) of each, unless it has arrays.
    length: int = 1  # Of a vector.


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _scalar(name: str) -> Type:
    dtype = _SCALARS[name]
    size = 4 if dtype == "bool" else np.dtype(dtype).itemsize
    return Type(size, size, dtype, (("", 0, dtype),))


def _shaped(item: Type, columns: int, rows: int) -> Type:
    align = item.size * (2 if rows == 2 else 4)
    if columns:
        return Type(columns * align, align, item.dtype)
    scalars = tuple((axis, i * item.size, item.dtype or "") for i, axis in enumerate("xyzw"[:rows]))
    return Type(rows * item.size, align, item.dtype, scalars, rows)


class Evaluator:
    """Each method that takes a position returns what is there, and the position after it."""

    def __init__(self, source: Source) -> None:
        self._source, self._tokens = source, source.tokens
        self._known: dict[str, Any] = {}
        self._depth = 0

    def count(self, at: int, least: int = 0) -> tuple[int, int]:
        try:
            value, end = self._expression(at)
        except (ArithmeticError, TypeError, IndexError, ValueError) as error:
            if type(error).__module__ != "builtins":
                raise
            raise self._source.error(at, f"cannot work out this constant ({error})") from None
        if type(value) is not int or not least <= value < 2**32:
            raise self._source.error(at, f"expected an integer from {least} to 2**32 - 1")
        return value, end

    def type(self, at: int) -> tuple[Type, int]:
        source, name = self._source, self._source.name(at)
        with self._nested():
            if (declaration := source.declarations.get(name)) and declaration.kind in ("alias", "struct"):
                return self._declared(declaration), at + 1
            if name in _SCALARS:
                return _scalar(name), at + 1
            shaped = _SHAPED.fullmatch(name)
            if shaped and shaped[3]:
                return _shaped(_scalar(_SUFFIXES[shaped[3]]), int(shaped[1] or 0), int(shaped[2])), at + 1
            if not shaped and name not in ("array", "atomic"):
                raise source.error(at, f"{name[:40]!r} is no type that memory can hold")
            item, at = self.type(source.expect(at + 1, "<"))
            if shaped:
                if item.scalars != (("", 0, item.dtype),):
                    raise source.error(at, f"{name} must be of a scalar type")
                item = _shaped(item, int(shaped[1] or 0), int(shaped[2]))
            elif name == "array":
                length = 0
                if self._tokens[at] == "," and self._tokens[at + 1] != ">":
                    length, at = self.count(at + 1, least=1)
                item = Type(length * round_up(item.size, item.align), item.align, item.dtype)
            if item.size >= 2**32:
                raise source.error(at, "this type has 4 GiB or more")
            return item, source.expect(at + (self._tokens[at] == ","), ">")

    @contextmanager
    def _nested(self) -> Iterator[None]:
        if self._depth >= MAX_NESTING:
            raise LimitError(
                f"a WGSL type or constant is defined by itself, or nests over {MAX_NESTING} deep. Simplify it."
            )
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def _declared(self, declaration: Declaration) -> Any:
        name = declaration.name
        if name not in self._known:
            try:
                self._known[name] = self._define(declaration)
            except Unset:
                self._known[name] = None
        if self._known[name] is None:
            raise Unset(name)
        return self._known[name]

    def _define(self, declaration: Declaration) -> Any:
        if declaration.kind == "struct":
            return self._struct(declaration)
        if declaration.kind == "alias":
            return self.type(self._source.expect(declaration.at, "="))[0]
        at, declared = declaration.at, None
        if self._tokens[at] == ":":
            declared, at = self.type(at + 1)
        if self._tokens[at] == ";":
            raise Unset(declaration.name)
        value, at = self._expression(self._source.expect(at, "="))
        self._source.expect(at, ";")
        return _construct(declared, [value]) if declared else value

    def _struct(self, declaration: Declaration) -> Type:
        source, at = self._source, declaration.at + 1
        end, align, dtypes = 0, 1, set()
        scalars: list[tuple[str, int, str]] | None = []
        while at < declaration.end:
            attributes, at = source.attributes(at)
            name = source.name(at)
            member, at = self.type(source.expect(at + 1, ":"))
            at = source.expect(at, ",") if at < declaration.end else at
            member_align = self.count(attributes["align"], least=1)[0] if "align" in attributes else member.align
            offset = round_up(end, member_align)
            end = offset + (self.count(attributes["size"], member.size)[0] if "size" in attributes else member.size)
            align = max(align, member_align)
            dtypes.add(member.dtype)
            if scalars is None or member.scalars is None or len(scalars) + len(member.scalars) > MAX_SCALARS:
                scalars = None
            else:
                scalars += [(f"{name}_{n}" if n else name, offset + o, d) for n, o, d in member.scalars]
        if not dtypes or end >= 2**32 - align:
            raise source.error(declaration.at, "a struct must have members, and less than 4 GiB")
        dtype = dtypes.pop() if len(dtypes) == 1 else None
        return Type(round_up(end, align), align, dtype, None if scalars is None else tuple(scalars))

    def _expression(self, at: int, tightness: int = 1) -> tuple[Any, int]:
        value, at = self._operand(at)
        while True:
            token, width = self._tokens[at], 1
            # `>>` is two tokens, as it may close two types: then no operand follows.
            if token == ">" == self._tokens[at + 1] and re.match(r"[\w(]", self._tokens[at + 2]):
                token, width = ">>", 2
            if token not in _BINARY or _BINARY[token][0] < tightness:
                return value, at
            with self._nested():
                other, at = self._expression(at + width, _BINARY[token][0] + 1)
            value = _each(_BINARY[token][1], [value, other])

    def _operand(self, at: int) -> tuple[Any, int]:
        source, token = self._source, self._tokens[at]
        declaration = source.declarations.get(token)
        value: Any
        with self._nested():
            if token in ("-", "~", "!"):
                value, at = self._operand(at + 1)
                return _each({"-": operator.neg, "~": operator.inv, "!": operator.not_}[token], [value]), at
            if token == "(":
                value, at = self._expression(at + 1)
                at = source.expect(at, ")")
            elif number := _INTEGER.fullmatch(token):
                value, at = int(number[1], 0), at + 1
            elif number := _FLOAT.fullmatch(token):
                value, at = float(number[1]), at + 1
            elif token in ("true", "false"):
                value, at = token == "true", at + 1
            elif declaration and declaration.kind in ("const", "override"):
                value, at = self._declared(declaration), at + 1
            elif token in _FUNCTIONS:
                arguments, at = self._arguments(at + 1)
                value = _each(_FUNCTIONS[token], arguments)
            elif token in ("vec2", "vec3", "vec4") and self._tokens[at + 1] == "(":
                arguments, at = self._arguments(at + 1)
                value = _construct(Type(0, 1, None, length=int(token[3])), arguments)
            elif self._tokens[at + 1] in ("(", "<"):
                made, at = self.type(at)
                arguments, at = self._arguments(at)
                value = _construct(made, arguments)
            else:
                raise source.error(at, f"{token[:40] or 'the end'!r} is not a constant")
            while self._tokens[at] in (".", "["):
                if self._tokens[at] == ".":
                    value, at = value[[*"xyzwrgba"].index(self._tokens[at + 1]) % 4], at + 2
                else:
                    index, at = self.count(at + 1)
                    value, at = value[index], source.expect(at, "]")
            return value, at

    def _arguments(self, at: int) -> tuple[list[Any], int]:
        arguments, at = [], self._source.expect(at, "(")
        while self._tokens[at] != ")":
            value, at = self._expression(at)
            arguments.append(value)
            at = at if self._tokens[at] == ")" else self._source.expect(at, ",")
        return arguments, at + 1


def _each(function: Callable[..., Any], arguments: list[Any]) -> Any:
    """Apply to numbers, or to each component of vectors."""
    length = max((len(a) for a in arguments if isinstance(a, tuple)), default=0)
    if length:
        return tuple(_each(function, [a[i] if isinstance(a, tuple) else a for a in arguments]) for i in range(length))
    value = function(*arguments)
    if isinstance(value, int) and value.bit_length() > 64:
        raise OverflowError("it overflows")
    return value


def _construct(made: Type, arguments: list[Any]) -> Any:
    """A scalar or vector from its parts."""
    parts = [part for a in arguments or [0] for part in (a if isinstance(a, tuple) else (a,))]
    parts *= made.length if len(parts) == 1 else 1
    if len(parts) != made.length:
        raise TypeError("only scalars and vectors are understood")
    if made.dtype:
        convert = {"f": float, "b": bool}.get(made.dtype[0], int)
        parts = [convert(part) for part in parts]
    return tuple(parts) if made.length > 1 else parts[0]

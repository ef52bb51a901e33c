"""The values of WGSL's constant expressions, and the memory layout of its types."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...registry import Error, LimitError
from ..api import Triple
from .layout import round_up
from .wgsl_syntax import Declaration, Source
from .wgsl_values import BINARY, FUNCTIONS, UNARY, call, concrete_dtype, convert, each, literal

MAX_NESTING = 100  # Of brackets, types, and names defined by other names, all told.
MAX_SCALARS = 256  # A uniform with more is passed as a buffer.

_SCALARS = {
    **{f"{kind[0]}{bits}": f"{kind}{bits}" for kind in ("int", "uint", "float") for bits in (32, 64)},
    "f16": "float16",
    "bool": "bool",
}
_SUFFIXES = {"i": "i32", "u": "u32", "f": "f32", "h": "f16"}
_SHAPED = re.compile(r"(?:vec|mat([234])x)([234])([iufh]?)")
_INFERRED = ("vec2", "vec3", "vec4", "array")  # Constructors that need no type of item.


class Unset(Exception):
    """The value depends on an `override` that has no default."""


@dataclass(frozen=True, eq=False)
class Type:
    size: int  # An array of open length counts as empty.
    align: int
    dtype: str | None  # Of all its numbers, if they agree.
    data: int  # Its size without padding.
    scalars: tuple[tuple[str, int, str], ...] | None = None  # (name, offset, dtype) of each, unless it has arrays.
    length: int = 1  # Of a vector.
    item: "Type | None" = field(default=None, repr=False)  # Of an array, or a matrix's column.
    members: "Mapping[str, Type]" = field(default_factory=dict, repr=False)
    stride: tuple[int, int] | None = None  # As `Param.stride`, if it is a row of padded items.


def _scalar(name: str) -> Type:
    dtype = _SCALARS[name]
    size = 4 if dtype == "bool" else np.dtype(dtype).itemsize
    return Type(size, size, dtype, size, (("", 0, dtype),))


def _shaped(item: Type, columns: int, rows: int) -> Type:
    scalars = tuple((axis, i * item.size, item.dtype or "") for i, axis in enumerate("xyzw"[:rows]))
    vector = Type(rows * item.size, item.size * (2 if rows == 2 else 4), item.dtype, rows * item.size, scalars, rows)
    return _array(vector, columns) if columns else vector


def _array(item: Type, length: int) -> Type:
    step = round_up(item.size, item.align)
    stride = (item.data, step) if 0 < item.data < step else None
    return Type(length * step, item.align, item.dtype, length * item.data, item=item, stride=stride)


class Evaluator:
    """Each method that takes a position returns what is there, and the position after it.

    `given` holds values of overrides. With `stand_ins`, one that has no value counts as 1, which tells types alone.
    """

    def __init__(self, source: Source, given: Mapping[str, Any] = {}, stand_ins: bool = False) -> None:
        self._source, self._tokens = source, source.tokens
        self._known: dict[str, Any] = dict(given)
        self._stand_ins = stand_ins
        self._depth = 0

    def count(self, at: int, least: int = 0, in_template: bool = False) -> tuple[int, int]:
        with self._calculating(at):
            value, end = self._expression(at, in_template=in_template)
        if not isinstance(value, int | np.integer) or not least <= int(value) < 2**32:
            raise self._source.error(at, f"expected an integer from {least} to 2**32 - 1")
        return int(value), end

    def block(self, entry: Declaration) -> Triple:
        source = self._source
        if "workgroup_size" not in entry.attributes:
            raise source.error(entry.at, f"{entry.name[:40]} has no @workgroup_size")
        sizes, at = [], source.expect(entry.attributes["workgroup_size"] - 1, "(")
        while len(sizes) < 3 and not (sizes and source.tokens[at] == ")"):
            size, at = self.count(at, least=1)
            sizes.append(size)
            at = at if source.tokens[at] == ")" else source.expect(at, ",")
        source.expect(at, ")")
        x, y, z, *_ = *sizes, 1, 1
        return x, y, z

    def type_of(self, variable: Declaration) -> Type:
        return self.type(self._source.expect(variable.at, ":"))[0]

    def shared_bytes(self, variable: Declaration) -> int:
        return round_up(self.type_of(variable).size, 16)

    def dtype(self, override: Declaration) -> str:
        with suppress(Error, Unset), self._calculating(override.at):
            if self._tokens[override.at] == ":":
                return self.type_of(override).dtype or "float64"
            if isinstance(value := self._declared(override), np.generic):
                return value.dtype.name
        return "float64"  # As WebGPU takes every constant. Its compiler has the last word on such a default.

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
                    length, at = self.count(at + 1, least=1, in_template=True)
                item = _array(item, length)
            if item.size >= 2**32:
                raise source.error(at, "this type has 4 GiB or more")
            return item, source.expect(at + (self._tokens[at] == ","), ">")

    @contextmanager
    def _calculating(self, at: int) -> Iterator[None]:
        try:
            with np.errstate(all="ignore"):
                yield
        except (ArithmeticError, TypeError, LookupError, ValueError) as error:
            if isinstance(error, Error):
                raise
            raise self._source.error(at, f"cannot work out this constant ({error})") from None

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
            except Unset as unset:
                self._known[name] = unset
        if isinstance(self._known[name], Unset):
            raise Unset(*self._known[name].args)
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
            if not (declared and self._stand_ins):
                raise Unset(declaration.name)
            return _construct(declared, [1])
        value, at = self._expression(self._source.expect(at, "="))
        self._source.expect(at, ";")
        if declared:
            return _as(declared, value)
        return convert(value, concrete_dtype(value)) if declaration.kind == "override" else value

    def _struct(self, declaration: Declaration) -> Type:
        source, at = self._source, declaration.at + 1
        end, align, members, stride = 0, 1, {}, None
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
            # A header before an open array is whole items, or else a buffer's size tells nothing of their padding.
            is_row = member.stride and (member.size == 0 or not members) and offset % member.stride[1] == 0
            stride, members[name] = member.stride if is_row else None, member
            if scalars is None or member.scalars is None or len(scalars) + len(member.scalars) > MAX_SCALARS:
                scalars = None
            else:
                scalars += [(f"{name}_{n}" if n else name, offset + o, d) for n, o, d in member.scalars]
        if not members or end >= 2**32 - align:
            raise source.error(declaration.at, "a struct must have members, and less than 4 GiB")
        dtypes, data = {member.dtype for member in members.values()}, sum(member.data for member in members.values())
        dtype, flat = dtypes.pop() if len(dtypes) == 1 else None, None if scalars is None else tuple(scalars)
        return Type(round_up(end, align), align, dtype, data, flat, members=members, stride=stride)

    def _expression(self, at: int, tightness: int = 1, in_template: bool = False) -> tuple[Any, int]:
        value, at = self._operand(at)
        while True:
            # Most operators of two characters are two tokens, as `>>` may close two types.
            width = 2 if self._tokens[at + 1] and self._tokens[at] + self._tokens[at + 1] in BINARY else 1
            token = "".join(self._tokens[at : at + width])
            if token not in BINARY or BINARY[token][0] < tightness or (in_template and token[0] == ">"):
                return value, at
            with self._nested():
                other, at = self._expression(at + width, BINARY[token][0] + 1, in_template)
            value = each(BINARY[token][1], [value, other])

    def _operand(self, at: int) -> tuple[Any, int]:
        with self._nested():
            if (token := self._tokens[at]) in UNARY:
                value, at = self._operand(at + 1)
                return each(UNARY[token], [value]), at
            value, at = self._primary(at)
            while self._tokens[at] in (".", "["):
                if self._tokens[at] == ".":
                    value, at = _part(value, self._tokens[at + 1]), at + 2
                else:
                    index, at = self.count(at + 1)
                    value, at = _part(value, index), self._source.expect(at, "]")
            return value, at

    def _primary(self, at: int) -> tuple[Any, int]:
        source, token, after = self._source, self._tokens[at], self._tokens[at + 1]
        if token == "(":
            value, at = self._expression(at + 1)
            return value, source.expect(at, ")")
        if (value := literal(token)) is not None:
            return value, at + 1
        if source.kind(token) in ("const", "override"):
            return self._declared(source.declarations[token]), at + 1
        if after not in ("(", "<"):
            raise source.error(at, f"{token[:40] or 'the end'!r} is not a constant")
        if after == "(" and not source.kind(token) and (token in FUNCTIONS or token in _INFERRED):
            arguments, at = self._arguments(at + 1)
            if token in FUNCTIONS:
                return call(token, arguments), at
            return arguments if token == "array" else _components(arguments, int(token[3])), at
        made, at = self.type(at)
        arguments, at = self._arguments(at)
        return _construct(made, arguments), at

    def _arguments(self, at: int) -> tuple[list[Any], int]:
        arguments, at = [], self._source.expect(at, "(")
        while self._tokens[at] != ")":
            value, at = self._expression(at)
            arguments.append(value)
            at = at if self._tokens[at] == ")" else self._source.expect(at, ",")
        return arguments, at + 1


def _components(arguments: list[Any], length: int) -> tuple[Any, ...]:
    parts = [part for a in arguments or [0] for part in (a if isinstance(a, tuple) else (a,))]
    parts *= length if len(parts) == 1 else 1
    if len(parts) != length or any(isinstance(part, list | dict | Type) for part in parts):
        raise TypeError(f"expected {length} numbers")
    return tuple(parts)


def _construct(made: Type, arguments: list[Any]) -> Any:
    """A value from its parts. A struct, array or matrix of zeros, which may be huge, is its type."""
    if not (made.members or made.item):
        parts = tuple(convert(part, made.dtype or "") for part in _components(arguments, made.length))
        return parts if made.length > 1 else parts[0]
    if not arguments:
        return made
    if item := made.item:
        if item.length > 1 and not isinstance(arguments[0], tuple):  # A matrix, number by number.
            return [_construct(item, arguments[i : i + item.length]) for i in range(0, len(arguments), item.length)]
        return [_as(item, argument) for argument in arguments]
    return {name: _as(member, value) for (name, member), value in zip(made.members.items(), arguments, strict=True)}


def _as(declared: Type, value: Any) -> Any:
    return value if declared.members or declared.item else _construct(declared, [value])


def _part(value: Any, key: Any) -> Any:
    if isinstance(value, Type):
        return _construct(value.item or value.members[key], [])
    if isinstance(key, str) and not isinstance(value, dict):
        parts = [value["xyzwrgba".index(axis) % 4] for axis in key[:4]]
        return tuple(parts) if len(parts) > 1 else parts[0]
    return value[key]

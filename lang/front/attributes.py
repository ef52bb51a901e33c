"""What `value.name` gives, for each kind of value, and what a value is once that has been assigned."""

import difflib
import enum
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import ir
from . import algebra, complexes, memory, tile_functions, tuples
from .arithmetic import shared_form
from .builder import Builder
from .choices import opened
from .classes import Property, RecordType, type_of_instance
from .conversions import with_fields
from .definition import UNSET
from .intrinsics import Intrinsic
from .maths import max as greatest
from .maths import min as least
from .promotion import count
from .random import Generator
from .recipes import recipe
from .source import Refusal
from .types import BY_DTYPE, Shaped, dtype_of
from .values import (
    NUMBER,
    Choice,
    Complex,
    Either,
    Held,
    Inlinable,
    Member,
    Range,
    Record,
    Row,
    Table,
    Tile,
    Value,
    Vector,
    Weak,
    default_type,
    describe,
    parts_of,
    shape_of,
)
from .vectors import by_items

_COMPONENTS, _PARTS = "xyzw", ("real", "imag")


class Namespace:
    """A module as a source text sees it: the chosen names, and no way to any other."""

    def __init__(self, name: str, members: Mapping[str, Any]) -> None:
        vars(self).update(members, __name__=name)


class Bound(Inlinable):
    """A helper that is a method, and its record. A property is called at once."""

    def __init__(self, helper: Inlinable, record: Value, is_property: bool) -> None:
        self._definition, self.record, self.is_property = helper._definition, record, is_property

    def __call__(self) -> None:
        """So that a statement which forgets to call it is noticed."""


def attribute(b: Builder, owner: Value, name: str, closed: bool) -> Value:
    """A source text is `closed`: it reaches none of Python's objects."""
    if isinstance(owner, Row) and not owner.shape:
        if parts := [memory.subscript(b, owner, k) for k in component(owner, name)]:
            return Vector(parts) if len(parts) > 1 else parts[0]
        owner = memory.loaded(b, owner)
    if isinstance(owner, ir.Array):
        return _of_array(b, owner, name)
    if isinstance(owner, Tile):
        return tile_functions.attribute(owner, name)
    if (found := _of_numbers(b, owner, name)) is not UNSET or (found := _of_record(b, owner, name)) is not UNSET:
        return found
    if name == "value" and isinstance(owner, Held | Choice | Weak) and default_type(owner) == "int32":
        return owner  # A member of an IntEnum that has been in a variable.
    if isinstance(owner, Record | Table | Member) and owner.original is not None:
        owner = owner.original
    ours = NUMBER | Range | Intrinsic | Inlinable | Shaped | RecordType | str
    is_ours = type(owner) in (tuple, Vector, Either, Complex, Record) or isinstance(owner, ours) or dtype_of(owner)
    is_hidden = closed and not isinstance(owner, Namespace | Generator)
    if (is_ours and not isinstance(owner, enum.Enum)) or is_hidden or name.startswith("__"):
        advice = "write an f-string." if isinstance(owner, str) else "use the functions of `al`."
        advice += suggestion(name, owner.kind.fields) if isinstance(owner, Record) else ""
        raise Refusal(f"{describe(owner)} has no attribute {name!r} in a kernel: {advice}")
    if isinstance(owner, Generator) and name not in Generator.METHODS:
        raise Refusal(f"a generator has no {name!r}. It has: {', '.join(Generator.METHODS)}.")
    if (found := getattr(owner, name, UNSET)) is UNSET:
        hint = recipe(name) if getattr(owner, "__name__", "") in ("anydevice.lang", "numpy") else ""
        raise Refusal(f"{describe(owner)} has no attribute {name!r}.{hint or suggestion(name, dir(owner))}")
    return b.capture(found)


def component(item: Row, name: str) -> list[int]:
    """The places that a name stands for, if it does, in an item that has yet to be loaded."""
    if not item.item or len(item.leading) + 1 < len(item.whole.shape):
        return []
    if item.item.is_complex:
        return [_PARTS.index(name)] if name in _PARTS else []
    return _swizzle(Vector([0] * item.item.shape[-1]), name)


def _of_array(b: Builder, array: ir.Array, name: str) -> Value:
    if name == "size":
        return count(b, functools.reduce(functools.partial(b.op, "mul"), array.shape))
    shape = tuple([count(b, extent) for extent in array.shape])
    facts = {"shape": shape, "ndim": len(array.shape), "dtype": parts_of(array)[2] or BY_DTYPE[array.dtype]}
    if name not in facts:
        hint = "swap its indices, or take .T of a tile or of the argument" if name == "T" else "loop over its items"
        raise Refusal(f"an array has .shape, .size, .ndim and .dtype, but no .{name}: {hint}.")
    return facts[name]


def _swizzle(owner: Value, name: str) -> list[int]:
    """The places that a name such as `x` or `zy` stands for, if it does."""
    if not isinstance(owner, Vector) or len(name) > 4 or name.strip(_COMPONENTS) or len(shape_of(owner)) != 1:
        return []
    if max(places := [_COMPONENTS.index(letter) for letter in name]) >= len(owner):
        raise Refusal(f"{describe(owner)} has only {', '.join(_COMPONENTS[: len(owner)])}.")
    return places


_METHODS: dict[str, Intrinsic] = {
    **{each.__name__: algebra.NAMESAKES[each] for each in (np.sum, np.any, np.all, np.trace, np.transpose, np.dot)},
    "min": Intrinsic(lambda b, /, v: least._lower(b, algebra.flat(v))),
    "max": Intrinsic(lambda b, /, v: greatest._lower(b, algebra.flat(v))),
    "copy": Intrinsic(lambda b, /, v: v),
}
_CONJUGATE = Intrinsic(lambda b, /, z: by_items(b, None, functools.partial(complexes.conjugate, b), z))
_INSTEAD = {"norm": "length", "normalized": "normalize", "determinant": "det"}


def _method(b: Builder, name: str, function: Intrinsic, owner: Value) -> Intrinsic:
    owner = shared_form(b, owner, snapshot=True)

    def lower(b: Builder, /, *args: Value, **named: Value) -> Value:
        if named or len(args) != (name == "dot"):
            raise Refusal(f"in a kernel this is written v.{name}({'u' * (name == 'dot')}).")
        return function._lower(b, owner, *args)

    return Intrinsic(lower, name)


def _of_numbers(b: Builder, owner: Value, name: str) -> Value:
    if places := _swizzle(owner, name):
        parts = [owner[k] for k in places]
        return Vector(shared_form(b, tuple(parts))) if len(parts) > 1 else parts[0]
    if isinstance(owner, Complex | NUMBER) and name in _PARTS:
        return (owner if isinstance(owner, Complex) else (owner, 0))[_PARTS.index(name)]
    if isinstance(owner, Complex | Vector | NUMBER) and name in ("conjugate", "conj"):
        return _method(b, name, _CONJUGATE, owner)
    if not isinstance(owner, Vector):
        return UNSET
    if name in _METHODS:
        return _method(b, name, _METHODS[name], owner)
    if isinstance(function := vars(algebra).get(_INSTEAD.get(name, name)), Intrinsic):
        raise Refusal(f"{describe(owner)} has no method {name!r}: write al.{function.__name__}(...).")
    if isinstance(owner, Table):
        return UNSET
    return algebra.transposed(owner) if name == "T" else shape_of(owner) if name == "shape" else UNSET


def _of_record(b: Builder, owner: Value, name: str) -> Value:
    if isinstance(owner, Record) and name in owner.kind.fields:
        return owner[owner.kind.fields.index(name)]
    if isinstance(owner, RecordType) and name in owner.members:
        return b.capture(owner.members[name])
    if not (kind := owner.kind if isinstance(owner, Record) else type_of_instance(owner)):
        return UNSET
    if name == "_replace" and kind.is_tuple:
        return Intrinsic(lambda b, /, **changes: replace(b, owner, **changes), name)
    member = kind.members.get(name, UNSET)
    helper = member.fget if isinstance(member, property | Property) else member
    if isinstance(helper, Inlinable) and helper._definition and helper._definition.takes_self:
        return Bound(helper, owner, helper is not member)
    if not isinstance(owner, Record) or owner.original is not None or member is UNSET or name.startswith("__"):
        return UNSET
    if isinstance(member, property | Property):
        raise Refusal(f"{kind}.{name} is plain Python: put @al.func under its @property.")
    return b.capture(member.__func__ if isinstance(member, staticmethod) else member)


def replace(b: Builder, record: Value, /, **changes: Value) -> Record:
    """A record with other values in some fields."""
    if not isinstance(record := opened(b, record), Record):
        raise Refusal(f"a dataclass or a named tuple is needed here, not {describe(record)}.")
    return with_fields(b, record.kind, changes, record)


def assigned(b: Builder, owner: Value, name: str, value: Value, is_inner: bool) -> Value:
    """A value with another in one attribute. With `is_inner`, it is only a part of that which the user assigns."""
    if places := _swizzle(owner, name):
        if len(places) == 1:
            return tuples.replaced(b, owner, places, value)
        parts = tuples.replaced(b, Vector(owner[k] for k in places), (), value)
        return Vector(dict(zip(places, parts, strict=True)).get(k, old) for k, old in enumerate(owner))
    if isinstance(owner, Complex) and name in _PARTS:
        return Complex(tuples.replaced(b, Vector(owner), [_PARTS.index(name)], value))
    if isinstance(owner, Record) and (is_inner or not owner.kind.is_frozen):
        return with_fields(b, owner.kind, {name: value}, owner)
    if isinstance(owner, Record):
        how = f"its ._replace({name}=...)" if owner.kind.is_tuple else f"dataclasses.replace(it, {name}=...)"
        raise Refusal(f"the fields of a {owner.kind} cannot be assigned: take {how}.")
    raise Refusal("a kernel assigns only to variables, to their components and fields, and to items of arrays.")


def suggestion(name: str, names: Sequence[str]) -> str:
    close = difflib.get_close_matches(name[:64], sorted(each for each in names if len(each) < 64)[:2000], 1)
    return f" Did you mean {close[0]!r}?" if close else ""

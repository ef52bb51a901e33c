"""What an expression can stand for while a kernel is compiled.

A number that has a type is an `ir.Expr`. A Python number is an int or a float, a `Choice` of them, or `Weak`. Any other
value is an `ir.Array`, a tuple of values, or an object such as a type or a helper, which exists only at compile time.
"""

import enum
import itertools
import reprlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from .. import ir
from ..ir import build, evaluate
from ..ir.tiles import View
from . import constants
from .classes import NamedItems, RecordType, type_of_instance
from .definition import Definition
from .source import Refusal
from .types import WIDE, ArrayType, Shaped, TypeParameter, dtype_of, short, spelt
from .widths import BIG, Node

MAX_ITEMS = 4096  # In a tuple, and so in an unrolled loop.

Value = Any

_TYPED = (np.int32, np.uint32, np.float16, np.float32, *WIDE.values())


class Computed(int):
    """An integer worked out from literals. It wraps to fit a type, where a literal that does not fit is refused."""


class Member(int):
    """A member of an `IntEnum`."""

    original: Any


class Held:
    """A constant in a variable. It keeps its full value, but an f16 does not pull it down: a sum would suffer."""


class _HeldInt(Held, Computed):
    pass


class _HeldFloat(Held, float):
    pass


def held(number: float) -> Any:
    return _HeldInt(number) if isinstance(number, int) else _HeldFloat(number)


@dataclass(eq=False)
class Choice:
    """One of two untyped numbers. It stays untyped, so that `0.1 if c else 0.2` loses nothing beside an f64."""

    condition: ir.Expr
    if_true: Value
    if_false: Value
    default: str  # Its type when it is alone.
    ends: tuple[float, float] = field(init=False)  # Its least and greatest constants.

    def __post_init__(self) -> None:
        (a, b), (c, d) = ends(self.if_true), ends(self.if_false)
        self.ends = (a if a < c else c, b if b > d else d)


def ends(value: Value) -> tuple[Any, Any]:
    return value.ends if isinstance(value, Choice) else (value, value)


@dataclass(eq=False, slots=True)
class Weak:
    """A Python number that is known only at run time. `Widths` decides whether `expr` has 32 bits or 64."""

    expr: ir.Expr
    type: str  # The 32-bit type that it counts as, when it meets another.
    node: Node | None = None  # There is none if nothing that it meets can change it.
    terms: tuple[Value, ...] = ()  # An operator and its operands, if it is a product, or a sum made in one step.

    @property
    def big(self) -> bool:
        return self.node is not None and BIG in self.node.tags


@dataclass(frozen=True, eq=False, kw_only=True)
class Row(ir.Array):
    """Part of an array, such as `a[i]`, or an array whose items have several numbers. It has the remaining axes.

    Those of its items are not among them. With none left it is an item, or a part of one, that has yet to be loaded.
    """

    whole: ir.Array
    leading: tuple[Value, ...]  # Its indices.
    item: Shaped | None

    @classmethod
    def of(cls, whole: ir.Array, leading: Sequence[Value], item: Shaped | None) -> ir.Array:
        shape = whole.shape[len(leading) : len(whole.shape) - len(item.shape if item else ())]
        if not leading and not item:
            return whole
        return cls(whole.name, whole.dtype, whole.space, shape, whole=whole, leading=tuple(leading), item=item)


@dataclass(frozen=True, eq=False, kw_only=True)
class Chosen(ir.Array):
    """One of several whole arrays of one type, as decided at run time."""

    among: tuple[ir.Array, ...]
    numbers: tuple[int, ...]  # One for each of those,
    which: ir.Expr  # and the one that it is.

    @classmethod
    def of(cls, among: Sequence[ir.Array], numbers: Sequence[int], which: ir.Expr) -> ir.Array:
        def extent(axis: int) -> Any:
            dtype = max(array.shape[axis].type for array in among)
            *others, result = (build.cast(array.shape[axis], dtype) for array in among)
            for number, other in zip(numbers, others, strict=False):
                result = result if other == result else build.select(build.op("eq", which, number), other, result)
            return result

        first, shape = among[0], tuple(map(extent, range(len(among[0].shape))))
        if len(among) == 1:
            return first
        return cls(first.name, first.dtype, first.space, shape, among=(*among,), numbers=(*numbers,), which=which)


def parts_of(array: ir.Array) -> tuple[ir.Array, tuple[Value, ...], Shaped | None]:
    """What `Row.of` takes."""
    return (array.whole, array.leading, array.item) if isinstance(array, Row) else (array, (), None)


def type_of_array(array: ir.Array) -> ArrayType:
    return ArrayType.of(parts_of(array)[2] or array.dtype, len(array.shape))


class Tile:
    """With one axis, it is the only row of its view. It is no dataclass, as that would be taken for a record."""

    def __init__(self, view: View, ndim: int) -> None:
        self.view, self.shape, self.dtype = view, view.shape[-ndim:], view.tile.dtype


class Record(tuple[Value, ...]):
    """The fields of a dataclass or of a named tuple. One that was captured keeps its other attributes."""

    kind: RecordType
    original: Any = None

    @classmethod
    def of(cls, kind: RecordType, values: Iterable[Value], original: Any = None) -> "Record":
        record = cls(values)
        record.kind, record.original = kind, original
        return record


class Complex(tuple[Value, ...]):
    """Its real and its imaginary part."""


class Vector(tuple[Value, ...]):
    """A tuple that stands for a vector, a matrix or a NumPy array: its operators work item by item."""


class Table(Vector):
    """A NumPy array that is known at compile time, and keeps its attributes."""

    original: Any

    @classmethod
    def of(cls, original: Any, values: Sequence[Value]) -> "Table":
        table = cls(values)
        table.original = original
        return table


def kind_of(value: tuple[Value, ...]) -> Any:
    """What sort of tuple it is: a class, or a record's type."""
    return value.kind if isinstance(value, Record) else Vector if isinstance(value, Table) else type(value)


def like(models: Iterable[Value], values: Sequence[Value]) -> tuple[Value, ...]:
    """A tuple that is made from others, and is of their kind if they have one."""
    kinds = set(map(kind_of, models))
    if len(kinds) > 1:
        return tuple(values) if all(map(is_plain, kinds)) else Either(values)
    kind = kinds.pop()
    return Record.of(kind, values) if isinstance(kind, RecordType) else kind(values)


def is_plain(kind: Any) -> bool:
    """Whether Python takes one of this kind for a tuple."""
    return kind is tuple or (isinstance(kind, RecordType) and kind.is_tuple)


def shape_of(value: Value) -> tuple[int, ...]:
    """As NumPy would see it."""
    if not isinstance(value, tuple) or isinstance(value, Complex):
        return ()
    return len(value), *(shape_of(value[0]) if value else ())


class Either(tuple[Value, ...]):
    """One kind of tuple on one path and another kind on another, so that no operator has one meaning for it."""


class Inlinable:
    """What a kernel can call."""

    _definition: Definition | None = None


UNTYPED = int | float | Choice
NUMBER = ir.Expr | Weak | UNTYPED


def is_free(value: Value) -> bool:
    """Whether this is made of constants that take any type that they meet."""
    return isinstance(value, UNTYPED) and not isinstance(value, Held)


def default_type(value: Value) -> str:
    """The type of a number, or the one that it takes when it is alone."""
    if isinstance(value, (ir.Expr, Weak)):
        return value.type
    if isinstance(value, UNTYPED):
        return value.default if isinstance(value, Choice) else "int32" if isinstance(value, int) else "float32"
    hint = ": index it, as in a[i]" if isinstance(value, ir.Array | tuple) else ""
    if isinstance(value, Complex | Record):
        hint = ": take one of its fields" if isinstance(value, Record) else ": take its .real, or its abs()"
    if isinstance(value, str) or getattr(value, "__name__", None) == "f-string":
        hint = ": to put text together, write one f-string"
    if isinstance(value, Tile):
        hint = ": take its .sum() or .max(), or write it with al.store_tile"
    if isinstance(value, Row) and value.leading and len(value.shape) == 1:
        hint += ", or load it as a vector, as in al.vec3(a[i])"
    raise Refusal(f"a number is needed here, not {describe(value)}{hint}.")


def capture(thing: object, wide: Collection[str]) -> Value:
    """The value of a Python object from outside a kernel that has the 64-bit types in `wide`."""
    return _captured(thing, wide, 0, itertools.count())


def _captured(thing: Any, wide: Collection[str], depth: int, count: Iterator[int]) -> Value:
    if isinstance(thing, bool | np.bool_):
        return ir.Const("bool", bool(thing))
    # NumPy makes 64-bit scalars unasked, as in np.sqrt(2), so those alone bring no such type into a kernel.
    if isinstance(thing, np.generic) and (type(thing) in _TYPED or (wide and thing.dtype.name in wide)):
        return evaluate.constant(thing.item(), thing.dtype.name)
    if isinstance(thing, np.generic) and thing.dtype.name == "bfloat16":
        return evaluate.constant(thing.item(), "float32")
    if isinstance(thing, int | np.integer):
        number = constants.bounded(int(thing))
        if isinstance(thing, enum.Enum):
            number = Member(number)
            number.original = thing
        return number
    if isinstance(thing, TypeVar):
        return TypeParameter.of(thing)
    if isinstance(thing, float | np.floating):
        return float(thing)
    if isinstance(thing, complex | np.complexfloating):
        return Complex(_captured(part, wide, depth, count) for part in (thing.real, thing.imag))
    if isinstance(thing, np.ndarray) and thing.ndim == 0:
        return _captured(thing[()], wide, depth, count)
    if not isinstance(thing, tuple | list | range | np.ndarray):
        return thing
    found = []
    for item in thing:
        if depth > 8 or len(found) >= MAX_ITEMS or next(count) > 2 * MAX_ITEMS:
            raise Refusal(f"a constant table has at most {MAX_ITEMS} items: pass this as an al.Array.")
        found.append(_captured(item, wide, depth + 1, count))
    if isinstance(thing, np.ndarray):
        return Table.of(thing, found)
    original = thing.original if isinstance(thing, NamedItems) else thing
    return Record.of(kind, found, original) if (kind := type_of_instance(original)) else tuple(found)


def constant_int(value: Value, what: str) -> int:
    number = value.value if isinstance(value, ir.Const) and value.type in ir.INTEGERS else value
    if not isinstance(number, int):
        raise Refusal(
            f"{what} must be an integer that is known at compile time, not {describe(value)}: "
            "use a literal, or a constant from outside the kernel."
        )
    return int(number)


def constant_dtype(value: Value) -> str:
    dtype = dtype_of(value)
    if dtype is None:
        raise Refusal(f"a type such as al.f32 is needed here, not {describe(value)}.")
    return str(dtype)


def items(value: Value) -> tuple[Value, ...]:
    """The items of a tuple, or of a range whose ends are constants."""
    if isinstance(value, Range):
        steps = range(*(constant_int(end, "each end of an unrolled range") for end in value.ends))
        value = limited(tuple(steps[: MAX_ITEMS + 1]))[:: -1 if value.backwards else 1]
    if isinstance(value, enum.EnumType):
        value = capture(list(value), ())
    if not isinstance(value, tuple) or isinstance(value, Complex):
        hint = ": write `for i in range(a.shape[0])`" if isinstance(value, ir.Array) else ""
        hint = ": use its .sum(), .max() or .min(), or al.where" if isinstance(value, Tile) else hint
        raise Refusal(f"a tuple or a range is needed here, not {describe(value)}{hint}.")
    return value


def limited(values: tuple[Value, ...]) -> tuple[Value, ...]:
    if len(values) > MAX_ITEMS:
        raise Refusal(f"a tuple or an unrolled loop has at most {MAX_ITEMS} items: use an array and a plain loop.")
    return values


@dataclass(frozen=True)
class Range:
    ends: tuple[Value, Value, Value]  # Start, stop and step.
    backwards: bool = False  # Then the step is a positive constant.


def same(a: Value, b: Value) -> bool:
    """Whether two values are certainly one, whatever has run between them."""
    if isinstance(a, ir.Const | int | float | str) and type(a) is type(b):
        return repr(a) == repr(b)  # `==` would take -0.0 for 0.0.
    return a is b and not isinstance(a, NUMBER | tuple)


def describe(value: Value) -> str:
    """A value, for an error message."""
    if isinstance(value, ir.Expr | Weak):
        return f"{'a' if short(value.type)[0] in 'bu' else 'an'} {short(value.type)}"
    if isinstance(value, ir.Array):
        return f"an {type_of_array(value)}"
    if isinstance(value, Tile):
        return f"a tile of {' x '.join(map(str, value.shape))} {short(value.dtype)}"
    if isinstance(value, Record | Complex):
        return f"a {value.kind if isinstance(value, Record) else 'complex number'}"
    if isinstance(value, Vector) and len(shape := shape_of(value)) < 3:
        return f"a {'vector' if len(shape) == 1 else 'matrix'} of {' x '.join(map(str, shape))}"
    if isinstance(value, tuple):
        return f"a tuple of {len(value)}"
    if isinstance(value, int | float | str | ArrayType | Shaped | RecordType | None):
        return reprlib.repr(value.real if isinstance(value, int | float) else value)
    if dtype := dtype_of(value):
        return f"the type {spelt(dtype)}"
    if isinstance(value, TypeParameter):
        return f"`{value}`, which no parameter has given a type"
    if isinstance(value, Choice | Range):
        return "a range" if isinstance(value, Range) else "a conditional expression"
    name = getattr(value, "__name__", None)
    return f"`{name}`" if isinstance(name, str) else f"a {type(value).__name__}"

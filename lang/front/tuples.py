"""Items and slices of tuples, of vectors and of tables."""

from collections.abc import Sequence

from .. import ir
from .arithmetic import apply, convert, shared_form
from .builder import Builder
from .choices import opened, select
from .complexes import as_complex
from .memory import as_index
from .promotion import as_type
from .source import Refusal
from .types import Plain
from .values import (
    NUMBER,
    Complex,
    Held,
    Record,
    Table,
    Value,
    Vector,
    constant_int,
    default_type,
    describe,
    held,
    like,
    shape_of,
)


def sliced(b: Builder, table: Value, index: Sequence[Value]) -> Value:
    """Part of a tuple or of a NumPy array. `index` has a slice or an integer for each of its first axes."""
    if not index:
        return table
    first, *rest = index
    if not isinstance(table, tuple):
        raise Refusal("this has more indices than the table has axes.")
    if not isinstance(first, slice):
        return sliced(b, pick(b, table, first), rest)
    b.budget.spend(len(table) if rest else len(table) // 16)
    part = [sliced(b, row, rest) for row in table[first]] if rest else table[first]
    if isinstance(table, Table) and all(isinstance(each, slice | int) for each in rest) and part:
        return Table.of(table.original[tuple(index)], part)
    return tuple(part) if isinstance(table, Record) else like([table], part)


def pick(b: Builder, table: tuple[Value, ...], index: Value) -> Value:
    """An item of a tuple. An index that is not constant becomes a search by halves."""
    if isinstance(index, int) or (isinstance(index, ir.Const) and index.type in ir.INTEGERS):
        position = constant_int(index, "this index")
        if not -len(table) <= position < len(table):
            raise Refusal(f"there is no item {describe(position)} among {len(table)}: count from 0.")
        return table[position]
    if not table:
        raise Refusal("an empty tuple has no items.")
    position, inside = checked(b, index, len(table))
    table = shared_form(b, table)

    def search(low: int, high: int) -> Value:
        if high - low == 1:
            return table[low]
        middle = (low + high) // 2
        return select(b, apply(b, "lt", position, middle), search(low, middle), search(middle, high))

    def zero(model: Value) -> Value:
        if isinstance(model := opened(b, model), tuple):
            return like([model], list(map(zero, model)))
        if not isinstance(model, NUMBER):
            return model
        return as_type(b, 0, model.type) if isinstance(model, ir.Expr) else held(0) if isinstance(model, Held) else 0

    return select(b, inside, search(0, len(table)), zero(table[0]))


def checked(b: Builder, index: Value, count: int) -> tuple[ir.Expr, ir.Expr]:
    """An index that is not constant, and whether it is in range."""
    position = b.reusable(as_index(b, index))
    inside = b.reusable(apply(b, "lt", b.cast(position, "uint32"), count))
    b.require(inside, "index", "an index of a tuple is out of range. Guard the access.")
    return position, inside


def shares(b: Builder, value: Value, count: int, axes: int) -> Sequence[Value]:
    """Of a value that goes to `count` places, each of which has so many axes."""
    parts = value if len(shape_of(value)) > axes else [shared_form(b, value)] * count
    if len(parts) != count:
        raise Refusal(f"there are {count} places here, and this is {describe(value)}.")
    return parts


def replaced(b: Builder, table: Value, index: Sequence[Value], value: Value) -> Value:
    """A vector with `value` at `index`, which is as in `sliced`. Its numbers keep their types."""
    b.budget.spend()
    if not index and isinstance(table, Complex):
        return Complex(replaced(b, old, (), new) for old, new in zip(table, as_complex(b, value), strict=True))
    if not index and not isinstance(table, tuple):
        return convert(
            b, value, table.type if isinstance(table, ir.Expr) else Plain(default_type(table)), "a component"
        )
    if not isinstance(table, Vector):
        raise Refusal("this has more indices than the vector has axes.")
    first, *rest = index or [slice(None)]
    if isinstance(first, slice):
        places = range(len(table))[first]
        parts = shares(b, value, len(places), len(shape_of(sliced(b, table[0], rest))))
        changed = {k: replaced(b, table[k], rest, part) for k, part in zip(places, parts, strict=True)}
    elif isinstance(first, int | ir.Const):
        changed = {constant_int(first, "this index") % len(table): replaced(b, pick(b, table, first), rest, value)}
    else:
        (position, _), (rest, value) = checked(b, first, len(table)), shared_form(b, (tuple(rest), value))
        tests = (apply(b, "eq", position, k) for k in range(len(table)))
        rows = zip(tests, table, strict=True)
        changed = dict(enumerate(select(b, test, replaced(b, row, rest, value), row) for test, row in rows))
    return Vector(changed.get(k, old) for k, old in enumerate(table))

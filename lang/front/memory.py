"""Arrays: their declaration, and loads, stores and atomics with their checks."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir import evaluate
from ..ir.build import int32
from ..ir.operators import ATOMIC_FEATURES, ATOMICS
from ..ir.serial import MAX_BYTES
from ..ir.walk import byte_count, extents, item_count
from .arithmetic import apply, convert, for_bfloat16, shared_form
from .builder import Builder
from .choices import select
from .promotion import as_type, fits
from .source import Refusal
from .types import short
from .values import (
    Choice,
    Held,
    Row,
    Table,
    Value,
    Weak,
    constant_dtype,
    constant_int,
    default_type,
    describe,
    held,
    like,
)

_MAX_ZEROED_INLINE = 256


def declare(b: Builder, space: str, shape: Value, dtype: Value) -> ir.Array:
    sizes = [
        constant_int(n, f"each size of a {space} array") for n in (shape if isinstance(shape, tuple) else (shape,))
    ]
    if not 1 <= len(sizes) <= 3 or min(sizes) < 1:
        raise Refusal(f"a {space} array has one to three sizes, each 1 or more, not {tuple(sizes[:8])}.")
    array = ir.Array(b.fresh(space), constant_dtype(dtype), space, tuple(map(int32, sizes)))
    if dtype is float and b.widths.real == "float64":
        b.warn("the items of this array are f32, where other floats here are f64: write al.f64 or al.f32 for `float`.")
    b.arrays.append(array)
    b.budget.spend(len(b.arrays))
    if sum(byte_count(each) for each in b.arrays if each.space == space) > MAX_BYTES[space]:
        raise Refusal(f"a kernel's {space} arrays hold at most {MAX_BYTES[space]:,} bytes: pass a buffer instead.")
    if space == "local" and b.loops:
        _zero(b, array)
    return array


def _zero(b: Builder, array: ir.Array) -> None:
    zero = (evaluate.constant(0, ir.value_type(array.dtype)),)
    if item_count(array) <= _MAX_ZEROED_INLINE:  # Constant indices let the array become variables.
        for position in itertools.product(*map(range, extents(array))):
            b.emit(ir.Store(zero, array, tuple(map(int32, position)), None))
        return
    counters = tuple(b.variable("int32", "k") for _ in array.shape)
    stmt: ir.Stmt = ir.Store(zero, array, counters, None)
    for counter, extent in reversed(list(zip(counters, array.shape, strict=True))):
        stmt = ir.For(counter, int32(0), extent, int32(1), (stmt,), b.loop_site())
    b.emit(stmt)


def _index(b: Builder, value: Value, dtype: str = "int32") -> ir.Expr:
    """An integer that is in range only if `value` is."""
    if isinstance(value, int):
        return ir.Const(dtype, int(value) if 0 <= value <= DTYPES[dtype].most else -1)
    if default_type(value) == "bool":
        raise Refusal("an index is an integer, not a bool: use `if`, or cast it with al.i32(...).")
    if isinstance(value, Weak):
        # An `int` that nothing else widens saturates, and so is out of range if it should be.
        wide = value.expr.type == "int64" or (value.big and bool(value.node and value.node.sources or value.terms))
    else:
        wide = default_type(value) == "int64" or (isinstance(value, Choice) and not fits(value, "int32"))
    if wide and dtype == "int32":
        value = apply(b, "min", apply(b, "max", value, -1), 2**31 - 1)
    return convert(b, value, dtype, "an index")  # As an int32, a u32 from 2**31 on becomes negative.


class _Access(NamedTuple):
    array: ir.Array
    indices: tuple[ir.Expr, ...] | None  # There are none if it is certain to fail.
    site: int | None


def _access(b: Builder, array: Value, index: Value, width: int) -> _Access:
    if not isinstance(array, ir.Array):
        hint = "drop this index, or pass an array that has an axis for it"
        hint = "for items that change, use al.local(size, dtype)" if isinstance(array, tuple) else hint
        raise Refusal(f"an array is needed here, not {describe(array)}: {hint}.")
    if isinstance(array, Row) and len(index if isinstance(index, tuple) else [index]) != len(array.shape):
        raise Refusal(f"this row needs one index for each of its axes, of which it has {len(array.shape)}.")
    array, given = _in_the_whole(array, index)
    ndim, label = len(array.shape), str(b.labels.get(array.name, array.space))[:200]
    if len(given) != ndim:
        raise Refusal(f"{label} needs one index for each axis: write {label}[{', '.join('ijklmn'[:ndim])}].")
    indices = tuple(_index(b, each, array.shape[0].type) for each in given)
    from_end = any(isinstance(each, int) and each < 0 for each in given)
    advice = "A negative one does not count from the end" if from_end else "Guard the access, or launch fewer threads"
    site = b.site("index", f"an index of {label!r} is out of range. {advice}.")
    for axis, (position, extent) in enumerate(zip(indices, array.shape, strict=True)):
        if isinstance(position, ir.Const):
            end = position.value + (width if axis == ndim - 1 else 1)
            if position.value < 0 or end > (extent.value if isinstance(extent, ir.Const) else DTYPES[extent.type].most):
                if site is not None:
                    b.emit(ir.Fail(site))
                return _Access(array, None, None)
    return _Access(array, indices, site)


def _in_the_whole(array: ir.Array, index: Value) -> tuple[ir.Array, tuple[Value, ...]]:
    given = tuple(index) if isinstance(index, tuple) else (index,)
    return (array.whole, (*array.leading, *given)) if isinstance(array, Row) else (array, given)


def subscript(b: Builder, array: Value, index: Value) -> Value:
    """An item, or with fewer indices than axes a row. A row's own indices are checked when its items are."""
    if isinstance(array, ir.Array):
        whole, given = _in_the_whole(array, index)
        if len(given) < len(whole.shape):
            leading = shared_form(b, given, snapshot=True, hint="row")
            return Row(whole.name, whole.dtype, whole.space, whole.shape[len(given) :], whole=whole, leading=leading)
    return load(b, array, index)[0]


def load(b: Builder, array: Value, index: Value, width: int = 1) -> tuple[ir.Expr, ...]:
    array, indices, site = _access(b, array, index, width)
    dtype = ir.value_type(array.dtype)
    if indices is None:
        return (evaluate.constant(0, dtype),) * width
    targets = tuple(b.variable(dtype) for _ in range(width))
    b.emit(ir.Load(targets, array, indices, site))
    return targets


def _stored(b: Builder, array: ir.Array, values: tuple[Value, ...]) -> tuple[ir.Expr, ...]:
    if array.dtype == "bfloat16":
        return tuple(for_bfloat16(b, value) for value in values)
    what = f"an item of {b.labels.get(array.name, 'this array')}"
    return tuple(convert(b, value, array.dtype, what) for value in values)


def store(b: Builder, array: Value, index: Value, values: tuple[Value, ...]) -> None:
    array, indices, site = _access(b, array, index, len(values))
    stored = _stored(b, array, values)
    if indices is not None:
        b.emit(ir.Store(stored, array, indices, site))


def atomic(b: Builder, op: str, array: Value, index: Value, *values: Value) -> ir.Expr:
    array, indices, site = _access(b, array, index, 1)
    if array.space == "local":
        raise Refusal("a local array belongs to one thread and needs no atomics: assign to its item.")
    dtypes = ATOMICS["add" if op == "sub" else op][1]
    if array.dtype not in dtypes:
        raise Refusal(f"atomic_{op} needs an array of {' or '.join(map(short, dtypes))}, not of {short(array.dtype)}.")
    operands = _stored(b, array, values)
    if indices is None:
        return evaluate.constant(0, array.dtype)
    if op == "sub":
        op, operands = "add", (b.op("neg", operands[0]),)
    target = b.variable(array.dtype, "old")
    if feature := ATOMIC_FEATURES.get(array.dtype):
        b.features.setdefault(feature, b.place)
    b.emit(ir.Atomic(target, op, operands, array, indices, site))
    return target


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
    return like([table], part)


def pick(b: Builder, table: tuple[Value, ...], index: Value) -> Value:
    """An item of a tuple. An index that is not constant becomes a search by halves."""
    if isinstance(index, int) or (isinstance(index, ir.Const) and index.type in ir.INTEGERS):
        position = constant_int(index, "this index")
        if not -len(table) <= position < len(table):
            raise Refusal(f"there is no item {describe(position)} among {len(table)}: count from 0.")
        return table[position]
    if not table:
        raise Refusal("an empty tuple has no items.")
    position = b.reusable(_index(b, index))
    inside = b.reusable(apply(b, "lt", b.cast(position, "uint32"), len(table)))
    b.require(inside, "index", "an index of a tuple is out of range. Guard the access.")
    table = shared_form(b, table)

    def search(low: int, high: int) -> Value:
        if high - low == 1:
            return table[low]
        middle = (low + high) // 2
        return select(b, apply(b, "lt", position, middle), search(low, middle), search(middle, high))

    def zero(model: Value) -> Value:
        if isinstance(model, tuple):
            return like([model], list(map(zero, model)))
        return as_type(b, 0, model.type) if isinstance(model, ir.Expr) else held(0) if isinstance(model, Held) else 0

    return select(b, inside, search(0, len(table)), zero(table[0]))

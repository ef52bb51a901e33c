"""Arrays: their declaration, and loads, stores and atomics with their checks."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir import evaluate
from ..ir.build import int32
from ..ir.operators import ATOMIC_FEATURES, ATOMICS
from ..ir.serial import MAX_BYTES
from ..ir.walk import byte_count, extents, item_count
from . import switches
from .arithmetic import apply, convert, for_bfloat16, shared_form
from .builder import Builder
from .promotion import fits
from .source import Refusal
from .types import Shaped, shaped_of, short
from .values import (
    NUMBER,
    Choice,
    Chosen,
    Complex,
    Row,
    Tile,
    Value,
    Vector,
    Weak,
    constant_dtype,
    constant_int,
    default_type,
    describe,
    parts_of,
    shape_of,
)

_MAX_ZEROED_INLINE = 256


def declare(b: Builder, space: str, shape: Value, dtype: Value) -> ir.Array:
    sizes = [
        constant_int(n, f"each size of a {space} array") for n in (shape if isinstance(shape, tuple) else (shape,))
    ]
    if not 1 <= len(sizes) <= 3 or min(sizes) < 1:
        raise Refusal(f"a {space} array has one to three sizes, each 1 or more, not {tuple(sizes[:8])}.")
    if (item := shaped_of(dtype)) and len(sizes := [*sizes, *item.shape]) > 3:
        raise Refusal(f"with those of its items, a {space} array has up to three axes: merge two of them.")
    array = ir.Array(b.fresh(space), constant_dtype(item.scalar if item else dtype), space, tuple(map(int32, sizes)))
    if dtype is float and b.widths.real == "float64":
        b.warn("the items of this array are f32, where other floats here are f64: write al.f64 or al.f32 for `float`.")
    b.arrays.append(array)
    b.budget.spend(len(b.arrays))
    if sum(byte_count(each) for each in b.arrays if each.space == space) > MAX_BYTES[space]:
        raise Refusal(f"a kernel's {space} arrays hold at most {MAX_BYTES[space]:,} bytes: pass a buffer instead.")
    if space == "local" and b.loops:
        _zero(b, array)
    return Row.of(array, (), item)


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


def as_index(b: Builder, value: Value, dtype: str = "int32") -> ir.Expr:
    """An integer that is in range only if `value` is."""
    if isinstance(value, int):
        return ir.Const(dtype, int(value) if abs(value) <= DTYPES[dtype].most else -1)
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


def _access(b: Builder, array: ir.Array, given: Sequence[Value], width: int) -> _Access:
    ndim, label = len(array.shape), _label(b, array)
    indices = tuple(as_index(b, each, array.shape[0].type) for each in given)
    from_end = any(isinstance(each, int) and each < 0 for each in given)
    advice = "A negative one does not count from the end" if from_end else "Guard the access, or launch fewer threads"
    site = b.site("index", f"an index of {label!r} is out of range. {advice}.")
    for axis, (position, extent) in enumerate(zip(indices, array.shape, strict=True)):
        if isinstance(position, ir.Const):
            end = position.value + (width if axis == ndim - 1 else 1)
            if position.value < 0 or end > (extent.value if isinstance(extent, ir.Const) else DTYPES[extent.type].most):
                if site is not None and array.space != "local" and position.value == given[axis]:
                    return _Access(array, tuple(map(b.let, indices)), site)  # So that the error can tell them.
                if site is not None:
                    b.emit(ir.Fail(site))
                return _Access(array, None, None)
    return _Access(array, indices, site)


def _label(b: Builder, array: ir.Array) -> str:
    return str(b.labels.get(array.name, array.space))[:200]


class _Place(NamedTuple):
    whole: ir.Array
    indices: tuple[Value, ...]
    item: Shaped | None

    @property
    def rest(self) -> tuple[int, ...]:
        """The shape of what is there: that of an item that has several numbers, or of a part of one."""
        count = len(self.whole.shape) - len(self.indices)
        return self.item.shape[-count:] if self.item and count else ()

    def each(self, b: Builder, value: Value, access: Callable[["_Place", Value], Value]) -> Value:
        """An access to each number of such an item, with its share of `value`."""
        if not self.rest:
            return access(self, value)
        assert self.item
        place, value = self._replace(indices=shared_form(b, self.indices, hint="index")), shared_form(b, value)
        if self.item.is_complex and isinstance(value, NUMBER):
            value = Complex((value, 0))
        shape = (2,) if isinstance(value, Complex) else shape_of(value)
        is_alike = isinstance(value, Complex) == self.item.is_complex or not shape
        if not is_alike or (shape and self.rest[-len(shape) :] != shape):
            raise Refusal(f"an item of {_label(b, self.whole)} is an {self.item}, and this is {describe(value)}.")
        shares = value if len(shape) == len(self.rest) else [value] * self.rest[0]
        parts = [place._replace(indices=(*place.indices, k)).each(b, each, access) for k, each in enumerate(shares)]
        return Complex(parts) if self.item.is_complex else Vector(parts)


def no_array(value: Value) -> Refusal:
    hint = "drop this index, or pass an array that has an axis for it"
    hint = "for items that change, use al.local(size, dtype), or a vector" if isinstance(value, tuple) else hint
    if isinstance(value, tuple) and Tile in map(type, value):
        hint = "make a new tuple, or give each tile a name"
    return Refusal(f"an array is needed here, not {describe(value)}: {hint}.")


def _place(b: Builder, array: Value, index: Value, fewer: bool = False) -> _Place:
    """With `fewer`, it may be a row."""
    if not isinstance(array, ir.Array):
        raise no_array(array)
    (whole, leading, item), given = parts_of(array), tuple(index) if isinstance(index, tuple) else (index,)
    ndim, label = len(array.shape), _label(b, whole)
    most = ndim if item and item.is_complex and ndim else len(whole.shape) - len(leading)
    if len(given) > most or (len(given) < ndim and not fewer):
        if leading:
            raise Refusal(f"this row needs one index for each of its axes, of which it has {ndim or most}.")
        raise Refusal(f"{label} needs one index for each axis: write {label}[{', '.join('ijklmn'[:ndim])}].")
    if Tile in map(type, given):
        raise Refusal(
            "a tile is no index: give al.load_tile or al.store_tile the place of its first item. To gather or scatter, "
            "store the indices in an al.shared array, and let each thread take some."
        )
    indices = [*leading, *given]
    for axis, extent in enumerate(item.shape if item else (), len(whole.shape) - len(item.shape if item else ())):
        if axis < len(indices) and isinstance(indices[axis], int) and -extent <= indices[axis] < 0:
            indices[axis] += extent  # As in a variable.
    return _Place(whole, tuple(indices), item)


def _branching(
    b: Builder, place: _Place, width: int, values: tuple[Value, ...], emit: Callable[..., Sequence[ir.Expr]]
) -> Sequence[ir.Expr]:
    """`emit(access, values)` for the array, or for each that it may be."""
    if not isinstance(place.whole, Chosen):
        return emit(_access(b, place.whole, place.indices, width), values)
    indices, values = shared_form(b, (place.indices, values))
    return switches.for_each(b, place.whole, lambda array: emit(_access(b, array, indices, width), values))


def subscript(b: Builder, array: Value, index: Value) -> Value:
    """A number, or with fewer indices than axes a `Row`. A row's own indices are checked when its items are."""
    whole, given, item = place = _place(b, array, index, fewer=True)
    if len(given) < len(whole.shape):
        return Row.of(whole, shared_form(b, given, snapshot=True, hint="row"), item)
    return _load(b, place, 1)[0]


def loaded(b: Builder, value: Value) -> Value:
    """The numbers of a `Row` that has no axes left. Any other value stays as it is."""
    if not isinstance(value, Row) or value.shape:
        return value
    return _Place(*parts_of(value)).each(b, None, lambda place, _: _load(b, place, 1)[0])


def as_item(b: Builder, row: ir.Array, shape: tuple[int, ...]) -> Value:
    """An array of numbers as one vector or matrix, which has yet to be loaded."""
    whole, leading, item = parts_of(row)
    if item or len(row.shape) != len(shape):
        raise Refusal(f"{describe(row)} cannot stand for an {Shaped(shape, row.dtype)}: index it.")
    for extent, size in zip(row.shape, shape, strict=True):
        b.require(apply(b, "eq", extent, size), "index", f"the last axes of {_label(b, whole)!r} must be {shape}.")
    return Row.of(whole, leading, Shaped(shape, whole.dtype))


def load4(b: Builder, array: Value, index: Value) -> tuple[ir.Expr, ...]:
    return tuple(_load(b, _of_numbers(_place(b, array, index)), 4))


def _load(b: Builder, place: _Place, width: int) -> Sequence[ir.Expr]:
    def emit(access: _Access, _: object) -> Sequence[ir.Expr]:
        dtype = ir.value_type(access.array.dtype)
        if access.indices is None:
            return (evaluate.constant(0, dtype),) * width
        targets = tuple(b.variable(dtype) for _ in range(width))
        b.emit(ir.Load(targets, access.array, access.indices, access.site))
        return targets

    return _branching(b, place, width, (), emit)


def _of_numbers(place: _Place) -> _Place:
    if place.item:
        raise Refusal(f"this takes an array of numbers, and not of {place.item}: index it, as in a[i].")
    return place


def _stored(b: Builder, array: ir.Array, values: tuple[Value, ...]) -> tuple[ir.Expr, ...]:
    if array.dtype == "bfloat16":
        return tuple(for_bfloat16(b, value) for value in values)
    what = f"an item of {b.labels.get(array.name, 'this array')}"
    return tuple(convert(b, value, array.dtype, what) for value in values)


def store(b: Builder, array: Value, index: Value, value: Value) -> None:
    if isinstance(value, Tile):
        raise Refusal("an assignment stores one item: write al.store_tile(array, index, tile), or take its .sum().")
    place = _place(b, array, index, fewer=isinstance(value, Vector))
    if isinstance(value, Vector) and len(place.indices) + len(place.rest) < len(place.whole.shape):
        place = _Place(*parts_of(as_item(b, Row.of(*place), shape_of(value))))
    if place.rest and isinstance(value, ir.Array) and place.item and not place.item.is_complex:
        value = loaded(b, as_item(b, value, place.rest))
    place.each(b, value, lambda place, number: _store(b, place, (number,)))


def store4(b: Builder, array: Value, index: Value, values: tuple[Value, ...]) -> None:
    _store(b, _of_numbers(_place(b, array, index)), values)


def _store(b: Builder, place: _Place, values: tuple[Value, ...]) -> None:
    def emit(access: _Access, values: tuple[Value, ...]) -> Sequence[ir.Expr]:
        stored = _stored(b, access.array, values)
        if access.indices is not None:
            b.emit(ir.Store(stored, access.array, access.indices, access.site))
        return ()

    _branching(b, place, len(values), values, emit)


def atomic(b: Builder, op: str, array: Value, index: Value, *values: Value) -> Value:
    """Each number of a vector changes in a step of its own."""

    def emit(access: _Access, values: tuple[Value, ...]) -> Sequence[ir.Expr]:
        array, indices, site = access
        if array.space == "local":
            raise Refusal("a local array belongs to one thread and needs no atomics: assign to its item.")
        dtypes = ATOMICS["add" if op == "sub" else op][1]
        if array.dtype not in dtypes:
            choices = " or ".join(map(short, dtypes))
            raise Refusal(f"atomic_{op} needs an array of {choices}, not of {short(array.dtype)}.")
        operands = _stored(b, array, values)
        if indices is None:
            return [evaluate.constant(0, array.dtype)]
        target = b.variable(array.dtype, "old")
        if feature := ATOMIC_FEATURES.get(array.dtype):
            b.features.setdefault(feature, b.place)
        name, operands = ("add", (b.op("neg", operands[0]),)) if op == "sub" else (op, operands)
        b.emit(ir.Atomic(target, name, operands, array, indices, site))
        return [target]

    if Tile in map(type, values):
        raise Refusal(
            f"atomic_{op} takes no tile: store it in an al.shared array, and let each thread take some items."
        )
    place = _place(b, array, index)
    if place.rest and (op == "cas" or (place.item and place.item.is_complex and op not in ("add", "sub"))):
        raise Refusal(f"atomic_{op} takes one real number, and not an {place.item}: use an array of numbers.")
    return place.each(b, values[-1], lambda place, value: _branching(b, place, 1, (*values[:-1], value), emit)[0])

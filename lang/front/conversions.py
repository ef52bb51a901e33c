"""The types that annotations stand for, a value as one of those has it, and the calls of types that make values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar, get_args, get_origin

from .. import ir
from . import memory, random
from .arithmetic import cast, convert, shared_form
from .builder import Builder
from .choices import opened
from .classes import Factory, Known, RecordType, record_type
from .source import Refusal
from .types import CHOICES, Array, ArrayType, Shaped, TypeParameter, dtype_of, shaped_of
from .values import NUMBER, Complex, Record, Tile, Value, Vector, describe, is_plain, kind_of, shape_of, type_of_array

Types = Mapping[TypeParameter, str]


class _NoType(Refusal):
    pass


def resolved(b: Builder, annotation: Any, types: Types) -> Any:
    b.budget.spend()
    annotation = TypeParameter.of(annotation) if isinstance(annotation, TypeVar) else annotation
    if isinstance(annotation, TypeParameter):
        dtype = types.get(annotation, annotation)
        return "int32" if dtype in ir.NARROW else dtype
    if isinstance(annotation, ArrayType) and annotation.dtype in types:
        return replace(annotation, dtype=str(types[annotation.dtype]))
    if annotation is None or annotation is random.rng:
        return None
    if isinstance(annotation, ArrayType):
        return annotation
    if isinstance(annotation, tuple) or get_origin(annotation) is tuple:
        parts = annotation if isinstance(annotation, tuple) else get_args(annotation)
        return tuple(resolved(b, part, types) for part in parts)
    if (dtype := dtype_of(annotation)) in ir.NARROW:
        raise Refusal(f"{describe(annotation)} is only for the items of arrays: use al.i32.")
    if shaped := shaped_of(annotation):
        return replace(shaped, scalar=types.get(shaped.scalar, shaped.scalar))
    if isinstance(annotation, type) and issubclass(annotation, Array):
        raise Refusal(f"say what the items are, as in al.{annotation.__name__}[al.f32].")
    if not (kind := dtype or record_type(annotation)):
        raise _NoType(
            f"{describe(annotation)} is not a type of the language: use {CHOICES}, a vector, an al.Array of one of "
            "those, or a dataclass."
        )
    return kind


def field_type(b: Builder, kind: RecordType, name: str) -> Any:
    """None where the language has no such type, as a field may hold whatever a variable can."""
    try:
        return resolved(b, kind.annotation_of(name), {})
    except _NoType:
        return None


def conformed(b: Builder, value: Value, expected: Any, what: str) -> Value:
    if expected is None or isinstance(expected, TypeParameter):
        return value
    if isinstance(value, Tile):
        raise Refusal(
            f"{what} is given {describe(value)}, and no annotation stands for a tile: leave it out, or for a field "
            "write `object`."
        )
    if isinstance(expected, str):
        return convert(b, value, expected, what)
    if isinstance(expected, ArrayType):
        actual = type_of_array(value) if isinstance(value, ir.Array) else None
        if actual and expected in (
            actual,
            isinstance(expected.dtype, TypeParameter) and replace(actual, dtype=expected.dtype),
        ):
            return value
    elif isinstance(expected, Shaped):
        scalar = "int32" if expected.scalar in ir.NARROW else expected.scalar
        if expected.is_complex and isinstance(value, Complex | NUMBER):
            return Complex(conformed(b, x, scalar, what) for x in (value if isinstance(value, Complex) else (value, 0)))
        if not expected.is_complex and shape_of(value) == expected.shape:
            inner = Shaped(expected.shape[1:], scalar) if expected.shape[1:] else scalar
            return Vector(conformed(b, part, inner, what) for part in value)
    elif isinstance(expected, RecordType):
        value = opened(b, value)
        if isinstance(value, Record) and expected.name in value.kind.bases:
            return value
        if isinstance(value, tuple) and kind_of(value) in (expected, tuple) and len(value) == len(expected.fields):
            return with_fields(b, expected, dict(zip(expected.fields, value, strict=True)))
    elif isinstance(value, tuple) and not isinstance(value, Complex) and len(value) == len(expected):
        return tuple(conformed(b, *pair, what) for pair in zip(value, expected, strict=True))
    raise Refusal(f"{what} is {describe(expected)}, not {describe(value)}: change the value, or the annotation.")


def with_fields(b: Builder, kind: RecordType, given: Mapping[str, Value], others: Sequence[Value] = ()) -> Record:
    """Those that are not `given` are as in `others`."""
    if unknown := [name for name in given if name not in kind.fields]:
        raise Refusal(f"a {kind} has no field {unknown[0]!r}. It has: {', '.join(kind.fields)}.")
    values = dict(zip(kind.fields, others, strict=False))
    for name, value in given.items():
        values[name] = conformed(b, opened(b, value), field_type(b, kind, name), f"the field {name!r} of {kind}")
    return Record.of(kind, [values[name] for name in kind.fields])


def new_record(b: Builder, kind: RecordType, args: Sequence[Value], kwargs: Mapping[str, Value]) -> Record:
    usage = f"write {kind}({', '.join(kind.fields)})."
    if "call" in kind.own:
        raise Refusal(f"a kernel cannot run the own __init__ or __post_init__ of {kind}: do that work in a helper.")
    placed = kind.fields if kind.placed is None else kind.placed
    if len(args) > len(placed) or not kwargs.keys().isdisjoint(placed[: len(args)]):
        raise Refusal(f"these arguments are too many: {usage}")
    given = dict(zip(placed, args, strict=False)) | dict(kwargs)
    for name in [name for name in kind.fields if name not in given]:
        if name not in kind.defaults:
            raise Refusal(f"{name!r} is missing: {usage}")
        default = kind.defaults[name]
        default = default.make() if isinstance(default, Factory) else default
        given[name] = default.value if isinstance(default, Known) else b.capture(default)
    return with_fields(b, kind, given)


def new_shaped(b: Builder, kind: Shaped, args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
    """Each number is cast."""
    if kwargs or isinstance(kind.scalar, TypeParameter) or (kind.is_complex and len(args) > 2):
        raise Refusal(f"{kind} takes its numbers in order, and needs a type for them.")
    if kind.is_complex:
        parts = args[0] if len(args) == 1 and isinstance(args[0], Complex) else (*args, 0.0, 0.0)[:2]
        return Complex(cast(b, part, kind.scalar) for part in parts)
    if len(args) == 1 and isinstance(args[0], ir.Array):
        args = [memory.loaded(b, memory.as_item(b, args[0], kind.shape))]
    if any(isinstance(arg, tuple) and not (isinstance(arg, Vector) or is_plain(kind_of(arg))) for arg in args):
        raise Refusal(f"{kind} takes real numbers, and vectors of them.")
    try:
        numbers = [cast(b, each, kind.scalar) for each in kind.arranged(shared_form(b, tuple(args)))]
    except ValueError as error:
        raise Refusal(f"cannot make an {kind} of these: {error}") from None
    width = kind.shape[-1]
    rows = [Vector(numbers[start : start + width]) for start in range(0, len(numbers), width)]
    return Vector(rows) if len(kind.shape) == 2 else rows[0]

"""A kernel's parameters. A vector, a tuple or a record becomes one of the IR's for each of its numbers and arrays."""

from dataclasses import replace
from typing import Any

from ...devices.info import MAX_PARAMS, Param
from .. import ir
from .annotations import is_open
from .arithmetic import cast
from .builder import Builder
from .classes import RecordType
from .conversions import field_type
from .promotion import count, weak
from .source import Refusal
from .types import ArrayType, Plain, Shaped
from .values import Complex, Record, Row, Value, Vector

Path = tuple[str | int, ...]

_MOST_DEPTH = 16  # A class may hold itself.


def leaves(b: Builder, kind: Any, path: Path) -> list[tuple[Path, Any]]:
    """The type of each number and array within a parameter."""
    found, todo = [], [(path, kind)]
    while todo:
        path, kind = todo.pop()
        if len(path) > _MOST_DEPTH or len(found) > MAX_PARAMS:
            raise Refusal(f"{path[0]!r} has over {MAX_PARAMS} numbers, or holds itself: pack them in arrays.")
        if (members := _members(b, kind)) is not None:
            todo += [((*path, step), member) for step, member in reversed(members)]
        elif is_open(kind):
            needs = "one that a kernel can be given, with no type variable, as in" if path[1:] else "write"
            advice = f"{needs} `{path[-1]}: al.f32`, or `{path[-1]}: al.Array[al.f32]`"
            raise Refusal(f"{_label(path)!r} needs a type: {advice}.")
        else:
            found.append((path, kind))
    if not found:
        raise Refusal(f"{path[0]!r} has no number or array in it: remove it.")
    return found


def _members(b: Builder, kind: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(kind, RecordType):
        return [(name, field_type(b, kind, name)) for name in kind.fields]
    if isinstance(kind, Shaped):
        scalar = "int32" if kind.scalar in ir.NARROW else kind.scalar
        inner = Shaped(kind.shape[1:], scalar) if kind.shape[1:] else scalar
        return [(step, inner) for step in (("real", "imag") if kind.is_complex else range(kind.shape[0]))]
    return list(enumerate(kind)) if isinstance(kind, tuple) else None


def _label(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:]


class Parameters:
    def __init__(self, b: Builder) -> None:
        self._b = b
        self.flat: list[tuple[Param, ir.Var | ir.Array]] = []  # Each array is writable, as yet.

    def declare(self, kind: Any, path: Path) -> Value:
        """The value that the kernel's body sees."""
        b, name = self._b, _label(path)
        if (members := _members(b, kind)) is not None:
            parts = [self.declare(member, (*path, step)) for step, member in members]
            if isinstance(kind, Shaped):
                return Complex(parts) if kind.is_complex else Vector(parts)
            return Record.of(kind, parts) if isinstance(kind, RecordType) else tuple(parts)
        if isinstance(kind, ArrayType):
            shape: list[Any] = [b.variable(b.index, f"{name}_shape{axis}") for axis in range(kind.ndim)]
            shape += (ir.Const(b.index, extent) for extent in kind.item)
            array = ir.Array(b.fresh(name), kind.dtype, "global", (*shape,), b.variable("int32", f"{name}_offset"))
            b.labels[array.name] = name
            b.parameters.append(array)
            param = Param(name, "buffer", kind.dtype, ndim=len(shape), item=kind.item, is_complex=kind.is_complex)
            self.flat.append((replace(param, part=path) if path[1:] else param, array))
            return Row.of(array, (), kind.shaped)
        is_float = kind == "float32"
        dtype = (b.widths.real if is_float else b.index) if isinstance(kind, Plain) else ir.value_type(kind)
        variable = b.variable(dtype, name)
        self.flat.append((Param(name, "scalar", dtype, part=path if path[1:] else ()), variable))
        if isinstance(kind, Plain):  # The launcher refuses an `int` that does not fit.
            return weak(b, variable) if is_float else count(b, variable)
        return cast(b, variable, kind) if kind == "bfloat16" else variable

"""A name that stands for one of several arrays. A variable holds the array's number, and each access branches on it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .. import ir
from ..ir.build import int32, op
from .builder import Builder
from .values import Chosen, Value, parts_of


def number_of(b: Builder, whole: ir.Array) -> ir.Expr:
    return whole.which if isinstance(whole, Chosen) else int32(_number(b, whole))


def _number(b: Builder, array: ir.Array) -> int:
    return b.numbers.setdefault(array.name, len(b.numbers))


def among(wholes: Iterable[ir.Array]) -> dict[str, ir.Array]:
    return {each.name: each for whole in wholes for each in (whole.among if isinstance(whole, Chosen) else [whole])}


def chosen(b: Builder, wholes: Iterable[ir.Array], which: ir.Expr) -> ir.Array:
    arrays = list(among(wholes).values())
    return Chosen.of(arrays, [_number(b, each) for each in arrays], which)


def are_alike(values: Sequence[Value]) -> bool:
    """Whether they are arrays of one type, or like parts of such."""
    if not all(isinstance(value, ir.Array) for value in values):
        return False
    return len({(whole.dtype, len(whole.shape), len(at), item) for whole, at, item in map(parts_of, values)}) == 1


def for_each(b: Builder, whole: Chosen, access: Callable[[ir.Array], Sequence[ir.Expr]]) -> tuple[ir.Expr, ...]:
    """The values of an access to whichever array it is."""
    targets, rest = list[ir.Var](), list[Any]()
    for array, number in zip(whole.among[::-1], whole.numbers[::-1], strict=True):
        with b.nested() as arm:
            values = access(array)
            targets = targets or [b.variable(value.type) for value in values]
            b.emit(*map(ir.Assign, targets, values))
        rest = arm if array is whole.among[-1] else [ir.If(op("eq", whole.which, number), tuple(arm), tuple(rest))]
    b.emit(*rest)
    return tuple(targets)

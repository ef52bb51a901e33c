"""Python's operators, on values of every kind."""

import ast
import functools
import operator
from collections.abc import Iterable, Sequence

from .. import ir
from . import complexes, memory, tiles
from .arithmetic import apply, shared_form, to_int
from .builder import Builder
from .classes import type_of_instance
from .definition import Definition
from .powers import power
from .source import Refusal
from .values import (
    Complex,
    Inlinable,
    Member,
    Record,
    Tile,
    Value,
    Vector,
    constant_int,
    default_type,
    describe,
    is_plain,
    items,
    kind_of,
    limited,
    shape_of,
)
from .vectors import by_items, has_array

NAMES = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.LShift: "shl", ast.RShift: "shr"},
    **{ast.Pow: "pow", ast.MatMult: "matmul", ast.UAdd: "pos", ast.USub: "neg", ast.Invert: "not"},
}
_IN_PYTHON = {"div": "truediv", "and": "and_", "or": "or_", "shl": "lshift", "shr": "rshift", "not": "invert"}
_STEMS = {name: _IN_PYTHON.get(name, name).rstrip("_") for name in NAMES.values()}
METHODS = [f"__{side}{stem}__" for stem in _STEMS.values() for side in ("", "r")]


def method(name: str, args: Sequence[Value]) -> tuple[Definition, list[Value]] | None:
    """The helper by which a record's class defines an operator, and its arguments."""
    for word, given in zip(
        (f"__{_STEMS[name]}__", f"__r{_STEMS[name]}__"), (args, args[::-1])[: len(args)], strict=False
    ):
        kind = given[0].kind if isinstance(given[0], Record) else type_of_instance(given[0])
        if kind and word in kind.members:
            if not isinstance(helper := kind.members[word], Inlinable) or not helper._definition:
                raise Refusal(f"{kind}.{word} is plain Python: decorate it with @al.func.")
            return helper._definition, list(given)
    return None


def unary(b: Builder, name: str, value: Value) -> Value:
    if isinstance(value, Tile):
        return operate(b, name, value)
    if name == "not" and isinstance(value, Member):
        return b.capture(~value.original)  # An IntFlag has only its own bits.
    if name == "not" and not isinstance(value, tuple) and default_type(value) == "bool":
        raise Refusal("`~` on a bool means one thing in Python and another in NumPy: write `not`.")
    return operate(b, name, value)


def binary(b: Builder, name: str, left: Value, right: Value) -> Value:
    if tiles.has_tile((left, right)):
        return tiles.product(b, left, right) if name == "matmul" else operate(b, name, left, right)
    if isinstance(left, ir.Array) and isinstance(right, Vector) and name != "matmul":
        left = memory.loaded(b, memory.as_item(b, left, shape_of(right)))
    elif isinstance(right, ir.Array) and isinstance(left, Vector) and name != "matmul":
        right = memory.loaded(b, memory.as_item(b, right, shape_of(left)))
    if name == "matmul":
        return matmul(b, left, right)
    if isinstance(left, tuple) and name in ("add", "mul") and is_plain(kind_of(left)) and not has_array([right]):
        if name == "mul":
            repeats = max(constant_int(right, "the count of repeats"), 0)
            b.budget.spend(len(left) * repeats or repeats)
            return limited(shared_form(b, left) * repeats)
        b.budget.spend(len(left) // 16)
        return limited(left + items(right))
    return operate(b, name, left, right)


def operate(b: Builder, name: str, *args: Value) -> Value:
    """On numbers, real or complex, and on vectors and tiles item by item."""
    if tiles.has_tile(args):
        return tiles.mapped(b, functools.partial(operate, b, name), *args)
    if isinstance(args[0], tuple) or isinstance(args[-1], tuple):
        if has_array(args):
            return by_items(
                b, getattr(operator, _IN_PYTHON.get(name, name)), functools.partial(operate, b, name), *args
            )
        if Complex in map(type, args):
            return complexes.operate(b, name, *args)
    if name == "pos":
        return to_int(b, args[0]) if default_type(args[0]) == "bool" else args[0]
    return power(b, *args) if name == "pow" else apply(b, name, *args)


def matmul(b: Builder, left: Value, right: Value) -> Value:
    """As NumPy's: a vector is a row on the left, and a column on the right."""
    first, second = shape_of(left), shape_of(right)
    if not has_array((left, right)) or not {len(first), len(second)} <= {1, 2}:
        raise Refusal(
            f"`@` takes vectors and matrices, not {describe(left)} and {describe(right)}: write the loop of products."
        )
    if first[-1] != second[0] or not second[0]:
        raise Refusal(f"{describe(left)} cannot multiply {describe(right)}: the inner sizes must be the same.")
    left, right = shared_form(b, (left, right))
    if len(first) == 2:
        return Vector(matmul(b, Vector(row), right) for row in left)
    if len(second) == 2:
        return Vector(sum_of_products(b, left, column) for column in zip(*right, strict=True))
    return sum_of_products(b, left, right)


def sum_of_products(b: Builder, left: Iterable[Value], right: Iterable[Value]) -> Value:
    products = (operate(b, "mul", *pair) for pair in zip(left, right, strict=True))
    return functools.reduce(functools.partial(operate, b, "add"), products)

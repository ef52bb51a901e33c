"""Python's comparisons, of numbers, tuples, types and whatever else is known at compile time."""

import ast
import functools

from .. import ir
from .arithmetic import apply, shared_form
from .builder import FALSE, TRUE, Builder
from .choices import opened
from .classes import type_of_instance
from .generators import any_holds, steps
from .operators import operate
from .source import Refusal
from .types import dtype_of, shaped_of
from .values import NUMBER, Complex, Member, Record, Tile, Value, Vector
from .vectors import has_array

_OPERATORS = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}


def compare(b: Builder, op: ast.cmpop, left: Value, right: Value) -> Value:
    if isinstance(op, ast.In | ast.NotIn):
        found = _contains(b, right, shared_form(b, left))
        return found if isinstance(op, ast.In) else b.op("not", found)
    if isinstance(op, ast.Is | ast.IsNot) and isinstance(left, Member) and isinstance(right, Member):
        return ir.Const("bool", (left.original is right.original) == isinstance(op, ast.Is))
    if isinstance(left, Record) or isinstance(right, Record):
        left, right = _comparable(b, left, right)
    numbers = [isinstance(side, NUMBER | tuple | ir.Array | Tile) for side in (left, right)]
    if isinstance(op, ast.Eq | ast.NotEq | ast.Is | ast.IsNot) and not all(numbers):
        left, right = (None if side is None else dtype_of(side) or shaped_of(side) or side for side in (left, right))
        if left is None or right is None or not any(numbers):
            return ir.Const("bool", (left == right) == isinstance(op, ast.Eq | ast.Is))
    if isinstance(op, ast.Is | ast.IsNot):
        raise Refusal("`is` compares only with None or a type: write `==`.")
    name = _OPERATORS[type(op)]
    if has_array((left, right)) or not {Complex, Tile}.isdisjoint((type(left), type(right))):
        return operate(b, name, left, right)
    if name in ("eq", "ne") and isinstance(left, tuple) and isinstance(right, tuple):
        b.budget.spend(len(left))
        tests = (_equal(b, *pair) for pair in zip(left, right, strict=True))
        equal = functools.reduce(functools.partial(b.op, "and"), tests, TRUE) if len(left) == len(right) else FALSE
        return equal if name == "eq" else b.op("not", equal)
    return apply(b, name, left, right)


def _comparable(b: Builder, *sides: Value) -> tuple[Value, ...]:
    """Of which one is a record. A dataclass equals no other class's instance, and one from outside is still itself."""
    kinds = [side.kind if isinstance(side, Record) else type_of_instance(side) for side in sides]
    if all(kind is None or (kind.is_tuple and "==" not in kind.own) for kind in kinds):
        return sides
    originals = tuple(side.original if isinstance(side, Record) else side for side in sides)
    if all(kinds) and not any(each is None or isinstance(each, tuple) for each in originals):
        return originals
    if not any(side is None for side in sides) and (own := [kind for kind in kinds if kind and "==" in kind.own]):
        raise Refusal(f"a {own[0]} has its own `==`, which a kernel cannot run: compare its fields.")
    return tuple(opened(b, side) for side in sides) if kinds[0] == kinds[1] else tuple(kinds)


def _equal(b: Builder, left: Value, right: Value) -> ir.Expr:
    if isinstance(result := compare(b, ast.Eq(), left, right), Vector | Tile):
        raise Refusal("this compares arrays, which gives an array and not one answer: compare their items.")
    return result


def _contains(b: Builder, values: Value, value: Value) -> ir.Expr:
    tests = (_equal(b, value, item) for item in steps(b, values))
    return any_holds(b, tests, lambda so_far, test: b.select(so_far, TRUE, test))

"""Annotations. One stands for a dtype, a `Shaped`, an `ArrayType`, a `RecordType`, a tuple of types,
or None for any.

Until arguments have given it a type, a `TypeParameter` may stand in place of a dtype.
"""

import ast
import contextlib
from collections.abc import Iterable
from typing import Any, TypeVar

from ...registry import CompileError
from .. import ir
from .conversions import conformed, resolved
from .definition import UNSET
from .enclosing import LOST
from .expressions import Expressions
from .promotion import common_type
from .source import Refusal
from .types import ArrayType, Plain, Shaped, TypeParameter, dtype_of, spelt
from .values import NUMBER, Value, Vector, default_type, type_of_array


def of(function: Expressions, name: str, node: ast.expr | None) -> Any:
    """The type of a parameter, or of "return"."""
    if node is None:
        return None
    given = function.definition.annotations.get(name, "")
    try:
        return _type(function, _value(function, node, in_signature=True) if isinstance(given, str) else given)
    except Refusal as refusal:
        advice = " In a helper, you may also leave the annotation out." if function.caller else ""
        raise function.place(node).error(f"{refusal}{advice}") from None


def declared(function: Expressions, node: ast.AnnAssign, value: Value) -> Value:
    """The value of an annotated assignment, in its type."""
    return conformed(function.b, value, _type(function, _value(function, node.annotation)), "this variable")


def _value(function: Expressions, node: ast.expr, in_signature: bool = False) -> Value:
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and not dtype_of(node.value):
        function.b.budget.spend(len(node.value))
        try:
            quoted = function.definition.source.parse(node.value.strip()).body
        except CompileError:
            quoted = []
        if len(quoted) == 1 and isinstance(quoted[0], ast.Expr):
            for child in ast.walk(quoted[0]):
                ast.copy_location(child, node)
            node = quoted[0].value
    if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name) and node.value.id == "tuple":
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        return tuple(_value(function, part, in_signature) for part in parts)
    definition = function.definition
    is_outer = isinstance(node, ast.Name) and node.id not in function.scope.names
    if is_outer and isinstance(found := definition.names.get(ast.unparse(node)), TypeVar | TypeParameter):
        return found
    if definition.signature_names is not None:
        names = definition.signature_names if in_signature else definition.names
        for name in (each.id for each in ast.walk(node) if isinstance(each, ast.Name)):
            if names.get(name) is LOST and (in_signature or name not in function.scope.names):
                raise Refusal(
                    f"Python left this annotation as text, and has not kept the {name!r} that it means. Decorate the "
                    f"function while the factory or class that sets {name!r} runs, or use {name!r} in its body too."
                )
        if in_signature:  # As Python would have. If that fails, the compiler's own reading says why.
            with contextlib.suppress(Exception):
                if (value := eval(compile(ast.Expression(node), "", "eval"), {}, names)) is not UNSET:
                    return value
    return function.value(node)


def scalar_of(kind: Any) -> Any:
    return kind.dtype if isinstance(kind, ArrayType) else kind.scalar if isinstance(kind, Shaped) else kind


def is_open(kind: Any) -> bool:
    """Whether an argument has yet to say what it is."""
    return kind is None or isinstance(scalar_of(kind), TypeParameter)


def bind(types: dict[TypeParameter, str], given: Iterable[tuple[str, Any, Any]]) -> None:
    """Give each type parameter its type, from the name, the annotation and the actual type of each argument.

    Arrays decide, and must agree. With none, the numbers meet.
    """
    numbers: dict[TypeParameter, list[str]] = {}
    for name, declared, actual in given:
        if isinstance(scalar_of(declared), TypeParameter) and isinstance(actual, str):
            numbers.setdefault(scalar_of(declared), []).append(actual)
        elif isinstance(declared, ArrayType) and is_open(declared) and isinstance(actual, ArrayType):
            first = types.setdefault(declared.dtype, actual.dtype)
            if first != actual.dtype:
                raise Refusal(f"{name!r} is an {actual}, and another array has made {declared.dtype} {spelt(first)}.")
    for parameter, dtypes in numbers.items():
        if parameter not in types:
            typed = [ir.Var(ir.value_type(dtype), "") for dtype in dtypes if not isinstance(dtype, Plain)]
            plain = [0.0 if dtype == "float32" else 0 for dtype in dtypes if isinstance(dtype, Plain)]
            met = common_type([*typed, *plain])
            types[parameter] = met if typed else Plain(met)
    for parameter, dtype in types.items():
        if parameter.choices and dtype not in parameter.choices:
            choices = " or ".join(map(spelt, parameter.choices))
            raise Refusal(f"{parameter} may be {choices}, and not {spelt(dtype)}.")


def _type(function: Expressions, annotation: Any) -> Any:
    return resolved(function.b, annotation, function.types)


def type_of(value: Value) -> Any:
    """That of a helper's argument, if it has one of its own."""
    if isinstance(value, ir.Array):
        return type_of_array(value)
    if isinstance(value, Vector) and value:
        return type_of(value[0])
    if isinstance(value, NUMBER):
        return (
            value.type
            if isinstance(value, ir.Expr)
            else Plain("float32" if default_type(value) == "float32" else "int32")
        )
    return None

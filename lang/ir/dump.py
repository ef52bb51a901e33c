"""A kernel as text for people, at any stage of the compiler. Nothing reads it back."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from ...devices.dtypes import DTYPES
from . import nodes
from .declare import Expression, Location, Statement
from .tiles import Tile, View
from .walk import assigned, bodies, operands


def dump(kernel: nodes.Kernel) -> str:
    head = f"kernel {kernel.info.entry}({', '.join(map(_declaration, kernel.params))}), block {kernel.info.block}:"
    arrays = (f"    {array.space} {_declaration(array)}" for array in kernel.arrays)
    return "\n".join([head, *arrays, *_lines(kernel.body, "    ", None)])


def _declaration(each: nodes.Var | nodes.Array) -> str:
    if isinstance(each, nodes.Var):
        return f"{each.name}: {DTYPES[each.type].short}"
    return f"{each.name}: {DTYPES[each.dtype].short}[{_text(each.shape)}]"


def _lines(body: Sequence[Statement], indent: str, last: Location | None) -> Iterator[str]:
    for stmt in body:
        targets = ", ".join(map(_declaration, assigned(stmt)))
        text = _text(stmt.value) if type(stmt) is nodes.Assign else _general(stmt)
        line = f"{indent}{targets and targets + ' = '}{text}{':' if bodies(stmt) else ''}"
        if stmt.location not in (None, last) and (last := stmt.location):
            line += f"  # {last.function}, line {last.line}"
        yield line
        for k, inner in enumerate(bodies(stmt)):
            if k and inner:
                yield f"{indent}else:"
            yield from _lines(inner, indent + "    ", last)


def _general(node: Any) -> str:
    """Its kind and operands, then the fields that are none of its declared parts."""
    parts = [*node._operands.names, "type"]
    if isinstance(node, Statement):
        parts += (*node._targets.names, *node._bodies.names)
    fields = (field for field in dataclasses.fields(node) if field.repr and field.name not in parts)
    rest = [f"{f.name}={_text(value)}" for f in fields if (value := getattr(node, f.name)) not in (f.default, None)]
    return f"{type(node).__name__}({', '.join([*map(_text, operands(node)), *rest])})"


def _text(value: Any) -> str:
    match value:
        case nodes.Var() | nodes.Array() | Tile():
            return value.name
        case View():
            return value.tile.name + ".T" * value.transposed
        case nodes.Const():
            return repr(value.value)
        case nodes.Id():
            return f"{value.of}.{'xyz'[value.axis]}"
        case nodes.Op() if value.op.isidentifier():
            return f"{value.op}({_text(value.args)})"
        case nodes.Op():
            return f"({f' {value.op} '.join(map(_text, value.args))})"
        case nodes.Cast() | nodes.Bitcast():
            return f"{'bits_as_' * isinstance(value, nodes.Bitcast)}{DTYPES[value.type].short}({_text(value.value)})"
        case Expression():
            return _general(value)
    return ", ".join(map(_text, value)) if type(value) is tuple else str(value)

"""Compiles assignments: to variables, to items of arrays, and to the parts of vectors and records."""

import ast
import contextlib
from collections.abc import Callable, Mapping

from .. import ir
from . import annotations, attributes, memory, tuples
from .arithmetic import shared_form
from .choices import opened
from .definition import path_of
from .expressions import Expressions
from .source import Refusal
from .values import NUMBER, Complex, Record, Row, Tile, Value, Vector, describe, like


class Assignments(Expressions):
    """To assign a part of a value is to assign the whole anew, so no other name sees it."""

    def rebound(self, node: ast.AST, values: Mapping[str, Value]) -> tuple[str, ...]:
        """The names that `node` assigns, wholly or in part, where they have these values."""
        paths = self.definition.paths(node)
        parted = (name for name, steps in paths if name in values and _has_part(opened(self.b, values[name]), steps))
        return tuple(dict.fromkeys([*self.definition.stored(node), *parted]))

    def held_as(self, name: str, value: Value) -> Value:
        """A dataclass from outside is taken apart only if need be, as a kernel may not be able to read all of it."""
        if not isinstance(value, NUMBER | tuple) and self.definition.changes(name):
            with contextlib.suppress(Refusal):
                return opened(self.b, value)
        return value

    def _assign(self, node: ast.Assign) -> None:
        value = self.value(node.value, lazy=len(node.targets) == 1 and isinstance(node.targets[0], ast.Name))
        # In `a, b = b, a` the first assignment must not change the second's value.
        changed = self.rebound(node, self.scope.known) if isinstance(value, tuple | Row) else ()
        if len(node.targets) > 1 or (changed and not self.definition.reads(node.value).isdisjoint(changed)):
            value = shared_form(self.b, value, snapshot=True)
        for target in node.targets:
            self.assign(target, value)

    def _annassign(self, node: ast.AnnAssign) -> None:
        if node.value is None:
            raise Refusal("a variable is declared by its first value: add one, as in `total: al.f32 = 0`.")
        value, self.b.place = self.value(node.value), self.place(node)
        self.assign(node.target, self._steady(annotations.declared(self, node, value)))

    def _augassign(self, node: ast.AugAssign) -> None:
        def changed(old: Value) -> Value:
            new = self.binary(node, node.op, old, self.value(node.value))
            if isinstance(old, Tile) and getattr(new, "shape", ()) != old.shape:  # NumPy refuses it too.
                raise Refusal(
                    f"this would turn {describe(old)} into {describe(new)}: start it with that shape, or check "
                    "keepdims and [:, None] on the right."
                )
            return new

        if not isinstance(node.target, ast.Name):
            return self._set_part(node.target, changed, reads=True)
        if isinstance(value := changed(self.value(node.target)), Vector | Tile) and self.scope.has(node.target.id):
            self._warn_if_lost(node.target)
        self.assign(node.target, self._steady(value))

    def _steady(self, value: Value) -> Value:
        """One that its own assignment, part by part, does not change."""
        return shared_form(self.b, value, snapshot=True) if isinstance(value, tuple) else value

    def assign(self, targets: ast.expr, values: Value) -> None:
        for target, value in self.unpack(targets, values):
            if not isinstance(target, ast.Name):
                self._set_part(target, lambda _, value=value: value)
            elif target.id != "_" or self.definition.reads_underscore:  # Else it may discard values of any types.
                self.scope.assign(target.id, self.held_as(target.id, value))

    def _set_part(self, target: ast.expr, change: Callable[[Value], Value], reads: bool = False) -> None:
        _, steps = path_of(target)
        self._indices = dict.fromkeys(steps if reads else steps[:-1])
        try:
            self._put(target, change, reads, is_inner=False)
        finally:
            self._indices = {}

    def _put(self, target: ast.expr, change: Callable[[Value], Value], reads: bool, is_inner: bool) -> None:
        """`change` gives its new value: if it `reads`, of its old one."""
        b = self.b
        if isinstance(target, ast.Name) and self.scope.has(target.id):
            self._warn_if_lost(target)
            return self.scope.assign(target.id, change(None))
        if not isinstance(target, ast.Attribute | ast.Subscript):
            raise Refusal("only a variable's parts can be assigned: copy this to a variable first.")
        before = owner = self.value(target.value, loads=False)
        key = target.attr if isinstance(target, ast.Attribute) else self._index_of(target)
        picks = isinstance(getattr(target, "slice", None), ast.List) or isinstance(key, Vector)
        if picks and (isinstance(owner, Vector) or (isinstance(owner, Row) and not owner.shape)):
            raise Refusal("a list of indices cannot be assigned to: write m[i, j], or a slice.")
        if isinstance(owner, Row) and not owner.shape and isinstance(key, str):
            place = attributes.component(owner, key)
            key = place[0] if len(place) == 1 else key
            if len(place) > 1:
                value = change(reads and Vector(memory.subscript(b, owner, k) for k in place))
                for k, part in zip(place, tuples.shares(b, value, len(place), 0), strict=True):
                    memory.store(b, owner, k, part)
                return None
        if isinstance(owner, ir.Array) and isinstance(key, list):
            raise Refusal("a kernel cannot slice an array: index single items, or slice the buffer that you pass.")
        b.place = self.place(target)
        if isinstance(owner, ir.Array) and not isinstance(key, str):
            value = change(memory.loaded(b, memory.subscript(b, owner, key)) if reads else None)
            b.place = self.place(target)
            return memory.store(b, owner, key, value)
        if isinstance(target, ast.Attribute):
            value = change(reads and attributes.attribute(b, owner, target.attr, closed=False))
            whole = attributes.assigned(b, owner, target.attr, value, is_inner)
        elif isinstance(owner, Tile):
            raise Refusal("the items of a tile cannot be assigned: make a new one, as with al.where(mask, new, old).")
        elif isinstance(owner, Vector):
            value = change(reads and self._item(target, owner, key))
            whole = tuples.replaced(b, owner, key if isinstance(key, list | tuple) else [key], value)
        else:
            raise memory.no_array(owner)
        pairs = zip(whole, before, strict=True)
        changed = [new if new is old else shared_form(b, new, snapshot=True) for new, old in pairs]
        self._put(target.value, lambda _: like([whole], changed), reads=False, is_inner=True)

    def _warn_if_lost(self, name: ast.Name) -> None:
        if self.definition.last_read(name.id, _holds_array(self.scope.known[name.id])) < (name.lineno, name.col_offset):
            self.b.place = self.place(name)
            self.b.warn(
                f"this changes a copy, and nothing reads {name.id!r} afterwards: return it, or store it in its array."
            )


def _holds_array(value: Value) -> bool:
    return isinstance(value, ir.Array) or (isinstance(value, tuple) and any(map(_holds_array, value)))


def _has_part(value: Value, steps: tuple[ast.expr, ...]) -> bool:
    """Whether the steps lead to a part of the value itself, and not into an array."""
    if isinstance(value, Record) and len(steps) > 1:
        return _has_part(dict(zip(value.kind.fields, value, strict=True)).get(getattr(steps[0], "attr", "")), steps[1:])
    return isinstance(value, Record | Vector | Complex)

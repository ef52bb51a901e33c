"""A function with all that it sees outside itself, as that is now: to compile later, or to pickle by value."""

import ast
import contextlib
import enum
import itertools
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar, get_args, get_origin

import numpy as np

from . import calls, operators
from .attributes import Namespace
from .classes import Factory, NamedItems, Property, RecordType, record_type
from .definition import UNSET, Definition
from .enclosing import LOST
from .intrinsics import Intrinsic
from .source import Refusal, Source
from .types import Array, ArrayType, Shaped, TypeParameter, dtype_of, shaped_of
from .values import MAX_ITEMS, Inlinable, describe

_AS_THEY_ARE = (int, float, str, range, np.generic, np.dtype, enum.Enum, enum.EnumType, type(None))
_AS_THEY_ARE += (complex, ArrayType, Shaped, TypeParameter)
_MOST_DEPTH = 12  # Of objects within objects. A property may make a new one each time.


class Helper(Inlinable):
    """A function as `snapshot` has found it."""

    def __reduce__(self) -> tuple[Any, ...]:
        assert (definition := self._definition)
        node, source = definition.node, definition.source
        text = "".join(
            f"{line.rstrip(chr(13) + chr(10))}\n" for line in source.lines[node.lineno - 1 : node.end_lineno]
        )
        seen = definition.names, definition.annotations, definition.defaults, definition.signature_names
        return Helper, (), (1, source.filename, node.lineno, text, *seen)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _version, filename, line, text, *seen = state
        source, indented = Source(filename, [""] * (line - 1) + text.split("\n")), text[0].isspace()
        node: Any = source.parse("if 1:\n" * indented + text, line - indented).body[0]
        self._definition = Definition(node.body[0] if indented else node, source, *seen)


class StandIn(Namespace):
    """An object as `snapshot` has found it. It is true, and equal to another, where that was."""

    def __bool__(self) -> bool:
        if (truth := vars(self)["__truth__"]) is None:
            raise Refusal(f"{describe(self)} is neither true nor false: test one of its attributes.")
        return truth

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StandIn) and vars(self)["__kind__"] == vars(other)["__kind__"]

    __hash__ = object.__hash__


def snapshot(definition: Definition) -> Helper:
    """Of an object or a module, it keeps the attributes that any of the functions names."""
    words: set[str] = set()
    while True:
        taker = _Taker(words)
        helper = taker.helper(definition)
        if taker.words == words:
            return helper
        words = taker.words


class _Taker:
    def __init__(self, words: set[str]) -> None:
        self._wanted, self.words = sorted(words), set(words)
        self._taken: dict[int, tuple[object, Any]] = {}  # By `id`, with the original so that the id stays taken.
        self._kinds: dict[type, list[tuple[object, int]]] = {}

    def helper(self, definition: Definition) -> Helper:
        if id(definition) in self._taken:
            return self._taken[id(definition)][1]
        self._taken[id(definition)] = definition, (helper := Helper())
        node, names = definition.node, set[str]()
        signature = [node.args, *filter(None, [node.returns])]
        for each in itertools.chain(*map(ast.walk, (*signature, *node.body))):
            if isinstance(each, ast.Name):
                names.add(each.id)
            elif isinstance(each, ast.Attribute):
                self.words.add(each.attr)
            if isinstance(each, ast.arg | ast.AnnAssign) and each.annotation:
                signature.append(each.annotation)
        quoted = re.findall(r"\w+", " ".join(map(ast.unparse, signature[1:])))
        self.words.update(quoted)
        own = {*definition.stored(node), *(each.arg for each in definition.parameters)}

        def seen(scope: Mapping[str, Any] | None, names: set[str]) -> dict[str, Any]:
            found = ((name, (scope or {}).get(name, UNSET)) for name in sorted(names))
            return {name: self._copy(value, 0) for name, value in found if value is not UNSET and value is not LOST}

        helper._definition = Definition(
            node,
            definition.source,
            seen(definition.names, (names | set(quoted)) - own),
            self._copy(definition.annotations, 0),
            self._copy(definition.defaults, 0),
            seen(definition.signature_names, set(quoted)),
        )
        return helper

    def _copy(self, value: Any, depth: int) -> Any:
        if isinstance(value, TypeVar):
            return TypeParameter.of(value)
        if get_origin(value) is tuple:
            return self._copy(get_args(value), depth)
        if isinstance(value, Inlinable) and value._definition:
            return self.helper(value._definition)
        is_type = isinstance(value, type) and (
            dtype_of(value) or shaped_of(value) or issubclass(value, Array) or value.__module__ == "builtins"
        )
        if is_type or isinstance(value, _AS_THEY_ARE) or _is_known_function(value):
            return value
        if id(value) in self._taken:
            return self._taken[id(value)][1]
        if isinstance(value, np.ndarray):  # A kernel refuses one that is larger, so a part of it will do.
            return value.copy() if value.size <= 2 * MAX_ITEMS else value.flat[: 2 * MAX_ITEMS]
        if depth == _MOST_DEPTH:
            return None
        if kind := record_type(value):
            return self._class(value, kind, depth)
        if isinstance(value, Mapping):
            self._taken[id(value)] = value, (copy := {})
            copy.update((key, self._copy(item, depth + 1)) for key, item in value.items())
            return copy
        if isinstance(value, tuple | list):
            items = [self._copy(item, depth + 1) for item in value[: MAX_ITEMS + 1]]
            if kind := record_type(type(value)):
                items = NamedItems(items)
                items.original = self._stand_in(value, kind, depth)
            self._taken[id(value)] = value, items if kind else tuple(items)
            return self._taken[id(value)][1]
        return self._stand_in(value, record_type(type(value)), depth)

    def _class(self, value: Any, kind: RecordType, depth: int) -> RecordType:
        annotations, defaults, members = {}, {}, {}
        copy = replace(kind, annotations=annotations, defaults=defaults, members=members)
        self._taken[id(value)] = value, copy
        with contextlib.suppress(Refusal):  # It may be of no matter.
            annotations |= {name: self._copy(kind.annotation_of(name), depth) for name in kind.fields}
        for name, default in kind.defaults.items():
            defaults[name] = self._copy(default.make() if isinstance(default, Factory) else default, depth)
        for name in sorted({*self._wanted, *operators.METHODS}.difference(kind.fields).intersection(kind.members)):
            member = kind.members[name]
            if isinstance(member, property):
                members[name] = Property(self._copy(member.fget, depth))
            else:
                members[name] = self._copy(getattr(member, "__func__", member), depth + 1)
        return copy

    def _stand_in(self, value: Any, kind: RecordType | None, depth: int) -> StandIn:
        space = StandIn(getattr(value, "__name__", type(value).__name__), {})
        self._taken[id(value)] = value, space
        record = kind and self._copy(type(value), depth)
        vars(space).update(__truth__=_answer(bool, value), __kind__=self._kind_of(value), __record__=record)
        for word in sorted({*self._wanted, *(kind.fields if kind else ())}):
            # Most are other objects' attributes. Those of a module may be made on demand, with a warning.
            with contextlib.suppress(Exception):
                if kind and isinstance(getattr(kind.members.get(word), "fget", None), Inlinable):
                    continue
                member = vars(value)[word] if isinstance(value, type(ast)) else getattr(value, word)
                if not word.startswith("__"):
                    setattr(space, word, self._copy(member, depth + 1))
        return space

    def _kind_of(self, value: Any) -> int:
        """A number that equal objects share."""
        alike = self._kinds.setdefault(type(value), [])
        if type(value).__eq__ is not object.__eq__:
            for other, kind in alike:
                if _answer(lambda other: bool(other == value), other):
                    return kind
        alike.append((value, len(self._taken)))
        return len(self._taken)


def _is_known_function(value: Any) -> bool:
    return isinstance(value, Intrinsic) or (callable(value) and any(value is each for each in calls.FUNCTIONS))


def _answer(ask: Callable[[Any], bool], value: Any) -> bool | None:
    with contextlib.suppress(Exception):
        return ask(value)

"""Dataclasses and named tuples, as the front end knows them."""

import dataclasses
import typing
from collections import ChainMap
from collections.abc import Callable, Mapping
from typing import Any

from .source import Refusal


@dataclasses.dataclass(frozen=True, repr=False)
class RecordType:
    """Two that have one name and the same fields count as one, as a pickle or a notebook may make a second."""

    name: str
    fields: tuple[str, ...]
    is_tuple: bool
    is_frozen: bool
    annotations: Mapping[str, Any] | Callable[[], Mapping[str, Any]] = dataclasses.field(compare=False)
    defaults: Mapping[str, Any] = dataclasses.field(compare=False)  # Python's objects, `Factory`s of them, or `Known`.
    members: Mapping[str, Any] = dataclasses.field(compare=False)
    bases: tuple[str, ...] = dataclasses.field(default=(), compare=False)  # Their names.
    placed: tuple[str, ...] | None = dataclasses.field(
        default=None, compare=False
    )  # Those that its call takes in order.
    own: frozenset[str] = dataclasses.field(default=frozenset(), compare=False)  # "call", "==": not the usual ones.

    def __repr__(self) -> str:
        return self.name

    def annotation_of(self, field: str) -> Any:
        return (self.annotations() if callable(self.annotations) else self.annotations).get(field)


class Factory(typing.NamedTuple):
    make: Callable[[], Any]


class Known(typing.NamedTuple):
    """A default that is the front end's own value already."""

    value: Any


class Property(typing.NamedTuple):
    """As Python's own, which does not pickle."""

    fget: Any


class NamedItems(list[Any]):
    """A named tuple as a snapshot has it: with no class, and a stand-in for its other attributes."""

    original: Any


def record_type(thing: Any) -> RecordType | None:
    """That of a class."""
    if not isinstance(thing, type):
        return thing if isinstance(thing, RecordType) else None
    known: dict[str, Any] = {}

    def annotations() -> Mapping[str, Any]:
        try:
            known.update(() if known else typing.get_type_hints(thing))
        except Exception as error:
            raise Refusal(
                f"Python cannot work out the annotations of {thing.__name__} ({error}): define it, and the types that "
                "it names, at the top of their file."
            ) from None
        return known

    members = ChainMap[str, Any](*[dict(vars(each)) for each in thing.__mro__ if each not in (tuple, object)])
    if dataclasses.is_dataclass(thing):
        fields, none = dataclasses.fields(thing), dataclasses.MISSING
        defaults = {each.name: each.default for each in fields if each.default is not none}
        defaults |= {each.name: Factory(each.default_factory) for each in fields if each.default_factory is not none}
        names, is_frozen = tuple(each.name for each in fields), members["__dataclass_params__"].frozen
        bases = tuple(each.__name__ for each in thing.__mro__[1:])
        placed = tuple(each.name for each in fields if each.init and not each.kw_only)
        own = {"call"} if "__post_init__" in members or not _is_generated(thing.__init__) else set()
        own |= {"=="} if not all(each.compare for each in fields) or not _is_generated(thing.__eq__) else set()
        kind = RecordType(thing.__name__, names, False, is_frozen, annotations, defaults, members)
        return dataclasses.replace(kind, bases=bases, placed=placed, own=frozenset(own))
    if issubclass(thing, tuple) and "_fields" in members:
        defaults = members.get("_field_defaults", {})
        own = {"call"} if not _is_generated(thing.__new__) else set()
        own |= {"=="} if "__eq__" in members else set()
        kind = RecordType(thing.__name__, tuple(members["_fields"]), True, True, annotations, defaults, members)
        return dataclasses.replace(kind, own=frozenset(own))
    return None


def _is_generated(method: Any) -> bool:
    return getattr(getattr(method, "__code__", None), "co_filename", None) == "<string>"


def type_of_instance(thing: Any) -> RecordType | None:
    """A snapshot's stand-in names its own."""
    return record_type(type(thing)) or getattr(thing, "__dict__", {}).get("__record__")

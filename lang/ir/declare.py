"""How a kind of node declares its parts and its effects. Every walk, copy and check follows from that.

    @node
    class Atomic(Statement, operands="*indices *values", targets="?target", effects=(READS, WRITES)): ...

Each word names a field, in the order of evaluation. A `*` marks a tuple of parts, and a `?` one that may be None.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import InitVar, dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, dataclass_transform

from ...registry import CompileError

READS, WRITES = "reads", "writes"  # Its `array`.
WAITS = "waits"  # For the whole block, which must get there together.
JUMPS = "jumps"  # What follows it in its body is not reached.
REPEATS = "repeats"  # Its body, which `Break` and `Continue` leave.
FAILS = "fails"  # At its `site`. Any other statement that has a site may fail there too.


_OF_OPERATION = {"load": frozenset([READS]), "store": frozenset([WRITES])}
_OF_ATOMIC = frozenset([READS, WRITES])


def effects_of_op(stmt: Any) -> frozenset[str]:
    """For a statement whose `op` is "load", "store" or an atomic operation."""
    return _OF_OPERATION.get(stmt.op, _OF_ATOMIC)


class UnknownNode(CompileError):
    def __init__(self, owner: object, reader: str = "the IR") -> None:
        super().__init__(
            f"{reader} does not know {type(owner).__name__}. Lower it to the nodes of anydevice.lang.ir first."
        )


class Fields:
    """Some fields of a kind of node, which together hold one sequence of parts."""

    def __init__(self, words: str) -> None:
        self._fields = [(word.lstrip("*?"), word[0]) for word in words.split()]
        self.names = names = [name for name, _ in self._fields]
        marks = [mark for _, mark in self._fields if mark in "*?"]
        self.of: Callable[[Any], tuple[Any, ...]] = self._gather
        if not names:
            self.of = lambda owner: ()
        elif marks == (["*"] if len(names) == 1 else []):  # Most of the compiler's time goes in walks, and this is C.
            self.of = operator.attrgetter(*names)
        elif not marks:
            self.of = lambda owner: (getattr(owner, words),)

    def _gather(self, owner: object) -> tuple[Any, ...]:
        parts: tuple[Any, ...] = ()
        for name, mark in self._fields:
            part = getattr(owner, name)
            parts += part if mark == "*" else () if part is None else (part,)
        return parts

    def map(self, owner: Any, change: Callable[[Any], Any]) -> Any:
        """A copy of the node, with each part changed."""
        copy = object.__new__(type(owner))  # Several times quicker than `dataclasses.replace`.
        values = vars(copy)
        values.update(vars(owner))
        if isinstance(owner, Statement):
            place(copy, owner.location)
        for name, mark in self._fields:
            if (part := values[name]) is not None:
                values[name] = tuple(map(change, part)) if mark == "*" else change(part)
        return copy


@dataclass(frozen=True)
class Location:
    """Where a statement is in the user's text. The file has no folder, so a saved kernel is the same anywhere."""

    file: str
    line: int
    function: str  # The kernel, or the helper that was inlined.
    origin: Any = field(default=None, compare=False, repr=False)  # What the front end knows besides. It is not saved.


class _Node:
    def __repr__(self: Any) -> str:
        shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
        return f"{type(self).__qualname__}({', '.join(shown)})"


_Kind = TypeVar("_Kind", bound=type[_Node])


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def node(kind: _Kind) -> _Kind:
    """A frozen dataclass. Each method that it inherits, and need not generate, shortens the start of a program."""
    return dataclass(kind, frozen=True, repr=False, eq=not issubclass(kind, Statement))


class Expression(_Node):
    """Pure and total: it may be evaluated eagerly, twice, or not at all."""

    _operands: ClassVar[Fields] = Fields("")

    if TYPE_CHECKING:
        type: Any

    def __init_subclass__(cls, operands: str = "") -> None:
        if operands:
            cls._operands = Fields(operands)


@dataclass(frozen=True, eq=False, repr=False)
class Statement(_Node):
    """Its operands are evaluated, then its targets are set, then its bodies may run."""

    # `location` is no field, and is not among its `vars`: generators rebuild and encode nodes by those.
    __slots__ = ("_location",)
    if TYPE_CHECKING:
        location: Location | None = field(default=None, kw_only=True)  # None: that of the statement around it.
    else:
        location: InitVar[Location | None] = field(default=None, kw_only=True)

    _operands: ClassVar[Fields]
    _targets: ClassVar[Fields]
    _bodies: ClassVar[Fields]
    _effects: ClassVar[Any]

    def __init_subclass__(
        cls,
        operands: str = "",
        targets: str = "",
        bodies: str = "",
        effects: Iterable[str] | Callable[[Any], frozenset[str]] | None = None,
    ) -> None:
        if effects is not None:
            cls._operands, cls._targets, cls._bodies = Fields(operands), Fields(targets), Fields(bodies)
            cls._effects = property(effects) if callable(effects) else frozenset(effects)
        elif operands or targets or bodies or not hasattr(cls, "_effects"):  # Else it is as its base class is.
            raise TypeError(f"the statement {cls.__name__} must declare its effects, if only as `effects=()`.")

    def __post_init__(self, location: Location | None = None) -> None:  # pyright: ignore[reportGeneralTypeIssues]
        place(self, location)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def _key(self) -> tuple[Any, ...]:
        return type(self), *(getattr(self, each.name) for each in fields(self) if each.compare)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Statement) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _is_sound(self) -> bool:
        """For `verify`: the rules of a kind of statement that a pass adds."""
        return True


place: Callable[[Any, Location | None], None] = vars(Statement)["_location"].__set__  # For one that is being made.
setattr(Statement, "location", property(lambda stmt: getattr(stmt, "_location", None)))  # noqa: B010

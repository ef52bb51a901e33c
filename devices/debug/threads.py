"""A thread of a kernel, which is a Python generator."""

from collections.abc import Generator, Iterator, Sequence
from types import FrameType
from typing import Any, NamedTuple

from ..api import Triple
from .program import Locals
from .races import Clock


def ids(extents: Triple) -> Iterator[Triple]:
    """In order, x fastest."""
    return ((x, y, z) for z in range(extents[2]) for y in range(extents[1]) for x in range(extents[0]))


def id_of(number: int, extents: Triple) -> Triple:
    return number % extents[0], number // extents[0] % extents[1], number // extents[0] // extents[1]


class Position(NamedTuple):
    """In the generated code."""

    line: int
    variables: Locals

    @classmethod
    def of(cls, frames: Sequence[FrameType]) -> "Position | None":
        """They are outermost first."""
        variables = {name: value for frame in frames for name, value in frame.f_locals.items()}
        return cls(frames[-1].f_lineno, variables) if frames else None


class Thread(Clock):
    __slots__ = ("_code", "answer", "shown")

    def __init__(self, block: int, thread: int, code: Generator[Any, Any, Any]) -> None:
        super().__init__(block, thread)
        self._code = code
        self.answer: Any = None  # To its latest `Wait`.
        self.shown: Any = None  # What a `Stepper` keeps of it while it waits.

    def resume(self) -> Any:
        """What it yields next, or None at its end."""
        try:
            return self._code.send(self.answer)
        except StopIteration:
            return None

    def frames(self) -> list[FrameType]:
        code: Any = self._code
        found = []
        while code and code.gi_frame:
            found.append(code.gi_frame)
            code = code.gi_yieldfrom
        return found

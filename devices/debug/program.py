"""What the generator of the format "python-debug" gives this backend."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple

from ..info import FunctionInfo

# What a thread yields, besides a `Wait`.
STEP = "step"  # A statement of the user's starts. Only a thread that is `stepping` says so.
BREAKPOINT = "breakpoint"
SPIN = "spin"  # Others may run, as it may be waiting for them.
STUCK = "stuck"  # Neither it nor any memory has changed since its last `SPIN` in this loop.
STALLED = "stalled"  # The same, in a loop that waits for nothing.

Locals = Mapping[str, Any]  # The variables of the generated code.


class Wait(NamedTuple):
    """For the whole block: at a barrier, or to exchange values. A plain tuple of these fields will do."""

    line: int  # Of the generated code.
    combine: Callable[[list[Any]], list[Any]] | None = None  # Gives each of `width` threads in a row its answer.
    width: int = 0
    value: Any = None


@dataclass(eq=False)
class Function:
    """One of the user's."""

    file: str
    name: str
    first_line: int
    text: Sequence[str]  # The lines of the whole file, where they are known.
    lines: set[int] = field(default_factory=set)  # Those that have a step.


class Place(NamedTuple):
    """Where one of the user's functions has got to."""

    function: Function
    line: int
    call: object  # The same throughout one call of the function.
    part: object  # Of the line,
    copy: object  # and which copy of it this is, in an unrolled loop.
    variables: Callable[[Locals, bool], dict[str, Any]]  # With True, they last beyond the launch.
    result: Callable[[Mapping[str, Any]], Any] | None = None  # At a `return`: what to show for it, from those.


class Access(NamedTuple):
    label: str  # The array's name.
    space: str
    verb: str  # As in "thread 3 reads".
    indices: Callable[[Locals], tuple[int, ...]]


class Program(NamedTuple):
    """`thread(launch, stepping, *local_id, *block_id, *grid, *arguments, *shared)` is a generator.

    It takes each buffer and shared array as a `memory.Array`. Of `launch` it uses `memory` and `reports`.
    """

    info: FunctionInfo
    thread: Callable[..., Generator[Any, Any, Any]]
    shared: Sequence[tuple[int, str]]  # The count of items of each, and their dtype.
    has_breakpoint: bool
    signals: bool  # Whether it orders any accesses through atomics.
    has_results: bool  # Whether any atomic gives a value.
    places: Callable[[int], Sequence[Place]]  # Of a line of the generated code, outermost first.
    where: Callable[[int], str]  # Its file and line, for people.
    accesses: Mapping[int, Access]  # By such a line.

    def owns(self, frame: FrameType) -> bool:
        """Whether it is of the code for statements. Very deep loops are functions within `thread`."""
        return frame.f_globals is self.thread.__globals__ and frame.f_code.co_qualname.startswith("thread")


class Code(str):
    """The text of a program, for people. No copy of it can be run."""

    program: Program

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)

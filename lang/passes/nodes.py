"""The nodes that the shared passes add to the IR."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...devices.dtypes import DTYPES
from .. import ir
from ..analysis.intervals import Interval
from ..ir.declare import FAILS, REPEATS, WAITS, Expression, Statement, effects_of_op, node
from ..ir.walk import Body, map_bodies

GANG = ir.Id("gang", 0)  # On a CPU: the number of the thread's gang in its block.


@dataclass(frozen=True, eq=False, repr=False)
class Table(ir.Array):
    """An array of uint32 in the space "constant", with its little-endian contents."""

    words: bytes = b""


@dataclass(frozen=True, kw_only=True)
class Strided(ir.Array):
    """A global array whose item is at `origin` plus each index times its stride, among `span` items.

    These are int64 for an array that int32 cannot address. An access of four items needs a last stride of 1.
    """

    strides: tuple[ir.Const | ir.Var, ...]
    origin: ir.Const | ir.Var
    span: ir.Var


def flattened(array: ir.Array) -> ir.Array:
    """The same memory, for a flat index."""
    if not isinstance(array, Strided):
        return array
    return ir.Array(array.name, array.dtype, array.space, (array.span,), array.offset, array.writable)


def has_rows(array: ir.Array) -> bool:
    """Whether neighbours along the last axis are so in memory."""
    return not isinstance(array, Strided) or getattr(array.strides[-1], "value", None) == 1


def address_type(array: ir.Array) -> str:
    """That of its flat indices."""
    return array.span.type if isinstance(array, Strided) else array.shape[0].type


@node
class Known(Expression, operands="value"):
    """An index, or an end of a loop, with what `ranges` has found. `bounds` and `loops` take it off again."""

    type: str
    value: Expression
    interval: Interval
    extent: Interval | None = None  # Of an index: its axis's length.


class Check(NamedTuple):
    """One axis on which an access may be out of range, and the ends that are in doubt."""

    axis: int
    below: bool
    above: bool


class Bounds(NamedTuple):
    """What the indices of an access must keep within, as the user wrote it."""

    shape: tuple[ir.Const | ir.Var, ...]
    items: int  # Along the last axis.
    item_axes: int  # The last so many lie within a vector or a matrix.


@node
class OutOfRange(ir.Fail, operands="*shown", effects=(FAILS,)):
    """The failure of an access, with the user's indices. One that is known to be in range may be 0 instead."""

    shown: tuple[Expression, ...]
    bounds: Bounds


@node
class Access(Statement, operands="*indices *values *shown", targets="*targets", effects=effects_of_op):
    """A "load", a "store" or an atomic operation. It has an index for each axis or, with no checks, one flat index.

    Where one of its `checks` fails, it touches no memory, gives zeros and fails at `site`.
    """

    op: str
    array: ir.Array
    indices: tuple[Expression, ...]
    values: tuple[Expression, ...] = ()
    targets: tuple[ir.Var, ...] = ()
    checks: tuple[Check, ...] = ()
    site: int | None = None
    aligned: bool = False  # The item is known to be at a multiple of four from an aligned address.
    bounds: Bounds | None = None  # With checks.
    shown: tuple[Expression, ...] = ()  # The user's indices, if they are not `indices`.

    @property
    def items(self) -> int:
        """The count of neighbours along the last axis: 1 or 4."""
        return 4 if 4 in (len(self.values), len(self.targets)) else 1

    def _is_sound(self) -> bool:
        indexed = len(self.indices) == len(self.array.shape) or (len(self.indices) == 1 and not self.checks)
        typed = {each.type for each in self.values + self.targets} == {DTYPES[self.array.dtype].compute}
        checked = self.site is not None or not self.checks
        return indexed and typed and checked and all(index.type == self.array.shape[0].type for index in self.indices)


@node
class Aligned(Expression, operands="offset"):
    """Whether a global array starts at a multiple of four items."""

    array: ir.Array
    offset: Expression
    type: str = "bool"


@node
class Item(Expression, operands="index"):
    """An item of a flat shared array, which no thread changes between the barriers around it."""

    type: str
    array: ir.Array
    index: Expression


@node
class HasFailed(Expression):
    """Whether this thread has failed at any site. In gang code: whether any has, in this run of blocks."""

    type: str = "bool"


class Trip(NamedTuple):
    """What is known of the turns of a loop."""

    start: Interval
    stop: Interval
    step: Interval
    most: int  # Turns.
    may_wrap: bool  # Whether the step past the last turn may overflow, so that a plain test would not end the loop.

    @property
    def direction(self) -> int:
        """0 where the step's sign is not known."""
        return (self.step.low > 0) - (self.step.high < 0)

    @property
    def turns(self) -> int | None:
        """Their count, if it is always the same."""
        if self.direction and all(end.low == end.high for end in (self.start, self.stop, self.step)):
            return max(0, -((self.start.low - self.stop.low) // self.step.low))
        return None


@node
class Counted(Statement, operands="start stop step", targets="var", bodies="body", effects=(REPEATS,)):
    """An `ir.For`, with what decides how it can be written."""

    var: ir.Var
    start: Expression
    stop: Expression
    step: Expression
    body: Body
    site: int | None
    trip: Trip = field(repr=False)

    def _is_sound(self) -> bool:
        return self.var.type in ir.INTEGERS and all(end.type == self.var.type for end in ir.operands(self))


@node
class Sync(Statement, effects=(WAITS,)):
    """A barrier that orders "shared" memory, or "global" memory too."""

    space: str


@node
class Fence(Statement, effects=()):
    """Other blocks see this thread's accesses before it as earlier than those after it."""


@node
class Call(Statement, operands="*updated *values", targets="*updated", effects=(WAITS,)):
    """Of a CUDA function for tiles, which takes `updated` by reference. A variable may stand for a buffer's address."""

    function: str
    definitions: tuple[str, ...] = field(repr=False)
    updated: tuple[ir.Var, ...]
    values: tuple[Expression, ...]


@node
class Residents(Statement, effects=()):
    """CUDA's compiler is to leave registers for so many blocks on a multiprocessor."""

    blocks: int


@node
class Versions(Statement, operands="guard", bodies="usual general", effects=()):
    """The whole kernel twice: for the launches in which `guard` holds, and for all."""

    guard: Expression
    usual: Body
    general: Body


def each_version(kernel: ir.Kernel, change: Callable[[Body], Body]) -> ir.Kernel:
    """For a pass that follows a thread from its start to its end."""
    match kernel.body:
        case [Versions() as versions]:
            return replace(kernel, body=(map_bodies(versions, change),))
    return replace(kernel, body=change(kernel.body))

"""The nodes that the front end writes, that are saved, and that every generator is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...devices import FunctionInfo
from .declare import FAILS, JUMPS, READS, REPEATS, WAITS, WRITES, Expression, Statement, node


@node
class Const(Expression):
    """A value that `type` holds exactly; it may be NaN or infinite."""

    type: str
    value: bool | int | float


@node
class Var(Expression):
    """A scalar parameter, which is never assigned, or a thread's own variable, which starts as zero."""

    type: str
    name: str


@node
class Id(Expression):
    """The hardware's index of the thread in its block ("local") or of the block in its launch ("block").

    The launcher sees to it that (block + base) * block size + local is never negative and fits an int32.
    """

    of: str
    axis: int
    type: str = "int32"


@node
class Op(Expression, operands="*args"):
    """One of `OPERATORS`. `type` is the result's."""

    type: str
    op: str
    args: tuple[Expression, ...]


@node
class Cast(Expression, operands="value"):
    """Integers wrap; floats round to nearest; float to integer truncates and saturates, NaN to 0; to bool is `!= 0`."""

    type: str
    value: Expression


@node
class Bitcast(Expression, operands="value"):
    """The same bits, as another type of 32 or of 64 bits."""

    type: str
    value: Expression


@node
class Select(Expression, operands="condition if_true if_false"):
    type: str
    condition: Expression
    if_true: Expression
    if_false: Expression


@dataclass(frozen=True)
class Array:
    """Memory in C order, of fewer than 2**31 items. Global arrays may overlap one another.

    A "shared" array starts as zeros in each block, and a "local" one in each thread.
    """

    name: str
    dtype: str
    space: str  # "global" (a parameter), "shared" or "local"
    shape: tuple[Const | Var, ...]  # int32: constants, or for a global array hidden parameters too.
    offset: Var | None = None  # Items to add to each flat index. It is 0 on a device whose attrs.alignment is 1.
    writable: bool = True


@node
class Assign(Statement, operands="value", targets="target", effects=()):
    target: Var
    value: Expression


@node
class Load(Statement, operands="*indices", targets="*targets", effects=(READS,)):
    """Read one item, or four neighbours along the last axis (at any alignment; fastest at a multiple of four).

    Here and in `Store` and `Atomic`, there is one int32 index for each axis. With a `site`, an access of which any
    part is out of range on any axis touches no memory, gives zeros, and fails at that site as `Fail` does.
    """

    targets: tuple[Var, ...]
    array: Array
    indices: tuple[Expression, ...]
    site: int | None


@node
class Store(Statement, operands="*indices *values", effects=(WRITES,)):
    """Write one item, or four neighbours. The neighbours of a narrow item are not disturbed."""

    values: tuple[Expression, ...]
    array: Array
    indices: tuple[Expression, ...]
    site: int | None


@node
class Atomic(Statement, operands="*indices *values", targets="?target", effects=(READS, WRITES)):
    """A relaxed read-modify-write of a global or shared item; `target` gets the old value.

    On int32 and uint32: "add", "min", "max", "and", "or", "xor", "exchange", and "cas", whose `values` are the
    expected and the new one. On float32: "add", "min", "max" and "exchange". With the features "atomic_i64" and
    "atomic_f64", int64 is as int32 and float64 as float32.
    """

    target: Var | None
    op: str
    values: tuple[Expression, ...]
    array: Array
    indices: tuple[Expression, ...]
    site: int | None


@node
class If(Statement, operands="condition", bodies="then otherwise", effects=()):
    condition: Expression
    then: tuple[Statement, ...]
    otherwise: tuple[Statement, ...] = ()


@node
class For(Statement, operands="start stop step", targets="var", bodies="body", effects=(REPEATS,)):
    """Python's `for var in range(start, stop, step)`, over integers of var's type, with no wrap at the type's ends.

    The three are evaluated once. A step of 0 gives no turns. The body does not assign `var`, and nothing reads it
    after the loop. Where a driver may cut loops short, the code fails at `site`, if there is one, when it does.
    """

    var: Var
    start: Expression
    stop: Expression
    step: Expression
    body: tuple[Statement, ...]
    site: int | None


@node
class Loop(Statement, bodies="body", effects=(REPEATS,)):
    """`while True`. `site` is as in `For`."""

    body: tuple[Statement, ...]
    site: int | None


@node
class Break(Statement, effects=(JUMPS,)):
    pass


@node
class Continue(Statement, effects=(JUMPS,)):
    pass


@node
class Return(Statement, effects=(JUMPS,)):
    """The thread ends. No `Barrier` or `Reduce` can follow, unless the whole block returns here."""


@node
class Barrier(Statement, effects=(WAITS,)):
    """All threads of the block meet, and see one another's writes to shared and global arrays.

    The front end has proved that all of them get here together, though it may be inside `If`s and loops.
    """


@node
class Reduce(Statement, operands="value", targets="target", effects=(WAITS,)):
    """Give each thread the "add", "min" or "max" of `value` over its group, combined in any order.

    A group is `width` threads in a row, x fastest: the whole block, or a power of two that divides it. It is reached
    as a `Barrier` is, but need not order memory.
    """

    target: Var
    op: str
    value: Expression
    width: int


@node
class Collective(Statement, operands="*values", targets="target", effects=(WAITS,)):
    """An exchange within a group, which is as in `Reduce`, and is reached as that is.

    "scan" gives the sum of a number over the group's threads up to and with this one, added in any order. "shuffle"
    gives the first value, of any type, of the thread whose place in the group is the second, an int32, modulo `width`.
    "ballot" gives a uint32 whose bit k is the bool of the group's k-th thread; its `width` is at most 32.
    """

    target: Var
    op: str
    values: tuple[Expression, ...]
    width: int


@node
class Report(Statement, operands="*values", effects=(FAILS,)):
    """Give the host the values for the template at `site`, and go on. `devices/templates.py` has its form.

    At a site of the kind "print" that is a line for `kernel.log`. At any other, the thread also fails as in `Fail`.
    """

    values: tuple[Expression, ...]
    site: int


@node
class Breakpoint(Statement, effects=(FAILS,)):
    """Enter the debugger, on a device that has one."""


@node
class Fail(Statement, effects=(FAILS,)):
    """Store `kernel.site_base + site` in `kernel.status[0]`, now or before the thread ends, and go on."""

    site: int


@dataclass(frozen=True)
class Kernel:
    """One device function. Its entry point is called `info.entry`, and its block is `info.block`."""

    info: FunctionInfo
    params: tuple[Var | Array, ...]  # One for each of `info.params`, the hidden ones too.
    variables: tuple[Var, ...]  # All that are assigned, those of `For` included.
    arrays: tuple[Array, ...]  # The shared and local ones.
    body: tuple[Statement, ...]
    status: Array | None = None  # These two are among `params` if there is any site.
    site_base: Var | None = None
    log: Array | None = None  # Among `params` if it prints.
    origin: Any = field(default=None, compare=False, repr=False)  # What the front end knows besides. It is not saved.
    # For the words of a failure, where passes have changed them: the user's global ids, and the user's indices and
    # their bounds, by the variable that an access now has as its last index.
    thread: tuple[Expression, ...] = field(default=(), compare=False, repr=False)
    accesses: Mapping[Var, Any] = field(default_factory=dict, compare=False, repr=False)
    tiles: tuple[Any, ...] = field(default=(), repr=False)  # Each a `tiles.Tile`. No generator gets any.

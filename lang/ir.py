"""The typed form of a kernel, which the front end writes and each generator reads.

The front end has done all that generators would repeat: helpers are inlined, operands are cast to one type, `and`,
`or` and conditional expressions that touch memory are `If`s, and shapes, ids and the `threads=` guard are spelt out
over hidden scalar parameters. Expressions are pure and total, so they may be evaluated eagerly, twice, or not at all.

Types are NumPy's names. A value is bool, int32, uint32, int64, float16, float32 or float64. An array may also store
int8 or int16 (its values are int32) and uint8 or uint16 (likewise int32); a store keeps the low bits. An array of
bool has one byte for each item. Each float16 operation is done in float32 or better, then rounded to float16.

Every `name` is an ASCII identifier that is unique in its kernel and that no target reserves.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..devices import FunctionInfo

INTEGERS = ("int32", "uint32", "int64")
FLOATS = ("float16", "float32", "float64")
VALUES = ("bool", *INTEGERS, *FLOATS)
NARROW = ("int8", "uint8", "int16", "uint16")

# Operator -> (count of operands, the types they may have). All operands of one `Op` have one type, which is also the
# result's, except where the comment says otherwise. Integers wrap.
_NUMBERS = INTEGERS + FLOATS
OPERATORS: dict[str, tuple[int, tuple[str, ...]]] = {
    **dict.fromkeys(("neg", "abs"), (1, _NUMBERS)),
    **dict.fromkeys(("add", "sub", "mul"), (2, _NUMBERS)),
    # Both round down. Integer division by zero gives 0 for both; floats follow np.floor_divide and np.mod.
    **dict.fromkeys(("floordiv", "mod"), (2, _NUMBERS)),
    # NaN if either operand is, as np.minimum. Of two zeros, either.
    **dict.fromkeys(("min", "max"), (2, _NUMBERS)),
    # These give bool, and follow IEEE with NaN.
    **dict.fromkeys(("eq", "ne"), (2, VALUES)),
    **dict.fromkeys(("lt", "le", "gt", "ge"), (2, _NUMBERS)),
    **dict.fromkeys(("isnan", "isinf"), (1, FLOATS)),
    # Bitwise on integers, logical on bool.
    "not": (1, ("bool", *INTEGERS)),
    **dict.fromkeys(("and", "or", "xor"), (2, ("bool", *INTEGERS))),
    # A count that is negative, or the width or more, shifts every bit out. "shr" is arithmetic on signed types.
    **dict.fromkeys(("shl", "shr"), (2, INTEGERS)),
    **dict.fromkeys(("popcount", "clz"), (1, INTEGERS)),
    # dot4(a, b, c) is c plus the dot product of the four signed bytes of a and of b.
    "dot4": (3, ("int32",)),
    # "round" takes halves to even. "fma" may be unfused. "pow" has the special cases of C's.
    **dict.fromkeys(("sqrt", "floor", "ceil", "trunc", "round"), (1, FLOATS)),
    **dict.fromkeys(("div", "copysign"), (2, FLOATS)),
    "fma": (3, FLOATS),
    **dict.fromkeys(("rsqrt", "exp", "exp2", "log", "log2", "sin", "cos", "tan", "tanh", "atan", "erf"), (1, FLOATS)),
    **dict.fromkeys(("pow", "atan2"), (2, FLOATS)),
}
PREDICATES = ("eq", "ne", "lt", "le", "gt", "ge", "isnan", "isinf")


@dataclass(frozen=True)
class Const:
    """A value that `type` holds exactly; it may be NaN or infinite."""

    type: str
    value: bool | int | float


@dataclass(frozen=True)
class Var:
    """A scalar parameter, which is never assigned, or a thread's own variable, which starts as zero."""

    type: str
    name: str


@dataclass(frozen=True)
class Id:
    """The hardware's index of the thread in its block ("local") or of the block in its launch ("block").

    The launcher sees to it that (block + base) * block size + local is never negative and fits an int32.
    """

    of: str
    axis: int
    type: str = "int32"


@dataclass(frozen=True)
class Op:
    """One of `OPERATORS`. `type` is the result's."""

    type: str
    op: str
    args: tuple["Expr", ...]


@dataclass(frozen=True)
class Cast:
    """Integers wrap; floats round to nearest; float to integer truncates and saturates, NaN to 0; to bool is `!= 0`."""

    type: str
    value: "Expr"


@dataclass(frozen=True)
class Bitcast:
    """The same bits, as another type of 32 or of 64 bits."""

    type: str
    value: "Expr"


@dataclass(frozen=True)
class Select:
    type: str
    condition: "Expr"
    if_true: "Expr"
    if_false: "Expr"


Expr = Const | Var | Id | Op | Cast | Bitcast | Select


@dataclass(frozen=True)
class Array:
    """Memory in C order, of fewer than 2**31 items. Global arrays may overlap one another.

    A "shared" array starts as zeros in each block, and a "local" one in each thread.
    """

    name: str
    dtype: str
    space: str  # "global" (a parameter), "shared" or "local"
    shape: tuple[Const | Var, ...]  # int32: constants, or for a global array hidden parameters.
    offset: Var | None = None  # Items to add to each flat index. It is 0 on a device whose attrs.alignment is 1.
    writable: bool = True


@dataclass(frozen=True)
class Assign:
    target: Var
    value: Expr


@dataclass(frozen=True)
class Load:
    """Read one item, or four neighbours along the last axis (at any alignment; fastest at a multiple of four).

    Here and in `Store` and `Atomic`, there is one int32 index for each axis. With a `site`, an access of which any
    part is out of range on any axis touches no memory, gives zeros, and fails at that site as `Fail` does.
    """

    targets: tuple[Var, ...]
    array: Array
    indices: tuple[Expr, ...]
    site: int | None


@dataclass(frozen=True)
class Store:
    """Write one item, or four neighbours. The neighbours of a narrow item are not disturbed."""

    values: tuple[Expr, ...]
    array: Array
    indices: tuple[Expr, ...]
    site: int | None


@dataclass(frozen=True)
class Atomic:
    """A relaxed read-modify-write of a global or shared item; `target` gets the old value.

    On int32 and uint32: "add", "min", "max", "and", "or", "xor", "exchange", and "cas", whose `values` are the
    expected and the new one. On float32: "add", "min", "max" and "exchange".
    """

    target: Var | None
    op: str
    values: tuple[Expr, ...]
    array: Array
    indices: tuple[Expr, ...]
    site: int | None


@dataclass(frozen=True)
class If:
    condition: Expr
    then: tuple["Stmt", ...]
    otherwise: tuple["Stmt", ...] = ()


@dataclass(frozen=True)
class For:
    """Python's `for var in range(start, stop, step)`, over integers of var's type, with no wrap at the type's ends.

    The three are evaluated once. A step of 0 gives no turns. The body does not assign `var`, and nothing reads it
    after the loop. Where a driver may cut loops short, the code fails at `site`, if there is one, when it does.
    """

    var: Var
    start: Expr
    stop: Expr
    step: Expr
    body: tuple["Stmt", ...]
    site: int | None


@dataclass(frozen=True)
class Loop:
    """`while True`. `site` is as in `For`."""

    body: tuple["Stmt", ...]
    site: int | None


@dataclass(frozen=True)
class Break:
    pass


@dataclass(frozen=True)
class Continue:
    pass


@dataclass(frozen=True)
class Return:
    """The thread ends. No `Barrier` or `Reduce` can follow, unless the whole block returns here."""


@dataclass(frozen=True)
class Barrier:
    """All threads of the block meet, and see one another's writes to shared and global arrays.

    The front end has proved that all of them get here together, though it may be inside `If`s and loops.
    """


@dataclass(frozen=True)
class Reduce:
    """Give each thread the "add", "min" or "max" of `value` over its group, combined in any order.

    A group is `width` threads in a row, x fastest: the whole block, or a power of two that divides it. It is reached
    as a `Barrier` is, but need not order memory.
    """

    target: Var
    op: str
    value: Expr
    width: int


@dataclass(frozen=True)
class Fail:
    """Store `kernel.site_base + site` in `kernel.status[0]`, now or before the thread ends, and go on."""

    site: int


Stmt = Assign | Load | Store | Atomic | If | For | Loop | Break | Continue | Return | Barrier | Reduce | Fail


@dataclass(frozen=True)
class Kernel:
    """One device function. Its entry point is called `info.entry`, and its block is `info.block`."""

    info: FunctionInfo
    params: tuple[Var | Array, ...]  # One for each of `info.params`, the hidden ones too.
    variables: tuple[Var, ...]  # All that are assigned, those of `For` included.
    arrays: tuple[Array, ...]  # The shared and local ones.
    body: tuple[Stmt, ...]
    status: Array | None = None  # These two are among `params` if there is any site.
    site_base: Var | None = None


def value_type(dtype: str) -> str:
    """The type of what is loaded from, and stored to, an array of `dtype`."""
    return "int32" if dtype in NARROW else dtype


def statements(body: Sequence[Stmt]) -> Iterator[Stmt]:
    """Every statement of `body` in source order, nested ones too."""
    for stmt in body:
        yield stmt
        if isinstance(stmt, If):
            yield from statements(stmt.then + stmt.otherwise)
        elif isinstance(stmt, For | Loop):
            yield from statements(stmt.body)


def operands(node: Expr | Stmt) -> tuple[Expr, ...]:
    """The expressions directly under an expression or statement."""
    match node:
        case Var() | Const():  # Most nodes are, and each case takes time.
            return ()
        case Op():
            return node.args
        case Cast() | Bitcast() | Assign() | Reduce():
            return (node.value,)
        case Select():
            return (node.condition, node.if_true, node.if_false)
        case Load():
            return node.indices
        case Store() | Atomic():
            return node.indices + node.values
        case If():
            return (node.condition,)
        case For():
            return (node.start, node.stop, node.step)
        case _:
            return ()


def assigned(stmt: Stmt) -> tuple[Var, ...]:
    """The variables that a statement itself sets."""
    match stmt:
        case Assign() | Reduce() | Atomic():
            return (stmt.target,) if stmt.target else ()
        case Load():
            return stmt.targets
        case For():
            return (stmt.var,)
        case _:
            return ()

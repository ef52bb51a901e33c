"""The one table of hidden parameters: those that the launcher passes, and the caller does not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

MAX_COUNT = 2**46  # Of an int64 that counts items, threads or blocks. Times a block's threads, it does not overflow.


@dataclass(slots=True)
class Call:
    """What is known of one launch. A caller gives the fields that the parameters it asks about come from."""

    threads: Sequence[int] = ()
    grid: Sequence[int] = ()
    base: Sequence[int] = ()
    shapes: Sequence[Any] = ()  # These three are indexed as the function's parameters are.
    layouts: Sequence[Any] = ()
    offsets: Sequence[Any] = ()
    site: int = 0
    status: Any = None  # These three are buffers as a backend takes them.
    log: Any = None
    result: Any = None


class Hidden(NamedTuple):
    kind: Literal["scalar", "buffer"]
    dtype: str | None  # As generated kernels declare it. None: the function's result's.
    source: Literal["argument", "geometry", "device"]  # An "argument" is the buffer `params[of]`.
    value: Callable[[Call, int, int], Any]  # Of the call, `of` and `axis`.
    # The same, as Python text for `modules.launcher`, which takes geometry from the plan instead. With neither, the
    # function has no fast path.
    inline: str | None = None


HIDDEN = {
    "shape": Hidden("scalar", "int32", "argument", lambda call, of, axis: call.shapes[of][axis], "s{of}[{axis}]"),
    # These three are the fields of a `Layout`. Only the variants of a kernel for strided arrays have them.
    "stride": Hidden(
        "scalar", "int32", "argument", lambda call, of, axis: call.layouts[of].steps[axis], "l{of}.steps[{axis}]"
    ),
    "origin": Hidden("scalar", "int32", "argument", lambda call, of, axis: call.layouts[of].origin, "l{of}.origin"),
    "span": Hidden("scalar", "int32", "argument", lambda call, of, axis: call.layouts[of].span, "l{of}.span"),
    # Items from the bound address of the buffer to its first one; 0 where attrs.alignment is 1.
    "offset": Hidden("scalar", "int32", "argument", lambda call, of, axis: call.offsets[of], "o{of}"),
    # How many were asked for. Declaring it is optional for `threads=`.
    "threads": Hidden("scalar", "int32", "geometry", lambda call, of, axis: call.threads[axis]),
    # Blocks in the whole launch.
    "grid": Hidden("scalar", "int32", "geometry", lambda call, of, axis: call.grid[axis]),
    # The first block of this part, where a grid past the device's limit runs in parts.
    "base": Hidden("scalar", "int32", "geometry", lambda call, of, axis: call.base[axis]),
    # TVM's packGridDimX. A wide x is then folded into z.
    "last_block": Hidden("scalar", "int32", "geometry", lambda call, of, axis: call.grid[0] - 1),
    # A kernel that fails at sites[k] stores this number plus k in the status word.
    "site": Hidden("scalar", "uint32", "device", lambda call, of, axis: call.site, "binding.site"),
    # The launch's error word.
    "status": Hidden("buffer", "uint32", "device", lambda call, of, axis: call.status, "word.arg"),
    # Where it puts what it prints.
    "log": Hidden("buffer", "uint32", "device", lambda call, of, axis: call.log),
    # One item, which the call reads back and returns.
    "result": Hidden("buffer", None, "device", lambda call, of, axis: call.result),
}

OF_ARGUMENT = frozenset(name for name, hidden in HIDDEN.items() if hidden.source == "argument")
INDEXING = frozenset({"shape", "threads", "grid", "base"})  # These are int64 in a kernel that has `index=al.i64`.
GEOMETRIC = frozenset(name for name, hidden in HIDDEN.items() if hidden.source == "geometry")

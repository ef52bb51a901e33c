"""The passes between the IR and a generator, in their order. docs/compiler.md describes each.

A pass takes a kernel and a `Context`, and gives a kernel: the same one, if it has nothing to do. With the environment
variable ANYDEVICE_IR=verify, as in the tests, each result is verified. With ANYDEVICE_IR=dump it is printed too.
"""

import os
import sys
from collections.abc import Callable, Sequence

from ..registry import ArgumentError
from . import ir
from .ir.verify import Invalid, verify
from .passes import bounds, collectives, loops, ranges, rare, small_floats, softmath
from .passes.context import Context
from .quirks import branch_barriers, cut_loops, opaque_values, uniform_chains, unroll_overflow

Pass = Callable[[ir.Kernel, Context], ir.Kernel]

# These write out what a generator lacks: types, functions, and a way for threads to wait. They add only `Fence`s.
EXPAND: tuple[Pass, ...] = (rare.tabulate, rare.take_turns, small_floats.widen, softmath.inline)

# These decide how to access memory, loop and reduce. No Load, Store, Atomic or For is left.
LOWER: tuple[Pass, ...] = (
    unroll_overflow.hide_steps,  # A work-round that changes what is known of ranges, and so comes before them.
    ranges.annotate,
    bounds.place_checks,
    loops.count,
    collectives.lower,
)

# These change no meaning. Each does nothing unless the target has its quirk.
WORK_ROUNDS: tuple[Pass, ...] = (
    branch_barriers.keep_one_version,
    unroll_overflow.count_turns,
    cut_loops.check,
    uniform_chains.hide,
    opaque_values.hide,
)


def run(passes: Sequence[Pass], kernel: ir.Kernel, context: Context) -> ir.Kernel:
    mode = os.environ.get("ANYDEVICE_IR", "")
    if mode not in ("", "verify", "dump"):
        raise ArgumentError(
            f"the environment variable ANYDEVICE_IR is {mode!r}: set it to verify or dump, or unset it."
        )
    if mode == "dump" and passes[: len(EXPAND)] == EXPAND:
        _show(kernel, "As it was written")
    for each in passes:
        before, kernel = kernel, each(kernel, context)
        if mode and kernel is not before:
            name = f"{each.__module__.rpartition('lang.')[2]}.{each.__name__}"
            if mode == "dump":
                _show(kernel, f"After {name}")
            _verify(kernel, name)
    return kernel


def _show(kernel: ir.Kernel, heading: str) -> None:
    from .ir.dump import dump

    print(f"# {heading}\n{dump(kernel)}\n", file=sys.stderr)


def _verify(kernel: ir.Kernel, name: str) -> None:
    try:
        verify(kernel, lowered=True)
    except Invalid as error:
        raise AssertionError(f"the pass {name} has broken the kernel {kernel.info.name!r}: {error}") from None

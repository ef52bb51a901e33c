"""What comes before the shared passes, in code for gangs."""

from ...registry import CompileError
from .. import ir
from ..passes.context import Context
from . import strides
from .gangs import lane_axis

_MOST_VALUES = 50_000  # Past this, sets of live variables take memory that grows with the square of their count.


def check_length(kernel: ir.Kernel, device: str) -> None:
    if (count := len(kernel.variables)) > _MOST_VALUES:
        raise CompileError(
            f"kernel {kernel.info.name!r} is too long for {device}: with its maths written out it has {count:,} "
            f"intermediate values or more, and the limit is {_MOST_VALUES:,}. Unroll less, or split it."
        )


def tile(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    loops = [stmt for stmt in ir.statements(kernel.body) if type(stmt) is ir.For]
    if lane_axis(kernel) is None or not any(isinstance(stmt, ir.Load | ir.Store) for stmt in ir.statements(loops)):
        return kernel
    from . import walks  # A first call waits for each import.

    return walks.tile(kernel, context)


LOOPS = (strides.take_turns, tile)

"""What all generators know of the lowered collectives, even where a kernel has none: their nodes, and their room."""

from .. import ir
from ..ir.declare import Expression, node

FULL = ir.Id("subgroup", 0)  # The size of the block's subgroups, or 0 if they may not hold threads in a row.


@node
class InWarp(Expression, operands="value lane"):
    """Only for C-like code, where each `op` is a form.

    "shuffle" is the value that the lane has. "ballot" has a bit for the bool of each lane from that one on.
    """

    type: str
    op: str
    value: Expression
    lane: Expression


def scratch_items(threads: int) -> int:
    """The most in one array of scratch, which is enough for all the levels of a tree."""
    return threads + threads // 4 + 4

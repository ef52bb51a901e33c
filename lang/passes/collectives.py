"""`Reduce` and `Collective` as plain statements: by shuffles where the target has warps, and else in shared memory."""

from collections.abc import Iterable

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.nodes import Collective
from .context import Context
from .warp_nodes import scratch_items


def lower(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    """A first call waits for each import, so the code for each kind of node is imported when it has work."""
    kinds = set(map(type, ir.statements(kernel.body)))
    if Collective in kinds:
        from .exchanges import Exchanger

        return Exchanger(kernel, context).run(kernel)
    if ir.Reduce in kinds:
        from .reductions import Reducer

        return Reducer(kernel, context).run(kernel)
    return kernel


def scratch_bytes(stmts: Iterable[ir.Stmt], threads: int) -> int:
    """The shared memory to allow for these statements: for each type, an array to reduce in and one to exchange in."""
    arrays = set[tuple[bool, str]]()
    for stmt in stmts:
        if isinstance(stmt, ir.Reduce | Collective):
            type = "int32" if stmt.target.type == "bool" else str(DTYPES[stmt.target.type].compute)
            arrays.add((stmt.op in ("scan", "shuffle"), type))
    return sum(scratch_items(threads) * DTYPES[type].itemsize for _, type in arrays)

"""The passes that few kernels need. A first call waits for every import, so each is imported only when it has work."""

from ...devices import templates
from .. import ir
from ..ir.declare import WAITS
from ..ir.walk import has_effect, subexpressions, written_arrays
from .context import Context

_LEAST_CHOICES = 32


def tabulate(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    exprs = subexpressions(*ir.statements(kernel.body))
    if len([each for each in exprs if type(each) is ir.Select or each.type == "bool"]) < _LEAST_CHOICES:
        return kernel
    from . import tables

    return tables.tabulate(kernel, context)


def may_spin(kernel: ir.Kernel) -> bool:
    loops = [stmt for stmt in ir.statements(kernel.body) if type(stmt) is ir.Loop]
    read = {stmt.array.name for stmt in ir.statements(loops) if isinstance(stmt, ir.Load | ir.Atomic)}
    return bool(read) and not read.isdisjoint(written_arrays(kernel.body))


def take_turns(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    if not may_spin(kernel):
        return kernel
    from . import waits

    return waits.take_turns(kernel, context)


def flag_continues(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    if ir.Continue not in map(type, ir.statements(kernel.body)) or not has_effect(kernel.body, WAITS):
        return kernel
    from . import continues

    return continues.as_flags(kernel, context)


def lower_reports(kernel: ir.Kernel, for_plugin: bool) -> ir.Kernel:
    if not any(kind in templates.KINDS for kind, _ in kernel.info.sites):
        return kernel
    from . import reports

    return reports.lower(kernel, for_plugin)


def for_version_1(kernel: ir.Kernel) -> ir.Kernel:
    from . import baseline

    return baseline.lower(kernel)


def for_short_blocks(kernel: ir.Kernel) -> tuple[ir.Kernel, dict[int, tuple[str, int]]]:
    """Only a kernel that ends the threads past `threads=` takes that count. Its global id reads the local one once."""
    hidden = [(param.hidden, param.axis) for param in kernel.info.params]
    if not (axes := [axis for role, axis in hidden if role == "threads"]):
        return kernel, {}
    stmts, block = list(ir.statements(kernel.body)), kernel.info.block or (1, 1, 1)
    ids = [each.axis for each in subexpressions(*stmts) if type(each) is ir.Id and each.of == "local"]
    steps = [stmt.step.value for stmt in stmts if type(stmt) is ir.For and isinstance(stmt.step, ir.Const)]
    if not (axes := [axis for axis in axes if ("grid", axis) in hidden or ids.count(axis) > 1 or block[axis] in steps]):
        return kernel, {}
    from . import last_block

    return last_block.mend_strides(kernel, axes)

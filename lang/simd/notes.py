"""How gang code fails. It notes its first failure in memory, and writes the error word as a run of blocks ends.

The notes are only stores of values that the gang has at hand, with no arithmetic that could change its loops.
"""

from ...devices.records import FORM, OWN_SITE
from .. import ir
from ..ir.build import cast, int32, op
from ..ir.walk import map_operands, site_of, subexpressions
from ..passes import faults
from .divergence import Divergence
from .gangs import COLUMN, LANE, ROW, Gangs

FAILED = ir.Var("uint32", "note.failed")  # As `Faults.number` gives it. It must start as 0.
FAILED_LANE = ir.Var("int32", "note.lane")  # One lane that fails. The generator notes it, with all that is `taken`.


class Notes:
    """`site` and `rest` read the variables that are noted, and parameters."""

    def __init__(self, kernel: ir.Kernel, gangs: Gangs, divergence: Divergence) -> None:
        self._faults, self._gangs, self._divergence = faults.Faults(kernel), gangs, divergence
        self._ids: dict[ir.Var, ir.Expr] = {}  # Those that change within a run of blocks.
        self._thread: dict[ir.Expr, ir.Expr] = {}
        for axis, id in enumerate(faults.shown_thread(kernel) if kernel.status else ()):
            first = self._in_first_lane(id)
            if not {ir.Id("block", 0), COLUMN, ROW}.isdisjoint([first, *subexpressions(first)]):
                self._ids[var := ir.Var(id.type, f"note.thread{axis}")] = first
                first = var
            self._thread[id] = _in_its_lane(first, int(ir.Id("local", gangs.axis) in subexpressions(id)))

    def __bool__(self) -> bool:
        return bool(self._faults)

    def _in_first_lane(self, expr: ir.Expr) -> ir.Expr:
        if isinstance(expr, ir.Id) and expr.of == "local":
            expr = self._gangs.local_id(expr.axis)
        return int32(0) if expr == LANE else map_operands(expr, self._in_first_lane)

    def taken(self, stmt: ir.Stmt) -> dict[ir.Var, ir.Expr]:
        """What to note for a `Fail` or an access: lane 0's of a value that has a stride, and else `FAILED_LANE`'s."""
        if (site := site_of(stmt)) is None:
            return {}
        notes, indices = dict(self._ids), list[ir.Expr](getattr(stmt, "shown", ()))
        for axis, index in enumerate(indices):
            if index != ir.Const(index.type, 0):
                notes[var := ir.Var(index.type, f"note.index{axis}.{index.type}")] = index
                spacing = self._divergence.stride_of(index)
                indices[axis] = _in_its_lane(var, spacing.stride if spacing else 0)
        return notes | {FAILED: self._faults.number(site, getattr(stmt, "bounds", None), tuple(indices))}

    def site(self) -> ir.Expr:
        """To exchange with the word's first item."""
        return self._faults.site(FAILED)

    def rest(self) -> list[tuple[int, ir.Expr]]:
        """The items to store in turn if that was 0, with the index of each."""
        facts = self._faults.facts(FAILED, lambda expr: self._thread.get(expr, expr))
        return [*enumerate(facts, FORM), (OWN_SITE, self.site())]


def _in_its_lane(first: ir.Expr, stride: int) -> ir.Expr:
    lane = cast(FAILED_LANE, first.type)
    return op("add", first, lane if stride == 1 else op("mul", lane, stride)) if stride else first

"""How gang code fails. It notes its last failure in scratch, and writes the error word as a run of blocks ends.

The notes are only stores of values that the gang has at hand, so they keep no more of those in registers.
"""

from collections.abc import Callable

from ...devices.info import MAX_AXES
from ...devices.records import FORM, OWN_SITE
from .. import ir
from ..ir.walk import map_operands, site_of
from ..passes import faults
from .gangs import COLUMN, LANE, ROW, Gangs

FAILED = ir.Var("uint32", "note.failed")  # As `Faults.number` gives it.


class Notes:
    """`places` has the bytes in scratch of the variables that `site` and `rest` read. `FAILED` must start as 0."""

    def __init__(self, kernel: ir.Kernel, gangs: Gangs, reserve: Callable[[int], int]) -> None:
        self._faults, self._gangs = faults.Faults(kernel), gangs
        counts = {ir.Id("block", 0): 2, LANE: gangs.lanes, COLUMN: gangs.columns, ROW: gangs.rows}
        self._ids = {id: ir.Var("int32", f"note.{id.of}") for id, count in counts.items() if count > 1}
        self._start = reserve(8 * (1 + len(counts) + 2 * MAX_AXES)) if kernel.status else 0
        self.places = {FAILED: self._start}

    def __bool__(self) -> bool:
        return bool(self._faults)

    def taken(self, stmt: ir.Stmt) -> list[tuple[int, ir.Expr]]:
        """Of a `Fail` or an access: each place at which to store a value, as one lane that fails there has it."""
        if (site := site_of(stmt)) is None:
            return []
        bounds, indices = getattr(stmt, "bounds", None), getattr(stmt, "shown", ())
        notes: dict[ir.Var, ir.Expr] = {var: id for id, var in self._ids.items()}
        kept = []
        for axis, index in enumerate(indices):
            if index != ir.Const(index.type, 0):
                notes[index := ir.Var(index.type, f"note.{axis}.{index.type}")] = indices[axis]
            kept.append(index)
        notes[FAILED] = self._faults.number(site, bounds, tuple(kept))
        return [(self.places.setdefault(var, self._start + 8 * len(self.places)), x) for var, x in notes.items()]

    def site(self) -> ir.Expr:
        """To exchange with the word's first item."""
        return self._faults.site(FAILED)

    def rest(self) -> list[tuple[int, ir.Expr]]:
        """The items to store in turn if that was 0, with the index of each."""
        return [*enumerate(self._faults.facts(FAILED, self._noted), FORM), (OWN_SITE, self.site())]

    def _noted(self, expr: ir.Expr) -> ir.Expr:
        if not isinstance(expr, ir.Id):
            return map_operands(expr, self._noted)
        return self._noted(self._gangs.local_id(expr.axis)) if expr.of == "local" else self._ids.get(expr, expr)

"""Guards: conditions on a launch's arguments that nearly always hold, and under which a kernel is quicker.

A kernel that has any is written twice, and tests them once. Compilers do not move such tests out of loops well, and a
branch at each load keeps loads from overlapping.
"""

from .. import ir
from ..analysis.intervals import Interval
from ..ir.build import int32, op
from .arithmetic import index_op
from .nodes import Aligned

_MAX_GUARDS = 32


class Guards:
    """Each method adds the conditions under which something holds, and says whether it could."""

    def __init__(self, kernel: ir.Kernel) -> None:
        self._params = {p.name: p for p in kernel.params if isinstance(p, ir.Var) and p.type == "int32"}
        self.conditions: dict[ir.Expr, None] = {}

    def fits_within(self, index: Interval, items: int, extent: ir.Const | ir.Var) -> bool:
        """So many items from `index` end within `extent`."""
        if extent.type != "int32":
            return False
        if index.low == index.high:
            return 0 <= index.low < 2**30 and self._add(op("le", index.low + items, extent))
        for name, more in reversed([*index.under.items()]):  # The last is from the nearest loop or test.
            if self._params.get(name, extent) != extent and abs(more) < 2**30:
                return self._add(op("le", self._params[name], index_op("-", extent, max(more + items, 0))))
        return False

    def aligned(self, array: ir.Array, whole_rows: bool) -> bool:
        """A global array starts at a multiple of four items and, if `whole_rows`, each row does."""
        rows = [op("eq", op("and", array.shape[-1], 3), 0)] if whole_rows else []
        return self._add(Aligned(array, array.offset or int32(0)), *rows)

    def _add(self, *conditions: ir.Expr) -> bool:
        if len(self.conditions | dict.fromkeys(conditions)) > _MAX_GUARDS:
            return False
        self.conditions |= dict.fromkeys(conditions)
        return True

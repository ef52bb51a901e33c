"""What must be tested before an access: at the access itself, or once for the whole launch."""

from . import ir
from .analysis.intervals import Interval
from .clike_nodes import int32, plain, test, unsigned

_MAX_HOPES = 32


class Hopes:
    """Conditions on a launch's arguments that nearly always hold, and under which the kernel is quicker.

    A kernel that has any is printed twice, and tests them once. Compilers do not move such tests out of loops well,
    and a branch at each load keeps loads from overlapping.
    """

    def __init__(self, kernel: ir.Kernel, enabled: bool) -> None:
        self._enabled = enabled
        self._params = {p.name: p for p in kernel.params if isinstance(p, ir.Var) and p.type == "int32"}
        self.conditions: dict[ir.Expr, None] = {}

    def _hope(self, *conditions: ir.Expr) -> bool:
        if not self._enabled or len(self.conditions | dict.fromkeys(conditions)) > _MAX_HOPES:
            return False
        self.conditions |= dict.fromkeys(conditions)
        return True

    def inside(self, index: Interval, extent: ir.Const | ir.Var, items: int) -> bool:
        """Hope that `items` from `index` end within `extent`, if that can be said in terms of parameters."""
        if index.low == index.high:
            return 0 <= index.low < 2**30 and self._hope(test("le", int32(index.low + items), extent))
        for name, more in reversed([*index.under.items()]):  # The last is from the nearest loop or test.
            if self._params.get(name, extent) != extent and abs(more) < 2**30:
                return self._hope(test("le", self._params[name], plain("-", extent, max(more + items, 0))))
        return False

    def aligned(self, array: ir.Array, whole_rows: bool) -> bool:
        """Hope that a global array starts at a multiple of four items and, if `whole_rows`, that each row does."""
        rows = [test("eq", ir.Op("int32", "and", (array.shape[-1], int32(3))), int32(0))] if whole_rows else []
        return self._hope(test("aligned", ir.Var(array.dtype, array.name), array.offset or int32(0)), *rows)


def checks(index: ir.Expr, natural: bool, extent: ir.Expr | None, items: int) -> list[ir.Expr]:
    """Tests that `items` from `index` are in range. `extent` is None where only the lower end is in doubt."""
    if extent is not None and items == 1 and not natural:
        return [test("lt", unsigned(index), unsigned(extent))]
    upper: list[ir.Expr] = [] if extent is None else [test("lt", index, plain("-", extent, items - 1))]
    return upper if natural else [test("ge", index, int32(0)), *upper]

"""How the threads of a block are dealt out to gangs and their lanes."""

import math

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.build import int32, op
from ..ir.tiles import Scratch
from . import cost

LANE, COLUMN, ROW = (ir.Id(name, 0) for name in ("lane", "column", "row"))  # The last two are the gang's.
_MOST_LANES = 32
_WIDE_KERNEL_SIZE = 1200  # In operations. Longer code is not written out four times over.


def most_lanes(kernel: ir.Kernel, vector_bits: int) -> int:
    """Four vectors at a time hide the latency of each operation, and share the cost of scalar work."""
    if Scratch in map(type, kernel.arrays):  # The code for tiles is written for one vector.
        return vector_bits // 32
    size = sum(map(cost.size, ir.statements(kernel.body)))
    wide = 2 * sum(DTYPES[var.type].bits == 64 for var in kernel.variables) > len(kernel.variables) // 2
    vectors = 1 if size > 2 * _WIDE_KERNEL_SIZE else 2 if wide or size > _WIDE_KERNEL_SIZE else 4
    return min(vector_bits // 32 * vectors, _MOST_LANES)


def lane_axis(kernel: ir.Kernel) -> int | None:
    return next((axis for axis, size in enumerate(kernel.info.block or ()) if size > 1), None)


class Gangs:
    """How a block is cut into gangs. Each lies along one row, so the last of a row may have idle lanes."""

    def __init__(self, kernel: ir.Kernel, vector_bits: int) -> None:
        self.block = block = kernel.info.block or (1, 1, 1)
        self.threads = math.prod(block)
        self.axis = lane_axis(kernel) or 0
        row = block[self.axis]
        most, whole_row = most_lanes(kernel, vector_bits), 1 << (row - 1).bit_length()
        self.lanes = 1 if row == 1 else max(4, min(most, whole_row))
        self.per_vector = min(self.lanes, vector_bits // 32)
        self.columns, self.rows = -(-row // self.lanes), self.threads // row
        self.count = self.columns * self.rows
        self._column, self._row = COLUMN if self.columns > 1 else int32(0), ROW if self.rows > 1 else int32(0)
        self.number = op("add", op("mul", self._row, self.columns), self._column)
        self.in_block = op("lt", self.local_id(self.axis), row) if row % self.lanes else None

    def local_id(self, axis: int) -> ir.Expr:
        if self.block[axis] == 1:
            return int32(0)
        if axis == self.axis:
            return op("add", op("mul", self._column, self.lanes), LANE)
        if self.block[axis] == self.rows:
            return self._row
        return ir.Cast("int32", op("mod" if axis == 1 else "floordiv", ir.Cast("uint32", self._row), self.block[1]))

"""Privatised atomics: what a kernel only ever adds to a small global array is summed in a host thread's own copy.

That is how histograms and totals are written for a GPU. Done as written, the cores would fight over a few cache lines,
and the more cores there were the slower it would be. The copy is handed over once for many blocks.
"""

import math
from typing import NamedTuple

from ...devices.dtypes import DTYPES
from .. import ir
from ..ir.build import every, op
from ..passes.nodes import Access, Strided
from .arrays import apart, items_of

MOST_ITEMS = 2**14
_MOST_ARRAYS = 16  # Each is tested against every other for overlap.
_THREADS_PER_ITEM = 2  # With fewer, handing over would cost more than it saves.


class Privatised(NamedTuple):
    array: ir.Array
    in_use: ir.Var  # A bool, decided for each run of blocks.
    items: ir.Expr

    @property
    def nbytes(self) -> ir.Expr:
        return op("mul", self.items, DTYPES[self.array.dtype].itemsize)

    @property
    def most_bytes(self) -> int:
        return MOST_ITEMS * DTYPES[self.array.dtype].itemsize


def find(kernel: ir.Kernel) -> dict[str, Privatised]:
    accesses = [stmt for stmt in ir.statements(kernel.body) if isinstance(stmt, Access)]
    arrays = {stmt.array.name: stmt.array for stmt in accesses if stmt.array.space == "global"}
    others = {s.array.name for s in accesses if s.op != "add" or s.targets or isinstance(s.array, Strided)}
    found = [array for name, array in arrays.items() if name not in others and len(arrays) <= _MOST_ARRAYS]
    return {array.name: Privatised(array, ir.Var("bool", f"{array.name}.privatised"), _items(array)) for array in found}


def _items(array: ir.Array) -> ir.Expr:
    items = items_of(array)
    return items if items.type == "int32" else ir.Cast("int32", op("min", items, 2 * MOST_ITEMS))


def is_worthwhile(kernel: ir.Kernel, private: Privatised, blocks: ir.Expr) -> ir.Expr:
    """Whether the array is small enough, and the kernel cannot see it through another argument."""
    most = op("floordiv", op("mul", ir.Cast("int64", blocks), math.prod(kernel.info.block or ())), _THREADS_PER_ITEM)
    tests = [op("gt", private.items, 0), op("le", ir.Cast("int64", private.items), op("min", most, MOST_ITEMS))]
    used = {stmt.array for stmt in ir.statements(kernel.body) if isinstance(stmt, Access)}
    others = (each for each in kernel.params if isinstance(each, ir.Array) and each in used and each != private.array)
    return every([*tests, *(apart(private.array, other) for other in others)])

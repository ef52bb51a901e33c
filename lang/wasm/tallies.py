"""Adds up in scratch what a kernel only ever adds to a small global array, and hands it over once for many blocks.

That is how histograms and totals are written for a GPU. Done as written, the cores would fight over a few cache lines,
and the more cores there were the slower it would be.
"""

import math
from functools import reduce
from typing import NamedTuple

from .. import ir
from .rewriting import itemsize, op

MOST_ITEMS = 2**14
_MOST_ARRAYS = 16  # Each is tested against every other for overlap.
_THREADS_PER_ITEM = 2  # With fewer, handing over would cost more than it saves.


class Tally(NamedTuple):
    array: ir.Array
    in_use: ir.Var  # A bool, decided for each run of blocks.
    items: ir.Expr


def find(kernel: ir.Kernel) -> dict[str, Tally]:
    accesses = [stmt for stmt in ir.statements(kernel.body) if isinstance(stmt, ir.Load | ir.Store | ir.Atomic)]
    arrays = {stmt.array.name: stmt.array for stmt in accesses if stmt.array.space == "global"}
    others = {s.array.name for s in accesses if not (isinstance(s, ir.Atomic) and s.op == "add" and not s.target)}
    found = [array for name, array in arrays.items() if name not in others and len(arrays) <= _MOST_ARRAYS]
    return {array.name: Tally(array, ir.Var("bool", f"{array.name}.tallied"), _items(array)) for array in found}


def is_worthwhile(kernel: ir.Kernel, tally: Tally, blocks: ir.Expr) -> ir.Expr:
    """Whether the array is small enough, and the kernel cannot see it through another argument."""
    most = op("floordiv", op("mul", ir.Cast("int64", blocks), math.prod(kernel.info.block or ())), _THREADS_PER_ITEM)
    tests = [op("gt", tally.items, 0), op("le", ir.Cast("int64", tally.items), op("min", most, MOST_ITEMS))]
    start, end = _ends(tally.array)
    used = {stmt.array for stmt in ir.statements(kernel.body) if isinstance(stmt, ir.Load | ir.Store | ir.Atomic)}
    for other in kernel.params:
        if isinstance(other, ir.Array) and other in used and other != tally.array:
            other_start, other_end = _ends(other)
            tests.append(op("or", op("le", end, other_start), op("le", other_end, start)))
    return reduce(lambda a, b: op("and", a, b), tests)


def _items(array: ir.Array) -> ir.Expr:
    return reduce(lambda a, b: op("mul", a, b), array.shape[1:], array.shape[0])


def _ends(array: ir.Array) -> tuple[ir.Expr, ir.Expr]:
    start = ir.Var("uint32", array.name)
    return start, op("add", start, op("mul", ir.Cast("uint32", _items(array)), itemsize(array.dtype)))

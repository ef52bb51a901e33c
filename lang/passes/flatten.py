"""For a generator that knows only arrays in C order, of up to three axes, with int32 indices: any other becomes flat.

Its checks are spelt out, and an index that fails them becomes -1.
"""

from collections.abc import Collection
from dataclasses import replace

from ...registry import LimitError
from .. import ir
from ..ir.build import Names, Rewriter, cast, every, int32, op, select
from ..ir.walk import array_of
from .faults import AsWritten
from .nodes import Strided


def flatten(kernel: ir.Kernel, names: Collection[str]) -> ir.Kernel:
    """Those of its parameters that have these names."""
    for each, param in zip(kernel.params, kernel.info.params, strict=True):
        if each.name in names and isinstance(each, Strided) and each.span.type == "int64":
            raise LimitError(
                f"{kernel.info.name}: argument {param.name!r} has, or reaches over, 2**31 items or more, which this "
                "device's code cannot address. Pass it in slices, or use cpu or cuda."
            )
    params = tuple(_flat(each) if isinstance(each, ir.Array) and each.name in names else each for each in kernel.params)
    flattener = _Flattener(kernel, names)
    return replace(flattener.run(kernel), params=params, accesses=flattener.accesses)


def _flat(array: ir.Array) -> ir.Array:
    return ir.Array(array.name, array.dtype, array.space, (int32(2**31 - 1),), array.offset, array.writable)


class _Flattener(Rewriter):
    def __init__(self, kernel: ir.Kernel, names: Collection[str]) -> None:
        super().__init__(Names(kernel).numbered)
        self._names, self._written, self.accesses = names, AsWritten(kernel), dict(kernel.accesses)

    def statement(self, stmt: ir.Stmt) -> None:
        if not (array := array_of(stmt)) or array.name not in self._names:
            return super().statement(stmt)
        assert isinstance(stmt, ir.Load | ir.Store | ir.Atomic)
        indices = [self.reusable(index, "index") for index in stmt.indices]
        flat: ir.Expr = array.origin if isinstance(array, Strided) else cast(indices[0], "int32")
        if isinstance(array, Strided):
            for index, stride in zip(indices, array.strides, strict=True):
                flat = op("add", flat, op("mul", cast(index, "int32"), stride))
        else:
            for index, extent in zip(indices[1:], array.shape[1:], strict=True):
                flat = op("add", op("mul", flat, cast(extent, "int32")), cast(index, "int32"))
        at = self.variable("int32", "at")
        if stmt.site is not None:
            four = len(stmt.targets if isinstance(stmt, ir.Load) else stmt.values) == 4
            ends = (*array.shape[:-1], op("sub", array.shape[-1], 3) if four else array.shape[-1])
            tests = (
                op("and", op("ge", index, 0), op("lt", index, end)) for index, end in zip(indices, ends, strict=True)
            )
            flat = select(every(tests), flat, -1)
            written, bounds = self._written.of(array, stmt.indices, 4 if four else 1)
            held = dict(zip(stmt.indices, indices, strict=True))
            self.accesses[at] = tuple(held.get(each) or self.reusable(each, "index") for each in written), bounds
        self.emit(ir.Assign(at, flat), replace(stmt, array=_flat(array), indices=(at,)))

"""Bounds checks: each load, store and atomic becomes an `Access`, with just the checks that ranges leave in doubt."""

from collections.abc import Sequence
from dataclasses import replace

from .. import ir
from ..analysis.intervals import Interval, fits_within
from ..ir.build import LoopRewriter, cast, every, op
from .arithmetic import index_op
from .context import Context
from .faults import AsWritten
from .guards import Guards
from .nodes import Access, Check, Known, OutOfRange, Strided, Versions


def place_checks(kernel: ir.Kernel, context: Context) -> ir.Kernel:
    """SIMD code checks a whole gang at once, and gains nothing by guards."""
    guards = None if context.simd else Guards(kernel)
    body = _Checker(kernel, context, guards).rewrite(kernel.body)
    if guards and guards.conditions:
        body = (Versions(every(guards.conditions), body, _Checker(kernel, context, None).rewrite(kernel.body)),)
    return replace(kernel, body=body)


def in_range(access: Access, indices: Sequence[ir.Expr], unsigned: bool = False) -> ir.Expr | None:
    """The test of an access's checks, on its indices as the generator holds them.

    With `unsigned` it is one comparison of uint32s for each axis, which is the least work in vectors.
    """
    tests = []
    for axis, below, above in access.checks:
        index, extent = indices[axis], access.array.shape[axis]
        spare = access.items - 1 if axis == len(indices) - 1 else 0
        if index.type == "int64":  # The IR has no unsigned twin of it.
            tests += [op("ge", index, 0)] if below else []
            tests += [op("lt", index, op("sub", extent, spare) if spare else extent)] if above else []
        elif unsigned:
            room = op("max", op("sub", extent, spare), 0) if spare else extent
            tests.append(op("lt", ir.Cast("uint32", index), ir.Cast("uint32", room)))
        elif below and above and not spare:  # Without its sign, a negative index is a large one.
            tests.append(op("lt", as_unsigned(index), as_unsigned(extent)))
        else:
            tests += [op("ge", index, 0)] if below else []
            tests += [op("lt", index, index_op("-", extent, spare))] if above else []
    return every(tests) if tests else None


def as_unsigned(expr: ir.Expr) -> ir.Expr:
    if isinstance(expr, ir.Const):
        return ir.Const("uint32", int(expr.value) % 2**32)
    return cast(expr, "uint32")


def skipped(access: Access) -> list[ir.Stmt]:
    """What a thread does in place of an access that is out of range."""
    zeros = [ir.Assign(target, ir.Const(target.type, 0)) for target in access.targets]
    if access.site is None or access.bounds is None:
        return [*zeros]
    return [OutOfRange(access.site, shown(access), access.bounds), *zeros]


def shown(access: Access) -> tuple[ir.Expr, ...]:
    """The indices that a failure tells of."""
    return access.shown or _in_doubt(access.indices, access.checks)


def _in_doubt(indices: Sequence[ir.Expr], checks: Sequence[Check]) -> tuple[ir.Expr, ...]:
    axes = {check.axis for check in checks}
    return tuple(index if axis in axes else ir.Const(index.type, 0) for axis, index in enumerate(indices))


class _Checker(LoopRewriter):
    def __init__(self, kernel: ir.Kernel, context: Context, guards: Guards | None) -> None:
        super().__init__(context.fresh)
        self._context, self._guards, self._written = context, guards, AsWritten(kernel)

    def statement(self, stmt: ir.Stmt) -> None:
        match stmt:
            case ir.Load():
                self._access(Access("load", stmt.array, stmt.indices, (), stmt.targets, site=stmt.site))
            case ir.Store():
                self._access(Access("store", stmt.array, stmt.indices, stmt.values, site=stmt.site))
            case ir.Atomic():
                self._access(Access(stmt.op, stmt.array, stmt.indices, stmt.values, ir.assigned(stmt), site=stmt.site))
            case _:
                super().statement(stmt)

    def _access(self, access: Access) -> None:
        indices = tuple(ir.operands(known)[0] for known in access.indices)
        checks, zeros, last = [], 64, Interval(0, 0)
        for axis, (known, extent) in enumerate(zip(access.indices, access.array.shape, strict=True)):
            assert isinstance(known, Known) and known.extent
            last, length = known.interval, known.extent
            items = access.items if axis == len(access.indices) - 1 else 1
            if last.high < 0 or last.low + items > length.high:
                # A compiler would refuse a constant index out of range, even in dead code.
                written, bounds = self._written.of(access.array, indices, access.items)
                self.emit(*skipped(replace(access, shown=written, bounds=bounds)))
                return
            if access.site is not None:
                check = Check(axis, below=last.low < 0, above=not self._fits(last, items, extent, length))
                checks += [check] if check.below or check.above else []
            zeros = min(zeros + length.zeros, last.zeros)  # Of the flat index.
        aligned = access.items == 4 and self._is_aligned(access.array, last.zeros >= 2, zeros >= 2)
        written, bounds = self._written.of(access.array, indices, access.items) if checks else (indices, None)
        is_moved = bool(checks) and self._written.is_moved(indices)
        other = () if written == indices else written if is_moved else _in_doubt(written, checks)
        self.emit(replace(access, indices=indices, checks=tuple(checks), aligned=aligned, bounds=bounds, shown=other))

    def _fits(self, index: Interval, items: int, extent: ir.Const | ir.Var, length: Interval) -> bool:
        if fits_within(index, items, extent, length):
            return True
        return bool(self._guards and self.loops and index.low >= 0 and self._guards.fits_within(index, items, extent))

    def _is_aligned(self, array: ir.Array, in_its_row: bool, in_the_array: bool) -> bool:
        if array.space != "global":
            return in_the_array
        can_test = in_its_row and not isinstance(array, Strided) and self._context.has("aligned", array.dtype)
        return bool(can_test and self._guards and self._guards.aligned(array, whole_rows=not in_the_array))

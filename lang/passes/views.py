"""The variant of a kernel for arguments that are strided, too large for int32, or scalars in a device's memory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from ...devices import Param
from ...devices.dtypes import DTYPES
from ...devices.layout import Form
from ...registry import LimitError
from .. import ir
from ..ir.build import Names, Rewriter, cast, int32, op, select
from ..ir.walk import array_of, subexpressions
from .faults import AsWritten
from .nodes import Strided, has_rows


def specialised(kernel: ir.Kernel, forms: Sequence[Form | str | None]) -> ir.Kernel:
    """`forms` has, for each parameter: an array's form, the dtype in which a scalar is held, or None for no change.

    The hidden parameters that it needs come after all the others.
    """
    variant = _Variant(kernel)
    for of, form in enumerate(forms):
        if isinstance(form, Form):
            variant.stride(of, form)
        elif form:
            variant.hold(of, form)
    return variant.kernel()


class _Variant(Rewriter):
    def __init__(self, kernel: ir.Kernel) -> None:
        super().__init__(Names(kernel).numbered)
        self._written, self._stmts = kernel, list(kernel.body)
        self._params, self._described = list(kernel.params), list(kernel.info.params)
        self._requires = dict(kernel.info.requires)
        self._strided: dict[str, Strided] = {}
        self._as_written, self._accesses = AsWritten(kernel), dict[ir.Var, Any]()

    def _hidden(self, role: str, dtype: str, of: int, axis: int = 0) -> ir.Var:
        self._params.append(var := ir.Var(dtype, self.fresh(role)))
        self._described.append(Param(var.name, "scalar", dtype, hidden=role, of=of, axis=axis))
        return var

    def stride(self, of: int, form: Form) -> None:
        array, dtype = self._params[of], "int64" if form.large else "int32"
        assert isinstance(array, ir.Array)
        sizes = [reduce(partial(op, "mul"), array.shape[axis:]) for axis in range(form.uncounted)]
        if any(size.type == "int32" and size in subexpressions(*ir.statements(self._stmts)) for size in sizes):
            raise LimitError(
                f"{self._written.info.name}: the kernel takes the size of {self._described[of].name!r}, or of a row, "
                "which an i32 cannot hold. Define it with @al.kernel(index=al.i64)."
            )
        steps = enumerate(form.steps)
        strides = [self._hidden("stride", dtype, of, k) if step is None else ir.Const(dtype, step) for k, step in steps]
        origin, span = self._hidden("origin", dtype, of), self._hidden("span", dtype, of)
        self._params[of] = self._strided[array.name] = Strided(
            **vars(array), strides=tuple(strides), origin=origin, span=span
        )

    def hold(self, of: int, dtype: str) -> None:
        """The parameter becomes a variable, which is loaded just before the first statement that needs it."""
        var, name = self._params[of], self._described[of].name
        assert isinstance(var, ir.Var)
        array = ir.Array(self.fresh("held"), dtype, "global", (int32(1),), self._hidden("offset", "int32", of), False)
        self._params[of], self._described[of] = array, Param(name, "buffer", dtype, writable=False, ndim=0)
        if feature := DTYPES[dtype].feature:
            self._requires.setdefault(feature, f"the argument {name!r}")
        self.variables.append(var)
        item = self.variable(ir.value_type(dtype), "item")
        needs = (k for k, stmt in enumerate(self._stmts) if var in subexpressions(*ir.statements([stmt])))
        if (first := next(needs, None)) is not None:
            self._stmts[first:first] = ir.Load((item,), array, (int32(0),), None), ir.Assign(var, cast(item, var.type))

    def kernel(self) -> ir.Kernel:
        info = replace(self._written.info, params=tuple(self._described), requires=tuple(self._requires.items()))
        kernel = self.run(replace(self._written, info=info, params=tuple(self._params), body=tuple(self._stmts)))
        return replace(kernel, accesses=self._accesses)

    def statement(self, stmt: ir.Stmt) -> None:
        if not (array := array_of(stmt)) or not (strided := self._strided.get(array.name)):
            return super().statement(stmt)
        if not isinstance(stmt, ir.Load | ir.Store | ir.Atomic):
            return self.emit(replace(stmt, array=strided))  # pyright: ignore[reportCallIssue]
        items = "targets" if isinstance(stmt, ir.Load) else "values"
        if len(getattr(stmt, items)) < 4 or has_rows(strided):
            return self.emit(replace(stmt, array=strided))
        *outer, last = indices = tuple(map(self.let, stmt.indices))
        written, bounds = self._as_written.of(array, stmt.indices, 4)
        if stmt.site is not None:  # Four items fail together.
            last = self.let(
                select(op("and", op("ge", last, 0), op("lt", last, op("sub", array.shape[-1], 3))), last, -4)
            )
            written = tuple(
                b if a == c else self.let(c) for a, b, c in zip(stmt.indices, indices, written, strict=True)
            )
        for k, item in enumerate(getattr(stmt, items)):
            self._accesses[at := self.let(op("add", last, k), "at")] = written, bounds
            self.emit(replace(stmt, array=strided, indices=(*outer, at), **{items: (item,)}))

"""A kernel as the user wrote it, with the variables that nothing reads."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from .. import ir
from ..ir.build import cast, op
from ..ir.walk import array_of, each_body, site_of
from ..passes import rare


def as_written(kernel: ir.Kernel, origin: Any) -> ir.Kernel:
    """`origin` is the front end's `Unpruned`. A saved kernel has none, and stays as it is."""
    mended, _ = rare.for_short_blocks(kernel)
    if origin is None:
        return mended
    whole = _unpruned(kernel, origin)
    whole_mended, _ = rare.for_short_blocks(whole)
    # Dead code could change which strides are mended, and this must run as other devices do.
    return whole_mended if (whole_mended is whole) == (mended is kernel) else mended


def _unpruned(kernel: ir.Kernel, origin: Any) -> ir.Kernel:
    builder, params = origin.builder, {each.name: each for each in kernel.params}
    numbers = {site: number for number, site in enumerate(kernel.info.sites)}
    sites = [numbers.get(site) for site in builder.sites]  # One that has gone was of an access that cannot fail.

    def relabelled(stmts: Sequence[Any]) -> Iterator[ir.Stmt]:
        for stmt in stmts:
            fields: dict[str, Any] = {} if (site := site_of(stmt)) is None else {"site": sites[site]}
            if array := array_of(stmt):
                fields["array"] = params.get(array.name, array)
            yield replace(stmt, **fields) if fields else stmt

    def launch_value(kind: str, axis: int, dtype: str) -> ir.Expr:
        return op("mul", cast(ir.Id("grid", axis), dtype), {"base": 0, "grid": 1, "threads": builder.block[axis]}[kind])

    unread = [(key, var) for key, var in builder.hidden.items() if var.name not in params]
    body = (
        *(ir.Assign(var, launch_value(kind, axis, var.type)) for (kind, axis), var in unread),
        *each_body(origin.body, relabelled),
    )
    variables = tuple(var for var in builder.variables if var.name not in params)
    return replace(kernel, body=body, variables=variables, arrays=tuple(builder.arrays), origin=origin)
